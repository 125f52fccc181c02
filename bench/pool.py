"""What pastor adds to Nomad's own time to start a job and exec into it; and a warm start.

Each time runs from spawning the first client until the command's first instruction, a write to a
FIFO. Nomad's own is taken two ways: with its CLI, as a person would, and through its API.
"""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from nomad import Nomad
from pools import Engine, await_leases
from world import PASTOR, World

RUNS = 20
REST_SECONDS = 0.3
# A Nomad node reports on a tick, with which no way should stay in step.
TICK_SECONDS = 0.2


class Race:
    def __init__(self, world: World, nomad: Nomad) -> None:
        self.world, self.nomad = world, nomad
        path = world.folder / "fifo"
        os.mkfifo(path)
        self.fifo, self.command = os.open(path, os.O_RDWR), f"echo > {path}"
        self.env = {**world.env, "NOMAD_ADDR": nomad.address}

    def spawn(self, *argv: object) -> "subprocess.Popen[bytes]":
        words = [str(word) for word in argv]
        return subprocess.Popen(
            words,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def pastor(self, machine: str) -> "subprocess.Popen[bytes]":
        flags = ("--agent", "shell", "--isolation", "clone", "--machine", machine, "--wait")
        return self.spawn(PASTOR, "task", "run", *flags, self.command)

    def engine(self, through_cli: bool) -> "subprocess.Popen[bytes]":
        name = f"own-{time.monotonic_ns()}"
        job = Nomad.batch_job(name, "/bin/sleep", "600")
        if through_cli:
            (self.world.folder / "job").write_text(json.dumps(job))
            run = ("job", "run", "-detach", "-json", self.world.folder / "job")
            self.spawn(os.environ["NOMAD"], *run).wait()
        else:
            self.nomad.ask("POST", "/jobs", job)
        path = f"/job/{name}/allocations"
        found = self.nomad.ask("GET", path)
        while not found or found[0]["ClientStatus"] != "running":
            found = self.nomad.ask("GET", f"{path}?index={found[0]['ModifyIndex'] if found else 0}")
        exec_into = ("alloc", "exec", "-i=false", "-t=false", found[0]["ID"])
        return self.spawn(os.environ["NOMAD"], *exec_into, "/bin/sh", "-c", self.command)

    def time(self, start: Callable[[], "subprocess.Popen[bytes]"]) -> float:
        began = time.perf_counter()
        child = start()
        os.read(self.fifo, 1)
        elapsed = time.perf_counter() - began
        child.wait()
        for job in self.nomad.jobs():
            if job["ID"].startswith("own-"):
                self.nomad.ask("DELETE", f"/job/{job['ID']}?purge=true")
        await_leases(self.world, "warm", "warm")
        time.sleep(REST_SECONDS + random.random() * TICK_SECONDS)
        return elapsed * 1000


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    nomad = Nomad(world.folder / "nomad")
    try:
        warm = nomad.pool("max = 2\nwarm = 1").replace("cluster", "warm")
        folders = Engine(world.folder / "engine").pool("max = 2\nwarm = 1")
        world.one_machine(nomad.pool("max = 2") + warm + folders)
        world.pastor("queue")
        race = Race(world, nomad)
        ways: dict[str, Callable[[], "subprocess.Popen[bytes]"]] = {
            "Nomad: API, alloc exec": lambda: race.engine(False),
            "Nomad: job run, alloc exec": lambda: race.engine(True),
            "pastor, cold": lambda: race.pastor("cluster"),
            "pastor, warm": lambda: race.pastor("warm"),
            "pastor, warm, by a pipe": lambda: race.pastor("spare"),
            "pastor, fixed machine": lambda: race.pastor("box"),
        }
        rounds = [[race.time(way) for way in ways.values()] for _ in range(RUNS + 1)][1:]
        print(f"{f'start, {RUNS} runs':28}{'median':>10}{'mean':>11}")
        for name, times in zip(ways, zip(*rounds)):
            print(f"{name:28}{statistics.median(times):7.1f} ms{statistics.mean(times):8.1f} ms")
    finally:
        world.close()
        nomad.stop()


if __name__ == "__main__":
    main()
