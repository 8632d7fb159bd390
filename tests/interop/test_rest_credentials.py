"""What MinIO lets the keys that Tarn vends do."""

import pytest
from botocore.exceptions import ClientError
from pyiceberg.exceptions import ForbiddenError

from harness.engines import open_pyiceberg, requests_to
from harness.minio import REGION
from harness.server import wait_until


@pytest.fixture(autouse=True)
def tables(server, bucket):
    """`db.t` and `db.other`, whose folder's name starts with that of `db.t`."""
    catalog = open_pyiceberg(server.admin)
    server.admin.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    table = catalog.load_table("db.t")
    catalog.create_table("db.other", table.schema(), location=table.location() + "2")
    server.admin.sql("INSERT INTO db.other VALUES (2)")


def data_key(server, bucket, table):
    return bucket.key(server.admin.value(f'SELECT file_path FROM db."{table}$files"'))


def allowed(bucket, properties, key):
    """Which requests succeed with the keys in `properties`, on the object `key` or beside it."""
    names = ("s3.access-key-id", "s3.secret-access-key", "s3.session-token")
    s3 = bucket.minio.client(*(properties[name] for name in names))
    folder = key.rpartition("/")[0]
    bucket.write(f"{folder}/spare", b"")
    attempts = {
        "get": lambda: s3.get_object(Bucket=bucket.name, Key=key)["Body"].read(),
        "list": lambda: s3.list_objects_v2(Bucket=bucket.name, Prefix=f"{folder}/"),
        "list bucket": lambda: s3.list_objects_v2(Bucket=bucket.name),
        "put": lambda: s3.put_object(Bucket=bucket.name, Key=f"{folder}/new", Body=b""),
        "delete": lambda: s3.delete_object(Bucket=bucket.name, Key=f"{folder}/spare"),
    }
    succeeded = set()
    for name, attempt in attempts.items():
        try:
            attempt()
            succeeded.add(name)
        except ClientError as error:
            assert error.response["Error"]["Code"] == "AccessDenied"
    return succeeded


@pytest.mark.parametrize(
    ("privilege", "expected"),
    [
        ("SELECT", {"get", "list"}),
        ("INSERT", {"put"}),
        ("MODIFY", {"get", "list", "put", "delete"}),
        ("MANAGE", {"get", "list", "put", "delete"}),
    ],
)
def test_keys_follow_the_grant_and_stay_in_one_table(server, bucket, privilege, expected):
    # The grant covers both tables, and the keys still cover one.
    catalog = open_pyiceberg(server.principal(f"{privilege} ON NAMESPACE db"))
    table = catalog.load_table("db.t")
    for keys in (table.io.properties, catalog.load_credentials("db.t", table.metadata_location)):
        assert allowed(bucket, keys, data_key(server, bucket, "t")) == expected
        assert allowed(bucket, keys, data_key(server, bucket, "other")) == set()


def test_the_keys_of_a_staged_table_do_not_reach_other_tables(server, bucket, writer):
    catalog = open_pyiceberg(writer)
    staged = catalog.create_table_transaction("db.new", catalog.load_table("db.t").schema())
    keys = staged._table.io.properties
    assert allowed(bucket, keys, data_key(server, bucket, "t")) == set()


def test_a_client_is_told_where_the_store_is_and_not_the_servers_keys(minio, reader):
    config = open_pyiceberg(reader).load_table("db.t").config
    assert config["s3.endpoint"] == minio.endpoint
    assert config["client.region"] == REGION
    assert config["s3.path-style-access"] == "true"
    assert not {minio.access_key, minio.secret_key} & set(config.values())


def test_a_refresh_follows_the_grants_of_that_moment(server, bucket, writer):
    catalog, key = open_pyiceberg(writer), data_key(server, bucket, "t")
    location = catalog.load_table("db.t").metadata_location
    assert "put" in allowed(bucket, catalog.load_credentials("db.t", location), key)

    server.admin.sql(f"""REVOKE MODIFY ON NAMESPACE db FROM ROLE {writer.name};
                         GRANT SELECT ON TABLE db.t TO ROLE {writer.name}""")
    assert allowed(bucket, catalog.load_credentials("db.t", location), key) == {"get", "list"}

    server.admin.sql(f"REVOKE SELECT ON TABLE db.t FROM ROLE {writer.name}")
    with pytest.raises(ForbiddenError):
        catalog.load_credentials("db.t", location)


def test_java_refreshes_keys_that_have_expired(server, bucket, reader, rest_spark):
    spark = rest_spark(reader)
    jvm = spark.session._jvm
    table = spark.java_table("db.t")
    # STS keys last at least 15 minutes, so Java is told that these have run out.
    properties = jvm.java.util.HashMap(table.io().properties())
    properties["s3.session-token-expires-at-ms"] = "0"
    properties["s3.secret-access-key"] = "expired"
    io = jvm.org.apache.iceberg.aws.s3.S3FileIO()
    io.initialize(properties)
    key = data_key(server, bucket, "t")
    assert io.newInputFile(f"{bucket.url}/{key}").getLength() == len(bucket.read(key))
    io.close()
    refreshes = wait_until(lambda: requests_to(server, "/tables/t/credentials"))
    assert {(record["principal"], record["status"]) for record in refreshes} == {(reader.name, 200)}
