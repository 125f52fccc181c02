"""Budgets, daily budgets, the sums of `pastor usage`, usage limits and silence."""

import time

import pytest

from agents import Claude, provider_table, set_up
from commands import APP
from helpers import eventually
from test_gateway import ASK, TOOL, configure, post, run

DEVELOP = (*APP, "--profile", "develop")
A_DOLLAR_A_REPLY = '[prices."gpt-5.5"]\ninput = 9000\noutput = 10000\n'


@pytest.fixture
def box(world):
    box = world.one_machine()
    configure(world, more=A_DOLLAR_A_REPLY)
    return box


def test_the_lowest_limit_wins_and_the_default_can_be_turned_off(world):
    def limits(*flags):
        return world.json("task", "run", "Work", "--dry-run", *flags)["limits"]

    assert limits() == {"budget": 10, "max_tokens": None, "max_turns": None}
    assert limits("--budget", "$25")["budget"] == 25
    world.configure('[defaults]\nbudget = "none"')
    assert limits()["budget"] is None

    world.configure(
        "[defaults]\nbudget = 3\nmax_turns = 50",
        '[[flock]]\nname = "f"\ndefault = true\nbudget = 4\nmax_tokens = 2_000_000',
    )
    assert limits("--budget", "9", "--max-turns", "7") == {
        "budget": 3,
        "max_tokens": 2_000_000,
        "max_turns": 7,
    }
    warned = world.attempt("task", "run", "Work", "--budget", "9").stderr
    assert "budget is 3.0 (from defaults); the lowest wins" in warned
    assert world.attempt("task", "run", "Work", "--budget", "lots").returncode == 2


def test_a_model_with_no_price_is_capped_by_tokens(world, box):
    world.model.script([{"usage": [75_000, 0]}])
    task = run(world, post({**ASK, "model": "new", "tools": [TOOL]}) * 4, "--budget", "1")

    assert len(world.model.log("request")) == 2
    assert "tokens with no known price" in task["error"] and "no known price" in task["warnings"][0]
    assert "tokens at an unknown price" in world.pastor("usage")


def test_subagents_count(world):
    agent = Claude()
    set_up(world, agent)
    world.model.script({"Help out": [{"shell": "ls"}] * 9, "": [agent.subagent("Help out")]})
    task = world.finish(world.start("Work", *DEVELOP, "--max-turns", "3"))
    assert "max_turns of 3" in task["error"] and len(world.model.log("request")) == 3


def test_usage_sums_by_any_key_and_outlives_pruning(world, box):
    run(world, post(ASK) * 2 + post({**ASK, "model": "gpt-5-2025-08-07"}))
    run(world, post(ASK))
    world.pastor("task", "prune", "--done")
    world.pastor("serve", "stop")

    first, second = world.json("usage", "--since", "1d")
    assert second.items() >= {
        ("flock", "default"),
        ("job", "run"),
        ("agent", "script"),
        ("model", "gpt-5.5"),
        ("turns", 3),
    }
    assert first["cost_usd"] == pytest.approx((100 * 1.25 + 10 * 10) / 1e6)
    assert [(row["task"], row["turns"]) for row in world.json("usage", "--by", "task")] == [
        (1, 3),
        (2, 1),
    ]
    assert world.pastor("usage", "--by", "provider").splitlines()[-1].split()[::6] == [
        "total",
        "$3.0002",
    ]
    assert world.json("usage", "--since", first["day"]) == [first, second]
    assert world.json("usage", "--since", "2200-01-01") == []
    assert "is not one of: day" in world.error("usage", "--by", "colour")["message"]


@pytest.mark.parametrize("payer", ["flock with a login", "flock", "provider"])
def test_a_daily_budget_parks_its_tasks_until_it_is_raised(world, payer):
    set_up(
        world, Claude(), gateway="login" not in payer, flock="daily_budget = 2" * ("flock" in payer)
    )
    file = world.config / ("flock.toml" if "flock" in payer else "pastor.toml")
    world.write_config(file.name, file.read_text().replace("key_env", "daily_budget = 2\nkey_env"))
    world.model.script([{"shell": "ls"}] * 3)
    task = world.start("Work", *DEVELOP)
    world.event("task.waiting", task)

    assert len(world.model.log("request")) == 2
    assert "($2) is used up until midnight" in world.task(task)["error"]
    assert "is used up" in world.json("task", "run", "More", "--dry-run")["why"]
    assert world.finish(world.shell("true"))["state"] == "done"

    world.write_config(file.name, file.read_text().replace("daily_budget = 2", "daily_budget = 9"))
    assert world.finish(task)["state"] == "done"


@pytest.mark.parametrize("gateway", [False, True], ids=["login", "gateway"])
def test_a_subscription_limit_is_waited_out(world, gateway):
    box = set_up(world, Claude(), gateway)
    box.add_to_login("unset ANTHROPIC_AUTH_TOKEN", "export CLAUDE_CODE_OAUTH_TOKEN=made-up")
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": {"from_now": 4},
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    world.model.script([{"shell": "ls"}, {"fail": {"status": 429, "times": 1, "headers": headers}}])
    task = world.finish(world.start("Work", *DEVELOP))

    [refusal] = [entry for entry in world.model.log("failure") if entry["status"] == 429]
    reset = refusal["headers"]["anthropic-ratelimit-unified-reset"]
    assert (task["state"], task["round"]) == ("done", 2) and time.time() > reset
    assert world.event("account.held")["detail"]["cause"] == "limit"


def test_a_task_moves_to_its_fallback_by_itself(world):
    agent = Claude()
    set_up(world, agent, defaults='fallback = ["second"]')
    world.model.script([{"shell": "ls"}, {"fail": {"status": 429, "model": agent.model}}])
    task = world.finish(world.start("Work", *DEVELOP))

    assert (task["state"], task["model"], task["origins"]["model"]) == (
        "done",
        "second",
        "fallback",
    )
    last = world.model.log("request")[-1]
    assert last["model"] == agent.other_model and last["step"] > 0
    assert "is held" in world.json("task", "run", "More", "--dry-run", "--no-fallback")["why"]


def test_a_silent_agent_is_noticed_and_shown(world):
    set_up(world, Claude(), defaults='silent_after = "2s"')
    gate = world.gate()
    world.model.script([{"shell": gate.wait}])
    task = world.start("Work", *DEVELOP)

    world.event("task.silent", task)
    eventually(lambda: "[silent since 2" in world.pastor("task", "list"))
    gate.open()
    assert world.finish(task)["silent_since"] is None


def test_bad_providers_are_explained(world):
    world.configure(
        provider_table("https://me:pw@host", "opnai", 'api_key = "sk-1"\ndaily_budget = -1')
        + '[agents.codex]\nprovider = "upp"\n[defaults]\napprovals = "auto"\n'
        + "[prices]\ngpt-5.5 = { input = 1, output = 2 }",
        '[[flock]]\nname = "f"\ndefault = true\nbudget = "none"\nallowed_agents = ["codx"]',
    )
    report = world.attempt("config", "check")
    for said in (
        'did you mean "openai"',
        "no password",
        "pastor secret set up",
        "US dollars",
        'did you mean "up"',
        "[approver]",
        "quotes around the name",
        "only [defaults]",
        'did you mean "codex"',
    ):
        assert said in report.stdout + report.stderr
