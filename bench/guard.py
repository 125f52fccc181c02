"""What the guard adds to one program start, and to builds.

Each piece of work runs as a task with no restrictions and as one under `develop`, in the order
A B B A so that drift cancels. It times itself from inside. The guarded times include the keeper's
and the head's work on the audit trail, which share the same cores.
"""

import statistics
import tempfile
from pathlib import Path

from helpers import run
from world import ROOT, World

STARTS = 1000
START_LOOP = f"""
import os, statistics, time
times = []
for _ in range({STARTS}):
    began = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true", "an", "argument"], os.environ), 0)
    times.append(time.perf_counter() - began)
print(statistics.mean(times))
"""
CONFIGURE_AC = """
AC_INIT([app], [1])
AC_PROG_CC
AC_CHECK_HEADERS([fcntl.h limits.h netdb.h poll.h pthread.h signal.h syslog.h termios.h wchar.h])
AC_CHECK_FUNCS([dup2 fork getcwd gettimeofday memmove mkdir realpath select socket strdup strtol])
AC_OUTPUT
"""


def timed(command: str) -> str:
    return (
        f"began=$(date +%s.%N); ({command}) >/dev/null 2>&1 || exit\n"
        'awk "BEGIN { print $(date +%s.%N) - $began }"'
    )


def compare(world: World, script: str, pairs: int) -> tuple[float, float, int]:
    """The median seconds without and with the guard, and how many programs one run starts."""
    seconds: dict[bool, list[float]] = {False: [], True: []}
    starts = 0
    for guarded in [False, True, True, False] * (pairs // 2):
        task = world.shell(script, *(["--profile", "develop"] if guarded else []))
        world.background("task", "wait", task).wait()
        if world.task(task)["state"] != "done":
            raise RuntimeError(world.read(task))
        seconds[guarded].append(float(world.read(task)))
        if guarded:
            starts = world.pastor("audit", "--task", task, "--json").count('"kind":"program"')
    return statistics.median(seconds[False]), statistics.median(seconds[True]), starts


def main() -> None:
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    try:
        folder = world.one_machine().home / "pastor-tasks"
        folder.mkdir()
        (folder / "starts.py").write_text(START_LOOP)
        (folder / "configure.ac").write_text(CONFIGURE_AC)
        run("autoconf", cwd=folder)

        free, guarded, _ = compare(world, "python3 starts.py", 30)
        print(f"one program start: {free * 1e6:.0f} µs, and {(guarded - free) * 1e6:.0f} µs more")

        target = f"cmake -S {ROOT} -B out -G Ninja && ninja -C out -j2 hot"
        for name, command, pairs in (
            ("./configure", "./configure", 16),
            ("a small build, by CMake and Ninja", f"rm -rf out && {target}", 4),
        ):
            free, guarded, starts = compare(world, timed(command), pairs)
            print(f"{name}: {free:.2f} s, {starts} starts, {guarded / free - 1:+.1%} guarded")
    finally:
        world.close()


if __name__ == "__main__":
    main()
