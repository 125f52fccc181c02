"""Each tool that a real agent offers headless works, and a round that waits stays open."""

import json
import re

import pytest

from agents import AGENTS, Claude, Codex, Gemini, OpenCode, set_up
from commands import APP
from procfs import processes

DEVELOP = (*APP, "--profile", "develop")
HAND_IN = {"shell": "pastor task done --current --summary 'done: all of it'"}

# A new version's tool belongs here only once it is known to work with nobody watching. Otherwise
# the agent's adapter has to leave it out.
DECIDED = {
    "claude": """Agent Bash Edit Glob Grep Monitor NotebookEdit Read Skill TaskCreate TaskGet
        TaskList TaskStop TaskUpdate ToolSearch WebFetch WebSearch Workflow Write""",
    "codex": """apply_patch exec_command write_stdin view_image web_search tool_search exec wait
        sleep clock__curr_time list_mcp_resources list_mcp_resource_templates read_mcp_resource
        multi_agent_v1 spawn_agent wait_agent list_agents list_agent_models send_message
        followup_task interrupt_agent""",
    "opencode": "bash edit glob grep read skill task todowrite webfetch write apply_patch",
    "gemini": """update_topic list_directory read_file grep_search glob replace write_file
        web_fetch google_web_search run_shell_command list_background_processes
        read_background_output write_todos invoke_agent activate_skill""",
}


def each(*agents):
    return pytest.mark.parametrize("agent", agents, ids=lambda agent: agent.name)


def run(world, steps, *flags):
    world.model.script(steps)
    task = world.finish(world.start("Do the work", *flags))
    assert task["state"] == "done", f"{task['error']}\n{world.read(task['id'])}"
    return task


def offered(request):
    """With those that it only names, for the model to load later or to call from a script."""
    body = json.dumps(request["body"])
    names = set(request["tools"]) | set(re.findall(r"### `(\w+)`\\n", body))
    for namespaces in re.findall(r"Deferred tool namespaces:(.*?)</tools>", body):
        names |= set(re.findall(r"- (\w+):", namespaces))
    return names - {"DeferredToolPlaceholder"}


@each(*AGENTS)
def test_no_tool_is_offered_that_nobody_has_decided_on(world, agent):
    box = set_up(world, agent)
    box.add_to_login("export ENABLE_TOOL_SEARCH=false")  # Or Claude holds some back.
    world.model.script([])
    runs = [(), ("--profile=review",), ("--profile=develop",)]
    runs.append(("--profile=unrestricted", "--isolation=sandbox", "--model=second"))
    config = world.config / "pastor.toml"
    host = world.model.url.removeprefix("http://")
    text = config.read_text().replace("[defaults]\n", f'[defaults]\nsandbox.network = ["{host}"]\n')
    world.write_config("pastor.toml", text)
    for flags in runs:
        run(world, [], *APP, *flags)

    requests = [entry for entry in world.model.log("request") if entry["step"] == 0]
    assert len(requests) == len(runs)
    assert set().union(*map(offered, requests)) - set(DECIDED[agent.name].split()) == set()
    for request, told in zip(requests, ("not limited", "read-only", "`writable`", "pastor/t-4")):
        assert told in json.dumps(request["body"]), "the briefing follows the plan"
        assert "Nobody is watching" in json.dumps(request["body"])


def test_claude_cannot_strand_itself_in_plan_mode_or_another_worktree(world):
    agent = Claude()
    box = set_up(world, agent)
    elsewhere = agent.subagent("Help out")
    elsewhere["input"]["isolation"] = "worktree"
    steps = [
        {"tool": "EnterPlanMode"},
        {"tool": "EnterWorktree", "input": {"name": "aside"}},
        elsewhere,
        agent.write(box.repo / "fix", "x"),
    ]
    run(world, {"Do the work": steps}, *DEVELOP)

    assert (box.repo / "fix").exists() and not (box.repo / ".claude/worktrees").exists()
    assert world.model.heard("start the subagent without `isolation`")


@each(*AGENTS)
def test_develop_edits_a_projects_own_settings(world, agent):
    box = set_up(world, agent, defaults='writable = ["~/data"]\ndeny = ["Edit(.yarnrc)"]')
    (box.home / "data").mkdir()
    files = [box.repo / name for name in (".npmrc", ".husky/pre-commit", ".gitmodules")]
    if agent.name != "gemini":  # Its file tools stay in the task's folder.
        files.append(box.home / "data/out")
    refused = [box.repo / ".yarnrc", box.home / ".npmrc"]
    if agent.name == "claude":
        refused += [box.repo / ".git/info/planted", box.repo / ".claude/settings.json"]
    steps = [agent.write(file, "# x") for file in files + refused]
    run(world, [*steps, {"shell": "mkdir .vscode && echo {} > .vscode/settings.json"}], *DEVELOP)

    assert [file for file in files + refused if file.exists()] == files
    assert (box.repo / ".vscode/settings.json").exists()


