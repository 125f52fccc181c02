"""`pastor ui`, in a real Chromium and by plain HTTP."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.common.keys import Keys

from browser import Browser, serve_dashboard
from commands import APP
from helpers import eventually, git

MARKUP = "<img src=x onerror=document.title='owned'><b>bold</b>"


@pytest.fixture
def page(world):
    world.box = world.one_machine()
    browser = Browser(world)
    browser.driver.get(serve_dashboard(world))
    browser.shows("connected", "#machines")
    yield browser
    assert browser.complaints() == []


def test_only_its_own_page_with_the_secret_gets_in(world):
    link = urlsplit(serve_dashboard(world))
    good = {"Authorization": f"Bearer {link.fragment}", "Origin": f"http://{link.netloc}"}

    def ask(op="board", path="/api", method="POST", **changes):
        connection = http.client.HTTPConnection(link.netloc)
        connection.request(method, path, json.dumps({"op": op}), {**good, **changes})
        return connection.getresponse()

    assert "machines" in json.load(ask())["ok"]
    assert ask(Authorization="Bearer " + "0" * len(link.fragment)).status == 401
    assert ask(Authorization="").status == 401
    assert ask(Origin="http://localhost:1").status == ask(Origin="null").status == 403
    rebound = f"evil.example:{link.port}"
    assert ask(Host=rebound, Origin=f"http://{rebound}").status == 403
    assert ask("config.read").status == ask("trust.set").status == 403
    assert ask(path="/../pastor.db", method="GET").status == 404
    policy = ask(path="/", method="GET").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("203.0.113.7", link.port))

    with socket.create_connection(("127.0.0.1", link.port)) as garbage:
        garbage.sendall(b"\x16\x03\x01 not http\r\n\r\n")
        assert b" 400 " in garbage.recv(100)
    assert ask().status == 200


def test_a_task_is_started_watched_stopped_and_retried_by_keyboard(world, page):
    assert "#" not in page.driver.current_url
    page.press("n")
    page.shows("shell", "#start")
    page.press("echo first; read line; echo got $line; exit 1", Keys.TAB * 4, "shell")
    page.press(Keys.TAB * 4, Keys.ENTER)
    page.shows("first", "#pane")
    page.press(Keys.TAB * 2, "a word", Keys.ENTER)
    page.shows("got a word", "#pane")

    page.shows("Retry", "#task-actions")
    page.click("Retry", "#task")
    page.shows("t-2", "#task-title")
    page.click("Stop", "#task")
    page.driver.switch_to.alert.accept()
    page.shows("closed", "#task-title")
    page.press(Keys.ESCAPE, "j", "j", Keys.ENTER)
    page.shows("failed", "#task-title")
    assert [task["state"] for task in world.json("task", "list", "--all")] == ["closed", "failed"]


def test_an_approval_and_a_diff_arrive_by_push_and_stay_text(world, page):
    repo = world.box.clone()
    command = f'touch "{MARKUP.replace("/", "")}\u202e" ' + "long " * 100 + "tail"
    script = f'# {MARKUP}\necho "{MARKUP}" | tee page.html; {command}'
    task = world.shell(script, *APP, "--worktree", "--ask", "Bash(touch:*)")
    page.shows("long tail", "#approvals")
    assert "\u202e" not in page.text() and page.driver.title == "(1) pastor"
    page.shows("t-1", "#machines")

    def approved():
        page.evaluate("document.querySelector('#approvals .primary')?.click()")
        return world.json("approvals") == []

    eventually(approved)
    page.shows("4 files changed", "#inbox")
    page.click("t-1", "#inbox")
    page.shows(f"+{MARKUP}", "#diff")
    assert MARKUP in page.text("#pane") and MARKUP in page.text("#task-title")
    assert page.evaluate("document.querySelectorAll('b, img[src=x]').length") == 0
    page.click("Keep as a branch", "#task")
    page.shows("Kept as", "#task")
    assert git(repo, "show", f"pastor/t-{task}:page.html") == MARKUP

    other = world.shell("touch unwanted", *APP, "--worktree")
    page.press(Keys.ESCAPE)
    page.click(f"t-{other}", "#inbox")
    page.click("Discard", "#task")
    page.driver.switch_to.alert.accept()
    page.shows("workspace discarded", "#task")
    page.press(Keys.ESCAPE)
    page.shows(f"t-{world.shell('true')}", "#inbox")
    page.click("Dismiss these")
    eventually(lambda: world.json("inbox") == [])

    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    assert len(page.complaints()) == 1


def test_jobs_the_outbox_and_sandboxes_fit_a_phone_in_the_dark(world, page, github):
    github.open(MARKUP + "x" * 300)
    source = {"use": "github-issues", "repo": "owner/app", "api_url": github.url}
    dispatch = {"prompt": "true", "agent": "shell", "backfill": "9000d"}
    world.job("issues", {**source, "comment": "review"}, dispatch, 'cron = "0 3 * * *"')
    world.shell("read _", "--isolation", "sandbox")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.look(360, 740, "dark")

    page.shows("of 512M", "#sandboxes")
    page.shows("next ", "#jobs")
    page.click("Run", "#jobs")
    page.shows("review", "#outbox")
    page.shows("awaits your review", "#needs")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.click("Send", "#outbox")
    eventually(lambda: world.json("outbox", "list") == [])


def test_it_says_when_it_is_out_of_date(world):
    browser = Browser(world)
    browser.driver.get(serve_dashboard(world).split("#")[0])
    browser.shows("whole link", "#trouble")
    browser.driver.get(serve_dashboard(world))
    browser.shows("local", "#machines")
    world.children[-1].kill()
    browser.shows("out of date", "#trouble")
