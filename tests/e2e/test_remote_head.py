"""A laptop that has no head of its own, and uses the one on a desk over a real sshd."""

import json
import sqlite3
import subprocess

import pytest

from agents import write

from procfs import kill
from terminal import Terminal
from world import PASTOR


@pytest.fixture
def desk(world):
    machine = world.machine("desk")
    write(world.home / "bin/ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F {world.ssh_config} "$@"')
    (world.home / "bin/ssh").chmod(0o755)
    world.env["PATH"] = f"{world.home}/bin:{world.env['PATH']}"
    write(machine.home / ".bashrc", f"export PATH={PASTOR.parent}:$PATH")
    yield machine
    there = {"HOME": str(machine.home), "PATH": "/usr/bin:/bin"}
    for child in world.children:
        child.kill()
    listed = subprocess.run([PASTOR, "task", "list", "--json"], env=there, capture_output=True)
    for task in json.loads(listed.stdout):
        subprocess.run([PASTOR, "task", "close", str(task["id"])], env=there, capture_output=True)
    subprocess.run([PASTOR, "serve", "stop"], env=there, capture_output=True)
    assert not (world.state / "pastor.db").exists(), "a head was started on the laptop"


def test_every_command_goes_to_the_remote_head(world, desk):
    assert "--pastor" in world.error("head", "set", "desk", "--pastor", "/nowhere")["message"]
    assert "this computer" in world.pastor("head", "show")
    where = ("task", "run", "--wait", "--agent", "shell", "echo $HOME")
    assert world.pastor("--head", "desk", *where) == f"{desk.home}\n"
    assert world.pastor(*where, env={"PASTOR_HEAD": "desk"}) == f"{desk.home}\n"

    world.pastor("head", "set", "desk")
    assert world.json("head", "show")["ssh"] == "desk"
    prompt = "echo '$(it) stays \"text\"' --head"
    assert (
        world.pastor(*where[:-1], "--prompt-file", "-", input=prompt)
        == '$(it) stays "text" --head\n'
    )
    assert world.error("task", "describe", 99)["code"] == "task_not_found"

    world.pastor("init")
    world.pastor("machine", "add", "here", "--local", "--description", "it's; $(this) one")
    assert world.json("machine", "describe", "here")["description"] == "it's; $(this) one"
    assert world.error("machine", "add", "here", "--local")["code"] == "machine_exists"
    world.pastor("config", "edit", env={"EDITOR": "sed -i s/^profile.*//"})
    assert '\nprofile = "' not in (desk.home / ".config/pastor/pastor.toml").read_text()
    assert str(desk.home) in world.pastor("config", "check")
    assert world.pastor("__complete", "task", "read", "t-3").startswith("t-3\t")

    world.pastor("backup", world.home / "copy.db")
    assert sqlite3.connect(world.home / "copy.db").execute(
        "SELECT count(*) FROM tasks"
    ).fetchone() == (3,)
    world.pastor("serve", "stop")
    assert len(world.json("task", "list", "--all")) == 3
    assert world.error("serve", "status")["code"] == "daemon_not_running"
    assert [path.name for path in world.config.iterdir()] == ["client.toml"]

    world.pastor("head", "unset")
    assert world.json("head", "show")["ssh"] is None


def test_attach_and_the_dashboard_from_the_laptop(world, desk, page):
    with open(desk.home / ".bashrc", "a") as rc:
        rc.write("\nprintf 'Welcome to the desk'")
    world.pastor("head", "set", "desk")
    terminal = Terminal(world)
    terminal.type("pastor task run --interactive --agent shell 'PS1=inside bash --norc'")
    terminal.shows("Ctrl-] detaches | running")
    terminal.type("echo $((6 * 7)) in $HOME")
    terminal.shows("42 in")

    page.open(world)
    page.click("t-1", "#timeline")
    page.shows(f"42 in {desk.home}", "#pane")

    kill(*desk.sessions())
    world.pastor("task", "send", 1, "echo $((7 * 7)) again")
    terminal.shows("49 again")
    page.shows("49 again", "#pane")


def test_a_task_cannot_choose_another_head(world, desk):
    inside = {"PASTOR_TASK": "t-1"}
    for command in (("status", "--head", "desk"), ("head", "set", "desk")):
        assert world.error(*command, env=inside)["code"] == "agent_refused"
    world.pastor("status", "--head", "desk")
