"""A bad or ambiguous value stops a load, says where and how to go on, and commits nothing."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.scans import assert_rows


def refused(tarn, content, *options, name="in.csv"):
    data = content if isinstance(content, bytes) else content.encode()
    (tarn.directory / name).write_bytes(data)
    before = metadata.files_under(tarn.warehouse / "db"), tarn.sql("SHOW TABLES IN db")
    message = tarn.fails("load", "db.t", *options, name)
    assert (metadata.files_under(tarn.warehouse / "db"), tarn.sql("SHOW TABLES IN db")) == before
    return message


@pytest.mark.parametrize(
    ("sql_type", "good", "bad"),
    [
        ("int", "1", "abc"),
        ("int", "1", "1.5"),
        ("int", "1", "2147483648"),
        ("bigint", "1", "9223372036854775808"),
        ("float", "1", "1e39"),
        ("double", "1", "1.5x"),
        ("decimal(4,2)", "1", "100"),
        ("decimal(4,2)", "1", "1.005"),
        ("boolean", "true", "maybe"),
        ("date", "2024-01-01", "2023-02-29"),
        ("date", "2024-01-01", "2024-01-01 10:00:00"),
        ("timestamp", "2024-01-01 10:00:00", "2024-01-01 25:00:00"),
        ("uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "f79c3e09"),
    ],
)
def test_value_that_the_column_cannot_hold_exactly_is_located(db, sql_type, good, bad):
    db.sql(f"CREATE TABLE db.t (id int, x {sql_type})")
    message = refused(db, f"id,x\n1,{good}\n2,{bad}\n")
    assert 'in.csv:3: column "x": ' in message
    assert bad in message


def test_unknown_null_marker_names_the_option_that_settles_it(db):
    db.sql("CREATE TABLE db.t (id int, x int)")
    assert "--null" in refused(db, "id,x\n1,missing\n").partition("hint: ")[2]
    db.run("load", "db.t", "in.csv", "--null", "missing")
    assert_rows(db, "db.t", [(1, None)])


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("id,x\n1,01/02/2024\n2,03/04/2024\n", "--date-order"),
        ("id;x\n1;1,234\n2;5,678\n", "--decimal"),
    ],
)
def test_ambiguous_value_names_the_option_that_settles_it(db, content, option):
    message = refused(db, content)
    assert 'in.csv:2: column "x": ' in message
    assert option in message.partition("hint: ")[2]


def test_line_number_counts_titles_blank_rows_and_quoted_line_breaks(db):
    db.sql("CREATE TABLE db.t (note string, x int)")
    content = 'Title\r\n\r\nnote,x\r\n"a\r\nb",1\r\n\r\nc,oops\r\n'
    assert 'in.csv:7: column "x": ' in refused(db, content.encode("utf-16"))


def test_bad_value_late_in_the_last_file_leaves_nothing_behind(db):
    db.sql("CREATE TABLE db.t (id int, x int) PARTITIONED BY (id)")
    (db.directory / "good.csv").write_text("id,x\n1,1\n")
    message = refused(db, "id,x\n" + "1,2\n" * 300_000 + "1,oops\n", "good.csv")
    assert 'in.csv:300002: column "x": ' in message


def test_commit_each_commits_nothing_when_a_later_file_is_bad(db):
    db.sql("CREATE TABLE db.t (x int)")
    for name, value in {"a": 1, "b": "oops", "c": 3}.items():
        (db.directory / f"{name}.csv").write_text(f"x\n{value}\n")
    assert "b.csv:2" in db.fails("load", "db.t", "a.csv", "b.csv", "c.csv", "--commit-each")
    assert metadata.snapshot_ids(db, "db.t") == []


def test_required_column_may_be_neither_empty_nor_absent(db):
    db.sql("CREATE TABLE db.t (id int NOT NULL, x int)")
    assert 'in.csv:3: column "id" is NOT NULL' in refused(db, "id,x\n1,1\n,2\n")
    assert '"id"' in refused(db, "x\n1\n")


def test_extra_column_names_the_option_that_settles_it(db):
    db.sql("CREATE TABLE db.t (id int)")
    message = refused(db, "id,surplus\n1,2\n")
    assert "surplus" in message and "--ignore-extra-columns" in message
    db.run("load", "db.t", "in.csv", "--ignore-extra-columns")
    assert_rows(db, "db.t", [(1,)])


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("in.csv", "a,b\n1,2\n3,4\n5,6,7\n8,9\n", "in.csv:4"),
        ("in.csv", "a,b,c\n1,2,3\n4,5,6\n7,8\n", "in.csv:4"),
        ("in.csv", 'a,b\n1,2\n3,"open\n4,5\n', "in.csv:3"),
        ("in.csv", "a,A\n1,2\n", "in.csv"),
        ("in.csv", "", "in.csv"),
        ("in.csv", bytes(range(256)) * 4, "in.csv"),
        ("in.csv.gz", gzip.compress(b"a,b\n" + b"1,2\n" * 9000)[:-20], "in.csv.gz"),
        ("in.jsonl", '{"a": 1}\n\n{"a": 2,\n{"a": 3}\n', "in.jsonl:"),
        ("in.jsonl", '{"a": 1}\n[2]\n', "in.jsonl:2"),
        ("in.json", '[{"a": 1},\n{"a": 2}', "in.json"),
        ("in.parquet", "PAR1 and no more", "in.parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_malformed_file_is_located_and_creates_no_table(db, name, content, place):
    assert place in refused(db, content, name=name)


def test_bytes_that_the_named_encoding_forbids_are_refused(db):
    message = refused(db, "a,b\n1,Zürich\n".encode("cp1252"), "--encoding", "utf-8")
    assert "in.csv" in message and "--encoding" in message


def test_bad_byte_is_located_after_many_buffers_of_good_text(db):
    db.sql("CREATE TABLE db.t (name string)")
    content = ("name\n" + "Zürich 東京\n" * 50_000).encode() + b"caf\xe9\n"
    assert "in.csv:50002: the text is not valid UTF-8" in refused(db, content)


def test_bad_json_value_is_located(db):
    db.sql("CREATE TABLE db.t (id int, x int)")
    content = '{"id": 1, "x": 1}\n\n{"id": 2, "x": "oops"}\n'
    assert 'in.jsonl:3: column "x": ' in refused(db, content, name="in.jsonl")


@pytest.mark.parametrize("value", [2**40, 1.5, "oops"])
def test_parquet_value_that_does_not_fit_is_refused(db, value):
    db.sql("CREATE TABLE db.t (amount int)")
    pq.write_table(pa.table({"amount": [value]}), db.directory / "in.parquet")
    message = refused(db, (db.directory / "in.parquet").read_bytes(), name="in.parquet")
    assert "in.parquet" in message and "amount" in message


@pytest.mark.parametrize(
    ("sql_type", "shape", "value"),
    [
        ("array<int>", "[1, %s]", [1, 2]),
        ("array<array<int>>", "[[%s]]", [[2]]),
        ("struct<a: int, b: string>", "{'a': %s, 'b': '1.5'}", {"a": 2, "b": "1.5"}),
    ],
)
def test_parquet_text_is_not_rounded_into_a_nested_column(db, sql_type, shape, value):
    db.sql(f"CREATE TABLE db.t (parts {sql_type})")
    file = db.directory / "in.parquet"
    for bad in ("1.5", "oops"):
        pq.write_table(pa.table({"parts": [shape % bad]}), file)
        assert "does not fit" in refused(db, file.read_bytes(), name=file.name)
    pq.write_table(pa.table({"parts": [shape % "2", None]}), file)
    db.run("load", "db.t", file)
    assert db.column("SELECT parts FROM db.t") == [value, None]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--partition-by", "day(nope)"], "nope"),
        (["--type", "nope=int"], "nope"),
        (["--type", "a=number9"], "number9"),
        (["--encoding", "klingon"], "klingon"),
        (["--property", "write.target-file-size-bytes=big"], "big"),
    ],
)
def test_option_that_cannot_be_followed_creates_no_table(db, options, named):
    (db.directory / "in.csv").write_text("a,b\n1,2\n")
    result = db.run("load", "db.t", "in.csv", *options, status=None)
    assert result.returncode in (1, 2) and named in result.stderr
    assert db.sql("SHOW TABLES IN db") == []


def test_missing_file_is_noticed_before_anything_is_committed(db):
    (db.directory / "in.csv").write_text("a\n1\n")
    assert "absent.csv" in db.fails("load", "db.t", "in.csv", "absent.csv", "--commit-each")
    assert db.sql("SHOW TABLES IN db") == []
