"""Starting the scripted model server, and reading what agents sent it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


class Model:
    """The scripted model server."""

    def __init__(self, folder):
        self.script_file, self.log_file = folder / "script.json", folder / "model.jsonl"
        self.script([])
        self.log_file.touch()
        self.server = subprocess.Popen(
            [
                sys.executable,
                Path(__file__).with_name("mock_model.py"),
                "--bodies",
                "--script",
                self.script_file,
                "--log",
                self.log_file,
            ],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.server.stdout.readline().strip()

    def script(self, steps):
        if steps and os.environ.get("WITHOUT_AGENTS"):
            pytest.skip("an agent is too slow on an emulated CPU")
        self.script_file.write_text(json.dumps(steps))

    def log(self, event):
        entries = map(json.loads, self.log_file.read_text().split("\n")[:-1])
        return [entry for entry in entries if entry["event"] == event]

    def heard(self, text):
        """Whether `text` was anywhere in what an agent sent."""
        return json.dumps(text)[1:-1] in self.log_file.read_text()

    def stop(self):
        self.server.kill()
        self.server.communicate()
