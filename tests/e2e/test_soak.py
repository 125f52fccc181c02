"""A short slice of each soak of `scripts/soak`, with each kind of fault once."""

import os
import subprocess
import sys
from pathlib import Path

from gitea import GITEA
from helpers import PATIENCE, need

HERE = Path(__file__).parent


def soak(name, *numbers, timeout):
    argv = [sys.executable, HERE.parent / "soak" / name, *map(str, numbers)]
    env = {**os.environ, "PYTHONPATH": str(HERE)}
    result = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=timeout)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_three_machines_keep_every_promise_under_faults():
    assert "tasks kept every promise" in soak("shell_tasks.py", 1, 3, 120, 8, timeout=4 * PATIENCE)


def test_four_issues_keep_every_promise_under_faults():
    need(GITEA)
    assert "issues kept every promise" in soak("issues.py", 1, 2, 4, 10, timeout=15 * PATIENCE)
