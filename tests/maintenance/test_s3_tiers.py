"""Tiers on S3: storage classes, the access record and inventories."""

import gzip
import json
import time
from urllib.parse import quote_plus

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import metadata, rest
from harness.minio import REGION
from harness.moto import Moto
from harness.server import Server, wait_until
from harness.upkeep import large_rows

ACKNOWLEDGED = "'tarn.tiering.acknowledge-retrieval-charges' = 'true'"
FIELDS = "Bucket, Key, VersionId, IsLatest, Size, StorageClass, IntelligentTieringAccessTier"


@pytest.fixture(scope="module")
def minio():
    moto = Moto()
    yield moto
    moto.close()


@pytest.fixture
def tarn(s3_tarn):
    s3_tarn.sql("CREATE DATABASE db")
    return s3_tarn


def create(tarn, properties, files=2):
    """Returns the data files' locations, by their ids."""
    inserts = (
        f"INSERT INTO db.t SELECT *, 'a b+{i}' FROM ({large_rows(i * 10_000)})"
        for i in range(files)
    )
    tarn.sql(f"""CREATE TABLE db.t (id bigint, text string, p string) PARTITIONED BY (p)
                 TBLPROPERTIES ({properties}); {";".join(inserts)}""")
    return tarn.column("SELECT file_path FROM db.t.files ORDER BY partition.p")


def classes(bucket, locations):
    heads = (
        bucket.minio.s3.head_object(Bucket=bucket.name, Key=bucket.key(each)) for each in locations
    )
    return [head.get("StorageClass", "STANDARD") for head in heads]


def shown(tarn):
    return [
        (tier["files"], tier["estimated"]) for tier in tarn.json("tiers", "show", "db.t")["tiers"]
    ]


def inventory(bucket, tiers):
    rows = [
        (bucket.name, bucket.key(path), "v2", "true", "200000", "INTELLIGENT_TIERING", tier)
        for path, tier in tiers.items()
    ]
    earlier_version = (*rows[0][:2], "v1", "false", "1", "INTELLIGENT_TIERING", "FREQUENT")
    return [*rows, earlier_version, (bucket.name, "no/table", "v1", "true", "1", "STANDARD", "")]


def as_csv(rows):
    return "".join(
        ",".join(f'"{quote_plus(cell, "/")}"' for cell in row) + "\n" for row in rows
    ).encode()


def upload_report(bucket, rows):
    bucket.write("reports/data/part.csv.gz", gzip.compress(as_csv(rows)))
    manifest = {
        "fileFormat": "CSV",
        "fileSchema": FIELDS,
        "creationTimestamp": str(int(time.time() * 1000)),
        "files": [{"key": "reports/data/part.csv.gz"}],
    }
    bucket.write("reports/today/manifest.json", json.dumps(manifest).encode())
    return f"{bucket.url}/reports/today/manifest.json"


def test_intelligent_writes_data_in_its_class_and_estimates_until_an_inventory(tarn, bucket):
    first, second = create(tarn, "'tarn.tiering' = 'intelligent'")
    assert classes(bucket, [first, second]) == ["INTELLIGENT_TIERING"] * 2
    assert shown(tarn) == [(2, True), (0, False), (0, False)]
    assert "estimate" in tarn.run("tiers", "show", "db.t").stdout

    report = upload_report(
        bucket, inventory(bucket, {first: "ARCHIVE_INSTANT_ACCESS", second: "FREQUENT"})
    )
    assert tarn.json("tiers", "import", report) == {"objects": 3, "matched": 2}
    assert shown(tarn) == [(1, False), (0, False), (1, False)]
    costs = tarn.json("tiers", "show", "db.t")
    assert (costs["retrieval_cost"], costs["monitoring_cost"]) == (
        0,
        pytest.approx(2 * 0.0025 / 1000),
    )
    assert tarn.json("optimize", "db.t", "--full", "--dry-run")["cold_files_skipped"] == 1

    tarn.sql("SELECT max(text) FROM db.t WHERE id = 0")
    assert shown(tarn) == [(2, True), (0, False), (0, False)]


