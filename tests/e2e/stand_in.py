"""Puts a script in the place of a machine's runner."""

import functools
import tempfile
from pathlib import Path

from world import World


@functools.cache
def runner_hash():
    """As a head names the runner's folder."""
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    world.finish(world.shell("true"))
    world.close()
    return next((world.state / "local/bin").iterdir()).name


def install(home, script):
    """The head finds it installed, and runs it as `pastor-runner link FOLDER remote`."""
    runner = home / ".local/state/pastor/runner/bin" / runner_hash() / "pastor-runner"
    runner.parent.mkdir(parents=True, exist_ok=True)
    runner.write_text(script)
    runner.chmod(0o755)


def command_machine(name, home, keys=""):
    return f'[[machine]]\nname = "{name}"\ncommand = ["env", "HOME={home}", "sh"]\n{keys}\n'
