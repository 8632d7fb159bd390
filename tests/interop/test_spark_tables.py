"""Tarn reads, appends to and compacts tables that Spark wrote."""

import pytest

from harness import metadata
from harness.race import move_pointer, run_overtaken
from harness.rows import assert_same_rows
from harness.scans import assert_filters, assert_rows, assert_whole

FILTERS = ["id BETWEEN 95 AND 105", "k = 1 AND note <> 'n'", "note IS NULL"]
MERGE_ON_READ = "'write.delete.mode'='merge-on-read', 'write.update.mode'='merge-on-read'"


def create(spark, version, partitioning="", more=""):
    spark.run(f"""CREATE TABLE db.t (id bigint, k int, note string) USING iceberg {partitioning}
                  TBLPROPERTIES ('format-version'='{version}', {MERGE_ON_READ} {more})""")


def insert(first, end):
    return f"""INSERT INTO db.t SELECT id, id % 3, if(id % 11 = 0, NULL, 'n')
               FROM (SELECT * FROM range({first}, {end})) AS r(id)"""


def assert_every_snapshot_agrees(tarn, spark):
    for snapshot_id in metadata.snapshot_ids(tarn, "db.t"):
        source = f"db.t VERSION AS OF {snapshot_id}"
        assert_rows(tarn, source, spark.arrow(f"SELECT * FROM {source}"))


@pytest.mark.parametrize(
    ("version", "granularity", "delete_format"),
    [(2, "file", "PARQUET"), (2, "partition", "PARQUET"), (3, "file", "PUFFIN")],
)
def test_deleted_rows_stay_deleted_through_append_and_compaction(
    db, spark, version, granularity, delete_format
):
    create(spark, version, "PARTITIONED BY (k)", f", 'write.delete.granularity'='{granularity}'")
    spark.run(
        insert(0, 100),
        insert(100, 9000),
        "DELETE FROM db.t WHERE id % 7 = 0",
        "UPDATE db.t SET note = 'changed', k = 1 WHERE id % 50 = 1",
    )
    assert {file["file_format"] for file in metadata.delete_files(db, "db.t")} == {delete_format}
    rows = spark.arrow("SELECT * FROM db.t")
    assert_filters(db, "db.t", rows, FILTERS)
    assert db.value("SELECT count(*) FROM db.t") == len(rows)

    db.sql(insert(9000, 9100))
    appended = spark.arrow("SELECT * FROM db.t")
    assert len(appended) == len(rows) + 100
    assert db.json("optimize", "db.t")["files_out"] == 3
    assert metadata.delete_files(db, "db.t") == []
    assert_same_rows(spark.arrow("SELECT * FROM db.t"), appended)

    spark.run("DELETE FROM db.t WHERE id % 5 = 0")
    assert_every_snapshot_agrees(db, spark)
    assert_whole(db, "db.t")


def test_deletion_vector_with_runs_bitmaps_and_arrays_is_read(db, spark):
    create(spark, 3)
    gone = "id < 70000 OR (id < 140000 AND id % 2 = 0) OR id % 9999 = 0"
    spark.run(
        "INSERT INTO db.t SELECT id, 0, 'n' FROM range(0, 220000, 1, 1)",
        f"DELETE FROM db.t WHERE {gone}",
    )
    assert_rows(
        db, "(SELECT id FROM db.t)", db.arrow(f"FROM range(220000) r(id) WHERE NOT ({gone})")
    )


def test_damaged_deletion_vector_is_an_error(db, spark):
    create(spark, 3)
    spark.run(insert(0, 100), "DELETE FROM db.t WHERE id % 7 = 0")
    vector = metadata.delete_files(db, "db.t")[0]
    with open(vector["file_path"], "r+b") as file:
        # The last position in the bitmap, just before the checksum.
        file.seek(vector["content_offset"] + vector["content_size_in_bytes"] - 6)
        file.write(b"\x60")
    assert "checksum" in db.sql_fails("SELECT * FROM db.t")
    assert db.json("check", "db.t", "--deep", status=3)["faults"]


def test_v1_table_is_read_before_and_after_spark_upgrades_it(db, spark):
    create(spark, 1, "PARTITIONED BY (k, bucket(2, id))")
    spark.run(
        insert(0, 100),
        # In v1 a dropped field stays in the spec, with the transform `void`.
        "ALTER TABLE db.t DROP PARTITION FIELD k",
        insert(100, 200),
    )
    assert_filters(db, "db.t", spark.arrow("SELECT * FROM db.t"), FILTERS)
    spark.run(
        "ALTER TABLE db.t SET TBLPROPERTIES ('format-version'='2')",
        "DELETE FROM db.t WHERE id % 7 = 0",
    )
    db.sql(insert(200, 300))
    rows = spark.arrow("SELECT * FROM db.t")
    assert db.json("optimize", "db.t")["files_in"] > 2
    assert_same_rows(spark.arrow("SELECT * FROM db.t"), rows)
    assert_every_snapshot_agrees(db, spark)


