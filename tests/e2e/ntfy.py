"""A real ntfy server, on which only the topic `open` needs no login."""

import json
import os
import subprocess
import urllib.request

from helpers import PATIENCE, answers, eventually

NTFY = os.environ.get("NTFY", "")
# The head and the phone may use both topics, and a button may only post its answer.
TOKENS = {"me": "tk_" + "m" * 29, "button": "tk_" + "b" * 29}
ACCESS = "me:pastor:rw,me:answers:rw,button:answers:wo,*:open:rw"
# Nobody logs in with a password, so this is the hash of none.
NO_PASSWORD = "$2a$10$" + "." * 53


class Ntfy:
    def __init__(self, folder):
        self.url = f"http://127.0.0.1:{10000 + os.getpid() % 10000}"
        self.settings = {
            "NTFY_LISTEN_HTTP": self.url.removeprefix("http://"),
            "NTFY_CACHE_FILE": str(folder / "ntfy-cache.db"),
            "NTFY_AUTH_FILE": str(folder / "ntfy-users.db"),
            "NTFY_AUTH_DEFAULT_ACCESS": "deny-all",
            "NTFY_AUTH_USERS": ",".join(f"{user}:{NO_PASSWORD}:user" for user in TOKENS),
            "NTFY_AUTH_TOKENS": ",".join(f"{user}:{token}" for user, token in TOKENS.items()),
            "NTFY_AUTH_ACCESS": ACCESS,
        }
        self.start()

    def start(self):
        self.server = subprocess.Popen(
            [NTFY, "serve"], env=self.settings, stderr=subprocess.DEVNULL
        )
        eventually(lambda: answers(f"{self.url}/v1/health"))

    def stop(self):
        self.server.kill()
        self.server.wait()

    def message(self, topic, words):
        """Waits for one whose title has them, as a phone would."""
        login = {"Authorization": f"Bearer {TOKENS['me']}"}
        request = urllib.request.Request(f"{self.url}/{topic}/json?since=all", headers=login)
        with urllib.request.urlopen(request, timeout=PATIENCE) as stream:
            for count, event in enumerate(map(json.loads, stream)):
                assert event["event"] != "keepalive", f"none of {count} events had it"
                if words in event.get("title", ""):
                    return event

    def press(self, message, label):
        [button] = [action for action in message["actions"] if action["label"] == label]
        request = urllib.request.Request(button["url"], button["body"].encode(), button["headers"])
        urllib.request.urlopen(request, timeout=PATIENCE).close()
