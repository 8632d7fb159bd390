"""Position and equality deletes from other writers, on read and under compaction."""

import datetime as dt

import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns, field, partition_field, struct
from harness.race import run_overtaken
from harness.scans import assert_rows, assert_whole

BY_K = [partition_field(2, "identity", "k")]
MERGE_ALWAYS = {"commit.manifest.min-count-to-merge": "2"}


@pytest.fixture
def table(tarn):
    return CraftedTable(tarn, columns(id="long", k="string"), properties=dict(MERGE_ALWAYS))


def assert_rows_before_and_after_compaction(table, rows):
    tarn = table.tarn
    assert_rows(tarn, table.register(), rows)
    assert tarn.value("SELECT count(*) FROM db.t") == len(rows)
    assert tarn.json("optimize", "db.t")["rewrite_bytes"] > 0
    assert_rows(tarn, "db.t", rows)
    assert sum(file["record_count"] for file in metadata.data_files(tarn, "db.t")) == len(rows)
    assert_whole(tarn, "db.t")


def test_equality_delete_spares_rows_of_its_own_and_later_commits(table):
    table.commit(table.data([(1, "before"), (2, "before")]))
    table.commit(table.data([(1, "same")]), table.equality_deletes([1], [(1,)]))
    table.commit(table.data([(1, "after")]))
    assert_rows_before_and_after_compaction(table, [(2, "before"), (1, "same"), (1, "after")])


def test_position_delete_applies_to_a_file_of_its_own_commit(table):
    file = table.data([(1, "a"), (2, "b")])
    table.commit(file, table.position_deletes([(file, 0)]))
    assert_rows_before_and_after_compaction(table, [(2, "b")])


@pytest.mark.parametrize(("key", "left"), [(2, [1, None]), (None, [1, 2])])
def test_null_key_is_deleted_only_by_a_null(table, key, left):
    table.commit(table.data([(1, "a"), (2, "a"), (None, "a")]))
    table.commit(table.equality_deletes([1], [(key,)]))
    assert_rows_before_and_after_compaction(table, [(i, "a") for i in left])


def test_equality_delete_matches_on_all_of_its_key_columns_and_no_others(table):
    table.commit(table.data([(1, "a"), (1, "b"), (2, "a"), (2, None), (3, "c")]))
    table.commit(
        table.equality_deletes([1, 2], [(1, "a"), (2, None)]),
        table.equality_deletes([1], [(3, "not compared")], fields=table.fields),
    )
    assert_rows_before_and_after_compaction(table, [(1, "b"), (2, "a")])


def test_equality_delete_applies_when_its_key_is_not_selected(tarn, table):
    table.commit(table.data([(1, "a"), (2, "b"), (3, "b")]))
    table.commit(table.equality_deletes([1], [(2,)]))
    table.register()
    assert tarn.column("SELECT k FROM db.t WHERE k = 'b'") == ["b"]


def test_equality_delete_applies_after_its_key_is_dropped(table):
    table.commit(table.data([(1, "a"), (2, "b")]))
    table.commit(table.equality_deletes([2], [("a",)]))
    table.set_schema([field(1, "id", "long"), field(3, "k", "string")])
    assert_rows_before_and_after_compaction(table, [(2, None)])


def test_equality_delete_applies_across_a_promotion_and_an_added_key(tarn):
    table = CraftedTable(tarn, columns(id="int"))
    table.commit(table.data([(1,), (2,), (3,)]))
    table.commit(table.equality_deletes([1], [(1,)]))
    table.set_schema(columns(id="long", k="string"))
    table.commit(table.equality_deletes([1, 2], [(2, None), (3, "x")]))
    assert_rows_before_and_after_compaction(table, [(3, None)])


def test_equality_key_may_be_a_field_of_a_struct(tarn):
    key = field(3, "key", "int")
    table = CraftedTable(tarn, columns(s=struct(field(2, "other", "int"), key)))
    table.commit(table.data([({"other": 2, "key": 1},), ({"other": 1, "key": 2},)]))
    table.commit(table.equality_deletes([3], [({"key": 1},)], fields=columns(s=struct(key))))
    assert_rows_before_and_after_compaction(table, [({"other": 1, "key": 2},)])


def test_equality_delete_stays_in_its_partition(tarn):
    table = CraftedTable(tarn, columns(id="long", k="string"), BY_K)
    table.commit(*(table.data([(1, k), (2, k)], [k]) for k in ("a", "b", None)))
    table.commit(
        table.equality_deletes([1], [(1,)], ["a"]), table.equality_deletes([1], [(2,)], [None])
    )
    assert_rows_before_and_after_compaction(table, [(2, "a"), (1, "b"), (2, "b"), (1, None)])


