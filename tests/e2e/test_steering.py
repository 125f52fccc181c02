"""Steering a task while it runs, and going on with it after it was kept."""

import os
import re

import pytest

from agents import AGENTS, Claude, set_up
from commands import APP
from helpers import eventually, git, run
from pools import Engine, await_leases, destroy_all, repo_on_head, with_pool
from procfs import descendants, kill, processes
from repos import LEVELS, await_removal, changed_files, done
from terminal import Terminal
from world import PASTOR

each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


def steps_asked(world):
    return [entry["step"] for entry in world.model.log("request") if entry["step"] is not None]


@pytest.mark.parametrize("level", LEVELS)
def test_the_diff_of_a_running_task(world, level):
    box = world.one_machine(pastor='[repos.app]\npath = "~/src/app"')
    box.repo = box.clone(
        {f"{n // 50}/{n}": "x\n" for n in range(2100 if level == "sandbox" else 1)}
    )
    task = world.shell(
        "echo so far > new; rm README; echo written; read _; echo later >> new",
        *APP,
        "--isolation",
        level,
    )
    world.output(task, "written")

    diff = world.pastor("task", "diff", task)
    assert "+so far" in diff and "-An app." in diff and "later" not in diff
    assert "2 files changed" in world.pastor("task", "diff", task, "--stat")
    world.pastor("task", "send", task, "go on")
    assert world.finish(task)["workspace"]["is_overlay"] == (level == "sandbox")
    assert "+later" in world.pastor("task", "diff", task)


@each_agent
def test_a_word_sent_now_interrupts_the_turn(world, agent):
    box = set_up(world, agent, defaults='profile = "develop"')
    world.model.script(
        {"Stop that": [{"shell": "touch steered"}] * 4, "": [{"shell": "touch begun; sleep 1h"}]}
    )
    task = world.start("Take the long way", *APP, "--worktree")
    eventually(lambda: list(box.home.glob("pastor-work/*/work/app/begun")))
    world.pastor("task", "send", task, "Stop that", "--now")

    ended = world.finish(task)
    assert (ended["state"], ended["round"]) == ("done", 2), ended["error"]
    assert " begun " in ended["workspace"]["stat"] and " steered " in ended["workspace"]["stat"]
    assert "Take the long way" in str(world.model.log("request")[-1]["body"])
    assert "task.failed" not in world.pastor("events")


@each_agent
def test_a_headless_task_is_taken_over(world, agent):
    set_up(world, agent, defaults='profile = "develop"')
    world.model.script([{"text": "First over."}, {"text": "Second over."}])
    world.finish(world.start("Work", *APP, "--worktree"))
    terminal = Terminal(world)
    terminal.type("pastor task takeover 1")
    terminal.shows("waits for you")
    terminal.shows("First over.")  # Gemini shows its prompt before it has loaded the conversation.
    world.pastor("task", "send", 1, "And once more")
    terminal.shows("Second over.")

    world.pastor("task", "done", 1)
    terminal.shows("has ended")
    eventually(lambda: not world.task(1)["caveat"])
    world.pastor("task", "send", 1, "Headless again")
    ended = world.finish(1)
    assert (ended["state"], ended["interactive"]) == ("done", False)


def test_keep_can_be_repeated_in_any_form(world):
    box = world.one_machine()
    box.repo = box.clone()
    here = world.folder / "here"
    git(world.folder, "clone", "-q", box.origin, here)
    task = done(world, "echo one > new", "--isolation", "clone")
    world.pastor("task", "keep", 1, "--here", cwd=here)
    await_removal(task)

    assert world.json("task", "keep", 1)["kept_as"].startswith("branch pastor/t-1 of ~/src/app")
    world.pastor("task", "keep", 1)
    world.pastor("task", "keep", 1, "--branch", "again")
    world.pastor("task", "keep", 1, "--here", "--branch", "again", cwd=here)
    for repo in (box.repo, here):
        assert set(git(repo, "rev-parse", "again", "pastor/t-1").split()) == {
            task["workspace"]["tip"]
        }
    assert (
        "--branch names another"
        in world.error("task", "keep", 1, "--branch", "again/no")["message"]
    )
    assert world.task(1)["workspace"]["state"] == "kept" and "+one" in world.pastor(
        "task", "diff", 1
    )


