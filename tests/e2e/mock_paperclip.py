"""The parts of Paperclip's API that pastor uses, as version 2026.916.1 was seen to behave."""

import re
import uuid

from json_server import JsonServer, Reply


class Paperclip(JsonServer):
    def __init__(self):
        super().__init__()
        self.companies, self.issues, self.comments = set(), {}, {}

    def answer(self, request):
        if request.headers["Authorization"]:
            return Reply(401, {"error": "Agent token did not verify"})
        if request.path == "/api/cli-auth/me":
            return Reply(200, {"userId": "local-board"})
        kind, which, rest = re.fullmatch(r"/api/(\w+)/?([^/]*)(.*)", request.path).groups()
        return (self.company if kind == "companies" else self.issue)(request, which, rest)

    def company(self, request, which, rest):
        if not which:
            self.companies.add(made := str(uuid.uuid4()))
            return Reply(201, {"id": made})
        if not rest:
            return (
                Reply(200, {})
                if which in self.companies
                else Reply(404, {"error": "Company not found"})
            )
        if request.method == "POST":
            made = str(uuid.uuid4())
            self.comments[made] = []
            self.issues[made] = {
                "id": made,
                "identifier": f"ACM-{len(self.issues) + 1}",
                "companyId": which,
                "description": None,
                "assigneeUserId": None,
                "assigneeAgentId": None,
                "priority": "medium",
                **request.body,
            }
            return Reply(201, self.issues[made])
        rows = [
            {
                **issue,
                "description": (text := issue["description"] or "")[:1200],
                "descriptionTruncated": len(text) > 1200,
            }
            for issue in self.issues.values()
            if (issue["companyId"], issue["status"]) == (which, request.query["status"])
        ]
        return Reply(200, rows[int(request.query["offset"]) :][: int(request.query["limit"])])

    def issue(self, request, which, rest):
        if which not in self.issues:
            return Reply(404, {"error": "Issue not found"})
        if rest == "/comments" and request.method == "POST":
            self.comments[which].append(request.body)
            return Reply(201, request.body)
        if rest == "/comments":
            return Reply(
                200, self.comments[which][:: 1 if request.query.get("order") == "asc" else -1]
            )
        if request.method == "PATCH":
            changed = {**self.issues[which], **request.body}
            if changed["status"] == "blocked" or (
                changed["status"] == "in_progress" and not changed["assigneeUserId"]
            ):
                return Reply(422, {"error": "That status needs a blocker or an assignee"})
            if comment := changed.pop("comment", None):
                self.comments[which].append({"body": comment})
            self.issues[which] = changed
        return Reply(200, self.issues[which])
