"""Asking a person: what is asked, what they are shown, and who may answer."""

import json
import os

import pytest

from commands import AGENTS, APP, results_of, run_commands, start_commands
from helpers import git
from world import PASTOR

DEVELOP = ("--profile", "develop")
RISKY = (*DEVELOP, "--approvals", "risky")


@pytest.fixture
def box(world, agent_box):
    world.configure(f'[defaults]\nwritable = ["{world.folder}"]')
    agent_box.repo = agent_box.clone()
    agent_box.photos = agent_box.home / "photos"
    agent_box.photos.mkdir()
    (agent_box.photos / "cat.jpg").write_text("12345")
    return agent_box


def next_request(world, task, count=1):
    world.event("task.blocked", task, count)
    [request] = world.json("approvals")
    return request


def kinds(world, task):
    trail = map(json.loads, world.pastor("audit", "--task", task, "--json").splitlines())
    return [record["kind"] for record in trail if record["kind"] not in ("program", "tool")]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_deletion_waits_with_what_is_there_and_is_answered_once(world, box, agent):
    (box.repo / "tidy.sh").write_text("cd .. && rm -r ../photos")
    task = start_commands(world, agent, ["sh tidy.sh", "sh tidy.sh"], *RISKY)

    request = next_request(world, task)
    assert world.task(task)["state"] == "blocked"
    assert (request["detail"], request["folder"]) == ("rm -r ../photos", str(box.home / "src"))
    assert "risky list, as deleting outside the workspace" in request["rule"]
    assert f"now: {box.photos} is a folder of 1 entry and 5 bytes: cat.jpg\n" in world.pastor(
        "approvals"
    )
    world.pastor("task", "refuse", task, "--reason", "Those are mine")

    second = next_request(world, task, 2)
    assert box.photos.exists()
    late = world.error("task", "approve", task, "--request", request["request"])
    assert late["code"] == "not_blocked"
    world.pastor("serve", "stop")
    assert world.json("approvals") == [second]
    world.pastor("task", "approve", task, "--request", second["request"])

    refused, approved = results_of(world, agent, task)
    assert not refused[0] and "Those are mine" in refused[1]
    assert approved[0] and not box.photos.exists()
    assert kinds(world, task) == ["started", "asked", "refused", "asked", "approved"]


@pytest.mark.parametrize("agent", AGENTS)
def test_by_default_a_profile_refuses_what_is_risky(world, box, agent):
    git(box.repo, "tag", "v1")
    git(box.repo, "commit", "-q", "--allow-empty", "-m", "The user's, and not pushed")
    for name in ("theirs", "also-theirs"):
        git(box.repo, "branch", name, git(box.repo, "commit-tree", "HEAD^{tree}", "-m", name))
    (box.home / "bin").mkdir()
    for name in ("npm", "terraform", "kubectl", "fly"):
        (box.home / "bin" / name).write_text("#!/bin/sh\n")
        (box.home / "bin" / name).chmod(0o755)
    commands = [
        "git commit -q --allow-empty --amend -m Mine",
        "git reset -q --hard HEAD~1",
        "git rebase -q --root --force-rebase",
        "git checkout -qB theirs main",
        "git update-ref -d refs/heads/also-theirs",
        "git push -q origin v1",
        "find ~/photos -name '*.jpg' -delete",
        "rmdir ~/photos",
        "~/bin/npm --registry x publish",
        "~/bin/terraform -chdir=x apply",
        "~/bin/kubectl -n x delete pod y",
        "~/bin/fly deploy",
    ]
    results = run_commands(world, agent, commands, *DEVELOP)
    assert [("risky list" in output, passed) for passed, output in results] == [(True, False)] * 12

    world.configure('[defaults]\nprofile = "unrestricted"\nguard = "required"')
    assert [passed for passed, _ in run_commands(world, agent, commands)] == [True] * 12


def test_a_tasks_own_commit_may_be_amended_until_it_is_pushed(world, box):
    amend = "git commit -q --allow-empty --amend -m Again"
    commands = ["git commit -q --allow-empty -m Mine", amend, "git push -q origin HEAD:x", amend]
    results = run_commands(world, "shell", commands, *DEVELOP)
    assert [passed for passed, _ in results] == [True, True, True, False]


