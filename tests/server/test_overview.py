"""The routes behind the console, and the serving of its files."""

import re

import pytest

from harness import crafted, metadata
from harness.server import wait_until
from harness.upkeep import data_paths

PICKY = "ALTER TABLE {} SET TBLPROPERTIES ('optimize_rewrite_data_file_threshold' = '10');"
BOTH_FORMATS = pytest.mark.parametrize("kind", ["iceberg", "delta"])


def overview(caller, query=""):
    """Once it has every table."""
    path = f"/api/v1/overview?{query}"
    wait_until(lambda: caller.get(path)["Pending"] == 0, 300)
    return caller.get(path)


def names(caller, query=""):
    return [table["Name"] for table in overview(caller, query)["Tables"]]


def test_tables_are_ranked_searched_and_shown_only_to_their_readers(db, serve):
    db.sql("""CREATE DATABASE hr WITH DBPROPERTIES ('tarn.owner' = 'People');
        CREATE TABLE hr.pay TBLPROPERTIES ('tarn.sensitivity' = 'pii') AS FROM range(5000);
        CREATE TABLE db.a AS SELECT 1 AS id; CREATE TABLE db.broken AS SELECT 1 AS id;
        CREATE TABLE db.small (id int) USING delta;""")
    db.sql("INSERT INTO db.small VALUES (1);" * 6)
    metadata.location(db, "db.broken").write_text("{")
    server = serve("--no-maintenance")
    admin = server.admin
    assert names(admin) == ["db.broken", "db.small", "db.a", "hr.pay"]
    assert names(admin, "sort=bytes&limit=1") == ["hr.pay"]
    assert names(admin, "sort=freshness") == ["hr.pay", "db.a", "db.small", "db.broken"]
    assert names(admin, "sort=name&offset=1&limit=2") == ["db.broken", "db.small"]
    for query in ("search=PAY", "search=peop", "search=pii", "owner=people", "namespace=hr"):
        assert names(admin, query) == ["hr.pay"]
    reply = overview(admin, "sensitivity=pii")
    size = data_paths(db, "hr.pay")[0].stat().st_size
    assert (reply["Totals"]["Bytes"], reply["Totals"]["Tiers"][0]["Bytes"]) == (size, size)
    assert reply["Totals"]["MonthlyCost"] == pytest.approx(size / 2**30 * 0.023)
    assert [(each["Name"], each["NeedAttention"]) for each in reply["Namespaces"]] == [
        ("db", 2),
        ("hr", 0),
    ]
    theirs = overview(server.principal("SELECT ON TABLE db.a", "INSERT ON NAMESPACE hr"))
    assert (theirs["Total"], theirs["Owners"], len(theirs["Namespaces"])) == (1, [], 1)
    for query in ("sort=size", "offset=-1", "limit=0"):
        admin.get(f"/api/v1/overview?{query}", status=400)

    db.sql("DROP TABLE db.a")
    admin.catalog().update_namespace_properties("hr", updates={"tarn.owner": "Payroll"})
    wait_until(lambda: overview(admin)["Owners"] == ["Payroll"])
    assert "db.a" not in names(admin)


@pytest.mark.parametrize(
    ("check", "script"),
    [
        ("small-files", "INSERT INTO {} VALUES (1);" * 6),
        ("deletes", "INSERT INTO {0} FROM range(9); DELETE FROM {0} WHERE id = 1"),
        ("small-files", PICKY + "INSERT INTO {} VALUES (1);" * 6),
        ("paused", ""),
    ],
)
def test_the_action_of_a_finding_clears_it(db, serve, check, script):
    name = 'db."a/b <c>"'
    db.sql(f"CREATE TABLE {name} (id int);" + script.replace("{}", "{0}").format(name))
    if check == "paused":
        db.run("maintenance", "pause", name)
    admin = serve("--no-maintenance").admin
    path = '/api/v1/datasets/db."a%2Fb <c>"/health'
    (finding,) = admin.get(path)["Findings"]
    assert finding["Check"] == check and overview(admin)["Totals"]["NeedAttention"] == 1
    action = finding["Action"]
    if action["HasDryRun"]:
        admin.post("/api/v1" + action["Path"], action["Body"] | {"DryRun": True})
        assert admin.get(path)["Findings"] == [finding]
    admin.post("/api/v1" + action["Path"], action["Body"])
    assert admin.get(path)["Findings"] == []
    wait_until(lambda: overview(admin)["Totals"]["NeedAttention"] == 0)


