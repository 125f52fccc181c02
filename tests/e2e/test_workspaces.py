"""A task's own folder: where it starts from, and what becomes of its changes."""

import os
from pathlib import Path

import pytest

from commands import APP
from git_http import GitHttp
from helpers import eventually, git
from procfs import descendants, kill
from repos import LEVELS, advance_origin, done

WORK = "echo one > committed; git add .; git commit -qm Mine; echo two > loose; rm README"


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone({".gitignore": "built\n", "part/file": "x"})
    return box


@pytest.mark.parametrize("level", LEVELS)
def test_a_change_is_shown_whole_and_kept_as_a_branch(world, box, level):
    newer = advance_origin(box)
    task = done(world, WORK + "; touch built", "--isolation", level)
    workspace = task["workspace"]
    assert (task["isolation"], workspace["base"]) == (level, newer)
    assert (box.repo / "README").exists() and not (box.repo / "loose").exists()

    box.stop()
    diff = world.pastor("task", "diff", 1)
    assert "+one\n" in diff and "+two\n" in diff and "-An app.\n" in diff and "built" not in diff
    assert "3 files changed" in world.pastor("task", "diff", 1, "--stat")
    world.event("machine.lost")
    assert "is kept when it is back" in world.error("task", "keep", 1)["message"]

    box.start()
    world.event("task.kept", 1)
    assert git(box.repo, "log", "--format=%s", "pastor/t-1").split("\n") == [
        "Change README, loose",
        "Mine",
        "Newer",
        "Begin",
    ]
    eventually(lambda: not Path(workspace["path"]).exists())
    assert len(git(box.repo, "worktree", "list").split("\n")) == 1
    assert world.error("task", "discard", 1)["code"] == "no_changes"


@pytest.mark.parametrize("level", LEVELS)
def test_an_unchanged_workspace_goes_at_once_and_a_changed_one_stays(world, box, level):
    assert done(world, "touch built", "--isolation", level)["workspace"]["state"] == "unchanged"
    assert list(box.home.glob("pastor-work/*")) == []

    changed = done(world, "head -c 3000000 /dev/urandom > big", "--isolation", level)
    pruned = world.json("task", "prune", "--done")
    assert pruned["pruned"] == [1] and pruned["held"][0]["disk_bytes"] > 3_000_000
    assert changed["workspace"]["path"] in world.pastor("task", "prune", "--done")

    world.pastor("task", "discard", 2)
    eventually(lambda: list(box.home.glob(".local/state/pastor/runner/heads/*/workspaces/*")) == [])
    assert list(box.home.glob("pastor-work/*")) == []
    assert git(box.repo, "branch", "--list", "pastor/*") == ""


def test_keep_here_brings_a_large_change_into_the_current_repo(world, box):
    here = world.folder / "here"
    git(world.folder, "clone", "-q", box.origin, here)
    advance_origin(box)
    task = done(world, "head -c 900000 /dev/urandom > big", "--isolation", "sandbox")

    assert world.error("task", "keep", 1, "--here", cwd="/")["code"] == "not_kept"
    taken = world.error("task", "keep", 1, "--here", "--branch", "main", cwd=here)
    assert "on the branch main" in taken["message"] and "--branch" in taken["message"]
    world.pastor("task", "keep", 1, "--here", "--branch", "fix", cwd=here)
    assert git(here, "rev-parse", "fix") == task["workspace"]["tip"]
    assert git(here, "cat-file", "-s", "fix:big") == "900000" and not (here / "big").exists()


@pytest.mark.parametrize("level", LEVELS)
def test_nothing_that_a_task_plants_runs_afterwards(world, box, level):
    mark = f"touch {box.home}/ran-"
    task = done(
        world,
        f"""
        echo change > README; echo '* filter=x diff=x' > .gitattributes
        git init -q nested
        git -C nested -c user.name=a -c user.email=a@b commit -qm x --allow-empty
        git add nested 2>/dev/null; git commit -qm Nested; touch nested/dirty
        git -C nested config core.fsmonitor '{mark}nested; :'
        git config core.fsmonitor '{mark}fsmonitor; :'
        git config filter.x.clean '{mark}filter; cat'
        git config diff.x.command '{mark}diff'
        hooks=$(git rev-parse --git-path hooks); mkdir -p $hooks
        printf '#!/bin/sh\\n{mark}hook' > $hooks/reference-transaction; chmod +x $hooks/*
        """,
        "--isolation",
        level,
    )
    assert "+change" in world.pastor("task", "diff", 1)
    [remark] = task["workspace"]["remarks"]
    assert remark.startswith("nested is a repo of its own")
    assert list(box.home.glob("ran-*")) == []

    git(task["workspace"]["path"], "commit", "-qam", "As anyone might, by hand")
    git(task["workspace"]["path"], "reset", "--soft", "HEAD~")
    planted = list(box.home.glob("ran-*"))
    assert {"ran-fsmonitor", "ran-filter", "ran-hook"} <= {path.name for path in planted}
    for path in planted:
        path.unlink()
    assert world.json("task", "keep", 1, "--branch", "kept")["stays"]
    world.pastor("task", "discard", 1)
    eventually(lambda: list(box.home.glob("pastor-work/*")) == [])
    assert list(box.home.glob("ran-*")) == []


