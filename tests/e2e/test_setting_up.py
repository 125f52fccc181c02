"""init, the commands that edit the config, doctor, and machines that are too full."""

import json
import tomllib

import pytest

from agents import Claude, set_up, write
from helpers import eventually, run
from small_machine import small_machine
from terminal import Terminal


def stranger(world, name="box"):
    """A machine whose host key nobody here has seen."""
    box = world.machine(name)
    world.known_hosts.write_text("")
    box.fingerprint = run("ssh-keygen", "-lf", box.folder / "host_key.pub").split()[1]
    return box


def checks(report, machine="box"):
    found = next(entry for entry in report["machines"] if entry["name"] == machine)
    return {check["subject"]: check for check in found["checks"]}


def doctor(world, *flags):
    result = world.attempt("doctor", "--json", *flags)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["ok"] else 1)
    return report


def test_init_writes_a_valid_starter_from_the_agents_it_finds(world):
    write(world.home / "bin/gemini", "#!/bin/sh")
    (world.home / "bin/gemini").chmod(0o755)
    assert "gemini" in world.pastor("init", env={"PATH": f"{world.home}/bin"})
    assert world.json("config", "check")["problems"] == []
    assert world.json("task", "run", "x", "--dry-run")["agent_name"] == "gemini"

    settings = world.config / "pastor.toml"
    examples = [
        line.removeprefix("# ") if " = " in line or line.startswith("# [") else line
        for line in settings.read_text().replace('"gemini"', '"claude"').splitlines()
    ]
    settings.write_text("\n".join(examples))
    assert world.json("config", "check")["problems"] == [], "its examples are valid too"
    assert world.json("init")["written"] == [] and settings.read_text() == "\n".join(examples)


def test_machine_add_asks_about_the_host_key(world):
    box = stranger(world)
    box.install_claude(world.model)
    world.configure()
    terminal = Terminal(world)

    terminal.type("pastor machine add box box")
    assert box.fingerprint in terminal.shows("Trust it?")
    terminal.type("n")
    terminal.shows("nothing was added")
    assert world.known_hosts.read_text() == "" and not (world.config / "flock.toml").exists()

    terminal.type("clear; pastor machine add box box")
    terminal.shows("Trust it? [y/N]\n")
    terminal.type("y")
    screen = terminal.shows("Try it:")
    assert "installed the runner" in screen and f"claude: {Claude.version}" in screen
    assert "this computer takes no tasks now" in screen
    assert world.finish(world.shell("true"))["machine"] == "box"


def test_machine_add_without_a_terminal(world):
    box = stranger(world)
    world.configure()
    add = ("machine", "add", "box", "box")
    assert box.fingerprint in world.error(*add)["message"]
    assert world.error(*add, "--fingerprint", "SHA256:other")["code"] == "host_key_mismatch"
    assert world.known_hosts.read_text() == ""

    box.authorized_keys.write_text("")
    assert "ssh-copy-id" in world.error(*add, "--fingerprint", box.fingerprint)["message"]
    assert not (world.config / "flock.toml").exists()

    box.authorized_keys.write_text(world.public_key)
    found = {check["subject"]: check["result"] for check in world.json(*add)["checks"]}
    assert (found["link"], found["git"], found["claude"]) == ("ok", "ok", "problem")
    assert world.error(*add)["code"] == "machine_exists"


