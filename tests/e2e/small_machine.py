"""A machine with a 300 MB disk of its own, which no other test can fill or empty."""

import json
import subprocess
from pathlib import Path

from procfs import processes


def small_machine(world, keys="", pastor=None):
    """Returns its home, as this process can reach it."""
    home = world.folder / "small"
    home.mkdir()
    shell = f"mount -t tmpfs -o size=300m tmpfs {home} && HOME={home} exec sh"
    command = ["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", shell]
    world.configure(pastor, f'[[machine]]\nname = "small"\ncommand = {json.dumps(command)}\n{keys}')
    world.finish(world.shell("true"))
    link = min(processes("pastor-runner\0link", str(home)))
    return Path(f"/proc/{link}/root{home}")


def fill_disk(filler):
    subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=1M"], capture_output=True)
