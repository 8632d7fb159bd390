"""`tarn replicate`. PyIceberg and delta-rs read the replica, with its source gone."""

import shutil
import signal

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.delta import Log, field, location, storage_options
from harness.hive import contents, write
from harness.readers import delta_rows
from harness.rows import assert_same_rows
from harness.scans import assert_whole
from harness.server import Server, wait_until
from harness.tarn import Tarn
from harness.upkeep import EVERYTHING, age, data_paths, folder, history, large_rows

KINDS = {
    "v2": "PARTITIONED BY (k)",
    "v3": "PARTITIONED BY (k) TBLPROPERTIES ('format-version' = '3')",
    "delta": """USING delta PARTITIONED BY (k) TBLPROPERTIES ('delta.checkpointInterval' = '3',
        'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true')""",
}


@pytest.fixture
def copy(tmp_path):
    copy = Tarn(tmp_path / "copy")
    yield copy
    copy.close()


@pytest.fixture(params=KINDS)
def kind(request, db):
    """Makes db.t, with a history of appends and deletes."""
    db.sql(f"""CREATE TABLE db.t (id bigint, k string) {KINDS[request.param]};
        INSERT INTO db.t SELECT range, ['a/b', 'é', NULL][range % 3 + 1] FROM range(30);
        DELETE FROM db.t WHERE id % 7 = 0; UPDATE db.t SET id = -id WHERE id % 5 = 0""")
    return request.param


def replicate(tarn, copy, *options):
    return tarn.json("replicate", "db.t", "--to", copy.warehouse, *options)


def rows_elsewhere(copy, kind, snapshot):
    if kind == "delta":
        return delta_rows(location(copy), version=snapshot)
    return copy.table("db.t").scan(snapshot_id=snapshot).to_arrow()


def test_a_replica_has_the_whole_history_without_its_source(db, copy, kind):
    replicate(db, copy)
    db.sql("""DELETE FROM db.t WHERE id = 1; INSERT INTO db.t VALUES (100, 'new'); OPTIMIZE db.t;
        DELETE FROM db.t WHERE id = 2""")
    if kind != "delta":
        db.sql("ALTER TABLE db.t CREATE BRANCH b; INSERT INTO db.\"t@b\" VALUES (200, 'b')")
    select = "*, _row_id" if kind == "v3" else "*"
    expected = history(db, select=select)
    assert replicate(db, copy)["snapshots"] == len(expected)
    shutil.rmtree(db.warehouse)

    assert history(copy, select=select) == expected
    for snapshot, rows in expected.items():
        assert_same_rows(rows_elsewhere(copy, kind, snapshot), [row[:2] for row in rows])
    assert_whole(copy, "db.t")
    assert kind == "delta" or copy.value('SELECT max(id) FROM db."t@b"') == 200
    assert "read-only" in copy.sql_fails("INSERT INTO db.t VALUES (0, '')")


def test_only_what_is_new_is_copied_and_what_the_table_expires_goes(db, copy, kind):
    replicate(db, copy)
    stamps = {path: path.stat().st_mtime_ns for path in contents(copy.warehouse)}
    again = replicate(db, copy)
    assert (again["files_copied"], again["files_deleted"]) == (0, 0)
    assert {path: path.stat().st_mtime_ns for path in contents(copy.warehouse)} == stamps

    db.sql("INSERT INTO db.t VALUES (100, 'new')")
    # A data file, and the metadata of one commit.
    assert replicate(db, copy)["files_copied"] <= 5
    db.sql("OPTIMIZE db.t")
    db.run("vacuum", "db.t", *EVERYTHING)
    assert replicate(db, copy)["files_deleted"] > 0
    assert history(copy) == history(db)

    def data(tarn):
        return {path.name for path in tarn.warehouse.rglob("*.parquet")}

    assert data(copy) == data(db)


def test_an_erasure_names_the_replica_until_it_has_followed(db, copy, kind):
    db.sql("INSERT INTO db.t VALUES (777, 'secret-name')")
    place = replicate(db, copy)["location"]
    erase = ("erase", "db.t", "--where", "k = 'secret-name'")
    (named,) = db.json(*erase, status=3)["remaining"]
    assert (named["kind"], named["name"]) == ("replica", place)
    replicate(db, copy)
    assert not [path for path in copy.warehouse.rglob("*") if "secret-name" in str(path)]
    assert not [path for path, data in contents(copy.warehouse).items() if b"secret-name" in data]
    assert history(copy) == history(db)
    db.run(*erase)

    db.sql("INSERT INTO db.t VALUES (1, 'a')")
    db.run(*erase, status=3)
    assert replicate(db, copy, "--forget")["forgotten"] == [place]
    db.run(*erase)


def test_a_replica_that_was_taken_over_is_a_table_of_its_own(db, copy, kind):
    place = replicate(db, copy)["location"]
    copy.run("register", "db.t", place, "--take-over")
    copy.sql("INSERT INTO db.t VALUES (500, 'own'); DELETE FROM db.t WHERE id = 1; OPTIMIZE db.t")
    copy.run("vacuum", "db.t", *EVERYTHING)
    assert_whole(copy, "db.t")
    assert_whole(db, "db.t")
    before = contents(copy.warehouse / "db")
    assert "taken over" in db.fails("replicate", "db.t", "--to", copy.warehouse)
    assert "no replica of this table" in copy.fails("replicate", "db.t", "--to", db.warehouse)
    assert contents(copy.warehouse / "db") == before
    assert replicate(db, copy, "--as", "other.t")["table"] == "other.t"


