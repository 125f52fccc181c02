"""A repo on the mock GitHub, and a job that follows its pull requests."""

import json

from following import DISPATCH, SUM, TEST
from helpers import git
from mock_github_ci import job_log

ISSUE, PULL, BRANCH = 1, 2, "pastor/t-1"
WRONG_SUM = job_log("FAIL test_add: expected 4, got 0")
ALL_GRANTS = dict.fromkeys(("contents", "issues", "pull_requests", "statuses"), "write")
ALL_GRANTS["actions"] = "read"


def go_live(world, github):
    github.go_live(world.folder / "github", {"sum.sh": SUM, "test.sh": TEST})


def start_project(world, github):
    """A machine with Claude Code and a clone, under the config of `pastor init`; and an issue."""
    go_live(world, github)
    world.pastor("init")
    box = world.one_machine(pastor=(world.config / "pastor.toml").read_text())
    box.install_claude(world.model)
    git(world.folder, "clone", "-q", github.repo.url, box.home / "src/app")
    world.pastor("trust", "add", "box", "~/src/app")
    github.open("The sum is wrong", labels=["go"])
    return box


def write_job(world, github, schedule='every = "1d"\nenabled = false', **keys):
    source = {"use": "github-issues", "repo": "owner/app", "api_url": github.url, "label": "go"}
    world.job("fix", source, DISPATCH | keys, schedule)


def continued(world):
    """Runs the job. Returns the tasks that got another round."""
    report = json.loads(world.pastor("job", "run", "fix", "--json"))
    assert not report["warning"], report
    return report["continued"]


def pushed(world, count):
    return world.event("task.kept", 1, count=count)["task"]


def replies(github, count):
    """What pastor has said on the pull request, once there is that much."""

    def posted():
        comments = github.comments[PULL] + github.reviews.comments[PULL]
        return [comment for comment in comments if "<!-- pastor " in comment["body"]]

    github.wait_until(lambda: len(posted()) >= count)
    return posted()
