"""A head with its own folders, and the real machines and model server that a test gives it."""

import itertools
import json
import os
import select
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASTOR = ROOT / "build/bin/pastor"
PATIENCE = 60
GIT_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}

_addresses = itertools.count(1)


def run(*argv, **options):
    return subprocess.run(
        [str(word) for word in argv],
        check=True,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        **options,
    ).stdout


def http(method, url, body=None, token=None):
    headers = {
        "Content-Type": "application/json",
        **({"Authorization": f"Bearer {token}"} if token else {}),
    }
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(
        urllib.request.Request(url, data, headers, method=method), timeout=PATIENCE
    ) as reply:
        return json.loads(reply.read() or "null")


def answers(url):
    try:
        return http("GET", url)
    except OSError:
        return None


def git(folder, *arguments):
    return run("git", "-C", folder, *arguments, env={**os.environ, **GIT_IDENTITY}).strip()


def new_key(path):
    """Makes a key pair and returns the public half."""
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path)
    return Path(f"{path}.pub").read_text().strip()


def eventually(condition):
    """For the few facts that no event announces, such as that a file has been removed."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def process_file(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def processes(*words):
    """The processes whose command line holds all of `words`."""
    return [
        int(pid)
        for pid in os.listdir("/proc")
        if pid.isdigit() and all(str(word) in process_file(pid, "cmdline") for word in words)
    ]


def alive(pid):
    return process_file(pid, "cmdline") != ""


def resident_mb(pid, field="VmRSS"):
    return int(process_file(pid, "status").split(field + ":")[1].split()[0]) / 1024


def wait_for_exit(pid):
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    try:
        assert select.select([handle], [], [], PATIENCE)[0], f"process {pid} lives on"
    finally:
        os.close(handle)


def kill(*pids):
    """Stops them all first, so that none sees another die."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in pids:
            try:
                os.kill(pid, number)
            except ProcessLookupError:
                pass
    for pid in pids:
        wait_for_exit(pid)


def descendants(pid):
    parents = {
        int(other): int(stat.rsplit(")", 1)[1].split()[1])
        for other in os.listdir("/proc")
        if other.isdigit() and (stat := process_file(other, "stat"))
    }
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family[1:]


class Gate:
    """Holds a task's command until the test opens it."""

    def __init__(self, path):
        os.mkfifo(path)
        self.descriptor = os.open(path, os.O_RDWR)
        self.wait = f"read _ < {path}"

    def open(self, count=1):
        os.write(self.descriptor, b"\n" * count)


