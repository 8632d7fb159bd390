"""The change data feed, as Tarn, delta-rs and the table's own versions give it."""

from collections import Counter

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from harness.delta import CHANGE_FEED, DELETION_VECTORS, NAME_MAPPING, Log, using_delta
from harness.rows import assert_same_rows, tuples
from harness.scans import assert_filters

COLUMNS = ["id", "part", "v", "_change_type", "_commit_version"]
INSERT, DELETE, BEFORE, AFTER = "insert", "delete", "update_preimage", "update_postimage"
MERGE = "MERGE INTO db.t USING (VALUES {}) s(id) ON t.id = s.id "

# Version n + 1 is made by the nth statement, and has these changes.
STEPS = [
    (
        "INSERT INTO db.t SELECT range, if(range < 6, 'a', 'b'), 0 FROM range(8)",
        [(n, "a" if n < 6 else "b", 0, INSERT) for n in range(8)],
    ),
    ("DELETE FROM db.t WHERE id = 0", [(0, "a", 0, DELETE)]),
    ("UPDATE db.t SET v = 1 WHERE id = 1", [(1, "a", 0, BEFORE), (1, "a", 1, AFTER)]),
    (MERGE.format("(2), (2)") + "WHEN MATCHED THEN DELETE", [(2, "a", 0, DELETE)]),
    (
        MERGE.format("(3), (4), (8)")
        + """WHEN MATCHED AND s.id = 3 THEN DELETE WHEN MATCHED THEN UPDATE SET part = 'c'
             WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'a', 0)""",
        [(3, "a", 0, DELETE), (4, "a", 0, BEFORE), (4, "c", 0, AFTER), (8, "a", 0, INSERT)],
    ),
    ("INSERT INTO db.t VALUES (11, 'a', 0)", [(11, "a", 0, INSERT)]),
    ("OPTIMIZE db.t", []),
    ("DELETE FROM db.t WHERE id = 6", [(6, "b", 0, DELETE)]),
    ("INSERT OVERWRITE db.t VALUES (9, 'b', 0)", [(7, "b", 0, DELETE), (9, "b", 0, INSERT)]),
    ("DELETE FROM db.t WHERE part = 'c'", [(4, "c", 0, DELETE)]),
    (
        "BEGIN; INSERT INTO db.t VALUES (10, 'a', 0); DELETE FROM db.t WHERE id = 5; COMMIT",
        [(10, "a", 0, INSERT), (5, "a", 0, DELETE)],
    ),
]

each_way = pytest.mark.parametrize("way", ["", DELETION_VECTORS], ids=["copying", "vectors"])


def create(db, *properties):
    using = using_delta(*properties, layout="PARTITIONED BY (part)")
    db.sql(f"CREATE TABLE db.t (id bigint, part string, v bigint) {using}")
    return Log.of(db)


def feed(tarn, versions):
    return tarn.arrow(f"SELECT {', '.join(COLUMNS)} FROM table_changes('db.t', {versions})")


def feed_of_delta_rs(log, first):
    changes = DeltaTable(log.table).load_cdf(starting_version=first).read_all()
    return pa.table(changes).select(COLUMNS)


def assert_feed_leads_to(tarn, version):
    """The version's changes turn the rows of the one before into its own."""
    before, after = tarn.arrows([f"FROM db.t FOR VERSION AS OF {version - n}" for n in (1, 0)])
    rows = Counter(tuples(before))
    for *row, kind, _ in tuples(feed(tarn, f"{version}, {version}")):
        rows[tuple(row)] += 1 if kind in (INSERT, AFTER) else -1
    assert rows == Counter(tuples(after))


@each_way
def test_each_statement_gives_its_changes_and_no_untouched_row(db, way):
    log = create(db, CHANGE_FEED, way)
    db.sql(";".join(statement for statement, _ in STEPS))
    expected = [(*row, version) for version, (_, rows) in enumerate(STEPS, 1) for row in rows]
    changes = feed(db, 0)
    assert_same_rows(changes, expected)
    assert_same_rows(feed_of_delta_rs(log, 0), expected)
    assert_same_rows(feed(db, "3, 5"), [row for row in expected if 3 <= row[-1] <= 5])
    conditions = ["part = 'c'", "id = 1 AND v = 1", "_change_type = 'delete'"]
    assert_filters(db, "table_changes('db.t', 0)", changes, conditions, ", ".join(COLUMNS))


