"""What a check of `true` adds to a task, with the config of `pastor init` and a warm cache.

A task that changes one file is timed from `pastor task run --wait` until that returns. Runs with
and without `--check true` take turns, and the figure is the difference of their medians.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from helpers import eventually
from prepare import configure, files, set_up_packages
from world import World

RUNS = 15


def milliseconds_of(world: World, *flags: str) -> float:
    began = time.perf_counter()
    task = world.json("task", "run", "--wait", "--agent=shell", "--repo=app", "touch new", *flags)
    elapsed = time.perf_counter() - began
    assert task["verified"] is not False
    world.pastor("task", "discard", task["id"])
    eventually(lambda: not list(world.machines[0].home.glob("pastor-work/t-*")))
    return elapsed * 1000


def measure(name: str, lay_out: Callable[[World], object]) -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        lay_out(world)
        for level in ("sandbox", "worktree"):
            flag = f"--isolation={level}"
            milliseconds_of(world, flag, "--check=true")
            pairs = [
                (milliseconds_of(world, flag), milliseconds_of(world, flag, "--check=true"))
                for _ in range(RUNS)
            ]
            plain, checked = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
            print(
                f"{name}, {level}: {plain:.0f} ms, checked {checked:.0f} ms,",
                f"+{checked - plain:.0f} ms",
                flush=True,
            )
    finally:
        world.close()


def main() -> None:
    table = 'setup = "touch made"\ncache_key = ["README"]'
    measure(
        "200 files, with a set-up", lambda world: configure(world, table).clone(files(200, "app"))
    )
    measure("5,000 files and 30,000 installed", set_up_packages)


if __name__ == "__main__":
    main()
