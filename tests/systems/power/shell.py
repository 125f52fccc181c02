"""A POSIX shell at the other end of a socket: in the VM, or outside it."""

import shlex
import socket
import subprocess
from pathlib import Path

TIMEOUT = 900


class PowerLost(Exception):
    """It holds what the command had printed by then."""


class Shell:
    END = "the command ended with"

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(TIMEOUT)
        self.connection, self.lines = connection, connection.makefile(errors="replace")

    def attempt(self, command: str) -> tuple[bool, str]:
        """Whether it succeeded, and all that it printed."""
        printed = ""
        try:
            script = f'{{ {command}\n}} </dev/null 2>&1; echo "{self.END} $?"\n'
            self.connection.sendall(script.encode())
            for line in self.lines:
                text, has_ended, code = line.partition(self.END)
                printed += text
                if has_ended and code.endswith("\n"):
                    return int(code) == 0, printed
        except ConnectionError:
            pass
        raise PowerLost(printed)

    def run(self, command: str) -> str:
        has_worked, printed = self.attempt(command)
        if not has_worked:
            raise RuntimeError(f"`{command:.200}` failed: {printed}")
        return printed

    def write(self, path: str, text: str) -> None:
        self.run(f'mkdir -p "$(dirname {path})" && printf %s {shlex.quote(text)} >{path}')


def serve_shell(connection: socket.socket, home: Path, programs: Path) -> subprocess.Popen[bytes]:
    """Runs a shell of this computer on the socket, and gives the socket away."""
    environment = {"HOME": str(home), "PATH": f"{programs}:/usr/bin:/bin", "SHELL": "/bin/sh"}
    with connection:
        end = connection.fileno()
        return subprocess.Popen(["sh"], stdin=end, stdout=end, cwd=home, env=environment)
