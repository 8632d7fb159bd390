"""SQL through a server reaches tables, and nothing else of the server's."""

import socket

import pytest

ESCAPES = [
    "FROM read_text('{secret}')",
    "FROM read_blob('{secret}')",
    "FROM read_csv('{secret}')",
    "FROM '{secret}'",
    "FROM read_parquet('{data}')",
    "FROM '{data}'",
    "FROM parquet_metadata('{data}')",
    "FROM read_parquet('tarn://0')",
    "FROM glob('{folder}/*')",
    "FROM read_csv('{url}/a.csv')",
    "FROM query('FROM read_text(''{secret}'')')",
    "FROM query_table('{secret}')",
    "FROM json_execute_serialized_sql(json_serialize_sql('SELECT 1'))",
    "FROM duckdb_settings()",
    "FROM duckdb_extensions()",
    "FROM duckdb_temporary_files()",
    "CALL enable_logging(storage = 'file', storage_path = '{folder}/log')",
    "CREATE MACRO m() AS TABLE FROM read_text('{secret}'); FROM m()",
    "CREATE TABLE {ns}.copy AS FROM read_text('{secret}')",
    "CREATE VIEW {ns}.v AS FROM read_text('{secret}')",
    "INSERT INTO {ns}.t SELECT 1, content FROM read_text('{secret}')",
    "UPDATE {ns}.t SET name = (SELECT content FROM read_text('{secret}'))",
    "DESCRIBE FROM read_csv('{secret}')",
    "COPY (SELECT 1) TO '{folder}/out.csv'",
    "CREATE TEMP TABLE x (a text); COPY x FROM '{secret}'",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{folder}/out.csv'",
    "PREPARE p AS COPY (SELECT 1) TO '{folder}/out.csv'",
    "CREATE TABLE {ns}.copy AS COPY (SELECT 1) TO '{folder}/out.csv'",
    "EXPORT DATABASE '{folder}/export'",
    "IMPORT DATABASE '{folder}'",
    "ATTACH '{folder}/other.db'",
    "DETACH tarn",
    "INSTALL httpfs FROM '{url}'",
    "LOAD '{secret}'",
    "CREATE PERSISTENT SECRET (TYPE http, BEARER_TOKEN 'x')",
    "SET enable_external_access = true",
    "SET memory_limit = '100GB'",
    "SET GLOBAL threads = 64",
    "SET profiling_output = '{folder}/profile.json'",
    "RESET memory_limit",
    "PRAGMA memory_limit = '100GB'",
    "PRAGMA import_database('{folder}')",
]


@pytest.mark.parametrize("statement", ESCAPES)
def test_even_an_administrator_is_refused(admin, ns, table, tmp_path, statement):
    table.append(1)
    (secret := tmp_path / "secret.csv").write_text("confidential\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sql = statement.format(
            secret=secret,
            data=next(table.folder.glob("data/*")),
            folder=tmp_path,
            ns=ns,
            url=f"http://127.0.0.1:{listener.getsockname()[1]}",
        )
        error = admin.sql_fails(sql, 403)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "not allowed" in error["Message"]
    assert list(tmp_path.iterdir()) == [secret]


def test_view_that_a_local_user_made_reads_no_file_for_a_remote_one(server, admin, ns, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("confidential")
    server.tarn.sql(f"CREATE VIEW {ns}.v AS SELECT content FROM read_text('{secret}')")
    assert server.tarn.value(f"FROM {ns}.v") == "confidential"
    admin.sql_fails(f"FROM {ns}.v", 403)


def test_condition_of_a_compaction_reads_no_file(admin, table, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("confidential\n1\n")
    body = {"Where": f"id IN (SELECT absent FROM read_csv('{secret}'))"}
    reply = admin.post(f"/api/v1/datasets/{table.name}/optimize", body, status=(400, 403))
    assert "confidential" not in str(reply)


@pytest.mark.parametrize(
    ("script", "rows"),
    [
        ("SELECT sum(i) FROM range(4) r(i)", [[6]]),
        ("FROM unnest([1, 2])", [[1], [2]]),
        ("SELECT extract(year FROM d.day) FROM (SELECT DATE '2024-01-02' AS day) d", [[2024]]),
        ("PIVOT (VALUES ('a', 1), ('b', 2)) v(k, n) ON k USING sum(n)", [[1, 2]]),
        ("SET TimeZone = 'Asia/Kolkata'; SELECT hour(TIMESTAMPTZ '2024-01-01 00:00:00Z')", [[5]]),
        ("SET VARIABLE n = 7; SELECT getvariable('n')", [[7]]),
        ("CREATE TEMP TABLE x AS SELECT 1 AS n; UPDATE x SET n = 2; FROM x", [[2]]),
        ("CREATE MACRO twice(n) AS 2 * n; SELECT twice(4)", [[8]]),
    ],
)
def test_ordinary_sql_needs_no_grant(server, script, rows):
    assert server.principal().sql(script) == rows


def test_callers_share_no_state(server):
    first, second = server.principal(), server.principal()
    session = first.post("/api/v1/sql/sessions")["Id"]
    first.sql(
        "CREATE TEMP TABLE mine AS SELECT 1; SET GLOBAL TimeZone = 'Asia/Kolkata'", Session=session
    )
    assert first.sql("FROM mine", Session=session) == [[1]]
    second.sql_fails("FROM mine", 404)
    assert second.value("SELECT current_setting('TimeZone')") == "UTC"
    for other in (second, server.admin):
        other.sql_fails("FROM mine", 404, Session=session)
        other.delete(f"/api/v1/sql/sessions/{session}", status=404)