@each_way
def test_the_changes_of_a_restore_lead_to_the_restored_rows(db, way):
    log = create(db, CHANGE_FEED, way)
    db.sql(f"""{STEPS[0][0]}; DELETE FROM db.t WHERE id = 0; DELETE FROM db.t WHERE id = 1;
               INSERT INTO db.t VALUES (8, 'a', 0); RESTORE TABLE db.t TO VERSION AS OF 2""")
    assert_feed_leads_to(db, 5)
    assert_same_rows(feed(db, 5), [(1, "a", 0, INSERT, 5), (8, "a", 0, DELETE, 5)])
    assert_same_rows(feed_of_delta_rs(log, 5), feed(db, 5))


@each_way
def test_a_transaction_that_changes_its_own_rows_has_a_feed_that_adds_up(db, way):
    log = create(db, CHANGE_FEED, way)
    db.sql(f"""{STEPS[0][0]}; BEGIN; INSERT INTO db.t VALUES (8, 'a', 0), (9, 'a', 0);
               UPDATE db.t SET v = 1 WHERE id IN (1, 8); DELETE FROM db.t WHERE id IN (1, 9);
               INSERT OVERWRITE db.t VALUES (10, 'b', 0); COMMIT""")
    assert log.latest() == 2
    assert_feed_leads_to(db, 2)
    assert set(feed(db, 2)["id"].to_pylist()) <= {1, 6, 7, 8, 9, 10}
    assert_same_rows(feed_of_delta_rs(log, 2), feed(db, 2))


def test_tarn_reads_the_feed_that_delta_rs_writes(tarn):
    log = Log(tarn.directory / "t")
    rows = pa.table({"id": range(6), "part": ["a", "b c", None] * 2, "v": [0] * 6})
    settings = {"delta.enableChangeDataFeed": "true"}
    write_deltalake(log.table, rows, partition_by="part", configuration=settings)
    DeltaTable(log.table).update({"v": "1"}, predicate="id IN (1, 2)")
    DeltaTable(log.table).delete("id = 3")
    write_deltalake(log.table, rows[:1], mode="overwrite")
    tarn.run("register", "db.t", log.table)
    expected = feed_of_delta_rs(log, 0)
    assert set(expected["_change_type"].to_pylist()) == {INSERT, DELETE, BEFORE, AFTER}
    assert_same_rows(feed(tarn, 0), expected)


def test_a_range_from_before_the_feed_names_its_first_version(db):
    create(db)
    inserts = "INSERT INTO db.t VALUES (1, 'a', 0);" * 6
    db.sql(inserts)
    assert "delta.enableChangeDataFeed" in db.sql_fails("FROM table_changes('db.t', 1)")
    db.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ({CHANGE_FEED}); INSERT INTO db.t (id) VALUES (2)")
    assert "first available version is 7" in db.sql_fails("FROM table_changes('db.t', 1)")
    assert_same_rows(feed(db, 7), [(2, None, None, INSERT, 8)])


def test_a_range_across_a_pause_in_the_feed_is_refused(db):
    create(db, CHANGE_FEED)
    db.sql(f"""{STEPS[0][0]};
               ALTER TABLE db.t SET TBLPROPERTIES ('delta.enableChangeDataFeed'='false');
               DELETE FROM db.t WHERE id = 0; ALTER TABLE db.t SET TBLPROPERTIES ({CHANGE_FEED})""")
    assert "first available version is 4" in db.sql_fails("FROM table_changes('db.t', 1)")


def test_change_files_follow_a_renamed_column(db):
    create(db, CHANGE_FEED, NAME_MAPPING)
    db.sql(f"""{STEPS[0][0]}; UPDATE db.t SET v = 1 WHERE id = 1;
               ALTER TABLE db.t RENAME COLUMN v TO w; UPDATE db.t SET w = 2 WHERE id = 1""")
    changes = db.arrow("SELECT w, _change_type, _commit_version FROM table_changes('db.t', 2)")
    assert_same_rows(changes, [(0, BEFORE, 2), (1, AFTER, 2), (1, BEFORE, 4), (2, AFTER, 4)])


def test_a_table_with_a_feed_cannot_have_a_column_that_the_feed_adds(db):
    statement = f"CREATE TABLE db.t (id int, _change_type string) {using_delta(CHANGE_FEED)}"
    assert "_change_type" in db.sql_fails(statement)
