"""The head's way to the machine in the VM: relay.py SOCKET DROP

It waits for the VM, so that the head does not back off while that boots. Once the file DROP exists,
nothing more from the machine arrives, as when its last packets die with it.
"""

import os
import socket
import sys
import threading
import time
from contextlib import suppress


def connect(path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    while connection.connect_ex(path) != 0:
        time.sleep(0.05)
    return connection


def send_input(machine: socket.socket) -> None:
    with suppress(ConnectionError):
        while data := os.read(0, 1 << 16):
            machine.sendall(data)
    os._exit(0)


def main() -> None:
    machine, is_dropping = connect(sys.argv[1]), False
    threading.Thread(target=send_input, args=[machine], daemon=True).start()
    with suppress(ConnectionError):
        while data := machine.recv(1 << 16):
            is_dropping = is_dropping or os.path.exists(sys.argv[2])
            if not is_dropping:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
