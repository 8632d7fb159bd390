"""Results, sessions, cancelling and limits of /api/v1/sql, and `tarn --server`."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.server import unique, wait_until

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) r(i)"
STREAMED = {"Accept": "application/x-ndjson"}


def stream(client, statements, **fields):
    body = {"Sql": statements, **fields}
    response = client.request("POST", "/api/v1/sql", body, headers=STREAMED, stream=True)
    return response, map(json.loads, response.iter_lines(chunk_size=None))


def start_endless(client, **fields):
    """Returns once the request has its turn."""
    response, lines = stream(client, f"SELECT 1; {ENDLESS}", **fields)
    assert [next(lines) for _ in range(3)][1:] == [[1], {"End": True}]
    return response, lines


def test_result_has_its_types_and_exact_numbers(admin):
    body = {"Sql": "SELECT 9007199254740993 AS big, 'é' AS text, NULL::date AS none, [1] AS list"}
    reply = admin.post("/api/v1/sql", body)
    assert [column["Type"] for column in reply["Columns"]] == [
        "BIGINT",
        "VARCHAR",
        "DATE",
        "INTEGER[]",
    ]
    assert reply["Rows"] == [[9007199254740993, "é", None, [1]]]


def test_stream_gives_every_result_and_then_the_error(admin):
    *results, last = stream(admin, "SELECT 1; FROM range(2); SELECT error('stop')")[1]
    assert [line for line in results if isinstance(line, list)] == [[1], [0], [1]]
    assert results.count({"End": True}) == 2
    assert "stop" in last["Error"]["Message"]


def test_result_too_large_for_a_document_can_be_streamed(admin):
    query = "SELECT repeat('x', 1000) FROM range(40000)"
    assert "ndjson" in admin.sql_fails(query, 400)["Hint"]
    *lines, last = stream(admin, query)[1]
    assert sum(isinstance(line, list) for line in lines) == 40000 and last["Done"]


def test_only_its_owner_can_cancel_a_query(server):
    owner, name = server.principal(), unique("query")
    _, lines = start_endless(server.client(token=owner.token), QueryId=name)
    server.admin.delete(f"/api/v1/sql/queries/{name}", status=404)
    owner.delete(f"/api/v1/sql/queries/{name}", status=204)
    assert list(lines)[-1]["Error"]["Kind"] == "Cancelled"


def test_query_ends_when_its_client_hangs_up(serve):
    server = serve("--sql-concurrency", 1)
    response, _ = start_endless(server.admin)
    response.close()
    assert server.admin.value("SELECT 1", TimeoutSeconds=60) == 1


def test_time_limit_stops_a_write_and_commits_nothing(serve, db):
    admin = serve("--sql-timeout", 2).admin
    error = admin.sql_fails(
        f"CREATE TABLE db.t AS SELECT ({ENDLESS})::text", 504, TimeoutSeconds=9999
    )
    assert "2 s" in error["Message"]
    assert db.sql("SHOW TABLES") == []


def test_memory_limit_stops_one_query_and_lets_a_sort_spill(serve):
    admin = serve("--sql-memory", "128MiB", "--threads", 1).admin
    assert "memory" in admin.sql_fails("SELECT list(i) FROM range(200000000) r(i)", 503)["Message"]
    ordered = "SELECT md5(i::text) AS m FROM range(3000000) r(i) ORDER BY m OFFSET 2999999"
    assert admin.value(ordered).startswith("fffff")


def test_session_keeps_a_transaction_that_others_do_not_see(admin, table):
    session = admin.post("/api/v1/sql/sessions")["Id"]
    body = {"Sql": f"BEGIN; INSERT INTO {table.name} VALUES (1, 'a')", "Session": session}
    assert admin.post("/api/v1/sql", body)["InTransaction"]
    assert admin.sql(f"FROM {table.name}", Session=session) == [[1, "a"]]
    assert table.ids() == []
    admin.sql("COMMIT", Session=session)
    admin.delete(f"/api/v1/sql/sessions/{session}")
    assert table.ids() == [1]


def test_transaction_left_open_without_a_session_is_rolled_back(admin, table):
    error = admin.sql_fails(f"BEGIN; INSERT INTO {table.name} VALUES (1, 'a')", 400)
    assert "rolled back" in error["Message"]
    assert list(table.folder.rglob("*.parquet")) == []


def test_concurrent_inserts_all_land(server, table):
    def insert(number):
        server.client(token=server.admin.token).sql(
            f"INSERT INTO {table.name} VALUES ({number}, '')"
        )

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(insert, range(24)))
    assert table.ids() == list(range(24))


@pytest.mark.parametrize(
    ("body", "named"),
    [({}, "Sql is missing"), ({"sql": "SELECT 1"}, '"sql"'), ({"Sql": 1}, "string")],
)
def test_malformed_request_names_the_field(admin, body, named):
    assert named in admin.post("/api/v1/sql", body, status=400)["Error"]["Message"]


@pytest.mark.parametrize("output", [[], ["--json"], ["--csv"]], ids=str)
def test_command_prints_the_same_through_a_server(server, output):
    script = """SELECT 1; SELECT 170141183460469231731687303715884105727 AS huge,
        1.50 AS exact, NULL AS nothing, '' AS empty, 'a,"b"\n' AS text, {'a': [1]} AS nested,
        'nan'::double AS nan"""
    local, remote = (t.run("sql", *output, script).stdout for t in (server.tarn, server.admin.tarn))
    assert remote == local and "170141183460469231731687303715884105727" in remote


def test_command_gives_the_same_error_through_a_server(server):
    local, remote = (
        t.sql_fails("SELECT 1;\nSELECT absent") for t in (server.tarn, server.admin.tarn)
    )
    assert remote == local and "SELECT absent" in remote


def test_table_commands_work_through_a_server(admin, table):
    table.append(1), table.append(2)
    cli = admin.tarn
    assert cli.json("optimize", table.name, "--dry-run")["groups"][0]["files"] == 2
    assert cli.json("optimize", table.name)["files_out"] == 1
    assert cli.json("check", table.name, "--deep")["faults"] == []
    cli.sql(f"DROP TABLE {table.name}")
    cli.run("undrop", table.name)
    location = admin.post(f"{table.path}/unregister")["metadata-location"]
    assert cli.json("register", table.name, location)["read_only"]
    assert table.ids() == [1, 2]
    assert not cli.warehouse.exists()


def test_ctrl_c_cancels_on_the_server(serve):
    server = serve()
    with server.admin.tarn.popen("sql", "--csv", f"SELECT 1 AS started; {ENDLESS}") as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    wait_until(lambda: any("/sql/queries/" in r.get("path", "") for r in server.log()))


def test_command_says_how_to_sign_in(server, tmp_path):
    assert "TARN_CREDENTIAL" in server.anonymous.tarn.sql_fails("SELECT 1")
    (file := tmp_path / "credential").write_text("admin:wrong\n")
    assert "secret is wrong" in server.anonymous.tarn.fails(
        "--credential-file", file, "role", "list"
    )
    file.write_text(server.admin_credential + "\r\n", "utf-8-sig")
    assert server.anonymous.tarn.json("--credential-file", file, "sql", "SELECT 1 AS n") == [
        {"n": 1}
    ]
