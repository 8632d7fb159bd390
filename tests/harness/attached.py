"""What the tests of attached catalogs share."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from pyiceberg.exceptions import CommitFailedException, ValidationException

from harness.minio import REGION
from harness.upkeep import append_with_retries, run_optimizer, set_optimizer

NUMBERS = pa.schema([("n", pa.int64())])


def create(catalog, name, *numbers):
    """By PyIceberg, with a commit for each number."""
    catalog.create_namespace_if_not_exists(name.rpartition(".")[0])
    table = catalog.create_table(name, NUMBERS)
    for n in numbers:
        table.append(pa.table({"n": [n]}))
    return table


def numbers(table, **options):
    return sorted(table.refresh().scan(**options).to_arrow()["n"].to_pylist())


def maintain_while_appending(tarn, name, table):
    """Compacts and expires `name`, which is PyIceberg's empty `table`, and checks every row."""
    set_optimizer(tarn, "retention", name, SnapshotRetentionDays=0)
    is_over, appended = threading.Event(), []

    def keep_appending():
        # The second, if the snapshot that it started from has expired meanwhile.
        refusals = (CommitFailedException, ValidationException)
        while not is_over.wait(0.05):
            append_with_retries(table, pa.table({"n": [len(appended)]}), refusals)
            appended.append(len(appended))

    compactions = expired = deleted = 0
    with ThreadPoolExecutor() as pool:
        appender = pool.submit(keep_appending)
        try:
            for _ in range(300):
                compactions += tarn.json("optimize", name)["files_out"]
                run = run_optimizer(tarn, "retention", name)
                expired, deleted = expired + run["snapshots_expired"], deleted + run["files_in"]
                if appender.done() or (compactions >= 4 and expired >= 12 and deleted >= 12):
                    break
        finally:
            is_over.set()
        appender.result()
    assert compactions >= 4 and expired >= 12 and deleted >= 12
    assert numbers(table) == tarn.column(f"FROM {name} ORDER BY 1") == appended
    assert len(table.scan().plan_files()) < len(appended) > len(table.snapshots())
    assert tarn.json("check", name, "--deep")["faults"] == []


def assert_signed(request, service, access_key, secret_key):
    """The signature is the one that botocore computes."""
    given = request.headers["authorization"]
    names = given.split("SignedHeaders=")[1].split(",")[0].split(";")
    url = f"http://{request.headers['host']}{request.path}"
    headers = {name: request.headers[name] for name in names}
    same = AWSRequest(request.method, url, headers, request.body)
    same.context["timestamp"] = request.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(access_key, secret_key), service, REGION)
    text = signer.string_to_sign(same, signer.canonical_request(same))
    assert given.endswith(f"Signature={signer.signature(text, same)}")
    assert signer.payload(same) == request.headers["x-amz-content-sha256"]
