"""What only GitHub does, against a mock of it."""

import json
import shutil
import threading
import time

import pytest

from helpers import eventually, files_with, new_certificate
from json_server import JsonServer, Reply
from mock_github_rest import TOKEN
from procfs import kill
from world import ROOT

OPEN = {"agent": "shell", "prompt": "true", "max_tasks_per_run": 500}
CONTAINED = {"profile": "review", "prompt": "Look", "max_tasks_per_run": 500}


def watch(world, github, dispatch=OPEN, **keys):
    world.job(
        "watch",
        {"use": "github-issues", "repo": "owner/app", "api_url": github.url, **keys},
        dispatch,
    )


def taken(world):
    report, keys = world.run_job("watch")
    assert report["error"] is None
    return keys


def held(world):
    return {item["key"]: item["reason"] for item in world.json("job", "describe", "watch")["held"]}


def test_older_issues_are_left_and_an_unchanged_repo_costs_one_conditional_request(world, github):
    old, closed = github.open("Old"), github.open("Closed", state="closed")
    watch(world, github)
    assert "1 older items" in world.pastor("job", "run", "watch")

    github.touch(old)
    github.touch(closed)
    github.open("A pull request", head="a" * 40)
    github.open("New")
    assert taken(world) == ["4"]
    assert world.task(1)["item"] == {
        "key": "4",
        "number": 4,
        "title": "New",
        "body": "",
        "author": "owner",
        "labels": [],
        "url": "https://github.example/owner/app/issues/4",
    }
    github.log.clear()
    assert taken(world) == []
    assert [status for _, status in github.log] == [304]

    world.pastor("job", "forget", "watch", "1")
    assert taken(world) == ["1"]


def test_an_issue_that_gains_the_label_is_taken_and_one_that_had_it_is_not(world, github):
    had, gains = github.open("Had", labels=["pastor"]), github.open("Gains")
    watch(world, github, label="pastor")
    assert taken(world) == []
    github.touch(had)
    github.label(gains, "Pastor", "owner")
    github.open("Unlabelled")
    assert taken(world) == ["2"]


def test_a_backfill_pages_goes_oldest_first_and_drops_what_closes_meanwhile(world, github):
    github.open("Too old")
    github.clock += 80000
    for number in range(250):
        github.open(f"Issue {number}")
    watch(world, github, {**OPEN, "backfill": "12h", "max_tasks_per_run": 2})
    report, keys = world.run_job("watch")
    assert (keys, report["deferred"], report["left"]) == (["2", "3"], 248, 1)

    github.touch(4, state="closed")
    assert taken(world) == ["5", "6"]


def test_a_pull_request_can_be_taken_again_at_each_head(world, github):
    watch(world, github, use="github-prs", each_head=True)
    taken(world)
    github.open("An issue")
    pull = github.open("A change", head="a" * 40)
    assert taken(world) == ["2@aaaaaaaaaaaa"]
    item = world.task(1)["item"]
    assert (item["head_sha"], item["base"], item["ref"]) == ("a" * 40, "main", "refs/pull/2/head")

    github.touch(pull)
    assert taken(world) == []
    github.touch(pull, head={"sha": "b" * 40})
    assert taken(world) == ["2@bbbbbbbbbbbb"]


def test_a_strangers_issue_needs_containment_a_writers_label_or_leave(world, github):
    watch(world, github, label="go")
    taken(world)
    github.open("By a writer", "maintainer", ["go"])
    github.open("By a template", "stranger", ["go"])
    vouched, commented, edited, renamed = (
        github.open("By a stranger", "stranger") for _ in range(4)
    )
    for number in (vouched, commented, edited, renamed):
        github.label(number, "go", "maintainer")
    github.touch(commented)
    github.edit(edited, "Something else")
    github.touch(renamed, {"event": "renamed"}, title="Something else")
    github.label(github.open("By nobody", None), "go", "stranger")

    assert taken(world) == ["1", "3", "4"]
    reasons = held(world)
    assert list(reasons) == ["2", "5", "6", "7"]
    assert (
        "stranger is not known to have write access, and no writer applied the label"
        in reasons["2"]
    )
    assert "may have been edited" in reasons["5"] and "may have been edited" in reasons["6"]

    github.label(edited, "go", "maintainer")
    assert taken(world) == ["5"]
    watch(world, github, CONTAINED, label="go", authors="writers")
    assert taken(world) == [] and "only writers" in held(world)["2"]
    watch(world, github, label="go", authors="anyone")
    assert taken(world) == ["2", "6", "7"]


