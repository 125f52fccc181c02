"""Editing the config while the head runs."""

import json

import pytest

DESK = '[[machine]]\nname = "desk"\nlocal = true\n'


def test_an_edit_applies_with_no_command_to_prompt_it(world):
    task = world.json("task", "run", "--agent", "shell", "--tag", "gpu", "true")
    assert task["error"] == "can never be placed: local: lacks tag gpu"
    waiter = world.background("task", "wait", task["id"])
    assert "can never be placed" in waiter.stderr.readline()

    world.configure(flock=DESK + 'tags = ["gpu"]\n')  # The folder did not even exist.
    assert waiter.wait(60) == 0
    assert world.task(task["id"])["machine"] == "desk"


@pytest.mark.parametrize("restart", [False, True])
def test_a_broken_edit_keeps_the_last_good_config_and_shows_in_status(world, restart):
    world.configure('[defaults]\ndeny = ["WebFetch"]\n')
    world.pastor("serve")
    world.configure('[defaults]\ndeny = ["WebFetch"\n')
    if restart:
        world.pastor("serve", "stop")
        world.pastor("serve")

    status = world.pastor("status")
    assert "the last good config is in force" in status and "pastor.toml:2: error" in status
    started = world.attempt("task", "run", "--agent", "shell", "true", "--json")
    assert "the last good config" in started.stderr
    assert json.loads(started.stdout)["spec"]["deny"] == ["WebFetch"]

    world.configure("")
    assert world.json("status")["config"]["ok"]
    assert world.finish(world.shell("true"))["state"] == "done"


def test_nothing_runs_under_a_config_that_was_never_good(world):
    world.configure("[defaults]\ndenny = []\n")
    check = world.attempt("config", "check")
    assert check.returncode == 1
    assert check.stdout.startswith(f"{world.config}/pastor.toml:2: error: defaults.denny: ")
    assert world.error("task", "run", "--agent", "shell", "true")["code"] == "config_error"
    assert "no task starts" in world.pastor("status")


def test_a_machine_that_leaves_the_config_finishes_its_task(world):
    world.configure(flock=DESK)
    gate = world.gate()
    task = world.shell(gate.wait)
    world.event("task.running", task)

    world.configure(flock=DESK.replace("desk", "other"))
    assert [machine["name"] for machine in world.json("machine", "list")["machines"]] == ["other"]
    gate.open()
    assert world.finish(task)["state"] == "done"
    assert world.error("task", "send", task, "true")["code"] == "task_not_live"


@pytest.mark.parametrize("slip", ["typo", "vanished"])
def test_a_slip_in_an_edit_neither_fails_a_queued_task_nor_moves_it(world, slip):
    world.configure(flock=DESK + 'agent = "shell"\n')
    world.pastor("machine", "cordon", "desk")
    task = world.start("true")
    if slip == "typo":
        world.configure(flock=DESK + 'agent = "shel"\n')
    else:
        (world.config / "flock.toml").unlink()
    assert ("shel" if slip == "typo" else "cordoned") in world.json("queue")[0]["why"]

    world.configure(flock=DESK + 'agent = "shell"\n')
    world.pastor("machine", "uncordon", "desk")
    assert world.finish(task)["machine"] == "desk"


def test_a_task_is_not_given_up_while_its_machine_is_pointed_elsewhere(world):
    world.machine("other")
    world.one_machine()
    gate = world.gate()
    task = world.shell(f"echo ready; {gate.wait}")
    world.output(task, "ready")

    world.configure(flock='[[machine]]\nname = "box"\nssh = "other"\n')
    waiter = world.background("task", "wait", task)
    assert "left on box" in waiter.stderr.readline()
    gate.open()
    world.configure(flock='[[machine]]\nname = "box"\nssh = "box"\n')
    assert waiter.wait(60) == 0


def test_flocks_and_profiles_are_listed_and_described(world):
    world.configure(
        '[profiles.audit]\nextends = "review"\ndeny = ["Grep"]\n',
        DESK
        + """
        [[flock]]
        name = "main"
        default = true
        description = "Everyday work"
        machines = { desk = { share = 1, max = 2 } }
    """,
    )
    assert world.pastor("flock", "list", "-w").splitlines() == [
        "NAME  DEFAULT  MACHINES     AGENTS  QUEUED  DESCRIPTION",
        "main  yes      desk 0/1..2  0       0       Everyday work",
    ]
    assert world.json("flock", "describe", "main")["members"] == [
        {"name": "desk", "share": 1, "max": 2, "live": 0}
    ]
    assert [profile["name"] for profile in world.json("profile", "list")] == [
        "audit",
        "develop",
        "review",
        "unrestricted",
    ]
    audit = world.json("profile", "describe", "audit")
    assert (audit["mode"], audit["chain"]) == ("read-only", ["review", "audit"])
    assert "Grep" in audit["deny"] and "Grep" not in audit["allow"]
    assert 'did you mean "main"?' in world.error("flock", "describe", "mian")["message"]
