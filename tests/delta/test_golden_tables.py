"""The Delta Lake project's own test tables: see the README in $TARN_FIXTURES."""

import os
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.delta import Log, assert_delta_rs_reads
from harness.rows import query
from harness.scans import assert_filters, assert_rows

if "TARN_FIXTURES" not in os.environ:
    pytest.skip("TARN_FIXTURES is not set", allow_module_level=True)

FOLDER = Path(os.environ["TARN_FIXTURES"]) / "delta"
NAMES = sorted(path.name.removesuffix(".tar.gz") for path in FOLDER.iterdir())


def register(tarn, name, *options):
    """Registers the fixture as `db.t`, and returns its right rows."""
    with tarfile.open(FOLDER / f"{name}.tar.gz") as archive:
        archive.extractall(tarn.directory, filter="data")
    tarn.run("register", "db.t", tarn.directory / "table", *options)
    return pq.read_table(tarn.directory / "expected")


def conditions(rows):
    """Comparisons of each column with its middle value, then tests for null."""
    comparisons, nulls = [], []
    for name, column in zip(rows.schema.names, rows.columns, strict=True):
        nulls.append(f'"{name}" IS NULL')
        if not pa.types.is_nested(column.type) and column.type != pa.binary():
            values = sorted(column.drop_null().to_pylist())
            for value in values[len(values) // 2 :][:1]:
                comparisons += [f"\"{name}\" {operator} '{value}'" for operator in ("=", "<", ">")]
    return comparisons + nulls


@pytest.mark.parametrize("name", NAMES)
def test_table_gives_its_expected_rows_under_filters(tarn, name):
    rows = register(tarn, name)
    assert tarn.column("SELECT column_name FROM (DESCRIBE SELECT * FROM db.t)") == rows.schema.names
    assert_filters(tarn, "db.t", rows, conditions(rows))
    assert tarn.value("SELECT count(*) FROM db.t") == len(rows)


@pytest.mark.parametrize("name", NAMES)
def test_appending_deleting_and_compacting_keep_the_right_rows(tarn, name):
    rows = register(tarn, name, "--take-over")
    log = Log(tarn.directory / "table")
    original = f"db.t FOR VERSION AS OF {log.latest()}"
    filters = conditions(rows)[:3]
    append = f"INSERT INTO db.t FROM {original}"
    tarn.sql(f"{append}; DELETE FROM db.t WHERE {filters[0]}; {append}; {append}")
    compacted = tarn.json("optimize", "db.t")["files_in"]
    assert (compacted >= 2) == (len(rows) > 0)
    kept = f"FROM t WHERE ({filters[0]}) IS NOT true"
    expected = query(" UNION ALL ".join([kept, "FROM t"] * 2), t=rows)
    assert_rows(tarn, "db.t", expected)
    assert_rows(tarn, original, rows)
    assert_delta_rs_reads(log.table, expected, filters)