FLEET = """\ufeff# My machines.
[[flock]]
name = "home"  # the usual one
default = true

# Strangers' code.
[[flock]]
name = "cafe"
description = "café"
machines = { a = 1, b = { share = 1, max = 2 } }  # caps

[[machine]]
name = "a"
command = ["sh"]

# Under the desk.
[[machine]]
name = "b"
command = [
  "sh",
]
[machine.env]
ANSWER = "42"

[[machine]]
name = "c"
command = ["sh"]
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_edits_keep_comments_order_and_links(world, newline):
    file = world.home / "dotfiles/flock.toml"
    file.parent.mkdir()
    original = FLEET.replace("\n", newline).encode()
    file.write_bytes(original)
    file.chmod(0o644)
    world.config.mkdir(parents=True)
    (world.config / "flock.toml").symlink_to(file)

    def members():
        return {flock["name"]: flock["machines"] for flock in world.json("flock", "list")}

    assert "c is now in flock cafe" in world.pastor("flock", "join", "cafe", "c", "--max", 3)
    world.pastor("flock", "add", "third", "c", "--description", 'a "third"')
    world.pastor("machine", "add", "d.x", "far", "--no-connect", "--tag", "gpu", "--flock", "third")
    assert members() == {"home": [], "cafe": ["a", "b", "c"], "third": ["c", "d.x"]}
    world.pastor("machine", "remove", "d.x")
    world.pastor("flock", "remove", "third")
    world.pastor("flock", "leave", "cafe", "c")
    assert file.read_bytes() == original

    world.pastor("flock", "default", "set", "cafe")
    world.pastor("machine", "move", "a", "home")
    world.pastor("machine", "remove", "b")
    assert members() == {"home": ["a", "c"], "cafe": []}
    assert world.pastor("flock", "default") == "cafe\n"
    text = file.read_bytes().decode("utf-8-sig")
    comments = [line[line.index("#") :] for line in FLEET.splitlines() if "#" in line]
    assert [line[line.index("#") :] for line in text.splitlines() if "#" in line] == comments
    assert "ANSWER" not in text and text.count("\n") == text.count(newline)
    assert (world.config / "flock.toml").is_symlink() and file.stat().st_mode & 0o777 == 0o644


def test_a_first_flock_keeps_the_machine_that_was_implied(world):
    world.pastor("flock", "add", "other")
    assert world.finish(world.shell("true"))["flock"] == "default"
    assert tomllib.loads((world.config / "flock.toml").read_text())["machine"][0]["local"]


def test_only_a_valid_file_is_saved(world):
    world.configure(flock=FLEET)
    world.job("nightly", {"use": "clock"}, {"prompt": "true", "agent": "shell", "flock": "cafe"})
    for refused, words in (
        (("machine", "add", "no good", "x", "--no-connect"), "not a valid name"),
        (("machine", "add", "d", "x", "--no-connect", "--max-agents", 0), "whole number"),
        (("machine", "move", "a", "caf"), "cafe"),
        (("flock", "remove", "home"), "default"),
        (("flock", "remove", "cafe"), "nightly.toml"),
        (("flock", "leave", "home", "a"), "not in flock"),
    ):
        assert words in world.error(*refused)["message"]
    broken = world.error("flock", "edit", env={"EDITOR": "sed -i s/default/defualt/"})
    assert "flock.toml:4" in broken["message"] and "your text is in" in broken["message"]
    assert (world.config / "flock.toml").read_text() == FLEET

    world.pastor("config", "edit", env={"EDITOR": "echo 'defaults.timeout = \"7m\"' >>"})
    assert world.json("task", "run", "x", "--dry-run")["spec"]["timeout_secs"] == 420


def test_queued_tasks_do_not_fall_to_the_heads_computer(world):
    world.configure(flock='[[machine]]\nname = "far"\ncommand = ["false"]')
    task = world.shell("true")
    assert "would run on this computer" in world.error("machine", "remove", "far")["message"]
    world.pastor("task", "close", task)
    world.pastor("machine", "remove", "far")


def test_doctor_finds_nothing_on_a_sound_machine(world):
    box = set_up(world, Claude(), flock='isolation = "sandbox"\nprofile = "develop"')
    found = checks(doctor(world))

    assert {check["result"] for check in found.values()} <= {"ok", "absent"}
    for subject in "link git claude guard sandbox disk memory clock logout".split():
        assert found[subject]["result"] == "ok"
    assert found["cursor"]["result"] == "absent"
    assert world.json("task", "list", "--all") == []
    assert list(box.home.glob("pastor-work/*")) == []
    assert len(list(box.home.glob(".local/state/pastor/runner/heads/*"))) == 1


def test_doctor_gives_each_problem_its_fix(world, github):
    box, away = world.machine("box"), world.machine("away")
    away.stop()
    tools = box.home / "bin"
    write(tools / "git", "#!/bin/sh\nexit 127")
    write(tools / "bwrap", "#!/bin/sh\necho no user namespaces; exit 1")
    write(tools / "busctl", "#!/bin/sh\ncase $5 in KillUserP*) echo b true;; *) echo as 0;; esac")
    for tool in tools.iterdir():
        tool.chmod(0o755)
    box.install_claude()
    box.add_to_login(f"export PATH={tools}:$PATH")
    world.configure(
        '[defaults]\nisolation = "sandbox"\nmin_disk = "4000T"',
        '[[machine]]\nname = "box"\nssh = "box"\n[[machine]]\nname = "away"\nssh = "away"',
    )
    world.write_config("connectors/github-issues/.env", "GH_TOKEN=expired\n")
    source = {"use": "github-issues", "repo": "owner/app", "api_url": github.url}
    world.job("issues", source, {"prompt": "x"}, 'cron = "0 0 1 1 *"')
    report = doctor(world)

    fixes = {s: c["mend"] for s, c in checks(report).items() if c["result"] == "problem"}
    assert set(fixes) == {"git", "claude", "sandbox", "logout", "disk"}
    assert "claude auth login" in fixes["claude"] and "KillExcludeUsers=user" in fixes["logout"]
    assert all(fixes.values()), fixes
    assert checks(report, "away")["link"]["result"] == "problem"
    job = next(check for check in report["head"] if check["subject"] == "job issues")
    assert job["result"] == "problem" and "401" in job["detail"] and job["mend"]

    away.start()
    assert checks(doctor(world, "--machine", "away"), "away")["link"]["result"] == "ok"


def test_doctor_sees_a_wrong_clock(world):
    # The stand-in passes on all that the runner says, with its clock an hour ahead.
    skew = r"""sh | perl -pe '$|=1; s/^\{"at":(\d+)/"{\"at\":" . ($1 + 3600e3 + 9000)/e'"""
    world.configure(flock=f'[[machine]]\nname = "box"\ncommand = {json.dumps(["sh", "-c", skew])}')
    clock = checks(doctor(world))["clock"]
    assert clock["result"] == "warning" and "1h ahead" in clock["detail"]


def test_doctor_grades_a_flock(world):
    def grades():
        report = doctor(world, "--flock", "all")["playbook"]
        return {int(rule["subject"][4:6]): rule["result"] for rule in report}

    set_up(world, Claude(), defaults='budget = "none"\nprofile = "unrestricted"')
    loose = grades()
    assert len(loose) == 15
    assert {rule for rule in loose if loose[rule] == "warning"} == {23, 73, 24, 26, 27, 62, 28, 34}

    world.configure(
        '[audit]\nsyslog = "udp://203.0.113.7:514"\n[providers.up]\napi = "anthropic"\n'
        '[agents.claude]\nprovider = "up"\n[defaults]\nisolation = "sandbox"\nprofile = "develop"'
    )
    tight = grades()
    assert {rule: tight[rule] for rule in tight if tight[rule] != "ok"} == {
        31: "not checked",
        77: "not checked",
    }


def test_a_full_machine_gets_no_task_until_it_has_room(world):
    home = small_machine(world, 'min_disk = "200M"', 'request_timeout = "3s"')
    ballast = home / "ballast"
    ballast.write_bytes(bytes(150 << 20))
    eventually(
        lambda: "min_disk"
        in (world.json("task", "run", "x", "--agent", "shell", "--dry-run")["why"] or "")
    )
    task = world.shell("true")
    assert "min_disk" in world.task(task)["why"]

    ballast.unlink()
    assert world.finish(task)["state"] == "done"

    world.configure('[defaults]\nmin_memory = "4000T"')
    assert "min_memory" in world.task(world.shell("true"))["why"]
