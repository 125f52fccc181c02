"""Input that never ends, or nests without end, is refused by programs that have little memory."""

import resource
import socket

import pytest
from world import SANITIZED

CAP = 400 << 20


@pytest.fixture
def refusal(world):
    """A head that the command starts inherits the cap."""

    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))

    def attempt(*arguments):
        with open("/dev/zero") as endless:
            result = world.attempt(*arguments, stdin=endless, preexec_fn=cap)
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stdout + result.stderr

    return attempt


def test_endless_input_to_the_cli(world, refusal):
    world.finish(world.shell("true"))
    assert "4 MiB" in refusal("task", "run", "--prompt-file", "-")
    assert "4 MiB" in refusal("task", "run", "--batch", "-")
    assert "limit" in refusal("task", "done", 1, "--summary-file", "-")


@pytest.mark.parametrize("name", ["pastor.toml", "flock.toml", "jobs/large.toml"])
def test_config_files_that_are_huge_or_deep(world, refusal, name):
    world.write_config(name, "")
    with open(world.config / name, "w") as file:
        file.truncate(8 << 30)
    assert "1 MiB" in refusal("config", "check")
    world.write_config(name, "a = " + "[" * 500_000)
    assert "depth" in refusal("config", "check")
    world.write_config(name, "a." * 400_000 + "a = 1")
    assert f"{name}:1" in refusal("config", "check")


def test_requests_to_the_head_that_are_endless_or_deep(world, refusal):
    assert "no task" in refusal("task", "close", 1)
    for request, words in [(b"[" * 1_000_000 + b"\n", "64"), (b"x" * (33 << 20), "longer than")]:
        with socket.socket(socket.AF_UNIX) as head:
            head.connect(str(world.state / "pastor.sock"))
            try:
                head.sendall(request)
            except ConnectionError:
                pass  # It has heard enough.
            assert words in head.recv(4096).decode()
    assert world.finish(world.shell("true"))["state"] == "done"


def test_a_connector_that_prints_without_end(world, refusal):
    items = """i=0; while :; do echo '{"type": "item", "key": "'$((i += 1))'"}'; done"""
    for number, script in enumerate(["exec cat /dev/zero", "exec yes", items]):
        world.connector(f"endless{number}", script)
        world.job("endless", {"use": f"endless{number}"}, {"agent": "shell", "prompt": "true"})
        said = refusal("job", "run", "endless")
        assert "limit" in said or "more than" in said
    assert world.json("task", "list") == []
