"""Stands in for a runner of Gitea's Actions. It runs nothing, and reports what it is told to."""

import json
import urllib.request
from datetime import datetime, timezone

from helpers import PATIENCE, eventually

LABEL = "ubuntu-latest"


class Runner:
    def __init__(self, gitea):
        self.service = gitea.api.replace("/v1", "/actions/runner.v1.RunnerService")
        self.headers = {"Content-Type": "application/json"}
        token = gitea.call("owner", "POST", "/actions/runners/registration-token")["token"]
        runner = self.call("Register", name="stand-in", token=token, labels=[LABEL])["runner"]
        self.headers |= {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def call(self, method, **body):
        url = f"{self.service}/{method}"
        request = urllib.request.Request(url, json.dumps(body).encode(), self.headers)
        with urllib.request.urlopen(request, timeout=PATIENCE) as reply:
            return json.load(reply)

    def take(self):
        """The oldest job that waits. Its `context` has its `sha` and `ref`."""
        return eventually(lambda: self.call("FetchTask").get("task"))

    def finish(self, job, log, result="FAILURE"):
        """Ends a job of one step that printed these lines, between a set-up and a clean-up."""
        now = datetime.now(timezone.utc).isoformat()
        rows = [{"time": now, "content": line} for line in ["Setting up", *log, "Cleaning up"]]
        self.call("UpdateLog", taskId=job["id"], index=0, rows=rows, noMore=True)
        ended = {"result": f"RESULT_{result}", "startedAt": now, "stoppedAt": now}
        step = ended | {"id": 0, "logIndex": 1, "logLength": len(log)}
        self.call("UpdateTask", state=ended | {"id": job["id"], "steps": [step]})
