"""How a real agent's round ends when it needs a person, money or a login."""

import json
import socket

import pytest

from agents import AGENTS, Claude, Codex, Gemini, OpenCode, set_up, write
from commands import APP
from helpers import run

SPEND_LIMIT = {
    "status": 400,
    "error": {
        "type": "invalid_request_error",
        "message": "You have reached your specified API usage limits.",
    },
}
NO_CREDITS = {"status": 400, "error": {"message": "Your workspace is out of credits."}}


def state_after(world, *flags):
    """Of a new task, once its first round is over."""
    task = world.start("Do the work", *APP, *flags)
    ends = ("task.waiting", "task.failed", "task.done", "task.blocked")
    world.follow(
        ["events", "--json", "--task", task], lambda line: json.loads(line)["type"] in ends
    )
    return world.task(task)


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_a_question_with_a_sentence_after_it_needs_a_person(world, agent):
    set_up(world, agent)
    world.model.script([{"text": "Should I drop the column? I will hold off until then."}])
    assert state_after(world)["state"] == "blocked"


def test_an_agent_that_waits_and_cannot_be_sent_on_needs_a_person(world):
    set_up(world, OpenCode())
    world.model.script([{"text": "I'll wait for the build."}])
    assert state_after(world)["state"] == "blocked"


@pytest.mark.parametrize(
    "agent, gateway, failure",
    [
        (Claude(), False, SPEND_LIMIT),
        (Claude(), True, SPEND_LIMIT),
        (Claude(), False, {"status": 529}),
        (Claude(), True, {"status": 529}),
        (Codex(), False, NO_CREDITS),
        (OpenCode(), False, {"status": 529, "headers": {"retry-after-ms": "10"}}),
    ],
    ids=["spend", "spend-gateway", "529", "529-gateway", "credits", "529-opencode"],
)
def test_an_account_that_cannot_serve_is_held(world, agent, gateway, failure):
    set_up(world, agent, gateway)
    world.model.script([{"fail": failure}])
    assert state_after(world)["state"] == "waiting"
    assert len(world.json("account", "list")) > 0 and world.event("account.held")


def test_an_overload_that_passes_holds_nothing(world):
    set_up(world, Claude())
    world.model.script([{"fail": {"status": 529, "times": 2}}])
    assert state_after(world)["state"] == "done"


@pytest.fixture
def box(world):
    """Its agents know where the model is, and have no login yet."""
    box = world.one_machine(
        pastor=f'[defaults]\nsandbox.network = ["{world.model.url.removeprefix("http://")}"]'
    )
    box.install_claude()
    box.repo = box.clone()
    box.add_to_login(
        f"export ANTHROPIC_BASE_URL={world.model.url} GOOGLE_GEMINI_BASE_URL={world.model.url}"
    )
    world.pastor("trust", "add", "box", "~/src/app")
    return box


def subscribe(box, token, expiry):
    """As Claude stores a login: by a rename."""
    login = {"accessToken": token, "refreshToken": token, "expiresAt": expiry}
    write(box.home / ".claude/draft", {"claudeAiOauth": {**login, "scopes": ["user:inference"]}})
    (box.home / ".claude/draft").replace(box.home / ".claude/.credentials.json")


def credentials(world):
    return [entry["credential"].split()[-1] for entry in world.model.log("request")]


SANDBOX = ("--isolation", "sandbox", "--profile", "develop")


def test_an_expired_login_holds_the_account(world, box):
    subscribe(box, "", 0)  # What a refresh that was refused leaves.
    task = state_after(world)
    assert task["state"] == "waiting" and "claude auth login" in task["error"]

    subscribe(box, "renewed", 4e12)
    world.pastor("account", "release", "claude@box")
    assert world.finish(task["id"])["state"] == "done"


def test_a_sandbox_follows_a_login_that_is_refreshed_outside(world, box):
    subscribe(box, "before", 4e12)
    world.model.script([{"shell": "ls"}])
    task = world.start("Do the work", *APP, *SANDBOX, "--approvals", "all")
    world.event("task.blocked", task)
    subscribe(box, "after", 5e12)
    world.pastor("task", "approve", task)

    assert world.finish(task)["state"] == "done"
    assert credentials(world) == ["before", "after"]


def test_the_users_settings_reach_a_sandbox(world, box):
    settings = {
        "env": {"ANTHROPIC_AUTH_TOKEN": "stored"},
        "permissions": {"deny": ["Bash(touch:*)"]},
    }
    write(box.home / ".claude/settings.json", settings)
    world.model.script([{"shell": "touch denied"}, {"shell": "echo x > allowed"}])
    task = state_after(world, *SANDBOX)

    assert set(credentials(world)) == {"stored"}
    diff = world.pastor("task", "diff", task["id"])
    assert "allowed" in diff and "denied" not in diff


def test_a_console_login_works_in_a_sandbox(world, box):
    write(box.home / ".claude.json", {"primaryApiKey": "from-the-console", "note": "crown jewels"})
    world.model.script([{"shell": "cat $CLAUDE_CONFIG_DIR/.claude.json"}])
    assert state_after(world, *SANDBOX)["state"] == "done"
    assert set(credentials(world)) == {"from-the-console"}
    assert world.model.heard("primaryApiKey") and not world.model.heard("crown jewels")


STORE_GEMINI_KEY = """
const crypto = require("crypto"), [host, text] = process.argv.slice(1);
const key = crypto.scryptSync("gemini-cli-oauth", `${host}-user-gemini-cli`, 32);
const iv = crypto.randomBytes(12), cipher = crypto.createCipheriv("aes-256-gcm", key, iv);
const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
process.stdout.write([iv, cipher.getAuthTag(), sealed].map((b) => b.toString("hex")).join(":"));
"""


def test_geminis_stored_key_works_in_a_sandbox_or_doctor_says_why_not(world, box):
    def gemini_by_doctor():
        [machine] = json.loads(world.attempt("doctor", "--json").stdout)["machines"]
        return next(check for check in machine["checks"] if check["subject"] == "gemini")

    host = world.model.url.removeprefix("http://")
    world.configure(
        f'[defaults]\nagent = "gemini"\nisolation = "sandbox"\nsandbox.network = ["{host}"]'
    )
    own = box.home / ".gemini"
    write(own / "settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
    assert "keyring" in json.dumps(gemini_by_doctor())

    entry = {"serverName": "default-api-key", "token": {"accessToken": "stored", "tokenType": "x"}}
    text = json.dumps({"gemini-cli-api-key": {"default-api-key": json.dumps(entry)}})
    write(
        own / "gemini-credentials.json",
        run("node", "-e", STORE_GEMINI_KEY, socket.gethostname(), text),
    )
    assert gemini_by_doctor()["result"] == "ok"
    assert state_after(world, f"--agent-arg=--model={Gemini.model}")["state"] == "done"
    assert set(credentials(world)) == {"stored"}


def test_webfetch_in_a_sandbox_asks_only_the_page(world):
    set_up(world, Claude(), gateway=True)
    fetch = {"tool": "WebFetch", "input": {"url": "https://docs.example.com/", "prompt": "Read"}}
    world.model.script([fetch])
    task = state_after(world, *SANDBOX, "--allow", "WebFetch")

    trail = world.pastor("audit", "--task", task["id"], "--json")
    assert "docs.example.com:443" in trail and "api.anthropic.com" not in trail
