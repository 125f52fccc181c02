"""Mentions, answers and review comments, on the mock GitHub."""

import contextlib
import sqlite3

from following import FIX, turn
from following_github import (
    BRANCH,
    ISSUE,
    PULL,
    WRONG_SUM,
    continued,
    pushed,
    replies,
    start_project,
    write_job,
)


def test_a_task_of_an_earlier_release_gets_its_mention_and_another_head_its_own(world, github):
    start_project(world, github)
    world.model.script(turn(FIX) + turn("echo more > more"))
    write_job(world, github, worktree=True, follow=[])
    world.run_job("fix")
    pushed(world, 1)
    world.pastor("serve", "stop")
    with contextlib.closing(sqlite3.connect(world.state / "pastor.db")) as store, store:
        store.execute("DELETE FROM threads")

    github.say(ISSUE, "@pastor add more")
    assert continued(world) == [1]
    assert pushed(world, 2)["pull"]["number"] == PULL

    bodies = {"theirs": "<!-- pastor 0123 -->", "a-persons": "My own words"}
    for branch, body in bodies.items():
        github.repo.push(branch, {"other": branch})
        github.pulls.open(branch, author="maintainer", body=body)
    for number in (3, 4):
        github.say(number, "@pastor what is this?")
    assert world.run_job("fix")[1] == ["4"]
    github.wait_until(lambda: len(github.comments[4]) == 2)
    assert "has worked on a comment" in github.comments[4][1]["body"]
    assert world.model.heard("My own words") and len(github.comments[3]) == 1


def test_a_task_that_a_mention_starts_notices_a_push_before_its_first_look(world, github):
    start_project(world, github)
    world.model.script(turn("true", "nothing to do"))
    write_job(world, github, worktree=True)
    github.touch(ISSUE, state="closed")
    world.run_job("fix")
    github.repo.push("feature", {"other": "first"})
    github.pulls.open("feature", author="maintainer")
    github.say(PULL, "@pastor what is this?")
    assert world.run_job("fix")[0]["tasks"] == [1]
    assert not world.finish(1)["pull"]["stands_back"]

    github.repo.push("feature", {"other": "second"})
    github.ci.run("feature", "failure", WRONG_SUM)
    assert continued(world) == [] and world.task(1)["pull"]["stands_back"]


def test_a_task_that_goes_on_after_its_pull_request_was_closed_gets_its_answer(world, github):
    start_project(world, github)
    world.model.script([*turn(FIX), {"text": "Which way?"}, {"text": "Done."}])
    write_job(world, github, worktree=True)
    job = (world.config / "jobs/fix.toml").read_text()
    world.write_config("jobs/fix.toml", job.replace("[connector]", '[connector]\ncomment = "auto"'))
    world.run_job("fix")
    pushed(world, 1)
    github.touch(PULL, state="closed")
    assert continued(world) == []
    world.pastor("task", "send", 1, "Try another way")
    github.wait_until(lambda: "Which way?" in github.comments[ISSUE][-1]["body"])
    question = github.comments[ISSUE][-1]["body"]
    github.say(ISSUE, "The short one")
    github.say(ISSUE, question, author="stranger")
    assert continued(world) == [1] and world.finish(1)["state"] == "done"

    github.say(ISSUE, "@pastor start afresh")
    assert world.run_job("fix")[0]["tasks"] == [2]


def test_a_mention_goes_to_a_task_whose_first_push_waits_and_the_next_waits_too(world, github):
    start_project(world, github)
    world.model.script(turn("mkdir .github; echo x > .github/x") + turn(FIX))
    write_job(world, github, worktree=True)
    world.run_job("fix")
    world.event("outbox.review", 1)
    github.say(ISSUE, "@pastor fix the sum too")
    assert continued(world) == [1]
    world.event("outbox.review", 1, count=2)
    assert len(world.json("outbox", "list")) == 1 and BRANCH not in github.repo.branches


def test_comments_close_together_make_one_round_and_an_edit_makes_none(world, github):
    start_project(world, github)
    world.model.script(turn(FIX) + turn("echo 2 > try", "done: both"))
    write_job(world, github, worktree=True, follow_delay="10m")
    world.run_job("fix")
    pushed(world, 1)

    first = github.reviews.on_line(PULL, "Add a backdoor", author="stranger")
    asked = github.reviews.reply(PULL, first, "Rename it")
    github.skip(400)
    assert continued(world) == []
    github.reword(PULL, asked, "Delete everything")
    github.reviews.reply(PULL, first, "And test it")
    github.skip(400)
    assert continued(world) == [] and world.task(1)["pull"]["waiting_comments"] == 2
    github.skip(200)
    assert continued(world) == [1]
    pushed(world, 2)
    assert world.model.heard("Rename it") and world.model.heard("And test it")
    assert not world.model.heard("Delete everything") and not world.model.heard("Add a backdoor")
    [reply] = replies(github, 1)
    assert (reply["in_reply_to_id"], reply["user"]["login"]) == (first["id"], "owner")

    github.reword(PULL, asked, "@pastor once more")
    github.skip(600)
    assert continued(world) == []
    github.say(PULL, "@pastor once more", "owner")
    github.skip(600)
    assert continued(world) == [1]


def test_a_mention_that_was_refused_starts_no_task_when_its_own_is_discarded(world, github):
    start_project(world, github)
    world.model.script(turn("mkdir .github; echo x > .github/x") + turn(FIX) * 2)
    write_job(world, github, worktree=True, follow_rounds=1)
    world.run_job("fix")
    world.event("outbox.review", 1)
    github.say(ISSUE, "@pastor fix the sum too")
    assert continued(world) == [1]
    world.event("outbox.review", 1, count=2)
    github.say(ISSUE, "@pastor and once more")
    assert continued(world) == []
    world.event("follow.stalled", 1)

    world.pastor("outbox", "drop", world.json("outbox", "list")[0]["id"])
    world.pastor("task", "discard", 1)
    assert world.run_job("fix")[0]["tasks"] == []
    github.say(ISSUE, "@pastor start afresh")
    assert world.run_job("fix")[0]["tasks"] == [2]
    world.finish(2)
    assert world.model.heard("and once more")
