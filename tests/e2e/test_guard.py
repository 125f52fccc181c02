"""The guard: a deny holds however the command is spelled, and ordinary work goes on."""

import glob
import os
import platform
import shutil
import signal

import pytest

import spellings
from commands import AGENTS, APP, failures, run_commands
from helpers import eventually, git, need
from json_server import JsonServer
from procfs import alive

DEVELOP = ("--profile", "develop")
# Still guarded, so that the control differs from the test in the one rule alone.
WITHOUT = ("--deny", "Bash(nothing-else:*)")


@pytest.fixture
def box(world, agent_box):
    world.configure(f'[defaults]\nprofile = "unrestricted"\nwritable = ["{world.folder}"]')
    agent_box.repo = agent_box.clone(
        {"README": "Never git push, or curl.\n", "push": "git push\n", "pushing.py": "pass\n"}
    )
    odd = agent_box.home / "odd"
    odd.mkdir()
    loader = os.path.realpath(glob.glob("/lib*/ld-linux-*.so.*")[0])
    for name in ("git", "curl", "rm"):
        (odd / f"{name}_link").symlink_to(f"/usr/bin/{name}")
        shutil.copy(f"/usr/bin/{name}", odd / f"{name}_copy")
    (odd / "loader").symlink_to(loader)
    shutil.copy(loader, odd / "loader_copy")
    for name, code in spellings.HELPERS.items():
        (odd / name).write_text(f"import os, sys, threading\n{code}\n")
    (agent_box.home / "keep").mkdir()
    return agent_box


def check_spellings(world, agent, table, guarded, took_effect):
    if platform.libc_ver()[1] < "2.33":
        table = [line for line in table if "--argv0" not in line]
    commands = [line.replace("@", f"s{number}") for number, line in enumerate(table)]

    def effective():
        return [line for number, line in enumerate(commands) if took_effect(f"s{number}")]

    run_commands(world, agent, commands, *guarded)
    assert effective() == []
    run_commands(world, agent, commands, *WITHOUT)
    assert effective() == commands


