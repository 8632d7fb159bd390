"""Spark through the REST catalog on MinIO, holding only a Tarn credential."""

import pytest

from harness.engines import SIGNED, VENDED, requests_to
from harness.rows import assert_same_rows
from harness.server import wait_until

either_access = pytest.mark.parametrize("access", [VENDED, SIGNED])


def assert_both_read(spark, caller, query, expected):
    assert_same_rows(spark.sql(query), expected, "Spark")
    assert_same_rows(caller.sql(query), expected, "Tarn")


@pytest.mark.parametrize(("access", "version"), [(VENDED, 2), (VENDED, 3), (SIGNED, 2)])
def test_creates_writes_evolves_and_reads(server, writer, rest_spark, access, version):
    spark = rest_spark(writer, access)
    spark.run(
        f"""CREATE TABLE db.t (id int, region string, note string) USING iceberg
            PARTITIONED BY (region) TBLPROPERTIES ('format-version' = '{version}',
            'write.delete.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')""",
        # These values are escaped once in a file's name, and again in a signed request.
        "INSERT INTO db.t VALUES (1, 'a b', 'x'), (2, 'a b', 'y'), (3, 'c+d/é', 'z')",
        "ALTER TABLE db.t ADD COLUMN qty int",
        "ALTER TABLE db.t RENAME COLUMN note TO remark",
        "ALTER TABLE db.t ALTER COLUMN id TYPE bigint",
        "ALTER TABLE db.t ADD PARTITION FIELD bucket(2, id)",
        "ALTER TABLE db.t WRITE ORDERED BY id DESC",
        "DELETE FROM db.t WHERE id = 1",
        """MERGE INTO db.t t USING (SELECT 3 id, 30 qty UNION SELECT 5000000000, 50) s
           ON t.id = s.id
           WHEN MATCHED THEN UPDATE SET qty = s.qty
           WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id, s.qty)""",
    )
    query = "SELECT id, region, remark, qty FROM db.t"
    rows = [(2, "a b", "y", None), (3, "c+d/é", "z", 30), (5_000_000_000, None, None, 50)]
    assert_both_read(spark, writer, query, rows)

    writer.sql("INSERT INTO db.t VALUES (6, 'a b', 'w', 60); DELETE FROM db.t WHERE id = 2")
    writer.sql("OPTIMIZE db.t")
    assert_both_read(spark, writer, query, [*rows[1:], (6, "a b", "w", 60)])
    assert bool(requests_to(server, "/sign")) == (access == SIGNED)


@either_access
def test_creates_and_replaces_a_table_from_a_query(writer, rest_spark, access):
    spark = rest_spark(writer, access)
    spark.run("CREATE TABLE db.t PARTITIONED BY (bucket(2, id)) AS SELECT id FROM range(3)")
    assert_both_read(spark, writer, "SELECT * FROM db.t", [(0,), (1,), (2,)])

    spark.run("CREATE OR REPLACE TABLE db.t AS SELECT 'new' AS name, 7 AS id")
    assert_both_read(spark, writer, "SELECT * FROM db.t", [("new", 7)])


def test_a_failed_create_from_a_query_leaves_no_table(writer, rest_spark):
    with pytest.raises(Exception, match="no such row"):
        rest_spark(writer).run(
            "CREATE TABLE db.t AS SELECT if(id = 2, raise_error('no such row'), id) n FROM range(3)"
        )
    assert writer.sql("SHOW TABLES IN db") == []


@either_access
def test_maintains_renames_and_purges_a_table(bucket, manager, rest_spark, access):
    spark = rest_spark(manager, access, {"rest-catalog-purge": "true"})
    spark.run(
        "CREATE TABLE db.t (id int) USING iceberg",
        "INSERT INTO db.t VALUES (1)",
        "ALTER TABLE db.t CREATE BRANCH audit",
        "INSERT INTO db.t.branch_audit VALUES (2)",
        "CALL system.fast_forward('db.t', 'main', 'audit')",
        "ALTER TABLE db.t DROP BRANCH audit",
        "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))",
        "CALL system.expire_snapshots('db.t', TIMESTAMP '2999-01-01 00:00:00')",
        "ALTER TABLE db.t RENAME TO db.u",
    )
    assert_both_read(spark, manager, "SELECT id FROM db.u", [(1,), (2,)])
    assert manager.column('SELECT operation FROM db."u$snapshots"') == ["replace"]
    assert len(bucket.data_files()) == 1

    spark.run("DROP TABLE db.u PURGE")
    assert manager.sql("SHOW TABLES IN db") == []
    assert bucket.data_files() == []


