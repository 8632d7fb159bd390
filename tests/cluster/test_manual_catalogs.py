"""Follows the pages that need PostgreSQL or another catalog."""

import subprocess
from contextlib import closing

import pyarrow as pa
import requests

from harness.glue import Glue
from harness.manual import Page
from harness.minio import REGION, Bucket
from harness.moto import Moto
from harness.postgres import PASSWORD
from harness.server import unique
from harness.tarn import TIMEOUT, Tarn


def test_catalogs(tarn, serve, request):
    moto = Moto()
    request.addfinalizer(moto.close)
    glue = Glue(moto)
    request.addfinalizer(glue.shutdown)
    catalog = glue.catalog(Bucket(moto).url)
    catalog.create_namespace("crm")
    request.addfinalizer(lambda: glue.client.delete_database(Name="crm"))
    rows = pa.table({"customer_id": [1], "name": ["Ann"]})
    customers = catalog.create_table("crm.customers", rows.schema)
    customers.append(rows)
    customers.append(rows)

    with closing(Bucket(moto).tarn(tarn.directory / "lake")) as lake:
        lake.sql("CREATE DATABASE sales; CREATE TABLE sales.orders AS SELECT 1 AS customer_id")
        server = serve(lake, "--no-sts")
        table = {
            "CLIENT_ID:SECRET": server.admin_credential,
            "https://catalog.example.com/api": f"{server.url}/iceberg",
            "--region eu-west-1": f"--region {REGION} --uri {glue.endpoint}",
        }
        with Page(tarn, "catalogs.md", table, moto) as page:
            assert "Ann" in page.run("Attached catalogs")
            page.run("Maintenance")
            assert tarn.json("optimizer", "get", "aws.crm.customers", "--type", "compaction")[
                "enabled"
            ]
        server.stop()
    assert len(customers.refresh().scan().plan_files()) == 1


def test_deployment(tmp_path, postgres, bucket):
    first, moved, restored = (unique("database") for _ in range(3))
    with postgres.connect() as database:
        database.execute(f"CREATE DATABASE {first}")
        database.execute(f"CREATE DATABASE {moved}")
    command = """openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=tarn
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out chain.pem"""
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "backup").mkdir()

    def on(database, warehouse=f"{bucket.url}/warehouse"):
        uri = f"postgres://tarn:{PASSWORD}@{postgres.address}/{database}"
        return Tarn(tmp_path, warehouse, bucket.minio.environment | {"TARN_CATALOG": uri})

    local = Tarn(tmp_path / "data")
    table = {
        "s3://lake": bucket.url,
        "db.example.com/tarn": f"{postgres.address}/{first}",
        "db.example.com/restored": f"{postgres.address}/{restored}",
        "DATABASE restored": f"DATABASE {restored}",
        "0.0.0.0:8181": "127.0.0.1:0",
        "tarn.example.com": "tarn",
        "tarn-1.example.com:8181": "127.0.0.1:0",
        "/data/warehouse": local.warehouse,
        "/backup": tmp_path / "backup",
    }
    tarn = Tarn(tmp_path)
    with Page(tarn, "deployment.md", table, bucket.minio) as page:
        page.env["PGPASSWORD"] = PASSWORD
        for program in ("psql", "pg_dump"):
            (tmp_path / "bin" / program).symlink_to(postgres.prefix / "bin" / program)
        with page.serve("Deployment") as url:
            assert requests.get(f"{url}/healthz", verify=tmp_path / "chain.pem", timeout=TIMEOUT).ok
        on(first).sql("CREATE DATABASE shop; CREATE TABLE shop.orders AS SELECT 1 AS id")

        # This block is for a reader who has a SQLite catalog instead.
        local.sql("CREATE DATABASE db; CREATE TABLE db.t AS SELECT 7 AS n")
        catalog = page.env.pop("TARN_CATALOG")
        page.table = table | {"db.example.com/tarn": f"{postgres.address}/{moved}"}
        page.run("Moving a catalog")
        assert on(moved, str(local.warehouse)).value("FROM db.t") == 7
        page.table, page.env["TARN_CATALOG"] = table, catalog

        page.run("Backup")
        assert (tmp_path / "backup/catalog-monday.dump").read_bytes().startswith(b"PGDMP")
        on(first).sql("INSERT INTO shop.orders VALUES (2)")
        table["orders-UUID"] = bucket.data_files()[0].split("/")[2]
        page.run("Restoring")
    assert on(restored).column("FROM shop.orders ORDER BY id") == [1, 2]
