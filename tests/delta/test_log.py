"""Log replay, checkpoints and log clean-up, by the rules of Delta's PROTOCOL.md."""

import datetime as dt
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from harness.delta import (
    COMMIT_TIMESTAMPS,
    DELETION_VECTORS,
    EVERY_VERSION,
    NAME_MAPPING,
    PARSED_STATISTICS,
    Log,
    assert_delta_rs_reads,
    field,
    protocol,
    state,
    using_delta,
)
from harness.rows import query
from harness.scans import assert_filters, assert_rows, files_scanned
from harness.server import Server

# Rows 3, 4, 7, 11, 18 and 29. An inline vector has no offset.
INLINE_VECTOR = {
    "storageType": "i",
    "pathOrInlineDv": "^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L",
    "sizeInBytes": 44,
    "cardinality": 6,
}


def ids(values):
    return pa.table({"id": pa.array(values, pa.int64())})


def numbered(db, last, *properties):
    """A table whose version n has the ids from 1 to n, each in its own file."""
    inserts = "".join(f"INSERT INTO db.t VALUES ({n});" for n in range(1, last + 1))
    db.sql(f"CREATE TABLE db.t (id bigint) {using_delta(*properties)}; {inserts}")
    return Log.of(db)


def interval(versions):
    return f"'delta.checkpointInterval'='{versions}'"


def assert_both_read(tarn, log, rows, conditions):
    assert_filters(tarn, "db.t", rows, conditions)
    assert_delta_rs_reads(log.table, rows, conditions)


def split_checkpoint(log, version, parts, present):
    """Replaces a classic checkpoint with the `present` parts of a multi-part one."""
    path = log.path(version, "checkpoint.parquet")
    rows = pq.read_table(path)
    path.unlink()
    for part in present:
        name = f"checkpoint.{part:010}.{parts:010}.parquet"
        pq.write_table(rows.take([*range(part - 1, len(rows), parts)]), log.path(version, name))
    pointer = {"version": version, "size": len(rows), "parts": parts}
    (log.folder / "_last_checkpoint").write_text(json.dumps(pointer))


def test_every_tenth_version_has_a_checkpoint_that_equals_the_replay(db):
    log = numbered(db, 21)
    assert log.checkpoints() == [10, 20]
    for version in log.checkpoints():
        assert state(log.checkpoint(version)) == log.replay(version)
    pointer = json.loads((log.folder / "_last_checkpoint").read_text())
    assert (pointer["version"], pointer["size"]) == (20, len(log.checkpoint(20)))
    log.keep_only_checkpoint()
    assert_both_read(db, log, ids(range(1, 22)), ["id = 7", "id > 19"])


def test_a_file_is_known_by_its_path_and_its_deletion_vector(tarn):
    settings = {"delta.enableDeletionVectors": "true", "delta.checkpointInterval": "3"}
    log = Log.create(
        tarn.directory / "t", [field("id", "long")], protocol(["deletionVectors"]), settings
    )
    plain = log.data(ids(range(30)))["add"]
    log.commit({"add": plain})
    removal = {"path": plain["path"], "deletionTimestamp": plain["modificationTime"]}
    log.commit(
        {"add": plain | {"deletionVector": INLINE_VECTOR}},
        {"remove": removal | {"dataChange": True}},
    )
    tarn.run("register", "db.t", log.table, "--take-over")
    tarn.sql("INSERT INTO db.t VALUES (30)")
    rows = ids([n for n in range(31) if n not in (3, 4, 7, 11, 18, 29)])
    checkpointed = state(log.checkpoint(3))
    assert checkpointed == log.replay()
    assert (plain["path"], "i", INLINE_VECTOR["pathOrInlineDv"], None) in checkpointed["add"]
    log.keep_only_checkpoint()
    assert_both_read(tarn, log, rows, ["id < 5"])
    tarn.sql("DELETE FROM db.t WHERE id = 0")
    assert_both_read(tarn, log, rows[1:], ["id < 5"])


