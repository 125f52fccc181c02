import os
import shutil

import pytest


from gitea import GITEA, Gitea
from mock_github import GitHub
from mock_github_rest import TOKEN
from stand_in import runner_hash
from world import World

# The head uploads its runner to these tests' machines. The others have it already, since an upload
# costs more than most tests do.
FIRST_CONTACT = {
    "test_bridge",
    "test_faults",
    "test_guides",
    "test_packages",
    "test_remote_head",
    "test_setting_up",
    "test_transport",
    "test_upgrade",
    "test_walkthrough",
}


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Adds logs to a failure. In CI, only a test that is asked for may be skipped."""
    report = (yield).get_result()
    if report.failed and (world := item.funcargs.get("world")):
        for log in world.state.glob("serve.log"):
            report.sections.append((log.name, log.read_text()[-3000:]))
    if report.failed and (gitea := item.funcargs.get("gitea")):
        report.sections.append(("Gitea", gitea.log.read_text()[-3000:]))
    if os.environ.get("NO_SKIPS") and report.skipped and "set WITH_" not in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"


@pytest.fixture
def tmp_path(tmp_path):
    """Emptied after each test, to free memory. It stays, so that no later test gets its name."""
    yield tmp_path
    shutil.rmtree(tmp_path, ignore_errors=True)
    tmp_path.mkdir(exist_ok=True)


@pytest.fixture
def world(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A task could else start from pastor's own repo.
    made = World(tmp_path)
    if request.module.__name__ not in FIRST_CONTACT:
        made.runner_hash = runner_hash
    yield made
    assert made.close() == []


@pytest.fixture(scope="module")
def chromium():
    from browser import Browser  # Only here, since the systems in VMs have no Selenium.

    with Browser() as browser:
        yield browser


@pytest.fixture
def page(world, chromium):
    chromium.look(1280, 860)
    yield chromium
    chromium.driver.get("about:blank")
    assert [line for line in chromium.complaints() if "Failed to load resource" not in line] == []


@pytest.fixture
def agent_box(world):
    """One SSH machine with the real Claude Code, logged in to the scripted model."""
    box = world.one_machine()
    box.install_claude(world.model)
    world.pastor("trust", "add", "box", "~/src/app")
    return box


@pytest.fixture
def github(world):
    """The mock, with its token in each GitHub connector's .env."""
    for connector in ("github-issues", "github-prs"):
        world.write_config(f"connectors/{connector}/.env", f"GH_TOKEN={TOKEN}\n")
    with GitHub() as server:
        yield server


@pytest.fixture
def gitea(world, tmp_path_factory):
    """With the owner's token in each GitHub connector's .env.

    Each test has its own, since Gitea goes on working on a repo after it has answered.
    """
    if not os.path.exists(GITEA):
        pytest.skip("Gitea is installed with micromamba")
    folder = tmp_path_factory.mktemp("gitea")
    server = Gitea(folder)
    for connector in ("github-issues", "github-prs"):
        world.write_config(f"connectors/{connector}/.env", f"GH_TOKEN={server.tokens['owner']}\n")
    yield server
    server.stop()
    shutil.rmtree(folder, ignore_errors=True)
