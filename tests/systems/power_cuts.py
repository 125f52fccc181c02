"""Makes the disks for power/cuts.py, with the programs of build/bin, and runs it in isolation."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from images import FOLDER, Debian, make_disk, run
from vm import ROOT

# fsync, fdatasync, sync_file_range and syncfs on x86-64. The test's own `sync` still works.
SYNC_CALLS = (74, 75, 277, 306)
LOAD, EQUALS, RETURN = 0x20, 0x15, 0x06
ALLOW, PRETEND = 0x7FFF0000, 0x50000


def no_sync_filter() -> bytes:
    """For seccomp. Those calls succeed, and do nothing."""
    tests = [(EQUALS, len(SYNC_CALLS) - at, 0, call) for at, call in enumerate(SYNC_CALLS)]
    steps = [(LOAD, 0, 0, 0), *tests, (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, PRETEND)]
    return b"".join(struct.pack("HBBI", *step) for step in steps)


def make_programs_disk(disk: Path) -> None:
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        tree = Path(folder)
        shutil.copytree(ROOT / "tests/systems/guest", tree / "tests/systems/guest")
        shutil.copytree(ROOT / "build/bin", tree / "bin")
        # The bare system lacks the head's libraries. Its libc has to match its own loader.
        (tree / "lib").mkdir()
        for name, path in re.findall(r"(\S+) => (/\S+)", run("ldd", tree / "bin/pastor-head")):
            if name not in ("libc.so.6", "libm.so.6", "libresolv.so.2"):
                shutil.copy(path, tree / "lib" / name)
        (tree / "no-sync.bpf").write_bytes(no_sync_filter())
        tree.chmod(0o755)
        make_disk(tree, disk, "2G")


def try_power_cuts(side: str, seed: int, count: int, has_sync: bool) -> bool:
    """Without sync, the test passes only if it finds a promise broken."""
    debian, folder = Debian(12), FOLDER / ("power" if has_sync else "power-no-sync") / side
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, file in zip(("kernel", "initrd"), debian.kernel("virtio_console")):
        shutil.copyfile(file, folder / name)
    make_programs_disk(folder / "programs.img")
    run("cp", "--sparse=always", debian.disk("bare"), folder / "root.img")
    run("chown", "-R", "4242:4242", folder)  # The user of scripts/isolated.
    print(f"Cutting the power of the {side}, with seed {seed}; see {folder}", flush=True)
    command = [
        *(ROOT / "scripts/isolated", "env", f"KVM={os.environ.get('KVM', '')}", "python3"),
        *("tests/systems/power/cuts.py", "/mnt" / folder.relative_to(ROOT), seed, count),
        "sync" if has_sync else "no-sync",
    ]
    said = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True).stdout
    print(said, end="", flush=True)
    return said.endswith("= all held\n" if has_sync else " broken\n")
