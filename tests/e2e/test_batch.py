"""`task run --batch`, and long queues."""

import json

import pytest

RUN = ("task", "run", "--agent", "shell", "--batch", "-")


def test_each_line_runs_once_however_the_file_was_saved(world):
    marks = world.folder / "marks"
    lines = [f"{{ echo {number} >>{marks}; }}" for number in range(30)]
    assert world.pastor(*RUN, "--wait", input="\ufeff" + "\r\n\r\n".join(lines)) == "30 done\n"
    assert sorted(map(int, marks.read_text().split())) == list(range(30))


def test_json_lines_have_settings_of_their_own_and_failures_are_named(world):
    lines = [
        {"prompt": "echo one\nexit 3", "priority": "high"},
        {"prompt": "true", "description": "Two"},
    ]
    text = "\n".join(map(json.dumps, lines))
    result = world.attempt(*RUN, "--wait", "--json", "--deny", "Bash(curl:*)", input=text)
    assert result.returncode == 1 and "1 of 2 tasks" in result.stderr
    assert [row["state"] for row in json.loads(result.stdout)] == ["failed", "done"]
    first, second = world.task(1), world.task(2)
    assert (first["priority"], first["spec"]["deny"]) == ("high", ["Bash(curl:*)"])
    assert (second["priority"], second["description"]) == ("normal", "Two")


def test_one_bad_line_is_named_and_nothing_is_queued(world):
    good = '{"prompt": "true"}\n'
    for text, words in [
        (good + '{"promt": "x", "prompt": "x"}', 'stdin:2: there is no key "promt"'),
        (good + '\n{"prompt": "x", "machine": "far"}', 'stdin:3: there is no machine "far"'),
        (good + "true", "stdin:2:"),
        ("true\n" + good, "use one form throughout"),
        ("true\n" * 10_001, "stdin:10001: a batch may have 10000 tasks"),
        ("\n", "has no prompt"),
        ('{\n  "prompt": "x"\n}', "one JSON document"),
        ('[{"prompt": "x"}]', "one JSON document"),
        ("one\rtwo", "CR alone"),
    ]:
        assert words in world.error(*RUN, input=text)["message"]
    assert world.json("task", "list") == []


def test_a_bad_flag_is_blamed_on_no_line(world):
    message = world.error(*RUN, "--machine", "far", input="true\n")["message"]
    assert message.startswith('there is no machine "far"')


def test_two_worktrees_cannot_be_given_one_branch(world):
    world.pastor("machine", "cordon", "local")
    flags = ("--repo", "~/app", "--worktree", "--branch", "fix")
    refused = world.error(*RUN, *flags, input="true\ntrue\n")
    assert "stdin:2: an earlier line has the branch fix" in refused["message"]
    lines = '{"prompt": "true"}\n{"prompt": "true", "branch": "other"}\n'
    assert world.json(*RUN, *flags, input=lines) == {"first": 1, "last": 2}


def test_a_long_queue_hides_no_running_task_from_the_list(world):
    world.output(world.shell(f"echo ready; {world.gate().wait}"), "ready")
    world.pastor("machine", "cordon", "local")
    assert world.json(*RUN, input="true\n" * 60) == {"first": 2, "last": 61}
    listed = world.attempt("task", "list")
    assert len(listed.stdout.splitlines()) == 7 and "t-1 " in listed.stdout
    assert "55 more are queued" in listed.stderr
    assert len(world.json("task", "list")) == 61 and world.task(61)["queue_pos"] == 60


@pytest.mark.parametrize("names", [["t-1..t-9"], range(2, 10)])
def test_closing_many_starts_none_of_them(world, names):
    world.finish(world.shell("true"))
    world.pastor(*RUN, input="echo ready; read never\n" * 9)
    world.output(2, "ready")
    world.output(3, "ready")
    world.pastor("task", "close", *names)
    world.output(10, "ready")
    tasks = [world.task(number) for number in range(1, 10)]
    assert [task["state"] for task in tasks] == ["done"] + 8 * ["closed"]
    assert [task["machine"] for task in tasks[3:]] == 6 * [None]
