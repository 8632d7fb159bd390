"""Server-side scan planning, against the same client planning for itself."""

import pytest

from harness.engines import open_pyiceberg, requests_to
from harness.rows import assert_same_rows
from harness.server import wait_until

ON_SERVER = {"scan-planning-mode": "server"}

# Each is valid in Spark, PyIceberg and Tarn.
FILTERS = [
    "id >= 0",
    "id = 17",
    "id < 0",
    "id IN (3, 21, 40) OR region = 'north'",
    "region NOT IN ('north', 'south')",
    "region IS NULL",
    "region LIKE 'so%' AND NOT (id > 30)",
    "ts >= '2024-01-03T00:00:00' AND ts < '2024-01-04T12:00:00'",
    "day = '2024-01-02'",
    "price > 40.25",
    "ratio <= 2.5",
    "address.zip = 5",
]


def fill(caller, version, last_region="NULL"):
    """Files under two partition specs, with delete files or deletion vectors in both."""
    rows = f"""SELECT i, ['north', 'south', 'east', {last_region}][i % 4 + 1],
                     TIMESTAMP '2024-01-01' + INTERVAL (2 * i) HOUR,
                     DATE '2024-01-01' + (i // 10)::int, i + 0.25, i / 4, {{'zip': i}}"""
    caller.sql(f"""
        CREATE TABLE db.t (id bigint, region string, ts timestamp, day date, price decimal(9, 2),
                           ratio double, address struct<zip: int>)
        PARTITIONED BY (region)
        TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO db.t {rows} FROM range(24) r(i);
        ALTER TABLE db.t CREATE TAG first;
        ALTER TABLE db.t REPLACE PARTITION FIELD region WITH day(ts);
        INSERT INTO db.t {rows} FROM range(24, 48) r(i);
        DELETE FROM db.t WHERE id % 7 = 0""")
    assert caller.value('SELECT count(*) FROM db."t$delete_files"') > 0


def planned(scan):
    return {
        task.file.file_path: {delete.file_path for delete in task.delete_files}
        for task in scan.plan_files()
    }


@pytest.mark.parametrize("version", [2, 3])
def test_spark_reads_what_the_server_planned(server, writer, reader, rest_spark, version):
    fill(writer, version)
    spark = rest_spark(reader, properties=ON_SERVER)
    for condition in FILTERS:
        query = f"SELECT id, region FROM db.t WHERE {condition}"
        assert_same_rows(spark.sql(query), reader.sql(query), condition)
    assert_same_rows(
        spark.sql("SELECT id FROM db.t VERSION AS OF 'first'"), [(n,) for n in range(24)]
    )
    wait_until(lambda: len(requests_to(server, "/plan")) > len(FILTERS))


def test_pyiceberg_gets_the_plan_that_it_would_make(server, writer, reader):
    # PyIceberg cannot parse a plan in which a partition value is null.
    fill(writer, 2, last_region="'west'")
    local = open_pyiceberg(reader).load_table("db.t")
    remote = open_pyiceberg(reader, properties=ON_SERVER).load_table("db.t")
    for condition in FILTERS:
        scan = remote.scan(condition, selected_fields=("id", "region"))
        expected = reader.sql(f"SELECT id, region FROM db.t WHERE {condition}")
        assert_same_rows(scan.to_arrow(), expected, condition)
        assert planned(scan) == planned(local.scan(condition)), condition
    assert len(remote.scan().use_ref("first").to_arrow()) == 24
    wait_until(lambda: len(requests_to(server, "/plan")) > 2 * len(FILTERS))


def test_partition_values_of_every_type_reach_java(writer, rest_spark):
    values = {
        "boolean": "true",
        "int": "-7",
        "bigint": "9007199254740993",
        "double": "2.5",
        "decimal(9, 2)": "-14.20",
        "date": "DATE '1969-12-31'",
        "timestamp": "TIMESTAMP '2024-01-02 03:04:05.000006'",
        "timestamptz": "TIMESTAMPTZ '2024-01-02 03:04:05+00'",
        "string": "'é \"x\"'",
        "binary": r"'\x00\xFF'::blob",
    }
    names = [f"c{n}" for n in range(len(values))]
    writer.sql(f"""
        CREATE TABLE db.t (id int, {", ".join(map(" ".join, zip(names, values, strict=True)))})
        PARTITIONED BY ({", ".join(names)}, bucket(4, id));
        INSERT INTO db.t VALUES (1, {", ".join(values.values())});
        INSERT INTO db.t (id) VALUES (2)""")
    # Java takes an identity column's value from the plan, not from the file.
    query = "SELECT *, _partition FROM db.t"
    expected = rest_spark(writer).sql(query)
    assert len(expected) == 2
    assert_same_rows(rest_spark(writer, properties=ON_SERVER).sql(query), expected)


def test_spark_changes_rows_that_the_server_planned(writer, rest_spark):
    fill(writer, 3)
    rest_spark(writer, properties=ON_SERVER).run("DELETE FROM db.t WHERE id % 5 = 0")
    expected = [n for n in range(48) if n % 7 and n % 5]
    assert writer.column("SELECT id FROM db.t ORDER BY id") == expected


def test_a_large_plan_comes_in_pages(server, writer, rest_spark):
    writer.sql("""
        CREATE TABLE db.t (id int, k int) PARTITIONED BY (k)
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
        INSERT INTO db.t SELECT i, i // 2 FROM range(2100) r(i);
        DELETE FROM db.t WHERE id % 20 = 0""")
    expected = planned(open_pyiceberg(writer).load_table("db.t").scan())
    assert len(expected) == 1050
    remote = open_pyiceberg(writer, properties=ON_SERVER).load_table("db.t")
    assert planned(remote.scan()) == expected

    table = rest_spark(writer, properties=ON_SERVER).java_table("db.t")
    tasks = table.newScan().planFiles().iterator()
    from_java = {t.file().location(): {d.location() for d in t.deletes()} for t in tasks}
    assert from_java == expected
    wait_until(lambda: len(requests_to(server, "/tasks")) == 2)
