"""Git works in a task as it does by hand, and the user's own config stays the user's."""

import shutil

import pytest

from commands import APP
from git_http import GitHttp
from helpers import eventually, git, need_ssh_signing, new_key
from repos import (
    DEVELOP,
    LEVELS,
    add_submodule,
    advance_origin,
    changed_files,
    done,
    publish,
    users_git,
)


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone({"api/a": "a\n", "web/w": "w\n"})
    return box


def settings_of(box):
    """All of the user's that could make git run a program."""
    files = [box.home / ".gitconfig", *(box.repo / ".git").rglob("*")]
    return {
        path: path.read_text()
        for path in files
        if path.is_file() and path.stat().st_size and "worktrees" not in path.parts
        if path.name.endswith(("config", "config.worktree", "commondir")) or "hooks" in path.parts
    }


@pytest.mark.parametrize("level", ("none", "worktree", "clone"))
def test_a_task_has_config_and_hooks_of_its_own(world, box, level):
    add_submodule(box)
    git(box.origin, "config", "receive.denyCurrentBranch", "ignore")
    # As husky and pre-commit install theirs.
    hook = "#!/bin/sh\necho the {} hook ran\n"
    publish(box, {"tracked/pre-commit": hook.format("tracked"), "plain": hook.format("plain")})
    world.configure(f'[defaults]\nwritable = ["{box.origin}"]')
    before = settings_of(box)
    script = """set -e
        install plain "$(git rev-parse --git-path hooks)/pre-commit"
        git commit -qm One --allow-empty
        chmod +x tracked/*; git config core.hooksPath tracked
        git commit -qm Two --allow-empty
        git submodule update -q --init; git -C lib config core.fsmonitor planted
        git remote add fork "$(git remote get-url origin)"
        git push -qu fork HEAD:refs/heads/pushed >/dev/null
        git config --global alias.mine 'remote'; git mine
        common=$(git rev-parse --git-common-dir)
        printf '[core]\\nfsmonitor = planted' > $common/config.worktree
        echo /elsewhere > $common/commondir
    """
    task = done(world, script, "--isolation", level, *DEVELOP)
    assert world.read(task["id"]).splitlines() == [
        "the plain hook ran",
        "the tracked hook ran",
        "fork",
        "origin",
    ]
    assert settings_of(box) == before

    if level == "none":
        done(world, "git config core.hooksPath tracked")
        assert settings_of(box) != before


def test_a_task_keeps_its_own_config_while_the_user_rewrites_theirs(world, box):
    users_git(box, "config", "--global", "users.rewrites", "0")
    gate = world.gate()
    script = f"""set -e
        for turn in 1 2; do
            echo turn $turn; {gate.wait}
            git config tasks.key $turn; git config --global tasks.global $turn
        done
        git config tasks.key; git config tasks.global
    """
    task = world.shell(script, *APP, "--worktree", *DEVELOP)
    for turn in "12":
        world.output(task, f"turn {turn}")
        users_git(box, "config", "users.rewrites", turn)
        users_git(box, "config", "--global", "users.rewrites", turn)
        gate.open()
    assert world.finish(task)["state"] == "done"
    assert world.read(task).splitlines()[-2:] == ["2", "2"]
    assert "tasks." not in users_git(box, "config", "--list")


def test_the_last_task_in_a_repo_leaves_its_git_folder_as_it_was(world, box):
    gate = world.gate()
    script = f"""common=$(git rev-parse --git-common-dir)
        echo /elsewhere > $common/commondir; /bin/echo waiting; {gate.wait}
        echo '[planted]' > $common/config.worktree
    """
    first = world.shell(script, *APP, "--worktree", *DEVELOP)
    world.output(first, "waiting")
    eventually(lambda: not (box.repo / ".git/commondir").exists())
    done(world, "true", "--worktree", *DEVELOP)
    assert (box.repo / ".git/config.worktree").exists()
    gate.open()
    assert world.finish(first)["state"] == "done"
    assert not (box.repo / ".git/config.worktree").exists()


def test_a_tasks_config_lasts_for_its_later_rounds(world, box):
    script = "git config my.key || { git config my.key kept; touch new; exit 1; }"
    for task in (1, 2):
        world.finish(world.shell(script, *APP, *DEVELOP, *(["--worktree"] if task == 1 else [])))
        world.pastor("task", "resume", task)
        assert world.finish(task)["state"] == "done" and "kept" in world.read(task)


