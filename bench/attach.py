"""The echo of a key in `pastor task attach`, beside plain ssh and with a remote head.

Each way has a terminal of its own, on which `cat` runs at the far end. They take turns.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from world import PASTOR, World

KEYS = 500
# A fast typist's.
REST_SECONDS = 0.03
PROGRAM = "stty raw -echo; printf ready; exec cat"


def read_until(terminal: int, wanted: bytes) -> None:
    seen = b""
    while wanted not in seen:
        seen += os.read(terminal, 65536)


def open_terminal(world: World, argv: list[str]) -> int:
    near, far = pty.openpty()
    fcntl.ioctl(near, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    world.children.append(subprocess.Popen(argv, stdin=far, stdout=far, stderr=far, env=world.env))
    read_until(near, b"ready")
    return near


def time_key(terminal: int, key: bytes) -> float:
    time.sleep(REST_SECONDS)
    while select.select([terminal], [], [], 0)[0]:
        os.read(terminal, 65536)
    began = time.perf_counter()
    os.write(terminal, b"\r" + key)
    read_until(terminal, key)
    return (time.perf_counter() - began) * 1000


def reach_head_by_ssh(world: World) -> None:
    """The desk's login leads to this same head."""
    desk = world.machine("desk")
    (desk.home / ".bashrc").write_text(f"export HOME={world.home} PATH={PASTOR.parent}:$PATH")
    wrapper = world.home / "ssh"
    wrapper.write_text(f'#!/bin/sh\nexec /usr/bin/ssh -F {world.ssh_config} "$@"')
    wrapper.chmod(0o755)
    world.env["PATH"] = f"{world.home}:{world.env['PATH']}"


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        world.one_machine()
        attach = [str(PASTOR), "task", "attach"]
        tasks = [str(world.shell(PROGRAM, "--interactive")) for _ in range(2)]
        reach_head_by_ssh(world)
        ways = {
            "ssh -t": open_terminal(world, ["ssh", "-t", "box", PROGRAM]),
            "attach": open_terminal(world, [*attach, tasks[0]]),
            "attach --head": open_terminal(world, [*attach, tasks[1], "--head", "desk"]),
        }
        samples: dict[str, list[float]] = {name: [] for name in ways}
        for count in range(KEYS):
            for name, terminal in ways.items():
                samples[name].append(time_key(terminal, b"xy"[count % 2 :][:1]))
        print(f"{f'echo, {KEYS} keys':22}{'median':>10}{'p99':>10}")
        for name, times in samples.items():
            slow = statistics.quantiles(times, n=100)[-1]
            print(f"{name:22}{statistics.median(times):7.2f} ms{slow:7.2f} ms")
    finally:
        world.close()


if __name__ == "__main__":
    main()
