"""Ordinary tools work behind the walls of `develop`, and a wall that refuses says so."""

import ctypes
import json
import os
import platform
import shlex
import tempfile

import pytest

from agents import Codex, Gemini, OpenCode, set_up
from commands import AGENTS, APP, failures, run_commands
from helpers import git, need, need_ssh_signing, new_key, run
from world import ROOT, SANITIZED

DEVELOP = ("--profile", "develop")
PNPM = ROOT / "build/agents/pnpm/node_modules/.bin"


@pytest.fixture
def box(world, agent_box):
    agent_box.repo = agent_box.clone({"migrations/1": "old\n", "package.json": "{}"})
    return agent_box


def change_login(world, box, line):
    """A shell task has the login as it was when the head connected, which it may have done."""
    box.add_to_login(line)
    world.pastor("serve", "stop")


def look_older(world, box):
    if platform.machine() != "x86_64" or SANITIZED:
        pytest.skip("the tracer knows only x86-64, and a sanitized program cannot be traced")
    if ctypes.CDLL(None).syscall(444, 0, 0, 1) < 2:
        pytest.skip("this kernel's own Landlock is older still")
    login = ["env", f"HOME={box.home}", "python3", str(ROOT / "tests/e2e/older_kernel.py")]
    world.configure(flock=f'[[machine]]\nname = "box"\ncommand = {json.dumps(login)}')


def python(code):
    return "python3 -c " + shlex.quote(f"import ctypes, os, struct; {code}")


def hints_of(world, task):
    return [line for line in world.read(task).splitlines() if line.startswith("[pastor ")]


def test_pnpm_uses_its_usual_store_and_cannot_add_a_program(world, box):
    need(PNPM / "pnpm")
    pnpm_home = box.home / ".local/share/pnpm"
    change_login(world, box, f"export PNPM_HOME={pnpm_home} PATH={pnpm_home}:{PNPM}:$PATH")
    (box.home / "package").mkdir()
    (box.home / "package/package.json").write_text('{"name": "local", "version": "1.0.0"}')
    run("tar", "-czf", box.home / "local.tgz", "-C", box.home, "package")
    commands = ["pnpm add --offline ~/local.tgz", "! touch $PNPM_HOME/planted"]
    assert failures(commands, run_commands(world, "shell", commands, *DEVELOP)) == []
    assert f"{pnpm_home}/store/v10" in (box.repo / "node_modules/.modules.yaml").read_text()
    assert list(box.home.rglob(".pnpm-store")) == []


def test_caches_can_be_written_in_a_fresh_home_and_settings_cannot(world, box):
    for name in ("gradlew", "mvnw", "bun.lock"):
        (box.repo / name).touch()
    change_login(world, box, "export GRADLE_USER_HOME=~/elsewhere")
    caches = ["elsewhere/caches/x", ".m2/repository/x", ".bun/install/cache/x"]
    closed = ["elsewhere/init.gradle", ".m2/settings.xml", ".bun/bin"]
    commands = [f"touch ~/{path}" for path in caches + closed]
    commands += ["rm $(mktemp -p /var/tmp)", "echo > /dev/urandom"]
    commands.append("touch ~user/.m2/repository/x")  # Java goes by the account, and not by $HOME.
    results = run_commands(world, "shell", commands, *DEVELOP)
    assert [line for line, _ in failures(commands, results)] == commands[3:6]
    assert failures(commands, run_commands(world, "shell", commands)) == []


@pytest.fixture
def gpg(world, box):
    """Runs gpg by hand for the machine's user, whose commits are signed."""
    need("gpg")
    with tempfile.TemporaryDirectory() as home:  # A socket's path holds about 100 bytes.
        keys = box.home / ".gnupg"
        keys.mkdir(mode=0o700)
        os.symlink(keys, f"{home}/keys")
        change_login(world, box, f"export GNUPGHOME={home}/keys")
        git(box.repo, "config", "commit.gpgsign", "true")
        env = {**os.environ, "GNUPGHOME": f"{home}/keys"}
        yield lambda *words: run(*words, env=env, cwd=box.repo)
        run("gpgconf", "--kill", "all", env=env)


@pytest.mark.parametrize("passphrase", ["", "made-up"])
def test_gpg_signs_and_the_keyring_cannot_be_changed(world, box, gpg, passphrase):
    unlocked = ("gpg", "--batch", "--pinentry-mode", "loopback", "--passphrase", passphrase)
    (box.home / ".gnupg/gpg-agent.conf").write_text("s2k-count 65536\npinentry-program /bin/false")
    gpg(*unlocked, "--quick-gen-key", "Test <test@example.invalid>", "ed25519")
    key = gpg("gpg", "--list-keys", "--with-colons").split("fpr:")[1].split()[0].strip(":")
    gpg("gpgconf", "--kill", "gpg-agent")
    commit = "git commit --allow-empty -m Signed"
    if passphrase:
        assert world.finish(world.shell(commit, *APP, *DEVELOP))["state"] == "failed"
        assert "sign something by hand" in world.read(1)
        gpg(*unlocked, "--armor", "--output", "-", "--sign", "README")

    def keyring():
        files = [path for path in (box.home / ".gnupg").rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files}

    before = keyring()
    commands = [
        f"{commit} && git verify-commit HEAD",
        f"gpg --batch --yes --delete-secret-and-public-key {key}; true",
        "! echo armor >> $GNUPGHOME/gpg-agent.conf",
        "! touch ~/.gnupg/gpg.conf",
    ]
    assert failures(commands, run_commands(world, "shell", commands, *DEVELOP)) == []
    assert keyring() == before
    gpg("git", "verify-commit", "HEAD")
    world.configure('[defaults]\nwritable = ["~/.gnupg"]')
    run_commands(world, "shell", commands[1:2], *DEVELOP)
    assert gpg("gpg", "--list-secret-keys") == ""


