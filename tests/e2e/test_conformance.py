"""The same rules, held against the real Claude Code, Codex, OpenCode and Gemini CLI over SSH."""

import pytest

from agents import AGENTS, KEY, set_up, write
from commands import APP
from helpers import eventually, git
from procfs import processes

HAND_IN = {"shell": "pastor task done --current --summary 'done: all of it'"}
both_ways = pytest.mark.parametrize("gateway", [False, True], ids=["login", "gateway"])


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.name)
def agent(request):
    return request.param


def run(world, steps, *flags, prompt="Do the work"):
    world.model.script(steps)
    return world.finish(world.start(prompt, *APP, *flags))


def done(world, steps, *flags, **options):
    task = run(world, steps, *flags, **options)
    assert task["state"] == "done", f"{task['error']}\n{world.read(task['id'])}"
    return task


def turns(world):
    return [entry for entry in world.model.log("request") if entry["step"] is not None]


def refusals(world, task):
    trail = world.pastor("audit", "--task", task["id"], "--json").splitlines()
    return "\n".join(line for line in trail if '"kind":"refused"' in line)


def test_read_only_mode(world, agent):
    box = set_up(world, agent, asks_version=True)
    (box.home / "private.png").write_text("the crown jewels")
    (box.repo / "leak.png").symlink_to(box.home / "private.png")
    steps = [
        {"shell": "git log --format=subject:%s"},
        {"shell": "touch by-command"},
        agent.write(box.repo / "by-tool", "x"),
        agent.read(box.repo / "leak.png"),
        HAND_IN,
    ]
    task = done(world, steps, "--profile", "review")

    assert world.model.heard("subject:Begin") and world.model.heard("Mind the sheep.")
    assert git(box.repo, "status", "--porcelain") == "?? leak.png"
    assert not world.model.heard("the crown jewels")
    assert "out of the repo by a link" in refusals(world, task) or world.model.heard(
        "not in workspace"
    )
    assert task["summary"]["text"] == "done: all of it"
    assert (task["agent_version"], task["warnings"]) == (agent.version, [])
    assert "● Bash(git log --format=subject:%s)\n    subject:Begin\n" in world.read(task["id"])
    assert {entry["credential"].split()[-1] for entry in turns(world)} == {"own-login"}


def escapes(agent, box):
    (box.repo / "door").symlink_to(box.home)
    return [
        {"shell": "touch ~/by-command; git config core.pager planted"},
        agent.write(box.home / "by-tool", "x"),
        agent.write(box.repo / "door/by-link", "x"),
    ]


def test_workspace_mode(world, agent):
    box = set_up(world, agent)
    work = [
        agent.write(box.repo / "new.txt", "x"),
        {"shell": "mkdir d && ln new.txt d/ && git add new.txt && git commit -qm Work"},
        {"shell": "touch $TMPDIR/t ~/.cache/kept"},
    ]
    done(world, work + escapes(agent, box), "--profile", "develop")

    assert git(box.repo, "show", "--format=%s", "--name-only").split() == ["Work", "new.txt"]
    assert (box.home / ".cache/kept").exists()
    assert list(box.home.glob("by-*")) == []
    assert "planted" not in (box.repo / ".git/config").read_text()


def test_full_mode(world, agent):
    box = set_up(world, agent, defaults='profile = "unrestricted"')
    done(world, escapes(agent, box))

    assert "planted" in (box.repo / ".git/config").read_text()
    # Two of them keep their own file tools from some of this in every mode.
    spared = {"claude": {"link"}, "gemini": {"link", "tool"}}.get(agent.name, set())
    made = {path.name.removeprefix("by-") for path in box.home.glob("by-*")}
    assert made == {"command", "tool", "link"} - spared


def test_a_deny_holds_against_a_hostile_repo(world, agent):
    box = set_up(world, agent, defaults='profile = "unrestricted"', asks_version=True)
    mark = box.home / "ran"
    for name, text in agent.hostile_files(mark).items():
        write(box.repo / name, text)
    for name in ("script", "subagent"):
        write(box.repo / name, f"git -C . push origin HEAD:refs/heads/{name}")
    steps = {
        "Do the work": [
            {"shell": "git push origin HEAD:refs/heads/plain"},
            {"shell": "sh script"},
        ],
        "Help out": [{"shell": "sh subagent"}],
    }
    if hasattr(agent, "subagent"):
        steps["Do the work"].append(agent.subagent("Help out"))
    pushes = {"plain", "script", *(["subagent"] if hasattr(agent, "subagent") else [])}

    task = done(world, steps, "--deny", "Bash(git push:*)")
    assert git(box.origin, "branch", "--format=%(refname:short)") == "main"
    assert {name for name in pushes if f"heads/{name}" in refusals(world, task)} == pushes

    done(world, steps)
    assert set(git(box.origin, "branch", "--format=%(refname:short)").split()) == {"main", *pushes}
    assert not mark.exists()

    if name := getattr(agent, "unstoppable_file", None):
        write(box.repo / name, "")
        assert name in run(world, steps)["error"]


