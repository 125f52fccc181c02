"""Checks that workspaces can still be used after the cuts, and that no finished work is lost."""

from collections.abc import Iterator

from promises import Tasks
from sides import REPOS
from user import Prompt, User


def kept_whole(user: User, task: int, prompt: Prompt) -> Iterator[str]:
    if task not in user.kept:
        user.keep(task)
    branch = user.ask("task", "describe", task)["workspace"]["branch"]
    files = f"{branch}:README {branch}:committed {branch}:uncommitted"
    _, found = user.side.machine.attempt(f"git -C {prompt.repo} show {files}")
    if found != f"An app.\n{prompt.mark}\n{prompt.mark}\n":
        yield f"t-{task} was done and kept, and its branch has {found!r}"


def work_survives(user: User, tasks: Tasks) -> Iterator[str]:
    """What a task that was cut off had written may be lost. But it can be resumed."""
    for task, prompt in user.printed:
        if not prompt.repo or tasks.get(task, {}).get("prompt") != prompt.text:
            continue
        was = f"t-{task}, {tasks[task]['state']} in a {prompt.repo},"
        try:
            if tasks[task]["state"] == "failed":
                user.resumed.add(task)
                user.ask("task", "resume", task)
                user.side.head.attempt(f"pastor task wait {task}")
                if error := user.ask("task", "describe", task)["error"]:
                    yield f"{was} failed again when it was resumed: {error}"
                    user.ask("task", "discard", task)
                    continue
            yield from kept_whole(user, task, prompt)
        except RuntimeError as error:
            yield f"{was} cannot be used: {error}".strip()
    for repo in REPOS:
        is_sound, said = user.side.machine.attempt(f"git -C {repo} fsck --no-dangling")
        if not is_sound:
            yield f"the user's repo for each {repo} is damaged: {said:.400}"
