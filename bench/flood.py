"""One task prints 1 GB: memory meanwhile, and how fast other tasks start on the same machine."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from dispatch import time_start
from procfs import alive, processes, resident_mb
from world import PASTOR, World

QUIET_RUNS = 100


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        world.one_machine("max_agents = 4")
        path = world.folder / "fifo"
        os.mkfifo(path)
        fifo = os.open(path, os.O_RDWR)
        start = [str(PASTOR), "task", "run", "--agent", "shell", f"echo > {path}"]
        quiet = [time_start(start, world.env, fifo) for _ in range(QUIET_RUNS)]

        gate = world.gate()
        line = "A line of a build log, which is about as long as most of them are: 0123456789"
        task = world.shell(f"echo ready; {gate.wait}; yes '{line}' | head -c 1000000000")
        world.output(task, "ready")
        pids = {"head": world.head_pid()}
        pids |= {role: processes(f"pastor-runner\0{role}")[0] for role in ("link", "keep")}
        began, busy, sizes = time.perf_counter(), [], []
        gate.open()
        while alive(pids["keep"]):
            try:
                sizes.append([resident_mb(pid) for pid in pids.values()])
            except IndexError:
                break  # The keeper has just ended.
            busy.append(time_start(start, world.env, fifo))
        assert world.finish(task)["state"] == "done"
        print(f"1 GB took {time.perf_counter() - began:.1f} s")
        low, high = statistics.median(quiet), statistics.median(busy)
        print(f"start: {low:.2f} ms, then {high:.2f} ms in {len(busy)} runs: {high / low:.2f}x")
        for name, series in zip(pids, zip(*sizes)):
            marks = (series[0], series[len(series) // 10], series[len(series) // 2], max(series))
            print(name, "before, at a tenth, at half, at most:", *(f"{mb:.1f} MB" for mb in marks))
    finally:
        world.close()


if __name__ == "__main__":
    main()
