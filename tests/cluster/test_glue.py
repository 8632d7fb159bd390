"""AWS Glue as an attached catalog, against moto."""

import json

import pyarrow as pa
import pytest

from harness import attached
from harness.glue import Glue, operation, refusal
from harness.moto import Moto
from harness.server import unique
from harness.upkeep import EVERYTHING


@pytest.fixture(scope="module")
def minio():
    moto = Moto()
    yield moto
    moto.close()


@pytest.fixture
def glue(minio):
    glue = Glue(minio)
    yield glue
    for database in glue.client.get_databases()["DatabaseList"]:
        glue.client.delete_database(Name=database["Name"])
    glue.shutdown()


@pytest.fixture
def catalog(glue, bucket):
    return glue.catalog(f"{bucket.url}/glue")


@pytest.fixture
def tarn(s3_tarn, glue, bucket):
    where = ("--uri", glue.endpoint, "--remote-warehouse", f"{bucket.url}/glue")
    options = ("--type", "glue", *where, "--writable", "--deletion-delay", "1s")
    s3_tarn.run("catalog", "attach", "aws", *options)
    return s3_tarn


def test_table_is_compacted_and_expired_while_pyiceberg_appends(tarn, catalog):
    attached.maintain_while_appending(tarn, "aws.db.t", attached.create(catalog, "db.t"))


def test_commit_updates_columns_keeps_the_rest_and_skips_the_archive(tarn, glue, catalog):
    table = attached.create(catalog, "db.t", 1)
    entry = glue.table("db", "t")
    entry["StorageDescriptor"]["Columns"][0]["Comment"] = "noted in Glue"
    entry["Parameters"]["classification"] = "internal"
    kept = {key: entry[key] for key in ("Name", "TableType", "Parameters", "StorageDescriptor")}
    glue.client.update_table(DatabaseName="db", TableInput=kept | {"Description": "Numbers"})
    before = glue.table("db", "t")
    tarn.sql(f"""ALTER TABLE aws.db.t ADD COLUMNS (
                   at timestamptz COMMENT '{"é" * 300}', tags map<string, array<decimal(9, 2)>>)""")

    after = glue.table("db", "t")
    columns = [
        (c["Name"], c["Type"], c.get("Comment")) for c in after["StorageDescriptor"]["Columns"]
    ]
    assert columns == [
        ("n", "bigint", "noted in Glue"),
        ("at", "timestamp", "é" * 255),
        ("tags", "map<string,array<decimal(9,2)>>", None),
    ]
    assert after["Description"] == "Numbers"
    assert after["Parameters"] == before["Parameters"] | {
        "metadata_location": table.refresh().metadata_location,
        "previous_metadata_location": before["Parameters"]["metadata_location"],
    }
    assert table.schema().find_field("at").doc == "é" * 300
    (update,) = glue.bodies("UpdateTable")
    assert (update["SkipArchive"], update["VersionId"]) == (True, before["VersionId"])
    attached.assert_signed(glue.requests[0], "glue", "testing", "testing")


def before_first_update(glue, reply):
    """`reply(request, forward)` answers Tarn's next UpdateTable."""

    def intercept(request, forward):
        if operation(request) != "UpdateTable":
            return glue.answer(request, forward)
        glue.intercept = glue.answer
        return reply(request, forward)

    glue.intercept = intercept


def test_commit_that_loses_by_version_is_done_again(tarn, glue, catalog):
    table = attached.create(catalog, "db.t", 1)

    def overtake(request, forward):
        table.append(pa.table({"n": [2]}))
        return glue.answer(request, forward)

    before_first_update(glue, overtake)
    tarn.sql("INSERT INTO aws.db.t VALUES (3)")
    assert attached.numbers(table) == [1, 2, 3]
    assert len(glue.bodies("UpdateTable")) == 2


@pytest.mark.parametrize("reply", [None, refusal("OperationTimeoutException", "It timed out")])
def test_commit_whose_reply_is_lost_is_found(tarn, glue, catalog, reply):
    table = attached.create(catalog, "db.t", 1)
    before_first_update(glue, lambda request, forward: forward() and reply)
    tarn.sql("INSERT INTO aws.db.t VALUES (2)")
    assert attached.numbers(table) == [1, 2]


def test_commit_that_lands_late_has_kept_its_files(tarn, glue, catalog):
    table = attached.create(catalog, "db.t", 1)
    before_first_update(glue, lambda request, forward: None)
    assert "not known whether" in tarn.sql_fails("INSERT INTO aws.db.t VALUES (2)")
    glue.client.update_table(**glue.bodies("UpdateTable")[0])
    assert attached.numbers(table) == [1, 2]


def test_throttled_commit_is_sent_again(tarn, glue, catalog):
    table = attached.create(catalog, "db.t")
    before_first_update(glue, lambda *_: refusal("ThrottlingException", "Rate exceeded"))
    tarn.sql("INSERT INTO aws.db.t VALUES (1)")
    assert attached.numbers(table) == [1]


def test_lists_are_paged_and_leave_out_other_formats(tarn, glue, catalog):
    names = [f"x{n}" for n in range(5)]
    for name in names:
        catalog.create_namespace(name)
        attached.create(catalog, f"x0.{name}")
    glue.client.create_table(DatabaseName="x0", TableInput={"Name": "hive"})
    assert tarn.column("SHOW DATABASES IN aws") == [f"aws.{name}" for name in names]
    assert [row["name"] for row in tarn.sql("SHOW TABLES IN aws.x0")] == names
    assert "not an Iceberg table" in tarn.sql_fails("FROM aws.x0.hive")
    assert tarn.json("catalog", "list")[0]["tables"] == 5


@pytest.mark.parametrize(("largest", "columns"), [(60_000, 1000), (10_000, 0)])
def test_wide_schema_is_told_as_far_as_glue_takes_it(tarn, glue, catalog, largest, columns):
    glue.largest_request = largest
    wide = ", ".join(f"{n} AS column_{n}" for n in range(1000))
    tarn.sql(f"CREATE DATABASE aws.db; CREATE TABLE aws.db.wide AS SELECT {wide}")
    tarn.sql("INSERT INTO aws.db.wide FROM aws.db.wide")
    assert len(glue.table("db", "wide")["StorageDescriptor"]["Columns"]) == columns
    rows = catalog.load_table("db.wide").scan(selected_fields=("column_999",)).to_arrow()
    assert rows["column_999"].to_pylist() == [999, 999]


def test_type_that_is_too_long_for_glue_is_told_as_a_string(tarn, glue, catalog):
    members = ", ".join(f"{unique('m' * 200)}: int" for _ in range(700))
    tarn.sql(f"CREATE DATABASE aws.db; CREATE TABLE aws.db.t (s struct<{members}>)")
    assert glue.table("db", "t")["StorageDescriptor"]["Columns"][0]["Type"] == "string"
    assert len(catalog.load_table("db.t").schema().find_type("s").fields) == 700


def test_glues_own_optimizers_are_warned_of(tarn, glue, catalog):
    attached.create(catalog, "db.t", 1, 2)
    assert tarn.run("optimize", "aws.db.t", "--dry-run").stderr == ""
    glue.optimizers = {"compaction", "orphan_file_deletion"}
    warning = "runs optimizers of its own on aws.db.t: compaction, orphan_file_deletion"
    assert warning in tarn.run("optimize", "aws.db.t").stderr
    assert warning in tarn.run("vacuum", "aws.db.t", *EVERYTHING).stderr
    assert warning in json.dumps(tarn.json("health", "aws.db.t"))
