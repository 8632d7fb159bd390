"""Many partitions and many columns fit small limits, and metadata spares data files."""

import resource
from pathlib import Path

import pytest

from sql.variants import each_variant


def limit_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def limited(tarn, statements):
    """The one row of the last statement."""
    (row,) = tarn.json("--memory", "1GB", "sql", stdin=statements, preexec_fn=limit_descriptors)
    return list(row.values())


def test_an_insert_reaches_ten_thousand_partitions(db):
    db.sql("CREATE TABLE db.t (id bigint, part int, note string) PARTITIONED BY (part)")
    # Consecutive rows go to different partitions, so no writer can be closed early.
    rows = "SELECT range, range % 10000, md5(range::string) FROM range(1000000)"
    assert limited(db, f"INSERT INTO db.t {rows}") == [1_000_000]
    files = "SELECT count(*), count(DISTINCT partition.part) FROM db.t.files"
    assert limited(db, files) == [10_000, 10_000]
    assert limited(db, "DELETE FROM db.t WHERE id < 2000") == [2000]
    total = "SELECT sum(id) FROM db.t WHERE part = id % 10000"
    assert limited(db, total) == [sum(range(2000, 1_000_000))]


def test_rows_beyond_the_write_buffer_still_give_each_partition_one_sorted_file(db):
    rows = """SELECT (i * 7919) % 600000 AS id, i % 300 AS part, md5(i::text)::uuid AS u,
                     [{'a': i::text}] AS nested FROM range(600000) r(i)"""
    db.sql(f"""CREATE TABLE db.t PARTITIONED BY (part) AS {rows} WITH NO DATA;
               ALTER TABLE db.t WRITE ORDERED BY id""")
    db.run("--memory", "200MB", "sql", f"INSERT INTO db.t {rows}")
    assert db.value("SELECT count(*) FROM db.t.files") == 300
    digest = "SELECT sum(hash(id, part, u, nested))::text FROM "
    assert db.value(f"{digest} db.t") == db.value(f"{digest} ({rows})")
    steps = "SELECT id - lag(id) OVER (PARTITION BY part ORDER BY _pos) AS step FROM db.t"
    assert db.value(f"SELECT min(step) FROM ({steps})") > 0


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_a_table_of_two_thousand_columns_can_be_changed_and_compacted(db, mode):
    values = ", ".join(
        f"(range + {n}){'::string' if n % 4 == 2 else ''} AS c{n}" for n in range(2000)
    )
    create = f"CREATE TABLE db.t TBLPROPERTIES ('write.update.mode'='{mode}') AS"
    assert limited(db, f"{create} SELECT {values} FROM range(5000)") == [5000]
    assert limited(db, f"INSERT INTO db.t SELECT {values} FROM range(5000, 10000)") == [5000]
    assert limited(db, "UPDATE db.t SET c1999 = -1 WHERE c0 < 10") == [10]
    merge = f"""MERGE INTO db.t USING (SELECT {values} FROM range(9990, 10010)) s ON t.c0 = s.c0
                WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    assert limited(db, merge) == [20]
    assert limited(db, "OPTIMIZE db.t; SELECT count(*) FROM db.t.files") == [1]
    assert limited(db, "FROM db.t WHERE c0 = 7") == [
        *(str(7 + n) if n % 4 == 2 else 7 + n for n in range(1999)),
        -1,
    ]
    assert limited(db, "SELECT sum(c1999) FROM db.t") == [sum(range(2009, 12009)) - 10]


@each_variant
def test_counting_and_deleting_whole_files_open_no_data_file(db, variant):
    paths = db.column(f"""
        CREATE TABLE db.t PARTITIONED BY (part) TBLPROPERTIES ({variant.properties})
        AS SELECT range AS id, range // 10 AS part FROM range(40);
        SELECT file_path FROM db.t.files""")
    for path in paths:
        Path(path).unlink()
    assert db.value("SELECT count(*) FROM db.t") == 40
    assert db.value("DELETE FROM db.t WHERE part = 1") == 10
    assert db.value("DELETE FROM db.t WHERE id >= 30") == 10
    assert db.value("TRUNCATE TABLE db.t") == 20
