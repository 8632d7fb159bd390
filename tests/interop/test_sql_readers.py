"""Spark and PyIceberg read what Tarn's statements write."""

import datetime
from decimal import Decimal

import pyarrow as pa

from harness.rows import assert_same_rows, tuples
from sql.variants import each_variant


def assert_both_read(db, spark, expected, where="true"):
    assert_same_rows(spark.sql(f"SELECT * FROM db.t WHERE {where}"), expected, "Spark")
    assert_same_rows(db.table("db.t").scan(row_filter=where).to_arrow(), expected, "PyIceberg")


@each_variant
def test_deletes_apply_across_partition_specs(db, spark, variant):
    db.sql(f"""
        CREATE TABLE db.t (id int, ts timestamp) PARTITIONED BY (day(ts))
        TBLPROPERTIES ({variant.properties});
        INSERT INTO db.t SELECT range, '2024-01-01 05:00:00' FROM range(4);
        ALTER TABLE db.t REPLACE PARTITION FIELD day(ts) WITH hour(ts);
        INSERT INTO db.t SELECT range, '2024-01-01 05:00:00' FROM range(4, 8);
        BEGIN;
        DELETE FROM db.t WHERE id IN (0, 4);
        UPDATE db.t SET id = id * 10 WHERE id IN (1, 5);
        DELETE FROM db.t WHERE id = 50;
        COMMIT""")
    moment = datetime.datetime(2024, 1, 1, 5)
    assert_both_read(db, spark, [(id, moment) for id in (2, 3, 6, 7, 10)])
    assert_both_read(db, spark, [(2, moment)], "id < 3 AND ts >= '2024-01-01T05:00:00'")


def test_an_evolved_schema_reads_old_and_new_files(db, spark):
    db.sql("""
        CREATE TABLE db.t (id int, gone string, price decimal(4, 2), s struct<a: float, b: int>);
        INSERT INTO db.t VALUES (1, 'x', 1.25, {a: 0.5, b: 7});
        ALTER TABLE db.t DROP COLUMN gone;
        ALTER TABLE db.t ADD COLUMN gone string FIRST;
        ALTER TABLE db.t CHANGE COLUMN id n bigint;
        ALTER TABLE db.t ALTER COLUMN price TYPE decimal(20, 2);
        ALTER TABLE db.t ALTER COLUMN s.a TYPE double;
        ALTER TABLE db.t RENAME COLUMN s.b TO c;
        ALTER TABLE db.t ADD COLUMN s.b string;
        INSERT INTO db.t VALUES ('y', 5000000000, 1000, {a: 0.1, c: 8, b: 'new'})""")
    old = (None, 1, Decimal("1.25"), {"a": 0.5, "c": 7, "b": None})
    new = ("y", 5_000_000_000, Decimal(1000), {"a": 0.1, "c": 8, "b": "new"})
    assert_both_read(db, spark, [old, new])
    assert_both_read(db, spark, [old], "n < 2")


def test_defaults_fill_old_files(db, spark):
    db.sql("""
        CREATE TABLE db.t (id int) TBLPROPERTIES ('format-version'='3');
        INSERT INTO db.t VALUES (1);
        ALTER TABLE db.t ADD COLUMNS (
          state string DEFAULT 'old', rate decimal(4, 2) DEFAULT 1.5, n bigint NOT NULL DEFAULT -1);
        ALTER TABLE db.t ALTER COLUMN state SET DEFAULT 'new';
        INSERT INTO db.t (id) VALUES (2)""")
    assert_both_read(db, spark, [(1, "old", Decimal("1.5"), -1), (2, "new", Decimal("1.5"), -1)])


def test_pyiceberg_reads_nanoseconds_after_a_rewrite(db):
    db.sql("""
        CREATE TABLE db.t (id int, ts timestamp_ns, tz timestamptz_ns)
        TBLPROPERTIES ('format-version'='3');
        INSERT INTO db.t SELECT range, make_timestamp_ns(1001), make_timestamp_ns(-1) FROM range(2);
        DELETE FROM db.t WHERE id = 0;
        OPTIMIZE db.t""")
    rows = db.table("db.t").scan().to_arrow()
    assert rows.schema.types[1:] == [pa.timestamp("ns"), pa.timestamp("ns", "UTC")]
    assert tuples(rows.cast(pa.schema(dict.fromkeys(rows.column_names, pa.int64())))) == [
        (1, 1001, -1)
    ]


