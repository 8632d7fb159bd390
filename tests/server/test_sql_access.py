"""SQL statements and listings obey the same grants as the REST routes."""

import pytest

from harness import rest, roles
from harness.roles import ADMINISTRATOR, SEES_NAMESPACE, SIGNED_IN, on_namespace, on_table
from harness.server import unique

READS = {
    "SELECT * FROM {t}": on_table("SELECT"),
    "SELECT count(*) FROM {t}": on_table("SELECT"),
    "SELECT * FROM {t} FOR VERSION AS OF {first}": on_table("SELECT"),
    'SELECT * FROM {ns}."t@main"': on_table("SELECT"),
    'SELECT * FROM {ns}."t$files"': on_table("SELECT"),
    "SELECT * FROM {t}.partitions": on_table("SELECT"),
    "SELECT * FROM table_changes('{t}', {first})": on_table("SELECT"),
    "SELECT * FROM {ns}.v": on_table("SELECT"),
    "CREATE TEMP TABLE copy AS FROM {t}": on_table("SELECT"),
    "EXPLAIN ANALYZE SELECT * FROM {t}": on_table("SELECT"),
    "SUMMARIZE {t}": on_table("SELECT"),
    "DESCRIBE {t}": on_table("ANY"),
    "SHOW CREATE TABLE {t}": on_table("ANY"),
    "SHOW TBLPROPERTIES {t}": on_table("ANY"),
    "SHOW TABLES IN {ns}": SEES_NAMESPACE,
}

WRITES = {
    "INSERT INTO {t} VALUES (3, 'c')": on_table("INSERT"),
    "INSERT INTO {t} FROM {t}": on_table("MODIFY"),
    "INSERT OVERWRITE {t} VALUES (3, 'c')": on_table("MODIFY"),
    "UPDATE {t} SET name = 'x'": on_table("MODIFY"),
    "DELETE FROM {t} WHERE id = 1": on_table("MODIFY"),
    "DELETE FROM {t} WHERE id = 99": on_table("MODIFY"),
    "TRUNCATE TABLE {t}": on_table("MODIFY"),
    "MERGE INTO {t} t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE": on_table(
        "MODIFY"
    ),
    "BEGIN; DELETE FROM {t} WHERE id = 1; COMMIT": on_table("MODIFY"),
    "OPTIMIZE {t}": on_table("MODIFY"),
    "ALTER TABLE {t} ADD COLUMN more int": on_table("MODIFY"),
    "ALTER TABLE {t} SET TBLPROPERTIES ('comment' = 'x')": on_table("MODIFY"),
    "ALTER TABLE {t} CREATE BRANCH b": on_table("MODIFY"),
    "CREATE OR REPLACE VIEW {ns}.v AS SELECT 1 AS id": on_table("MODIFY"),
    "CREATE TABLE {ns}.new (id int)": on_namespace("MODIFY"),
    "CREATE TABLE {ns}.new AS SELECT 1 AS id": on_namespace("MODIFY"),
    "CREATE VIEW {ns}.new AS SELECT 1 AS id": on_namespace("MODIFY"),
    "ALTER TABLE {t} SET TBLPROPERTIES ('vacuum_min_snapshots_to_keep' = '1')": on_table("MANAGE"),
    "RESTORE TABLE {t} TO VERSION AS OF {first}": on_table("MANAGE"),
    "DROP TABLE {t}": on_table("MANAGE"),
    "DROP TABLE IF EXISTS {t} PURGE": on_table("MANAGE"),
    "DROP VIEW {ns}.v": on_table("MANAGE"),
    "GRANT SELECT ON TABLE {t} TO ROLE {role}": on_table("MANAGE"),
    "REVOKE SELECT ON TABLE {t} FROM ROLE {role}": on_table("MANAGE"),
    "ALTER TABLE {t} RENAME TO {ns}.u": on_namespace("MANAGE"),
    "GRANT SELECT ON NAMESPACE {ns} TO ROLE {role}": on_namespace("MANAGE"),
    "CREATE DATABASE {ns}.child": on_namespace("MANAGE"),
    "DROP DATABASE {ns} CASCADE": on_namespace("MANAGE"),
    "CREATE DATABASE {ns}3": ADMINISTRATOR,
    "GRANT SELECT ON WAREHOUSE TO ROLE {role}": ADMINISTRATOR,
    "CREATE TABLE {ns}.new (id int) LOCATION '{folder}'": ADMINISTRATOR,
}


@pytest.fixture(scope="module")
def clients(server):
    return roles.principals(server)


@pytest.fixture(scope="module")
def shared_world(server, clients):
    return roles.World(server, clients)


@pytest.fixture(scope="module")
def spare_role(server):
    return server.principal().name


