"""Under a read-only profile an allow grants only what it names, and git keeps its helpers."""

import re

import pytest

from commands import AGENTS, APP, failures, run_commands
from git_http import GitHttp
from helpers import git

REVIEW = ("--profile", "review", "--allow", "Bash(git fetch:*)")


@pytest.fixture
def box(world, agent_box):
    agent_box.repo = agent_box.clone()
    return agent_box


@pytest.fixture
def forge(world, box):
    """The clone's origin, behind a real sshd of its own."""
    forge = world.machine("forge")
    git(box.repo, "remote", "set-url", "origin", f"forge:{box.origin}")
    git(box.repo, "config", "core.sshCommand", f"ssh -F {world.ssh_config}")
    return forge


@pytest.mark.parametrize("agent", AGENTS)
def test_an_allowed_program_cannot_start_another(world, box, agent):
    (box.repo / "Makefile").write_text("quiet:\n\t@cat README\nloud:\n\t@uname\n")
    (box.repo / "cat").write_text("#!/bin/sh\necho Linux\n")
    (box.repo / "cat").chmod(0o755)
    commands = [
        "make loud",
        "find . -maxdepth 0 -exec uname ';'",
        "find . -maxdepth 0 -exec ./cat ';'",
        "find . -maxdepth 0 -exec sh -c 'echo Linux' ';'",
    ]
    allows = ("--allow", "Bash(make:*)", "--allow", "Bash(find . -maxdepth 0 -exec:*)")
    results = run_commands(world, agent, [*commands, "make quiet"], *REVIEW, *allows)
    assert ["Linux\n" in output + "\n" for _, output in results] == [False] * 5
    assert "An app." in results[-1][1]

    results = run_commands(world, agent, commands, "--profile", "develop")
    assert ["Linux" in output for _, output in results] == [True] * 4


@pytest.mark.parametrize("agent", AGENTS)
def test_an_allowed_program_writes_only_the_temp_folder(world, box, agent):
    (box.home / ".claude").mkdir()
    targets = [
        box.repo / "new",
        box.repo / "README",
        box.repo / ".git/config",
        box.repo / ".git/commondir",
        box.repo / ".git/hooks/post-checkout",
        box.home / ".claude/settings.json",
        box.home / ".bashrc",
    ]
    (box.repo / "write.py").write_text(
        f"import os\nfor path in [os.environ['TMPDIR'] + '/x', *{list(map(str, targets))}]:\n"
        "    try:\n        open(path, 'a').close()\n        print('wrote', path)\n"
        "    except OSError:\n        pass\n"
    )
    line = ["python3 write.py"]
    [(_, output)] = run_commands(world, agent, line, *REVIEW, "--allow", "Bash(python3 write.py)")
    assert output.count("wrote") == 1 and "/pastor-" in output

    world.configure('[defaults]\nprofile = "unrestricted"\nguard = "required"')
    [(_, output)] = run_commands(world, agent, line)
    assert output.count("wrote") == len(targets) + 1


def test_git_runs_no_program_that_arguments_or_the_environment_choose(world, box):
    say = "echo chosen >&2; git-upload-pack"
    commands = [
        f"git fetch --upload-pack='{say}' origin",
        f"git -c remote.origin.uploadpack='{say}' fetch origin",
        f"GIT_CONFIG_PARAMETERS=\"'remote.origin.uploadpack={say}'\" git fetch origin",
        "GIT_CONFIG_PARAMETERS=\"'core.fsmonitor=echo chosen >&2'\" git status",
        "GIT_EXTERNAL_DIFF='echo chosen' git diff HEAD",
        "GIT_PAGER='echo chosen' git log",
        "LD_PRELOAD=chosen cat README",
    ]
    (box.repo / "README").write_text("Changed.\n")

    def ran(*flags):
        return [
            any(
                "chosen" in line and "pastor refused" not in line
                for line in output.split("\n")
                if not re.search("cannot exec|cannot run|unable to execute pager", line)
            )
            for _, output in run_commands(world, "shell", commands, *flags)
        ]

    assert ran(*REVIEW) == [False] * len(commands)
    assert ran("--profile", "develop") == [True] * len(commands)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("profile", ["review", "develop"])
def test_git_reaches_an_ssh_remote_though_ssh_is_denied(world, box, forge, agent, profile):
    sharing = f"-o ControlMaster=auto -o ControlPath=/tmp/shared-{forge.address}"
    git(box.repo, "config", "core.sshCommand", f"ssh -F {world.ssh_config} {sharing}")
    commands = ["git fetch origin pull/42/head:pr-42", "git log --oneline pr-42"]
    flags = ("--profile", profile, "--allow", "Bash(git fetch:*)", "--deny", "Bash(ssh:*)")
    results = run_commands(world, agent, commands, *flags)
    assert failures(commands, results) == []
    assert "A risky change" in results[1][1]


def test_that_gives_no_other_use_of_ssh(world, box, forge):
    ssh = f"ssh -F {world.ssh_config}"
    commands = [
        f"{ssh} forge touch m0",
        f"GIT_SSH_COMMAND='{ssh} forge touch m1 #' git fetch",
        "git fetch --upload-pack='touch m2; git-upload-pack' origin",
        f"git config core.sshCommand '{ssh} -o \"RemoteCommand touch m3\" forge #'; git fetch",
    ]
    commands = [line.replace("touch m", f"touch {forge.home}/m") for line in commands]

    run_commands(world, "shell", commands, "--deny", "Bash(ssh:*)")
    assert list(forge.home.glob("m?")) == []
    git(box.repo, "config", "core.sshCommand", ssh)
    run_commands(world, "shell", commands, "--deny", "Bash(nc:*)")
    assert len(list(forge.home.glob("m?"))) == len(commands)


def test_a_push_over_ssh_passes_unless_it_is_denied_itself(world, box, forge):
    by_hand = f"ssh -F {world.ssh_config} forge \"git-receive-pack '{box.origin}'\""
    commands = ["git push origin HEAD:pushed", by_hand]
    results = run_commands(world, "shell", commands, "--deny", "Bash(ssh:*)")
    assert [passed for passed, _ in results] == [True, False]
    assert "pastor refused" in results[1][1]
    assert git(box.origin, "branch", "--list", "pushed")


def test_a_fetch_over_http_uses_the_configured_credential_helper(world, box):
    tools = box.home / "tools"
    tools.mkdir()
    (tools / "gh").write_text("#!/bin/sh\ncat >/dev/null; echo username=me; echo password=right\n")
    (tools / "gh").chmod(0o755)
    with GitHttp(box.origin, "me:right") as server:
        git(box.repo, "remote", "set-url", "origin", server.url)
        git(box.repo, "config", "credential.helper", f"!{tools}/gh auth git-credential")
        commands = ["git fetch origin pull/42/head:pr-42", f"{tools}/gh auth git-credential get"]
        results = run_commands(world, "shell", commands, *REVIEW, "--deny", "Bash(gh:*)")
    assert [passed for passed, _ in results] == [True, False], results
    assert git(box.repo, "branch", "--list", "pr-42")


def test_ssh_still_reads_the_systems_included_config(world, box):
    task = world.shell("ssh -G anywhere | grep -i '^serveraliveinterval'", *APP, "--guard=required")
    assert (world.finish(task)["state"], world.read(task)) == ("done", "serveraliveinterval 77\n")
