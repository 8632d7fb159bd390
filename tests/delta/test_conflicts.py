"""A commit that another writer overtakes follows the rules in docs/delta.md."""

import re

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from harness.delta import (
    CHANGE_FEED,
    DELETION_VECTORS,
    Log,
    assert_delta_rs_reads,
    location,
    storage_options,
    using_delta,
)
from harness.proxy import Proxy
from harness.scans import assert_filters
from sql.staging import Session, stored_files

INSERT = "INSERT INTO db.t VALUES (5, 'a', 0)"
UPDATE = "UPDATE db.t SET v = v + 1 WHERE part = 'a' AND id % 2 = 1"
DELETE = "DELETE FROM db.t WHERE part = 'a' AND id % 2 = 1"
UPSERT = """MERGE INTO db.t USING (SELECT 5 id, 'a' part, 0 v) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
OVERWRITE = "INSERT OVERWRITE db.t VALUES (9, 'a', 0)"
SET = "ALTER TABLE db.t SET TBLPROPERTIES ({})".format
ADD_CONSTRAINT = "ALTER TABLE db.t ADD CONSTRAINT small CHECK (id < 7)"

each_way = pytest.mark.parametrize("way", ["", DELETION_VECTORS], ids=["copying", "vectors"])


def create(tarn, *properties):
    """Versions 0 to 2, with two files in the partition a."""
    tarn.sql(f"""
        CREATE DATABASE db; CREATE TABLE db.t (id bigint, part string, v bigint)
        {using_delta(*properties, layout="PARTITIONED BY (part)")};
        INSERT INTO db.t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0), (4, 'b', 0);
        INSERT INTO db.t VALUES (6, 'a', 0)""")
    return location(tarn)


def rows(text):
    """From words such as `1a0`: the id, the partition and v."""
    return pa.Table.from_pylist(
        [{"id": int(key), "part": part, "v": int(v)} for key, part, v in text.split()]
    )


def assert_both_read(tarn, folder, text, **options):
    assert_filters(tarn, "db.t", rows(text), ["part = 'a'"])
    assert_delta_rs_reads(folder, rows(text), ["part = 'a'"], **options)


def assert_refused(tarn, log, mine, rival):
    """The commit names the rival's version, and removes its own files and no others."""
    before = stored_files(tarn)
    with Session(tarn) as session:
        session.run(f"BEGIN; {mine}")
        staged = stored_files(tarn) - before
        rival()
        kept = stored_files(tarn) - staged
        assert "version 3" in session.fails("COMMIT")
    assert log.latest() == 3
    assert stored_files(tarn) == kept


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (INSERT, "ALTER TABLE db.t ADD COLUMN w int"),
        (INSERT, SET(DELETION_VECTORS)),
        (INSERT, SET("'delta.appendOnly'='true'")),
        (INSERT, "ALTER TABLE db.t ADD CONSTRAINT not_five CHECK (id <> 5)"),
        (SET("'owner'='me'"), SET("'team'='them'")),
        (ADD_CONSTRAINT, "INSERT INTO db.t VALUES (7, 'c', 0)"),
    ],
)
def test_a_change_of_metadata_conflicts(tarn, mine, theirs):
    assert_refused(tarn, Log(create(tarn)), mine, lambda: tarn.sql(theirs))


@each_way
@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (UPDATE, "DELETE FROM db.t WHERE id = 1"),
        ("DELETE FROM db.t WHERE id = 1", "DELETE FROM db.t WHERE id = 2"),
        (DELETE, "OPTIMIZE db.t"),
        (DELETE, INSERT),
        (UPDATE, INSERT),
        (OVERWRITE, INSERT),
        (UPSERT, UPSERT),
    ],
    ids=["row", "file", "compaction", "delete", "update", "overwrite", "merge"],
)
def test_a_change_to_the_same_rows_or_files_conflicts(tarn, way, mine, theirs):
    assert_refused(tarn, Log(create(tarn, way, CHANGE_FEED)), mine, lambda: tarn.sql(theirs))


@pytest.mark.parametrize(
    "rival",
    [
        lambda table: write_deltalake(table, rows("5a0"), mode="append"),
        lambda table: table.delete("id = 2"),
        lambda table: table.optimize.compact(),
    ],
    ids=["append", "delete", "compaction"],
)
def test_a_commit_of_delta_rs_conflicts_like_one_of_tarn(tarn, rival):
    log = Log(create(tarn))
    assert_refused(tarn, log, UPDATE, lambda: rival(DeltaTable(log.table)))


