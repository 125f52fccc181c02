"""A person's terminal: a real tmux, whose screen a test can read."""

import itertools
import os
import shlex

from helpers import eventually, run
from world import PASTOR

_numbers = itertools.count()


class Terminal:
    def __init__(self, world, columns=100, rows=30, **variables):
        """Its shell has `pastor` on the PATH, and the prompt "$ "."""
        self.socket = f"/tmp/tmux-{os.getpid()}-{next(_numbers)}"
        env = {**world.env, "PATH": f"{PASTOR.parent}:{world.env['PATH']}", "LANG": "C.UTF-8"}
        settings = [f"{name}={value}" for name, value in {**env, "PS1": "$ ", **variables}.items()]
        shell = shlex.join(["env", "TERM=tmux-256color", *settings, "bash", "--norc"])
        self.tmux("-u", "new-session", "-d", "-x", columns, "-y", rows, "-c", world.home, shell)
        self.tmux("set", "status", "off", ";", "set", "-s", "set-clipboard", "on")
        self.resize(columns, rows)
        world.closers.append(lambda: self.tmux("kill-server"))
        self.shows("$")

    def tmux(self, *arguments):
        return run("tmux", "-S", self.socket, "-f", "/dev/null", *arguments)

    def resize(self, columns, rows):
        """Returns once tmux has told the terminal, which it may put off."""
        self.tmux("resize-window", "-x", columns, "-y", rows)
        eventually(lambda: self.size() == (columns, rows))

    def size(self):
        device = self.tmux("display-message", "-p", "#{pane_tty}").strip()
        rows, columns = run("stty", "-F", device, "size").split()
        return int(columns), int(rows)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def shows(self, text, *flags):
        """Waits for it, and returns the screen. The flags are those of `capture-pane`."""
        try:
            return eventually(lambda: text in (screen := self.screen(*flags)) and screen)
        except AssertionError:
            raise AssertionError(f"{text!r} never showed:\n{self.screen()}") from None
