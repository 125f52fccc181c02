"""The mock GitHub's pull requests. Each is an issue with some more fields."""

from mock_github_rest import VIEWER, Refusal, found, required, route, user
from mock_github_text import closed_by, outside_code


class Pulls:
    OWN_FIELDS = ("head", "base", "node_id", "merged_at", "requested_reviewers")

    def __init__(self, hub):
        self.hub, self.repo = hub, hub.repo
        # Branch protection, which shows in `mergeable_state`.
        self.must_be_up_to_date = self.must_be_approved = False
        # By the commits of base and head. None stands for one that is being worked out.
        self.states = {}

    def all(self):
        return [issue for issue in self.hub.issues.values() if "head" in issue]

    def find(self, number):
        pull = self.hub.find(number)
        return found(pull if "head" in pull else None)

    def open(self, branch, title="A change", author=VIEWER, body=None, base="main", draft=False):
        with self.hub.lock:
            number = self.hub.open(title, author, body=body, head="unknown", draft=draft)
            self.hub.issues[number].update(
                html_url=f"https://github.example/owner/app/pull/{number}",
                node_id=f"PR_kwDO{number}",
                head={"ref": branch, "sha": None},
                base={"ref": base},
                merged_at=None,
                requested_reviewers=[],
            )
            self.synchronise()
            return number

    def synchronise(self):
        """A push to the base changes no pull request, and so its `base.sha` falls behind."""
        for pull in self.all():
            tip = self.repo.branches.get(pull["head"].get("ref"))
            if pull["state"] == "open" and tip not in (None, pull["head"]["sha"]):
                self.repo.git("update-ref", f"refs/pull/{pull['number']}/head", tip)
                pull["head"]["sha"] = tip
                pull["base"]["sha"] = self.repo.branches[pull["base"]["ref"]]
                self.hub.touch(pull["number"])

    def merge(self, number):
        with self.hub.lock:
            pull = self.find(number)
            branch, head = pull["base"]["ref"], pull["head"]["sha"]
            base = self.repo.branches[branch]
            tree = self.repo.merged_tree(base, head)
            assert tree and not pull["draft"], "it cannot be merged"
            message = f"Merge pull request #{number}\n\n{pull['title']}"
            commit = self.repo.git("commit-tree", tree, "-p", base, "-p", head, "-m", message)
            self.repo.git("update-ref", f"refs/heads/{branch}", commit)
            pull["merged_at"] = self.hub.touch(number, state="closed")
            self.repo.note_push()
            messages = self.repo.git("log", "--format=%B", f"{base}..{commit}")
            if branch == "main":
                for issue in closed_by(outside_code(pull["body"] or "") + "\n" + messages):
                    self.hub.touch(issue, state="closed")

    def mergeability(self, pull):
        """The first request after a push only starts the work."""
        commits = (self.repo.branches.get(pull["base"]["ref"]), pull["head"]["sha"])
        if commits not in self.states or pull["state"] != "open":
            self.states[commits] = None
            return {"mergeable": None, "mergeable_state": "unknown"}
        if not self.states[commits]:
            merges = self.repo.merged_tree(*commits)
            is_behind = merges and not self.repo.holds(commits[1], commits[0])
            self.states[commits] = "behind" if is_behind else "clean" if merges else "dirty"
        state = self.states[commits]
        if state == "clean" or (state == "behind" and not self.must_be_up_to_date):
            state = "blocked" if self.must_be_approved else "clean"
        return {"mergeable": state != "dirty", "mergeable_state": state}

    def listed(self, pull):
        return pull | {end: pull[end] | {"repo": self.repo.shown()} for end in ("head", "base")}

    def shown(self, pull):
        counts = {
            "comments": len(self.hub.comments[pull["number"]]),
            "review_comments": len(self.hub.reviews.comments[pull["number"]]),
        }
        merged = {"merged": bool(pull.get("merged_at"))}
        return self.listed(pull) | counts | merged | self.mergeability(pull)

    @route("GET", "/pulls", "pull_requests")
    def list_pulls(self, request):
        """It has no `since` and no `labels`."""

        def wanted(issue):
            head = request.query.get("head")
            return "head" in issue and head in (None, f"owner:{issue['head'].get('ref')}")

        return self.hub.listing(request, wanted, self.listed)

    @route("GET", r"/pulls/(\d+)", "pull_requests", "contents")
    def get_pull(self, request, number):
        return self.shown(self.find(number))

    @route("POST", "/pulls", "pull_requests")
    def create_pull(self, request):
        head, base, title = required(request, "head", "base", "title")
        branch = head.removeprefix("owner:")
        if {branch, base} - set(self.repo.branches) or any(
            (one["state"], one["head"].get("ref"), one["base"]["ref"]) == ("open", branch, base)
            for one in self.all()
        ):
            raise Refusal(422, "Validation Failed")
        body, draft = request.body.get("body"), request.body.get("draft", False)
        return self.shown(self.find(self.open(branch, title, VIEWER, body, base, draft)))

    @route("PATCH", r"/pulls/(\d+)", "pull_requests")
    def update_pull(self, request, number):
        """It passes over `draft`."""
        pull = self.find(number)
        edits = {key: request.body[key] for key in request.body.keys() & {"title", "body", "state"}}
        if base := request.body.get("base"):
            edits["base"] = {"ref": base, "sha": found(self.repo.branches.get(base))}
        self.hub.touch(pull["number"], **edits)
        return self.shown(pull)

    @route("POST", r"/pulls/(\d+)/requested_reviewers", "pull_requests")
    def request_reviewers(self, request, number):
        pull, logins = self.find(number), request.body.get("reviewers", [])
        if pull["user"]["login"] in logins:
            raise Refusal(422, "Review cannot be requested from pull request author.")
        if set(logins) - set(self.hub.permissions):
            raise Refusal(422, "Reviews may only be requested from collaborators.")
        pull["requested_reviewers"] += map(user, logins)
        return self.listed(pull)
