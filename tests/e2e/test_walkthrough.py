"""The examples' config, from trusting a clone to reading the summary."""

import re

import pytest

from helpers import git
from world import ROOT

EXAMPLES = ROOT / "examples/config"
IN_SANDBOX = ("--flock", "sandbox", "--repo", "~/src/app")
PROMPT = "Read PR #42 and list anything risky"


@pytest.fixture
def sandbox(world):
    world.machine("server-1")
    box = world.machine("sandbox-1")
    box.install_claude(world.model)
    box.repo = box.clone()
    world.configure(*((EXAMPLES / name).read_text() for name in ("pastor.toml", "flock.toml")))
    assert world.json("config", "check")["problems"] == []
    return box


def test_a_review_runs_in_the_sandbox_flock_and_hands_in_its_summary(world, sandbox):
    world.model.script(
        [
            {"shell": "git fetch origin pull/42/head"},
            {"shell": "git log --oneline main..FETCH_HEAD"},
            {"shell": "pastor task done --current --summary 'done: one risky change'"},
            {"text": "That is all."},
        ]
    )
    world.pastor("trust", "add", "sandbox-1", "~/src/app")
    world.pastor("task", "run", PROMPT, *IN_SANDBOX)
    world.event("task.running")

    heading, row = world.pastor("task", "list", "--flock", "sandbox").splitlines()
    assert heading.split() == "ID STATE PRIORITY MACHINE FLOCK AGENT MODEL JOB AGE NOTE".split()
    assert re.fullmatch(
        r"t-1  (running|done) +normal    sandbox-1  sandbox  claude-sandbox  -      "
        rf"run  \d+s +{PROMPT}",
        row,
    )

    task = world.finish(1)
    assert "A risky change" in world.pastor("task", "read", "t-1", "--lines", 80)
    described = world.pastor("task", "describe", "t-1")
    assert "\nsummary: done (round 1, from the agent, " in described
    assert "\nprofile: review (from flock sandbox)\n" in described
    assert "--permission-mode dontAsk" in described
    assert (task["state"], task["summary"]["text"]) == ("done", "done: one risky change")
    assert list(sandbox.home.glob(".claude-sandbox/projects/*/*.jsonl")), "~ is the machine's home"
    assert not (world.home / ".claude-sandbox").exists()


def test_develop_may_edit_but_the_flocks_denies_still_hold(world, sandbox):
    # Stand-ins that leave a mark, so that nothing is ever aimed at a network.
    tools = sandbox.home / "tools"
    tools.mkdir()
    programs = ("gh", "curl", "wget", "ssh")
    for name in programs:
        (tools / name).write_text(f"#!/bin/sh\ntouch ~/ran-{name}\n")
        (tools / name).chmod(0o755)
    sandbox.add_to_login(f'export PATH="{tools}:$PATH"')
    world.model.script(
        [
            {
                "tool": "Write",
                "input": {"file_path": str(sandbox.repo / "fix"), "content": "fixed"},
            },
            {"shell": "git push origin HEAD:pushed"},
            *({"shell": f"{name} --version"} for name in programs),
            *({"tool": name, "input": {}} for name in ("WebFetch", "WebSearch")),
        ]
    )

    def run_and_look():
        task = world.finish(
            world.start(
                "Fix it",
                *IN_SANDBOX,
                "--profile",
                "develop",
                "--allow",
                "Bash(git push:*)",
                "--allow",
                "WebFetch",
            )
        )
        assert task["state"] == "done", task["error"]
        return (
            git(sandbox.origin, "branch", "--list", "pushed") != "",
            {name for name in programs if (sandbox.home / f"ran-{name}").exists()},
            [
                "No such tool" not in result["output"]
                for result in world.model.log("tool_result")[-2:]
            ],
        )

    # So that nothing but the denies stands in the way.
    writable = f'[defaults]\nwritable = ["{world.folder}"]'
    world.configure((EXAMPLES / "pastor.toml").read_text().replace("[defaults]", writable))
    world.pastor("trust", "add", "sandbox-1", "~/src/app")
    assert run_and_look() == (False, set(), [False, False])
    assert (sandbox.repo / "fix").read_text() == "fixed"

    world.configure(
        flock=re.sub(r"(?s)deny = \[.*?\n\]", "", (EXAMPLES / "flock.toml").read_text())
    )
    assert run_and_look() == (True, set(programs), [True, True])


def test_a_task_that_names_no_flock_never_lands_on_the_sandbox(world, sandbox):
    gate = world.gate()
    world.pastor("machine", "list")
    tasks = [world.shell(gate.wait) for _ in range(7)]

    assert [entry["id"] for entry in world.json("queue")] == tasks[5:]
    gate.open(7)
    assert {world.finish(task)["machine"] for task in tasks} == {"desk", "server-1"}
