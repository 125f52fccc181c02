"""Takes pictures of the dashboard, into the folder that is named. `scripts/screenshot` runs it.

The tasks are real, against the scripted model. Their times and the earlier spend are staged.
"""

import sqlite3
import sys
import tempfile
from pathlib import Path

from agents import Claude, provider_table
from browser import Browser
from world import World

FLEET = """
[[flock]]
name = "trusted"
default = true
[[flock]]
name = "strangers"
isolation = "sandbox"
machines = { pi-4 = 2 }
[[machine]]
name = "desk"
ssh = "desk"
max_agents = 4
[[machine]]
name = "pi-4"
ssh = "pi-4"
"""
FIX = "printf 'def rows(table):\\n    yield from table.stream()\\n' > export.py"
# A prompt, its flock, what the model runs, and how many minutes ago it began and ended.
TASKS = [
    ("Bump the dependencies", "trusted", "echo 2 > lock", "done: 14 bumped; tests pass", 430, 395),
    (
        "Review PR 88: faster search",
        "strangers",
        "git log",
        "partial: it drops the escaping of quotes",
        300,
        240,
    ),
    (
        "Fix issue 81: export hangs",
        "trusted",
        FIX,
        "done: rows are now streamed; added a test",
        215,
        120,
    ),
    ("Tidy the old branches", "trusted", "git push origin --delete release-1.4", "", 95, 0),
    ("Port the importer to the new API", "trusted", "tail -f README", "", 60, 0),
    (
        "Reproduce issue 93",
        "strangers",
        "head -c 180M /dev/zero > /tmp/x; tail -f README",
        "",
        25,
        0,
    ),
]


def set_scene(world: World) -> None:
    for name in ("desk", "pi-4"):
        machine = world.machine(name)
        machine.install_claude()
        machine.clone({"export.py": "def rows(table):\n    return list(table)\n"})
    world.env["PROVIDER_KEY"] = "made-up"
    settings = '[defaults]\nprofile = "develop"\napprovals = "risky"\nisolation = "worktree"\n'
    settings += f'agent_args = ["--model", "{Claude.model}"]\n[agents.claude]\nprovider = "up"\n'
    settings += f'[prices."{Claude.model}"]\ninput = 3100\noutput = 7000\n'
    world.configure(settings + provider_table(world.model.url, "anthropic"), FLEET)
    world.pastor("trust", "add", "desk", "~/src/app")
    world.job("nightly-bump", {"use": "clock"}, {"prompt": "Bump"}, 'cron = "0 3 * * *"')
    hand_in = "pastor task done --current --summary '{}'"
    world.model.script(
        {task[0]: [{"shell": task[2]}, {"shell": hand_in.format(task[3])}] for task in TASKS}
    )
    for prompt, flock, command, summary, _, _ in TASKS:
        task = world.start(prompt, "--flock", flock, "--repo", "~/src/app")
        world.event("task.done", task) if summary else world.output(task, command[:12])


def stage_history(world: World) -> None:
    world.pastor("serve", "stop")
    with sqlite3.connect(world.state / "pastor.db") as database:
        for task, (*_, began, ended) in enumerate(TASKS, 1):
            for key, minutes in (
                ("created_at", began + 8),
                ("started_at", began),
                ("status.end.at", ended),
            ):
                earlier = f"json_replace(body, '$.{key}', (body ->> '$.{key}') - {minutes} * 60000)"
                database.execute(f"UPDATE tasks SET body = {earlier} WHERE id = ?", (task,))
        database.execute(
            "UPDATE tasks SET body = replace(body, ?, '/home/me')", (str(world.machines[0].home),)
        )
        for days, dollars in enumerate((6, 9, 4, 0, 1, 8, 11, 5, 7, 3, 0, 2, 6), 1):
            database.execute(
                "INSERT INTO spending VALUES "
                "(date('now', ?), 1, '', '', '', '', '', ?, 0, 0, 0, 0, 0, 0, 0)",
                (f"-{days} days", dollars),
            )


def main() -> None:
    folder = Path(sys.argv[1])
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        set_scene(world)
        stage_history(world)
        page = Browser()
        world.closers.append(page.driver.quit)
        page.open(world)
        page.shows("of 512M", "#sandboxes")
        page.shows("today", "#spend-sum")
        for name, width, height, scheme in (
            ("dashboard", 1280, 900, "light"),
            ("dark", 1280, 880, "dark"),
            ("phone", 380, 1700, "dark"),
        ):
            page.look(width, height, scheme)
            page.driver.save_screenshot(str(folder / f"{name}.png"))
        page.look(1280, 880)
        page.click("t-3", "#inbox")
        page.shows("stream", "#diff")
        page.driver.save_screenshot(str(folder / "task.png"))
        page.look(380, 1100, "dark")
        page.driver.save_screenshot(str(folder / "task-on-phone.png"))
    finally:
        world.close()


if __name__ == "__main__":
    main()