@pytest.mark.parametrize("form", ["parquet", "csv", "csv with a header"])
def test_one_file_of_a_report_can_be_imported(tarn, bucket, form):
    (path,) = create(tarn, "'tarn.tiering' = 'intelligent'", files=1)
    rows, report = inventory(bucket, {path: "INFREQUENT"}), tarn.directory / "report"
    if form == "parquet":
        names = [
            "bucket",
            "key",
            "version_id",
            "is_latest",
            "size",
            "storage_class",
            "intelligent_tiering_access_tier",
        ]
        table = pa.table(list(map(list, zip(*rows, strict=True))), names=names)
        pq.write_table(
            table.set_column(3, "is_latest", table["is_latest"].cast(pa.bool_())), report
        )
    else:
        report.write_bytes(
            as_csv(rows[:1]) if form == "csv" else f"\ufeff{FIELDS}\r\n".encode() + as_csv(rows)
        )
    assert tarn.json("tiers", "import", report)["matched"] == 1
    assert shown(tarn)[1] == (1, False)


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "b,k,12\n"), ("manifest.json", "{}"), ("manifest.json", "{")]
)
def test_file_that_is_no_useful_report_is_refused_by_name(tarn, name, text):
    (tarn.directory / name).write_text(text)
    assert name in tarn.fails("tiers", "import", name)


def test_planning_and_signing_count_as_reads_and_a_head_does_not(tarn, bucket):
    paths = create(tarn, "'tarn.tiering' = 'intelligent'", files=3)
    tarn.run(
        "tiers",
        "import",
        upload_report(bucket, inventory(bucket, dict.fromkeys(paths, "INFREQUENT"))),
    )
    with Server(tarn, "--no-sts") as server:
        table = rest.table_path("db.t")

        def sign(method, path):
            uri = f"{bucket.minio.endpoint}/{bucket.name}/{quote_plus(bucket.key(path), '/')}"
            server.admin.post(
                f"{table}/sign", {"region": REGION, "uri": uri, "method": method, "headers": {}}
            )

        assert server.admin.get(table)["config"]["s3.write.storage-class"] == "INTELLIGENT_TIERING"
        sign("HEAD", paths[1])
        assert shown(tarn)[1][0] == 3
        server.admin.post(f"{table}/plan", {"filter": {"type": "eq", "term": "id", "value": 5}})
        assert shown(tarn)[1][0] == 2
        sign("GET", paths[1])
        assert shown(tarn)[1][0] == 1


def test_managed_needs_an_acknowledgement(tarn):
    assert "acknowledge" in tarn.sql_fails(
        "CREATE TABLE db.t (id int) TBLPROPERTIES ('tarn.tiering' = 'managed')"
    )
    assert "acknowledge" in tarn.sql_fails(
        "CREATE TABLE db.t (id int);ALTER TABLE db.t SET TBLPROPERTIES ('tarn.tiering' = 'managed')"
    )


def test_managed_moves_by_storage_class_and_reports_the_charges(tarn, bucket):
    def set_onset(tier, duration):
        tarn.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ('tarn.tiering.{tier}-after' = '{duration}')")

    def moved_to(*wanted):
        tarn.run("tiers", "move", "db.t")
        return classes(bucket, paths) == list(wanted)

    paths = create(tarn, f"'tarn.tiering' = 'managed', {ACKNOWLEDGED}")
    assert moved_to("STANDARD", "STANDARD")
    set_onset("infrequent", "0.01s")
    wait_until(lambda: moved_to("STANDARD_IA", "STANDARD_IA"))
    costs = tarn.json("tiers", "show", "db.t")
    gigabytes = costs["bytes"] / 2**30
    assert costs["retrieval_cost"] == pytest.approx(gigabytes * 0.01)
    assert costs["early_deletion_cost"] == pytest.approx(gigabytes * 0.0125, rel=0.01)
    set_onset("archive", "0.02s")
    assert moved_to("GLACIER_IR", "GLACIER_IR")

    # Only a read brings a file back, and a move is none.
    with metadata.connect(tarn) as catalog:
        catalog.execute("UPDATE tarn_file_uses SET read_ms = 1")
    set_onset("archive", "90d")
    set_onset("infrequent", "30d")
    assert tarn.value("SELECT count(text) FROM db.t WHERE id < 100") == 100
    assert moved_to("STANDARD", "GLACIER_IR")
    assert len(tarn.table("db.t").scan().to_arrow()) == 20_000
