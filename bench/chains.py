"""What a chain and a fan of 10,000 tasks cost the head, beside as many unrelated ones.

Each is one batch of `true`, on a fresh head with one SSH machine. The cost is the head's processor
time, from before the batch is submitted until its last task has ended. A chain can run only one
task at a time, so unrelated tasks are measured both with one slot and with four.
"""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from procfs import process_file
from world import World

TASKS = 10_000


def processor_seconds(pid: int) -> float:
    fields = process_file(pid, "stat").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cost_of(parents: Callable[[int], list[int]], slots: int) -> float:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        world.one_machine(f"max_agents = {slots}")
        world.finish(world.shell("true"))
        batch = world.folder / "batch"
        lines = (
            {"prompt": "true", "name": f"n{n}", "after": [f"n{p}" for p in parents(n)]}
            for n in range(TASKS)
        )
        batch.write_text("\n".join(map(json.dumps, lines)))
        head = world.head_pid()
        before = processor_seconds(head)
        waiting = world.background("task", "run", "--agent=shell", "--wait", "--batch", batch)
        assert waiting.communicate()[0] == f"{TASKS} done\n"
        return processor_seconds(head) - before
    finally:
        world.close()


def main() -> None:
    shapes: dict[str, tuple[Callable[[int], list[int]], int]] = {
        "chain": (lambda n: [n - 1] if n else [], 1),
        "fan": (lambda n: [0] if n else [], 4),
    }
    for name, (parents, slots) in shapes.items():
        unrelated, related = cost_of(lambda n: [], slots), cost_of(parents, 4)
        print(
            f"{name}: {related:.1f} s;",
            f"unrelated, {slots} at a time: {unrelated:.1f} s; {related / unrelated:.2f} x",
            flush=True,
        )


if __name__ == "__main__":
    main()
