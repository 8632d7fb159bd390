"""Many clients, bad requests, the log, and stopping."""

import json
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness import metadata, rest
from harness.rest import RestTable, error_type, publish
from harness.server import wait_until
from harness.tarn import TIMEOUT

NAMESPACES = f"{rest.ROOT}/namespaces"
ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) r(i)"


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), TIMEOUT)


def head(server, request, *headers):
    lines = [
        f"{request} HTTP/1.1",
        "Host: 127.0.0.1",
        f"Authorization: Bearer {server.admin.token}",
    ]
    return "\r\n".join([*lines, *headers, "", ""]).encode()


def status_of(server, data):
    with connect(server) as connection:
        connection.sendall(data)
        return int(connection.recv(12).split()[1])


def run_endless_query(server, connection):
    body = json.dumps({"Sql": f"SELECT 1; {ENDLESS}"}).encode()
    headers = "Accept: application/x-ndjson", f"Content-Length: {len(body)}"
    connection.sendall(head(server, "POST /api/v1/sql", *headers) + body)
    assert connection.recv(12) == b"HTTP/1.1 200"


def test_32_clients_committing_to_one_table_lose_no_commit(server, table):
    token = server.principal(f"INSERT ON TABLE {table.name}").token

    def write(number):
        own = RestTable(server.client(token=token), table.name)
        for row in (2 * number, 2 * number + 1):
            added = own.manifest(own.data_file([row]))
            while True:
                own.load()
                updates = publish(own.snapshot([added, *own.manifests()]))
                if "error" not in own.commit(
                    *updates, requirements=[own.unmoved()], status=(200, 409)
                ):
                    break

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(write, range(32)))
    assert table.ids() == list(range(64))
    assert len(table.load()["metadata"]["snapshots"]) == 64


def test_1000_idle_connections_a_slow_sender_and_a_long_query_stall_nobody(serve, db):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = serve()
    with ExitStack() as stack:
        slow, querying, *idle = (stack.enter_context(connect(server)) for _ in range(1002))

        def ask_on_each():
            for connection in idle:
                connection.sendall(head(server, "HEAD /iceberg/v1/namespaces/db"))
                assert connection.recv(1000).startswith(b"HTTP/1.1 204")

        ask_on_each()
        slow.sendall(head(server, f"POST {NAMESPACES}", "Content-Length: 100") + b"{")
        run_endless_query(server, querying)
        RestTable.create(server.admin, "db.t").append(1)
        assert server.admin.column("SELECT id FROM db.t") == [1]
        ask_on_each()


def test_loads_go_on_while_a_commit_waits_for_another_process(serve, db):
    server = serve()
    table = RestTable.create(server.admin, "db.t")
    reader = server.client(token=server.admin.token)
    with metadata.connect(db) as catalog, ThreadPoolExecutor() as pool:
        catalog.execute("BEGIN IMMEDIATE")
        commit = pool.submit(table.commit, rest.set_properties({"a": "1"}))
        wait_until(lambda: len(list(table.folder.glob("metadata/*.json"))) == 2)
        for _ in range(20):
            assert "a" not in reader.get(table.path)["metadata"]["properties"]
        catalog.execute("COMMIT")
        commit.result()


def test_sigterm_ends_queries_and_idle_connections_and_exits_0(serve):
    server = serve()
    with connect(server), connect(server) as querying:
        run_endless_query(server, querying)
        server.stop()
        assert b"Cancelled" in querying.makefile("rb").read()
    assert server.log()[-1]["event"] == "stopped"


def test_sigterm_lets_a_commit_under_way_finish(serve, db):
    server = serve()
    table = RestTable.create(server.admin, "db.t")
    with metadata.connect(db) as catalog, ThreadPoolExecutor() as pool:
        catalog.execute("BEGIN IMMEDIATE")
        commit = pool.submit(table.append, 1)
        wait_until(lambda: len(list(table.folder.glob("metadata/*.json"))) == 2)
        server.process.terminate()
        wait_until(lambda: server.log()[-1]["event"] == "stopping")
        catalog.execute("COMMIT")
        commit.result()
    assert server.process.wait(TIMEOUT) == 0
    assert db.column("SELECT id FROM db.t") == [1]


