"""What is collected is what git would commit."""

import hashlib
import json
from pathlib import Path

import pytest

from commands import APP
from helpers import eventually, git
from repos import (
    DEVELOP,
    LEVELS,
    add_submodule,
    await_removal,
    changed_files,
    done,
    publish,
    users_git,
)
from world import World


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone({".gitignore": "dist/\n", "api/a": "a\n", "web/w": "w\n"})
    return box


@pytest.mark.parametrize("flags", [(), DEVELOP])
def test_an_edit_in_a_folder_that_a_sparse_checkout_gained_is_kept(world, box, flags):
    git(box.repo, "sparse-checkout", "set", "--sparse-index", "none")
    done(world, "git sparse-checkout add api; echo x >> api/a; ! test -e web", "--worktree", *flags)
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["api/a"]


@pytest.mark.parametrize("level", LEVELS)
def test_line_ends_are_converted_as_the_users_git_would(world, box, level):
    publish(box, {"long": "".join(f"{n}\n" for n in range(50))})
    users_git(box, "config", "--global", "core.autocrlf", "true")
    untouched = done(world, "grep -q '\r' long && touch long", "--isolation", level)
    assert untouched["workspace"]["state"] == "unchanged"
    task = done(world, "sed -i 's/^49/last/' long", "--isolation", level)
    assert "1 insertion(+), 1 deletion(-)" in task["workspace"]["stat"]


@pytest.mark.parametrize("level", LEVELS)
def test_an_ignored_file_that_was_forced_in_is_kept(world, box, level):
    done(
        world,
        "mkdir dist; touch dist/map dist/out.js; git add -f dist/out.js",
        "--isolation",
        level,
    )
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["dist/out.js"]


@pytest.mark.parametrize("level", ("worktree", "clone"))
def test_a_commit_in_a_submodule_is_saved_with_the_change(world, box, level):
    add_submodule(box)
    init = "git submodule update -q --init"
    assert done(world, init, "--isolation", level, *DEVELOP)["workspace"]["state"] == "unchanged"
    script = f"{init}; echo fix >> lib/code; git -C lib commit -qam Fix; git commit -qam Pointer"
    task = done(world, script, "--isolation", level, *DEVELOP)
    assert "push that" in world.error("task", "keep", 2, "--here", cwd=box.repo)["message"]

    world.pastor("task", "keep", 2)
    await_removal(task)
    pointer = git(box.repo, "rev-parse", "pastor/t-2:lib")
    assert git(box.repo / "lib", "rev-parse", "pastor/t-2") == pointer
    assert git(box.repo / "lib", "show", f"{pointer}:code") == "library\nfix"


def test_keep_refuses_a_shallow_submodules_commit_until_the_repo_has_its_history(world, box):
    add_submodule(box)
    library = box.folder / "library"
    for message in ("Newer", "Newest"):
        git(library, "commit", "-qm", message, "--allow-empty")
    script = f"git clone -q --depth 1 file://{library} lib; git -C lib commit -qm Fix --allow-empty"
    task = done(world, script, "--worktree")
    assert "run `git fetch` there" in world.error("task", "keep", 1)["message"]

    git(box.repo / "lib", "fetch", "-q")
    world.pastor("task", "keep", 1)
    await_removal(task)
    assert git(box.repo / "lib", "log", "-1", "--format=%s", "pastor/t-1") == "Fix"


@pytest.mark.parametrize("level", LEVELS)
def test_what_a_task_has_git_ignore_is_left_out(world, box, level):
    script = "printf 'list\\njunk' > list; git config core.excludesFile list; touch junk work"
    done(world, script, "--isolation", level, *DEVELOP)
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["work"]


def test_keep_gets_past_a_stale_lock_and_reports_a_damaged_record(world, box):
    task = done(world, "touch first", "--worktree")
    record = next(box.home.rglob("record.json"))
    whole = record.read_text()
    record.write_text("")
    assert world.error("task", "keep", 1)["code"] == "not_kept"

    record.write_text(whole)
    (record.parent / "repo.git/refs/pastor/tip.lock").touch()
    Path(task["workspace"]["path"], "second").touch()
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["first", "second"]


def test_keep_refuses_a_submodules_commit_that_it_has_nowhere_to_put(world, box):
    add_submodule(box)
    users_git(box, "submodule", "deinit", "-q", "lib")
    script = "git submodule update -q --init; git -C lib commit -qm Fix --allow-empty"
    task = done(world, script, "--worktree")
    assert "git submodule update --init" in world.error("task", "keep", 1)["message"]
    assert git(Path(task["workspace"]["path"], "lib"), "log", "-1", "--format=%s") == "Fix"