@each_way
@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [
        (INSERT, f"{INSERT}; {DELETE}; OPTIMIZE db.t", "2a0 3b0 4b0 5a0 6a0"),
        (UPDATE, SET("'team'='them'"), "1a1 2a0 3b0 4b0 6a0"),
        (
            UPDATE,
            """UPDATE db.t SET v = 9 WHERE id = 3; INSERT INTO db.t VALUES (5, 'b', 0);
               OPTIMIZE db.t WHERE part = 'b'""",
            "1a1 2a0 3b9 4b0 5b0 6a0",
        ),
        ("DELETE FROM db.t WHERE id = 1", INSERT, "2a0 3b0 4b0 5a0 6a0"),
        (SET("'owner'='me'"), INSERT, "1a0 2a0 3b0 4b0 5a0 6a0"),
    ],
    ids=["append", "property", "partition", "statistics", "alter"],
)
def test_changes_that_do_not_meet_both_commit(tarn, way, mine, theirs, expected):
    folder = create(tarn, way)
    with Session(tarn) as session:
        session.run(f"BEGIN; {mine}")
        tarn.sql(theirs)
        session.run("COMMIT")
    assert_both_read(tarn, folder, expected)


def test_a_transaction_is_one_version_of_one_table(tarn):
    log = Log(create(tarn))
    tarn.sql(f"CREATE TABLE db.other (n int); BEGIN; {INSERT}; {UPDATE}; COMMIT")
    assert log.latest() == 3
    assert "db.t" in tarn.sql_fails(f"BEGIN; {INSERT}; INSERT INTO db.other VALUES (1); COMMIT")
    assert tarn.sql("FROM db.other") == []
    assert_both_read(tarn, log.table, "1a1 2a0 3b0 4b0 5a1 6a0")


class Race:
    """A table on S3, where a test decides what happens to Tarn's next put of a commit."""

    def __init__(self, tarn, minio, proxy):
        self.tarn, self.proxy, self.options = tarn, proxy, storage_options(minio)
        tarn.env["TARN_S3_ENDPOINT"] = proxy.endpoint
        self.folder = create(tarn)
        self.puts = []

    def table(self):
        return DeltaTable(self.folder, storage_options=self.options)

    def at_next_commit(self, step):
        def intercept(request, forward):
            if request.method != "PUT" or not re.search(r"_delta_log/\d+\.json", request.path):
                return forward()
            self.puts.append(request)
            return step(forward) if len(self.puts) == 1 else forward()

        self.proxy.intercept = intercept

    def overtake(self, rival):
        def step(forward):
            rival(self.table())
            return forward()

        self.at_next_commit(step)

    def assert_rows(self, text):
        assert {put.headers.get("if-none-match") for put in self.puts} == {"*"}
        assert_both_read(self.tarn, self.folder, text, storage_options=self.options)


@pytest.fixture
def race(s3_tarn, minio):
    with Proxy(minio.endpoint) as proxy:
        yield Race(s3_tarn, minio, proxy)
        proxy.shutdown()


def append(text):
    return lambda table: write_deltalake(table, rows(text), mode="append")


def test_a_single_statement_that_loses_is_run_again(race):
    race.overtake(append("5a0"))
    race.tarn.sql(UPDATE)
    race.assert_rows("1a1 2a0 3b0 4b0 5a1 6a0")


def test_a_compaction_does_not_bring_back_a_row_deleted_meanwhile(race):
    race.overtake(lambda table: table.delete("id = 1"))
    race.tarn.sql("OPTIMIZE db.t")
    race.assert_rows("2a0 3b0 4b0 6a0")


def test_a_restore_leaves_no_row_that_was_added_meanwhile(race):
    race.overtake(append("7c0"))
    race.tarn.sql("RESTORE TABLE db.t TO VERSION AS OF 1")
    race.assert_rows("1a0 2a0 3b0 4b0")


def test_a_new_constraint_is_checked_against_rows_added_meanwhile(race):
    race.overtake(append("7c0"))
    assert "small" in race.tarn.sql_fails(ADD_CONSTRAINT)
    assert race.table().version() == 3


def test_a_commit_whose_reply_is_lost_lands_once(race):
    def hang_up(forward):
        forward()

    race.at_next_commit(hang_up)
    race.tarn.sql(INSERT)
    race.assert_rows("1a0 2a0 3b0 4b0 5a0 6a0")
    assert race.table().version() == 3