def test_oversized_body_is_413_before_it_is_sent(server):
    assert (
        status_of(server, head(server, f"POST {NAMESPACES}", f"Content-Length: {2**24 + 1}")) == 413
    )


@pytest.mark.parametrize("chunked", [False, True])
def test_client_that_sends_an_oversized_body_still_gets_the_413(admin, chunked):
    blocks = [b" " * 2**20] * 17
    error_type(
        admin.post(NAMESPACES, data=iter(blocks) if chunked else b"".join(blocks), status=413)
    )


def test_chunked_body_is_read(admin, ns):
    text = json.dumps({"namespace": [ns, "a"], "properties": {"long": "x" * 300_000}}).encode()
    reply = admin.post(NAMESPACES, data=iter([text[:10], text[10:]]))
    assert len(reply["properties"]["long"]) == 300_000


@pytest.mark.parametrize(
    "body",
    [b"[" * 10**6, b'{"a":' * 501, b"{", b"[]", b'"\xff"', b"{}", b'{"namespace": 1e999}'],
    ids=lambda body: repr(body[:10]),
)
def test_malformed_or_deeply_nested_body_is_400(admin, body):
    assert error_type(admin.post(NAMESPACES, data=body, status=400)) == "BadRequestException"


def test_deeply_nested_sql_is_400(admin):
    for opening, closing in (("(", ")"), ("[", "]"), ("(FROM t VERSION AS OF ", ")")):
        admin.sql_fails(f"SELECT {opening * 100_000}1{closing * 100_000}", 400)
    admin.sql_fails(f"SELECT NULL::{'array<' * 100_000}int{'>' * 100_000}", 400)


def test_what_is_not_http_is_refused(server):
    assert status_of(server, b"\x16\x03\x01 nonsense\r\n\r\n") == 400
    assert status_of(server, head(server, "GET /healthz", "Long: " + "x" * 70_000)) == 431


def test_body_of_a_refused_request_is_not_taken_for_a_request(server):
    inner = head(server, "GET /api/v1/whoami")
    with connect(server) as connection:
        connection.sendall(head(server, "POST /absent", f"Content-Length: {len(inner)}") + inner)
        connection.sendall(head(server, "GET /healthz", "Connection: close"))
        replies = connection.makefile("rb").read()
    assert replies.count(b"HTTP/1.1") == 2 and b"Grants" not in replies


def test_unknown_route_and_method_have_the_shape_of_their_api(admin):
    error_type(admin.get(f"{rest.ROOT}/absent", status=404))
    error_type(admin.put(NAMESPACES, status=405))
    assert admin.get("/api/v1/%ff", status=404)["Error"]["Kind"] == "NotFound"


def test_log_has_a_record_for_each_request(serve):
    server = serve()
    server.admin.get(f"{NAMESPACES}/absent", status=404)
    record = server.log()[-1]
    expected = {"event": "request", "method": "GET", "path": f"{NAMESPACES}/absent", "status": 404}
    assert record.items() >= (expected | {"principal": "admin"}).items()
    assert {"time", "level", "ms"} <= set(record)


def test_port_in_use_is_named(server, tarn):
    assert str(server.port) in tarn.fails("serve", "--listen", f"127.0.0.1:{server.port}")
    assert "HOST:PORT" in tarn.fails("serve", "--listen", "8181")


@pytest.mark.parametrize("version", range(1, len(metadata.ADDED_TABLES) + 1))
def test_catalog_of_an_earlier_schema_version_is_migrated(serve, db, version):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    metadata.downgrade(db, version)
    assert "kind: Table" in db.run("export").stdout
    assert serve().principal("SELECT ON TABLE db.t").column("FROM db.t") == [1]


def test_records_older_than_their_retention_are_forgotten(serve, db):
    db.sql("CREATE TABLE db.t (id int)")
    with metadata.connect(db) as catalog:
        for action, days in (("create-namespace", 401), ("create-table", 399)):
            age = "UPDATE tarn_audit SET time_ms = time_ms - ? WHERE action = ?"
            catalog.execute(age, [days * 86_400_000, action])
    serve()
    wait_until(lambda: db.json("audit")[-1]["action"] == "create-table")
