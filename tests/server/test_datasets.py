"""Datasets and templates through the API. PyIceberg and delta-rs say what was made."""

from pathlib import Path

import pytest
from deltalake import DeltaTable

from harness.server import unique

DATASETS, TEMPLATES = "/api/v1/datasets", "/api/v1/templates"


def columns(**types):
    return [{"Name": name, "Type": kind} for name, kind in types.items()]


def partition(column, transformation=None, number=None):
    return {"ColumnName": column, "Transformation": transformation, "TransformationInput": number}


def problems(reply):
    return {each["Field"]: each["Message"] for each in reply["Error"]["Problems"]}


def retention(caller, name):
    return caller.get(f"{DATASETS}/{name}/optimizers?type=retention")["Configuration"]


@pytest.fixture
def orders(admin, ns):
    """The path of a dataset with one row."""
    body = {"Columns": columns(id="int", note="string"), "Properties": {"a": "1", "b": "2"}}
    admin.post(DATASETS, {"Name": f"{ns}.t", "Owner": "sales", **body})
    admin.sql(f"INSERT INTO {ns}.t VALUES (1, 'x')")
    return f"{DATASETS}/{ns}.t"


def test_a_payload_becomes_a_table_with_its_settings(admin):
    name = f"{unique('ns')}.inner.orders"
    body = {
        "Name": name,
        "Columns": [
            {"Name": "id", "Type": "bigint", "Required": True, "Comment": "the key"},
            *columns(at="timestamptz", region="string", ship="struct<city: string>"),
        ],
        "Partitions": [
            partition("at", "Day"),
            partition("id", "Bucket", 16),
            partition("ship.city", "truncate", 2),
            partition("region", "None"),
        ],
        "Properties": {"write_compression": "snappy", "commit.retry.num-retries": 7},
        "Owner": "sales",
        "Sensitivity": "high",
        "Optimizers": [
            {"Type": "retention", "Configuration": {"SnapshotRetentionDays": 0.5}},
            {"Type": "compaction", "Enabled": False},
        ],
    }
    created = admin.post(DATASETS, body, status=201)
    table = admin.catalog().load_table(name)
    assert [str(field.transform) for field in table.spec().fields] == [
        *("day", "bucket[16]", "truncate[2]", "identity")
    ]
    assert (table.schema().fields[0].required, table.schema().fields[0].doc) == (True, "the key")
    assert table.properties.items() >= {
        ("write.parquet.compression-codec", "snappy"),
        ("commit.retry.num-retries", "7"),
        ("tarn.owner", "sales"),
        ("tarn.sensitivity", "high"),
    }
    assert retention(admin, name)["SnapshotRetentionDays"] == 0.5
    assert not admin.get(f"{DATASETS}/{name}/optimizers?type=compaction")["Enabled"]
    assert created["Id"] == str(table.metadata.table_uuid)
    assert created["Partitions"][1] == partition("id", "Bucket", 16)
    assert admin.get(f"{DATASETS}/{created['Id']}") == created
    assert admin.put(f"{DATASETS}/{name}", created) == created
    assert admin.catalog().load_table(name).metadata_location == table.metadata_location
    admin.post(DATASETS, body, status=409)


def test_a_delta_dataset(admin, ns):
    body = {"Columns": columns(id="bigint", day="date"), "Partitions": [partition("day")]}
    created = admin.post(DATASETS, {"Name": f"{ns}.t", "Format": "delta", **body})
    assert DeltaTable(created["Location"]).metadata().partition_columns == ["day"]
    assert admin.put(f"{DATASETS}/{ns}.t", created) == created
    assert DeltaTable(created["Location"]).version() == 0


