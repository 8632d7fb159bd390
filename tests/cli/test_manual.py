"""Follows the pages that need no more than a server and a bucket."""

import json
import subprocess
import sys

import requests

from harness.manual import Page
from harness.server import Server
from harness.tarn import REPOSITORY, TIMEOUT, Tarn


def reach(page, server):
    address = f"127.0.0.1:{server.port}"
    page.table |= {"localhost:8181": address, "127.0.0.1:8181": address}


def test_readme(tarn):
    with Page(tarn, "README.md") as page:
        assert "append" in page.run("Tarn")
    assert tarn.column("SELECT amount FROM shop.orders ORDER BY id") == [12, 20]


def test_access(tarn):
    with Page(tarn, "access.md") as page:
        assert "dashboard:" in page.run("Access control")
        with Server(tarn) as server:
            reach(page, server)
            page.run("Signing in")
            assert "analyst" in str(server.client(token=page.env["TOKEN"]).sql("SHOW GRANTS"))


def test_cli(tarn):
    with Page(tarn, "cli.md") as page:
        assert '"pen"' in page.run("Command line")
        assert "items" in page.run("Options for every command")


def test_compaction(tarn):
    with Page(tarn, "compaction.md") as page:
        assert '"files_in":3' in page.run("Compaction").replace(" ", "")
        page.run("Clustering")
    assert tarn.column('SELECT record_count FROM app."events$files"') == [15000]
    assert "CLUSTER BY (url)" in tarn.value("SHOW CREATE TABLE app.visits")


def test_datasets(tarn):
    with Page(tarn, "datasets.md") as page, Server(tarn) as server:
        reach(page, server)
        page.env["TOKEN"] = server.admin.token
        assert '"Error":{' not in page.run("Datasets and uploads")
    assert tarn.column("SELECT id FROM shop.orders") == [1]


def test_delta(tarn):
    with Page(tarn, "delta.md") as page:
        page.run("Delta Lake tables")
    (log,) = tarn.warehouse.glob("db/events*/_delta_log/*0.json")
    assert "deletionVectors" in log.read_text()


def test_erasure(tarn):
    with Page(tarn, "erasure.md") as page:
        page.run("Erasure")
    assert tarn.column("SELECT email FROM crm.people") == ["bo@example.com"]
    assert len(list(tarn.warehouse.rglob("*.parquet"))) == 1


def test_loading(tarn):
    with Page(tarn, "loading.md") as page:
        page.run("Loading files")
        assert "--date-order" in page.run("Files as people save them")
    assert tarn.column("SELECT zip FROM shop.sales ORDER BY id") == ["01234", "90210", "10001"]
    assert tarn.sql("FROM shop.report") == [{"day": "2024-02-01", "amount": 1234.5}]


def test_maintenance(tarn):
    with Page(tarn, "maintenance.md") as page:
        assert "succeeded" in page.run("Maintenance")
        with Server(tarn, "--no-maintenance") as server:
            reach(page, server)
            page.env["TOKEN"] = server.admin.token
            assert '"Strategy":"sort"' in page.run("Commands and API")
        page.run("Vacuum")
    assert tarn.value("SELECT count(*) FROM app.events") == 1000


def test_migration(tarn, bucket):
    export = [sys.executable, REPOSITORY / "examples/migration/shop.py", "export", "./export"]
    subprocess.run(export, cwd=tarn.directory, check=True, timeout=TIMEOUT)
    backup = tarn.directory / "backup"
    table = {"/backup": backup, "s3://backup": bucket.url}
    with Page(tarn, "migration.md", table, bucket.minio) as page:
        page.run("In place")
        page.run("Full rewrite")
        assert tarn.value("SELECT max(id) FROM shop.orders_delta") == 5000
        # In place of the pipeline, which tests/kafka/test_migration_example.py has.
        tarn.sql("CREATE TABLE shop.orders AS FROM shop.orders_delta WHERE id > 4000")
        page.run("Backfill")
        tarn.sql("""ALTER TABLE shop.orders CREATE TAG good;
            UPDATE shop.orders SET amount_cents = amount_cents + 1 WHERE id = 17;
            DELETE FROM shop.orders WHERE id = 2500;
            INSERT INTO shop.orders FROM shop.orders WHERE id = 4500""")
        page.run("Compare", status=3)
        tarn.sql("RESTORE TABLE shop.orders TO VERSION AS OF 'good'")
        page.run("Cutover")
        assert tarn.value("SELECT count(*) FROM reports.orders") == 5000
        page.run("Replicas")
    assert Tarn(backup).value("SELECT count(*) FROM shop.orders") == 5000
    assert bucket.data_files()


def test_s3(tarn, bucket):
    table = {
        "s3://lake": bucket.url,
        "/var/lib/tarn": tarn.directory,
        "http://127.0.0.1:9000": bucket.minio.endpoint,
    }
    with Page(tarn, "s3.md", table, bucket.minio) as page:
        page.run("S3")
    (file,) = bucket.data_files()
    assert file.startswith("warehouse/shop/orders")


def test_server(tarn):
    table = {"/data/warehouse": tarn.warehouse}
    with Page(tarn, "server.md", table) as page, page.serve("Server") as url:
        name, secret = (tarn.warehouse / "admin.credential").read_text().strip().split(":")
        form = {"grant_type": "client_credentials", "client_id": name, "client_secret": secret}
        reply = requests.post(f"{url}/iceberg/v1/oauth/tokens", form, timeout=TIMEOUT)
        page.env["TOKEN"] = reply.json()["access_token"]
        page.table["localhost:8181"] = url
        page.run("SQL over HTTP")


def test_sql(tarn):
    with Page(tarn, "sql.md") as page:
        page.run("Tables and views")
        page.run("Changing rows")
        assert tarn.column("SELECT status FROM shop.orders ORDER BY id") == ["open", "paid"]
        page.run("Transactions")
        assert tarn.column("SELECT id FROM shop.updates") == [2]
        page.run("Evolution")
        assert "insert" in page.run("History, branches and tags")
        page.run("Maintenance")
        assert ".parquet" in page.run("Looking at a table")
    rows = tarn.sql("SELECT id, quantity, address.city, channel FROM shop.orders")
    assert rows == [{"id": 1, "quantity": 4, "city": "Bergen", "channel": "web"}]


def test_tables(tarn):
    with Page(tarn, "tables.md") as page:
        page.run("Other engines")
        assert "pen" in page.run("Other engines")
        assert "pen" in page.run("Registering a table")


def test_tiers(tarn, bucket):
    table = {"s3://reports": bucket.url, "/mnt": tarn.directory / "mnt"}
    bucket.write("lake/rows.csv", b'"lake","a.parquet","INTELLIGENT_TIERING","FREQUENT"\n')
    manifest = {
        "fileFormat": "CSV",
        "fileSchema": "Bucket, Key, StorageClass, IntelligentTieringAccessTier",
        "creationTimestamp": "1740790800000",
        "files": [{"key": "lake/rows.csv"}],
    }
    bucket.write("lake/daily/2025-03-01T01-00Z/manifest.json", json.dumps(manifest).encode())
    with Page(tarn, "tiers.md", table, bucket.minio) as page:
        page.run("Storage tiers")
        (file,) = tarn.warehouse.rglob("*.parquet")
        assert file.resolve().is_relative_to(tarn.directory / "cold")
        page.run("Intelligent")
        with page.serve("On local disks"):
            page.run("On S3")
    assert "acknowledge-retrieval-charges" in tarn.value("SHOW CREATE TABLE app.logs")
