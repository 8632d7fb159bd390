"""Each update and each requirement of a table commit."""

import uuid

import pytest

from harness import rest
from harness.crafted import field, partition_field, struct
from harness.rest import RestTable, error_type, publish, requirement, set_ref, update

WIDER = struct(*rest.FIELDS, field(3, "more", "int"))
BUCKETS = {"fields": [partition_field(1, "bucket[4]", "b")]}
SORT = {"source-id": 1, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}
MARK = rest.set_properties({"mark": "1"})


def stored(table, *updates):
    """The metadata after a commit, which a later load has to agree with."""
    committed = table.commit(*updates)["metadata"]
    assert table.load()["metadata"] == committed
    return committed


def ids(items, key):
    return [item[key] for item in items]


def test_assign_uuid_accepts_only_the_tables_own(table):
    table.commit(update("assign-uuid", uuid=table.metadata["table-uuid"]))
    table.commit(update("assign-uuid", uuid=str(uuid.uuid4())), status=400)


def test_upgrade_to_version_3_starts_row_ids_and_keeps_the_rows(admin, table):
    table.append(1)
    metadata = stored(table, update("upgrade-format-version", format_version=3))
    assert (metadata["format-version"], metadata["next-row-id"]) == (3, 0)
    assert admin.column(f"SELECT id FROM {table.name}") == [1]


def test_schema_is_added_made_current_and_removed(table):
    metadata = stored(table, update("add-schema", schema=WIDER))
    assert ids(metadata["schemas"], "schema-id") == [0, 1]
    assert (metadata["current-schema-id"], metadata["last-column-id"]) == (0, 3)
    assert stored(table, update("set-current-schema", schema_id=1))["current-schema-id"] == 1
    metadata = stored(table, update("remove-schemas", schema_ids=[0]))
    assert metadata["schemas"][0]["fields"] == WIDER["fields"] and len(metadata["schemas"]) == 1


def test_schema_with_a_taken_id_does_not_replace_the_old_one(table):
    metadata = stored(table, update("add-schema", schema=WIDER | {"schema-id": 0}))
    assert ids(metadata["schemas"], "fields") == [rest.FIELDS, WIDER["fields"]]


def test_schema_that_the_table_already_has_is_reused(table):
    current = update("set-current-schema", schema_id=-1)
    table.commit(update("add-schema", schema=WIDER), current)
    metadata = stored(table, update("add-schema", schema=rest.SCHEMA | {"schema-id": 2}), current)
    assert (len(metadata["schemas"]), metadata["current-schema-id"]) == (2, 0)
    assert metadata["last-column-id"] == 3


def test_spec_is_added_made_default_and_removed(table):
    metadata = stored(
        table, update("add-spec", spec=BUCKETS), update("set-default-spec", spec_id=-1)
    )
    assert (metadata["default-spec-id"], metadata["last-partition-id"]) == (1, 1000)
    metadata = stored(table, update("remove-partition-specs", spec_ids=[0]))
    assert metadata["partition-specs"] == [BUCKETS | {"spec-id": 1}]


def test_sort_order_is_added_and_made_default(table):
    order = {"order-id": 1, "fields": [SORT]}
    added = update("add-sort-order", sort_order=order)
    metadata = stored(table, added, update("set-default-sort-order", sort_order_id=-1))
    assert metadata["default-sort-order-id"] == 1 and order in metadata["sort-orders"]
    unsorted = update("set-default-sort-order", sort_order_id=0)
    assert stored(table, unsorted)["default-sort-order-id"] == 0


def test_snapshot_is_kept_exactly_and_becomes_current_only_through_main(table):
    snapshot = table.appending(1)
    snapshot["summary"]["writer.note"] = "kept"
    metadata = stored(table, update("add-snapshot", snapshot=snapshot))
    assert (metadata["snapshots"], metadata["last-sequence-number"]) == ([snapshot], 1)
    assert table.ids() == []
    metadata = stored(table, set_ref("main", snapshot["snapshot-id"]))
    assert metadata["current-snapshot-id"] == snapshot["snapshot-id"] > 2**53
    assert ids(metadata["snapshot-log"], "snapshot-id") == [snapshot["snapshot-id"]]
    assert table.ids() == [1]


