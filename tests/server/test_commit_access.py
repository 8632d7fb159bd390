"""The privilege that a commit needs follows from what it changes."""

import pytest

from harness import avro, rest
from harness.crafted import field, partition_field, struct
from harness.rest import RestTable, publish, set_properties, set_ref, update

LADDER = ["SELECT", "INSERT", "MODIFY", "MANAGE"]
SORT = {"source-id": 1, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}


@pytest.fixture
def history(table):
    """Three appends on main, with the tag `old` and the branch `behind` on the second."""
    table.first, table.second, table.third = (table.append(i) for i in (1, 2, 3))
    table.commit(set_ref("old", table.second, "tag"), set_ref("behind", table.second))
    return table


def entries(manifest):
    return avro.read(manifest["manifest_path"])[1]


def rewritten(table, manifest, status=rest.EXISTING, sequence=None, **changes):
    """Another manifest with the file of `manifest`, as one that merges manifests writes it."""
    (entry,) = entries(manifest)
    sequence = sequence or manifest["sequence_number"]
    return table.manifest(
        entry["data_file"] | changes,
        status=status,
        snapshot_id=manifest["added_snapshot_id"],
        sequence_number=sequence,
        file_sequence_number=sequence,
    ) | {"min_sequence_number": sequence}


def merging_append(t):
    merged = [rewritten(t, manifest) for manifest in t.manifests()]
    return publish(t.snapshot([t.manifest(t.data_file([4])), *merged]))


def statistics(t):
    file = rest.statistics_file(t.third, t.new_path("metadata", ".stats"))
    return [update("set-statistics", statistics=file)]


def retention(key, value):
    return ("MANAGE", lambda t: [set_properties({key: value})])


CHANGES = {
    "append": ("INSERT", lambda t: publish(t.appending(4))),
    "append to a branch": ("INSERT", lambda t: publish(t.appending(4, ref="behind"), "behind")),
    "append that merges manifests": ("INSERT", merging_append),
    "delete": ("MODIFY", lambda t: publish(t.snapshot(t.manifests()[1:], "delete"))),
    "ordinary property": ("MODIFY", lambda t: [set_properties({"comment": "x"})]),
    "schema": (
        "MODIFY",
        lambda t: [
            update("add-schema", schema=struct(*rest.FIELDS, field(3, "more", "int"))),
            update("set-current-schema", schema_id=-1),
        ],
    ),
    "partition spec": (
        "MODIFY",
        lambda t: [
            update("add-spec", spec={"fields": [partition_field(1, "bucket[4]", "b")]}),
            update("set-default-spec", spec_id=-1),
        ],
    ),
    "sort order": (
        "MODIFY",
        lambda t: [
            update("add-sort-order", sort_order={"order-id": 1, "fields": [SORT]}),
            update("set-default-sort-order", sort_order_id=-1),
        ],
    ),
    "format version": ("MODIFY", lambda t: [update("upgrade-format-version", format_version=3)]),
    "statistics": ("MODIFY", statistics),
    "new branch": ("MODIFY", lambda t: [set_ref("new", t.first)]),
    "new tag": ("MODIFY", lambda t: [set_ref("new", t.first, "tag")]),
    "fast-forward": ("MODIFY", lambda t: [set_ref("behind", t.third)]),
    "rollback": ("MANAGE", lambda t: [set_ref("main", t.first)]),
    "append beside the head": ("MANAGE", lambda t: publish(t.appending(4, ref="behind"))),
    "moving a tag": ("MANAGE", lambda t: [set_ref("old", t.third, "tag")]),
    "turning a tag into a branch": ("MANAGE", lambda t: [set_ref("old", t.second)]),
    "removing a ref": ("MANAGE", lambda t: [update("remove-snapshot-ref", ref_name="old")]),
    "expiry": ("MANAGE", lambda t: [update("remove-snapshots", snapshot_ids=[t.first])]),
    "ref retention": ("MANAGE", lambda t: [set_ref("main", t.third, max_snapshot_age_ms=1)]),
    "snapshot age": retention("history.expire.max-snapshot-age-ms", "1"),
    "gc.enabled": retention("gc.enabled", "false"),
    "metadata files kept": retention("write.metadata.previous-versions-max", "1"),
    "removing a retention property": (
        "MANAGE",
        lambda t: [
            update("remove-properties", removals=["write.metadata.delete-after-commit.enabled"])
        ],
    ),
}


def acting(server, table, privilege):
    return RestTable(server.principal(f"{privilege} ON TABLE {table.name}"), table.name)


@pytest.mark.parametrize("change", CHANGES)
def test_change_needs_its_privilege_and_no_more(server, history, change):
    needed, make = CHANGES[change]
    updates, before = make(history), history.load()
    weaker = acting(server, history, LADDER[LADDER.index(needed) - 1])
    assert rest.error_type(weaker.commit(*updates, status=403)) == "ForbiddenException"
    both = {"table-changes": [weaker.change(*updates)]}
    weaker.client.post(f"{rest.ROOT}/transactions/commit", both, status=403)
    assert history.load() == before
    acting(server, history, needed).commit(*updates)
    assert history.load()["metadata-location"] != before["metadata-location"]


