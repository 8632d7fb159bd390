"""Table features: which ones Tarn adds, which it enforces, and which it refuses."""

import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from harness.delta import (
    CHANGE_FEED,
    COMMIT_TIMESTAMPS,
    DELETION_VECTORS,
    NAME_MAPPING,
    WIDENING,
    Log,
    assert_delta_rs_reads,
    delta_rs,
    field,
    protocol,
    using_delta,
)
from harness.scans import assert_filters, assert_rows

# What writer versions 2 to 6 stand for, each with those before it.
IMPLIED = [
    {"appendOnly", "invariants"},
    {"checkConstraints"},
    {"changeDataFeed", "generatedColumns"},
    {"columnMapping"},
    {"identityColumns"},
]
ROW = pa.table({"id": [1], "v": [5]})
MERGE = "MERGE INTO db.t USING (VALUES (1), (2)) s(id) ON t.id = s.id "


def writer_features(log):
    current = log.replay()["protocol"]
    if current["minWriterVersion"] == 7:
        return set(current["writerFeatures"])
    return set().union(*IMPLIED[: current["minWriterVersion"] - 1])


def craft(tarn, protocol=None, metadata=None, configuration=None):
    """Registers another writer's table of one row as db.t. `metadata` is that of its column v."""
    fields = [field("id", "long"), field("v", "long", metadata)]
    log = Log.create(tarn.directory / "t", fields, protocol, configuration)
    log.commit(log.data(ROW))
    tarn.run("register", "db.t", log.table, "--take-over")
    return log


def assert_refused(tarn, log, reason, *statements):
    """Each statement fails with `reason`, and leaves neither a version nor a file."""
    files = set(log.table.rglob("*.*"))
    for statement in statements:
        assert reason in tarn.sql_fails(statement), statement
    assert set(log.table.rglob("*.*")) == files


def assert_value_refused(tarn, log, reason, value):
    """No way of writing puts `value` into the column v."""
    assert_refused(
        tarn,
        log,
        reason,
        f"INSERT INTO db.t VALUES (2, 5), (3, {value})",
        f"INSERT OVERWRITE db.t VALUES (3, {value})",
        f"UPDATE db.t SET v = {value}",
        MERGE + f"WHEN MATCHED THEN UPDATE SET v = {value}",
        MERGE + f"WHEN NOT MATCHED THEN INSERT VALUES (s.id, {value})",
    )
    (tarn.directory / "bad.csv").write_text(f"id,v\n2,5\n3,{value}\n")
    assert reason in tarn.fails("load", "db.t", "bad.csv")
    assert_rows(tarn, "db.t", ROW)


def test_a_new_table_asks_for_no_feature(tarn):
    (tarn.directory / "rows.csv").write_text("id,v\n1,5\n")
    tarn.run("load", "db.t", "rows.csv", "--format", "delta")
    tarn.sql("INSERT INTO db.t VALUES (2, 5); DELETE FROM db.t WHERE id = 2; OPTIMIZE db.t")
    log = Log.of(tarn)
    assert log.replay()["protocol"] == {"minReaderVersion": 1, "minWriterVersion": 2}
    assert_delta_rs_reads(log.table, ROW, ["id = 1"])


@pytest.mark.parametrize(
    ("change", "feature", "for_readers"),
    [
        (f"SET TBLPROPERTIES ({DELETION_VECTORS})", "deletionVectors", True),
        (f"SET TBLPROPERTIES ({NAME_MAPPING})", "columnMapping", True),
        (f"SET TBLPROPERTIES ({WIDENING})", "typeWidening", True),
        (f"SET TBLPROPERTIES ({CHANGE_FEED})", "changeDataFeed", False),
        (f"SET TBLPROPERTIES ({COMMIT_TIMESTAMPS})", "inCommitTimestamp", False),
        ("ADD CONSTRAINT positive CHECK (id > 0)", "checkConstraints", False),
        ("ADD COLUMN times array<timestamp>", "timestampNtz", True),
        ("CLUSTER BY (id)", "clustering", False),
    ],
)
def test_a_feature_is_added_when_needed_and_drops_none(tarn, change, feature, for_readers):
    log = craft(tarn)
    tarn.sql(f"ALTER TABLE db.t {change}")
    assert writer_features(log) >= {feature, "appendOnly", "invariants"}
    current = log.replay()["protocol"]
    assert (current["minReaderVersion"] > 1) == for_readers
    assert current.get("readerFeatures") == (
        [feature] if current["minReaderVersion"] == 3 else None
    )
    assert_filters(tarn, "db.t", ROW, ["v = 5"], "id, v")


