"""Tarn signs only what the caller's grants on one table allow, and MinIO takes its signatures."""

import base64
import hashlib

import pytest
import requests

from harness import rest
from harness.minio import REGION, Bucket
from harness.server import Server

# MinIO does not check all of a signature, so only narrowed keys stop these. See docs/s3.md.
with_sts = pytest.mark.parametrize("server", [""], indirect=True)

SIGN = rest.table_path("db.t") + "/sign"


@pytest.fixture(scope="module")
def bucket(minio):
    return Bucket(minio)


@pytest.fixture(scope="module", params=["", "--no-sts"])
def server(request, bucket, tmp_path_factory):
    tarn = bucket.tarn(tmp_path_factory.mktemp("signing"))
    with Server(tarn, *request.param.split()) as server:
        server.admin.sql("CREATE DATABASE db; CREATE TABLE db.t (id int)")
        yield server


@pytest.fixture(scope="module")
def folder(server, bucket):
    return bucket.key(rest.RestTable(server.admin, "db.t").metadata["location"])


def signing(bucket, method, target, body=None, headers=None):
    uri = f"{bucket.minio.endpoint}/{bucket.name}{target}"
    listed = {name: [value] for name, value in (headers or {}).items()}
    return {"region": REGION, "method": method, "uri": uri, "headers": listed, "body": body}


def send(signed, method, body=""):
    headers = {name: values[0] for name, values in signed["headers"].items()}
    headers["Content-MD5"] = base64.b64encode(hashlib.md5(body.encode()).digest()).decode()
    return requests.request(method, signed["uri"], headers=headers, data=body, timeout=60)


def deleting(*keys):
    return f"<Delete>{''.join(f'<Object><Key>{key}</Key></Object>' for key in keys)}</Delete>"


@pytest.mark.parametrize(
    ("privilege", "expected"),
    [
        ("SELECT", {"get", "list"}),
        ("INSERT", {"put"}),
        ("MODIFY", {"get", "list", "put", "delete", "batch"}),
    ],
)
def test_signatures_follow_the_grant(server, bucket, folder, privilege, expected):
    caller = server.principal(f"{privilege} ON TABLE db.t")
    bucket.write(key := f"{folder}/data/a", b"rows")
    attempts = {
        "get": ("GET", f"/{key}"),
        "list": ("GET", f"?list-type=2&prefix={folder}/data/"),
        "put": ("PUT", f"/{folder}/data/a%20b%2Bc"),
        "delete": ("DELETE", f"/{key}"),
        "batch": ("POST", "?delete", deleting(key)),
    }
    for name, (method, target, *body) in attempts.items():
        request = signing(bucket, method, target, *body)
        signed = caller.post(SIGN, request, status=200 if name in expected else 403)
        assert name not in expected or send(signed, method, *body).ok, name


@pytest.mark.parametrize(
    ("method", "target", "body", "headers"),
    [
        ("GET", "/{folder}2/data/a", None, None),
        ("GET", "/{folder}/../other/a", None, None),
        ("GET", "/{folder}/%2e%2e/other/a", None, None),
        ("GET", "2/{folder}/a", None, None),
        ("GET", "?list-type=2", None, None),
        ("GET", "?list-type=2&prefix={folder}", None, None),
        ("PUT", "?policy", None, None),
        ("DELETE", "", None, None),
        ("PUT", "/{folder}/a?acl", None, None),
        ("PUT", "/{folder}/a", None, {"X-Amz-Copy-Source": "/bucket/other"}),
        ("PUT", "/{folder}/a", None, {"x-amz-acl": "public-read"}),
        ("POST", "?delete", deleting("{folder}/a", "other"), None),
        ("POST", "?delete", None, None),
    ],
)
def test_request_that_reaches_further_is_refused(
    server, bucket, folder, method, target, body, headers
):
    body = body and body.format(folder=folder)
    server.admin.post(
        SIGN, signing(bucket, method, target.format(folder=folder), body, headers), status=403
    )


@with_sts
def test_signature_of_a_batch_delete_is_void_for_other_keys(server, bucket, folder):
    bucket.write("other", b"rows")
    signed = server.admin.post(SIGN, signing(bucket, "POST", "?delete", deleting(f"{folder}/a")))
    send(signed, "POST", deleting("other"))
    assert bucket.read("other") == b"rows"


@with_sts
def test_signature_is_void_with_a_header_added(server, bucket, folder):
    bucket.write("other", b"rows")
    signed = server.admin.post(SIGN, signing(bucket, "PUT", f"/{folder}/copy"))
    signed["headers"]["x-amz-copy-source"] = [f"/{bucket.name}/other"]
    assert send(signed, "PUT").status_code == 403


def test_staging_a_table_gives_no_access_once_it_has_gone_elsewhere(server, bucket):
    server.admin.sql("CREATE DATABASE open; CREATE DATABASE closed")
    caller = server.principal("MODIFY ON NAMESPACE open")
    table = rest.RestTable.create(caller, "open.t", stage_create=True)
    request = signing(bucket, "GET", f"/{bucket.key(table.metadata['location'])}/data/a")
    caller.post(f"{table.path}/sign", request, status=200)
    table.commit(*rest.creation(table.metadata), requirements=[rest.requirement("assert-create")])
    server.admin.sql("ALTER TABLE open.t RENAME TO closed.t")
    caller.post(f"{table.path}/sign", request, status=404)
