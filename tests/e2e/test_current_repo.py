"""`task run` inside a repo."""

import pytest

from helpers import git
from pools import Engine, destroy_all, repo_on_head

ON = "[defaults]\nuse_current_repo = true\n"


@pytest.fixture
def repo(world):
    """On a branch, one commit past main, and with work that is not committed."""
    repo = repo_on_head(world)
    git(repo, "checkout", "-qb", "feature")
    (repo / "src").mkdir()
    (repo / "src/code").write_text("committed\n")
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Feature")
    (repo / "src/code").write_text("not committed\n")
    return repo


def run(world, folder, script, *flags):
    return world.attempt("task", "run", "--wait", "--agent", "shell", script, *flags, cwd=folder)


@pytest.mark.parametrize("place", ["local", "ssh", "pool"])
def test_it_works_on_the_current_commit_anywhere_and_keep_brings_it_back(world, repo, place):
    if place == "ssh":
        box = world.one_machine(pastor=ON)
    else:
        world.configure(ON, Engine(world.folder / "engine").pool() if place == "pool" else "")
    commit = git(repo, "rev-parse", "HEAD")

    result = run(world, repo / "src", "cat src/code; echo fixed >README")
    assert (result.returncode, result.stdout) == (0, "committed\n"), result.stderr
    assert f"starting from {commit[:12]} (feature) of ~/src/app" in result.stderr
    assert "not committed: src/code" in result.stderr

    if place == "ssh":
        assert world.attempt("task", "keep", 1, "--branch", "feature", cwd="/").returncode == 1
        assert "feature" in world.task(1)["workspace"]["error"]
    world.pastor("task", "keep", 1, cwd="/")
    assert git(repo, "rev-parse", "pastor/t-1^") == commit
    assert [task["id"] for task in world.json("task", "list", "--repo", ".", cwd=repo / "src")] == [
        1
    ]
    assert git(repo, "show", "pastor/t-1:README") == "fixed"
    assert git(repo, "status", "--short") == "M src/code"

    if place == "ssh":
        git(repo, "commit", "-qam", "Next")
        assert (
            run(world, repo, "cat src/code; git rev-list --count HEAD").stdout
            == "not committed\n3\n"
        )
        packs = box.home.glob("pastor-work/cache/*/repo.git/objects/pack/*.pack")
        objects = sorted(int.from_bytes(pack.read_bytes()[8:12], "big") for pack in packs)
        assert objects == [4, 7], "the second has only what is new"
    if place == "pool":
        destroy_all(world)


def test_the_branch_at_hand_never_passes_for_the_default_one(world, repo):
    origin = world.folder / "trunk.git"
    git(repo, "branch", "-m", "main", "trunk")
    git(world.folder, "clone", "-q", "--bare", "-b", "trunk", repo, origin)
    git(repo, "config", "remote.origin.url", origin)
    for ref in git(repo, "for-each-ref", "--format=%(refname)", "refs/remotes").split():
        git(repo, "update-ref", "--no-deref", "-d", ref)
    world.configure(
        f'{ON}[repos.app]\npath = "~/src/app"\nsetup = "find . -name code >saw"\ncache_key = []'
    )

    result = run(world, repo, "test -e src/code && test ! -s saw")
    assert result.returncode == 0, result.stdout + result.stderr


def test_without_the_key_it_runs_in_an_empty_folder_with_a_hint(world, repo):
    world.configure("")
    result = run(world, repo, "ls")
    assert (result.returncode, result.stdout) == (0, "") and "use_current_repo" in result.stderr

    for config, flags in (("[defaults]\nuse_current_repo = false", ()), (ON, ("--no-repo",))):
        world.configure(config)
        result = run(world, repo, "ls", *flags)
        assert (result.returncode, result.stdout) == (0, "") and "repo" not in result.stderr


def test_two_tasks_that_write_in_one_checkout_are_warned_of(world, repo):
    world.configure("")
    start = ("task", "run", "--agent", "shell", "read _", "--repo", repo)
    assert world.attempt(*start).stderr == ""

    assert "t-1 and t-2 may write in" in world.attempt(*start).stderr
    assert world.attempt(*start, "--worktree").stderr == ""
    assert world.attempt(*start, "--profile", "review").stderr == ""
