"""Signing in to an attached REST catalog, and using the keys that it vends. It is another Tarn."""

import copy
import json
import time

import pyarrow as pa
import pytest
from pyiceberg.exceptions import SignError

from harness import attached, metadata
from harness.minio import REGION
from harness.proxy import Proxy
from harness.tarn import Tarn


@pytest.fixture
def remote(s3_tarn, serve):
    server = serve(s3_tarn, "--no-maintenance")
    server.admin.sql("""CREATE DATABASE db; CREATE TABLE db.t AS SELECT 1::bigint AS n;
                        INSERT INTO db.t VALUES (2)""")
    return server


@pytest.fixture
def proxy(remote):
    proxy = Proxy(remote.url)
    yield proxy
    proxy.shutdown()


@pytest.fixture
def tarn(tmp_path, remote):
    """It has no AWS credentials of its own."""
    return Tarn(
        tmp_path / "local", env={"SECRET": remote.principal("MANAGE ON NAMESPACE db").credential}
    )


def attach(tarn, proxy, *options, **more):
    where = ("--type", "rest", "--uri", f"{proxy.endpoint}/iceberg/", "--writable")
    return tarn.run("catalog", "attach", "far", *where, *options, **more)


def test_oauth2_and_vended_keys_are_enough_to_read_write_and_maintain(tarn, proxy, remote):
    attach(tarn, proxy, "--credential", "env:SECRET", "--deletion-delay", "0s")
    tarn.sql("""INSERT INTO far.db.t VALUES (3); OPTIMIZE far.db.t;
                CREATE TABLE far.db.copy AS FROM far.db.t""")
    assert tarn.json("vacuum", "far.db.t", "--retain", "0s", "--force")["files_deleted"] > 3
    for name in ("db.t", "db.copy"):
        assert attached.numbers(remote.tarn.table(name)) == [1, 2, 3]
    assert tarn.env["SECRET"].split(":")[1].encode() not in metadata.stored_bytes(tarn)


def test_token_that_has_ended_is_replaced(tarn, proxy, remote, serve):
    attach(tarn, proxy, "--credential", "env:SECRET")
    admin = serve(tarn, "--no-maintenance").admin
    assert admin.value("SELECT count(*) FROM far.db.t") == 2
    with metadata.connect(remote.tarn) as catalog:
        catalog.execute("DELETE FROM tarn_tokens")
    admin.sql("INSERT INTO far.db.t VALUES (3)")
    assert attached.numbers(remote.tarn.table("db.t")) == [1, 2, 3]


def test_vended_keys_are_renewed_during_long_work(tarn, proxy, remote, minio):
    attach(tarn, proxy, "--credential", "env:SECRET")
    store, old_keys = Proxy(minio.endpoint), []

    def lend_briefly(request, forward):
        status, headers, body = forward()
        if not request.path.endswith("/tables/t"):
            return status, headers, body
        reply = json.loads(body)
        config = reply["storage-credentials"][0]["config"]
        config |= {"s3.endpoint": store.endpoint, "s3.session-token-expires-at-ms": "1"}
        if not store.requests:
            config["s3.access-key-id"] = "expired"
        return status, {}, json.dumps(reply).encode()

    # The first attempt takes longer than the keys are trusted, and is then repeated.
    def slow_down(request, forward):
        if "expired" not in request.headers["authorization"]:
            return forward()
        old_keys.append(request)
        time.sleep(1.1)
        return 503, {}, b""

    proxy.intercept, store.intercept = lend_briefly, slow_down
    assert tarn.value("SELECT sum(n) FROM far.db.t") == 3
    assert len(old_keys) == 1
    store.shutdown()


def test_engine_gets_signatures_within_its_grants_and_never_the_vended_keys(
    tarn, proxy, remote, serve
):
    attach(tarn, proxy, "--credential", "env:SECRET")
    server = serve(tarn, "--no-maintenance")
    table = server.principal("SELECT ON TABLE far.db.t").catalog().load_table("far.db.t")
    assert not any("secret" in key for key in table.io.properties)
    assert attached.numbers(table) == [1, 2]
    with pytest.raises(SignError, match="403"):
        table.append(pa.table({"n": [3]}))
    server.principal("MODIFY ON NAMESPACE far").catalog().load_table("far.db.t").append(
        pa.table({"n": [4]})
    )
    assert attached.numbers(remote.tarn.table("db.t")) == [1, 2, 4]


def test_requests_are_signed_as_aws_signs_them(tarn, proxy, remote, minio):
    remote.admin.sql('CREATE DATABASE db."a b"; CREATE TABLE db."a b"."é+" (n int)')
    signed = []

    def exchange_for_a_token(request, forward):
        signed.append(copy.deepcopy(request))
        request.headers["authorization"] = f"Bearer {remote.admin.token}"
        return forward()

    proxy.intercept = exchange_for_a_token
    tarn.env |= {
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "key",
        "TARN_S3_ENDPOINT": minio.endpoint,
    }
    attach(
        tarn,
        proxy,
        "--signing-name",
        "s3tables",
        "--region",
        REGION,
        "--remote-warehouse",
        "arn:aws:x/y",
    )
    tarn.sql('INSERT INTO far.db."a b"."é+" VALUES (1)')
    assert {request.method for request in signed} == {"GET", "POST"}
    for request in signed:
        attached.assert_signed(request, "s3tables", "id", "key")


def test_lists_follow_the_prefix_and_the_pages(tarn, proxy, remote):
    remote.admin.sql("CREATE TABLE db.u (n int); CREATE TABLE db.v (n int)")

    def one_at_a_time(request, forward):
        if request.path.endswith("/config"):
            return 200, {}, b'{"defaults": {}, "overrides": {"prefix": "ws/1"}}'
        if "/v1/ws/1/" not in request.path:
            return 404, {}, b""
        path, _, query = request.path.replace("/ws/1", "").partition("?")
        request.path = f"{path}?pageSize=1&{query}{'' if 'pageToken' in query else '&pageToken='}"
        return forward()

    proxy.intercept = one_at_a_time
    (token := tarn.directory / "token").write_text(remote.admin.token + "\n")
    attach(tarn, proxy, "--token", f"file:{token}")
    assert [row["name"] for row in tarn.sql("SHOW TABLES IN far.db")] == ["t", "u", "v"]


def test_catalog_that_does_not_take_tarn_in_is_not_attached(tarn, proxy):
    tarn.sql("CREATE DATABASE db")
    for options, env, status, words in (
        (("--credential", "env:SECRET"), {"SECRET": "someone:wrong"}, 1, "cannot sign in"),
        (("--credential", "env:UNSET"), {}, 1, "UNSET is not set"),
        (("--credential", "someone:secret"), {}, 2, "stores no secret"),
        ((), {}, 1, "check the credentials"),
        (("--uri", proxy.endpoint), {}, 1, "no configuration"),
        (("--type", "hive"), {}, 1, "rest or glue"),
    ):
        assert words in attach(tarn, proxy, *options, env=env, status=status).stderr
    assert tarn.json("catalog", "list") == []
