"""Pruning skips what it can, and changes no answer whatever the statistics lack or get wrong."""

import struct
import uuid
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.expressions import EqualTo

from harness import avro, metadata
from harness.crafted import CraftedTable, columns, partition_field
from harness.rows import assert_same_rows
from harness.scans import assert_filters, assert_rows, files_scanned
from harness.statistics import assert_true_statistics

NAN = float("nan")
NAN_FILTERS = ["x <> 3", "x > 5", "x >= 3", "x < 5", "x = 'NaN'::DOUBLE", "x < 'NaN'::DOUBLE"]
NAN_FILTERS += ["isnan(x)", "NOT (x <= 3)", "x NOT IN (3, 4)", "x IN (1, 'NaN'::DOUBLE)"]

int32, int64, float32, float64 = (struct.Struct(f"<{code}").pack for code in "iqfd")


@pytest.fixture
def months(db):
    """Twelve commits, each of one month and of its own hundred ids."""
    inserts = [
        f"""INSERT INTO db.t
            SELECT i, TIMESTAMP '2024-{month:02}-01' + to_hours(i % 100), 'm{month}'
            FROM range({month}00, {month + 1}00) r(i)"""
        for month in range(1, 13)
    ]
    create = "CREATE TABLE db.t (id bigint, ts timestamp, name string) PARTITIONED BY (month(ts))"
    db.sql(";".join([create, *inserts]))
    return db


def test_filters_skip_files_by_partition_and_by_bounds(months):
    expected = {
        "ts >= '2024-03-01' AND ts < '2024-05-01'": 2,
        "ts = '2024-07-01 05:00:00'": 1,
        "id = 512": 1,
        "id IN (100, 1299)": 2,
        "id < 200 OR id >= 1100": 3,
        "name = 'm7'": 1,
        "name LIKE 'm1%'": 4,
        "id % 2 = 0": 12,
    }
    assert {where: files_scanned(months, "db.t", where) for where in expected} == expected
    assert_filters(months, "db.t", months.table("db.t").scan().to_arrow(), expected)


def test_manifests_and_files_that_cannot_match_are_not_opened(months):
    for manifest in metadata.manifests(months, "db.t"):
        (entry,) = avro.read(manifest["manifest_path"])[1]
        if entry["data_file"]["partition"] != {"ts_month": 54 * 12 + 2}:
            Path(entry["data_file"]["file_path"]).unlink()
            Path(manifest["manifest_path"]).unlink()
    march = "ts >= '2024-03-01' AND ts < '2024-04-01'"
    assert months.value(f"SELECT sum(id) FROM db.t WHERE {march}") == sum(range(300, 400))


def test_casts_and_functions_of_a_column_prune_nothing_wrongly(months):
    conditions = [
        "ts::DATE = '2024-03-02'",
        "ts > DATE '2024-12-04'",
        "ts <= TIMESTAMPTZ '2024-02-01 03:00:00+02'",
        "year(ts) = 2024 AND month(ts) = 2",
        "id > 1298.5",
        "id < 100.5::DOUBLE",
        "id::VARCHAR > '99'",
        "-id > -101",
        "id = 99999999999999999999",
        "id NOT IN (100, NULL)",
        "id IS DISTINCT FROM 100",
        "upper(name) = 'M3'",
        "name ILIKE 'M3%'",
        "name LIKE 'm_2'",
        "name COLLATE NOCASE = 'M3'",
        "NOT (id < 1200 AND name <> 'm1')",
        "id IN (SELECT 100 * range FROM range(5))",
    ]
    assert_filters(months, "db.t", months.table("db.t").scan().to_arrow(), conditions)


