"""The dashboard and searches with 1,000,000 past tasks, none of them looked at, and a long diff.

The tasks are copies of one real task, in 20 repos and 10 jobs, each with its spend on one of the
last 14 days. A prompt has 20 words of 5,000, the first being the commonest, and "fix" in every one.
A page is drawn when its text is on the screen, from the start of navigation, in a Chromium that is
already running. A search is one run of `pastor task list`.
"""

import itertools
import random
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable

from browser import Browser
from commands import APP
from helpers import eventually
from scratch import scratch_world
from world import World

TASKS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
DIFF_LINES = 20_000
RUNS = 10
COPIES = f"""
WITH RECURSIVE ids(n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM ids WHERE n < {TASKS})
INSERT INTO tasks (id, state, flock, machine, job, live, unread, finished_at, body)
SELECT n, state, flock, machine, 'job' || (n % 10), live, 1, finished_at, json_set(body,
    '$.id', n, '$.job', 'job' || (n % 10), '$.request.repo', '~/src/repo' || (n / 10 % 20))
FROM ids, tasks WHERE id = 2;
INSERT INTO prompts SELECT id, 1, made_up_prompt() FROM tasks WHERE id > 2;
INSERT INTO spending SELECT date('now', -(id % 14) || ' days'), id, '', 'model', flock, job,
    'agent', 0.01, 100, 10, 0, 0, 1, 0, 0 FROM tasks;
UPDATE meta SET value = {TASKS} WHERE key = 'last_task';
"""
SEARCHES = [
    "--grep fix",
    "--grep w4000",
    "--grep nowhere",
    "--grep f*",
    "--grep w1*",
    '--grep "fix_w0_w1"',
    "--grep fix --grep w4000 --repo repo7 --job job3 --since 7d",
    "--grep fix --failed",
    "--grep file7.txt",
]
# Half of the diff's lines are removed, and half take their place.
FILES = {
    f"file{file}.txt": "".join(f"    total = add(total, {line})\n" for line in range(250))
    for file in range(DIFF_LINES // 500)
}


def add_history(world: World) -> None:
    dice, words = random.Random(1), [f"w{number}" for number in range(5000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, 5001)))
    world.pastor("serve", "stop")
    database = sqlite3.connect(world.state / "pastor.db")
    database.create_function(
        "made_up_prompt",
        0,
        lambda: " ".join(["fix", *dice.choices(words, cum_weights=weights, k=20)]),
    )
    database.executescript(f"BEGIN; {COPIES} COMMIT;")
    began = time.perf_counter()
    world.pastor("serve")
    while database.execute("SELECT 1 FROM search_backlog").fetchone():
        time.sleep(0.5)
    print(f"indexing {TASKS} tasks in the background took {time.perf_counter() - began:.0f} s")


def report(name: str, measure: Callable[[], float]) -> None:
    times = [measure() for _ in range(RUNS)]
    print(f"{name:64}{statistics.median(times):7.0f} ms{max(times):7.0f} ms")


def time_command(world: World, *words: str) -> float:
    began = time.perf_counter()
    world.pastor(*words)
    return (time.perf_counter() - began) * 1000


def time_page(page: Browser, path: str, condition: str) -> float:
    page.driver.get("about:blank")
    page.driver.execute_cdp_cmd("Page.navigate", {"url": page.root + path})
    drawn = f"""new Promise((resolve) => {{
        const all = (selector) => document.querySelectorAll(selector).length;
        const look = () => !all(".loading") && {condition}
            ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
            : setTimeout(look, 5);
        look();
    }})"""
    return float(page.evaluate(drawn))


def main() -> None:
    with scratch_world() as world, Browser() as page:
        world.one_machine().clone(FILES)
        world.finish(world.shell("sed -i s/add/sum/ file*.txt", *APP, "--worktree"))
        world.finish(world.shell("true"))
        add_history(world)
        print(f"{f'{RUNS} runs each':64}{'median':>10}{'slowest':>10}")
        for flags in SEARCHES:
            report(flags, lambda: time_command(world, "task", "list", *flags.split()))
        page.open(world)
        eventually(lambda: page.count("#inbox li"))
        for name, path, condition in (
            ("the overview", "/", "all('#spend li')"),
            ("the page of a search", "/tasks?grep=fix", "all('#found li')"),
            ("a diff, to its first screen", "/tasks/1", "all('#diff .added')"),
            ("a diff, to its last line", "/tasks/1", f"all('.added, .removed') == {DIFF_LINES}"),
            ("spend over 7 days", "/spend", "all('#by-task tr')"),
        ):
            report(name, lambda: time_page(page, path, condition))
        report("inbox", lambda: time_command(world, "inbox"))


if __name__ == "__main__":
    main()