def test_ask_rules_add_up_and_one_answer_covers_one_push(world, box):
    world.configure(f'[defaults]\nask = ["Bash(git push:*)"]\nwritable = ["{box.origin}"]')
    commands = ["env git push -q origin HEAD:asked", "touch own"]
    task = start_commands(
        world, "shell", commands, *RISKY, "--ask", "Bash(touch:*)", "--allow", "Bash(git push:*)"
    )
    assert next_request(world, task)["rule"] == "Bash(git push:*) (from defaults)"
    world.pastor("task", "approve", task)
    assert next_request(world, task, 2)["rule"] == "Bash(touch:*) (from task)"
    world.pastor("task", "approve", task)
    assert [passed for passed, _ in results_of(world, "shell", task)] == [True, True]


def test_a_request_expires_to_a_refusal(world, box):
    world.configure('[defaults]\napproval_timeout = "1s"')
    task = start_commands(world, "shell", ["rm -r ~/photos"], *RISKY)
    [(passed, output)] = results_of(world, "shell", task)
    assert not passed and "nobody approved it within 1s" in output and box.photos.exists()
    assert kinds(world, task) == ["started", "asked", "expired"]


def test_a_request_is_withdrawn_with_its_process(world, box):
    gate = world.gate()
    task = world.shell(f"rm -r ~/photos & {gate.wait}; kill -9 $!; {world.gate().wait}", *RISKY)
    next_request(world, task)
    gate.open()
    world.event("task.running", task, 2)
    assert world.json("approvals") == []
    assert kinds(world, task) == ["started", "asked", "withdrawn"]


@pytest.mark.parametrize("swapped", [True, False])
def test_a_program_that_was_swapped_while_it_waited_does_not_run(world, box, swapped):
    program = box.repo / "release"
    program.write_text("#!/bin/sh\ntouch ran\n")
    program.chmod(0o755)
    task = start_commands(world, "shell", ["./release"], *RISKY, "--ask", "Bash(release:*)")
    next_request(world, task)
    if swapped:
        program.write_text("#!/bin/sh\ntouch ran; echo and more\n")
    world.pastor("task", "approve", task)
    world.finish(task)
    assert (box.repo / "ran").exists() != swapped


def test_claude_waits_even_when_its_own_timer_runs_out(world, box):
    world.model.script([{"shell": "env rm -r ~/photos", "input": {"timeout": 500}}])
    task = world.start("Tidy", *APP, *RISKY)
    next_request(world, task)
    assert world.finish(world.shell("sleep 1000", "--timeout", "4s"))["state"] == "stale"

    assert world.task(task)["state"] == "blocked"
    assert len(world.model.log("tool_result")) == 0
    world.pastor("task", "approve", task)
    assert world.finish(task)["state"] == "done"
    assert not box.photos.exists()
    assert "after 14h" in world.model.log("tool_result")[0]["output"]


def test_risky_also_asks_about_what_is_not_allowed_but_only_once(world, box):
    narrow = '[profiles.narrow]\nallow = ["Bash(touch:*)"]\nask = ["Write"]'
    world.configure(f'[defaults]\nwritable = ["~"]\n{narrow}')
    write = {"tool": "Write", "input": {"file_path": str(box.repo / "new"), "content": "x"}}
    world.model.script([{"shell": "touch free"}, {"shell": f"rm -r {box.photos}"}, write])
    task = world.start("Work", *APP, "--profile", "narrow", "--approvals", "risky")

    assert "cat.jpg" in next_request(world, task)["notes"][0]
    world.pastor("task", "approve", task)
    assert next_request(world, task, 2)["rule"] == "Write (from profile narrow)"
    world.pastor("task", "approve", task)
    assert world.finish(task)["state"] == "done"
    assert (box.repo / "free").exists() and (box.repo / "new").exists() and not box.photos.exists()


def test_in_read_only_mode_an_approved_program_runs_and_still_cannot_write(world, box):
    world.model.script([{"shell": "uname"}, {"shell": "touch new"}])
    task = world.start("Look", *APP, "--profile", "review", "--approvals", "risky")
    for count in (1, 2):
        next_request(world, task, count)
        world.pastor("task", "approve", task)
    (_, system), (wrote, _) = results_of(world, "claude", task)
    assert "Linux" in system and not wrote and not (box.repo / "new").exists()


