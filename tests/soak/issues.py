"""Issues from label to merge, under random faults: issues.py SEED MACHINES ISSUES FAULTS

Gitea, Claude Code, ssh and the sandboxes are real. The model and the people are scripts. The seed
fixes the stories, but not the timing. All that people and faults do happens on the main thread.
"""

import collections
import functools
import json
import queue
import random
import sched
import sys
import time

import project
from box import enter_namespaces
from faults import Faults
from flaky_forge import FlakyForge
from fleet import Fleet
from gitea import Gitea
from helpers import PATIENCE
from json_server import JsonServer
from people import People
from promises import Promises
from scripted_model import ScriptedModel
from stories import make_stories

LONGEST_FAULT = 8
HURRY_EVERY = 30
OPEN_ISSUES_A_MACHINE = 2
# Requests to the model and comments. An issue has more on average, so the faults end in time.
STEPS_AN_ISSUE = 6
# A write that was cut off waits two minutes, and so does a job after two failed runs.
LONGEST_SILENCE = 240 + PATIENCE
# Gitea looks at a queue on its disk only every few seconds, and a merge waits for several.
# In memory, though, the queue of conflict checks can lose a pull request for good.
# The rest saves it work that nothing here needs.
GITEA_SETTINGS = (
    "[queue]\nTYPE = channel\n[queue.pr_patch_checker]\nTYPE = level\n"
    "[indexer]\nISSUE_INDEXER_TYPE = db\n[actions]\nENABLED = false\n"
)


class MoreFaults(Faults):
    def __init__(self, fleet, random, forge):
        super().__init__(fleet, random, LONGEST_FAULT)
        self.forge = forge
        self.kinds = [self.fail_after_accepting, self.save_in_place, *self.kinds]
        self.of_the_head.append(self.save_in_place)

    def fail_after_accepting(self, box):
        self.forge.fail_next_writes()

    def save_in_place(self, box):
        """As a slow editor would. Until the repair, the file lacks its last line."""
        name = self.random.choice([*project.DENIED, project.TOKEN_FILE])
        path = self.fleet.world.config / name
        *start, last = path.read_text().splitlines(keepends=True)
        file = open(path, "w")
        file.writelines(start)
        file.flush()

        def finish():
            with file:
                file.write(last)

        return finish


