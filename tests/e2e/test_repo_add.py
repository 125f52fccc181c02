"""`pastor repo add` with the config of `pastor init`, and registries on loopback."""

import json
import shutil

import pytest

from agents import write
from helpers import run
from registry import Registry
from repos import done, publish
from world import ROOT

PNPM = ROOT / "build/agents/pnpm/node_modules/pnpm/bin/pnpm.cjs"


@pytest.fixture
def box(world):
    """Its registry has the package `sheep`."""
    world.pastor("init")
    box = world.one_machine(pastor=(world.config / "pastor.toml").read_text())
    box.repo = box.clone()
    box.registry = Registry(world)
    box.registry.add_npm("sheep", {"index.js": "module.exports = 42"})
    box.registry.add_wheel("sheep", "import sys\ndef count(): print(42, sys.prefix)", "count")
    return box


def add(world):
    result = world.attempt("repo", "add", "~/src/app", "--yes", "--json")
    assert result.returncode == 0, result.stderr + world.read(
        world.json("task", "list", "--all")[0]["id"]
    )
    added = json.loads(result.stdout)
    assert added["trial"]["isolation"] == "sandbox"
    return added


def in_sandbox(world, box, script):
    task = done(
        world,
        f"! curl -sf {box.registry.url} && {script}",
        "--isolation=sandbox",
        repo=("--repo", "app"),
    )
    assert task["workspace"]["state"] == "unchanged" and "[set-up" not in world.read(task["id"])
    return task


@pytest.mark.parametrize("tool", ["npm", "pnpm"])
def test_a_node_project_needs_no_hand_edit(world, box, tool):
    write(box.home / ".npmrc", f"registry={box.registry.url}\nfetch-retries=0\n")
    (box.home / ".local/bin").mkdir(parents=True)
    (box.home / ".local/bin/pnpm").symlink_to(PNPM)
    box.add_to_login("export PATH=$HOME/.local/bin:$PATH")
    test = "node -e \"process.exit(require('sheep') - 42)\""
    write(box.repo / "package.json", {"dependencies": {"sheep": "1"}, "scripts": {"test": test}})
    only_lock = {
        "npm": ("npm", "i", "--package-lock-only", "--no-audit"),
        "pnpm": (PNPM, "i", "--lockfile-only"),
    }
    run(*only_lock[tool], cwd=box.repo, env={**world.env, "HOME": box.home})
    publish(box)

    table = add(world)["table"]
    assert table["setup_network"] == [
        url.removeprefix("http://") for url in (box.registry.url, box.registry.files_url)
    ]
    in_sandbox(world, box, f"{tool} test")


def test_a_python_project_gets_a_virtualenv_that_works(world, box):
    write(box.home / ".config/pip/pip.conf", f"[global]\nindex-url = {box.registry.url}/simple\n")
    test = "import sheep, unittest\nclass T(unittest.TestCase):\n  def test(self): sheep.count()\n"
    publish(box, {"requirements.txt": "sheep\n", "tests/__init__.py": "", "tests/test_it.py": test})

    assert add(world)["test"] == ".venv/bin/python -m unittest discover"
    in_sandbox(world, box, 'test "$(.venv/bin/count)" = "42 $PWD/.venv"')


def test_nothing_is_saved_or_trusted_without_confirmation(world, box):
    publish(box, {"Makefile": "check:\n\tfalse\n"})
    before = (world.config / "pastor.toml").read_text()

    assert world.error("repo", "add", "~/src/app", input="")["code"] == "not_confirmed"
    assert (world.config / "pastor.toml").read_text() == before and world.json(
        "trust", "list"
    ) == []
    assert world.error("repo", "add", "~/src/app", "--yes")["code"] == "tests_failed"
    assert (world.config / "pastor.toml").read_text().startswith(before)
    assert world.json("repo", "describe", "app")["trusted_on"] == ["box"]
    assert "check: make check\n" in world.pastor("repo", "describe", "app")

    saved = (world.config / "pastor.toml").read_text()
    publish(box, {"Makefile": "deps:\ncheck:\n\ttrue\n"})
    add(world)
    assert (world.config / "pastor.toml").read_text() == saved

    assert 'check = "make check"' in saved
    world.write_config("pastor.toml", saved.replace('check = "make check"', 'check = "false"'))
    assert world.error("repo", "add", "~/src/app", "--yes")["code"] == "tests_failed"


def install(root, name, version):
    write(root / "bin" / name, f"#!/bin/sh\ncat {root}/lib/version\n")
    write(root / "lib/version", f"{version}\n")
    (root / "bin" / name).chmod(0o755)


def test_a_sandbox_never_swaps_a_tools_version_silently(world, box):
    install(box.home / ".nvm/versions/node/v99", "node", "node 99")
    for version in ("3.98", "3.99"):
        install(box.home / ".pyenv/versions" / version, "python3", f"python {version}")
    write(box.home / ".pyenv/version", "3.98")
    write(
        box.home / ".pyenv/bin/pyenv",
        "#!/bin/sh\necho ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/$2",
    )
    (box.home / ".pyenv/bin/pyenv").chmod(0o755)
    shutil.copytree(box.home / ".pyenv/versions/3.98/bin", box.home / ".pyenv/shims")
    box.add_to_login("export PATH=$HOME/.nvm/versions/node/v99/bin:$HOME/.pyenv/shims:$PATH")
    versions = "node --version; python3 --version"

    (warning,) = done(world, versions, "--isolation=sandbox")["warnings"]
    assert "v99/bin/node" in warning and "3.98/bin/python3" in warning

    assert add(world)["table"]["toolchains"] == [
        "~/.nvm/versions/node/v99",
        "~/.pyenv/versions/3.98",
    ]
    script = f"{versions}; ! touch {box.home}/.nvm/versions/node/v99/new"
    assert world.read(in_sandbox(world, box, script)["id"]).count("node 99\npython 3.98\n") == 1

    write(box.home / ".pyenv/version", "3.99")
    assert "3.99/bin/python3" in in_sandbox(world, box, versions)["warnings"][0]
    assert (
        "adds ~/.pyenv/versions/3.99" in world.attempt("doctor", "--repo", "app", input="").stdout
    )
    world.attempt("doctor", "--repo", "app", "--yes")
    task = in_sandbox(world, box, versions)
    assert task["warnings"] == [] and "python 3.99" in world.read(task["id"])