@pytest.mark.parametrize("partitioning", ["", "PARTITIONED BY (x)"])
def test_nan_is_found_and_stays_out_of_the_bounds(db, partitioning):
    db.sql(f"""CREATE TABLE db.t (x double) {partitioning};
               INSERT INTO db.t VALUES (3), ('NaN'::DOUBLE);
               INSERT INTO db.t VALUES ('NaN'::DOUBLE); INSERT INTO db.t VALUES (3)""")
    rows = pa.table({"x": [3.0, NAN, NAN, 3.0]})
    assert_filters(db, "db.t", rows, NAN_FILTERS)
    assert_true_statistics(db, "db.t")
    counts = [avro.to_map(file["nan_value_counts"])[1] for file in metadata.data_files(db, "db.t")]
    assert sum(counts) == 2
    assert db.sql("SELECT min(x) AS low, max(x) AS high FROM db.t") == [{"low": 3, "high": "NaN"}]
    db.run("optimize", "db.t")
    assert_filters(db, "db.t", rows, NAN_FILTERS)


@pytest.mark.parametrize(("lower", "upper"), [(3.0, 3.0), (3.0, NAN), (NAN, NAN), (NAN, 3.0)])
def test_nan_is_found_without_a_nan_count_and_under_a_nan_bound(tarn, lower, upper):
    table = CraftedTable(tarn, columns(x="double"))
    bounds = {"lower_bounds": {1: float64(lower)}, "upper_bounds": {1: float64(upper)}}
    table.commit(table.data([(3.0,), (NAN,)], **bounds))
    assert_filters(tarn, table.register(), pa.table({"x": [3.0, NAN]}), NAN_FILTERS)


def test_both_zeros_are_equal(db):
    db.sql("""CREATE TABLE db.t (x double);
              INSERT INTO db.t VALUES ('-0.0'::DOUBLE); INSERT INTO db.t VALUES (0)""")
    conditions = ["x = 0", "x >= 0", "x <= '-0.0'::DOUBLE", "x < 0", "x <> 0"]
    assert_filters(db, "db.t", pa.table({"x": [-0.0, 0.0]}), conditions)


@pytest.mark.parametrize(("values", "where"), [([1, 2, None], "x > 0"), ([None, 5], "x <> 5")])
def test_absent_null_count_means_unknown(tarn, values, where):
    table = CraftedTable(tarn, columns(x="int"))
    present = [value for value in values if value is not None]
    bounds = {"lower_bounds": {1: int32(min(present))}, "upper_bounds": {1: int32(max(present))}}
    table.commit(table.data([(v,) for v in values], value_counts={1: len(values)}, **bounds))
    rows = pa.table({"x": values})
    assert_filters(tarn, table.register(), rows, [where, "x IS NULL", "x IS NOT NULL"])
    tarn.sql(f"DELETE FROM db.t WHERE {where}")
    assert_rows(tarn, "db.t", [(None,), (5,)] if 5 in values else [(None,)])


def test_statistics_of_one_entry_do_not_leak_into_the_next(tarn):
    table = CraftedTable(tarn, columns(x="int", y="int"))
    full = {"lower_bounds": {1: int32(1), 2: int32(1)}, "upper_bounds": {1: int32(1), 2: int32(1)}}
    table.commit(
        table.data([(1, 1)], null_value_counts={1: 0, 2: 0}, **full) | {"split_offsets": [4]},
        table.data([(7, None)] * 50),
        table.data([(9, 9)], lower_bounds={1: int32(9)}) | {"split_offsets": [4, 10**9]},
    )
    rows = pa.table({"x": [1, *[7] * 50, 9], "y": [1, *[None] * 50, 9]})
    assert_filters(tarn, table.register(), rows, ["x = 7", "y IS NULL", "y = 9", "x > 8"])
    assert tarn.json("optimize", "db.t")["files_in"] == 3
    assert_rows(tarn, "db.t", rows)


def test_bounds_in_the_wrong_order_are_ignored(tarn):
    table = CraftedTable(tarn, columns(x="int"), [partition_field(1, "truncate[10]", "p")])
    bounds = {"lower_bounds": {1: int32(9)}, "upper_bounds": {1: int32(1)}}
    table.commit(table.data([(1,), (5,), (9,)], [0], **bounds))
    summary = {"contains_null": False, "lower_bound": int32(10), "upper_bound": int32(-10)}
    table.manifests[0]["partitions"] = [summary]
    table.write_manifest_list()
    assert_filters(tarn, table.register(), pa.table({"x": [1, 5, 9]}), ["x = 5", "x < 2", "x > 8"])


