"""Writes VERSION.tar.gz beside this file: a warehouse that every later version has to open.

Run it once for each release, after `./dev test kafka` has fetched the broker:

    PYTHONPATH=tests:. ./dev run python tests/cli/warehouses/write.py

The archive holds catalog.db, the bucket's objects, and expected.json with what this version
answered. Metadata has absolute paths, so the bucket has a fixed name. Nothing stored may expire by
itself: give no tag or branch a RETAIN.
"""

import io
import json
import sqlite3
import tarfile
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from bench.kafka_servers import Broker, Registry

from harness import declarations, delta, metadata
from harness.kafka import Flow, document
from harness.minio import Bucket, Minio
from harness.readers import formats
from harness.server import Server
from harness.tarn import REPOSITORY

BUCKET = "fixture"
ICEBERG = ["db.evolved", "db.lineage", "db.sorted", "db.filled", "raw.clicks"]
ICEBERG += ["raw.clicks_dead_letters"]
DELTA = ["db.changes", "db.uniform"]
FEATURES = [delta.DELETION_VECTORS, delta.NAME_MAPPING, delta.CHANGE_FEED]
FEATURES += ["'delta.checkpointInterval'='4'"]


def items(start, end):
    return f"SELECT range AS id, 'item ' || range AS note FROM range({start}, {end})"


TABLES = f"""
    CREATE DATABASE db;

    CREATE TABLE db.evolved (id int, note string, day date, gone int) PARTITIONED BY (month(day));
    INSERT INTO db.evolved SELECT *, DATE '2024-01-29' + id::int, 0 FROM ({items(0, 8)});
    ALTER TABLE db.evolved CREATE TAG first;
    DELETE FROM db.evolved WHERE id IN (1, 5);
    ALTER TABLE db.evolved ALTER COLUMN id TYPE bigint;
    ALTER TABLE db.evolved RENAME COLUMN day TO sold;
    ALTER TABLE db.evolved DROP COLUMN gone;
    ALTER TABLE db.evolved ADD COLUMN box struct<price: decimal(9, 2), tags: array<string>>;
    ALTER TABLE db.evolved REPLACE PARTITION FIELD month(sold) WITH bucket(2, id);
    INSERT INTO db.evolved
        SELECT *, DATE '2024-03-01', {{'price': id / 4, 'tags': ['a', note]}} FROM ({items(8, 12)});
    ALTER TABLE db.evolved CREATE BRANCH trial;
    INSERT INTO db."evolved@trial" (id, note) VALUES (100, 'only on the branch');
    UPDATE db.evolved SET note = 'changed' WHERE id = 2;

    CREATE TABLE db.lineage TBLPROPERTIES ('format-version'='3') AS {items(0, 6)};
    INSERT INTO db.lineage {items(6, 12)};
    DELETE FROM db.lineage WHERE id IN (0, 7);
    UPDATE db.lineage SET note = 'changed' WHERE id = 3;
    ALTER TABLE db.lineage ADD COLUMN channel string DEFAULT 'web';

    CREATE TABLE db.sorted AS {items(6, 12)};
    INSERT INTO db.sorted {items(0, 6)};
    ALTER TABLE db.sorted WRITE ORDERED BY id DESC;
    OPTIMIZE db.sorted;

    CREATE TABLE db.changes (id bigint, label string) {delta.using_delta(*FEATURES)};
    INSERT INTO db.changes {items(0, 8)};
    DELETE FROM db.changes WHERE id = 1;
    ALTER TABLE db.changes RENAME COLUMN label TO note;
    INSERT INTO db.changes {items(8, 12)};
    UPDATE db.changes SET note = 'changed' WHERE id = 9;

    CREATE TABLE db.uniform (id bigint, note string) {delta.using_delta(formats("iceberg,hudi"))};
    INSERT INTO db.uniform {items(0, 4)};
    INSERT INTO db.uniform {items(4, 8)};
    DELETE FROM db.uniform WHERE id = 2;

    CREATE VIEW db.even AS SELECT id, note FROM db.sorted WHERE id % 2 = 0;
    CREATE TABLE db.dropped AS {items(0, 3)};
    CREATE TABLE db.inbox (id bigint, note string);
    CREATE TABLE db.filled AS {items(12, 15)}"""

BACKFILL = ["migrate", "backfill", "db.filled", "--from", "db.sorted", "--column", "id"]
BACKFILL += ["--until", "12", "--piece-rows", "4"]

DECLARED = [
    declarations.declare("Namespace", "shop", owner="shop-team"),
    declarations.table("shop.orders", {"id": "bigint!", "note": "string"}),
    declarations.declare("Role", "shop-team"),
    declarations.declare(
        "Grant", "shop", role="shop-team", privileges=["MODIFY"], namespace="shop"
    ),
]


def ingest(flow):
    """Returns each partition's next offset."""
    cluster = {"client": {"bootstrap.servers": {"env": "FIXTURE_BROKERS"}}}
    spec = {"cluster": "main", "topic": "clicks", "format": "json", "table": "raw.clicks"}
    spec["commitInterval"] = "1s"
    text = f"{document('KafkaCluster', 'main', cluster)}\n---\n{document('Pipeline', 'p', spec)}"
    flow.topic = "clicks"
    flow.create_topic(2)
    flow.send({"id": 1}, {"id": 2}, "not JSON", {"id": 3}, partition=0)
    flow.send({"id": 4}, {"id": 5}, partition=1)
    flow.tarn.env["FIXTURE_BROKERS"] = flow.broker.address
    flow.tarn.run("pipeline", "create", "-f", "-", stdin=text)
    with flow.serve():
        flow.drain()
    assert flow.rows("value.id", "raw.clicks") == [1, 2, 3, 4, 5]
    assert flow.rows("kafka.offset", "raw.clicks_dead_letters") == [2]
    return {"0": 4, "1": 2}


