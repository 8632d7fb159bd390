"""Kafka topics into tables: one beside Iceberg's Kafka Connect sink, then a thousand at once."""

import contextlib
import json
import os

# Before pyarrow, which would load the system's C++ library; SQLite's ICU needs the environment's.
import sqlite3  # noqa: F401
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pyiceberg.catalog import Catalog
from pyiceberg.catalog.rest import RestCatalog

from bench import connect_sink, harness, usage
from bench.catalog import Server
from bench.harness import CORES, MIB, ZSTD_LEVEL, Tarn, Verdict, progress
from bench.kafka_servers import Broker, Registry
from bench.orders import FIELDS, TABLE_PROPERTIES, Orders, data_files, wait_for_rows

RECORDS = 3_000_000
PARTITIONS = 6
TOPICS = 1000
RECORDS_PER_TOPIC = 2000
COMMIT_SECONDS = 10

# The numbers of the orders in each topic. A topic goes to the table of its name in db.
Topics = dict[str, range]


@dataclass(frozen=True)
class Setup:
    scratch: Path
    orders: Orders
    # Departures from Tarn's defaults.
    serve_options: tuple[str, ...]
    spec: Mapping[str, object]


@dataclass(frozen=True)
class Outcome:
    """One consumer process, up to the commit of the last record."""

    records: int
    seconds: float
    cpu_seconds: float
    peak_mib: float
    file_sizes: list[int]
    is_exact: bool

    @property
    def rate(self) -> float:
        return self.records / self.cpu_seconds


def drain(
    orders: Orders,
    topics: Topics,
    catalog: Catalog,
    pid: int,
    cpu_seconds: Callable[[], float],
    trouble: Callable[[], str],
) -> Outcome:
    start = time.perf_counter()
    for name, numbers in topics.items():
        wait_for_rows(catalog, f"db.{name}", len(numbers), trouble)
    seconds = time.perf_counter() - start
    cpu, peak = cpu_seconds(), usage.peak_mib(pid)
    files = {name: data_files(catalog, f"db.{name}") for name in topics}
    is_exact = all(orders.are_in(files[name], numbers) for name, numbers in topics.items())
    sizes = [file.file_size_in_bytes for some in files.values() for file in some]
    return Outcome(sum(map(len, topics.values())), seconds, cpu, peak, sizes, is_exact)


def with_connect(setup: Setup, topics: Topics) -> Outcome:
    """The worker takes the whole topic twice, and the first time only warms its JVM."""
    orders, ((topic, numbers),) = setup.orders, topics.items()
    worker = connect_sink.Worker(setup.scratch / "connect", orders.broker, orders.registry)
    with contextlib.closing(worker):
        worker.catalog.create_namespace("db")
        progress("Kafka Connect: warming up")
        orders.create_table(worker.catalog, "db.warm_up")
        worker.start_sink(topic, "db.warm_up", COMMIT_SECONDS)
        wait_for_rows(worker.catalog, "db.warm_up", len(numbers), worker.log)
        worker.stop_sink("db.warm_up")

        progress("Kafka Connect: measuring")
        orders.create_table(worker.catalog, f"db.{topic}")
        worker.start_sink(topic, f"db.{topic}", COMMIT_SECONDS)
        pid, spent = worker.process.pid, worker.cpu_seconds()
        return drain(
            orders, topics, worker.catalog, pid, lambda: worker.cpu_seconds() - spent, worker.log
        )


@contextlib.contextmanager
def serving(tarn: Tarn, *options: str) -> Iterator[tuple[Catalog, int]]:
    """The server's catalog and its process id."""
    serve = [os.environ["TARN"], "serve", "--json", "--listen", "127.0.0.1:0", *options]
    server = Server("Tarn", [*serve, "--warehouse", tarn.warehouse], tarn.warehouse, "/iceberg/v1")
    server.start()
    try:
        token = server.headers["Authorization"].removeprefix("Bearer ")
        url = f"http://127.0.0.1:{server.port}/iceberg"
        yield RestCatalog("tarn", uri=url, token=token), server.process.pid
    finally:
        if (status := server.process.poll()) is not None:
            progress(f"Tarn exited with {status}:\n{log_of(tarn)}")
        server.kill()


def log_of(tarn: Tarn) -> str:
    return tarn.warehouse.with_suffix(".log").read_text()[-3000:]


def declare(setup: Setup, tarn: Tarn, topics: Topics, **fields: object) -> None:
    """One Pipeline document for each topic."""

    def document(kind: str, name: str, spec: object) -> str:
        return json.dumps({"apiVersion": "tarn/v1", "kind": kind, "name": name, "spec": spec})

    cluster = {
        "client": {"bootstrap.servers": setup.orders.broker.address},
        "schemaRegistry": {"url": setup.orders.registry.url},
    }
    shared = {
        "cluster": "main",
        "format": "avro",
        "commitInterval": f"{COMMIT_SECONDS}s",
        "properties": TABLE_PROPERTIES,
        **setup.spec,
        **fields,
    }
    documents = [document("KafkaCluster", "main", cluster)]
    documents += (
        document("Pipeline", name, shared | {"topic": name, "table": f"db.{name}"})
        for name in topics
    )
    tarn.run("pipeline", "create", "-f", "-", stdin="\n---\n".join(documents))