def test_positions_count_from_the_start_of_the_file_when_row_groups_are_skipped(tarn, table):
    file = table.data([(i, "a") for i in range(10_000)], parquet={"row_group_size": 3000})
    gone = {0, 2047, 2048, 2999, 3000, 9001, 9999}
    table.commit(file)
    table.commit(*(table.position_deletes([(file, p) for p in ps]) for ps in (gone, {0, 9001})))
    table.register()
    assert tarn.column("SELECT id FROM db.t WHERE id BETWEEN 9000 AND 9002") == [9000, 9002]
    assert tarn.json("optimize", "db.t")["page_splice_bytes"] == 0
    assert_rows(tarn, "db.t", [(i, "a") for i in range(10_000) if i not in gone])
    assert metadata.delete_files(tarn, "db.t") == []


def test_compacting_only_deleted_rows_leaves_no_file(table):
    file = table.data([(1, "a")])
    table.commit(file, table.position_deletes([(file, 0)]))
    assert_rows_before_and_after_compaction(table, [])
    assert metadata.data_files(table.tarn, "db.t") == []


def test_delete_file_stays_while_it_covers_a_file_that_was_not_compacted(tarn, table):
    def file(*ids):
        lower, upper = (i.to_bytes(8, "little") for i in (min(ids), max(ids)))
        return table.data([(i, "a") for i in ids], lower_bounds={1: lower}, upper_bounds={1: upper})

    a, b = file(1, 2), file(11, 12)
    table.commit(a, b)
    table.commit(table.position_deletes([(a, 0), (b, 0)]))
    table.register()
    assert tarn.json("optimize", "db.t", "--where", "id < 10")["files_in"] == 1
    assert_rows(tarn, "db.t", [(2, "a"), (12, "a")])
    assert len(metadata.delete_files(tarn, "db.t")) == 1


def test_unpartitioned_equality_delete_covers_every_spec_until_all_are_compacted(tarn):
    table = CraftedTable(tarn, columns(id="long", k="string"), BY_K)
    table.commit(*(table.data([(1, k), (2, k)], [k]) for k in "ab"))
    table.set_spec([])
    table.commit(table.equality_deletes([1], [(1,)]))
    table.metadata["default-spec-id"] = 0
    rows = [(2, "a"), (2, "b")]
    assert_rows(tarn, table.register(), rows)
    assert tarn.json("optimize", "db.t", "--where", "k = 'a'")["files_in"] == 1
    assert_rows(tarn, "db.t", rows)
    assert tarn.json("optimize", "db.t")["files_in"] == 1
    assert_rows(tarn, "db.t", rows)


def test_position_delete_under_an_earlier_spec_still_applies(tarn):
    table = CraftedTable(tarn, columns(ts="timestamp"), [partition_field(1, "day", "d")])
    rows = [(dt.datetime(1970, 1, 2, hour),) for hour in range(3)]
    file = table.data(rows, [1])
    table.commit(file, table.position_deletes([(file, 1)], [1]))
    table.set_spec([partition_field(1, "hour", "h", 1001)])
    assert_rows_before_and_after_compaction(table, [rows[0], rows[2]])


def test_compaction_overtaken_by_a_position_delete_does_not_bring_the_row_back(tarn, table):
    a, b = table.data([(1, "a"), (2, "a")]), table.data([(3, "b")])
    table.commit(a, b)
    table.register()
    rival = table.commit(table.position_deletes([(a, 0)]), operation="delete")
    result = run_overtaken(tarn, "db.t", table.write_metadata(), "optimize", "db.t")
    # It may plan again, or give up and name the commit in its way.
    assert result.returncode == 0 or str(rival) in result.stderr, result.stderr
    assert_rows(tarn, "db.t", [(2, "a"), (3, "b")])
    live = {file["file_path"] for file in [a, b, *metadata.data_files(tarn, "db.t")]}
    assert len(list(table.location.rglob("*.parquet"))) == len(live) + 1
    assert_whole(tarn, "db.t")


def test_compaction_overtaken_by_an_equality_delete_keeps_its_sequence_number(tarn, table):
    table.commit(table.data([(1, "old"), (2, "old")]), table.data([(3, "old")]))
    table.register()
    table.commit(table.equality_deletes([1], [(1,)]))
    table.commit(table.data([(1, "new")]))
    result = run_overtaken(tarn, "db.t", table.write_metadata(), "optimize", "db.t")
    assert result.returncode == 0, result.stderr
    assert_rows(tarn, "db.t", [(2, "old"), (3, "old"), (1, "new")])
    numbers = [
        (entry["data_file"]["content"], entry["sequence_number"], entry["file_sequence_number"])
        for entry in metadata.entries(tarn, "db.t")
    ]
    assert sorted(numbers) == [(0, 1, 4), (0, 3, 3), (2, 2, 2)]


def test_delete_overtaken_by_a_compaction_is_planned_again(tarn, table):
    table.metadata["properties"]["write.delete.mode"] = "merge-on-read"
    rows = [(1, "a"), (2, "a"), (3, "b")]
    table.commit(table.data(rows[:2]), table.data(rows[2:]))
    table.register()
    table.manifests.clear()
    table.commit(table.data(rows[::-1]), operation="replace")
    delete = "DELETE FROM db.t WHERE id = 1"
    result = run_overtaken(tarn, "db.t", table.write_metadata(), "sql", delete)
    assert result.returncode == 0, result.stderr
    assert_rows(tarn, "db.t", rows[1:])