def test_a_task_cannot_have_another_repo_collected_as_its_change(world, box):
    private = box.home / "private"
    git(box.home, "init", "-q", private)
    (private / "secret").write_text("the crown jewels")
    git(private, "add", ".")
    git(private, "commit", "-qm", "Secret")
    script = (
        f"echo {git(private, 'rev-parse', 'HEAD')} > .git/HEAD; ln -s {private}/secret link\n"
        f"printf '\\n{private}/.git/objects' >> .git/objects/info/alternates"
    )
    task = done(world, script, "--isolation", "sandbox")
    assert "crown" not in world.pastor("task", "diff", 1)
    assert "its commits are not" in task["workspace"]["remarks"][0]
    assert "crown" in git(task["workspace"]["path"], "show")


@pytest.mark.parametrize("level", ("worktree", "sandbox"))
def test_what_the_user_ignores_is_left_out_and_the_task_sees_the_same(world, box, level):
    (box.repo / ".git/info").mkdir(exist_ok=True)
    (box.repo / ".git/info/exclude").write_text(".env\n")
    (box.home / "ignores").write_text("notes\n")
    git(box.repo, "config", "core.excludesFile", "~/ignores")
    script = 'touch .env notes; test -z "$(git status --short)"'
    assert done(world, script, "--isolation", level)["workspace"]["state"] == "unchanged"


@pytest.mark.parametrize(
    "script, flags, remark",
    [
        ("mkdir d; touch d/f; chmod 0 d", ("--isolation", "sandbox"), "Not every file"),
        (
            "git commit -qm x --allow-empty; git checkout -q HEAD~",
            ("--isolation", "worktree"),
            "It left its branch",
        ),
        (
            "git commit -qm x --allow-empty",
            ("--isolation", "worktree", "--branch", "old"),
            "does not move it back",
        ),
    ],
)
def test_work_that_the_diff_cannot_show_is_remarked_on(world, box, script, flags, remark):
    git(box.repo, "branch", "old")
    assert remark in done(world, script, *flags)["workspace"]["remarks"][0]


def test_a_commit_cannot_carry_a_change_to_a_no_touch_path(world):
    box = world.one_machine(pastor='[defaults]\nno_touch = ["part"]')
    box.repo = box.clone({"part/file": "x", "other": "x"})
    script = "git rm -q --cached part/file other; git commit -qm Gone; echo '*' > .gitignore"
    task = done(world, script, "--isolation", "sandbox", repo=("--repo", "~/src/app/"))
    assert "part, which is no_touch" in task["workspace"]["remarks"][0]
    world.pastor("task", "keep", 1)
    assert git(box.repo, "diff", "--name-only", "main", "pastor/t-1") == "other"


def test_commits_on_another_branch_keep_the_workspace(world, box):
    script = f"git checkout -qb aside; {WORK}; git add -A; git stash -q; git checkout -q -"
    workspace = done(world, script, "--isolation", "clone")["workspace"]
    assert workspace["state"] == "changed" and "other branches" in workspace["remarks"][0]
    assert workspace["path"] in world.error("task", "keep", 1)["message"]


def test_a_diff_is_redacted(world, box):
    box.add_to_login("export DEPLOY_TOKEN=correct-horse-battery")
    (box.home / "token").write_text("correct-horse-battery\n")
    done(world, "cp ~/token leaked", "--isolation", "clone")
    assert "+[redacted:DEPLOY_TOKEN]\n" in world.pastor("task", "diff", 1)


def test_a_task_starts_from_a_pull_request_a_ref_or_an_address(world, box):
    def subject(*flags, **options):
        task = done(world, "git log -1 --format=%s; basename $PWD", *flags, **options)
        return [task["isolation"], *world.read(task["id"]).split("\n")[:2]]

    git(box.repo, "commit", "-q", "--allow-empty", "-m", "Local")
    git(box.repo, "branch", "unpushed")
    assert subject("--pr", 42, "--isolation=sandbox") == ["sandbox", "A risky change", "app"]
    assert subject("--ref", "HEAD") == ["worktree", "Local", "app"]
    assert subject("--ref", "unpushed", "--isolation=clone") == ["clone", "Local", "app"]
    assert subject("--worktree", repo=("--repo", "~/src/app/part")) == ["worktree", "Begin", "part"]
    missing = world.finish(world.shell("true", *APP, "--pr", 7))
    assert "cannot find refs/pull/7/head" in missing["error"]
    assert world.error("task", "run", "x", *APP, "--ref=--upload-pack=x")["code"] == "usage_error"

    with GitHttp(box.origin, None) as server:
        address = {"repo": ("--repo", server.url)}
        assert subject(**address) == ["clone", "Begin", "origin"]
        advance_origin(box)
        assert subject("--isolation=sandbox", **address) == ["sandbox", "Newer", "origin"]
        assert subject("--pr", 42, **address) == ["clone", "A risky change", "origin"]
    assert [path.name for path in box.home.glob("pastor-work/*")] == ["cache"]


