"""What goes wrong with the head and the machines, and how each fault is repaired."""

import collections
import os
import signal
import subprocess
import time

from helpers import run


def send(number, pids):
    for pid in pids:
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass


def fill_disk(folder):
    """Returns the repair."""
    subprocess.run(["dd", "if=/dev/zero", f"of={folder}/filler", "bs=1M"], capture_output=True)
    return lambda: (folder / "filler").unlink(missing_ok=True)


class Faults:
    """Strikes with each of `kinds` in turn. A fault lasts up to `longest` seconds."""

    def __init__(self, fleet, random, longest):
        self.fleet, self.random, self.longest = fleet, random, longest
        self.struck, self.repairs = collections.Counter(), {}
        self.kinds = [self.kill_head, self.kill_link, self.kill_keeper, self.kill_sshd]
        self.kinds += [self.partition, self.freeze, self.fill_machine, self.fill_head]
        self.of_the_head = [self.fill_head]
        run("nft", "add table ip soak")

    def count(self):
        return sum(self.struck.values())

    def strike(self, box):
        """Returns the fault's name."""
        fault = self.kinds[self.count() % len(self.kinds)]
        self.struck[fault.__name__] += 1
        key = (fault.__name__, None if fault in self.of_the_head else box.name)
        self.repairs.pop(key, (0, lambda: None))[1]()
        if repair := fault(box):
            longest = self.longest / (4 if fault == self.fill_head else 1)
            self.repairs[key] = (time.monotonic() + self.random.uniform(0, longest), repair)
        return fault.__name__

    def repair(self, by):
        for key in [key for key, (due, _) in self.repairs.items() if due <= by]:
            self.repairs.pop(key)[1]()

    # Each fault returns its repair, if it lasts.

    def kill_head(self, box):
        self.fleet.head.kill()
        self.fleet.head.wait()

    def kill_link(self, box):
        send(signal.SIGKILL, box.processes("pastor-runner\0link"))

    def kill_keeper(self, box):
        send(signal.SIGKILL, box.processes("pastor-runner\0keep")[:1])

    def kill_sshd(self, box):
        send(signal.SIGKILL, box.processes("sshd"))
        return box.start_sshd

    def partition(self, box):
        hook, side = self.random.choice([("input", "saddr"), ("output", "daddr")])
        chain = f"ip soak {box.name}"
        run("nft", f"add chain {chain} {{ type filter hook {hook} priority 0; }}")
        run("nft", f"add rule {chain} ip {side} {box.address} drop")
        return lambda: run("nft", f"flush chain {chain}; delete chain {chain}")

    def freeze(self, box):
        send(signal.SIGSTOP, box.processes())
        return lambda: send(signal.SIGCONT, box.processes())

    def fill_machine(self, box):
        return fill_disk(box.home)

    def fill_head(self, box):
        return fill_disk(self.fleet.world.state)
