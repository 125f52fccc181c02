"""The mock GitHub's GraphQL. It reads the query, so that a field which does not exist fails."""

import collections
import re

from mock_github_rest import NOT_ACCESSIBLE


class QueryError(Exception):
    pass


class Parser:
    """For one operation, with no fragments, aliases or lists."""

    def __init__(self, query, variables):
        self.words = collections.deque(re.findall(r'\$?\w+|"[^"]*"|[{}()]', query))
        self.variables = variables
        self.operation = self.words[0]
        while self.words[0] != "{":
            self.words.popleft()

    def take(self, word):
        return self.words[0] == word and self.words.popleft()

    def fields(self):
        """Each is a name, its arguments, and its own fields or None."""
        if not self.take("{"):
            return None
        fields = []
        while not self.take("}"):
            name = self.words.popleft()
            fields.append((name, self.pairs(")") if self.take("(") else {}, self.fields()))
        return fields

    def pairs(self, end):
        pairs = {}
        while not self.take(end):
            name, word = self.words.popleft(), self.words.popleft()
            if word == "{":
                pairs[name] = self.pairs("}")
            elif word.startswith("$"):
                pairs[name] = self.variables[word[1:]]
            else:
                pairs[name] = int(word) if word.isdigit() else word.strip('"')
        return pairs


def select(value, fields):
    if value is None or fields is None:
        return value
    if isinstance(value, list):
        return [select(element, fields) for element in value]
    chosen = {}
    for name, arguments, inner in fields:
        assert name in value, f"there is no field {name}"
        field = value[name]
        chosen[name] = select(field(**arguments) if callable(field) else field, inner)
    return chosen


def connection(nodes):
    def page(first=None, last=None):
        if not 1 <= (first or last or 0) <= 100:
            raise QueryError("You must provide a `first` or `last` value of at most 100.")
        return {"totalCount": len(nodes), "nodes": nodes[:first] if first else nodes[-last:]}

    return page


class GraphQl:
    def __init__(self, hub):
        self.hub = hub

    def run(self, body):
        """An error is a part of the answer, whose status is 200."""
        parser = Parser(body["query"], body.get("variables", {}))
        fields = parser.fields()
        query = {"repository": self.repository}
        mutation = {"markPullRequestReadyForReview": self.mark_ready}
        try:
            return {"data": select(mutation if parser.operation == "mutation" else query, fields)}
        except QueryError as error:
            return {"data": {fields[0][0]: None}, "errors": [{"message": str(error)}]}

    def require(self, level, *permissions):
        if not all(self.hub.may(permission, level) for permission in permissions):
            raise QueryError(NOT_ACCESSIBLE)

    def repository(self, owner, name):
        if f"{owner}/{name}" not in (self.hub.name, "owner/app"):
            raise QueryError("Could not resolve to a Repository")
        return {"issue": self.issue, "pullRequest": self.pull_request}

    def issue(self, number):
        self.require("read", "issues")
        issue = self.hub.issues[number]
        if "head" in issue:
            raise QueryError(f"Could not resolve to an Issue with the number of {number}.")
        edited = self.hub.edited.get(number)
        return {"title": issue["title"], "body": issue["body"] or "", "lastEditedAt": edited}

    def pull_request(self, number):
        self.require("read", "pull_requests")
        threads = [
            {
                "isResolved": thread[0]["id"] in self.hub.reviews.resolved,
                "isOutdated": thread[0]["line"] is None,
                "comments": connection(
                    [{"databaseId": one["id"], "fullDatabaseId": str(one["id"])} for one in thread]
                ),
            }
            for thread in self.hub.reviews.threads(number)
        ]
        return {"isDraft": self.hub.issues[number]["draft"], "reviewThreads": connection(threads)}

    def mark_ready(self, input):
        self.require("write", "pull_requests", "contents")
        for pull in self.hub.pulls.all():
            if pull["node_id"] == input["pullRequestId"]:
                self.hub.touch(pull["number"], {"event": "ready_for_review"}, draft=False)
                return {"pullRequest": self.pull_request(pull["number"])}
        raise QueryError("Could not resolve to a node with that global id")