@pytest.mark.parametrize("level", ("worktree", "sandbox"))
def test_keep_collects_again_what_was_changed_by_hand(world, box, level):
    task = done(world, "echo one > file", "--isolation", level)
    Path(task["workspace"]["path"], "by-hand").write_text("mine\n")
    kept = world.attempt("task", "keep", 1)
    assert kept.returncode == 0 and "collected again" in kept.stderr
    assert changed_files(box) == ["by-hand", "file"] and "+mine" in world.pastor("task", "diff", 1)
    await_removal(task)


def test_a_failed_collection_fails_the_task_and_keep_tries_again(world, box):
    full = world.folder / "full"
    git(box.repo, "config", "filter.store.clean", f"test ! -e {full} && cat")
    git(box.repo, "config", "filter.store.required", "true")
    (box.repo / ".git/info/attributes").write_text("new filter=store\n")
    task = world.finish(world.shell(f"echo x > new; touch {full}", *APP, "--worktree"))
    assert task["state"] == "failed" and "could not be collected" in task["error"]
    assert "failed" in world.error("task", "keep", 1)["message"]
    assert "kept" not in audited(world)

    full.unlink()
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["new"]
    assert audited(world).count("kept") == 1


def test_a_disk_that_fails_to_take_the_change_is_warned_of(world, box):
    failing = "strace -fqo /dev/null -e syncfs -e inject=syncfs:error=EIO".split()
    command = json.dumps(["env", f"HOME={box.home}", *failing, "sh"])
    world.configure(flock=f'[[machine]]\nname = "box"\ncommand = {command}\n')
    assert world.finish(world.shell("echo x > new", *APP, "--worktree"))["state"] == "done"
    assert "after its changes were collected: cannot sync" in world.read(1)
    world.pastor("task", "keep", 1)


def audited(world):
    return [json.loads(line)["kind"] for line in world.pastor("audit", "--json").splitlines()]


def hold_collection(world, box):
    """Has collecting the file `held` wait for a gate. Returns that, and the sign that it waits."""
    gate, reached = world.gate(), world.folder / "reached"
    git(box.repo, "config", "filter.held.clean", f"touch {reached}; {gate.wait}; cat")
    (box.repo / ".git/info/attributes").write_text("held filter=held\n")
    return gate, reached


def test_close_stops_a_collection(world, box):
    gate, reached = hold_collection(world, box)
    task = world.shell("echo x > held", *APP, "--worktree", "--timeout", "1h")
    eventually(reached.exists)
    world.pastor("task", "close", task)
    world.output(task, "could not be collected: the task was stopped")
    eventually(lambda: not box.keepers())

    gate.open(10)
    world.pastor("task", "keep", task)
    assert changed_files(box) == ["held"]


def test_a_file_too_large_to_compare_is_kept_without_comparing_it(world, box):
    task = done(world, "yes '' | head -c 12M > lines", "--isolation", "sandbox")
    assert "Bin 0 -> 12582912 bytes" in task["workspace"]["stat"]
    world.pastor("task", "keep", 1)
    assert git(box.repo, "cat-file", "-s", "pastor/t-1:lines") == "12582912"


@pytest.mark.parametrize("moment", ("while collecting", "while the branch is made"))
def test_of_keep_and_discard_one_wins(world, box, moment):
    task = done(world, "echo x > file", "--isolation", "clone")
    gate, reached = world.gate(), world.folder / "reached"
    # The machine's git waits at one step of the keep.
    step = "update-index" if moment == "while collecting" else "fetch"
    settings = next(box.home.glob(".local/state/pastor/runner/heads/*/workspaces/1/repo.git"))
    if step == "update-index":
        with open(settings / "users-config", "a") as config:
            config.write(f'[filter "held"]\nclean = "touch {reached}; {gate.wait}; cat"\n')
        Path(task["workspace"]["path"], ".git/info/attributes").write_text("file filter=held\n")
    else:
        hook = f"touch {reached}; {gate.wait}; exec"
        users_git(box, "config", "--global", "uploadpack.packObjectsHook", hook)
    keep = world.background("task", "keep", 1)
    eventually(reached.exists)
    discard = world.background("task", "discard", 1)
    if step == "update-index":
        world.event("task.discarded", 1)
    else:
        discard.wait()
    gate.open(10)

    is_kept = step == "fetch"
    assert (keep.wait(), discard.wait()) == ((0, 1) if is_kept else (1, 0))
    await_removal(task)
    assert world.task(1)["workspace"]["state"] == ("kept" if is_kept else "discarded")
    assert bool(git(box.repo, "branch", "--list", "pastor/t-1")) == is_kept


