"""Failed CI and conflicts of a followed pull request, on the mock GitHub."""

import subprocess

import pytest

from following import FIX, turn
from following_github import (
    BRANCH,
    PULL,
    WRONG_SUM,
    continued,
    pushed,
    replies,
    start_project,
    write_job,
)
from helpers import eventually, git
from mock_github_ci import job_log


def test_red_ci_starts_a_round_only_for_this_commits_own_fault_and_not_for_ever(world, github):
    start_project(world, github)
    world.model.script(turn(FIX) + turn("echo 2 > try") + turn("true"))
    write_job(world, github, worktree=True, follow_rounds=1)
    world.run_job("fix")
    first = pushed(world, 1)["pull"]["head"]

    base = github.ci.run("main", "failure", WRONG_SUM)
    github.ci.run(first, "failure", WRONG_SUM)
    assert continued(world) == [] and world.task(1)["pull"]["fails_on_base"] == ["test"]
    assert "in the same way on its base" in replies(github, 1)[0]["body"]
    github.ci.run_again(base, "failure", job_log("FAIL test_network: timed out"))
    assert continued(world) == [1]
    pushed(world, 2)

    github.ci.run(first, "failure", WRONG_SUM, "late", "Slow")
    assert continued(world) == [] and world.task(1)["pull"]["need"] is None
    run = github.ci.run(BRANCH, None, job="late", workflow="Slow")
    for conclusion in (None, "failure") * 2:
        github.ci.run_again(run, conclusion)
        assert continued(world) == [] and world.task(1)["pull"]["rounds"] == 1
    assert "its limit" in world.event("follow.stalled", 1, count=2)["detail"]["error"]
    assert "its limit" in replies(github, 3)[2]["body"]
    assert world.pastor("events", "--json").count('"follow.stalled"') == 2
    assert world.json("task", "follow", 1, "--rounds", 1)["pull"]["rounds"] == 2


def test_a_task_with_copied_secrets_gets_no_log_unless_a_strangers_may_have_them(world, github):
    box = start_project(world, github)
    (box.home / "src/app/.env").write_text("A=b\n")
    (box.home / "src/app/.git/info/exclude").write_text(".env\n")
    settings = (world.config / "pastor.toml").read_text()
    world.write_config("pastor.toml", settings + '[repos.app]\npath = "~/src/app"\ncopy = [".env"]')
    flock = (world.config / "flock.toml").read_text() + '[[flock]]\nname = "all"\ndefault = true\n'
    world.configure(flock=flock)
    world.model.script(turn(FIX) + turn("test -s .env && echo 2 > try") + turn("true"))
    write_job(world, github, isolation="sandbox")
    world.run_job("fix")
    pushed(world, 1)
    github.ci.run(BRANCH, "failure", WRONG_SUM)
    assert continued(world) == [1]
    pushed(world, 2)
    assert github.repo.git("show", f"{BRANCH}:try") and not world.model.heard("expected 4")

    world.configure(flock=flock + 'strangers_get = ["copy"]')
    github.ci.run(BRANCH, "failure", WRONG_SUM)
    assert continued(world) == [1]
    pushed(world, 3)
    assert world.model.heard("expected 4")


def test_the_schedule_finds_checks_that_begin_a_while_after_the_push(world, github):
    start_project(world, github)
    world.model.script(turn(FIX))
    write_job(world, github, 'every = "1s"', worktree=True, follow=["checks"])
    pushed(world, 1)
    github.skip(300)  # From here on, nothing shows the pull request as changed.
    eventually(lambda: world.task(1)["pull"]["ci"] == "none")
    github.ci.run(BRANCH, "failure", WRONG_SUM)
    eventually(lambda: world.task(1)["pull"]["rounds"] == 1)
    world.pastor("job", "disable", "fix")


def test_a_conflict_that_is_left_is_not_pushed_and_a_mention_tries_it_again(world, github):
    box = start_project(world, github)
    ran, gate = world.folder / "the driver ran", world.gate()
    git(box.home / "src/app", "config", "merge.mine.driver", f"touch '{ran}'; false")
    resolve = "git show HEAD^:sum.sh > sum.sh"
    world.model.script(
        turn(f"{FIX}; echo 'sum.sh merge=mine' > .gitattributes")
        + turn("git reset -q; git show HEAD:sum.sh > sum.sh")
        + turn("grep '^<<<<' sum.sh")
        + turn(resolve)
        + turn(f"echo unfinished > unfinished; {gate.wait}")
    )
    write_job(world, github, worktree=True)
    world.run_job("fix")
    first = pushed(world, 1)["pull"]["head"]
    github.repo.push("main", {"sum.sh": "add() { expr $1 - $2; }\n"})
    assert eventually(lambda: continued(world)) == [1]
    pushed(world, 2)
    assert continued(world) == [] and "still conflicts" in replies(github, 2)[1]["body"]

    github.say(PULL, "@pastor keep ours")
    assert eventually(lambda: continued(world)) == [1]
    assert "waits for someone to read it" in replies(github, 3)[2]["body"]
    assert "sum.sh still has the markers" in world.task(1)["pull"]["need"]
    assert github.repo.branches[BRANCH] == first
    github.say(PULL, "@pastor take the markers out")
    assert continued(world) == [1]
    assert pushed(world, 3)["pull"]["head"] != first

    # The user's own git would have run the driver, outside any sandbox.
    assert not ran.exists()
    git(box.home / "src/app", "fetch", "-q")
    git(box.home / "src/app", "checkout", "-q", first)
    with pytest.raises(subprocess.CalledProcessError):
        git(box.home / "src/app", "merge", "origin/main")
    assert ran.exists()

    github.say(PULL, "@pastor one more thing")
    assert eventually(lambda: continued(world)) == [1]
    eventually(lambda: list(box.home.glob("pastor-work/*/work/app/unfinished")))
    github.touch(PULL, draft=False)
    github.pulls.merge(PULL)
    assert continued(world) == [] and pushed(world, 4)["state"] == "closed"
    eventually(lambda: not list(box.home.glob("pastor-work/t-*")))
    assert len(github.pulls.all()) == 1
