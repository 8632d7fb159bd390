"""Snapshot retention, and the files that it deletes."""

import json

import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.upkeep import (
    EVERYTHING,
    assert_history_kept,
    data_paths,
    folder,
    history,
    run_optimizer,
    set_optimizer,
)


@pytest.fixture
def t(db):
    """Four snapshots, of which each replaced the one row of the last."""
    overwrites = ";".join(f"INSERT OVERWRITE db.t VALUES ({i})" for i in range(4))
    db.sql(f"CREATE TABLE db.t (id int); {overwrites}")
    return db


def values(tarn):
    return [rows[0][0] for rows in history(tarn).values()]


def expire_all(tarn):
    set_optimizer(tarn, "retention", SnapshotRetentionDays=0)
    return run_optimizer(tarn, "retention")


def backdate(tarn, days):
    """Rewrites the current metadata, so that each snapshot is as old as `days` says."""
    document = metadata.document(tarn, "db.t")
    for snapshot, entry, age in zip(
        document["snapshots"], document["snapshot-log"], days, strict=True
    ):
        snapshot["timestamp-ms"] = entry["timestamp-ms"] = entry["timestamp-ms"] - age * 86_400_000
    metadata.location(tarn, "db.t").write_text(json.dumps(document))


def test_default_keeps_five_days_and_deletes_only_what_older_snapshots_held(t):
    backdate(t, [9, 6, 4, 0])
    before = history(t)
    report = t.json("vacuum", "db.t")
    assert (report["snapshots_expired"], report["orphans_deleted"]) == (2, 0)
    assert values(t) == [2, 3]
    assert len(list(folder(t).rglob("*.parquet"))) == 2
    assert_history_kept(t, before)
    assert t.json("vacuum", "db.t", "--retain", "2d", "--dry-run")["snapshots_expired"] == 1


def test_nothing_unreferenced_is_left_after_an_expiry(t):
    assert expire_all(t)["snapshots_expired"] == 3
    assert t.json("vacuum", "db.t", *EVERYTHING)["files_deleted"] == 0
    assert t.table("db.t").scan().to_arrow()["id"].to_pylist() == [3]


def test_athena_properties_set_the_retention(t):
    t.sql("""ALTER TABLE db.t SET TBLPROPERTIES (
             'vacuum_max_snapshot_age_seconds' = '60', 'vacuum_min_snapshots_to_keep' = '3')""")
    backdate(t, [1, 1, 1, 1])
    assert t.sql("VACUUM db.t")[0]["snapshots_expired"] == 1
    assert values(t) == [1, 2, 3]


def test_tags_and_branches_keep_their_snapshots_by_their_own_rules(t):
    ids = metadata.snapshot_ids(t, "db.t")
    t.sql(f"""ALTER TABLE db.t CREATE TAG first AS OF VERSION {ids[0]};
              ALTER TABLE db.t CREATE BRANCH b WITH SNAPSHOT RETENTION 2 SNAPSHOTS;
              INSERT OVERWRITE db."t@b" VALUES (10); INSERT OVERWRITE db."t@b" VALUES (11);
              INSERT OVERWRITE db.t VALUES (4)""")
    before = history(t)
    expire_all(t)
    assert values(t) == [0, 10, 11, 4]
    assert_history_kept(t, before)


def test_tag_that_ages_out_in_the_same_run_takes_only_its_own_files(db):
    db.sql("CREATE TABLE db.t (id int); INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)")
    shared, own = data_paths(db)
    db.sql("""ALTER TABLE db.t CREATE TAG old RETAIN 1 DAYS;
              DELETE FROM db.t WHERE id = 2; INSERT INTO db.t VALUES (3)""")
    backdate(db, [9, 9, 8, 0])
    assert db.json("vacuum", "db.t")["refs"] == ["old"]
    assert (shared.exists(), own.exists()) == (True, False)
    assert db.column("FROM db.t ORDER BY id") == [1, 3]


def test_table_with_only_another_branch_keeps_its_files(db):
    db.sql("""CREATE TABLE db.t (id int); ALTER TABLE db.t CREATE BRANCH b;
              INSERT INTO db."t@b" VALUES (1); INSERT INTO db."t@b" VALUES (2)""")
    assert db.json("vacuum", "db.t", *EVERYTHING)["snapshots_expired"] == 2
    assert db.column('FROM db."t@b" ORDER BY id') == [1, 2]


def test_file_that_a_restore_brought_back_stays(t):
    t.sql(f"RESTORE TABLE db.t TO VERSION AS OF {metadata.snapshot_ids(t, 'db.t')[1]}")
    expire_all(t)
    assert values(t) == [1]