def test_2000_tables_come_in_pages_and_no_data_file_is_opened(db, serve):
    db.sql("".join(f"CREATE TABLE db.t{n:04} AS SELECT {n} AS id;" for n in range(2000)))
    for path in db.warehouse.rglob("*.parquet"):
        path.unlink()
    reply = overview(serve("--no-maintenance").admin, "sort=name&offset=1990&limit=50")
    assert [table["Name"] for table in reply["Tables"]] == [f"db.t{n}" for n in range(1990, 2000)]
    totals = reply["Totals"]
    assert (reply["Total"], totals["DataFiles"], totals["NeedAttention"]) == (2000, 2000, 0)


def test_100000_files_come_in_pages_though_none_of_them_exists(db, serve):
    fields = crafted.columns(id="long", part="int")
    table = crafted.CraftedTable(db, fields, [crafted.partition_field(2, "identity", "part")])
    model = table.data([(1, 0)], [0])
    sizes = [1000 + 2000 * n for n in range(100_000)]
    table.commit(
        *(
            model
            | {"file_path": f"{table.location}/data/{n:06}.parquet", "file_size_in_bytes": size}
            | {"partition": {"part": n % 1000}}
            for n, size in enumerate(reversed(sizes))
        )
    )
    table.register()
    admin = serve("--no-maintenance").admin

    def get(path):
        return admin.get(f"/api/v1/datasets/db.t/{path}")

    page = get("data-files?offset=99998")
    assert (page["Total"], [file["Bytes"] for file in page["Files"]]) == (100_000, sizes[-2:])
    page = get("data-files?partition=part%3D7&sort=path&limit=2")
    assert page["Total"] == 100
    assert [file["Path"][-14:] for file in page["Files"]] == ["000007.parquet", "001007.parquet"]
    page = get("partitions?offset=9&limit=2")
    assert (page["Total"], page["Fields"]) == (1000, ["part"])
    assert [(each["Values"], each["Files"]) for each in page["Partitions"]] == [
        (["9"], 100),
        (["10"], 100),
    ]
    assert get("partitions?sort=bytes&limit=1")["Partitions"][0]["Name"] == "part=0"
    layout = get("layout")
    for bar in layout["Histogram"]:
        inside = [size for size in sizes if bar["From"] <= size < (bar["To"] or 2**63)]
        assert (bar["Files"], bar["Bytes"]) == (len(inside), sum(inside))
    assert sum(bar["Files"] for bar in layout["Histogram"]) == 100_000
    assert get("health")["SmallFiles"] == sum(size < layout["SmallBelow"] for size in sizes)
    assert overview(admin)["Tables"][0]["Bytes"] == sum(sizes)


def test_snapshots_show_branches_tags_and_what_a_rollback_left(admin, ns):
    admin.sql(f"""CREATE TABLE {ns}.t AS SELECT 1 AS id; ALTER TABLE {ns}.t CREATE TAG one;
        ALTER TABLE {ns}.t CREATE BRANCH b; INSERT INTO {ns}."t@b" VALUES (2);
        INSERT INTO {ns}.t VALUES (3); RESTORE TABLE {ns}.t TO VERSION AS OF 'one'""")
    stored = admin.catalog().load_table(f"{ns}.t")
    ids = [str(snapshot.snapshot_id) for snapshot in stored.snapshots()]
    reply = admin.get(f"/api/v1/datasets/{ns}.t/snapshots")
    assert [
        (s["Id"], s["ParentId"], s["IsOnMain"], s["IsCurrent"]) for s in reply["Snapshots"]
    ] == [
        (ids[2], ids[0], False, False),
        (ids[1], ids[0], False, False),
        (ids[0], None, True, True),
    ]
    assert {ref["Name"]: (ref["Type"], ref["SnapshotId"]) for ref in reply["Refs"]} == {
        "main": ("branch", ids[0]),
        "one": ("tag", ids[0]),
        "b": ("branch", ids[1]),
    }