@pytest.mark.parametrize("kind", ["v2", "delta"], indirect=True)
def test_another_engines_commit_to_a_replica_is_not_undone(db, copy, kind):
    replicate(db, copy)
    if kind == "delta":
        Log.of(copy).commit({"txn": {"appId": "theirs", "version": 1}})
    else:
        copy.catalog.load_table("db.t").transaction().set_properties(
            theirs="1"
        ).commit_transaction()
    db.sql("INSERT INTO db.t VALUES (100, 'new')")
    before = contents(copy.warehouse / "db")
    assert "commits of its own" in db.fails("replicate", "db.t", "--to", copy.warehouse)
    assert contents(copy.warehouse / "db") == before


def test_a_killed_run_leaves_the_replica_whole_and_the_next_finishes(db, copy, kind):
    replicate(db, copy)
    earlier = history(copy)
    db.sql("INSERT INTO db.t SELECT range, range % 300 FROM range(3000)")
    known = len(list(copy.warehouse.rglob("*.parquet")))
    with db.popen("replicate", "db.t", "--to", copy.warehouse, "--threads", 1) as run:
        wait_until(lambda: len(list(copy.warehouse.rglob("*.parquet"))) > known)
        run.send_signal(signal.SIGKILL)
    assert history(copy).items() >= earlier.items()
    # As a kill in the middle of a file leaves it.
    cut = max(
        copy.warehouse.glob("db/*/**/k=[0-9]*/*.parquet"), key=lambda path: path.stat().st_mtime_ns
    )
    cut.write_bytes(cut.read_bytes()[:10])
    replicate(db, copy)
    assert history(copy) == history(db)
    assert_whole(copy, "db.t")


def test_a_damaged_source_does_not_damage_its_replica(db, copy):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    replicate(db, copy)
    db.sql("INSERT INTO db.t VALUES (2)")
    first, second = data_paths(db)
    first.write_bytes(b"PAR1")
    second.unlink()
    assert "tarn check" in db.fails("replicate", "db.t", "--to", copy.warehouse)
    assert copy.column("FROM db.t") == [1]


def test_files_outside_the_table_come_along_with_the_deletes_on_them(tarn, copy, tmp_path):
    for k in (1, 2):
        write(tmp_path / f"old/k={k}/part-0.parquet", {"id": [k, k + 10]})
    tarn.run("migrate", "adopt", "db.t", "old/")
    tarn.sql("DELETE FROM db.t WHERE id = 11")
    replicate(tarn, copy)
    shutil.rmtree(tmp_path / "old")
    shutil.rmtree(tarn.warehouse)
    assert_same_rows(copy.table("db.t").scan().to_arrow(), [(1, 1), (2, 2), (12, 2)])
    assert "tarn.extra-locations" not in copy.table("db.t").properties


def test_another_writers_delete_files_keep_their_meaning(db, copy):
    table = CraftedTable(db, columns(id="long"))
    a, b = table.data([(1,), (2,)]), table.data([(3,), (4,), (5,)])
    table.commit(a, b)
    table.commit(table.position_deletes([(a, 0), (b, 1)]), table.equality_deletes([1], [(5,)]))
    table.register()
    source = folder(db)
    replicate(db, copy)
    shutil.rmtree(source)
    assert copy.column("FROM db.t ORDER BY id") == [2, 3]
    assert_whole(copy, "db.t")


def test_a_delta_log_with_absolute_paths_is_refused(db, copy, tmp_path):
    log = Log.create(tmp_path / "clone", [field("id", "long")])
    action = log.data(pa.table({"id": [1]}))
    action["add"]["path"] = f"file://{tmp_path}/clone/{action['add']['path']}"
    log.commit(action)
    db.run("register", "db.t", tmp_path / "clone")
    assert "absolute path" in db.fails("replicate", "db.t", "--to", copy.warehouse)


def test_copying_a_file_counts_as_reading_it(db, copy):
    db.sql(f"CREATE TABLE db.t TBLPROPERTIES ('tarn.tiering' = 'intelligent') AS {large_rows(0)}")

    def frequent_files():
        return db.json("tiers", "show", "db.t")["tiers"][0]["files"]

    def leave_unread():
        age(data_paths(db), days=60)
        with metadata.connect(db) as catalog:
            catalog.execute("UPDATE tarn_tiered SET since_ms = 0")
            catalog.execute("DELETE FROM tarn_file_uses")
        assert frequent_files() == 0

    leave_unread()
    replicate(db, copy)
    assert frequent_files() == 1
    leave_unread()
    replicate(db, copy)
    assert frequent_files() == 0


def test_to_a_bucket_and_from_it(db, copy, kind, s3_tarn, minio, tmp_path):
    s3_tarn.env["TARN_CATALOG"] = f"sqlite:{tmp_path}/remote.db"
    db.env |= minio.environment
    to_bucket = ("replicate", "db.t", "--to", s3_tarn.warehouse)
    assert "needs a catalog" in db.fails(*to_bucket)
    place = db.json(*to_bucket, "--to-catalog", s3_tarn.env["TARN_CATALOG"])["location"]
    if kind == "delta":
        assert DeltaTable(place, storage_options=storage_options(minio)).version() == 3
    replicate(s3_tarn, copy)
    assert history(copy) == history(s3_tarn) == history(db)


def test_a_replica_needs_another_warehouse_and_no_server(db, copy):
    db.sql("CREATE TABLE db.t (id int)")
    assert "of its own" in db.fails("replicate", "db.t", "--to", db.warehouse, "--as", "db.u")
    assert "did you mean" in db.fails("replicate", "db.u", "--to", copy.warehouse)
    assert not copy.warehouse.exists()
    with Server(db) as server:
        assert "not through a server" in server.admin.tarn.fails("replicate", "db.t", "--to", "x")
