"""Runs a program to which the kernel seems to lack some calls, named by their numbers.

without_calls.py 442,444 PROGRAM ARGUMENT…
"""

import ctypes
import os
import struct
import sys

LOAD, EQUALS, RETURN = 0x20, 0x15, 0x06
ALLOW, ENOSYS = 0x7FFF0000, 0x50026

if __name__ == "__main__":
    calls = [int(number) for number in sys.argv[1].split(",")]
    tests = [(EQUALS, len(calls) - at, 0, call) for at, call in enumerate(calls)]
    steps = [(LOAD, 0, 0, 0), *tests, (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, ENOSYS)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc = ctypes.CDLL(None)
    libc.prctl(38, int(os.geteuid() != 0), 0, 0, 0)
    assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
    os.execvp(sys.argv[2], sys.argv[2:])
