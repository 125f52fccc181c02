"""A bare repo behind git's own HTTP backend, on loopback, with a password or with none."""

import base64
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def backend(root, method, path, query, headers, body, **variables):
    """The headers and the body of git's answer, for the repos in `root`."""
    request = {
        "GIT_PROJECT_ROOT": root,
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "REQUEST_METHOD": method,
        "CONTENT_TYPE": headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        "HTTP_GIT_PROTOCOL": headers.get("Git-Protocol", ""),
    }
    return subprocess.run(
        ["git", "http-backend"], env=request | variables, input=body, capture_output=True
    ).stdout


class GitHttp:
    def __init__(self, repo, login):
        wanted = login and "Basic " + base64.b64encode(login.encode()).decode()

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.headers.get("Authorization") != wanted:
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", 'Basic realm="git"')
                    return self.end_headers()
                path, _, query = self.path.partition("?")
                reply = backend(repo.parent, self.command, path, query, self.headers, body)
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

            do_GET = do_POST = serve

            def log_message(self, *arguments):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/{repo.name}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.server.shutdown()
        self.server.server_close()
