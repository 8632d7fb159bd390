"""Compares rows from different engines by value, in any order."""

import datetime
import math
import uuid
from collections import Counter

import duckdb
import pyarrow as pa


def canonical(value):
    """A hashable form in which engines' spellings of one value are equal."""
    if isinstance(value, float) and math.isnan(value):
        return "<NaN>"
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, bytearray):
        return bytes(value)
    if isinstance(value, dict):
        return frozenset((canonical(key), canonical(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(canonical, value))
    return value


def tuples(rows):
    """The rows of an Arrow table, or of a list of dictionaries or tuples, as canonical tuples."""
    if isinstance(rows, pa.Table):
        columns = [column.to_pylist(maps_as_pydicts="strict") for column in rows.columns]
        rows = zip(*columns, strict=True)
    return [canonical(tuple(row.values() if isinstance(row, dict) else row)) for row in rows]


def assert_same_rows(actual, expected, context=""):
    """Asserts equal multisets of rows. Columns are matched by position."""
    if all(isinstance(rows, pa.Table) and len(rows) > 2000 for rows in (actual, expected)):
        assert len(actual) == len(expected), context
        # Converting every row to Python is slow, so only the differences are converted.
        actual, expected = _except_all(actual, expected), _except_all(expected, actual)
    got, wanted = Counter(tuples(actual)), Counter(tuples(expected))
    extra, missing = got - wanted, wanted - got
    same = not extra and not missing
    assert same, (
        f"{context}\n{extra.total()} unexpected rows: {str(list(extra)[:5])[:2000]}"
        f"\n{missing.total()} missing rows: {str(list(missing)[:5])[:2000]}"
    )


def query(sql, **tables):
    """The answer of plain DuckDB, with the given Arrow tables under their names."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        for name, table in tables.items():
            # A native copy, since Arrow would evaluate filters by its own rules for NaN.
            connection.register("arrow_input", table)
            connection.execute(f"CREATE TABLE {name} AS FROM arrow_input")
        return connection.execute(sql).to_arrow_table()


def _except_all(left, right):
    return query("FROM a EXCEPT ALL FROM b", a=left, b=right)
