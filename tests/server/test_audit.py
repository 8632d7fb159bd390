"""The audit trail says who changed what, and when."""

import datetime
import getpass

from harness import rest
from harness.server import unique


def trail(client, query=""):
    """Oldest first."""
    return client.get(f"/api/v1/audit?{query}")["Entries"][::-1]


def actions_of(client):
    entries = trail(client.server.admin, "limit=100")
    return [entry["Action"] for entry in entries if entry["Principal"] == client.name]


def test_sql_changes_are_recorded_with_their_author_maintenance_included(server, admin, ns):
    author = server.principal(f"MANAGE ON NAMESPACE {ns}")
    start = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    author.sql(f"""CREATE TABLE {ns}.t (id int);
        INSERT INTO {ns}.t VALUES (1); INSERT INTO {ns}.t VALUES (2); OPTIMIZE {ns}.t;
        ALTER TABLE {ns}.t ADD COLUMN more int; DROP TABLE {ns}.t PURGE""")
    entries = trail(admin, f"table={ns}.t")
    assert [e["Action"] for e in entries] == ["create-table", *["commit"] * 4, "purge-table"]
    for entry, word in zip(entries[1:], ["append", "append", "replace", "schema"], strict=False):
        assert word in entry["Detail"]
    assert {(e["Principal"], e["Namespace"], e["Table"]) for e in entries} == {
        (author.name, ns, "t")
    }
    times = [start, *(datetime.datetime.fromisoformat(e["Time"]) for e in entries)]
    assert times == sorted(times) and times[-1] <= datetime.datetime.now(datetime.UTC)


def test_every_rest_change_is_recorded(server):
    author, ns = server.principal("MANAGE ON WAREHOUSE"), unique("ns")
    rest.create_namespace(author, ns)
    author.post(f"{rest.namespace_path(ns)}/properties", {"updates": {"a": "1"}})
    table = rest.RestTable.create(author, f"{ns}.t")
    table.append(1)
    location = author.post(f"{table.path}/unregister")["metadata-location"]
    author.post(f"{rest.namespace_path(ns)}/register", {"name": "t", "metadata-location": location})
    author.delete(table.path)
    author.post(f"/api/v1/datasets/{ns}.t/undrop")
    author.post(f"{rest.ROOT}/tables/rename", rest.renaming(f"{ns}.t", f"{ns}.u"))
    author.delete(rest.table_path(f"{ns}.u") + "?purgeRequested=true")
    rest.create_view(author, f"{ns}.v")
    author.post(rest.view_path(f"{ns}.v"), {"updates": [rest.set_properties({"a": "1"})]})
    author.delete(rest.view_path(f"{ns}.v"))
    author.delete(rest.namespace_path(ns))
    assert actions_of(author) == [
        *("create-namespace", "alter-namespace", "create-table", "commit", "unregister-table"),
        *("register-table", "drop-table", "undrop-table", "rename", "purge-table"),
        *("create-view", "commit-view", "drop-view", "drop-namespace"),
    ]


def test_every_change_of_access_is_recorded_without_secrets(server, ns):
    author, name = server.principal("MANAGE ON WAREHOUSE"), unique("job")
    author.post("/api/v1/roles", {"Name": name})
    secrets = [author.post("/api/v1/principals", {"Name": name})["Secret"]]
    secrets.append(author.post(f"/api/v1/principals/{name}/secret")["Secret"])
    author.put(f"/api/v1/roles/{name}/principals/{name}")
    author.sql(f"GRANT SELECT ON NAMESPACE {ns} TO ROLE {name}")
    author.sql(f"REVOKE SELECT ON NAMESPACE {ns} FROM ROLE {name}")
    author.delete(f"/api/v1/roles/{name}/principals/{name}")
    author.delete(f"/api/v1/principals/{name}")
    author.delete(f"/api/v1/roles/{name}")
    assert actions_of(author) == [
        *("create-role", "create-principal", "rotate-secret", "assign-role", "grant", "revoke"),
        *("unassign-role", "delete-principal", "delete-role"),
    ]
    entries = trail(author, "limit=9")
    assert all(name in entry["Detail"] for entry in entries)
    assert not any(secret in str(entries) for secret in secrets)


def test_local_commands_are_recorded_under_the_unix_user(db):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id; INSERT INTO db.t VALUES (2)")
    db.run("optimize", "db.t")
    newest, *older = db.json("audit", "db.t")
    assert list(newest) == ["id", "time", "principal", "action", "namespace", "table", "detail"]
    assert newest["principal"] == f"local:{getpass.getuser()}"
    assert newest["action"] == "commit" and "replace" in newest["detail"]
    assert [entry["action"] for entry in older] == ["commit", "create-table"]
    assert db.json("audit", "--limit", 1) == [newest]


def test_optimize_through_a_server_is_recorded_under_its_caller(server, admin, table):
    table.append(1), table.append(2)
    caller = server.principal(f"MODIFY ON TABLE {table.name}")
    caller.tarn.run("optimize", table.name)
    newest = trail(admin, f"table={table.name}")[-1]
    assert newest["Principal"] == caller.name and "replace" in newest["Detail"]


def test_reads_failures_and_rollbacks_leave_no_entry(admin, table):
    before = trail(admin, "limit=1")
    admin.sql(f"FROM {table.name}; BEGIN; INSERT INTO {table.name} VALUES (1, 'a'); ROLLBACK")
    stale = rest.requirement("assert-current-schema-id", current_schema_id=7)
    table.commit(rest.set_properties({"a": "1"}), requirements=[stale], status=409)
    rest.create_table(admin, table.name, status=409)
    assert trail(admin, "limit=1") == before


def test_caller_sees_only_entries_on_what_it_manages(server, admin, ns, table):
    manager = server.principal(f"MANAGE ON TABLE {table.name}", f"MODIFY ON NAMESPACE {ns}")
    for number in range(5):
        rest.create_table(admin, f"{ns}.t{number}")
    entries = trail(manager, "limit=2")
    assert [(e["Action"], e["Table"]) for e in entries] == [("create-table", "t"), ("grant", "t")]


def test_pages_go_back_in_time_without_gaps(admin, table):
    for number in range(6):
        table.commit(rest.set_properties({"n": str(number)}))
    seen, before = [], ""
    while page := trail(admin, f"table={table.name}&limit=3{before}"):
        seen, before = page + seen, f"&before={page[0]['Id']}"
    assert len(seen) == 7 and seen == trail(admin, f"table={table.name}")
