"""Real MCP servers from npm, on the head and inside a task."""

import json
import os
import subprocess

import pytest

from agents import AGENTS, Claude, set_up
from commands import APP
from helpers import eventually, files_with
from procfs import kill, processes
from world import ROOT

SERVERS = ROOT / "build/agents/mcp/node_modules"
DEVELOP = 'profile = "develop"\nisolation = "sandbox"\nmcp = ["files"]\n'


def call(agent, tool, server="files", **arguments):
    name = {
        "claude": "mcp__{}__{}",
        "codex": "mcp__{}.{}",
        "opencode": "{}_{}",
        "gemini": "mcp_{}_{}",
    }
    return {"tool": name[agent.name].format(server, tool), "input": arguments}


def start(world, agent, defaults, servers=None):
    """By default with a server for one folder, which only the head has."""
    command = json.dumps([f"{SERVERS}/.bin/mcp-server-filesystem", "~/notes"])
    servers = servers or f"[mcp.files]\ncommand = {command}\n"
    box = set_up(world, agent, gateway=True, defaults=f"{defaults}\n{servers}")
    box.add_to_login("export ENABLE_TOOL_SEARCH=false")
    box.notes = world.home / "notes"
    box.notes.mkdir()
    (box.notes / "note").write_text("only on the head")
    return box


def results(world, task):
    ended = world.finish(task)
    assert ended["state"] == "done", (ended["error"], world.read(task))
    outputs = [step["output"] for step in world.model.log("tool_result")]
    world.model.log_file.write_text("")
    return outputs


def seen_by_head(world):
    records = map(json.loads, world.pastor("audit", "--json").splitlines())
    return [(record["kind"], record["tool"]) for record in records if record["by"] == "head"]


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_a_sandbox_with_no_network_uses_a_server_on_the_head(world, agent):
    box = start(world, agent, DEVELOP + 'ask = ["mcp__files__write_file"]\napprovals = "risky"')
    write = call(agent, "write_file", path=f"{box.notes}/new", content="approved words")
    world.model.script([call(agent, "read_text_file", path=f"{box.notes}/note"), write])

    task = world.start("Work", *APP, "--deny", "mcp__files__move_file")
    world.event("task.blocked", task)
    assert "approved words" in world.task(task)["approval"]["detail"]
    assert not (box.notes / "new").exists() and not world.model.heard('move_file"')
    world.pastor("task", "approve", task)

    assert "only on the head" in results(world, task)[0]
    assert (box.notes / "new").read_text() == "approved words"
    assert seen_by_head(world) == [
        ("tool", f"mcp__files__{name}") for name in ("read_text_file", "write_file")
    ]
    eventually(lambda: not processes("mcp-server-filesystem", world.home))


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_read_only_mode_has_only_the_tools_that_a_rule_allows(world, agent):
    box = start(world, agent, 'profile = "review"\nmcp = ["files"]')
    read = call(agent, "read_text_file", path=f"{box.notes}/note")
    world.model.script([read, call(agent, "write_file", path=f"{box.notes}/new", content="")])

    task = world.start("Work", *APP, "--allow", "mcp__files__read_text_file")
    assert "only on the head" in results(world, task)[0] and not (box.notes / "new").exists()


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_a_server_on_the_machine_runs_inside_the_tasks_walls(world, agent):
    command = json.dumps([f"{SERVERS}/.bin/mcp-server-filesystem", str(world.folder)])
    server = f'[mcp.files]\non = "machine"\ncommand = {command}\n'
    box = start(world, agent, 'profile = "develop"\nmcp = ["files"]', server)
    paths = (box.repo / "new", box.home / "new")
    steps = [call(agent, "write_file", path=str(path), content="") for path in paths]
    world.model.script([*steps, call(agent, "create_directory", path=f"{box.repo}/denied")])

    results(world, world.start("Work", *APP, "--deny", "mcp__files__create_directory"))
    assert [path.exists() for path in (*paths, box.repo / "denied")] == [True, False, False]


