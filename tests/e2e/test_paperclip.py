"""The paperclip connector, against the mock and, with WITH_PAPERCLIP=1, the real server."""

import os
import subprocess
import uuid

import pytest

from helpers import answers, eventually, http
from mock_paperclip import Paperclip
from procfs import descendants, kill

ME = "local-board"


@pytest.fixture(params=["mock", "real"])
def url(request, tmp_path_factory):
    if request.param == "mock":
        with Paperclip() as server:
            yield server.url
        return
    if not (prefix := os.environ.get("PAPERCLIP")):
        pytest.skip("the real server takes minutes to install; set WITH_PAPERCLIP=1")
    home = tmp_path_factory.mktemp("paperclip")
    env = {
        "HOME": str(home),
        "PATH": f"{prefix}/bin:{prefix}/node_modules/.bin:/usr/bin:/bin",
        "DO_NOT_TRACK": "1",
    }
    server = subprocess.Popen(
        ["paperclipai", "onboard", "--yes", "--no-install-service", "--bind", "loopback"],
        env=env,
        cwd=home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )
    eventually(lambda: answers("http://127.0.0.1:3100/api/health"))
    yield "http://127.0.0.1:3100"
    kill(server.pid, *descendants(server.pid))


def test_tasks_are_listed_claimed_and_handed_back(world, url):
    company = http("POST", f"{url}/api/companies", {"name": "Acme"})["id"]

    def create(title, **fields):
        body = {"title": title, "status": "todo", "assigneeUserId": ME, **fields}
        return http("POST", f"{url}/api/companies/{company}/issues", body)["id"]

    def look(issue):
        comments = http("GET", f"{url}/api/issues/{issue}/comments?order=asc")
        return http("GET", f"{url}/api/issues/{issue}")["status"], [c["body"] for c in comments]

    def configure(**keys):
        gate_then_report = (
            f"{gate.wait}; printf %s {{{{ item.body }}}} | wc -c; test {{{{ item.title }}}} = good"
        )
        world.job(
            "board",
            {"use": "paperclip", "api_url": url, "company": company, "comment": "auto", **keys},
            {"agent": "shell", "prompt": gate_then_report, "max_tasks_per_run": 1},
        )

    def take_one():
        [task] = world.run_job("board")[0]["tasks"]
        return task

    def delivered():
        eventually(lambda: world.json("outbox", "list") == [])

    gate = world.gate()
    configure(company=str(uuid.uuid4()))
    assert "404" in world.error("job", "run", "board")["message"]
    configure()
    good, nobodys = create("good", description="x" * 3000), create("nobody's", assigneeUserId=None)
    task = take_one()
    assert look(good)[0] == "in_progress" and look(nobodys)[0] == "todo"
    gate.open()
    world.finish(task)
    delivered()
    status, (claim, comment) = look(good)
    assert status == "in_review" and "pastor-claim" in claim and "ended as **done**" in comment
    assert world.read(task) == "3000\n"

    # Two are listed and one is deferred; a rival claims that one before the next run.
    pair = [create("one"), create("another")]
    task = take_one()
    [mine], [theirs] = (
        [i for i in pair if look(i)[0] == status] for status in ("in_progress", "todo")
    )
    http(
        "PATCH",
        f"{url}/api/issues/{theirs}",
        {"status": "in_progress", "comment": "<!-- pastor-claim 0 rival -->"},
    )
    assert world.run_job("board")[0]["tasks"] == []
    gate.open()
    assert world.finish(task)["state"] == "failed"
    delivered()
    assert (look(mine)[0], look(theirs)[0]) == ("in_review", "in_progress")

    configure(unassigned=True)
    task = take_one()
    assert look(nobodys)[0] == "in_progress"
    world.pastor("job", "forget", "board", world.task(task)["item"]["key"])
    again = take_one()  # As after a crash between claim and task: the claim is recognised.
    assert len(look(nobodys)[1]) == 1
    world.pastor("task", "close", task, again)
    delivered()
    assert look(nobodys)[0] == "todo"

    world.write_config("connectors/paperclip/.env", "PAPERCLIP_API_KEY=revoked\n")
    assert "PAPERCLIP_API_KEY" in world.error("job", "run", "board")["message"]
