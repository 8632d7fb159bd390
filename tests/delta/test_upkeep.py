"""Vacuum, optimizers, tiers, health, checks and the catalog's commands on Delta tables."""

import json
import shlex
import shutil
import time
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from harness import metadata
from harness.delta import CHANGE_FEED, DELETION_VECTORS, Log, using_delta
from harness.readers import delta_rows, live_files, stored_files
from harness.rows import assert_same_rows, query
from harness.scans import assert_whole
from harness.server import Server, wait_until
from harness.upkeep import EVERYTHING, age, large_rows, run_optimizer, set_optimizer


def create(tarn, *statements, properties=(), columns="id bigint"):
    """Returns the folder."""
    tarn.sql(";".join([f"CREATE TABLE db.t ({columns}) {using_delta(*properties)}", *statements]))
    return Log.of(tarn).table


def overwrites(count):
    """Version n then holds the one id n."""
    return [f"INSERT OVERWRITE db.t VALUES ({n})" for n in range(1, count + 1)]


def ids(folder, where="true", version=None):
    return sorted(delta_rows(folder, where, "id", version)["id"].to_pylist())


def backdate(folder, versions, days):
    """Makes versions look as if they were committed so long ago."""
    for version in versions:
        path = Log(folder).path(version)
        actions = [json.loads(line) for line in path.read_text().splitlines()]
        for action in actions:
            (fields,) = action.values()
            for key in fields.keys() & {"timestamp", "deletionTimestamp", "modificationTime"}:
                fields[key] -= days * 86_400_000
        path.write_text("".join(f"{json.dumps(action)}\n" for action in actions))
        age(path.parent.glob(f"{version:020}.*"), days)


def test_default_vacuum_keeps_a_file_for_seven_days_after_its_removal(db):
    folder = create(db, *overwrites(4))
    age(stored_files(folder), 20)
    backdate(folder, [0, 1], 20)
    backdate(folder, [2], 8)
    backdate(folder, [3], 6)
    (first,) = Log(folder).actions(1, "add")
    assert DeltaTable(folder).vacuum() == [first["path"]]
    assert db.json("vacuum", "db.t")["files"] == [str(folder / first["path"])]
    for version in (2, 3, 4):
        assert ids(folder, "id > 0", version) == [version]
        assert db.column(f"FROM db.t VERSION AS OF {version}") == [version]
    assert "parquet" not in db.sql_fails("FROM db.t VERSION AS OF 1")
    assert_whole(db, "db.t")


def test_property_sets_how_long_removed_files_stay(db):
    retention = "'delta.deletedFileRetentionDuration' = 'interval 3 days'"
    folder = create(db, *overwrites(3), properties=[retention])
    age(stored_files(folder), 20)
    backdate(folder, [0, 1, 2], 4)
    backdate(folder, [3], 2)
    set_optimizer(db, "retention", SnapshotRetentionDays=10)
    assert run_optimizer(db, "retention")["files_in"] == 0
    set_optimizer(db, "retention", SnapshotRetentionDays=0)
    set_optimizer(db, "orphan-file-deletion", OrphanFileRetentionDays=0)
    assert run_optimizer(db, "retention")["files_in"] == 1
    assert run_optimizer(db, "orphan-file-deletion")["files_in"] == 0
    assert (ids(folder, version=2), len(stored_files(folder))) == ([2], 2)


def test_retention_counts_from_the_removal_even_when_only_a_checkpoint_has_it(db):
    folder = create(db, *overwrites(2), "INSERT INTO db.t VALUES (3)")
    DeltaTable(folder).create_checkpoint()
    for version in range(3):
        Log(folder).path(version).unlink()
    age(stored_files(folder), 20)
    assert db.json("vacuum", "db.t")["files"] == []
    db.run("vacuum", "db.t", *EVERYTHING)
    assert stored_files(folder) == live_files(folder)


