"""Disk images of Debian, each with its own kernel, bubblewrap and git. They are made once."""

import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "build/systems"
SUITES = {11: "bullseye", 12: "bookworm", 13: "trixie"}
BARE = "git,openssh-client,bubblewrap"
FOR_TESTS = (
    "openssh-server,python3,python3-pytest,iproute2,mount,util-linux,procps,curl,make,perl,"
    "git-lfs,strace,zsh,fish,kmod,file"
)
FOR_SERVICES = "systemd-sysv,libpam-systemd,dbus-user-session,udev,slurmctld,slurmd,slurm-client"
FOR_CLUSTER = "containerd,containernetworking-plugins,etcd-server,iproute2,mount,openssl"
MODULES = ("virtio_pci", "virtio_blk", "crc32c_generic", "ext4", "overlay", "veth")
# The initrd only mounts what a bare system has no program to.
FIRST_PROCESS = """#!/busybox sh
/busybox mount -t devtmpfs dev /dev
for module in /modules/*; do /busybox insmod $module; done
until [ -e /dev/vdb ]; do /busybox sleep 0.1; done
/busybox mount -t ext4 /dev/vda /root
/busybox mount -t ext4 -o ro /dev/vdb /root/srv
/busybox mount -t proc proc /root/proc
/busybox mount -t sysfs sys /root/sys
/busybox mount -t tmpfs -o mode=755 run /root/run
/busybox mkdir /dev/pts /dev/shm
/busybox mount -t devpts -o ptmxmode=666,gid=5,mode=620 devpts /dev/pts
/busybox mount -t tmpfs shm /dev/shm
/busybox mount --move /dev /root/dev
exec /busybox switch_root /root "$start"
"""


def run(*argv: object) -> str:
    words = [str(word) for word in argv]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def make_disk(tree: Path, disk: Path, size: str = "6G") -> None:
    draft = disk.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    run("mke2fs", "-q", "-t", "ext4", "-d", tree, draft, size)
    draft.replace(disk)


@dataclass(frozen=True)
class Debian:
    version: int
    architecture: str = "amd64"

    @property
    def folder(self) -> Path:
        return FOLDER / f"debian-{self.version}-{self.architecture}"

    def bootstrap(self, name: str, variant: str, packages: str) -> Path:
        tree = self.folder / name
        shutil.rmtree(tree, ignore_errors=True)
        tree.mkdir(parents=True)
        unneeded = [f"--dpkgopt=path-exclude=/usr/share/{part}/*" for part in ("doc", "man")]
        run(
            *("mmdebstrap", "--quiet", "--skip=check/qemu", f"--variant={variant}", *unneeded),
            *(f"--architectures={self.architecture}", f"--include={packages}"),
            # The security updates of a release that has ended are listed, but gone.
            """--setup-hook=sed -i /bullseye-security/d "$1/etc/apt/sources.list" """,
            *(SUITES[self.version], tree),
        )
        return tree

    def kernel(self, *more: str) -> tuple[Path, Path]:
        """With its initrd, which also loads the modules in `more`."""
        kernel, initrd = (self.folder / "-".join([name, *more]) for name in ("kernel", "initrd"))
        if initrd.exists():
            return kernel, initrd
        tree = self.bootstrap(
            "boot", "extract", f"linux-image-cloud-{self.architecture},busybox-static"
        )
        if not (tree / "lib/modules").exists():
            shutil.rmtree(tree / "lib", ignore_errors=True)
            (tree / "lib").symlink_to("usr/lib")
        [release] = (path.name for path in (tree / "lib/modules").iterdir())
        run("depmod", "-b", tree, release)
        modules = (*MODULES, *more)
        needed = run("modprobe", "-d", tree, "-S", release, "--show-depends", "-a", *modules)
        first = tree / "first"
        for name in ("dev", "root", "modules"):
            (first / name).mkdir(parents=True)
        for at, module in enumerate(dict.fromkeys(re.findall(r"insmod (\S+)", needed))):
            shutil.copy(module, first / "modules" / f"{at:02}-{Path(module).name}")
        for packed in first.glob("modules/*.xz"):
            run("unxz", packed)
        shutil.copy(next(tree.glob("**/bin/busybox")), first)
        (first / "init").write_text(FIRST_PROCESS)
        (first / "init").chmod(0o755)
        shutil.copy(next(tree.glob("boot/vmlinuz-*")), kernel)
        run(
            "sh",
            "-c",
            f"cd {shlex.quote(str(first))} && find . | cpio --quiet -o -H newc >../initrd",
        )
        (tree / "initrd").replace(initrd)
        shutil.rmtree(tree)
        return kernel, initrd

    def disk(self, name: str) -> Path:
        """One of "bare", "tests", "services" and "cluster"."""
        disk = self.folder / f"{name}.img"
        if disk.exists():
            return disk
        packages = {
            "bare": BARE,
            "tests": f"{BARE},{FOR_TESTS}",
            "services": f"{BARE},{FOR_TESTS},{FOR_SERVICES}",
            "cluster": f"{BARE},{FOR_CLUSTER}",
        }[name]
        if self.version == 11 and name == "tests":
            packages += ",usrmerge"  # As its installer does.
        if self.architecture == "amd64":
            tree = self.bootstrap(name, "essential", packages)
        else:
            tree = self.unpack(name, packages)
        if name == "cluster":
            packages = (f"kubernetes-{part}=1.34" for part in ("server", "node", "client"))
            prefix = ("--prefix", tree / "opt/kubernetes", "--channel", "conda-forge")
            run("micromamba", "create", "--yes", "--quiet", *prefix, *packages)
        with open(tree / "etc/passwd", "a") as users, open(tree / "etc/group", "a") as groups:
            users.write("user:*:4242:4242::/home/user:/bin/bash\n")
            groups.write("user:*:4242:\n")
        run("install", "-d", "-o", 4242, "-g", 4242, tree / "home/user")
        (tree / "etc/hostname").write_text("vm\n")
        (tree / "etc/hosts").write_text("127.0.0.1 localhost vm\n::1 localhost\n")
        for name in ("subuid", "subgid", "resolv.conf"):
            (tree / "etc" / name).write_text("")
        make_disk(tree, disk)
        shutil.rmtree(tree)
        return disk

    def unpack(self, name: str, packages: str) -> Path:
        """Installing would run programs of another architecture, so this does without."""
        names = "|".join(["mawk", *packages.split(",")])
        tree = self.bootstrap(name, "extract", f'?or(?essential,?name("^({names})$"))')
        for file in ("passwd", "group"):
            shutil.copy(tree / f"usr/share/base-passwd/{file}.master", tree / "etc" / file)
        shutil.copy(tree / "usr/share/base-files/profile", tree / "etc")
        (tree / "usr/bin/awk").symlink_to("mawk")
        for folder in ("srv", "mnt", "home", "proc", "sys", "dev", "run"):
            (tree / folder).mkdir(exist_ok=True)
        for folder in ("bin", "sbin", "lib"):
            if not (tree / folder).is_symlink():
                run(
                    "cp", "-al", "--remove-destination", f"{tree / folder}/.", tree / "usr" / folder
                )
                shutil.rmtree(tree / folder)
                (tree / folder).symlink_to(f"usr/{folder}")
        return tree
