"""The VM that loses power.

A cut is SIGKILL of QEMU, so all that the guest had only in memory is lost. Its disk is ext4 with
the default options, and is kept for the next boot. But every write that reached the virtual disk
survives, whole. So this does not model a disk's own write cache, which may lose or reorder writes
that were not flushed, nor a sector that is half written.
"""

import os
import socket
import subprocess
import time
from pathlib import Path

from shell import TIMEOUT, Shell


class Guest:
    def __init__(self, folder: Path, words: str) -> None:
        """`words` are for tests/systems/guest/power."""
        self.folder, self.words, self.boots = folder, words, 0

    def boot(self) -> Shell:
        """Its second serial port goes to a new file `witness.N`."""
        self.boots += 1
        ours, theirs = socket.socketpair()
        cpu = ["-enable-kvm", "-cpu", "host"] if os.environ.get("KVM") else ["-cpu", "Nehalem"]
        arguments = "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check cryptomgr.notests "
        arguments += f"start=/srv/tests/systems/guest/start script=power words={self.words}"
        command = [
            *("qemu-system-x86_64", "-machine", "q35", *cpu, "-m", "256M"),
            *("-nodefaults", "-display", "none", "-no-reboot", "-nic", "none"),
            *("-kernel", "kernel", "-initrd", "initrd", "-append", arguments),
            *("-drive", "file=root.img,if=virtio,format=raw"),
            *("-drive", "file=programs.img,if=virtio,format=raw,readonly=on"),
            *("-chardev", "file,id=console,path=console.log,append=on"),
            *("-serial", "chardev:console", "-serial", f"file:witness.{self.boots:04}"),
            *("-chardev", f"socket,id=control,fd={theirs.fileno()}"),
            *("-chardev", "socket,id=link,path=link,server=on,wait=off"),
            *("-device", "virtio-serial-pci,max_ports=3"),
            *("-device", "virtserialport,chardev=control,name=control"),
            *("-device", "virtserialport,chardev=link,name=link"),
        ]
        with theirs:
            self.qemu = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        shell = Shell(ours)
        shell.run("true")
        return shell

    def link(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(self.folder / "link"))
        return connection

    def cut(self) -> float:
        """Returns its time."""
        if self.qemu.poll() is not None:
            raise RuntimeError("the VM ended by itself; see console.log")
        self.qemu.kill()
        when = time.time()
        self.qemu.wait(TIMEOUT)
        return when
