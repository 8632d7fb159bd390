"""Requests of the Iceberg REST protocol, with no Iceberg library in between."""

import json
import time
import uuid
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from harness import avro
from harness.crafted import arrow_schema, columns, struct

ROOT = "/iceberg/v1"
FIELDS = columns(id="long", name="string")
SCHEMA = struct(*FIELDS)
EXISTING, ADDED, DELETED = range(3)


def namespace_path(namespace):
    return f"{ROOT}/namespaces/{quote(namespace.replace('.', chr(0x1F)), safe='')}"


def table_path(name, kind="tables"):
    namespace, last = name.rsplit(".", 1)
    return f"{namespace_path(namespace)}/{kind}/{quote(last, safe='')}"


def view_path(name):
    return table_path(name, "views")


def identifier(name):
    *namespace, last = name.split(".")
    return {"namespace": namespace, "name": last}


def renaming(source, destination):
    return {"source": identifier(source), "destination": identifier(destination)}


def _message(key, kind, fields):
    return {key: kind} | {name.replace("_", "-"): value for name, value in fields.items()}


def update(action, **fields):
    return _message("action", action, fields)


def requirement(kind, **fields):
    return _message("type", kind, fields)


def set_properties(properties):
    return update("set-properties", updates=properties)


def set_ref(name, snapshot_id, kind="branch", **retention):
    fields = {"ref_name": name, "snapshot_id": snapshot_id, "type": kind, **retention}
    return update("set-snapshot-ref", **fields)


def publish(snapshot, ref="main"):
    """The updates that make a snapshot the head of a branch."""
    return [update("add-snapshot", snapshot=snapshot), set_ref(ref, snapshot["snapshot-id"])]


def creation(metadata):
    """The updates that commit the table whose staged metadata is given."""
    return [
        update("assign-uuid", uuid=metadata["table-uuid"]),
        update("upgrade-format-version", format_version=metadata["format-version"]),
        update("add-schema", schema=metadata["schemas"][0]),
        update("set-current-schema", schema_id=-1),
        update("add-spec", spec=metadata["partition-specs"][0]),
        update("set-default-spec", spec_id=-1),
        update("add-sort-order", sort_order=metadata["sort-orders"][0]),
        update("set-default-sort-order", sort_order_id=-1),
        update("set-location", location=metadata["location"]),
        set_properties(metadata.get("properties", {})),
    ]


def statistics_file(snapshot_id, path):
    sizes = {"file-size-in-bytes": 100, "file-footer-size-in-bytes": 40}
    blob = {"type": "ndv", "snapshot-id": snapshot_id, "sequence-number": 1, "fields": [1]}
    return {
        "snapshot-id": snapshot_id,
        "statistics-path": str(path),
        **sizes,
        "blob-metadata": [blob],
    }


def partition_statistics_file(snapshot_id, path):
    return {"snapshot-id": snapshot_id, "statistics-path": str(path), "file-size-in-bytes": 100}


def commit_report(table):
    return {
        "report-type": "commit-report",
        "table-name": table,
        "snapshot-id": 2**62 + 1,
        "sequence-number": 1,
        "operation": "append",
        "metrics": {"added-data-files": {"unit": "count", "value": 3}},
    }


def view_version(sql, namespace, version_id=1, schema_id=0):
    return {
        "version-id": version_id,
        "timestamp-ms": now_ms(),
        "schema-id": schema_id,
        "summary": {"engine-name": "test"},
        "default-namespace": namespace.split("."),
        "representations": [{"type": "sql", "sql": sql, "dialect": "spark"}],
    }


def view_request(name, sql="SELECT 1 AS id, 'a' AS name"):
    namespace, last = name.rsplit(".", 1)
    version = view_version(sql, namespace)
    return {"name": last, "schema": SCHEMA, "view-version": version, "properties": {}}


def now_ms():
    return int(time.time() * 1000)


def create_namespace(client, namespace, status=200, **properties):
    body = {"namespace": namespace.split("."), "properties": properties}
    return client.post(f"{ROOT}/namespaces", body, status=status)


def create_table(client, name, status=200, **fields):
    namespace, last = name.rsplit(".", 1)
    body = _message("name", last, {"schema": SCHEMA} | fields)
    return client.post(f"{namespace_path(namespace)}/tables", body, status=status)


def create_view(client, name, *sql, status=200, **fields):
    path = f"{namespace_path(name.rsplit('.', 1)[0])}/views"
    return client.post(path, view_request(name, *sql) | fields, status=status)


def error_type(reply):
    """The type of an error, after asserting that it has the specification's shape."""
    assert list(reply) == ["error"]
    assert isinstance(reply["error"]["code"], int) and reply["error"]["message"]
    return reply["error"]["type"]


