"""A machine that faults can strike: a network namespace, with its own sshd and a small disk."""

import os
import subprocess
import sys

from helpers import new_key, run
from procfs import process_file, processes
from world import PASTOR

UNPRIVILEGED = ["setpriv", "--ambient-caps=-all", "--inh-caps=-all"]


def enter_namespaces():
    """Starts this program again as the same user, with the right to make networks and disks.

    It sees only its own processes there, and they all end with it.
    """
    if "SOAK_INSIDE" not in os.environ:
        enter = ["unshare", "--map-current-user", "--keep-caps", "--net", "--mount"]
        enter += ["--pid", "--mount-proc", "--kill-child"]
        enter += ["sh", "-c", '"$@"; exit', "sh"]  # Process 1 has to reap orphans.
        os.execvpe(
            "unshare", [*enter, sys.executable, *sys.argv], {**os.environ, "SOAK_INSIDE": "1"}
        )
    os.environ["PATH"] += ":/usr/sbin"
    run("mount", "-t", "tmpfs", "tmpfs", "/tmp")
    run("ip", "link", "set", "lo", "up")


def mount_disk(folder, size):
    folder.mkdir(parents=True, exist_ok=True)
    run("mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "tmpfs", folder)


def network_of(pid):
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


class Box:
    def __init__(self, folder, number, client_key, megabytes):
        self.name, self.address = f"m{number}", f"10.9.{number}.2"
        self.home, self.config = folder / self.name, folder / f"{self.name}.conf"
        self.gateway = f"10.9.{number}.1"
        mount_disk(self.home, PASTOR.with_name("pastor-runner").stat().st_size + (megabytes << 20))
        self.host_key = new_key(folder / f"{self.name}.key")
        self.config.write_text(
            f"HostKey {folder}/{self.name}.key\nAuthorizedKeysFile {client_key}.pub\nPort 2222\n"
            f"SetEnv HOME={self.home}\nPidFile none\nStrictModes no\n"
        )
        hold = ["unshare", "--net", "sh", "-c", "echo; exec sleep infinity"]
        self.holder = subprocess.Popen(hold, stdout=subprocess.PIPE)
        self.holder.stdout.readline()
        self.inside = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        run(*f"ip link add name {self.name} type veth peer eth0 netns {self.holder.pid}".split())
        run(
            "sh",
            "-ec",
            f"ip addr add {self.gateway}/24 dev {self.name}; ip link set {self.name} up",
        )
        run(
            *self.inside,
            "sh",
            "-ec",
            f"ip addr add {self.address}/24 dev eth0; ip link set eth0 up",
        )
        self.sshd = None
        self.start_sshd()

    def start_sshd(self):
        if not self.sshd or self.sshd.poll() is not None:
            self.sshd = subprocess.Popen(
                [*self.inside, *UNPRIVILEGED, "/usr/sbin/sshd", "-D", "-f", self.config]
            )

    def processes(self, *words):
        own = network_of(self.holder.pid)
        found = [pid for pid in processes(*words) if process_file(pid, "cmdline")]
        return [pid for pid in found if pid != self.holder.pid and network_of(pid) == own]