def test_write_to_a_v1_table_is_valid_or_refused_by_name(db, spark):
    create(spark, 1)
    spark.run(insert(0, 10))
    result = db.run("sql", insert(10, 20), status=None)
    assert result.returncode == 0 or "version 1" in result.stderr
    assert len(spark.arrow("SELECT * FROM db.t")) == (10 if result.returncode else 20)


@pytest.mark.parametrize("avro_codec", ["snappy", "zstd"])
def test_evolved_table_with_compressed_metadata_is_read_and_compacted(db, spark, avro_codec):
    spark.run(
        f"""CREATE TABLE db.t (id int, price decimal(5,2), ts timestamp, s struct<a: float, b: int>)
           USING iceberg PARTITIONED BY (days(ts), truncate(10, id))
           TBLPROPERTIES ('write.metadata.compression-codec'='gzip',
                          'write.avro.compression-codec'='{avro_codec}')""",
        """INSERT INTO db.t VALUES (-1, 1.25, TIMESTAMP '1969-12-31 23:00:00', (1.5, 1)),
                                   (-2, NULL, TIMESTAMP '1969-12-31 22:00:00', NULL)""",
        "INSERT INTO db.t VALUES (-3, -2.5, TIMESTAMP '1969-12-31 23:30:00', (NULL, 2))",
        "ALTER TABLE db.t ALTER COLUMN id TYPE bigint",
        "ALTER TABLE db.t ALTER COLUMN price TYPE decimal(20,2)",
        "ALTER TABLE db.t ALTER COLUMN s.a TYPE double",
        "ALTER TABLE db.t DROP COLUMN s.b",
        "ALTER TABLE db.t ADD COLUMN s.b string FIRST",
        "ALTER TABLE db.t RENAME COLUMN price TO cost",
        "ALTER TABLE db.t REPLACE PARTITION FIELD days(ts) WITH hours(ts)",
        "INSERT INTO db.t VALUES (5000000000, 1e15, TIMESTAMP '2024-01-01 01:00:00', ('x', 0.1))",
    )
    assert ".gz" in metadata.location(db, "db.t").name
    rows = spark.arrow("SELECT * FROM db.t")
    conditions = ["id < -1", "cost < 0", "ts < '1969-12-31 23:15:00'", "s.a > 1", "s.b IS NULL"]
    assert_filters(db, "db.t", rows, conditions)
    assert db.json("optimize", "db.t")["files_in"] >= 2
    assert_same_rows(spark.arrow("SELECT * FROM db.t"), rows)


@pytest.mark.parametrize("version", [2, 3])
def test_compaction_overtaken_by_a_delete_from_spark_keeps_the_rows_deleted(db, spark, version):
    create(spark, version)
    spark.run(insert(0, 50), insert(50, 100))
    before = metadata.location(db, "db.t")
    spark.run("DELETE FROM db.t WHERE id % 7 = 0")
    rival, rival_snapshot = metadata.location(db, "db.t"), metadata.snapshot_ids(db, "db.t")[-1]
    with metadata.connect(db) as catalog:
        move_pointer(catalog, "db.t", before)
    result = run_overtaken(db, "db.t", rival, "optimize", "db.t")
    assert result.returncode == 0 or str(rival_snapshot) in result.stderr, result.stderr
    assert_same_rows(spark.arrow("SELECT id FROM db.t"), [(i,) for i in range(100) if i % 7])


def test_files_and_snapshots_tables_agree_with_spark(db, spark):
    create(spark, 2, "PARTITIONED BY (k)")
    spark.run(insert(0, 100), "DELETE FROM db.t WHERE id = 7")
    db.sql(insert(100, 200))
    for table, columns in {
        "files": "content, file_path, file_format, spec_id, record_count, file_size_in_bytes",
        "snapshots": "committed_at, snapshot_id, parent_id, operation, manifest_list, summary",
    }.items():
        expected = spark.arrow(f"SELECT {columns} FROM db.t.{table}")
        assert_same_rows(db.arrow(f'SELECT {columns} FROM db."t${table}"'), expected)
