"""Repos in the shapes that real projects have, and tasks in them."""

import os
from pathlib import Path

from commands import APP
from helpers import GIT_IDENTITY, eventually, git, run

LEVELS = ("worktree", "clone", "sandbox")
DEVELOP = ("--profile", "develop")


def done(world, script, *flags, repo=APP):
    task = world.finish(world.shell(script, *repo, *flags))
    assert task["state"] == "done", (task["error"], world.read(task["id"]))
    return task


def users_git(box, *arguments, folder=None):
    """With the settings of the machine's own home."""
    environment = {**os.environ, **GIT_IDENTITY, "HOME": str(box.home)}
    return run("git", "-C", folder or box.repo, *arguments, env=environment).strip()


def publish(box, files=None):
    """Commits these files and whatever else has changed, and pushes that."""
    for name, text in (files or {}).items():
        (box.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (box.repo / name).write_bytes(text.encode())
    users_git(box, "add", "--all")
    users_git(box, "commit", "-qm", "More")
    users_git(box, "push", "-q", "origin", "HEAD:main")


def advance_origin(box, files=None, branch="main"):
    """As a teammate would. Returns the new commit."""
    theirs = box.folder / "teammate"
    if not theirs.exists():
        git(box.folder, "clone", "-q", box.origin, theirs)
    for name, text in (files or {}).items():
        (theirs / name).write_text(text)
    git(theirs, "add", "--all")
    git(theirs, "commit", "-qm", "Newer", "--allow-empty")
    git(theirs, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
    return git(theirs, "rev-parse", "HEAD")


def add_submodule(box):
    library = box.folder / "library"
    git(box.folder, "init", "-q", "-b", "main", library)
    (library / "code").write_text("library\n")
    git(library, "add", ".")
    git(library, "commit", "-qm", "Library")
    for key, value in (
        ("protocol.file.allow", "always"),
        ("user.name", "T"),
        ("user.email", "t@t"),
    ):
        users_git(box, "config", "--global", key, value)
    users_git(box, "submodule", "add", "-q", library, "lib")
    publish(box)


def changed_files(box, branch="pastor/t-1"):
    return git(box.repo, "diff", "--name-only", "origin/main", branch).split()


def await_removal(task):
    eventually(lambda: not Path(task["workspace"]["path"]).exists())
