"""`tarn load`: commits, column matching, JSON and Parquet."""

import datetime as dt
import gzip
import json
import os
import pty
from contextlib import suppress
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.rows import assert_same_rows
from harness.scans import assert_rows

RECORDS = [
    {"id": 1, "user": {"name": "Zoë 🧊", "age": 30}, "tags": ["a", None], "items": [{"n": 1}]},
    {"tags": [], "id": 2, "user": {"name": 'q"\\\n'}, "items": [{"n": 2.5}, None], "late": True},
    {"id": 3, "user": None},
]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
JSON_FORMS = {
    "lines.jsonl": JSON_LINES.encode(),
    "lines.ndjson": JSON_LINES.encode(),
    "lines.json": JSON_LINES.encode(),
    "lines.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "windows.jsonl": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "array.json": json.dumps(RECORDS).encode(),
    "indented.json": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
}


def write(tarn, **contents):
    """Writes a_csv as a.csv, and so on, and returns the names."""
    names = [name.replace("_", ".") for name in contents]
    for name, text in zip(names, contents.values(), strict=True):
        (tarn.directory / name).write_text(text)
    return names


@pytest.mark.parametrize(("options", "commits"), [([], 1), (["--commit-each"], 2)])
def test_files_land_in_one_commit_or_one_each(tarn, options, commits):
    files = write(tarn, a_csv="id\n1\n2\n", b_csv="id\n3\n")
    report = tarn.json("load", "db.t", *files, *options)
    assert report == {"table": "db.t", "created": True, "files": 2, "rows": 3, "commits": commits}
    assert len(metadata.snapshot_ids(tarn, "db.t")) == commits
    assert tarn.json("load", "db.t", "b.csv")["created"] is False
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), [(1,), (2,), (3,), (3,)])


def test_new_table_takes_its_partitioning_and_properties_from_the_options(tarn):
    write(tarn, a_csv="id,ts\n1,2024-01-01 10:00:00\n1,2024-01-02 10:00:00\n")
    options = ["--partition-by", "day(ts)", "--partition-by", "bucket(4, id)"]
    tarn.run("load", "a.b.t", *options, "--property", "team=x=y", "a.csv")
    table = tarn.table("a.b.t")
    assert [str(field.transform) for field in table.spec().fields] == ["day", "bucket[4]"]
    assert table.properties["team"] == "x=y"
    assert len(metadata.data_files(tarn, "a.b.t")) == 2


def test_columns_match_by_name_in_any_case_and_order_across_formats(db):
    db.sql("CREATE TABLE db.t (id bigint, `Full Name` string, extra int)")
    files = write(
        db,
        a_csv="FULL NAME,Id\na,1\n",
        b_tsv="ID\tfull name\n2\tb, c\n",
        c_jsonl='{"full NAME": "d", "iD": 3}\n',
    )
    pq.write_table(pa.table({"EXTRA": [9], "ID": [4]}), db.directory / "d.parquet")
    db.run("load", "db.t", *files, "d.parquet")
    assert_rows(db, "db.t", [(1, "a", None), (2, "b, c", None), (3, "d", None), (4, None, 9)])


def test_new_table_has_the_columns_of_all_files(tarn):
    tarn.run("load", "db.t", *write(tarn, a_csv="Id,a\n1,x\n", b_csv="b,ID\n2.5,2\n"))
    assert metadata.column_types(tarn, "db.t") == {"Id": "long", "a": "string", "b": "double"}
    assert_rows(tarn, "db.t", [(1, "x", None), (2, None, 2.5)])


def test_file_with_only_a_header_adds_no_row(db):
    db.sql("CREATE TABLE db.t (id int, name string)")
    assert db.json("load", "db.t", *write(db, a_csv="id,name\n"))["rows"] == 0
    assert_rows(db, "db.t", [])


def test_input_option_names_the_format_of_an_oddly_named_file(tarn):
    tarn.run("load", "db.t", *write(tarn, export_dat='{"id": 1}\n'), "--input", "jsonl")
    assert_rows(tarn, "db.t", [(1,)])


