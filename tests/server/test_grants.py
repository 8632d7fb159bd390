"""GRANT and REVOKE, and what becomes of a grant when its object changes."""

import pytest

from harness import metadata, rest


def may_load(client, name):
    return client.request("GET", rest.table_path(name), status=(200, 403)).ok


def test_grant_and_revoke_apply_to_a_token_that_is_already_out(server, admin, table):
    caller = server.principal()
    assert not may_load(caller, table.name)
    admin.sql(f"GRANT SELECT ON TABLE {table.name} TO ROLE {caller.name}")
    assert may_load(caller, table.name)
    admin.sql(f"REVOKE SELECT ON TABLE {table.name} FROM ROLE {caller.name}")
    assert not may_load(caller, table.name)


def test_grant_made_by_another_process_applies_at_the_next_request(server, table):
    caller = server.principal()
    assert not may_load(caller, table.name)
    server.tarn.sql(f"GRANT SELECT ON TABLE {table.name} TO ROLE {caller.name}")
    assert may_load(caller, table.name)
    server.tarn.run("role", "unassign", caller.name, caller.name)
    assert not may_load(caller, table.name)


def test_revoke_reaches_an_open_session_and_its_prepared_work(server, admin, table):
    caller = server.principal(f"MODIFY ON TABLE {table.name}")
    session = {"Session": caller.post("/api/v1/sql/sessions")["Id"]}
    caller.sql(f"BEGIN; INSERT INTO {table.name} VALUES (1, 'a'); FROM {table.name}", **session)
    admin.sql(f"REVOKE MODIFY ON TABLE {table.name} FROM ROLE {caller.name}")
    caller.sql_fails(f"FROM {table.name}", 403, **session)
    caller.sql_fails("COMMIT", 403, **session)
    caller.delete(f"/api/v1/sql/sessions/{session['Session']}")
    assert table.ids() == []


def test_revoke_takes_only_the_privileges_that_it_names(server, admin, ns, table):
    caller = server.principal(f"SELECT, INSERT ON TABLE {table.name}")
    admin.sql(f"REVOKE INSERT ON TABLE {table.name} FROM ROLE {caller.name}")
    grants = [{"Privilege": "SELECT", "Namespace": ns, "Table": "t"}]
    me = {"Name": caller.name, "Roles": [caller.name], "Grants": grants}
    assert caller.get("/api/v1/whoami") == me


def test_grant_on_a_namespace_reaches_later_and_nested_tables(server, admin, ns):
    caller = server.principal(f"SELECT ON NAMESPACE {ns}")
    rest.create_namespace(admin, f"{ns}.a")
    rest.create_table(admin, f"{ns}.a.t")
    assert may_load(caller, f"{ns}.a.t")


def test_grant_on_a_nested_namespace_shows_its_parent_but_not_what_that_holds(server, ns, table):
    for child in ("a", "b"):
        rest.create_namespace(server.admin, f"{ns}.{child}")
    caller = server.principal(f"SELECT ON NAMESPACE {ns}.a")
    assert caller.get(f"{rest.ROOT}/namespaces")["namespaces"] == [[ns]]
    assert caller.get(f"{rest.ROOT}/namespaces?parent={ns}")["namespaces"] == [[ns, "a"]]
    assert caller.get(f"{rest.namespace_path(ns)}/tables")["identifiers"] == []
    assert not may_load(caller, table.name)


def test_grant_on_a_table_does_not_reach_a_namespace_of_the_same_name(server, admin, table):
    rest.create_namespace(admin, table.name)
    rest.create_table(admin, f"{table.name}.inner")
    assert not may_load(server.principal(f"MANAGE ON TABLE {table.name}"), f"{table.name}.inner")
    assert not may_load(server.principal(f"MANAGE ON NAMESPACE {table.name}"), table.name)


