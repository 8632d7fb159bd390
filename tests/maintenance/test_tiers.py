"""Tiers on a local disk, with real moves."""

import contextlib
import os
import signal
import subprocess
import time

import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.rows import assert_same_rows, query
from harness.server import Server, wait_until
from harness.upkeep import (
    EVERYTHING,
    age,
    data_paths,
    folder,
    large_rows,
    run_optimizer,
    set_optimizer,
)

MANAGED = "TBLPROPERTIES ('tarn.tiering' = 'managed')"


@pytest.fixture
def cold(tarn, tmp_path):
    """The folder that holds the tier folders."""
    root = tmp_path / "cold"
    tarn.env["TARN_TIER_FOLDER"] = f"infrequent={root}/infrequent,archive-instant={root}/archive"
    return root


def managed_table(tarn, files):
    inserts = ";".join(f"INSERT INTO db.t {large_rows(i * 10_000)}" for i in range(files))
    tarn.sql(f"CREATE TABLE db.t (id bigint, text string) {MANAGED}; {inserts}")
    return data_paths(tarn)


def move(tarn):
    return tarn.json("tiers", "move", "db.t")["files_in"]


def counts(tarn):
    return [tier["files"] for tier in tarn.json("tiers", "show", "db.t")["tiers"]]


def places(paths, cold):
    return [p.readlink().relative_to(cold).parts[0] if p.is_symlink() else "" for p in paths]


@contextlib.contextmanager
def unreadable(paths):
    """Whoever opens one of the files meanwhile fails. They keep their sizes and times."""
    saved = {path: path.stat() for path in paths}

    def end_with(magic):
        for path, status in saved.items():
            with path.open("r+b") as file:
                file.seek(-4, os.SEEK_END)
                file.write(magic)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    end_with(b"oops")
    yield
    assert all(path.stat().st_atime == status.st_atime for path, status in saved.items())
    end_with(b"PAR1")


def test_files_move_by_their_time_unread_and_keep_their_paths(db, cold):
    paths = managed_table(db, 3)
    db.sql("INSERT INTO db.t VALUES (-1, 'under 128 KB')")
    for path, days in zip(data_paths(db), (29, 31, 91, 200), strict=True):
        age([path], days)
    assert (move(db), move(db), counts(db)) == (2, 0, [2, 1, 1])
    assert places(data_paths(db), cold) == ["", "infrequent", "archive", ""]
    age([paths[1]], 95)
    assert (move(db), places(paths, cold)) == (1, ["", "archive", "archive"])
    assert len(metadata.files_under(cold)) == 2
    assert len(db.table("db.t").scan().to_arrow()) == 30_001


def test_metadata_is_no_read_and_a_query_brings_back_what_it_reads(db, cold):
    paths = managed_table(db, 2)
    age(paths, 40)
    move(db)
    db.sql("SELECT count(*) FROM db.t; FROM db.t.files; EXPLAIN FROM db.t; DESCRIBE db.t")
    for command in (("check",), ("health",), ("optimize", "--dry-run"), ("vacuum", *EVERYTHING)):
        db.run(command[0], "db.t", *command[1:])
    assert counts(db) == [0, 2, 0]
    db.sql("SELECT max(text) FROM db.t WHERE id < 5")
    age(paths, 40)  # Leaves only Tarn's own record of the read.
    assert (counts(db), move(db), places(paths, cold)) == ([1, 1, 0], 1, ["", "infrequent"])
    assert len(metadata.files_under(cold)) == 1


def test_access_time_shows_a_read_by_another_engine(db, cold):
    (path,) = managed_table(db, 1)
    age([path], 40)
    move(db)
    pq.read_table(path)
    # As the read itself does, unless the disk is mounted with noatime.
    subprocess.run(["touch", "-a", path], check=True)
    assert (move(db), path.is_symlink()) == (1, False)


def test_cold_small_files_merge_only_after_a_query_has_read_them(db, cold):
    paths = managed_table(db, 5)
    age(paths[:2], 40)
    assert move(db) == 2
    set_optimizer(db, "compaction", MinInputFiles=2)
    with unreadable(paths[:2]):
        run = run_optimizer(db, "compaction")
        assert (run["files_in"], run["files_out"]) == (3, 1)
        assert "skipped 2 cold files" in run["reason"]
        assert "Skipped 2 cold files" in db.run("optimize", "db.t").stdout
    assert places(data_paths(db), cold) == ["infrequent", "infrequent", ""]

    assert db.value("SELECT count(DISTINCT text) FROM db.t") == 50_000
    assert run_optimizer(db, "compaction")["files_in"] == 3
    assert (len(data_paths(db)), counts(db)) == (1, [1, 0, 0])
    assert_same_rows(db.table("db.t").scan().to_arrow(), query(large_rows(0, 50_000)))