@either_access
def test_writes_a_file_in_several_parts(writer, rest_spark, access):
    spark = rest_spark(writer, access, {"s3.multipart.part-size-bytes": str(5 * 2**20)})
    spark.run(
        """CREATE TABLE db.t TBLPROPERTIES ('write.parquet.compression-codec' = 'uncompressed')
           AS SELECT id, repeat(md5(string(id)), 32) AS text FROM range(0, 12000, 1, 1)"""
    )
    assert writer.value('SELECT file_size_in_bytes FROM db."t$files"') > 10 * 2**20
    query = "SELECT count(*), min(length(text)) FROM db.t"
    assert_both_read(spark, writer, query, [(12000, 1024)])


@either_access
def test_a_reader_reads_and_cannot_write(server, bucket, reader, rest_spark, access):
    server.admin.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    before = bucket.keys()
    spark = rest_spark(reader, access)
    assert_both_read(spark, reader, "SELECT id FROM db.t", [(1,)])
    with pytest.raises(Exception, match=r"Status Code: 403|ForbiddenException"):
        spark.run("INSERT INTO db.t VALUES (2)")
    assert bucket.keys() == before


@either_access
def test_an_inserter_appends_and_cannot_read(server, rest_spark, access):
    server.admin.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    spark = rest_spark(server.principal("INSERT ON TABLE db.t"), access)
    spark.run("INSERT INTO db.t VALUES (2)")
    with pytest.raises(Exception, match=r"Status Code: 403|ForbiddenException"):
        spark.run("SELECT id FROM db.t")
    with pytest.raises(Exception, match="ForbiddenException"):
        spark.run("INSERT OVERWRITE db.t VALUES (3)")
    assert server.admin.column("SELECT id FROM db.t ORDER BY id") == [1, 2]


def test_creates_replaces_renames_and_drops_a_view(manager, rest_spark):
    spark = rest_spark(manager)
    manager.sql("CREATE TABLE db.t AS SELECT * FROM range(4) r(id)")
    spark.run("CREATE VIEW db.v COMMENT 'small' AS SELECT id FROM db.t WHERE id < 2")
    assert_both_read(spark, manager, "SELECT * FROM db.v", [(0,), (1,)])

    spark.run(
        "CREATE OR REPLACE VIEW db.v AS SELECT id * 10 AS tens FROM db.t WHERE id > 1",
        "ALTER VIEW db.v SET TBLPROPERTIES ('team' = 'sales')",
        "ALTER VIEW db.v RENAME TO db.w",
    )
    assert_both_read(spark, manager, "SELECT tens FROM db.w", [(20,), (30,)])
    assert {"key": "team", "value": "sales"} in spark.sql("SHOW TBLPROPERTIES db.w")
    assert [row["viewName"] for row in spark.sql("SHOW VIEWS IN db")] == ["w"]
    assert [row["tableName"] for row in spark.sql("SHOW TABLES IN db")] == ["t"]

    spark.run("DROP VIEW db.w")
    assert manager.sql("SHOW VIEWS IN db") == []


def test_reads_a_view_that_tarn_made(writer, rest_spark):
    writer.sql("""CREATE TABLE db.t AS SELECT * FROM range(4) r(id);
                  CREATE VIEW db.v AS SELECT id FROM db.t WHERE id >= 2""")
    assert_both_read(rest_spark(writer), writer, "SELECT id FROM db.v", [(2,), (3,)])


def test_its_commit_and_scan_reports_are_kept(server, writer, rest_spark):
    rest_spark(writer).run(
        "CREATE TABLE db.t (id int) USING iceberg",
        "INSERT INTO db.t VALUES (1), (2), (3)",
        "SELECT * FROM db.t WHERE id = 2",
    )

    def both_reports():
        entries = server.admin.get("/api/v1/datasets/db.t/reports")["Reports"]
        by_type = {entry["Report"]["report-type"]: entry for entry in entries}
        return len(by_type) == 2 and by_type

    # Java sends them in the background.
    entries = wait_until(both_reports)
    assert {entry["Principal"] for entry in entries.values()} == {writer.name}
    assert entries["commit-report"]["Report"]["metrics"]["added-records"]["value"] == 3
    assert entries["scan-report"]["Report"]["metrics"]["result-data-files"]["value"] == 1
