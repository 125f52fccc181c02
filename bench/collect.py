"""How long collecting takes in a repo of 50,000 files, and for one large file in a sandbox.

It is timed from the task's last instruction until `task run --wait` returns, which for an unchanged
workspace includes removing it. An argument names another build's `pastor`, to take turns with.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from helpers import eventually
from world import PASTOR, World

RUNS = 5
FILES = 50_000
EDIT = "echo more >> 0/0; touch new"
CASES = {
    "unchanged, worktree": ("true", "worktree"),
    "an edit, worktree": (EDIT, "worktree"),
    "a commit, clone": (f"{EDIT}; git add .; git commit -qm Work", "clone"),
    "an edit, sandbox": (EDIT, "sandbox"),
    "40 MB of empty lines, sandbox": ("yes '' | head -c 40M > lines", "sandbox"),
}


def seconds_for(world: World, script: str, level: str) -> float:
    flags = ("--wait", "--agent=shell", "--repo=~/src/app", f"--isolation={level}")
    printed = world.background("task", "run", f"{script}; date +%s.%N", *flags).communicate()[0]
    seconds = time.time() - float(printed.split()[-1])
    for task in world.json("task", "prune", "--done")["held"]:
        world.pastor("task", "discard", task["task"])
    eventually(lambda: not list(world.machines[0].home.glob("pastor-work/*")))
    return seconds


def main() -> None:
    worlds = []
    try:
        for program in [PASTOR, *map(Path, sys.argv[1:])]:
            worlds.append(World(Path(tempfile.mkdtemp(dir=Path.home()))))
            worlds[-1].program = program
            files = {f"{n // 50}/{n % 50}": f"file {n}\n" for n in range(FILES)}
            worlds[-1].one_machine().clone(files)
        for name, (script, level) in CASES.items():
            runs = range(1 if "MB" in name else RUNS)
            times = [[seconds_for(world, script, level) for world in worlds] for _ in runs]
            medians = [f"{statistics.median(each):7.2f} s" for each in zip(*times)]
            print(f"{name:32}", *medians, flush=True)
    finally:
        for world in worlds:
            world.close()


if __name__ == "__main__":
    main()
