"""A repo's set-up: run once, kept on the machine, and given to each task as a copy of its own."""

import json
from pathlib import Path

import pytest

from commands import APP
from helpers import eventually, files_with, git
from json_server import JsonServer
from pools import Engine, destroy_all, repo_on_head
from procfs import kill, processes
from repos import LEVELS, add_submodule, advance_origin, changed_files, done, publish, users_git

# Enough files for a sandbox to get an overlay.
MANY = "mkdir -p deps/many && (cd deps/many && seq 2000 | xargs touch)"
FILES = {"lock": "1\n", ".gitignore": "deps/\n.env\n", "src/code": "old\n"}


def table(**keys):
    keys = {"path": "~/src/app", **keys}
    return "[repos.app]\n" + "".join(f"{key} = {json.dumps(keys[key])}\n" for key in keys)


def configure(world, level="sandbox", more="", flock="", **keys):
    world.configure(
        f'[defaults]\nprofile = "develop"\nisolation = "{level}"\n{more}\n{table(**keys)}',
        f'[[flock]]\nname = "all"\ndefault = true\nsandbox.max_sandboxes = 20\n{flock}\n'
        '[[machine]]\nname = "box"\nssh = "box"\nmax_agents = 20\n',
    )


@pytest.fixture
def box(world):
    box = world.machine("box")
    box.repo = box.clone(FILES)
    return box


def caches(world):
    return world.json("repo", "describe", "app")["caches"]


def output(world, script, *flags):
    return world.read(done(world, script, *flags)["id"])


@pytest.mark.parametrize("level", [*LEVELS, "overlay"])
def test_each_task_gets_a_private_copy_of_one_set_up(world, box, level):
    setup = f"{MANY}; cp lock deps/from; echo made >generated; ln -s $PWD/lock deps/link"
    setup += (
        "; python3 -m venv --without-pip .venv; echo $PWD/src >$(echo .venv/lib/*/site*)/app.pth"
    )
    overlay = level == "overlay"
    configure(
        world, "sandbox" if overlay else level, setup=setup, cache_key=["lock"], overlay=overlay
    )
    check = (
        'set -e; test "$(readlink deps/link)" = $PWD/lock; test -z "$(git status --porcelain)"\n'
        '. .venv/bin/activate; test "$VIRTUAL_ENV" = $PWD/.venv\n'
        "python -c \"import sys; assert sys.prefix == '$PWD/.venv' and '$PWD/src' in sys.path\"\n"
        "echo from $(cat deps/from generated src/code)\n"
    )
    spoil = (
        "test -d deps/many || exit 0\necho poison >deps/from; rm -r deps/many; echo new >src/code"
    )
    first = world.finish(
        world.shell(f"{check}{spoil}; git add -A; git commit -qm All; false", *APP)
    )
    assert "[set-up: " in world.read(1) and first["workspace"]["is_overlay"] == overlay

    advance_origin(box, {"src/code": "newer\n"})
    second = output(world, check + "test -e deps/many/2000")
    assert "from 1 made newer" in second and "[set-up" not in second
    assert world.task(2)["workspace"]["state"] == "unchanged"

    world.pastor("task", "resume", 1)
    assert world.finish(1)["state"] == "done" and "from poison made new" in world.read(1)
    world.pastor("task", "keep", 1)
    assert git(box.repo, "show", "--name-only", "--format=", "pastor/t-1") == "src/code"

    advance_origin(box, {"lock": "2\n"})
    assert "from 2 made" in output(world, check) and len(caches(world)) == 2


def test_tasks_that_ask_together_wait_for_one_set_up(world, box):
    gate, runs = world.gate(), world.folder / "runs"
    more = f'writable = ["{world.folder}"]'
    configure(world, "clone", more, setup=f"echo >>{runs}; {gate.wait}; mkdir deps; touch deps/a")
    tasks = [world.shell("test -e deps/a", *APP) for _ in range(20)]
    eventually(lambda: sum("waiting for another task" in world.read(task) for task in tasks) == 19)
    waiting = next(task for task in tasks if "waiting for another" in world.read(task))
    assert world.json("task", "close", waiting)["state"] == "closed"
    gate.open()

    assert {world.finish(task)["state"] for task in tasks if task != waiting} == {"done"}
    assert runs.read_text() == "\n"


