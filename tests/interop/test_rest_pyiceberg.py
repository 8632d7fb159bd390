"""PyIceberg through the REST catalog on MinIO, holding only a Tarn credential."""

import pyarrow as pa
import pytest
from pyiceberg.exceptions import SignError
from pyiceberg.transforms import IdentityTransform, TruncateTransform
from pyiceberg.types import LongType, StringType

from harness.engines import SIGNED, VENDED, open_pyiceberg, requests_to
from harness.rows import assert_same_rows
from harness.server import Server

either_access = pytest.mark.parametrize("access", [VENDED, SIGNED])
ROWS = pa.table({"id": pa.array([1, 2, 3], pa.int32()), "region": ["a b", "a b", "c+d/é"]})


def assert_both_read(catalog, caller, expected):
    assert_same_rows(catalog.load_table("db.t").scan().to_arrow(), expected, "PyIceberg")
    assert_same_rows(caller.sql("FROM db.t"), expected, "Tarn")


@either_access
def test_creates_writes_evolves_and_reads(server, writer, access):
    catalog = open_pyiceberg(writer, access)
    table = catalog.create_table("db.t", ROWS.schema)
    table.update_spec().add_identity("region").commit()
    table.append(ROWS)
    with table.update_schema() as schema:
        schema.add_column("note", StringType())
        schema.update_column("id", LongType())
    table.update_schema().rename_column("region", "area").commit()
    table.update_spec().add_field("id", TruncateTransform(10), "tens").commit()
    table.update_sort_order().desc("id", IdentityTransform()).commit()
    table.append(pa.table({"id": [5_000_000_000], "area": ["e"], "note": ["new"]}))
    table.delete("id = 1")
    rows = [(2, "a b", None), (3, "c+d/é", None), (5_000_000_000, "e", "new")]
    assert_both_read(catalog, writer, rows)

    writer.sql("INSERT INTO db.t VALUES (6, 'a b', 'w'); DELETE FROM db.t WHERE id = 2")
    assert_both_read(catalog, writer, [*rows[1:], (6, "a b", "w")])
    assert bool(requests_to(server, "/sign")) == (access == SIGNED)


@either_access
def test_a_staged_table_appears_with_its_rows(writer, access):
    catalog = open_pyiceberg(writer, access)
    with catalog.create_table_transaction("db.t", ROWS.schema) as transaction:
        transaction.update_spec().add_identity("region").commit()
        transaction.append(ROWS)
        assert not catalog.table_exists("db.t")
    assert_both_read(catalog, writer, ROWS)


def test_signs_for_a_client_that_asked_for_keys_when_sts_is_off(s3_tarn):
    with Server(s3_tarn, "--no-sts") as server:
        server.admin.sql("CREATE DATABASE db")
        writer = server.principal("MODIFY ON NAMESPACE db")
        catalog = open_pyiceberg(writer, VENDED)
        table = catalog.create_table("db.t", ROWS.schema)
        table.append(ROWS)
        assert_both_read(catalog, writer, ROWS)
        assert "s3.secret-access-key" not in table.io.properties


@either_access
def test_a_reader_reads_and_cannot_write(bucket, writer, reader, access):
    open_pyiceberg(writer).create_table("db.t", ROWS.schema).append(ROWS)
    before = bucket.keys()
    catalog = open_pyiceberg(reader, access)
    assert_both_read(catalog, reader, ROWS)
    with pytest.raises((OSError, SignError), match=r"ACCESS_DENIED|Access Denied|request 403"):
        catalog.load_table("db.t").append(ROWS)
    assert bucket.keys() == before


@either_access
def test_an_inserter_cannot_read_and_appends_once_it_can(server, writer, access):
    open_pyiceberg(writer).create_table("db.t", ROWS.schema).append(ROWS)
    inserter = server.principal("INSERT ON TABLE db.t")
    table = open_pyiceberg(inserter, access).load_table("db.t")
    # PyIceberg asks the store for the size of each file that it has written.
    for action in (table.scan().to_arrow, lambda: table.append(ROWS)):
        with pytest.raises((OSError, SignError), match=r"ACCESS_DENIED|Forbidden|request 403"):
            action()
    server.admin.sql(f"GRANT SELECT ON TABLE db.t TO ROLE {inserter.name}")
    open_pyiceberg(inserter, access).load_table("db.t").append(ROWS)
    assert writer.value("SELECT count(*) FROM db.t") == 6


def test_tags_expires_renames_and_purges(bucket, manager):
    catalog = open_pyiceberg(manager)
    table = catalog.create_table("db.old", ROWS.schema)
    table.append(ROWS)
    table.append(ROWS)
    table.append(ROWS)
    first, second, third = (snapshot.snapshot_id for snapshot in table.snapshots())
    table.manage_snapshots().create_tag(first, "first").commit()
    table.maintenance.expire_snapshots().by_id(second).commit()
    catalog.rename_table("db.old", "db.t")
    assert set(manager.column('SELECT snapshot_id FROM db."t$snapshots"')) == {first, third}
    assert_same_rows(manager.sql("FROM db.t FOR VERSION AS OF 'first'"), ROWS)

    catalog.purge_table("db.t")
    assert catalog.list_tables("db") == []
    assert bucket.data_files() == []


def test_loads_copies_and_drops_a_view(manager):
    manager.sql("CREATE VIEW db.v AS SELECT 7 AS n")
    catalog = open_pyiceberg(manager)
    metadata = catalog.load_view("db.v").metadata
    catalog.create_view("db.w", metadata.schemas[0], metadata.versions[0])
    catalog.drop_view("db.v")
    assert catalog.list_views("db") == [("db", "w")]
    assert not catalog.view_exists("db.v")
    assert manager.value("SELECT n FROM db.w") == 7
