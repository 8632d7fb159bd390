"""Spark reads what was adopted, replicated and cut over."""

import shutil

import pytest

from harness.engines import local_rest_properties
from harness.hive import contents
from harness.rows import assert_same_rows
from harness.server import Server
from harness.spark import Spark
from harness.tarn import Tarn

ROWS = """SELECT id, cast(id / 4 AS decimal(9, 2)) AS price, timestamp_seconds(id * 1000) AS at,
    array(named_struct('n', nullif(id, 3)), NULL) AS list,
    map('k', id) AS map, date_add('2024-02-28', int(id % 2)) AS day,
    array('a/b', 'a b', 'a+b', '100%', 'x=y:é', '#?*', NULL)[id % 7] AS name FROM range(70)"""
COLUMNS = "id, price, at, list, map, day, name"


@pytest.mark.parametrize("is_legacy", [False, True])
def test_spark_reads_its_hive_folder_as_an_adopted_table(tarn, spark, tmp_path, is_legacy):
    spark.session.conf.set("spark.sql.parquet.writeLegacyFormat", is_legacy)
    spark.session.sql(ROWS).write.partitionBy("day", "name").parquet(str(tmp_path / "old"))
    assert list(tmp_path.glob("old/*/name=__HIVE_DEFAULT_PARTITION__"))
    assert list(tmp_path.glob("old/*/name=a%2Fb"))
    before = contents(tmp_path / "old")
    assert tarn.json("migrate", "adopt", "db.t", "old/")["partitions"] == 14

    assert_same_rows(tarn.arrow("FROM db.t"), spark.arrow(ROWS))
    for where in (
        *("true", "name IS NULL", "name = 'a/b'", "name IN ('100%', 'a+b', 'x=y:é')"),
        *("day = '2024-02-29'", "price < 1.5", "at > '1970-01-01 10:00:00'", "id = 33"),
    ):
        expected = spark.arrow(f"SELECT * FROM ({ROWS}) WHERE {where}")
        assert expected.num_rows > 0
        assert_same_rows(spark.arrow(f"SELECT {COLUMNS} FROM db.t WHERE {where}"), expected, where)
    spark.run("DELETE FROM db.t WHERE id = 33")
    assert tarn.value("SELECT count(*) FROM db.t") == 69
    assert contents(tmp_path / "old") == before


def test_old_lists_that_iceberg_cannot_read_in_place_are_rewritten(tarn, spark, tmp_path):
    rows = """SELECT array(id) AS plain, array(array(id)) AS twice,
        if(id = 1, NULL, array(named_struct('n', id))) AS one_field,
        array(named_struct('n', named_struct('n', id))) AS deep FROM range(3)"""
    spark.session.conf.set("spark.sql.parquet.writeLegacyFormat", True)
    spark.session.sql(rows).write.parquet(str(tmp_path / "old"))
    assert "two-level" in tarn.fails("migrate", "adopt", "db.t", "old/")
    tarn.run("migrate", "rewrite", "db.t", "--from", "old/")
    copied, original = (spark.session.sql(query).collect() for query in ("FROM db.t", rows))
    assert_same_rows(copied, original)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_reads_every_snapshot_of_a_replica_whose_source_is_gone(
    db, spark, open_spark, tmp_path, version
):
    copy = Tarn(tmp_path / "copy")
    # One delete file then serves several data files.
    deletes = "'write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition',"
    spark.run(
        f"""CREATE TABLE db.t (id bigint, k string) USING iceberg PARTITIONED BY (k)
            TBLPROPERTIES ({deletes * (version > 1)} 'format-version' = '{version}')""",
        *(
            f"INSERT INTO db.t SELECT id, if(id % 2 = 0, 'a/b', NULL) FROM range({n}, {n + 10})"
            for n in (0, 10)
        ),
        "DELETE FROM db.t WHERE id % 3 = 0",
        "ALTER TABLE db.t CREATE TAG early",
        "CALL system.compute_table_stats('db.t')",
    )
    db.run("replicate", "db.t", "--to", copy.warehouse)
    spark.run("CALL system.rewrite_manifests('db.t')", "ALTER TABLE db.t ADD COLUMN note string")
    if version > 1:
        db.sql("UPDATE db.t SET note = 'x' WHERE id < 5; OPTIMIZE db.t WHERE k IS NULL")
    db.run("replicate", "db.t", "--to", copy.warehouse)

    lineage = ", _row_id" * (version == 3)
    queries = [
        f"SELECT *{lineage} FROM db.t VERSION AS OF {at} WHERE {where}"
        for at in ["'early'", *db.column('SELECT snapshot_id FROM db."t$snapshots"')]
        for where in ("true", "k = 'a/b' AND id > 3")
    ]
    expected = [spark.arrow(query) for query in queries]
    shutil.rmtree(db.warehouse / "db")

    reader = open_spark(copy)
    for query, rows in zip(queries, expected, strict=True):
        assert_same_rows(reader.arrow(query), rows, query)
    (statistics,) = reader.java_table("db.t").statisticsFiles()
    assert (tmp_path / statistics.path()).is_relative_to(copy.warehouse)
    assert (tmp_path / statistics.path()).exists()
    assert copy.json("check", "db.t", "--deep")["faults"] == []


def test_spark_reads_a_view_across_a_cutover_that_casts_and_renames(tarn, root_session):
    tarn.sql("""CREATE DATABASE db; CREATE DATABASE new.inner;
        CREATE TABLE db.old AS SELECT 1::int AS id, 1.5::decimal(9, 2) AS `a b`,
            TIMESTAMP '2024-03-01 10:00:00' AS ts, 'x' AS note;
        CREATE TABLE new.inner.t AS SELECT {id: id::bigint, price: `a b`::double} AS value,
            ts::timestamptz AS ts, note FROM db.old""")
    tarn.run("migrate", "cutover", "db.v", "--to", "db.old", "--create")
    with Server(tarn) as server:
        spark = Spark(root_session, local_rest_properties(server.admin))
        before = spark.arrow("SELECT * FROM db.v")
        maps = ("--map", "id=value.id", "--map", "a b=value.price")
        tarn.run("migrate", "cutover", "db.v", "--to", "new.inner.t", *maps)
        tarn.sql("DROP TABLE db.old PURGE")
        assert spark.arrow("SELECT * FROM db.v") == before
        assert before.num_rows == 1
