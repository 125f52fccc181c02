"""A proxy in front of Gitea. When told to, it passes a write on and then fails."""

import collections
import http.client
import itertools
import json
import re
from urllib.parse import urlencode

from helpers import PATIENCE
from json_server import JsonServer, Reply

WRITES = {
    "pull request": r"POST .*/pulls",
    "comment": r"POST .*/issues/(\d+)/comments",
    "push": r"POST .*/git-receive-pack",
    "description": r"PATCH .*/pulls/\d+",
    "status": r"POST .*/statuses/\w+",
}
PER_HOP = {"connection", "content-length", "date", "transfer-encoding"}


def passed_on(headers):
    return {name: value for name, value in headers.items() if name.lower() not in PER_HOP}


class FlakyForge(JsonServer):
    def __init__(self, on_comment):
        super().__init__("0.0.0.0")  # Each machine fetches through it, from its own network.
        self.log = collections.deque(maxlen=0)  # A night's requests are too many to keep.
        self.on_comment, self.gitea_port = on_comment, None
        self.doomed, self.failed = set(), collections.Counter()
        self.kinds = itertools.cycle(WRITES)

    def fail_next_writes(self):
        """One each of two kinds. More would strike one push, which then waits for minutes."""
        self.doomed.update(itertools.islice(self.kinds, 2))

    def answer(self, request):
        reply = self.ask_gitea(request)
        for kind, pattern in WRITES.items():
            found = re.fullmatch(pattern, f"{request.method} {request.path}")
            if not found or reply.status >= 300:
                continue
            if kind == "comment":
                self.on_comment(int(found[1]))
            if kind in self.doomed:
                self.doomed.discard(kind)
                self.failed[kind] += 1
                return (
                    Reply(502, b"Bad gateway") if self.failed[kind] % 2 else reply._replace(cut=1)
                )
        return reply

    def ask_gitea(self, request):
        body = request.body if isinstance(request.body, (bytes, str)) else json.dumps(request.body)
        target = request.path + (f"?{urlencode(request.query)}" if request.query else "")
        connection = http.client.HTTPConnection("127.0.0.1", self.gitea_port, timeout=PATIENCE)
        try:
            connection.request(request.method, target, body or None, passed_on(request.headers))
            answer = connection.getresponse()
            return Reply(answer.status, answer.read(), passed_on(answer.headers))
        finally:
            connection.close()
