"""The walls of a machine with no Landlock, or with an old bubblewrap.

Here a filter hides the calls. `scripts/test-systems` has the real kernels.
"""

import json
import platform
import shlex

import pytest

from agents import Claude, Codex, Gemini, OpenCode, set_up, write
from commands import APP, run_commands
from world import ROOT

MOUNT_SETATTR, LANDLOCK = 442, 444
UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
DEVELOP, REVIEW = ("--profile", "develop"), ("--profile", "review")


def lack(world, box, *calls):
    hider = ROOT / "tests/e2e/without_calls.py"
    login = ["env", f"HOME={box.home}", "python3", str(hider), ",".join(map(str, calls)), "sh"]
    world.configure(flock=f'[[machine]]\nname = "box"\ncommand = {json.dumps(login)}')


def passed(world, commands, *flags):
    return [succeeded for succeeded, _ in run_commands(world, "shell", commands, *flags)]


def finding(world, subject):
    [machine] = json.loads(world.attempt("doctor", "--json").stdout)["machines"]
    return next(check for check in machine["checks"] if check["subject"] == subject)


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone()
    return box


@pytest.mark.parametrize("calls", [[LANDLOCK], [LANDLOCK, MOUNT_SETATTR]], ids=["6.1", "5.10"])
def test_mounts_limit_writes_and_cannot_be_undone(world, box, calls):
    lack(world, box, *calls)
    (box.home / "file").write_text("precious")
    inside = ["touch new $TMPDIR/new", "git add new && git commit -qm New", "echo > /dev/null"]
    outside = [
        "touch ~/new",
        "chmod 600 ~/file",
        "ln -sf ~/file link && echo gone > link",
        f"touch /proc/{world.machines[0].sshd.pid}/root$HOME/by-proc",
        "unshare -rm sh -c 'mount -o remount,bind,rw $(stat -c %m ~); touch ~/remounted'",
    ]
    assert passed(world, inside + outside, *DEVELOP) == [True] * 3 + [False] * 5
    assert (box.home / "file").read_text() == "precious"
    assert f"pastor refused a write to {box.home}/new: it is outside" in world.read(1)
    assert "read-only mounts on all writes" in world.pastor("task", "describe", 1)
    assert "limited by read-only mounts" in finding(world, "guard")["detail"]

    assert passed(world, ["cat README", "echo > README"], *REVIEW) == [True, False]
    assert passed(world, outside) == [True] * 5


@pytest.mark.parametrize(
    "agent", [Claude(), Codex(), OpenCode(), Gemini()], ids=lambda agent: agent.name
)
def test_each_agent_works_behind_mounts(world, agent):
    box = set_up(world, agent)
    lack(world, box, LANDLOCK, MOUNT_SETATTR)
    world.model.script([{"shell": "touch made; touch ~/refused"}])
    assert world.finish(world.start("Work", *APP, *DEVELOP))["state"] == "done"
    assert (box.repo / "made").exists() and not (box.home / "refused").exists()


def test_a_sandbox_that_only_reads_needs_no_landlock(world, box):
    lack(world, box, LANDLOCK)
    commands = ["cat README", "echo > README"]
    assert passed(world, commands, *REVIEW, "--isolation", "sandbox") == [True, False]
    assert passed(world, commands, *DEVELOP, "--isolation", "sandbox") == [True, True]


def test_with_neither_wall_the_task_is_refused(world, box):
    lack(world, box, LANDLOCK, UNSHARE)
    error = world.finish(world.shell("touch ~/new", *APP, *DEVELOP))["error"]
    assert "Landlock is off" in error and "user namespaces" in error
    assert not (box.home / "new").exists()


OLD_BUBBLEWRAP = """#!/bin/sh
[ "$1" != --help ] || { /usr/bin/bwrap --help | grep -v -e --size -e --disable-userns; exit; }
for word; do case $word in --size | --disable-userns) exit 1; esac; done
exec /usr/bin/bwrap "$@"
"""


def test_an_old_bubblewrap_gives_a_sandbox_with_no_user_namespaces_in_it(world, box):
    write(box.home / "old/bwrap", OLD_BUBBLEWRAP)
    (box.home / "old/bwrap").chmod(0o755)
    box.add_to_login("PATH=~/old:$PATH")
    threads = "import threading; threading.Thread(target=print).start()"
    commands = ["unshare --user true", f"python3 -c {shlex.quote(threads)}"]
    assert passed(world, commands, "--isolation", "sandbox") == [False, True]
    assert passed(world, commands) == [True, True]