def test_puffin_file_stays_while_one_of_its_vectors_is_live(db):
    db.sql("""CREATE TABLE db.t (id int, p int) PARTITIONED BY (p)
              TBLPROPERTIES ('format-version' = '3');
              INSERT INTO db.t VALUES (1, 1), (2, 1), (3, 2), (4, 2);
              DELETE FROM db.t WHERE id % 2 = 1; OPTIMIZE db.t WHERE p = 1""")
    (puffin,) = folder(db).rglob("*.puffin")
    db.run("vacuum", "db.t", *EVERYTHING)
    assert db.column("SELECT id FROM db.t ORDER BY id") == [2, 4]
    db.sql("OPTIMIZE db.t; VACUUM db.t RETAIN 0 HOURS FORCE")
    assert not puffin.exists()


def test_dry_run_lists_what_the_run_then_deletes(t):
    (folder(t) / "data/stray.parquet").touch()
    before = metadata.files_under(folder(t))
    plan = t.json("vacuum", "db.t", "--retain", "0s", "--dry-run")
    assert t.sql("VACUUM db.t RETAIN 0 HOURS DRY RUN")[0]["files_deleted"] == len(plan["files"])
    assert metadata.files_under(folder(t)) == before
    t.run("vacuum", "db.t", *EVERYTHING)
    assert set(map(str, before - metadata.files_under(folder(t)))) == set(plan["files"])


def test_short_window_needs_force(t):
    assert "--force" in t.fails("vacuum", "db.t", "--retain", "23h")
    assert "FORCE" in t.sql_fails("VACUUM db.t RETAIN 0.5 HOURS")
    set_optimizer(t, "orphan-file-deletion", OrphanFileRetentionDays=0)
    assert "--force" in t.fails("vacuum", "db.t")
    assert values(t) == [0, 1, 2, 3]


def test_expiry_can_leave_the_files(t):
    set_optimizer(t, "retention", CleanExpiredFiles="false")
    assert (expire_all(t)["snapshots_expired"], values(t)) == (3, [3])
    assert len(list(folder(t).rglob("*.parquet"))) == 4


def test_metadata_files_that_the_log_has_dropped_are_trimmed(db):
    db.sql(
        """CREATE TABLE db.t (id int) TBLPROPERTIES ('vacuum_max_metadata_files_to_keep' = '2',
              'write.metadata.delete-after-commit.enabled' = 'false');"""
        + "INSERT INTO db.t VALUES (1);" * 6
    )
    assert run_optimizer(db, "retention")["files_in"] == 4
    kept = {entry["metadata-file"] for entry in metadata.document(db, "db.t")["metadata-log"]}
    kept.add(str(metadata.location(db, "db.t")))
    assert set(map(str, folder(db).rglob("*.metadata.json"))) == kept


def test_files_outside_the_location_are_never_deleted(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    outside = (tarn.directory / table.data([(1,)])["file_path"]).rename(
        tarn.directory / "a.parquet"
    )
    table.commit(table.describe(outside))
    tarn.sql(f"INSERT OVERWRITE {table.register()} VALUES (2)")
    assert tarn.json("vacuum", "db.t", *EVERYTHING)["kept_outside"] == [str(outside)]
    assert outside.exists()


def test_gc_enabled_false_and_a_pause_each_stop_deletion(t):
    before = set(folder(t).rglob("*.parquet"))
    t.run("maintenance", "pause")
    for command in (("vacuum", *EVERYTHING), ("optimize",), ("erase", "--where", "id = 3")):
        assert "tarn maintenance resume" in t.fails(command[0], "db.t", *command[1:])
    t.run("maintenance", "resume")
    t.sql("ALTER TABLE db.t SET TBLPROPERTIES ('gc.enabled' = 'false')")
    assert "gc.enabled" in t.fails("vacuum", "db.t", *EVERYTHING)
    assert set(folder(t).rglob("*.parquet")) == before


def test_read_only_table_is_not_vacuumed(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    table.commit(table.data([(1,)]))
    table.data([(2,)])
    tarn.run("register", "db.t", table.write_metadata())
    assert "--take-over" in tarn.fails("vacuum", "db.t", *EVERYTHING)
    assert len(list(table.location.rglob("*.parquet"))) == 2


@pytest.mark.parametrize("damage", ["missing", "cut"])
def test_unreadable_manifest_of_a_retained_snapshot_stops_all_deletion(db, damage):
    db.sql("CREATE TABLE db.t (id int); INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)")
    manifest = folder(db) / metadata.manifests(db, "db.t")[0]["manifest_path"]
    content = manifest.read_bytes()
    manifest.unlink()
    if damage == "cut":
        manifest.write_bytes(content[: content.index(content[-16:]) + 16])
    before = metadata.files_under(folder(db))
    assert manifest.name in db.fails("vacuum", "db.t", *EVERYTHING)
    assert metadata.files_under(folder(db)) == before
