"""Views through REST, and the same views in SQL."""

import uuid

import pytest

from harness import rest
from harness.crafted import columns, struct
from harness.rest import ROOT, create_view, error_type, update, view_path

LATEST = update("set-current-view-version", view_version_id=-1)


@pytest.fixture
def view(admin, ns):
    create_view(admin, f"{ns}.v")
    return f"{ns}.v"


def commit(client, view, *updates, requirements=(), status=200):
    body = {"requirements": list(requirements), "updates": list(updates)}
    return client.post(view_path(view), body, status=status)


def test_view_made_through_rest_is_queried_in_its_default_namespace(admin, ns, table):
    table.append(1, 2)
    created = create_view(admin, f"{ns}.v", "SELECT id, name FROM t WHERE id > 1")
    assert admin.get(view_path(f"{ns}.v"))["metadata"] == created["metadata"]
    view = created["metadata"]
    assert (view["format-version"], view["current-version-id"]) == (1, 1)
    assert [entry["version-id"] for entry in view["version-log"]] == [1]
    assert admin.sql(f"FROM {ns}.v") == [[2, "row 2"]]


def test_view_made_in_sql_is_served_and_listed_apart_from_tables(admin, ns, table):
    admin.sql(f"CREATE VIEW {ns}.v AS SELECT 42 AS answer")
    (version,) = admin.get(view_path(f"{ns}.v"))["metadata"]["versions"]
    assert "42" in version["representations"][0]["sql"]
    catalog = admin.catalog()
    assert (catalog.list_views(ns), catalog.list_tables(ns)) == ([(ns, "v")], [(ns, "t")])


def test_new_version_with_a_new_schema_replaces_the_view_and_can_be_undone(admin, ns, view):
    version = rest.view_version("SELECT 2 AS two", ns, version_id=2, schema_id=-1)
    metadata = commit(
        admin,
        view,
        update("add-schema", schema=struct(*columns(two="int"))),
        update("add-view-version", view_version=version),
        LATEST,
    )["metadata"]
    assert [(v["version-id"], v["schema-id"]) for v in metadata["versions"]] == [(1, 0), (2, 1)]
    assert admin.sql(f"FROM {view}") == [[2]]
    undone = commit(admin, view, update("set-current-view-version", view_version_id=1))
    assert [entry["version-id"] for entry in undone["metadata"]["version-log"]] == [1, 2, 1]
    assert admin.sql(f"FROM {view}") == [[1, "a"]]


def test_version_with_a_taken_id_gets_the_next_one(admin, ns, view):
    version = rest.view_version("SELECT 2 AS id, 'b' AS name", ns, version_id=1)
    metadata = commit(admin, view, update("add-view-version", view_version=version), LATEST)[
        "metadata"
    ]
    assert (metadata["current-version-id"], len(metadata["versions"])) == (2, 2)


def test_properties_and_location_change(admin, view, tmp_path):
    metadata = commit(
        admin,
        view,
        rest.set_properties({"a": "1", "b": "2"}),
        update("remove-properties", removals=["a"]),
        update("set-location", location=str(tmp_path)),
        update("upgrade-format-version", format_version=1),
    )["metadata"]
    assert (metadata["properties"], metadata["location"]) == ({"b": "2"}, str(tmp_path))


def test_assert_view_uuid_is_409_on_another_view(admin, view):
    own = admin.get(view_path(view))["metadata"]["view-uuid"]
    for value, status in ((str(uuid.uuid4()), 409), (own, 200)):
        required = [rest.requirement("assert-view-uuid", uuid=value)]
        commit(admin, view, rest.set_properties({"a": "1"}), requirements=required, status=status)


@pytest.mark.parametrize(
    "impossible",
    [
        update("set-current-view-version", view_version_id=7),
        LATEST,
        update("add-view-version", view_version=rest.view_version("SELECT 1", "db", 2, 7)),
        update("assign-uuid", uuid="00000000-0000-4000-8000-000000000000"),
        update("upgrade-format-version", format_version=2),
        update("set-default-spec", spec_id=0),
    ],
    ids=lambda impossible: impossible["action"],
)
def test_impossible_update_is_400(admin, view, impossible):
    before = admin.get(view_path(view))
    error_type(commit(admin, view, impossible, status=400))
    assert admin.get(view_path(view)) == before


def test_view_is_renamed_dropped_and_registered(admin, ns, view):
    admin.post(f"{ROOT}/views/rename", rest.renaming(view, f"{ns}.u"), status=204)
    location = admin.get(view_path(f"{ns}.u"))["metadata-location"]
    admin.delete(view_path(f"{ns}.u"), status=204)
    assert admin.get(f"{rest.namespace_path(ns)}/views")["identifiers"] == []
    body = {"name": "w", "metadata-location": location}
    admin.post(f"{rest.namespace_path(ns)}/register-view", body)
    admin.post(f"{rest.namespace_path(ns)}/register-view", body, status=409)
    assert admin.sql(f"FROM {ns}.w") == [[1, "a"]]


def test_view_cannot_take_the_name_of_a_table_or_view(admin, table, view):
    for name in (table.name, view):
        assert error_type(create_view(admin, name, status=409)) == "AlreadyExistsException"
    admin.post(f"{ROOT}/views/rename", rest.renaming(view, table.name), status=409)


@pytest.mark.parametrize("name", ["absent", "t"])
def test_what_is_not_a_view_is_404(admin, ns, table, name):
    name = f"{ns}.{name}"
    admin.request("HEAD", view_path(name), status=404)
    replies = [
        admin.get(view_path(name), status=404),
        admin.delete(view_path(name), status=404),
        commit(admin, name, rest.set_properties({"a": "1"}), status=404),
        admin.post(f"{ROOT}/views/rename", rest.renaming(name, f"{ns}.u"), status=404),
    ]
    assert set(map(error_type, replies)) == {"NoSuchViewException"}