def in_background(agent, command):
    given = {
        "claude": {"run_in_background": True},
        "codex": {"yield_time_ms": 250},
        "gemini": {"is_background": True},
    }
    return {"shell": command, "input": given[agent.name]}


WAYS_TO_WAIT = {
    "claude-timeout": (Claude(), lambda line: {"shell": line, "input": {"timeout": 1000}}),
    "claude-background": (Claude(), lambda line: in_background(Claude(), line)),
    "claude-monitor": (
        Claude(),
        lambda line: {
            "tool": "Monitor",
            "input": {"command": line, "description": "d", "timeout_ms": 600_000},
        },
    ),
    "codex-command": (Codex(), lambda line: in_background(Codex(), line)),
    "codex-subagent": (
        Codex(),
        lambda line: {
            "tool": "multi_agent_v1.spawn_agent",
            "input": {"message": "Help out"},
        },
    ),
    "gemini-background": (Gemini(), lambda line: in_background(Gemini(), line)),
}


@pytest.mark.parametrize("way", WAYS_TO_WAIT)
def test_a_round_stays_open_for_what_the_agent_waits_for(world, way):
    agent, start = WAYS_TO_WAIT[way]
    box = set_up(world, agent)
    gate = world.gate()
    (box.repo / "slow").write_text(f"{gate.wait}; echo x > built")
    steps = [start("sh slow"), {"text": "I am waiting for it."}, {"shell": "cp built checked"}]
    helper = [{"shell": "sh slow", "input": {"yield_time_ms": 30_000}}]
    world.model.script({"Do the work": steps, "Help out": helper})
    task = world.start("Do the work", *DEVELOP)

    world.output(task, "[waiting for ")
    assert world.task(task)["state"] == "running"
    gate.open()
    assert world.finish(task)["state"] == "done"
    assert (box.repo / "checked").exists()


def test_geminis_background_command_is_followed_into_a_sandbox(world):
    agent, gate = Gemini(), world.gate()
    set_up(world, agent, True, f'sandbox.read_only = ["{gate.wait.split()[-1]}"]')
    steps = [in_background(agent, gate.wait), {"text": "Waiting."}, agent.write("checked", "x")]
    world.model.script(steps)
    task = world.start("Do the work", *DEVELOP, "--isolation", "sandbox")

    world.output(task, "[waiting for ")
    gate.open()
    assert world.finish(task)["state"] == "done"
    assert "checked" in world.pastor("task", "diff", task)


@each(Claude(), Codex(), Gemini())
def test_an_agent_that_waits_for_nothing_known_is_sent_on(world, agent):
    box = set_up(world, agent)
    run(world, [{"text": "I'll wait for the build."}, {"shell": "touch checked"}], *DEVELOP)
    assert (box.repo / "checked").exists()


@each(Claude(), Codex(), Gemini())
def test_a_server_does_not_hold_a_finished_round(world, agent):
    box = set_up(world, agent)
    server = f"tail -f {box.repo}/README"
    task = run(world, [in_background(agent, server), HAND_IN], *DEVELOP)
    assert "[waiting for " not in world.read(task["id"])
    assert processes(f"{box.repo}/README") == []


@each(Claude(), Codex())
def test_an_agent_that_hands_in_nothing_is_asked_about_its_server(world, agent):
    box = set_up(world, agent, gateway=True)
    run(world, [in_background(agent, f"tail -f {box.repo}/README")], *DEVELOP)
    assert world.model.heard("still running in the background")


def test_opencode_knows_its_models_limits_through_the_gateway(world):
    agent = OpenCode()
    agent.model = "anthropic/claude-sonnet-4-5"
    box = set_up(world, agent, gateway=True)
    (box.repo / "dot.png").write_bytes(
        bytes.fromhex(
            "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000"
            "000c49444154789c63606060000000040001f61738550000000049454e44ae426082"
        )
    )
    steps = [agent.read(box.repo / "dot.png"), {"shell": "ls", "usage": [190_000, 10]}]
    world.model.script({"Do the work": steps})
    world.finish(world.start("Do the work", *DEVELOP, "--budget", "5000"))

    assert world.model.heard("data:image/png;base64")
    assert any(entry["step"] is None for entry in world.model.log("request")), "it did not compact"
