"""Files are read by field id or name mapping, whatever schema and spec they were written under."""

import datetime as dt
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.crafted import (
    CraftedTable,
    columns,
    field,
    list_of,
    map_of,
    partition_field,
    struct,
)
from harness.rows import assert_same_rows, tuples
from harness.scans import assert_filters, assert_rows, files_scanned


def assert_rows_survive_compaction(tarn, rows):
    assert_rows(tarn, "db.t", rows)
    assert tarn.json("optimize", "db.t")["files_in"] >= 2
    assert_rows(tarn, "db.t", rows)
    # The files are now in the table's schema, so a reader that knows no Iceberg gets the same.
    files = [pq.ParquetFile(file["file_path"]) for file in metadata.data_files(tarn, "db.t")]
    assert_same_rows([row for file in files for row in tuples(file.read())], rows)


def mapped(field_id, *names, fields=()):
    return {"field-id": field_id, "names": names} | ({"fields": fields} if fields else {})


def name_mapping(*fields):
    return {"schema.name-mapping.default": json.dumps(fields)}


@pytest.mark.parametrize("copies", [1, 2500], ids=["small", "large enough to splice"])
def test_columns_follow_their_ids_through_swapped_and_reused_names(tarn, copies):
    table = CraftedTable(tarn, columns(a="int", b="int", c="int"))
    old = table.commit(table.data([(1, 2, 3)] * copies))
    table.set_schema([field(2, "a", "int"), field(1, "b", "int"), field(4, "c", "int")])
    table.commit(table.data([(20, 10, 40)] * copies))
    table.register()
    assert_rows(tarn, "db.t WHERE a = 2 AND c IS NULL", [(2, 1, None)] * copies)
    assert_rows_survive_compaction(tarn, [(2, 1, None), (20, 10, 40)] * copies)
    assert_rows(tarn, f"db.t FOR VERSION AS OF {old}", [(1, 2, 3)] * copies)


@pytest.mark.parametrize("copies", [1, 2500], ids=["small", "large enough to splice"])
def test_promoted_types_are_widened_at_every_depth(tarn, copies):
    def schema(integer, real, decimal):
        return columns(i=integer, f=real, d=decimal, items=list_of(9, integer))

    old, new = (-7, 0.5, Decimal("-1.25"), [1]), (2**40, 0.1, Decimal(10**19), [2**40])
    table = CraftedTable(tarn, schema("int", "float", "decimal(5, 2)"))
    table.commit(table.data([old] * copies))
    table.set_schema(schema("long", "double", "decimal(25, 2)"))
    table.commit(table.data([new] * copies))
    table.register()
    assert_rows(tarn, f"db.t WHERE i < {2**35} AND d < 100000 AND f < 1e300", [old] * copies)
    assert_rows_survive_compaction(tarn, [old, new] * copies)


def test_struct_whose_only_child_was_replaced_holds_nulls(tarn):
    table = CraftedTable(tarn, columns(id="int", s=struct(field(3, "old", "int"))))
    table.commit(table.data([(1, {"old": 5})]), table.data([(2, None)]))
    table.set_schema(columns(id="int", s=struct(field(4, "new", "string"))))
    table.register()
    assert_rows_survive_compaction(tarn, [(1, {"new": None}), (2, None)])


def test_fields_evolve_inside_lists_and_maps(tarn):
    def schema(element, value):
        return columns(
            items=list_of(3, struct(*element)), named=map_of(4, "string", struct(*value))
        )

    old = schema([field(6, "a", "int"), field(7, "b", "int")], [field(8, "a", "int")])
    table = CraftedTable(tarn, old)
    table.commit(table.data([([{"a": 1, "b": 2}, None], [("k", {"a": 3})])]))
    table.commit(table.data([(None, None)]))
    element = [field(7, "a", "long"), field(9, "b", "int")]
    table.set_schema(schema(element, [field(10, "a", "int"), field(8, "z", "int")]))
    table.register()
    first = ([{"a": 2, "b": None}, None], {"k": {"a": None, "z": 3}})
    assert_rows_survive_compaction(tarn, [first, (None, None)])


