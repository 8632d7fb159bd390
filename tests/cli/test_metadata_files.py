"""Metadata, manifest lists and manifests: those of other writers, and Tarn's own."""

import datetime as dt
import json
from pathlib import Path

import pytest

from harness import avro, metadata
from harness.crafted import CraftedTable, columns, field, partition_field
from harness.rows import assert_same_rows
from harness.scans import assert_rows, assert_whole

COUNTS = ["added_files_count", "existing_files_count", "deleted_files_count"]


@pytest.fixture
def table(tarn):
    return CraftedTable(tarn, columns(id="long"))


def without(*field_ids):
    def edit(schema):
        for record in (schema, avro.fields_by_id(schema).get(2, {}).get("type")):
            if record:
                record["fields"] = [f for f in record["fields"] if f["field-id"] not in field_ids]

    return edit


def retyped(field_id, avro_type):
    return lambda schema: avro.fields_by_id(schema)[field_id].update(type=["null", avro_type])


def assert_writable(tarn, ids):
    """The table holds `ids`, and PyIceberg still finds them after an append and a compaction."""
    assert sorted(tarn.column("SELECT id FROM db.t")) == ids
    assert tarn.value("SELECT count(*) FROM db.t") == len(ids)
    expected = [(i,) for i in [*ids, 99]]
    tarn.sql("INSERT INTO db.t VALUES (99)")
    assert_rows(tarn, "db.t", expected)
    assert tarn.json("optimize", "db.t")["files_out"] == 1
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), expected)


@pytest.mark.parametrize("suffix", [".gz.metadata.json", ".metadata.json.gz"])
def test_gzipped_metadata_is_read(tarn, table, suffix):
    table.commit(table.data([(1,)]))
    table.write_metadata(suffix)
    tarn.run("register", "db.t", table.location, "--take-over")
    assert_writable(tarn, [1])


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_manifests_are_read_in_each_codec_and_in_many_blocks(tarn, table, codec):
    table.commit(*(table.data([(i,)]) for i in range(9)), codec=codec, sync_interval=300)
    table.register()
    assert_writable(tarn, list(range(9)))


def test_manifest_fields_are_found_by_id_in_any_order_among_unknown_ones(tarn, table):
    def shuffle(schema):
        schema["fields"].reverse()
        enum = {"type": "enum", "name": "e", "symbols": ["A", "B"]}
        unknown = {"type": "map", "values": {"type": "array", "items": [enum, "double"]}}
        default = {"k": ["B", 1.5]}
        schema["fields"].insert(
            1, {"name": "x", "type": unknown, "field-id": 9000, "default": default}
        )

    table.commit(table.data([(1,)]), table.data([(2,)]), edit_manifest=shuffle, edit_list=shuffle)
    assert_rows(tarn, table.register(), [(1,), (2,)])


def test_absent_snapshot_id_and_sequence_numbers_are_inherited(tarn, table):
    bare = without(1, 3, 4)
    first = table.commit(table.data([(1,), (2,)]), edit_manifest=bare)
    table.commit(table.equality_deletes([1], [(1,), (3,)]), edit_manifest=bare)
    third = table.commit(table.data([(3,)]), edit_manifest=bare)
    table.metadata["properties"]["commit.manifest.min-count-to-merge"] = "2"
    table.register()
    tarn.sql("INSERT INTO db.t VALUES (4)")
    assert_rows(tarn, "db.t", [(2,), (3,), (4,)])
    origins = {(e["snapshot_id"], e["sequence_number"]) for e in metadata.entries(tarn, "db.t")}
    assert {(first, 1), (third, 3)} <= origins


def test_equality_ids_stored_as_long_are_read(tarn, table):
    table.commit(table.data([(1,), (2,)]))
    deletes = table.equality_deletes([1], [(1,)])
    table.commit(deletes, edit_manifest=retyped(135, avro.array(136, "long")))
    assert_rows(tarn, table.register(), [(2,)])


def test_day_partition_is_read_as_int_or_date_and_written_as_date(tarn):
    properties = {"commit.manifest.min-count-to-merge": "2"}
    spec = [partition_field(1, "day", "d")]
    table = CraftedTable(tarn, columns(ts="timestamp"), spec, properties=properties)
    rows = [(dt.datetime(1970, 1, 11, hour),) for hour in range(3)]
    table.commit(table.data(rows[:1], [10]), edit_manifest=retyped(1000, "int"))
    table.commit(table.data(rows[1:2], [10]))
    table.register()
    tarn.sql("INSERT INTO db.t VALUES ('1970-01-11 02:00:00')")
    assert_rows(tarn, "db.t WHERE ts >= '1970-01-11' AND ts < '1970-01-12'", rows)
    stored = [file["partition"]["d"] for file in metadata.data_files(tarn, "db.t")]
    assert stored == [dt.date(1970, 1, 11)] * 3
    assert tarn.json("optimize", "db.t")["files_out"] == 1