def test_its_hosts_and_secrets_are_gone_when_the_agent_starts(world, box):
    box.add_to_login("export REGISTRY_LOGIN=only-for-set-up")
    with JsonServer() as registry:
        fetch = f"curl -sf {registry.url}/$REGISTRY_LOGIN"
        keys = dict(setup=f"{fetch}; mkdir deps; echo $REGISTRY_LOGIN | tee deps/rc ~/.rc")
        keys["setup_env"] = ["REGISTRY_LOGIN"]
        configure(world, **keys)
        assert "setup failed" in world.finish(world.shell("true", *APP))["error"].replace("-", "")
        assert registry.log == []

        configure(world, **keys, setup_network=[registry.url.removeprefix("http://")])
        task = done(world, f'! {fetch} && test -z "$REGISTRY_LOGIN" -a ! -e deps/rc -a ! -e ~/.rc')
        assert [request.path for request, _ in registry.log] == ["/only-for-set-up"]
    assert "deps/rc" in task["warnings"][0] and "[redacted:REGISTRY_LOGIN]" in world.read(2)
    assert files_with("only-for-set-up", box.home / "pastor-work", world.state) == []


def test_outside_code_is_set_up_alone_and_gets_nothing_of_the_users(world, box):
    box.add_to_login("export NPM_TOKEN=the-users-token")
    (box.repo / ".env").write_text("API_KEY=a-key-in-a-file\n")
    with JsonServer() as database:
        port = int(database.url.rpartition(":")[2])
        keys = dict(setup="mkdir deps; echo $(cat lock src/code) ${NPM_TOKEN:+token} >deps/from")
        keys.update(cache_key=["lock"], setup_env=["NPM_TOKEN"], copy=[".env"], forward=[port])
        configure(world, **keys)
        look = f"cat deps/from .env; curl -sf localhost:{port} && echo reached; true"
        advance_origin(box, {"src/code": "theirs\n"}, "same-key")
        advance_origin(box, {"lock": "theirs\n"}, "other-key")

        assert "1 old token\n" in output(world, look, "--ref", "same-key")
        outside = output(world, look, "--ref", "other-key")
        assert (
            "theirs theirs\n" in outside and "API_KEY" not in outside and "reached" not in outside
        )
        assert "strangers_get" in world.task(2)["warnings"][0] and len(caches(world)) == 1

        granted = "1 old token\nAPI_KEY=[redacted:API_KEY]\n{}reached\n"
        assert granted in output(world, look)
        configure(world, flock='strangers_get = ["copy", "forward"]', **keys)
        assert granted in output(world, look, "--ref", "same-key")


def test_outside_code_runs_unasked_only_in_a_sandbox_or_where_any_command_may(world, box):
    box.install_claude(world.model)
    world.configure(table(setup="sh lock"), '[[machine]]\nname = "box"\nssh = "box"')
    world.pastor("trust", "add", "box", "~/src/app")
    advance_origin(box, {"lock": "echo theirs ran\n"}, "theirs")

    for flags, runs in (
        ((), False),
        (("--profile=develop",), True),
        (("--isolation=sandbox",), True),
    ):
        task = world.finish(world.start("Work", *APP, "--ref", "theirs", *flags))
        assert ("theirs ran" in world.read(task["id"])) == runs
        assert runs or "--isolation sandbox" in task["error"]


@pytest.mark.parametrize("level", ["worktree", "sandbox"])
def test_work_on_what_the_set_up_made_is_not_dropped(world, box, level):
    configure(world, level, setup=f"{MANY}; echo 1 >made; mkdir gen; cd gen; seq 600 | xargs touch")

    assert (
        done(world, "mkdir gen/.cache; touch gen/.cache/x", repo=APP)["workspace"]["state"]
        == "unchanged"
    )
    for script, name in (("echo 2 >made", "made"), ("echo 2 >gen/new", "gen/")):
        task = done(world, script)
        assert f"It changed {name}, which the set-up made" in world.pastor(
            "task", "describe", task["id"]
        )
        assert files_with("2\n", task["workspace"]["path"])
    task = done(world, "echo 2 >made; git add -f made")
    assert "set-up made" not in world.pastor("task", "describe", task["id"])
    assert "+2" in world.pastor("task", "diff", task["id"])


def test_a_clone_or_a_read_only_folder_that_the_set_up_made_is_no_trouble(world, box):
    setup = f"git clone -q {box.origin} deps/lib; echo $PWD >deps/lib/built; chmod 555 deps/lib"
    configure(world, "clone", setup=setup, cache_key=["lock"])
    check = 'test "$(cat deps/lib/built)" = "$PWD"; git -C deps/lib status'

    assert done(world, check)["workspace"]["state"] == "unchanged"
    assert done(world, "echo mine >deps/lib/built")["workspace"]["state"] == "changed"


