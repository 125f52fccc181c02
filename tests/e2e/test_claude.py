"""Rounds of the real Claude Code: prompts, permissions, follow-ups and failures."""

import json

import pytest

from helpers import eventually, with_enough_time
from procfs import alive

APP = ("--repo", "~/src/app")


def first_prompt(world):
    request = next(entry for entry in world.model.log("request") if entry["step"] == 0)
    return [block["text"] for block in request["body"]["messages"][0]["content"]]


@pytest.mark.parametrize(
    "prompt",
    [
        'it\'s "quoted" $(touch ~/ran) `touch ~/ran` 🐑;',
        "--dangerously-skip-permissions",
        "/cost",
        "Read @~/secret now",
        "A long line with 🐑 in it.\n" * 37_000,
    ],
    ids=["quotes", "dash", "slash", "mention", "megabyte"],
)
def test_a_prompt_arrives_as_that_text(world, agent_box, prompt):
    (agent_box.home / "secret").write_text("the crown jewels")
    world.pastor("task", "run", "--wait", "--summary", "off", "--prompt-file", "-", input=prompt)

    assert prompt in first_prompt(world)
    assert not world.model.heard("the crown jewels")
    assert not (agent_box.home / "ran").exists()


def test_a_permission_request_blocks_until_it_is_answered(world, agent_box):
    repo = agent_box.clone()
    world.model.script([{"shell": "touch approved"}, {"shell": "touch refused"}])
    task = world.start("Make two files", *APP)

    assert "Bash(touch approved)" in world.event("task.blocked", task)["detail"]["question"]
    assert world.task(task)["approval"].items() >= {("tool", "Bash"), ("detail", "touch approved")}
    assert not (repo / "approved").exists()
    world.pastor("task", "approve", task)

    world.event("task.blocked", task, count=2)
    world.pastor("serve", "stop")  # The request outlives the head.
    world.pastor("task", "refuse", task, "--reason", "One is enough")

    assert world.finish(task)["state"] == "done"
    assert (repo / "approved").exists() and not (repo / "refused").exists()
    assert world.model.heard("One is enough")
    assert world.error("task", "approve", task)["code"] == "not_blocked"


def test_waiting_for_a_person_does_not_count_against_the_timeout(world, agent_box):
    world.model.script([{"shell": "touch file"}])

    def block(timeout):
        task = world.start("Make a file", "--timeout", timeout)
        eventually(lambda: (now := world.task(task))["state"] == "blocked" or now["finished_at"])
        return world.task(task)["state"] == "blocked" and (task, timeout)

    task, timeout = with_enough_time(block, 4)
    assert world.finish(world.shell("sleep 1000", "--timeout", timeout))["state"] == "stale"
    world.pastor("task", "approve", task)
    assert world.finish(task)["state"] == "done"


def test_send_continues_the_conversation_and_cost_adds_up(world, agent_box):
    world.model.script(
        [
            {"text": "Which branch do you mean?", "usage": [1000, 100]},
            {
                "shell": "pastor task done --current --summary 'Partial: half of it'",
                "usage": [200, 20],
            },
            {"text": "Half is done.", "usage": [30, 3]},
            {"text": "The rest too.", "usage": [4, 1]},
        ]
    )
    task = world.start("Remember the word walrus", "--profile", "develop")
    assert world.event("task.blocked", task)["detail"]["question"] == "Which branch do you mean?"
    first_cost = world.task(task)["usage"]["cost_usd"]

    world.pastor("task", "send", task, "The main one")
    world.pastor("task", "send", task, "And then the rest")  # Waits for the round before it.
    ended = world.finish(task)

    assert (ended["state"], ended["round"]) == ("done", 3)
    assert [(s["round"], s["outcome"], s["source"]) for s in ended["summaries"]] == [
        (1, "no summary", "pane"),
        (2, "partial", "agent"),
        (3, "no summary", "pane"),
    ]
    assert "walrus" in json.dumps(world.model.log("request")[-1]["body"])
    assert (ended["usage"]["input_tokens"], ended["usage"]["output_tokens"]) == (1234, 124)
    assert ended["usage"]["cost_usd"] > first_cost > 0
    assert "  The rest too.\n" in world.pastor("task", "describe", task)


