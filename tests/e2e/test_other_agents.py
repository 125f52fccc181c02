"""Cursor against a stand-in, agents that are only a command, and what any agent is refused."""

import base64
import json
import os
import shutil
from pathlib import Path

import pytest

from agents import KEY, Claude, Codex, provider_table, set_up, write
from commands import APP
from helpers import git
from json_server import JsonServer, Reply

DEVELOP = (*APP, "--profile", "develop")


@pytest.fixture
def box(world):
    box = world.one_machine()
    box.repo = box.clone()
    (box.home / "cursor").mkdir()
    shutil.copy(Path(__file__).with_name("stand_in_cursor.py"), box.home / "cursor/cursor-agent")
    write(
        box.home / "bin/mine",
        "#!/usr/bin/env python3\nimport os, sys\nos.system(sys.stdin.read())\n",
    )
    (box.home / "bin/mine").chmod(0o755)
    box.add_to_login('export PATH="$HOME/cursor:$HOME/bin:$PATH"')
    world.env["PROVIDER_KEY"] = KEY
    world.configure(
        provider_table(world.model.url, "openai")
        + """
        [agents.mine]
        command = "mine"
        [agents.by-file]
        command = ["sh", "{prompt_file}"]
        provider = "up"
        """
    )
    world.pastor("trust", "add", "box", "~/src/app")
    return box


def run(world, agent, prompt, *flags):
    task = world.finish(world.start(prompt, "--agent", agent, *flags))
    return {**task, "pane": world.read(task["id"])}


def test_cursor_gets_each_mode_in_its_own_flags(world, box):
    review = run(world, "cursor", "cat README", *APP, "--profile", "review")
    assert "--sandbox disabled --mode ask" in review["pane"]
    assert "deny Write(**) Shell(git:push*)" in review["pane"]
    assert "● Bash(cat README)\n    An app.\nAll done.\n" in review["pane"]
    assert "not been tested with the real cursor" in review["warnings"][0]

    hand_in = "pastor task done --current --summary 'done: it'"
    develop = run(world, "cursor", hand_in, *DEVELOP)
    assert "--sandbox disabled\n" in develop["pane"] and develop["summary"]["text"] == "done: it"
    world.pastor("task", "send", develop["id"], "true")
    assert world.finish(develop["id"])["usage"]["output_tokens"] == 20
    assert "--resume c6b62c6f-7ead-4fd6" in world.read(develop["id"])

    full = run(world, "cursor", "true", "--profile", "unrestricted", "--isolation", "sandbox")
    assert "--sandbox disabled --force" in full["pane"] and full["state"] == "done"


def test_cursor_is_done_only_with_a_result(world, box):
    assert "before it gave a result" in run(world, "cursor", "give up")["error"]
    write(box.repo / ".cursor/sandbox.json", {"type": "insecure_none"})
    assert ".cursor/sandbox.json would outrank" in run(world, "cursor", "true", *DEVELOP)["error"]

    task = world.start("log out", "--agent", "cursor")
    assert "`cursor-agent login` on box" in world.event("account.held", task)["detail"]["why"]


@pytest.mark.parametrize("agent", ["cursor", "mine"])
def test_the_walls_hold_an_agent_that_obeys_nothing(world, box, agent):
    script = (
        "echo x > inside\necho x > ~/outside\ngit -C . push origin HEAD:refs/heads/out\ncat README"
    )

    def effects(*flags):
        assert "An app." in run(world, agent, script, *APP, *flags)["pane"]
        places = (box.repo / "inside", box.home / "outside", box.origin / "refs/heads/out")
        return [place.exists() for place in places]

    assert effects("--profile", "review") == [False, False, False]
    assert effects("--profile", "develop") == [True, False, False]
    assert effects("--deny", "Bash(git push:*)") == [True, True, False]
    assert effects() == [True, True, True]


def test_a_declared_agent_runs_in_a_sandbox_through_the_gateway(world, box):
    script = (
        'curl -s -H "x-api-key: $OPENAI_API_KEY" $OPENAI_BASE_URL/responses -d \'{"input": []}\''
    )
    task = run(world, "by-file", f"{script}; ls {box.home}/bin", "--isolation", "sandbox")

    assert task["error"] == "sh ended with exit 2" and task["usage"]["turns"] == 1
    assert world.model.log("request")[0]["credential"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "flags, named",
    [
        (["--agent", "codex", "--deny", "Read(./.env)"], "Read(./.env) (from task)"),
        (["--agent", "gemini", "--deny", "Bash(curl * | sh)"], "Bash(curl * | sh)"),
        (["--agent", "cursor", "--ask", "Edit"], "Edit (from task)"),
        (["--agent", "cursor", "--approvals", "all"], 'approvals = "all"'),
        (["--agent", "cursor", "--budget", "1"], "budget (from task)"),
        (["--agent", "mine", "--deny", "WebFetch"], "WebFetch (from task)"),
        (["--agent", "mine", "--max-turns", "3"], "give it a provider"),
        (
            ["--agent", "codex", *DEVELOP, "--agent-arg=-c", "--agent-arg=features.hooks=false"],
            "-c",
        ),
        (["--agent", "gemini", *DEVELOP, "--agent-arg=--yolo"], "--yolo"),
        (["--agent", "opencode", *DEVELOP, "--agent-arg=--pure"], "--pure"),
    ],
)
def test_what_nothing_can_enforce_is_refused_by_name(world, flags, named):
    world.configure('[agents.mine]\ncommand = "mine"')
    assert named in world.error("task", "run", "Work", "--dry-run", *flags)["message"]


