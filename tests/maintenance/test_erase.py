"""Erasure: afterwards no file of the table holds the value."""

import io
import json
import time

import fastavro
import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.crafted import POSITION_DELETES, CraftedTable, columns, field, struct
from harness.upkeep import age, assert_history_kept, data_paths, folder, history, large_rows

# It is short, and sorts before the others, so bounds hold it whole.
SECRET = "aaa@secret.test"
WHERE = ("--where", f"email = '{SECRET}'")


def decoded(name, content):
    if content.startswith(b"PAR1"):
        return content + repr(pq.ParquetFile(io.BytesIO(content)).read().to_pylist()).encode()
    if name.endswith(".avro"):
        return repr(list(fastavro.reader(io.BytesIO(content)))).encode()
    return content


def holders(*roots):
    """The files and folders that have the value in their name or their content."""
    return [
        path
        for root in roots
        for path in root.rglob("*")
        if "secret.test" in path.name
        or (path.is_file() and b"secret.test" in decoded(path.name, path.read_bytes()))
    ]


def people(tarn, clauses=""):
    tarn.sql(f"""CREATE TABLE db.t (id int, email string) {clauses};
                 INSERT INTO db.t VALUES (1, 'b@example.test');
                 INSERT INTO db.t VALUES (2, '{SECRET}'), (3, 'c@example.test');
                 INSERT INTO db.t VALUES (4, 'd@example.test'), (5, NULL)""")


@pytest.mark.parametrize(
    "clauses", ["", "PARTITIONED BY (email)", "TBLPROPERTIES ('format-version' = '3')"]
)
def test_no_trace_remains_and_all_else_does(db, clauses):
    people(db, clauses)
    db.sql("UPDATE db.t SET id = 20 WHERE id = 2; OPTIMIZE db.t")
    select = "id, email, _row_id" if "3" in clauses else "id, email"
    before = history(db, select=select)
    assert holders(db.warehouse)
    report = db.json("erase", "db.t", *WHERE)
    assert (report["rows"], report["remaining"]) == (1, [])
    assert holders(db.warehouse) == []
    after = assert_history_kept(db, before, select=select)
    assert next(iter(before)) in after
    assert list(after.values())[-1] == [r for r in list(before.values())[-1] if SECRET not in r]
    assert len(db.table("db.t").scan().to_arrow()) == 4


@pytest.mark.parametrize(
    "afterwards", ["", "OPTIMIZE db.t", "OPTIMIZE db.t; VACUUM db.t RETAIN 0 HOURS FORCE"]
)
def test_rows_that_were_only_deleted_are_erased(db, afterwards):
    people(db)
    db.sql(f"DELETE FROM db.t WHERE id = 2; {afterwards}")
    assert holders(db.warehouse)
    assert db.json("erase", "db.t", *WHERE)["rows"] == 0
    assert holders(db.warehouse) == []
    assert db.column("SELECT id FROM db.t ORDER BY id") == [1, 3, 4, 5]


@pytest.mark.parametrize("condition", [WHERE[1], "id = 2"])
def test_equality_delete_that_holds_the_value_goes(tarn, condition):
    table = CraftedTable(tarn, columns(id="long", email="string"))
    table.commit(table.data([(2, SECRET), (3, "c")]), table.data([(4, "d"), (5, "e")]))
    table.commit(table.equality_deletes([2], [(SECRET,), ("d",)]))
    tarn.run("erase", table.register(), "--where", condition)
    assert holders(table.location) == []
    assert tarn.column("SELECT id FROM db.t ORDER BY id") == [3, 5]


def test_position_deletes_that_repeat_the_row_go(tarn):
    table = CraftedTable(tarn, columns(id="int", email="string"))
    first = table.data([(1, SECRET), (2, "b@example.test")])
    second = table.data([(3, "c@example.test"), (4, "d@example.test")])
    table.commit(first, second)
    fields = [
        field(2147483546, "file_path", "string", required=True),
        field(2147483545, "pos", "long", required=True),
        field(2147483544, "row", struct(*table.fields), required=True),
    ]
    rows = [
        (first["file_path"], 0, {"id": 1, "email": SECRET}),
        (second["file_path"], 0, {"id": 3, "email": "c@example.test"}),
    ]
    deletes = table.data(sorted(rows, key=lambda row: row[0]), (), fields)
    table.commit(deletes | {"content": POSITION_DELETES})
    table.register()
    assert len(holders(tarn.directory)) == 2
    tarn.run("erase", "db.t", *WHERE)
    assert holders(tarn.directory) == []
    assert tarn.column("SELECT id FROM db.t ORDER BY id") == [2, 4]


