"""Grants hold for Delta tables and their Iceberg views."""

import pytest

from harness import metadata, rest
from harness.delta import Log
from harness.readers import delta_rows, formats, live_files
from harness.roles import INCLUDED_IN
from harness.server import Server, unique
from harness.tarn import Tarn

PRIVILEGES = INCLUDED_IN["ANY"]
SET = "ALTER TABLE {t} SET TBLPROPERTIES "
NEEDS = {
    "FROM {t} VERSION AS OF 1": "SELECT",
    "FROM {t}.files": "SELECT",
    "FROM table_changes('{t}', 1)": "SELECT",
    "INSERT INTO {t} VALUES (3)": "INSERT",
    "INSERT OVERWRITE {t} VALUES (3)": "MODIFY",
    "DELETE FROM {t} WHERE id = 1": "MODIFY",
    "BEGIN; INSERT INTO {t} VALUES (3); TRUNCATE TABLE {t}; COMMIT": "MODIFY",
    "OPTIMIZE {t}": "MODIFY",
    "ALTER TABLE {t} CLUSTER BY (id)": "MODIFY",
    "ALTER TABLE {t} ADD CONSTRAINT positive CHECK (id > 0)": "MODIFY",
    SET + "('delta.enableDeletionVectors' = 'true')": "MODIFY",
    SET + "('delta.deletedFileRetentionDuration' = 'interval 1 hours')": "MANAGE",
    "ALTER TABLE {t} UNSET TBLPROPERTIES ('delta.logRetentionDuration')": "MANAGE",
    "CREATE OR REPLACE TABLE {t} (id int) USING delta"
    " TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 1 hours')": "MANAGE",
    "RESTORE TABLE {t} TO VERSION AS OF 1": "MANAGE",
    "VACUUM {t} RETAIN 0 HOURS FORCE": "MANAGE",
    "DROP TABLE {t} PURGE": "MANAGE",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(Tarn(tmp_path_factory.mktemp("shared")), "--no-maintenance") as server:
        server.admin.sql("CREATE DATABASE db")
        yield server


@pytest.fixture
def t(server):
    name = f"db.{unique('t')}"
    server.admin.sql(f"""CREATE TABLE {name} (id int) USING delta TBLPROPERTIES (
        'delta.enableChangeDataFeed' = 'true', 'delta.logRetentionDuration' = 'interval 90 days');
        INSERT INTO {name} VALUES (1); INSERT INTO {name} VALUES (2)""")
    return name


@pytest.mark.parametrize("statement", NEEDS)
def test_statement_needs_its_privilege(server, t, statement):
    sql, needed = statement.format(t=t), NEEDS[statement]
    before = metadata.files_under(folder := Log.of(server.tarn, t).table)
    for held in (each for each in PRIVILEGES if each not in INCLUDED_IN[needed]):
        server.principal(f"{held} ON TABLE {t}").sql_fails(sql, 403)
    assert metadata.files_under(folder) == before
    server.principal(f"{needed} ON TABLE {t}").sql(sql)


def test_grants_and_the_audit_trail_follow_a_rename(server, t):
    writer = server.principal(f"INSERT ON TABLE {t}")
    server.admin.sql(f"ALTER TABLE {t} RENAME TO {t}_new")
    writer.sql(f"INSERT INTO {t}_new VALUES (3)")
    assert len(delta_rows(Log.of(server.tarn, f"{t}_new").table, "id > 1")) == 2
    entry = server.tarn.json("audit", f"{t}_new")[0]
    assert (entry["principal"], entry["action"]) == (writer.name, "commit")
    server.admin.sql(f"DROP TABLE {t}_new; CREATE TABLE {t}_new (id int) USING delta")
    writer.sql_fails(f"INSERT INTO {t}_new VALUES (4)", 403)


def test_iceberg_view_is_shown_only_to_those_with_a_grant(server, t):
    server.admin.sql(f"ALTER TABLE {t} SET TBLPROPERTIES ({formats('iceberg')})")
    server.principal().get(rest.table_path(t), status=403)
    catalog = server.principal(f"SELECT ON TABLE {t}").catalog()
    assert catalog.list_tables("db") == [tuple(t.split("."))]
    assert catalog.load_table(t).scan("id > 1").to_arrow()["id"].to_pylist() == [2]


def test_server_reads_no_file_that_the_log_names_outside_the_table(server, t):
    server.admin.sql(f"CREATE TABLE {t}_other USING delta AS SELECT 99 AS id")
    (foreign,) = live_files(Log.of(server.tarn, f"{t}_other").table)
    folder = Log.of(server.tarn, t).table
    (add,) = Log(folder).actions(1, "add")
    reader = server.principal(f"SELECT ON TABLE {t}")
    for path in (foreign.as_uri(), f"../{foreign.relative_to(folder.parent)}"):
        outside = add | {"path": path, "size": foreign.stat().st_size, "stats": None}
        Log(folder).commit({"add": outside})
        reader.sql_fails(f"SELECT sum(id) FROM {t}", range(400, 600))
        Log(folder).commit({"remove": {"path": path, "dataChange": True}})
    assert reader.value(f"SELECT sum(id) FROM {t}") == 3
    server.admin.sql(f"VACUUM {t} RETAIN 0 HOURS FORCE")
    assert foreign.exists()
