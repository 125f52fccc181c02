"""Notifications: by the real ntfy server, by a webhook and by a command."""

import json
import os
import sqlite3

import pytest

from commands import APP
from helpers import eventually, files_with
from json_server import JsonServer, Reply
from ntfy import NTFY, TOKENS, Ntfy

ASK = (*APP, "--ask", "Bash(touch:*)")


@pytest.fixture
def ntfy(world):
    if not os.path.exists(NTFY):
        pytest.skip("ntfy is installed with micromamba")
    server = Ntfy(world.folder)
    world.write_config(
        "connectors/notifier/.env", f"ME={TOKENS['me']}\nBUTTON={TOKENS['button']}\n"
    )
    yield server
    server.stop()


def table(ntfy, topic, button='button_token_env = "BUTTON"'):
    return (
        f'[notify.{topic}]\nntfy = "{ntfy.url}/{topic}"\nanswers = "answers"\ntoken_env = "ME"\n'
        f'gather = "0s"\non = ["approval"]\n{button}\n'
    )


def test_a_button_answers_one_request_through_restarts_and_only_behind_a_login(world, ntfy):
    box = world.one_machine(pastor=table(ntfy, "pastor") + table(ntfy, "open"))
    repo = box.clone()
    task = world.shell("# Grüße\ntouch first; touch second", *ASK)
    first = ntfy.message("pastor", "t-1 asks for approval: # Grüße")
    assert "touch first" in first["message"] and "~/src/app" in first["message"]
    assert TOKENS["me"] not in json.dumps(first)
    unguarded = ntfy.message("open", "t-1")
    assert "actions" not in unguarded and "anyone can read" in unguarded["message"]

    ntfy.stop()
    eventually(lambda: "buttons are not heard" in world.pastor("watch", "--now"))
    world.pastor("serve", "stop")
    ntfy.start()
    ntfy.press(first, "Approve")
    ntfy.press(first, "Approve")
    world.pastor("serve")
    world.event("task.blocked", task, 2)
    ntfy.press(first, "Refuse")
    assert "did nothing" in ntfy.message("pastor", "not answered by that button")["message"]
    assert [request["detail"] for request in world.json("approvals")] == ["touch second"]
    assert (repo / "first").exists() and "approved by notify.pastor" in world.pastor("audit")
    assert not files_with(TOKENS["me"], box.folder, world.state)


def test_the_test_says_what_would_keep_a_button_from_working(world, ntfy):
    for settings, why in (
        (table(ntfy, "open"), "anyone can read"),
        (table(ntfy, "pastor", button=""), "a button could not post"),
        (table(ntfy, "pastor").replace('"ME"', '"UNSET"'), "UNSET is not set"),
    ):
        world.configure(settings)
        assert why in world.error("notify", "test")["message"]
    assert world.json("outbox", "list") == []
    world.configure(table(ntfy, "pastor"))
    assert "pastor" in world.error("notify", "test", "pastro")["message"]
    world.pastor("notify", "test", "pastor")
    assert ntfy.message("pastor", "pastor can reach you")


def test_a_webhook_mentions_nobody_is_tried_again_and_keeps_its_address_secret(world):
    with JsonServer() as chat:
        world.env["CHAT"] = f"{chat.url}/services/s3cr3t"
        world.configure('[notify.chat]\nwebhook_env = "CHAT"\ngather = "0s"')
        chat.intercept = lambda request: Reply(500, {})
        world.attempt("task", "wait", world.shell("# <!channel> @everyone ```\necho $CHAT; exit 3"))
        entry = eventually(lambda: [one for one in world.json("outbox", "list") if one["error"]])[0]
        assert (
            "500" in entry["error"] and entry["to"] == "notify.chat" and "exit 3" in entry["body"]
        )
        chat.intercept = lambda request: None
        chat.wait_until(lambda: chat.log[-1][1] == 200)

    post = chat.log[-1][0].body
    assert "&lt;!channel&gt;" in post["text"] and not post["unfurl_links"]
    assert post["content"].count("```") == 2 and post["allowed_mentions"] == {"parse": []}
    assert not files_with("s3cr3t", world.state)


def test_a_command_gets_the_digest_that_fell_due_while_no_head_ran(world):
    told = world.folder / "told"
    script = f'{{ echo "$PASTOR_TITLE"; cat; }} > {told}.new; mv {told}.new {told}'
    world.configure(
        f'[notify.desk]\ncommand = {json.dumps(["sh", "-c", script])}\non = []\ndigest = "7:30"'
    )
    world.attempt("task", "wait", world.shell("# $(touch owned)"))
    world.pastor("serve", "stop")
    with sqlite3.connect(world.state / "pastor.db") as database:
        database.execute("UPDATE meta SET value = value - 86400000 WHERE key = 'last_digest.desk'")
    world.pastor("serve")
    eventually(told.exists)
    title, message = told.read_text().splitlines()
    assert title == "pastor: 0 blocked, 0 in trouble, 1 done"
    assert "t-1 done: # $(touch owned)" in json.loads(message)["text"]
