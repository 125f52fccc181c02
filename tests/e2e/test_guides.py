"""Runs the commands of each guide. A TOML block is what the user types into the editor first."""

import base64
import os
import re
import sqlite3
import subprocess

import pytest

from agents import KEY, write
from helpers import git, run
from registry import Registry
from repos import publish
from world import PASTOR, ROOT, SANITIZED


@pytest.fixture
def server(world):
    box = world.machine("server-1")
    box.repo = box.clone()
    world.model.script([{"shell": "echo mended > test"}])
    return box


def follow(world, guide, folder=None, api_url=None):
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / "docs/guides" / guide).read_text())
    write(world.home / "bin/systemctl", "#!/bin/sh")
    (world.home / "bin/systemctl").chmod(0o755)
    said = ""
    for (language, text), (_, typed) in zip(blocks, [*blocks[1:], ("", "")]):
        if language == "sh":
            # The scripted model stands in for Anthropic's, and the test's user for the reader.
            typed = typed.replace(
                'api = "anthropic"', f'api = "anthropic"\nbase_url = "{world.model.url}"'
            )
            if api_url:
                typed = typed.replace("[connector]", f'[connector]\napi_url = "{api_url}"')
            write(world.home / "typed", typed)
            env = {
                **world.env,
                "PATH": f"{PASTOR.parent}:{world.home}/bin:{world.env['PATH']}",
                "EDITOR": "cat ~/typed >" if "job edit" in text else "cat ~/typed >>",
                "ANTHROPIC_API_KEY": KEY,
            }
            try:
                said += run("bash", "-ec", text.replace("me@", "user@"), env=env, cwd=folder)
            except subprocess.CalledProcessError as failure:
                pytest.fail(failure.stdout + failure.stderr)
    return said


def log_in_here(world):
    world.env.update(
        PATH=f"{os.environ['AGENTS']}:{world.env['PATH']}",
        ANTHROPIC_BASE_URL=world.model.url,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )


def test_fixing_a_bug_in_the_repo_at_hand(world, server):
    log_in_here(world)
    world.model.script(
        [{"shell": "echo fixed > export"}, {"text": "Fixed."}, {"shell": "echo added > test"}]
    )
    git(server.repo, "commit", "-q", "--allow-empty", "-m", "Not pushed")
    said = follow(world, "fix-a-bug.md", server.repo)

    assert "+fixed" in said and "2 files changed" in said
    assert (server.repo / "export").read_text() == "fixed\n"
    assert (server.repo / "test").read_text() == "added\n"
    assert world.task(1)["workspace"]["base"] == git(server.repo, "rev-parse", "HEAD~1")


def test_a_checked_fix(world, server):
    log_in_here(world)
    makefile = "test:\n\tfor test in tests/*; do sh $$test || exit 1; done\n"
    publish(server, {"Makefile": makefile, "export": "first\n", "tests/first": "grep first export"})
    approve = "pastor task done --current --verdict approve --summary fine"
    world.model.script(
        {
            "Review a change": [{"shell": approve}],
            "": [
                {"shell": "echo 'grep last export' > tests/last"},
                {"text": "All tests pass."},
                {"shell": "echo last >> export"},
            ],
        }
    )
    said = follow(world, "a-checked-fix.md", server.repo)

    guide = (ROOT / "docs/guides/a-checked-fix.md").read_text()
    table, results = re.findall(r"(?ms)^```text\n(.*?)^```", guide)
    assert table[table.index("check") :] in said and results in said
    assert (server.repo / "export").read_text() == "first\nlast\n"


def test_a_chain(world, server):
    log_in_here(world)
    publish(server, {"Makefile": "test:\n\ttest -s export\n"})
    world.model.script(
        {
            "Describe the JSON": [{"shell": "cat export >> README"}],
            "Carry out PLAN.md": [{"shell": "mv PLAN.md export"}],
            "Write PLAN.md": [{"shell": "echo json > PLAN.md"}],
        }
    )
    said = follow(world, "a-chain.md", server.repo)

    assert "waits for t-2" in said and world.task(3)["verified"]
    assert (server.repo / "README").read_text() == "An app.\njson\n"
    assert (server.repo / "export").exists() and not (server.repo / "PLAN.md").exists()


def test_setting_up_a_repo(world, server):
    log_in_here(world)
    registry = Registry(world)
    registry.files, registry.files_url = registry.index, registry.url  # One host, so one trial.
    registry.add_npm("sheep", {"index.js": "module.exports = 42"})
    write(world.home / ".npmrc", f"registry={registry.url}\n")
    serve = "http.createServer((_, to) => to.end('' + require('sheep'))).listen(3000)"
    scripts = {"test": "node -p \"'sheep: ' + require('sheep')\"", "start": f'node -e "{serve}"'}
    write(server.repo / "package.json", {"dependencies": {"sheep": "1"}, "scripts": scripts})
    publish(server)
    world.model.script([{"shell": "echo page: $(curl -s localhost:3000)"}])
    said = follow(world, "set-up-a-repo.md", server.repo)

    assert said.count("sheep: 42") == 2 and said.count("[set-up took") == 1
    assert "page: 42" in said and "> start" in said


@pytest.mark.skipif(SANITIZED, reason="a sanitized probe does not fit in its memory limit")
def test_an_untrusted_pull_request(world, server):
    server.install_claude()
    world.configure()
    said = follow(world, "untrusted-pull-requests.md")

    assert "AID-23 sandbox: isolation is sandbox" in said and "+mended" in said
    assert "A risky change" in git(server.repo, "log", "--format=%s", "pastor/t-4")


def test_a_nightly_job(world, server):
    server.install_claude(world.model)
    world.configure(flock='[[machine]]\nname = "server-1"\nssh = "server-1"')
    said = follow(world, "nightly-jobs.md")

    assert "job nightly" in said and "1 file changed" in said
    assert git(server.repo, "show", "pastor/t-1:test") == "mended"


def test_moving_from_the_earlier_pastor(world, server):
    server.install_claude(world.model)
    world.configure(
        'tick = "10s"\nhead_address = "me@desk"',
        '[[machine]]\nname = "server-1"\nssh = "server-1"\nsession = "default"',
    )
    world.state.mkdir(parents=True)
    sqlite3.connect(world.state / "pastor.db").execute("CREATE TABLE tasks (id)")
    assert "earlier pastor" in world.error("task", "list")["message"]

    said = follow(world, "from-pastor-0.9.md")
    assert "head_address" in said and "Linux" in said


def test_going_from_an_issue_to_a_merge(world, gitea):
    box = world.machine("server-1")
    box.install_claude()
    world.configure(flock='[[machine]]\nname = "server-1"\nssh = "server-1"\n')
    makefile = base64.b64encode(b"test:\n\tgrep mended sum\n").decode()
    gitea.call("owner", "POST", "/contents/Makefile", {"content": makefile})
    git(world.folder, "clone", "-q", gitea.url, box.home / "src/app")
    label = gitea.call("owner", "POST", "/labels", {"name": "pastor", "color": "#000000"})["id"]
    gitea.label(gitea.open("owner", "The sum is wrong"), label)
    world.model.script([{"shell": "echo mended > sum"}])

    said = follow(world, "from-issue-to-merge.md", api_url=gitea.api)
    assert "the token may do all that the jobs need" in said and "PER MERGED" in said
    assert world.event("pull.opened", 1)["task"]["pull"]["follow"] == [
        "checks",
        "reviews",
        "conflicts",
    ]
    assert "`make test` passed" in gitea.call("owner", "GET", "/pulls/2")["body"]
