"""A sandbox's only way out. 203.0.113.7 is an address of the tests' own loopback."""

import json

import pytest

from commands import results_of, run_commands, start_commands
from fake_resolver import FakeResolver
from json_server import JsonServer

PUBLIC = "203.0.113.7"


@pytest.fixture
def server(world):
    world.one_machine().clone()
    with JsonServer("0.0.0.0") as server:
        server.port = server.server.server_port
        yield server


def allow(world, hosts, keys=""):
    world.configure(
        f'[defaults]\nisolation = "sandbox"\nsandbox.network = {json.dumps(hosts)}\n{keys}'
    )


def reached(world, server, targets):
    server.log.clear()
    commands = [
        f"curl -s {options} http://{host}:{server.port}/{number}"
        for number, (host, options) in enumerate(targets)
    ]
    run_commands(world, "shell", commands)
    return [targets[int(request.path[1:])] for request, _ in server.log]


def test_only_listed_hosts_at_checked_addresses_are_reached(world, server):
    names = {
        "listed.example.com": [PUBLIC],
        "a.b.wild.example.com": [PUBLIC],
        "other.example.com": [PUBLIC],
        "inner.example.com": ["127.0.0.2"],
        "turncoat.example.com": [PUBLIC, "127.0.0.2"],
    }
    passing = [
        ("listed.example.com", ""),
        ("LISTED.example.com.", "--proxytunnel"),
        ("a.b.wild.example.com", ""),
        ("turncoat.example.com", ""),
        ("turncoat.example.com", ""),
    ]
    refused = [
        ("other.example.com", "--proxytunnel"),
        ("inner.example.com", ""),
        (PUBLIC, ""),
        ("127.0.0.2", ""),
    ]
    direct = (PUBLIC, "--noproxy '*'")
    hosts = [
        "listed.example.com",
        "*.wild.example.com",
        "inner.example.com",
        "turncoat.example.com",
    ]
    with FakeResolver(names) as resolver:
        allow(world, hosts)
        assert reached(world, server, [*passing, *refused, direct]) == passing
        assert "other.example.com" not in resolver.asked
        assert resolver.asked.count("turncoat.example.com") == 1
        trail = map(json.loads, world.pastor("audit", "--json").splitlines())
        assert [record["command"] for record in trail if record["kind"] == "refused"] == [
            f"{host}:{server.port}" for host, _ in refused
        ]
        assert "resolves to 127.0.0.2, which is not a public address" in world.read(1)

        assert reached(world, server, passing[-1:]) == []

        allow(world, [*hosts, "other.example.com", PUBLIC, f"127.0.0.2:{server.port}"])
        assert reached(world, server, refused) == refused
        allow(world, ["listed.example.com:1"])
        assert reached(world, server, passing[:1]) == []
    world.configure("")
    assert reached(world, server, [direct]) == [direct]


def test_a_person_opens_one_host_for_one_task(world, server):
    allow(world, [], 'approvals = "risky"')
    fetches = [f"curl -sf http://{host}:{server.port}/" for host in (PUBLIC, PUBLIC, "127.0.0.2")]
    task = start_commands(world, "shell", fetches)
    world.event("task.blocked", task)
    assert world.json("approvals")[0]["detail"] == f"{PUBLIC}:{server.port}"
    world.pastor("task", "approve", task)
    world.event("task.blocked", task, 2)
    world.pastor("task", "refuse", task)
    assert [passed for passed, _ in results_of(world, "shell", task)] == [True, True, False]

    world.event("task.blocked", start_commands(world, "shell", fetches[:1]))
    assert len(server.log) == 2


@pytest.mark.parametrize(
    "entry", ["*.com", "*.co.uk", "*.github.io", "*.amazonaws.com", "*", "a/b"]
)
def test_a_wildcard_that_anyone_could_get_under_is_refused(world, entry):
    allow(world, [entry])
    [problem] = json.loads(world.attempt("config", "check", "--json").stdout)["problems"]
    assert (problem["severity"], problem["line"]) == ("error", 3) and entry in problem["message"]
