"""Boots one of the images under QEMU, with the checkout and the tarball on a second disk."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from images import FOLDER, Debian, make_disk, run

ROOT = FOLDER.parents[1]
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


def checkout_disk(architecture: str) -> Path:
    [tarball] = ROOT.glob(f"build/packages/*-{MACHINES[architecture]}.tar.gz")
    disk = FOLDER / f"checkout-{architecture}.img"
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        tree = Path(folder)
        for name in ("tests", "scripts", "examples", "docs", "profiles"):
            shutil.copytree(ROOT / name, tree / name)
        shutil.copy(ROOT / "setup.cfg", tree)
        shutil.copy(tarball, tree / "pastor.tar.gz")
        (tree / "build/bin").mkdir(parents=True)
        programs = ("--wildcards", "--strip-components=3", "*/lib/pastor/*")
        run("tar", "-xf", tarball, "-C", tree / "build/bin", *programs)
        tree.chmod(0o755)
        make_disk(tree, disk, "400M")
    return disk


def boot(system: Debian, root: Path, arguments: str, log: Path, is_kept: bool = False) -> str:
    """Returns what its console showed. It has no network. KVM=1 uses the real CPU."""
    machine = MACHINES[system.architecture]
    kernel, initrd = system.kernel()
    is_arm = machine == "aarch64"
    cpu = ["-cpu", "cortex-a72" if is_arm else "Nehalem"]
    if os.environ.get("KVM") and machine == platform.machine():
        cpu = ["-enable-kvm", "-cpu", "host"]
    console = "ttyAMA0" if is_arm else "ttyS0"
    checkout = FOLDER / f"checkout-{system.architecture}.img"
    command = [
        *(f"qemu-system-{machine}", "-machine", "virt" if is_arm else "q35", *cpu, "-m", "2G"),
        *("-display", "none", "-serial", f"file:{log}", "-no-reboot", "-nic", "none"),
        *("-kernel", str(kernel), "-initrd", str(initrd)),
        *("-drive", f"file={root},if=virtio,format=raw,snapshot={'off' if is_kept else 'on'}"),
        *("-drive", f"file={checkout},if=virtio,format=raw,readonly=on"),
        *("-append", f"console={console} quiet panic=-1 mitigations=off {arguments}"),
    ]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, timeout=4 * 3600)
    return log.read_text(errors="replace").replace("\r", "")
