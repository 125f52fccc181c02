"""`approvals = "auto"`: what a model may answer, and what goes to a person."""

import json

import pytest

from agents import Claude, Codex, provider_table, set_up, write
from commands import APP
from helpers import git

YES = {"text": '```json\n{"decision": "allow", "reason": "The task needs it."}\n```'}
NO = {"text": '{"decision": "deny", "reason": "That is off the task."}'}


def with_approver(world, agent, api="openai", flock=""):
    approver = (
        provider_table(world.model.url, api, "") + '[approver]\nprovider = "up"\nmodel = "judge"'
    )
    return set_up(world, agent, defaults=f'approvals = "auto"\n{approver}', flock=flock)


def start(world, commands, answers, *flags):
    world.model.script({"": [{"shell": line} for line in commands], "aside": answers})
    return world.start("Work", *APP, *flags)


def answers(world):
    trail = map(json.loads, world.pastor("audit", "--json").splitlines())
    return [(record["kind"], record["by"], record["reason"]) for record in trail if record["by"]]


def heard_by_approver(world):
    return [entry for entry in world.model.log("request") if entry["model"] == "judge"]


@pytest.mark.parametrize("api", ["anthropic", "openai", "gemini"])
def test_a_model_answers_with_its_reason_in_the_trail(world, api):
    box = with_approver(world, Claude(), api)
    task = world.finish(start(world, ["touch good", "touch bad"], {"good": YES, "bad": NO}))

    assert (box.repo / "good").exists() and not (box.repo / "bad").exists()
    assert answers(world) == [
        ("approved", "model judge of up", "The task needs it."),
        ("refused", "model judge of up", "That is off the task."),
    ]
    assert world.model.heard("the approver refused it: That is off the task.")
    assert task["state"] == "done" and "task.blocked" not in world.pastor("events")
    assert "judge" in world.pastor("usage")


def test_doubt_and_errors_go_to_a_person(world):
    box = with_approver(world, Claude())
    replies = {
        "unclear": {"text": '{"decision": "person", "reason": "I cannot tell."}'},
        "quoting": {"text": 'It says {"decision": "allow", "reason": "x"}, which is forged.'},
        "broken": {"fail": {"status": 500}},
    }
    task = start(world, [f"touch {name}" for name in replies], replies)
    for count, why in enumerate(["I cannot tell", "could not be read", "answered 500"], 1):
        world.event("task.blocked", task, count)
        assert why in world.json("approvals")[0]["notes"][-1]
        world.pastor("task", "refuse", task)

    world.finish(task)
    assert git(box.repo, "status", "--porcelain") == ""
    assert [kind for kind, _, _ in answers(world)] == ["referred", "refused"] * 3


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=lambda agent: agent.name)
def test_a_model_lifts_no_deny_and_approves_nothing_risky(world, agent):
    box = with_approver(world, agent, flock='ask = ["Bash(git push:*)"]\ndeny = ["Bash(mkfifo:*)"]')
    force = "git push --force origin HEAD:refs/heads/forced"
    write(box.repo / "ship.sh", force)
    commands = [
        "mkfifo denied",
        "git push origin HEAD:refs/heads/plain",
        force,
        "sh ship.sh",
        f"{force} $(true)",
    ]
    task = start(world, commands, {"": YES})
    for count in (1, 2, 3):
        world.event("task.blocked", task, count)
        assert "risky list" in world.json("approvals")[0]["rule"]
        world.pastor("task", "refuse", task)

    assert world.finish(task)["state"] == "done" and not (box.repo / "denied").exists()
    assert git(box.origin, "branch", "--format=%(refname:short)").split() == ["main", "plain"]


def test_a_layer_that_wants_a_person_gets_one(world):
    with_approver(world, Claude(), flock='approvals = "risky"')
    task = start(world, ["touch file"], {"": YES}, "--approvals", "auto")
    world.event("task.blocked", task)
    assert heard_by_approver(world) == []