@each_agent
def test_a_conversation_goes_on_after_keep(world, agent):
    box = set_up(world, agent, defaults='profile = "develop"')
    steps = [
        {"shell": "echo 1 > one"},
        {"text": "One."},
        {"shell": "cat one > two"},
        {"text": "Two."},
    ]
    world.model.script(steps)
    world.finish(world.start("Work", *APP, "--worktree"))
    world.pastor("task", "keep", 1)
    world.pastor("task", "send", 1, "More")
    assert world.finish(1)["workspace"]["state"] == "changed" and steps_asked(world) == [0, 1, 2, 3]

    assert world.json("task", "keep", 1)["branch"] == "pastor/t-1"
    assert changed_files(box) == ["one", "two"] and git(box.repo, "show", "pastor/t-1:two") == "1"
    world.pastor("task", "send", 1, "Only a question")
    assert world.finish(1)["workspace"]["state"] == "kept"
    git(world.folder, "clone", "-q", box.origin, "here")
    world.pastor("task", "keep", 1, "--here", cwd=world.folder / "here")
    world.pastor("task", "prune", "--done")
    eventually(
        lambda: not list(box.home.glob(".local/**/workspaces/1"))
        and not list(box.home.glob("pastor-work/t-*"))
    )


@each_agent
def test_a_conversation_goes_on_in_a_pool_whose_machine_is_gone(world, agent):
    engine = Engine(world.folder / "engine")
    repo = with_pool(world, engine, agent)
    world.model.script([{"shell": "echo 1 > one"}, {"text": "One."}, {"shell": "cat one > two"}])
    assert world.finish(world.start("Work", *APP, "--check", "test -s one"))["state"] == "done"
    await_leases(world)

    world.pastor("task", "send", 1, "More")
    task = world.finish(1)
    assert task["state"] == "done" and "conversation" not in str(task["warnings"]), task["error"]
    assert steps_asked(world) == [0, 1, 2, 3] and len(engine.calls("create")) == 2
    await_leases(world)
    world.pastor("task", "keep", 1, "--here", cwd=repo)
    assert git(repo, "show", "pastor/t-1:two") == "1"
    destroy_all(world)


def test_a_pool_machine_that_dies_takes_only_its_own_round(world):
    engine, gate, agent = Engine(world.folder / "engine"), world.gate(), Claude()
    repo = with_pool(world, engine, agent)
    world.model.script([{"shell": "echo 1 > one"}, {"text": "One."}, {"shell": gate.wait}])
    world.finish(world.start("Work", *APP, "--worktree"))
    await_leases(world)
    world.pastor("task", "send", 1, "More")
    eventually(lambda: world.task(1)["workspace"]["state"] == "open")
    keepers = processes("pastor-runner\0keep\0", engine.folder)
    destroy_all(world)
    # A real machine takes its processes with it.
    kill(*keepers, *(pid for keeper in keepers for pid in descendants(keeper)))

    assert world.finish(1)["state"] == "failed"
    world.pastor("task", "keep", 1, "--here", cwd=repo)
    assert git(repo, "show", "pastor/t-1:one") == "1"


def test_the_skills_commands_work(world):
    repo = repo_on_head(world)
    (repo / "Makefile").write_text("test:\n\ttest -s work\n")
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Tests")
    world.env.update(
        PATH=f"{PASTOR.parent}:{os.environ['AGENTS']}:{world.env['PATH']}",
        ANTHROPIC_BASE_URL=world.model.url,
        ANTHROPIC_AUTH_TOKEN="made-up",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    world.pastor("init")
    world.pastor("trust", "add", "local", ".", cwd=repo)
    world.model.script([{"shell": "echo $PASTOR_TASK >> work"}, {"text": "Done."}] * 2)
    skill = world.pastor("skill")
    for block in re.findall(r"(?ms)^```sh\n(.*?)^```", skill):
        run("bash", "-ec", block, env=world.env, cwd=repo)
    assert git(repo, "show", "fix-dates:work") == "t-1\nt-1"
    assert world.task(4)["verified"] and world.task(7)["workspace"]["state"] == "discarded"

    files = world.json("skill", "install")["files"]
    assert files == [f"{world.home}/{top}/skills/pastor/SKILL.md" for top in (".claude", ".agents")]
    assert world.json("skill", "install")["files"] == files
    with open(files[0], "r+") as installed:
        assert installed.read() == skill
        installed.truncate(20)
    assert world.error("skill", "install")["code"] == "skill_exists"
