"""Which files `optimize` takes, and what it reports."""

from pathlib import Path

import pytest

from harness import metadata
from harness.scans import assert_rows, assert_whole

COUNTS = ["files_in", "files_out", "bytes_in", "bytes_out"]
COUNTS += ["row_group_splice_bytes", "page_splice_bytes", "rewrite_bytes"]
ROWS = [(i, "ab"[i % 2]) for i in range(6)] + [(6, "c")]


@pytest.fixture
def small_files(db):
    """Three files in each of the partitions a and b, and one in c."""
    inserts = "".join(f"INSERT INTO db.t VALUES {row};" for row in ROWS)
    db.sql("CREATE TABLE db.t (id int, k string) PARTITIONED BY (k);" + inserts)
    return db


def partitions(tarn):
    return sorted(file["partition"]["k"] for file in metadata.data_files(tarn, "db.t"))


def insert_noise(first, count):
    return f"INSERT INTO db.t SELECT i, md5(i::VARCHAR) FROM range({first}, {first + count}) r(i);"


def test_each_partition_with_several_small_files_gets_one(small_files):
    tarn = small_files
    before = metadata.data_files(tarn, "db.t")
    report = tarn.json("optimize", "db.t")
    after = metadata.data_files(tarn, "db.t")
    assert partitions(tarn) == ["a", "b", "c"]
    assert (report["table"], report["files_in"], report["files_out"]) == ("db.t", 6, 2)
    assert report["bytes_in"] == sum(f["file_size_in_bytes"] for f in before if f not in after)
    assert report["bytes_out"] == sum(f["file_size_in_bytes"] for f in after if f not in before)
    assert [group["files"] for group in report["groups"]] == [3, 3]
    assert all(group["reason"] for group in report["groups"])
    assert_rows(tarn, "db.t", ROWS)


def test_every_earlier_snapshot_keeps_its_rows(small_files):
    snapshots = metadata.snapshot_ids(small_files, "db.t")
    small_files.run("optimize", "db.t")
    for count, snapshot_id in enumerate(snapshots, 1):
        assert_rows(small_files, f"db.t FOR VERSION AS OF {snapshot_id}", ROWS[:count])
    assert_whole(small_files, "db.t")


def test_second_run_finds_nothing_and_commits_nothing(small_files):
    small_files.run("optimize", "db.t")
    before = metadata.location(small_files, "db.t")
    report = small_files.json("optimize", "db.t")
    assert [report[name] for name in COUNTS] == [0] * 7
    assert metadata.location(small_files, "db.t") == before


def test_empty_table_needs_nothing(db):
    db.sql("CREATE TABLE db.t (id int)")
    assert db.json("optimize", "db.t")["files_in"] == 0
    assert metadata.snapshot_ids(db, "db.t") == []


def test_dry_run_reads_no_data_file_and_writes_nothing(small_files):
    for file in metadata.data_files(small_files, "db.t"):
        Path(file["file_path"]).unlink()
    before = metadata.files_under(small_files.warehouse / "db")
    report = small_files.json("optimize", "db.t", "--dry-run")
    assert (report["dry_run"], report["files_in"], len(report["groups"])) == (True, 6, 2)
    assert metadata.files_under(small_files.warehouse / "db") == before


def test_where_limits_the_files_and_drops_no_row(small_files):
    assert small_files.json("optimize", "db.t", "--where", "k = 'a'")["files_in"] == 3
    assert partitions(small_files) == ["a", "b", "b", "b", "c"]
    small_files.sql("INSERT INTO db.t VALUES (10, 'a'), (0, 'a')")
    assert small_files.json("optimize", "db.t", "--where", "id = 0")["files_in"] == 2
    assert_rows(small_files, "db.t", [*ROWS, (10, "a"), (0, "a")])


def test_where_on_an_unknown_column_is_refused(small_files):
    assert "nope" in small_files.fails("optimize", "db.t", "--where", "nope = 1")
    assert len(partitions(small_files)) == 7


@pytest.mark.parametrize("form", ["WHERE k = 'b'", "REWRITE DATA USING BIN_PACK WHERE k IN ('b')"])
def test_sql_statement_compacts_and_returns_the_counts(small_files, form):
    (report,) = small_files.sql(f"OPTIMIZE db.t {form}")
    assert list(report) == COUNTS
    assert (report["files_in"], report["files_out"]) == (3, 1)
    assert partitions(small_files) == ["a", "a", "a", "b", "c"]


def test_report_for_people_says_which_way_the_bytes_went(small_files):
    text = small_files.run("optimize", "db.t").stdout.lower()
    assert "rewrit" in text and "splice" in text


@pytest.mark.parametrize("rows", [500, 2500], ids=["rewritten", "spliced"])
def test_outputs_are_near_the_target_size_and_do_not_qualify_again(db, rows):
    target, total = 200_000, 50_000
    create = f"""CREATE TABLE db.t (id bigint, noise string)
                 TBLPROPERTIES ('write.target-file-size-bytes'='{target}');"""
    db.sql(create + "".join(insert_noise(first, rows) for first in range(0, total, rows)))
    before = db.arrow("FROM db.t")
    db.run("optimize", "db.t")
    sizes = sorted(file["file_size_in_bytes"] for file in metadata.data_files(db, "db.t"))
    assert sizes[-1] <= 1.8 * target and sizes[1] >= 0.75 * target, sizes
    assert db.json("optimize", "db.t")["files_in"] == 0
    assert_rows(db, "db.t", before)


def test_oversized_file_is_split_and_loses_no_row(db):
    create = "CREATE TABLE db.t (id bigint, noise string);"
    db.sql(create + insert_noise(0, 300_000) + insert_noise(-10, 5) + insert_noise(-5, 5))
    before = db.arrow("FROM db.t")
    db.sql("ALTER TABLE db.t SET TBLPROPERTIES ('write.target-file-size-bytes'='1000000')")
    db.run("optimize", "db.t")
    assert max(file["file_size_in_bytes"] for file in metadata.data_files(db, "db.t")) <= 1_800_000
    assert_rows(db, "db.t", before)
    assert_whole(db, "db.t")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1")])
def test_unreadable_input_stops_the_run_and_stays_in_the_table(small_files, damage):
    files = metadata.data_files(small_files, "db.t")
    victim = next(file for file in files if file["partition"]["k"] == "b")
    damage(Path(victim["file_path"]))
    assert Path(victim["file_path"]).name in small_files.fails("optimize", "db.t")
    assert partitions(small_files).count("b") == 3
    assert_rows(small_files, "db.t WHERE k = 'a'", ROWS[:6:2])