@BOTH_FORMATS
def test_schemas_are_compared_by_field_and_not_by_name(admin, ns, kind):
    delta = (
        "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')"
    )
    name, path = f"{ns}.t", f"/api/v1/datasets/{ns}.t/schemas"
    admin.sql(f"""CREATE TABLE {name} (id int NOT NULL, note string, place struct<x: int>)
        USING {kind} {delta * (kind == "delta")}; INSERT INTO {name} (id) VALUES (1)""")
    for change in (
        "RENAME COLUMN id TO n",
        "ALTER COLUMN n TYPE bigint",
        "ALTER COLUMN n DROP NOT NULL",
        "DROP COLUMN note",
        "ADD COLUMN note date",
        "ADD COLUMN place.y double",
    ):
        admin.sql(f"ALTER TABLE {name} {change}")
    versions = admin.get(path)["Schemas"]
    assert [version["IsCurrent"] for version in versions] == [False] * (len(versions) - 1) + [True]
    assert [column["Name"] for column in versions[0]["Columns"]] == ["id", "note", "place"]
    changes = admin.get(f"{path}/diff?from={versions[0]['FirstSnapshotId']}&to=current")["Changes"]
    assert [(c["Kind"], c["Column"], c["Before"], c["After"]) for c in changes] == [
        ("dropped", "note", "string", None),
        ("renamed", "n", "id", "n"),
        ("optional", "n", None, None),
        ("retyped", "n", "int", "bigint"),
        ("added", "place.y", None, "double"),
        ("added", "note", None, "date"),
    ]
    admin.get(f"{path}/diff?from=12345", status=404)
    admin.get(f"{path}/diff?from=yesterday", status=400)


def test_history_is_that_of_the_main_branch_and_a_schema_may_come_back(admin, ns):
    name, path = f"{ns}.t", f"/api/v1/datasets/{ns}.t"
    admin.sql(f"""CREATE TABLE {name} PARTITIONED BY (x) AS SELECT 1 AS x;
        ALTER TABLE {name} ADD COLUMN y int; INSERT INTO {name} VALUES (2, 2);
        ALTER TABLE {name} DROP COLUMN y; ALTER TABLE {name} ADD PARTITION FIELD bucket(1, x);
        INSERT INTO {name} VALUES (3); ALTER TABLE {name} CREATE BRANCH b""")
    written = admin.get(f"{path}/health")["LastWriteTime"]
    admin.sql(f'INSERT INTO {ns}."t@b" VALUES (4)')
    assert admin.get(f"{path}/health")["LastWriteTime"] == written
    versions = admin.get(f"{path}/schemas")["Schemas"]
    assert [(len(v["Columns"]), v["IsCurrent"]) for v in versions] == [(1, 0), (2, 0), (1, 1)]
    partitions = admin.get(f"{path}/partitions")["Partitions"]
    assert [each["Values"] for each in partitions] == [[], [], ["3", "0"]]


def test_grants_of_others_show_only_to_who_manages_the_table(server, admin, ns, table):
    reader = server.principal(f"SELECT ON NAMESPACE {ns}")
    owner = server.principal(f"MANAGE ON TABLE {ns}.t")

    def roles(caller):
        return {grant["Role"] for grant in caller.get(f"/api/v1/datasets/{ns}.t/grants")["Grants"]}

    assert roles(reader) == {reader.name}
    assert roles(owner) == roles(admin) >= {reader.name, owner.name}


def test_the_console_is_built_in_and_may_load_nothing_from_elsewhere(server):
    page = server.anonymous.request("GET", "/")
    assert page.headers["Content-Type"].startswith("text/html")
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert page.headers["Cache-Control"] == "no-store"
    script = server.anonymous.request("GET", "/" + re.search(r'assets/[^"]+\.js', page.text)[0])
    assert script.headers["Content-Type"].startswith("text/javascript")
    assert "immutable" in script.headers["Cache-Control"]
    server.anonymous.get("/assets/absent.js", status=404)
    server.anonymous.get("/", headers={"Host": "other.example"}, status=403)