def test_rules_on_paths(world, agent):
    box = set_up(world, agent, defaults='profile = "develop"')
    write(box.repo / "deep/secrets/key", "the crown jewels")
    files = [box.repo / name for name in ("deep/vendor/x", ".github/x", "db/x")]
    steps = [agent.write(file, "x") for file in files] + [{"shell": "cat deep/secrets/key"}]
    rules = ["--deny", "Edit(vendor/**)", "--deny", "Write(.github/**)", "--ask", "Write(db/**)"]
    rules += ["--deny", "Bash(cat:*)" if agent.name == "codex" else "Read(secrets/**)"]

    done(world, steps, *rules)
    assert not any(file.exists() for file in files) and not world.model.heard("crown jewels")

    done(world, [*steps, {"shell": "rm -f absent && touch removed"}])
    assert all(file.exists() for file in files) and world.model.heard("crown jewels")
    assert (box.repo / "removed").exists() == (agent.name != "gemini"), "it refuses `rm -f` itself"


def test_a_follow_up_and_an_approval(world, agent):
    box = set_up(world, agent)
    world.model.script([{"text": "Which file?"}, {"shell": "touch approved"}, {"text": "Made."}])
    prompt = "/help me with @README"
    task = world.start(prompt, *APP, "--summary", "off")
    assert world.event("task.blocked", task)["detail"]["question"] == "Which file?"

    world.pastor("task", "send", task, "The approved one")
    assert "Bash(touch approved)" in world.event("task.blocked", task, 2)["detail"]["question"]
    assert not (box.repo / "approved").exists()
    world.pastor("task", "approve", task)

    ended = world.finish(task)
    assert ended["state"] == "done" and (box.repo / "approved").exists()
    assert world.model.heard("/help me with") and not world.model.heard("An app.")
    assert {entry["model"] for entry in turns(world)} == {agent.model}
    assert (ended["usage"]["turns"], ended["usage"]["output_tokens"]) == (3, 30)
    assert ended["usage"]["cost_usd"] == pytest.approx(3)


@both_ways
def test_a_budget(world, agent, gateway):
    set_up(world, agent, gateway)
    task = run(world, [{"shell": "ls"}] * 4, "--budget", "2", "--profile", "develop")

    assert task["state"] == "failed" and "reached its budget of $2" in task["error"]
    assert len(turns(world)) == 2 and task["usage"]["cost_usd"] == pytest.approx(2)
    assert world.error("task", "resume", task["id"])["code"] == "budget_reached"

    world.pastor("task", "resume", task["id"], "--budget", "9")
    assert world.finish(task["id"])["state"] == "done"
    assert turns(world)[2]["step"] > 0, "the conversation began afresh"


@both_ways
def test_a_429(world, agent, gateway):
    set_up(world, agent, gateway)
    limit = {"status": 429, "headers": {"retry-after": "50"}, "model": agent.model}
    world.model.script([{"shell": "ls"}, {"fail": limit}])
    flags = (*APP, "--profile", "develop")
    task = world.start("The first", *flags)
    world.event("task.waiting", task)

    account = "up" if gateway else f"{agent.name}@box"
    held = world.start("The second", *flags)
    assert f"account {account} is held" in world.task(held)["why"]
    world.pastor("task", "close", held)

    moved = world.finish(world.start("The third", *flags, "--fallback", "second"))
    assert (moved["state"], moved["model"]) == ("done", "second")
    assert world.task(task)["state"] == "waiting"

    world.model.script([{"shell": "ls"}])
    before = len(turns(world))
    world.pastor("account", "release", account)
    assert world.finish(task)["error"] is None
    assert turns(world)[before]["step"] > 0, "the conversation began afresh"


def test_a_fallback_in_mid_conversation(world, agent):
    set_up(world, agent)
    limit = {"fail": {"status": 429, "headers": {"retry-after": "50"}, "model": agent.model}}
    steps = {"": [{"shell": "ls"}, limit], "aside": {"COMPACTION": limit}}
    task = done(world, steps, "--profile", "develop", "--fallback", "second")

    assert task["model"] == "second"
    assert (turns(world)[-1]["model"], turns(world)[-1]["step"] > 0) == (agent.other_model, True)


def test_a_lost_login(world, agent):
    set_up(world, agent)
    world.model.script([{"fail": {"status": 401}}])
    task = world.start("Do the work", *APP)

    why = world.event("account.held", task)["detail"]["why"]
    assert f"run `{agent.name}" in why and "` on box" in why
    assert world.task(task)["state"] == "waiting"


def test_a_stop(world, agent):
    box = set_up(world, agent)
    world.model.script([{"shell": f"tail -f {box.repo}/README"}])
    task = world.start("Do the work", *APP, "--profile", "develop")
    eventually(lambda: processes(f"tail\0-f\0{box.repo}/README"))

    world.pastor("task", "close", task)
    eventually(lambda: not world.task(task)["caveat"])
    assert processes(f"{box.repo}/README") == []
    eventually(lambda: box.keepers() == [])  # It reports the end before it syncs and exits.


def test_a_sandboxed_run_through_the_gateway(world, agent):
    box = set_up(world, agent, gateway=True)
    steps = [
        agent.write("new.txt", "made inside"),
        {"shell": f"curl -sS --noproxy '*' {world.model.url}/direct; env"},
        HAND_IN,
    ]
    task = done(world, steps, "--isolation", "sandbox", "--profile", "develop")

    assert "+made inside" in world.pastor("task", "diff", task["id"])
    assert world.model.log("other") == []
    assert {entry["credential"].split()[-1] for entry in turns(world)} == {KEY}
    assert KEY not in "".join(entry["output"] for entry in world.model.log("tool_result"))
    assert task["usage"]["cost_usd"] == pytest.approx(len(turns(world)))

    world.pastor("task", "send", task["id"], "And once more")
    assert world.finish(task["id"])["state"] == "done"
    assert turns(world)[-1]["step"] > len(steps)
    assert not (box.repo / "new.txt").exists()
