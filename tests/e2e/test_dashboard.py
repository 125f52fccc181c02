"""The dashboard's lists, forms and banner, in a real Chromium."""

import os
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from commands import APP
from helpers import eventually
from json_server import Reply

MARKUP = "<img src=x onerror=document.title='owned'><b>bold</b>"


def test_a_task_is_started_watched_stopped_and_retried_by_keyboard(world, page):
    page.open(world)
    page.shows("connected", "#machines")
    assert "#" not in page.driver.current_url
    page.press("n")
    page.shows("shell", "#start")
    page.press("printf 'first\\r\\n'; read line; echo got $line; exit 3", Keys.TAB * 4, "shell")
    page.control("Start", "#start")
    page.press(Keys.TAB * 4, Keys.ENTER)
    page.shows("first", "#pane")
    assert page.text("#pane") == "first"
    page.control("Send")
    page.press(Keys.TAB * 2, "a word", Keys.TAB, Keys.ENTER)
    page.shows("got a word", "#pane")

    page.click("Retry")
    page.shows("t-2", "#task-title")
    page.click("Stop")
    page.click("Stop it", "#ask")
    page.shows("closed", "#task-title")
    assert page.evaluate("document.activeElement.closest('main') !== null")
    page.press("h")
    page.shows("t-1", "#timeline")
    page.press("j", "j", Keys.ENTER)
    page.shows("failed", "#task-title")

    world.attempt("task", "wait", world.shell("# Pack the crate\necho no room left; exit 3"))
    page.driver.back()
    page.shows("no room left", "#needs")
    assert "Pack the crate" in page.text("#needs") and "exit 3" in page.text("#needs")
    page.press("o")
    page.shows("Outbox", "main")


def test_old_tasks_are_found_paged_and_reached_by_their_address(world, page):
    box = world.one_machine("max_agents = 8")
    box.clone()
    world.attempt(
        "task", "wait", world.shell("mkdir zoo; touch zoo/walrus.txt", *APP, "--worktree")
    )
    lines = "".join(f"echo step{number}\n" for number in range(2, 81))
    world.pastor("task", "run", "--agent", "shell", "--batch", "-", "--wait", input=lines)
    page.open(world)
    page.shows("55 older outcomes")
    page.control("Dismiss", "#inbox")
    page.double_click("Dismiss these", "main", lambda: "of 55" in page.text("#inbox-count"))
    assert len(world.json("inbox")) == 55

    world.pastor("inbox", "dismiss", "--all")
    page.click("All 80 tasks")
    page.click("There are older tasks")
    page.shows("step5", "#found")
    assert page.count("#found li") == 30 and "older" not in page.text("#paging")
    page.type("[name=grep]", "step5")
    page.until(lambda: page.count("#found li") == 1)
    page.click("t-5", "#found")
    page.shows("step5", "#pane")
    page.driver.refresh()
    page.shows("t-5", "#task-title")
    page.driver.back()
    page.until(lambda: page.count("#found li") == 1 and page.of("[name=grep]", "value") == "step5")

    for query in ("show=unkept", "grep=zoo/walrus.txt&repo=app&since=12h&state=done"):
        page.go(f"/tasks?{query}")
        page.shows("change to keep or discard", "#found")
        assert page.count("#found li") == 1
    assert page.barriers() == []
    page.go("/tasks/999")
    page.shows("there is no task t-999", "#warnings")


def test_requests_stay_text_keep_their_buttons_in_view_and_are_answered_once(world, page):
    world.one_machine("max_agents = 3").clone()
    page.open(world)
    ask = (*APP, "--worktree", "--ask", "Bash(touch:*)")
    long = f'touch -c "{MARKUP}\u202e" ' + "long " * 700 + "tail"
    world.event("task.blocked", world.shell(f"# {MARKUP}\n{long}", *ask))
    second = world.shell("touch one & touch two; wait", *ask)
    page.until(lambda: page.driver.title == "(3) pastor")
    assert "long tail" in page.text("#approvals") and "\u202e" not in page.text()
    assert page.count("b, img[src=x]") == 0 and page.is_in_view("#approvals .primary")
    assert page.barriers() == []

    page.double_click("Refuse", "#approvals", lambda: page.count("#approvals li") == 2)
    assert [request["task"] for request in world.json("approvals")] == [second, second]
    page.click(f"t-{second}", "#approvals")
    page.until(lambda: page.count("#task-approvals li") == 2)
    page.double_click("Approve", "#task", lambda: page.count("#task-approvals li") == 1)
    assert len(world.json("approvals")) == 1
    page.click("Approve", "#task")
    page.shows("done", "#task-title")
    assert page.evaluate("document.activeElement.closest('#task') !== null")

    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    assert len(page.complaints()) == 1


