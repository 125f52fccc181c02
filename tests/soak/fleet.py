"""A head and its machines, and what they must look like at rest."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from box import UNPRIVILEGED, Box, mount_disk, network_of
from helpers import eventually, new_key
from procfs import alive, process_file, processes
from world import World

# The link, its spare keeper, the listener, and the two processes of a connection.
AT_REST = ["pastor-runner", "pastor-runner", "sshd", "sshd", "sshd"]


def what_stays(find):
    """What `find` still returns after pastor has had time to clear up."""
    with contextlib.suppress(AssertionError):
        eventually(lambda: not find(), longest_pause=2)
        return []
    return find()


class Fleet:
    def __init__(self, machines, head_megabytes, machine_megabytes):
        self.folder = Path(tempfile.mkdtemp(dir=Path.home()))
        self.world, self.head = World(self.folder), None
        mount_disk(self.world.state, f"{head_megabytes}m")
        new_key(self.world.key)
        self.boxes = [
            Box(self.folder, number, self.world.key, machine_megabytes)
            for number in range(machines)
        ]
        self.world.known_hosts.write_text(
            "".join(f"[{box.address}]:2222 {box.host_key}\n" for box in self.boxes)
        )
        self.world.ssh_config.write_text(
            f"Port 2222\nIdentityFile {self.world.key}\n"
            f"UserKnownHostsFile {self.world.known_hosts}\n"
        )

    def start(self):
        self.keep_head_up()
        self.world.event("machine.connected", count=len(self.boxes))
        eventually(lambda: all(box.processes("pastor-runner\0spare") for box in self.boxes))

    def keep_head_up(self):
        if not self.head or self.head.poll() is not None:
            # It may refuse to start on a full disk, but it may never crash.
            status = self.head.returncode if self.head else 0
            assert status >= 0 or status == -signal.SIGKILL, f"the head died of signal {-status}"
            argv = [*UNPRIVILEGED, self.world.program.with_name("pastor-head"), "foreground"]
            with open(self.world.folder / "head.log", "a") as log:
                self.head = subprocess.Popen(argv, env=self.world.env, stderr=log)
            eventually(
                lambda: self.head.poll() is not None
                or self.world.attempt("serve", "status").returncode == 0
            )

    def leaks(self):
        found = list(Path("/tmp").glob("pastor-*"))
        for box in self.boxes:
            runner = box.home / ".local/state/pastor/runner"
            found += [*runner.glob("heads/*/rounds/*"), *runner.glob("bin/*/upload.*")]
            found += [path for path in box.home.glob("pastor-work/*") if path.name != "prepared"]
            commands = sorted(process_file(pid, "comm").strip() for pid in box.processes())
            if commands != AT_REST:
                found.append((box.name, commands))
        # A sandbox has a network of its own.
        known = {network_of("self"), *(network_of(box.holder.pid) for box in self.boxes)}
        strays = [pid for pid in processes() if network_of(pid) not in known and alive(pid)]
        return found + [process_file(pid, "cmdline") for pid in strays]

    def descriptors(self):
        pids = [self.head.pid, *(box.processes("pastor-runner\0link")[0] for box in self.boxes)]
        return [len(os.listdir(f"/proc/{pid}/fd")) for pid in pids]
