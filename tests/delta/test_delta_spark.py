"""Delta Spark, the reference implementation, reads Tarn's tables, and Tarn reads its."""

import datetime as dt
import json

import pyarrow as pa
import pytest

from delta import samples
from harness.delta import (
    CHANGE_FEED,
    COMMIT_TIMESTAMPS,
    DELETION_VECTORS,
    EVERY_VERSION,
    NAME_MAPPING,
    PARSED_STATISTICS,
    WIDENING,
    Log,
    assert_spark_reads,
    using_delta,
)
from harness.rows import assert_same_rows, query
from harness.scans import assert_filters, assert_rows, files_scanned


def name_of(log):
    return f"delta.`{log.table}`"


@pytest.fixture
def theirs(tmp_path):
    """The log of a table that Spark is yet to create."""
    return Log(tmp_path / "theirs")


@pytest.mark.parametrize("write", [samples.every_type, samples.partitioned_by_every_type])
def test_every_type_goes_to_spark_and_comes_back(db, spark, write):
    log, rows = write(db, PARSED_STATISTICS, EVERY_VERSION)
    log.keep_only_checkpoint()
    conditions = [*samples.TYPE_CONDITIONS, "c_float > 2"]
    assert_spark_reads(spark, log.table, rows, conditions)
    spark.run(f"INSERT INTO {name_of(log)} SELECT * FROM {name_of(log)}")
    log.keep_only_checkpoint()
    assert log.checkpoints() == [5]
    assert_filters(db, "db.t", pa.concat_tables([rows, rows]), conditions)


def test_odd_partition_values_go_to_spark_and_come_back(db, spark):
    log, rows = samples.partitioned_by_odd_strings(db)
    conditions = ["s IN ('a b', '%20', 'a/b')", "s IS NULL"]
    assert_spark_reads(spark, log.table, rows, conditions)
    spark.run(f"INSERT INTO {name_of(log)} SELECT * FROM {name_of(log)}")
    twice = pa.concat_tables([rows, rows])
    assert_filters(db, "db.t", twice, conditions)
    # Spark has to recognise its own paths in Tarn's removals.
    assert db.json("optimize", "db.t")["files_out"] == len(rows)
    assert_spark_reads(spark, log.table, twice)


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_spark_reads_a_checkpoint_and_appends(db, spark, name):
    sample = samples.SAMPLES[name]
    log, rows = sample.write(db)
    assert_spark_reads(spark, log.table, rows, sample.conditions)
    spark.run(f"INSERT INTO {name_of(log)} SELECT * FROM {name_of(log)}")
    log.keep_only_checkpoint()
    assert_filters(db, "db.t", pa.concat_tables([rows, rows]), sample.conditions)


def test_spark_sees_the_clustering_keys_constraints_and_history(db, spark):
    db.sql(f"""
        CREATE TABLE db.t (id int, v int) {using_delta(NAME_MAPPING, layout="CLUSTER BY (v, id)")};
        ALTER TABLE db.t ADD CONSTRAINT positive CHECK (id > 0);
        ALTER TABLE db.t RENAME COLUMN v TO w; INSERT INTO db.t VALUES (1, 1)""")
    table = name_of(Log.of(db))
    (detail,) = spark.sql(f"DESCRIBE DETAIL {table}")
    assert (detail["clusteringColumns"], detail["numFiles"]) == (["w", "id"], 1)
    history = spark.sql(f"DESCRIBE HISTORY {table}")
    assert [row["version"] for row in history] == [3, 2, 1, 0]
    assert (history[0]["operation"], history[-1]["operation"]) == ("WRITE", "CREATE TABLE")
    with pytest.raises(Exception, match="CHECK constraint positive"):
        spark.run(f"INSERT INTO {table} VALUES (0, 0)")


def test_turns_with_spark_give_both_the_same_rows_changes_and_history(tarn, spark, theirs):
    table = name_of(theirs)
    features = (DELETION_VECTORS, CHANGE_FEED, COMMIT_TIMESTAMPS, NAME_MAPPING)
    spark.run(
        f"""CREATE TABLE {table} (id bigint, part bigint, v int)
            {using_delta(*features, layout="PARTITIONED BY (part)")}""",
        f"INSERT INTO {table} SELECT id, id % 2, 0 FROM range(0, 20, 1, 1)",
        f"DELETE FROM {table} WHERE id IN (2, 3)",
    )
    tarn.run("register", "db.t", theirs.table, "--take-over")
    tarn.sql("DELETE FROM db.t WHERE id = 4; UPDATE db.t SET v = 1 WHERE id IN (5, 6)")
    spark.run(f"UPDATE {table} SET v = v + 10 WHERE id IN (6, 8)")
    tarn.sql("""MERGE INTO db.t USING (VALUES (8), (9), (20)) s(id) ON t.id = s.id
                WHEN MATCHED AND s.id = 9 THEN DELETE WHEN MATCHED THEN UPDATE SET v = v + 100
                WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0, 0)""")
    assert any(file["deletionVector"] for file in theirs.replay()["add"].values())
    rows = query("""SELECT range id, range % 2 part,
                           CASE range WHEN 5 THEN 1 WHEN 6 THEN 11 WHEN 8 THEN 110 ELSE 0 END v
                    FROM range(21) WHERE range NOT IN (2, 3, 4, 9)""")
    conditions = ["v > 0", "part = 1 AND id < 10"]
    assert_spark_reads(spark, theirs.table, rows, conditions)
    assert_filters(tarn, "db.t", rows, conditions)

    tarn.sql("OPTIMIZE db.t; RESTORE TABLE db.t TO VERSION AS OF 2")
    restored = query("SELECT range id, range % 2, 0 FROM range(20) WHERE range NOT IN (2, 3)")
    assert_same_rows(spark.arrow(f"SELECT * FROM {table}"), restored)
    feed = "SELECT * FROM table_changes('{}', 0, 7)"
    assert_same_rows(tarn.arrow(feed.format("db.t")), spark.arrow(feed.format(table)))

    # The times inside the commits count, and not those of their files.
    theirs.backdate(theirs.versions(), days=3)
    milliseconds = theirs.actions(2, "commitInfo")[0]["inCommitTimestamp"]
    moment = dt.datetime.fromtimestamp(milliseconds / 1000, dt.UTC)
    assert_rows(tarn, f"db.t FOR TIMESTAMP AS OF '{moment}'", restored)
    assert_rows(tarn, "db.t FOR VERSION AS OF 6", rows)


