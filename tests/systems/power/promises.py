"""Compares what the head says with what it printed before, and with what the rounds wrote.

Each check yields a sentence for every promise that was broken.
"""

import base64
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from sides import Side
from user import User
from witness import witnessed

Tasks = dict[int, dict[str, Any]]
LOST_POWER = "the machine rebooted while it was running"


def all_tasks(user: User) -> Tasks:
    """Each with its `rounds`. Only `describe` has those, and it is slow in the VM."""
    tasks = {task["id"]: task for task in user.ask("task", "list", "--all")}
    for number, task in tasks.items():
        if task["round"] > 1:
            task["rounds"] = user.ask("task", "describe", number)["rounds"]
        else:
            times = {"queued_at": task["created_at"], "ended_at": task["finished_at"]}
            task["rounds"] = [{**task, **times, "number": 1}]
    return tasks


def nothing_is_lost(user: User, tasks: Tasks) -> Iterator[str]:
    for number, prompt in user.printed:
        if number not in tasks:
            yield f"t-{number} was printed, and is gone"
        elif tasks[number]["prompt"] != prompt.text:
            yield f"t-{number} was printed, and now has another prompt"
    for number, task in tasks.items():
        if task["state"] not in ("done", "failed"):
            yield f"t-{number} is still {task['state']}"
    ended = {line.mark for line in witnessed(user.side.folder, "end")}
    for number in user.accepted & tasks.keys():
        if tasks[number]["state"] == "done" and user.sent[number].mark not in ended:
            yield f"t-{number} is done, and its follow-up never ran"


def nothing_starts_twice(user: User, tasks: Tasks) -> Iterator[str]:
    starts = witnessed(user.side.folder, "start")
    for (task, number), count in Counter((line.task, line.round) for line in starts).items():
        if count > 1:
            yield f"round {number} of t-{task} started {count} times"
    # Nor under another id, or as another round.
    for mark, count in Counter(line.mark for line in starts).items():
        places = (
            {(line.task, line.round) for line in starts if line.mark == mark} if count > 1 else {}
        )
        if len(places) > 1 + any(task in user.resumed for task, _ in places):
            yield f"one prompt ran as each of these tasks and rounds: {sorted(places)}"
    for line in starts:
        if line.round > tasks.get(line.task, {"round": 0})["round"]:
            yield f"round {line.round} of t-{line.task} ran, and the head does not know it"


def spans_a_cut(round: dict[str, Any], cuts: list[float]) -> bool:
    """The head's times are in whole seconds."""
    start, end = (
        datetime.fromisoformat(round[key]).timestamp() for key in ("queued_at", "ended_at")
    )
    return any(start <= cut <= end + 1 for cut in cuts)


def outcomes_are_true(user: User, tasks: Tasks, cuts: list[float]) -> Iterator[str]:
    ended = {(line.task, line.round): line.mark for line in witnessed(user.side.folder, "end")}
    for number, task in tasks.items():
        for round in task["rounds"]:
            name, mark = f"round {round['number']} of t-{number}", ended.get(
                (number, round["number"])
            )
            is_to_fail = f" {mark} fail;" in task["prompt"]
            if round["state"] == "done" and (mark is None or is_to_fail):
                yield f"{name} is done, and did not run to a good end"
            elif round["state"] == "failed":
                did_fail = is_to_fail and round["exit_code"] == 3
                blames_power = user.side.cuts_rounds and round["error"].startswith(LOST_POWER)
                if not (spans_a_cut(round, cuts) if blames_power else did_fail):
                    yield f"{name} failed, and not by a cut or by its script: {round['error']}"


def database_is_sound(side: Side) -> Iterator[str]:
    side.head.run("pastor serve stop")
    for name in ("pastor.db", "pastor.db-wal"):
        has_it, text = side.head.attempt(f"base64 .local/state/pastor/{name}")
        (side.folder / name).write_bytes(base64.b64decode(text) if has_it else b"")
    with closing(sqlite3.connect(side.folder / "pastor.db")) as database:
        try:
            database.execute("SELECT id FROM tasks")  # An empty file would pass the next.
            found = [row[0] for row in database.execute("PRAGMA integrity_check")]
            found += database.execute("PRAGMA foreign_key_check")
        except sqlite3.DatabaseError as error:
            found = [error]
    if found != ["ok"]:
        yield f"the database is damaged: {found}"
