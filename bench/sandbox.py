"""What a sandbox adds to a task's start, what its proxy carries, and what its keeper holds.

A start is timed from just before `pastor task run` is spawned until the clock reading that is the
task's first instruction. With a repo, a sandbox is set against a clone, which has the same
checkout. npm's @anthropic-ai/sandbox-runtime is timed beside it, against a bare `sh -c`.
"""

import json
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from procfs import resident_mb
from world import ROOT, World

RUNS = 60
CLOCK = "date +%s.%N"
ADDRESS = "203.0.113.7"
MEGABYTES = 2000
SRT = ROOT / "build/agents/srt/node_modules/@anthropic-ai/sandbox-runtime"


def start_ms(way: Callable[[], str]) -> float:
    began = time.time()
    return (float(way().split()[-1]) - began) * 1000


def serve_zeros(listener: socket.socket) -> None:
    megabyte = bytes(1_000_000)
    while True:
        with listener.accept()[0] as client:
            client.recv(65536)
            client.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {MEGABYTES}000000\r\n\r\n".encode())
            for _ in range(MEGABYTES):
                client.sendall(megabyte)


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    settings = world.folder / "srt.json"
    settings.write_text(
        json.dumps(
            {
                "network": {"allowedDomains": [ADDRESS], "deniedDomains": []},
                "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []},
            }
        )
    )

    def task(script: str, *flags: str) -> str:
        return str(world.pastor("task", "run", "--wait", "--agent", "shell", script, *flags))

    def direct(*argv: str | Path) -> str:
        return subprocess.check_output(argv, cwd=world.folder, text=True)

    def srt(script: str) -> str:
        return direct("node", SRT / "dist/cli.js", "--settings", settings, "-c", script)

    try:
        box = world.one_machine(pastor=f'[defaults]\nsandbox.network = ["{ADDRESS}"]')
        box.clone()
        repo = ("--repo", "~/src/app", "--ref", "HEAD")
        ways: dict[str, Callable[[], str]] = {
            "none": lambda: task(CLOCK),
            "none, guarded": lambda: task(CLOCK, "--profile=develop"),
            "sandbox": lambda: task(CLOCK, "--isolation=sandbox"),
            "clone, with a repo": lambda: task(CLOCK, "--isolation=clone", *repo),
            "sandbox, with a repo": lambda: task(CLOCK, "--isolation=sandbox", *repo),
            "sh -c": lambda: direct("sh", "-c", CLOCK),
            "sandbox-runtime": lambda: srt(CLOCK),
        }
        samples: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(RUNS):
            for name, way in ways.items():
                samples[name].append(start_ms(way))
        print("sandbox-runtime", json.loads((SRT / "package.json").read_text())["version"])
        for name, times in samples.items():
            print(f"start, {name:22}{statistics.median(times):8.1f} ms")

        listener = socket.create_server((ADDRESS, 0))
        threading.Thread(target=serve_zeros, args=(listener,), daemon=True).start()
        url = f"http://{ADDRESS}:{listener.getsockname()[1]}/"
        download = f"curl -sf --proxytunnel -o /dev/null -w '%{{speed_download}}\\n' {url}"
        held = world.shell(f"{download}; read _", "--isolation=sandbox")
        speeds = {"pastor": world.output(held, "\n"), "sandbox-runtime": srt(download)}
        for name, speed in speeds.items():
            print(f"proxy, {name:22}{float(speed) / 1e6:8.0f} MB/s")
        print(f"keeper after that, peak RSS  {resident_mb(box.keepers()[0], 'VmHWM'):8.1f} MB")
    finally:
        world.close()


if __name__ == "__main__":
    main()
