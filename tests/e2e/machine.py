"""A machine for pastor to reach over SSH."""

import itertools
import os
import shutil
import subprocess
import threading
from pathlib import Path

from helpers import git, new_key
from procfs import descendants, kill, process_file, processes

_addresses = itertools.count(1)
RUNNER_FOLDER = ".local/state/pastor/runner"
NO_MODELS = Path(__file__).with_name("no_models.json")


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
        names = ("sshd\n", "sshd-session\n")  # The latter from OpenSSH 9.8.
        return [pid for pid in descendants(self.sshd.pid) if process_file(pid, "comm") in names]

    def stop(self):
        """Cuts every connection, and accepts no new one."""
        if self.sshd.poll() is None:
            kill(self.sshd.pid, *self.sessions())
            self.sshd.wait()

    def keepers(self):
        return processes("pastor-runner\0keep\0", self.home)

    def rounds(self):
        return list(self.home.glob(f"{RUNNER_FOLDER}/heads/*/rounds/*"))

    def private_folder(self, path):
        """Makes it under the home folder, as pastor would."""
        folder = self.home
        for name in Path(path).parts:
            folder /= name
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def install_runner(self, program, its_hash):
        """Leaves what a head's first connection would."""
        folder = self.private_folder(f"{RUNNER_FOLDER}/bin/{its_hash}")
        Path(shutil.copyfile(program, folder / "pastor-runner")).chmod(0o700)
        (folder / "pastor").symlink_to("pastor-runner")

    def add_to_login(self, *lines):
        with open(self.home / ".profile", "a") as profile:
            profile.write("".join(line + "\n" for line in lines))

    def install_claude(self, model=None):
        """Only on the login PATH, as npm leaves it. Without a model, it has no login."""
        self.add_to_login(
            f'export PATH="{os.environ["AGENTS"]}:$PATH"',
            "export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
            "export CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1",
            # OpenCode spends half of a short run on its list of hosted models, and on compiling
            # code that it will not run again. A sandbox has neither setting.
            f"export OPENCODE_MODELS_PATH={NO_MODELS} BUN_JSC_useFTLJIT=0",
        )
        if model:
            self.add_to_login(f"export ANTHROPIC_BASE_URL={model.url} ANTHROPIC_AUTH_TOKEN=made-up")

    def clone(self, files=None):
        """Makes ~/src/app, a clone of a bare repo that has a pull request 42."""
        self.origin, repo = self.folder / "origin.git", self.home / "src/app"
        git(self.folder, "init", "-q", "--bare", "-b", "main", self.origin)
        git(self.folder, "clone", "-q", self.origin, repo)
        git(repo, "symbolic-ref", "HEAD", "refs/heads/main")  # An old git does not follow origin's.
        for name, text in {"README": "An app.\n", **(files or {})}.items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)
        git(repo, "config", "user.name", "Test")
        git(repo, "config", "user.email", "test@example.invalid")
        git(repo, "add", ".")
        git(repo, "commit", "-qm", "Begin")
        git(repo, "push", "-q", "origin", "HEAD:main")
        pull = git(self.origin, "commit-tree", "main^{tree}", "-p", "main", "-m", "A risky change")
        git(self.origin, "update-ref", "refs/pull/42/head", pull)
        return repo
