"""The parts of GitHub's REST and GraphQL APIs that pastor uses, as GitHub's docs describe them."""

import hashlib
import json
import re
import time
from urllib.parse import urlencode

from json_server import JsonServer, Reply

TOKEN = "made-up-token-3f9a1c"


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class GitHub(JsonServer):
    """One repo, owner/app. Each change is ten seconds after the last, starting a day ago."""

    def __init__(self):
        super().__init__()
        self.clock = time.time() - 86400
        self.issues, self.events, self.comments, self.edited = {}, {}, {}, {}
        self.permissions = {"owner": "admin", "maintainer": "write"}
        self.name, self.token = "owner/app", TOKEN

    def touch(self, number, event=None, **changes):
        self.clock += 10
        self.issues[number].update(changes, updated_at=stamp(self.clock))
        if event:
            self.events[number].append({**event, "created_at": stamp(self.clock)})

    def open(self, title, author="owner", labels=(), body=None, head=None, **fields):
        number = len(self.issues) + 1
        self.issues[number] = {
            "number": number,
            "title": title,
            "body": body,
            "state": "open",
            "labels": [],
            "user": author and {"login": author},
            "author_association": "MEMBER",
            "html_url": f"https://github.example/owner/app/issues/{number}",
            "created_at": stamp(self.clock + 10),
            **(
                {"pull_request": {}, "head": {"sha": head}, "base": {"ref": "main"}} if head else {}
            ),
        }
        self.events[number], self.comments[number] = [], []
        self.touch(number, **fields)
        for label in labels:  # As an issue template applies them.
            self.label(number, label, author)
        return number

    def label(self, number, name, actor):
        event = {"event": "labeled", "actor": {"login": actor}, "label": {"name": name}}
        self.touch(number, event, labels=[{"name": name}])

    def edit(self, number, body):
        self.touch(number, body=body)
        self.edited[number] = stamp(self.clock)

    def page(self, request, rows):
        size = min(int(request.query.get("per_page", 30)), 100)
        number = int(request.query.get("page", 1))
        body = rows[(number - 1) * size : number * size]
        headers = {"ETag": f'W/"{hashlib.sha1(json.dumps(body).encode()).hexdigest()}"'}
        if number * size < len(rows):
            link = f"{self.url}{request.path}?{urlencode({**request.query, 'page': number + 1})}"
            headers["Link"] = f'<{self.url}/wrong>; rel="prev", <{link}>; rel="next"'
        return Reply(
            304 if request.headers["If-None-Match"] == headers["ETag"] else 200, body, headers
        )

    def listing(self, request, pulls):
        query = {} if pulls else request.query  # `/pulls` has no `since` and no `labels`.
        rows = [
            issue
            for issue in self.issues.values()
            if request.query.get("state", "open") in (issue["state"], "all")
            and ("head" in issue or not pulls)
            and issue["updated_at"] >= query.get("since", "")
            and ("labels" not in query or {"name": query["labels"]} in issue["labels"])
        ]
        order = request.query.get("sort", "created") + "_at"
        return self.page(request, sorted(rows, key=lambda issue: issue[order], reverse=True))

    def answer(self, request):
        credential = request.headers["Authorization"]
        if credential not in (None, f"Bearer {self.token}"):
            return Reply(401, {"message": "Bad credentials"})
        if (
            not request.headers["User-Agent"]
            or request.headers["X-GitHub-Api-Version"] != "2022-11-28"
        ):
            return Reply(400, {"message": "A header is missing"})
        if request.path == "/graphql":
            issue = self.issues[request.body["variables"]["number"]]
            found = {
                "title": issue["title"],
                "body": issue["body"] or "",
                "lastEditedAt": self.edited.get(issue["number"]),
            }
            return Reply(200, {"data": {"repository": {"issue": found}}})

        name, rest = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", request.path).groups()
        if name == "owner/app" != self.name:
            moved = f"{self.url}/repos/{self.name}{rest}?{urlencode(request.query)}"
            return Reply(301 if request.method == "GET" else 307, {}, {"Location": moved})
        if name != self.name:
            return Reply(404, {"message": "Not Found"})
        if rest in ("/issues", "/pulls"):
            return self.listing(request, rest == "/pulls")
        _, kind, which, what = rest.split("/")
        if not credential and (kind == "collaborators" or request.method == "POST"):
            return Reply(401, {"message": "Requires authentication"})
        if kind == "collaborators":
            return Reply(200, {"permission": self.permissions.get(which, "read")})
        if request.method == "POST":
            self.comments[int(which)].append(request.body)
            self.touch(int(which))
            return Reply(201, request.body)
        return self.page(request, (self.events if what == "events" else self.comments)[int(which)])
