"""How soon the dashboard is usable with 100,000 past tasks, none of them looked at.

They are copies of one real task, each with its spend on one of the last 14 days. Usable is from the
start of navigation until the board and the spend are drawn, in a Chromium that is already running.
"""

import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

from browser import Browser, serve_dashboard
from world import World

TASKS = 100_000
LOADS = 10
COPIES = f"""
WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < {TASKS})
INSERT INTO tasks (id, state, flock, machine, job, live, unread, finished_at, body)
SELECT n, state, flock, machine, job, live, unread, finished_at, json_set(body, '$.id', n)
FROM ids, tasks WHERE id = 1;
INSERT INTO prompts SELECT id, 1, 'true' FROM tasks WHERE id > 1;
INSERT INTO spending SELECT date('now', -(id % 14) || ' days'), id, '', 'model', flock, job,
    'agent', 0.01, 100, 10, 0, 0, 1, 0, 0 FROM tasks;
UPDATE meta SET value = {TASKS} WHERE key = 'last_task';
"""


def time_until(page: Browser, text: str, selector: str) -> float:
    page.shows(text, selector)
    return float(page.evaluate("performance.now()"))


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        world.attempt("task", "wait", world.shell("true"))
        world.pastor("serve", "stop")
        sqlite3.connect(world.state / "pastor.db").executescript(COPIES)
        page, link = Browser(world), serve_dashboard(world)
        loads, openings = [], []
        for _ in range(LOADS):
            page.driver.get("about:blank")
            page.driver.get(link)
            page.shows(f"of {TASKS}", "#inbox-count")
            loads.append(time_until(page, "today", "#spend-sum"))
            began = page.evaluate(
                "document.querySelector('#inbox .opens').click(), performance.now()"
            )
            openings.append(time_until(page, "flock", "#task-facts") - began)
        print(f"{f'{TASKS} tasks, {LOADS} loads':28}{'median':>10}{'slowest':>10}")
        for name, times in (("usable", loads), ("a task opened", openings)):
            print(f"{name:28}{statistics.median(times):7.0f} ms{max(times):7.0f} ms")
        for command in (["inbox"], ["metrics"], ["inbox", "dismiss", "--all"]):
            began = time.perf_counter()
            world.pastor(*command)
            print(f"{' '.join(command):28}{(time.perf_counter() - began) * 1000:7.0f} ms")
    finally:
        world.close()


if __name__ == "__main__":
    main()
