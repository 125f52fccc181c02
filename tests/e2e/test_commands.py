"""The CLI as people and programs use it."""

import json
import os
import pty
import re
import subprocess

from world import PASTOR

SHELL = ("task", "run", "--agent", "shell")


def test_with_no_config_a_task_runs_here_and_wait_gives_its_outcome(world):
    assert world.pastor(*SHELL, "--wait", "uname -s") == "Linux\n"
    failed = world.attempt(*SHELL, "--wait", "echo oops >&2; exit 3")
    assert (failed.returncode, failed.stdout) == (1, "oops\n")

    assert world.attempt("task", "wait", "t-1").returncode == 0
    assert world.error("task", "wait", "t-1", "2") == {
        "code": "task_not_done",
        "message": "t-2 is failed: the command ended with exit 3",
    }
    assert (
        world.error("task", "wait", world.shell(world.gate().wait), "--timeout", "1s")["code"]
        == "timeout"
    )


def test_the_queue_says_why_and_follows_priorities_and_cordons(world):
    world.configure(flock='[[machine]]\nname = "desk"\nlocal = true\nmax_agents = 1\nburst = 0\n')
    world.pastor("machine", "cordon", "desk", "--reason", "new disk")
    world.pastor("serve", "stop")  # A cordon is stored.
    low, normal, raised = (
        world.shell(f"echo {name} >> ~/order", "--priority", level)
        for name, level in (("low", "low"), ("normal", "normal"), ("raised", "low"))
    )
    world.pastor("task", "priority", raised, "high")

    heading, *rows = world.pastor("queue").splitlines()
    assert re.split(r"  +", heading) == [
        "POS",
        "TASK",
        "LEVEL",
        "WHERE",
        "FROM",
        "WAITED",
        "WHY NOT YET",
    ]
    assert [row.split()[1] for row in rows] == ["t-3", "t-2", "t-1"]
    assert rows[0].endswith("desk: cordoned (new disk)")
    assert world.task(low)["queue_pos"] == 3

    world.pastor("machine", "uncordon", "desk")
    world.pastor("task", "wait", low, normal, raised)
    assert (world.home / "order").read_text().split() == ["raised", "normal", "low"]
    assert world.error("task", "priority", low, "high")["code"] == "not_queued"


def test_retry_resume_and_prune(world):
    first = world.shell("test -e mark || { touch mark; exit 1; }", "--allow", "Read")
    assert world.finish(first)["state"] == "failed"
    copy = world.json("task", "retry", first)
    assert (copy["retry_of"], copy["spec"]["allow"]) == (first, ["Read"])
    assert world.finish(copy["id"])["state"] == "done"
    assert world.error("task", "retry", copy["id"])["code"] == "not_retryable"

    world.pastor("task", "resume", first)
    assert world.finish(first)["round"] == 2
    assert world.json("task", "prune", "--done", "--older-than", "1h")["pruned"] == []
    assert world.json("task", "prune", "--done")["pruned"] == [1, 2]
    assert world.error("task", "read", first)["code"] == "task_not_found"
    assert world.shell("true") == 3


def test_send_types_into_a_running_command(world):
    task = world.shell("echo ready; printf 'Name? '; read name; echo \"Hello, $name\"")
    world.output(task, "ready")
    world.pastor("task", "send", task, "$(sheep)")
    world.finish(task)
    assert world.read(task).endswith("Hello, $(sheep)\n")
    event = world.event("task.input", task)
    assert event["detail"]["text_len"] == 8 and "sheep" not in json.dumps(event)


def test_events_are_numbered_across_restarts_and_readable_with_the_head_down(world):
    for _ in range(2):
        world.pastor(*SHELL, "--wait", "true")
        world.pastor("serve", "stop")
    events = [json.loads(line) for line in world.pastor("events", "--json").splitlines()]

    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert events == [json.loads(line) for line in (world.state / "events.jsonl").open()]
    assert [line.split()[1:] for line in world.pastor("events", "--task", "t-2").splitlines()] == [
        ["task.queued", "t-2", "-", "queued", "job=run"],
        ["task.running", "t-2", "local", "running", "job=run"],
        ["task.done", "t-2", "local", "done", "job=run"],
    ]
    assert world.error("serve", "status")["code"] == "daemon_not_running"


