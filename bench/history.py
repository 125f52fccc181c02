"""Everyday commands on a head with 100,000 queued tasks and 1,000,000 past ones.

The past ones are copies of one real task, made in the database. The queue is submitted as batches.
An empty head, which has one task, takes turns with it.
"""

import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

from procfs import resident_mb
from world import World

QUEUED, PAST, BATCH = 100_000, 1_000_000, 10_000
RUNS = 200


def head_with_one_task() -> World:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    world.finish(world.shell("true"))
    world.pastor("machine", "cordon", "local")
    return world


def fill(world: World) -> None:
    world.pastor("serve", "stop")
    database = sqlite3.connect(world.state / "pastor.db", isolation_level=None)
    database.executescript(
        f"""
        PRAGMA journal_mode = OFF;
        WITH RECURSIVE ids (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < {PAST})
        INSERT INTO tasks (id, token, state, flock, machine, job, live, unread, finished_at, body)
        SELECT n, hex(randomblob(16)), state, flock, machine, job, live, unread, finished_at,
            replace(body, '"id":1,', '"id":' || n || ',')
        FROM ids, (SELECT * FROM tasks WHERE id = 1 LIMIT 1);
        INSERT INTO prompts SELECT id, 1, 'true' FROM tasks WHERE id > 1;
        UPDATE meta SET value = '{PAST}' WHERE key = 'last_task';
        """
    )
    database.close()
    began = time.perf_counter()
    for _ in range(QUEUED // BATCH):
        world.pastor("task", "run", "--agent", "shell", "--batch", "-", input="true\n" * BATCH)
    print(f"queueing took {time.perf_counter() - began:.1f} s")


def time_ms(world: World, *arguments: object) -> float:
    began = time.perf_counter()
    world.pastor(*arguments)
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    empty, full = head_with_one_task(), head_with_one_task()
    try:
        fill(full)
        print(f"{'':24}{'empty':>10}{'full':>10}{'ratio':>8}")
        for name, on_empty, on_full in [
            ("task list", ("list",), ("list",)),
            ("task describe, past", ("describe", 1), ("describe", PAST // 2)),
            ("task run", *[("run", "--agent", "shell", "true")] * 2),
            ("task describe, queued", ("describe", 2), ("describe", PAST + QUEUED // 2)),
        ]:
            pairs = [
                (time_ms(empty, "task", *on_empty), time_ms(full, "task", *on_full))
                for _ in range(RUNS)
            ]
            low, high = (statistics.median(times) for times in zip(*pairs))
            print(f"{name:24}{low:7.2f} ms{high:7.2f} ms{high / low:7.2f}x")
        print(f"the full head holds {resident_mb(full.head_pid()):.0f} MB")
        full.pastor("serve", "stop")
        print(f"it starts in {time_ms(full, 'serve') / 1000:.1f} s")
    finally:
        for world in (empty, full):
            world.attempt("serve", "stop")


if __name__ == "__main__":
    main()