def test_short_retention_needs_force_and_a_dry_run_lists_what_then_goes(db):
    folder = create(db, *overwrites(3))
    (folder / "stray.parquet").touch()
    before = metadata.files_under(folder)
    assert "FORCE" in db.sql_fails("VACUUM db.t RETAIN 167 HOURS")
    assert "--force" in db.fails("vacuum", "db.t", "--retain", "2d")
    assert db.sql("VACUUM db.t RETAIN 168 HOURS")[0]["files_deleted"] == 0
    plan = db.json("vacuum", "db.t", "--retain", "0s", "--dry-run")
    assert db.sql("VACUUM db.t RETAIN 0 HOURS DRY RUN")[0]["files_deleted"] == 3
    assert metadata.files_under(folder) == before
    db.sql("VACUUM db.t RETAIN 0 HOURS FORCE")
    assert set(map(str, before - metadata.files_under(folder))) == set(plan["files"])
    assert (stored_files(folder), ids(folder)) == (live_files(folder), [3])
    db.sql_fails("RESTORE TABLE db.t TO VERSION AS OF 1")
    assert_whole(db, "db.t")


def test_file_that_a_restore_brought_back_stays(db):
    folder = create(db, *overwrites(3), "RESTORE TABLE db.t TO VERSION AS OF 1")
    db.run("vacuum", "db.t", *EVERYTHING)
    assert (ids(folder), len(stored_files(folder))) == ([1], 1)


def test_only_live_deletion_vectors_stay(db):
    deletes = (f"DELETE FROM db.t WHERE id = {n}" for n in (1, 2))
    folder = create(db, "INSERT INTO db.t FROM range(5)", *deletes, properties=[DELETION_VECTORS])
    age(vectors := list(folder.rglob("*.bin")), 20)
    assert (len(vectors), db.json("vacuum", "db.t")["files"]) == (2, [])
    assert ids(folder, "id < 4", version=2) == [0, 2, 3]
    db.run("vacuum", "db.t", *EVERYTHING)
    assert (len(list(folder.rglob("*.bin"))), ids(folder, "id < 4")) == (1, [0, 3])
    db.sql("OPTIMIZE db.t; VACUUM db.t RETAIN 0 HOURS FORCE")
    assert (list(folder.rglob("*.bin")), ids(folder)) == ([], [0, 3, 4])


def test_change_files_stay_as_long_as_their_versions(db):
    updates = (f"UPDATE db.t SET id = id + 10 WHERE id = {n}" for n in range(3))
    folder = create(db, "INSERT INTO db.t FROM range(5)", *updates, properties=[CHANGE_FEED])
    age(stored_files(folder), 20)
    backdate(folder, range(4), 10)
    db.run("vacuum", "db.t")
    old, kept = ([folder / c["path"] for c in Log(folder).actions(v, "cdc")] for v in (2, 4))
    assert old and not any(path.exists() for path in old)
    assert kept and all(path.exists() for path in kept)
    expected = [(2, "update_preimage"), (12, "update_postimage")]
    feed = pa.table(DeltaTable(folder).load_cdf(4).read_all())
    assert_same_rows(feed.select(["id", "_change_type"]), expected)
    assert_same_rows(db.sql("SELECT id, _change_type FROM table_changes('db.t', 4)"), expected)
    db.sql_fails("FROM table_changes('db.t', 2)")