def test_version_3_snapshot_takes_the_next_row_ids(admin, ns):
    table = RestTable.create(admin, f"{ns}.t", properties={"format-version": "3"})
    table.commit(*publish(table.appending(1, 2)), status=400)
    lineage = {"first-row-id": 0, "added-rows": 2}
    assert stored(table, *publish(table.appending(1, 2) | lineage))["next-row-id"] == 2
    table.commit(*publish(table.appending(3, 4) | lineage), status=409)


def test_ref_keeps_its_retention_until_it_is_removed(table):
    head = table.append(1)
    retention = {"max-ref-age-ms": 3, "max-snapshot-age-ms": 2, "min-snapshots-to-keep": 1}
    metadata = stored(table, set_ref("audit", head) | retention)
    assert metadata["refs"]["audit"] == {"type": "branch", "snapshot-id": head, **retention}
    assert list(stored(table, update("remove-snapshot-ref", ref_name="audit"))["refs"]) == ["main"]


def test_replacing_a_table_that_has_rows_leaves_it_empty(admin, table):
    table.append(1)
    metadata = stored(
        table,
        update("remove-snapshot-ref", ref_name="main"),
        update("add-schema", schema=WIDER),
        update("set-current-schema", schema_id=-1),
    )
    assert metadata.get("current-snapshot-id") in (None, -1)
    assert table.ids() == admin.sql(f"FROM {table.name}") == []


def test_removed_snapshot_leaves_the_log_and_takes_its_statistics(table):
    first, second = table.append(1), table.append(2)
    path = table.new_path("metadata", ".stats")
    by_partition = rest.partition_statistics_file(first, path)
    table.commit(
        update("set-statistics", statistics=rest.statistics_file(first, path)),
        update("set-partition-statistics", partition_statistics=by_partition),
    )
    metadata = stored(table, update("remove-snapshots", snapshot_ids=[first]))
    for key in ("snapshots", "snapshot-log"):
        assert ids(metadata[key], "snapshot-id") == [second]
    assert not metadata.get("statistics") and not metadata.get("partition-statistics")
    assert table.ids() == [1, 2]


def test_expiry_of_a_snapshot_that_was_tagged_meanwhile_is_409(table):
    first, second = table.append(1), table.append(2)
    expiry = update("remove-snapshots", snapshot_ids=[first])
    table.commit(set_ref("keep", first, "tag"))
    assert error_type(table.commit(expiry, status=409)) == "CommitFailedException"
    table.commit(update("remove-snapshots", snapshot_ids=[second]), status=409)
    assert len(table.load()["metadata"]["snapshots"]) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_snapshot_can_be_removed_together_with_its_ref(table, order):
    first, _ = table.append(1), table.append(2)
    table.commit(set_ref("old", first, "tag"))
    both = [
        update("remove-snapshot-ref", ref_name="old"),
        update("remove-snapshots", snapshot_ids=[first]),
    ]
    assert len(stored(table, *both[::order])["snapshots"]) == 1


@pytest.mark.parametrize(
    ("key", "describe"),
    [
        ("statistics", rest.statistics_file),
        ("partition-statistics", rest.partition_statistics_file),
    ],
)
def test_snapshot_has_one_statistics_file_of_each_kind(table, key, describe):
    head = table.append(1)
    for _ in range(2):
        file = describe(head, table.new_path("metadata", ".stats"))
        assert stored(table, {"action": f"set-{key}", key: file})[key] == [file]
    assert not stored(table, update(f"remove-{key}", snapshot_id=head)).get(key)


def test_encryption_key_is_added_and_removed(admin, ns):
    table = RestTable.create(admin, f"{ns}.t", properties={"format-version": "3"})
    key = {"key-id": "k", "encrypted-key-metadata": "AAEC", "encrypted-by-id": "master"}
    assert stored(table, update("add-encryption-key", encryption_key=key))["encryption-keys"] == [
        key
    ]
    assert not stored(table, update("remove-encryption-key", key_id="k")).get("encryption-keys")


def test_removing_every_property_leaves_none(table):
    assert stored(table, MARK)["properties"]["mark"] == "1"
    everything = [*table.metadata["properties"], "absent"]
    assert not stored(table, update("remove-properties", removals=everything)).get("properties")


def test_new_location_takes_the_next_metadata_file(table, tmp_path):
    table.append(1)
    assert stored(table, update("set-location", location=str(tmp_path)))["location"] == str(
        tmp_path
    )
    assert table.load()["metadata-location"].startswith(f"{tmp_path}/metadata/")
    assert table.ids() == [1]


