"""A head of the first release is replaced by this one, in the middle of its work."""

import os

import pytest

from commands import APP
from helpers import git
from world import PASTOR

RELEASE = os.environ.get("RELEASE_BIN")
pytestmark = pytest.mark.skipif(not RELEASE, reason="building it takes minutes; set WITH_RELEASE=1")


def test_running_blocked_and_unkept_tasks_all_finish(world):
    world.program = f"{RELEASE}/pastor"
    box = world.one_machine("max_agents = 4")
    box.install_claude(world.model)
    repo, gate = box.clone(), world.gate()
    (box.home / "photos").mkdir()
    worktree = (*APP, "--isolation", "worktree")

    unkept = world.finish(world.shell("echo early > early", *worktree))["id"]
    running = world.shell(f"echo begun; {gate.wait}; echo late > late; echo ended", *worktree)
    world.output(running, "begun")
    asking = world.shell("rm -r ~/photos", "--ask", "Bash(rm:*)")
    world.event("task.blocked", asking)
    untrusted = world.start("Work", *APP, "--summary", "off")
    world.event("task.blocked", untrusted)
    before = {task["id"]: task for task in world.json("task", "list", "--all")}
    events = world.pastor("events", "--json")

    world.pastor("serve", "stop")
    world.program = PASTOR
    for task in world.json("task", "list", "--all"):
        for key in ("state", "blocked_on", "error", "machine", "started_at", "finished_at"):
            assert task[key] == before[task["id"]][key]
    assert world.pastor("events", "--json").startswith(events)

    world.model.script([{"text": "Nothing was needed."}])
    world.pastor("trust", "add", "box", "~/src/app")
    world.pastor("task", "approve", asking)
    gate.open()
    for task in (running, asking, untrusted):
        assert world.finish(task)["state"] == "done"
    assert world.read(running) == "begun\nended\n"
    assert not (box.home / "photos").exists()

    for task, name in ((unkept, "early"), (running, "late")):
        world.pastor("task", "keep", task)
        assert git(repo, "show", f"pastor/t-{task}:{name}") == name