def test_validation_reports_every_problem_at_once_by_field(admin, ns):
    body = {
        "Name": f"{ns}.a$b",
        "Columns": [
            *columns(id="bigint", at="tiemstamp", note="string", ID="int", _pos="int"),
            {"Type": "int", "Required": "maybe"},
            *columns(exact="timestamp_ns"),
        ],
        "Partitions": [
            partition("id", "Bucket"),
            partition("note", "Truncate", 0),
            partition("note", "Day"),
            partition("nte"),
            partition("id", "Week"),
            partition("id", "None", 4),
            partition("at", "Day"),
        ],
        "Properties": {"write_compression": "rar", "tarn.teiring": "off", "tarn.progress.x": ""},
        "Optimizers": [
            {"Type": "retention", "Configuration": {"SnapshotsToRetain": 0, "Days": 1}},
            {"Type": "vacuum"},
        ],
        "Onwer": "sales",
        "Sensitivity": ["high"],
    }
    found = problems(admin.post(DATASETS, body, status=400))
    expected = {
        "Name": "cannot name a table",
        "Onwer": "did you mean Owner?",
        "Sensitivity": "a single value",
        "Columns[1].Type": "tiemstamp",
        "Columns[3].Name": "another column",
        "Columns[4]": "hidden column",
        "Columns[5].Name": "missing",
        "Columns[5].Required": "true or false",
        "Columns[6]": "format version 3",
        "Partitions[0].TransformationInput": "Bucket needs a positive",
        "Partitions[1].TransformationInput": "positive whole number, not 0",
        "Partitions[2].Transformation": "cannot apply day",
        "Partitions[3].ColumnName": "note",
        "Partitions[4].Transformation": "cannot be Week",
        "Partitions[5].TransformationInput": "only Bucket and Truncate",
        "Properties.write_compression": "zstd",
        "Properties.tarn.teiring": "tarn.tiering",
        "Properties.tarn.progress.x": "Tarn sets this",
        "Optimizers[0].Configuration.SnapshotsToRetain": "from 1 up",
        "Optimizers[0].Configuration.Days": "no field Days",
        "Optimizers[1].Type": "vacuum",
    }
    assert found.keys() == expected.keys()
    assert {field: found[field] for field in found if expected[field] not in found[field]} == {}
    assert admin.get(f"{DATASETS}?namespace={ns}")["Datasets"] == []


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ({}, ["Columns"]),
        ({"Columns": "id"}, ["Columns"]),
        ({"Columns": [1]}, ["Columns[0]", "Columns[0].Name", "Columns[0].Type"]),
        ({"Template": "evnts", "Partitions": [partition("at")]}, ["Template"]),
        ({"Template": "events", "Location": "/tmp/x"}, ["Location"]),
        ({"Template": "events", "ClusterBy": ["nope"]}, ["ClusterBy"]),
        ({"Template": "events", "Format": "delta"}, ["Template.Partitions[0].Transformation"]),
        ({"Format": "delta", "Columns": columns(a="time", b="int")}, ["Columns[0]"]),
        (
            {
                "Template": "logs",
                "Optimizers": {"compaction": {"Configuration": {"Columns": ["x"]}}},
            },
            ["Optimizers"],
        ),
    ],
)
def test_each_problem_is_named_once(admin, ns, body, fields):
    assert list(problems(admin.post(DATASETS, {"Name": f"{ns}.t", **body}, status=400))) == fields


def test_each_built_in_template_makes_a_dataset(admin, ns):
    shipped = [each for each in admin.get(TEMPLATES)["Templates"] if each["BuiltIn"]]
    assert [each["Name"] for each in shipped] == ["dimension", "events", "logs", "metrics"]
    for template in shipped:
        name = template["Name"]
        created = admin.post(DATASETS, {"Name": f"{ns}.{name}", "Template": name})
        for field in ("Columns", "Partitions", "ClusterBy", "Optimizers"):
            assert created[field] == template[field]
        admin.put(f"{TEMPLATES}/{name}", {}, status=400)
        admin.delete(f"{TEMPLATES}/{name}", status=400)


def test_a_payload_adds_to_a_stored_template_and_overrides_it(server, admin, ns):
    template = {
        "Name": (name := unique("template")),
        "Columns": columns(id="int", at="date"),
        "Partitions": [partition("at", "Month")],
        "Owner": "platform",
        "Sensitivity": "low",
        "Optimizers": {"retention": {"Configuration": {"SnapshotsToRetain": 3}}},
    }
    admin.post(TEMPLATES, template, status=201)
    admin.post(TEMPLATES, template, status=409)
    team = server.principal(f"MODIFY ON NAMESPACE {ns}")
    own = {"Columns": columns(note="string", id="bigint"), "Owner": "team"}
    created = team.post(DATASETS, {"Name": f"{ns}.t", "Template": name, **own})
    assert [(each["Name"], each["Type"]) for each in created["Columns"]] == [
        *(("id", "bigint"), ("at", "date"), ("note", "string"))
    ]
    assert (created["Owner"], created["Sensitivity"]) == ("team", "low")
    assert retention(team, f"{ns}.t")["SnapshotsToRetain"] == 3

    wrong = template | {"Partitions": [partition("id", "Day")], "Template": "events"}
    assert "Template" in problems(admin.put(f"{TEMPLATES}/{name}", wrong, status=400))
    del wrong["Template"]
    reply = admin.put(f"{TEMPLATES}/{name}", wrong, status=400)
    assert list(problems(reply)) == ["Partitions[0].Transformation"]
    admin.delete(f"{TEMPLATES}/{name}")
    admin.get(f"{TEMPLATES}/{name}", status=404)
    assert team.get(f"{DATASETS}/{ns}.t") == created