def deleting(t):
    return t.data_file([1]) | {"content": 2, "equality_ids": [1]}


def swapping_first(t, **options):
    first, *others = t.manifests()
    return [rewritten(t, first, **options), *others]


FALSE_APPENDS = {
    "leaves a manifest out": lambda t: t.manifests()[1:],
    "lists no manifests": lambda t: [],
    "marks a file deleted": lambda t: swapping_first(t, status=rest.DELETED),
    "swaps a file for another": lambda t: swapping_first(t, **t.data_file([9])),
    "changes a file's bounds": lambda t: swapping_first(
        t, upper_bounds=avro.to_pairs({1: (0).to_bytes(8, "little")})
    ),
    "changes a file's sequence number": lambda t: swapping_first(t, sequence=1),
    "adds a delete manifest": lambda t: [t.manifest(deleting(t), content=1), *t.manifests()],
    "hides a delete file among data": lambda t: [t.manifest(deleting(t)), *t.manifests()],
    "relabels a manifest as deletes": lambda t: [m | {"content": 1} for m in t.manifests()],
    "counts a manifest as empty": lambda t: [m | {"added_files_count": 0} for m in t.manifests()],
}


@pytest.mark.parametrize("trick", FALSE_APPENDS)
def test_inserter_cannot_lose_rows_under_the_label_append(server, history, trick):
    inserter = acting(server, history, "INSERT")
    manifests = [inserter.manifest(inserter.data_file([4])), *FALSE_APPENDS[trick](inserter)]
    inserter.commit(*publish(inserter.snapshot(manifests)), status=(400, 403))
    assert history.ids() == [1, 2, 3]


def test_inserter_cannot_start_main_afresh_with_a_snapshot_that_has_no_parent(server, history):
    inserter = acting(server, history, "INSERT")
    snapshot = inserter.snapshot([inserter.manifest(inserter.data_file([4]))])
    del snapshot["parent-snapshot-id"]
    inserter.commit(*publish(snapshot), status=403)


def test_inserter_cannot_hide_a_delete_behind_a_later_append(server, history):
    inserter = acting(server, history, "INSERT")
    emptied = inserter.snapshot([])
    on_top = inserter.snapshot([inserter.manifest(inserter.data_file([4]))])
    on_top["parent-snapshot-id"] = emptied["snapshot-id"]
    on_top["sequence-number"] += 1
    inserter.commit(update("add-snapshot", snapshot=emptied), *publish(on_top), status=403)


def test_inserter_cannot_publish_a_delete_that_another_has_staged(server, history):
    staged = history.snapshot([], "delete")
    history.commit(update("add-snapshot", snapshot=staged))
    inserter = acting(server, history, "INSERT")
    inserter.commit(set_ref("main", staged["snapshot-id"]), status=403)
    on_top = inserter.snapshot([inserter.manifest(inserter.data_file([4]))])
    on_top["parent-snapshot-id"] = staged["snapshot-id"]
    inserter.commit(*publish(on_top), status=403)


def test_transaction_needs_the_privilege_on_every_table(server, admin, ns, table):
    other = RestTable.create(admin, f"{ns}.other")
    caller = server.principal(f"MODIFY ON TABLE {table.name}", f"SELECT ON TABLE {other.name}")
    changes = [t.change(set_properties({"a": "1"})) for t in (table, other)]
    caller.post(f"{rest.ROOT}/transactions/commit", {"table-changes": changes}, status=403)
    assert "a" not in table.load()["metadata"]["properties"]


def test_commit_that_creates_needs_modify_on_the_namespace(server, admin, ns):
    staged = rest.create_table(admin, f"{ns}.t", stage_create=True)["metadata"]
    creating = {"requirements": [rest.requirement("assert-create")]}
    inserter = RestTable(server.principal(f"INSERT ON NAMESPACE {ns}"), f"{ns}.t", staged)
    inserter.commit(*rest.creation(staged), **creating, status=403)
    modifier = server.principal(f"MODIFY ON NAMESPACE {ns}")
    own = RestTable.create(modifier, f"{ns}.t", stage_create=True)
    own.commit(*rest.creation(own.metadata), *publish(own.appending(1)), **creating)
    assert own.ids() == [1]


def test_rename_needs_modify_on_the_target_namespace(server, admin, ns, table):
    rest.create_namespace(admin, f"{ns}2")
    caller = server.principal(f"MANAGE ON TABLE {table.name}")
    rename = (f"{rest.ROOT}/tables/rename", rest.renaming(table.name, f"{ns}2.t"))
    caller.post(*rename, status=403)
    admin.sql(f"GRANT MODIFY ON NAMESPACE {ns}2 TO ROLE {caller.name}")
    caller.post(*rename, status=204)
