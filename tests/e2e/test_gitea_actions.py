"""What a poll makes of the real Gitea's Actions. The connector runs with no head."""

import base64
import json
import subprocess

from gitea_runner import LABEL, Runner
from helpers import eventually
from world import PASTOR

WORKFLOW = f"""
name: CI
on: pull_request
jobs:
  test:
    runs-on: {LABEL}
    steps:
      - run: make test
"""


def test_a_failed_job_comes_with_the_part_of_its_log_that_matters(gitea, tmp_path):
    file = {"content": base64.b64encode(WORKFLOW.encode()).decode(), "new_branch": "fix"}
    tip = gitea.call("owner", "POST", "/contents/.gitea/workflows/ci.yml", file)["commit"]["sha"]
    gitea.call("owner", "POST", "/pulls", {"title": "A fix", "head": "fix", "base": "main"})

    def poll():
        watched = {"number": 1, "is_own_pull": True, "is_due": True, "on": ["checks"]}
        watched |= {"known_head": tip, "known_tip": tip}
        request = {"repo": {"url": gitea.url, "api_url": gitea.api}, "threads": [watched]}
        env = {"PATH": "/usr/bin:/bin", "GH_TOKEN": gitea.tokens["owner"]}
        ran = subprocess.run(
            [PASTOR.with_name("pastor-connector"), "forge", "poll"],
            input=json.dumps(request),
            env=env | {"PASTOR_CONNECTOR_STATE_DIR": str(tmp_path / "state")},
            capture_output=True,
            text=True,
        )
        lines = map(json.loads, ran.stdout.splitlines())
        return next(line["thread"]["pull"] for line in lines if line["type"] == "thread")

    runner = Runner(gitea)
    job = runner.take()
    eventually(lambda: poll()["ci"] == "pending")

    noise = [f"line {number}" for number in range(100)]
    runner.finish(job, ["\x1b[31mFAILED\x1b[0m test_add: expected 4", *noise])
    pull = poll()
    [failure] = pull["failures"]
    assert (pull["ci"], failure["name"]) == ("failed", "CI / test")
    lines = failure["log"].splitlines()
    assert lines[0] == "FAILED test_add: expected 4"
    assert "line 99" in lines and "line 10" not in lines