class Machine:
    """A real sshd, with a home folder and a loopback address of its own."""

    def __init__(self, folder, name, client_key, settings=""):
        self.name, self.folder, self.home = name, folder, folder / "home"
        self.home.mkdir(parents=True)
        pid = os.getpid()
        self.address = f"127.{pid // 250 % 250 + 1}.{pid % 250}.{next(_addresses) % 250 + 1}"
        self.host_key = new_key(folder / "host_key")
        self.authorized_keys = folder / "authorized_keys"
        self.authorized_keys.write_text(client_key + "\n")
        (folder / "sshd_config").write_text(
            f"""
            ListenAddress {self.address}:2222
            HostKey {folder}/host_key
            AuthorizedKeysFile {self.authorized_keys}
            SetEnv HOME={self.home}
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            {settings}
        """
        )
        self.start()

    @property
    def known_host(self):
        return f"[{self.address}]:2222 {self.host_key}\n"

    def start(self):
        self.sshd = subprocess.Popen(
            ["/usr/sbin/sshd", "-D", "-e", "-f", self.folder / "sshd_config"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert any("Server listening" in line for line in self.sshd.stderr), "sshd did not start"
        threading.Thread(target=self.sshd.stderr.read, daemon=True).start()

    def sessions(self):
        return [pid for pid in descendants(self.sshd.pid) if process_file(pid, "comm") == "sshd\n"]

    def stop(self):
        """Cuts every connection, and accepts no new one."""
        if self.sshd.poll() is None:
            kill(self.sshd.pid, *self.sessions())
            self.sshd.wait()

    def keepers(self):
        return processes("pastor-runner\0keep\0", self.home)

    def rounds(self):
        return list(self.home.glob(".local/state/pastor/runner/heads/*/rounds/*"))

    def add_to_login(self, *lines):
        with open(self.home / ".profile", "a") as profile:
            profile.write("".join(line + "\n" for line in lines))

    def install_claude(self, model=None):
        """Only on the login PATH, as npm leaves it. Without a model, it has no login."""
        self.add_to_login(
            f'export PATH="{os.environ["AGENTS"]}:$PATH"',
            "export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
        )
        if model:
            self.add_to_login(f"export ANTHROPIC_BASE_URL={model.url} ANTHROPIC_AUTH_TOKEN=made-up")

    def clone(self, files=None):
        """Makes ~/src/app, a clone of a bare repo that has a pull request 42."""
        self.origin, repo = self.folder / "origin.git", self.home / "src/app"
        git(self.folder, "init", "-q", "--bare", "-b", "main", self.origin)
        git(self.folder, "clone", "-q", self.origin, repo)
        for name, text in {"README": "An app.\n", **(files or {})}.items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)
        git(repo, "add", ".")
        git(repo, "commit", "-qm", "Begin")
        git(repo, "push", "-q", "origin", "HEAD:main")
        pull = git(self.origin, "commit-tree", "main^{tree}", "-p", "main", "-m", "A risky change")
        git(self.origin, "update-ref", "refs/pull/42/head", pull)
        return repo


class Model:
    """The scripted model server."""

    def __init__(self, folder):
        self.script_file, self.log_file = folder / "script.json", folder / "model.jsonl"
        self.script([])
        self.log_file.touch()
        self.server = subprocess.Popen(
            [
                sys.executable,
                Path(__file__).with_name("mock_model.py"),
                "--bodies",
                "--script",
                self.script_file,
                "--log",
                self.log_file,
            ],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.server.stdout.readline().strip()

    def script(self, steps):
        self.script_file.write_text(json.dumps(steps))

    def log(self, event):
        entries = map(json.loads, self.log_file.read_text().split("\n")[:-1])
        return [entry for entry in entries if entry["event"] == event]

    def heard(self, text):
        """Whether `text` was anywhere in what an agent sent."""
        return json.dumps(text)[1:-1] in self.log_file.read_text()

    def stop(self):
        self.server.kill()
        self.server.communicate()


class World:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "head"
        self.config, self.state = self.home / ".config/pastor", self.home / ".local/state/pastor"
        self.home.mkdir()
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
        self.ssh_config, self.known_hosts = folder / "ssh_config", folder / "known_hosts"
        self.key = folder / "client_key"
        self.machines, self.gates, self.children, self._model = [], [], [], None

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
            [PASTOR, *map(str, arguments)],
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
                [PASTOR, *map(str, arguments)],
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

    def follow(self, arguments, wanted):
        child = self.background(*arguments, "--follow")
        watchdog = threading.Timer(PATIENCE, child.kill)
        watchdog.start()
        try:
            found = next((line for line in child.stdout if wanted(line)), None)
            assert found, f"`pastor {' '.join(map(str, arguments))}` never showed it"
            return found
        finally:
            watchdog.cancel()
            child.kill()
            child.communicate()

    def event(self, kind, task=None, count=1):
        """Waits until an event of this type has happened `count` times, and returns the last."""
        seen = itertools.count(1)
        return json.loads(
            self.follow(
                ["events", "--json", *(["--task", task] if task else [])],
                lambda line: json.loads(line)["type"] == kind and next(seen) == count,
            )
        )

    def output(self, task, text):
        return self.follow(["task", "read", task, "--lines", 1000], lambda line: text in line)

    def close(self):
        """Takes everything down. Returns the processes that pastor itself left behind."""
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
