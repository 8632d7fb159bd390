"""Sorting, z-ordering, and moving files to the current partition spec."""

import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.rows import assert_same_rows, query, tuples
from harness.scans import assert_rows, assert_whole, files_scanned
from harness.upkeep import assert_history_kept, data_paths, history

GRID = """SELECT range AS id, hash(range) % 1000 AS x, (hash(range + 1e9) % 1000) ** 3 AS y,
          md5(range::VARCHAR) AS text FROM range({}, {})"""


def grid_table(tarn, rows=60_000, parts=4, properties=""):
    step = rows // parts
    tarn.sql(
        f"""CREATE TABLE db.t (id bigint, x int, y double, text string)
            TBLPROPERTIES ('write.target-file-size-bytes' = '80000' {properties});"""
        + ";".join(f"INSERT INTO db.t {GRID.format(i, i + step)}" for i in range(0, rows, step))
    )


def stored(tarn, column):
    return [pq.ParquetFile(path).read([column])[column].to_pylist() for path in data_paths(tarn)]


def assert_sorted_across_files(tarn, column):
    values = list(itertools.chain(*sorted(stored(tarn, column))))
    assert values == sorted(values)


@pytest.mark.parametrize("version", [2, 3])
def test_sort_orders_rows_across_files_and_changes_no_snapshot(db, version):
    grid_table(db, 20_000, properties=f", 'format-version' = '{version}'")
    db.sql("DELETE FROM db.t WHERE id % 7 = 0")
    select = "id, x, _row_id, _last_updated_sequence_number" if version == 3 else "id, x"
    before = history(db, select=select)
    report = db.json("optimize", "db.t", "--strategy", "sort", "--by", "x")
    assert (report["strategy"], report["files_out"] > 3) == ("sort", True)
    assert_sorted_across_files(db, "x")
    assert metadata.delete_files(db, "db.t") == []
    *_, deleted, compacted = assert_history_kept(db, before, select=select).values()
    assert compacted == deleted
    assert len(db.table("db.t").scan("x < 10").plan_files()) == 1


KEYS = {
    "int": "[0, -1, 2147483647, -2147483648, 256]",
    "bigint": "[0, -1, 9223372036854775807, -9223372036854775808, 256]",
    "double": "['nan', 'inf', '-inf', '0', '-1e-300', '1.5', '-2']",
    "string": "['', 'a', 'a' || chr(0), 'a' || chr(0) || 'b', 'ab', 'é', repeat('a', 40) || 'b']",
    "decimal(38,2)": "['-0.01', '0', '-1e35', '1e35', '184467440737095516.16']",
    "date": "['1969-12-31', '1970-01-01', '0001-01-01', '9999-12-31']",
    "timestamp": "['1969-12-31 23:59:59.999999', '1970-01-01', '2024-02-29 12:00:00']",
    "boolean": "[true, false]",
    "uuid": "['80000000-0000-0000-0000-000000000000', '7fffffff-0000-0000-8000-000000000000']",
}


@pytest.mark.parametrize("kind", KEYS)
def test_keys_of_each_type_sort_as_duckdb_orders_them(db, kind):
    insert = f"INSERT INTO db.t SELECT unnest(list_append({KEYS[kind]}, NULL)), {{}}"
    db.sql(f"CREATE TABLE db.t (k {kind}, n int); {insert.format(1)}; {insert.format(2)}")
    rows = db.arrow("FROM db.t")
    for order in ("ASC NULLS FIRST", "DESC NULLS LAST", "ASC NULLS LAST"):
        db.run("optimize", "db.t", "--by", f"k {order}, n DESC")
        expected = query(f"FROM t ORDER BY k {order}, n DESC", t=rows)
        assert tuples(db.arrow("FROM db.t")) == tuples(expected), order


def test_auto_follows_the_sort_order_with_its_transforms_and_nested_keys(db):
    db.sql("""CREATE TABLE db.t (s struct<a: int>, text string, l array<int>);
              INSERT INTO db.t VALUES ({a: 1}, 'ax', [1]), (NULL, 'bz', NULL), ({a: 3}, 'ay', []);
              INSERT INTO db.t VALUES ({a: 2}, 'az', [2, NULL]), ({a: 0}, 'ba', [0]);
              ALTER TABLE db.t WRITE ORDERED BY truncate(1, text), s.a DESC""")
    rows = db.arrow("FROM db.t")
    assert db.json("optimize", "db.t")["strategy"] == "sort"
    assert stored(db, "text") == [["ay", "az", "ax", "ba", "bz"]]
    (file,) = metadata.data_files(db, "db.t")
    assert file["sort_order_id"] == metadata.document(db, "db.t")["default-sort-order-id"]
    assert_rows(db, "db.t", rows)


