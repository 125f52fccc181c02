"""A head with 10,000 machines and 50,000 running tasks: its memory, its idle CPU, and a restart.

Each machine's runner is a script that speaks the link's protocol and runs nothing. A fifth of them
are reached over SSH connections of their own, and the rest as `command` machines. An argument gives
another number of machines.
"""

import sys
import tempfile
import time
from pathlib import Path

import stand_in
from dispatch import cpu_ms
from procfs import kill, resident_mb
from world import World

MACHINES = int(sys.argv[1]) if sys.argv[1:] else 10_000
OVER_SSH, TASKS_EACH = MACHINES // 5, 5
IDLE_SECONDS = 60
# Not sh, which would read each frame a byte at a time.
RUNNER = r"""#!/usr/bin/mawk -Winteractive,exec
BEGIN {
    claims = ARGV[2]; sub(/.*\//, ENVIRON["HOME"] "/", claims); ARGC = 1
    while ((getline launch <claims) > 0) known = known "," launch
    close(claims)
    printf "{\"type\":\"hello\",\"protocol\":1,\"instance\":\"i\","
    print "\"claims\":[" substr(known, 2) "]}"
}
/"type":"ping"}$/ {
    print "{\"type\":\"pong\",\"room\":{\"disk\":99999999999,\"memory\":9999999999}}"
}
/"type":"start"}$/ && match($0, /"launch":"[^"]*"/) {
    launch = substr($0, RSTART + 9, RLENGTH - 9)
    print launch >>claims; close(claims)
    printf "{\"type\":\"report\",\"launch\":%s,", launch
    print "\"seq\":1,\"event\":{\"type\":\"started\"}}"
}
"""


def await_all(world: World, wanted: str, count: int) -> float:
    """Reads the head's log, which costs it nothing."""
    began = time.perf_counter()
    while sum(file.read_text().count(wanted) for file in world.state.glob("serve.log*")) < count:
        time.sleep(0.25)
    return time.perf_counter() - began


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    box = world.machine("box", sshd=f"MaxStartups {OVER_SSH}")
    for home in (box.home, world.home):
        stand_in.install(home, RUNNER)
    slots = f"max_agents = {TASKS_EACH}"
    tables = [f'[[machine]]\nname = "s{n}"\nssh = "box"\n{slots}\n' for n in range(OVER_SSH)]
    tables += [
        f'[[machine]]\nname = "c{n}"\ncommand = ["sh"]\n{slots}\n'
        for n in range(MACHINES - OVER_SSH)
    ]
    world.configure(flock="".join(tables))
    try:
        world.pastor("serve")
        print(f"all were connected after {await_all(world, ' is connected', MACHINES):.1f} s")
        tasks, began = MACHINES * TASKS_EACH, time.perf_counter()
        for _ in range(TASKS_EACH):
            world.pastor(
                "task", "run", "--agent", "shell", "--batch", "-", input="true\n" * MACHINES
            )
        while world.json("status")["tasks"] != {"running": tasks}:
            time.sleep(2)
        print(f"{tasks} tasks were running after {time.perf_counter() - began:.1f} s")

        while "index" in world.attempt("task", "list", "--grep", "nothing").stderr:
            time.sleep(2)
        head = world.head_pid()
        before = cpu_ms(head)
        time.sleep(IDLE_SECONDS)
        print(f"idle: {(cpu_ms(head) - before) / IDLE_SECONDS / 10:.2f}% of a core")
        print(
            f"memory: {resident_mb(head):.0f} MB, at its peak {resident_mb(head, 'VmHWM'):.0f} MB"
        )

        kill(head)
        (world.state / "serve.log").write_text("")
        began = time.perf_counter()
        world.pastor("serve")
        await_all(world, " is connected", MACHINES)
        print(f"all were back {time.perf_counter() - began:.1f} s after a restart")
        head = world.head_pid()
        print(
            f"the new head took {cpu_ms(head) / 1000:.1f} s of CPU, and {resident_mb(head):.0f} MB"
        )
        status = world.json("status")
        assert status["tasks"] == {"running": tasks}
        assert {machine["channel"] for machine in status["machines"]} == {"connected"}
    finally:
        world.attempt("serve", "stop")
        box.stop()


if __name__ == "__main__":
    main()
