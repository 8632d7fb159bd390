"""The REST catalog's configuration, namespaces, names and paging."""

import pyarrow as pa
import pytest

from harness import rest
from harness.rest import ROOT, create_namespace, error_type, namespace_path


def test_config_lists_exactly_the_endpoints_that_are_served(admin):
    config = admin.get(f"{ROOT}/config")
    assert isinstance(config["defaults"], dict) and isinstance(config["overrides"], dict)
    assert config["idempotency-key-lifetime"].startswith("P")
    served = {
        f"{method.upper()} {path.replace(ROOT, '/v1/{prefix}')}"
        for path, item in admin.get("/api/v1/openapi.json")["paths"].items()
        for method in item
        if path.startswith(ROOT) and not path.endswith(("/config", "/tokens"))
    }
    assert {e for e in config["endpoints"] if not e.endswith(("/config", "/tokens"))} == served


def test_namespace_keeps_its_properties(admin, ns):
    expected = {"namespace": [ns, "a"], "properties": {"owner": "é"}}
    assert create_namespace(admin, f"{ns}.a", owner="é") == expected
    assert admin.get(namespace_path(f"{ns}.a")) == expected
    assert admin.get(namespace_path(ns))["properties"] == {}


def test_property_update_reports_what_it_did(admin, ns):
    create_namespace(admin, f"{ns}.a", kept="1", changed="1", removed="1")
    path = namespace_path(f"{ns}.a")
    change = {"updates": {"changed": "2"}, "removals": ["removed", "absent"]}
    reply = admin.post(f"{path}/properties", change)
    assert reply == {"updated": ["changed"], "removed": ["removed"], "missing": ["absent"]}
    assert admin.get(path)["properties"] == {"kept": "1", "changed": "2"}


def test_key_both_updated_and_removed_is_422(admin, ns):
    change = {"updates": {"a": "1"}, "removals": ["a"]}
    error_type(admin.post(f"{namespace_path(ns)}/properties", change, status=422))


def test_namespace_outlives_the_removal_of_its_properties(admin, ns):
    create_namespace(admin, f"{ns}.a", only="1")
    admin.post(f"{namespace_path(f'{ns}.a')}/properties", {"removals": ["only", "exists"]})
    assert admin.get(namespace_path(f"{ns}.a"))["properties"] == {}


def test_listing_gives_one_level(admin, ns):
    for child in ("a", "a.deep", "b"):
        create_namespace(admin, f"{ns}.{child}")

    def under(parent):
        return admin.get(f"{ROOT}/namespaces?parent={parent}")["namespaces"]

    assert under(ns) == [[ns, "a"], [ns, "b"]]
    assert under(f"{ns}%1Fa") == [[ns, "a", "deep"]]
    assert under(f"{ns}%1Fb") == []
    assert [ns] in under("") and all(len(levels) == 1 for levels in under(""))


def test_existing_namespace_is_409_in_any_letter_case(admin, ns):
    for name in (ns, ns.upper()):
        assert error_type(create_namespace(admin, name, status=409)) == "AlreadyExistsException"


@pytest.mark.parametrize("create", [rest.create_table, rest.create_view, create_namespace])
def test_namespace_that_holds_anything_cannot_be_dropped(admin, ns, create):
    create(admin, f"{ns}.x")
    assert error_type(admin.delete(namespace_path(ns), status=409)) == "NamespaceNotEmptyException"


def test_dropped_namespace_is_gone(admin, ns):
    admin.request("HEAD", namespace_path(ns), status=204)
    admin.delete(namespace_path(ns), status=204)
    assert admin.request("HEAD", namespace_path(ns), status=404).content == b""


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "?parent=absent", None),
        ("GET", "/absent", None),
        ("DELETE", "/absent", None),
        ("POST", "/absent/properties", {"updates": {"a": "1"}}),
        ("GET", "/absent/tables", None),
        ("GET", "/absent/views", None),
        ("POST", "/absent/tables", {"name": "t", "schema": rest.SCHEMA}),
        ("POST", "/absent/views", rest.view_request("absent.v")),
    ],
)
def test_missing_namespace_is_404(admin, method, path, body):
    reply = admin.request(method, f"{ROOT}/namespaces{path}", body, 404).json()
    assert (error_type(reply), reply["error"]["code"]) == ("NoSuchNamespaceException", 404)