def test_a_listing_of_many_files_has_each_once_in_the_order_of_the_log(tarn):
    log = Log.create(tarn.directory / "t", [field("id", "long")])
    add = log.data(ids([0]))["add"]
    counts = list(range(1, 10_000))
    stats = ({"numRecords": n, "minValues": {"id": n}} for n in counts)
    log.commit(
        *({"add": add | {"path": f"{s['numRecords']}", "stats": json.dumps(s)}} for s in stats)
    )
    tarn.run("register", "db.t", log.table)
    assert tarn.column("SELECT record_count FROM db.t.files") == counts
    assert tarn.column("SELECT sum(cardinality(lower_bounds))::int FROM db.t.files") == [9_999]


def test_two_deletes_from_one_file_add_up_and_survive_compaction(db):
    db.sql(f"""CREATE TABLE db.t {using_delta(DELETION_VECTORS)} AS SELECT range id FROM range(10);
               DELETE FROM db.t WHERE id = 2; DELETE FROM db.t WHERE id = 7""")
    log, rows = Log.of(db), ids([0, 1, 3, 4, 5, 6, 8, 9])
    (file,) = log.replay()["add"].values()
    assert (file["stats"]["numRecords"], file["deletionVector"]["cardinality"]) == (10, 2)
    assert_both_read(db, log, rows, ["id = 2", "id > 6"])
    db.sql("OPTIMIZE db.t")
    (file,) = log.replay()["add"].values()
    assert (file["stats"]["numRecords"], file["deletionVector"]) == (8, None)
    moves = log.actions(log.latest(), "add") + log.actions(log.latest(), "remove")
    assert [move["dataChange"] for move in moves] == [False, False]
    assert log.checkpoints() == []
    assert_both_read(db, log, rows, ["id = 2", "id > 6"])


def test_deletion_vectors_hold_after_their_property_is_turned_off(db):
    db.sql(f"""
        CREATE TABLE db.t {using_delta(DELETION_VECTORS, EVERY_VERSION)}
        AS SELECT range id FROM range(5);
        DELETE FROM db.t WHERE id = 0;
        ALTER TABLE db.t SET TBLPROPERTIES ('delta.enableDeletionVectors'='false')""")
    log = Log.of(db)
    log.keep_only_checkpoint()
    assert_both_read(db, log, ids([1, 2, 3, 4]), ["id < 2"])
    db.sql("DELETE FROM db.t WHERE id = 1")
    assert [add.get("deletionVector") for add in log.actions(log.latest(), "add")] == [None]
    assert_both_read(db, log, ids([2, 3, 4]), ["id < 3"])


def test_metadata_answers_leave_out_rows_behind_a_deletion_vector(db):
    db.sql(f"""CREATE TABLE db.t {using_delta(DELETION_VECTORS)} AS SELECT range id FROM range(10);
               DELETE FROM db.t WHERE id IN (0, 9)""")
    (file,) = Log.of(db).replay()["add"].values()
    assert file["stats"]["tightBounds"] is False
    assert db.value("SELECT count(*) FROM db.t") == 8
    assert db.value("SELECT [min(id), max(id)] FROM db.t") == [1, 8]


