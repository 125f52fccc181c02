"""The mock GitHub's git repo: a real bare one, served on the port of the API."""

import base64
import subprocess
from urllib.parse import urlencode

from git_http import backend
from helpers import git, run
from json_server import Reply
from mock_github_rest import found, required, route, stamp, user

PRE_RECEIVE = """#!/bin/sh
while read -r _ new _; do
    if [ -n "$REFUSAL" ] && [ -n "$(git rev-list "$new" --not --all -- .github/workflows)" ]; then
        echo "$REFUSAL"
        exit 1
    fi
done
"""
WORKFLOW_REFUSAL = (
    "refusing to allow a Personal Access Token to create or update workflow"
    " `.github/workflows/ci.yml` without `workflow` scope"
)


class Repo:
    """Anyone may fetch from it."""

    def __init__(self, hub):
        self.hub, self.path, self.branches, self.pushes = hub, None, {}, 0
        self.pushed_at = stamp(hub.clock)

    @property
    def url(self):
        return f"{self.hub.url}/{self.hub.name}"

    def create(self, folder, files):
        self.path = folder / f"{self.hub.name}.git"
        run("git", "init", "-q", "--bare", "--template=", "-b", "main", self.path)
        hook = self.path / "hooks/pre-receive"
        hook.parent.mkdir()
        hook.write_text(PRE_RECEIVE)
        hook.chmod(0o755)
        self.push("main", files)

    def git(self, *arguments):
        return git(self.path, *arguments)

    def push(self, branch, files):
        """A person's commit. A new branch starts from main."""

        def data(text):
            return f"data {len(text.encode())}\n{text}\n"

        with self.hub.lock:
            parent = self.branches.get(branch, self.branches.get("main"))
            stream = f"commit refs/heads/{branch}\n"
            stream += f"committer A <a@example.invalid> {int(self.hub.now())} +0000\n"
            stream += data("A person's commit") + (f"from {parent}\n" if parent else "")
            stream += "".join(f"M 644 inline {name}\n{data(text)}" for name, text in files.items())
            run("git", "-C", self.path, "fast-import", "--quiet", input=stream)
            self.note_push()
            return self.branches[branch]

    def note_push(self):
        listed = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
        self.branches = dict(line.split() for line in listed.splitlines())
        self.pushed_at, self.pushes = self.hub.tick(), self.pushes + 1
        self.hub.pulls.synchronise()

    def commit_of(self, ref):
        return self.branches.get(ref.removeprefix("heads/"), ref)

    def holds(self, history, commit):
        return self.git("merge-base", history, commit) == commit

    def merged_tree(self, ours, theirs):
        """Nothing if they conflict."""
        try:
            return self.git("merge-tree", "--write-tree", ours, theirs)
        except subprocess.CalledProcessError:
            return None

    def brief(self):
        return {"id": 1, "full_name": self.hub.name, "owner": user("owner")}

    def shown(self):
        """Each pull request holds this, so that any push changes the ETag of all of them."""
        changing = {"pushed_at": self.pushed_at, "size": self.pushes}
        return {**self.brief(), "default_branch": "main", **changing}

    def answer(self, request):
        variables = {}
        if "git-receive-pack" in (request.query.get("service"), request.path.split("/")[-1]):
            login = base64.b64decode(request.headers.get("Authorization", "").split(" ")[-1])
            if login.decode().partition(":")[2] != self.hub.token:
                return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
            if not self.hub.may("contents", "write"):
                return Reply(403, b"Write access to repository not granted.")
            refusal = "" if self.hub.may("workflows", "write") else WORKFLOW_REFUSAL
            variables = {"REMOTE_USER": "owner", "REFUSAL": refusal}
        asked = (request.method, request.path, urlencode(request.query), request.headers)
        with self.hub.lock:
            said = backend(self.path.parents[1], *asked, request.body or b"", **variables)
            if variables and request.method == "POST":
                self.note_push()
        head, _, body = said.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)

    @route("GET", "", "metadata")
    def get_repo(self, request):
        return self.shown()

    @route("GET", "/branches/(.+)", "contents")
    def get_branch(self, request, name):
        return {"name": name, "commit": {"sha": found(self.branches.get(name))}}

    @route("POST", "/git/refs", "contents")
    def create_ref(self, request):
        ref, commit = required(request, "ref", "sha")
        self.git("update-ref", ref, commit, "")
        self.note_push()
        return {"ref": ref, "object": {"sha": commit}}