def test_orphans_go_after_seven_days_and_hidden_files_never(db):
    folder = create(db, "INSERT INTO db.t VALUES (1)")
    old = ["a.parquet", "p=1/b.parquet", "deletion_vector_c.bin", "_change_data/d.parquet"]
    for name in (*old, "young.parquet", "_SUCCESS", "_checkpoints/offsets", ".hidden/e"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("stray")
    age(before := metadata.files_under(folder), 8)
    age([folder / "young.parquet"], 6)
    assert db.json("vacuum", "db.t")["orphans_deleted"] == 4
    assert before - metadata.files_under(folder) == {folder / name for name in old}
    assert ids(folder) == [1]


def test_live_files_with_escaped_paths_are_no_orphans(db):
    rows = pa.table({"id": range(4), "p": ["a b", "50%", "x/y=z", "é+:"]})
    write_deltalake(folder := db.directory / "theirs", rows, partition_by=["p"])
    db.run("register", "db.t", folder)
    assert "--take-over" in db.fails("vacuum", "db.t", *EVERYTHING)
    db.run("register", "db.t", folder, "--take-over")
    db.sql("INSERT INTO db.t FROM db.t")
    assert db.json("vacuum", "db.t", *EVERYTHING)["files"] == []
    assert ids(folder, "p <> 'a b'") == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(("last_old", "first_kept"), [(4, 0), (12, 9), (20, 18)])
def test_log_is_cleaned_only_below_a_checkpoint(db, last_old, first_kept):
    inserts = (f"INSERT INTO db.t VALUES ({n})" for n in range(1, 21))
    properties = [
        "'delta.checkpointInterval' = '9'",
        "'delta.logRetentionDuration' = 'interval 10 days'",
    ]
    folder = create(db, *inserts, properties=properties)
    backdate(folder, range(last_old + 1), 11)
    db.run("vacuum", "db.t")
    left = {int(path.name[:20]) for path in (folder / "_delta_log").glob("0*")}
    assert sorted(left)[: 21 - first_kept] == list(range(first_kept, 21))
    for version in (first_kept, last_old, 20):
        assert ids(folder, "id > 2", version) == list(range(3, version + 1))
    assert db.value(f"SELECT count(*) FROM db.t VERSION AS OF {last_old}") == last_old
    assert_whole(db, "db.t")


def test_log_stays_if_the_checkpoint_above_it_is_damaged(db):
    inserts = (f"INSERT INTO db.t VALUES ({n})" for n in range(1, 6))
    folder = create(db, *inserts, properties=["'delta.checkpointInterval' = '4'"])
    (checkpoint,) = folder.glob("_delta_log/*.checkpoint.parquet")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-25])
    backdate(folder, range(5), 40)
    db.run("vacuum", "db.t", status=None)
    assert db.column("FROM db.t ORDER BY id") == [1, 2, 3, 4, 5]


def test_scheduler_compacts_a_table_that_delta_rs_feeds(db):
    folder = create(db)
    set_optimizer(db, "compaction", MinInputFiles=4)
    with Server(db) as server:
        for n in range(12):
            write_deltalake(folder, pa.table({"id": [n]}), mode="append")
            assert server.admin.value("SELECT count(*) FROM db.t") == n + 1
            time.sleep(0.1)
        wait_until(lambda: len(live_files(folder)) < 4, 120)
        runs = server.admin.get("/api/v1/datasets/db.t/optimizers/runs?status=succeeded")["Runs"]
    assert {run["Trigger"] for run in runs} == {"scheduler"}
    assert ids(folder, "id >= 3") == list(range(3, 12))


def test_cold_files_stay_readable_unmerged_and_go_with_their_links(db, tmp_path):
    db.env["TARN_TIER_FOLDER"] = f"infrequent={(cold := tmp_path / 'cold')}"
    inserts = (f"INSERT INTO db.t {large_rows(first)}" for first in (0, 10_000))
    managed = ["'tarn.tiering' = 'managed'"]
    folder = create(db, *inserts, properties=managed, columns="id bigint, text string")
    age(paths := live_files(folder), 40)
    assert db.json("tiers", "move", "db.t")["files_in"] == 2
    assert all(path.is_symlink() for path in paths)
    assert [tier["files"] for tier in db.json("tiers", "show", "db.t")["tiers"]] == [0, 2, 0]
    assert db.sql("OPTIMIZE db.t")[0]["cold_files_skipped"] == 2
    assert db.json("vacuum", "db.t", *EVERYTHING)["files"] == []
    assert_same_rows(delta_rows(folder, "id >= 9000"), query(large_rows(9000, 11_000)))
    db.sql("OPTIMIZE db.t INCLUDE COLD; VACUUM db.t RETAIN 0 HOURS FORCE")
    assert (metadata.files_under(cold), len(ids(folder))) == (set(), 20_000)


def test_health_finds_small_files_and_deletes_and_its_remedy_clears_them(db):
    inserts = ["INSERT INTO db.t FROM range(4)"] * 25
    folder = create(db, *inserts, "DELETE FROM db.t WHERE id = 1", properties=[DELETION_VECTORS])
    health = db.json("health", "db.t")
    assert (health["data_files"], health["delete_burden"]) == (25, 0.25)
    findings = {finding["check"]: finding for finding in health["findings"]}
    assert findings.keys() == {"small-files", "deletes"}
    db.run(*shlex.split(findings["deletes"]["remedy"])[1:])
    assert db.json("health", "db.t")["findings"] == []
    assert (len(live_files(folder)), ids(folder, "id < 2")) == (1, [0] * 25)


