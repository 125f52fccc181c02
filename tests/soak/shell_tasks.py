"""Shell tasks on real machines under random faults: shell_tasks.py SEED MACHINES TASKS FAULTS

What is checked is what the tasks themselves wrote, against what the head says.
"""

import collections
import json
import random
import sys
import time

from box import enter_namespaces
from faults import Faults
from fleet import Fleet, what_stays
from helpers import eventually

SLOTS = 2
LONGEST_FAULT = 4
# Its slot is a lock that dies with it. `git push` shows whether its deny came along.
SCRIPT = (
    'mark() {{ echo "$PASTOR_TASK {flock} ${{HOME##*/}} $1" >>{evidence}; }}; mark start; '
    "for slot in {slots} none; do exec 9>>{locks}/${{HOME##*/}}$slot; flock -n 9 && break; done; "
    "[ $slot != none ] || mark crowded; ! {tool} || mark undenied; "
    'sleep 0.2; echo "$PASTOR_TASK"; mark end'
)


class Soak:
    def __init__(self, seed, machines):
        self.random, self.acknowledged = random.Random(seed), {}
        self.fleet = Fleet(machines, head_megabytes=600, machine_megabytes=28)
        self.faults = Faults(self.fleet, self.random, LONGEST_FAULT)
        self.world, self.evidence = self.fleet.world, self.fleet.folder / "evidence"
        self.evidence.touch()
        (self.fleet.folder / "locks").mkdir()
        self.flocks = {
            box.name: "odd" if number % 2 else "even" for number, box in enumerate(self.fleet.boxes)
        }
        flocks = '[[flock]]\nname = "even"\ndefault = true\ndeny = ["Bash(uname:*)"]\n'
        flocks += '[[flock]]\nname = "odd"\nisolation = "clone"\n'
        self.world.configure(
            f'ssh_config = "{self.world.ssh_config}"\nrequest_timeout = "3s"\n',
            flocks
            + "".join(
                f'[[machine]]\nname = "{box.name}"\nssh = "{box.address}"\n'
                f'flock = "{self.flocks[box.name]}"\nmax_agents = {SLOTS}\n'
                for box in self.fleet.boxes
            ),
        )

    def submit(self, count):
        flock = self.random.choice(["even", "odd"])
        script = SCRIPT.format(
            flock=flock,
            evidence=self.evidence,
            locks=self.world.folder / "locks",
            slots=" ".join(map(str, range(SLOTS))),
            tool="uname >/dev/null 2>&1" if flock == "even" else "false",
        )
        flags = ("--agent", "shell", "--flock", flock, "--batch", "-", "--json")
        result = self.world.attempt("task", "run", *flags, input=f"{script}\n" * count)
        if result.returncode == 0:
            span = json.loads(result.stdout)
            for task in range(span["first"], span["last"] + 1):
                assert self.acknowledged.setdefault(task, span) is span, "an id was used twice"

    def marks(self):
        return [line.split() for line in self.evidence.read_text().splitlines()]

    def storm(self, tasks, faults):
        """Faults are spread over the work, by how much of it has been done."""
        idle_since = time.monotonic()
        while len(self.acknowledged) < tasks or self.faults.count() < faults:
            self.fleet.keep_head_up()
            started = self.evidence.read_bytes().count(b" start\n")
            if len(self.acknowledged) < min(tasks, started + tasks // 5):
                self.submit(min(max(tasks // 100, 5), tasks - len(self.acknowledged)))
            is_due = started * faults >= self.faults.count() * tasks
            if self.faults.count() < faults and (is_due or time.monotonic() > idle_since + 2):
                self.faults.strike(self.random.choice(self.fleet.boxes))
                idle_since = time.monotonic()
            self.faults.repair(time.monotonic())
            time.sleep(0.05)
        self.faults.repair(float("inf"))

    def settle(self):
        self.fleet.keep_head_up()
        left = None
        while left != {}:  # For as long as it makes progress.
            before = left
            left = eventually(
                lambda: (now := self.world.json("status")["tasks"]) != before and [now]
            )[0]
            time.sleep(0.5)

    def check_promises(self):
        tasks = {task["id"]: task for task in self.world.json("task", "list", "--all")}
        assert self.acknowledged.keys() <= tasks.keys(), "an acknowledged task was lost"
        said = collections.defaultdict(list)
        for name, flock, machine, word in self.marks():
            task = tasks[int(name[2:])]
            said[task["id"]].append(word)
            assert self.flocks[machine] == flock == task["flock"], f"{name} left its flock"
            assert machine == task["machine"], f"{name} ran elsewhere than the head says"
        for task in tasks.values():
            words = said[task["id"]]
            assert words in ([], ["start"], ["start", "end"]), f"t-{task['id']} said {words}"
            assert task["state"] in ("done", "failed") and (task["state"] == "done") != bool(
                task["error"]
            )
            if task["state"] == "done":
                assert words == ["start", "end"], f"t-{task['id']} is done and never ended"
                assert (
                    task["summary"]["text"].count(f"t-{task['id']}") == 1
                ), "its output is not whole"
        return tasks

    def check_leaks(self, tasks):
        # A workspace whose round was lost waits for a person, by design.
        for task in tasks.values():
            if (
                task["error"]
                and (self.world.task(task["id"]).get("workspace") or {}).get("state") == "open"
            ):
                self.world.pastor("task", "discard", task["id"])
        assert not (left := what_stays(self.fleet.leaks)), f"leaked: {left}"

    def run(self, tasks, faults):
        self.fleet.start()
        at_rest, began = self.fleet.descriptors(), time.monotonic()
        self.storm(tasks, faults)
        self.settle()
        found = self.check_promises()
        self.check_leaks(found)
        eventually(lambda: all(now <= then for now, then in zip(self.fleet.descriptors(), at_rest)))
        print(f"{len(found)} tasks kept every promise in {time.monotonic() - began:.0f} s")
        outcomes = collections.Counter((task["error"] or "done")[:60] for task in found.values())
        for what, count in [*self.faults.struck.items(), *outcomes.most_common()]:
            print(f"{count:7} {what}")


if __name__ == "__main__":
    enter_namespaces()
    seed, machines, tasks, faults = map(int, sys.argv[1:])
    Soak(seed, machines).run(tasks, faults)
