"""A world for one benchmark."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from world import World


@contextmanager
def scratch_world() -> Iterator[World]:
    """Its head is stopped and its folder removed afterwards."""
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        yield world
    finally:
        world.attempt("serve", "stop")
        shutil.rmtree(world.folder)
