"""A closed-loop HTTP load on loopback: each connection sends a request once the last is answered.

It works on raw sockets because an HTTP library costs more per request than the server under test.
"""

import re
import select
import socket
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass

# Yields requests, and is sent the body of each reply.
type Script = Generator[bytes, bytes]

CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
STALL_SECONDS = 120


@dataclass(frozen=True)
class Load:
    seconds: float
    latencies: list[float]
    generator_seconds: float

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def milliseconds(self, quantile: float) -> float:
        return 1000 * sorted(self.latencies)[int(quantile * (len(self.latencies) - 1))]


class Connection:
    def __init__(self, port: int, script: Script) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.script = script
        self.received = b""
        self.sent_at = 0.0

    def send(self, request: bytes) -> None:
        self.received = b""
        self.sent_at = time.perf_counter()
        self.socket.sendall(request)

    def receive(self) -> bytes | None:
        """The reply's body once all of it has come. Any status but 200 is an error."""
        # Under malloc's threshold for mapping fresh pages.
        data = self.socket.recv(120_000)
        if not data:
            raise ConnectionError("the server hung up")
        self.received = reply = self.received + data
        start = reply.find(b"\r\n\r\n") + 4
        if start < 4:
            return None
        if length := CONTENT_LENGTH.search(reply, 0, start):
            body = reply[start:] if len(reply) == start + int(length[1]) else None
        else:
            body = join_chunks(reply, start)
        if body is not None and not reply.startswith(b"HTTP/1.1 200"):
            raise ConnectionError(reply[:2000].decode(errors="replace"))
        return body


def join_chunks(reply: bytes, start: int) -> bytes | None:
    if not reply.endswith(b"\r\n0\r\n\r\n"):
        return None
    chunks = []
    while size := int(reply[start : (end := reply.index(b"\r\n", start))], 16):
        chunks.append(reply[end + 2 : end + 2 + size])
        start = end + size + 4
    return b"".join(chunks)


def run(port: int, scripts: Sequence[Script], seconds: float = 600) -> Load:
    """Runs each script on a connection of its own, until it ends or the time is up."""
    connections = {c.socket.fileno(): c for c in (Connection(port, script) for script in scripts)}
    latencies = []
    start, cpu_start = time.perf_counter(), time.process_time()
    with select.epoll() as poller:
        for descriptor, connection in connections.items():
            poller.register(descriptor, select.EPOLLIN)
            connection.send(next(connection.script))
        while connections:
            if not (events := poller.poll(STALL_SECONDS)):
                raise TimeoutError("the server stopped answering")
            for descriptor, _ in events:
                connection = connections[descriptor]
                if (body := connection.receive()) is None:
                    continue
                now = time.perf_counter()
                latencies.append(now - connection.sent_at)
                try:
                    request = connection.script.send(body)
                except StopIteration:
                    request = None
                if request and now < start + seconds:
                    connection.send(request)
                else:
                    connections.pop(descriptor).socket.close()
    return Load(time.perf_counter() - start, latencies, time.process_time() - cpu_start)