def test_rows_from_before_a_replacement_are_erased(db):
    people(db)
    db.sql("CREATE OR REPLACE TABLE db.t AS SELECT 'z' AS email")
    db.run("erase", "db.t", "--where", "upper(email) LIKE '%SECRET%'")
    assert holders(db.warehouse) == []
    assert db.column("FROM db.t") == ["z"]


def test_refs_are_named_until_they_may_be_dropped(db):
    people(db)
    first = metadata.snapshot_ids(db, "db.t")[0]
    db.sql(f"""ALTER TABLE db.t CREATE TAG audit; ALTER TABLE db.t CREATE BRANCH dev;
               ALTER TABLE db.t CREATE TAG clean AS OF VERSION {first}""")
    remaining = db.json("erase", "db.t", *WHERE, status=3)["remaining"]
    assert [(copy["kind"], copy["name"]) for copy in remaining] == [
        ("ref", "audit"),
        ("ref", "dev"),
    ]
    assert db.value("SELECT count(*) FROM db.t VERSION AS OF 'audit'") == 5
    assert db.json("erase", "db.t", *WHERE, "--drop-refs")["refs_dropped"] == ["audit", "dev"]
    assert holders(db.warehouse) == []
    assert db.column("SELECT name FROM db.t.refs ORDER BY name") == ["clean", "main"]


def test_adopted_file_is_named_and_left(tarn):
    table = CraftedTable(tarn, columns(id="long", email="string"))
    written = tarn.directory / table.data([(2, SECRET), (3, "c")])["file_path"]
    outside = written.rename(tarn.directory / "theirs.parquet")
    table.commit(table.describe(outside))
    result = tarn.run("erase", table.register(), *WHERE, status=3)
    assert f"adopted-file {outside}" in result.stdout
    assert (outside.exists(), holders(table.location)) == (True, [])


def test_files_are_named_where_deletion_is_off(db):
    people(db, "TBLPROPERTIES ('gc.enabled' = 'false')")
    path = data_paths(db)[1]
    (copy,) = db.json("erase", "db.t", *WHERE, status=3)["remaining"]
    assert (copy["kind"], copy["name"], path.exists()) == ("kept-file", str(path), True)
    assert db.value("SELECT count(*) FROM db.t") == 4


def test_orphans_that_hold_the_rows_go_if_old_and_are_named_if_young(db):
    people(db)
    clean, holding, _ = data_paths(db)
    old, young, other = (holding.with_name(f"{name}.parquet") for name in ("old", "young", "other"))
    for copy, source in ((old, holding), (young, holding), (other, clean)):
        copy.write_bytes(source.read_bytes())
    age([old, other], 9)
    (copy,) = db.json("erase", "db.t", *WHERE, status=3)["remaining"]
    assert (copy["kind"], copy["name"]) == ("unreferenced-file", str(young))
    assert (holders(db.warehouse), other.exists()) == ([young], True)


def test_metadata_that_summarises_by_partition_goes(tarn):
    table = CraftedTable(tarn, columns(email="string"))
    table.commit(table.data([(SECRET,), ("b",)]))
    table.metadata["snapshots"][0]["summary"][f"partitions.email={SECRET}"] = "added-records=1"
    tarn.run("erase", table.register(), *WHERE)
    assert holders(table.location) == []
    tarn.sql("INSERT INTO db.t VALUES ('c'); VACUUM db.t")
    assert tarn.column("FROM db.t ORDER BY 1") == ["b", "c"]


def test_cold_file_is_erased_from_its_tier_folder(db, tmp_path):
    db.sql(f"""CREATE TABLE db.t (id bigint, email string)
               TBLPROPERTIES ('tarn.tiering' = 'managed');
               INSERT INTO db.t {large_rows(0)} UNION ALL SELECT -1, '{SECRET}'""")
    age(data_paths(db), 100)
    db.run("--tier-folder", f"archive={tmp_path / 'cold'}", "tiers", "move", "db.t")
    assert holders(tmp_path / "cold")
    db.run("erase", "db.t", *WHERE)
    assert holders(db.warehouse, tmp_path / "cold") == []
    assert db.value("SELECT count(*) FROM db.t") == 10_000