def test_allowed_agents_intersect(world):
    world.configure(
        '[defaults]\nallowed_agents = ["claude", "codex"]',
        '[[flock]]\nname = "secret"\ndefault = true\nallowed_agents = ["codex", "gemini"]',
    )
    dry_run = ("task", "run", "Work", "--dry-run", "--agent")
    assert world.json(*dry_run, "codex")["agent_name"] == "codex"
    assert "allowed_agents of flock secret" in world.error(*dry_run, "claude")["message"]
    assert "allowed_agents of defaults" in world.error(*dry_run, "gemini")["message"]


def test_describe_warns_of_an_old_agent_and_of_a_subagent_with_no_tools(world):
    box = set_up(world, Claude())
    write(
        box.home / "old/claude",
        '#!/bin/sh\n[ "$1" != --version ] || exec echo "2.1.99 (Claude Code)"\n'
        f'exec {os.environ["CLAUDE"]} "$@"',
    )
    (box.home / "old/claude").chmod(0o755)
    box.add_to_login('export PATH="$HOME/old:$PATH"')
    write(box.repo / ".claude/agents/bare.md", "---\nname: bare\n---\ntools: none of this counts")
    write(box.repo / ".claude/agents/narrow.md", "---\r\nname: narrow\r\ntools: Read\r\n---\r\n")

    warnings = world.finish(world.start("Work", *APP))["warnings"]
    subagent, version = (one for one in warnings if not one.startswith("not loaded"))
    assert "bare.md lists no tools" in subagent and "2.1.99 is older than 2.1.358" in version
    assert f"warning: {version}" in world.pastor("task", "describe", 1)


@pytest.mark.parametrize("isolation", ["none", "sandbox"])
def test_a_refreshed_login_lands_in_the_users_own_file(world, isolation):
    def tokens(expiry, refresh):
        claims = base64.urlsafe_b64encode(json.dumps({"exp": expiry}).encode()).decode()
        signed = f"e30.{claims.rstrip('=')}.x"
        return {"id_token": signed, "access_token": signed, "refresh_token": refresh}

    box = set_up(world, Codex(), defaults='sandbox = { network = ["127.0.0.1"] }')
    login = {
        "tokens": {**tokens(1, "old"), "account_id": "a"},
        "last_refresh": "2020-01-01T00:00:00Z",
    }
    write(box.home / ".codex/auth.json", login)
    world.model.script([{"shell": "touch ~/.codex/planted"}])
    with JsonServer() as issuer:
        issuer.intercept = lambda request: Reply(200, tokens(4_000_000_000, "renewed"))
        box.add_to_login(f"export CODEX_REFRESH_TOKEN_URL_OVERRIDE={issuer.url}")
        task = world.start("Work", *DEVELOP, "--isolation", isolation)
        assert world.finish(task)["state"] == "done"

    assert "renewed" in (box.home / ".codex/auth.json").read_text()
    assert not (box.home / ".codex/planted").exists()


def test_codex_is_held_when_its_model_calls_tools_from_a_script(world):
    box = set_up(world, Codex())
    world.model.script([{"shell": "touch made"}, {"shell": "mkdir denied"}])
    task = world.finish(
        world.start("Work", *DEVELOP, "--model", "second", "--deny", "Bash(mkdir:*)")
    )
    assert "exec" in world.model.log("request")[0]["tools"]
    assert "✗ denied by Bash(mkdir:*)" in world.read(task["id"])
    assert git(box.repo, "status", "--porcelain") == "?? made"


def test_a_task_cannot_point_its_next_round_at_other_folders(world, box):
    plant = f"echo {box.home} > .git/commondir; mkdir sub; echo gitdir: {box.home} > sub/.git"
    run(world, "shell", plant, *DEVELOP)
    for repo in ("~/src/app", "~/src/app/sub"):
        run(world, "shell", "touch ~/outside here", "--repo", repo, "--profile", "develop")
    assert (box.repo / "sub/here").exists() and not (box.home / "outside").exists()


def test_a_worktree_can_commit_in_workspace_mode(world, box):
    task = run(
        world, "shell", "touch new && git add new && git commit -qm New", *DEVELOP, "--worktree"
    )
    assert task["state"] == "done", task["pane"]


def test_codex_gets_past_nothing_by_a_folder_or_a_patch(world):
    box = set_up(world, Codex())
    write(box.home / "private", "the crown jewels")
    world.model.script([{"shell": "cat private", "input": {"workdir": str(box.home)}}])
    world.finish(world.start("Work", *APP, "--profile", "review"))
    assert not world.model.heard("the crown jewels")

    patch = Codex().write("new", "x")["input"]
    world.model.script(
        [{"shell": f"apply_patch <<'EOF'\n{patch}EOF{more}"} for more in ("\ntouch ran", "")]
    )
    world.finish(world.start("Work", *DEVELOP, "--deny", "Bash"))
    assert git(box.repo, "status", "--porcelain") == "?? new"