@pytest.mark.parametrize(
    ("change", "needed"),
    [
        ("RENAME COLUMN v TO w", "delta.columnMapping.mode"),
        ("DROP COLUMN v", "delta.columnMapping.mode"),
        ('ADD COLUMN "a b" int', "delta.columnMapping.mode"),
        ("SET TBLPROPERTIES ('delta.columnMapping.mode'='id')", "delta.columnMapping.mode"),
        ("ALTER COLUMN v TYPE bigint", "delta.enableTypeWidening"),
    ],
)
def test_a_change_that_needs_a_feature_names_its_property(db, change, needed):
    db.sql("CREATE TABLE db.t USING delta AS SELECT 1 id, 5 v")
    assert_refused(db, Log.of(db), needed, f"ALTER TABLE db.t {change}")


def test_column_mapping_turned_on_later_finds_the_earlier_files(tarn):
    log = craft(tarn)
    tarn.sql(f"""ALTER TABLE db.t SET TBLPROPERTIES ({NAME_MAPPING});
                 ALTER TABLE db.t RENAME COLUMN id TO "the key"; ALTER TABLE db.t DROP COLUMN v;
                 ALTER TABLE db.t ADD COLUMN v bigint; INSERT INTO db.t VALUES (2, 6)""")
    rows, conditions = pa.table({"the key": [1, 2], "v": [None, 6]}), ['"the key" = 1', "v > 0"]
    assert_filters(tarn, "db.t", rows, conditions)
    assert_delta_rs_reads(log.table, rows, conditions)
    assert tarn.json("optimize", "db.t")["files_in"] == 2
    assert_delta_rs_reads(log.table, rows, conditions)


@pytest.mark.parametrize("kind", ["time", "uuid", "fixed(4)", "timestamp_ns"])
def test_a_type_that_delta_lacks_is_refused(db, kind):
    assert "odd" in db.sql_fails(f"CREATE TABLE db.t (id int, odd {kind}) USING delta")
    assert db.sql("SHOW TABLES IN db") == []


@pytest.mark.parametrize("partition", ["day(ts)", "bucket(4, id)", "raw"])
def test_a_partition_that_is_not_a_plain_value_is_refused(db, partition):
    assert "whole columns" in db.sql_fails(f"""
        CREATE TABLE db.t (id int, ts timestamptz, raw binary)
        USING delta PARTITIONED BY ({partition})""")


def test_an_empty_partition_value_is_refused_and_not_turned_into_null(db):
    db.sql("CREATE TABLE db.t (id int, area string) USING delta PARTITIONED BY (area)")
    assert_refused(db, Log.of(db), "area", "INSERT INTO db.t VALUES (1, 'a'), (2, '')")


def test_small_integers_of_another_writer_keep_their_range(tarn):
    folder = tarn.directory / "t"
    schema = pa.schema({"tiny": pa.int8(), "small": pa.int16()})
    rows = pa.table([[1, -128], [1, 32767]], schema=schema)
    write_deltalake(folder, rows[:1])
    tarn.run("register", "db.t", folder, "--take-over")
    assert_refused(tarn, Log(folder), "tiny", "INSERT INTO db.t VALUES (128, 0)")
    assert_refused(tarn, Log(folder), "small", "UPDATE db.t SET small = -32769")
    tarn.sql("INSERT INTO db.t VALUES (-128, 32767); ALTER TABLE db.t ADD COLUMN n int")
    assert delta_rs(folder)("SELECT tiny, small FROM t ORDER BY small") == rows


