"""Start latency beside multiplexed ssh, and what an idle head and a keeper cost.

Latency runs from just before the client program is spawned until the command's first
instruction, a shell built-in that writes to a FIFO, is seen. The three ways take turns, so that
they share whatever else the computer is doing.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from helpers import run
from procfs import process_file, processes, resident_mb
from world import PASTOR, World

RUNS = 300
WARM_UP = 10
REST_SECONDS = 0.03
IDLE_SECONDS = 45


def time_start(argv: list[str], env: dict[str, str], fifo: int) -> float:
    began = time.perf_counter()
    child = subprocess.Popen(
        argv,
        env=env,
        cwd=env["HOME"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.read(fifo, 1)
    elapsed = time.perf_counter() - began
    if child.wait() != 0:
        raise RuntimeError(f"{argv[0]} failed")
    time.sleep(REST_SECONDS)  # Lets this run finish, so that it does not slow the next way.
    return elapsed * 1000


def measure_latency(world: World, runs: int) -> None:
    path = world.folder / "fifo"
    os.mkfifo(path)
    fifo, command = os.open(path, os.O_RDWR), f"echo > {path}"
    ssh = ["ssh", "-F", str(world.ssh_config), "-S", str(world.folder / "control")]
    subprocess.run([*ssh, "-MNf", "box"], check=True)
    ways = {
        "pastor task run": [str(PASTOR), "task", "run", "--agent", "shell", command],
        "ssh, ControlMaster": [*ssh, "box", command],
        "sh -c": ["sh", "-c", command],
    }
    samples: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(WARM_UP + runs):
        for name, argv in ways.items():
            samples[name].append(time_start(argv, world.env, fifo))
    run(*ssh, "-O", "exit", "box")

    peer = statistics.median(samples["ssh, ControlMaster"][WARM_UP:])
    print(f"{f'start, {runs} runs':22}{'median':>10}{'p95':>10}{'ratio':>8}")
    for name, times in samples.items():
        median = statistics.median(times[WARM_UP:])
        slow = statistics.quantiles(times[WARM_UP:], n=20)[-1]
        print(f"{name:22}{median:7.2f} ms{slow:7.2f} ms{median / peer:7.2f}x")


def cpu_ms(pid: int) -> float:
    threads = os.listdir(f"/proc/{pid}/task")
    return sum(int(process_file(pid, f"task/{t}/schedstat").split()[0]) for t in threads) / 1e6


def measure_idle(world: World) -> None:
    world.output(world.shell(f"echo ready; {world.gate().wait}"), "ready")
    pids: dict[str, int] = {
        "head": world.head_pid(),
        "link": processes("pastor-runner\0link", world.folder)[0],
        "keeper": processes("pastor-runner\0keep", world.folder)[0],
    }
    before = {name: cpu_ms(pid) for name, pid in pids.items()}
    time.sleep(IDLE_SECONDS)
    print(f"\n{f'idle for {IDLE_SECONDS} s':22}{'CPU':>10}{'peak RSS':>10}")
    for name, pid in pids.items():
        print(f"{name:22}{cpu_ms(pid) - before[name]:7.2f} ms{resident_mb(pid, 'VmHWM'):7.1f} MB")


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        world.one_machine()
        world.event("machine.connected")
        measure_latency(world, RUNS)
        measure_idle(world)
    finally:
        world.close()


if __name__ == "__main__":
    main()
