"""Who can reach `pastor ui`, by plain HTTP."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest

from browser import serve_dashboard


def test_only_its_own_page_with_the_secret_gets_in(world):
    link = urlsplit(serve_dashboard(world))
    good = {"Authorization": f"Bearer {link.fragment}", "Origin": f"http://{link.netloc}"}

    def ask(op="board", path="/api", method="POST", **changes):
        connection = http.client.HTTPConnection(link.netloc)
        connection.request(method, path, json.dumps({"op": op}), {**good, **changes})
        return connection.getresponse()

    assert "machines" in json.load(ask())["ok"]
    assert ask(Authorization="Bearer " + "0" * len(link.fragment)).status == 401
    assert ask(Authorization="").status == 401
    assert ask(Origin="http://localhost:1").status == ask(Origin="null").status == 403
    rebound = f"evil.example:{link.port}"
    assert ask(Host=rebound, Origin=f"http://{rebound}").status == 403
    assert ask("config.read").status == ask("trust.set").status == 403
    assert ask(path="/../pastor.db", method="GET").status == 404
    policy = ask(path="/", method="GET").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("203.0.113.7", link.port))

    with socket.create_connection(("127.0.0.1", link.port)) as garbage:
        garbage.sendall(b"\x16\x03\x01 not http\r\n\r\n")
        assert b" 400 " in garbage.recv(100)
    assert ask().status == 200
