"""Pools, through the `command` driver."""

import fcntl
import os

import pytest
from helpers import eventually, git
from pools import Engine, await_leases, await_reason, destroy_all, leases, repo_on_head
from procfs import kill, processes
from terminal import Terminal
from world import ROOT

APP = ("--repo", "~/src/app")


@pytest.fixture
def engine(world):
    made = Engine(world.folder / "engine")
    world.configure(flock=made.pool())
    yield made
    for path in made.folder.glob("*-fails"):
        path.unlink()
    destroy_all(world)
    assert made.machines() == []


def test_a_change_outlives_its_machine_and_the_next_task_sees_no_trace(world, engine):
    repo = repo_on_head(world)
    git(repo, "tag", "-a", "v1", "-m", "One")
    git(repo, "config", "credential.helper", "!echo made-up-secret")
    git(repo, "branch", "private", git(repo, "commit-tree", "HEAD^{tree}", "-m", "Private"))
    script = "echo more >>README; touch ~/trace; git describe; cat .git/config; git log --all"
    first = world.finish(world.shell(script, *APP))
    assert (first["state"], first["machine"], first["isolation"]) == ("done", "spare", "clone")
    await_leases(world)
    assert engine.machines() == []

    seen = world.read(first["id"])
    assert "v1" in seen and "made-up-secret" not in seen and "Private" not in seen
    assert "+more" in world.pastor("task", "diff", 1)
    assert "gone with its machine" in world.pastor("task", "describe", 1)
    assert [held["path"] for held in world.json("task", "prune", "--done")["held"]] == [None]
    assert "pool.destroyed" in world.pastor("events", "--task", 1)
    assert "--here" in world.error("task", "keep", 1)["message"]
    world.pastor("task", "keep", 1, "--here", cwd=repo)
    assert git(repo, "show", "pastor/t-1:README") == "An app.\nmore"

    second = world.finish(world.shell("! test -e ~/trace && ! grep more README", *APP))
    assert second["state"] == "done" and second["pool_machine"] != first["pool_machine"]
    name, head = engine.calls("create")[0]
    assert name == first["pool_machine"] and head in name


