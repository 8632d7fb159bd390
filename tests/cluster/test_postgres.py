"""The catalog in PostgreSQL: connecting, and moving into it and out of it."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from harness import metadata, rest
from harness.minio import free_port
from harness.postgres import PASSWORD
from harness.rest import RestTable
from harness.server import wait_until
from harness.tarn import Tarn
from harness.upkeep import set_optimizer


@pytest.fixture
def filled(db):
    """A SQLite catalog with something of most kinds."""
    db.sql("""CREATE TABLE db.t AS SELECT 1 AS n; INSERT INTO db.t VALUES (2); OPTIMIZE db.t;
              CREATE TABLE db.d USING delta AS SELECT 3 AS n; CREATE VIEW db.v AS FROM db.t;
              CREATE TABLE db.gone AS SELECT 4 AS n; DROP TABLE db.gone""")
    db.run("role", "create", "readers")
    db.sql("GRANT SELECT ON TABLE db.t TO ROLE readers")
    db.secret = db.json("principal", "create", "reader", "--role", "readers")["secret"]
    set_optimizer(db, "compaction", MinInputFiles=7)
    with metadata.connect(db) as catalog:
        # More than one page of rows.
        catalog.execute("""WITH RECURSIVE n(i) AS
                             (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 1200)
                           INSERT INTO tarn_marks SELECT '/elsewhere/' || i, i FROM n""")
    return db


def contents(tarn):
    commands = ("audit", "role list", "principal list", "optimizer get db.t", "optimizer runs db.t")
    with metadata.connect(tarn) as catalog:
        marks = sorted(catalog.execute("SELECT * FROM tarn_marks").fetchall())
    rows = tarn.column("FROM db.v UNION ALL FROM db.d ORDER BY 1")
    return [tarn.json(*command.split()) for command in commands], marks, rows


def beside(tarn, postgres, name="moved"):
    return Tarn(tarn.directory / name, str(tarn.warehouse), postgres=postgres)


def move(tarn, target, **options):
    env = {"TARN_TARGET_CATALOG": target.env["TARN_CATALOG"]}
    return tarn.run("catalog", "move", env=env, **options)


def test_move_keeps_everything_and_the_catalog_goes_on(filled, postgres, serve):
    before, moved = contents(filled), beside(filled, postgres)
    assert PASSWORD not in move(filled, moved).stdout
    assert contents(moved) == before
    moved.run("undrop", "db.gone")
    moved.sql("INSERT INTO db.t FROM db.gone; OPTIMIZE db.t; DROP TABLE db.gone")
    assert sorted(moved.table("db.t").scan().to_arrow()["n"].to_pylist()) == [1, 2, 4]
    ids = [entry["id"] for entry in moved.json("audit")]
    assert ids == list(range(len(ids), 0, -1))
    reader = serve(moved).client(f"reader:{filled.secret}")
    assert reader.value("SELECT count(*) FROM db.t") == 3
    reader.sql_fails("FROM db.d", 403)


def test_moved_catalog_refuses_new_and_running_processes(filled, postgres, serve):
    server = serve(filled, "--no-maintenance")
    move(filled, moved := beside(filled, postgres))
    error = filled.sql_fails("INSERT INTO db.t VALUES (9)")
    assert f"moved to postgres://{postgres.address}/postgres" in error and PASSWORD not in error
    server.admin.sql_fails("INSERT INTO db.t VALUES (9)", 503)
    assert filled.catalog.list_namespaces() == []
    assert moved.column("FROM db.t ORDER BY 1") == [1, 2]


def test_move_into_a_catalog_in_use_changes_neither(filled, shared):
    before = contents(filled)
    assert "already holds a catalog" in move(filled, shared, status=1).stderr
    assert contents(filled) == before
    assert shared.sql("SHOW TABLES") == []


def test_backup_is_a_catalog_and_restores_into_postgres(filled, postgres):
    move(filled, moved := beside(filled, postgres))
    before = contents(moved)
    backup = Tarn(filled.directory / "backup", str(filled.warehouse))
    moved.run("catalog", "backup", backup.database)
    assert backup.database.stat().st_mode & 0o077 == 0
    assert "already exists" in moved.fails("catalog", "backup", backup.database)
    assert contents(backup) == contents(moved) == before

    moved.sql("INSERT INTO db.t VALUES (5)")
    folder = metadata.location(moved, "db.t").parents[1]
    move(backup, restored := beside(filled, postgres, "restored"))
    assert contents(restored) == before
    # The commit after the backup is safe from maintenance, and can be taken back in.
    assert "does not know" in restored.fails("vacuum", "db.t", "--retain", "0s", "--force")
    restored.run("register", "db.t", folder, "--take-over", "--replace")
    assert restored.column("FROM db.t ORDER BY 1") == [1, 2, 5]
    assert restored.json("optimizer", "get", "db.t") == moved.json("optimizer", "get", "db.t")


def test_process_with_another_warehouse_is_refused(filled, postgres):
    move(filled, moved := beside(filled, postgres))
    error = moved.sql_fails("CREATE TABLE db.u (n int)", env={"TARN_WAREHOUSE": None})
    assert f"is that of the warehouse {filled.warehouse}" in error
    assert not (moved.directory / "warehouse").exists()


def test_pyiceberg_commits_to_the_same_database_and_the_scheduler_notices(shared, serve):
    shared.sql("CREATE TABLE db.t (n bigint)")
    set_optimizer(shared, "compaction", MinInputFiles=3)
    server = serve(shared)
    for n in range(3):
        shared.table("db.t").append(pa.table({"n": [n]}))
    wait_until(lambda: server.admin.value('SELECT count(*) FROM db."t$files"') == 1)
    assert sorted(shared.table("db.t").scan().to_arrow()["n"].to_pylist()) == [0, 1, 2]


def test_processes_that_start_at_once_make_one_catalog(tmp_path, postgres):
    tarn = Tarn(tmp_path, postgres=postgres)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: tarn.sql(f"CREATE DATABASE d{n}"), range(4)))
    assert tarn.column("SHOW DATABASES") == ["d0", "d1", "d2", "d3"]


def test_names_and_values_are_as_in_sqlite(shared, serve):
    names = ["B", "_", "a", "É", "é"]
    shared.sql(";".join(f'CREATE TABLE db."{name}" AS SELECT 1 AS n' for name in names))
    assert [row["name"] for row in shared.sql("SHOW TABLES")] == names
    assert shared.value("FROM DB.b") == 1
    admin = serve(shared).admin
    odd = {"nul": "a\0b", "private": "\uf700\uf7ff\uf800", "long": "x" * 5000, "emoji": "🙂"}
    rest.create_namespace(admin, "odd", **odd)
    assert admin.get(rest.namespace_path("odd"))["properties"] == odd
    for missing in ("a%00", "%FF%C0%80"):
        admin.get(f"{rest.namespace_path('db')}/tables/{missing}", status=404)


def test_password_stays_out_of_arguments_and_messages(tarn, postgres):
    assert "PGPASSWORD" in tarn.fails(f"--catalog={postgres.uri()}", "sql", "SELECT 1")
    uri = postgres.uri(postgres.schema_for(tarn.directory), password=None)
    tarn.run("--catalog", uri, "sql", "CREATE DATABASE db", env={"PGPASSWORD": PASSWORD})
    for wrong, cause in (
        (postgres.uri(password="mistyped"), "password authentication failed"),
        (f"postgres://tarn:mistyped@127.0.0.1:{free_port()}/x", "cannot reach the catalog"),
        ("postgres://tarn:mistyped@127.0.0.1/x?no_such=option", "cannot be read"),
        ("postgres://tarn:x/mistyped@127.0.0.1/x", "cannot be read"),
        ("postgres://tarn:x@mistyped@127.0.0.1/x", "cannot be read"),
        ("host=127.0.0.1 password=mistyped", "not supported"),
    ):
        error = tarn.sql_fails("SHOW TABLES", env={"TARN_CATALOG": wrong})
        assert cause in error and "mistyped" not in error


def test_reading_creates_no_catalog(tmp_path, postgres):
    tarn = Tarn(tmp_path, postgres=postgres)
    assert "no warehouse" in tarn.fails("optimize", "db.t")
    assert tarn.sql("SHOW TABLES") == []
    assert metadata.stored_bytes(tarn) == b"[]"


def connections(tarn, action="pid"):
    query = f"SELECT {action} FROM pg_stat_activity WHERE application_name = 'tarn'"
    with metadata.connect(tarn) as catalog:
        return {row[0] for row in catalog.execute(query)}


def test_many_callers_share_a_few_connections_that_are_replaced_when_they_break(shared, serve):
    server = serve(shared)
    table = RestTable.create(server.admin, "db.t")
    clients = [server.client(token=server.admin.token) for _ in range(32)]
    seen = set()
    with ThreadPoolExecutor(32) as pool:
        for _ in range(5):
            list(pool.map(lambda client: client.get(table.path), clients))
            seen |= connections(shared)
    assert 1 <= len(seen) <= 8
    for n in range(3):
        assert connections(shared, "pg_terminate_backend(pid, 5000)")
        table.append(n)
    assert sorted(table.ids()) == [0, 1, 2]


def test_server_answers_503_while_postgres_is_down_and_then_recovers(shared, postgres, serve):
    server = serve(shared)
    table = RestTable.create(server.admin, "db.t")
    postgres.kill()
    try:
        server.admin.get(table.path, status=503)
        server.anonymous.get("/healthz")
    finally:
        postgres.start()
    table.append(1)
    assert table.ids() == [1]