def with_tarn(setup: Setup, tarn: Tarn, topics: Topics, *options: str) -> Outcome:
    """Its CPU time counts from its launch."""

    def trouble() -> str:
        return tarn.run("pipeline", "list").output[-3000:] + log_of(tarn)

    progress(f"Tarn: {tarn.warehouse.name}")
    with serving(tarn, *options, *setup.serve_options) as (catalog, pid):
        return drain(setup.orders, topics, catalog, pid, lambda: usage.cpu_seconds(pid), trouble)


def new_warehouse(setup: Setup, name: str) -> Tarn:
    tarn = Tarn(setup.scratch / name)
    tarn.sql("CREATE DATABASE db")
    return tarn


def print_outcomes(outcomes: Mapping[str, Outcome]) -> None:
    harness.print_table(
        ["Consumer", "Records per CPU s", "CPU s", "Drained, s", "Peak MiB", "Files", "Files, MiB"],
        [
            [
                label,
                f"{outcome.rate:,.0f}",
                f"{outcome.cpu_seconds:,.1f}",
                f"{outcome.seconds:,.1f}",
                f"{outcome.peak_mib:,.0f}",
                f"{len(outcome.file_sizes):,}",
                f"{sum(outcome.file_sizes) / MIB:,.0f}",
            ]
            for label, outcome in outcomes.items()
        ],
    )


def one_topic(setup: Setup, scale: float, verdict: Verdict) -> None:
    count = max(1, round(RECORDS * scale))
    topics = {"orders": range(count)}
    progress(f"producing {count:,} records")
    setup.orders.produce(topics, PARTITIONS)
    theirs = with_connect(setup, topics)

    tarn = new_warehouse(setup, "flat")
    with serving(tarn) as (catalog, _):
        setup.orders.create_table(catalog, "db.orders")
    declare(setup, tarn, topics, layout="flat", partitionBy=[])
    flat = with_tarn(setup, tarn, topics, "--no-maintenance")

    tarn = new_warehouse(setup, "envelope")
    declare(setup, tarn, topics)
    envelope = with_tarn(setup, tarn, topics, "--no-maintenance")

    harness.print_heading(
        f"{count:,} Avro records of {len(FIELDS)} fields in {PARTITIONS} partitions, "
        f"zstd {ZSTD_LEVEL}, a commit every {COMMIT_SECONDS} s"
    )
    sink = f"Iceberg's sink {connect_sink.version_of('iceberg-kafka-connect')}"
    outcomes = {sink: theirs, "Tarn, flat": flat, "Tarn, envelope (no target)": envelope}
    print_outcomes(outcomes)
    print(
        f"The sink has {CORES} tasks in Kafka Connect {connect_sink.version_of('connect-runtime')},"
        f" with the default heap of Kafka's scripts ({' '.join(connect_sink.HEAP)})\n"
        "and this benchmark's Avro converter. Its CPU time leaves out start-up, a first pass over\n"
        "the topic and all JIT compilation; Tarn's leaves out nothing.\n"
    )
    is_exact = all(outcome.is_exact for outcome in outcomes.values())
    verdict.expect("each table has exactly the produced rows", is_exact)
    verdict.at_least("records per CPU-second, times the sink's", flat.rate / theirs.rate, 3)
    verdict.at_most("share of the sink's peak memory", flat.peak_mib / theirs.peak_mib, 0.25)


def many_topics(setup: Setup, scale: float, verdict: Verdict) -> None:
    count, size = max(1, round(TOPICS * scale)), RECORDS_PER_TOPIC
    topics = {f"orders_{n}": range(n * size, (n + 1) * size) for n in range(count)}
    progress(f"producing {count:,} topics")
    setup.orders.produce(topics, partitions=1)
    tarn = new_warehouse(setup, "topics")
    declare(setup, tarn, topics)
    outcome = with_tarn(setup, tarn, topics)

    harness.print_heading(
        f"{count:,} topics of {size:,} records, each with its own pipeline and table, "
        f"a commit every {COMMIT_SECONDS} s"
    )
    print_outcomes({"Tarn, envelope, maintenance on": outcome})
    verdict.expect("each table has exactly the rows of its topic", outcome.is_exact)
    verdict.at_most("peak memory in MiB", outcome.peak_mib, 2048)


def main() -> int:
    parts = {"connect": one_topic, "topics": many_topics}
    parser = harness.option_parser(__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--commit-size", help="the pipelines' commitSize, if not the default")
    parser.add_argument("--pipeline-memory", help="for tarn serve, if not the default")
    options = parser.parse_args()
    memory = ("--pipeline-memory", options.pipeline_memory) if options.pipeline_memory else ()
    spec = {"commitSize": options.commit_size} if options.commit_size else {}
    verdict = Verdict()
    with harness.scratch_folder() as scratch, contextlib.closing(Registry()) as registry:
        broker = Broker(scratch / "kafka")
        try:
            setup = Setup(scratch, Orders(broker, registry), memory, spec)
            for name in [options.only] if options.only else parts:
                parts[name](setup, options.scale, verdict)
        finally:
            broker.kill()
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
