"""Several processes on one warehouse, and processes that die."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.race import run_overtaken
from harness.rows import assert_same_rows
from harness.scans import assert_rows, assert_whole

WRITERS, COMMITS = 8, 12


def test_eight_appenders_and_a_compactor_lose_and_duplicate_nothing(db):
    db.sql("CREATE TABLE db.t (writer int, batch int, n bigint)")
    # Both sizes, so that files are spliced and rewritten.
    sizes = [2500 if batch % 3 == 0 else 10 for batch in range(COMMITS)]
    appended = threading.Event()

    def append(writer):
        for batch, size in enumerate(sizes):
            db.sql(f"INSERT INTO db.t SELECT {writer}, {batch}, range FROM range({size})")

    def compact():
        while not appended.is_set():
            db.run("optimize", "db.t")

    with ThreadPoolExecutor(WRITERS + 1) as pool:
        compactor = pool.submit(compact)
        try:
            list(pool.map(append, range(WRITERS)))
        finally:
            appended.set()
        compactor.result()

    rows = [(w, b, n) for w in range(WRITERS) for b, size in enumerate(sizes) for n in range(size)]
    expected = pa.table(list(zip(*rows, strict=True)), names=["writer", "batch", "n"])
    assert_rows(db, "db.t", expected)
    assert_same_rows(db.table("db.t").scan().to_arrow(), expected)
    snapshots = metadata.document(db, "db.t")["snapshots"]
    operations = [snapshot["summary"]["operation"] for snapshot in snapshots]
    assert operations.count("append") == WRITERS * COMMITS
    assert "replace" in operations[:-1]
    assert [s["sequence-number"] for s in snapshots] == list(range(1, len(snapshots) + 1))
    assert [s["parent-snapshot-id"] for s in snapshots[1:]] == [
        s["snapshot-id"] for s in snapshots[:-1]
    ]
    assert_whole(db, "db.t")


def test_racing_compactors_duplicate_nothing(db):
    inserts = [f"INSERT INTO db.t FROM range({i}000, {i + 1}000);" for i in range(1, 21)]
    db.sql("CREATE TABLE db.t (id bigint);" + "".join(inserts))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: db.run("optimize", "db.t", status=None), range(4)))
    assert {result.returncode for result in results} in ({0}, {0, 1})
    assert_rows(db, "db.t", pa.table({"id": range(1000, 21_000)}))
    assert len(metadata.data_files(db, "db.t")) == 1


def test_racing_loads_create_one_warehouse_and_one_table(tarn):
    def load(number):
        (tarn.directory / f"{number}.csv").write_text(f"id\n{number}\n")
        return tarn.json("load", "db.t", f"{number}.csv")["created"]

    with ThreadPoolExecutor(WRITERS) as pool:
        assert sum(pool.map(load, range(WRITERS))) == 1
    assert_rows(tarn, "db.t", [(number,) for number in range(WRITERS)])


def test_append_that_loses_the_race_commits_on_top_of_the_winner(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    table.register()
    winner = table.commit(table.data([(1,)]))
    insert = "INSERT INTO db.t VALUES (2)"
    result = run_overtaken(tarn, "db.t", table.write_metadata(), "sql", insert)
    assert result.returncode == 0, result.stderr
    snapshot = metadata.snapshot(tarn, "db.t")
    assert (snapshot["parent-snapshot-id"], snapshot["sequence-number"]) == (winner, 2)
    assert sorted(entry["sequence_number"] for entry in metadata.entries(tarn, "db.t")) == [1, 2]
    assert_rows(tarn, "db.t", [(1,), (2,)])


def count_files(folder):
    return sum(len(files) for _, _, files in os.walk(folder))


def kill_after(tarn, args, new_files, delay):
    """Kills the command `delay` seconds after it has made so many files. True if it was running."""
    folder = tarn.warehouse / "db"
    goal = count_files(folder) + new_files
    with tarn.popen(*args) as process:
        while count_files(folder) < goal and process.poll() is None:
            time.sleep(0.0002)
        time.sleep(delay)
        process.kill()
        stderr = process.communicate()[1]
    assert process.returncode in (0, -signal.SIGKILL), stderr
    return process.returncode != 0


# A commit here makes two data files, manifests, a manifest list and a metadata file.
KILL_POINTS = [(files, delay) for files in range(7) for delay in (0, 0.001, 0.004, 0.02)]
BATCH = "SELECT range AS id, range % 2 AS k FROM range(5000)"
COMMANDS = {
    "insert": ["sql", f"INSERT INTO db.t {BATCH}"],
    "load": ["load", "db.t", "batch.csv"],
    "optimize": ["optimize", "db.t"],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_kill_at_any_point_leaves_the_old_or_the_new_snapshot(db, command):
    db.sql(f"""CREATE TABLE db.t (id bigint, k bigint) PARTITIONED BY (k);
               INSERT INTO db.t {BATCH}; COPY ({BATCH}) TO 'batch.csv'""")
    copies, killed = 1, 0
    for new_files, delay in KILL_POINTS:
        if command == "optimize" and len(metadata.data_files(db, "db.t")) == 2:
            db.run(*COMMANDS["insert"])
            copies += 1
        before = metadata.snapshot_ids(db, "db.t")
        was_killed = kill_after(db, COMMANDS[command], new_files, delay)
        killed += was_killed
        counts = db.sql(
            "SELECT n, count(*) FROM (SELECT count(*) n FROM db.t GROUP BY id) GROUP BY n"
        )
        after = metadata.snapshot_ids(db, "db.t")
        assert after[:-1] == before or (was_killed and after == before)
        copies += command != "optimize" and after != before
        assert_same_rows(counts, [(copies, 5000)], f"killed {delay} s after {new_files} files")
    assert killed
    assert_whole(db, "db.t")
    db.run(*COMMANDS["insert"])
    assert len(db.table("db.t").scan().to_arrow()) == (copies + 1) * 5000


def test_kill_while_a_load_creates_the_table_leaves_all_rows_or_none(tarn):
    (tarn.directory / "batch.csv").write_text("id\n" + "1\n" * 1000)
    for number, (new_files, delay) in enumerate(KILL_POINTS[::2]):
        load = ["load", f"db.t{number}", "batch.csv"]
        kill_after(tarn, load, new_files, delay)
        tarn.run(*load)
        assert tarn.value(f"SELECT sum(id) FROM db.t{number}") in (1000, 2000)
