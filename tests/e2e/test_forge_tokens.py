"""Which forge a token goes to, what it may not do there, and writes that get no clear answer."""

import os
import time

import pytest

from helpers import eventually
from json_server import Reply
from mock_github import GitHub
from mock_github_rest import TOKEN
from test_github import OPEN, held, summarise, taken, watch

ISSUES, PRS = "connectors/github-issues/.env", "connectors/github-prs/.env"


def credentials(world, name, server, use="github-issues"):
    """What the server is shown in one run of a job for it."""
    world.job(name, {"use": use, "repo": "owner/app", "api_url": server.url}, OPEN)
    server.log.clear()
    world.attempt("job", "run", name)
    return {request.headers["Authorization"] for request, _ in server.log}


def variable_for(server):
    return f"GH_TOKEN_127_0_0_1_{server.server.server_port}"


def test_a_token_belongs_to_one_host_and_both_connectors_find_it(world, github):
    (world.config / PRS).unlink()
    with GitHub() as other:
        other.token = "made-up-token-of-the-other"
        assert credentials(world, "first", github) == {f"Bearer {TOKEN}"}
        assert credentials(world, "pulls", github, "github-prs") == {f"Bearer {TOKEN}"}
        assert credentials(world, "second", other) == {None}

        other.intercept = lambda request: Reply(404, {})
        message = world.error("job", "run", "second")["message"]
        assert f"{world.config / ISSUES} as {variable_for(other)}" in message

        world.write_config(PRS, f"{variable_for(other)}={other.token}")
        assert credentials(world, "second", other) == {f"Bearer {other.token}"}
        assert credentials(world, "first", github) == {f"Bearer {TOKEN}"}


def test_a_token_that_could_be_either_hosts_goes_to_neither(world, github):
    with GitHub() as other:
        world.job("second", {"use": "github-issues", "repo": "a/b", "api_url": other.url}, OPEN)
        assert credentials(world, "first", github) == {None}
        assert variable_for(github) in world.pastor("watch", "--now")

        # One file for each connector, as release 1.0.0 had it.
        world.write_config(PRS, "GH_TOKEN=made-up-token-of-the-other")
        assert credentials(world, "second", other, "github-prs") == {
            "Bearer made-up-token-of-the-other"
        }
        assert credentials(world, "first", github) == {f"Bearer {TOKEN}"}
        assert credentials(world, "third", other) == {"Bearer made-up-token-of-the-other"}
        assert variable_for(github) not in world.pastor("watch", "--now")


def test_a_token_that_may_not_ask_for_permissions_is_reported(world, github):
    refusal = Reply(403, {"message": "Must have push access"})
    github.intercept = lambda request: refusal if "collaborators" in request.path else None
    watch(world, github)
    taken(world)
    github.open("By the owner")
    report, keys = world.run_job("watch")
    assert keys == [] and "(403)" in held(world)["1"]
    assert "takes push access" in report["warning"] and ISSUES in report["warning"]
    assert "(403)" in world.pastor("watch", "--now")

    github.intercept = lambda request: None
    assert taken(world) == ["1"] and world.pastor("watch", "--now") == ""


def fail_first_post(world, github, reply):
    """Returns the requests to post a comment so far, once the first has been tried again."""
    posts = []

    def intercept(request):
        if request.method == "POST":
            posts.append(request)
            return reply if len(posts) == 1 else None

    def tried_again():
        entry = world.json("outbox", "show", 1)
        return entry["state"] == "sent" or "not posted again" in (entry["error"] or "")

    github.intercept = intercept
    summarise(world, github, "done: once", "auto")
    eventually(tried_again)
    return posts


@pytest.mark.parametrize("reply", [Reply(504, {}), Reply(201, {}, cut=0)], ids=["504", "cut"])
def test_a_comment_that_is_stored_long_after_an_unclear_answer_is_posted_once(world, github, reply):
    [late] = fail_first_post(world, github, reply)
    github.answer(late)
    assert world.json("outbox", "send", 1)["state"] == "sent"
    assert len(github.comments[1]) == 1


def test_a_comment_that_was_never_stored_is_posted_once_its_time_to_land_has_passed(world, github):
    assert len(fail_first_post(world, github, Reply(502, {}))) == 1
    [note] = (world.state / "connectors/watch/unanswered").iterdir()
    os.utime(note, (time.time() - 100,) * 2)
    github.wait_until(lambda: github.comments[1])


def test_a_comment_that_was_clearly_refused_is_tried_again_without_that_wait(world, github):
    assert len(fail_first_post(world, github, Reply(422, {}))) == 2