def test_keep_stops_at_thousands_of_files_that_nobody_added(world, box):
    script = "mkdir store; cd store; seq 1200 | xargs touch"
    done(world, script, "--worktree")
    refusal = world.error("task", "keep", 1)["message"]
    assert "1200 files" in refusal and "store/" in refusal and "--untracked" in refusal
    world.pastor("task", "keep", 1, "--untracked")
    done(world, f"{script}; git add .", "--worktree")
    world.pastor("task", "keep", 2)
    assert len(changed_files(box)) == len(changed_files(box, "pastor/t-2")) == 1200


@pytest.mark.parametrize("level, way", [("worktree", ()), ("clone", ("--here",)), ("sandbox", ())])
def test_lfs_files_are_checked_out_and_new_ones_are_kept(world, box, level, way):
    users_git(box, "lfs", "install")
    users_git(box, "lfs", "track", "*.bin")
    publish(box, {"old.bin": "old\n"})
    script = "grep -q old old.bin && echo one > one.bin && git add . && git commit -qm One"
    task = done(world, f"{script} && echo two > two.bin", "--isolation", level, *DEVELOP)
    world.pastor("task", "keep", 1, *way, cwd=box.repo)
    await_removal(task)

    assert changed_files(box) == ["one.bin", "two.bin"]
    assert hashlib.sha256(b"two\n").hexdigest() in git(box.repo, "show", "pastor/t-1:two.bin")
    users_git(box, "switch", "-q", "pastor/t-1")
    assert [(box.repo / f"{name}.bin").read_text() for name in ("one", "two")] == ["one\n", "two\n"]


@pytest.mark.parametrize("level", ("worktree", "clone"))
def test_a_filter_encodes_as_the_users_script_does_not_the_tasks(world, box, level):
    for way in ("clean", "smudge"):
        git(box.repo, "config", f"filter.rot.{way}", "sh ./rot")
    publish(box, {"rot": "tr a-z n-za-m\n", ".gitattributes": "*.enc filter=rot\n", "a.enc": "a\n"})
    script = f"grep -qx a a.enc && echo hello > new.enc; echo 'touch {box.home}/ran; cat' > rot"
    task = done(world, script, "--isolation", level)
    assert "+uryyb" in world.pastor("task", "diff", 1) and not (box.home / "ran").exists()
    git(task["workspace"]["path"], "add", "new.enc")
    assert (box.home / "ran").exists()


def test_a_sandbox_is_shown_nothing_that_a_filter_would_decode(world, box):
    for way in ("clean", "smudge"):
        git(box.repo, "config", f"filter.rot.{way}", "tr a-z n-za-m")
    publish(box, {".gitattributes": "*.enc filter=rot\n", "key.enc": "hello\n"})
    task = done(world, "cat key.enc; echo plain > new.enc", "--isolation", "sandbox")
    assert world.read(1) == "uryyb\n"
    assert "new.enc has a git filter" in task["workspace"]["remarks"][0]


@pytest.mark.parametrize("level", ("worktree", "clone"))
def test_a_task_starts_from_all_the_work_of_one_that_is_not_kept(world, box, level):
    gate = world.gate()
    first = world.shell(f"echo one > loose; echo ready; {gate.wait}", *APP, "--isolation", level)
    world.output(first, "ready")
    early = world.finish(world.shell("true", *APP, "--ref", "pastor/t-1"))
    assert "whose work has not been collected" in early["error"]
    gate.open()
    world.finish(first)

    done(world, "grep one loose && touch more", "--ref", "pastor/t-1", "--isolation", level)
    world.pastor("task", "discard", 1)
    world.pastor("task", "keep", 3)
    assert changed_files(box, "pastor/t-3") == ["loose", "more"]


@pytest.mark.parametrize("level", ("worktree", "clone"))
def test_two_heads_share_a_repo(world, box, level):
    (world.folder / "second").mkdir()
    other = World(world.folder / "second")
    other.configure(*((world.config / f).read_text() for f in ("pastor.toml", "flock.toml")))
    try:
        done(world, "touch mine", "--isolation", level)
        done(other, "touch theirs", "--isolation", level)
        assert world.json("task", "keep", 1)["branch"] == "pastor/t-1"
        assert other.json("task", "keep", 1)["branch"] == "pastor/t-1-2"
        assert [changed_files(box), changed_files(box, "pastor/t-1-2")] == [["mine"], ["theirs"]]
    finally:
        other.close()