def test_a_ref_of_the_origin_and_a_large_repo_arrive_from_the_head(world, engine):
    repo = repo_on_head(world)
    (repo / "large").write_bytes(os.urandom(8 << 20))
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Grow")
    pull = git(repo, "commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "A risky change")
    git(world.home, "clone", "-q", repo, "clone")
    git(repo, "update-ref", "refs/pull/42/head", pull)
    task = world.shell(
        "git log -1; wc -c <large", "--repo", "~/clone", "--ref", "refs/pull/42/head"
    )
    assert world.finish(task)["state"] == "done"
    assert "A risky change" in world.read(task) and str(8 << 20) in world.read(task)

    missing = world.finish(world.shell("true", "--repo", "~/nowhere"))
    assert missing["state"] == "failed" and "takes its repo from the head" in missing["error"]


def test_the_files_of_a_task_with_no_repo_can_be_kept(world, engine):
    repo = repo_on_head(world)
    world.finish(world.shell("echo found >report"))
    await_leases(world)
    world.pastor("task", "keep", 1, "--here", cwd=repo)
    assert git(repo, "show", "pastor/t-1:report") == "found"


def test_max_holds_and_a_warm_machine_is_replaced_when_it_is_used(world, engine):
    world.configure(flock=engine.pool("max = 2\nwarm = 1"))
    world.pastor("queue")
    warm = await_leases(world, "warm")[0]["name"]
    gate = world.gate()
    assert world.json("task", "run", "--agent", "shell", gate.wait)["pool_machine"] == warm
    await_leases(world, "busy", "warm")
    tasks = [world.shell(gate.wait) for _ in range(2)]
    await_leases(world, "busy", "busy")
    await_reason(world, "no free slot (2/2)")
    assert len(engine.machines()) == 2
    gate.open(3)
    assert [world.finish(task)["state"] for task in tasks] == ["done"] * 2
    await_leases(world, "warm")
    assert "spare" in world.pastor("pool", "list")


def test_a_failing_engine_queues_tasks_and_a_failed_destroy_is_remembered(world, engine):
    (engine.folder / "create-fails").write_text("quota exceeded\n")
    task = world.shell("true")
    assert "`create` failed: quota exceeded" in await_reason(world, "quota")
    assert world.attempt("doctor").returncode == 1
    assert "quota exceeded" in world.pastor("watch", "--now")
    assert 'machine_up{machine="spare"} 0' in world.pastor("metrics")
    assert world.json("machine", "describe", "spare")["channel"] == "lost"
    (engine.folder / "create-fails").unlink()
    assert world.finish(task)["state"] == "done"
    await_leases(world)

    assert world.json("machine", "describe", "spare")["channel"] == "connected"
    world.pastor("doctor")

    (engine.folder / "destroy-fails").write_text("try later\n")
    world.finish(world.shell("true"))
    assert "try later" in eventually(lambda: leases(world)[0]["error"])
    assert "try later" in world.pastor("watch", "--now")
    assert "try later" in world.attempt("doctor").stdout
    assert world.pastor("events").count("pool.failed") == 2
    kill(world.head_pid())
    (engine.folder / "destroy-fails").unlink()
    world.pastor("queue")
    await_leases(world)


def test_the_queue_says_why_a_machine_that_was_made_is_not_connected(world, engine):
    (engine.folder / "connect-fails").touch()
    task = world.shell("true")
    await_reason(world, "a machine was made, but is not connected")
    (engine.folder / "connect-fails").unlink()
    assert world.finish(task)["state"] == "done"


def test_a_machine_that_a_killed_head_was_making_is_destroyed(world, engine):
    gate = world.gate()
    (engine.folder / "create-waits").write_text(f"rm $engine/create-waits; {gate.wait}")
    task = world.shell("true")
    eventually(lambda: not (engine.folder / "create-waits").exists())
    half_made = engine.machines()
    kill(world.head_pid())
    world.pastor("queue")
    assert world.finish(task)["pool_machine"] not in half_made
    assert half_made[0] in engine.machines()
    gate.open()
    await_leases(world)
    assert engine.machines() == []


def test_a_new_head_adopts_a_busy_machine(world, engine):
    gate = world.gate()
    task = world.shell(f"echo started; {gate.wait}; echo late >file")
    world.output(task, "started")
    kill(world.head_pid())
    gate.open()
    world.pastor("queue")
    assert world.finish(task)["state"] == "done"
    await_leases(world)
    assert "+late" in world.pastor("task", "diff", task) and len(engine.calls("create")) == 1


def test_a_machine_whose_head_stays_away_ends_itself_and_its_task_fails(world, engine):
    world.configure('request_timeout = "2s"', engine.pool('max = 1\norphan_after = "2s"'))
    task = world.shell(f"echo started; {world.gate().wait}", "--timeout", "2s")
    world.output(task, "started")
    kill(world.head_pid())
    with open(engine.folder / "machines" / engine.machines()[0] / "life") as life:
        fcntl.flock(life, fcntl.LOCK_EX)
    world.pastor("queue")
    ended = world.finish(task)
    assert (ended["state"], ended["error"]) == ("failed", "its machine is gone: it has ended")
    await_leases(world)
    assert len(engine.calls("create")) == 1
    assert world.error("task", "resume", task)["code"] == "machine_gone"


def test_a_change_that_was_not_collected_holds_its_machine(world, engine):
    task = world.shell(f"echo work >file; echo started; {world.gate().wait}")
    world.output(task, "started")
    kill(
        *processes("pastor-runner\0keep", engine.folder),
        *processes("sh\0", engine.folder, "prompt"),
    )
    assert world.finish(task)["state"] == "failed"
    await_leases(world, "holding")
    world.pastor("task", "discard", task)
    await_leases(world)


def test_claude_works_through_the_gateway_and_the_machine_has_no_key(world, engine):
    world.env["PATH"] += ":" + os.environ["AGENTS"]
    world.env["MODEL_KEY"] = "made-up-key"
    world.configure(
        f'[providers.own]\napi = "anthropic"\nbase_url = "{world.model.url}"\n'
        'key_env = "MODEL_KEY"\n[agents.claude]\nprovider = "own"\n'
    )
    repo_on_head(world)
    world.model.script([{"shell": "env >made"}, {"text": "Done."}])
    flags = ("--isolation", "sandbox", "--profile", "develop")
    assert world.finish(world.start("Do the work", *APP, *flags))["state"] == "done"
    await_leases(world)
    diff = world.pastor("task", "diff", 1)
    assert "PASTOR_TASK=t-1" in diff and "made-up-key" not in diff
    world.pastor("task", "send", 1, "More")
    assert world.finish(1)["state"] == "done" and world.model.log("request")[-1]["step"] > 1


def test_a_bad_pool_is_explained_and_vm_is_never_lowered(world, engine):
    refused = world.error("task", "run", "--agent", "shell", "--isolation", "vm", "true")
    assert refused["code"] == "isolation_unavailable"
    world.configure(flock='[[pool]]\nname = "p"\ndriver = "command"\nwarm = 3\ncreate = ["x"]\n')
    report = world.attempt("config", "check")
    for words in ("has no max", "is more than max", "needs `destroy`"):
        assert words in report.stdout + report.stderr

    world.configure(flock=engine.pool().replace('"command"', '"comand"'))
    report = world.attempt("config", "check")
    assert "comand" in report.stdout + report.stderr
    assert "unknown key" not in report.stdout + report.stderr

    world.configure(flock=engine.pool().replace("/run", "/missing"))
    assert f"cannot run {engine.folder}/missing" in world.attempt("doctor").stdout


def test_a_person_can_attach_to_a_task_there(world, engine):
    task = world.shell("PS1='inside> ' bash --norc", "--interactive")
    terminal = Terminal(world)
    terminal.type(f"pastor task attach {task}")
    terminal.shows("inside>")
    terminal.type("exit $((6 * 7))")
    assert world.finish(task)["exit_code"] == 42
    await_leases(world)


def test_the_example_is_valid(world):
    world.configure(flock=(ROOT / "examples/pools/flock.toml").read_text().replace("warm = 1", ""))
    world.pastor("config", "check")
