"""Providers, their keys, and what passes between a task and its model."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from agents import KEY, Claude, provider_table, set_up, write
from commands import APP
from helpers import eventually, files_with
from procfs import descendants, process_file
from world import ROOT

ASK = {"model": "gpt-5.5", "messages": [{"role": "user", "content": "Hello"}]}
TOOL = {"type": "function", "function": {"name": "bash"}}


def post(body, path="/chat/completions", token="$OPENAI_API_KEY"):
    """A command that prints the reply, and then its status on a line of its own."""
    return (
        f"curl -sS --path-as-is -w '\\n=%{{http_code}}\\n' -H \"Authorization: Bearer {token}\" "
        f"-d '{json.dumps(body)}' \"$OPENAI_BASE_URL{path}\"\n"
    )


def configure(world, key='key_env = "PROVIDER_KEY"', more="", url=None, api="openai"):
    world.env["PROVIDER_KEY"] = KEY
    world.configure(
        provider_table(url or world.model.url, api, key)
        + f'[agents.script]\nkind = "shell"\nprovider = "up"\n{more}'
    )


@pytest.fixture
def box(world):
    box = world.one_machine()
    configure(world)
    return box


def run(world, script, *flags):
    task = world.finish(world.start(script, "--agent", "script", *flags))
    task["statuses"] = [line[1:] for line in world.read(task["id"]).split() if line[0] == "="]
    return task


def test_the_key_never_reaches_the_machine_and_the_token_dies_with_the_task(world):
    box = set_up(world, Claude(), gateway=True)
    wire = world.folder / "wire"
    tapped = f"tee {wire} | ssh -F {world.ssh_config} box sh"
    world.configure(flock=f'[[machine]]\nname = "box"\ncommand = ["sh", "-c", "{tapped}"]')
    gate = world.gate()
    world.model.script([{"shell": f"env > env; {gate.wait}"}])
    task = world.start("Work", *APP, "--profile", "develop")
    eventually(lambda: (box.repo / "env").exists() and "PWD" in (box.repo / "env").read_text())

    def holders(text):
        found = set(files_with(text, box.folder))
        found |= {"wire"} if text.encode() in wire.read_bytes() else set()
        tree = [pid for keeper in box.keepers() for pid in (keeper, *descendants(keeper))]
        for pid in tree + descendants(box.sshd.pid):
            found |= {name for name in ("environ", "cmdline") if text in process_file(pid, name)}
        return found

    seen = dict(
        line.split("=", 1) for line in (box.repo / "env").read_text().splitlines() if "=" in line
    )
    token = seen["ANTHROPIC_AUTH_TOKEN"]
    assert holders(token) >= {"wire", "env", "environ"}, "the search finds what is there"
    assert holders(KEY) == set()
    gate.open()
    assert world.finish(task)["state"] == "done"
    assert holders(KEY) == set()
    assert files_with(KEY, world.state) == []
    assert {entry["credential"] for entry in world.model.log("request")} == {KEY}

    with pytest.raises(subprocess.CalledProcessError):
        subprocess.run(["curl", "-s", seen["ANTHROPIC_BASE_URL"]], check=True)
    configure(world)
    assert run(world, post(ASK, token=token) + post(ASK))["statuses"] == ["401", "200"]


def test_a_token_is_dead_on_the_head_even_if_its_machine_runs_on(world, box):
    gate = world.gate()
    write(
        box.home / "late.py",
        f"""if True:
        import http.client, os
        host, key = os.environ["OPENAI_BASE_URL"][7:-3], os.environ["OPENAI_API_KEY"]
        early, late = http.client.HTTPConnection(host), http.client.HTTPConnection(host)
        late.connect()
        for connection, report in ((early, "/dev/stdout"), (late, "late")):
            connection.request("POST", "/v1/responses", '{{"input": []}}', {{"x-api-key": key}})
            print(f"={{connection.getresponse().status}}", file=open(report, "w"), flush=True)
            os.system("{gate.wait}")
        """,
    )
    task = world.start("cd; python3 late.py", "--agent", "script")
    world.output(task, "=200")

    [keeper] = box.keepers()
    os.kill(keeper, signal.SIGSTOP)
    world.pastor("task", "close", task)
    gate.open()
    eventually(lambda: (box.home / "late").exists() and (box.home / "late").read_text())
    os.kill(keeper, signal.SIGCONT)
    assert (box.home / "late").read_text() == "=401\n" and len(world.model.log("request")) == 1


def test_a_task_on_the_heads_own_computer_does_not_inherit_the_key(world):
    world.configure("", '[[machine]]\nname = "desk"\nlocal = true')
    world.env.update(SESAME=KEY, OTHER="inherited")
    assert KEY in world.read(world.finish(world.shell("echo $SESAME"))["id"])

    configure(world, 'key_env = "SESAME"')
    assert "(none) inherited" in world.read(run(world, "echo ${SESAME:-(none)} $OTHER")["id"])


def test_a_sandbox_reaches_the_gateway_when_loopback_goes_by_its_proxy(world, box):
    configure(world, more='[defaults.sandbox]\nnetwork = ["127.0.0.1:9"]')
    assert run(world, post(ASK), "--isolation", "sandbox")["statuses"] == ["200"]


def test_large_requests_and_replies_arrive_whole(world, box):
    text = "A line with \x1b, \x1bn and 🐑.\n" * 200_000
    world.model.script([{"text": text}])
    body = {**ASK, "tools": [TOOL], "messages": [{"role": "user", "content": text}]}
    write(box.home / "body", json.dumps(body, ensure_ascii=False))
    write(box.home / "huge", " " * (33 << 20))
    write(box.home / "many", {"tools": [0] * 400_000})
    curl = 'curl -sS -H "x-api-key: $OPENAI_API_KEY" $OPENAI_BASE_URL/chat/completions -d'
    task = run(world, f"cd; {curl} @body > reply; {curl} @huge; {curl} @many")
    assert "at most 300000 values" in world.read(task["id"])

    assert world.model.log("request")[0]["prompt"] == text
    assert json.loads((box.home / "reply").read_text())["choices"][0]["message"]["content"] == text
    assert len(world.model.log("request")) == 1 and task["usage"]["turns"] == 1


def test_a_request_waits_while_the_link_is_down(world, box):
    gate = world.gate()
    task = world.start(f"echo ready; {gate.wait}\n{post(ASK)}", "--agent", "script")
    world.output(task, "ready")
    box.stop()
    world.event("machine.lost")
    gate.open()
    [keeper] = box.keepers()
    eventually(lambda: "curl\n" in [process_file(pid, "comm") for pid in descendants(keeper)])
    assert world.model.log("request") == []

    box.start()
    assert world.finish(task)["state"] == "done" and "=200" in world.read(task)


def test_an_agent_that_gives_up_while_the_link_is_down_resumes(world):
    box = set_up(world, Claude(), gateway=True)
    box.add_to_login("export CLAUDE_CODE_MAX_RETRIES=0 API_TIMEOUT_MS=2000")
    gate = world.gate()
    world.model.script([{"shell": f"touch began; {gate.wait}"}])
    task = world.start("Work", *APP, "--profile", "develop")
    eventually((box.repo / "began").exists)
    box.stop()
    gate.open()
    eventually(lambda: box.keepers() == [])

    box.start()
    assert "link was down" in world.event("task.waiting", task)["task"]["error"]
    ended = world.finish(task)
    assert (ended["state"], ended["round"]) == ("done", 2)
    assert [entry["step"] for entry in world.model.log("request")][:2] == [0, 1]


def test_a_refused_key_holds_the_provider_and_is_not_quoted(world, box):
    refusal = {"status": 401, "error": {"message": f"Incorrect API key: {KEY}"}}
    world.model.script([{"fail": refusal}])
    run(world, post({**ASK, "tools": [TOOL]}).strip() + " > ~/reply")

    assert "Incorrect API key: [redacted:key]" in (box.home / "reply").read_text()
    assert "export PROVIDER_KEY" in world.pastor("status") and KEY not in world.pastor("status")
    waiting = world.start(post(ASK), "--agent", "script")
    assert "account up is held" in world.task(waiting)["why"]
    assert world.finish(world.shell("true"))["state"] == "done"

    world.pastor("serve", "stop")  # The hold outlives the head.
    assert world.json("account", "list")[0]["held_for"] == "login"
    world.pastor("account", "release", "up")
    assert world.finish(waiting)["state"] == "done"


def test_a_key_command_that_fails_is_named(world, box):
    configure(world, 'key_command = ["sh", "-c", "echo the vault is sealed >&2; exit 1"]')
    assert run(world, post(ASK))["statuses"] == ["401"]
    assert "key_command failed: the vault is sealed" in world.pastor("account", "list")


def test_a_provider_that_is_down_is_named(world, box):
    configure(world, url="http://127.0.0.1:9")
    task = run(world, post(ASK))
    assert task["statuses"] == ["502"] and "provider up" in world.read(task["id"])
    assert "usage" not in task


@pytest.fixture
def keyring(world):
    """A real GNOME keyring, on a bus of its own."""
    runtime = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())
    daemons = subprocess.Popen(
        [
            "dbus-run-session",
            "--",
            "sh",
            "-c",
            "echo sesame | gnome-keyring-daemon --unlock --components=secrets >/dev/null; "
            "echo $DBUS_SESSION_BUS_ADDRESS; read _",
        ],
        env={**world.env, "XDG_RUNTIME_DIR": str(runtime)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    world.env["DBUS_SESSION_BUS_ADDRESS"] = daemons.stdout.readline().strip()
    yield
    daemons.stdin.close()
    daemons.wait()


def test_a_key_is_kept_in_the_keyring(world, keyring, box):
    configure(world, "")
    world.pastor("secret", "set", "up", input="\ufefffrom-the-keyring\r\n")
    run(world, post(ASK))
    world.pastor("secret", "remove", "up")
    run(world, post(ASK))

    sent = [entry["credential"] for entry in world.model.log("request")]
    assert sent == ["Bearer from-the-keyring", None]
    assert world.error("secret", "set", "upp", input="x")["code"] == "unknown_provider"


def test_with_no_keyring_no_key_is_stored(world, box):
    configure(world, "")
    assert world.error("secret", "set", "up", input="swordfish")["code"] == "no_keyring"
    assert files_with("swordfish", world.home) == []


def test_the_example_providers_load_and_their_agents_fit(world):
    world.configure((ROOT / "examples/providers/pastor.toml").read_text())
    assert world.json("config", "check")["problems"] == []
    for agent, *flags in (
        ["claude-api"],
        ["routed", "--model", "coder"],
        ["codex-compatible"],
        ["local", "--model", "small"],
        ["mine"],
    ):
        assert world.json("task", "run", "Work", "--dry-run", "--agent", agent, *flags)["provider"]