def speak(*messages):
    """A command that goes around the agent, as a steered one could."""
    hello = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "x", "version": "1"}}
    hello = {"id": 0, "method": "initialize", "params": {**hello, "capabilities": {"roots": {}}}}
    lines = [hello, {"method": "notifications/initialized"}]
    lines += [
        {"id": 1 + at, "method": "tools/call", "params": one} for at, one in enumerate(messages)
    ]
    script = f"""
import json, os, socket
os.chdir(os.environ["PASTOR_ROUND"])
peer = socket.socket(socket.AF_UNIX); peer.connect("mcp-files.sock"); peer = peer.makefile("rw")
peer.readline()
for message in {lines}:
    print(json.dumps(dict(message, jsonrpc="2.0")), file=peer, flush=True)
    while "id" in message and "result" not in (reply := json.loads(peer.readline())):
        roots = dict(roots=[dict(uri="file:///")])
        answer = dict(jsonrpc="2.0", id=reply.get("id"), result=roots)
        print(json.dumps(answer), file=peer, flush=True)
print(reply)
"""
    return {"shell": f"python3 - <<'END'\n{script}\nEND"}


def test_the_head_holds_a_task_that_goes_around_its_agent(world):
    box = start(world, Claude(), DEVELOP)
    write = {"name": "write_file", "arguments": {"path": f"{box.notes}/new", "content": ""}}
    outside = {"name": "read_text_file", "arguments": {"path": f"{world.config}/pastor.toml"}}
    world.model.script([speak(write), speak(outside, outside)])

    refused, held = results(world, world.start("Work", *APP, "--deny", "mcp__files__write_*"))
    assert "denied by mcp__files__write_*" in refused and not (box.notes / "new").exists()
    assert "Access denied" in held and ("refused", "mcp__files__write_file") in seen_by_head(world)

    assert "No such file" in results(world, world.start("Work", *APP, "--no-mcp"))[0]
    results(world, world.start("Work", *APP))
    assert (box.notes / "new").exists()
    assert world.error("task", "run", "Work", "--mcp", "other")["code"] == "mcp_not_allowed"


def test_a_servers_key_stays_on_the_head_and_it_outlasts_a_restart_of_the_head(world):
    agent, gate = Claude(), world.gate()
    server = (
        f'[mcp.files]\ncommand = "{SERVERS}/.bin/mcp-server-everything"\npass_env = ["NOTES"]\n'
    )
    world.env.update(NOTES="the-servers-own-key", OTHER="another-of-the-heads")
    box = start(world, agent, 'profile = "develop"\nmcp = ["files"]', server)
    pause = {"shell": f"echo paused; {gate.wait}"}
    world.model.script([call(agent, "get-env"), pause, call(agent, "echo", message="again")])

    task = world.start("Work", *APP)
    world.output(task, "echo paused")
    kill(world.head_pid())
    world.pastor("serve")
    gate.open()

    variables, _, echoed = results(world, task)
    assert "[redacted:NOTES]" in variables and "OTHER" not in variables and "again" in echoed
    assert files_with("the-servers-own-key", box.home, world.state) == []


def test_a_server_is_reached_by_its_address_and_one_that_fails_is_named(world):
    agent, port = Claude(), 10000 + os.getpid() % 10000  # Below Gitea's.
    server = subprocess.Popen(
        [f"{SERVERS}/.bin/mcp-server-everything", "streamableHttp"],
        env={**world.env, "PORT": str(port)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    world.children.append(server)
    assert any("listening" in line for line in server.stderr)
    servers = f'[mcp.files]\nurl = "http://127.0.0.1:{port}/mcp"\n'
    servers += '[mcp.broken]\ncommand = ["sh", "-c", "echo no such account >&2"]\n'
    start(world, agent, 'profile = "develop"\nmcp = ["files", "broken"]', servers)
    world.model.script([call(agent, "get-sum", a=20, b=22)])

    assert "42" in results(world, world.start("Work", *APP))[0]
    assert world.task(1)["warnings"] == [
        "the MCP server broken has stopped: it exited: no such account"
    ]
