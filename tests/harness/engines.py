"""Connects other engines to `tarn serve` on MinIO, each with a Tarn credential and no S3 key.

The endpoint and the region are given although Tarn sends them, so that a fault in Tarn cannot
send an engine to AWS.
"""

import importlib.resources

import duckdb
import s3fs
from pyiceberg.catalog.rest import RestCatalog

from harness.minio import REGION

VENDED, SIGNED = "vended-credentials", "remote-signing"

# PyIceberg's threads would share one file system, and each new thread takes the signer off it for
# a moment, during which another's request goes out unsigned.
s3fs.S3FileSystem.cachable = False


def s3_endpoint(caller):
    return caller.server.tarn.env["TARN_S3_ENDPOINT"]


def local_rest_properties(caller):
    """For a server whose warehouse is a folder."""
    uri = f"{caller.server.url}/iceberg"
    return {
        "type": "rest",
        "uri": uri,
        "credential": caller.credential,
        "oauth2-server-uri": f"{uri}/v1/oauth/tokens",
    }


def rest_properties(caller, access=VENDED):
    """The catalog properties that Java and PyIceberg have in common."""
    return local_rest_properties(caller) | {
        "header.X-Iceberg-Access-Delegation": access,
        "s3.endpoint": s3_endpoint(caller),
        "client.region": REGION,
    }


def open_pyiceberg(caller, access=VENDED, properties=None):
    return RestCatalog("tarn", **rest_properties(caller, access), **(properties or {}))


def open_duckdb(caller):
    """A connection with the catalog attached as `tarn`."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("httpfs", "avro", "iceberg"):
        # DuckDB checks each file against its makers' signature.
        folder = importlib.resources.files(f"duckdb_extension_{name}")
        connection.execute(
            f"LOAD '{folder}/extensions/v{duckdb.__version__}/{name}.duckdb_extension'"
        )
    uri = f"{caller.server.url}/iceberg"
    name, secret = caller.credential.split(":")
    connection.execute(f"""
        SET TimeZone = 'UTC';
        SET s3_endpoint = '{s3_endpoint(caller).removeprefix("http://")}';
        CREATE SECRET (TYPE iceberg, CLIENT_ID '{name}', CLIENT_SECRET '{secret}',
                       OAUTH2_SERVER_URI '{uri}/v1/oauth/tokens');
        ATTACH '' AS tarn (TYPE iceberg, ENDPOINT '{uri}')""")
    return connection


def requests_to(server, suffix):
    """The logged requests whose path ends in `suffix`."""
    requests = (record for record in server.log() if record["event"] == "request")
    return [record for record in requests if record["path"].split("?")[0].endswith(suffix)]
