"""DuckDB's Iceberg extension through the REST catalog on MinIO, holding only a Tarn credential."""

import duckdb
import pyarrow as pa
import pytest

from harness.engines import open_duckdb, open_pyiceberg
from harness.rows import assert_same_rows


def assert_both_read(connection, caller, expected):
    assert_same_rows(connection.execute("FROM tarn.db.t").fetchall(), expected, "DuckDB")
    assert_same_rows(caller.sql("FROM db.t"), expected, "Tarn")


def test_creates_writes_and_follows_evolution(writer):
    with open_duckdb(writer) as connection:
        connection.execute("""
            CREATE TABLE tarn.db.t (id int, note varchar);
            INSERT INTO tarn.db.t VALUES (1, 'x'), (2, 'y'), (3, 'z');
            UPDATE tarn.db.t SET note = 'changed' WHERE id = 2;
            DELETE FROM tarn.db.t WHERE id = 1""")
        assert_both_read(connection, writer, [(2, "changed"), (3, "z")])

        writer.sql("""ALTER TABLE db.t ADD COLUMN qty int;
                      ALTER TABLE db.t ALTER COLUMN id TYPE bigint;
                      INSERT INTO db.t VALUES (4, 'tarn', 40); DELETE FROM db.t WHERE id = 3""")
        connection.execute("INSERT INTO tarn.db.t VALUES (5000000000, 'wide', 50)")
        rows = [(2, "changed", None), (4, "tarn", 40), (5_000_000_000, "wide", 50)]
        assert_both_read(connection, writer, rows)


def test_creates_a_table_from_a_query_and_drops_it(manager):
    with open_duckdb(manager) as connection:
        connection.execute("CREATE TABLE tarn.db.t AS SELECT * FROM range(3) r(id)")
        assert_both_read(connection, manager, [(0,), (1,), (2,)])
        connection.execute("DROP TABLE tarn.db.t")
    assert manager.sql("SHOW TABLES IN db") == []


def test_commits_two_tables_together(writer):
    writer.sql("CREATE TABLE db.t (id int); CREATE TABLE db.u (id int)")
    both = "FROM db.t UNION ALL FROM db.u ORDER BY id"
    with open_duckdb(writer) as connection:
        connection.execute(
            "BEGIN; INSERT INTO tarn.db.t VALUES (1); INSERT INTO tarn.db.u VALUES (2)"
        )
        assert writer.column(both) == []
        connection.execute("COMMIT")
    assert writer.column(both) == [1, 2]


def test_a_reader_reads_and_cannot_write(server, bucket, reader):
    server.admin.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    before = bucket.keys()
    with open_duckdb(reader) as connection:
        assert_both_read(connection, reader, [(1,)])
        with pytest.raises(duckdb.Error, match="403"):
            connection.execute("INSERT INTO tarn.db.t VALUES (2)")
    assert bucket.keys() == before


def test_four_engines_share_one_table(writer, rest_spark):
    spark, catalog = rest_spark(writer), open_pyiceberg(writer)
    spark.run("CREATE TABLE db.t AS SELECT 'Spark' AS engine")
    catalog.load_table("db.t").append(pa.table({"engine": ["PyIceberg"]}))
    writer.sql("INSERT INTO db.t VALUES ('Tarn')")
    with open_duckdb(writer) as connection:
        connection.execute("INSERT INTO tarn.db.t VALUES ('DuckDB')")
        writer.sql("OPTIMIZE db.t")
        rows = [("Spark",), ("PyIceberg",), ("Tarn",), ("DuckDB",)]
        assert_both_read(connection, writer, rows)
    assert_same_rows(spark.sql("SELECT * FROM db.t"), rows, "Spark")
    assert_same_rows(catalog.load_table("db.t").scan().to_arrow(), rows, "PyIceberg")