def test_what_the_set_up_made_stays_out_of_the_diff_once_git_no_longer_ignores_it(world, box):
    configure(world, setup="mkdir deps; touch deps/a", cache_key=["lock"])
    done(world, "true")
    advance_origin(box, {".gitignore": ".env\n"})
    assert done(world, "test -e deps/a")["workspace"]["state"] == "unchanged"


def test_what_the_table_does_not_give_is_named(world, box):
    (box.repo / "notes").write_text("Untracked, and not ignored.\n")
    configure(world, copy=["notes"])

    assert "no such file that git ignores" in done(world, "test ! -e notes")["warnings"][0]
    assert "use --repo app" in done(world, "true", repo=("--repo", "~/src/app/src"))["warnings"][0]


def test_what_is_sent_during_the_set_up_arrives(world, box):
    gate = world.gate()
    configure(
        world, "worktree", f'writable = ["{world.folder}"]', setup=f"expr 6 \\* 111; {gate.wait}"
    )
    task = world.shell("read word; echo got $word", *APP)
    world.output(task, "666")
    world.pastor("task", "send", task, "early")
    gate.open()
    world.output(task, "got early")


def test_secrets_in_copied_files_of_any_usual_form_are_redacted(world, box):
    files = {
        "a.key": "0123456789abcdefghijklmn\n",
        "b.json": '{\n  "password": "json-secret",\n  "name": "plain-name"\n}\n',
        "c.yml": "db:\n  password: yaml-secret\n",
    }
    (box.repo / ".git/info/exclude").write_text("\n".join(files))
    for name, text in files.items():
        (box.repo / name).write_text(text)
    configure(world, copy=list(files))

    said = output(world, "cat " + " ".join(files))
    assert said.count("[redacted:") == 3 and "plain-name" in said


def test_a_failed_set_up_fails_the_task_before_any_model_is_asked(world, box):
    box.install_claude(world.model)
    configure(world, "none", 'deny = ["Bash(uname:*)"]', setup="echo installing; uname; touch ok")
    world.pastor("trust", "add", "box", "~/src/app")

    task = world.finish(world.start("Work", "--repo", "app"))
    assert task["state"] == "failed" and task["isolation"] == "worktree"
    assert "its set-up failed" in task["error"] and "Bash(uname:*)" in task["error"]
    assert "installing" in world.read(1) and world.model.log("request") == []
    assert caches(world) == [] and git(box.repo, "branch", "--list", "pastor/*") == ""

    configure(world, "none", setup="echo installing; uname; touch ok")
    assert world.finish(world.start("Work", "--repo", "app"))["state"] == "done"
    assert world.model.heard("has been set up there already")


def test_a_set_up_can_be_approved_stopped_and_killed(world, box):
    gate = world.gate()
    more = f'writable = ["{world.folder}"]\nask = ["Bash(uname:*)"]\napprovals = "risky"'
    configure(world, "worktree", more, setup=f"uname; {gate.wait}; touch ok")
    for task, end in ((1, "close"), (2, "kill"), (3, "finish")):
        world.shell("test -e ok", *APP)
        world.event("task.blocked", task)
        world.pastor("task", "approve", task)
        world.output(task, "Linux")
        if end == "close":
            world.pastor("task", "close", task)
        elif end == "kill":
            kill(*processes("keep\0", f"/rounds/t{task}-", box.home))
        else:
            gate.open()
        state = world.finish(task)["state"]
        assert state == {"close": "closed", "kill": "failed", "finish": "done"}[end]
        eventually(lambda: not processes("/setups/", box.home))
    eventually(lambda: [path.name for path in (box.home / "pastor-work").iterdir()] == ["prepared"])


def test_the_repos_own_file_gives_a_set_up_and_grants_nothing(world, box):
    world.configure("", '[[machine]]\nname = "box"\nssh = "box"')
    publish(box, {".pastor.toml": 'setup = "echo default >made; echo edit >README"'})
    advance_origin(box, {".pastor.toml": 'setup = "echo outside >made"'}, "outside")

    assert "not trusted" in done(world, "test ! -e made", "--worktree")["warnings"][0]
    assert "--worktree" in done(world, "test ! -e made")["warnings"][0]
    world.pastor("trust", "add", "box", "~/src/app")
    task = done(world, "grep default made", "--ref", "outside")
    assert "README" in task["warnings"][0] and task["workspace"]["state"] == "unchanged"

    advance_origin(box, {".pastor.toml": 'setup = "true"\ncopy = [".env"]'})
    error = world.finish(world.shell("true", *APP, "--worktree"))["error"]
    assert ".pastor.toml:2" in error and "grants itself nothing" in error