def test_a_checkpoint_keeps_domains_transactions_tags_and_partial_statistics(tarn):
    settings = {"delta.checkpointInterval": "4", "delta.dataSkippingNumIndexedCols": "1"}
    fields = [field("id", "long"), field("v", "long")]
    log = Log.create(tarn.directory / "t", fields, protocol(writers=["domainMetadata"]), settings)

    def domain(name, value, removed=False):
        return {"domainMetadata": {"domain": name, "configuration": value, "removed": removed}}

    def row(n):
        bounds = {"minValues": {"id": n}, "maxValues": {"id": n}, "nullCount": {"id": 0}}
        stats = json.dumps({"numRecords": 1} | bounds)
        return log.data(pa.table({"id": [n], "v": [-n]}), stats=stats, tags={"from": "elsewhere"})

    log.commit(row(1), domain("a", "1"), domain("b", "1"), {"txn": {"appId": "x", "version": 7}})
    log.commit(row(2), domain("a", "2"), domain("b", "1", removed=True))
    log.commit(row(3), {"txn": {"appId": "x", "version": 8}}, {"txn": {"appId": "y", "version": 1}})
    tarn.run("register", "db.t", log.table, "--take-over")
    rows = query("SELECT range id, -range v FROM range(1, 5)")
    conditions = ["id = 2", "v = -2", "v IS NULL", "v < -3"]
    assert_both_read(tarn, log, rows[:3], conditions)
    tarn.sql("INSERT INTO db.t VALUES (4, -4)")
    checkpointed = state(log.checkpoint(4))
    assert checkpointed == log.replay()
    assert (checkpointed["domainMetadata"], checkpointed["txn"]) == ({"a": "2"}, {"x": 8, "y": 1})
    log.keep_only_checkpoint()
    assert_both_read(tarn, log, rows, conditions)
    assert files_scanned(tarn, "db.t", "id = 2") == 1
    assert DeltaTable(log.table).transaction_version("x") == 8


@pytest.mark.parametrize(
    ("kind", "zone", "suffix"), [("timestamp", "UTC", "Z"), ("timestamp_ntz", None, "")]
)
def test_a_maximum_cut_to_milliseconds_does_not_hide_its_row(tarn, kind, zone, suffix):
    log = Log.create(tarn.directory / "t", [field("ts", kind)], protocol(["timestampNtz"]))
    moment = dt.datetime(2024, 1, 5, 10, 0, 0, 80758)
    rows = pa.table({"ts": pa.array([moment], pa.timestamp("us", zone))})
    cut = {"ts": f"2024-01-05T10:00:00.080{suffix}"}
    stats = {"numRecords": 1, "minValues": cut, "maxValues": cut, "nullCount": {"ts": 0}}
    log.commit(log.data(rows, stats=json.dumps(stats)))
    tarn.run("register", "db.t", log.table, "--take-over")
    tarn.sql("INSERT INTO db.t FROM db.t")
    conditions = [f"ts = '{moment}'", "ts > '2024-01-05 10:00:00.0805'"]
    assert_both_read(tarn, log, pa.concat_tables([rows, rows]), conditions)
    assert files_scanned(tarn, "db.t", "ts > '2024-01-05 10:00:00.082'") == 0
    # The bounds must not pass for proof that every row matches, either.
    tarn.sql("DELETE FROM db.t WHERE ts <= '2024-01-05 10:00:00.080'")
    assert tarn.value("SELECT count(*) FROM db.t") == 2


def test_a_renamed_partition_column_keeps_its_physical_name_in_checkpoints(db):
    properties = (NAME_MAPPING, EVERY_VERSION, "'delta.checkpoint.writeStatsAsStruct'='true'")
    db.sql(f"""
        CREATE TABLE db.t (id int, part int)
        {using_delta(*properties, layout="PARTITIONED BY (part)")};
        INSERT INTO db.t VALUES (1, 10), (2, 20);
        ALTER TABLE db.t RENAME COLUMN part TO area; ALTER TABLE db.t RENAME COLUMN id TO part;
        INSERT INTO db.t VALUES (3, 30)""")
    log = Log.of(db)
    metadata = log.replay()["metaData"]
    assert metadata["partitionColumns"] == ["area"]
    fields = json.loads(metadata["schemaString"])["fields"]
    value, partition = (f["metadata"]["delta.columnMapping.physicalName"] for f in fields)
    adds = [action["add"] for action in log.checkpoint(4) if "add" in action]
    adds.sort(key=lambda add: add["partitionValues"][partition])
    assert len(adds) == 3
    for n, add in enumerate(adds, 1):
        assert add["partitionValues"] == {partition: f"{n}0"}
        assert add["partitionValues_parsed"] == {partition: n * 10}
        assert json.loads(add["stats"])["minValues"] == {value: n}
        assert add["stats_parsed"]["minValues"] == {value: n}
    log.keep_only_checkpoint()
    rows = query("SELECT range part, range * 10 area FROM range(1, 4)")
    assert_filters(db, "db.t", rows, ["area = 20", "part = 2", "area > 10 AND part < 3"])
    assert [files_scanned(db, "db.t", where) for where in ("area = 20", "part = 2")] == [1, 1]


