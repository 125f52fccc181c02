"""A head with its own folders, and the machines and model server that a test gives it."""

import itertools
import json
import os
import subprocess
import threading
from pathlib import Path

from helpers import PATIENCE, new_key
from machine import Machine
from model import Model
from procfs import descendants, kill, process_file, processes, wait_for_exit

ROOT = Path(__file__).resolve().parents[2]


PASTOR = ROOT / "build/bin/pastor"
# Such programs are large, and need libraries on their machine.
SANITIZED = bool(os.environ.get("SANITIZED"))


class Gate:
    """Holds a task's command until the test opens it."""

    def __init__(self, path):
        os.mkfifo(path)
        self.descriptor = os.open(path, os.O_RDWR)
        self.wait = f"read _ < {path}"

    def open(self, count=1):
        os.write(self.descriptor, b"\n" * count)


class World:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "head"
        self.config, self.state = self.home / ".config/pastor", self.home / ".local/state/pastor"
        self.home.mkdir()
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
        self.ssh_config, self.known_hosts = folder / "ssh_config", folder / "known_hosts"
        self.key = folder / "client_key"
        self.machines, self.gates, self.children, self._model = [], [], [], None
        self.closers = []
        self.program = PASTOR
        self.runner_hash = None  # If it is set to a function, new machines have the runner already.

    # Setting the scene.

    @property
    def model(self):
        self._model = self._model or Model(self.folder)
        return self._model

    def machine(self, name, sshd="", ssh=""):
        """Starts a machine that ssh knows as `name`. It is in no flock.toml yet."""
        if not self.machines:
            self.public_key = new_key(self.key)
        machine = Machine(self.folder / name, name, self.public_key, sshd)
        self.machines.append(machine)
        if self.runner_hash:
            machine.install_runner(PASTOR.with_name("pastor-runner"), self.runner_hash())
        with open(self.known_hosts, "a") as known_hosts, open(self.ssh_config, "a") as config:
            known_hosts.write(machine.known_host)
            config.write(
                f"Host {name}\n{ssh}\nHostName {machine.address}\nPort 2222\nUser user\n"
                f"IdentityFile {self.key}\nUserKnownHostsFile {self.known_hosts}\n"
            )
        return machine

    def configure(self, pastor=None, flock=None):
        if pastor is None and not (self.config / "pastor.toml").exists():
            pastor = ""
        if pastor is not None and self.machines:
            pastor = f'ssh_config = "{self.ssh_config}"\n{pastor}'
        for name, text in (("pastor.toml", pastor), ("flock.toml", flock)):
            if text is not None:
                self.write_config(name, text)

    def one_machine(self, keys="", pastor=None, **options):
        machine = self.machine("box", **options)
        self.configure(pastor, f'[[machine]]\nname = "box"\nssh = "box"\n{keys}\n')
        return machine

    def write_config(self, name, text):
        (self.config / name).parent.mkdir(parents=True, exist_ok=True)
        (self.config / "draft").write_text(text)
        (self.config / "draft").replace(self.config / name)

    def job(self, name, connector, dispatch, schedule='every = "1d"\nenabled = false'):
        """Unless it is given a schedule, it runs only when the test says so."""
        tables = (
            f"[{title}]\n"
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
            for title, keys in (("connector", connector), ("dispatch", dispatch))
        )
        self.write_config(f"jobs/{name}.toml", "\n".join([schedule, *tables]))

    def connector(self, name, script, manifest='[connector]\ncommand = ["./run"]'):
        """Links an external connector whose program is this sh script."""
        folder = self.folder / "connectors" / name
        folder.mkdir(parents=True)
        (folder / "pastor-connector.toml").write_text(
            f'id = "{name}"\nversion = "1.0.0"\n{manifest}\n'
        )
        (folder / "run").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "run").chmod(0o755)
        self.pastor("connector", "link", folder)
        return folder

    def run_job(self, name):
        """Returns the report, and the keys that became tasks."""
        report = json.loads(self.attempt("job", "run", name, "--json").stdout)
        return report, [self.task(task)["item"]["key"] for task in report["tasks"]]

    def gate(self):
        self.gates.append(Gate(self.folder / f"gate{len(self.gates)}"))
        return self.gates[-1]

    # Using pastor.

    def attempt(self, *arguments, env=None, **options):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **options,
        )

    def pastor(self, *arguments, **options):
        result = self.attempt(*arguments, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def json(self, *arguments, **options):
        return json.loads(self.pastor(*arguments, "--json", **options))

    def error(self, *arguments, **options):
        result = self.attempt(*arguments, **options)
        assert result.returncode == 1, result.stdout + result.stderr
        return json.loads(result.stderr.splitlines()[-1])

    def background(self, *arguments):
        self.children.append(
            subprocess.Popen(
                [self.program, *map(str, arguments)],
                env=self.env,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )
        return self.children[-1]

    def start(self, prompt, *flags):
        return self.json("task", "run", prompt, *flags)["id"]

    def shell(self, script, *flags):
        return self.start(script, "--agent", "shell", *flags)

    def task(self, task):
        return self.json("task", "describe", task)

    def read(self, task):
        return self.pastor("task", "read", task, "--lines", 1_000_000)

    def head_pid(self):
        return self.json("serve", "status")["pid"]

    # Waiting for events.

    def finish(self, task):
        self.attempt("task", "wait", task)
        return self.task(task)

    def follow(self, arguments, wanted, patience=PATIENCE):
        child = self.background(*arguments, "--follow")
        watchdog = threading.Timer(patience, child.kill)
        watchdog.start()
        try:
            found = next((line for line in child.stdout if wanted(line)), None)
            assert found, f"`pastor {' '.join(map(str, arguments))}` never showed it"
            return found
        finally:
            watchdog.cancel()
            child.kill()
            child.communicate()

    def event(self, kind, task=None, count=1, patience=PATIENCE):
        """Waits until an event of this type has happened `count` times, and returns the last."""
        seen = itertools.count(1)
        return json.loads(
            self.follow(
                ["events", "--json", *(["--task", task] if task else [])],
                lambda line: json.loads(line)["type"] == kind and next(seen) == count,
                patience,
            )
        )

    def output(self, task, text):
        return self.follow(["task", "read", task, "--lines", 1000], lambda line: text in line)

    def close(self):
        """Takes everything down. Returns the processes that pastor itself left behind."""
        for close in self.closers:
            close()
        for child in self.children:
            child.kill()
            child.wait()
        listed = self.attempt("task", "list", "--json").stdout
        for task in json.loads(listed or "[]"):
            if not task["finished_at"] and not task["caveat"]:
                self.attempt("task", "close", task["id"])
        self.attempt("serve", "stop")
        for machine in self.machines:
            machine.stop()
        if self._model:
            self._model.stop()
        for gate in self.gates:
            os.close(gate.descriptor)
        left = []
        for pid in processes(f"{self.folder}/"):
            try:
                wait_for_exit(pid)
            except AssertionError:
                left.append(process_file(pid, "cmdline"))
                kill(pid, *descendants(pid))
        return left
