"""Every command on a warehouse in MinIO, and a store that throttles or loses replies."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.proxy import Proxy

SLOW_DOWN = 503, {}, b"<Error><Code>SlowDown</Code><Message>Reduce your rate</Message></Error>"


@pytest.fixture
def proxy(minio, s3_tarn):
    with Proxy(minio.endpoint) as proxy:
        s3_tarn.env["TARN_S3_ENDPOINT"] = proxy.endpoint
        s3_tarn.sql("CREATE DATABASE db")
        yield proxy
        proxy.shutdown()


def test_every_command_works_and_pyiceberg_agrees(s3_tarn, bucket):
    tarn, files = s3_tarn, [s3_tarn.directory / f"{n}.csv" for n in range(3)]
    for number, file in enumerate(files):
        file.write_text(f"id,kind\n{number},a b+c%\n{number + 10},é/x\n")
    tarn.run("load", "db.t", *files, "--commit-each", "--partition-by", "kind")
    tarn.sql("DELETE FROM db.t WHERE id = 1; CREATE VIEW db.v AS SELECT id FROM db.t")
    assert tarn.json("optimize", "db.t")["files_out"] == 2
    assert tarn.json("check", "db.t", "--deep")["faults"] == []
    tarn.sql("DROP TABLE db.t")
    tarn.run("undrop", "db.t")
    table = tarn.table("db.t")
    assert sorted(table.scan("kind = 'a b+c%'").to_arrow()["id"].to_pylist()) == [0, 2]
    assert tarn.column("FROM db.v ORDER BY id") == [0, 2, 10, 11, 12]

    other = bucket.tarn(tarn.directory / "other")
    other.run("register", "db.t", table.location())
    assert other.value("SELECT count(*) FROM db.t") == 5
    tarn.sql("DROP TABLE db.t PURGE")
    assert bucket.keys(bucket.key(table.location())) == []


def test_keys_and_endpoint_come_from_the_aws_chain(s3_tarn, minio):
    (file := s3_tarn.directory / "credentials").write_text(
        f"[lake]\naws_access_key_id = {minio.access_key}\n"
        f"aws_secret_access_key = {minio.secret_key}\n"
    )
    env = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "TARN_S3_ENDPOINT"))
    env |= {
        "AWS_SHARED_CREDENTIALS_FILE": file,
        "AWS_PROFILE": "lake",
        "AWS_ENDPOINT_URL": minio.endpoint,
    }
    script = "CREATE DATABASE db; CREATE TABLE db.t AS SELECT 1 AS id; FROM db.t"
    assert s3_tarn.value(script, env=env) == 1


@pytest.mark.parametrize(
    ("env", "hint"),
    [
        ({"TARN_CATALOG": None}, "--catalog"),
        ({"TARN_WAREHOUSE": "s3://absent/w"}, "create the bucket"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "credentials"),
        ({"TARN_WAREHOUSE": "gs://bucket/w"}, "s3://"),
    ],
)
def test_wrong_setting_is_named_and_creates_nothing(s3_tarn, env, hint):
    assert hint in s3_tarn.sql_fails("CREATE DATABASE db", env=env)
    assert not s3_tarn.database.exists()


def test_large_file_goes_up_in_parts_and_is_read_in_few_ranges(s3_tarn, proxy):
    s3_tarn.sql("""CREATE TABLE db.t AS
        SELECT i % 7 AS small, md5(i::text) AS a, md5((-i)::text) AS b FROM range(600000) r(i)""")
    size = s3_tarn.value('SELECT file_size_in_bytes FROM db."t$files"')
    assert sum("partNumber" in request.path for request in proxy.requests) == size // 2**23 + 1 > 2

    def read(query):
        """The sizes of the replies from the data file."""
        sizes = []

        def measure(request, forward):
            reply = forward()
            sizes.extend([len(reply[2])] if request.path.endswith(".parquet") else [])
            return reply

        proxy.intercept = measure
        assert s3_tarn.value(query) == 600000
        return sizes

    assert sum(read("SELECT count(*) FROM db.t WHERE small + 1 > 0")) < size / 2
    everything = read("SELECT count(*) FROM db.t WHERE a || b || small > ''")
    assert len(everything) < size / 2**20 and sum(everything) < size * 1.3
    assert len(s3_tarn.table("db.t").scan("small = 0").to_arrow()) == 85715


def test_throttled_requests_are_tried_again(s3_tarn, proxy):
    tries = {}

    def throttle(request, forward):
        key = request.method, request.path
        tries[key] = tries.get(key, 0) + 1
        return SLOW_DOWN if tries[key] <= 2 else forward()

    proxy.intercept = throttle
    s3_tarn.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    assert s3_tarn.value("FROM db.t") == 1


def test_write_whose_reply_is_lost_is_recognised_as_done(s3_tarn, proxy):
    seen = set()

    def lose_first_reply(request, forward):
        reply = forward()
        if request.method == "PUT" and request.path not in seen:
            return seen.add(request.path)
        return reply

    proxy.intercept = lose_first_reply
    s3_tarn.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    assert len(seen) == 4 and s3_tarn.value("FROM db.t") == 1


def test_failed_upload_commits_nothing_and_is_aborted(s3_tarn, proxy, bucket):
    s3_tarn.sql("CREATE TABLE db.t (a string)")
    before = bucket.keys()
    refusal = 403, {}, b"<Error><Code>AccessDenied</Code></Error>"
    proxy.intercept = lambda request, forward: (
        refusal if "partNumber=2" in request.path else forward()
    )
    error = s3_tarn.sql_fails("INSERT INTO db.t SELECT md5(i::text) FROM range(1200000) r(i)")
    assert "cannot write s3://" in error
    assert bucket.keys() == before
    assert "Uploads" not in bucket.minio.s3.list_multipart_uploads(Bucket=bucket.name)


def test_purge_lists_every_page_deletes_in_batches_and_names_what_stays(s3_tarn, proxy, bucket):
    s3_tarn.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    folder = bucket.key(s3_tarn.table("db.t").location())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: bucket.write(f"{folder}/left/{n:04}", b""), range(1100)))
    errors = {f"{folder}/left/0001": "AccessDenied", f"{folder}/left/0002": "SlowDown"}
    batches = []

    def refuse_some(request, forward):
        if "?delete" not in request.path:
            return forward()
        batches.append(keys := re.findall("<Key>(.*?)</Key>", request.body.decode()))
        forward()
        failed = {key: errors.pop(key) for key in keys if key in errors}
        for key in failed:
            bucket.write(key, b"")
        items = "".join(f"<Error><Key>{k}</Key><Code>{c}</Code></Error>" for k, c in failed.items())
        return 200, {}, f"<DeleteResult>{items}</DeleteResult>".encode()

    proxy.intercept = refuse_some
    assert "left/0001 (AccessDenied)" in s3_tarn.sql_fails("DROP TABLE db.t PURGE")
    assert bucket.keys(folder) == [f"{folder}/left/0001"]
    # The leftovers, the table's four files, and a version hint in case it has one.
    assert sorted(map(len, batches)) == [1, 105, 1000]
