"""Reaching machines: host keys, ssh setups, odd shells and machines that lie."""

import json
import os
import subprocess


import pytest

from fake_resolver import FakeResolver
from helpers import eventually, new_key, run

TRANSPORTS = pytest.mark.parametrize("transport", ["libssh", "openssh"])


def assert_works(world, box, transport):
    assert (
        world.pastor("task", "run", "--wait", "--agent", "shell", "echo $HOME") == f"{box.home}\n"
    )
    assert world.json("machine", "describe", "box")["transport"].startswith(transport)


def refusal(world, box):
    error = world.event("machine.lost")["machine"]["error"]
    assert not (box.home / ".local").exists()
    return error


@TRANSPORTS
def test_an_unknown_host_key_is_refused_until_it_is_known(world, transport):
    box = world.one_machine(f'transport = "{transport}"', ssh="StrictHostKeyChecking no")
    world.known_hosts.write_text("")
    task = world.shell("true")

    assert f"host key is unknown; run `ssh -F {world.ssh_config} box`" in refusal(world, box)
    assert "host key is unknown" in world.json("queue")[0]["why"]
    world.known_hosts.write_text(box.known_host)
    run("ssh-keygen", "-H", "-f", world.known_hosts)
    assert world.finish(task)["state"] == "done"


@TRANSPORTS
def test_a_changed_host_key_is_refused(world, transport):
    box = world.one_machine(f'transport = "{transport}"')
    world.known_hosts.write_text(f"[{box.address}]:2222 {new_key(world.folder / 'old')}\n")
    error = refusal(world, box)
    assert "host key has changed" in error and "ssh-keygen -R" in error


@TRANSPORTS
def test_a_revoked_host_key_is_refused_though_it_is_also_listed(world, transport):
    box = world.one_machine(f'transport = "{transport}"')
    world.known_hosts.write_text(f"{box.known_host}@revoked * {box.host_key}\n")
    assert "host key is revoked" in refusal(world, box)


def test_a_refused_login_and_a_closed_port_say_so(world):
    box = world.one_machine()
    box.authorized_keys.write_text("")
    assert "accepted none of your keys" in refusal(world, box)

    world.pastor("serve", "stop")
    box.stop()
    assert "Connection refused" in world.json("machine", "describe", "box")["error"]


def test_a_key_that_only_the_ssh_agent_holds(world):
    box = world.one_machine()
    socket = world.folder / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            world.env["SSH_AUTH_SOCK"] = str(socket)
            run("ssh-add", world.key, env=world.env)
            world.key.unlink()
            assert_works(world, box, "libssh")
        finally:
            agent.terminate()


def test_a_jump_host_is_left_to_the_system_ssh(world):
    world.machine("jump")
    box = world.one_machine(ssh="ProxyJump jump")
    assert_works(world, box, "openssh (ProxyJump)")


def test_a_certificate_is_left_to_the_system_ssh(world):
    box = world.one_machine()
    authority = new_key(world.folder / "authority")
    run(
        "ssh-keygen",
        "-s",
        world.folder / "authority",
        "-I",
        "test",
        "-n",
        "user",
        f"{world.key}.pub",
    )
    box.authorized_keys.write_text(f"cert-authority {authority}\n")
    assert_works(world, box, "openssh")


@TRANSPORTS
def test_banners_and_noisy_rc_files_do_no_harm(world, transport):
    (world.folder / "banner").write_text("Authorised users only\n")
    box = world.one_machine(f'transport = "{transport}"', sshd=f"Banner {world.folder}/banner")
    noise = """echo '{"type":"hello"}'; echo warning >&2; printf '\\033[1mno newline'"""
    (box.home / ".bashrc").write_text(noise)
    box.add_to_login(noise)
    assert_works(world, box, transport)


def test_a_fish_login_shell_and_its_path(world):
    box = world.one_machine(ssh="User fisher")
    (box.home / ".config/fish").mkdir(parents=True)
    (box.home / ".config/fish/config.fish").write_text(
        "echo Welcome\nif status is-login\n set -x PATH ~/tools $PATH\nend\n"
    )
    (box.home / "tools").mkdir()
    (box.home / "tools/greet").symlink_to("/bin/echo")
    assert (
        world.pastor("task", "run", "--wait", "--agent", "shell", "greet $SHELL")
        == "/usr/bin/fish\n"
    )


def test_a_long_prompt_crosses_the_link_whole(world):
    world.one_machine()
    script = "wc -c <<'END'\n" + "$(not run) 🐑\n" * 250_000 + "END\n"
    assert (
        world.pastor(
            "task", "run", "--wait", "--agent", "shell", "--prompt-file", "-", input=script
        )
        == "4000000\n"
    )


def command_machine(name, *argv):
    return f'[[machine]]\nname = "{name}"\ncommand = {json.dumps(list(map(str, argv)))}\n'


def test_a_command_machine_runs_tasks_while_a_silent_one_hangs(world):
    home = world.folder / "far away"
    home.mkdir()
    world.configure(
        flock=command_machine("silent", "tail", "-f", "/dev/null")
        + command_machine("far", "env", f"HOME={home}", "sh")
    )
    world.pastor("serve")
    assert (
        world.pastor("task", "run", "--wait", "--agent", "shell", "pwd") == f"{home}/pastor-tasks\n"
    )


def test_machines_that_cannot_serve_say_why(world):
    (world.folder / "uname").write_text("#!/bin/sh\necho Darwin arm64\n")
    (world.folder / "uname").chmod(0o755)
    world.configure(
        flock=command_machine("mac", "env", f"PATH={world.folder}:/bin", "sh")
        + command_machine("absent", "no-such-program")
        + '[[machine]]\nname = "puller"\npull = true\n'
    )
    mac, absent, puller = world.json("machine", "list")["machines"]

    assert mac["channel"] == "unsupported" and "must run Linux" in mac["error"]
    assert absent["channel"] == "lost" and "no-such-program" in absent["error"]
    assert puller["channel"] == "unsupported"


def test_a_server_with_only_a_key_exchange_that_libssh_lacks_is_reached(world):
    box = world.one_machine(sshd="KexAlgorithms sntrup761x25519-sha512@openssh.com")
    assert_works(world, box, "openssh")


def test_a_host_with_an_underscore_is_reached(world):
    box = world.one_machine(ssh="HostName build_box")
    world.known_hosts.write_text(f"[build_box]:2222 {box.host_key}\n")
    with FakeResolver({"build_box": [box.address]}):
        assert_works(world, box, "openssh")


def test_a_machine_takes_one_of_the_heads_descriptors(world):
    def descriptors_with(count):
        tables = (f'[[machine]]\nname = "m{n}"\ncommand = ["sh"]\n' for n in range(count))
        world.configure(flock="".join(tables))
        world.finish(world.shell("true"))
        eventually(
            lambda: all(m["channel"] == "connected" for m in world.json("status")["machines"])
        )
        return len(os.listdir(f"/proc/{world.head_pid()}/fd"))

    few = descriptors_with(1)
    assert 8 <= descriptors_with(11) - few <= 12  # A client may be about to leave.
