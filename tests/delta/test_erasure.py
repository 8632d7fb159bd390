"""Erasure: afterwards no data file, change file, log file, checkpoint or view holds the value."""

import io

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import DeltaError

from harness import metadata
from harness.delta import CHANGE_FEED, DELETION_VECTORS, Log, using_delta
from harness.readers import delta_rows, formats, hudi_rows, iceberg_view
from harness.rows import assert_same_rows
from harness.scans import assert_whole

# It is short, and sorts before the others, so bounds hold it whole.
SECRET = "aaa@secret.test"
WHERE = ("--where", f"email = '{SECRET}'")
OTHERS = [(1, "b@example.test"), (3, "c@example.test"), (4, "d@example.test"), (5, None)]


def decoded(content):
    if content.startswith(b"PAR1"):
        return content + repr(pq.ParquetFile(io.BytesIO(content)).read().to_pylist()).encode()
    if content.startswith(b"Obj\x01"):
        return content + repr(list(fastavro.reader(io.BytesIO(content)))).encode()
    return content


def holders(root):
    """The files and folders that have the value in their name or their content."""
    return [
        path
        for path in root.rglob("*")
        if "secret.test" in path.name
        or (path.is_file() and b"secret.test" in decoded(path.read_bytes()))
    ]


def people(tarn, properties="", layout=""):
    clauses = using_delta("'delta.checkpointInterval' = '2'", properties, layout=layout)
    tarn.sql(f"""CREATE TABLE db.t (id bigint, email string) {clauses};
                 INSERT INTO db.t VALUES (1, 'b@example.test');
                 INSERT INTO db.t VALUES (2, '{SECRET}'), (3, 'c@example.test');
                 INSERT INTO db.t VALUES (4, 'd@example.test'), (5, NULL)""")
    return Log.of(tarn).table


@pytest.mark.parametrize("layout", ["", "PARTITIONED BY (email)"])
@pytest.mark.parametrize("kind", ["plain", "feed and vectors", "views"])
def test_no_trace_remains_and_the_table_goes_on(db, kind, layout):
    views = "iceberg" if layout else "iceberg,hudi"
    properties = {
        "feed and vectors": f"{CHANGE_FEED}, {DELETION_VECTORS}",
        "views": formats(views),
    }
    folder = people(db, properties.get(kind, ""), layout)
    db.sql(f"UPDATE db.t SET id = 20 WHERE email = '{SECRET}'; OPTIMIZE db.t")
    assert {".json", ".parquet"} <= {path.suffix for path in holders(folder / "_delta_log")}
    report = db.json("erase", "db.t", *WHERE)
    assert (report["rows"], report["remaining"]) == (1, [])
    assert holders(db.warehouse) == []
    assert_same_rows(delta_rows(folder), OTHERS)
    assert_whole(db, "db.t")
    db.sql_fails("FROM db.t VERSION AS OF 2")

    db.sql("INSERT INTO db.t VALUES (6, 'e'); VACUUM db.t")
    expected = [*OTHERS[1:], (6, "e")]
    assert_same_rows(delta_rows(folder, "id > 1"), expected)
    assert db.sql("DESCRIBE HISTORY db.t")
    if kind == "views":
        assert_same_rows(iceberg_view(folder).scan("id > 1").to_arrow(), expected)
    if kind == "views" and "hudi" in views:
        assert_same_rows(hudi_rows(folder, ("id", ">", 1)), expected)


def test_hudi_timeline_that_names_the_partition_is_reported(db):
    folder = people(db, formats("hudi"), "PARTITIONED BY (email)")
    (copy,) = db.json("erase", "db.t", *WHERE, status=3)["remaining"]
    assert (copy["kind"], copy["name"]) == ("view-metadata", str(folder / ".hoodie"))
    assert [path for path in holders(db.warehouse) if not path.is_relative_to(copy["name"])] == []
    assert_same_rows(hudi_rows(folder, ("id", "<", 5)), OTHERS[:3])


@pytest.mark.parametrize("properties", [CHANGE_FEED, DELETION_VECTORS], ids=["feed", "vectors"])
@pytest.mark.parametrize("afterwards", ["", "OPTIMIZE db.t; VACUUM db.t RETAIN 0 HOURS FORCE"])
def test_rows_that_were_only_deleted_are_erased(db, properties, afterwards):
    folder = people(db, properties)
    db.sql(f"DELETE FROM db.t WHERE id = 2; {afterwards}")
    assert holders(db.warehouse)
    assert db.json("erase", "db.t", *WHERE)["rows"] == 0
    assert holders(db.warehouse) == []
    assert_same_rows(delta_rows(folder), OTHERS)


def test_condition_that_another_engine_logged_goes(db):
    folder = people(db)
    DeltaTable(folder).delete(WHERE[1])
    assert Log(folder).path(4) in holders(folder)
    db.run("erase", "db.t", *WHERE)
    assert holders(db.warehouse) == []
    assert_same_rows(delta_rows(folder), OTHERS)


def test_stale_writer_does_not_commit_into_the_gap(db):
    stale = DeltaTable(folder := people(db))
    db.sql("INSERT INTO db.t VALUES (6, 'e'); DELETE FROM db.t WHERE id = 6")
    db.run("erase", "db.t", *WHERE)
    row = pa.table({"id": [7], "email": ["f"]})
    try:
        write_deltalake(stale, row, mode="append")
    except DeltaError:
        write_deltalake(folder, row, mode="append")
    assert_same_rows(delta_rows(folder), [*OTHERS, (7, "f")])
    assert_same_rows(db.sql("FROM db.t"), [*OTHERS, (7, "f")])


def test_dry_run_and_a_condition_without_matches_keep_the_history(db):
    before = metadata.files_under(folder := people(db))
    assert db.json("erase", "db.t", *WHERE, "--dry-run")["files_rewritten"] == 1
    assert db.json("erase", "db.t", "--where", "email = 'zzz'")["snapshots_expired"] == 0
    assert metadata.files_under(folder) == before
    assert len(delta_rows(folder, version=2)) == 3
