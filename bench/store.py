"""A head with 30,000 unread tasks: how soon it lists them, and what pruning them costs and leaves.

The tasks are real shell commands. One in ten fails, so the inbox has older failures to show too.
"""

import json
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

from world import World

TASKS = int(sys.argv[1]) if len(sys.argv) > 1 else 30_000
BATCH = min(TASKS, 10_000)
RUNS = 30


def database_bytes(world: World) -> int:
    world.pastor("serve", "stop")
    size: int = sum(file.stat().st_size for file in world.state.glob("pastor.db*"))
    world.pastor("serve")
    return size


def run_tasks(world: World) -> None:
    lines = "".join(f"echo task {n}; exit {int(n % 10 == 0)}\n" for n in range(BATCH))
    began = time.perf_counter()
    for _ in range(TASKS // BATCH):
        world.pastor("task", "run", "--agent", "shell", "--batch", "-", input=lines)
    while json.loads(ask(world, {"op": "inbox", "limit": 0}))["ok"]["total"] < TASKS:
        time.sleep(0.2)
    print(f"{TASKS} tasks ran at {TASKS / (time.perf_counter() - began):.0f} a second")


def ask(world: World, request: dict[str, object]) -> str:
    with socket.socket(socket.AF_UNIX) as head:
        head.connect(str(world.state / "pastor.sock"))
        head.sendall(json.dumps(request).encode() + b"\n")
        return head.makefile().readline()


def time_lists(world: World) -> None:
    for command in (["task", "list"], ["inbox"], ["status"]):
        times = []
        for _ in range(RUNS):
            began = time.perf_counter()
            world.pastor(*command)
            times.append(1000 * (time.perf_counter() - began))
        print(f"{' '.join(command):12}{statistics.median(times):6.1f} ms, at most {max(times):.1f}")


def time_prune(world: World) -> None:
    began = time.perf_counter()
    prune = world.background("task", "prune", "--done", "--failed")
    waits = []
    while prune.poll() is None:
        asked = time.perf_counter()
        ask(world, {"op": "ping"})
        waits.append(1000 * (time.perf_counter() - asked))
    print(f"{prune.stdout.read().strip()} in {time.perf_counter() - began:.1f} s")
    print(f"meanwhile a ping took {statistics.median(waits):.1f} ms, at most {max(waits):.1f}")


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        world.pastor("serve")
        empty = database_bytes(world)
        run_tasks(world)
        time_lists(world)
        print(f"a task takes {(database_bytes(world) - empty) / TASKS:.0f} bytes")
        time_prune(world)
        print(f"a pruned task leaves {(database_bytes(world) - empty) / TASKS:.0f} bytes")
    finally:
        world.close()


if __name__ == "__main__":
    main()
