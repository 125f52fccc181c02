"""What a release stored opens whole; and what is damaged is never overwritten silently."""

import json
import shutil
import sqlite3

import pytest
from helpers import eventually
from procfs import descendants, kill
from world import ROOT

FIXTURES = sorted((ROOT / "tests/fixtures").iterdir())
# These follow from the time, or from whether a head is running.
PASSING = {"age_secs", "caveat", "finished_secs_ago", "why"}


def assert_kept(then, now, where):
    """A later release may add fields."""
    if isinstance(then, dict):
        for key in then.keys() - PASSING:
            assert_kept(then[key], now[key], f"{where}.{key}")
    elif isinstance(then, list):
        assert len(then) == len(now), where
        for one, other in zip(then, now):
            assert_kept(one, other, where)
    else:
        assert then == now, where


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_the_state_folder_of_a_release_opens_whole_and_its_work_goes_on(world, fixture):
    shutil.copytree(fixture / "state", world.state)
    shutil.copytree(fixture / "config", world.config)
    for command, then in json.loads((fixture / "answers.json").read_text()).items():
        assert_kept(then, world.json(*command.split()), command)

    unheard, queued = [
        task["id"] for task in world.json("task", "list") if not task["finished_at"]
    ][::-1]
    world.pastor("machine", "uncordon", "local")
    assert world.finish(unheard)["state"] == "done" and world.read(unheard) == "heard\nunheard\n"
    assert world.finish(queued)["state"] == "done"


def test_a_change_that_an_earlier_release_kept_claims_no_bundle(world):
    shutil.copytree(ROOT / "tests/fixtures/1.0.0/state", world.state)
    with sqlite3.connect(world.state / "pastor.db") as store:
        store.execute(
            "UPDATE tasks SET body = json_set(body, '$.workspace.state', 'kept', "
            "'$.workspace.has_bundle', json('true')) WHERE id = 3"
        )
    refusal = world.error("task", "keep", 3, "--pr", "--to", "https://github.com/owner/app")
    assert "use the branch that it was kept as" in refusal["message"]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_the_events_of_a_release_print_as_they_did_until_retention_prunes_them(world, fixture):
    shutil.copytree(fixture / "state", world.state)
    shutil.copytree(fixture / "config", world.config)

    def records(text):
        return [json.loads(line) for line in text.splitlines()]

    then = records((fixture / "state/events.jsonl").read_text())
    assert records(world.pastor("events", "--json")) == then

    settings = world.config / "pastor.toml"
    settings.write_text(settings.read_text() + '\n[retention]\ntasks = "1s"\n')
    world.pastor("serve")
    copy = world.state / "events.jsonl"
    eventually(lambda: "ünïcode" not in copy.read_text())
    assert records(world.pastor("events", "--json"))[: len(then)] == (
        records(copy.read_text())[: len(then)]
    )
    assert world.error("task", "describe", 1)["code"] == "task_not_found"
    assert world.task(3)["workspace"]["state"] == "changed" and world.task(6)["state"] == "queued"


def cut_to(size):
    return lambda file: file.write_bytes(file.read_bytes()[:size])


def changed_by(statement):
    def change(file):
        database = sqlite3.connect(file)
        database.execute(statement)
        database.close()

    return change


DAMAGE = {
    "emptied": (cut_to(0), "cut short"),
    "one byte": (cut_to(1), "cut short"),
    "cut in a page": (cut_to(50_000), "malformed"),
    "overwritten": (lambda file: file.write_bytes(b"x" * 8192), "not a database"),
    "newer": (changed_by("PRAGMA user_version = 999"), "a newer pastor"),
    "foreign": (changed_by("PRAGMA application_id = 0"), "earlier pastor"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_database_that_cannot_be_used_is_left_untouched(world, name):
    damage, cause = DAMAGE[name]
    shutil.copytree(FIXTURES[-1] / "state", world.state)
    damage(world.state / "pastor.db")
    before = (world.state / "pastor.db").read_bytes()
    for command in (("task", "list"), ("task", "run", "--agent", "shell", "true")):
        assert cause in world.error(*command)["message"]
    assert (world.state / "pastor.db").read_bytes() == before


def test_a_log_whose_database_is_missing_is_left_untouched(world):
    world.finish(world.shell("true"))
    kill(world.head_pid())
    (world.state / "pastor.db").unlink()
    before = (world.state / "pastor.db-wal").read_bytes()
    assert "missing or cut short" in world.error("queue")["message"]
    assert (world.state / "pastor.db-wal").read_bytes() == before != b""


@pytest.mark.parametrize(
    "tail", ['{"launch":"t1', "\0\0\n", '{"type":"report","seq":3,"event":{"type":"newer"}}\n']
)
def test_a_journal_that_cannot_be_read_to_its_end_is_kept_and_named(world, tail):
    box = world.one_machine()
    task = world.shell(f"echo before; {world.gate().wait}")
    world.output(task, "before")
    [keeper], [folder] = box.keepers(), box.rounds()
    box.stop()
    kill(keeper, *descendants(keeper))
    whole = (folder / "journal").read_text() + tail
    (folder / "journal").write_text(whole)
    box.start()

    error = world.finish(task)["error"]
    assert "after event 2 its journal is damaged" in error and world.read(task) == "before\n"
    eventually(lambda: not folder.exists())
    with open(error.split("is kept as ")[1]) as kept:
        assert kept.read() == whole