def test_files_are_skipped_by_statistics_that_a_checkpoint_holds_only_as_structs(db):
    log = numbered(db, 4, PARSED_STATISTICS, interval(2))
    adds = [action["add"] for action in log.checkpoint(4) if "add" in action]
    assert sorted(add["stats_parsed"]["maxValues"]["id"] for add in adds) == [1, 2, 3, 4]
    assert not any("stats" in add for add in adds)
    log.keep_only_checkpoint()
    assert_both_read(db, log, ids([1, 2, 3, 4]), ["id = 1", "id > 2"])
    assert files_scanned(db, "db.t", "id = 1") == 1


@pytest.mark.parametrize(
    "pointer",
    [None, "", '{"vers', '{"version":2,"size":4}', '{"version":99,"size":4}'],
    ids=["missing", "empty", "cut", "stale", "ahead"],
)
def test_a_wrong_last_checkpoint_file_does_no_harm(db, pointer):
    log = numbered(db, 5, interval(2))
    log.keep_only_checkpoint()
    (log.folder / "_last_checkpoint").unlink()
    if pointer is not None:
        (log.folder / "_last_checkpoint").write_text(pointer)
    assert_filters(db, "db.t", ids(range(1, 6)), ["id > 3"])
    db.sql("INSERT INTO db.t VALUES (6)")
    assert json.loads((log.folder / "_last_checkpoint").read_text())["version"] == 6
    assert_delta_rs_reads(log.table, ids(range(1, 7)), ["id > 3"])


def test_a_multi_part_checkpoint_is_read_whole(db):
    log = numbered(db, 5, interval(4))
    split_checkpoint(log, 4, parts=3, present=[1, 2, 3])
    log.keep_only_checkpoint()
    assert_both_read(db, log, ids(range(1, 6)), ["id < 3"])


@pytest.mark.parametrize("present", [[1, 2], [2, 3]])
def test_a_multi_part_checkpoint_that_lacks_a_part_is_ignored(db, present):
    log = numbered(db, 5, interval(2))
    split_checkpoint(log, 4, parts=3, present=present)
    assert_filters(db, "db.t", ids(range(1, 6)), ["id < 3"])


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_checkpoint_gives_way_to_an_earlier_one(db, kept):
    log = numbered(db, 5, interval(2))
    for version in (0, 1):
        log.path(version).unlink()
    path = log.path(4, "checkpoint.parquet")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert_filters(db, "db.t", ids(range(1, 6)), ["id < 3"])


def test_a_damaged_checkpoint_that_nothing_can_replace_is_named(db):
    log = numbered(db, 3, interval(2))
    log.keep_only_checkpoint()
    path = log.path(2, "checkpoint.parquet")
    path.write_bytes(b"not Parquet")
    assert path.name in db.sql_fails("FROM db.t")


def test_a_gap_in_the_log_is_named_and_never_filled(db):
    log = numbered(db, 3)
    log.path(2).unlink()
    for statement in ("FROM db.t", "INSERT INTO db.t VALUES (9)"):
        assert log.path(2).name in db.sql_fails(statement)
    assert log.versions() == [0, 1, 3]


@pytest.mark.parametrize("line", ['{"add":{"path":"a.parq', "[]", '{"add":{"size":1}}'])
def test_a_commit_that_cannot_be_parsed_is_named(db, line):
    log = numbered(db, 3)
    with log.path(2).open("a") as file:
        file.write(f"\n{line}\n")
    assert log.path(2).name in db.sql_fails("FROM db.t")