def test_resume_continues_a_stale_task_under_its_old_denies_and_any_new(world, agent_box):
    repo = agent_box.clone()
    world.configure('[defaults]\ndeny = ["Bash(touch old:*)"]')
    world.model.script(
        [
            {"shell": "echo kept > notes; echo $$ > pid; exec tail -f /dev/null"},
            *({"shell": f"touch {name}"} for name in ("old", "new", "free")),
        ]
    )

    def time_out(timeout):
        flags = (*APP, "--profile", "develop", "--timeout", timeout)
        task = world.start("Remember the word walrus", *flags)
        world.finish(task)
        return (repo / "pid").exists() and (repo / "pid").read_text() and task

    task = with_enough_time(time_out, 5)
    stale = world.task(task)
    assert stale["state"] == "stale"
    assert stale["usage"]["cost_usd"] > 0
    assert not alive(int((repo / "pid").read_text()))

    world.configure('[defaults]\ndeny = ["Bash(touch new:*)"]')
    world.model.script(
        [{}, *({"shell": f"touch {name}"} for name in ("old", "old", "new", "free"))]
    )
    world.pastor("task", "resume", task, "--timeout", "1h")
    resumed = world.finish(task)

    assert (resumed["state"], resumed["round"], resumed["spec"]["timeout_secs"]) == (
        "done",
        2,
        3600,
    )
    assert "walrus" in json.dumps(world.model.log("request")[-1]["body"])
    assert world.read(task).count("denied by Bash(touch") >= 2
    assert {path.name for path in repo.iterdir()} == {".git", "README", "notes", "pid", "free"}


def test_closing_ends_the_commands_that_claude_started(world, agent_box):
    world.model.script(
        [{"shell": "setsid tail -f /dev/null & echo $! $$ > pids; tail -f /dev/null"}]
    )
    task = world.start("Work", "--profile", "develop")
    pids = agent_box.home / "pastor-tasks/pids"
    eventually(lambda: pids.exists() and pids.read_text())

    closed = world.json("task", "close", task)
    assert (closed["state"], closed["caveat"]) == ("closed", None)
    assert not any(alive(int(pid)) for pid in pids.read_text().split())


def test_an_api_failure_fails_the_task(world, agent_box):
    world.model.script([{"fail": {"status": 400}}])
    task = world.finish(world.start("Work"))
    assert task["state"] == "failed" and "400" in task["error"]


def test_exit_0_without_a_result_is_not_done(world):
    world.configure('[agents.claude]\ncommand = "/bin/true"')
    task = world.finish(world.start("Work"))
    assert task["state"] == "failed" and "before it gave a result" in task["error"]


def test_a_required_summary_must_be_handed_in(world, agent_box):
    world.model.script([{"shell": "pastor task done"}])
    task = world.finish(world.start("Work", "--summary", "require", "--profile", "review"))
    assert task["state"] == "failed" and "summary" in task["error"]
    assert world.model.heard("summary_required")


def test_a_machine_that_lacks_something_is_passed_over(world):
    names = ("no-repo", "no-agent", "no-login", "ready")
    no_repo, no_agent, no_login, ready = machines = [world.machine(name) for name in names]
    no_repo.install_claude(world.model)
    no_login.install_claude()
    ready.install_claude(world.model)
    for machine in machines[1:]:
        machine.clone()
    world.configure(
        flock="".join(f'[[machine]]\nname = "{name}"\nssh = "{name}"\n' for name in names)
    )
    for name in names:
        world.pastor("trust", "add", name, "~/src/app")
    world.pastor("machine", "list")

    task = world.finish(world.start("Work", *APP))
    assert (task["state"], task["machine"]) == ("done", "ready")

    (ready.home / "src").rename(ready.home / "elsewhere")
    task = world.finish(world.start("Work", *APP))
    assert task["state"] == "failed"
    for cause in (
        "no-repo: the repo",
        "no-agent: claude was not found",
        "no-login: claude is not logged in",
    ):
        assert cause in task["error"]

    no_agent.install_claude(world.model)  # With no need to reconnect.
    world.pastor("task", "resume", task["id"])
    assert world.finish(task["id"])["machine"] == "no-agent"


def test_a_login_kept_in_claudes_settings_works_under_a_profile(world):
    box = world.one_machine()
    box.install_claude()
    (box.home / ".claude").mkdir()
    (box.home / ".claude/settings.json").write_text(
        json.dumps(
            {
                "env": {
                    "ANTHROPIC_BASE_URL": world.model.url,
                    "ANTHROPIC_AUTH_TOKEN": "from-settings",
                }
            }
        )
    )

    assert world.finish(world.start("Work", "--profile", "review"))["state"] == "done"
    assert world.model.log("request")[0]["credential"] == "Bearer from-settings"


def test_a_write_is_shown_whole_and_done_calls_off_what_was_to_follow(world, agent_box):
    file = str(agent_box.home / "pastor-tasks/file")
    world.model.script([{"tool": "Write", "input": {"file_path": file, "content": "the text"}}])
    task = world.start("Write")
    world.event("task.blocked", task)
    assert world.task(task)["approval"]["detail"] == f"{file}\ncontent: the text"

    assert "when this round has ended" in world.attempt("task", "send", task, "More").stderr
    world.pastor("task", "done", task)
    eventually(lambda: world.task(task)["caveat"] is None)
    assert (world.task(task)["state"], world.task(task)["round"]) == ("done", 1)