def test_counts_under_the_names_of_older_java_are_kept(tarn, table):
    def old_names(schema):
        for field_id, name in enumerate(COUNTS, 504):
            old = avro.fields_by_id(schema)[field_id]["name"] = name.replace(
                "_files", "_data_files"
            )
            for manifest in table.manifests:
                manifest[old] = manifest[name]

    table.commit(table.data([(1,)]), table.data([(2,)]), edit_list=old_names)
    table.register()
    tarn.sql("INSERT INTO db.t VALUES (3)")
    assert sorted(m["added_files_count"] for m in metadata.manifests(tarn, "db.t")) == [1, 2]
    assert_writable(tarn, [1, 2, 3])


def as_v1(table):
    """Cuts the metadata down to what the first writers of format version 1 stored."""
    kept = ["table-uuid", "location", "last-updated-ms", "last-column-id", "current-snapshot-id"]
    old = {key: table.metadata[key] for key in [*kept, "snapshots"]}
    for snapshot in old["snapshots"]:
        del snapshot["sequence-number"], snapshot["schema-id"]
    schema = {"type": "struct", "fields": table.fields}
    table.metadata = old | {"format-version": 1, "schema": schema, "partition-spec": []}


def test_manifest_with_unknown_counts_is_not_taken_for_empty(tarn, table):
    table.metadata["format-version"] = 1
    v1_list = without(504, 505, 506, 512, 513, 514, 515, 516, 517)
    table.commit(table.data([(1,), (2,)]), edit_manifest=without(3, 4, 134), edit_list=v1_list)
    as_v1(table)
    assert_rows(tarn, table.register(), [(1,), (2,)])
    tarn.sql("ALTER TABLE db.t SET TBLPROPERTIES ('format-version'='2')")
    tarn.sql("INSERT INTO db.t VALUES (3)")
    assert_writable(tarn, [1, 2, 3])


def test_v1_snapshot_that_lists_its_manifests_itself_is_read(tarn, table):
    table.metadata["format-version"] = 1
    table.commit(table.data([(1,), (2,)]), edit_manifest=without(3, 4, 134))
    as_v1(table)
    (snapshot,) = table.metadata["snapshots"]
    del snapshot["manifest-list"], snapshot["summary"]
    snapshot["manifests"] = [manifest["manifest_path"] for manifest in table.manifests]
    assert_rows(tarn, table.register(), [(1,), (2,)])


@pytest.mark.parametrize("none", [-1, None])
def test_table_without_a_snapshot_is_empty(tarn, table, none):
    table.metadata["current-snapshot-id"] = none
    assert_rows(tarn, table.register(), [])
    tarn.sql("INSERT INTO db.t VALUES (1)")
    assert "parent-snapshot-id" not in metadata.snapshot(tarn, "db.t")


@pytest.mark.parametrize("scheme", ["file:", "file://"])
def test_file_uris_name_local_files(tarn, table, scheme):
    file = table.data([(1,), (2,)])
    file["file_path"] = scheme + file["file_path"]
    table.commit(file, table.position_deletes([(file, 0)]))
    table.metadata["location"] = scheme + table.metadata["location"]
    table.register()
    assert_writable(tarn, [2])


def test_metadata_that_tarn_does_not_use_is_carried_through(tarn, table):
    snapshot_id = table.commit(table.data([(1,)]))
    sizes = {"snapshot-id": snapshot_id, "statistics-path": "/s", "file-size-in-bytes": 9}
    carried = {
        "statistics": [sizes | {"file-footer-size-in-bytes": 4, "blob-metadata": []}],
        "partition-statistics": [sizes],
        "vendor-extension": {"nested": [1, 2**62 + 1]},
    }
    table.metadata |= carried
    table.metadata["properties"]["other.engine"] = "é"
    table.metadata["snapshots"][0]["summary"]["other.marker"] = "7"
    tarn.sql(f"INSERT INTO {table.register()} VALUES (2)")
    after = metadata.document(tarn, "db.t")
    assert {key: after.get(key) for key in carried} == carried
    assert after["properties"]["other.engine"] == "é"
    assert after["snapshots"][0] == table.metadata["snapshots"][0]


def test_unknown_format_version_is_refused_by_name(tarn, table):
    table.metadata["format-version"] = 9
    assert "version 9" in tarn.fails("register", "db.t", table.write_metadata())


