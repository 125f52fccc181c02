"""Finding, measuring and ending processes, within the tests' own process namespace."""

import errno
import os
import select
import signal
from pathlib import Path

from helpers import PATIENCE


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
    except OSError as failure:
        assert failure.errno in (errno.ESRCH, errno.EINVAL)  # The latter, on older kernels.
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