def test_list_with_the_group_names_of_hive_keeps_its_values(tarn):
    table = CraftedTable(tarn, columns(id="int", items=list_of(3, "int")))
    element = pa.field("array_element", pa.int32(), metadata={"PARQUET:field_id": "3"})
    schema = pa.schema(
        pa.field(name, arrow_type, metadata={"PARQUET:field_id": str(field_id)})
        for field_id, name, arrow_type in [(1, "id", pa.int32()), (2, "items", pa.list_(element))]
    )
    rows = pa.table([[1, 2, 3], [[1, None], [], None]], schema=schema)
    for number in range(2):
        written = table.data(rows, parquet={"use_compliant_nested_type": False})
        with open(written["file_path"], "rb") as file:
            data = file.read()
        # Arrow always names the repeated group "list", so rename it in the footer.
        size = int.from_bytes(data[-8:-4], "little")
        footer = data[-8 - size : -8].replace(b"\x04list", b"\x03bag")
        path = table.location / f"data/hive-{number}.parquet"
        path.write_bytes(data[: -8 - size] + footer + len(footer).to_bytes(4, "little") + b"PAR1")
        assert b"\x03bag" in footer and b"array_element" in footer
        table.commit(table.describe(path))
    table.register()
    assert_rows_survive_compaction(tarn, pa.concat_tables([rows, rows]))


def test_null_list_of_structs_is_written_as_null(db):
    db.sql("""CREATE TABLE db.t (id int, items array<struct<x: int>>);
              INSERT INTO db.t VALUES (1, NULL), (2, []), (3, [NULL]), (4, [{'x': NULL}])""")
    (file,) = metadata.data_files(db, "db.t")
    expected = [(1, None), (2, []), (3, [None]), (4, [{"x": None}])]
    assert_same_rows(pq.read_table(file["file_path"]), expected)
    assert_rows(db, "db.t", expected)


def test_name_mapping_gives_ids_at_every_depth_and_to_filters(tarn):
    point = struct(field(5, "x", "long"), field(6, "y", "long"))
    fields = columns(
        id="long",
        s=point,
        items=list_of(7, struct(field(8, "v", "long"))),
        m=map_of(9, "string", "long"),
    )
    mapping = name_mapping(
        mapped(1, "id", "old_id"),
        mapped(2, "s", fields=[mapped(5, "x", "old_x"), mapped(6, "y")]),
        mapped(3, "items", fields=[mapped(7, "element", fields=[mapped(8, "v", "old_v")])]),
        mapped(4, "m", fields=[mapped(9, "key"), mapped(10, "value")]),
    )
    table = CraftedTable(tarn, fields, properties=mapping)
    maps = pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int64()))
    without_ids = {
        "s": [{"y": 100, "old_x": 10}, {"y": 200, "old_x": 20}],
        "unmapped": [7, 8],
        "m": maps,
        "old_id": [1, 2],
        "items": [[{"old_v": 5}], []],
    }
    table.commit(table.data(pa.table(without_ids)), table.data(pa.table({"id": [3]})))
    rows = {
        "id": [1, 2, 3],
        "s": [{"x": 10, "y": 100}, {"x": 20, "y": 200}, None],
        "items": [[{"v": 5}], [], None],
        "m": pa.concat_arrays([maps, maps[1:]]),
    }
    conditions = ["id = 2", "id > 50", "s.x = 10", "s.y > 150", "s.x IS NULL", "items[1].v = 5"]
    assert_filters(tarn, table.register(), pa.table(rows), conditions)
    assert_rows_survive_compaction(tarn, pa.table(rows))


def test_ids_in_the_file_win_over_the_name_mapping(tarn):
    mapping = name_mapping(mapped(1, "b"), mapped(2, "a"))
    table = CraftedTable(tarn, columns(a="int", b="int"), properties=mapping)
    table.commit(table.data([(1, 2)]))
    assert_rows(tarn, table.register(), [(1, 2)])


def test_files_that_pyiceberg_added_in_place_are_compacted(db):
    rows = pa.table({"id": range(6000), "name": [f"n{i % 9}" for i in range(6000)]})
    paths = [str(db.directory / f"{half}.parquet") for half in range(2)]
    pq.write_table(rows[:3000], paths[0], compression="zstd")
    pq.write_table(rows[3000:].select(["name", "id"]), paths[1], compression="zstd")
    db.catalog.create_table("db.t", rows.schema).add_files(paths)
    assert_rows_survive_compaction(db, rows)