def test_tarn_continues_a_clustered_table_from_a_v2_checkpoint(tarn, spark, theirs):
    table = name_of(theirs)
    policy = "'delta.checkpointPolicy'='v2', 'delta.checkpointInterval'='2'"
    spark.run(
        f"""CREATE TABLE {table} {using_delta(policy, layout="CLUSTER BY (id)")}
            AS SELECT id FROM range(0, 10, 1, 2)""",
        f"INSERT INTO {table} SELECT id FROM range(10, 20, 1, 1)",
        f"INSERT INTO {table} SELECT id FROM range(20, 30, 1, 1)",
    )
    assert list(theirs.folder.glob("_sidecars/*.parquet"))
    theirs.keep_only_checkpoint()
    tarn.run("register", "db.t", theirs.table, "--take-over")
    assert_filters(tarn, "db.t", query("SELECT range id FROM range(30)"), ["id = 15", "id < 7"])
    assert files_scanned(tarn, "db.t", "id = 15") == 1
    tarn.sql("DELETE FROM db.t WHERE id > 24; OPTIMIZE db.t")
    theirs.keep_only_checkpoint()
    assert theirs.versions() == [4]
    # Otherwise Spark would carry on from the state that it remembers.
    spark.session._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    assert_spark_reads(spark, theirs.table, query("SELECT range id FROM range(25)"), ["id = 15"])
    assert spark.sql(f"DESCRIBE DETAIL {table}")[0]["clusteringColumns"] == ["id"]


def test_tarn_reads_and_compacts_files_from_before_every_kind_of_widening(tarn, spark, theirs):
    changes = {
        "a": ("-7Y", "int"),
        "b": ("300S", "bigint"),
        "c": ("70000", "double"),
        "d": ("0.1F", "double"),
        "e": ("12.34BD", "decimal(22,4)"),
        "f": ("5", "decimal(12,2)"),
        "g": ("DATE '2024-01-05'", "timestamp_ntz"),
    }
    table = name_of(theirs)
    values = ", ".join(f"{value} AS {name}" for name, (value, _) in changes.items())
    wider = ", ".join(f"{name} {kind}" for name, (_, kind) in changes.items())
    spark.run(
        f"""CREATE TABLE {table} {using_delta(WIDENING, "'delta.feature.timestampNtz'='supported'")}
            AS SELECT {values}, array(1) AS h""",
        f"ALTER TABLE {table} REPLACE COLUMNS ({wider}, h array<bigint>)",
    )
    fields = json.loads(theirs.replay()["metaData"]["schemaString"])["fields"]
    assert all("delta.typeChanges" in field["metadata"] for field in fields)
    rows = spark.arrow(f"SELECT * FROM {table}")
    tarn.run("register", "db.t", theirs.table, "--take-over")
    conditions = [
        "a = -7 AND b = 300 AND c = 70000 AND e = 12.34 AND f = 5",
        "d > 0.1000000001 AND g = '2024-01-05 00:00:00'",
    ]
    assert_filters(tarn, "db.t", rows, conditions)
    tarn.sql("INSERT INTO db.t FROM db.t")
    assert tarn.json("optimize", "db.t")["files_in"] == 2
    assert_spark_reads(spark, theirs.table, pa.concat_tables([rows, rows]), conditions)


def test_tarn_reads_binary_partition_values(tarn, spark, theirs):
    spark.run(f"""CREATE TABLE {name_of(theirs)} USING delta PARTITIONED BY (b)
                  AS SELECT * FROM VALUES (1, binary('a é')), (2, NULL) rows(id, b)""")
    tarn.run("register", "db.t", theirs.table)
    rows = pa.table({"id": [1, 2], "b": ["a é".encode(), None]})
    assert_filters(tarn, "db.t", rows, ["b = encode('a é')", "b IS NULL"])


def test_a_table_with_row_tracking_is_read_and_not_written(tarn, spark, theirs):
    table = name_of(theirs)
    spark.run(
        f"""CREATE TABLE {table} {using_delta("'delta.enableRowTracking'='true'")}
            AS SELECT id FROM range(0, 5, 1, 1)""",
        # The rewritten file holds row ids in columns that the schema lacks.
        f"DELETE FROM {table} WHERE id = 4",
    )
    tarn.run("register", "db.t", theirs.table, "--take-over")
    assert_filters(tarn, "db.t", query("SELECT range id FROM range(4)"), ["id > 2"])
    assert "rowTracking" in tarn.sql_fails("INSERT INTO db.t VALUES (9)")
