"""Java writes a space in a path as `+` and PyIceberg as `%20`. Both reach the same objects."""

import pyarrow as pa
import pytest

from harness.engines import SIGNED, VENDED, open_pyiceberg

TABLES = [
    ("a b", "a b"),
    ("a b", "a+b"),
    ("a+b", "a b"),
    ("a b", "a+b", "a%20b"),
    ("a b", "a+b", "é/ü", "a?b#c"),
]
NAMESPACES = list(dict.fromkeys(table[:-1] for table in TABLES))


def spark_name(levels):
    return ".".join(f"`{level}`" for level in levels)


def assert_each_holds_its_number(caller, spark, catalog):
    for number, table in enumerate(TABLES):
        assert spark.sql(f"SELECT n FROM {spark_name(table)}") == [{"n": number}]
        assert catalog.load_table(table).scan().to_arrow().to_pylist() == [{"n": number}]
        assert caller.value(f'SELECT n FROM "{".".join(table[:-1])}"."{table[-1]}"') == number
    for namespace in NAMESPACES:
        tables = sorted(table for table in TABLES if table[:-1] == namespace)
        assert sorted(catalog.list_tables(namespace)) == tables
        shown = spark.sql(f"SHOW TABLES IN {spark_name(namespace)}")
        assert sorted(row["tableName"] for row in shown) == [table[-1] for table in tables]
        children = [child for child in NAMESPACES if child[:-1] == namespace]
        assert catalog.list_namespaces(namespace) == children
        shown = spark.sql(f"SHOW NAMESPACES IN {spark_name(namespace)}")
        assert [row["namespace"] for row in shown] == list(map(spark_name, children))


@pytest.mark.parametrize("access", [VENDED, SIGNED])
def test_names_made_by_java(server, rest_spark, access):
    spark = rest_spark(server.admin, access)
    spark.run(*(f"CREATE NAMESPACE {spark_name(namespace)}" for namespace in NAMESPACES))
    for number, table in enumerate(TABLES):
        spark.run(f"CREATE TABLE {spark_name(table)} AS SELECT {number} AS n")
    assert_each_holds_its_number(server.admin, spark, open_pyiceberg(server.admin, access))


def test_names_made_by_pyiceberg(server, rest_spark):
    # Pages of one, so that the names also pass through page tokens.
    paged = {"rest-page-size": "1"}
    catalog = open_pyiceberg(server.admin, properties=paged)
    for namespace in NAMESPACES:
        catalog.create_namespace(namespace)
    for number, table in enumerate(TABLES):
        rows = pa.table({"n": [number]})
        catalog.create_table(table, rows.schema).append(rows)
    assert_each_holds_its_number(server.admin, rest_spark(server.admin, properties=paged), catalog)
