"""A name server on the address that the tests' resolv.conf names."""

import fcntl
import socket
import threading


class FakeResolver:
    """`names` gives each name its addresses, one for each question; the last one stays."""

    def __init__(self, names):
        self.names, self.asked = names, []
        # There is one such address for all tests, which take turns.
        self.turn = open("/tmp/resolver.lock", "w")
        fcntl.flock(self.turn, fcntl.LOCK_EX)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.53", 53))
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            query, client = self.socket.recvfrom(512)
            if not query:
                self.socket.close()
                return self.turn.close()
            end = query.index(b"\0", 12)
            labels, at = [], 12
            while at < end:
                labels.append(query[at + 1 : at + 1 + query[at]].decode())
                at += 1 + query[at]
            name, answer = ".".join(labels), b""
            addresses = self.names.get(name)
            if addresses and query[end + 1 : end + 3] == b"\0\1":
                self.asked.append(name)
                address = addresses.pop(0) if len(addresses) > 1 else addresses[0]
                answer = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(address)
            flags = b"\x81\x80" if addresses else b"\x81\x83"
            counts = b"\0\1\0" + bytes([len(answer) > 0]) + b"\0\0\0\0"
            self.socket.sendto(query[:2] + flags + counts + query[12 : end + 5] + answer, client)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.socket.sendto(b"", self.socket.getsockname())
