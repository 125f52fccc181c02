"""What is said of tasks that failed, fell short or are held up, and what is left of pruned ones."""

import json

from helpers import files_with
from test_github import summarise

BATCH = ("task", "run", "--batch", "-")
BLOCKED = "pastor task done --current --summary 'blocked: the tests still fail'"


def test_a_summary_that_leaves_work_undone_is_no_pass(world):
    world.job("fix", {"use": "clock"}, {"agent": "shell", "prompt": BLOCKED})
    result = world.attempt("job", "run", "fix", "--wait", "--json")
    assert result.returncode == 1 and json.loads(result.stdout)["results"][0]["result"] == "fail"
    assert "blocked: the tests still fail" in world.error("task", "wait", 1)["message"]

    lines = "".join(BLOCKED.replace("blocked", word) + "\n" for word in ("partial", "done"))
    result = world.attempt(*BATCH, "--agent", "shell", "--wait", input=lines)
    assert "1 of 2 tasks" in result.stderr and "partial" in result.stdout
    assert world.json("task", "wait", 3)[0]["summary"]["outcome"] == "done"


def test_an_unread_failure_shows_however_many_tasks_came_after_it(world):
    world.attempt("task", "wait", world.shell("exit 3"), world.shell(BLOCKED))
    world.pastor(*BATCH, "--agent", "shell", "--wait", input="true\n" * 101)

    needs = map(json.loads, world.pastor("watch", "--now", "--json").splitlines())
    assert [(need["kind"], need["task"]) for need in needs] == [("partial", 2), ("failed", 1)]
    board = json.loads(world.pastor("bridge", input='{"op":"board"}\n'))["ok"]
    assert [need["task"] for need in board["needs"]] == [2, 1]
    assert "103 unread, of which 2 failed or left work undone" in world.pastor("status")
    inbox = world.attempt("inbox", "--json")
    assert [outcome["id"] for outcome in json.loads(inbox.stdout)][-3:] == [4, 2, 1]
    assert "1 older ones are left out, of which 0 did not" in inbox.stderr
    assert "98 older ones are left out, of which 2 did" in world.attempt("inbox", "-n", 5).stderr

    world.pastor("inbox", "dismiss", 1, 2)
    assert world.pastor("watch", "--now") == ""


def test_a_list_of_needs_that_is_cut_says_so(world):
    world.pastor(*BATCH, "--repo", "~/untrusted", input="Work\n" * 103)
    needs = json.loads(world.pastor("bridge", input='{"op":"board"}\n'))["ok"]["needs"]
    assert (len(needs), needs[-1]["kind"], needs[-1]["count"]) == (101, "more", 3)
    assert len(world.pastor("watch", "--now").splitlines()) == 103
    world.pastor("task", "close", "t-1..t-103")


def test_no_wait_is_silent_about_a_blocked_task(world):
    world.shell(world.gate().wait)
    batch = world.folder / "batch"
    batch.write_text("Work\n" * 9)
    waiter = world.background("task", "run", "--batch", batch, "--repo", "~/untrusted", "--wait")
    world.event("task.blocked", 10)

    behind_a_running_one = world.attempt("task", "wait", 1, 3, "--timeout", "1s").stderr
    assert "t-3 is blocked: repo not trusted" in behind_a_running_one
    world.pastor("task", "close", "t-2..t-10")
    said = waiter.communicate()[1]
    assert "t-2 is blocked: repo not trusted" in said and "4 more are blocked" in said


def test_a_wildcard_trusts_the_repos_that_it_matches(world):
    world.pastor("machine", "cordon", "local")
    tasks = [world.start("Work", "--repo", repo) for repo in ("~/src/app", "~/src/../app")]
    world.pastor("trust", "add", "local", "~/src/*")
    assert [world.task(task)["blocked_on"] for task in tasks] == [None, "trust"]
    assert "'~/src/*'" in world.error("trust", "remove", "local", "~/src/app")["message"]
    world.pastor("trust", "remove", "local", "~/src/*")
    assert world.task(tasks[0])["blocked_on"] == "trust"


def test_a_hook_can_listen_for_any_type_of_event(world):
    types = ["task.kept", "task.not_kept", "task.discarded", "pool.created", "pool.failed"]
    manifest = f'[[events]]\ncommand = ["./run"]\non = {json.dumps([*types, "task.starting"])}'
    world.connector("listener", "true", manifest)
    [problem] = world.json("config", "check")["problems"]
    assert '"task.starting" never happens' in problem["message"]


def test_prune_leaves_no_prompt_or_output_but_in_the_audit_trail(world):
    for word, end in (("walrus", "true"), ("narwhal", "false")):
        world.finish(world.shell(f"echo {word}-prompt | sed s/prompt/output/; {end}"))
    types = [json.loads(line)["type"] for line in world.pastor("events", "--json").splitlines()]
    assert world.json("task", "prune", "--done")["pruned"] == [1]

    for events in (world.pastor("events", "--json"), (world.state / "events.jsonl").read_text()):
        assert "walrus" not in events and "narwhal-output" in events
        assert [json.loads(line)["type"] for line in events.splitlines()] == types
    assert files_with("walrus-output", world.state) == []
    assert "walrus-prompt" in world.pastor("audit")


def test_prune_takes_a_tasks_settled_outbox_entries_and_names_those_still_owed(world, github):
    for word in ("walrus", "narwhal"):
        summarise(world, github, f"done: the {word}", "review")
    world.pastor("outbox", "send", 1)
    assert "yet to send 1 entries" in world.attempt("task", "prune", "--done").stderr
    assert [entry["id"] for entry in world.json("outbox", "list", "--all")] == [2]
    assert world.json("outbox", "send", 2)["state"] == "sent"
    world.pastor("task", "prune", "--done")
    assert world.json("outbox", "list", "--all") == []
