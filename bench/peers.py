"""pastor beside other ways to run commands: how fast each starts one, and drains many.

Latency is timed as in dispatch.py. A drain is 8 no-op tasks at a time, from submitting them all
until the last is known to be over. pueue and Nomad run on the spot, with no SSH.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from dispatch import cpu_ms, time_start
from helpers import eventually, run
from nomad import Nomad
from world import PASTOR, World

STARTS = 40
# The slow ones get fewer tasks; the figure is a rate.
MANY, FEW = 2000, 200
AT_ONCE = "8"


def busy_ms() -> float:
    """The time that all processors have spent on anything."""
    user, nice, system, _idle, _waiting, *interrupts = Path("/proc/stat").read_text().split()[1:8]
    return 1000 * sum(map(int, [user, nice, system, *interrupts])) / os.sysconf("SC_CLK_TCK")


class Peers:
    def __init__(self, world: World, nomad: Nomad) -> None:
        self.world = world
        path = f"{os.environ['PEERS']}:{world.env['PATH']}"
        self.env = {**world.env, "PATH": path, "NOMAD_ADDR": nomad.address}
        self.ssh = ["ssh", "-F", str(world.ssh_config), "-S", str(world.folder / "control")]
        subprocess.run([*self.ssh, "-MNf", "box"], check=True)
        self.pueue = subprocess.Popen(["pueued"], env=self.env, stderr=subprocess.DEVNULL)
        eventually(lambda: self.call(["pueue", "parallel", AT_ONCE], check=False))
        run(*self.ssh, "box", "tmux new-session -d")

    def call(self, argv: list[str], text: str = "", check: bool = True) -> bool:
        result = subprocess.run(argv, env=self.env, input=text.encode(), capture_output=True)
        if check and result.returncode != 0:
            raise RuntimeError(f"{argv[0]} failed: {result.stderr.decode()}")
        return result.returncode == 0

    def nomad_job(self, command: str) -> list[str]:
        job = Nomad.batch_job(f"job-{time.monotonic_ns()}", "/bin/sh", "-c", command)
        (self.world.folder / "job").write_text(json.dumps(job))
        return ["nomad", "job", "run", "-detach", "-json", str(self.world.folder / "job")]

    def measure_starts(self) -> None:
        path = self.world.folder / "fifo"
        os.mkfifo(path)
        fifo, command = os.open(path, os.O_RDWR), f"echo > {path}"
        samples: dict[str, list[float]] = {}
        for _ in range(STARTS):
            for name, argv in {
                "pastor": [str(PASTOR), "task", "run", "--agent", "shell", command],
                "ssh, ControlMaster": [*self.ssh, "box", command],
                "that, and tmux": [*self.ssh, "box", f"tmux new-window -d '{command}'"],
                "pueue": ["pueue", "add", command],
                "Nomad": self.nomad_job(command),
            }.items():
                samples.setdefault(name, []).append(time_start(argv, self.env, fifo))
        for name, times in samples.items():
            print(f"start: {name:28}{statistics.median(times):8.1f} ms")

    def drain(self, name: str, count: int, argv: list[str]) -> float:
        began, busy = time.perf_counter(), busy_ms()
        self.call(argv, "true\n" * count)
        rate, each = count / (time.perf_counter() - began), (busy_ms() - busy) / count
        print(f"drain: {name:28}{rate:8.1f} tasks/s, of {count}; {each:.2f} ms of CPU each")
        return rate

    def drain_pastor_and_xargs(self) -> None:
        batch = [str(PASTOR), "task", "run", "--agent", "shell", "--batch", "-", "--wait"]
        before = cpu_ms(self.world.head_pid())
        own = self.drain("pastor", MANY, batch)
        print(
            f"drain: the head took {(cpu_ms(self.world.head_pid()) - before) / MANY:.2f} ms of it"
        )
        xargs = ["xargs", "-P", AT_ONCE, "-n", "1", *self.ssh, "box"]
        print(f"drain: pastor is {own / self.drain('xargs, ControlMaster', MANY, xargs):.2f}x that")

    def measure_hand_over(self) -> None:
        """From one task's last instruction to the first of the next, in a single slot."""
        self.world.configure(flock='[[machine]]\nname = "box"\nssh = "box"\nmax_agents = 1\n')
        path = self.world.folder / "marks"
        os.mkfifo(path)
        fifo = os.open(path, os.O_RDWR)
        script = f"echo > {path}; sleep 0.02; echo > {path}\n"
        self.world.pastor("task", "run", "--agent", "shell", "--batch", "-", input=script * FEW)
        marks = [os.read(fifo, 1) and time.perf_counter() for _ in range(2 * FEW)]
        gaps = [1000 * (float(b) - float(a)) for a, b in zip(marks[1::2], marks[2::2])]
        slow = statistics.quantiles(gaps, n=20)[-1]
        print(f"exit to next start: {statistics.median(gaps):.2f} ms, p95 {slow:.2f} ms")

    def drain_the_others(self) -> None:
        self.drain("xargs and sh, with no SSH", MANY, ["xargs", "-P", AT_ONCE, "-n1", "sh", "-c"])
        login = " ".join([*self.ssh, "box"])
        self.drain("GNU parallel, ControlMaster", FEW, ["parallel", "-j", AT_ONCE, "-S", login])
        self.drain("pueue", FEW, ["sh", "-c", "xargs -n 1 pueue add && pueue wait"])

    def close(self) -> None:
        run(*self.ssh, "box", "tmux kill-server")
        run(*self.ssh, "-O", "exit", "box")
        self.pueue.kill()


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    world.one_machine(f"max_agents = {AT_ONCE}")
    world.finish(world.shell("true"))
    nomad = Nomad(world.folder / "nomad")
    peers = Peers(world, nomad)
    try:
        peers.measure_starts()
        nomad.stop()
        peers.drain_pastor_and_xargs()
        peers.drain_the_others()
        peers.measure_hand_over()
    finally:
        peers.close()
        world.close()


if __name__ == "__main__":
    main()