def queries(tarn):
    yield from ["FROM db.even", "SHOW GRANTS", "FROM table_changes('db.lineage', 'main', 'main')"]
    yield "SELECT id, note, _change_type, _commit_version FROM table_changes('db.changes', 1)"
    for table in ICEBERG + DELTA:
        hidden = ", _row_id, _last_updated_sequence_number" * (table == "db.lineage")
        versions = tarn.column(f"SELECT snapshot_id FROM {table}.snapshots")
        yield f"SELECT *{hidden} FROM {table}"
        yield f"SELECT snapshot_id, operation FROM {table}.snapshots"
        yield f"FROM {table}.properties"
        if table in ICEBERG:
            yield f"SELECT name, type, snapshot_id FROM {table}.refs"
            versions += tarn.column(f"SELECT name FROM {table}.refs")
        for version in versions:
            yield f"SELECT *{hidden} FROM {table} FOR VERSION AS OF {version!r}"


def fill(tarn, flow):
    """Returns the contents of expected.json."""
    tarn.sql(TABLES)
    for table in ("db.evolved", "db.lineage", "db.changes"):
        assert tarn.sql(f"FROM {table}.delete_files"), table
    dropped = tarn.sql("FROM db.dropped ORDER BY id")
    tarn.sql("DROP TABLE db.dropped")
    assert not tarn.json(*BACKFILL, "--max-pieces", "1")["complete"]
    declarations.apply(tarn, *DECLARED, options=["--set", "shop"])
    offsets = ingest(flow)

    tarn.run("role", "create", "analyst")
    tarn.sql("""GRANT SELECT ON TABLE db.sorted TO ROLE analyst;
                GRANT INSERT ON TABLE db.inbox TO ROLE analyst""")
    secret = tarn.json("principal", "create", "dashboard", "--role", "analyst")["secret"]
    for command in (
        "optimizer set db.evolved --type retention SnapshotRetentionDays=14 SnapshotsToRetain=3",
        "optimizer set --namespace db --type compaction MinInputFiles=20",
        "optimizer set --all --type orphan-file-deletion --disable",
        "optimizer run db.sorted --type retention",
        "maintenance pause db.lineage",
    ):
        tarn.run(*command.split())
    with Server(tarn, "--no-maintenance", "--no-pipelines") as server:
        template = {"Name": "readings", "Columns": [{"Name": "level", "Type": "double"}]}
        server.admin.post("/api/v1/templates", template)
        upload = server.client(f"dashboard:{secret}").post(
            "/api/v1/datasets/db.inbox/files?name=rows.csv", data=b"id,note\n1,one\n2,two\n"
        )

    commands = ["role list", "principal list", "optimizer runs db.sorted", "audit --limit 1000"]
    commands += [f"optimizer get db.{name}" for name in ("evolved", "lineage")]
    answers = {command: tarn.json(*command.split()) for command in commands}
    for command in commands[-2:]:
        # A default is not stored, and a later version may choose another.
        answers[command] = [
            {key: each[key] for key in ("type", "enabled", "paused", "source")}
            | {
                "configuration": {
                    name: value
                    for name, value in each["configuration"].items()
                    if each["sources"][name] != "default"
                }
            }
            for each in answers[command]
        ]
    return {
        "bucket": BUCKET,
        "iceberg": ICEBERG,
        "delta": DELTA,
        "queries": {query: tarn.sql(query) for query in queries(tarn)},
        "commands": answers,
        "dropped": dropped,
        "credential": f"dashboard:{secret}",
        "upload": upload["Id"],
        "offsets": offsets,
        "backfill": BACKFILL,
        "declared": DECLARED,
    }


def main():
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (scratch / "minio").mkdir()
        minio = stack.enter_context(closing(Minio(scratch / "minio")))
        bucket = Bucket(minio, BUCKET)
        tarn = bucket.tarn(scratch / "tarn")
        target = Path(__file__).with_name(f"{tarn.run('--version').stdout.split()[-1]}.tar.gz")
        assert not target.exists(), f"{target} stands for a release, and must not change"
        broker = Broker(scratch / "kafka")
        stack.callback(broker.kill)
        registry = stack.enter_context(closing(Registry()))
        expected = fill(tarn, stack.enter_context(closing(Flow(tarn, broker, registry))))

        # The copy takes in the write-ahead log.
        with metadata.connect(tarn) as source, closing(sqlite3.connect(scratch / "copy")) as copy:
            source.backup(copy)
        files = {
            "expected.json": json.dumps(expected, indent=1).encode(),
            "catalog.db": (scratch / "copy").read_bytes(),
        } | {f"objects/{key}": bucket.read(key) for key in bucket.keys()}  # noqa: SIM118

    for local in (scratch, REPOSITORY, "127.0.0.1", minio.secret_key):
        assert not [name for name, data in files.items() if str(local).encode() in data], local
    with tarfile.open(target, "w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    print(f"{target}: {len(files)} files in {target.stat().st_size} bytes")


if __name__ == "__main__":
    main()
