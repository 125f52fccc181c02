"""A login shell to which Linux looks older: Landlock has version 2, as in 6.1, and a seccomp
listener cannot wait past signals, as before 5.19.

A filter cannot give a call a positive result, and a listener would take the guard's place. So this
traces the login, and is stopped only at Landlock's question. x86-64 only.
"""

import ctypes
import os
import signal
import struct

CONT, POKEUSER, SEIZE = 7, 6, 0x4206
FOLLOW_FORKS_AND_FILTER = 0x2 | 0x4 | 0x8 | 0x80
AT_FILTER, RESULT, CALL = 7, 10 * 8, 15 * 8
LOAD, EQUALS, HAS, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, TRACE, EINVAL = 0x7FFF0000, 0x7FF00000, 0x50016
STEPS = [
    (LOAD, 0, 0, 0),
    (EQUALS, 0, 3, 444),  # landlock_create_ruleset, with its flag for the version
    (LOAD, 0, 0, 32),
    (EQUALS, 0, 5, 1),
    (RETURN, 0, 0, TRACE),
    (EQUALS, 0, 3, 317),  # seccomp, with WAIT_KILLABLE_RECV
    (LOAD, 0, 0, 24),
    (HAS, 0, 1, 1 << 5),
    (RETURN, 0, 0, EINVAL),
    (RETURN, 0, 0, ALLOW),
]
libc = ctypes.CDLL(None)
libc.ptrace.argtypes = [ctypes.c_long] * 4


def log_in(traced):
    os.read(traced, 1)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in STEPS))
    libc.prctl(38, 1, 0, 0, 0)
    assert libc.prctl(22, 2, struct.pack("HP", len(STEPS), ctypes.addressof(code))) == 0
    os.execv("/bin/sh", ["sh"])


def trace():
    while True:
        try:
            pid, status = os.waitpid(-1, 0x40000000)  # __WALL
        except ChildProcessError:
            return
        event = status >> 16
        if os.WIFSTOPPED(status):
            if event == AT_FILTER:
                libc.ptrace(POKEUSER, pid, CALL, -1)
                libc.ptrace(POKEUSER, pid, RESULT, 2)
            libc.ptrace(CONT, pid, 0, 0 if event else os.WSTOPSIG(status))


if __name__ == "__main__":
    traced, tell = os.pipe()
    if (login := os.fork()) == 0:
        log_in(traced)
    assert libc.ptrace(SEIZE, login, 0, FOLLOW_FORKS_AND_FILTER) == 0
    os.write(tell, b"!")
    os.closerange(0, 3)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    trace()