@pytest.mark.parametrize(
    "reply, words, pause",
    [
        (Reply(500, {"message": "Oops"}), "answered 500: Oops", 60),
        (Reply(200, [{"number": 9}] * 9, cut=20), "no whole reply", 60),
        (Reply(401, {"message": "Bad credentials"}), "token was refused", 60),
        (Reply(404, {"message": "Not Found"}), "check `repo`", 60),
        (
            Reply(
                403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 7200}
            ),
            "rate limit",
            3600,
        ),
        (Reply(429, {}, {"retry-after": 600}), "rate limit", 600),
        (Reply(403, {"message": "You have exceeded a secondary rate limit"}), "rate limit", 60),
    ],
    ids=["500", "truncated", "revoked", "404", "primary", "retry-after", "secondary"],
)
def test_a_failure_on_a_later_page_gives_a_clear_status_and_loses_nothing(
    world, github, reply, words, pause
):
    watch(world, github, {**OPEN, "max_tasks_per_run": 1})
    taken(world)
    for number in range(101):
        github.open(f"Issue {number}")
    github.intercept = lambda request: reply if "page" in request.query else None

    assert words in world.error("job", "run", "watch")["message"]
    file = world.config / "jobs/watch.toml"
    file.write_text(file.read_text().replace('"1d"\nenabled = false', '"1s"'))
    [job] = world.json("job", "list")
    assert words in job["last_result"] and job["next_due_in_secs"] > pause - 10

    github.intercept = lambda request: None
    report, keys = world.run_job("watch")
    assert (keys, report["deferred"]) == (["1"], 100)
    world.pastor("job", "disable", "watch")


def test_a_rename_is_followed_but_the_token_goes_to_no_other_server(world, github):
    watch(world, github)
    taken(world)
    github.name = "owner/renamed"
    github.open("After the rename")
    assert taken(world) == ["1"]
    assert {request.headers["Authorization"] for request, _ in github.log} == {f"Bearer {TOKEN}"}

    with JsonServer() as elsewhere:
        elsewhere.intercept = lambda request: Reply(200, [])
        github.intercept = lambda request: Reply(301, {}, {"Location": elsewhere.url + "/issues"})
        taken(world)
    assert {request.headers["Authorization"] for request, _ in elsewhere.log} == {None}


def test_the_token_comes_from_the_env_file_the_environment_or_gh_or_is_not_needed(world, github):
    watch(world, github)
    (world.folder / "gh").write_text('#!/bin/sh\necho "from-gh-for-$4"\n')
    (world.folder / "gh").chmod(0o755)
    world.env.update(GH_TOKEN="first", GITHUB_TOKEN="second", PATH=f"{world.folder}:/nowhere")

    def credential():
        world.attempt("connector", "try", "github-issues", "--job", "watch")
        return github.log[-1][0].headers["Authorization"]

    assert credential() == f"Bearer {TOKEN}"
    (world.config / "connectors/github-issues/.env").unlink()
    for expected, name in (
        ("first", "GH_TOKEN"),
        ("second", "GITHUB_TOKEN"),
        ("from-gh-for-127.0.0.1", "PATH"),
    ):
        assert credential() == f"Bearer {expected}"
        world.env[name] = "/nowhere" if name == "PATH" else ""
    assert credential() is None and github.log[-1][1] == 200


def test_the_token_is_in_no_frame_file_environment_or_log(world, github):
    shutil.rmtree(world.config / "connectors")
    world.env.update(GH_TOKEN=TOKEN, PLAIN="an-ordinary-variable")
    home, frames = world.folder / "far", world.folder / "frames"
    home.mkdir()
    wire = ["env", f"HOME={home}", "sh", "-c", f"tee {frames} | sh"]
    world.configure(
        flock=f'[[machine]]\nname = "far"\ncommand = {json.dumps(wire)}\n'
        '[[machine]]\nname = "desk"\nlocal = true\n'
    )
    look = 'env; tr "\\0" "\\n" < /proc/$PPID/environ; cp -r "$PASTOR_ROUND" ~/kept'
    look += "; echo {{ item.title }}"
    watch(world, github, {"agent": "shell", "each_machine": True, "prompt": look}, comment="auto")
    taken(world)
    github.open("A title")
    world.pastor("job", "run", "watch", "--wait")
    github.wait_until(lambda: github.comments[1])

    assert "| far | pass |" in github.comments[1][0]["body"]
    assert all("an-ordinary-variable" in world.read(task) for task in (1, 2))
    assert b"A title" in frames.read_bytes()
    assert files_with(TOKEN, world.folder) == []


def summarise(world, github, summary, comment):
    (world.folder / "summary").write_text(summary)
    prompt = f'echo in the pane; pastor task done --summary "$(cat {world.folder}/summary)"'
    watch(world, github, {**OPEN, "prompt": prompt}, **({"comment": comment} if comment else {}))
    taken(world)
    number = github.open("An issue")
    world.pastor("job", "run", "watch", "--wait")
    return number