def test_a_change_keeps_what_it_omits_and_null_resets(admin, ns, orders):
    change = {
        "Columns": columns(id="bigint", note="string", at="date"),
        "Partitions": [partition("at", "Year")],
        "Properties": {"a": None, "c": "3"},
    }
    changed = admin.put(orders, change)
    assert {key: changed["Properties"].get(key) for key in "abc"} == {"a": None, "b": "2", "c": "3"}
    assert changed["Owner"] == "sales"
    assert admin.put(orders, {"Owner": None})["Owner"] is None
    rows = admin.catalog().load_table(f"{ns}.t").scan().to_arrow().to_pylist()
    assert rows == [{"id": 1, "note": "x", "at": None}]


def test_a_change_destroys_nothing_unasked_and_is_all_or_nothing(server, admin, ns, orders):
    before = admin.get(orders)
    wrong = {"Columns": columns(id="string", note="string", more="int"), "Name": "other.t"}
    assert list(problems(admin.put(orders, wrong, status=400))) == ["Name", "Columns[0].Type"]
    fewer = {"Columns": columns(id="int"), "Owner": "other"}
    assert "drop column note" in admin.put(orders, fewer, status=400)["Error"]["Message"]
    editor = server.principal(f"MODIFY ON NAMESPACE {ns}")
    editor.put(orders, {"Owner": "me", "Optimizers": {"retention": {"Enabled": False}}}, status=403)
    assert admin.get(orders) == before
    assert len(admin.put(f"{orders}?allow-destroy=true", fewer)["Columns"]) == 1


def test_listing_pages_filters_and_hides(server, admin, ns):
    admin.post(f"/iceberg/v1/namespaces/{ns}/properties", {"updates": {"tarn.owner": "shop"}})
    for name, owner in (("a", None), ("b", "other"), ("c", None), ("d", None)):
        admin.post(DATASETS, {"Name": f"{ns}.{name}", "Template": "events", "Owner": owner})

    def names(caller, query=""):
        page = caller.get(f"{DATASETS}?namespace={ns}&{query}")
        return "".join(each["Name"][-1] for each in page["Datasets"]), page["NextAfter"]

    assert names(admin, "owner=shop&limit=2") == ("ac", f"{ns}.c")
    assert names(admin, f"owner=shop&limit=2&after={ns}.c") == ("d", None)
    assert names(server.principal(f"SELECT ON TABLE {ns}.b")) == ("b", None)


def test_delete_keeps_the_files_unless_it_purges(admin, ns, orders):
    folder = Path(admin.get(orders)["Location"])
    admin.post(f"{orders}/files?name=a.csv", data=b"id\n2")
    admin.delete(orders)
    admin.get(orders, status=404)
    admin.post(f"{orders}/undrop")
    assert admin.column(f"SELECT id FROM {ns}.t") == [1]
    assert len(admin.get(f"{orders}/files")["Files"]) == 1
    admin.delete(f"{orders}?purge=yes", status=400)
    admin.delete(f"{orders}?purge=true")
    assert not any(path.is_file() for path in folder.rglob("*"))


def test_a_sensitivity_that_is_given_outlasts_the_namespaces(admin, ns):
    admin.catalog().update_namespace_properties(ns, updates={"tarn.sensitivity": "pii"})
    admin.sql(f"CREATE TABLE {ns}.given (x int); CREATE TABLE {ns}.echoed (x int)")
    given, echoed = (f"/api/v1/datasets/{ns}.{name}" for name in ("given", "echoed"))
    admin.put(given, {"Sensitivity": "pii"})
    admin.put(echoed, admin.get(echoed))
    admin.catalog().update_namespace_properties(ns, updates={"tarn.sensitivity": "low"})
    assert [admin.get(path)["Sensitivity"] for path in (given, echoed)] == ["pii", "low"]
