"""From an issue to a merge on the mock GitHub.

test_github_polls.py has the cases that are the connector's alone.
"""

import re

import pytest
from agents import Codex
from following import FIX, turn
from following_github import (
    ALL_GRANTS,
    BRANCH,
    ISSUE,
    PULL,
    continued,
    go_live,
    pushed,
    replies,
    start_project,
    write_job,
)
from helpers import eventually, git
from json_server import Reply
from mock_github_ci import job_log
from pools import Engine, await_leases, destroy_all, with_pool

HOSTILE = "fixes #3, cc @stranger\n/deploy now"


def test_an_issue_is_followed_to_its_merge(world, github):
    box = start_project(world, github)
    resolve = "grep -c '^<<<<' sum.sh && git show :2:sum.sh > sum.sh"
    world.model.script(
        turn(FIX, "done: it subtracted", "Add, in add")
        + turn("echo '# shellcheck shell=sh' >> sum.sh", "done: named the shell")
        + turn("echo '# Adds two numbers.' >> sum.sh", f"done: {HOSTILE}")
        + turn(f"{resolve}; echo 'sub() {{ :; }}' >> sum.sh; git add sum.sh", "done: kept both")
    )
    github.make_fine_grained(**ALL_GRANTS)
    write_job(world, github, isolation="sandbox", check=["sh test.sh"])
    assert world.run_job("fix")[1] == [str(ISSUE)]
    pushed(world, 1)
    pull, other = github.issues[PULL], github.open("Another issue")
    assert (pull["title"], pull["draft"]) == ("Add, in add", True)
    assert pull["body"].startswith(f"Closes #{ISSUE}\n\n> it subtracted\n")
    assert pull["html_url"] in github.comments[ISSUE][0]["body"]
    assert continued(world) == [] and world.task(1)["pull"]["ci"] == "none"

    github.ci.run(BRANCH, "failure", job_log("error SC2148: no shell is named"), "lint")
    assert continued(world) == [1]
    pushed(world, 2)
    assert world.model.heard("SC2148") and not world.model.heard("Post job cleanup")
    assert "named the shell" in replies(github, 1)[0]["body"]
    github.ci.run(BRANCH, "success", job="lint")
    assert continued(world) == [] and world.task(1)["pull"]["ci"] == "passed"

    review = github.reviews.add(PULL, "CHANGES_REQUESTED")
    comment = github.reviews.on_line(PULL, "Say what this does", review)
    assert continued(world) == [1]
    pushed(world, 3)
    assert world.model.heard("about sum.sh line 1:\nSay what this does")
    reply = replies(github, 2)[1]
    assert reply["in_reply_to_id"] == comment["id"]
    assert "deploy now" in reply["body"] and not re.search(r"(?m)^[> ]*/deploy", reply["body"])

    github.ci.set_status(BRANCH, "ci/required", "pending")  # With a conflict it never ends.
    base = github.repo.push("main", {"sum.sh": "add() { expr $1 - $2; }\nsub() { :; }\n"})
    assert eventually(lambda: continued(world)) == [1]  # It waits for the last workspace to go.
    pushed(world, 4)
    assert github.repo.git("rev-parse", f"{BRANCH}^2") == base
    assert github.ci.statuses[pull["head"]["sha"]]["pastor"]["state"] == "success"
    assert pull["body"].count("| Checks |") == 1 and "in 4 rounds" in pull["body"]
    assert len(replies(github, 3)) == 3 and continued(world) == []

    github.touch(PULL, draft=False)
    github.pulls.merge(PULL)
    assert continued(world) == []
    assert world.event("pull.merged", 1)["detail"]["url"] == pull["html_url"]
    assert [github.issues[number]["state"] for number in (ISSUE, other)] == ["closed", "open"]
    assert re.fullmatch(r"add.* \+ .*sub.*", github.repo.git("show", "main:sum.sh"), re.DOTALL)
    assert github.pulls.all() == [pull] and github.mentioned() == set()
    [task] = world.json("task", "list", "--all")
    assert (task["pull"]["state"], task["pull"]["rounds"]) == ("merged", 3)
    eventually(lambda: not list(box.home.glob("pastor-work/t-*")))


def test_an_issue_closes_though_its_pull_request_goes_into_another_branch(world, github):
    go_live(world, github)
    github.repo.git("branch", "develop", "main")
    github.repo.note_push()
    github.open("The sum is wrong", labels=["go"])
    keys = {"agent": "shell", "prompt": FIX, "follow": [], "repo": github.repo.url}
    keys |= {"pr.base": "develop", "pr.ready": True, "pr.body": "For {{ item.url }}"}
    write_job(world, github, **keys)
    world.run_job("fix")
    assert pushed(world, 1)["pull"]["base"] == "develop"
    assert f"For {github.issues[ISSUE]['html_url']}\n" in github.issues[PULL]["body"]
    github.pulls.merge(PULL)
    assert github.issues[ISSUE]["state"] == "open"
    world.run_job("fix")
    github.wait_until(lambda: github.issues[ISSUE]["state"] == "closed")


