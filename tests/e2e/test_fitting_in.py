"""Completions, man pages, the systemd unit, metrics, backups and schemas."""

import json
import shutil
import subprocess
import tomllib
import urllib.request

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from agents import write

from terminal import Terminal
from world import PASTOR, ROOT

SHELLS = {
    "bash": ["source <(pastor completions bash)"],
    "zsh": ["zsh -f", "autoload -U compinit; compinit -u -D; source <(pastor completions zsh)"],
    "fish": ["fish --no-config", "pastor completions fish | source"],
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completions_know_live_names(world, shell):
    world.configure(flock='[[machine]]\nname = "wren"\nlocal = true')
    world.finish(world.shell("# $(touch ran): a title"))
    write(world.home / "prompt.txt", "x")
    terminal = Terminal(world)
    for line in [*SHELLS[shell], "echo re''ady"]:
        terminal.type(line)
    terminal.shows("ready\n")
    for typed, completed in (
        ("pastor doc", "doctor"),
        ("pastor task att", "attach"),
        ("pastor task read ", "read t-1"),
        ("pastor machine cordon w", "cordon wren"),
        ("pastor task run --mach", "run --machine"),
        ("pastor task run x --profile rev", "--profile review"),
        ("pastor task run --isolation sa", "--isolation sandbox"),
        ("pastor task run --prompt-file pro", "prompt.txt"),
    ):
        terminal.tmux("send-keys", "-l", typed + "\t")
        terminal.shows(completed)
        terminal.press("C-u")
    assert not (world.home / "ran").exists()


def commands_below(world, *path):
    names = world.pastor("__complete", *path, "").splitlines()
    verbs = [line.split("\t")[0] for line in names if "\t" in line]
    return [path] if not verbs else [c for v in verbs for c in commands_below(world, *path, v)]


def test_the_man_pages_have_every_command(world):
    pages = ROOT / "build/extras/share/man"
    commands = commands_below(world)
    assert ("flock", "default", "set") in commands
    texts = {}
    for name in {"pastor", *(f"pastor-{path[0]}" for path in commands)}:
        shown = subprocess.run(
            ["man", "--warnings", "-M", pages, name], capture_output=True, text=True
        )
        assert shown.stderr == ""
        texts[name] = shown.stdout
    for path in commands:
        assert " ".join(("pastor", *path)) in texts[f"pastor-{path[0]}"]
        assert f"pastor-{path[0]}(1)" in texts["pastor"]
    assert "--interactive" in texts["pastor-task"]


def test_setup_systemd(world):
    for name in ("systemctl", "loginctl"):
        write(world.home / "my bin%" / name, f'#!/bin/sh\necho "$*" >> {world.home}/{name}.log')
        (world.home / "my bin%" / name).chmod(0o755)
    world.pastor("serve")
    said = world.pastor("setup", "systemd", env={"PATH": f"{world.home}/my bin%:/usr/bin"})

    unit = world.home / ".config/systemd/user/pastor.service"
    assert f'ExecStart="{PASTOR}" serve --foreground' in unit.read_text()
    assert "KillMode=process" in unit.read_text() and "my bin%%:" in unit.read_text()
    assert "--user restart pastor" in (world.home / "systemctl.log").read_text()
    assert "enable-linger" in said and world.attempt("serve", "status").returncode == 1
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed, so the unit was not verified")
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True)
    assert (verdict.returncode, verdict.stderr) == (0, b"")


def test_metrics(world):
    world.finish(world.shell("false"))
    world.event("task.running", world.shell(world.gate().wait))
    with urllib.request.urlopen(
        world.background("metrics", "--port", 0).stdout.readline()
    ) as reply:
        families = text_string_to_metric_families(reply.read().decode())
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}

    assert values["pastor_tasks", "running"] == values["pastor_tasks_finished_total", "failed"] == 1
    assert values["pastor_machine_up", "local"] == values["pastor_machine_tasks", "local"] == 1
    assert values["pastor_tasks", "queued"] == 0 < values["pastor_machine_free_disk_bytes", "local"]
    world.pastor("serve", "stop")
    assert "\npastor_up 0\n" in world.pastor("metrics")
    world.pastor("serve")


def test_a_backup_of_a_running_head_restores(world):
    task = world.shell("echo remember this")
    world.finish(task)
    copy = world.home / "copy.db"
    world.pastor("backup", copy)
    assert copy.stat().st_mode & 0o777 == 0o600
    assert world.error("backup", copy)["code"] == "file_exists"
    assert world.error("backup", world.state / "pastor.db", "--force")["code"] == "file_exists"
    assert world.error("backup", world.home / "nowhere/copy.db")

    world.pastor("serve", "stop")
    shutil.rmtree(world.state)
    world.state.mkdir()
    shutil.copy(copy, world.state / "pastor.db")
    assert world.read(task) == "remember this\n"
    assert world.shell("true") == task + 1


def test_the_schemas_take_the_examples_and_refuse_slips(world):
    kinds = ("pastor", "flock", "job", "connector", "client")
    validators = {
        kind: jsonschema.Draft7Validator(json.loads(world.pastor("config", "schema", kind)))
        for kind in kinds
    }
    for validator in validators.values():
        validator.check_schema(validator.schema)
    examples = list((ROOT / "examples").rglob("*.toml"))
    assert len(examples) > 5
    for file in examples:
        kind = "job" if file.parent.name == "jobs" else file.stem.removeprefix("pastor-")
        validators[kind].validate(tomllib.loads(file.read_text()))

    for kind, right, wrong in (
        ("pastor", 'defaults.timeout = "1h30m"', 'defaults.timeout = "90"'),
        ("pastor", 'defaults.budget = "none"', "defaults.budgit = 5"),
        ("pastor", 'agents.x.command = "x"', "agents.x.command = 1"),
        ("pastor", 'tick = "10s"', 'tock = "10s"'),
        ("flock", "[[flock]]\nmachines = { a = 1, b.max = 2 }", "[[flock]]\nmachines.a.most = 2"),
        ("flock", '[[flock]]\nisolation = "clone"', '[[flock]]\nisolation = "cloned"'),
        ("flock", '[[machine]]\nmin_disk = "1G"', "[[machine]]\nmax_agents = 0"),
        ("job", "connector.anything = 1", "dispatch.anything = 1"),
        ("connector", '[[events]]\non = ["task.done"]', '[[events]]\non = "task.done"'),
        ("client", 'head.ssh = "desk"', 'head.host = "desk"'),
    ):
        assert validators[kind].is_valid(tomllib.loads(right)), right
        assert not validators[kind].is_valid(tomllib.loads(wrong)), wrong
