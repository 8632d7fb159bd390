"""Public tables from other writers: see the README in $TARN_FIXTURES."""

import os
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from harness import avro, metadata
from harness.rows import assert_same_rows, tuples
from harness.scans import assert_filters, assert_rows, assert_whole

if "TARN_FIXTURES" not in os.environ:
    pytest.skip("TARN_FIXTURES is not set", allow_module_level=True)

FOLDER = Path(os.environ["TARN_FIXTURES"]) / "iceberg"
METADATA = dict(map(str.split, (FOLDER / "metadata-files.tsv").read_text().splitlines()))

# These data files leave out the partition column. The scan that made the expected rows took its
# value from the manifest, except that it gave null for false and for zero.
MISREAD_AS_NULL = {"partition_bool": False, "partition_decimal_bigint": 0}


def unpack(tarn, name):
    with tarfile.open(FOLDER / f"{name}.tar.gz") as archive:
        archive.extractall(tarn.directory, filter="data")
    return pq.read_table(tarn.directory / "expected")


def register(tarn, name, *options):
    """Registers the fixture as `db.t`, and returns its right rows."""
    rows = unpack(tarn, name)
    if name in MISREAD_AS_NULL:
        column = rows["partition_col"]
        value = pa.scalar(MISREAD_AS_NULL[name], column.type)
        rows = rows.set_column(0, "partition_col", pc.fill_null(column, value))
    tarn.run("register", "db.t", tarn.directory / METADATA[name], "--moved", *options)
    return rows


@pytest.mark.parametrize("name", MISREAD_AS_NULL)
def test_manifests_hold_a_value_where_the_expected_rows_have_null(tarn, name):
    expected = unpack(tarn, name)
    (manifest,) = (tarn.directory / "table/metadata").glob("*-m0.avro")
    stored = [entry["data_file"]["partition"]["partition_col"] for entry in avro.read(manifest)[1]]
    assert None not in stored
    assert set(stored) - set(expected["partition_col"].to_pylist()) == {MISREAD_AS_NULL[name]}
    assert expected["partition_col"].null_count == 1


@pytest.mark.parametrize("name", METADATA)
def test_table_gives_its_expected_rows_under_filters(tarn, name):
    rows = register(tarn, name)
    assert tarn.column("SELECT column_name FROM (DESCRIBE SELECT * FROM db.t)") == rows.schema.names
    conditions = []
    for column, value in zip(rows.schema.names[:3], tuples(rows)[0], strict=False):
        conditions += [f"{column} IS NULL", f"{column} IS NOT NULL"]
        if value is not None and not isinstance(value, frozenset):
            conditions += [f"{column} {operator} '{value}'" for operator in ("=", "<>", "<", ">")]
    assert_filters(tarn, "db.t", rows, conditions)
    assert tarn.value("SELECT count(*) FROM db.t") == len(rows)


@pytest.mark.parametrize("name", METADATA)
def test_compacting_and_appending_keep_the_rows(tarn, name):
    rows = register(tarn, name, "--take-over")
    original = tarn.value("SELECT snapshot_id FROM db.\"t$refs\" WHERE name = 'main'")
    tarn.run("optimize", "db.t")
    assert_rows(tarn, "db.t", rows)
    tarn.sql("INSERT INTO db.t SELECT * FROM db.t")
    assert tarn.json("optimize", "db.t")["files_in"] >= 2
    assert_rows(tarn, "db.t", pa.concat_tables([rows, rows]))
    assert_rows(tarn, f"db.t FOR VERSION AS OF {original}", rows)


@pytest.mark.parametrize("name", [name for name in METADATA if name.startswith("equality")])
def test_compaction_takes_rows_deleted_by_equality_out_of_the_files(tarn, name):
    rows = register(tarn, name, "--take-over")
    assert tarn.json("optimize", "db.t")["rewrite_bytes"] > 0
    paths = tarn.column('SELECT file_path FROM db."t$data_files"')
    folder = metadata.files_under(tarn.directory / "table")
    files = [file for file in folder if any(path.endswith(file.name) for path in paths)]
    assert_same_rows([row for file in files for row in tuples(pq.ParquetFile(file).read())], rows)


def test_check_accepts_a_table_that_java_wrote(tarn):
    register(tarn, "is_null_is_not_null")
    assert_whole(tarn, "db.t")