@pytest.mark.parametrize("has_landed", [True, False])
def test_a_push_that_was_cut_off_before_its_issue_closed_only_looks(world, github, has_landed):
    start_project(world, github)
    write_job(world, github, isolation="sandbox")
    world.model.script(turn(FIX, "done: it subtracted"))

    def fail_late_or_early(request):
        if request.method == "POST" and not request.path.startswith(f"/{github.name}"):
            return None if has_landed and request.path.endswith("/pulls") else Reply(502)

    github.intercept = fail_late_or_early
    world.run_job("fix")
    push = eventually(lambda: pending_push(world))
    github.intercept = lambda request: Reply(502) if request.query.get("head") else None
    if has_landed:
        github.touch(PULL, draft=False)
        github.pulls.merge(PULL)
    else:
        github.touch(ISSUE, state="closed")
    assert continued(world) == []
    assert not push["called_off"] and "pending, called off" in world.pastor("outbox", "list")

    github.intercept = lambda request: None
    world.attempt("outbox", "send", push["id"])
    task = world.event("task.kept", 1)["task"]
    if has_landed:
        assert task["pull"]["url"] == task["workspace"]["kept_as"]
    else:
        assert "a copy on the head" in task["workspace"]["kept_as"] and github.pulls.all() == []


def pending_push(world):
    failing = [one for one in world.json("outbox", "list") if one["error"]]
    return next((one for one in failing if one["kind"] == "push"), None)


def test_on_a_pool_it_holds_no_machine_while_it_waits(world, github):
    go_live(world, github)
    engine = Engine(world.folder / "engine")
    repo = with_pool(world, engine, Codex())
    git(repo, "remote", "add", "origin", github.repo.url)
    resolve = "git show :2:sum.sh > sum.sh"
    world.model.script([{"shell": FIX}, {"text": "Done."}, {"shell": resolve}])
    github.open("The sum is wrong", labels=["go"])
    write_job(world, github, worktree=True, check=["sh test.sh"])
    world.run_job("fix")
    pushed(world, 1)
    await_leases(world)

    base = github.repo.push("main", {"sum.sh": "add() { expr $1 - $2; }\n"})
    assert continued(world) == [1]
    pushed(world, 2)
    assert github.repo.git("rev-parse", f"{BRANCH}^2") == base
    await_leases(world)
    destroy_all(world)


def test_an_agents_words_do_nothing_and_a_draft_is_made_ready_by_graphql(world, github):
    def work(script):
        task = world.shell(script, "--repo", github.repo.url)
        assert world.finish(task)["workspace"]["state"] == "changed"
        return task

    go_live(world, github)
    write_job(world, github, agent="shell", follow=[])  # It makes the server known.
    issues = [github.open(f"Issue {number}") for number in (1, 2, 3)]
    title = HOSTILE.partition("\n")[0]
    work(f"{FIX}; pastor task done --current --title '{title}' --summary 'done: {HOSTILE}'")
    world.pastor("task", "keep", 1, "--pr", "--label", "go", "--reviewer", "maintainer")
    pull = github.issues[4]
    assert pull["draft"] and pull["labels"] == [{"name": "go"}] and pull["requested_reviewers"]
    assert "deploy now" in pull["body"] and not re.search(r"(?m)^[> ]*/deploy", pull["body"])

    errors = {"data": {"markPullRequestReadyForReview": None}, "errors": [{"message": "No"}]}
    github.intercept = lambda request: Reply(200, errors) if request.path == "/graphql" else None
    assert "out of draft" in world.attempt("task", "keep", 1, "--pr", "--ready").stderr
    assert pull["draft"] and world.task(1)["pull"]["draft"]
    github.intercept = lambda request: None
    world.pastor("task", "keep", 1, "--pr", "--ready")
    assert not pull["draft"] and not world.task(1)["pull"]["draft"]
    github.pulls.merge(4)
    assert {github.issues[number]["state"] for number in issues} == {"open"}
    assert github.mentioned() == set()

    # The same words are the user's here. Without the scope `workflow`, the push is refused.
    work("mkdir -p .github/workflows; echo x > .github/workflows/ci.yml")
    refusal = world.error("task", "keep", 2, "--pr", "--ready", "--body", HOSTILE)["message"]
    assert "give it the `workflow` scope" in refusal
    github.make_fine_grained(**ALL_GRANTS, workflows="write")
    world.pastor("outbox", "send", world.json("outbox", "list")[0]["id"])
    github.pulls.merge(5)
    assert github.issues[3]["state"] == "closed" and github.mentioned() == {"stranger"}
