"""How soon a sandboxed task starts in a prepared repo, and what ten of them take of the disk.

The config is that of `pastor init`. A start is timed from just before `pastor task run` is spawned
until the clock reading that is the task's first instruction. It takes turns with the same by hand:
`git worktree add`, and `pnpm install --offline` from a store that has every package.
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from helpers import eventually, git, run
from machine import Machine
from registry import Registry
from world import ROOT, World

RUNS = 9
PNPM = ROOT / "build/agents/pnpm/node_modules/pnpm/bin/pnpm.cjs"
PACKAGES, FILES_OF_PACKAGE = 300, 100
INSTALL = "pnpm install --frozen-lockfile"
SANDBOX = ("--agent=shell", "--repo=app", "--isolation=sandbox")


def files(count: int, mark: str) -> dict[str, str]:
    return {f"{n // 50}/{n % 50}.js": f"// {mark} {n}\n" * 100 for n in range(count)}


def by_hand(box: Machine, script: str) -> float:
    began = time.time()
    subprocess.run(
        ["sh", "-ec", f"git worktree add -q --detach ~/hand; cd ~/hand; {script}"],
        cwd=box.home / "src/app",
        env={"HOME": box.home, "PATH": f"{box.home}/.local/bin:/usr/bin"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    seconds = time.time() - began
    run("git", "worktree", "remove", "--force", box.home / "hand", cwd=box.home / "src/app")
    return seconds


def by_pastor(world: World, check: str) -> float:
    began = time.time()
    waiting = world.background("task", "run", "--wait", *SANDBOX, f"date +%s.%N; {check}")
    seconds = float(waiting.communicate()[0].split()[-1]) - began
    assert waiting.returncode == 0
    eventually(lambda: not list(world.machines[0].home.glob("pastor-work/t-*")))
    return seconds


def compare(world: World, name: str, install: str, check: str) -> None:
    box = world.machines[0]
    cold = by_pastor(world, check)
    pairs = [(by_pastor(world, check), by_hand(box, f"{install}; {check}")) for _ in range(RUNS)]
    ours, hand = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    print(f"{name}: {ours:.3f} s, by hand {hand:.3f} s, {ours / hand:.3f} x; cold {cold:.1f} s")


def megabytes_with(world: World, more: int) -> float:
    """Of the cache and all workspaces, once that many more tasks run."""
    for _ in range(more):
        task = world.start("node -p '6 * 7'; git status; sleep 1h", *SANDBOX)
        eventually(lambda: "nothing to commit" in world.read(task))
    # An overlay has a folder that only root can read.
    sizes = run("unshare", "--map-root-user", "du", "-sk", world.machines[0].home / "pastor-work")
    return int(sizes.split()[0]) / 1024


def configure(world: World, table: str) -> Machine:
    world.pastor("init")
    config = (world.config / "pastor.toml").read_text()
    box: Machine = world.one_machine(
        "max_agents = 10\nmax_sandboxes = 10", f'{config}\n[repos.app]\npath = "~/src/app"\n{table}'
    )
    return box


def set_up_packages(world: World) -> None:
    registry, names = Registry(world), [f"p{n}" for n in range(PACKAGES)]
    for name in names:
        registry.add_npm(name, files(FILES_OF_PACKAGE - 1, name))
    hosts = [url.removeprefix("http://") for url in (registry.url, registry.files_url)]
    box = configure(
        world,
        f'setup = "{INSTALL}"\nsetup_network = {hosts}\ncache_key = ["pnpm-lock.yaml"]\n'
        f'toolchains = ["~/.local/bin", "{PNPM.parent.parent}"]',
    )
    (box.home / ".local/bin").mkdir(parents=True)
    (box.home / ".local/bin/pnpm").symlink_to(PNPM)
    box.add_to_login("export PATH=$HOME/.local/bin:$PATH")
    settings = {".npmrc": f"registry={registry.url}\n", ".gitignore": "node_modules\n"}
    repo = box.clone({**files(5000, "app"), **settings, "package.json": "{}"})
    run(PNPM, "add", *names, cwd=repo, env={"HOME": box.home, "PATH": "/usr/bin"})
    for command in (("add", "."), ("commit", "-qm", "Packages"), ("push", "-q", "origin", "main")):
        git(repo, *command)


def with_packages(world: World) -> None:
    set_up_packages(world)
    check = f"test -s node_modules/p{PACKAGES - 1}/1/48.js"
    compare(world, "5,000 files and 30,000 installed", f"{INSTALL} --offline", check)
    one, ten = megabytes_with(world, 1), megabytes_with(world, 9)
    print(f"disk: one task {one:.0f} MB, ten {ten:.0f} MB, {ten / one:.2f} x")


def without_setup(world: World) -> None:
    configure(world, "").clone(files(50_000, "app"))
    compare(world, "50,000 files, no set-up", "true", "test -s 999/49.js")


def main() -> None:
    for case in (with_packages, without_setup):
        world = World(Path(tempfile.mkdtemp(dir=Path.home())))
        try:
            case(world)
        finally:
            world.close()


if __name__ == "__main__":
    main()