class Soak:
    def __init__(self, seed, machines, issues, faults):
        self.random, self.began = random.Random(seed), time.monotonic()
        self.stories, self.most_faults = make_stories(self.random, issues), faults
        # The servers' threads put a step here: the number of a commented issue, or None.
        self.steps, self.timers = queue.SimpleQueue(), sched.scheduler()

        self.fleet = Fleet(machines, head_megabytes=200, machine_megabytes=100)
        self.forge, self.phone = FlakyForge(self.steps.put), JsonServer()
        self.model = ScriptedModel(self.stories, lambda: self.steps.put(None))
        (self.fleet.folder / "gitea").mkdir()
        self.gitea = Gitea(self.fleet.folder / "gitea", self.forge.url, GITEA_SETTINGS)
        self.forge.gitea_port = self.gitea.port
        project.publish_repo(self.gitea, self.fleet.folder / "clone")
        for box in self.fleet.boxes:
            project.set_up_machine(box, self.forge.url)
        project.configure(self.fleet, self.gitea, self.forge.url, self.model.url, self.phone.url)

        self.people = People(self.gitea, self.stories, self.later, self.note)
        self.faults = MoreFaults(self.fleet, self.random, self.forge)
        self.phone.intercept = self.on_notices

    def note(self, text):
        print(f"{time.monotonic() - self.began:7.1f} {text}", flush=True)

    def on_notices(self, request):
        for need in request.body["needs"]:
            self.note(f"notice of {need['kind']} for {need['subject']}: {need['text']}")
            if need["kind"] == "job":  # Or all work would wait a minute for its next run.
                self.later(2, self.run_job)
            elif need["kind"] in ("not kept", "outbox"):
                self.later(0, functools.partial(self.people.read_notice, need))

    def run_job(self):
        self.fleet.keep_head_up()
        self.fleet.world.attempt("job", "run", "issues")

    def hurry_outbox(self):
        """An entry that faults keep striking would wait up to an hour for its next attempt."""
        self.fleet.keep_head_up()
        listed = self.fleet.world.attempt("outbox", "list", "--json").stdout
        for entry in json.loads(listed or "[]"):
            is_waiting = entry["state"] == "pending" and entry["error"]
            if is_waiting and entry["attempts"] >= 3 and "no clear answer" not in entry["error"]:
                self.fleet.world.attempt("outbox", "send", entry["id"])
        self.later(HURRY_EVERY, self.hurry_outbox)

    def later(self, seconds, action):
        self.timers.enter(seconds, 0, action)

    def is_calm(self):
        """The first issue runs alone and meets no fault, which shows that the set-up works."""
        return not self.stories[0].ending

    def open_issues(self):
        unended = [story for story in self.stories if not story.ending]
        most = 1 if self.is_calm() else OPEN_ISSUES_A_MACHINE * len(self.fleet.boxes)
        for story in unended[:most]:
            if not story.issue:
                self.people.open_issue(story)

    def strike(self):
        busy = [box for box in self.fleet.boxes if box.processes("pastor-runner\0keep")]
        box = self.random.choice(busy or self.fleet.boxes)
        self.note(f"fault: {self.faults.strike(box)} ({box.name})")

    def storm(self):
        """Faults are spread over the steps of the work. It ends early if the work has stopped."""
        steps, calm_steps, planned, last_step = 0, 0, 0, time.monotonic()
        expected = STEPS_AN_ISSUE * len(self.stories)
        while not all(story.ending for story in self.stories):
            if time.monotonic() > last_step + LONGEST_SILENCE or steps > 20 * expected:
                return self.note("the work has stopped, or goes round in circles")
            self.open_issues()
            next_timer = self.timers.run(blocking=False)
            self.faults.repair(time.monotonic())
            self.fleet.keep_head_up()
            try:
                commented = self.steps.get(timeout=min(next_timer or 1, 1))
            except queue.Empty:
                continue
            steps, last_step = steps + 1, time.monotonic()
            if self.is_calm():
                calm_steps = steps
            while planned < min((steps - calm_steps) / expected, 1) * self.most_faults:
                planned += 1
                self.later(self.random.uniform(0, 1.5), self.strike)
            if commented:
                self.people.read_comments(commented)

    def unsettled(self):
        """Only for waiting: no promise is judged by what pastor says here."""
        world = self.fleet.world
        merged = {story.task for story in self.stories if story.ending == "merged"}
        return [(entry["kind"], entry["error"]) for entry in world.json("outbox", "list")] + [
            (task["id"], task["state"], task["error"])
            for task in world.json("task", "list", "--all")
            if not task["finished_at"]
            or (f"t-{task['id']}" in merged and task.get("pull", {}).get("state") != "merged")
        ]

    def settle(self):
        self.faults.repair(float("inf"))
        self.fleet.keep_head_up()
        deadline = time.monotonic() + LONGEST_SILENCE
        while (left := self.unsettled()) and time.monotonic() < deadline:
            time.sleep(2)
        return [f"it never came to rest: {left}"] if left else []

    def report(self):
        counts = collections.Counter(story.ending for story in self.stories)
        counts.update(twist for story in self.stories for twist in story.twists)
        counts["retries by a person"] = sum(story.retries for story in self.stories)
        counts["replies of the model"] = sum(map(len, self.model.costs.values()))
        counts.update(self.faults.struck)
        counts.update({f"accepted and failed: {kind}": n for kind, n in self.forge.failed.items()})
        for what, count in counts.items():
            print(f"{count:7} {what}")

    def run(self):
        self.fleet.start()
        self.later(HURRY_EVERY, self.hurry_outbox)
        self.storm()
        broken = self.settle()
        broken += Promises(self.fleet, self.gitea, self.model, self.phone, self.stories).broken()
        self.report()
        if broken:
            print((self.fleet.folder / "head.log").read_text()[-5000:])
            sys.exit("\n".join(f"BROKEN {promise}" for promise in broken))
        self.note(f"{len(self.stories)} issues kept every promise")


if __name__ == "__main__":
    enter_namespaces()
    Soak(*map(int, sys.argv[1:])).run()
