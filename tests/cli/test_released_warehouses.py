"""A warehouse that any released version wrote opens whole, and can go on.

The archives come from warehouses/write.py, and grow older with every run. So servers here schedule
nothing, the history that a server prunes is read before one starts, and a vacuum is given its own
retention.
"""

import json
import tarfile
from pathlib import Path

import pytest
from hudi import HudiTableBuilder
from pyiceberg.table import StaticTable

from harness import declarations, delta
from harness.minio import Bucket
from harness.rows import assert_same_rows
from harness.scans import assert_whole
from harness.server import Server

ARCHIVES = sorted(Path(__file__).with_name("warehouses").glob("*.tar.gz"))
assert ARCHIVES, "without an archive, pytest would skip these tests"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.gz"))
def released(request, minio, tmp_path):
    """Tarn on the restored warehouse, and what the version that wrote it answered."""
    with tarfile.open(request.param) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    expected = json.loads(files.pop("expected.json"))
    bucket = Bucket(minio, expected["bucket"])
    tarn = bucket.tarn(tmp_path)
    tarn.database.write_bytes(files.pop("catalog.db"))
    for name, data in files.items():
        bucket.write(name.removeprefix("objects/"), data)
    yield tarn, expected
    tarn.close()
    # The next test needs the same name.
    objects = [{"Key": key} for key in bucket.keys()]  # noqa: SIM118
    minio.s3.delete_objects(Bucket=bucket.name, Delete={"Objects": objects})
    minio.s3.delete_bucket(Bucket=bucket.name)


def known_part(answer, recorded):
    """The answer without the fields that later versions have added."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: known_part(answer[key], recorded[key]) for key in recorded if key in answer}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(known_part, answer, recorded))
    return answer


def test_every_table_version_and_setting_reads_as_it_did(released):
    tarn, expected = released
    for command, recorded in expected["commands"].items():
        assert known_part(tarn.json(*command.split()), recorded) == recorded, command
    # One process answers all that can be a subquery, which is much faster.
    queries = expected["queries"]
    selects = [query for query in queries if not query.startswith("SHOW")]
    (row,) = tarn.sql(
        "SELECT "
        + ", ".join(f"(SELECT list(q) FROM ({query}) q) AS q{n}" for n, query in enumerate(selects))
    )
    answers = dict(zip(selects, row.values(), strict=True))
    for query, recorded in queries.items():
        rows = (answers[query] or []) if query in answers else tarn.sql(query)
        assert_same_rows(rows, recorded, query)
        assert all(list(row) == list(recorded[0]) for row in rows), query
    for table in expected["iceberg"] + expected["delta"]:
        assert_whole(tarn, table)


def test_unfinished_work_goes_on(released):
    tarn, expected = released
    tarn.run("undrop", "db.dropped")
    assert tarn.sql("FROM db.dropped ORDER BY id") == expected["dropped"]

    backfill = tarn.json(*expected["backfill"])
    assert (backfill["resumed"], backfill["complete"]) == (True, True)
    assert tarn.column("SELECT id FROM db.filled ORDER BY id") == list(range(15))

    # Only the record of the set says that the grant is its to remove.
    assert declarations.plan(tarn, *expected["declared"], options=["--set", "shop"]) == {}
    fewer = [each for each in expected["declared"] if each["kind"] != "Grant"]
    (change,) = declarations.plan(tarn, *fewer, options=["--set", "shop", "--prune"])
    assert change.startswith("delete Grant")

    # The variable with the broker's address is unset, so these offsets are the table's.
    (topic,) = tarn.json("pipeline", "status", "p")["topics"]
    committed = {str(each["partition"]): each["committed"] for each in topic["partitions"]}
    assert committed == expected["offsets"]
    replay = tarn.json("pipeline", "replay", "p", status=3)
    assert (replay["replayed"], replay["remaining"]) == (0, 1)

    credential = tarn.json("principal", "rotate", "admin")["secret"]
    tarn.database.with_name("admin.credential").write_text(f"admin:{credential}")
    with Server(tarn, "--no-maintenance", "--no-pipelines") as server:
        user = server.client(expected["credential"])
        assert user.value("SELECT count(*) FROM db.sorted") == 12
        user.sql_fails("FROM db.evolved", 403)
        user.sql_fails("DELETE FROM db.sorted", 403)
        user.post("/api/v1/datasets/db.inbox/files/process", {"FileIds": [expected["upload"]]})
        assert server.admin.sql("FROM db.inbox ORDER BY id") == [[1, "one"], [2, "two"]]
        server.admin.post("/api/v1/datasets", {"Name": "db.levels", "Template": "readings"})
        assert server.admin.sql("SELECT level FROM db.levels") == []


def test_tables_take_writes_and_upkeep_and_other_engines_read_them(released, minio):
    tarn, expected = released
    assert "paused" in tarn.fails("optimize", "db.lineage")
    tarn.run("maintenance", "resume", "db.lineage")
    lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM db.lineage"
    row_ids = tarn.sql(lineage)
    storage = delta.storage_options(minio)

    def pairs(rows):
        return [(row["id"], row["note"]) for row in rows]

    for table in ("db.evolved", "db.lineage", "db.sorted", *expected["delta"]):
        wanted = [*pairs(tarn.sql(f"FROM {table}")), (1000, "new")]
        (vacuum,) = tarn.sql(f"""INSERT INTO {table} (id, note) VALUES (1000, 'new');
                                 OPTIMIZE {table} FULL; VACUUM {table} RETAIN 0 HOURS FORCE""")
        assert vacuum["files_deleted"] > 0, table
        assert_whole(tarn, table)
        if table in expected["delta"]:
            read = delta.delta_rs(delta.location(tarn, table), storage_options=storage)
            rows = read("SELECT id, note FROM t")
        else:
            rows = tarn.table(table).scan(selected_fields=("id", "note")).to_arrow()
        assert_same_rows(rows, wanted, table)

    assert_same_rows(tarn.sql(f"{lineage} WHERE id < 1000"), row_ids)
    assert tarn.value("SELECT _row_id FROM db.lineage WHERE id = 1000") > max(
        row["_row_id"] for row in row_ids
    )
    for ref in ("first", "trial"):
        query = f"SELECT * FROM db.evolved FOR VERSION AS OF '{ref}'"
        assert_same_rows(tarn.sql(query), expected["queries"][query], ref)

    # Both views have followed, from the metadata that the release left.
    wanted, folder = pairs(tarn.sql("FROM db.uniform")), delta.location(tarn, "db.uniform")
    name, prefix = folder.removeprefix("s3://").split("/", 1)
    listed = minio.s3.list_objects_v2(Bucket=name, Prefix=f"{prefix}/metadata/")["Contents"]
    newest = max(each["Key"] for each in listed if each["Key"].endswith(".metadata.json"))
    view = StaticTable.from_metadata(f"s3://{name}/{newest}", tarn.catalog.properties)
    assert_same_rows(view.scan().to_arrow(), wanted, "Iceberg")
    options = {key.lower(): value for key, value in storage.items()}
    batches = HudiTableBuilder.from_base_uri(folder).with_storage_options(options).build().read()
    assert_same_rows([row for batch in batches for row in pairs(batch.to_pylist())], wanted, "Hudi")
