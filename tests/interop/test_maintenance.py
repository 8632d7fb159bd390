"""Spark reads every retained snapshot after each job, on a local disk and on MinIO."""

import pytest

from harness.rows import tuples
from harness.upkeep import EVERYTHING, age, data_paths, large_rows, run_optimizer, set_optimizer


def spark_history(spark, select):
    ids = [row["snapshot_id"] for row in spark.sql("SELECT snapshot_id FROM db.t.snapshots")]
    parts = (f"SELECT {i} AS snapshot, {select} FROM db.t VERSION AS OF {i}" for i in ids)
    rows = sorted(tuples(spark.arrow(" UNION ALL ".join(parts))))
    return {i: [row[1:] for row in rows if row[0] == i] for i in ids}


@pytest.fixture(params=["local", "minio"])
def engines(request, open_spark, rest_spark):
    if request.param == "minio":
        server = request.getfixturevalue("server")
        return server.tarn, rest_spark(server.admin)
    tarn = request.getfixturevalue("db")
    return tarn, open_spark(tarn)


@pytest.mark.parametrize("version", [2, 3])
def test_every_retained_snapshot_keeps_its_rows_through_each_job(engines, version):
    tarn, spark = engines
    select = "id, x, p" + (", _row_id" if version == 3 else "")
    insert = "INSERT INTO db.t SELECT id, pmod(hash(id), 50), id % 2 FROM range({}, {})"
    spark.run(
        f"""CREATE TABLE db.t (id bigint, x int, p int) PARTITIONED BY (p) TBLPROPERTIES (
            'format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')""",
        insert.format(0, 100),
        "ALTER TABLE db.t CREATE TAG first",
        insert.format(100, 200),
        "DELETE FROM db.t WHERE id % 9 = 0",
        "CALL system.compute_table_stats('db.t')",
    )
    tarn.sql("ALTER TABLE db.t REPLACE PARTITION FIELD p WITH bucket(2, x)")
    set_optimizer(tarn, "retention", SnapshotRetentionDays=0, SnapshotsToRetain=2)
    set_optimizer(tarn, "orphan-file-deletion", OrphanFileRetentionDays=0)
    known = spark_history(spark, select)
    head = known[tarn.value("SELECT snapshot_id FROM db.t.refs WHERE name = 'main'")]
    jobs = [
        ("optimize", "db.t"),
        ("optimize", "db.t", "--by", "x"),
        ("optimize", "db.t", "--strategy", "z-order", "--by", "x,id"),
        ("optimizer", "run", "db.t", "--type", "orphan-file-deletion"),
        ("optimizer", "run", "db.t", "--type", "retention"),
        ("erase", "db.t", "--where", "id = 151"),
        ("vacuum", "db.t", *EVERYTHING),
    ]
    for job in jobs:
        tarn.run(*job)
        if job[0] == "erase":
            head = [row for row in head if row[0] != 151]
        now = spark_history(spark, select)
        assert now == {i: known.get(i, head) for i in now}, job
        known = now
    assert len(known) == 2
    assert spark.sql("SELECT count(*) AS n FROM db.t WHERE x = 7") == [
        {"n": sum(r[1] == 7 for r in head)}
    ]
    spark.run(insert.format(200, 210), "CALL system.expire_snapshots('db.t')")


def test_spark_reads_files_that_were_moved_to_a_tier_folder(db, spark, tmp_path):
    db.sql(f"CREATE TABLE db.t TBLPROPERTIES ('tarn.tiering' = 'managed') AS {large_rows(0)}")
    age(data_paths(db), 40)
    db.env["TARN_TIER_FOLDER"] = f"infrequent={tmp_path / 'cold'}"
    assert run_optimizer(db, "tiering")["files_in"] == 1
    assert spark.sql("SELECT count(DISTINCT text) AS n FROM db.t") == [{"n": 10_000}]
