"""Spark and Tarn take turns changing one table, and agree after every turn."""

import pytest

from harness.rows import assert_same_rows, query
from sql.variants import each_variant

LINEAGE = "_row_id, _last_updated_sequence_number"
ROWS = "SELECT CAST(n AS int) AS id, CAST(n % 3 AS int) AS part, 0 AS v FROM range({}, {}) r(n)"
COMPACT = {
    "tarn": "OPTIMIZE db.t",
    "spark": "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))",
}
MERGE = """MERGE INTO db.t t USING ({}) s ON t.id = s.id
           WHEN MATCHED AND t.id % 4 = 0 THEN DELETE
           WHEN MATCHED THEN UPDATE SET v = t.v + 100
           WHEN NOT MATCHED THEN INSERT *"""

# Each kind of change comes twice in a row, so that each engine builds on the other's files.
TURNS = [
    f"INSERT INTO db.t {ROWS.format(0, 30)}",
    f"INSERT INTO db.t {ROWS.format(30, 60)}",
    "DELETE FROM db.t WHERE id % 10 = 1",
    "DELETE FROM db.t WHERE id % 10 = 2",
    "DELETE FROM db.t WHERE id % 10 = 3",
    "UPDATE db.t SET v = v + 1 WHERE id % 5 = 0",
    "UPDATE db.t SET part = part + 1 WHERE id % 4 = 0",
    COMPACT,
    MERGE.format(ROWS.format(50, 70)),
    MERGE.format(ROWS.format(40, 80)),
    COMPACT,
    "DELETE FROM db.t WHERE part = 1",
]


@each_variant
def test_spark_and_tarn_agree_after_every_turn(db, spark, variant):
    create = "CREATE TABLE db.t (id int, part int, v int)"
    db.sql(f"{create} PARTITIONED BY (part) TBLPROPERTIES ({variant.properties})")
    select = f"SELECT id, part, v{f', {LINEAGE}' if variant.version == 3 else ''} FROM db.t"
    script, row_ids = ["CREATE SCHEMA db", create], {}
    for number, turn in enumerate(TURNS):
        engine = ("tarn", "spark")[number % 2]
        statement = turn[engine] if turn is COMPACT else turn
        (db.sql if engine == "tarn" else spark.run)(statement)
        script += [] if turn is COMPACT else [turn]

        rows, context = db.arrow(select), f"after {engine}: {statement}"
        assert_same_rows(rows, spark.arrow(select), context)
        assert_same_rows(rows.select(range(3)), query(";".join([*script, "FROM db.t"])), context)
        if variant.version == 3:
            current = {row["id"]: row["_row_id"] for row in rows.to_pylist()}
            assert len(set(current.values()) - {None}) == len(rows), context
            assert current == current | {k: row_ids[k] for k in row_ids if k in current}, context
            row_ids = current
    db.run("check", "db.t", "--deep")


def test_spark_reads_the_same_row_ids_from_spliced_files(db, spark):
    db.sql("CREATE TABLE db.t (id int, part int, v int) TBLPROPERTIES ('format-version'='3')")
    for bounds in [(0, 5000), (5000, 10_000), (10_000, 120_000)]:
        db.sql(f"INSERT INTO db.t {ROWS.format(*bounds)}")
    select = f"SELECT id, {LINEAGE} FROM db.t"
    before = spark.arrow(select)
    report = db.json("optimize", "db.t")
    assert report["page_splice_bytes"] > 0
    assert report["row_group_splice_bytes"] > 0
    assert_same_rows(spark.arrow(select), before)


@pytest.mark.parametrize("first", ["tarn", "spark"])
def test_an_upgraded_table_keeps_its_deletes_and_gets_stable_row_ids(db, spark, first):
    engines = [db.sql, spark.run] if first == "tarn" else [spark.run, db.sql]
    db.sql(f"""CREATE TABLE db.t TBLPROPERTIES ('commit.manifest.min-count-to-merge'='2')
               AS {ROWS.format(0, 10)}; INSERT INTO db.t {ROWS.format(10, 20)}""")
    engines[1]("DELETE FROM db.t WHERE id IN (1, 11)")
    db.sql("ALTER TABLE db.t SET TBLPROPERTIES ('format-version'='3')")
    engines[0](f"INSERT INTO db.t {ROWS.format(20, 22)}")
    select = "SELECT id, _row_id FROM db.t"
    rows = spark.sql(select)
    engines[0]("DELETE FROM db.t WHERE id = 2")
    engines[1]("DELETE FROM db.t WHERE id = 12")
    db.sql("OPTIMIZE db.t")

    kept = [row for row in rows if row["id"] not in (2, 12)]
    assert len({row["_row_id"] for row in kept}) == 18
    assert_same_rows(db.sql(select), kept)
    assert_same_rows(spark.sql(select), kept)
    assert db.table("db.t").metadata.next_row_id > max(row["_row_id"] for row in rows)