class RestTable:
    """An unpartitioned local table of `SCHEMA`, as one client commits to it.

    Each level of a snapshot is written by its own method, so that a test can tamper with any.
    """

    def __init__(self, client, name, metadata=None):
        self.client, self.name, self.path = client, name, table_path(name)
        self.metadata = metadata
        if not metadata:
            self.load()
        self.folder = Path(self.metadata["location"].removeprefix("file://"))

    @classmethod
    def create(cls, client, name, **fields):
        return cls(client, name, create_table(client, name, **fields)["metadata"])

    def load(self):
        reply = self.client.get(self.path)
        self.metadata = reply["metadata"]
        return reply

    def commit(self, *updates, requirements=(), status=200, **options):
        body = {"requirements": list(requirements), "updates": list(updates)}
        reply = self.client.post(self.path, body, status=status, **options)
        self.metadata = reply.get("metadata", self.metadata)
        return reply

    def change(self, *updates, requirements=()):
        """This table's part of a commit to several."""
        parts = {"requirements": list(requirements), "updates": list(updates)}
        return {"identifier": identifier(self.name), **parts}

    def head(self, ref="main"):
        return self.metadata.get("refs", {}).get(ref, {}).get("snapshot-id")

    def unmoved(self, ref="main"):
        return requirement("assert-ref-snapshot-id", ref=ref, snapshot_id=self.head(ref))

    def manifests(self, ref="main"):
        """The records of the manifest list at the head of a ref."""
        heads = [
            s for s in self.metadata.get("snapshots", []) if s["snapshot-id"] == self.head(ref)
        ]
        return avro.read(heads[0]["manifest-list"])[1] if heads else []

    def new_path(self, folder, suffix):
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        return self.folder / folder / f"{uuid.uuid4()}{suffix}"

    def data_file(self, ids, path=None):
        path = path or self.new_path("data", ".parquet")
        rows = [{"id": i, "name": f"row {i}"} for i in ids]
        pq.write_table(pa.Table.from_pylist(rows, arrow_schema(FIELDS)), path)
        return {
            "content": 0,
            "file_path": str(path),
            "file_format": "PARQUET",
            "partition": {},
            "record_count": len(rows),
            "file_size_in_bytes": path.stat().st_size,
        }

    def manifest(self, *files, path=None, content=0, status=ADDED, **entry):
        """Writes a manifest. `snapshot` completes the record that this returns."""
        path = path or self.new_path("metadata", "-m0.avro")
        header = {
            "schema": json.dumps(SCHEMA),
            "partition-spec": "[]",
            "partition-spec-id": "0",
            "format-version": "2",
            "content": "deletes" if content else "data",
        }
        entries = [{"status": status, "data_file": file, **entry} for file in files]
        avro.write(path, avro.manifest_schema([]), entries, header)
        record = {
            "manifest_path": str(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": 0,
            "content": content,
        }
        for code, kind in enumerate(("existing", "added", "deleted")):
            counted = files if code == status else []
            record[f"{kind}_files_count"] = len(counted)
            record[f"{kind}_rows_count"] = sum(file["record_count"] for file in counted)
        return record

    def snapshot(self, manifests, operation="append", ref="main", path=None):
        """Writes a manifest list, for a child of the head of `ref`. Its id is above 2^53."""
        snapshot_id = uuid.uuid4().int >> 66 | 1 << 62 | 1
        sequence = self.metadata["last-sequence-number"] + 1
        path = path or self.new_path("metadata", "-list.avro")
        inherited = dict.fromkeys(("sequence_number", "min_sequence_number"), sequence)
        records = [inherited | {"added_snapshot_id": snapshot_id} | m for m in manifests]
        avro.write(path, avro.manifest_list_schema(), records)
        parent = {"parent-snapshot-id": self.head(ref)} if self.head(ref) else {}
        return parent | {
            "snapshot-id": snapshot_id,
            "sequence-number": sequence,
            "timestamp-ms": now_ms(),
            "manifest-list": str(path),
            "summary": {"operation": operation},
            "schema-id": self.metadata["current-schema-id"],
        }

    def appending(self, *ids, ref="main"):
        """A snapshot that adds one file to the head of `ref`."""
        added = self.manifest(self.data_file(ids))
        return self.snapshot([added, *self.manifests(ref)], ref=ref)

    def append(self, *ids, ref="main"):
        """Commits one file, and returns the snapshot's id."""
        self.commit(*publish(self.appending(*ids, ref=ref), ref), requirements=[self.unmoved(ref)])
        return self.head(ref)

    def ids(self):
        """The ids in the table now, as PyIceberg reads them."""
        table = self.client.server.admin.catalog().load_table(tuple(self.name.split(".")))
        return sorted(table.scan().to_arrow()["id"].to_pylist())