@pytest.mark.parametrize("is_versioned", [False, True])
def test_on_s3_only_bucket_versions_may_remain(s3_tarn, bucket, is_versioned):
    if is_versioned:
        bucket.minio.s3.put_bucket_versioning(
            Bucket=bucket.name, VersioningConfiguration={"Status": "Enabled"}
        )
    s3_tarn.sql("CREATE DATABASE db")
    people(s3_tarn)
    remaining = s3_tarn.json("erase", "db.t", *WHERE, status=3 * is_versioned)["remaining"]
    assert [copy["kind"] for copy in remaining] == ["bucket-versions"] * is_versioned
    assert [key for key in bucket.keys() if b"secret.test" in decoded(key, bucket.read(key))] == []  # noqa: SIM118


def test_audit_trail_has_the_erasure_without_its_values(db):
    people(db)
    db.run("erase", "db.t", *WHERE)
    entries = db.json("audit", "db.t")
    assert (entries[0]["action"], entries[0]["detail"][:5]) == ("erase", "1 row")
    assert "secret" not in json.dumps(entries)


def test_dry_run_opens_no_data_file_and_changes_nothing(db):
    people(db)
    for path in data_paths(db):
        path.write_text("unreadable")
    before = metadata.files_under(folder(db))
    report = db.json("erase", "db.t", *WHERE, "--dry-run")
    assert (report["files_rewritten"], report["snapshots_expired"]) == (1, 3)
    assert metadata.files_under(folder(db)) == before


@pytest.mark.parametrize("condition", ["emial = 'a'", "id = 1) OR (true", "id = 1, id = 2", " "])
def test_wrong_condition_changes_nothing(db, condition):
    people(db)
    before = metadata.files_under(folder(db))
    db.fails("erase", "db.t", "--where", condition)
    assert metadata.files_under(folder(db)) == before


def test_condition_that_matches_nothing_changes_nothing(db):
    people(db)
    before = metadata.files_under(folder(db))
    assert db.json("erase", "db.t", "--where", "md5(email) = 'x'")["snapshots_expired"] == 0
    assert metadata.files_under(folder(db)) == before


def test_a_column_whose_name_has_passed_to_another_is_searched_too(db):
    people(db)
    db.sql(f"""ALTER TABLE db.t DROP COLUMN email; ALTER TABLE db.t ADD COLUMN email string;
               INSERT INTO db.t VALUES (6, '{SECRET}')""")
    assert db.json("erase", "db.t", *WHERE)["rows"] == 1
    assert holders(db.warehouse) == []
    assert db.column("SELECT id FROM db.t ORDER BY id") == [1, 2, 3, 4, 5]


def test_the_target_of_a_link_is_named(db, tmp_path):
    people(db)
    link = data_paths(db)[1]
    link.symlink_to(link.rename(target := tmp_path / "elsewhere.parquet"))
    remaining = db.json("erase", "db.t", *WHERE, status=3)["remaining"]
    assert [(copy["kind"], copy["name"]) for copy in remaining] == [("adopted-file", str(target))]


def test_a_folder_outside_the_location_is_named_even_if_metadata_forgot_its_files(db, tmp_path):
    people(db, f"TBLPROPERTIES ('write.data.path' = '{tmp_path}/outside')")
    db.sql("DELETE FROM db.t WHERE id = 2; OPTIMIZE db.t; INSERT INTO db.t VALUES (6, NULL)")
    db.run("vacuum", "db.t", "--retain", "0s", "--force")
    remaining = db.json("erase", "db.t", *WHERE, status=3)["remaining"]
    assert ("outside-folder", f"{tmp_path}/outside") in [(c["kind"], c["name"]) for c in remaining]


def test_an_erasure_that_was_killed_can_be_run_again_beside_a_writer(db):
    people(db)
    for attempt in range(8):
        with db.popen("erase", "db.t", *WHERE) as process:
            time.sleep(0.03 + attempt * 0.02)
            process.kill()
    inserts = "".join(f"INSERT INTO db.t VALUES ({n}, 'e');" for n in range(10, 40))
    with db.popen("sql", inserts) as writer:
        db.run("erase", "db.t", *WHERE, status=None)
        writer.communicate()
    assert writer.returncode == 0
    db.run("vacuum", "db.t", "--retain", "0s", "--force")
    assert holders(db.warehouse) == []
    assert db.column("SELECT id FROM db.t ORDER BY id") == [1, 3, 4, 5, *range(10, 40)]
