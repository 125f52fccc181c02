"""A short slice of `scripts/soak`, with each kind of fault once."""

import subprocess
import sys
from pathlib import Path

from helpers import PATIENCE


def test_three_machines_keep_every_promise_under_faults():
    soak = [sys.executable, Path(__file__).with_name("soak.py"), "1", "3", "120", "8"]
    result = subprocess.run(soak, capture_output=True, text=True, timeout=4 * PATIENCE)
    assert result.returncode == 0, result.stderr
    assert "tasks kept every promise" in result.stdout
