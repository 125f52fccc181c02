"""A small JSON server on loopback, for the mocks to build on."""

import collections
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

Request = collections.namedtuple("Request", "method path query headers body")
# A body of bytes is sent as it is. `cut` sends only that many bytes of it, and hangs up.
Reply = collections.namedtuple("Reply", "status body headers cut", defaults=(None, {}, None))


class JsonServer:
    """Subclasses give `answer`. `intercept` may answer first, by returning a Reply."""

    def __init__(self, address="127.0.0.1"):
        self.log, self.intercept = [], lambda request: None
        self.changed = threading.Condition()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                address = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                kind = self.headers.get("Content-Type", "")
                if body and "json" in kind:
                    body = json.loads(body)
                elif not kind.startswith("application/x-git"):
                    body = body.decode()
                request = Request(
                    self.command, address.path, dict(parse_qsl(address.query)), self.headers, body
                )
                reply = outer.intercept(request) or outer.answer(request)
                with outer.changed:
                    outer.log.append((request, reply.status))
                    outer.changed.notify_all()
                data = b"" if reply.status == 304 else reply.body
                if not isinstance(data, bytes):
                    data = json.dumps(data).encode()
                self.close_connection = reply.cut is not None
                try:
                    self.send_response(reply.status)
                    for name, value in {"Content-Length": len(data), **reply.headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data[: reply.cut])
                except ConnectionError:
                    self.close_connection = True

            def do_CONNECT(self):
                """As a proxy that is itself the far end, once `tls` has been set."""
                self.send_response(200)
                self.end_headers()
                self.request = outer.tls.wrap_socket(self.connection, server_side=True)
                self.setup()
                self.close_connection = False

            do_GET = do_POST = do_PATCH = do_DELETE = serve

            def date_time_string(self):
                return super().date_time_string(outer.now())

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer((address, 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        return Reply(200, {})

    def now(self):
        """For the header `Date`."""
        return time.time()

    def wait_until(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, 60), "the server never saw it"

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.server.shutdown()
        self.server.server_close()