def test_commit_logs_the_metadata_file_before_it(table):
    before = table.load()["metadata-location"]
    assert ids(stored(table, MARK)["metadata-log"], "metadata-file") == [before]


def test_commit_without_updates_changes_nothing(table):
    before = table.load()["metadata-location"]
    assert table.commit()["metadata-location"] == before


IMPOSSIBLE = {
    "unknown action": lambda t: [update("set-colour")],
    "no action": lambda t: [{}],
    "view update": lambda t: [update("set-current-view-version", view_version_id=1)],
    "missing field": lambda t: [update("set-properties")],
    "wrong type": lambda t: [update("set-current-schema", schema_id="0")],
    "downgrade": lambda t: [update("upgrade-format-version", format_version=1)],
    "unknown version": lambda t: [update("upgrade-format-version", format_version=9)],
    "unknown schema": lambda t: [update("set-current-schema", schema_id=7)],
    "unknown spec": lambda t: [update("set-default-spec", spec_id=7)],
    "unknown order": lambda t: [update("set-default-sort-order", sort_order_id=7)],
    "no schema was added": lambda t: [update("set-current-schema", schema_id=-1)],
    "no spec was added": lambda t: [update("set-default-spec", spec_id=-1)],
    "no order was added": lambda t: [update("set-default-sort-order", sort_order_id=-1)],
    "field id used twice": lambda t: [
        update("add-schema", schema=struct(field(1, "a", "long"), field(1, "b", "long")))
    ],
    "spec on an unknown column": lambda t: [
        update("add-spec", spec={"fields": [partition_field(9, "identity", "p")]})
    ],
    "order on an unknown column": lambda t: [
        update("add-sort-order", sort_order={"order-id": 1, "fields": [SORT | {"source-id": 9}]})
    ],
    "removing the current schema": lambda t: [update("remove-schemas", schema_ids=[0])],
    "removing the default spec": lambda t: [update("remove-partition-specs", spec_ids=[0])],
    "main as a tag": lambda t: [set_ref("main", t.head(), "tag")],
    "unknown kind of ref": lambda t: [set_ref("b", t.head(), "twig")],
    "snapshot id used twice": lambda t: publish(t.appending(2) | {"snapshot-id": t.head()}),
    "empty location": lambda t: [update("set-location", location="")],
}


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_impossible_update_is_400_and_undoes_those_before_it(table, case):
    table.append(1)
    before = table.load()
    error_type(table.commit(MARK, *IMPOSSIBLE[case](table), status=400))
    assert table.load() == before


def test_ref_to_a_snapshot_that_is_gone_is_refused(table):
    error_type(table.commit(set_ref("main", 7), status=(400, 409)))


@pytest.mark.parametrize(
    ("kind", "key", "in_metadata"),
    [
        ("assert-table-uuid", "uuid", "table-uuid"),
        ("assert-ref-snapshot-id", "snapshot-id", "current-snapshot-id"),
        ("assert-last-assigned-field-id", "last-assigned-field-id", "last-column-id"),
        ("assert-current-schema-id", "current-schema-id", "current-schema-id"),
        ("assert-last-assigned-partition-id", "last-assigned-partition-id", "last-partition-id"),
        ("assert-default-spec-id", "default-spec-id", "default-spec-id"),
        ("assert-default-sort-order-id", "default-sort-order-id", "default-sort-order-id"),
    ],
)
def test_requirement_passes_on_the_true_value_and_is_409_on_another(table, kind, key, in_metadata):
    table.append(1)
    true = table.metadata[in_metadata]
    false = str(uuid.uuid4()) if key == "uuid" else true + 1
    base = {"type": kind} | ({"ref": "main"} if "ref" in kind else {})
    reply = table.commit(MARK, requirements=[base | {key: false}], status=409)
    assert error_type(reply) == "CommitFailedException"
    assert "mark" not in table.load()["metadata"]["properties"]
    table.commit(MARK, requirements=[base | {key: true}])


def test_assert_create_on_an_existing_table_is_409(table):
    table.commit(MARK, requirements=[requirement("assert-create")], status=409)


@pytest.mark.parametrize(
    "unknown", [{"type": "assert-colour"}, {}, {"type": "assert-current-schema-id"}], ids=str
)
def test_unknown_or_incomplete_requirement_is_400(table, unknown):
    error_type(table.commit(MARK, requirements=[unknown], status=400))
