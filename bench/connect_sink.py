"""A Kafka Connect worker that runs Iceberg's sink, with a JDBC catalog in SQLite."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyiceberg.catalog.sql import SqlCatalog

from bench import usage
from bench.harness import CORES
from bench.kafka_servers import Broker, Registry, free_port

# The defaults of Kafka's connect-standalone.sh, connect-distributed.sh and kafka-run-class.sh.
HEAP = ("-Xms256M", "-Xmx2G")
TUNING = (
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:MaxInlineLevel=15",
)
# A compiler thread that exits would take the record of its CPU time with it.
MEASURING = ("-XX:-UseDynamicNumberOfCompilerThreads",)
CATALOG = "iceberg"


def version_of(artifact: str) -> str:
    (jar,) = Path(os.environ["TARN_CONNECT"]).glob(f"{artifact}-[0-9]*.jar")
    return jar.stem.removeprefix(f"{artifact}-")


class Worker:
    """Standalone, which spares it a cluster's coordination."""

    def __init__(self, folder: Path, broker: Broker, registry: Registry) -> None:
        folder.mkdir()
        self.folder, self.broker, self.port = folder, broker, free_port()
        self.catalog = SqlCatalog(
            CATALOG, uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}"
        )
        settings = {
            "bootstrap.servers": broker.address,
            "listeners": f"http://127.0.0.1:{self.port}",
            "offset.storage.file.filename": folder / "offsets",
            # A task with nothing to read answers the call to commit only this often.
            "offset.flush.interval.ms": 1000,
            "plugin.discovery": "service_load",
            "key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
            "value.converter": "AvroConverter",
            "value.converter.schema.registry.url": registry.url,
        }
        properties = folder / "worker.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        jars, classes = f"{os.environ['TARN_CONNECT']}/*", folder / "classes"
        source = Path(__file__).with_name("connect") / "AvroConverter.java"
        subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", classes, source], check=True)
        java = ["java", *HEAP, *TUNING, *MEASURING, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        main = ["-cp", f"{classes}:{jars}", "org.apache.kafka.connect.cli.ConnectStandalone"]
        with (folder / "worker.log").open("w") as log:
            self.process = subprocess.Popen([*java, *main, properties], stdout=log, stderr=log)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def cpu_seconds(self) -> float:
        """Without the JIT compilers, which a worker that has run for days hardly needs."""
        pid = self.process.pid
        return usage.cpu_seconds(pid) - usage.thread_cpu_seconds(pid, "CompilerThre")

    def log(self) -> str:
        return (self.folder / "worker.log").read_text()[-5000:]

    def call(self, method: str, path: str, document: object = None) -> Any:
        body = None if document is None else json.dumps(document)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            text = reply.read().decode()
        if reply.status >= 300:
            raise ConnectionError(f"{method} {path}: {reply.status} {text}")
        return json.loads(text or "null")

    def wait_until(self, is_done: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(ConnectionError):
                if is_done():
                    return
            time.sleep(0.05)
        sys.exit(f"Kafka Connect did not start:\n{self.log()}")

    def start_sink(self, topic: str, table: str, commit_seconds: int) -> None:
        """Returns once its tasks run, one for each core. It is named after its table."""
        control = f"control-{table}"
        self.broker.create_topics([control])
        settings = {
            "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector",
            "tasks.max": CORES,
            "topics": topic,
            "iceberg.tables": table,
            "iceberg.control.topic": control,
            "iceberg.control.commit.interval-ms": commit_seconds * 1000,
            "iceberg.kafka.bootstrap.servers": self.broker.address,
            "iceberg.catalog": CATALOG,
            "iceberg.catalog.type": "jdbc",
            "iceberg.catalog.uri": f"jdbc:sqlite:{self.folder}/catalog.db?busy_timeout=60000",
            "iceberg.catalog.warehouse": f"file://{self.folder}",
            # The default file system would also write a checksum file beside each file.
            "iceberg.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
        }

        def is_running() -> bool:
            tasks = self.call("GET", f"/connectors/{table}/status")["tasks"]
            return [task["state"] for task in tasks] == ["RUNNING"] * CORES

        self.wait_until(lambda: self.call("GET", "/health"))
        self.call("PUT", f"/connectors/{table}/config", settings)
        self.wait_until(is_running)

    def stop_sink(self, table: str) -> None:
        self.call("DELETE", f"/connectors/{table}")
