"""A machine that reaches the internet only through a proxy, which has a CA of its own."""

import base64
import shlex
import socket

import pytest

from commands import run_commands
from helpers import new_certificate
from json_server import JsonServer, Reply

HOST = "registry.example.com"
SANDBOX = f'[defaults]\nisolation = "sandbox"\nsandbox.network = ["{HOST}", "127.0.0.2"]'


@pytest.fixture
def proxy(world):
    """It answers for every host itself. No name resolves here."""
    box = world.one_machine()
    box.clone()
    with JsonServer() as server:
        server.box, server.ca = box, box.home / "ca.pem"
        server.tls = new_certificate(HOST, server.ca, box.home / "key.pem")
        server.ca.write_text(server.ca.read_text() + (box.home / "key.pem").read_text())
        server.address = server.url.replace("//", "//me:p%40ss@")
        world.configure(SANDBOX)
        yield server


def test_a_sandbox_goes_through_it_and_trusts_its_ca(world, proxy):
    proxy.box.add_to_login(
        f"export http_proxy={proxy.address} HTTPS_PROXY={proxy.address} no_proxy=127.0.0.0/8",
        f"export SSL_CERT_FILE={proxy.ca}",
    )
    smuggle = rf"""exec 3<>/dev/tcp/127.0.0.1/3128
        printf 'GET http://{HOST}/first HTTP/1.1\r\n\r\n' >&3; read -r _ <&3
        printf 'GET http://other.example.com/second HTTP/1.1\r\n\r\n' >&3"""
    commands = [
        f"curl -sf https://{HOST}/secure",
        f"curl -sf http://{HOST}/plain",
        f"bash -c {shlex.quote(smuggle)}",
        f"env -u SSL_CERT_FILE curl -sf https://{HOST}/untrusted",
        "curl -sf https://other.example.com/unlisted",
        f"curl -s http://{HOST}/absent | grep Basic",
        "grep PRIVATE $SSL_CERT_FILE || env | grep p%40ss",
    ]
    # As Squid's error pages do.
    proxy.intercept = lambda sent: sent.path == "/absent" and Reply(404, dict(sent.headers))
    results = run_commands(world, "shell", commands)
    assert [passed for passed, _ in results[:2] + results[3:]] == [True] * 2 + [False] * 4
    assert [request.path for request, _ in proxy.log] == ["/secure", "/plain", "/first", "/absent"]
    login = proxy.log[1][0].headers["Proxy-Authorization"]
    assert login == "Basic " + base64.b64encode(b"me:p@ss").decode()

    with JsonServer("127.0.0.2") as near:
        run_commands(world, "shell", [f"curl -sf http://127.0.0.2:{near.server.server_port}/near"])
    assert (len(near.log), len(proxy.log)) == (1, 4)


def test_a_proxy_that_is_down_is_named(world, proxy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        proxy.box.add_to_login(f"export http_proxy={address}")
        [(_, said)] = run_commands(world, "shell", [f"curl -s http://{HOST}/"])
    assert f"cannot reach the machine's proxy {address}" in said
