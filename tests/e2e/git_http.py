"""A bare repo behind git's own HTTP backend, on loopback, with a password or with none."""

import base64
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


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
                request = {
                    "GIT_PROJECT_ROOT": repo.parent,
                    "GIT_HTTP_EXPORT_ALL": "1",
                    "PATH_INFO": path,
                    "QUERY_STRING": query,
                    "REQUEST_METHOD": self.command,
                    "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                    "HTTP_GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                }
                reply = subprocess.run(
                    ["git", "http-backend"], env=request, input=body, capture_output=True
                )
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply.stdout)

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