def test_uuid_bounds_are_in_unsigned_order(db):
    low, high = uuid.UUID("7f" + "0" * 30), uuid.UUID("80" + "0" * 30)
    db.sql(f"CREATE TABLE db.t (u uuid); INSERT INTO db.t VALUES ('{high}'), ('{low}')")
    (file,) = metadata.data_files(db, "db.t")
    assert avro.to_map(file["lower_bounds"]) == {1: low.bytes}
    assert avro.to_map(file["upper_bounds"]) == {1: high.bytes}
    assert_rows(db, f"db.t WHERE u > '{low}'", [(high,)])


def test_uuid_bounds_in_the_signed_order_of_java_lose_no_row(tarn):
    values = [uuid.UUID(first + "0" * 30) for first in ("90", "f0", "10")]
    table = CraftedTable(tarn, columns(u="uuid"))
    bounds = {"lower_bounds": {1: values[0].bytes}, "upper_bounds": {1: values[2].bytes}}
    table.commit(table.data([(value.bytes,) for value in values], **bounds))
    table.register()
    for value in values:
        assert_rows(tarn, f"db.t WHERE u = '{value}'", [(value,)])


@pytest.mark.parametrize("tail", ["z", "\x7f", "é", "\ud7ff", "\U0010ffff"])
def test_shortened_string_bounds_still_hold_the_value(db, tail):
    value = tail * 40
    db.sql(f"CREATE TABLE db.t (s string); INSERT INTO db.t VALUES ('{value}')")
    (file,) = metadata.data_files(db, "db.t")
    assert avro.to_map(file["lower_bounds"])[1].decode() == value[:16]
    assert avro.to_map(file["upper_bounds"]).get(1, value.encode()).decode() >= value
    assert_rows(db, f"db.t WHERE s = '{value}'", [(value,)])
    assert_same_rows(db.table("db.t").scan(EqualTo("s", value)).to_arrow(), [(value,)])


def test_bounds_from_before_a_promotion_are_decoded_by_their_width(tarn):
    properties = {"commit.manifest.min-count-to-merge": "2"}
    spec = [partition_field(1, "identity", "i")]
    table = CraftedTable(tarn, columns(i="int", f="float"), spec, properties=properties)
    for i, f in [(-5, -1.5), (7, 2.5)]:
        bounds = {1: int32(i), 2: float32(f)}
        statistics = {"lower_bounds": bounds, "upper_bounds": bounds, "nan_value_counts": {2: 0}}
        table.commit(table.data([(i, f)], [i], **statistics))
        summary = {"contains_null": False, "lower_bound": int32(i), "upper_bound": int32(i)}
        table.manifests[-1]["partitions"] = [summary]
    table.write_manifest_list()
    table.set_schema(columns(i="long", f="double"))
    conditions = ["i = -5", "i < 0", "i > 4000000000", "i < 4000000000", "f < 0", "f = 2.5"]
    rows = pa.table({"i": [-5, 7, 2**40], "f": [-1.5, 2.5, 1e300]})
    assert_filters(tarn, table.register(), rows[:2], conditions)
    assert files_scanned(tarn, "db.t", "f < 0") == 1

    tarn.sql(f"INSERT INTO db.t VALUES ({2**40}, 1e300)")
    assert_filters(tarn, "db.t", rows, conditions)
    (merged,) = (m for m in metadata.manifests(tarn, "db.t") if m["existing_files_count"])
    (summary,) = merged["partitions"]
    assert (summary["lower_bound"], summary["upper_bound"]) == (int64(-5), int64(7))
    for file in metadata.data_files(tarn, "db.t"):
        i = file["partition"]["i"]
        assert avro.to_map(file["lower_bounds"])[1] in (int64(i), int64(i)[:4])
    assert_same_rows(tarn.table("db.t").scan("i < 0").to_arrow(), rows[:1])