def test_unknown_actions_members_and_log_files_are_ignored(db):
    log = numbered(db, 1)
    log.commit({"novelty": {"a": [1]}}, log.data(ids([2]), novelty={"path": "x"}))
    for name in (f".{log.path(3).name}.tmp", f"{log.path(3).name}.tmp", "notes.json"):
        (log.folder / name).write_text("{")
    db.sql("INSERT INTO db.t VALUES (3)")
    assert log.latest() == 3
    assert_filters(db, "db.t", ids([1, 2, 3]), ["id = 2"])


@pytest.mark.parametrize(("every", "first_kept"), [(9, 0), (3, 3)])
def test_the_log_is_cleaned_only_below_a_checkpoint_at_or_before_the_cutoff(db, every, first_kept):
    log = numbered(db, 9, interval(every))
    log.backdate(range(5), days=40)
    db.sql("VACUUM db.t")
    assert log.versions()[: 10 - first_kept] == [*range(first_kept, 10)]
    assert_rows(db, "db.t FOR VERSION AS OF 5", ids(range(1, 6)))
    assert_delta_rs_reads(log.table, ids(range(1, 6)), ["id > 3"], version=5)


def test_a_server_notices_a_clean_up_that_ended_between_a_checkpoint_and_its_commit(db):
    log = numbered(db, 7, interval(3))
    for version in range(3):
        log.path(version).unlink()
    oldest = "SELECT min(snapshot_id) FROM db.t.snapshots"
    with Server(db, "--no-maintenance") as server:
        assert int(server.admin.value(oldest)) == 3
        log.path(3, "checkpoint.parquet").unlink()
        assert int(server.admin.value(oldest)) == 6


def test_an_incomplete_checkpoint_does_not_allow_cleaning_the_log(db):
    log = numbered(db, 5, interval(3))
    split_checkpoint(log, 3, parts=2, present=[1])
    log.backdate(range(5), days=40)
    db.sql("VACUUM db.t")
    assert log.versions()[:6] == [*range(6)]
    assert_rows(db, "db.t", ids(range(1, 6)))


def test_time_travel_goes_by_the_times_of_the_log_files(db):
    log = numbered(db, 3)
    log.backdate([0, 1], days=9)
    log.backdate([2], days=5)
    for days, last in ((7, 1), (3, 2)):
        moment = dt.datetime.now(dt.UTC) - dt.timedelta(days)
        assert_rows(db, f"db.t FOR TIMESTAMP AS OF '{moment}'", ids(range(1, last + 1)))
        table = DeltaTable(log.table)
        table.load_as_version(moment)
        assert table.version() == last
    assert sorted(row["version"] for row in db.sql("DESCRIBE HISTORY db.t")) == [0, 1, 2, 3]
    assert "4" in db.sql_fails("FROM db.t FOR VERSION AS OF 4")


def test_in_commit_timestamps_come_first_and_rise_even_after_a_fast_clock(db):
    log = numbered(db, 1, COMMIT_TIMESTAMPS)
    ahead = log.read(1)[0]["commitInfo"]["inCommitTimestamp"] + 3_600_000
    log.commit({"commitInfo": {"inCommitTimestamp": ahead}})
    db.sql("INSERT INTO db.t VALUES (2)")
    times = [log.read(version)[0]["commitInfo"]["inCommitTimestamp"] for version in range(4)]
    assert times[0] < times[1]
    assert times[3] == ahead + 1
    log.backdate(range(4), days=9)
    moment = dt.datetime.fromtimestamp(times[1] / 1000 + 60, dt.UTC)
    assert_rows(db, f"db.t FOR TIMESTAMP AS OF '{moment}'", ids([1]))


def test_turning_on_in_commit_timestamps_records_where_they_start(db):
    log = numbered(db, 1)
    db.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ({COMMIT_TIMESTAMPS})")
    settings = log.replay()["metaData"]["configuration"]
    first = log.read(2)[0]["commitInfo"]["inCommitTimestamp"]
    assert settings["delta.inCommitTimestampEnablementVersion"] == "2"
    assert settings["delta.inCommitTimestampEnablementTimestamp"] == str(first)
    assert first > log.path(1).stat().st_mtime_ns // 1_000_000
