"""The mock GitHub's CI: commit statuses, check runs, and the runs, jobs and logs of Actions."""

import collections
import itertools
import re

from json_server import JsonServer, Reply
from mock_github_rest import FIRST_ID, Refusal, found, required, route

STATES = ("error", "failure", "pending", "success")


def progress(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


def job_log(*output):
    """As a runner writes it, around the output of a step that fails."""
    lines = (
        "Current runner version: '2.328.0'",
        "##[group]Run sh test.sh",
        "\x1b[36;1msh test.sh\x1b[0m",
        "##[endgroup]",
        *output,
        "##[error]Process completed with exit code 1.",
        "Post job cleanup.",
        "[command]/usr/bin/git version",
        "Cleaning up orphan processes",
    )
    return "\ufeff" + "".join(f"2026-03-01T10:00:00.1234567Z {line}\n" for line in lines)


class LogStore(JsonServer):
    """Its addresses are signed, and it refuses any other credential."""

    def __init__(self, texts):
        self.texts = texts
        super().__init__()

    def answer(self, request):
        if request.headers["Authorization"] or request.query.get("sig") != "a+b":
            return Reply(401, b"<Error><Code>InvalidAuthenticationInfo</Code></Error>")
        return Reply(200, self.texts[int(request.path[1:])].encode())


class Ci:
    """None of this changes a pull request's `updated_at`. A conclusion of None is yet to come."""

    def __init__(self, hub):
        self.hub, self.repo, self.ids = hub, hub.repo, itertools.count(FIRST_ID)
        # By commit; a status takes the place of the last one of its context.
        self.statuses = collections.defaultdict(dict)
        self.checks, self.runs = [], []
        # By id.
        self.jobs, self.logs, self.annotations = {}, {}, {}
        self.store = None

    def close(self):
        if self.store:
            self.store.__exit__()

    def set_status(self, ref, context, state, description=None):
        status = {"id": next(self.ids), "context": context, "state": state}
        status |= {"description": description, "target_url": None}
        self.statuses[self.repo.commit_of(ref)][context] = status
        return status

    def check(self, ref, name, conclusion, summary=None, annotations=(), app="linter", suite=0):
        """An App's. Each annotation is a path, a line and a message."""
        output = {"title": summary and name, "summary": summary, "text": None}
        check = {"id": next(self.ids), "name": name, "head_sha": self.repo.commit_of(ref)}
        check |= {"app": {"slug": app}, "check_suite": {"id": suite}, **progress(conclusion)}
        check["output"] = output | {"annotations_count": len(annotations)}
        check["pull_requests"] = []  # As for a fork's, so that only the commit can be matched.
        self.annotations[check["id"]] = [
            {"path": path, "start_line": line, "annotation_level": "failure", "message": message}
            for path, line, message in annotations
        ]
        self.checks.append(check)
        return check

    def run(self, ref, conclusion, log=None, job="test", workflow="CI"):
        """A new run of a workflow, with one job or none. Each run has a check suite of its own."""
        run = {"id": next(self.ids), "name": workflow, "workflow_id": sum(workflow.encode())}
        run |= {"head_sha": self.repo.commit_of(ref), "event": "pull_request"}
        run |= {"check_suite_id": run["id"], "repository": self.repo.brief()}
        self.jobs[run["id"]] = []
        self.runs.append(run | progress(conclusion))
        if job:
            self.add_job(self.runs[-1], job, conclusion, log)
        return self.runs[-1]

    def run_again(self, run, conclusion, log=None):
        [job] = self.jobs[run["id"]]
        self.jobs[run["id"]] = []
        run.update(progress(conclusion))
        self.add_job(run, job["name"], conclusion, log)

    def add_job(self, run, name, conclusion, log):
        notes = [(".github", 1, "Process completed with exit code 1.")] if log else []
        check = self.check(
            run["head_sha"], name, conclusion, None, notes, "github-actions", run["id"]
        )
        job = {"id": check["id"], "run_id": run["id"], "name": name, **progress(conclusion)}
        self.jobs[run["id"]].append(job | {"steps": [{"name": "Test", **progress(conclusion)}]})
        if log:
            self.logs[job["id"]] = log

    def commit_of(self, ref):
        commit = self.repo.commit_of(ref)
        if not re.fullmatch("[0-9a-f]{40}", commit) or not commit.strip("0"):
            raise Refusal(422, f"No commit found for SHA: {ref}")
        return commit

    @route("GET", "/commits/(.+)/status", "statuses")
    def combined_status(self, request, ref):
        commit = self.commit_of(ref)
        rows = list(self.statuses[commit].values())
        states = {status["state"] for status in rows}
        state = "success" if states == {"success"} else "pending"
        state = "failure" if states & {"error", "failure"} else state
        whole = {"state": state, "sha": commit, "repository": self.repo.brief()}
        return self.hub.page(request, rows, "statuses", **whole)

    @route("POST", "/statuses/([^/]+)", "statuses")
    def create_status(self, request, commit):
        [state], description = required(request, "state"), request.body.get("description")
        if state not in STATES or len(description or "") > 140:
            raise Refusal(422, "Validation Failed")
        context = request.body.get("context", "default")
        return self.set_status(self.commit_of(commit), context, state, description)

    @route("GET", "/commits/(.+)/check-runs", "checks")
    def list_check_runs(self, request, ref):
        """The default filter keeps the latest of each name, but within each suite."""
        commit = self.commit_of(ref)
        rows = [check for check in self.checks if check["head_sha"] == commit]
        if request.query.get("filter") != "all":
            rows = list({(one["check_suite"]["id"], one["name"]): one for one in rows}.values())
        return self.hub.page(request, sorted(rows, key=lambda one: -one["id"]), "check_runs")

    @route("GET", r"/check-runs/(\d+)/annotations", "checks")
    def list_annotations(self, request, check):
        return self.hub.page(request, found(self.annotations.get(int(check))))

    @route("GET", "/actions/runs", "actions")
    def list_runs(self, request):
        commit = request.query.get("head_sha")
        rows = [run for run in reversed(self.runs) if commit in (None, run["head_sha"])]
        return self.hub.page(request, rows, "workflow_runs")

    @route("GET", r"/actions/runs/(\d+)/jobs", "actions")
    def list_jobs(self, request, run):
        return self.hub.page(request, found(self.jobs.get(int(run))), "jobs")

    @route("GET", r"/actions/jobs/(\d+)/logs", "actions")
    def get_log(self, request, job):
        found(self.logs.get(int(job)))
        self.store = self.store or LogStore(self.logs)
        return Reply(302, b"", {"Location": f"{self.store.url}/{job}?sig=a%2Bb"})
