"""When a workspace goes, nothing unsaved is deleted."""

from pathlib import Path

import pytest

from commands import APP
from helpers import git
from repos import await_removal, changed_files, done


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone({".gitignore": "dist/\n", "api/a": "a\n", "web/w": "w\n"})
    return box


def test_the_branch_that_a_tasks_own_was_made_an_alias_of_is_not_deleted(world, box):
    git(box.repo, "branch", "mine")
    script = "git switch -qd; git symbolic-ref refs/heads/pastor/t-1 refs/heads/mine"
    await_removal(done(world, script, "--worktree"))
    assert git(box.repo, "branch", "--format=%(refname:short)").split() == ["main", "mine"]


@pytest.mark.parametrize(
    "level, script, sentence",
    [
        ("clone", "echo x > api/a; git stash -q", "in its stash"),
        ("clone", "git commit -qm x --allow-empty; git tag v1", "tag v1"),
        ("clone", "git tag -m 'Release notes' v2", "tag v2"),
        (
            "worktree",
            "git switch -qd; git commit -qm x --allow-empty; git switch -q -",
            "no branch",
        ),
        ("worktree", "git update-index --assume-unchanged api/a; echo x > api/a", "overlook"),
        ("worktree", "echo x > new; git add new; rm new", "is staged"),
        ("worktree", "git init -q dist/own; touch dist/own/work", "dist/own is a repo"),
        ("worktree", "echo x > ../notes", "beside its checkout"),
    ],
)
def test_a_kept_workspace_stays_while_it_holds_other_work(world, box, level, script, sentence):
    task = done(world, f"{script}; echo fix > web/w", "--isolation", level)
    kept = world.attempt("task", "keep", 1)
    assert kept.returncode == 0 and sentence in kept.stderr and "stays" in kept.stderr
    assert changed_files(box) == ["web/w"]
    git(box.repo, "switch", "-q", "pastor/t-1")
    assert world.json("task", "prune", "--done")["pruned"] == []
    assert Path(task["workspace"]["path"], "web/w").exists()

    assert world.json("task", "discard", 1)["state"] == "kept"
    await_removal(task)
    assert changed_files(box) == ["web/w"]


def test_a_branch_with_commits_that_were_not_kept_is_not_deleted(world, box):
    script = "git commit -qm Aside --allow-empty; git checkout -q HEAD~; echo x > new"
    task = done(world, script, "--worktree")
    assert "pastor/t-1 stays" in world.attempt("task", "keep", 1, "--branch", "other").stderr
    await_removal(task)
    assert git(box.repo, "log", "-1", "--format=%s", "pastor/t-1") == "Aside"


def test_discard_removes_only_what_the_task_made(world, box):
    first = done(world, "echo one > one", "--worktree")
    git(box.repo, "worktree", "remove", "--force", first["workspace"]["path"])
    mine = git(box.repo, "commit-tree", "main^{tree}", "-p", "pastor/t-1", "-m", "Mine")
    git(box.repo, "update-ref", "refs/heads/pastor/t-1", mine)
    second = done(world, "echo two > two", "--worktree")

    assert "pastor/t-1 stays" in world.attempt("task", "discard", 1).stderr
    assert git(box.repo, "rev-parse", "pastor/t-1") == mine
    assert git(second["workspace"]["path"], "status", "--short") == "?? two"


def test_a_change_outlasts_a_workspace_that_the_user_removed(world, box):
    path = done(world, "echo one > one", "--worktree")["workspace"]["path"]
    git(box.repo, "worktree", "remove", "--force", path)
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["one"]


@pytest.mark.parametrize("level", ["clone", "sandbox"])
@pytest.mark.parametrize("more", ["", "git add -A; git commit -qm More"])
def test_work_in_a_workspace_that_stayed_builds_on_what_was_kept(world, box, level, more):
    script = f"""
        if [ -e web/first ]; then echo more > web/second; {more or ":"}; exit; fi
        echo other > README; git stash -q; echo fix > web/first; exit 1
    """
    first = world.finish(world.shell(script, *APP, "--isolation", level))["workspace"]["tip"]
    assert "stays" in world.attempt("task", "keep", 1, "--branch", "fix").stderr

    world.pastor("task", "resume", 1)
    second = world.finish(1)["workspace"]["tip"]
    world.attempt("task", "keep", 1, "--branch", "fix")
    assert git(box.repo, "rev-parse", "fix", "fix^1").split() == [second, first]
    assert git(box.repo, "log", "-1", "--format=%s", "fix") == "Add second"
