"""A real Gitea, with an owner of one repo and a stranger."""

import os
import subprocess

from helpers import answers, eventually, http, run

GITEA = os.environ.get("GITEA", "")


class Gitea:
    def __init__(self, folder, proxy_url=None, settings=""):
        self.port = 20000 + os.getpid() % 10000
        self.api = f"http://127.0.0.1:{self.port}/api/v1"
        self.url = f"http://127.0.0.1:{self.port}/owner/app"
        self.repo = folder / "data/gitea-repositories/owner/app.git"
        self.database, self.log = folder / "db", folder / "output"
        (folder / "app.ini").write_text(
            f"[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {self.port}\n"
            f"ROOT_URL = {proxy_url or f'http://127.0.0.1:{self.port}'}/\n"
            "DISABLE_SSH = true\nOFFLINE_MODE = true\nLFS_START_SERVER = true\n"
            f"[database]\nDB_TYPE = sqlite3\nPATH = {self.database}\n"
            "[security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n"
            "[log]\nLEVEL = Warn\n"
            "[oauth2]\nENABLED = false\n" + settings  # Or it takes seconds to make an RSA key.
        )
        env = {
            "HOME": str(folder),
            "GITEA_WORK_DIR": str(folder),
            "PATH": "/usr/bin:/bin",
            "USER": "user",
        }
        gitea = [GITEA, "-c", folder / "app.ini"]
        run(*gitea, "migrate", env=env)
        self.tokens = {}
        for user in ("owner", "stranger"):
            run(
                *gitea,
                "admin",
                "user",
                "create",
                "--username",
                user,
                "--password",
                "made-up-password",
                "--email",
                f"{user}@example.invalid",
                "--must-change-password=false",
                env=env,
            )
            self.tokens[user] = run(
                *gitea,
                "admin",
                "user",
                "generate-access-token",
                "-u",
                user,
                "--scopes",
                "all",
                "--raw",
                env=env,
            ).strip()
        with self.log.open("w") as log:
            self.server = subprocess.Popen([*gitea, "web"], env=env, stdout=log, stderr=log)
        eventually(lambda: answers(f"{self.api}/version"))
        app = {"name": "app", "auto_init": True}
        http("POST", f"{self.api}/user/repos", app, self.tokens["owner"])

    def stop(self):
        self.server.kill()
        self.server.wait()

    def call(self, user, method, path, body=None):
        return http(method, f"{self.api}/repos/owner/app{path}", body, self.tokens[user])

    def label(self, number, label):
        """False if Gitea dated the label and the update in different seconds: a doubtful case."""
        self.call("owner", "DELETE", f"/issues/{number}/labels")
        self.call("owner", "POST", f"/issues/{number}/labels", {"labels": [label]})
        labelled = self.call("owner", "GET", f"/issues/{number}/timeline")[-1]["created_at"]
        return labelled == self.call("owner", "GET", f"/issues/{number}")["updated_at"]

    def open(self, user, title):
        return self.call(user, "POST", "/issues", {"title": title, "body": "It hangs."})["number"]
