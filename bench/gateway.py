"""What the gateway adds to a reply's first byte, and the memory that 200 streams take.

The same client runs twice in one task on an SSH machine: straight to the provider, and through the
gateway. Each request opens a connection of its own. The provider answers at once.
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

RUNS = 200
STREAMS = 200
SIZES_KB = (1, 100, 1000)
EVENT = b'data: {"choices":[{"delta":{"content":"some words"}}]}\n\n'
LAST = b'data: {"usage":{"prompt_tokens":100,"completion_tokens":10}}\n\ndata: [DONE]\n\n'


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


class Provider:
    """Streams one event; or for the model "slow" twenty a second, until it is told to end."""

    def __init__(self) -> None:
        self.all_open, self.may_end = threading.Event(), threading.Event()
        self.open = 0
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", backlog=512))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
                    b"transfer-encoding: chunked\r\n\r\n" + chunk(EVENT)
                )
                if b'"slow"' in body[:40]:
                    await self.keep_streaming(writer)
                writer.write(chunk(LAST) + chunk(b""))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def keep_streaming(self, writer: asyncio.StreamWriter) -> None:
        self.open += 1
        if self.open == STREAMS:
            self.all_open.set()
        while not self.may_end.is_set():
            writer.write(chunk(EVENT))
            await asyncio.sleep(0.05)


def request(model: str, size_kb: int) -> bytes:
    messages = [{"role": "user", "content": "A line of a conversation.\n" * 36}] * size_kb
    body = json.dumps(
        {
            "model": model,
            "stream": True,
            "stream_options": {"include_usage": True},
            "messages": messages,
        }
    )
    token = os.environ["OPENAI_API_KEY"]
    headers = f"Host: h\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
    return f"POST /v1/chat/completions HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()


async def first_byte_ms(url: str, data: bytes) -> float:
    began = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port, limit=1 << 24)
    writer.write(data)
    await reader.readuntil(b"data:")
    took = (time.perf_counter() - began) * 1000
    await reader.readuntil(b"[DONE]")
    writer.close()
    return took


async def client(job: str, direct: str) -> None:
    """Runs inside the task."""
    gateway = os.environ["OPENAI_BASE_URL"]
    if job == "streams":
        await asyncio.gather(
            *(first_byte_ms(gateway, request("slow", 100)) for _ in range(STREAMS))
        )
        return
    print(f"{'request':>10}{'direct':>10}{'gateway':>10}{'added':>10}")
    for size in SIZES_KB:
        data, medians = request("fast", size), []
        for url in (direct, gateway):
            times = []
            for _ in range(RUNS):
                times.append(await first_byte_ms(url, data))
                await asyncio.sleep(
                    0.01
                )  # An agent does not ask while the head books its last reply.
            medians.append(statistics.median(times))
        print(
            f"{size:7} kB{medians[0]:7.2f} ms{medians[1]:7.2f} ms{medians[1] - medians[0]:7.2f} ms"
        )


def main() -> None:
    from procfs import processes, resident_mb
    from world import World

    provider = Provider()
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    box = world.one_machine(
        pastor=f"""
        [providers.up]
        api = "openai"
        base_url = "{provider.url}"
        [agents.client]
        kind = "shell"
        provider = "up"
        """
    )

    def start(job: str) -> int:
        return int(
            world.start(
                f"python3 {Path(__file__).resolve()} {job} {provider.url}", "--agent", "client"
            )
        )

    task = start("streams")
    assert provider.all_open.wait(60)
    time.sleep(5)
    [keeper], [link] = box.keepers(), processes("pastor-runner\0link\0", box.home)
    print(f"peak RSS with {STREAMS} streams, each of a 100 kB request and 20 events a second")
    for name, pid in (("head", world.head_pid()), ("link", link), ("keeper", keeper)):
        print(f"{name:10}{resident_mb(pid, 'VmHWM'):7.1f} MB")
    provider.may_end.set()
    assert world.finish(task)["usage"]["turns"] == STREAMS

    task = start("first-byte")
    assert world.finish(task)["state"] == "done"
    print(f"\nmedian time to the first byte, of {RUNS}\n{world.read(task)}", end="")
    world.close()


if __name__ == "__main__":
    asyncio.run(client(*sys.argv[1:])) if sys.argv[1:] else main()
