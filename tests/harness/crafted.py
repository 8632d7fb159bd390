"""A small Iceberg writer for tables that no engine at hand writes: old, odd or damaged ones."""

import gzip
import json
import time
import uuid
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.schema import Schema

from harness import avro

DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
AVRO_DATE = {"type": "int", "logicalType": "date"}


def field(field_id, name, iceberg_type, required=False, **more):
    return {"id": field_id, "name": name, "type": iceberg_type, "required": required, **more}


def columns(**types):
    """Optional fields with the ids 1, 2, …"""
    return [field(i, name, type_) for i, (name, type_) in enumerate(types.items(), 1)]


def struct(*fields):
    return {"type": "struct", "fields": list(fields)}


def list_of(element_id, element):
    return {"type": "list", "element-id": element_id, "element": element, "element-required": False}


def map_of(key_id, key, value):
    ids = {"key-id": key_id, "value-id": key_id + 1}
    return {"type": "map", **ids, "key": key, "value": value, "value-required": False}


def partition_field(source_id, transform, name, field_id=1000):
    return {"source-id": source_id, "field-id": field_id, "transform": transform, "name": name}


def arrow_schema(fields):
    return schema_to_pyarrow(Schema.model_validate(struct(*fields)))


class CraftedTable:
    """A v2 table in `tarn.directory/name`. Tests may edit `metadata` and `manifests` freely."""

    def __init__(self, tarn, fields, spec=(), name="t", properties=None):
        self.tarn, self.name = tarn, f"db.{name}"
        self.location = tarn.directory / name
        (self.location / "data").mkdir(parents=True)
        (self.location / "metadata").mkdir()
        self.manifests = []
        self.version = 0
        self.metadata = {
            "format-version": 2,
            "table-uuid": str(uuid.uuid4()),
            "location": str(self.location),
            "last-sequence-number": 0,
            "last-updated-ms": int(time.time() * 1000),
            "last-column-id": 100,
            "last-partition-id": 1010,
            "schemas": [],
            "partition-specs": [],
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": properties or {},
            "snapshots": [],
            "snapshot-log": [],
        }
        self.set_schema(fields)
        self.set_spec(spec)

    def set_schema(self, fields):
        self.fields = fields
        schema_id = self.metadata["current-schema-id"] = len(self.metadata["schemas"])
        self.metadata["schemas"].append({**struct(*fields), "schema-id": schema_id})

    def set_spec(self, fields):
        spec_id = self.metadata["default-spec-id"] = len(self.metadata["partition-specs"])
        self.metadata["partition-specs"].append({"spec-id": spec_id, "fields": list(fields)})

    def data(self, rows, partition=(), fields=None, parquet=None, **statistics):
        """Writes a data file from tuples or an Arrow table, and returns its manifest record.

        It has no statistics but those given, as dictionaries by field id.
        """
        if not isinstance(rows, pa.Table):
            schema = arrow_schema(fields or self.fields)
            named = [dict(zip(schema.names, row, strict=True)) for row in rows]
            rows = pa.Table.from_pylist(named, schema)
        path = self.location / "data" / f"{uuid.uuid4()}.parquet"
        options = {"compression": "zstd", "store_schema": False, "store_decimal_as_integer": True}
        pq.write_table(rows, path, **(options | (parquet or {})))
        return self.describe(path, partition, **statistics)

    def describe(self, path, partition=(), **statistics):
        """The manifest record of an existing Parquet file."""
        spec = self.metadata["partition-specs"][-1]
        return {
            "spec_id": spec["spec-id"],
            "content": DATA,
            "file_path": str(path),
            "file_format": "PARQUET",
            "partition": {f["name"]: v for f, v in zip(spec["fields"], partition, strict=True)},
            "record_count": pq.read_metadata(path).num_rows,
            "file_size_in_bytes": path.stat().st_size,
        } | {name: avro.to_pairs(values) for name, values in statistics.items()}

    def position_deletes(self, positions, partition=()):
        """`positions` holds pairs of a data file's record and a row number."""
        fields = [
            field(2147483546, "file_path", "string", required=True),
            field(2147483545, "pos", "long", required=True),
        ]
        rows = sorted((file["file_path"], position) for file, position in positions)
        return self.data(rows, partition, fields) | {"content": POSITION_DELETES}

    def equality_deletes(self, ids, rows, partition=(), fields=None):
        fields = fields or [f for f in self.fields if f["id"] in ids]
        record = self.data(rows, partition, fields)
        return record | {"content": EQUALITY_DELETES, "equality_ids": ids}

    def commit(self, *files, edit_manifest=None, edit_list=None, operation=None, **avro_options):
        """Adds a snapshot and returns its id. The `edit_` functions change an Avro schema."""
        metadata = self.metadata
        sequence_number = metadata["last-sequence-number"] = metadata["last-sequence-number"] + 1
        snapshot_id = uuid.uuid4().int >> 65
        groups = defaultdict(list)
        for file in files:
            groups[file["spec_id"], int(file["content"] != DATA)].append(file)
        for (spec_id, content), group in groups.items():
            path = self._write_manifest(spec_id, content, group, edit_manifest, avro_options)
            self.manifests.append(
                {
                    "manifest_path": str(path),
                    "manifest_length": path.stat().st_size,
                    "partition_spec_id": spec_id,
                    "content": content,
                    "sequence_number": sequence_number,
                    "min_sequence_number": sequence_number,
                    "added_snapshot_id": snapshot_id,
                    "added_files_count": len(group),
                    "added_rows_count": sum(file["record_count"] for file in group),
                    "existing_files_count": 0,
                    "existing_rows_count": 0,
                    "deleted_files_count": 0,
                    "deleted_rows_count": 0,
                }
            )
        appends = all(file["content"] == DATA for file in files)
        now = metadata["last-updated-ms"] = int(time.time() * 1000)
        snapshot = {
            "snapshot-id": snapshot_id,
            "sequence-number": sequence_number,
            "timestamp-ms": now,
            "manifest-list": str(self.location / "metadata" / f"snap-{snapshot_id}.avro"),
            "summary": {"operation": operation or ("append" if appends else "overwrite")},
            "schema-id": metadata["current-schema-id"],
        }
        if metadata["snapshots"]:
            snapshot["parent-snapshot-id"] = metadata["current-snapshot-id"]
        metadata["snapshots"].append(snapshot)
        metadata["snapshot-log"].append({"snapshot-id": snapshot_id, "timestamp-ms": now})
        metadata["current-snapshot-id"] = snapshot_id
        metadata["refs"] = {"main": {"snapshot-id": snapshot_id, "type": "branch"}}
        self.write_manifest_list(edit_list, **avro_options)
        return snapshot_id

    def write_manifest_list(self, edit=None, **avro_options):
        """Writes `manifests` as the current snapshot's list."""
        schema = avro.manifest_list_schema()
        if edit:
            edit(schema)
        path = self.metadata["snapshots"][-1]["manifest-list"]
        avro.write(path, schema, self.manifests, **avro_options)

    def write_metadata(self, suffix=".metadata.json"):
        self.version += 1
        path = self.location / "metadata" / f"{self.version:05}-{uuid.uuid4()}{suffix}"
        text = json.dumps(self.metadata).encode()
        path.write_bytes(gzip.compress(text) if ".gz" in suffix else text)
        return path

    def register(self):
        """Hands the table over to Tarn, and returns its name there."""
        self.tarn.run("register", self.name, self.write_metadata(), "--take-over")
        return self.name

    def _write_manifest(self, spec_id, content, files, edit, avro_options):
        spec = self.metadata["partition-specs"][spec_id]["fields"]
        schema = avro.manifest_schema([(f["field-id"], f["name"], self._result(f)) for f in spec])
        if edit:
            edit(schema)
        header = {
            "schema": json.dumps(self.metadata["schemas"][-1]),
            "partition-spec": json.dumps(spec),
            "partition-spec-id": str(spec_id),
            "format-version": str(self.metadata["format-version"]),
            "content": "deletes" if content else "data",
        }
        path = self.location / "metadata" / f"{uuid.uuid4()}-m0.avro"
        entries = [{"status": 1, "data_file": file} for file in files]
        avro.write(path, schema, entries, header, **avro_options)
        return path

    def _result(self, partition):
        if partition["transform"] == "day":
            return AVRO_DATE
        if partition["transform"].startswith(("identity", "truncate", "void")):
            return next(f["type"] for f in self.fields if f["id"] == partition["source-id"])
        return "int"
