"""Makes tests/fixtures/VERSION: a state folder that every later release has to open whole.

scripts/isolated env PYTHONPATH=tests/e2e /usr/bin/python3 scripts/make_fixture.py >fixture.tar
"""

import json
import shutil
import sqlite3
import sys
import tarfile
from pathlib import Path

from pools import repo_on_head
from procfs import kill, processes, wait_for_exit
from world import World

QUESTIONS = ["task list --all", "task describe 1", "task describe 3", "task read 1", "task diff 3"]
QUESTIONS += ["inbox", "trust list", "outbox list --all"]


def live_a_little(world: World) -> None:
    world.job("tick", {"use": "clock"}, {"agent": "shell", "prompt": "echo {{ job.name }}"})
    world.configure('[defaults]\ndeny = ["Bash(git push:*)"]\n', "")
    repo_on_head(world)
    world.pastor("trust", "add", "local", "~/src/app")
    world.finish(world.shell("echo 'Done, in ünïcode.'"))
    world.finish(world.shell("git push"))
    world.finish(world.shell("echo more >>README", "--repo", "~/src/app", "--isolation", "clone"))
    world.finish(world.run_job("tick")[0]["tasks"][0])

    # One round ends while the head is away, and one task is left in the queue.
    gate = world.gate()
    world.output(world.shell(f"echo heard; {gate.wait}; echo unheard"), "heard")
    world.pastor("machine", "cordon", "local")
    world.shell("echo queued")
    [keeper] = processes("pastor-runner\0keep")
    kill(world.head_pid())
    gate.open()
    wait_for_exit(keeper)


def main() -> None:
    folder = Path.home() / "fixture"
    folder.mkdir()
    world = World(folder)
    live_a_little(world)
    for question in QUESTIONS:  # Looking at a task takes it out of the inbox.
        world.json(*question.split())
    answers = {question: world.json(*question.split()) for question in QUESTIONS}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    database = sqlite3.connect(world.state / "pastor.db")
    database.execute("VACUUM")
    database.close()
    for unwanted in ["local/bin", *world.state.glob("local/heads/*/workspaces/*/repo.git")]:
        shutil.rmtree(world.state / unwanted)
    for link in [path for path in world.state.rglob("*") if path.is_symlink()]:
        link.unlink()  # They lead out of the folder, or name this computer's boot.
    (world.state / "pastor.sock").unlink()
    for socket in world.state.glob("local/heads/*/*.sock"):
        socket.unlink()
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        archive.add(folder / "answers.json", "answers.json")
        archive.add(world.config, "config")
        archive.add(world.state, "state")


if __name__ == "__main__":
    main()