def test_a_lost_answer_starts_nothing_twice_and_loses_no_other_prompt(world, page):
    world.configure('[defaults]\nagent = "shell"')
    page.open(world)
    page.click("New task", "header")
    page.lose(task_run="answer")
    page.type("#start textarea", "echo one")
    for _ in range(2):
        page.click("Start", "#start")
        page.shows("may or may not", "#start")
    page.control("Start", "#start")
    assert len(world.json("task", "list")) == 1

    page.type("#start textarea", "echo two")
    page.driver.refresh()
    page.click("New task", "header")
    page.click("Start", "#start")
    page.shows("t-2 echo two", "#task-title")


def test_jobs_the_outbox_and_spend_fit_a_phone_in_the_dark(world, page, github):
    world.one_machine()
    github.open(MARKUP + "x" * 300)
    source = {"use": "github-issues", "repo": "owner/app", "api_url": github.url}
    dispatch = {"prompt": "true", "agent": "shell", "backfill": "9000d"}
    world.job("issues", {**source, "comment": "review"}, dispatch, 'cron = "0 3 * * *"')
    world.write_config("jobs/typo.toml", "evry = 1")
    world.shell("read _", "--isolation", "sandbox")
    page.open(world)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.look(360, 740, "dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

    page.shows("of 512M", "#sandboxes")
    page.shows("broken", "#jobs")
    page.click("Run", "#jobs")
    page.shows("made 1 task", "#notices")
    assert "1 tasks" not in page.text() and "disabled" not in page.text()
    page.shows("awaits your review", "#needs")
    for name in ("Overview", "Tasks", "Spend", "Outbox"):
        page.click(name, "#pages")
        assert page.barriers() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    [entry] = world.json("outbox", "list")
    assert page.text("#outbox .to") == f"To {entry['to']}" and "owner/app" in entry["to"]
    assert page.of("#outbox .to", "scrollWidth") <= page.of("#outbox .to", "clientWidth")
    page.click("Drop", "#outbox")
    page.shows("cannot be brought back", "#ask")
    page.click("Cancel", "#ask")
    assert world.json("outbox", "list")[0]["state"] == "review"

    # The page asks before a drop. Meanwhile the comment is sent, and the server is slow.
    gate = world.gate()

    def slowly(request):
        if request.method == "POST" and request.path.endswith("/comments"):
            os.read(gate.descriptor, 1)
            return Reply(201, {"id": 1})

    github.intercept = slowly
    page.click("Drop", "#outbox")
    world.background("outbox", "send", entry["id"])
    eventually(lambda: world.json("outbox", "list")[0]["sending"])
    page.click("Drop it", "#ask")
    eventually(lambda: world.json("outbox", "list") == [])
    gate.open()
    page.shows("was on its way, and has been sent", "#ask")
    assert world.json("outbox", "show", entry["id"])["state"] == "sent"


def test_a_time_gets_its_date_once_the_day_is_over(world, page):
    world.attempt("task", "wait", world.shell("true"))
    page.open(world)
    page.shows("t-1", "#inbox")
    today = page.text("#inbox .quiet")
    page.evaluate(
        """void (window.Date = class extends Date {
            constructor(...given) { super(...(given.length ? given : [Date.now() + 86_400_000])); }
        })"""
    )
    page.until(lambda: len(page.text("#inbox .quiet")) > len(today))


def test_the_banner_names_the_cause_and_a_stopped_head_stays_stopped(world, page):
    world.shell("read _")
    page.open(world, "/tasks/1")
    page.click("Stop")
    head = world.head_pid()
    os.kill(head, signal.SIGSTOP)
    try:
        page.shows("The head does not answer", "#outage")
        assert page.is_in_view("#outage")
    finally:
        os.kill(head, signal.SIGCONT)
    page.until(lambda: page.of("#outage", "hidden"))

    for end in (lambda: os.kill(head, signal.SIGKILL), lambda: world.pastor("serve", "stop")):
        end()
        page.shows("The head is not running", "#outage")
        assert "pid" not in world.attempt("serve", "status").stdout
        world.pastor("serve")
        page.until(lambda: page.of("#outage", "hidden"))

    page.evaluate("localStorage.clear()")
    page.shows("whole link", "#outage")
    page.server.kill()
    page.shows("no connection to `pastor ui`", "#outage")
