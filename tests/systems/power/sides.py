"""The two arrangements: the head in the VM and the machine outside, and the reverse."""

import json
import socket
import sys
import time
from pathlib import Path

from guest import Guest
from shell import TIMEOUT, Shell, serve_shell
from witness import witnessed

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[2] / "build/bin"
REPOS = ("worktree", "clone")
CONFIG = f"""request_timeout = "{TIMEOUT}s"
[defaults]
agent = "script"
summary = "off"
min_disk = "0"
min_memory = "0"
[agents.script]
command = ["sh", "{{prompt_file}}"]
"""


class Side:
    head: Shell
    machine: Shell
    witness: str  # Where the machine's tasks write.
    command: list[str]  # How the head reaches the machine.
    cuts_rounds: bool

    def __init__(self, folder: Path, has_sync: bool) -> None:
        self.folder, self.home = folder, folder / "home"
        self.guest = Guest(folder, folder.name if has_sync else f"{folder.name},no-sync")
        self.home.mkdir()
        ours, theirs = socket.socketpair()
        serve_shell(theirs, self.home, PROGRAMS)
        self.outside = Shell(ours)

    def boot(self) -> None:
        raise NotImplementedError

    def starts(self) -> int:
        return len(witnessed(self.folder, "start"))

    def cut(self) -> float:
        return self.guest.cut()

    def set_up(self) -> None:
        self.head.write(".config/pastor/pastor.toml", CONFIG)
        self.head.write(
            ".config/pastor/flock.toml",
            f'[[machine]]\nname = "box"\ncommand = {json.dumps(self.command)}\nmax_agents = 4\n',
        )
        self.machine.write("task", (HERE.parent / "guest/power-task").read_text())
        self.machine.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.machine.run(f"ln -s {self.witness} witness")
        for repo in REPOS:
            self.machine.write(f"{repo}/README", "An app.\n")
            self.machine.run(f"(cd {repo} && git init -q && git add . && git commit -qm First)")
            self.head.run(f"pastor trust add box '~/{repo}'")


class HeadInside(Side):
    command = ["sh", "-c", "exec 3<>/dev/link; cat <&3 & exec cat >&3"]
    cuts_rounds = False

    def boot(self) -> None:
        self.witness = str(self.folder / "witness.outside")
        self.head = self.inside = self.guest.boot()
        self.machine = self.outside
        self.head.run("export LD_LIBRARY_PATH=/srv/lib")
        self.link = serve_shell(self.guest.link(), self.home, PROGRAMS)


class MachineInside(Side):
    witness = "/dev/ttyS1"
    cuts_rounds = True

    def boot(self) -> None:
        self.drop = self.folder / "drop"
        self.drop.unlink(missing_ok=True)
        relay = (sys.executable, HERE / "relay.py", self.folder / "link", self.drop)
        self.command = [str(word) for word in relay]
        self.machine = self.inside = self.guest.boot()
        self.head = self.outside

    def cut(self) -> float:
        # A round can start twice only if the head never heard of its start. Left to chance, that
        # would be a few milliseconds in each round. So every other cut waits for such a start.
        if self.guest.boots % 2 == 1:
            self.drop.touch()
            before, deadline = self.starts(), time.monotonic() + 3
            while self.starts() == before and time.monotonic() < deadline:
                time.sleep(0.02)
        return self.guest.cut()


SIDES = {"head": HeadInside, "machine": MachineInside}