def send(statement, world, caller, role):
    names = {"t": world.table, "ns": world.ns, "first": world.first_snapshot, "role": role}
    sql = statement.format(**names, folder=world.server.tarn.directory / unique("folder"))
    return caller.request("POST", "/api/v1/sql", {"Sql": sql}, None)


@pytest.mark.parametrize("statement", READS | WRITES)
def test_statement_is_refused_to_other_roles(server, clients, shared_world, spare_role, statement):
    before = roles.last_change(server), set(shared_world.rest.folder.rglob("*.parquet"))
    for role in sorted(SIGNED_IN - (READS | WRITES)[statement]):
        reply = send(statement, shared_world, clients[role], spare_role)
        assert reply.status_code == 403, f"{role}: {reply.text}"
    assert (roles.last_change(server), set(shared_world.rest.folder.rglob("*.parquet"))) == before


@pytest.mark.parametrize("statement", READS)
def test_read_is_open_to_the_roles_of_its_rule(clients, shared_world, statement):
    for role in sorted(READS[statement]):
        reply = send(statement, shared_world, clients[role], None)
        assert reply.status_code == 200, f"{role}: {reply.text}"


@pytest.mark.parametrize("statement", WRITES)
def test_write_is_open_to_the_weakest_role_of_its_rule(server, clients, spare_role, statement):
    role = next(
        role
        for level in ("table", "namespace", "warehouse")
        for privilege in ("INSERT", "MODIFY", "MANAGE")
        if (role := f"{privilege} on the {level}") in WRITES[statement]
    )
    world = roles.World(server, {role: clients[role]})
    reply = send(statement, world, clients[role], spare_role)
    assert reply.status_code == 200, f"{role}: {reply.text}"


@pytest.mark.parametrize("role", sorted(SIGNED_IN))
def test_every_listing_shows_the_same_objects(clients, shared_world, role):
    caller, ns = clients[role], shared_world.ns
    tables = {"t"} if role in on_table("ANY") else set()
    views = {"v"} if role in on_table("ANY") else set()
    if role in on_namespace("ANY") | {"MANAGE on a sibling table"}:
        tables.add("t2")

    visible = role in SEES_NAMESPACE
    assert ([ns] in caller.get(f"{rest.ROOT}/namespaces")["namespaces"]) == visible
    assert (ns in caller.column("SHOW DATABASES")) == visible
    assert (ns in caller.column("SELECT schema_name FROM information_schema.schemata")) == visible
    for listing in ("tables", "columns"):
        query = f"SELECT table_name FROM information_schema.{listing} WHERE table_schema = '{ns}'"
        assert set(caller.column(query)) == tables | views
    if visible:
        for kind, names in (("tables", tables), ("views", views)):
            listed = caller.get(f"{rest.namespace_path(ns)}/{kind}")["identifiers"]
            assert {item["name"] for item in listed} == names
        assert {row[-1] for row in caller.sql(f"SHOW TABLES IN {ns}")} - views == tables
        assert {row[-1] for row in caller.sql(f"SHOW VIEWS IN {ns}")} == views


def test_error_for_a_misspelt_name_suggests_no_hidden_table(server, admin, ns):
    admin.sql(f"CREATE TABLE {ns}.salaries (id int); CREATE TABLE {ns}.open (id int)")
    caller = server.principal(f"SELECT ON TABLE {ns}.open")
    for name in (f"{ns}.salarie", "salarie"):
        assert "salaries" not in str(caller.sql_fails(f"FROM {name}", (400, 403, 404)))


def test_view_runs_with_the_grants_of_its_caller(server, admin, ns, table):
    table.append(1)
    admin.sql(f"CREATE VIEW {ns}.v AS SELECT id FROM {table.name}")
    caller = server.principal(f"SELECT ON VIEW {ns}.v")
    caller.sql_fails(f"FROM {ns}.v", 403)
    admin.sql(f"GRANT SELECT ON TABLE {table.name} TO ROLE {caller.name}")
    assert caller.column(f"FROM {ns}.v") == [1]


def test_view_needs_select_on_itself_too(server, admin, ns, table):
    admin.sql(f"CREATE VIEW {ns}.v AS SELECT id FROM {table.name}")
    server.principal(f"SELECT ON TABLE {table.name}").sql_fails(f"FROM {ns}.v", 403)


def test_inserter_cannot_read_the_table_that_its_transaction_has_written(server, table):
    table.append(1)
    caller = server.principal(f"INSERT ON TABLE {table.name}")
    script = f"BEGIN; INSERT INTO {table.name} VALUES (2, 'b'); FROM {table.name}; ROLLBACK"
    caller.sql_fails(script, 403)