def test_old_files_give_the_initial_default_and_new_rows_the_write_default(tarn):
    table = CraftedTable(tarn, columns(id="int"))
    table.commit(table.data([(1,)]))
    defaults = {"initial-default": "old", "write-default": "new"}
    table.set_schema([field(1, "id", "int"), field(2, "state", "string", **defaults)])
    table.commit(table.data([(2, None)]))
    table.metadata |= {"format-version": 3, "next-row-id": 0}
    table.register()
    tarn.sql("INSERT INTO db.t (id) VALUES (3)")
    rows = pa.table({"id": [1, 2, 3], "state": ["old", None, "new"]})
    conditions = ["state = 'old'", "state IS NULL", "state IS NOT NULL", "state <> 'old'"]
    assert_filters(tarn, "db.t", rows, conditions)
    assert tarn.json("optimize", "db.t")["files_out"] == 1
    assert_filters(tarn, "db.t", rows, conditions)


def test_each_file_is_pruned_and_regrouped_by_its_own_spec(tarn):
    times = [dt.datetime(2024, 1, day, hour) for day in (1, 2) for hour in (3, 4)]
    table = CraftedTable(tarn, columns(ts="timestamp", k="string"))
    table.commit(*(table.data([(time, "a") for time in times]) for _ in range(2)))
    table.set_spec([partition_field(1, "day", "ts_day")])
    table.commit(*(table.data([(time, "b")], [time.date()]) for time in times))
    table.set_spec([partition_field(2, "identity", "k", 1001)])
    table.commit(*(table.data([(time, "c")], ["c"]) for time in times))
    rows = pa.table({"ts": times * 4, "k": [k for k in "aabc" for _ in times]})
    conditions = ["ts < '2024-01-02'", "k = 'a'", "k = 'b' AND ts = '2024-01-02 04:00:00'"]
    assert_filters(tarn, table.register(), rows, conditions)
    assert files_scanned(tarn, "db.t", "k = 'b' AND ts >= '2024-01-02'") == 4
    assert_rows_survive_compaction(tarn, rows)
    assert_filters(tarn, "db.t", rows, conditions)
    assert_same_rows(tarn.table("db.t").scan("k = 'a'").to_arrow(), rows[:8])


def test_table_stays_usable_after_a_partition_field_and_its_source_are_dropped(tarn):
    table = CraftedTable(tarn, columns(id="int", k="string"), [partition_field(2, "identity", "k")])
    table.commit(table.data([(1, "a")], ["a"]), table.data([(2, "a")], ["a"]))
    table.set_spec([])
    table.set_schema(columns(id="int"))
    assert_rows(tarn, f"{table.register()} WHERE id > 1", [(2,)])
    tarn.sql("INSERT INTO db.t VALUES (3); OPTIMIZE db.t")
    assert_rows(tarn, "db.t", [(1,), (2,), (3,)])
    assert tarn.value('SELECT sum(record_count) FROM db."t$files"') == 3


@pytest.mark.parametrize("unit", ["int96", "ms"])
def test_timestamps_of_imported_files_are_converted(tarn, unit):
    table = CraftedTable(tarn, columns(ts="timestamptz"), properties=name_mapping(mapped(1, "ts")))
    rows = pa.table({"ts": pa.array([-1, 1_700_000_000_123], pa.timestamp("ms", "UTC"))})
    options = {"use_deprecated_int96_timestamps": unit == "int96"}
    table.commit(table.data(rows[:1], parquet=options), table.data(rows[1:], parquet=options))
    assert_filters(tarn, table.register(), rows, ["ts < '1970-01-01'", "ts > '2023-01-01'"])
    assert_rows_survive_compaction(tarn, rows)


def test_nanosecond_timestamps_keep_their_last_digits_through_compaction(tarn):
    table = CraftedTable(tarn, columns(plain="timestamp_ns", zoned="timestamptz_ns"))
    values = [-1, 1_700_000_000_123_456_789]
    table.commit(*(table.data([(value, value)]) for value in values))
    table.metadata |= {"format-version": 3, "next-row-id": 0}
    table.register()
    nanoseconds = "(SELECT epoch_ns(plain), epoch_ns(zoned) FROM db.t)"
    assert_rows(tarn, nanoseconds, [(value, value) for value in values])
    assert tarn.json("optimize", "db.t")["files_out"] == 1
    assert_rows(tarn, nanoseconds, [(value, value) for value in values])
