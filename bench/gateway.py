"""What the gateway adds to a reply's first byte, and the memory that 200 streams take.

One task on an SSH machine sends the same request by turns: straight to the provider, through a port
that `ssh -R` forwards, and through the gateway. The second is what SSH alone costs.
Each request opens a connection of its own. The provider answers at once.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

RUNS = 200
STREAMS = 200
FORWARDED_PORT = 18080
# An agent does not ask while the head books its last reply.
REST_SECONDS = 0.01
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
    urls = (direct, f"http://127.0.0.1:{FORWARDED_PORT}", gateway)
    print(f"{'request':>10}{'direct':>10}{'ssh adds':>12}{'the gateway adds':>18}")
    for size in SIZES_KB:
        data = request("fast", size)
        times: dict[str, list[float]] = {url: [] for url in urls}
        for _ in range(RUNS):
            for url in urls:
                times[url].append(await first_byte_ms(url, data))
                await asyncio.sleep(REST_SECONDS)
        plain, by_ssh, by_gateway = (statistics.median(times[url]) for url in urls)
        print(f"{size:7} kB{plain:7.2f} ms{by_ssh - plain:9.2f} ms{by_gateway - plain:15.2f} ms")


def main() -> None:
    from procfs import processes, resident_mb
    from world import World

    provider = Provider()
    world = World(Path(tempfile.mkdtemp(dir=Path.home())))
    box = world.one_machine(
        pastor=f"""
        [defaults]
        budget = 100000  # Or the streams would wait for one another.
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

    forward = f"{FORWARDED_PORT}:{urlsplit(provider.url).netloc}"
    # With a command, ssh turns off Nagle's algorithm only for a terminal.
    ssh = ["ssh", "-F", str(world.ssh_config), "-tt", "-R", forward, "box", "echo ready; cat"]
    tunnel = subprocess.Popen(ssh, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    world.children.append(tunnel)
    assert tunnel.stdout and b"ready" in tunnel.stdout.readline()
    task = start("first-byte")
    assert world.finish(task)["state"] == "done"
    print(f"\nmedian time to the first byte, of {RUNS}\n{world.read(task)}", end="")
    world.close()


if __name__ == "__main__":
    asyncio.run(client(*sys.argv[1:])) if sys.argv[1:] else main()
