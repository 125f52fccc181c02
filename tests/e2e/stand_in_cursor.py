#!/usr/bin/python3
"""Stands in for cursor-agent, as its docs describe it. Each line of the prompt is a command.

It notes its arguments and its config in the pane, and obeys neither.
"""

import json
import os
import subprocess
import sys
from pathlib import Path


def emit(kind, **fields):
    print(json.dumps({"type": kind, "session_id": "c6b62c6f-7ead-4fd6", **fields}), flush=True)


def say(text):
    emit("assistant", message={"role": "assistant", "content": [{"type": "text", "text": text}]})


prompt = sys.stdin.read().split("\n\n")[0]
emit("system", subtype="init", model="Composer")
config = json.loads(Path(os.environ["CURSOR_CONFIG_DIR"], "cli-config.json").read_text())
say(f"{' '.join(sys.argv[1:])}\ndeny {' '.join(config['permissions']['deny'])}")
for line in prompt.splitlines():
    if line == "give up":
        sys.exit(0)
    if line == "log out":
        sys.exit("Error: Authentication required. Please run 'agent login' first.")
    call = {"args": {"command": line}}
    emit("tool_call", subtype="started", tool_call={"shellToolCall": call})
    ran = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    call["result"] = {
        "success": {"exitCode": ran.returncode, "stdout": ran.stdout, "stderr": ran.stderr}
    }
    emit("tool_call", subtype="completed", tool_call={"shellToolCall": call})
say("All done.")
emit("result", subtype="success", is_error=False, usage={"inputTokens": 100, "outputTokens": 10})