@pytest.mark.parametrize("options", [("--by", "x"), ("--strategy", "z-order", "--by", "x,y")])
def test_second_run_does_nothing_and_new_data_leaves_the_sorted_files(db, options):
    grid_table(db)
    db.run("optimize", "db.t", *options)
    first = set(data_paths(db))
    assert db.json("optimize", "db.t", *options)["commits"] == 0
    db.sql(f"INSERT INTO db.t {GRID.format(60_000, 61_000)}")
    assert db.json("optimize", "db.t", *options)["files_in"] in (1, 2)
    assert len(first - set(data_paths(db))) <= 1 < len(first)
    assert db.json("optimize", "db.t", *options)["commits"] == 0
    files = len(data_paths(db))
    assert db.json("optimize", "db.t", *options, "--full")["files_in"] == files
    assert db.value("SELECT count(DISTINCT id) FROM db.t") == 61_000


def test_z_order_lets_a_filter_on_either_column_skip_most_files(db):
    grid_table(db)
    rows = db.arrow("FROM db.t")
    db.sql("OPTIMIZE db.t ZORDER BY (x, y)")
    total = len(data_paths(db))
    assert total >= 14
    for template in ("x = {}", "y = {} ** 3"):
        scanned = [files_scanned(db, "db.t", template.format(v)) for v in (100, 400, 900)]
        assert sum(scanned) / 3 <= total / 2, template
    assert_rows(db, "db.t", rows)
    assert_whole(db, "db.t")


def test_files_that_were_each_sorted_are_sorted_together_only_if_they_overlap(db):
    db.sql("""CREATE TABLE db.t (x int) TBLPROPERTIES ('write.target-file-size-bytes' = '300');
              ALTER TABLE db.t WRITE ORDERED BY x;
              INSERT INTO db.t VALUES (3), (1); INSERT INTO db.t VALUES (9), (5)""")
    assert db.json("optimize", "db.t")["files_in"] == 0
    db.sql("INSERT INTO db.t VALUES (2), (7)")
    assert db.json("optimize", "db.t")["files_in"] == 3
    assert_sorted_across_files(db, "x")


def test_sort_spills_rows_that_do_not_fit_in_memory(db, tmp_path):
    db.sql(f"CREATE TABLE db.t AS {GRID.format(0, 600_000)}")
    rows = db.arrow("FROM db.t")
    sort = ("--memory", "32MiB", "optimize", "db.t", "--by", "text")
    (tmp_path / "file").touch()
    db.fails(*sort, env={"TMPDIR": tmp_path / "file"})
    db.run(*sort)
    assert_sorted_across_files(db, "text")
    assert_rows(db, "db.t", rows)


def test_equality_deletes_beyond_memory_apply_to_queries_and_compactions(tarn):
    table = CraftedTable(tarn, columns(id="long", text="string"))
    schema = pa.schema([pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})])
    table.commit(table.data([(i, "old") for i in (None, *range(3000))]))
    keys = pa.table([[None, *range(0, 400_000, 2)]], schema=schema)
    table.commit(table.equality_deletes([1], keys), table.data([(2, "new"), (5, "new")]))
    table.commit(table.equality_deletes([1], [(5,)]), table.equality_deletes([2], [("none",)]))
    table.register()
    expected = [(i, "old") for i in range(1, 3000, 2) if i != 5] + [(2, "new")]
    small = {"TARN_MEMORY": "32MiB"}
    assert_same_rows(tarn.arrow("FROM db.t", env=small), expected)
    tarn.run("optimize", "db.t", env=small)
    assert metadata.delete_files(tarn, "db.t") == []
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), expected)


