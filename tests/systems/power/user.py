"""Gives the head work, and notes what it was promised."""

import itertools
import json
import re
import shlex
import threading
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from shell import PowerLost
from sides import Side
from witness import witnessed

MOST_QUEUED = 4


@dataclass(frozen=True)
class Prompt:
    mark: int
    kind: str  # For tests/systems/guest/power-task.
    repo: str = ""  # Also its isolation.

    @property
    def text(self) -> str:
        return f"set -- {self.mark} {self.kind}; . ~/task"


def answer_in(printed: str) -> Any:
    """The shell mixes in the notes from stderr."""
    return json.loads(re.sub(r"(?m)^pastor: .*", "", printed))


class User:
    def __init__(self, side: Side) -> None:
        self.side, self.marks = side, itertools.count(1)
        self.printed: list[tuple[int, Prompt]] = []
        self.sent: dict[int, Prompt] = {}  # Follow-ups, even if no answer came.
        self.accepted: set[int] = set()  # The tasks whose follow-up was answered.
        self.kept: set[int] = set()
        self.resumed: set[int] = set()

    def ask(self, *words: object, lines: str = "") -> Any:
        """An answer counts once it is printed, even if the power goes before the command ends."""
        command = shlex.join(["pastor", *map(str, words), "--json"])
        try:
            piped = f"printf %s {shlex.quote(lines)} | {command}" if lines else command
            return answer_in(self.side.head.run(piped))
        except PowerLost as lost:
            with suppress(ValueError):
                return answer_in(str(lost))
            raise

    def submit(self, kind: str, repo: str = "") -> int:
        prompt = Prompt(next(self.marks), kind, repo)
        flags = ("--repo", f"~/{repo}", "--isolation", repo) if repo else ()
        task: int = self.ask("task", "run", prompt.text, *flags)["id"]
        self.printed.append((task, prompt))
        return task

    def submit_batch(self, count: int) -> None:
        prompts = [Prompt(next(self.marks), "plain") for _ in range(count)]
        lines = "".join(f"{prompt.text}\n" for prompt in prompts)
        span = self.ask("task", "run", "--batch", "-", lines=lines)
        self.printed += zip(range(span["first"], span["last"] + 1), prompts, strict=True)

    def follow_up(self, task: int) -> None:
        self.sent[task] = Prompt(next(self.marks), "plain")
        try:
            self.ask("task", "send", task, self.sent[task].text)
            self.accepted.add(task)
        except RuntimeError as refusal:
            if "task_not_live" not in str(refusal):  # A cut may have failed it.
                raise

    def keep(self, task: int) -> None:
        self.ask("task", "keep", task)
        self.kept.add(task)

    def keep_busy(self, random: Random, is_over: threading.Event) -> None:
        """Until the cut. The queue stays short, so that the last boot has little left to do."""
        with suppress(PowerLost):
            while not is_over.is_set():
                started = {line.task for line in witnessed(self.side.folder, "start")}
                newest = max(started, default=0)
                if sum(task > newest for task, _ in self.printed) >= MOST_QUEUED:
                    is_over.wait(0.03)
                    continue
                plain = {task for task, prompt in self.printed[-12:] if prompt.kind == "plain"}
                to_follow, choice = sorted(plain & started - self.sent.keys()), random.random()
                if choice < 0.3 and to_follow:
                    self.follow_up(random.choice(to_follow))
                elif choice < 0.55:
                    self.submit_batch(random.randint(2, 5))
                else:
                    self.submit("fail" if choice > 0.9 else "plain")
