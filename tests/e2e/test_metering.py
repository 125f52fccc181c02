"""What is reserved before a request is sent, and what is booked for its reply."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agents import Claude, Codex, Gemini, provider_table, set_up
from commands import APP
from helpers import PATIENCE
from procfs import process_file
from test_gateway import ASK, configure, post, run
from world import SANITIZED

# At $30 a million, $1.50.
USAGE = {"usage": {"prompt_tokens": 1, "completion_tokens": 50_000}}
DEAR = {**ASK, "max_tokens": 50_000}


@pytest.fixture
def provider(world):
    """Gives `reply` to each request, once `before_reply` has returned."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            server.before_reply()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(server.reply.encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.reply, server.before_reply = json.dumps(USAGE), lambda: None
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    configure(world, url=server.url)
    yield server
    server.shutdown()
    server.server_close()


def test_requests_that_fit_are_in_flight_together(world, provider):
    provider.before_reply = threading.Barrier(6, timeout=PATIENCE / 2).wait
    task = run(world, (post(DEAR).strip() + " &\n") * 6 + "wait")
    assert task["usage"]["turns"] == 6


def test_a_reply_of_countless_values_is_booked_in_bounded_memory(world, provider):
    provider.reply = '{"choices":[' + "{}," * 3_000_000 + "{}]," + json.dumps(USAGE)[1:]
    task = run(world, post(ASK).strip() + " >/dev/null")
    assert task["usage"]["output_tokens"] == 50_000
    if not SANITIZED:
        peak = process_file(world.head_pid(), "status").split("VmHWM:")[1].split()[0]
        assert int(peak) < 150_000


@pytest.mark.parametrize("agent", [Claude(), Codex(), Gemini()], ids=lambda a: a.name)
def test_each_agents_default_model_has_a_price(world, agent):
    set_up(world, agent, gateway=True)
    world.configure(
        provider_table(world.model.url, agent.api) + f'[agents.{agent.name}]\nprovider = "up"'
    )
    task = world.finish(world.start("Work", *APP, "--agent", agent.name, "--summary", "off"))
    assert task["usage"]["cost_usd"] > 0 and task["usage"]["unpriced_tokens"] == 0
    if agent.name == "codex":
        assert "x-openai-internal-codex-responses-lite" in world.model.log("request")[0]["headers"]


@pytest.mark.parametrize("flags", [[], ["--budget", "10"]], ids=["default", "set"])
def test_claude_keeps_its_replies_short_only_under_a_budget_that_was_set(world, flags):
    set_up(world, Claude(), gateway=True)
    world.configure(provider_table(world.model.url, "anthropic") + "[agents.claude]\nprovider='up'")
    world.finish(world.start("Work", *APP, "--summary", "off", *flags))
    assert (world.model.log("request")[0]["body"]["max_tokens"] == 32_000) == bool(flags)


def test_a_subscription_token_is_for_claude_alone(world):
    set_up(world, Claude(), gateway=True)
    key = 'key_command = "echo sk-ant-oat01-made-up"'
    configure(world, key, '[agents.claude]\nprovider = "up"', api="anthropic")
    script = post(ASK, token="$ANTHROPIC_API_KEY").replace(
        "$OPENAI_BASE_URL/chat/completions", "$ANTHROPIC_BASE_URL/v1/messages"
    )
    assert "for Claude Code alone" in run(world, script)["error"]
    assert world.model.log("request") == []

    assert world.finish(world.start("Work", *APP, "--summary", "off"))["state"] == "done"
    headers = world.model.log("request")[0]["headers"]
    assert headers["authorization"] == "Bearer sk-ant-oat01-made-up" and "x-api-key" not in headers
    assert "oauth-2025-04-20" in headers["anthropic-beta"].split(",")
