"""No task is lost or started twice, whatever dies."""

import concurrent.futures
import os
import shutil
import signal
import sqlite3
import stat

import pytest

from helpers import eventually, git, with_enough_time
from procfs import alive, descendants, kill, processes, resident_mb, wait_for_exit
from small_machine import fill_disk, small_machine
from world import SANITIZED

NUMBERS = "".join(f"{number}\n" for number in range(1, 50_001))


def gated_task(world, box):
    """A task that counts its starts, prints, and then waits to print much more and exit 7."""
    gate = world.gate()
    task = world.shell(
        f"echo started >> {box.folder}/starts; echo before; {gate.wait}; seq 50000; exit 7"
    )
    world.output(task, "before")
    return task, gate


def assert_whole_and_started_once(world, box, task):
    ended = world.finish(task)
    assert (ended["state"], ended["exit_code"]) == ("failed", 7)
    assert world.read(task) == "before\n" + NUMBERS
    assert (box.folder / "starts").read_text() == "started\n"
    eventually(lambda: box.rounds() == [])


def test_a_task_runs_on_and_reports_whole_after_the_head_is_killed(world):
    box = world.one_machine()
    task, gate = gated_task(world, box)
    [keeper] = box.keepers()

    kill(world.head_pid())
    gate.open()
    wait_for_exit(keeper)

    assert world.task(task)["state"] == "running"  # From the database; no head was started.
    assert_whole_and_started_once(world, box, task)


@pytest.mark.parametrize("transport", ["libssh", "openssh"])
def test_a_task_runs_on_and_reports_whole_after_the_link_is_cut(world, transport):
    box = world.one_machine(f'transport = "{transport}"')
    task, gate = gated_task(world, box)
    [keeper] = box.keepers()

    box.stop()
    world.event("machine.lost")
    assert "box is not connected" in world.pastor("task", "list")
    gate.open()
    wait_for_exit(keeper)

    box.start()
    assert_whole_and_started_once(world, box, task)


@pytest.mark.parametrize("transport", ["libssh", "openssh"])
def test_a_frozen_connection_is_noticed_and_replaced(world, transport):
    box = world.one_machine(f'transport = "{transport}"', pastor='request_timeout = "3s"')
    task, gate = gated_task(world, box)
    frozen = box.sessions()
    for pid in frozen:
        os.kill(pid, signal.SIGSTOP)

    assert "did not answer" in world.event("machine.lost")["machine"]["error"]
    gate.open()
    assert_whole_and_started_once(world, box, task)


def test_the_heads_own_stall_is_not_held_against_a_machine(world):
    world.one_machine(pastor='request_timeout = "4s"')
    gate, over = world.gate(), world.folder / "over"
    task = world.shell(f"echo ready; {gate.wait}; sleep 5; touch {over}")
    world.output(task, "ready")
    head = world.head_pid()
    os.kill(head, signal.SIGSTOP)
    gate.open()
    eventually(over.exists)
    os.kill(head, signal.SIGCONT)
    assert world.finish(task)["state"] == "done"
    assert "machine.lost" not in world.pastor("events")


def test_a_start_that_never_arrived_is_sent_again(world):
    box = world.one_machine()
    world.event("machine.connected")
    frozen = box.sessions()
    for pid in frozen:
        os.kill(pid, signal.SIGSTOP)
    task = world.json("task", "run", "--agent", "shell", "echo started >> ~/starts")
    assert task["state"] == "starting"

    kill(*frozen)
    assert world.finish(task["id"])["state"] == "done"
    assert (box.home / "starts").read_text() == "started\n"


def test_waiting_survives_the_heads_death_without_losing_or_repeating_a_line(world):
    gate = world.gate()
    waiter = world.background(
        "task", "run", "--wait", "--agent", "shell", f"echo one; {gate.wait}; echo two"
    )
    assert waiter.stdout.readline() == "one\n"
    kill(world.head_pid())
    gate.open()
    assert (waiter.stdout.read(), waiter.wait()) == ("two\n", 0)


def test_each_printed_id_starts_once_while_the_head_is_killed_again_and_again(world):
    box = world.one_machine("max_agents = 4")
    world.pastor("machine", "list")

    def submit(number):
        task = world.shell(f"echo {number} >> ~/starts")
        if number % 10 == 3 and (status := world.attempt("serve", "status").stdout):
            kill(int(status.split("pid ")[1].split(",")[0]))
        return task

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        tasks = list(pool.map(submit, range(80)))

    assert sorted(tasks) == list(range(1, 81))
    world.pastor("task", "wait", *tasks)
    assert sorted(map(int, (box.home / "starts").read_text().split())) == list(range(80))


def test_a_rebooted_machine_reports_its_task_as_failed(world):
    box = world.one_machine()
    task, _ = gated_task(world, box)
    [keeper], [folder] = box.keepers(), box.rounds()

    box.stop()
    kill(keeper, *descendants(keeper))
    boot = folder.parents[1] / "boot"
    boot.unlink()
    boot.symlink_to("the id of an earlier boot")
    with open(folder / "journal", "a") as journal:
        journal.write("\0" * 100 + "\n")  # What a power cut leaves.
    box.start()

    ended = world.finish(task)
    assert ended["state"] == "failed"
    assert ended["error"].startswith("the machine rebooted while it was running")
    assert world.read(task) == "before\n"
    assert (box.folder / "starts").read_text() == "started\n"


