"""Iceberg's Java library judges the files that Tarn writes."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import all_types, avro, metadata
from harness.crafted import CraftedTable, columns
from harness.rows import assert_same_rows, query
from harness.scans import assert_rows
from harness.splicing import CASES, splice
from harness.statistics import assert_true_statistics

# Spark has no type for Iceberg's `time`.
SPARK_COLUMNS = [name for name in all_types.COLUMNS if name != "c_time"]
NULLABLE_PAIR = "if(id = 7, NULL, array(id, NULL))"


@pytest.mark.parametrize("name", CASES)
def test_spark_reads_spliced_files_with_filters(tarn, spark, name):
    rows, path = splice(tarn, CASES[name])
    # Iceberg's reader prunes by statistics and dictionaries, and Spark's own by page indexes.
    spark.session.read.parquet(path).createOrReplaceTempView("plain_parquet")
    conditions = ["true", *CASES[name].conditions()]
    select = " UNION ALL ".join(
        f"SELECT {number} AS filter, * FROM {{0}} WHERE {where}"
        for number, where in enumerate(conditions)
    )
    expected = query(select.format("t"), t=rows)
    for source in ("db.t", "plain_parquet"):
        assert_same_rows(spark.arrow(select.format(source)), expected, source)


@pytest.mark.parametrize(
    ("size", "bloom_filter", "pair", "way"),
    [
        (3000, "false", NULLABLE_PAIR, "page_splice"),
        (120_000, "true", NULLABLE_PAIR, "row_group_splice"),
        (3000, "true", NULLABLE_PAIR, "rewrite"),
        # Spark stores a list that cannot be null as required, so with other definition levels.
        (3000, "false", "array(id, NULL)", "rewrite"),
    ],
)
def test_files_from_spark_are_compacted_and_read_back(db, spark, size, bloom_filter, pair, way):
    spark.run(f"""CREATE TABLE db.t (id bigint NOT NULL, kind string, x double, pair array<bigint>)
                  USING iceberg TBLPROPERTIES (
                  'write.parquet.bloom-filter-enabled.column.id'='{bloom_filter}')""")
    for first in (0, size):
        spark.run(f"""INSERT INTO db.t SELECT id, nullif(concat('k', id % 5), 'k0'),
                             if(id = 9, double('NaN'), id / 2), {pair}
                      FROM range({first}, {first + size}, 1, 1)""")
    rows = spark.arrow("SELECT * FROM db.t")
    report = db.json("optimize", "db.t")
    assert (report["files_out"], report[f"{way}_bytes"]) == (1, report["bytes_in"])
    # Java gives NaN as the largest value of x, and only decoding could find the true one.
    assert_true_statistics(db, "db.t", unbounded=[] if way == "rewrite" else ["x"])
    for where in ("true", "id = 5", f"id = {size + 5}", "kind IS NULL AND x < 99", "isnan(x)"):
        expected = query(f"FROM t WHERE {where}", t=rows)
        assert_same_rows(spark.arrow(f"SELECT * FROM db.t WHERE {where}"), expected, where)


def test_every_type_goes_to_spark_and_comes_back(db, spark):
    rows, definition = all_types.rows(SPARK_COLUMNS), all_types.definition(SPARK_COLUMNS)
    pq.write_table(rows, db.directory / "rows.parquet")
    db.sql(f"""CREATE TABLE db.t ({definition}); CREATE TABLE db.back ({definition});
               INSERT INTO db.t FROM 'rows.parquet'""")
    assert_same_rows(spark.arrow("SELECT * FROM db.t"), rows)
    spark.run("INSERT INTO db.back SELECT * FROM db.t")
    assert_rows(db, "db.back", rows)
    db.sql("INSERT INTO db.back FROM db.t; OPTIMIZE db.back")
    assert_same_rows(spark.arrow("SELECT * FROM db.back"), pa.concat_tables([rows, rows]))


def test_partitions_and_bounds_equal_those_that_spark_writes(db, spark):
    names = [name for name in SPARK_COLUMNS if name not in ("c_struct", "c_list", "c_map")]
    spec = """c_boolean, c_decimal20, bucket(7, c_long), bucket(7, c_decimal38),
              bucket(7, c_string), bucket(7, c_binary), bucket(7, c_date), truncate(3, c_string),
              truncate(9, id), month(c_date), day(c_timestamp), hour(c_timestamptz)"""
    pq.write_table(all_types.rows(names), db.directory / "rows.parquet")
    for table in ("db.t", "db.java"):
        db.sql(f"CREATE TABLE {table} ({all_types.definition(names)}) PARTITIONED BY ({spec})")
    db.sql("INSERT INTO db.t FROM 'rows.parquet'")
    spark.run("INSERT INTO db.java SELECT * FROM db.t")

    def described(table):
        files = metadata.data_files(db, table)
        maps = ["value_counts", "null_value_counts", "nan_value_counts"]
        maps += ["lower_bounds", "upper_bounds"]
        records = [
            {"partition": f["partition"]} | {m: avro.to_map(f[m]) for m in maps} for f in files
        ]
        return sorted(records, key=lambda record: record["lower_bounds"][1])

    assert described("db.t") == described("db.java")


def test_avro_headers_match_those_that_java_writes(db, spark):
    db.sql("""CREATE TABLE db.t (ts timestamp, tz timestamptz, d decimal(9,2), s string, n int)
              PARTITIONED BY (day(ts), tz, d, s, bucket(4, n)); INSERT INTO db.t (n) VALUES (1)""")

    def headers():
        snapshot = metadata.snapshot(db, "db.t")
        list_header, manifests = avro.read(snapshot["manifest-list"])
        (added,) = (m for m in manifests if m["added_snapshot_id"] == snapshot["snapshot-id"])
        return list_header, avro.read(added["manifest_path"])[0]

    def schema(header):
        def without_labels(node):
            # The specification leaves the name of a fixed type to the writer.
            labels = {"doc", "name"} if node.get("type") == "fixed" else {"doc"}
            return {key: value for key, value in node.items() if key not in labels}

        return json.loads(header["avro.schema"], object_hook=without_labels)

    ours = headers()
    spark.run("INSERT INTO db.t (n) VALUES (2)")
    for our_header, java_header in zip(ours, headers(), strict=True):
        assert schema(our_header) == schema(java_header)
        assert our_header.keys() >= java_header.keys() - {"iceberg.schema"}


def test_spark_agrees_on_equality_deletes_before_and_after_a_partial_compaction(tarn, spark):
    table = CraftedTable(tarn, columns(id="long", k="string"))
    low = {1: (3).to_bytes(8, "little")}
    table.commit(table.data([(1, "a"), (2, "a"), (None, "a")]))
    table.commit(table.data([(3, "b"), (4, "b")], lower_bounds=low))
    table.commit(table.equality_deletes([1], [(1,), (None,), (3,)]), table.data([(1, "again")]))
    rows = spark.arrow(f"SELECT * FROM {table.register()}")
    assert_rows(tarn, "db.t", rows)
    assert tarn.json("optimize", "db.t", "--where", "id < 3")["files_in"] == 2
    assert_same_rows(spark.arrow("SELECT * FROM db.t"), rows)


def test_maintenance_by_spark_keeps_the_rows_of_a_table_that_tarn_wrote(db, spark):
    inserts = "".join(f"INSERT INTO db.t VALUES ({i}, {i % 2});" for i in range(6))
    db.sql(
        f"CREATE TABLE db.t (id int, k int) PARTITIONED BY (k); {inserts} OPTIMIZE db.t; {inserts}"
    )
    spark.run(
        "CALL system.rewrite_manifests('db.t')",
        "CALL system.expire_snapshots(table => 'db.t', older_than => TIMESTAMP '2999-01-01')",
    )
    assert_rows(db, "db.t", [(i, i % 2) for i in range(6)] * 2)
    on_disk = {str(path) for path in db.warehouse.rglob("*.parquet")}
    assert on_disk == {file["file_path"] for file in metadata.data_files(db, "db.t")}
