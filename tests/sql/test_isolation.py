"""A transaction that another writer overtakes follows Iceberg's validation rules."""

import pytest

from sql.staging import Session, stored_files
from sql.variants import VARIANTS, each_variant

ROWS = "SELECT id || ':' || v FROM db.t ORDER BY id, v"
NEWEST = "SELECT snapshot_id FROM db.t.refs WHERE name = 'main'"
CHANGES = {
    "delete": "DELETE FROM db.t WHERE part = 'a' AND id % 2 = 1",
    "update": "UPDATE db.t SET v = v + 1 WHERE part = 'a' AND id % 2 = 1",
    "merge": """MERGE INTO db.t USING (VALUES (1), (5)) s(id) ON t.id = s.id AND t.part = 'a'
                WHEN MATCHED THEN UPDATE SET v = v + 1""",
}


def create(db, variant=VARIANTS[0], *properties):
    db.sql(f"""
        CREATE TABLE db.t (id int, part string, v int) PARTITIONED BY (part)
        TBLPROPERTIES ({", ".join([variant.properties, *properties])});
        INSERT INTO db.t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0), (4, 'b', 0)""")


def assert_refused(db, mine, theirs):
    """The commit names the rival's snapshot, and removes its own files and no others."""
    before = stored_files(db)
    with Session(db) as session:
        session.run(f"BEGIN; {mine}")
        staged = stored_files(db) - before
        rival = db.value(f"{theirs}; {NEWEST}")
        rows, kept = db.column(ROWS), stored_files(db) - staged
        assert str(rival) in session.fails("COMMIT")
    assert db.value(NEWEST) == rival
    assert db.column(ROWS) == rows
    assert stored_files(db) == kept


def rows_after_both(db, mine, theirs):
    with Session(db) as session:
        session.run(f"BEGIN; {mine}")
        db.sql(theirs)
        session.run("COMMIT")
    db.run("check", "db.t", "--deep")
    return " ".join(db.column(ROWS))


def test_a_transaction_reads_one_snapshot_and_hides_its_writes(db):
    create(db)
    with Session(db) as session:
        session.run("BEGIN; INSERT INTO db.t VALUES (5, 'a', 0)")
        assert db.value("DELETE FROM db.t WHERE id > 1; SELECT count(*) FROM db.t") == 1
        assert session.run("SELECT count(*) FROM db.t") == ["5"]
        session.run("COMMIT")
        assert session.run(ROWS) == ["1:0", "5:0"]


def test_an_open_session_sees_other_writers_between_statements(db):
    create(db)
    with Session(db) as session:
        assert session.run("SELECT count(*) FROM db.t") == ["4"]
        db.sql("CREATE OR REPLACE TABLE db.t AS SELECT 'x' AS other; CREATE TABLE db.u (n int)")
        assert session.run("SELECT other FROM db.t") == ["x"]
        assert session.run("SELECT count(*) FROM db.u") == ["0"]


def test_the_loser_of_two_appends_gets_new_sequence_numbers_and_row_ids(db):
    create(db, VARIANTS[2])
    insert = "INSERT INTO db.t VALUES ({}, 'a', 0)".format
    assert rows_after_both(db, insert(6), insert(5)) == "1:0 2:0 3:0 4:0 5:0 6:0"
    assert db.column("""SELECT [id, _row_id, _last_updated_sequence_number]
                        FROM db.t WHERE id > 4 ORDER BY id""") == [[5, 4, 2], [6, 5, 3]]


@each_variant
def test_two_updates_of_one_row_conflict_even_under_snapshot_isolation(db, variant):
    create(db, variant, "'write.update.isolation-level'='snapshot'")
    update = "UPDATE db.t SET v = v + 1 WHERE id = 1"
    assert_refused(db, update, update)


@each_variant
@pytest.mark.parametrize(
    "theirs", ["DELETE FROM db.t WHERE id = 1", "DELETE FROM db.t WHERE part = 'a'"]
)
def test_an_update_does_not_bring_back_a_row_deleted_meanwhile(db, variant, theirs):
    create(db, variant)
    assert_refused(db, CHANGES["update"], theirs)


@each_variant
def test_a_delete_conflicts_with_the_compaction_of_its_file(db, variant):
    create(db, variant)
    db.sql("INSERT INTO db.t VALUES (6, 'a', 0)")
    assert_refused(db, CHANGES["delete"], "OPTIMIZE db.t")


def test_a_deletion_vector_does_not_replace_one_that_it_has_not_seen(db):
    create(db, VARIANTS[2], "'write.delete.isolation-level'='snapshot'")
    db.sql("INSERT OVERWRITE db.t SELECT range + 10, 'a', 0 FROM range(4)")
    db.sql("DELETE FROM db.t WHERE id = 10")
    assert_refused(db, "DELETE FROM db.t WHERE id = 11", "DELETE FROM db.t WHERE id = 12")