def test_branches_tags_and_restores_are_shared(db, spark):
    db.sql("""
        CREATE TABLE db.t AS SELECT 1 AS id;
        ALTER TABLE db.t CREATE TAG loaded RETAIN 7 DAYS;
        ALTER TABLE db.t CREATE BRANCH audit;
        INSERT INTO db."t@audit" VALUES (2), (3);
        DELETE FROM db."t@audit" WHERE id = 2""")
    table = db.table("db.t")
    audit = table.scan(snapshot_id=table.refs()["audit"].snapshot_id)
    assert_same_rows(audit.to_arrow(), [(1,), (3,)])

    spark.run("INSERT INTO db.t.branch_audit VALUES (4)")
    db.sql("CALL fast_forward('db.t', 'main', 'audit')")
    assert_both_read(db, spark, [(1,), (3,), (4,)])
    assert spark.sql("SELECT * FROM db.t VERSION AS OF 'loaded'") == [{"id": 1}]

    db.sql("RESTORE TABLE db.t TO VERSION AS OF 'loaded'")
    assert_both_read(db, spark, [(1,)])


def test_metadata_tables_match_sparks(db, spark):
    db.sql("""
        CREATE TABLE db.t PARTITIONED BY (part)
        AS SELECT range AS id, range % 2 AS part FROM range(9);
        ALTER TABLE db.t CREATE TAG loaded RETAIN 7 DAYS;
        UPDATE db.t SET id = -1 WHERE id = 4;
        INSERT INTO db.t VALUES (20, NULL)""")
    for name, columns in {
        "files": "content, file_path, file_format, spec_id, partition, record_count, "
        "file_size_in_bytes, split_offsets",
        "data_files": "file_path, value_counts, null_value_counts, lower_bounds, upper_bounds",
        "snapshots": "*",
        "history": "*",
        "refs": "*",
        "manifests": "content, path, length, partition_spec_id, added_snapshot_id, "
        "added_data_files_count, existing_data_files_count, added_delete_files_count",
        "partitions": "partition, spec_id, record_count, file_count, "
        "total_data_file_size_in_bytes, position_delete_record_count, position_delete_file_count",
        "metadata_log_entries": "file, latest_snapshot_id, latest_sequence_number",
    }.items():
        select = f"SELECT {columns} FROM db.t.{name}"
        assert_same_rows(db.arrow(select), spark.arrow(select), name)


def test_sort_orders_and_identifier_fields_are_recorded(db):
    db.sql("""CREATE TABLE db.t (id int NOT NULL, ts timestamp);
              ALTER TABLE db.t WRITE ORDERED BY day(ts) DESC, id NULLS LAST;
              ALTER TABLE db.t SET IDENTIFIER FIELDS id""")
    table = db.table("db.t")
    assert [str(field) for field in table.sort_order().fields] == [
        "day(2) DESC NULLS LAST",
        "1 ASC NULLS LAST",
    ]
    assert table.schema().identifier_field_names() == {"id"}


def test_each_engine_reads_and_replaces_the_others_view(db, spark):
    db.sql("""CREATE TABLE db.t AS SELECT range AS id FROM range(3);
              CREATE VIEW db.v AS SELECT id * 2 AS n FROM db.t WHERE id > 0""")
    assert_same_rows(spark.sql("SELECT n FROM db.v"), [(2,), (4,)])
    spark.run("CREATE VIEW db.w (top) AS SELECT max(`n`) FROM db.v")
    assert db.sql("SELECT * FROM db.w") == [{"top": 4}]
    db.sql("CREATE OR REPLACE VIEW db.v AS SELECT id + 10 AS n FROM db.t")
    assert spark.sql("SELECT * FROM db.w") == [{"top": 12}]


def test_table_changes_match_sparks_changelog(db, spark):
    db.sql("""CREATE TABLE db.t (id int NOT NULL, v int) TBLPROPERTIES (
                'write.update.mode'='copy-on-write', 'write.delete.mode'='copy-on-write');
              ALTER TABLE db.t SET IDENTIFIER FIELDS id;
              INSERT INTO db.t SELECT range, 0 FROM range(5)""")
    spark.run("UPDATE db.t SET v = 1 WHERE id < 2")
    db.sql("INSERT INTO db.t VALUES (9, 9); OPTIMIZE db.t; DELETE FROM db.t WHERE id = 3")
    spark.run("""CALL system.create_changelog_view(
                   table => 'db.t', changelog_view => 'log', compute_updates => true)""")
    names = {"UPDATE_BEFORE": "update_preimage", "UPDATE_AFTER": "update_postimage"}
    log = tuples(spark.sql("SELECT id, v, _commit_snapshot_id, _change_type FROM log"))
    assert len(log) == 11
    assert_same_rows(
        db.sql("""SELECT id, v, _commit_version, _change_type
                  FROM table_changes('db.t', TIMESTAMP '2000-01-01')"""),
        [(*row, names.get(kind, kind.lower())) for *row, kind in log],
    )
