"""The audit trail, and its copies elsewhere."""

import json
import socket

import pytest

from commands import APP
from helpers import PATIENCE, eventually
from json_server import JsonServer, Reply

GUARDED = ("--deny", "Bash(uname:*)")


def trail(world, *flags):
    return [json.loads(line) for line in world.pastor("audit", "--json", *flags).splitlines()]


def test_the_trail_has_each_call_start_refusal_and_approval(world, agent_box):
    repo = agent_box.clone()
    world.model.script(
        [
            {"tool": "Read", "input": {"file_path": str(repo / "README")}},
            {"shell": "cat README | env uname"},
            {"shell": "echo uname | sh"},
            {"shell": "touch 'a\u202e[2Jb'"},
        ]
    )
    flags = ("--profile", "develop", "--approvals", "risky", "--ask", "Bash(touch:*)")
    task = world.start("Work", *APP, *GUARDED, *flags)
    world.event("task.blocked", task)
    world.pastor("task", "approve", task)
    world.finish(task)
    world.pastor("task", "prune", "--done")
    world.pastor("serve", "stop")

    records = trail(world, "--task", task)
    assert {(r["task"], r["machine"], r["started_by"]) for r in records} == {(task, "box", "user")}
    touch = "touch 'a\u202e[2Jb'"
    assert [(r["kind"], r["tool"], r["command"]) for r in records if r["kind"] != "program"] == [
        ("started", "claude", "Work"),
        ("tool", "Read", str(repo / "README")),
        ("tool", "Bash", "cat README | env uname"),
        ("refused", "Bash", "cat README | env uname"),
        ("tool", "Bash", "echo uname | sh"),
        ("refused", None, "uname"),
        ("tool", "Bash", touch),
        ("asked", "Bash", touch),
        ("approved", "Bash", touch),
    ]
    last = {record["kind"]: record for record in records}
    assert (last["program"]["command"], last["program"]["folder"]) == (touch, str(repo))
    assert last["refused"]["rule"] == "denied by Bash(uname:*) (from task)"
    assert last["approved"]["by"] == "user"
    assert "approved by user" in world.pastor("audit") and "\u202e" not in world.pastor("audit")


def test_it_can_be_narrowed_and_names_the_job(world):
    world.job("tick", {"use": "clock"}, {"agent": "shell", "prompt": "true"})
    world.finish(world.run_job("tick")[0]["tasks"][0])
    world.finish(world.shell("true"))

    assert [record["started_by"] for record in trail(world, "--since", "1h")] == [
        "job tick",
        "user",
    ]
    assert len(trail(world, "--task", "t-2")) == 1
    assert trail(world, "--since", "2999-01-01") == []
    assert world.attempt("audit", "--since", "yesterday").returncode == 2


def test_no_start_is_lost_while_the_head_is_away(world):
    world.one_machine()
    gate, over = world.gate(), world.folder / "over"
    task = world.shell(
        f"echo ready; {gate.wait}; for n in $(seq 2000); do /bin/true $n; done; : > {over}",
        *GUARDED,
    )
    world.output(task, "ready")
    world.pastor("serve", "stop")
    gate.open()
    eventually(over.exists)
    world.finish(task)
    assert [record["command"] for record in trail(world)[2:]] == [
        f"/bin/true {number}" for number in range(1, 2001)
    ]


def test_an_http_copy_catches_up_after_an_outage_and_a_restart(world):
    with JsonServer() as server:
        server.intercept = lambda request: Reply(503, {})
        world.configure(f'[audit]\nurl = "{server.url}/in"')
        world.write_config("connectors/audit/.env", "AUDIT_TOKEN=made-up\n")
        world.finish(world.shell("uname", *GUARDED))
        eventually(lambda: "2 records behind: " in world.pastor("status"))
        world.pastor("serve", "stop")

        server.intercept = lambda request: None
        world.finish(world.shell("true"))
        eventually(lambda: world.json("status")["audit"][0]["behind"] == 0)
        taken = [request for request, status in server.log if status == 200]
    assert [record for request in taken for record in request.body] == trail(world)
    assert taken[0].headers["Authorization"] == "Bearer made-up"


@pytest.mark.parametrize("way", ["socket", "udp", "tcp"])
def test_a_copy_goes_to_syslog(world, way):
    family = socket.AF_UNIX if way == "socket" else socket.AF_INET
    with socket.socket(family, socket.SOCK_STREAM if way == "tcp" else socket.SOCK_DGRAM) as daemon:
        daemon.settimeout(PATIENCE)
        daemon.bind(str(world.folder / "log") if way == "socket" else ("127.0.0.1", 0))
        name = daemon.getsockname()
        if way == "tcp":
            daemon.listen()
        target = name if way == "socket" else f"{way}://127.0.0.1:{name[1]}"
        world.configure(f'[audit]\nsyslog = "{target}"')
        world.finish(world.shell(f"true {'x' * 10_000}"))
        line = daemon.accept()[0].makefile("rb").readline() if way == "tcp" else daemon.recv(65536)

    header, brace, rest = line.decode().partition("{")
    assert header.startswith("<110>") and "pastor" in header and len(line) < 8192
    assert json.loads(brace + rest)["kind"] == "started"
