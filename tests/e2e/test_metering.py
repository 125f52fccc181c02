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
DESK = 'machine = [{ name = "desk", local = true }]'
ONE_HOUR, OPUS = "ephemeral_1h_input_tokens", "claude-opus-4-5"


@pytest.fixture
def provider(world):
    """Gives `reply` to each request, once `before_reply` has returned."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            server.requests += 1
            server.before_reply()
            self.send_response(200)
            self.send_header("Content-Type", server.content_type)
            self.end_headers()
            self.wfile.write(server.reply.encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.before_reply = 0, lambda: None
    server.reply, server.content_type = json.dumps(USAGE), "application/json"
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    configure(world, url=server.url)
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("limit", ["budget", "daily_budget"])
def test_requests_at_once_pass_a_budget_by_one_reply_at_most(world, provider, limit):
    world.configure(flock=f'flock = [{{ name = "f", default = true, {limit} = 1 }}]\n' + DESK)
    (world.home / "flood.py").write_text(
        f"""if True:
        import http.client, os
        host, key = os.environ["OPENAI_BASE_URL"][7:-3], os.environ["OPENAI_API_KEY"]
        calls = [http.client.HTTPConnection(host) for _ in range(20)]
        for call in calls:
            call.request("POST", "/v1/chat/completions", {json.dumps(DEAR)!r}, {{"x-api-key": key}})
        # The head has read them all once it has answered a later one.
        last = http.client.HTTPConnection(host)
        last.request("GET", "/v1/files", None, {{"x-api-key": key}})
        print("sent", last.getresponse().status, flush=True)
        [call.getresponse().read() for call in calls]
        """
    )
    all_sent = threading.Event()
    provider.before_reply = lambda: all_sent.wait(PATIENCE)
    task = world.start("python3 ~/flood.py", "--agent", "script")
    world.output(task, "sent")
    all_sent.set()

    ended = world.finish(task)
    assert (provider.requests, ended["state"]) == (1, "failed")
    assert ended["usage"]["cost_usd"] == pytest.approx(1.5, abs=0.001)


def test_requests_that_fit_are_in_flight_together(world, provider):
    provider.before_reply = threading.Barrier(6, timeout=PATIENCE / 2).wait
    task = run(world, (post(DEAR).strip() + " &\n") * 6 + "wait")
    assert task["usage"]["turns"] == 6


@pytest.mark.parametrize("content_type", ["text/plain", "Text/Event-Stream"])
def test_a_stream_is_metered_whatever_its_content_type(world, provider, content_type):
    provider.content_type = content_type
    provider.reply = f"data: {json.dumps(USAGE)}\n\ndata: [DONE]\n\n"
    assert run(world, post(ASK))["usage"]["cost_usd"] == pytest.approx(1.5, abs=0.001)


def test_each_way_of_stating_a_cost_is_booked(world, provider):
    million = 1_000_000
    for usage, dollars in (
        ({"cache_creation_input_tokens": million, "cache_creation": {ONE_HOUR: million}}, 6),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
        ({"iterations": [{"type": "advisor_message", "model": OPUS, "input_tokens": million}]}, 5),
        ({"prompt_tokens": million, "cache_creation_input_tokens": million}, 3.75),
    ):
        provider.reply = json.dumps({"model": "claude-sonnet-4-5", "usage": usage})
        assert run(world, post(ASK))["usage"]["cost_usd"] == pytest.approx(dollars, abs=0.001)


def test_cache_reads_of_a_model_with_no_price_count(world, provider):
    provider.reply = json.dumps({"usage": {"cache_read_input_tokens": 2_000_000}})
    task = run(world, post({**ASK, "model": "new"}) * 2, "--budget", "1")
    assert (provider.requests, task["state"]) == (1, "failed")


def test_a_reply_of_countless_values_is_booked_in_bounded_memory(world, provider):
    provider.reply = '{"choices":[' + "{}," * 3_000_000 + "{}]," + json.dumps(USAGE)[1:]
    task = run(world, post(ASK).strip() + " >/dev/null")
    assert task["usage"]["output_tokens"] == 50_000
    if not SANITIZED:
        peak = process_file(world.head_pid(), "status").split("VmHWM:")[1].split()[0]
        assert int(peak) < 150_000


def test_a_shell_at_the_provider_is_refused_under_rules(world, provider):
    tool = {"type": "shell", "environment": {"type": "container_auto"}}
    script = post({"input": [], "tools": [tool]}, "/responses")
    assert run(world, script, "--deny", "Bash(nc:*)")["statuses"] == ["403"]
    assert run(world, script)["statuses"] == ["200"]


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
