"""The records of the ingest benchmark: how they are made, sent, awaited and checked."""

import io
import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import duckdb
import fastavro
from confluent_kafka import KafkaError, Message, Producer
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.manifest import DataFile

from bench.harness import ZSTD_LEVEL
from bench.kafka_servers import Broker, Registry

STALL_SECONDS = 60
TABLE_PROPERTIES = {
    "format-version": "2",
    "write.parquet.compression-codec": "zstd",
    "write.parquet.compression-level": str(ZSTD_LEVEL),
}
TIME = {"type": "long", "logicalType": "timestamp-millis"}
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}
# Each field's Avro type, and its value in the order numbered n.
FIELDS: dict[str, tuple[object, str]] = {
    "id": ("long", "n"),
    "placed_at": (TIME, "to_timestamp(1750000000) + to_milliseconds(n * 20 + draw(n, 1, 500))"),
    "customer_id": ("long", "draw(n, 2, 1000000)"),
    "email": ("string", "format('customer{}@example.com', customer_id)"),
    "session_id": ("string", "md5(n::VARCHAR)::UUID::VARCHAR"),
    "sku": ("string", "format('SKU-{:06}', draw(n, 3, 20000))"),
    "quantity": ("int", "(1 + draw(n, 4, 5))::INTEGER"),
    "total": (MONEY, "(quantity * (99 + draw(n, 5, 20000)) * 0.01)::DECIMAL(12, 2)"),
    "currency": ("string", "pick(n, 6, ['EUR', 'USD', 'GBP', 'JPY'])"),
    "status": ("string", "pick(n, 7, ['placed', 'paid', 'packed', 'shipped', 'cancelled'])"),
    "country": ("string", "pick(n, 8, ['DE', 'US', 'GB', 'JP', 'FR', 'BR', 'IN', 'CA'])"),
    "address": ("string", "format('{} Market Street, {:05}', draw(n, 9, 400), draw(n, 10, 99999))"),
    "weight_kg": ("double", "draw(n, 11, 30000) / 1000"),
    "is_gift": ("boolean", "draw(n, 12, 10) = 0"),
    "coupon": (["null", "string"], "if(draw(n, 13, 5) = 0, 'SAVE' || draw(n, 14, 50), NULL)"),
}
SCHEMA = {
    "type": "record",
    "name": "Order",
    "fields": [{"name": name, "type": avro} for name, (avro, _) in FIELDS.items()],
}


class Digest(NamedTuple):
    rows: int
    distinct_ids: int
    checksum: int


class Orders:
    """An order is a function of its number, so any range can be made again to check a table."""

    def __init__(self, broker: Broker, registry: Registry) -> None:
        self.broker, self.registry = broker, registry
        self.digests: dict[range, Digest] = {}
        self.db = duckdb.connect(config={"autoinstall_known_extensions": False})
        values = ", ".join(f"{value} AS {name}" for name, (_, value) in FIELDS.items())
        self.db.execute(f"""
            SET TimeZone = 'UTC';
            CREATE MACRO draw(n, salt, size) AS (hash(n * 16 + salt) % size)::BIGINT;
            CREATE MACRO pick(n, salt, items) AS items[1 + draw(n, salt, len(items))];
            CREATE MACRO orders(low, high) AS TABLE SELECT {values} FROM range(low, high) t(n);
        """)

    def made(self, numbers: range) -> duckdb.DuckDBPyRelation:
        return self.db.sql(f"FROM orders({numbers.start}, {numbers.stop})")

    def encoded(self, topic: str, numbers: range) -> Iterator[tuple[str, bytes]]:
        """Keys, and values in Confluent's framing."""
        schema_id = self.registry.register(f"{topic}-value", {"schema": json.dumps(SCHEMA)})
        header = b"\0" + schema_id.to_bytes(4)
        schema = fastavro.parse_schema(SCHEMA)
        rows = self.made(numbers).select("* REPLACE (epoch_ms(placed_at) AS placed_at)")
        while batch := rows.fetchmany(10_000):
            for row in batch:
                body = io.BytesIO()
                fastavro.schemaless_writer(body, schema, dict(zip(FIELDS, row, strict=True)))
                yield str(row[0]), header + body.getvalue()

    def produce(self, topics: dict[str, range], partitions: int) -> None:
        def fail(error: KafkaError | None, _: Message) -> None:
            sys.exit(f"Kafka did not take a record: {error}")

        self.broker.create_topics(topics, partitions)
        settings = {
            "enable.idempotence": True,
            "compression.type": "lz4",
            "linger.ms": 50,
            "queue.buffering.max.messages": 0,
            "delivery.report.only.error": True,
            "on_delivery": fail,
        }
        producer = Producer(self.broker.client_settings() | settings)
        for topic, numbers in topics.items():
            for key, value in self.encoded(topic, numbers):
                producer.produce(topic, value, key)
        producer.flush()

    def create_table(self, catalog: Catalog, table: str) -> None:
        """Unpartitioned, with a column for each field."""
        schema = self.made(range(0)).to_arrow_table().schema
        catalog.create_table(table, schema, properties=TABLE_PROPERTIES)

    def are_in(self, files: list[DataFile], numbers: range) -> bool:
        """Whether these Parquet files, in either layout, hold exactly these orders."""
        rows = self.db.read_parquet([file.file_path for file in files])
        if "value" in rows.columns:
            rows = rows.select("unnest(value)")
        if numbers not in self.digests:
            self.digests[numbers] = digest(self.made(numbers))
        return digest(rows) == self.digests[numbers]


def digest(rows: duckdb.DuckDBPyRelation) -> Digest:
    figures = f"count(*), count(DISTINCT id), sum(hash({', '.join(FIELDS)}))"
    return Digest(*rows.aggregate(figures).fetchall()[0])


def data_files(catalog: Catalog, table: str) -> list[DataFile]:
    return [task.file for task in catalog.load_table(table).scan().plan_files()]


def committed_rows(catalog: Catalog, table: str) -> int:
    try:
        snapshot = catalog.load_table(table).current_snapshot()
    except NoSuchTableError:
        return 0
    return int(snapshot.summary["total-records"] or 0) if snapshot and snapshot.summary else 0


def wait_for_rows(catalog: Catalog, table: str, wanted: int, trouble: Callable[[], str]) -> None:
    """Exits with what `trouble` tells if the table stops growing."""
    seen, since = 0, time.monotonic()
    while (rows := committed_rows(catalog, table)) < wanted:
        if rows > seen:
            seen, since = rows, time.monotonic()
        if time.monotonic() > since + STALL_SECONDS:
            sys.exit(f"{table} is stuck at {rows:,} of {wanted:,} rows:\n{trouble()}")
        time.sleep(0.25)
