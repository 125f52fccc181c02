"""Real connector processes: their environment, faults and streams, and installing them."""

import json
import shutil

import pytest

from helpers import eventually, files_with, git
from json_server import JsonServer, Reply
from procfs import alive, kill, wait_for_exit
from world import ROOT

TRUE = {"agent": "shell", "prompt": "true"}
POLL = '[connector]\ncommand = ["./run"]\n'


def say(**line):
    return f"echo '{json.dumps(line)}'"


def item(key):
    return say(type="item", key=key)


def lines_of(file, count):
    eventually(lambda: file.exists() and file.read_text().count("\n") >= count)
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_a_connector_gets_its_own_secrets_and_no_others_and_logs_show_none(world):
    folder = world.connector(
        "feed",
        'env > seen; echo "key is $KEY" >&2; exit 1',
        POLL + '[secrets.KEY]\ndescription = "a key"',
    )
    world.write_config(
        "connectors/feed/.env",
        '\ufeff# Mine\r\nexport KEY="two \\"words\\""\r\nPLAIN=$HOME # x\r\n',
    )
    world.write_config("connectors/other/.env", "OTHER=theirs\n")
    world.env.update(GH_TOKEN="the-heads", ANYTHING="else")
    world.job("work", {"use": "feed"}, TRUE)
    report, _ = world.run_job("work")

    seen = dict(line.split("=", 1) for line in (folder / "seen").read_text().splitlines())
    assert (seen.pop("KEY"), seen.pop("PLAIN"), seen["PASTOR_JOB"]) == (
        'two "words"',
        "$HOME",
        "work",
    )
    assert {name for name in seen if not name.startswith("PASTOR_")} == {"HOME", "PATH", "PWD"}
    assert report["error"] == "it ended with exit 1: key is [redacted:KEY]"
    assert not files_with('two "words"', world.state)


@pytest.mark.parametrize(
    "fault, words",
    [("exec tail -f /dev/null", "timeout of 3s"), ("kill -SEGV $$", "signal 11")],
    ids=["hung", "crashed"],
)
def test_a_faulty_run_is_discarded_backs_off_and_loses_no_item(world, fault, words):
    timeout = 'timeout = "3s"' if "tail" in fault else ""
    folder = world.connector(
        "feed", f"{item('a')}; test -e mended && exit; {fault}", POLL + timeout
    )
    world.job("work", {"use": "feed"}, TRUE, 'every = "1s"')

    assert words in world.error("job", "run", "work")["message"]
    [job] = world.json("job", "list")
    assert words in job["error"] and 50 < job["next_due_in_secs"] <= 60
    assert world.event("job.failed")["job"] == "work" and world.json("task", "list") == []
    assert all(log.stat().st_size <= 256 << 10 for log in (world.state / "runs/work").iterdir())

    (folder / "mended").touch()
    assert world.run_job("work")[1] == ["a"]
    assert world.json("job", "disable", "work")["error"] is None


def test_runs_never_overlap_not_even_across_a_crash_and_never_delay_a_command(world):
    gate = world.gate()
    folder = world.connector("feed", f"echo $$ >> pids; {gate.wait}; {item('a')}")
    world.job("work", {"use": "feed"}, TRUE, 'every = "1s"')
    world.pastor("serve")
    [first] = lines_of(folder / "pids", 1)
    assert world.json("task", "list") == [] and world.json("job", "list")[0]["running"]

    kill(world.head_pid())
    assert alive(first)
    world.pastor("serve")
    wait_for_exit(first)
    lines_of(folder / "pids", 2)
    world.pastor("job", "disable", "work")
    gate.open()
    eventually(lambda: not world.json("job", "list")[0]["running"])
    assert len(lines_of(folder / "pids", 2)) == 2
    gate.open()
    assert world.run_job("work")[1] == ["a"]


def test_a_stream_is_stored_as_it_comes_restarted_and_drained_by_runs(world):
    gate = world.gate()
    folder = world.connector(
        "live",
        f"""cat >> inputs; {item("a")}; {say(type="cursor", value="after a")}
        {gate.wait}; {item("b")}""",
        POLL + 'mode = "stream"',
    )
    world.job("work", {"use": "live"}, TRUE, 'cron = "@yearly"')
    world.pastor("serve")
    gate.open()

    assert "the stream stopped" in world.event("job.failed")["detail"]["error"]
    assert lines_of(folder / "inputs", 2)[1]["cursor"] == "after a"
    kill(world.head_pid())
    assert world.run_job("work")[1] == ["a", "b"]
    lines_of(folder / "inputs", 3)


def test_the_example_is_installed_from_git_and_notifies_of_a_block_and_a_failure(world):
    repo = world.folder / "forge/owner/connectors"
    shutil.copytree(ROOT / "examples/connectors", repo)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"], ["tag", "v1"]):
        git(repo, *arguments)
    world.env["PASTOR_CONNECTOR_GIT_BASE"] = str(world.folder / "forge")
    install = ("connector", "install", "owner/connectors/notify", "--ref", "v1")
    asked = world.attempt(*install, input="")
    assert asked.returncode == 1 and "runs: python3 notify.py" in asked.stdout
    world.pastor(*install, "--yes")

    with JsonServer() as phone:
        phone.intercept = lambda request: None if phone.log else Reply(503)
        world.write_config("connectors/notify/.env", f"NOTIFY_URL={phone.url}\n")
        assert world.json("connector", "describe", "notify")["secrets_set"] == ["NOTIFY_URL"]
        world.start("Work", "--repo", "~/untrusted")
        world.shell("exit 3")
        phone.wait_until(lambda: len(phone.log) == 3)
    assert [request.body.split(";")[0] for request, status in phone.log if status == 200] == [
        "t-1 is blocked: repo not trusted",
        "t-2 is failed: the command ended with exit 3",
    ]

    assert world.attempt("connector", "unlink", "notify").returncode == 1
    world.pastor("connector", "uninstall", "notify")
    assert {row["source"] for row in world.json("connector", "list")} == {"built-in"}
    assert list((world.home / ".local/share/pastor/connectors").iterdir()) == []


def test_try_shows_what_a_run_would_log_and_skip(world):
    world.connector(
        "chatty",
        """echo '{"key":"untyped"}'; echo '{"type":"item","key":"a"}'
echo '{"type":"log","level":"info","message":"looked"}'; echo grumble >&2""",
    )
    result = world.attempt("connector", "try", "chatty")
    assert [json.loads(line)["key"] for line in result.stdout.splitlines()] == ["a"]
    for words in ("info: looked", "grumble", "untyped", "1 lines skipped"):
        assert words in result.stderr


def test_a_program_or_env_file_that_was_saved_wrongly_is_named(world):
    program = world.connector("c", "true") / "run"
    world.pastor("connector", "try", "c")
    program.write_text("#!/bin/sh\r\ntrue\r\n")
    assert "CRLF" in world.error("connector", "try", "c")["message"]
    program.chmod(0o644)
    assert "chmod +x" in world.error("connector", "try", "c")["message"]

    world.pastor("config", "check")
    world.write_config("connectors/c/.env", "A=1\nB\n")
    assert ".env:2: error" in world.attempt("config", "check").stdout


def test_a_key_above_dispatch_is_sent_there(world):
    world.job("j", {"use": "clock"}, {"prompt": "x"}, 'every = "1d"\nagent = "shell"')
    assert "agent: unknown key; put it under [dispatch]" in world.attempt("config", "check").stdout