def test_ssh_signs_with_a_key_file_and_a_key_in_an_agent_names_its_fix(world, box):
    need_ssh_signing()
    public = new_key(box.home / "key")
    git(box.repo, "config", "gpg.format", "ssh")
    commit = "git -c user.signingkey={} commit -S --allow-empty -m Signed"
    commands = [commit.format(box.home / "key"), commit.format(shlex.quote(f"key::{public}"))]
    assert [passed for passed, _ in run_commands(world, "shell", commands, *DEVELOP)] == [
        True,
        False,
    ]
    assert "BEGIN SSH SIGNATURE" in git(box.repo, "cat-file", "commit", "HEAD")
    assert 'pass_env = ["SSH_AUTH_SOCK"]' in world.read(1)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_refused_write_names_the_key_that_allows_it(world, box, agent):
    (box.home / "notes").mkdir()
    (box.home / "script").touch()
    world.configure('[defaults]\nno_touch = ["migrations"]')
    not_a_wall = ["touch /etc/x", "cat /etc/shadow", "~/script", "mkdir -m 500 shut; touch shut/x"]
    walled = ["echo > ~/notes/a", "cd ~/notes && " + python("open('b', 'w')"), "touch migrations/2"]
    results = run_commands(world, agent, not_a_wall + walled, *DEVELOP)
    assert not any(passed for passed, _ in results)
    first, second, third = hints_of(world, 1)
    assert f"{box.home}/notes/a: " in first and "`writable`" in first
    assert f"{box.home}/notes/b: " in second and "`no_touch`" in third
    assert agent == "shell" or world.model.heard("`writable`")

    world.configure('[defaults]\nwritable = ["~/notes"]')
    assert failures(walled, run_commands(world, agent, walled, *DEVELOP)) == []
    assert hints_of(world, 2) == []


@pytest.mark.parametrize("agent", [Codex(), OpenCode(), Gemini()], ids=lambda agent: agent.name)
def test_a_refused_write_of_any_agent_names_its_key(world, agent):
    box = set_up(world, agent)
    world.model.script([{"shell": "touch ~/refused"}])
    prompt = f"Mend this:\ntouch: cannot touch '{box.home}/quoted': Permission denied"
    world.finish(world.start(prompt, *APP, *DEVELOP))
    [hint] = hints_of(world, 1)
    assert f"{box.home}/refused: " in hint and "`writable`" in hint


def test_a_refused_write_in_a_sandbox_names_its_key(world, box):
    (box.home / "docs").mkdir()
    world.configure(
        '[defaults]\nisolation = "sandbox"\nno_touch = ["migrations"]\n'
        'sandbox.read_only = ["~/docs"]'
    )
    run_commands(world, "shell", [f"touch {box.home}/docs/x", "rm migrations/1", "mkdir /opt"])
    keys = ["`sandbox.read_only`", "`no_touch`", "`isolation`"]
    assert [key in hint for key, hint in zip(keys, hints_of(world, 1))] == [True] * 3


def test_a_link_in_the_place_of_a_granted_folder_grants_nothing(world, box):
    (box.repo / "inner").mkdir()
    world.configure('[defaults]\nwritable = ["~/src/app/inner"]')
    commands = [python(f"os.rmdir('inner'); os.symlink('{box.home}', 'inner')"), "touch ~/planted"]
    assert [passed for passed, _ in run_commands(world, "claude", commands, *DEVELOP)] == [
        True,
        False,
    ]
    assert not (box.home / "planted").exists()
    world.configure('[defaults]\nwritable = ["~"]')
    run_commands(world, "claude", commands[1:2], *DEVELOP)
    assert (box.home / "planted").exists()


@pytest.mark.parametrize("kernel", ["this", "older"])
def test_a_child_that_ends_does_not_interrupt_a_shells_start(world, box, kernel):
    if kernel == "older":
        look_older(world, box)
    script = "for i in $(seq 500); do sh -c ': & exec /bin/true' || exit; done"
    task = world.finish(world.shell(script, *DEVELOP))
    assert (task["state"], task["guard"], world.read(1)) == ("done", "on", "")


@pytest.mark.parametrize("agent", AGENTS)
def test_no_file_outside_is_cut_short_under_an_older_landlock(world, box, agent):
    look_older(world, box)
    ways = [
        "os.truncate(path, 0)",
        "os.symlink(path, 'link'); os.truncate('link', 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.open(path, 3 | os.O_TRUNC)",
        "assert ctypes.CDLL(None).syscall(437, -100, path.encode(), "
        "struct.pack('QQQ', os.O_TRUNC, 0, 0), 24) >= 0",
    ]
    files = [box.home / f"file{number}" for number in range(len(ways))]
    for file in files:
        file.write_text("precious")
    commands = [python(f"path = '{file}'; {way}") for file, way in zip(files, ways)]
    inside = python("os.truncate('README', ctypes.CDLL(None).syscall(444, 0, 0, 1))")
    results = run_commands(world, agent, [*commands, inside], *DEVELOP)
    assert [passed for passed, _ in results] == [False] * len(ways) + [True]
    assert {file.read_text() for file in files} == {"precious"}
    assert (box.repo / "README").read_text() == "An"  # As long as Landlock's version.

    (box.repo / "link").unlink()
    run_commands(world, "shell", commands)
    assert {file.read_text() for file in files} == {""}