def faults(tarn, *options):
    return "\n".join(tarn.json("check", "db.t", *options, status=3)["faults"])


def test_check_names_missing_files_of_any_retained_version(db):
    statements = "INSERT INTO db.t FROM range(9)", "DELETE FROM db.t WHERE id = 1", "OPTIMIZE db.t"
    folder = create(db, *statements, properties=[DELETION_VECTORS])
    assert_whole(db, "db.t")
    paths = [*stored_files(folder), *folder.rglob("*.bin")]
    assert len(paths) == 3
    for path in paths:
        hidden = path.rename(db.directory / "hidden")
        assert path.name in faults(db)
        hidden.rename(path)


@pytest.mark.parametrize(
    "lie", [{"numRecords": 2}, {"maxValues": {"id": 4}}, {"nullCount": {"id": 0}}], ids=str
)
def test_deep_check_finds_statistics_that_contradict_the_data(db, lie):
    folder = create(db, "INSERT INTO db.t VALUES (1), (5), (NULL)")
    (add,) = Log(folder).actions(1, "add")
    shutil.copy(folder / add["path"], folder / "copy.parquet")
    stats = json.dumps(json.loads(add["stats"]) | lie)
    Log(folder).commit({"add": add | {"path": "copy.parquet", "stats": stats}})
    assert "copy.parquet" in faults(db, "--deep")
    assert Path(add["path"]).name not in faults(db, "--deep")


def test_load_creates_a_delta_table_and_appends_to_it(db):
    (db.directory / "a.csv").write_text("id,day\n1,2024-01-05\n2,2024-02-01\n")
    (db.directory / "b.jsonl").write_text('{"id": 3, "day": "2024-02-01"}')
    create = ("load", "db.t", "a.csv", "--format", "delta", "--partition-by")
    assert "month" in db.fails(*create, "month(day)")
    assert db.json(*create, "day")["created"]
    db.run("load", "db.t", "b.jsonl", "a.csv", "--commit-each")
    table = DeltaTable(folder := Log.of(db).table)
    assert table.metadata().partition_columns == ["day"]
    assert ids(folder, "day = '2024-02-01'") == [2, 2, 3]
    assert ids(folder, "day = '2024-02-01'", table.version() - 1) == [2, 3]


def test_rename_drop_undrop_and_purge(db):
    folder = create(db, "INSERT INTO db.t VALUES (1)")
    db.sql("CREATE TABLE db.taken (id int)")
    assert "exists" in db.sql_fails("ALTER TABLE db.t RENAME TO db.taken")
    assert "exists" in db.sql_fails("ALTER TABLE db.taken RENAME TO db.t")
    assert "exists" in db.sql_fails("CREATE TABLE db.t (id int)")
    db.sql("DROP TABLE db.taken; ALTER TABLE db.t RENAME TO db.u; INSERT INTO db.u VALUES (2)")
    db.sql_fails("DROP DATABASE db")
    db.sql("DROP TABLE db.u")
    assert (db.sql("SHOW TABLES IN db"), ids(folder)) == ([], [1, 2])
    write_deltalake(folder, pa.table({"id": [3]}), mode="append")
    db.run("undrop", "db.u")
    assert db.column("FROM db.u ORDER BY id") == [1, 2, 3]
    db.sql("DROP TABLE db.u PURGE")
    assert metadata.files_under(folder) == set()
    db.fails("undrop", "db.u")


def test_vacuum_deletes_nothing_beside_iceberg_metadata_that_is_no_view_of_the_table(db):
    folder = create(db, *overwrites(2))
    (folder / "metadata").mkdir()
    (folder / "metadata" / "v1.metadata.json").write_text("{}")
    before = metadata.files_under(folder)
    assert "v1.metadata.json" in db.fails("vacuum", "db.t", *EVERYTHING)
    assert metadata.files_under(folder) >= before
