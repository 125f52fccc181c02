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
