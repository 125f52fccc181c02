"""Reads one event on stdin and tells a person. A failure exits non-zero, and pastor tries again."""

import html
import json
import os
import subprocess
import sys
import urllib.request


def main() -> None:
    event = json.load(sys.stdin)
    task = event["task"]
    if task:
        message = f"t-{task['id']} is {task['state']}: {task['error']}"
    else:
        message = f"job {event['job']} failed: {event['detail']['error']}"

    url = os.environ.get("NOTIFY_URL")
    if url:
        urllib.request.urlopen(url, message.encode(), timeout=20).close()
    else:
        # The text may be an agent's, and notification daemons read markup.
        subprocess.run(["notify-send", "--", "pastor", html.escape(message)], check=True)


if __name__ == "__main__":
    main()
