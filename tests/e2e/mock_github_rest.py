"""What all of GitHub's REST API has in common: tokens, pages, ETags, the rate limit and a clock."""

import hashlib
import json
import re
import threading
import time
from urllib.parse import unquote, urlencode

from json_server import JsonServer, Reply

TOKEN = "made-up-token-3f9a1c"
# The token is this user's own.
VIEWER = "owner"
# GitHub's ids have outgrown 32 bits. Each kind of thing has its own sequence, so they may clash.
FIRST_ID = 3_000_000_001
NOT_ACCESSIBLE = "Resource not accessible by personal access token"


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def user(login):
    return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.reply = Reply(status, {"message": message, "status": str(status)}, headers or {})


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def required(request, *keys):
    if missing := [key for key in keys if not request.body.get(key)]:
        raise Refusal(422, f'Invalid request.\n\n"{missing[0]}" wasn\'t supplied.')
    return [request.body[key] for key in keys]


def route(method, pattern, *permissions):
    """Marks the handler of a path below the repo. A fine-grained token needs any one permission."""

    def mark(handler):
        handler.route = (method, pattern, permissions)
        return handler

    return mark


class RestServer(JsonServer):
    """One repo, owner/app. The token is a classic one with the scope `repo`, and no other."""

    def __init__(self):
        self.name, self.token, self.grants = "owner/app", TOKEN, None
        self.clock, self.ahead, self.is_live = time.time() - 86400, 0, False
        self.limit, self.used, self.resets_at = 5000, 0, 0
        self.routes, self.lock = [], threading.RLock()
        super().__init__()

    def serve(self, *parts):
        for part in parts:
            names = (name for name in dir(part) if hasattr(getattr(type(part), name, 0), "route"))
            self.routes += [getattr(part, name) for name in names]

    # The clock.

    def now(self):
        return time.time() + self.ahead

    def skip(self, seconds):
        self.ahead += seconds

    def tick(self):
        """Dates a change. Until `is_live`, it is ten seconds after the last, starting a day ago."""
        self.clock = self.now() if self.is_live else self.clock + 10
        return stamp(self.clock)

    # The token.

    def make_fine_grained(self, **grants):
        """As for a private repo, where it may read only what it was granted."""
        assert "checks" not in grants, "no such permission can be granted"
        self.grants = {"metadata": "read", **grants}

    def may(self, permission, level):
        if self.grants is None:
            return permission != "workflows"
        return self.grants.get(permission) in (level, "write")

    # Answering.

    def page(self, request, rows, key=None, **fields):
        size = min(int(request.query.get("per_page", 30)), 100)
        number = int(request.query.get("page", 1))
        body, headers = rows[(number - 1) * size : number * size], {}
        if number * size < len(rows):
            link = f"{self.url}{request.path}?{urlencode({**request.query, 'page': number + 1})}"
            headers["Link"] = f'<{self.url}/wrong>; rel="prev", <{link}>; rel="next"'
        return Reply(200, {"total_count": len(rows), key: body, **fields} if key else body, headers)

    def answer(self, request):
        credential = request.headers["Authorization"]
        if credential not in (None, f"Bearer {self.token}"):
            return Reply(401, {"message": "Bad credentials"})
        if (
            not request.headers["User-Agent"]
            or request.headers["X-GitHub-Api-Version"] != "2022-11-28"
        ):
            return Reply(400, {"message": "A header is missing"})
        with self.lock:
            if self.now() >= self.resets_at:
                self.used, self.resets_at = 0, int(self.now()) + 3600
            if self.used >= self.limit:
                return self.with_limit(Reply(403, {"message": "API rate limit exceeded"}))
            try:
                reply = self.with_etag(request, self.dispatch(request))
            except Refusal as refusal:
                reply = refusal.reply
            self.used += counts(request, reply.status)
            return self.with_limit(reply)

    def dispatch(self, request):
        if request.method != "GET" and not request.headers["Authorization"]:
            raise Refusal(401, "Requires authentication")
        if request.path == "/graphql":
            return Reply(200, self.graphql.run(request.body))
        name, rest = found(re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", request.path)).groups()
        if name == "owner/app" != self.name:
            moved = f"{self.url}/repos/{self.name}{rest}?{urlencode(request.query)}"
            return Reply(301 if request.method == "GET" else 307, {}, {"Location": moved})
        level = "read" if request.method == "GET" else "write"
        for handler in self.routes if name == self.name else []:
            method, pattern, permissions = handler.route
            if method == request.method and (match := re.fullmatch(pattern, rest)):
                if not any(self.may(permission, level) for permission in permissions):
                    accepted = "; ".join(f"{permission}={level}" for permission in permissions)
                    raise Refusal(403, NOT_ACCESSIBLE, {"X-Accepted-GitHub-Permissions": accepted})
                reply = handler(request, *map(unquote, match.groups()))
                status = 201 if method == "POST" else 200
                return reply if isinstance(reply, Reply) else Reply(status, reply)
        raise Refusal(404, "Not Found")

    def with_etag(self, request, reply):
        if (request.method, reply.status) != ("GET", 200):
            return reply
        body = json.dumps(reply.body).encode()
        etag = f'W/"{hashlib.sha1(body).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            return Reply(304, None, {"ETag": etag})
        return Reply(200, body, {**reply.headers, "ETag": etag})

    def with_limit(self, reply):
        limit = {
            "X-RateLimit-Limit": self.limit,
            "X-RateLimit-Remaining": max(self.limit - self.used, 0),
            "X-RateLimit-Reset": self.resets_at,
        }
        return reply._replace(headers={**reply.headers, **limit})


def counts(request, status):
    """Against the hourly limit. GraphQL has a limit of its own, and git has none."""
    is_free = status == 304 and request.headers["Authorization"]
    return request.path.startswith("/repos/") and not is_free
