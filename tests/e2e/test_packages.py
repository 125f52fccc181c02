"""pastor as it is installed, outside the checkout. `scripts/package` makes the packages."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from agents import write
from helpers import new_certificate, run
from json_server import JsonServer
from procfs import process_file
from terminal import Terminal
from world import ROOT

PACKAGES = ROOT / "build/packages"
QEMU = os.environ.get("QEMU", "")
pytestmark = pytest.mark.skipif(not PACKAGES.exists(), reason="scripts/package has not been run")


def from_deb(folder):
    (package,) = PACKAGES.glob("*.deb")
    assert "libssh-4" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def from_tarball(folder):
    folder.mkdir(exist_ok=True)
    run(
        "tar",
        "-xf",
        *PACKAGES.glob(f"*-{platform.machine()}.tar.gz"),
        "--strip-components=1",
        "-C",
        folder,
    )
    return folder


def from_clone(folder):
    if not os.environ.get("CLONE_PREFIX"):
        pytest.skip("a second build takes minutes; set WITH_CLONE=1")
    return Path(shutil.copytree(os.environ["CLONE_PREFIX"], folder, symlinks=True))


def install(world, source):
    prefix = source(world.folder / "installed")
    world.program = prefix / "bin/pastor"
    return prefix


@pytest.mark.parametrize("source", [from_deb, from_tarball, from_clone])
def test_a_first_task_takes_three_commands(world, source):
    prefix = install(world, source)
    box = world.machine("server-1")
    box.install_claude(world.model)
    world.model.script([{"text": "Hello from the new machine."}])
    world.known_hosts.write_text("")
    # Each test has an ssh config of its own, in place of the user's.
    write(world.home / "bin/ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F {world.ssh_config} "$@"')
    (world.home / "bin/ssh").chmod(0o755)
    terminal = Terminal(world, rows=60, PATH=f"{prefix}/bin:{world.home}/bin:/usr/bin:/bin")

    terminal.type("pastor init")
    terminal.type("pastor machine add server-1 user@server-1")
    terminal.shows("Trust it?")
    terminal.type("y")
    terminal.shows("Try it:")
    terminal.type("pastor task run --wait 'Say hello'; echo exit $?")
    assert "Hello from the new machine." in terminal.shows("exit 0")

    assert world.task(1)["machine"] == "server-1"
    assert process_file(world.head_pid(), "cmdline").startswith(f"{prefix}/lib/pastor/")
    for extra in (
        "man/man1/pastor-task.1.gz",
        "zsh/vendor-completions/_pastor",
        "pastor/schemas/job.json",
    ):
        assert (prefix / "share" / extra).exists()


def test_the_tarball_needs_no_library_beyond_glibc_2_31(world):
    for program in install(world, from_tarball).glob("lib/pastor/pastor*"):
        needs = run("readelf", "--dynamic", "--version-info", program)
        libraries = re.findall(r"Shared library: \[(\w+)", needs)
        assert set(libraries) <= {"libc", "libm", "libpthread", "libdl", "ld"}, program
        assert all(int(minor) <= 31 for minor in re.findall(r"GLIBC_2\.(\d+)", needs)), program


def test_the_tarball_looks_up_names_certificates_and_time_zones(world):
    install(world, from_tarball)
    store, key = world.folder / "certs", world.folder / "key.pem"
    store.mkdir()
    tls = new_certificate("localhost", store / "ca.pem", key)
    run("openssl", "rehash", store)
    with JsonServer() as server:
        server.server.socket = tls.wrap_socket(server.server.socket, server_side=True)
        world.configure(f'[notify.hook]\nwebhook = "https://localhost:{server.server.server_port}"')
        assert "certificate" in world.attempt("notify", "test").stderr and server.log == []
        world.pastor("serve", "stop")
        script = f"mount --bind {store} /etc/ssl/certs && {world.program} notify test"
        run(*"unshare --map-current-user --keep-caps --mount sh -c".split(), script, env=world.env)
        assert server.log

    schedule = 'cron = "0 12 * * *"\ntimezone = "Asia/Kolkata"'
    world.job("noon", {"use": "clock"}, {"agent": "shell", "prompt": "true"}, schedule)
    assert "T06:30:00Z" in world.pastor("job", "describe", "noon", "--json")


def test_a_head_that_cannot_start_says_why(world):
    head = install(world, from_deb) / "lib/pastor/pastor-head"
    head.write_bytes(head.read_bytes().replace(b"libdate-tz.so", b"libabsent0.so"))
    for command in (["serve"], ["task", "list"], ["config", "check"]):
        failed = world.attempt(*command)
        assert failed.returncode == 1 and "libabsent0.so" in failed.stderr, command


# In a user namespace of its own, where the kernel hands arm64 programs to qemu.
EMULATED_PI = r"""
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc || exit
elf='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
printf %s ":arm64:M::$elf:$mask:$2:" > /proc/sys/fs/binfmt_misc/register
HOME=$1 PATH=$1/bin:$PATH exec sh
"""


@pytest.mark.skipif(not os.path.exists(QEMU), reason="a cross build takes minutes; set WITH_ARM=1")
def test_an_arm64_machine_runs_a_task_with_its_own_runner(world):
    prefix = install(world, from_tarball)
    if not (prefix / "lib/pastor/pastor-runner-aarch64").exists():
        pytest.skip("a cross build takes minutes; set WITH_ARM=1")
    pi = world.folder / "pi"
    write(pi / "bin/uname", "#!/bin/sh\necho Linux aarch64")
    (pi / "bin/uname").chmod(0o755)
    command = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        EMULATED_PI,
        "sh",
        str(pi),
        QEMU,
    ]
    if subprocess.run(command, stdin=subprocess.DEVNULL).returncode != 0:
        pytest.skip("binfmt_misc in a user namespace needs Linux 6.7")
    world.configure(flock=f'[[machine]]\nname = "pi"\ncommand = {json.dumps(command)}')

    task = world.finish(
        world.shell("file -L $(command -v pastor); pastor task done --summary done")
    )
    assert task["error"] is None
    assert "ARM aarch64" in world.read(task["id"]) and task["summary"]["source"] == "agent"

    world.pastor("serve", "stop")
    (prefix / "lib/pastor/pastor-runner-aarch64").unlink()
    assert "a runner only for x86_64" in world.json("machine", "describe", "pi")["error"]


def test_an_upgrade_leaves_tasks_running(world):
    prefix = install(world, from_tarball)
    box = world.one_machine()
    gate = world.gate()
    task = world.shell(f"echo before; {gate.wait}; pastor task done --summary done; echo after")
    world.output(task, "before")
    keepers = box.keepers()

    shutil.rmtree(prefix)
    from_tarball(prefix)
    with open(prefix / "lib/pastor/pastor-runner", "ab") as runner:
        runner.write(b"a later build")
    assert world.finish(world.shell("true"))["state"] == "done", "the old head serves on"
    world.pastor("serve", "stop")
    assert world.finish(world.shell("true"))["state"] == "done"

    assert len(list(box.home.glob(".local/state/pastor/runner/bin/*"))) == 2
    assert set(keepers) <= set(box.keepers())
    gate.open()
    assert world.finish(task)["summary"]["source"] == "agent"
    assert world.read(task) == "before\nDONE\nafter\n"
