"""Keepers that wait for a round, and those that go on to another."""

import os

from helpers import eventually
from procfs import kill, processes, wait_for_exit


def spares(box):
    return processes("pastor-runner\0spare\0", box.home)


def keeper_of(world, *flags):
    task = world.shell("echo $PPID", *flags)
    assert world.finish(task)["state"] == "done"
    return int(world.read(task).split()[0])


def test_commands_share_a_keeper_and_nothing_else(world):
    world.one_machine("max_agents = 1")
    script = 'echo $PPID $PASTOR_TASK $(ls "$PASTOR_OUT") $(ls /proc/$PPID/fd | wc -l)'
    script += '; touch "$PASTOR_OUT/left"; sleep 600 &\n'
    world.pastor("task", "run", "--agent", "shell", "--batch", "-", "--wait", input=script * 12)

    rows = [world.read(task).splitlines()[0].split() for task in range(1, 13)]
    assert [row[1:-1] for row in rows] == [[f"t-{task}"] for task in range(1, 13)]
    assert len({row[0] for row in rows}) < 12
    assert max(int(row[-1]) for row in rows) < 20, "no round leaves a descriptor open"
    assert processes("sleep\x00600") == []


def test_a_task_is_known_as_one_under_a_keeper_that_had_another(world):
    assert keeper_of(world) > 0
    task = world.shell(f"env -i HOME=$HOME {world.program} task run x")
    world.finish(task)
    assert f"inside t-{task}" in world.read(task)


def test_a_keeper_that_raised_walls_takes_no_other_round(world):
    box = world.one_machine()
    gate = world.gate()
    task = world.shell(f"echo ready; {gate.wait}", "--deny", "Bash(curl:*)")
    world.output(task, "ready")
    [keeper] = box.keepers()
    gate.open()
    world.finish(task)
    wait_for_exit(keeper)

    task = world.shell(f"echo ready; {gate.wait}")
    world.output(task, "ready")
    [keeper] = box.keepers()
    gate.open()
    eventually(lambda: spares(box) == [keeper])


def test_one_spare_waits_and_may_be_killed_and_goes_with_its_link(world):
    box = world.one_machine()
    keeper_of(world)
    [spare] = eventually(lambda: len(spares(box)) == 1 and spares(box))
    kill(spare)
    assert keeper_of(world) != spare

    [spare] = eventually(lambda: len(spares(box)) == 1 and spares(box))
    world.pastor("serve", "stop")
    wait_for_exit(spare)


def test_clearing_a_round_away_follows_no_link_that_its_task_made(world):
    box = world.one_machine()
    (box.home / "notes").write_text("mine\n")
    for script in ('ln -sf ~/notes "$0"', 'chmod 400 "$0"', 'rm "$0"; mkdir "$0"'):
        assert world.finish(world.shell(script))["state"] == "done"
    eventually(lambda: box.rounds() == [])
    assert (box.home / "notes").read_text() == "mine\n"
    marks = list(box.home.glob(".local/state/pastor/runner/heads/*/released/*"))
    assert [os.lstat(mark).st_size for mark in marks] == [0, 0, 0]


def test_a_keeper_that_goes_on_adopts_no_orphan_before_its_next_task_starts(world):
    box = world.one_machine()
    keeper_of(world)
    # The login is read again for an agent that the link's environment does not have.
    box.add_to_login("(sleep 700 >/dev/null 2>&1 &); PATH=$HOME/later:$PATH")
    (box.home / "later").mkdir()
    (box.home / "later/own-sh").symlink_to("/bin/sh")
    settings = (world.config / "pastor.toml").read_text()
    world.write_config(
        "pastor.toml", settings + '[agents.own]\nkind = "shell"\ncommand = "own-sh"\n'
    )
    assert world.finish(world.start("true", "--agent", "own"))["state"] == "done"
    daemons = processes("sleep\x00700")
    assert daemons
    kill(*daemons)
