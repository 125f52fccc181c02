"""Config files in the middle of a save, and the keys in them."""

import json
import shutil
import sqlite3

import pytest

from agents import Claude, set_up
from commands import APP
from helpers import files_with, run
from world import PASTOR, ROOT

DENY = '[defaults]\ndeny = ["Bash(touch:*)"]\n'
DESK = '[[machine]]\nname = "desk"\nlocal = true\n'


@pytest.mark.parametrize("head", ["running", "starting"])
def test_a_config_that_is_being_saved_is_not_obeyed(world, head):
    world.configure(DENY)
    world.pastor("serve")
    if head == "starting":
        world.pastor("serve", "stop")
    with open(world.config / "pastor.toml", "w") as file:
        file.write("[defaults]\n")
        file.flush()
        assert world.finish(world.shell("touch ~/ran"))["state"] == "failed"
        assert "pastor.toml:1: error: is being saved" in world.pastor("status")
    assert not (world.home / "ran").exists()

    (world.config / "pastor.toml").write_text("")
    assert world.finish(world.shell("touch ~/ran"))["state"] == "done"


def test_queued_tasks_stay_with_their_fleet_while_it_is_saved_or_emptied(world):
    world.configure(flock=DESK)
    world.pastor("machine", "cordon", "desk")
    task = world.shell("true")
    with open(world.config / "flock.toml", "w"):
        assert "desk: cordoned" in world.json("queue")[0]["why"]
    assert "no longer declares" in world.json("queue")[0]["why"]
    assert world.finish(world.shell("true"))["machine"] == "local"

    world.configure(flock=DESK)
    world.pastor("machine", "uncordon", "desk")
    assert world.finish(task)["machine"] == "desk"


def test_a_job_a_manifest_and_an_env_file_that_are_being_saved_are_not_obeyed(world):
    folder = world.connector("feed", """echo '{"type":"item","key":"'$WORD'"}'""")
    world.write_config("connectors/feed/.env", "WORD=whole\n")
    world.job("j", {"use": "feed"}, {"agent": "shell", "prompt": "true", "deny": ["Bash(nc:*)"]})
    world.pastor("serve")
    job = world.config / "jobs/j.toml"
    half = job.read_text().split("deny")[0]
    with (
        open(job, "w") as file,
        open(folder / "pastor-connector.toml", "w"),
        open(world.config / "connectors/feed/.env", "w"),
    ):
        file.write(half)
        file.flush()
        report, keys = world.run_job("j")
    assert keys == ["whole"]
    assert world.task(report["tasks"][0])["spec"]["deny"] == ["Bash(nc:*)"]


def test_a_saved_file_is_on_disk_before_it_has_its_name(world):
    trace = world.folder / "trace"
    calls = ["strace", "-fy", "-o", trace, "-e", "trace=fsync,/^rename"]
    run(*calls, "sh", "-c", f"{PASTOR} flock add spare; {PASTOR} serve stop", env=world.env)
    steps = [line for line in trace.read_text().splitlines() if str(world.config) in line]
    assert [step.split()[1][:5] for step in steps] == ["fsync", "renam", "fsync"]


def test_a_key_in_env_reaches_its_task_and_no_file(world):
    keys = ("first-made-up", "hunter2")
    settings = (
        f'[agents.a]\nkind = "shell"\nenv = {{ SESAME = "{keys[0]}" }}\n'
        f'[defaults.env]\nDB = "postgres://me:{keys[1]}@db"\n'
    )
    box = world.one_machine(pastor=settings)
    gate = world.gate()
    script = f"echo $SESAME $DB | rev; {gate.wait}"
    task = world.start(script, "--agent", "a", "--isolation", "none", "--deny", "Bash(nc:*)")
    assert keys[1][::-1] in world.output(task, keys[0][::-1])
    assert [files_with(key, world.state, box.folder) for key in keys] == [[], []]
    gate.open()
    world.finish(task)

    world.pastor("serve", "stop")
    world.configure(settings + "[broken")
    gate.open()
    assert keys[0][::-1] in world.read(world.finish(world.start(script, "--agent", "a"))["id"])


def test_a_later_round_has_the_key_of_its_own_time(world):
    box = set_up(world, Claude())
    settings = (world.config / "pastor.toml").read_text() + "[agents.claude.env]\n"
    world.write_config("pastor.toml", settings + 'A_KEY = "first"\nB_KEY = "gone"')
    world.model.script([{"text": "done"}, {"shell": 'echo "$A_KEY|$B_KEY" >seen'}])
    task = world.finish(world.start("Work", *APP, "--profile", "develop", "--summary", "off"))["id"]
    world.write_config("pastor.toml", settings + 'A_KEY = "next"')
    world.pastor("task", "send", task, "More")
    world.finish(task)
    assert (box.repo / "seen").read_text() == "next|\n"


def test_the_keys_that_the_first_release_stored_are_removed(world):
    shutil.copytree(ROOT / "tests/fixtures/1.0.0/state", world.state)
    env = json.dumps({"API_KEY": "stored-made-up"})
    database = sqlite3.connect(world.state / "pastor.db")
    with database:
        database.execute("UPDATE tasks SET body = json_set(body, '$.setup.env', json(?))", [env])
        database.execute("UPDATE rounds SET plan = json_set(plan, '$.env', json(?))", [env])
    database.close()

    assert world.task(1)["env"] == {"API_KEY": "[hidden]"}
    assert files_with("stored-made-up", world.state) == []
