"""The parts of GitHub's REST and GraphQL APIs that pastor uses, as GitHub's docs describe them.

This file has the issues and their conversations, and puts the other parts together. A method with
a `route` answers a request; the others are what people do on the web site.
"""

import itertools
import re

from mock_github_ci import Ci
from mock_github_git import Repo
from mock_github_graphql import GraphQl
from mock_github_pulls import Pulls
from mock_github_rest import FIRST_ID, VIEWER, Refusal, RestServer, found, required, route, user
from mock_github_reviews import Reviews
from mock_github_text import MENTION, outside_code

EITHER = ("issues", "pull_requests")


class GitHub(RestServer):
    def __init__(self):
        super().__init__()
        self.issues, self.events, self.comments, self.edited = {}, {}, {}, {}
        self.permissions = {"owner": "admin", "maintainer": "write"}
        self.comment_ids = itertools.count(FIRST_ID)
        self.repo = Repo(self)
        self.pulls, self.reviews = Pulls(self), Reviews(self)
        self.ci, self.graphql = Ci(self), GraphQl(self)
        self.serve(self, self.repo, self.pulls, self.reviews, self.ci)

    def go_live(self, folder, files):
        """From here on changes happen in the present, and there is a git repo with these files."""
        self.is_live = True
        self.repo.create(folder, files)

    def answer(self, request):
        is_git = request.path.startswith(f"/{self.name}")
        return self.repo.answer(request) if is_git else super().answer(request)

    def __exit__(self, *failure):
        self.ci.close()
        super().__exit__(*failure)

    def touch(self, number, event=None, **changes):
        now = self.tick()
        self.issues[number].update(changes, updated_at=now)
        if event:
            self.events[number].append({**event, "created_at": now})
        return now

    def open(self, title, author="owner", labels=(), body=None, head=None, **fields):
        """With the commit `head`, it is a pull request, but one that git knows nothing of."""
        with self.lock:
            number = len(self.issues) + 1
            self.events[number], self.comments[number] = [], []
            self.issues[number] = {
                "number": number,
                "title": title,
                "body": body,
                "state": "open",
                "labels": [],
                **self.written_by(author),
                "html_url": f"https://github.example/owner/app/issues/{number}",
                **({"head": {"sha": head}, "base": {"ref": "main"}} if head else {}),
            }
            self.issues[number]["created_at"] = self.touch(number, **fields)
        for label in labels:  # As an issue template applies them.
            self.label(number, label, author)
        return number

    def label(self, number, name, actor):
        event = {"event": "labeled", "actor": {"login": actor}, "label": {"name": name}}
        others = [one for one in self.issues[number]["labels"] if one["name"] != name]
        self.touch(number, event, labels=[*others, {"name": name}])

    def edit(self, number, body):
        self.edited[number] = self.touch(number, body=body)

    def say(self, number, body, author="maintainer"):
        now = self.touch(number)
        comment = {"id": next(self.comment_ids), "body": body, **self.written_by(author)}
        comment["issue_url"] = f"{self.url}/repos/{self.name}/issues/{number}"
        self.comments[number].append(comment | {"created_at": now, "updated_at": now})
        return self.comments[number][-1]

    def reword(self, number, comment, body):
        comment.update(body=body, updated_at=self.touch(number))

    def written_by(self, login):
        """Everyone is a member of the organisation, which gives no right to write."""
        return {"user": user(login), "author_association": "MEMBER"}

    def mentioned(self):
        """Who has been notified by any text."""
        posts = itertools.chain(
            self.issues.values(), *self.comments.values(), *self.reviews.comments.values()
        )
        text = "\n".join(f"{post.get('title', '')}\n{post['body']}" for post in posts)
        return set(re.findall(MENTION, outside_code(text)))

    def find(self, number):
        return found(self.issues.get(int(number)))

    def shown(self, issue):
        """An issue says of a pull request only that it is one."""
        shown = {key: issue[key] for key in issue if key not in Pulls.OWN_FIELDS}
        shown["comments"] = len(self.comments[issue["number"]])
        if "head" in issue:
            shown["pull_request"] = {"merged_at": issue.get("merged_at")}
        return shown

    def listing(self, request, wanted, show):
        state = request.query.get("state", "open")
        rows = [
            one for one in self.issues.values() if state in (one["state"], "all") and wanted(one)
        ]
        order = request.query.get("sort", "created") + "_at"
        rows.sort(key=lambda issue: (issue[order], issue["number"]), reverse=True)
        page = self.page(request, rows)
        return page._replace(body=list(map(show, page.body)))

    @route("GET", "/issues", "issues")
    def list_issues(self, request):
        def wanted(issue):
            label = request.query.get("labels")
            return issue["updated_at"] >= request.query.get("since", "") and (
                not label or {"name": label} in issue["labels"]
            )

        return self.listing(request, wanted, self.shown)

    @route("POST", "/issues", "issues")
    def create_issue(self, request):
        return self.shown(self.issues[self.open(*required(request, "title"))])

    @route("GET", r"/issues/(\d+)", "issues")
    def get_issue(self, request, number):
        return self.shown(self.find(number))

    @route("PATCH", r"/issues/(\d+)", "issues")
    def update_issue(self, request, number):
        self.touch(int(number), **request.body)
        return self.shown(self.find(number))

    @route("GET", r"/issues/(\d+)/events", *EITHER)
    def list_events(self, request, number):
        return self.page(request, found(self.events.get(int(number))))

    @route("POST", r"/issues/(\d+)/labels", *EITHER)
    def add_labels(self, request, number):
        for name in required(request, "labels")[0]:
            self.label(int(number), name, VIEWER)
        return self.find(number)["labels"]

    @route("GET", r"/issues/(\d+)/comments", *EITHER)
    def list_comments(self, request, number):
        return self.page(request, found(self.comments.get(int(number))))

    @route("GET", "/issues/comments", *EITHER)
    def list_all_comments(self, request):
        since, order = request.query.get("since", ""), request.query.get("sort", "created") + "_at"
        rows = [
            one for one in itertools.chain(*self.comments.values()) if one["updated_at"] >= since
        ]
        return self.page(request, sorted(rows, key=lambda comment: comment[order]))

    @route("POST", r"/issues/(\d+)/comments", *EITHER)
    def create_comment(self, request, number):
        return self.say(self.find(number)["number"], *required(request, "body"), VIEWER)

    @route("GET", "/collaborators/([^/]+)/permission", "metadata")
    def get_permission(self, request, login):
        if not request.headers["Authorization"]:
            raise Refusal(401, "Requires authentication")
        role = self.permissions.get(login, "read")
        permission = {"maintain": "write", "triage": "read"}.get(role, role)
        return {"permission": permission, "role_name": role, "user": user(login)}
