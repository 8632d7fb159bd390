"""Every type, from Tarn to PyIceberg and back."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import all_types, metadata
from harness.rows import assert_same_rows
from harness.scans import assert_filters, assert_rows, assert_whole
from harness.statistics import assert_true_statistics

LITERALS = {
    "c_boolean": "true",
    "c_int": "34",
    "c_long": "34",
    "c_float": "1.5::FLOAT",
    "c_double": "0.1",
    "c_decimal9": "14.2",
    "c_decimal18": "14.2",
    "c_decimal20": "14.2",
    "c_decimal38": "14.2",
    "c_date": "DATE '2017-11-16'",
    "c_time": "TIME '22:31:08.123456'",
    "c_timestamp": "TIMESTAMP '2017-11-16 22:31:08.123456'",
    "c_timestamptz": "TIMESTAMPTZ '2017-11-16 14:31:08.123456-08'",
    "c_string": "'iceberg'",
    "c_uuid": "'f79c3e09-677c-4bbd-a479-3f349cb785e7'::UUID",
    "c_fixed": r"'\x00\x01\x02\x03'::BLOB",
    "c_binary": r"'\x00\x01\x02\x03'::BLOB",
}


def comparisons(column):
    compared = [f"{column} {op} {LITERALS[column]}" for op in ("=", "<>", "<", ">", ">=")]
    return [*compared, f"{column} IS NULL", f"{column} IS NOT NULL"]


@pytest.fixture
def rows(db):
    """Creates `db.t`, and leaves its rows in `rows.parquet`."""
    db.sql(f"CREATE TABLE db.t ({all_types.definition()})")
    pq.write_table(all_types.rows(), db.directory / "rows.parquet")
    return all_types.rows()


def insert_one_by_one(tarn):
    tarn.sql(";".join(f"INSERT INTO db.t FROM 'rows.parquet' WHERE id = {i}" for i in range(4)))


def test_sql_types_become_the_iceberg_types_of_the_same_meaning(tarn, rows):
    point = {"x": "int", "tags": ["string"]}
    declared = {name: sql for name, (sql, _, _) in all_types.COLUMNS.items()}
    assert metadata.column_types(tarn, "db.t") == {"id": "int"} | declared | {
        "c_long": "long",
        "c_fixed": "fixed[4]",
        "c_struct": point,
        "c_list": [["int"]],
        "c_map": ("string", ["long"]),
    }


def test_pyiceberg_reads_every_type_before_and_after_compaction(tarn, rows):
    insert_one_by_one(tarn)
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), rows)
    assert_true_statistics(tarn, "db.t")
    assert tarn.json("optimize", "db.t")["files_out"] == 1
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), rows)
    assert_true_statistics(tarn, "db.t")
    assert_whole(tarn, "db.t")


def test_every_type_is_read_as_pyiceberg_wrote_it(tarn, rows):
    tarn.table("db.t").append(rows)
    tarn.table("db.t").append(rows)
    assert_rows(tarn, "db.t", pa.concat_tables([rows, rows]))
    assert tarn.json("optimize", "db.t")["files_out"] == 1
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), pa.concat_tables([rows, rows]))


def test_bounds_of_every_type_prune_no_matching_row(tarn, rows):
    insert_one_by_one(tarn)
    conditions = [condition for column in LITERALS for condition in comparisons(column)]
    assert_filters(tarn, "db.t", rows, conditions, select="id")


def test_every_type_survives_a_page_splice(tarn, rows):
    tarn.sql("INSERT INTO db.t SELECT r.* FROM 'rows.parquet' r, range(600);" * 2)
    report = tarn.json("optimize", "db.t")
    assert report["page_splice_bytes"] == report["bytes_in"] > 0
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), tarn.arrow("FROM db.t"))
    assert_rows(tarn, "db.t", pa.concat_tables([rows] * 1200).combine_chunks())
    assert_true_statistics(tarn, "db.t")


def test_parquet_load_creates_a_table_with_the_types_of_the_file(tarn, rows):
    tarn.run("load", "db.loaded", "rows.parquet")
    assert_rows(tarn, "db.loaded", rows)
    loaded, declared = (metadata.column_types(tarn, name) for name in ("db.loaded", "db.t"))
    assert loaded.pop("c_fixed") in (declared.pop("c_fixed"), "binary")
    assert loaded == declared


@pytest.mark.parametrize("column", LITERALS)
def test_identity_partition_keeps_values_of_the_type(db, column):
    rows = all_types.rows([column])
    pq.write_table(rows, db.directory / "rows.parquet")
    db.sql(f"""CREATE TABLE db.t ({all_types.definition([column])}) PARTITIONED BY ({column});
               INSERT INTO db.t FROM 'rows.parquet'; INSERT INTO db.t FROM 'rows.parquet';
               OPTIMIZE db.t""")
    stored = [tuple(file["partition"].values()) for file in metadata.data_files(db, "db.t")]
    # fastavro gives every timestamp a zone, and a UUID as its bytes.
    in_avro = {"c_timestamp": pa.timestamp("us", "UTC"), "c_uuid": pa.binary(16)}
    values = rows[column].cast(in_avro.get(column, rows[column].type)).unique()
    assert_same_rows(stored, pa.table([values], names=[column]))
    assert_filters(db, "db.t", pa.concat_tables([rows, rows]), comparisons(column))


def test_parquet_types_are_those_that_the_specification_prescribes(tarn, rows):
    tarn.sql("INSERT INTO db.t FROM 'rows.parquet'")
    (file,) = metadata.data_files(tarn, "db.t")
    stored = {column.path: column for column in pq.ParquetFile(file["file_path"]).schema}
    logical = {name: json.loads(column.logical_type.to_json()) for name, column in stored.items()}
    physical = {name: (column.physical_type, column.length) for name, column in stored.items()}
    assert physical["c_decimal9"][0] == "INT32"
    assert physical["c_decimal18"][0] == "INT64"
    for name, length in {"c_decimal20": 9, "c_decimal38": 16, "c_uuid": 16, "c_fixed": 4}.items():
        assert physical[name] == ("FIXED_LEN_BYTE_ARRAY", length)
    assert logical["c_uuid"]["Type"] == "UUID"
    assert logical["c_string"]["Type"] == "String"
    for name, zoned in {"c_timestamp": False, "c_timestamptz": True, "c_time": False}.items():
        assert logical[name]["isAdjustedToUTC"] is zoned, name
        assert logical[name]["timeUnit"] == "microseconds"
    assert {"c_list.list.element.list.element", "c_map.key_value.key"} <= stored.keys()


def test_null_in_a_required_column_is_refused(db):
    db.sql("CREATE TABLE db.t (id bigint NOT NULL, name string)")
    assert "id" in db.sql_fails("INSERT INTO db.t VALUES (1, 'a'), (NULL, 'b')")
    assert metadata.snapshot_ids(db, "db.t") == []


def test_fixed_value_of_another_length_is_refused(db):
    db.sql("CREATE TABLE db.t (code fixed(4))")
    assert "code" in db.sql_fails("INSERT INTO db.t VALUES ('abc'::BLOB)")
    assert metadata.snapshot_ids(db, "db.t") == []
