"""What following 200 quiet pull requests costs of GitHub's 5,000 requests an hour.

A real head turns 200 labelled issues on the mock GitHub into pull requests, with a script for the
agent. Each gets a green run of Actions. The job then runs each second, and at each run the mock's
clock moves on by a minute; a head does the same work for any interval of up to a minute.
"""

from collections.abc import Callable
from typing import Any

from helpers import eventually
from mock_github import GitHub
from mock_github_rest import TOKEN, counts
from scratch import scratch_world
from world import World

PULLS = 200
MINUTES = 60
AGENT = """#!/bin/sh
cat > /dev/null
echo '{"type": "system", "subtype": "init", "session_id": "c6b62c6f-7ead-4fd6"}'
echo fixed > "fix-$$"
echo '{"type": "result", "subtype": "success", "is_error": false}'
"""
GRANTS = dict.fromkeys(("contents", "issues", "pull_requests", "statuses", "actions"), "write")


def open_pulls(world: World, github: GitHub) -> None:
    agent = world.home / "bin/cursor-agent"
    agent.parent.mkdir()
    agent.write_text(AGENT)
    agent.chmod(0o755)
    world.env["PATH"] += f":{agent.parent}"
    world.write_config("connectors/github-issues/.env", f"GH_TOKEN={TOKEN}\n")
    github.go_live(world.folder / "github", {"README": "An app.\n"})
    for number in range(PULLS):
        github.open(f"Issue {number}", labels=["go"])
    world.job(
        "fix",
        {"use": "github-issues", "repo": "owner/app", "api_url": github.url, "label": "go"},
        {
            "agent": "cursor",
            "repo": github.repo.url,
            "prompt": "Fix #{{ item.number }}",
            "deliver": "pr",
            "follow": ["checks", "reviews", "conflicts"],
            "backfill": "1h",
            "max_tasks_per_run": PULLS,
        },
        'every = "1s"\nenabled = false',
    )
    world.pastor("trust", "add", "local", github.repo.url)
    world.pastor("job", "run", "fix")
    world.event("pull.opened", count=PULLS, patience=1800)
    for pull in github.pulls.all():
        github.ci.run(pull["head"]["sha"], "success")


def tally(log: list[tuple[Any, int]]) -> tuple[int, int]:
    """How many of these requests count against the limit, and how many there are."""
    return sum(bool(counts(request, status)) for request, status in log), len(log)


def read_all(world: World, github: GitHub) -> tuple[int, int]:
    github.skip(3600)
    github.log.clear()
    run = world.background("job", "run", "fix")
    said = run.communicate()
    assert run.returncode == 0, said
    return tally(github.log)


def one_hour(world: World, github: GitHub, each_minute: Callable[[], object]) -> str:
    starts: list[int] = []

    def note_run(request: Any) -> None:
        if request.query.get("direction") == "desc":  # A job's first request.
            github.skip(60)
            each_minute()
            starts.append(len(github.log))

    github.intercept = note_run
    world.pastor("job", "enable", "fix")
    for minute in range(MINUTES + 1):
        github.wait_until(lambda: len(starts) > minute)
    world.pastor("job", "disable", "fix")
    eventually(lambda: not world.json("job", "list")[0]["running"])
    github.intercept = lambda request: None
    counted, every = tally(github.log[starts[0] : starts[MINUTES]])
    return f"{counted:4} counted, of {every:4} requests"


def measure(world: World, github: GitHub) -> None:
    open_pulls(world, github)
    print(f"\n{PULLS} followed pull requests and their issues")
    for look in ("first", "second", "third"):
        print("  {} `job run`: {} counted, of {} requests".format(look, *read_all(world, github)))
    pulls = [task["pull"] for task in world.json("task", "list", "--all")]
    assert [(pull["ci"], len(pull["follow"])) for pull in pulls] == [("passed", 3)] * PULLS

    def report(name: str, each_minute: Callable[[], object]) -> None:
        print(f"  an hour, {name:40} {one_hour(world, github, each_minute)}", flush=True)

    def push_to(branch: str) -> Callable[[], object]:
        return lambda: github.repo.push(branch, {"news": str(github.now())})

    report("wholly quiet", lambda: None)
    report("a push to another branch each minute", push_to("other"))
    report("a push to the base each minute", push_to("main"))
    github.make_fine_grained(**GRANTS)
    read_all(world, github)
    report("the same, with a fine-grained token", push_to("main"))


def main() -> None:
    with GitHub() as github, scratch_world() as world:
        measure(world, github)


if __name__ == "__main__":
    main()
