import pytest

from world import World


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path)
    yield made
    assert made.close() == []


@pytest.fixture
def agent_box(world):
    """One SSH machine with the real Claude Code, logged in to the scripted model."""
    box = world.one_machine()
    box.install_claude(world.model)
    world.pastor("trust", "add", "box", "~/src/app")
    return box