def test_the_head_runs_in_the_foreground_until_it_is_stopped(world):
    head = world.background("serve", "--foreground")
    assert "started" in head.stderr.readline()
    assert world.head_pid() == head.pid
    world.pastor("serve", "stop")
    assert head.wait(60) == 0


def test_terminal_escapes_never_reach_the_terminal(world):
    hostile = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\rtext"
    task = world.shell(
        f"# {hostile}\necho '{hostile}'; printf '\\377\\233'\n"
        f"pastor task done --summary 'done {hostile}'",
        "--description",
        hostile,
    )
    world.finish(task)
    for arguments in (
        ["list", "--all", "--wide"],
        ["describe", task],
        ["read", task],
        ["read", task, "--follow"],
        ["describe", task, "--json"],
        ["wait", task],
    ):
        shown = subprocess.run(
            [PASTOR, "task", *map(str, arguments)], env=world.env, capture_output=True, check=True
        ).stdout.decode()
        assert "text" in shown
        assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown), arguments
    assert world.task(task)["description"] == hostile


def test_a_prompt_file_from_windows_reads_the_same(world):
    (world.folder / "script").write_bytes(b"\xef\xbb\xbfecho one\r\necho two\r\n")
    assert world.pastor(*SHELL, "--wait", "--prompt-file", world.folder / "script") == "one\ntwo\n"


def test_errors_are_sentences_on_a_terminal_and_bad_usage_exits_2(world):
    terminal, far_end = pty.openpty()
    subprocess.run([PASTOR, "task", "read", "t-9"], env=world.env, stderr=far_end)
    assert os.read(terminal, 1000).startswith(b"pastor: there is no task t-9")

    for arguments in (
        ["task", "lst"],
        ["task", "run"],
        ["task", "read", "nine"],
        ["queue", "--nope"],
        ["task", "run", "x", "--timeout", "90"],
        ["task", "prune"],
    ):
        result = world.attempt(*arguments)
        assert result.returncode == 2 and "--help" in result.stderr, arguments


def test_a_first_slip_is_told_its_fix(world):
    for line, fix in {
        "run x": 'did you mean "task run" or "job run"?',
        "task run x --agnet shell": "there is no flag --agnet; did you mean --agent?",
        "task run fix the tests": "put quotes around",
        "policy test git push --force": "put -- before",
        "machine add me@host": "give a NAME",
    }.items():
        result = world.attempt(*line.split())
        assert result.returncode == 2 and fix in result.stderr, line
    assert world.pastor("help", "task", "run") == world.pastor("task", "run", "--help")
    assert "--version" in world.pastor("help")
    assert 'no job "nope"' in world.attempt("task", "list", "--job", "nope").stderr
    assert "there is no folder" in world.error("backup", world.folder / "no/b.db")["message"]
    added = world.pastor("machine", "add", "two", "--local", "--no-connect")
    assert "this computer takes no tasks" not in added


def test_every_command_has_help_with_an_example(world):
    paths = [[]]
    for path in paths:
        text = world.pastor(*path, "--help")
        assert re.search(r"Example:\n  .*pastor ", text), path
        listed = text.partition("Options:\n")[2].partition("\n\n")[2].partition("Example:")[0]
        paths += [[*path, name] for name in re.findall(r"^  (\S+)", listed, re.MULTILINE)]
    assert ["task", "prune"] in paths and ["serve", "status"] in paths
    assert paths[1:6] == [["task"], ["inbox"], ["approvals"], ["status"], ["ui"]]


def test_a_state_folder_may_have_a_long_path(world):
    world.env["PASTOR_STATE_DIR"] = str(world.folder / ("long name " * 12))
    assert world.pastor(*SHELL, "--wait", "pastor task done") == "DONE\n"
