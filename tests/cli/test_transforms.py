"""Hidden partitioning. Expected values are the specification's or PyIceberg's."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.expressions import EqualTo
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType

from harness import avro, metadata
from harness.crafted import CraftedTable, columns, partition_field
from harness.rows import assert_same_rows
from harness.scans import assert_filters, assert_rows, files_scanned

INT_MAX = 2**31 - 1


def partitions(tarn, sql_type, transform, *literals, **options):
    """Inserts the values into a new `db.t`, and returns the partition values in its manifests."""
    values = ", ".join(f"(CAST({literal} AS {sql_type}))" for literal in literals)
    tarn.sql(
        f"CREATE TABLE db.t (x {sql_type}) PARTITIONED BY ({transform});"
        f"INSERT INTO db.t VALUES {values}",
        **options,
    )
    return {v for file in metadata.data_files(tarn, "db.t") for v in file["partition"].values()}


@pytest.mark.parametrize(
    ("sql_type", "literal", "hash_value"),
    [
        ("int", "34", 2017239379),
        ("bigint", "34", 2017239379),
        ("decimal(4,2)", "14.20", -500754589),
        ("decimal(38,2)", "14.20", -500754589),
        ("date", "'2017-11-16'", -653330422),
        ("time", "'22:31:08'", -662762989),
        ("timestamp", "'2017-11-16 22:31:08'", -2047944441),
        ("timestamp", "'2017-11-16 22:31:08.000001'", -1207196810),
        ("timestamptz", "'2017-11-16 14:31:08-08:00'", -2047944441),
        ("string", "'iceberg'", 1210000089),
        ("uuid", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'", 1488055340),
        ("binary", r"'\x00\x01\x02\x03'", -188683207),
    ],
)
def test_bucket_uses_the_hash_of_the_specification(db, sql_type, literal, hash_value):
    stored = partitions(db, sql_type, f"bucket({INT_MAX}, x)", literal, "NULL")
    assert stored == {(hash_value & INT_MAX) % INT_MAX, None}
    assert db.value(f"SELECT count(*) FROM db.t WHERE x = CAST({literal} AS {sql_type})") == 1


@pytest.mark.parametrize("sql_type", ["timestamp", "timestamptz"])
@pytest.mark.parametrize("unit", ["year", "month", "day", "hour"])
def test_last_microsecond_before_1970_is_in_partition_minus_one(db, sql_type, unit):
    last = "'1969-12-31 23:59:59.999999'"
    stored = partitions(db, sql_type, f"{unit}(x)", last, "'1970-01-01'")
    assert stored == ({dt.date(1969, 12, 31), dt.date(1970, 1, 1)} if unit == "day" else {-1, 0})
    for where in (f"x = {last}", "x < '1970-01-01'", f"x > {last}"):
        assert db.value(f"SELECT count(*) FROM db.t WHERE {where}") == 1


@pytest.mark.parametrize("unit", ["year", "month", "day", "hour"])
def test_rows_before_1970_are_found_in_the_partition_that_old_java_chose(tarn, unit):
    # Java up to 0.10.0 rounded towards zero, which put this row in partition 0.
    table = CraftedTable(tarn, columns(ts="timestamp"), [partition_field(1, unit, "p")])
    row = (dt.datetime(1969, 12, 31, 23, 30),)
    table.commit(table.data([row], partition=[0]))
    table.register()
    for where in ("ts = '1969-12-31 23:30:00'", "ts < '1969-12-31 23:45:00'"):
        assert_rows(tarn, f"db.t WHERE {where}", [row])


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "America/Los_Angeles"])
def test_partitions_do_not_depend_on_the_local_time_zone(db, zone):
    db.sql(
        f"""SET TimeZone = '{zone}';
            CREATE TABLE db.t (a timestamptz, b timestamp) PARTITIONED BY (year(a), month(b));
            INSERT INTO db.t VALUES ('2023-12-31 23:00:00+00', '2023-12-31 23:00:00'),
                                    ('2024-01-01 01:00:00+00', '2024-01-01 01:00:00')""",
        env={"TZ": zone},
    )
    stored = [file["partition"] for file in metadata.data_files(db, "db.t")]
    assert_same_rows(stored, [(53, 647), (54, 648)])
    query = "SELECT count(*) FROM db.t WHERE a < '2024-01-01'"
    assert db.value(query, env={"TZ": zone}) == 1


@pytest.mark.parametrize(
    ("sql_type", "width", "literals", "expected"),
    [
        ("int", 10, ["1", "-1", "-12", "-20"], {0, -10, -20}),
        ("bigint", 10, ["19", "-1", "-12"], {10, -10, -20}),
        ("decimal(9,2)", 50, ["10.65", "-0.01"], {Decimal("10.50"), Decimal("-0.50")}),
        ("string", 2, ["'日本語'", "'🧊🌊🏔'", "'a'", "''"], {"日本", "🧊🌊", "a", ""}),
        ("binary", 2, ["encode('日本語')"], {"日".encode()[:2]}),
    ],
)
def test_truncate_rounds_down_and_counts_code_points(db, sql_type, width, literals, expected):
    assert partitions(db, sql_type, f"truncate({width}, x)", *literals) == expected


def test_prefix_filters_on_truncated_non_ascii_strings_lose_no_row(db):
    words = ["日本語", "日本", "日曜日", "🧊🌊🏔", "a"]
    partitions(db, "string", "truncate(2, x)", *(f"'{word}'" for word in words))
    prefixes = ["日", "日本", "日本語", "🧊🌊"]
    conditions = [f"x {no} LIKE '{prefix}%'" for prefix in prefixes for no in ("", "NOT")]
    conditions += [f"NOT starts_with(x, '{prefix}')" for prefix in prefixes]
    conditions += ["x > '日本'", "x <> '日本'", "x NOT IN ('日本', 'a')"]
    assert_filters(db, "db.t", pa.table({"x": words}), conditions)


@pytest.mark.parametrize(("sql_type", "least"), [("int", -(2**31)), ("bigint", -(2**63))])
def test_truncating_the_least_integer_is_refused_or_keeps_the_row_findable(db, sql_type, least):
    db.sql(f"CREATE TABLE db.t (x {sql_type}) PARTITIONED BY (truncate(10000, x))")
    insert = db.run("sql", f"INSERT INTO db.t VALUES ({least})", status=None)
    expected = {0: [least], 1: []}[insert.returncode]
    for where in ("true", "x < 0", f"x = {least}"):
        assert db.column(f"SELECT x FROM db.t WHERE {where}") == expected


def test_partition_values_with_special_characters_round_trip(db):
    values = ["x/y", "a b", "a+b", "100%", "é", "a%2Fb", "..", "../../up", "", "null", "*", "q?[1]"]
    values += ["long" * 200, None]
    rows = ", ".join("(NULL, 1)" if value is None else f"('{value}', 1)" for value in values)
    db.sql(f"""CREATE TABLE db.t (`a#b` string, n int) PARTITIONED BY (`a#b`);
               INSERT INTO db.t VALUES {rows}""")
    expected = pa.table({"a#b": values, "n": [1] * len(values)})
    assert_filters(db, "db.t", expected, [f"\"a#b\" = '{value}'" for value in values[:-1]])
    assert_same_rows(db.table("db.t").scan().to_arrow(), expected)
    files = metadata.data_files(db, "db.t")
    assert_same_rows([file["partition"] for file in files], [(value,) for value in values])
    location = metadata.document(db, "db.t")["location"]
    assert all(Path(file["file_path"]).resolve().is_relative_to(location) for file in files)


def test_stored_paths_are_used_as_they_are_and_say_nothing_about_values(tarn):
    table = CraftedTable(tarn, columns(k="string", n="int"), [partition_field(1, "identity", "k")])
    files = []
    for n, folder in enumerate(["k=x%2Fy", "k=a+b c", "n=9", "k=*", "k=[a]?"]):
        written = Path(table.data([("real", n)], ["real"])["file_path"])
        (written.parent / folder).mkdir()
        files.append(
            table.describe(written.rename(written.parent / folder / "0.parquet"), ["real"])
        )
    table.commit(*files)
    assert_rows(tarn, table.register(), [("real", n) for n in range(5)])


def test_partition_names_that_avro_forbids_are_escaped_and_kept(db):
    db.sql("""CREATE TABLE db.t (`a.b` int, `9x` int, `😎` int) PARTITIONED BY (`a.b`, `9x`, `😎`);
              INSERT INTO db.t VALUES (1, 2, 3), (4, 5, 6)""")
    header, _ = avro.read(metadata.manifests(db, "db.t")[0]["manifest_path"])
    fields = avro.fields_by_id(json.loads(header["avro.schema"]))
    assert [fields[i]["name"] for i in (1000, 1001)] == ["a_x2Eb", "_9x"]
    assert fields[1002]["name"].isascii() and fields[1002]["name"].isidentifier()
    assert [fields[i]["iceberg-field-name"] for i in (1000, 1001, 1002)] == ["a.b", "9x", "😎"]
    assert_rows(db, 'db.t WHERE "a.b" = 4 AND "9x" = 5 AND "😎" = 6', [(4, 5, 6)])
    partitions = [task.file.partition for task in db.table("db.t").scan().plan_files()]
    assert sorted((p[0], p[1], p[2]) for p in partitions) == [(1, 2, 3), (4, 5, 6)]


def test_pyiceberg_finds_every_key_of_a_bucketed_table_in_one_file(db):
    db.sql("""CREATE TABLE db.t (id bigint) PARTITIONED BY (bucket(8, id));
              INSERT INTO db.t FROM range(-20, 20)""")
    table, bucket = db.table("db.t"), BucketTransform(8).transform(LongType())
    for key in range(-20, 20):
        scan = table.scan(EqualTo("id", key))
        assert [task.file.partition[0] for task in scan.plan_files()] == [bucket(key)]
        assert scan.to_arrow().to_pylist() == [{"id": key}]
    assert files_scanned(db, "db.t", "id = 7") == 1


def test_unknown_transform_is_read_without_pruning_and_not_written(tarn):
    table = CraftedTable(tarn, columns(id="long"), [partition_field(1, "zigzag", "p")])
    table.commit(table.data([(1,)], [99]))
    table.register()
    assert_rows(tarn, "db.t WHERE id = 1", [(1,)])
    assert "zigzag" in tarn.sql_fails("INSERT INTO db.t VALUES (2)")


@pytest.mark.parametrize(
    ("transform", "named"),
    [
        ("hour(d)", "hour"),
        ("day(s)", "day"),
        ("bucket(4, x)", "bucket"),
        ("bucket(0, s)", "bucket"),
        ("truncate(0, s)", "truncate"),
        ("week(d)", "week"),
        ("day(missing)", "missing"),
    ],
)
def test_transform_that_does_not_apply_is_refused(db, transform, named):
    create = f"CREATE TABLE db.t (d date, s string, x double) PARTITIONED BY ({transform})"
    assert named in db.sql_fails(create).splitlines()[0]
    assert db.sql("SHOW TABLES IN db") == []
