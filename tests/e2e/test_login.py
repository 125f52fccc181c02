"""A task finds what a person who logs in finds."""

import json
import shutil
from pathlib import Path

import pytest

from agents import write
from registry import Registry

FOUND = 'export PATH="$HOME/tools:$PATH"'
STOCK = Path("/etc/skel/.bashrc").read_text()
BY_SHELL = {
    "below the early return": ("bash", {".bashrc": STOCK + FOUND}),
    "at the prompt": ("bash", {".bashrc": f"hook() {{ {FOUND}; }}; PROMPT_COMMAND=hook"}),
    "before exec tmux": ("bash", {".bashrc": f"{FOUND}; exec tmux"}),
    "inside tmux": ("bash", {".bashrc": f'[ -n "$TMUX" ] || exec tmux\n{FOUND}'}),
    "after tmux and exit": ("bash", {".bashrc": f'[ -n "$TMUX" ] || {{ false; exit; }}\n{FOUND}'}),
    "after an exec tmux that is always reached": (
        "bash",
        {".bashrc": "[[ $- != *i* ]] || exec tmux", ".profile": f". ~/.bashrc; {FOUND}"},
    ),
    "in a second shell": ("bash", {".bashrc": "exec zsh", ".zshrc": FOUND}),
    "zsh": ("zsh", {".zshrc": f"hook() {{ {FOUND}; }}; precmd_functions+=(hook)"}),
    "fish": (
        "fish",
        {".config/fish/config.fish": "status is-interactive; and set -p PATH ~/tools"},
    ),
    "tcsh": ("tcsh", {".login": "set path = (~/tools $path)"}),
}


def machine_with(world, shell, files, name="box"):
    home = world.folder / name
    for path, text in {".profile": ". ~/.bashrc", "tools/tool": "#!/bin/sh", **files}.items():
        write(home / path, text + "\n")
    (home / "tools/tool").chmod(0o755)
    login = ["env", f"HOME={home}", f"SHELL={shutil.which(shell)}", "sh"]
    return f'[[machine]]\nname = "{name}"\ncommand = {json.dumps(login)}\n'


@pytest.mark.parametrize("case", BY_SHELL)
def test_a_tool_is_found_wherever_the_login_adds_it(world, case):
    world.configure(flock=machine_with(world, *BY_SHELL[case]))
    task = world.finish(world.shell('command -v tool; echo "[$TMUX]"'))
    assert world.read(task["id"]) == f"{world.folder}/box/tools/tool\n[]\n"


def test_a_login_that_cannot_be_read_is_named_and_not_the_agent(world):
    world.configure(flock=machine_with(world, "bash", {".bashrc": "echo Go away; exit"}))
    error = world.finish(world.start("Work"))["error"]
    assert "the login environment could not be read" in error and "not found" not in error
    assert "could not be read" in world.attempt("doctor").stdout
    assert world.finish(world.shell("true"))["state"] == "done"


def test_the_runner_can_be_moved_off_a_noexec_home(world):
    home, elsewhere = world.folder / "home", world.folder / "else where"
    home.mkdir()
    script = f"mount -t tmpfs -o noexec tmpfs {home} && HOME={home} exec setpriv "
    script += "--inh-caps=-all --ambient-caps=-all sh"
    login = ["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", script]
    machine = f'[[machine]]\nname = "box"\ncommand = {json.dumps(login)}\n'
    world.configure(flock=machine)
    task = world.shell("command -v pastor")
    assert "runner_dir" in world.event("machine.lost")["machine"]["error"]

    world.configure(flock=f'{machine}runner_dir = "{elsewhere}"')
    assert world.finish(task)["state"] == "done"
    assert world.read(task).startswith(f"{elsewhere}/pastor-4242/bin/")


def test_an_agent_is_installed_on_every_machine_and_then_comes_first(world):
    registry = Registry(world)
    program = "#!/bin/sh\necho codex-cli 0.177.3"
    registry.add_npm("@openai/codex", {"cli": program}, version="0.177.3", bin={"codex": "cli"})
    files = {".npmrc": f"registry={registry.url}", ".bashrc": FOUND}
    old = {**files, "tools/codex": "#!/bin/sh\necho codex-cli 0.1.0"}
    world.configure(
        flock=machine_with(world, "bash", files, "a") + machine_with(world, "bash", old, "b")
    )
    (world.folder / "b/tools/codex").chmod(0o755)

    installed = world.json("machine", "install", "--all", "codex")
    assert [machine["checks"][0]["result"] for machine in installed] == ["ok", "ok"]
    assert (world.folder / "a/.local/bin/codex").read_text() == program
    assert "was there already" in world.pastor("machine", "install", "b", "codex")
    write(world.folder / "b/.codex/auth.json", {"OPENAI_API_KEY": "made-up"})
    assert "0.177.3" in world.attempt("doctor", "--machine", "b").stdout

    absent = world.attempt("machine", "install", "a", "gemini")
    assert absent.returncode == 1 and "npm could not install @google/gemini-cli" in absent.stdout
    assert "claude" in world.attempt("machine", "install", "a", "cursor").stderr