def test_the_cache_keeps_to_its_limit_but_never_takes_what_a_workspace_needs(world, box):
    setup = f"{MANY}; head -c 9M /dev/zero >deps/big"
    configure(world, more='max_repo_cache = "16M"', setup=setup, cache_key=["lock"])
    done(world, "echo mine >README; mv src source")
    advance_origin(box, {"lock": "2\n"})
    assert "max_repo_cache" in done(world, "true")["warnings"][0]
    advance_origin(box, {"lock": "3\n"})
    done(world, "true")
    assert [entry["users"] for entry in caches(world)] == [0, 1]

    assert [entry["removed"] for entry in world.json("repo", "clean")] == [True, False]
    assert "shows all" in world.pastor("task", "describe", 1)
    world.pastor("task", "keep", 1)
    assert changed_files(box) == ["README", "source/code"]
    eventually(lambda: world.json("repo", "clean", "app") == [])
    assert world.json("repo", "list")[0]["caches"] == []


def test_a_workspace_whose_prepared_folder_was_removed_is_not_taken_for_a_deletion(world, box):
    configure(world, setup=MANY)
    path = Path(done(world, "echo mine >README")["workspace"]["path"])
    (box.home / "pastor-work/prepared").rename(box.home / "elsewhere")

    assert "copy those out" in world.error("task", "keep", 1)["message"]
    assert (path / "README").read_text() == "mine\n"


@pytest.mark.parametrize("level", ["worktree", "sandbox"])
def test_submodules_hooks_and_included_files_are_there(world, box, level):
    add_submodule(box)
    publish(box, {".worktreeinclude": "*.local\n", ".gitignore": "*.local\n"})
    (box.repo / "src/a.local").write_text("included\n")
    setup = "cp lib/code copy.local; mkdir -p ~/.cache/x; echo home >~/.cache/x/y"
    setup += "; git config core.hooksPath hooks"
    configure(world, level, setup=setup, cache_key=["lock"], submodules=True)
    check = "cat lib/code copy.local src/a.local ~/.cache/x/y"
    check += "; git status --short; git config core.hooksPath"
    for _ in range(2):
        task = done(world, check + "; true")
        hooks = "hooks\n" if level == "sandbox" else ""
        assert world.read(task["id"]).endswith("library\nlibrary\nincluded\nhome\n" + hooks)
        assert task["workspace"]["state"] == "unchanged", task["workspace"]["stat"]

    users_git(box, "config", "-f", ".gitmodules", "submodule.lib.url", box.origin)
    users_git(box, "commit", "-qam", "Another address")
    users_git(box, "push", "-q", "origin", "HEAD:refs/heads/outside")
    configure(world, level, submodules=True)
    assert ".gitmodules" in done(world, "test ! -e lib/README", "--ref", "outside")["warnings"][0]


def test_a_pool_gets_the_set_up_and_the_copied_files(world):
    repo = repo_on_head(world)
    (repo / ".env").write_text("from the head\n")
    (repo / ".git/info/exclude").write_text(".env\n")
    world.configure(table(setup="touch ok", copy=[".env"]), Engine(world.folder / "engine").pool())

    task = done(world, "cat ok .env", repo=("--repo", "app"))
    assert "from the head" in world.read(1) and task["workspace"]["state"] == "unchanged"
    destroy_all(world)


def test_what_an_overlay_shares_does_not_count_against_a_sandboxes_disk(world, box):
    setup = f"{MANY}; head -c 12M /dev/zero >deps/big"
    for overlay, megabytes, state in [
        (True, 8, "done"),
        (True, 20, "failed"),
        (False, 8, "failed"),
    ]:
        configure(world, flock='sandbox.disk = "16M"', setup=setup, cache_key=[], overlay=overlay)
        task = world.finish(world.shell(f"head -c {megabytes}M /dev/zero >deps/own", *APP))
        assert task["state"] == state and task["workspace"]["is_overlay"] == overlay
        assert state == "done" or "raise sandbox.disk" in task["error"]