def test_equality_delete_leaves_files_alone_whose_bounds_exclude_its_keys(tarn):
    def bounded(record, low, high):
        pairs = {"lower_bounds": low, "upper_bounds": high}
        return (
            record
            | {"null_value_counts": [{"key": 1, "value": 0}]}
            | {name: [{"key": 1, "value": v.to_bytes(8, "little")}] for name, v in pairs.items()}
        )

    table = CraftedTable(tarn, columns(id="long"), properties={"write.target-file-size-bytes": "9"})
    far = bounded(table.data([(100,), (101,)]), 100, 101)
    table.commit(bounded(table.data([(1,), (2,)]), 1, 2), far)
    table.commit(bounded(table.equality_deletes([1], [(2,)]), 2, 2))
    assert tarn.json("optimize", table.register())["files_in"] == 1
    assert far["file_path"] in map(str, data_paths(tarn))
    assert metadata.delete_files(tarn, "db.t") == []
    assert tarn.column("FROM db.t ORDER BY id") == [1, 100, 101]


def test_files_move_to_the_current_spec_in_one_run(db):
    insert = """INSERT INTO db.t SELECT range, TIMESTAMP '2024-01-01' + INTERVAL (range) HOUR
                FROM range({}, 96, 2)"""
    db.sql(f"""CREATE TABLE db.t (id int, ts timestamp) PARTITIONED BY (bucket(3, id));
               {insert.format(0)}; DELETE FROM db.t WHERE id = 4;
               ALTER TABLE db.t REPLACE PARTITION FIELD bucket(3, id) WITH day(ts);
               {insert.format(1)}""")
    before = history(db)
    report = db.json("optimize", "db.t")
    assert (report["files_in"], report["files_out"]) == (7, 4)
    assert {entry["spec_id"] for entry in metadata.entries(db, "db.t")} == {1}
    assert db.json("optimize", "db.t")["commits"] == 0
    assert_history_kept(db, before)
    assert_whole(db, "db.t")
    assert len(db.table("db.t").scan("ts < '2024-01-02T00:00:00'").to_arrow()) == 23


def test_large_compaction_commits_in_parts(db):
    insert = "INSERT INTO db.t SELECT range % 30, md5(random()::VARCHAR) FROM range(3000)"
    db.sql(f"""CREATE TABLE db.t (p int, text string) PARTITIONED BY (p)
               TBLPROPERTIES ('write.target-file-size-bytes' = '5000'); {insert}; {insert}""")
    report = db.json("optimize", "db.t")
    assert report["commits"] > 1
    assert (report["files_in"], report["files_out"]) == (60, 30)
    assert [len(rows) for rows in history(db).values()] == [3000] + [6000] * (report["commits"] + 1)


def test_manifests_are_merged_where_no_data_file_needs_it(db):
    inserts = ";".join(f"INSERT INTO db.t VALUES ({i})" for i in range(12))
    db.sql(f"CREATE TABLE db.t (p int) PARTITIONED BY (p); {inserts}")
    files = set(data_paths(db))
    assert db.json("optimize", "db.t")["metadata_rewrite"] == "12 manifests"
    assert len(metadata.manifests(db, "db.t")) == 1
    assert set(data_paths(db)) == files
    assert db.json("optimize", "db.t")["commits"] == 0


def test_delete_file_without_effect_is_dropped(tarn):
    table = CraftedTable(tarn, columns(id="long"))
    table.commit(table.equality_deletes([1], [(1,)]), table.data([(1,)]))
    assert tarn.json("optimize", table.register())["files_in"] == 0
    assert metadata.delete_files(tarn, "db.t") == []
    assert tarn.column("FROM db.t") == [1]


def test_properties_choose_the_strategy_and_its_columns(db):
    choice = ", 'tarn.compaction.strategy' = 'z-order', 'tarn.compaction.columns' = 'x, y'"
    grid_table(db, 400, properties=choice)
    assert db.json("optimize", "db.t", "--dry-run")["strategy"] == "z-order"
    assert db.json("optimize", "db.t", "--strategy", "binpack")["strategy"] == "binpack"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--strategy", "sort"), "has no sort order"),
        (("--by", "idd"), "idd"),
        (("--by", "l"), "cannot sort by l"),
        (("--strategy", "binpack", "--by", "id"), "takes no columns"),
    ],
)
def test_keys_that_cannot_work_are_refused(db, options, message):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id, [1] AS l")
    assert message in db.fails("optimize", "db.t", *options)