def test_equality_delete_on_a_cold_file_waits_for_a_read(tarn, cold):
    table = CraftedTable(
        tarn, columns(id="long", text="string"), properties={"tarn.tiering": "managed"}
    )
    table.commit(table.data([tuple(row.values()) for row in query(large_rows(0)).to_pylist()]))
    table.commit(table.equality_deletes([1], [(7,)]))
    table.register()
    set_optimizer(tarn, "compaction")
    (path,) = data_paths(tarn)
    age([path], 40)
    assert move(tarn) == 1
    with unreadable([path]):
        assert run_optimizer(tarn, "compaction")["files_in"] == 0
    with Server(tarn) as server:
        (finding,) = server.admin.get("/api/v1/datasets/db.t/health")["Findings"]
        assert "cold" in finding["Remedy"]
        assert (path.is_symlink(), len(metadata.delete_files(tarn, "db.t"))) == (True, 1)

        assert server.admin.column("SELECT id FROM db.t WHERE id BETWEEN 6 AND 8") == [6, 8]
        wait_until(lambda: not metadata.delete_files(tarn, "db.t"))
    (rewritten,) = data_paths(tarn)
    assert pq.read_table(rewritten)["id"].to_pylist() == [i for i in range(10_000) if i != 7]


def test_server_moves_files_out_and_back(db, cold):
    (path,) = managed_table(db, 1)
    age([path], 40)
    with Server(db):
        wait_until(path.is_symlink)
        db.sql("SELECT max(text) FROM db.t")
        wait_until(lambda: not path.is_symlink())


def test_include_cold_takes_them_and_reports_the_added_cost(db, cold):
    paths = managed_table(db, 2)
    gigabytes = sum(path.stat().st_size for path in paths) / 2**30
    age(paths, 100)
    move(db)
    shown = db.json("tiers", "show", "db.t")
    assert shown["monthly_cost"] == pytest.approx(gigabytes * 0.004)
    assert shown["monthly_savings"] == pytest.approx(gigabytes * 0.019)
    priced = db.json("tiers", "show", "db.t", "--tier-price", "archive-instant=0.001")
    assert priced["monthly_cost"] == pytest.approx(gigabytes * 0.001)
    report = db.json("optimize", "db.t", "--include-cold")
    assert (report["files_in"], report["cold_files_included"]) == (2, 2)
    assert report["added_monthly_cost"] == pytest.approx(gigabytes * 0.019)


@pytest.mark.parametrize(
    "removal",
    [
        "INSERT OVERWRITE db.t VALUES (1, 'a'); VACUUM db.t RETAIN 0 HOURS FORCE",
        "DROP TABLE db.t PURGE",
    ],
)
def test_deleting_a_cold_file_deletes_its_target(db, cold, removal):
    age(managed_table(db, 1), 40)
    move(db)
    db.sql(removal)
    assert metadata.files_under(cold) == set()


def test_target_whose_link_has_gone_is_swept_unless_the_table_needs_it(db, cold):
    dropped, live = managed_table(db, 2)
    age([dropped, live], 40)
    move(db)
    targets = dropped.readlink(), live.readlink()
    set_optimizer(db, "retention", SnapshotRetentionDays=0, CleanExpiredFiles="false")
    db.sql("DELETE FROM db.t WHERE id < 10000; VACUUM db.t")
    dropped.unlink()
    live.unlink()
    db.run("vacuum", "db.t")
    assert [target.exists() for target in targets] == [False, True]


def test_kill_during_moves_loses_nothing_and_leftovers_are_swept(db, cold):
    paths = managed_table(db, 12)
    contents = [path.read_bytes() for path in paths]
    for attempt in range(12):
        age(paths, (40, 100, 0)[attempt % 3])
        before = metadata.files_under(cold) | metadata.files_under(folder(db))
        with db.popen("tiers", "move", "db.t") as process:
            while process.poll() is None and not any(
                path not in before
                for root in (cold, folder(db))
                for path in root.rglob("*.parquet*")
            ):
                time.sleep(0.001)
            time.sleep(attempt * 0.002)
            process.send_signal(signal.SIGKILL)
        assert [path.read_bytes() for path in paths] == contents
    age(paths, 40)
    move(db)
    db.run("vacuum", "db.t", *EVERYTHING)
    assert metadata.files_under(cold) == {path.readlink() for path in paths}
    assert set((folder(db) / "data").iterdir()) == set(paths)


def test_turning_tiering_off_brings_the_files_back(db, cold):
    (path,) = managed_table(db, 1)
    age([path], 40)
    move(db)
    db.sql("ALTER TABLE db.t SET TBLPROPERTIES ('tarn.tiering' = 'off')")
    assert (counts(db), move(db), path.is_symlink()) == ([1, 0, 0], 1, False)


def test_tier_folder_must_exist_as_a_setting_and_lie_outside_every_table(db, tmp_path):
    age(managed_table(db, 1), 40)
    assert "--tier-folder" in db.fails("tiers", "move", "db.t")
    assert "overlaps" in db.fails(
        "tiers", "move", "db.t", "--tier-folder", f"infrequent={folder(db)}/cold"
    )
    db.run("tiers", "move", "db.t", "--tier-folder", f"infrequent={tmp_path}/a/cold")
    assert "tier folder" in db.sql_fails(f"CREATE TABLE db.u (id int) LOCATION '{tmp_path}/a'")


def test_sql_says_what_it_skips_and_can_include_it(db, cold):
    age(managed_table(db, 2), 40)
    (skipping,) = db.sql("OPTIMIZE db.t")
    assert (skipping["files_in"], skipping["cold_files_skipped"]) == (0, 2)
    (taking,) = db.sql("OPTIMIZE db.t INCLUDE COLD")
    assert (taking["files_in"], taking["cold_files_skipped"]) == (2, 0)
