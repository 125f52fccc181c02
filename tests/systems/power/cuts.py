"""Cuts the power of a busy VM, again and again: cuts.py FOLDER SEED COUNT sync|no-sync

FOLDER is named for what the VM holds, `head` or `machine`. This runs under scripts/isolated, which
ends whatever it leaves running. The seed fixes the choices, but not how the processes interleave.
"""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

import promises
from shell import TIMEOUT
from sides import REPOS, SIDES
from user import User
from workspaces import work_survives

MOST_STARTS = 16
MOST_SHOWN = 40


def await_that(what: str, condition: Callable[[], object], pause: float = 0.02) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"it waited in vain for {what}")
        time.sleep(pause)


class Cuts:
    def __init__(self, folder: Path, seed: int, has_sync: bool) -> None:
        self.side, self.random = SIDES[folder.name](folder, has_sync), Random(seed)
        self.user, self.has_sync = User(self.side), has_sync
        self.times: list[float] = []

    def set_up(self) -> None:
        self.side.set_up()
        if not self.has_sync:  # Or the first cut would take the runner, and nothing would run.
            self.side.head.run(f"pastor task wait {self.user.submit('plain')}")
        self.side.inside.run("sync")

    def use_a_workspace(self) -> None:
        """Git is slow in the VM, so a boot has one of these steps at most."""
        lap, step = divmod(len(self.times), 6)
        if step > 2:
            return
        task = self.user.submit("synced-commit" if step == 1 else "commit", REPOS[(lap + step) % 2])
        if step == 1:  # The cut comes while it is made, used or collected.
            time.sleep(self.random.uniform(0, 3))
            return
        is_done, _ = self.side.head.attempt(f"pastor task wait {task} --timeout {TIMEOUT // 2}s")
        if is_done and step == 2:
            with suppress(RuntimeError):  # The last check tries again, and reports it.
                self.user.keep(task)

    def work_and_cut(self) -> None:
        """The moment goes by the rounds that have started, so a slow computer does no less."""
        starts = self.side.starts
        if self.has_sync:  # Without it, the promises about ids and rounds are the ones to break.
            self.use_a_workspace()
        enough, is_over = starts() + self.random.randint(1, MOST_STARTS), threading.Event()
        with ThreadPoolExecutor() as pool:
            busy = pool.submit(self.user.keep_busy, Random(self.random.random()), is_over)
            try:
                await_that("rounds to start", lambda: starts() >= enough or busy.done())
                time.sleep(self.random.uniform(0, 0.15))
                self.times.append(self.side.cut())
            finally:
                is_over.set()
            busy.result()
        print(f"cut {len(self.times)}, after {starts()} starts in all", file=sys.stderr)

    def broken_promises(self) -> Iterator[str]:
        self.side.head.attempt("pastor serve")  # Commands that only read do not start it.
        try:
            await_that("the tasks to end", lambda: not self.user.ask("status")["tasks"], 0.5)
        except RuntimeError as error:
            yield str(error)
        yield from work_survives(self.user, promises.all_tasks(self.user))
        tasks = promises.all_tasks(self.user)
        yield from promises.nothing_is_lost(self.user, tasks)
        yield from promises.nothing_starts_twice(self.user, tasks)
        yield from promises.outcomes_are_true(self.user, tasks, self.times)
        yield from promises.database_is_sound(self.side)
        self.show_totals(tasks)

    def show_totals(self, tasks: promises.Tasks) -> None:
        rounds = [round for task in tasks.values() for round in task["rounds"]]
        workspaces = sum(bool(prompt.repo) for _, prompt in self.user.printed)
        print(
            f"{len(self.times)} cuts of the {self.side.folder.name}: {len(self.user.printed)} ids "
            f"printed, {len(tasks)} tasks, {len(rounds)} rounds, {workspaces} workspaces"
        )
        outcomes = Counter((round["error"] or round["state"])[:90] for round in rounds)
        for outcome, count in outcomes.most_common():
            print(f"{count:7} {outcome}")

    def run(self, count: int) -> list[str]:
        self.side.boot()
        self.set_up()
        for _ in range(count):
            self.work_and_cut()
            self.side.boot()
        return list(self.broken_promises())


def main() -> None:
    folder, seed, count, sync = sys.argv[1:]
    broken = Cuts(Path(folder), int(seed), sync == "sync").run(int(count))
    (Path(folder) / "broken.log").write_text("".join(f"{line}\n" for line in broken))
    for line in broken[:MOST_SHOWN]:
        print(f"broken: {line}")
    print(f"= {len(broken)} broken" if broken else "= all held")


if __name__ == "__main__":
    main()
