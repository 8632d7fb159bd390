"""A statement or transaction commits whole or not at all, and is retried where that is safe."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.tarn import TIMEOUT
from sql.staging import Session, open_catalog, overtake, stored_files, wait_until
from sql.variants import each_variant

ROWS = "SELECT id || ':' || v FROM db.t ORDER BY id"
BOTH = "SELECT [(SELECT sum(n) FROM db.a), (SELECT sum(n) FROM db.b)]::int[]"
MOVE = "UPDATE db.a SET n = n - 1; UPDATE db.b SET n = n + 1"


def create_two_files(db, variant):
    db.sql(f"""CREATE TABLE db.t (id int, v int) TBLPROPERTIES ({variant.properties});
               INSERT INTO db.t VALUES (1, 0), (2, 0), (3, 0); INSERT INTO db.t VALUES (4, 0)""")


def create_two_tables(db):
    """Every commit to these removes an old metadata file."""
    for name in "ab":
        db.sql(f"""CREATE TABLE db.{name} (n int)
                   TBLPROPERTIES ('write.metadata.previous-versions-max'='1');
                   INSERT INTO db.{name} VALUES (10)""")


@each_variant
@pytest.mark.parametrize(
    ("statement", "rival", "rows"),
    [
        ("OPTIMIZE db.t", "DELETE FROM db.t WHERE id = 2", "1:0 3:0 4:0"),
        ("OPTIMIZE db.t", "UPDATE db.t SET v = 1 WHERE id = 2", "1:0 2:1 3:0 4:0"),
        ("OPTIMIZE db.t", "OPTIMIZE db.t", "1:0 2:0 3:0 4:0"),
        ("DELETE FROM db.t WHERE id = 2", "OPTIMIZE db.t", "1:0 3:0 4:0"),
        ("DELETE FROM db.t WHERE id = 4", "OPTIMIZE db.t", "1:0 2:0 3:0"),
        ("DELETE FROM db.t WHERE id = 2", "DELETE FROM db.t WHERE id = 1", "3:0 4:0"),
        ("UPDATE db.t SET v = v + 1", "UPDATE db.t SET v = 5 WHERE id = 1", "1:6 2:1 3:1 4:1"),
    ],
)
def test_an_overtaken_statement_is_planned_again(db, variant, statement, rival, rows):
    create_two_files(db, variant)
    overtake(db, statement, lambda: db.sql(rival))
    assert db.column(ROWS) == rows.split()
    db.run("check", "db.t", "--deep")


def test_a_conflict_on_one_table_leaves_the_other_unchanged(db):
    create_two_tables(db)
    with Session(db) as session:
        session.run(f"BEGIN; {MOVE}; CREATE TABLE db.c AS SELECT 1 AS n")
        db.sql("UPDATE db.b SET n = 50")
        assert "db.b" in session.fails("COMMIT")
    assert db.value(BOTH) == [10, 50]
    assert [row["name"] for row in db.sql("SHOW TABLES")] == ["a", "b"]


# IGNORE makes the swap change no row, as a lost race does.
@pytest.mark.parametrize("outcome", ["ABORT, 'refused'", "IGNORE"])
@pytest.mark.parametrize("table", "ab")
def test_a_failed_pointer_swap_changes_neither_table(db, table, outcome):
    create_two_tables(db)
    files = stored_files(db)
    with open_catalog(db) as catalog:
        catalog.execute(f"""CREATE TRIGGER refuse BEFORE UPDATE ON iceberg_tables
                            WHEN old.table_name = '{table}' BEGIN SELECT RAISE({outcome}); END""")
    db.sql_fails(f"BEGIN; {MOVE}; COMMIT")
    assert db.value(BOTH) == [10, 10]
    assert stored_files(db) >= files


def test_rollback_removes_the_files_that_it_wrote(db):
    create_two_tables(db)
    files = stored_files(db)
    db.sql(f"BEGIN; {MOVE}; CREATE TABLE db.c AS SELECT 1 AS n; ROLLBACK")
    assert stored_files(db) == files


def test_interrupting_a_statement_commits_nothing(db):
    db.sql("CREATE TABLE db.t (n bigint) TBLPROPERTIES ('write.target-file-size-bytes'='1000000')")
    files = stored_files(db)
    endless = "INSERT INTO db.t SELECT * FROM range(1000000000000)"
    with db.popen("sql", f"{endless}; CREATE TABLE db.later (n int)") as process:
        try:
            wait_until(lambda: stored_files(db) - files, process)
            process.send_signal(signal.SIGINT)
            assert process.wait(TIMEOUT) == 130
        finally:
            process.kill()
    assert db.value("SELECT count(*) FROM db.t.snapshots") == 0
    assert stored_files(db) == files


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_ending_an_open_transaction_commits_nothing(db, sent, status):
    create_two_tables(db)
    with Session(db) as session:
        session.run(f"BEGIN; {MOVE}")
        session.process.send_signal(sent)
        assert session.process.wait(TIMEOUT) == status
    assert db.value(BOTH) == [10, 10]


def commit_eventually(db, script):
    for _ in range(200):
        result = db.run("sql", f"BEGIN; {script}; COMMIT", status=None)
        if result.returncode == 0:
            return
        assert result.returncode == 1
        assert "snapshot" in result.stderr
    pytest.fail(f"never committed: {script}")


@each_variant
def test_concurrent_transfers_keep_their_total(db, variant):
    db.sql(f"""
        CREATE TABLE db.accounts PARTITIONED BY (bucket(3, id)) TBLPROPERTIES ({variant.properties})
        AS SELECT range AS id, 100 AS balance FROM range(6);
        CREATE TABLE db.ledger (source int, target int, amount int)""")
    generator = random.Random(1)
    transfers = [(*generator.sample(range(6), 2), generator.randint(1, 30)) for _ in range(18)]

    def transfer(source, target, amount):
        commit_eventually(
            db,
            f"""UPDATE db.accounts SET balance = balance - {amount} WHERE id = {source};
                UPDATE db.accounts SET balance = balance + {amount} WHERE id = {target};
                INSERT INTO db.ledger VALUES ({source}, {target}, {amount})""",
        )

    with ThreadPoolExecutor(3) as pool:
        running = [pool.submit(transfer, *each) for each in transfers]
        while not all(future.done() for future in running):
            assert db.value("SELECT sum(balance) FROM db.accounts") == 600
            compaction = db.run("optimize", "db.accounts", status=None)
            assert compaction.returncode == 0 or "snapshot" in compaction.stderr
        for future in running:
            future.result()

    balances = [100] * 6
    for source, target, amount in transfers:
        balances[source] -= amount
        balances[target] += amount
    assert db.column("SELECT balance FROM db.accounts ORDER BY id") == balances
    assert db.value("SELECT count(*) FROM db.ledger") == len(transfers)