def test_not_null_is_enforced_by_tarn_and_by_delta_rs(db):
    db.sql("""CREATE TABLE db.t (id bigint, v bigint NOT NULL) USING delta;
              INSERT INTO db.t VALUES (1, 5)""")
    log = Log.of(db)
    assert_value_refused(db, log, '"v"', "NULL")
    with pytest.raises(Exception, match="Invalid data"):
        write_deltalake(log.table, ROW.set_column(1, "v", pa.nulls(1, pa.int64())), mode="append")


@pytest.mark.parametrize("value", ["3", "NULL"])
def test_a_check_constraint_from_delta_rs_refuses_false_and_null(tarn, value):
    log = craft(tarn)
    DeltaTable(log.table).alter.add_constraint({"above_three": "v > 3"})
    assert_value_refused(tarn, log, "above_three", value)


@pytest.mark.parametrize("value", ["3", "NULL"])
def test_an_invariant_refuses_false_and_null(tarn, value):
    invariant = json.dumps({"expression": {"expression": "v > 3"}})
    log = craft(tarn, metadata={"delta.invariants": invariant})
    # A new schema has to carry the invariant on.
    tarn.sql("ALTER TABLE db.t ALTER COLUMN id COMMENT 'the key'")
    assert_value_refused(tarn, log, "v > 3", value)


def test_a_constraint_holds_from_when_it_is_added_until_it_is_dropped(tarn):
    log = craft(tarn)
    assert_refused(tarn, log, "large", "ALTER TABLE db.t ADD CONSTRAINT large CHECK (v > 5)")
    tarn.sql("ALTER TABLE db.t ADD CONSTRAINT ordered CHECK (v > id)")
    assert_refused(tarn, log, "ordered", "INSERT INTO db.t VALUES (2, 2)")
    with pytest.raises(Exception, match="Invalid data"):
        write_deltalake(log.table, pa.table({"id": [2], "v": [2]}), mode="append")
    tarn.sql("ALTER TABLE db.t DROP CONSTRAINT ordered; INSERT INTO db.t VALUES (2, 2)")
    assert_delta_rs_reads(log.table, pa.table({"id": [1, 2], "v": [5, 2]}), ["v = 2"])


def test_a_constraint_set_as_a_property_cannot_skip_the_existing_rows(tarn):
    statement = "ALTER TABLE db.t SET TBLPROPERTIES ('delta.constraints.large'='v > 5')"
    assert_refused(tarn, craft(tarn), "large", statement)


def test_a_column_in_a_constraint_cannot_be_renamed_or_dropped(db):
    db.sql(f"""CREATE TABLE db.t (id int, v int) {using_delta(NAME_MAPPING)};
               ALTER TABLE db.t ADD CONSTRAINT positive CHECK (v > 0)""")
    changes = ("ALTER TABLE db.t RENAME COLUMN v TO w", "ALTER TABLE db.t DROP COLUMN v")
    assert_refused(db, Log.of(db), "positive", *changes)


def test_a_constraint_that_duckdb_cannot_evaluate_stops_new_rows(tarn):
    settings = {"delta.constraints.sparkish": "bround(v) > 0"}
    log = craft(tarn, protocol(writers=["checkConstraints"]), configuration=settings)
    assert_refused(tarn, log, "sparkish", "INSERT INTO db.t VALUES (2, 5)")
    assert_rows(tarn, "db.t", ROW)