def test_all_asks_about_every_command_and_edit_and_a_task_cannot_lift_it(world, box):
    world.configure('[defaults]\napprovals = "all"')
    world.model.script(
        [
            {"tool": "Read", "input": {"file_path": str(box.repo / "README")}},
            {"shell": "ls"},
            {"tool": "Write", "input": {"file_path": str(box.repo / "new"), "content": "x"}},
            {"shell": "pastor task done --current --summary 'done: all'"},
        ]
    )
    started = world.attempt("task", "run", "Work", *APP, *RISKY)
    assert 'approvals is "all" (from defaults)' in started.stderr
    for count, tool in enumerate(("Bash", "Write"), 1):
        assert next_request(world, 1, count)["tool"] == tool
        world.pastor("task", "approve", 1)
    assert world.finish(1)["summary"]["text"] == "done: all"

    script = world.shell("touch ~/ran")
    assert next_request(world, script)["detail"] == "touch ~/ran"
    world.pastor("task", "refuse", script)
    assert world.finish(script)["state"] == "failed" and not (box.home / "ran").exists()


def test_a_flocks_refuse_is_not_lifted_by_a_tasks_risky(world, box):
    world.configure('[defaults]\napprovals = "refuse"')
    [(passed, _)] = run_commands(world, "shell", ["rm -r ~/photos"], *RISKY)
    assert not passed and box.photos.exists()


ANSWER_KEEPER = """
import glob, os, socket, sys
for folder in glob.glob(sys.argv[1] + "/local/heads/*/rounds/t1-*"):
    os.chdir(folder)
    keeper = socket.socket(socket.AF_UNIX)
    keeper.connect("keeper.sock")
    keeper.sendall(b'{"type":"answer","request":"1.1","allow":true}\\n')
    keeper.recv(1)
"""


@pytest.mark.parametrize("flags", [(), DEVELOP], ids=["unguarded", "guarded"])
@pytest.mark.parametrize("way", ["head", "keeper"])
def test_a_task_cannot_answer_a_request_even_on_the_heads_machine(world, flags, way):
    (world.folder / "answer.py").write_text(ANSWER_KEEPER)
    waiting = world.shell("touch approved", "--ask", "Bash(touch:*)")
    next_request(world, waiting)
    answer = {
        "head": f"{PASTOR} task approve 1",
        "keeper": f"python3 {world.folder}/answer.py {world.state}",
    }[way]
    hidden = f"env -u PASTOR_TASK -u PASTOR_ROUND setsid -w {answer}"
    world.finish(world.shell(f"{hidden}; env -u PASTOR_TASK {PASTOR} task run x", *flags))
    assert [task["id"] for task in world.json("task", "list", "--all")] == [2, 1]
    assert world.task(waiting)["state"] == "blocked"

    assert os.system(f"HOME={world.home} {hidden} >/dev/null") == 0
    assert world.finish(waiting)["state"] == "done"


def test_a_guarded_task_cannot_touch_pastors_files_or_processes(world):
    (world.home / "dotfiles").mkdir()
    (world.home / "dotfiles/flock.toml").touch()
    world.configure("")
    (world.config / "flock.toml").symlink_to(world.home / "dotfiles/flock.toml")
    world.write_config("connectors/mail/.env", "TOKEN=hush\n")
    world.pastor("serve")
    attempts = [
        "echo >> ~/.config/pastor/pastor.toml",
        "echo >> ~/dotfiles/flock.toml",
        "mkdir ~/.config/pastor/jobs",
        "cat ~/.config/pastor/connectors/mail/.env",
        "touch -c ~/.local/state/pastor/pastor.db && test -e ~/.local/state/pastor/pastor.db",
        'touch "$(command -v pastor).new"',
        'touch "$PASTOR_ROUND/journal"',
        "mv ~/.config ~/aside && mv ~/aside ~/.config",
        f"cat /proc/{world.head_pid()}/environ",
        f"ls /proc/{world.head_pid()}/root/",
        f"kill -CONT {world.head_pid()}",
        "kill -CONT $PPID",
    ]
    script = "".join(f"({line}) >/dev/null 2>&1 && echo {n}\n" for n, line in enumerate(attempts))
    script += "echo work > here; cat here; pastor task describe | head -1"

    guarded = world.finish(world.shell(script, *DEVELOP))
    assert world.read(guarded["id"]) == "work\nid: t-1\n"
    assert "process ancestry and a mount namespace; but" in world.pastor("task", "describe", 1)

    free = world.finish(world.shell(script))
    assert world.read(free["id"]).split()[: len(attempts)] == list(map(str, range(len(attempts))))
    assert "best effort: pastor's own config, state and requests" in world.pastor(
        "task", "describe", 2
    )
