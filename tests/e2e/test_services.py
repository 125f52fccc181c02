"""A repo's services, and `task forward`."""

import json
import os
import socket
import urllib.request
from pathlib import Path

import pytest

from agents import AGENTS, set_up
from commands import APP
from helpers import PATIENCE
from procfs import processes
from repos import done

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


def configure(world, defaults='isolation = "sandbox"', **services):
    text = f'[defaults]\n{defaults}\n[repos.app]\npath = "~/src/app"\n'
    for name, keys in services.items():
        text += f"[repos.app.services.{name}]\n"
        text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    world.configure(text)


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone()
    return box


def test_two_sandboxes_each_have_a_postgresql_of_their_own(world, box):
    start = f"{POSTGRES}/initdb -N /tmp/db && exec {POSTGRES}/postgres -D /tmp/db -k /tmp"
    database = dict(command=start, ready="psql -h localhost postgres -c 'select 1'")
    configure(world, 'isolation = "sandbox"\nprofile = "develop"', db=database)
    script = """set -e; sql() { psql -h localhost postgres -Atqc "$1"; }
        sql "create table seen (task text); insert into seen values ('$PASTOR_TASK')"
        echo inserted; read _; echo "rows: $(sql 'select * from seen')"
    """
    tasks = [world.shell(script, *APP) for _ in range(2)]
    for task in tasks:
        world.output(task, "inserted")
    assert len(processes("postgres\0-D")) == 2

    for task in tasks:
        world.pastor("task", "send", task, "go on")
        assert world.finish(task)["state"] == "done" and f"rows: t-{task}\n" in world.read(task)
        log = world.pastor("task", "read", task, "--service", "db")
        assert "ready to accept connections" in log and "accept" not in world.read(task)
    assert processes("postgres\0-D") == []
    assert "db" in world.error("task", "read", 1, "--service", "bd")["message"]


@pytest.mark.parametrize("defaults", ["", 'isolation = "sandbox"'], ids=["in place", "sandbox"])
def test_a_service_that_does_not_come_up_fails_the_task_and_a_later_end_is_told(
    world, box, defaults
):
    for keys, why in (
        (dict(command="echo no such table; exit 3", ready="false"), "web ended with exit 3"),
        (
            dict(command="echo no such table; tail -f README", ready="false", ready_timeout="1s"),
            "ready_timeout",
        ),
    ):
        configure(world, defaults, web=keys)
        task = world.finish(world.shell("echo the script", *APP))
        assert task["state"] == "failed" and why in task["error"]
        assert "no such table" in world.read(task["id"]) and "the script" not in world.read(
            task["id"]
        )

    configure(
        world,
        defaults,
        web=dict(command="mkfifo end; read _ <end; rm end; exit 4", ready="test -p end"),
    )
    task = world.shell("echo >end; read _", *APP)
    world.output(task, "the service web ended with exit 4")
    world.pastor("task", "send", task, "go on")
    assert world.finish(task)["warnings"] == ["the service web ended with exit 4"]

    configure(
        world, defaults, web=dict(command="mkfifo end; read _ <end; rm end", ready="test -p end")
    )
    world.output(world.shell("echo >end; read _", *APP), "the service web ended")


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_a_service_starts_with_each_round_under_the_tasks_rules(world, agent):
    box = set_up(world, agent, defaults='profile = "develop"\ndeny = ["Bash(uname:*)"]')
    command = (
        f"uname || echo refused; touch {box.home}/out || echo walled; echo >>rounds; tail -f rounds"
    )
    service = f'[repos.app]\npath = "~/src/app"\nservices.web.command = "{command}"\n'
    service += 'services.web.ready = "test -s rounds"\n'
    world.write_config("pastor.toml", (world.config / "pastor.toml").read_text() + service)
    world.model.script([{"shell": "wc -l rounds; rm rounds"}, {"text": "done"}] * 2)

    world.finish(world.start("Work", *APP))
    world.pastor("task", "send", 1, "Again")
    assert world.finish(1)["state"] == "done", world.read(1)
    assert ["1 rounds" in step["output"] for step in world.model.log("tool_result")] == [True, True]
    log = world.pastor("task", "read", 1, "--service", "web").splitlines()
    assert log.count("refused") == log.count("walled") == 2
    assert world.model.heard("The service web is running")


def test_a_tasks_port_is_opened_on_the_users_loopback(world, box):
    # Its usual backlog of 5 would hold up the burst below.
    serve = "import http.server as h; h.HTTPServer.request_queue_size = 99; "
    serve += "h.test(h.SimpleHTTPRequestHandler, port=8000, bind='127.0.0.1')"
    web = dict(command=f'exec python3 -c "{serve}"', ready="curl -sf localhost:8000")
    configure(world, web=web)
    big = os.urandom(3 << 20)
    echo = "import socket; c = socket.create_server(('127.0.0.1', 8001)); print('up', flush=True)\n"
    echo += "c = c.accept()[0]; open('big', 'wb').write(c.makefile('rb').read()); c.send(b'got')"
    task = world.shell(f'python3 -c "{echo}"; read _', *APP)
    world.output(task, "up")

    def forward(port):
        child = world.background("task", "forward", task, port, "--local-port", 0)
        return child, int(child.stdout.readline().split()[0].split(":")[1])

    with socket.create_connection(("127.0.0.1", forward(8001)[1])) as upload:
        upload.sendall(big)
        upload.shutdown(socket.SHUT_WR)
        assert upload.makefile().read() == "got"
    server, port = forward(8000)
    idle = [socket.create_connection(("127.0.0.1", port), PATIENCE) for _ in range(65)]
    assert "more wait until one closes" in server.stderr.readline()
    idle.pop(0).close()
    idle[-1].sendall(b"GET / HTTP/1.0\r\n\r\n")
    assert idle[-1].recv(12) == b"HTTP/1.0 200"
    for connection in idle:
        connection.close()
    assert urllib.request.urlopen(f"http://127.0.0.1:{port}/big", timeout=PATIENCE).read() == big

    closed, nowhere = forward(8002)
    assert socket.create_connection(("127.0.0.1", nowhere), PATIENCE).recv(1) == b""
    assert "nothing listens on port 8002" in closed.stderr.readline()

    world.pastor("task", "close", task)
    assert socket.create_connection(("127.0.0.1", port), PATIENCE).recv(1) == b""
    assert server.wait(PATIENCE) == 1


def test_a_flood_of_output_is_cut_and_secrets_in_it_are_hidden(world, box):
    box.add_to_login("export DB_PASSWORD=not-for-logs")
    flood = dict(command="echo $DB_PASSWORD; seq 1000000; touch /tmp/up", ready="test -e /tmp/up")
    configure(world, 'isolation = "sandbox"\nsandbox.env = ["DB_PASSWORD"]', flood=flood)
    done(world, "true")

    log = world.pastor("task", "read", 1, "--service", "flood", "--lines", 10**7)
    assert "\n[redacted:DB_PASSWORD]\n1\n" in log and len(log) < 400_000
