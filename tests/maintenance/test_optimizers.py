"""The optimizer API and its commands."""

import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.server import Server, unique
from harness.tarn import Tarn
from harness.upkeep import run_optimizer, set_optimizer

DEFAULTS = {
    "compaction": {
        "Strategy": "auto",
        "Columns": [],
        "MinInputFiles": 100,
        "DeleteFileThreshold": 1,
        "SettleHours": 24,
        "MinIntervalHours": 1,
        "TargetFileSizeMB": 512,
    },
    "retention": {
        "SnapshotRetentionDays": 5,
        "SnapshotsToRetain": 1,
        "CleanExpiredFiles": True,
        "RunRateHours": 24,
    },
    "orphan-file-deletion": {"OrphanFileRetentionDays": 3, "NonCurrentDays": 0, "RunRateHours": 24},
}


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    with Server(Tarn(tmp_path_factory.mktemp("shared")), "--no-maintenance") as server:
        yield server.admin


@pytest.fixture
def table(admin):
    admin.sql(f"CREATE DATABASE {(ns := unique('ns'))}; CREATE TABLE {ns}.t (id int, x int)")
    return f"{ns}.t"


def path(table, kind=None, rest=""):
    return f"/api/v1/datasets/{table}/optimizers{rest}" + (f"?type={kind}" if kind else "")


def config(**fields):
    return {"Configuration": fields}


def test_new_table_has_all_three_with_the_defaults(admin, table):
    listed = admin.get(path(table))["Optimizers"]
    assert {each["Type"]: each["Configuration"] for each in listed} == DEFAULTS
    assert {(each["Enabled"], each["Source"]) for each in listed} == {(True, "default")}


def test_post_gives_a_table_its_own_once_and_put_keeps_what_it_omits(admin, table):
    url = path(table, "retention")
    assert admin.post(url, config(SnapshotRetentionDays=30.5), status=201)["Source"] == "table"
    admin.post(url, {}, status=409)
    changed = admin.put(url, config(SnapshotsToRetain=7))["Configuration"]
    assert (changed["SnapshotRetentionDays"], changed["SnapshotsToRetain"]) == (30.5, 7)
    admin.put(url, {"Enabled": False})
    reset = admin.put(url, config(SnapshotRetentionDays=None))
    assert reset["Enabled"] is False
    assert reset["Configuration"] == DEFAULTS["retention"] | {"SnapshotsToRetain": 7}


def test_delete_turns_one_off_until_it_is_created_again(admin, table):
    admin.delete(path(table), status=400)
    admin.delete(path(table, "retention") + "&type=compaction", status=400)
    admin.delete(path(table, "retention"), status=204)
    assert [each["Enabled"] for each in admin.get(path(table))["Optimizers"]] == [True, False, True]
    assert admin.post(path(table, "retention"), {}, status=201)["Enabled"]
    admin.delete(path(table, "retention") + "&inherit=true")
    assert admin.get(path(table, "retention"))["Source"] == "default"


def test_nearest_setting_wins_field_by_field(db):
    db.sql("""CREATE DATABASE db.inner; CREATE TABLE db.inner.t (id int)
              TBLPROPERTIES ('vacuum_max_snapshot_age_seconds' = '43200')""")
    retention = ("optimizer", "set", "--type", "retention")
    db.run(*retention, "--all", "RunRateHours=2", "SnapshotsToRetain=2", "--disable")
    db.run(*retention, "--namespace", "db", "snapshots_to_retain=3", "SnapshotRetentionDays=9")
    db.run(*retention, "db.inner.t", "CleanExpiredFiles=false")
    got = db.json("optimizer", "get", "db.inner.t", "--type", "retention")
    assert got["enabled"] is False
    assert {
        name: (value, got["sources"][name]) for name, value in got["configuration"].items()
    } == {
        "snapshot_retention_days": (0.5, "property"),
        "snapshots_to_retain": (3, "namespace"),
        "clean_expired_files": (False, "table"),
        "run_rate_hours": (2, "catalog"),
    }


def test_settings_follow_a_rename_and_not_the_name(admin, table):
    admin.put(path(table, "retention"), config(SnapshotsToRetain=9))
    admin.sql(f"ALTER TABLE {table} RENAME TO {table}2; CREATE TABLE {table} (id int)")
    assert admin.get(path(f"{table}2", "retention"))["Configuration"]["SnapshotsToRetain"] == 9
    assert admin.get(path(table, "retention"))["Source"] == "default"


def test_registered_table_has_none_until_someone_asks(tarn):
    CraftedTable(tarn, columns(id="long")).register()
    assert {(o["enabled"], o["source"]) for o in tarn.json("optimizer", "get", "db.t")} == {
        (False, "none")
    }
    set_optimizer(tarn, "compaction", MinInputFiles=5)
    assert [o["enabled"] for o in tarn.json("optimizer", "get", "db.t")] == [True, False, False]


