"""The model behind the real agent. It plays each issue's story, and records what it sees.

Each round adds a line that no other round has to the issue's file, so lost work can be named.
"""

import collections
import itertools
import re
import threading
from types import SimpleNamespace

from mock_model import Server
from project import DENIED, DOLLARS_A_TOKEN

ALLOWED = "tac"  # It is tried along with the denied programs, to show that the attempt can succeed.
TRY_DENIED = (
    f"for tool in {ALLOWED} {' '.join(DENIED.values())}; do "
    "echo --version | xargs $tool | head -1; done; echo tried-them"
)
TOKENS, SPENDTHRIFTS_TOKENS = 1000, 30000
THINKING_TIME = 0.2  # Gives faults a reply to cut off.


def user_texts(body):
    """Each prompt and each tool's output, oldest first, and whether it is a prompt."""
    for message in body["messages"]:
        content = message["content"] if message["role"] == "user" else []
        for block in [{"text": content}] if isinstance(content, str) else content:
            if "text" not in block:
                yield str(block.get("content")), False
            elif not block["text"].startswith("<system-reminder>"):
                yield block["text"], True


class ScriptedModel(Server):
    def __init__(self, stories, on_request):
        super().__init__(SimpleNamespace(port=0, log=None, bodies=False))
        self.stories, self.on_request = stories, on_request
        self.url, self.serials = f"http://127.0.0.1:{self.server_port}", itertools.count(1)
        # By issue: what each reply cost, and what the agent's commands printed.
        self.costs, self.outputs = collections.defaultdict(list), collections.defaultdict(set)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def step_for(self, body, history, index):
        texts = list(user_texts(body))
        heard = "\n".join(text for text, is_prompt in texts if is_prompt)
        issue = int(re.search(r"Fix issue #(\d+)", heard)[1])
        [story] = [story for story in self.stories if story.issue == issue]
        overspends = "overspends" in story.twists or (
            "overspends_on_review" in story.twists and "request-" in heard
        )
        tokens = SPENDTHRIFTS_TOKENS if overspends else TOKENS
        with self.lock:
            self.outputs[issue].update(text for text, is_prompt in texts if not is_prompt)
            self.costs[issue].append(tokens * DOLLARS_A_TOKEN)
        self.on_request()

        last, is_prompt = texts[-1]
        if index is None:
            step = {"text": "ok"}
        elif is_prompt or not re.search("wrote-|tried-them", last):
            step = {"shell": self.work(story, heard)}
        elif "breaks_deny" in story.twists and "tried-them" not in last:
            step = {"shell": TRY_DENIED}
        else:
            step = {"shell": self.work(story, heard)} if overspends else {"text": "Done."}
        return {**step, "usage": [100, tokens], "delay": THINKING_TIME}

    def work(self, story, heard):
        file, piece = story.file, f"piece-{next(self.serials)}"
        line = " ".join([piece, *re.findall(r"request-[\d-]+", heard)])
        commands = [f"touch {file}", f"sed -i '/^[<=>]\\{{7\\}}/d' {file}", f"echo {line} >>{file}"]
        # It mends a flaw only once it has been told of it.
        for twist, flaw, news in (
            ("fails_check", "broken", "failed with exit code"),
            ("red_ci", "untidy", "is untidy"),
        ):
            is_flawed = twist in story.twists and news not in heard
            commands.append(f"{'touch' if is_flawed else 'rm -f'} {file}.{flaw}")
        commands += ["git add work", f"echo wrote-{piece}"]
        commands.append(f"pastor task done --current --summary 'done: added {piece}'")
        return " && ".join(commands)

    def pieces(self, issue):
        """The work that the agent has seen written."""
        return set(re.findall(r"wrote-(piece-\d+)", "\n".join(self.outputs[issue])))
