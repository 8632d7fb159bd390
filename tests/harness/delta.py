"""Delta tables as delta-rs reads them, and their logs with no Delta library in between."""

import json
import os
import time
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

from harness.minio import REGION
from harness.rows import assert_same_rows, query

DELETION_VECTORS = "'delta.enableDeletionVectors'='true'"
CHANGE_FEED = "'delta.enableChangeDataFeed'='true'"
NAME_MAPPING = "'delta.columnMapping.mode'='name'"
COMMIT_TIMESTAMPS = "'delta.enableInCommitTimestamps'='true'"
WIDENING = "'delta.enableTypeWidening'='true'"
PARSED_STATISTICS = (
    "'delta.checkpoint.writeStatsAsStruct'='true', 'delta.checkpoint.writeStatsAsJson'='false'"
)
EVERY_VERSION = "'delta.checkpointInterval'='1'"


def using_delta(*properties, layout=""):
    """What follows the columns in CREATE TABLE, for Tarn and for Spark."""
    listed = ", ".join(filter(None, properties))
    return f"USING delta {layout}" + (f" TBLPROPERTIES ({listed})" if listed else "")


def location(tarn, table="db.t"):
    rows = tarn.sql(f"DESCRIBE FORMATTED {table}")
    return next(row["value"] for row in rows if row["name"] == "location")


def storage_options(minio):
    """Points delta-rs at the test's MinIO, with commits by conditional put."""
    return {
        "AWS_ENDPOINT_URL": minio.endpoint,
        "AWS_ACCESS_KEY_ID": minio.access_key,
        "AWS_SECRET_ACCESS_KEY": minio.secret_key,
        "AWS_REGION": REGION,
        "AWS_ALLOW_HTTP": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        "conditional_put": "etag",
    }


def delta_rs(folder, **options):
    """A function that answers SQL on the table, named `t`. `options` go to DeltaTable."""
    engine = QueryBuilder().register("t", DeltaTable(str(folder), **options))
    return lambda sql: pa.table(engine.execute(sql).read_all())


def assert_delta_rs_reads(folder, rows, conditions=(), **options):
    """Each condition selects what plain DuckDB selects from `rows`."""
    answer = delta_rs(folder, **options)
    for where in ("true", *conditions):
        select = f"SELECT * FROM t WHERE {where}"
        assert_same_rows(answer(select), query(select, t=rows), f"delta-rs, WHERE {where}")


def assert_spark_reads(spark, folder, rows, conditions=()):
    """The same for Spark, in one query."""
    select = " UNION ALL ".join(
        f"SELECT {number} AS filter, * FROM t WHERE {where}"
        for number, where in enumerate(["true", *conditions])
    )
    spark.session.read.format("delta").load(str(folder)).createOrReplaceTempView("t")
    assert_same_rows(spark.arrow(select), query(select, t=rows), f"Spark, {conditions}")


def field(name, kind, metadata=None):
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata or {}}


def protocol(both=(), writers=()):
    """A protocol with features that readers and writers need, and some that only writers do."""
    readers = {"minReaderVersion": 3, "readerFeatures": [*both]} if both else {}
    return {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": [*both, *writers]} | (
        readers
    )


class Log:
    """The log of a table on local disk."""

    def __init__(self, table):
        self.table = Path(table)
        self.folder = self.table / "_delta_log"

    @classmethod
    def of(cls, tarn, table="db.t"):
        return cls(location(tarn, table))

    @classmethod
    def create(cls, table, fields, protocol=None, configuration=None):
        """Writes version 0 of an unpartitioned table."""
        log = cls(table)
        log.folder.mkdir(parents=True)
        metadata = {
            "id": str(uuid.uuid4()),
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": [],
            "configuration": configuration or {},
        }
        protocol = protocol or {"minReaderVersion": 1, "minWriterVersion": 2}
        log.commit({"protocol": protocol}, {"metaData": metadata})
        return log

    def path(self, version, suffix="json"):
        return self.folder / f"{version:020}.{suffix}"

    def versions(self, suffix="json"):
        return sorted(int(path.name[:20]) for path in self.folder.glob(f"{'[0-9]' * 20}.{suffix}"))

    def checkpoints(self):
        """The versions that have a classic checkpoint."""
        return self.versions("checkpoint.parquet")

    def latest(self):
        return max(self.versions(), default=-1)

    def read(self, version):
        return [json.loads(line) for line in self.path(version).read_text().splitlines()]

    def actions(self, version, kind):
        return [action[kind] for action in self.read(version) if kind in action]

    def commit(self, *actions):
        with self.path(self.latest() + 1).open("x") as file:
            file.writelines(json.dumps(action) + "\n" for action in actions)

    def data(self, rows, **members):
        """Writes an Arrow table as a data file, and returns its `add` action."""
        path = self.table / f"{uuid.uuid4()}.parquet"
        pq.write_table(rows, path)
        add = {
            "path": path.name,
            "partitionValues": {},
            "size": path.stat().st_size,
            "modificationTime": int(time.time() * 1000),
            "dataChange": True,
            "stats": json.dumps({"numRecords": len(rows)}),
        }
        return {"add": add | members}

    def checkpoint(self, version):
        """The actions of a classic checkpoint, without the members that are null."""
        rows = pq.read_table(self.path(version, "checkpoint.parquet"))
        return list(map(_without_nulls, rows.to_pylist(maps_as_pydicts="strict")))

    def replay(self, version=None):
        """The state that the JSON files give."""
        last = self.latest() if version is None else version
        return state(action for number in range(last + 1) for action in self.read(number))

    def keep_only_checkpoint(self):
        """Deletes all that comes before the newest checkpoint, so that readers have to use it."""
        newest = max(self.versions("checkpoint.*"))
        for path in self.folder.glob("0*"):
            if int(path.name[:20]) < newest:
                path.unlink()

    def backdate(self, versions, days):
        """Moves the files of these versions into the past, a second apart."""
        for version in versions:
            moment = time.time() - days * 86400 + version
            for path in self.folder.glob(f"{version:020}.*"):
                os.utime(path, (moment, moment))


def state(actions):
    """Reconciles actions by the protocol's rules, keeping what a checkpoint has to repeat."""
    result = {"add": {}, "remove": {}, "txn": {}, "domainMetadata": {}}
    for action in actions:
        ((kind, body),) = _without_nulls(action).items()
        if kind in ("protocol", "metaData"):
            result[kind] = body
        elif kind == "txn":
            result[kind][body["appId"]] = body["version"]
        elif kind == "domainMetadata" and body["removed"]:
            result[kind].pop(body["domain"], None)
        elif kind == "domainMetadata":
            result[kind][body["domain"]] = body["configuration"]
        elif kind in ("add", "remove"):
            vector = body.get("deletionVector", {})
            key = (body["path"], *map(vector.get, ("storageType", "pathOrInlineDv", "offset")))
            result["remove" if kind == "add" else "add"].pop(key, None)
            result[kind][key] = _live_file(body) if kind == "add" else body["deletionTimestamp"]
    return result


def _live_file(add):
    members = ("partitionValues", "size", "modificationTime", "deletionVector", "tags")
    kept = {name: add.get(name) or None for name in (*members, "clusteringProvider")}
    return kept | {"stats": _without_nulls(json.loads(add.get("stats", "{}")))}


def _without_nulls(value):
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(item) for key, item in value.items() if item is not None}
