"""Orphan deletion."""

import json
import os
import shutil
import time
import uuid

import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.upkeep import EVERYTHING, age, data_paths, folder, run_optimizer, set_optimizer

ORPHANS = "orphan-file-deletion"


@pytest.fixture
def t(db):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    return db


def plant(tarn, name, days=0):
    path = folder(tarn) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("stray")
    age([path], days)
    return path


def test_only_unreferenced_files_beyond_the_window_go(t):
    age(metadata.files_under(folder(t)), 30)
    old = [plant(t, name, 4) for name in ("data/a.parquet", "data/_p=1/b", "metadata/c.avro")]
    young = plant(t, "data/d.parquet", 2)
    before = metadata.files_under(folder(t))
    assert t.json("vacuum", "db.t")["orphans_deleted"] == 3
    assert metadata.files_under(folder(t)) == before - set(old)
    assert young.exists()


def test_file_that_is_committed_after_the_run_and_one_of_unknown_age_survive(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    table.register()
    written = table.data([(1,)])
    timeless = plant(tarn, "data/timeless.parquet")
    os.utime(timeless, (0, 0))
    assert tarn.json("vacuum", "db.t")["files_deleted"] == 0
    tarn.table("db.t").add_files([written["file_path"]])
    assert tarn.column("FROM db.t") == [1]
    tarn.run("vacuum", "db.t", *EVERYTHING)
    assert timeless.exists()


def test_every_kind_of_file_survives_a_window_of_zero(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    data = table.data([(1,), (2,), (3,), (4,)])
    table.commit(data)
    snapshot = table.commit(
        table.position_deletes([(data, 0)]), table.equality_deletes([1], [(2,)])
    )
    for kind in ("statistics", "partition-statistics"):
        (path := table.location / "metadata" / f"{kind}.stats").write_text("kept")
        entry = {"snapshot-id": snapshot, "statistics-path": str(path), "file-size-in-bytes": 4}
        table.metadata[kind] = [entry]
    (table.location / "metadata/version-hint.text").write_text("1")
    table.register()
    tarn.sql(
        "ALTER TABLE db.t SET TBLPROPERTIES ('format-version'='3'); DELETE FROM db.t WHERE id = 3"
    )
    for name in ("_SUCCESS", ".hidden/a", "metadata/.version-hint.text.crc"):
        plant(tarn, name)
    before = metadata.files_under(table.location)
    leftover = plant(tarn, "data/.gone.parquet.crc")
    set_optimizer(tarn, ORPHANS, OrphanFileRetentionDays=0)
    assert run_optimizer(tarn, ORPHANS)["files_in"] == 1
    assert (metadata.files_under(table.location), leftover.exists()) == (before, False)
    assert tarn.column("FROM db.t") == [4]
    tarn.run("vacuum", "db.t", *EVERYTHING)
    assert not list(table.location.rglob("*.stats"))


@pytest.mark.parametrize("scheme", ["file:", "file://"])
def test_other_spellings_of_a_local_path_are_the_same_file(tarn, scheme):
    table = CraftedTable(tarn, columns(id="long"))
    data = table.data([(1,)])
    table.commit(data | {"file_path": scheme + data["file_path"]})
    assert tarn.json("vacuum", table.register(), *EVERYTHING)["files_deleted"] == 0


def test_s3a_paths_are_the_same_files_as_s3_ones(s3_tarn, bucket):
    s3_tarn.sql("CREATE DATABASE db; CREATE TABLE db.t (id int)")
    location = s3_tarn.table("db.t").location()
    s3_tarn.sql(f"""ALTER TABLE db.t SET TBLPROPERTIES (
                    'write.data.path' = '{location.replace("s3:", "s3a:")}/data');
                    INSERT INTO db.t VALUES (1)""")
    assert s3_tarn.value("SELECT file_path FROM db.t.files").startswith("s3a://")
    bucket.write(bucket.key(location) + "/data/stray.parquet", b"stray")
    assert s3_tarn.json("vacuum", "db.t")["files_deleted"] == 0
    assert s3_tarn.json("vacuum", "db.t", *EVERYTHING)["files"] == [
        f"{location}/data/stray.parquet"
    ]
    assert s3_tarn.column("FROM db.t") == [1]


def test_same_path_under_an_unrecognised_prefix_stops_the_run(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    (alias := tarn.directory / "alias").symlink_to(table.location)
    data = table.data([(1,)])
    table.commit(data | {"file_path": data["file_path"].replace(str(table.location), str(alias))})
    table.register()
    stray = plant(tarn, "data/stray.parquet")
    assert "another name" in tarn.fails("vacuum", "db.t", *EVERYTHING)
    assert stray.exists()
    assert tarn.column("FROM db.t") == [1]


def test_file_that_a_live_one_links_to_stays(t):
    (path,) = data_paths(t)
    path.rename(path.with_name("real.parquet"))
    path.symlink_to("real.parquet")
    t.run("vacuum", "db.t", *EVERYTHING)
    assert t.column("FROM db.t") == [1]


def test_copied_table_keeps_its_files_and_spares_the_original(t):
    t.sql("INSERT OVERWRITE db.t VALUES (2)")
    original = metadata.files_under(folder(t))
    copy = shutil.copytree(folder(t), t.directory / "copy")
    t.run("register", "db.copy", copy, "--moved", "--take-over")
    report = t.json("vacuum", "db.copy", *EVERYTHING)
    assert (report["orphans_deleted"], len(list(copy.rglob("*.parquet")))) == (0, 1)
    assert t.column("FROM db.copy") == [2]
    assert metadata.files_under(folder(t)) == original


@pytest.mark.parametrize("stranger", ["another table", "newer metadata", "delta"])
def test_unexplained_metadata_stops_orphans_and_expiry(t, stranger):
    t.sql("INSERT OVERWRITE db.t VALUES (2)")
    current, document = metadata.location(t, "db.t"), metadata.document(t, "db.t")
    name = (
        "_delta_log/0.json"
        if stranger == "delta"
        else f"metadata/00009-{uuid.uuid4()}.metadata.json"
    )
    if stranger == "another table":
        document["table-uuid"] = str(uuid.uuid4())
    document["metadata-log"].append(
        {"timestamp-ms": document["last-updated-ms"], "metadata-file": str(current)}
    )
    plant(t, name).write_text(json.dumps(document))
    plant(t, "data/theirs.parquet", 9)
    before = metadata.files_under(folder(t))
    assert name in t.fails("vacuum", "db.t", *EVERYTHING)
    assert metadata.files_under(folder(t)) == before


def test_marked_file_stays_for_its_days_and_is_spared_once_it_is_referenced(t):
    set_optimizer(t, ORPHANS, NonCurrentDays=10)
    stray = plant(t, "data/stray.parquet", 9)
    recovered = shutil.copy(data_paths(t)[0], stray.with_name("recovered.parquet"))
    age([recovered], 9)
    for _ in range(2):
        report = t.json("vacuum", "db.t")
        assert (report["orphans_marked"], report["orphans_deleted"]) == (2, 0)
    t.table("db.t").add_files([str(recovered)])
    set_optimizer(t, ORPHANS, NonCurrentDays=0.01 / 86_400)
    time.sleep(0.02)
    assert t.json("vacuum", "db.t")["files"] == [str(stray)]
    assert t.column("FROM db.t") == [1, 1]


def test_files_that_another_table_writes_into_the_folder_stay(t):
    t.sql(f"""CREATE TABLE db.u (id int) TBLPROPERTIES ('write.data.path' = '{folder(t)}/guest');
              INSERT INTO db.u VALUES (7)""")
    assert "where db.u keeps files" in t.fails("vacuum", "db.t", *EVERYTHING)
    assert t.column("FROM db.u") == [7]
    assert t.json("optimizer", "runs", "db.t")[0]["status"] == "failed"
