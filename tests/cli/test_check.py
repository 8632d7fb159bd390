"""`tarn check` finds damage in any retained snapshot."""

from pathlib import Path

import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns, partition_field


@pytest.fixture
def compacted(db):
    """The files of `db.t` by role. Only earlier snapshots hold the old ones."""

    def files(age):
        return {
            f"{age} data file": metadata.data_files(db, "db.t")[0]["file_path"],
            f"{age} manifest": metadata.manifests(db, "db.t")[0]["manifest_path"],
            f"{age} manifest list": metadata.snapshot(db, "db.t")["manifest-list"],
        }

    db.sql("CREATE TABLE db.t (id bigint); INSERT INTO db.t FROM range(1000)")
    old = files("old")
    db.sql("INSERT INTO db.t FROM range(1000); OPTIMIZE db.t")
    return {role: Path(path) for role, path in (old | files("current")).items()}


def faults(tarn, *options):
    return "\n".join(tarn.json("check", "db.t", *options, status=3)["faults"])


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-25])


def test_whole_table_has_no_faults(tarn, compacted):
    for options in ([], ["--deep"]):
        report = tarn.json("check", "db.t", *options)
        assert (report["table"], report["snapshots"], report["faults"]) == ("db.t", 3, [])
        assert report["files"] >= 3


@pytest.mark.parametrize("damage", [Path.unlink, cut_short])
@pytest.mark.parametrize("kind", ["data file", "manifest", "manifest list"])
@pytest.mark.parametrize("age", ["old", "current"])
def test_missing_or_shortened_file_is_named(tarn, compacted, age, kind, damage):
    path = compacted[f"{age} {kind}"]
    damage(path)
    assert path.name in faults(tarn)


@pytest.mark.parametrize("kind", ["data file", "manifest", "manifest list"])
def test_query_on_a_damaged_table_fails_and_names_the_file(tarn, compacted, kind):
    path = compacted[f"current {kind}"]
    cut_short(path)
    tarn.sql_fails("SELECT sum(id) FROM db.t")
    path.unlink()
    assert path.name in tarn.sql_fails("SELECT sum(id) FROM db.t")


def test_all_faults_are_reported_in_one_run(tarn, compacted):
    paths = [compacted["old data file"], compacted["current data file"]]
    for path in paths:
        path.unlink()
    report = tarn.run("check", "db.t", status=3).stdout
    assert all(path.name in report for path in paths)


def test_only_a_deep_check_reads_the_data(tarn, compacted):
    path = compacted["current data file"]
    data = bytearray(path.read_bytes())
    data[30:130] = bytes(100)
    path.write_bytes(data)
    assert tarn.json("check", "db.t")["faults"] == []
    assert path.name in faults(tarn, "--deep")


@pytest.mark.parametrize(
    "lie",
    [
        {"record_count": 2},
        {"lower_bounds": [{"key": 1, "value": (2).to_bytes(4, "little")}]},
        {"upper_bounds": [{"key": 1, "value": (4).to_bytes(4, "little")}]},
        {"null_value_counts": [{"key": 1, "value": 0}]},
        {"partition": {"k": "b"}},
    ],
    ids=lambda lie: next(iter(lie)),
)
def test_deep_check_finds_a_manifest_that_contradicts_the_data(tarn, lie):
    table = CraftedTable(tarn, columns(x="int", k="string"), [partition_field(2, "identity", "k")])
    file = table.data([(1, "a"), (5, "a"), (None, "a")], ["a"]) | lie
    table.commit(file)
    table.register()
    assert Path(file["file_path"]).name in faults(tarn, "--deep")


def test_missing_delete_file_is_a_fault_and_brings_no_row_back(tarn):
    table = CraftedTable(tarn, columns(x="int"))
    file = table.data([(1,), (2,)])
    deletes = table.position_deletes([(file, 0)])
    table.commit(file, deletes)
    table.register()
    path = Path(deletes["file_path"])
    path.unlink()
    assert path.name in faults(tarn)
    assert path.name in tarn.sql_fails("FROM db.t")


def test_file_that_is_live_twice_is_a_fault(tarn):
    table = CraftedTable(tarn, columns(x="int"))
    file = table.data([(1,)])
    table.commit(file)
    table.commit(file)
    table.register()
    assert Path(file["file_path"]).name in faults(tarn)
