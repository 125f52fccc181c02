"""Real machines under random faults: soak.py SEED MACHINES TASKS FAULTS

Each machine is a network namespace with its own sshd and a small disk of its own. What is checked
is what the tasks themselves wrote, against what the head says.
"""

import collections
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from helpers import eventually, new_key, run
from procfs import descendants, kill, process_file, processes
from world import PASTOR, World

SLOTS = 2
LONGEST_FAULT = 4
# The link, the listener, and the two processes of a connection.
AT_REST = ["pastor-runner", "sshd", "sshd", "sshd"]
UNPRIVILEGED = ["setpriv", "--ambient-caps=-all", "--inh-caps=-all"]
# Its slot is a lock that dies with it. `git push` shows whether its deny came along.
SCRIPT = (
    'mark() {{ echo "$PASTOR_TASK {flock} ${{HOME##*/}} $1" >>{evidence}; }}; mark start; '
    "for slot in {slots} none; do exec 9>>{locks}/${{HOME##*/}}$slot; flock -n 9 && break; done; "
    "[ $slot != none ] || mark crowded; ! {tool} || mark undenied; "
    'sleep 0.2; echo "$PASTOR_TASK"; mark end'
)


def mount_disk(folder, size):
    folder.mkdir(parents=True, exist_ok=True)
    run("mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "tmpfs", folder)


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


class Box:
    def __init__(self, folder, number, client_key):
        self.name, self.address = f"m{number}", f"10.9.{number}.2"
        self.home, self.config = folder / self.name, folder / f"{self.name}.conf"
        self.flock = "even" if number % 2 == 0 else "odd"
        mount_disk(self.home, PASTOR.with_name("pastor-runner").stat().st_size + (28 << 20))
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
            f"ip addr add 10.9.{number}.1/24 dev {self.name}; ip link set {self.name} up",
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
        def network(pid):
            try:
                return os.readlink(f"/proc/{pid}/ns/net")
            except OSError:
                return None

        own = network(self.holder.pid)
        found = [pid for pid in processes(*words) if process_file(pid, "cmdline")]
        return [pid for pid in found if pid != self.holder.pid and network(pid) == own]


class Soak:
    def __init__(self, seed, machines):
        self.random, self.struck, self.repairs = random.Random(seed), collections.Counter(), {}
        folder = Path(tempfile.mkdtemp(dir=Path.home()))
        self.world, self.evidence = World(folder), folder / "evidence"
        self.evidence.touch()
        (folder / "locks").mkdir()
        mount_disk(self.world.state, "600m")
        new_key(self.world.key)
        self.boxes = [Box(folder, number, self.world.key) for number in range(machines)]
        self.world.known_hosts.write_text(
            "".join(f"[{box.address}]:2222 {box.host_key}\n" for box in self.boxes)
        )
        self.world.ssh_config.write_text(
            f"Port 2222\nIdentityFile {self.world.key}\n"
            f"UserKnownHostsFile {self.world.known_hosts}\n"
        )
        flocks = '[[flock]]\nname = "even"\ndefault = true\ndeny = ["Bash(uname:*)"]\n'
        flocks += '[[flock]]\nname = "odd"\nisolation = "clone"\n'
        self.world.configure(
            f'ssh_config = "{self.world.ssh_config}"\nrequest_timeout = "3s"\n',
            flocks
            + "".join(
                f'[[machine]]\nname = "{box.name}"\nssh = "{box.address}"\n'
                f'flock = "{box.flock}"\nmax_agents = {SLOTS}\n'
                for box in self.boxes
            ),
        )
        run("nft", "add table ip soak")
        self.head, self.acknowledged = None, {}

    def keep_head_up(self):
        if not self.head or self.head.poll() is not None:
            argv = [*UNPRIVILEGED, self.world.program.with_name("pastor-head"), "foreground"]
            with open(self.world.folder / "head.log", "a") as log:
                self.head = subprocess.Popen(argv, env=self.world.env, stderr=log)
            eventually(
                lambda: self.head.poll() is not None
                or self.world.attempt("serve", "status").returncode == 0
            )

    def submit(self, count):
        flock = self.random.choice(["even", "odd"])
        script = SCRIPT.format(
            flock=flock,
            evidence=self.evidence,
            locks=self.world.folder / "locks",
            slots=" ".join(map(str, range(SLOTS))),
            tool="uname >/dev/null 2>&1" if flock == "even" else "false",
        )
        flags = ("--agent", "shell", "--flock", flock, "--batch", "-", "--json")
        result = self.world.attempt("task", "run", *flags, input=f"{script}\n" * count)
        if result.returncode == 0:
            span = json.loads(result.stdout)
            for task in range(span["first"], span["last"] + 1):
                assert self.acknowledged.setdefault(task, span) is span, "an id was used twice"

    # Each fault returns its repair, if it lasts.

    def kill_head(self, box):
        self.head.kill()
        self.head.wait()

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
        return fill_disk(self.world.state)

    def strike(self):
        faults = [self.kill_head, self.kill_link, self.kill_keeper, self.kill_sshd]
        faults += [self.partition, self.freeze, self.fill_machine, self.fill_head]
        fault, box = faults[sum(self.struck.values()) % len(faults)], self.random.choice(self.boxes)
        self.struck[fault.__name__] += 1
        key = (fault.__name__, None if fault == self.fill_head else box.name)
        self.repairs.pop(key, (0, lambda: None))[1]()
        if repair := fault(box):
            longest = LONGEST_FAULT / (4 if fault == self.fill_head else 1)
            self.repairs[key] = (time.monotonic() + self.random.uniform(0, longest), repair)

    def repair(self, by):
        for key in [key for key, (due, _) in self.repairs.items() if due <= by]:
            self.repairs.pop(key)[1]()

    def marks(self):
        return [line.split() for line in self.evidence.read_text().splitlines()]

    def storm(self, tasks, faults):
        """Faults are spread over the work, by how much of it has been done."""
        idle_since = time.monotonic()
        while len(self.acknowledged) < tasks or sum(self.struck.values()) < faults:
            self.keep_head_up()
            started = self.evidence.read_bytes().count(b" start\n")
            if len(self.acknowledged) < min(tasks, started + tasks // 5):
                self.submit(min(max(tasks // 100, 5), tasks - len(self.acknowledged)))
            is_due = started * faults >= sum(self.struck.values()) * tasks
            if sum(self.struck.values()) < faults and (is_due or time.monotonic() > idle_since + 2):
                self.strike()
                idle_since = time.monotonic()
            self.repair(time.monotonic())
            time.sleep(0.05)
        self.repair(float("inf"))

    def settle(self):
        self.keep_head_up()
        left = None
        while left != {}:  # For as long as it makes progress.
            before = left
            left = eventually(
                lambda: (now := self.world.json("status")["tasks"]) != before and [now]
            )[0]
            time.sleep(0.5)

    def check_promises(self):
        tasks = {task["id"]: task for task in self.world.json("task", "list", "--all")}
        assert self.acknowledged.keys() <= tasks.keys(), "an acknowledged task was lost"
        flocks = {box.name: box.flock for box in self.boxes}
        said = collections.defaultdict(list)
        for name, flock, machine, word in self.marks():
            task = tasks[int(name[2:])]
            said[task["id"]].append(word)
            assert flocks[machine] == flock == task["flock"], f"{name} left its flock"
            assert machine == task["machine"], f"{name} ran elsewhere than the head says"
        for task in tasks.values():
            words = said[task["id"]]
            assert words in ([], ["start"], ["start", "end"]), f"t-{task['id']} said {words}"
            assert task["state"] in ("done", "failed") and (task["state"] == "done") != bool(
                task["error"]
            )
            if task["state"] == "done":
                assert words == ["start", "end"], f"t-{task['id']} is done and never ended"
                assert (
                    task["summary"]["text"].count(f"t-{task['id']}") == 1
                ), "its output is not whole"
        return tasks

    def check_leaks(self, tasks):
        # A workspace whose round was lost waits for a person, by design.
        for task in tasks.values():
            if (
                task["error"]
                and (self.world.task(task["id"]).get("workspace") or {}).get("state") == "open"
            ):
                self.world.pastor("task", "discard", task["id"])

        def leaks(box):
            runner = box.home / ".local/state/pastor/runner"
            found = [
                *runner.glob("heads/*/rounds/*"),
                *runner.glob("bin/*/upload.*"),
                *box.home.glob("pastor-work/*"),
            ]
            commands = sorted(process_file(pid, "comm").strip() for pid in box.processes())
            return found + ([] if commands == AT_REST else [commands])

        try:
            eventually(lambda: not any(map(leaks, self.boxes)))
        except AssertionError:
            raise AssertionError(f"leaked: {[leaks(box) for box in self.boxes]}") from None
        assert list(Path("/tmp").glob("pastor-*")) == []
        return self.descriptors()

    def descriptors(self):
        pids = [self.head.pid, *(box.processes("pastor-runner\0link")[0] for box in self.boxes)]
        return [len(os.listdir(f"/proc/{pid}/fd")) for pid in pids]

    def run(self, tasks, faults):
        self.keep_head_up()
        self.world.event("machine.connected", count=len(self.boxes))
        at_rest, began = self.descriptors(), time.monotonic()
        self.storm(tasks, faults)
        self.settle()
        found = self.check_promises()
        self.check_leaks(found)
        eventually(lambda: all(now <= then for now, then in zip(self.descriptors(), at_rest)))
        print(f"{len(found)} tasks kept every promise in {time.monotonic() - began:.0f} s")
        outcomes = collections.Counter((task["error"] or "done")[:60] for task in found.values())
        for what, count in [*self.struck.items(), *outcomes.most_common()]:
            print(f"{count:7} {what}")


def main():
    if "SOAK_INSIDE" not in os.environ:
        # The same user, with the right to make networks and disks in a namespace of its own.
        enter = ["unshare", "--map-current-user", "--keep-caps", "--net", "--mount"]
        os.execvpe(
            "unshare", [*enter, sys.executable, *sys.argv], {**os.environ, "SOAK_INSIDE": "1"}
        )
    os.environ["PATH"] += ":/usr/sbin"
    run("mount", "-t", "tmpfs", "tmpfs", "/tmp")
    seed, machines, tasks, faults = map(int, sys.argv[1:])
    try:
        Soak(seed, machines).run(tasks, faults)
    finally:
        kill(*descendants(os.getpid()))


if __name__ == "__main__":
    main()