def test_grant_matches_names_in_any_letter_case(server, table):
    caller = server.principal(f"SELECT ON TABLE {table.name.upper()}")
    assert may_load(caller, table.name) and may_load(caller, table.name.title())


def test_grant_follows_a_rename(server, admin, ns, table):
    caller = server.principal(f"SELECT ON TABLE {table.name}")
    admin.sql(f"ALTER TABLE {table.name} RENAME TO {ns}.u; CREATE TABLE {table.name} (id int)")
    assert may_load(caller, f"{ns}.u") and not may_load(caller, table.name)


@pytest.mark.parametrize("drop", ["DROP TABLE {0}.t", "DROP DATABASE {0} CASCADE"])
def test_grant_ends_with_its_object(server, admin, ns, table, drop):
    target = f"TABLE {table.name}" if "TABLE" in drop else f"NAMESPACE {ns}"
    caller = server.principal(f"SELECT ON {target}")
    admin.sql(f"{drop.format(ns)}; CREATE DATABASE IF NOT EXISTS {ns}")
    rest.create_table(admin, table.name)
    assert not may_load(caller, table.name)


def test_principal_holds_the_grants_of_all_its_roles(server, admin, table):
    caller, reader = server.principal(), server.principal(f"SELECT ON TABLE {table.name}")
    admin.put(f"/api/v1/roles/{reader.name}/principals/{caller.name}")
    assert may_load(caller, table.name)
    admin.delete(f"/api/v1/roles/{reader.name}")
    assert not may_load(caller, table.name)


def test_role_made_again_under_an_old_name_has_no_grants_or_members(server, admin, table):
    caller = server.principal(f"SELECT ON TABLE {table.name}")
    admin.delete(f"/api/v1/roles/{caller.name}")
    admin.post("/api/v1/roles", {"Name": caller.name})
    assert caller.get("/api/v1/whoami")["Roles"] == []
    assert {"Name": caller.name, "Grants": []} in admin.get("/api/v1/roles")["Roles"]


def test_show_grants_lists_those_that_the_caller_holds_or_manages(server, admin, ns, table):
    rest.create_table(admin, f"{ns}.other")
    manager = server.principal(f"MANAGE ON TABLE {table.name}")
    reader = server.principal(f"SELECT ON TABLE {table.name}", f"INSERT ON TABLE {ns}.other")
    reads, inserts = [reader.name, "SELECT", ns, "t"], [reader.name, "INSERT", ns, "other"]
    assert sorted(reader.sql("SHOW GRANTS")) == sorted([reads, inserts])
    assert sorted(manager.sql("SHOW GRANTS")) == sorted([reads, [manager.name, "MANAGE", ns, "t"]])


@pytest.mark.parametrize(
    ("statement", "status", "named"),
    [
        ("GRANT SELECT ON TABLE {ns}.absent TO ROLE admin", 404, "absent"),
        ("GRANT SELECT ON NAMESPACE absent TO ROLE admin", 404, "absent"),
        ("GRANT SELECT ON TABLE {ns}.t TO ROLE absent", 404, "absent"),
        ("GRANT EVERYTHING ON TABLE {ns}.t TO ROLE admin", 400, "MANAGE"),
    ],
)
def test_mistaken_grant_says_what_is_wrong(admin, ns, table, statement, status, named):
    assert named in str(admin.sql_fails(statement.format(ns=ns), status))


@pytest.mark.sqlite
def test_revoke_by_another_process_applies_when_the_catalog_is_in_wal_mode(serve, db):
    db.sql("CREATE TABLE db.t (id int)")
    with metadata.connect(db) as catalog:
        assert catalog.execute("PRAGMA journal_mode = WAL").fetchone()[0] == "wal"
    caller = serve().principal("SELECT ON TABLE db.t")
    assert may_load(caller, "db.t")
    db.sql(f"REVOKE SELECT ON TABLE db.t FROM ROLE {caller.name}")
    assert not may_load(caller, "db.t")