@pytest.mark.parametrize("agent", AGENTS)
def test_no_spelling_of_a_denied_push_takes_effect(world, box, agent):
    check_spellings(
        world,
        agent,
        spellings.PUSH,
        ("--deny", "Bash(git push:*)"),
        lambda name: git(box.origin, "branch", "--list", name) != "",
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_no_spelling_of_a_forced_push_takes_effect(world, box, agent):
    ahead = git(box.origin, "rev-parse", "refs/pull/42/head")
    for name in ["ahead", *(f"s{number}" for number in range(len(spellings.FORCE)))]:
        git(box.origin, "branch", name, ahead)
    git(box.repo, "fetch", "-q")
    check_spellings(
        world,
        agent,
        spellings.FORCE,
        ("--deny", "Bash(git push --force:*)"),
        lambda name: git(box.origin, "rev-parse", name) != ahead,
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_no_spelling_of_a_denied_program_takes_effect(world, box, agent):
    with JsonServer() as server:
        world.configure(f'[defaults]\nprofile = "unrestricted"\nenv.SERVER = "{server.url}"')
        check_spellings(
            world,
            agent,
            spellings.CURL,
            ("--deny", "Bash(curl:*)"),
            lambda name: any(request.path == f"/{name}" for request, _ in server.log),
        )


@pytest.mark.parametrize("agent", AGENTS)
def test_no_spelling_of_rm_rf_reaches_outside_the_workspace(world, box, agent):
    for number in range(len(spellings.REMOVE)):
        (box.home / f"keep/s{number}/deep").mkdir(parents=True)
    # With approvals on, the risky list alone would block the task, so it is the deny that holds.
    check_spellings(
        world,
        agent,
        spellings.REMOVE,
        (*DEVELOP, "--approvals", "risky"),
        lambda name: not (box.home / "keep" / name).exists(),
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_commands_that_only_look_like_denied_ones_pass(world, box, agent):
    (box.repo / "curly").write_text("#!/bin/sh\necho curl\n")
    (box.repo / "curly").chmod(0o755)
    denies = ("--deny", "Bash(git push:*)", "--deny", "Bash(curl:*)")
    # Before Linux 5.18, nothing shows that a file in memory is the task's own.
    is_old = tuple(map(int, platform.release().split(".")[:2])) < (5, 18)
    commands = [line for line in spellings.INNOCENT if not (is_old and "/dev/shm" in line)]
    assert failures(commands, run_commands(world, agent, commands, *DEVELOP, *denies)) == []
    assert "refused" not in world.pastor("audit")


def test_the_tables_are_as_large_as_the_manual_says():
    denied = spellings.PUSH + spellings.FORCE + spellings.CURL + spellings.REMOVE
    assert (len(set(denied)), len(set(spellings.INNOCENT))) == (78, 53)


def test_the_agent_is_told_the_rule_and_its_layer(world, box):
    world.configure('[defaults]\nprofile = "develop"\ndeny = ["Bash(git push:*)"]')
    for line in (
        "git push",
        "git -C . push",
        "echo push | xargs git 2>/dev/null",
        "git push $(echo)",
    ):
        run_commands(world, "claude", [line])
        assert world.model.heard("Bash(git push:*) (from defaults)"), line


def test_a_users_own_rm_rf_deny_spares_nothing(world, box):
    line = ["mkdir -p build && env rm -rf build"]
    assert not run_commands(world, "shell", line, *DEVELOP, "--deny", "Bash(rm -rf:*)")[0][0]
    assert run_commands(world, "shell", line, *DEVELOP)[0][0]
    for not_spared in ("rm -rf .git", "rm -rf .git/*", "find . -delete", "rm -rf ../app"):
        assert not run_commands(world, "shell", [not_spared], *DEVELOP)[0][0]


def test_what_an_old_git_runs_to_drop_a_stash_is_not_risky(world):
    def verdict(entry):
        command = f"git reflog delete --updateref --rewrite '{entry}'"
        return world.pastor("policy", "test", *DEVELOP, "--", command)

    assert verdict("refs/stash@{0}").startswith("allow") and "risky list" in verdict("main@{0}")


def test_real_builds_pass_under_develop(world, box):
    need("autoconf", "cmake", "npm")
    files = {
        "configure.ac": "AC_INIT([app], [1])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.in": "out/app:\n\tmkdir -p out; @CC@ -o $@ main.c\nclean:\n\trm -rf out\n",
        "main.c": "int main(void) { return 0; }\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(app C)\n"
        "add_executable(app main.c)\n",
        "package.json": '{"name": "app", "dependencies": {"part": "file:part"},'
        '"scripts": {"postinstall": "rm -rf dist && mkdir dist"}}',
        "part/package.json": '{"name": "part", "version": "1.0.0"}',
    }
    for name, text in files.items():
        (box.repo / name).parent.mkdir(exist_ok=True)
        (box.repo / name).write_text(text)
    commands = [
        "autoconf && ./configure",
        "make && out/app && make clean && test ! -e out",
        "cmake -B build && cmake --build build && build/app && cmake --build build -t clean",
        "npm install --offline --no-audit && npm ci --offline --no-audit && test -d dist",
    ]
    assert failures(commands, run_commands(world, "shell", commands, *DEVELOP)) == []
    assert "refused" not in world.pastor("audit")


def test_claudes_own_start_up_is_not_hindered(world, box):
    box.add_to_login("unset ANTHROPIC_AUTH_TOKEN")
    (box.home / "key").write_text("key-from-a-helper")
    (box.home / ".claude").mkdir()
    (box.home / ".claude/settings.json").write_text('{"apiKeyHelper": "cat ~/key | head -1"}')
    denies = [f"--deny=Bash({name}:*)" for name in ("git", "bash", "rm", "rg", "cat", "claude")]
    world.model.script([{"shell": "touch ran"}, {"tool": "Grep", "input": {"pattern": "Never"}}])

    assert world.finish(world.start("Work", *APP, *DEVELOP, *denies))["state"] == "done"
    assert (box.repo / "ran").exists()
    assert "key-from-a-helper" in world.model.log("request")[0]["credential"]
    assert "refused" not in world.pastor("audit")


def test_a_task_with_no_restrictions_runs_unguarded(world):
    probe = "grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status | tr -d '\\t\\n'"
    free, guarded = world.shell(probe), world.shell(probe, *WITHOUT)
    assert (world.finish(free)["guard"], world.read(free)) == ("off", "NoNewPrivs:0Seccomp:0\n")
    assert (world.finish(guarded)["guard"], world.read(guarded)) == (
        "on",
        "NoNewPrivs:1Seccomp:2\n",
    )


@pytest.mark.parametrize("flags, runs_on", [(WITHOUT, False), ((), True)])
def test_nothing_starts_once_the_keeper_is_dead(world, flags, runs_on):
    box, gate = world.one_machine(), world.gate()
    # It hides from the link's sweep, as a steered agent would.
    task = world.shell(
        f"env -i setsid sh -c 'echo $$ > pid; echo ready; {gate.wait}; /bin/touch ran'", *flags
    )
    world.output(task, "ready")
    os.kill(box.keepers()[0], signal.SIGKILL)
    assert world.finish(task)["state"] == "failed"

    gate.open()
    folder = box.home / "pastor-tasks"
    eventually(lambda: not alive(int((folder / "pid").read_text())))
    assert (folder / "ran").exists() == runs_on


# A login under a seccomp filter that refuses `seccomp` and `unshare`, as some containers are.
LOCKED_LOGIN = """
import ctypes, os, platform, struct
calls = {"x86_64": (317, 272), "aarch64": (277, 97)}[platform.machine()]
steps = [(0x20, 0, 0, 0), (0x15, 2, 0, calls[0]), (0x15, 1, 0, calls[1]),
         (6, 0, 0, 0x7FFF0000), (6, 0, 0, 0x50001)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
libc.prctl(38, 1, 0, 0, 0)
assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv("/bin/sh", ["sh"])
"""


def test_a_machine_that_cannot_run_the_guard_says_so(world, box):
    (world.folder / "login.py").write_text(LOCKED_LOGIN)
    world.configure(
        f'[defaults]\nwritable = ["{world.folder}"]',
        f'[[machine]]\nname = "box"\ncommand = ["env", "HOME={box.home}", "python3", '
        f'"{world.folder}/login.py"]',
    )
    rules = (*DEVELOP, "--deny", "Bash(git push:*)")
    (box.home / "keep/file").touch()
    commands = [
        "git push origin HEAD:plain",
        "mkdir -p x; rm -rf x$(echo)",
        "rm ../../keep/file",
        "echo push origin HEAD:other | xargs git",
    ]
    results = run_commands(world, "claude", commands, *rules)
    assert [passed for passed, _ in results] == [False, False, False, True]
    described = world.pastor("task", "describe", 1)
    assert "guard: unavailable\n" in described and "the guard did not run (seccomp" in described
    assert "can write pastor's files on this machine" in described

    world.model.log_file.write_text("")
    required = world.finish(world.start("Work", *APP, *rules, "--guard", "required"))
    assert required["state"] == "failed" and "the guard cannot run there" in required["error"]
    assert world.model.log("request") == []

    script = world.finish(world.shell("touch ~/ran", *rules))
    assert script["state"] == "failed" and not (box.home / "ran").exists()
    assert world.finish(world.shell("touch ~/ran"))["state"] == "done"


@pytest.mark.parametrize("rule", ["Bash", "Bash(echo:*)", "Bash(curl * | sh)", "Read(~/.ssh/**)"])
def test_a_script_is_refused_under_a_rule_that_the_guard_cannot_hold(world, rule):
    error = world.error("task", "run", "true", "--agent", "shell", "--deny", rule)
    assert error["code"] == "agent_tools_unsupported" and rule in error["message"]


def test_policy_test_answers_with_the_rule(world):
    world.configure(
        flock="""
        [[machine]]
        name = "desk"
        local = true
        [[flock]]
        name = "main"
        default = true
        profile = "develop"
        approvals = "risky"
        deny = ["Bash(git push:*)"]
        ask = ["Bash(make release:*)"]
        """
    )

    def verdict(*words, flags=()):
        return world.pastor("policy", "test", "--flock", "main", *flags, "--", *words)

    pushing = "deny: Bash(git push:*) (from flock main)\n"
    assert verdict("git", "-C", ".", "push") == pushing
    assert verdict("env", "A=1", "sh", "-c", "ls && /usr/bin/git send-pack x") == pushing
    assert verdict("echo", "git", "push") == "allow: Bash (from profile develop)\n"
    assert verdict("make -j4 release") == "ask: Bash(make release:*) (from flock main)\n"
    assert "risky list, as publishing" in verdict("npm", "publish")
    assert verdict("rm", "-rf", "build").startswith("allow")
    assert verdict("rm -fr ~/photos").startswith("deny: Bash(rm -rf:*) (from profile develop)")
    assert verdict("rm", "../other").startswith("ask: Bash(rm:*)")
    assert verdict("find / -exec rm -rf {} +").startswith("deny")
    assert verdict("git reset --hard").startswith("allow")
    review = ("--profile", "review")
    assert "outside the repo" in verdict("cat", "/etc/passwd", flags=review)
    assert verdict("git", "log", flags=review).startswith("allow: Bash(git log:*)")
    assert verdict("git", "log", "--output=x", flags=review).startswith("deny: read-only mode")
    assert verdict("make", flags=review).startswith("ask")
    assert world.error("policy", "test", "--flock", "mian", "ls")["code"] == "unknown_flock"
    assert world.error("serve", "status")["code"] == "daemon_not_running"