@pytest.mark.parametrize("way", ["", DELETION_VECTORS], ids=["copying", "vectors"])
def test_an_append_only_table_takes_new_rows_and_compaction_only(db, way):
    db.sql(f"""CREATE TABLE db.t (id bigint) {using_delta("'delta.appendOnly'='true'", way)};
               INSERT INTO db.t VALUES (1), (3); INSERT INTO db.t VALUES (4)""")
    log = Log.of(db)
    assert_refused(
        db,
        log,
        "delta.appendOnly",
        "DELETE FROM db.t WHERE id = 1",
        "UPDATE db.t SET id = 0 WHERE id = 1",
        MERGE + "WHEN MATCHED THEN DELETE",
        "INSERT OVERWRITE db.t VALUES (0)",
        "TRUNCATE TABLE db.t",
        "RESTORE TABLE db.t TO VERSION AS OF 1",
    )
    (db.directory / "rows.csv").write_text("id\n5\n")
    db.run("load", "db.t", "rows.csv")
    db.sql(MERGE + "WHEN NOT MATCHED THEN INSERT VALUES (s.id)")
    assert db.json("optimize", "db.t")["files_in"] == 4
    assert_delta_rs_reads(log.table, pa.table({"id": [1, 2, 3, 4, 5]}), ["id = 2"])


@pytest.mark.parametrize(
    ("needs", "reason"),
    [
        (protocol(["teleportation"]), "teleportation"),
        (protocol(["catalogManaged"], ["inCommitTimestamp"]), "catalogManaged"),
        ({"minReaderVersion": 4, "minWriterVersion": 7, "writerFeatures": []}, "version 4"),
    ],
)
def test_a_feature_that_readers_need_is_refused_by_name(tarn, needs, reason):
    log = craft(tarn)
    log.commit({"protocol": needs})
    assert_refused(tarn, log, reason, "FROM db.t", "INSERT INTO db.t VALUES (2, 5)")
    assert reason in tarn.fails("register", "db.again", log.table)
    tarn.sql("DROP TABLE db.t")


@pytest.mark.parametrize(
    ("needs", "metadata", "reason"),
    [
        (protocol(writers=["teleportation"]), {}, "teleportation"),
        ({"minReaderVersion": 1, "minWriterVersion": 8}, {}, "version 8"),
        (
            {"minReaderVersion": 1, "minWriterVersion": 4},
            {"delta.generationExpression": "id + 4"},
            "generatedColumns",
        ),
        (
            protocol(writers=["identityColumns"]),
            {"delta.identity.start": 5, "delta.identity.step": 1},
            "identityColumns",
        ),
        (
            protocol(writers=["allowColumnDefaults"]),
            {"CURRENT_DEFAULT": "5"},
            "allowColumnDefaults",
        ),
    ],
)
def test_a_feature_that_only_writers_need_leaves_the_table_readable(tarn, needs, metadata, reason):
    log = craft(tarn, needs, metadata)
    assert_filters(tarn, "db.t", ROW, ["v = 5"])
    assert_refused(
        tarn,
        log,
        reason,
        "INSERT INTO db.t VALUES (2, 6)",
        "DELETE FROM db.t",
        "ALTER TABLE db.t ADD COLUMN w int",
        "VACUUM db.t RETAIN 0 HOURS FORCE",
    )


@pytest.mark.parametrize(
    "needs",
    [
        {"minReaderVersion": 2, "minWriterVersion": 6},
        protocol(["vacuumProtocolCheck"], ["generatedColumns", "identityColumns"]),
    ],
)
def test_a_feature_that_no_column_uses_does_not_stop_writing(tarn, needs):
    log = craft(tarn, needs)
    tarn.sql("INSERT INTO db.t VALUES (2, 6)")
    assert log.replay()["protocol"] == needs
    assert_filters(tarn, "db.t", pa.table({"id": [1, 2], "v": [5, 6]}), ["v = 6"])


@pytest.mark.parametrize(
    "setting", ["'delta.enableRowTracking'='true'", "'delta.feature.rowTracking'='supported'"]
)
def test_tarn_does_not_turn_on_a_feature_that_it_cannot_write(tarn, setting):
    assert_refused(
        tarn, craft(tarn), "owTracking", f"ALTER TABLE db.t SET TBLPROPERTIES ({setting})"
    )
