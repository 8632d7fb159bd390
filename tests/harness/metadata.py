"""Reads a table's metadata as it is stored, with no Iceberg library in between."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import avro

DELETED = 2


def connect(tarn):
    if tarn.postgres:
        return tarn.postgres.connect(tarn.schema)
    return closing(sqlite3.connect(tarn.database, timeout=60, isolation_level=None))


def stored_bytes(tarn):
    """All that the catalog holds."""
    if not tarn.postgres:
        return tarn.database.read_bytes()
    with connect(tarn) as catalog:
        tables = catalog.execute(
            "SELECT tablename FROM pg_tables WHERE schemaname = ?", [tarn.schema]
        )
        return repr([catalog.execute(f"TABLE {name}").fetchall() for (name,) in tables]).encode()


# What each version of the catalog's schema added, from the second on.
ADDED_TABLES = [
    "audit reports tokens grants members roles principals",
    "optimizers runs file_uses tiered marks tier_folders",
    "streams pipelines clusters pipeline_edition",
    "delta_tables",
    "templates upload_claims uploads applied sets replicas alerts",
    "generation leases notes catalogs deferred warehouse",
]


def downgrade(tarn, version):
    """Leaves the catalog as an earlier Tarn would have made it."""
    with connect(tarn) as catalog:
        for name in " ".join(ADDED_TABLES[version - 1 :]).split():
            catalog.execute(f"DROP TABLE tarn_{name}")
        if version == 1:
            catalog.execute("DROP INDEX tarn_names")
        catalog.execute("UPDATE tarn_schema SET version = ?", [version])


def location(tarn, table):
    """The metadata file that the catalog points to."""
    with connect(tarn) as catalog:
        (path,) = catalog.execute(
            "SELECT metadata_location FROM iceberg_tables"
            " WHERE table_namespace = ? AND table_name = ?",
            table.rsplit(".", 1),
        ).fetchone()
    return Path(path)


def document(tarn, table):
    return json.loads(location(tarn, table).read_text())


def snapshot(tarn, table):
    metadata = document(tarn, table)
    current = metadata["current-snapshot-id"]
    return next(s for s in metadata["snapshots"] if s["snapshot-id"] == current)


def snapshot_ids(tarn, table):
    """Oldest first."""
    return [entry["snapshot-id"] for entry in document(tarn, table).get("snapshot-log", [])]


def manifests(tarn, table):
    return avro.read(snapshot(tarn, table)["manifest-list"])[1]


def entries(tarn, table):
    """The live manifest entries, with inherited values filled in and the manifest's `spec_id`."""
    live = []
    for manifest in manifests(tarn, table):
        sequence_number = manifest.get("sequence_number", 0)
        inherited = {
            "spec_id": manifest["partition_spec_id"],
            "snapshot_id": manifest["added_snapshot_id"],
            "sequence_number": sequence_number,
            "file_sequence_number": sequence_number,
        }
        for entry in avro.read(manifest["manifest_path"])[1]:
            if entry["status"] != DELETED:
                live.append(inherited | {k: v for k, v in entry.items() if v is not None})
    return live


def data_files(tarn, table):
    return [e["data_file"] for e in entries(tarn, table) if not e["data_file"].get("content")]


def delete_files(tarn, table):
    return [e["data_file"] for e in entries(tarn, table) if e["data_file"].get("content")]


def column_types(tarn, table):
    """The current schema's types by column name, without the ids of nested fields."""
    metadata = document(tarn, table)
    current = metadata["current-schema-id"]
    return _shape(next(s for s in metadata["schemas"] if s["schema-id"] == current))


def _shape(iceberg_type):
    match iceberg_type:
        case {"type": "struct", "fields": fields}:
            return {field["name"]: _shape(field["type"]) for field in fields}
        case {"type": "list", "element": element}:
            return [_shape(element)]
        case {"type": "map", "key": key, "value": value}:
            return (_shape(key), _shape(value))
    return iceberg_type.replace(" ", "")


def files_under(directory):
    return {path for path in Path(directory).rglob("*") if path.is_file()}