def test_file_name_is_not_a_pattern(tarn):
    for number, name in enumerate(["a1.parquet", "a[1].parquet", "it's.parquet"]):
        pq.write_table(pa.table({"id": [number]}), tarn.directory / name)
    tarn.run("load", "db.t", "a[1].parquet", "it's.parquet")
    assert_rows(tarn, "db.t", [(1,), (2,)])


@pytest.mark.parametrize("name", JSON_FORMS)
def test_json_loads_with_its_nesting(tarn, name):
    (tarn.directory / name).write_bytes(JSON_FORMS[name])
    tarn.run("load", "db.t", name)
    assert metadata.column_types(tarn, "db.t") == {
        "id": "long",
        "user": {"name": "string", "age": "long"},
        "tags": ["string"],
        "items": [{"n": "double"}],
        "late": "boolean",
    }
    assert_rows(tarn, "db.t", pa.Table.from_struct_array(pa.array(RECORDS)))


def test_json_numbers_and_times_keep_every_digit(tarn):
    line = """{"long": 9007199254740993, "huge": 123456789012345678901234567890, "zip": "007",
               "fine": 0.12345678901234567891, "at": "2024-01-02T03:04:05.000006+00:00"}"""
    tarn.run("load", "db.t", *write(tarn, a_json=line))
    at = dt.datetime(2024, 1, 2, 3, 4, 5, 6, dt.UTC)
    fine = Decimal("0.12345678901234567891")
    assert_rows(tarn, "db.t", [(2**53 + 1, 123456789012345678901234567890, "007", fine, at)])


def test_json_fills_the_maps_structs_and_decimals_of_an_existing_table(db):
    db.sql(
        "CREATE TABLE db.t (m map<string, int>, s struct<a: int, b: date>, d array<decimal(6,3)>)"
    )
    line = '{"m": {"K": 1, "k": null}, "S": {"B": "2024-01-02"}, "d": [0.001, 1E+2, "2.5"]}'
    db.run("load", "db.t", *write(db, a_jsonl=line))
    decimals = [Decimal("0.001"), Decimal(100), Decimal("2.5")]
    assert_rows(
        db, "db.t", [({"K": 1, "k": None}, {"a": None, "b": dt.date(2024, 1, 2)}, decimals)]
    )


def test_parquet_types_that_iceberg_lacks_are_widened(tarn):
    rows = {
        "tiny": pa.array([-128], pa.int8()),
        "unsigned": pa.array([2**32 - 1], pa.uint32()),
        "unsigned_long": pa.array([2**64 - 1], pa.uint64()),
        "millis": pa.array([1500], pa.timestamp("ms")),
        "nanos": pa.array([1_500_000], pa.timestamp("ns")),
        "category": pa.array(["a"]).dictionary_encode(),
    }
    pq.write_table(pa.table(rows), tarn.directory / "a.parquet")
    assert "format-version=3" in tarn.fails("load", "db.t", "a.parquet")
    tarn.run("load", "db.t", "a.parquet", "--type", "nanos=timestamp")
    times = dt.datetime(1970, 1, 1, 0, 0, 1, 500_000), dt.datetime(1970, 1, 1, 0, 0, 0, 1500)
    assert_rows(tarn, "db.t", [(-128, 2**32 - 1, 2**64 - 1, *times, "a")])


def test_progress_bar_is_drawn_on_a_terminal_only(tarn):
    write(tarn, a_csv="id\n" + "1\n" * 500_000)
    assert "%" not in tarn.run("load", "db.t", "a.csv").stderr
    terminal, child_end = pty.openpty()
    with tarn.popen("load", "db.t", "a.csv", stderr=child_end) as process:
        os.close(child_end)
        drawn = b""
        # Linux reports the end of a terminal as an error.
        with suppress(OSError):
            while chunk := os.read(terminal, 4096):
                drawn += chunk
        assert "%" not in process.stdout.read()
    os.close(terminal)
    assert process.returncode == 0
    assert b"%" in drawn