def test_a_killed_keeper_fails_its_task_and_nothing_runs_on(world):
    box = world.one_machine()
    task = world.shell("trap '' HUP; setsid tail -f /dev/null & echo ready; wait")
    world.output(task, "ready")
    [keeper] = box.keepers()
    children = descendants(keeper)

    kill(keeper)
    assert "keeper was killed" in world.finish(task)["error"]
    for child in children:
        wait_for_exit(child)


def test_a_machine_that_lost_its_files_never_starts_the_task_again(world):
    box = world.one_machine()
    task, _ = gated_task(world, box)
    [keeper] = box.keepers()
    box.stop()
    kill(keeper, *descendants(keeper), *processes("pastor-runner\0link", box.home))
    shutil.rmtree(box.home / ".local")
    box.start()

    assert world.finish(task)["error"] == "the machine has no record of it"
    assert (box.folder / "starts").read_text() == "started\n"


def test_a_head_restored_from_a_copy_adopts_what_was_started_and_reuses_no_id(world):
    box = world.one_machine()
    gate = world.gate()
    world.pastor("machine", "cordon", "box")
    finished = world.shell("echo finished >> ~/starts")
    running = world.shell(f"echo running >> ~/starts; echo ready; {gate.wait}")
    world.pastor("serve", "stop")
    shutil.copy(world.state / "pastor.db", world.folder / "copy.db")

    world.pastor("machine", "uncordon", "box")
    world.output(running, "ready")
    later = world.shell("true")
    world.pastor("task", "wait", finished, later)
    eventually(lambda: len(box.rounds()) == 1)
    world.pastor("serve", "stop")
    shutil.copy(world.folder / "copy.db", world.state / "pastor.db")

    world.pastor("machine", "uncordon", "box")
    gate.open()
    assert world.finish(running)["state"] == "done"
    assert "already run" in world.finish(finished)["error"]
    assert sorted((box.home / "starts").read_text().split()) == ["finished", "running"]
    assert world.shell("true") > later


@pytest.mark.parametrize(
    "end, state", [("close", "closed"), ("timeout", "stale"), ("exit", "done")]
)
def test_the_end_of_a_task_ends_all_that_it_started(world, end, state):
    gate = world.gate()
    stubborn = "sh -c 'trap \"\" TERM HUP; echo $$; while :; do sleep 100; done'"
    script = f"(setsid env -i {stubborn} &); {gate.wait}"

    def time_out(timeout):
        task = world.finish(world.shell(script, "--timeout", timeout))["id"]
        return world.read(task).strip() and task

    task = with_enough_time(time_out, 1) if end == "timeout" else world.shell(script)
    detached = int(world.output(task, ""))

    if end == "close":
        world.pastor("task", "stop", task)
    elif end == "exit":
        gate.open()
    assert world.finish(task)["state"] == state
    assert not alive(detached)


def test_a_task_closed_while_its_machine_is_away_stops_when_it_is_back(world):
    box = world.one_machine()
    task, _ = gated_task(world, box)
    [keeper] = box.keepers()
    box.stop()
    world.event("machine.lost")

    assert world.json("task", "close", task)["caveat"] == "box has yet to confirm that it stopped"
    assert world.read(task) == "before\n"
    assert alive(keeper)
    box.start()
    wait_for_exit(keeper)


def test_endless_output_takes_bounded_disk_and_memory_and_keeps_both_ends(world):
    box = world.one_machine()
    gate = world.gate()
    task = world.shell(
        f"echo first; yes $(printf %0999d 0) | head -c 100000000; echo; echo last; {gate.wait}"
    )
    eventually(lambda: world.pastor("task", "read", task, "--lines", 1) == "last\n")

    [keeper], [folder] = box.keepers(), box.rounds()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 5 << 20
    if not SANITIZED:
        # How much of a program's own file is resident depends on the page cache.
        assert resident_mb(keeper, "RssAnon") < 2 and resident_mb(keeper, "VmHWM") < 6
        assert resident_mb(world.head_pid(), "VmHWM") < 30
    gate.open()
    world.finish(task)
    text = world.read(task)
    assert text.startswith("first\n") and text.endswith("\nlast\n") and "bytes left out]" in text
    assert len(text) < 5 << 20


def test_one_head_per_state_folder_and_its_files_are_private(world):
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(world.shell, ["true"] * 6)) == [1, 2, 3, 4, 5, 6]
    assert world.error("serve")["code"] == "head_running"

    for path in [world.state, *world.state.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    with sqlite3.connect(world.state / "pastor.db") as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_machine_whose_disk_has_filled_gives_its_tasks_back(world):
    filler, marks = small_machine(world) / "filler", world.folder / "marks"
    gate = world.gate()
    world.output(world.shell(f"echo ready; {gate.wait}; rm ~/filler"), "ready")
    fill_disk(filler)

    task = world.shell(f"echo ran >>{marks}")
    eventually(lambda: "its disk is full" in (world.task(task).get("why") or ""))
    gate.open()
    assert world.finish(task)["state"] == "done" and marks.read_text() == "ran\n"


@pytest.mark.parametrize("level", ["worktree", "clone"])
def test_a_discard_makes_room_on_a_disk_with_no_byte_left(world, level):
    home = small_machine(world)
    repo = world.folder / "app"  # On another disk, so that nothing of its own makes room.
    git(world.folder, "init", repo)
    git(repo, "commit", "--allow-empty", "-m", "First")
    task = world.shell("head -c 5M /dev/zero > large", "--repo", repo, "--isolation", level)
    assert world.finish(task)["workspace"]["state"] == "changed"
    fill_disk(home / "filler")

    workspace = world.json("task", "discard", task)
    assert (workspace["stays"], workspace["left"]) == (False, [])
    eventually(lambda: shutil.disk_usage(home).free >= 5 << 20)