def test_the_guard_reads_the_config_that_the_task_has(world, box):
    world.configure(f'[defaults]\nwritable = ["{box.origin}"]')
    push = "git config remote.origin.push {}HEAD:refs/heads/new; git push origin"
    world.finish(world.shell(push.format("+"), *APP, "--worktree", *DEVELOP))
    assert "git push --force" in world.read(1) and git(box.origin, "branch", "--list", "new") == ""
    done(world, push.format(""), "--worktree", *DEVELOP)
    assert git(box.origin, "branch", "--list", "new") == "new"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("remote", ("origin", "upstream"))
def test_the_remotes_branches_are_fresh_whatever_it_is_called(world, box, level, remote):
    if remote != "origin":
        git(box.repo, "remote", "rename", "origin", remote)
    git(box.repo, "switch", "-qc", "elsewhere")
    release = advance_origin(box, branch="release")
    main = advance_origin(box, {"theirs": "x"})
    script = f"git rev-parse HEAD {remote}/main {remote}/release; touch new"
    done(world, script, "--isolation", level)
    assert world.read(1).split() == [main, main, release]
    world.pastor("task", "keep", 1)
    assert git(box.repo, "rev-parse", "pastor/t-1~") == main


def test_several_remotes_with_no_origin_are_not_guessed_between(world, box):
    git(box.repo, "remote", "remove", "origin")
    for name in ("one", "two"):
        git(box.repo, "remote", "add", name, box.origin)
    assert (
        "checkout.defaultRemote" in world.finish(world.shell("true", *APP, "--worktree"))["error"]
    )
    git(box.repo, "config", "checkout.defaultRemote", "two")
    done(world, "git rev-parse two/main", "--worktree")


@pytest.mark.parametrize("level", LEVELS)
def test_it_fetches_with_the_settings_of_the_users_clone(world, box, level):
    # An address that works only by a file that is included for the repos of one folder.
    (box.home / "work.gitconfig").write_text(f'[url "{box.folder}/"]\ninsteadOf = work:\n')
    users_git(box, "config", "--global", "includeIf.gitdir:~/src/.path", "work.gitconfig")
    git(box.repo, "remote", "set-url", "origin", "work:origin.git")
    git(box.repo, "config", "http.extraHeader", "Authorization: made-up")
    newer = advance_origin(box)
    script = "git config http.extraHeader" + ("; :" if level == "sandbox" else "; git fetch -q")
    task = done(world, script, "--isolation", level, *DEVELOP)
    assert task["workspace"]["base"] == newer
    assert ("made-up" in world.read(1)) == (level != "sandbox")


@pytest.mark.parametrize("level", LEVELS)
def test_a_partial_clone_gets_what_it_lacks(world, box, level):
    git(box.origin, "config", "uploadpack.allowFilter", "true")
    shutil.rmtree(box.repo)
    git(box.home, "clone", "-q", "--filter=blob:none", "--sparse", f"file://{box.origin}", box.repo)
    advance_origin(box, {"README": "Moved on.\n", "web/w": "newer\n"})
    done(world, "grep Moved README && echo more >> README", "--isolation", level)
    assert "1 insertion" in world.pastor("task", "diff", 1, "--stat")
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["README"]


def test_a_clone_of_an_address_has_its_branches(world, box):
    release = advance_origin(box, branch="release")
    with GitHttp(box.origin, None) as server:
        done(world, "git rev-parse origin/release", repo=("--repo", server.url))
    assert world.read(1).strip() == release


@pytest.mark.parametrize(
    "level, has_key", [("worktree", True), ("clone", False), ("sandbox", True)]
)
def test_pastors_own_commit_is_signed_or_says_why_not(world, box, level, has_key):
    need_ssh_signing()
    if has_key:
        new_key(box.home / "signing")
    settings = {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": "~/signing"}
    for key, value in settings.items():
        git(box.repo, "config", key, value.replace("~", str(box.home)))
    remarks = done(world, "touch new", "--isolation", level, *DEVELOP)["workspace"]["remarks"]
    world.pastor("task", "keep", 1)
    is_signed = "gpgsig" in git(box.repo, "cat-file", "commit", "pastor/t-1")
    assert is_signed == (level == "worktree") == (remarks == [])
    assert is_signed or "git commit --amend --no-edit -S" in remarks[0]