@each_variant
@pytest.mark.parametrize("kind", CHANGES)
def test_serializable_refuses_when_a_matching_row_was_inserted(db, variant, kind):
    create(db, variant)
    assert_refused(db, CHANGES[kind], "INSERT INTO db.t VALUES (5, 'a', 0)")


@each_variant
@pytest.mark.parametrize("miss", ["DELETE FROM db.t", "UPDATE db.t SET v = 1"])
def test_a_change_that_found_no_row_guards_the_writes_beside_it(db, variant, miss):
    create(db, variant)
    insert = "INSERT INTO db.t VALUES ({}, 'a', 0)".format
    assert_refused(db, f"{miss} WHERE id = 5; {insert(6)}", insert(5))
    assert rows_after_both(db, f"{miss} WHERE id = 7", insert(7)) == "1:0 2:0 3:0 4:0 5:0 7:0"
    assert rows_after_both(db, f"{miss} WHERE id = 20; {insert(8)}", insert(9)).endswith("8:0 9:0")
    assert db.value("SELECT count(*) FROM db.t.snapshots") == 5


@each_variant
@pytest.mark.parametrize("kind", CHANGES)
def test_snapshot_isolation_leaves_a_matching_insert_alone(db, variant, kind):
    create(db, variant, f"'write.{kind}.isolation-level'='snapshot'")
    rows = rows_after_both(db, CHANGES[kind], "INSERT INTO db.t VALUES (5, 'a', 0)")
    assert rows == ("" if kind == "delete" else "1:1 ") + "2:0 3:0 4:0 5:0"


@each_variant
def test_changes_to_different_partitions_both_commit(db, variant):
    create(db, variant)
    theirs = "UPDATE db.t SET v = 9 WHERE id = 3; INSERT INTO db.t VALUES (5, 'b', 0); "
    rows = rows_after_both(db, CHANGES["update"], theirs + "OPTIMIZE db.t WHERE part = 'b'")
    assert rows == "1:1 2:0 3:9 4:0 5:0"


def test_two_merges_do_not_both_insert_a_missing_key(db):
    create(db)
    merge = """MERGE INTO db.t USING (SELECT 7 AS id, 'a' AS part, 0 AS v) s ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    assert_refused(db, merge, merge)


def test_writes_to_two_branches_both_commit(db):
    create(db, VARIANTS[2])
    db.sql("ALTER TABLE db.t CREATE BRANCH side")
    theirs = 'UPDATE db."t@side" SET v = 9 WHERE id = 1'
    assert rows_after_both(db, CHANGES["update"], theirs) == "1:1 2:0 3:0 4:0"
    assert db.column('SELECT v FROM db."t@side" ORDER BY id') == [9, 0, 0, 0]


def test_an_append_survives_a_schema_and_partition_change(db):
    create(db)
    theirs = """ALTER TABLE db.t ADD COLUMN w int FIRST; ALTER TABLE db.t ALTER v TYPE bigint;
                ALTER TABLE db.t DROP PARTITION FIELD part"""
    rows = rows_after_both(db, "INSERT INTO db.t VALUES (5, 'c', 7)", theirs)
    assert rows == "1:0 2:0 3:0 4:0 5:7"
    assert db.sql("FROM db.t WHERE part = 'c'") == [{"w": None, "id": 5, "part": "c", "v": 7}]


def test_two_new_columns_do_not_share_a_field_id(db):
    create(db)
    with Session(db) as session:
        session.run("""BEGIN; ALTER TABLE db.t ADD COLUMN mine int;
                       INSERT INTO db.t VALUES (5, 'a', 0, 1)""")
        db.sql("ALTER TABLE db.t ADD COLUMN theirs int")
        assert "db.t" in session.fails("COMMIT")
    assert db.column("SELECT theirs FROM db.t") == [None] * 4


def test_a_write_does_not_land_in_a_new_table_of_the_same_name(db):
    create(db)
    with Session(db) as session:
        session.run("BEGIN; INSERT INTO db.t VALUES (5, 'a', 0)")
        db.sql("DROP TABLE db.t")
        create(db)
        assert "db.t" in session.fails("COMMIT")
    assert db.value("SELECT count(*) FROM db.t") == 4


def test_a_change_to_rows_that_were_rolled_back_is_refused(db):
    create(db)
    first = db.value(NEWEST)
    db.sql("INSERT INTO db.t VALUES (5, 'a', 0)")
    with Session(db) as session:
        session.run("BEGIN; UPDATE db.t SET v = 1 WHERE id = 5")
        db.sql(f"RESTORE TABLE db.t TO VERSION AS OF {first}")
        assert "db.t" in session.fails("COMMIT")
    assert db.value("SELECT max(id) FROM db.t") == 4