def test_registered_table_keeps_its_settings_when_its_metadata_moves(tarn):
    CraftedTable(tarn, columns(id="long")).register()
    tarn.run("optimizer", "set", "--all", "--type", "compaction", "SettleHours=2")
    set_optimizer(tarn, "compaction", MinInputFiles=5)
    moved = f"{tarn.table('db.t').location()}/other"
    tarn.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ('write.metadata.path' = '{moved}')")
    assert [o["enabled"] for o in tarn.json("optimizer", "get", "db.t")] == [True, False, False]


@pytest.mark.parametrize(
    ("kind", "fields", "named"),
    [
        ("compaction", {"Strategy": "fast", "MinInputFiles": 1.5, "SettleHours": "1"}, None),
        ("compaction", {"Columns": "id", "TargetFileSizeMB": 0}, None),
        ("compaction", {"Strategy": "z-order"}, "needs columns"),
        ("compaction", {"Strategy": "sort", "Columns": ["nope"]}, "nope"),
        (
            "retention",
            {"SnapshotRetentionDays": -1, "SnapshotsToRetain": 0, "CleanExpiredFiles": 1},
            None,
        ),
        ("orphan-file-deletion", {"RunRateHours": 0, "Strategy": "auto"}, None),
        ("tiering", {}, "tarn.tiering"),
        ("vacuum", {}, "vacuum"),
    ],
)
def test_wrong_settings_are_all_named_and_none_is_stored(admin, table, kind, fields, named):
    error = admin.put(path(table, kind), config(**fields), status=400)["Error"]
    for word in [named] if named else fields:
        assert word in error["Message"] + (error["Hint"] if named else "")
    assert {each["Source"] for each in admin.get(path(table))["Optimizers"]} == {"default"}


def test_runs_are_stored_and_paged_by_type_and_status(admin, table):
    admin.sql(f"INSERT INTO {table} VALUES (1, 2); INSERT INTO {table} VALUES (3, 1)")
    size = admin.value(f"SELECT sum(file_size_in_bytes) FROM {table}.files")
    assert admin.post(path(table, "compaction", "/runs"))["FilesIn"] == 0
    admin.put(path(table, "compaction"), config(MinInputFiles=2, Strategy="sort", Columns=["x"]))
    run = admin.post(path(table, "compaction", "/runs"))
    assert (run["Status"], run["FilesIn"], run["BytesIn"], run["FilesOut"]) == (
        "succeeded",
        2,
        size,
        1,
    )
    assert "2 small files" in run["Reason"]
    assert run["StartTime"] <= run["EndTime"]
    assert admin.column(f"SELECT x FROM {table}") == [1, 2]
    admin.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('gc.enabled' = 'false')")
    failed = admin.post(path(table, "retention", "/runs"))
    assert "gc.enabled" in failed["Error"]

    def listed(query):
        return admin.get(path(table, rest="/runs") + query)

    assert listed("?status=failed")["Runs"] == [failed]
    page = listed("?type=compaction&limit=1")
    assert page["Runs"] == [run]
    last = listed(f"?type=compaction&limit=1&before={page['NextBefore']}")
    assert (len(last["Runs"]), last["NextBefore"]) == (1, None)


def test_commands_work_through_a_server_with_its_grants(admin, table):
    admin.sql(f"INSERT INTO {table} VALUES (1, 2); INSERT INTO {table} VALUES (3, 1)")
    writer = admin.server.principal(f"MODIFY ON TABLE {table}")
    assert writer.tarn.json("optimize", table, "--by", "x")["strategy"] == "sort"
    assert run_optimizer(writer.tarn, "compaction", table)["status"] == "succeeded"
    assert "MANAGE" in writer.tarn.fails("optimizer", "run", table, "--type", "retention")
    writer.sql_fails(f"VACUUM {table}", 403)
    assert len(writer.tarn.json("optimizer", "runs", table)) == 2
    assert [each["table"] for each in writer.tarn.json("health")] == [table]
    assert admin.tarn.json("erase", table, "--where", "id = 1")["rows"] == 1
    assert "not allowed" in admin.tarn.fails(
        "erase", table, "--where", "EXISTS (FROM read_text('x'))"
    )


def test_catalog_from_before_the_optimizers_opens_whole(db):
    db.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    db.run("role", "create", "readers")
    metadata.downgrade(db, 2)
    assert run_optimizer(db, "retention")["status"] == "succeeded"
    assert (db.column("FROM db.t"), [r["name"] for r in db.json("role", "list")]) == (
        [1],
        ["readers"],
    )
