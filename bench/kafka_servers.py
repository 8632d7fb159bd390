"""A real Kafka broker and a stand-in schema registry on loopback, for tests and benchmarks."""

import json
import os
import socket
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

QUIET = {"log_level": 0}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Broker:
    """One node in KRaft mode. `listener` adds one more, named SECURE, with these settings.

    `advertise` takes its address, and gives the one that it tells clients to use.
    """

    def __init__(
        self,
        folder: Path,
        listener: Mapping[str, str] | None = None,
        advertise: Callable[[str], str] = str,
    ) -> None:
        self.folder = folder
        self.address, controller, self.secure_address = (f"127.0.0.1:{free_port()}" for _ in "123")
        listeners = f"PLAINTEXT://{self.address}"
        listeners += f",SECURE://{self.secure_address}" if listener else ""
        settings = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners.replace(self.address, advertise(self.address)),
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
            "SECURE:SASL_SSL",
            "log.dirs": folder / "data",
            "log.index.size.max.bytes": 2**20,
            # Records of the tests have any timestamp.
            "log.retention.ms": -1,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            **(listener or {}),
        }
        folder.mkdir(parents=True, exist_ok=True)
        self.settings = folder / "server.properties"
        self.settings.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        prepare = ("format", "-t", "dGFybi10ZXN0LWNsdXN0ZQ", "-c", str(self.settings))
        if self.java("kafka.tools.StorageTool", *prepare).wait() != 0:
            raise RuntimeError((folder / "broker.log").read_text())
        self.start()

    def java(self, *arguments: str) -> "subprocess.Popen[bytes]":
        options = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        command = ["java", *options, "-cp", f"{os.environ['TARN_KAFKA']}/*", *arguments]
        with (self.folder / "broker.log").open("a") as log:
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self) -> None:
        self.process = self.java("kafka.Kafka", str(self.settings))
        self.admin = AdminClient(self.client_settings())
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.admin.list_topics(timeout=1).brokers:
                    return
            except KafkaException:
                continue
        self.kill()
        raise RuntimeError(f"Kafka did not start:\n{(self.folder / 'broker.log').read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def client_settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.address, **QUIET}

    def create_topics(self, names: Iterable[str], partitions: int = 1) -> None:
        """Returns once every partition has its leader."""
        wanted = set(names)
        for future in self.admin.create_topics([NewTopic(n, partitions) for n in wanted]).values():
            future.result()
        while wanted - {
            name
            for name, topic in self.admin.list_topics(timeout=60).topics.items()
            if topic.partitions and all(p.leader >= 0 for p in topic.partitions.values())
        }:
            time.sleep(0.05)


class Registry:
    """The routes that serializers and readers use. It checks no compatibility."""

    def __init__(self) -> None:
        self.schemas: list[dict[str, Any]] = []
        self.subjects: dict[str, list[int]] = {}
        self.outage = 0  # The status that every request gets, unless it is zero.
        self.authorization: str | None = None
        registry, lock = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                path = urllib.parse.urlsplit(self.path).path.split("/")[1:]
                with lock:
                    status, reply = registry.route([*map(urllib.parse.unquote, path)], body)
                if registry.authorization not in (None, self.headers.get("Authorization")):
                    status, reply = 401, {"error_code": 401}
                text = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            do_GET = do_POST = answer

            def log_message(self, *_: Any) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def register(self, subject: str, schema: dict[str, Any]) -> int:
        """Returns its id."""
        if schema not in self.schemas:
            self.schemas.append(schema)
        number = self.schemas.index(schema) + 1
        if number not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(number)
        return number

    def route(self, path: list[str], body: bytes) -> tuple[int, dict[str, Any]]:
        def version(subject: str, number: int) -> tuple[int, dict[str, Any]]:
            place = {"subject": subject, "version": self.subjects[subject].index(number) + 1}
            return 200, self.schemas[number - 1] | place | {"id": number}

        if self.outage:
            return self.outage, {"error_code": self.outage, "message": "out of order"}
        match path:
            case ["subjects", subject] | ["subjects", subject, "versions"] if body:
                return version(subject, self.register(subject, json.loads(body)))
            case ["subjects", subject, "versions", which] if subject in self.subjects:
                numbers = self.subjects[subject]
                return version(subject, numbers[-1 if which == "latest" else int(which) - 1])
            case ["schemas", "ids", number]:
                if 0 < int(number) <= len(self.schemas):
                    return 200, self.schemas[int(number) - 1]
                return 404, {"error_code": 40403, "message": "Schema not found"}
        return 404, {"error_code": 40401, "message": "Subject not found"}

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