def test_the_strongest_isolation_wins_and_a_job_has_its_own_branch(world, box):
    world.job(
        "nightly",
        {"use": "clock"},
        {
            "agent": "shell",
            "repo": "~/src/app",
            "worktree": True,
            "branch": "nightly/{{ task.id }}",
            "prompt": "git branch --show-current",
        },
    )
    task = world.finish(world.run_job("nightly")[0]["tasks"][0])
    assert (task["spec"]["worktree"], world.read(1)) == (True, "nightly/t-1\n")

    world.configure('[defaults]\nisolation = "clone"')
    weaker = world.attempt("task", "run", "true", "--agent=shell", *APP, "--isolation=none")
    assert "isolation is clone (from defaults)" in weaker.stderr
    assert "isolation: clone (from defaults)\n" in world.pastor("task", "describe", 2)


@pytest.mark.parametrize("level", ("none", *LEVELS))
def test_no_touch_holds_at_every_level(world, box, level):
    (box.home / "photos").mkdir()
    attempts = ["echo x >> part/file", "touch part/new", "mv part aside", "mv part/file gone"]
    attempts += [f"touch {box.home}/photos/x"] if level != "sandbox" else []
    script = "".join(f"({line}) 2>/dev/null && echo {n}\n" for n, line in enumerate(attempts))
    script += "cat part/file > free"

    world.configure('[defaults]\nno_touch = ["~/photos"]\nsandbox.no_touch = ["part"]')
    assert world.read(done(world, script, "--isolation", level)["id"]) == ""

    world.configure("")
    script = script.replace("mv part aside", "mv part aside; mv aside part").replace("cat ", ": ")
    printed = world.read(done(world, script, "--isolation", level)["id"])
    assert printed.split() == list(map(str, range(len(attempts))))


def test_a_no_touch_path_that_cannot_be_held_stops_the_task(world, box):
    world.configure('[defaults]\nno_touch = ["~/absent"]')
    task = world.finish(world.shell("mkdir ~/absent"))
    assert "does not exist" in task["error"] and not os.path.exists(box.home / "absent")


@pytest.mark.parametrize("checked_out", [False, True])
def test_a_workspace_that_was_never_reported_is_removed_or_shown(world, box, checked_out):
    gate, reached, work = world.gate(), world.folder / "reached", box.home / "pastor-work"
    git(box.repo, "config", "filter.held.smudge", f"touch {reached}; {gate.wait}; cat")
    (box.repo / ".git/info/attributes").write_text("README filter=held\n")
    task = world.shell("touch made; read never", *APP, "--worktree")
    eventually(reached.exists)
    [keeper], [folder] = box.keepers(), box.rounds()
    if checked_out:
        world.pastor("serve", "stop")
        gate.open()
        eventually(lambda: list(work.glob("*/work/app/made")))
    kill(keeper, *descendants(keeper))
    if checked_out:
        (folder / "journal").write_text("")  # As a power cut may leave it.

    assert world.finish(task)["state"] == "failed"
    if checked_out:
        found = eventually(lambda: world.task(task).get("workspace"))
        assert found["state"] == "open" and Path(found["path"], "made").exists()
        world.pastor("task", "discard", task)
    eventually(lambda: not list(work.iterdir()))


@pytest.mark.parametrize("reached_disk", [True, False])
def test_a_workspace_that_a_power_cut_left_half_written_is_made_again(world, box, reached_disk):
    gate = world.gate()
    script = f"[ -e ~/again ] || {{ echo ready; {gate.wait}; }}; cat README"
    task = world.shell(script, *APP, "--isolation", "clone")
    world.output(task, "ready")
    checkout = Path(world.task(task)["workspace"]["path"])
    [keeper], [folder] = box.keepers(), box.rounds()
    mark = folder.parents[1] / f"workspaces/{task}/unsynced"
    eventually(lambda: not mark.exists())

    box.stop()
    kill(keeper, *descendants(keeper))
    original = (checkout / "README").read_text()
    (checkout / "README").write_text("changed\n")
    if not reached_disk:
        mark.write_text("the id of an earlier boot")
    (box.home / "again").touch()
    box.start()

    assert world.finish(task)["state"] == "failed"
    world.pastor("task", "resume", task)
    assert world.finish(task)["state"] == "done"
    assert world.read(task).endswith("changed\n" if reached_disk else original)
