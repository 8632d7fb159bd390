"""Checks on what Tarn's scans return and read."""

import re

from harness.rows import assert_same_rows, query


def assert_rows(tarn, table, expected):
    assert_same_rows(tarn.arrow(f"SELECT * FROM {table}"), expected, table)


def assert_filters(tarn, table, rows, conditions, select="*"):
    """Each condition selects what plain DuckDB selects from `rows`, with pruning on and off."""
    conditions = ["true", *conditions]
    queries = [f"SELECT {select} FROM {table} WHERE {where}" for where in conditions]
    expected = [query(f"SELECT {select} FROM t WHERE {where}", t=rows) for where in conditions]
    for pruning in ("true", "false"):
        results = tarn.arrows(queries, before=f"SET tarn_pruning = {pruning}")
        for where, got, wanted in zip(conditions, results, expected, strict=True):
            assert_same_rows(got, wanted, f"WHERE {where}, pruning {pruning}")


def files_scanned(tarn, table, where):
    plan = tarn.run("sql", f"EXPLAIN SELECT * FROM {table} WHERE {where}").stdout
    (count,) = re.findall(r"Files: (\d+) of \d+", plan)
    return int(count)


def assert_whole(tarn, table):
    assert tarn.json("check", table, "--deep")["faults"] == []
