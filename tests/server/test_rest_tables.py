"""Creating, loading, renaming, registering and dropping tables through REST."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

from harness import metadata, rest
from harness.crafted import CraftedTable, field, list_of, partition_field, struct
from harness.rest import ROOT, RestTable, create_table, error_type, update

CREATING = [rest.requirement("assert-create")]


def register(client, name, location, status=200, **more):
    namespace, last = name.rsplit(".", 1)
    body = {"name": last, "metadata-location": str(location), **more}
    return client.post(f"{rest.namespace_path(namespace)}/register", body, status=status)


def test_new_table_is_stored_as_it_is_served(server, admin, ns):
    created = create_table(admin, f"{ns}.t", properties={"a": "1"})
    table = created["metadata"]
    assert json.loads(Path(created["metadata-location"]).read_text()) == table
    assert admin.get(rest.table_path(f"{ns}.t"))["metadata"] == table
    assert table["location"] == f"{server.tarn.warehouse}/{ns}/t-{table['table-uuid']}"
    assert table["format-version"] == 2
    assert table["properties"].items() >= {"a": "1", "write.delete.mode": "merge-on-read"}.items()


def test_new_table_gets_fresh_ids_which_its_spec_and_order_follow(admin, ns):
    fields = [field(70, "tags", list_of(5, "string")), field(9, "id", "long", required=True)]
    sort = {
        "source-id": 9,
        "transform": "identity",
        "direction": "desc",
        "null-order": "nulls-last",
    }
    table = create_table(
        admin,
        f"{ns}.t",
        schema=struct(*fields) | {"identifier-field-ids": [9]},
        partition_spec={"fields": [{"source-id": 9, "transform": "bucket[4]", "name": "b"}]},
        write_order={"order-id": 5, "fields": [sort]},
    )["metadata"]
    (schema,) = table["schemas"]
    assert schema["fields"] == [field(1, "tags", list_of(3, "string")), fields[1] | {"id": 2}]
    assert (schema["identifier-field-ids"], table["last-column-id"]) == ([2], 3)
    spec = {"spec-id": 0, "fields": [partition_field(2, "bucket[4]", "b")]}
    assert table["partition-specs"] == [spec]
    assert table["sort-orders"] == [{"order-id": 1, "fields": [sort | {"source-id": 2}]}]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_format_version_is_chosen_by_a_property_that_is_not_kept(admin, ns, version):
    table = create_table(admin, f"{ns}.t", properties={"format-version": str(version)})["metadata"]
    assert table["format-version"] == version and "format-version" not in table["properties"]


@pytest.mark.parametrize("version", ["1", "2"])
def test_pyiceberg_writes_and_evolves_what_sql_then_reads(admin, ns, version):
    rows = pa.table({"id": [1, 2, 3]})
    table = admin.catalog().create_table(
        f"{ns}.t",
        rows.schema,
        properties={"format-version": version, "write.delete.mode": "copy-on-write"},
    )
    table.append(rows)
    table.delete("id = 2")
    with table.update_schema() as schema:
        schema.rename_column("id", "key")
    assert admin.column(f"SELECT key FROM {ns}.t ORDER BY key") == [1, 3]


@pytest.mark.parametrize(
    "fields",
    [
        {"schema": None},
        {"schema": struct(field(1, "a", "int"), field(2, "a", "int"))},
        {"schema": struct(field(1, "a", "whatever"))},
        {"schema": struct(field(1, "a", "timestamp_ns"))},
        {"partition_spec": {"fields": [partition_field(9, "identity", "p")]}},
        {"partition_spec": {"fields": [partition_field(2, "day", "p")]}},
        {"properties": {"format-version": "9"}},
        {"properties": {"a": 1}},
    ],
    ids=str,
)
def test_impossible_table_is_refused(admin, ns, fields):
    error_type(create_table(admin, f"{ns}.t", status=(400, 406), **fields))
    admin.request("HEAD", rest.table_path(f"{ns}.t"), status=404)


@pytest.mark.parametrize("staged", [False, True])
def test_taken_name_is_409(admin, ns, table, staged):
    rest.create_view(admin, f"{ns}.v")
    for name in ("t", "T", "v"):
        reply = create_table(admin, f"{ns}.{name}", status=409, stage_create=staged)
        assert error_type(reply) == "AlreadyExistsException"


@pytest.mark.parametrize(
    ("method", "suffix", "body"),
    [
        ("GET", "", None),
        ("DELETE", "", None),
        ("POST", "", {"requirements": [], "updates": [rest.set_properties({"a": "1"})]}),
        ("POST", "/unregister", None),
        ("GET", "/credentials", None),
        ("POST", "/plan", {}),
        ("POST", "/metrics", rest.commit_report("t")),
    ],
)
@pytest.mark.parametrize("name", ["absent", "view"])
def test_what_is_not_a_table_is_404(admin, ns, name, method, suffix, body):
    rest.create_view(admin, f"{ns}.view")
    reply = admin.request(method, rest.table_path(f"{ns}.{name}") + suffix, body, 404).json()
    assert error_type(reply) == "NoSuchTableException"


def test_plan_with_a_partition_value_that_json_lacks_is_refused(admin, ns):
    admin.sql(f"""CREATE TABLE {ns}.t (x double) PARTITIONED BY (x);
                  INSERT INTO {ns}.t VALUES ('nan'::double)""")
    reply = admin.post(rest.table_path(f"{ns}.t") + "/plan", {}, status=406)
    assert "x=nan" in reply["error"]["message"]


def test_staged_table_appears_only_at_its_commit_with_its_rows(admin, ns):
    staged = create_table(admin, f"{ns}.t", stage_create=True)
    assert staged.get("metadata-location") is None
    table = RestTable(admin, f"{ns}.t", staged["metadata"])
    admin.get(table.path, status=404)
    updates = [*rest.creation(table.metadata), *rest.publish(table.appending(1, 2))]
    table.commit(*updates, requirements=CREATING)
    assert table.metadata["table-uuid"] == staged["metadata"]["table-uuid"]
    assert table.ids() == [1, 2]


def test_pyiceberg_creates_a_table_in_a_transaction(admin, ns):
    rows = pa.table({"id": [1, 2]})
    with admin.catalog().create_table_transaction(f"{ns}.t", rows.schema) as transaction:
        transaction.append(rows)
    assert admin.column(f"FROM {ns}.t ORDER BY id") == [1, 2]


def test_second_of_two_staged_creates_is_409(admin, ns):
    first, second = (RestTable.create(admin, f"{ns}.t", stage_create=True) for _ in range(2))
    first.commit(*rest.creation(first.metadata), requirements=CREATING)
    second.commit(*rest.creation(second.metadata), requirements=CREATING, status=409)
    assert second.load()["metadata"] == first.metadata


def test_staged_create_with_two_specs_numbers_their_fields_1000_and_1001(admin, ns):
    by_id = {"source-id": 1, "transform": "bucket[4]", "name": "b"}
    table = RestTable.create(
        admin, f"{ns}.t", stage_create=True, partition_spec={"fields": [by_id]}
    )
    fields = [by_id | {"field-id": 1000}, partition_field(2, "identity", "name", 1001)]
    table.commit(
        *rest.creation(table.metadata),
        update("add-spec", spec={"spec-id": 1, "fields": fields}),
        update("set-default-spec", spec_id=-1),
        requirements=CREATING,
    )
    specs = table.load()["metadata"]["partition-specs"]
    assert [[f["field-id"] for f in spec["fields"]] for spec in specs] == [[1000], [1000, 1001]]
    assert (table.metadata["default-spec-id"], table.metadata["last-partition-id"]) == (1, 1001)


def test_create_by_commit_without_a_schema_is_400(admin, ns):
    body = {"requirements": CREATING, "updates": [rest.set_properties({"a": "1"})]}
    error_type(admin.post(rest.table_path(f"{ns}.t"), body, status=400))


def test_etag_gives_304_until_the_table_changes(admin, table):
    etag = admin.request("GET", table.path).headers["ETag"]
    assert admin.request("GET", table.path, None, 304, {"If-None-Match": etag}).content == b""
    body = {"requirements": [], "updates": [rest.set_properties({"a": "1"})]}
    newer = admin.request("POST", table.path, body).headers["ETag"]
    assert (
        admin.request("GET", table.path, None, 200, {"If-None-Match": etag}).headers["ETag"]
        == newer
    )
    admin.request("GET", table.path, None, 304, {"If-None-Match": newer})


def test_etag_does_not_get_past_the_grants(server, admin, table):
    etag = admin.request("GET", table.path).headers["ETag"]
    server.principal().request("GET", table.path, None, 403, {"If-None-Match": etag})


def test_snapshots_refs_gives_only_the_heads_under_another_etag(admin, table):
    first, _, third = (table.append(i) for i in range(3))
    table.commit(rest.set_ref("old", first, "tag"))
    etag = admin.request("GET", table.path).headers["ETag"]
    reply = admin.get(f"{table.path}?snapshots=refs", status=200, headers={"If-None-Match": etag})
    assert {s["snapshot-id"] for s in reply["metadata"]["snapshots"]} == {first, third}
    assert len(admin.get(f"{table.path}?snapshots=all")["metadata"]["snapshots"]) == 3
    admin.get(f"{table.path}?snapshots=some", status=400)


def test_load_shows_a_commit_made_by_another_process(server, table):
    table.load()
    server.tarn.sql(f"INSERT INTO {table.name} VALUES (1, 'a')")
    assert table.ids() == [1]


def test_rename_moves_a_table_between_namespaces(admin, ns, table):
    table.append(1)
    rest.create_namespace(admin, f"{ns}.other")
    admin.post(f"{ROOT}/tables/rename", rest.renaming(table.name, f"{ns}.other.u"), status=204)
    admin.get(table.path, status=404)
    assert RestTable(admin, f"{ns}.other.u").ids() == [1]


@pytest.mark.parametrize(
    ("source", "target", "status", "kind"),
    [
        ("absent", "u", 404, "NoSuchTableException"),
        ("v", "u", 404, "NoSuchTableException"),
        ("t", "absent.u", 404, "NoSuchNamespaceException"),
        ("t", "v", 409, "AlreadyExistsException"),
    ],
)
def test_impossible_rename_is_refused(admin, ns, table, source, target, status, kind):
    rest.create_view(admin, f"{ns}.v")
    body = rest.renaming(f"{ns}.{source}", f"{ns}.{target}")
    assert error_type(admin.post(f"{ROOT}/tables/rename", body, status=status)) == kind


@pytest.mark.parametrize("query", ["", "?purgeRequested=false", "?purgeRequested=False"])
def test_drop_leaves_the_files(admin, table, query):
    table.append(1)
    files = metadata.files_under(table.folder)
    admin.delete(table.path + query, status=204)
    admin.get(table.path, status=404)
    assert metadata.files_under(table.folder) == files


@pytest.mark.parametrize("true", ["true", "True"])
def test_purge_removes_the_files(admin, table, true):
    table.append(1)
    admin.delete(f"{table.path}?purgeRequested={true}", status=204)
    assert metadata.files_under(table.folder) == set()


def test_unregistered_table_takes_no_commits_and_can_be_registered_again(admin, ns, table):
    table.append(1)
    last = admin.post(f"{table.path}/unregister")
    assert last["metadata"] == table.metadata
    table.commit(rest.set_properties({"a": "1"}), status=404)
    register(admin, f"{ns}.u", last["metadata-location"])
    again = RestTable(admin, f"{ns}.u")
    again.append(2)
    assert again.ids() == [1, 2]


def test_register_replaces_a_table_only_when_told_to_overwrite(admin, table):
    table.append(1)
    earlier = table.load()["metadata-location"]
    table.append(2)
    assert error_type(register(admin, table.name, earlier, 409)) == "AlreadyExistsException"
    register(admin, table.name, earlier, overwrite=True)
    assert table.ids() == [1]


def test_register_of_what_is_not_metadata_is_a_client_error(admin, ns, tmp_path):
    (tmp_path / "junk.metadata.json").write_text("{}")
    for name in ("absent", "junk"):
        error_type(register(admin, f"{ns}.t", tmp_path / f"{name}.metadata.json", (400, 404)))


def test_current_snapshot_id_of_minus_one_means_none(admin, ns, tarn):
    crafted = CraftedTable(tarn, rest.FIELDS)
    crafted.metadata["current-snapshot-id"] = -1
    register(admin, f"{ns}.t", crafted.write_metadata())
    table = RestTable(admin, f"{ns}.t")
    table.append(1)
    assert table.ids() == [1]


def test_table_registered_read_only_refuses_commits(admin, ns, tarn):
    location = CraftedTable(tarn, rest.FIELDS).write_metadata()
    admin.post(f"/api/v1/datasets/{ns}.t/register", {"Location": str(location)})
    reply = RestTable(admin, f"{ns}.t").commit(rest.set_properties({"a": "1"}), status=403)
    assert "read-only" in reply["error"]["message"]


def test_metrics_reports_are_kept_across_a_restart(serve, db):
    server = serve()
    table = RestTable.create(server.admin, "db.t")
    report = rest.commit_report("db.t")
    server.admin.post(f"{table.path}/metrics", report, status=204)
    server.admin.post(f"{table.path}/metrics", {"metrics": {}}, status=400)
    server.stop()
    admin = serve().admin
    for dataset in ("db.t", table.metadata["table-uuid"]):
        (kept,) = admin.get(f"/api/v1/datasets/{dataset}/reports")["Reports"]
        assert (kept["Principal"], kept["Report"]) == ("admin", report)
