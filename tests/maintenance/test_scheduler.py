"""`tarn serve` keeps tables in shape with no one acting."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from harness import metadata
from harness.server import Server, wait_until
from harness.upkeep import age, append_with_retries, data_paths, folder, set_optimizer

SECOND = 1 / 3600
TWO_FILES = "CREATE TABLE {0} (id int); INSERT INTO {0} VALUES (1); INSERT INTO {0} VALUES (2);"


def runs(server, table="db.t", query=""):
    return server.admin.get(f"/api/v1/datasets/{table}/optimizers/runs?{query}")["Runs"]


def has_run(server, table="db.t", kind="compaction"):
    return runs(server, table, f"type={kind}&status=succeeded")


@pytest.mark.parametrize("route", ["rest", "sqlite"])
def test_table_fed_a_commit_a_second_stays_under_twice_min_input_files(db, route):
    db.sql("CREATE TABLE db.t (n bigint, p bigint) PARTITIONED BY (p)")
    set_optimizer(db, "compaction", MinInputFiles=4)
    with Server(db) as server:
        table = (server.admin.catalog() if route == "rest" else db.catalog).load_table("db.t")
        for n in range(1, 15):
            started = time.monotonic()
            append_with_retries(table, pa.table({"n": [n, n], "p": [0, 1]}))
            assert server.admin.sql("SELECT count(*), sum(n) FROM db.t") == [[2 * n, n * (n + 1)]]
            assert len(table.refresh().scan().to_arrow()) == 2 * n
            files = Counter(file["partition"]["p"] for file in metadata.data_files(db, "db.t"))
            assert max(files.values()) < 8
            time.sleep(max(0, started + 1 - time.monotonic()))
        assert {run["Trigger"] for run in runs(server)} == {"scheduler"}


@pytest.mark.parametrize("version", [2, 3])
def test_compaction_gets_through_under_upserts_that_touch_every_file(db, version):
    db.sql(f"""CREATE TABLE db.t TBLPROPERTIES ('format-version' = '{version}') AS
               SELECT range AS id, 0 AS n, md5(range::VARCHAR) AS text FROM range(300000)""")
    done = threading.Event()
    with Server(db, "--no-maintenance") as server, ThreadPoolExecutor() as pool:

        def upsert():
            count = 0
            while not done.is_set():
                count += 1
                server.admin.sql(f"UPDATE db.t SET n = n + 1 WHERE id IN ({count}, 0)")
            return count

        writer = pool.submit(upsert)
        try:
            wait_until(lambda: metadata.delete_files(db, "db.t"))
            report = db.json("optimize", "db.t", "--by", "text")
        finally:
            done.set()
        count = writer.result()
        assert report["commits"] == 1
        assert server.admin.sql(
            "SELECT count(*), count(DISTINCT id), sum(n), max(n) FROM db.t"
        ) == [[300_000, 300_000, 2 * count, count]]


def test_quiet_partition_settles_and_deletes_are_folded_in(db):
    db.sql(TWO_FILES.format("db.t"))
    set_optimizer(db, "compaction", SettleHours=SECOND, MinIntervalHours=0)
    with Server(db) as server:
        assert "settled" in wait_until(lambda: has_run(server))[0]["Reason"]
        db.sql("DELETE FROM db.t WHERE id = 1")
        wait_until(lambda: not metadata.delete_files(db, "db.t"))
    assert (len(data_paths(db)), db.column("FROM db.t")) == (1, [2])


def test_retention_and_orphans_run_at_their_rate_on_the_table_as_it_is_then(db):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    set_optimizer(db, "retention", SnapshotRetentionDays=0, RunRateHours=SECOND)
    set_optimizer(db, "orphan-file-deletion", RunRateHours=SECOND)
    with Server(db) as server:
        wait_until(lambda: has_run(server, kind="orphan-file-deletion"))
        db.sql("INSERT INTO db.t VALUES (2); INSERT INTO db.t VALUES (3)")
        (stray := folder(db) / "data/stray.parquet").touch()
        age([*data_paths(db), stray], 9)
        wait_until(
            lambda: not stray.exists() and len(metadata.document(db, "db.t")["snapshots"]) == 1
        )
    assert db.column("FROM db.t ORDER BY id") == [1, 2, 3]


def test_paused_and_disabled_tables_wait_through_a_restart(db):
    db.sql("".join(map(TWO_FILES.format, ("db.paused", "db.off", "db.t"))))
    db.run("optimizer", "set", "--namespace", "db", "--type", "compaction", "MinInputFiles=2")
    db.run("maintenance", "pause", "db.paused")
    db.run("optimizer", "delete", "db.off", "--type", "compaction")
    with Server(db) as server:
        wait_until(lambda: has_run(server))
    with Server(db) as server:
        db.sql("INSERT INTO db.t VALUES (3)")
        wait_until(lambda: len(has_run(server)) == 2)
        assert runs(server, "db.paused") == runs(server, "db.off") == []
        db.run("maintenance", "resume", "db.paused")
        db.run("optimizer", "set", "db.off", "--type", "compaction", "--enable")
        wait_until(lambda: has_run(server, "db.paused") and has_run(server, "db.off"))


def test_failing_table_is_retried_and_holds_up_no_other(db):
    db.sql(TWO_FILES.format("db.t") + TWO_FILES.format("db.other"))
    db.run("optimizer", "set", "--all", "--type", "compaction", "MinInputFiles=2")
    path = data_paths(db)[0]
    hidden = path.rename(db.directory / "hidden")
    with Server(db) as server:
        assert path.name in wait_until(lambda: runs(server, query="status=failed"))[0]["Error"]
        wait_until(lambda: has_run(server, "db.other"))
        hidden.rename(path)
        wait_until(lambda: has_run(server))
        assert any(r["event"] == "optimizer" and r["status"] == "failed" for r in server.log())


def test_run_that_a_killed_server_left_is_closed_and_done_again(db):
    db.sql("CREATE TABLE db.t AS SELECT md5(range::VARCHAR) AS text FROM range(2000000)")
    set_optimizer(db, "compaction", Strategy="sort", Columns="text", SettleHours=0)
    server = Server(db)
    try:
        wait_until(lambda: runs(server, query="status=running"))
    finally:
        server.kill()
    with Server(db) as server:
        wait_until(lambda: has_run(server))
        assert [run["Status"] for run in runs(server)] == ["succeeded", "cancelled"]
    assert db.value("SELECT count(*) FROM db.t") == 2_000_000
