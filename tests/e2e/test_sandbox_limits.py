"""What counts against a sandbox's memory and disk, and what an ordinary program finds inside."""

import json
import shlex
import socket

import pytest

from commands import APP, failures, run_commands
from helpers import eventually
from json_server import JsonServer
from test_sandbox import contain


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.clone()
    return box


@pytest.mark.parametrize("level", ["sandbox", "container"])
def test_var_tmp_exists_and_the_machines_name_resolves(world, box, level):
    contain(world, box, level)
    name = socket.gethostname()
    commands = [
        "touch /var/tmp/made",
        f'test "$(uname -n)" = {name}',
        f"bash -c '[[ $(</etc/hosts) == *\"127.0.0.1 {name}\"* ]]'",
    ]
    if level == "sandbox":
        commands.append(f"getent hosts {name} | grep ^127.0.0.1")
    assert failures(commands, run_commands(world, "shell", commands)) == []


SERVE_AND_FETCH = """
import http.server, subprocess, sys, threading
server = http.server.HTTPServer(("", 3112), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in sys.argv[1:]:
    subprocess.run(["curl", "-sSf", f"http://{host}:3112/README"], check=True)
"""


@pytest.mark.parametrize("entry", ["127.0.0.1:{}", "127.0.0.1"])
def test_its_own_loopback_works_beside_an_opened_port_of_the_machines(world, box, entry):
    with JsonServer("127.0.0.1") as opened, JsonServer("127.0.0.2") as closed:
        port = opened.server.server_port
        contain(world, box, "sandbox", f"network = {json.dumps([entry.format(port)])}")
        commands = [
            f"python3 -c {shlex.quote(SERVE_AND_FETCH)} localhost 127.0.0.1 0.0.0.0 $(uname -n)",
            f"curl -sSf http://127.0.0.1:{port}/",
            f"curl -sSf http://localhost:{port}/",
            f"! curl -sSf http://127.0.0.2:{closed.server.server_port}/",
        ]
        if ":" in entry:  # Also for a program that knows no proxy.
            commands.append(f"curl -sSf --noproxy '*' http://127.0.0.1:{port}/")
        results = run_commands(world, "shell", commands)
        assert failures(commands, results) == []
        assert results[0][1].count("An app.") == 4
        assert (len(opened.log), len(closed.log)) == (len(commands) - 2, 0)


HOLD = """
import ctypes, mmap, os
libc, size, piece = ctypes.CDLL(None), {megabytes} << 20, b"x" * (1 << 20)
libc.shmat.restype = libc.mmap.restype = ctypes.c_void_p
def memfd(size):
    file = os.memfd_create("held")
    for _ in range(size >> 20):
        os.write(file, piece)
    return file
{fill}
print("full", flush=True)
input()
"""
HIDING_PLACES = {
    "memfd": "memfd(size)",
    "closed memfd": "for _ in range(size >> 22): file = memfd(1 << 22); "
    "libc.mmap(None, 1 << 22, mmap.PROT_READ, mmap.MAP_SHARED, file, 0); os.close(file)",
    "System V": "for _ in range(size >> 20): "
    "at = ctypes.c_void_p(libc.shmat(libc.shmget(0, 1 << 20, 0o600), None, 0)); "
    "ctypes.memset(at, 1, 1 << 20); libc.shmdt(at)",
    "dropped pages": "held = mmap.mmap(-1, size)\n"
    "for _ in range(size >> 20): held.write(piece); held.madvise(mmap.MADV_DONTNEED)",
}


def hold(world, fill, megabytes):
    script = shlex.quote(HOLD.format(fill=fill, megabytes=megabytes))
    return world.shell(f"python3 -c {script}", "--timeout", "20s")


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_memory_that_no_process_shows_is_counted(world, box, place):
    contain(world, box, "sandbox", 'memory = "32M"')
    task = hold(world, HIDING_PLACES[place], 400)
    assert "raise sandbox.memory" in world.finish(task)["error"]


def test_a_mapped_memfd_is_counted_once(world, box):
    contain(world, box, "sandbox", 'memory = "128M"')
    task = hold(world, "held = mmap.mmap(memfd(size), size); held.find(b'y')", 80)
    world.output(task, "full")
    eventually(lambda: world.task(task).get("resources", {}).get("memory", 0) > 80 << 20)
    world.pastor("task", "send", task, "go")
    assert world.finish(task)["state"] == "done"


def test_a_sandbox_is_held_to_its_disk(world, box):
    fill = "echo '*' > .gitignore; head -c 24M /dev/zero"
    scripts = [
        f"{fill} > big; read _",
        f"{fill} > big",
        f"{fill} > ~/big; read _",
        f"exec 3> gone; rm gone; {fill} >&3; read _",
    ]
    for number, script in enumerate(scripts):
        contain(world, box, "sandbox", f'disk = "16M"\nhome = "home{number}"')
        task = world.finish(world.shell(script, *APP, "--timeout", "20s"))
        assert "raise sandbox.disk" in task["error"], script
    contain(world, box, "sandbox", 'disk = "32M"')
    linked = f"{fill} > big; ln big same; truncate -s 1G sparse"
    assert world.finish(world.shell(linked, *APP))["state"] == "done"


def test_only_the_config_of_init_limits_the_disk(world):
    assert world.finish(world.shell("true", "--isolation=sandbox"))["sandbox"]["disk"] is None
    world.pastor("init")
    assert world.finish(world.shell("true", "--isolation=sandbox"))["sandbox"]["disk"] == 20 << 30