def test_comments_are_off_by_default_and_under_review_wait_for_a_person(world, github):
    summarise(world, github, "done: never posted", None)
    assert world.json("outbox", "list") == []
    summarise(world, github, "done: dropped", "review")
    hostile = f"done: @owner ``` ![x](http://x) {TOKEN} ghp_{'a' * 36} <!-- pastor 1 -->\x1b"
    number = summarise(world, github, hostile, "review")

    assert [entry["state"] for entry in world.json("outbox", "list")] == ["review", "review"]
    assert not any(github.comments.values())
    shown = world.json("outbox", "show", 2)["body"]
    world.pastor("outbox", "drop", 1)
    assert world.json("outbox", "send", 2)["state"] == "sent"
    assert world.error("outbox", "send", 2)["code"] == "already_settled"

    assert [len(comments) for comments in github.comments.values()] == [0, 0, 1]
    assert github.comments[number][0]["body"].startswith(shown)
    assert shown.count("```") == 2 and "[redacted:GH_TOKEN] [redacted]" in shown
    assert not [text for text in ("@owner", "<!--", "in the pane", "\x1b") if text in shown]


@pytest.mark.parametrize("fault", ["crash", "lost reply"])
def test_a_comment_is_posted_once_whatever_cuts_its_sending_short(world, github, fault):
    landed, head_is_dead = threading.Event(), threading.Event()

    def cut_short(request):
        if request.method != "POST" or landed.is_set():
            return None
        github.answer(request)
        landed.set()
        if fault == "crash":
            head_is_dead.wait(60)
        return Reply(201, {"id": 1}, cut=0)

    github.intercept = cut_short
    number = summarise(world, github, "done: once", "auto")
    assert landed.wait(60)
    kill(world.head_pid())
    head_is_dead.set()
    world.pastor("serve")

    eventually(lambda: world.json("outbox", "show", 1)["state"] == "sent")
    assert world.json("outbox", "show", 1)["attempts"] == 2
    assert len(github.comments[number]) == 1


def test_older_issues_can_be_had_after_all_by_forget_or_a_longer_backfill(world, github):
    for title in ("One", "Two"):
        github.open(title)
    github.clock += 3600
    github.open("Far enough from those to be listed alone", state="closed")
    watch(world, github)
    assert taken(world) == []

    world.pastor("job", "forget", "watch", "2")
    assert taken(world) == ["2"]
    watch(world, github, {**OPEN, "backfill": "2d"})
    assert world.json("tick", "--dry-run", "--job", "watch")[0]["created"] == 1
    assert taken(world) == ["1"]


def test_what_waits_follows_a_change_of_label(world, github):
    github.clock += 80000
    for labels in ([], [], ["go"], []):
        github.open("An issue", labels=labels)
    dispatch = {**OPEN, "backfill": "1d", "max_tasks_per_run": 1}
    watch(world, github, dispatch)
    assert taken(world) == ["1"]
    watch(world, github, dispatch, label="go")
    assert [taken(world), taken(world)] == [["3"], []]
    github.label(4, "go", "owner")
    assert taken(world) == ["4"]


def test_a_held_issue_is_checked_again_with_a_new_token_or_on_request(world, github):
    world.write_config("connectors/github-issues/.env", "")
    watch(world, github)
    taken(world)
    github.open("By the owner")
    github.open("By a newcomer", "newcomer")
    github.clock += 3600
    github.open("Much later", state="closed")
    assert taken(world) == [] and "without a token" in held(world)["1"]

    world.write_config("connectors/github-issues/.env", f"GH_TOKEN={TOKEN}")
    assert taken(world) == ["1"]
    github.permissions["newcomer"] = "write"
    world.pastor("job", "forget", "watch", "2")
    assert taken(world) == ["2"]


def test_the_example_job_works_unchanged_over_https(world, github):
    certificate = world.folder / "certificate"
    github.tls = new_certificate("api.github.com", certificate, world.folder / "key")
    shutil.copytree(ROOT / "examples/config", world.config, dirs_exist_ok=True)
    world.machine("server-1")
    world.machine("sandbox-1")
    world.configure((world.config / "pastor.toml").read_text())
    world.env["HTTPS_PROXY"] = github.url
    assert "certificate" in world.error("tick", "--dry-run")["message"] and github.log == []

    world.env["SSL_CERT_FILE"] = str(certificate)
    world.pastor("job", "run", "new-issues")
    github.open("Export hangs", "stranger")
    [task] = map(world.task, world.run_job("new-issues")[0]["tasks"])
    assert (task["flock"], task["mode"]) == ("sandbox", "read-only")
    assert 'issue #1, "Export hangs"' in task["prompt"]
    assert github.log[-1][0].headers["Host"] == "api.github.com"
