"""What must hold in the morning. Each promise is checked against something other than pastor."""

import collections
import contextlib
import re
import sqlite3
import traceback

from agents import KEY
from fleet import what_stays
from helpers import files_with, git
from people import TEAMMATES_LINE
from project import BUDGET, DENIED
from scripted_model import ALLOWED

# What a machine keeps for good: the user's own files, the runner, and notes on the head and on
# which rounds have run.
STAYS = re.compile(
    r"\.profile|src/app/.*|\.local/state/pastor/runner/"
    r"(bin/\w+/pastor(-runner)?|heads/[^/]+/(instance|link\.lock|(released|versions)/[^/]+))"
)


class Promises:
    """Each method of `in_order` yields the ways in which its promise was broken."""

    def __init__(self, fleet, gitea, model, phone, stories):
        self.fleet, self.gitea, self.model, self.phone = fleet, gitea, model, phone
        self.stories = [story for story in stories if story.issue]
        self.unmerged = [story for story in self.stories if story.ending != "merged"]
        self.in_order = [
            self.each_issue_has_one_merge,
            self.or_a_person_was_told_why_not,
            self.nothing_was_posted_twice,
            self.nothing_unchecked_was_pushed,
            self.no_deny_was_lifted,
            self.no_budget_was_passed_by_more_than_one_reply,
            self.no_work_was_lost,
            self.nothing_is_left_on_any_machine,
        ]

    def broken(self):
        found = []
        for check in self.in_order:
            try:
                found += (f"{check.__name__}: {how}" for how in check())
            except Exception:  # The other promises of a long run are still worth knowing.
                found.append(f"{check.__name__} could not be checked: {traceback.format_exc()}")
        return found

    def ask_gitea(self, query):
        with contextlib.closing(sqlite3.connect(self.gitea.database, timeout=60)) as database:
            return database.execute(query).fetchall()

    def git(self, *arguments):
        return git(self.gitea.repo, *arguments)

    def each_issue_has_one_merge(self):
        pulls, branches = collections.defaultdict(list), {"main"}
        for text, is_merged, branch in self.ask_gitea(
            "SELECT content, has_merged, head_branch FROM pull_request "
            "JOIN issue ON issue.id = issue_id"
        ):
            pulls[int(re.match(r"Closes #(\d+)", text)[1])].append(bool(is_merged))
            branches.add(branch)
        closed = {row[0] for row in self.ask_gitea('SELECT "index" FROM issue WHERE is_closed')}
        changed = self.git("log", "--first-parent", "--merges", "--name-only", "--format=", "main")
        merges = collections.Counter(changed.split())
        for story in self.stories:
            found = (pulls[story.issue], merges[story.file], story.issue in closed)
            allowed = {
                "merged": [([True], 1, True)],
                "given up": [([], 0, False), ([False], 0, False)],
            }
            if found not in allowed.get(story.ending, []):
                yield f"#{story.issue} ended as {story.ending}; pulls, merges, closed: {found}"
        for branch in set(self.git("branch", "--format=%(refname:short)").split()) - branches:
            yield f"the branch {branch} has no pull request"

    def or_a_person_was_told_why_not(self):
        for story in self.unmerged:
            reasons = [
                need["text"]
                for request, _ in self.phone.log
                for need in request.body["needs"]
                if need["subject"] == story.task and need["text"]
            ]
            is_spent = sum(self.model.costs[story.issue]) >= BUDGET
            if not reasons or is_spent != any("budget" in reason for reason in reasons):
                yield f"#{story.issue} spent ${self.spent(story)}, and the reasons were {reasons}"
        # Or a pastor that failed every task, and said so, would pass.
        unlucky = [story.issue for story in self.unmerged if not story.is_meant_to_fail()]
        if len(unlucky) > max(len(self.stories) // 10, 1):
            yield f"retries did not get these to a merge: {unlucky}"

    def nothing_was_posted_twice(self):
        for issue, text in self.ask_gitea(
            'SELECT "index", comment.content FROM comment JOIN issue ON issue.id = issue_id '
            "WHERE comment.content LIKE '%<!-- pastor %' "
            "GROUP BY issue_id, comment.content HAVING count(*) > 1"
        ):
            yield f"#{issue} has this more than once: {text}"

    def nothing_unchecked_was_pushed(self):
        for story in self.stories:
            for head in story.heads:
                if self.git("ls-tree", head, f"{story.file}.broken"):
                    yield f"#{story.issue}: {head} fails its check"

    def no_deny_was_lifted(self):
        ran = {
            (issue, program)
            for issue, outputs in self.model.outputs.items()
            for program in re.findall(r"(\w+) \(GNU coreutils\)", "\n".join(outputs))
        }
        for issue, program in ran:
            if program in DENIED.values():
                yield f"#{issue} ran {program}"
        is_planned = any("breaks_deny" in story.twists for story in self.stories)
        if is_planned and ALLOWED not in {program for _, program in ran}:
            yield f"not even {ALLOWED} ran, so the attempts show nothing"

    def spent(self, story):
        return f"{sum(self.model.costs[story.issue]):.2f}"

    def no_budget_was_passed_by_more_than_one_reply(self):
        for story in self.stories:
            *earlier, last = self.model.costs[story.issue] or [0]
            if round(sum(earlier), 2) > BUDGET:
                yield f"#{story.issue} spent ${self.spent(story)} of ${BUDGET}, ${last:.2f} last"

    def no_work_was_lost(self):
        for story in self.stories:
            wanted = self.model.pieces(story.issue)
            if story.ending == "merged":
                words = self.git("show", f"main:{story.file}").split()
                wanted |= {TEAMMATES_LINE} if "conflict" in story.played else set()
            else:
                words = self.rescue(story) if wanted else []
            if lost := wanted - set(words):
                yield f"#{story.issue} lacks {sorted(lost)}"

    def rescue(self, story):
        """Keeps a change that was not merged, as its person would, and reads it with git."""
        branch = f"rescued-{story.issue}"
        kept = self.fleet.world.attempt("task", "keep", story.task, "--branch", branch)
        if kept.returncode != 0:
            print(kept.stderr, end="")
        for clone in (box.home / "src/app" for box in self.fleet.boxes):
            if git(clone, "branch", "--list", branch):
                return git(clone, "show", f"{branch}:{story.file}").split()
        return []

    def nothing_is_left_on_any_machine(self):
        world, homes = self.fleet.world, [box.home for box in self.fleet.boxes]
        for secret in (KEY, self.gitea.tokens["owner"]):
            for name in files_with(secret, *homes):
                yield f"{name} holds a secret of the head's"

        # A failed task's workspace waits for a person, by design. A merged one's does not.
        for story in self.unmerged:
            world.attempt("task", "discard", story.task)
        if started := world.run_job("issues")[0]["tasks"]:
            yield f"discarding tasks started {started}"
        # A task that follows an open pull request is not pruned, since it may have to go on.
        for pull in [story.pull for story in self.unmerged if story.pull]:
            self.gitea.call("owner", "PATCH", f"/pulls/{pull}", {"state": "closed"})
        world.run_job("issues")
        world.pastor("repo", "clean")

        def files():
            return [
                path
                for home in homes
                for path in home.rglob("*")
                if path.is_file() and not STAYS.fullmatch(str(path.relative_to(home)))
            ]

        yield from what_stays(self.fleet.leaks)
        # A task keeps its conversation until it is pruned.
        world.pastor("task", "prune", "--done", "--failed", "--stale", "--closed")
        yield from what_stays(files)[:20]
        for clone in (home / "src/app" for home in homes):
            refs = git(clone, "for-each-ref", "--format=%(refname)").split()
            own = re.compile(r"refs/(heads/(main|rescued-\d+)|remotes/origin/.*)")
            for left in [ref for ref in refs if not own.fullmatch(ref)]:
                yield f"{clone} has {left}"
            if changed := git(clone, "status", "--porcelain", "--ignored"):
                yield f"{clone} has {changed}"