@pytest.mark.parametrize("unsupported", ["variant", "geometry"])
def test_unsupported_type_is_refused_by_name(tarn, table, unsupported):
    table.set_schema([field(1, "id", "long"), field(2, "v", unsupported)])
    table.metadata |= {"format-version": 3, "next-row-id": 0}
    registered = tarn.run("register", "db.t", table.write_metadata(), status=None)
    message = registered.stderr if registered.returncode else tarn.sql_fails("FROM db.t")
    assert unsupported in message


def test_data_file_in_another_format_is_refused_by_name(tarn, table):
    table.commit(table.data([(1,)]) | {"file_format": "ORC"})
    assert "ORC" in tarn.sql_fails(f"SELECT * FROM {table.register()}")


def test_manifest_header_holds_the_exact_schema_and_spec(db):
    db.sql("""CREATE TABLE db.t (id bigint NOT NULL, s struct<a: array<int>, m: map<string, date>>)
              PARTITIONED BY (bucket(4, id)); INSERT INTO db.t (id) VALUES (1)""")
    document = metadata.document(db, "db.t")
    header, _ = avro.read(metadata.manifests(db, "db.t")[0]["manifest_path"])
    assert json.loads(header["schema"]) == document["schemas"][0]
    assert json.loads(header["partition-spec"]) == document["partition-specs"][0]["fields"]
    assert [header[k] for k in ("format-version", "partition-spec-id", "content")] == [
        "2",
        "0",
        "data",
    ]


def test_appends_merge_manifests_and_keep_every_entry_as_it_was(db):
    inserts = [f"INSERT INTO db.t VALUES ({i}, {i % 3})" for i in range(23)]
    create = """CREATE TABLE db.t (id int, k int) PARTITIONED BY (k)
                TBLPROPERTIES ('commit.manifest.min-count-to-merge'='5')"""
    db.sql(";".join([create, *inserts]))
    manifests, snapshots = metadata.manifests(db, "db.t"), metadata.snapshot_ids(db, "db.t")
    assert len(manifests) <= 5
    origins = [
        (entry["snapshot_id"], entry["sequence_number"], entry["file_sequence_number"])
        for entry in metadata.entries(db, "db.t")
    ]
    assert_same_rows(origins, [(id_, n, n) for n, id_ in enumerate(snapshots, 1)])
    for manifest in manifests:
        statuses = [entry["status"] for entry in avro.read(manifest["manifest_path"])[1]]
        assert [manifest[name] for name in COUNTS] == [statuses.count(s) for s in (1, 0, 2)]
        assert manifest["manifest_length"] == Path(manifest["manifest_path"]).stat().st_size
    assert min(manifest["min_sequence_number"] for manifest in manifests) == 1
    table = db.table("db.t")
    for count, snapshot_id in enumerate(snapshots, 1):
        rows = table.scan("k = 0", snapshot_id=snapshot_id).to_arrow()
        assert_same_rows(rows, [(i, 0) for i in range(0, count, 3)])
    assert_whole(db, "db.t")


def test_manifest_merging_can_be_turned_off(db):
    create = """CREATE TABLE db.t (id int) TBLPROPERTIES (
        'commit.manifest.min-count-to-merge'='2', 'commit.manifest-merge.enabled'='false');"""
    db.sql(create + "INSERT INTO db.t VALUES (1);" * 4)
    assert len(metadata.manifests(db, "db.t")) == 4


def test_defaults_bound_the_manifests_and_metadata_files_of_many_commits(db):
    db.sql("CREATE TABLE db.t (id int);" + "INSERT INTO db.t VALUES (1);" * 120)
    assert len(metadata.manifests(db, "db.t")) < 100
    current = metadata.location(db, "db.t")
    log = {Path(e["metadata-file"]) for e in metadata.document(db, "db.t")["metadata-log"]}
    assert len(log) == 100
    assert set(current.parent.glob("*.metadata.json")) == log | {current}
    assert db.value("SELECT sum(id) FROM db.t") == 120


def test_snapshot_summaries_count_what_was_added_and_removed(db):
    db.sql("""CREATE TABLE db.t (id int); INSERT INTO db.t VALUES (1), (2);
              INSERT INTO db.t VALUES (3); OPTIMIZE db.t""")
    keys = ["operation", "added-records", "deleted-data-files", "total-records", "total-data-files"]
    summaries = [s["summary"] for s in metadata.document(db, "db.t")["snapshots"]]
    assert [[summary.get(key, "0") for key in keys] for summary in summaries] == [
        ["append", "2", "0", "2", "1"],
        ["append", "1", "0", "3", "2"],
        ["replace", "3", "2", "3", "1"],
    ]
    (file,) = metadata.data_files(db, "db.t")
    assert summaries[-1]["total-files-size"] == str(file["file_size_in_bytes"])