def test_awkward_names_each_reach_their_own_table_from_pyiceberg(admin, ns):
    names = ["a b", "a+b", "a%20b", "a/b", "a?b#c", "é日本"]
    catalog = admin.catalog()
    for name in names:
        catalog.create_namespace((ns, name))
        rows = pa.table({"name": [name]})
        catalog.create_table((ns, name, name), rows.schema).append(rows)
    assert sorted(catalog.list_namespaces(ns)) == sorted((ns, name) for name in names)
    for name in names:
        assert catalog.list_tables((ns, name)) == [(ns, name, name)]
        assert catalog.load_table((ns, name, name)).scan().to_arrow()["name"].to_pylist() == [name]
        assert admin.column(f'FROM {ns}."{name}"."{name}"') == [name]


def test_plus_in_a_path_is_a_space_as_java_writes_it(admin, ns):
    uuids = {
        n: rest.create_table(admin, f"{ns}.{n}")["metadata"]["table-uuid"] for n in ("a b", "a+b")
    }
    for written, name in {"a+b": "a b", "a%20b": "a b", "a%2Bb": "a+b"}.items():
        loaded = admin.get(f"{namespace_path(ns)}/tables/{written}")
        assert loaded["metadata"]["table-uuid"] == uuids[name]


@pytest.mark.parametrize("levels", [[], [""], ["a.b"], [".."], ["a\0b"], ["a\x1fb"], [7], "a"])
def test_impossible_namespace_is_400(admin, levels):
    error_type(admin.post(f"{ROOT}/namespaces", {"namespace": levels}, status=400))


@pytest.mark.parametrize("name", ["", "a.b", "..", "t$files", "t@main", "a\0b"])
def test_impossible_table_name_is_400(admin, ns, name):
    body = {"name": name, "schema": rest.SCHEMA}
    error_type(admin.post(f"{namespace_path(ns)}/tables", body, status=400))


KINDS = {
    "namespaces": (create_namespace, lambda ns: f"{ROOT}/namespaces?parent={ns}"),
    "tables": (rest.create_table, lambda ns: f"{namespace_path(ns)}/tables"),
    "views": (rest.create_view, lambda ns: f"{namespace_path(ns)}/views"),
}


def page(client, path, token, size=2):
    reply = client.get(path, params={"pageToken": token, "pageSize": size})
    names = [item["name"] for item in reply.get("identifiers", [])]
    return names + [levels[-1] for levels in reply.get("namespaces", [])], reply["next-page-token"]


@pytest.mark.parametrize("kind", KINDS)
def test_pages_hold_each_name_once(admin, ns, kind):
    create, path = KINDS[kind]
    names = ["a", "B", "c d", "e+f", "é"]
    for name in names:
        create(admin, f"{ns}.{name}")
    pages, token = [], ""
    while token is not None:
        listed, token = page(admin, path(ns), token)
        pages.append(listed)
    assert [len(listed) for listed in pages] == [2, 2, 1]
    assert sorted(name for listed in pages for name in listed) == sorted(names)
    everything, token = page(admin, path(ns), None)
    assert (len(everything), token) == (5, None)


def test_drop_between_pages_skips_no_other_table(admin, ns):
    for name in "abcd":
        rest.create_table(admin, f"{ns}.{name}")
    path = f"{namespace_path(ns)}/tables"
    first, token = page(admin, path, "")
    for name in first:
        admin.delete(rest.table_path(f"{ns}.{name}"))
    assert first + page(admin, path, token)[0] == list("abcd")


@pytest.mark.parametrize("size", ["0", "-1", "many"])
def test_impossible_page_size_is_400(admin, size):
    error_type(admin.get(f"{ROOT}/namespaces?pageToken=&pageSize={size}", status=400))
