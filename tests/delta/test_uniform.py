"""UniForm: delta-rs, PyIceberg and the Hudi reader find the same rows in one set of files."""

import contextlib
import re
import shutil
import struct
import zlib
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from hudi import HudiTable

from harness import all_types, avro, metadata, rest
from harness.delta import DELETION_VECTORS, WIDENING, Log
from harness.readers import delta_rows, formats, hudi_rows, iceberg_view, live_files, stored_files
from harness.rows import assert_same_rows, query
from harness.server import Server, wait_until
from harness.upkeep import EVERYTHING, age

BOTH = "iceberg,hudi"
COLUMNS = "(id bigint, kind string, day date, amount double)"
LAYOUTS = {"unpartitioned": "", "partitioned": "PARTITIONED BY (kind, day)"}
FILTERS = [("id", ">=", 25), ("kind", "=", "b"), ("day", "<", "2024-01-02"), ("amount", "<", 0)]
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def insert(first, end):
    return f"""INSERT INTO db.t SELECT range, ['a', 'b'][range % 2 + 1],
        DATE '2024-01-01' + (range % 3)::int, range / 4 FROM range({first}, {end})"""


def condition(filters):
    return " AND ".join(f"{column} {op} {value!r}" for column, op, value in filters) or "true"


def zoned(rows):
    """The Hudi view declares every timestamp as one in UTC, since hudi-rs reads no other."""
    utc = pa.timestamp("us", "UTC")
    fields = [f.with_type(utc) if pa.types.is_timestamp(f.type) else f for f in rows.schema]
    return rows.cast(pa.schema(fields))


class Uniform:
    """The table db.t, and a twin in plain DuckDB that says which rows it should have."""

    def __init__(self, server):
        self.server, self.tarn = server, server.tarn
        self.catalog = server.admin.catalog()
        self.twin = duckdb.connect()
        self.twin.execute("SET TimeZone = 'UTC'; CREATE SCHEMA db")

    def create(self, layout="", views=BOTH, columns=COLUMNS, properties=""):
        self.views = views
        self.tarn.sql(f"""CREATE TABLE db.t {columns} USING delta {layout}
                          TBLPROPERTIES ({formats(views)} {properties})""")
        self.twin.execute(f"CREATE TABLE db.t {columns}")
        self.log = Log.of(self.tarn)
        self.folder = self.log.table

    def change(self, *statements):
        self.tarn.sql(script := ";".join(statements))
        self.twin.execute(script)

    def assert_readers_agree(self, filters=FILTERS):
        for chosen in ([], *([each] for each in filters)):
            where = condition(chosen)
            expected = self.twin.execute(f"FROM db.t WHERE {where}").to_arrow_table()
            results = {"delta-rs": delta_rows(self.folder, where)}
            if "hudi" in self.views:
                assert_same_rows(hudi_rows(self.folder, *chosen), zoned(expected), f"Hudi, {where}")
            if "iceberg" in self.views:
                results["metadata/"] = iceberg_view(self.folder).scan(where).to_arrow()
                results["REST"] = self.catalog.load_table("db.t").scan(where).to_arrow()
            for reader, rows in results.items():
                assert_same_rows(rows, expected, f"{reader}, WHERE {where}")

    def state(self, view):
        rows = self.tarn.sql("DESCRIBE FORMATTED db.t")
        return next(row["value"] for row in rows if row["name"] == f"{view}_view")

    def is_current(self, view):
        return self.state(view) == f"version {self.log.latest()}"

    @contextlib.contextmanager
    def crashing(self):
        """Leaves the views as if each commit meanwhile had been its process's last act."""
        saved = {
            path: shutil.copytree(path, self.tarn.directory / "saved" / path.name)
            for path in (self.folder / "metadata", self.folder / ".hoodie")
        }
        yield
        for path, copy in saved.items():
            shutil.rmtree(path)
            copy.rename(path)


@pytest.fixture
def t(db):
    with Server(db, "--no-maintenance") as server:
        yield Uniform(server)


@layouts
def test_three_formats_give_the_same_rows_from_the_same_files(t, layout):
    t.create(layout)
    t.assert_readers_agree([])
    for statements in (
        [insert(0, 20), insert(20, 40)],
        ["UPDATE db.t SET amount = -1, kind = 'b' WHERE id IN (2, 31)"],
        ["BEGIN", insert(40, 50), "DELETE FROM db.t WHERE id % 7 = 0", insert(50, 60), "COMMIT"],
    ):
        t.change(*statements)
        t.assert_readers_agree()
    assert t.tarn.json("optimize", "db.t")["files_in"] > 1
    t.assert_readers_agree()
    assert t.is_current("iceberg") and t.is_current("hudi")

    live = live_files(t.folder)
    tasks = t.catalog.load_table("db.t").scan().plan_files()
    slices = HudiTable(str(t.folder)).get_file_slices()
    assert {Path(task.file.file_path) for task in tasks} == live
    assert {t.folder / each.base_file_relative_path() for each in slices} == live
    versions = range(t.log.latest() + 1)
    logged = [
        file for v in versions for kind in ("add", "remove") for file in t.log.actions(v, kind)
    ]
    assert stored_files(t.folder) == {t.folder / file["path"] for file in logged}

    t.change("DELETE FROM db.t")
    t.assert_readers_agree([])


def test_a_load_that_commits_each_file_reaches_hudi_in_every_partition(t):
    t.create("PARTITIONED BY (kind)", columns="(id bigint, kind string)")
    files = [t.tarn.directory / f"{kind}.parquet" for kind in "abc"]
    for number, file in enumerate(files):
        pq.write_table(pa.table({"id": [number], "kind": [file.stem]}), file)
        t.twin.execute(f"INSERT INTO db.t FROM '{file}'")
    t.tarn.run("load", "db.t", *files, "--commit-each")
    t.assert_readers_agree([("kind", "=", "c")])


def test_purge_leaves_nothing_of_the_views_in_a_chosen_location(t):
    t.create(f"PARTITIONED BY (kind) LOCATION '{t.tarn.directory / 'chosen'}'")
    t.change(insert(0, 4))
    assert (t.folder / ".hoodie").is_dir()
    t.tarn.sql("DROP TABLE db.t PURGE")
    assert metadata.files_under(t.folder) == set()


def test_each_type_has_the_same_values_in_every_format(t):
    names = [name for name in all_types.COLUMNS if name not in ("c_time", "c_uuid", "c_fixed")]
    pq.write_table(rows := all_types.rows(names), source := t.tarn.directory / "rows.parquet")
    t.tarn.sql(f"""CREATE TABLE db.t ({all_types.definition(names)}) USING delta
                   TBLPROPERTIES ({formats(BOTH)}); INSERT INTO db.t FROM '{source}'""")
    folder = Log.of(t.tarn).table
    for filters in ([], [("c_long", ">", 34)], [("c_string", ">", "日本語🧊" * 8)]):
        where = condition(filters)
        expected = query(f"FROM t WHERE {where}", t=rows)
        assert_same_rows(delta_rows(folder, where), expected, where)
        assert_same_rows(t.catalog.load_table("db.t").scan(where).to_arrow(), expected, where)
        assert_same_rows(hudi_rows(folder, *filters), zoned(expected), where)


def test_partition_values_that_need_escaping_or_are_null(t):
    t.create("PARTITIONED BY (kind)", columns="(id bigint, kind string)")
    kinds = ["a/b", "x=y", "50% off", "café", ".hidden", "_under"]
    values = ", ".join(f"({n}, '{kind}')" for n, kind in enumerate(kinds))
    t.change(f"INSERT INTO db.t VALUES {values}, (9, NULL)")
    t.assert_readers_agree([("id", ">", 3), *(("kind", "=", kind) for kind in kinds)])


@layouts
@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_files_of_an_open_transaction_are_invisible(t, layout, end):
    """Hudi readers take a file for committed if its name's time is before the timeline's start."""
    t.create(layout)
    admin = t.server.admin
    session = admin.post("/api/v1/sql/sessions")["Id"]
    admin.sql(f"BEGIN; {insert(100, 110)}", Session=session)
    assert list(t.folder.rglob("*.parquet"))
    t.assert_readers_agree([])
    t.change(insert(0, 30))
    t.assert_readers_agree()
    admin.sql(end, Session=session)
    if end == "COMMIT":
        t.twin.execute(insert(100, 110))
    t.assert_readers_agree()


def test_a_commit_adds_to_the_views_without_writing_them_again(t):
    def manifests():
        view = iceberg_view(t.folder)
        return {each.manifest_path: each for each in view.current_snapshot().manifests(view.io)}

    t.create()
    t.change(insert(0, 10), insert(10, 20))
    earlier, files = manifests(), live_files(t.folder)
    timeline = {path: path.read_bytes() for path in t.folder.glob(".hoodie/timeline/*")}
    t.change(insert(20, 30))

    now = manifests()
    (new,) = (now[path] for path in now.keys() - earlier.keys())
    assert (new.added_files_count, new.existing_files_count) == (1, 0)
    assert earlier.keys() < now.keys()
    assert {path: path.read_bytes() for path in timeline} == timeline
    instants = set(t.folder.glob(".hoodie/timeline/*")) - timeline.keys()
    (completed,) = (path for path in instants if path.suffix == ".replacecommit")
    (commit,) = avro.read(completed)[1]
    named = {t.folder / file["path"] for file in commit["partitionToWriteStats"][""]}
    assert named == live_files(t.folder) - files


@pytest.mark.parametrize("trigger", ["commit", "REST load", "scheduler"])
def test_views_catch_up_after_a_crash(t, trigger):
    t.create(LAYOUTS["partitioned"], properties=", 'delta.checkpointInterval' = '2'")
    t.change(insert(0, 20))
    with t.crashing():
        t.change(insert(20, 40), "UPDATE db.t SET amount = -1 WHERE id % 5 = 0")
        t.tarn.run("optimize", "db.t")
    assert len(iceberg_view(t.folder).scan().to_arrow()) == len(hudi_rows(t.folder)) == 20
    if trigger == "commit":
        t.change(insert(40, 50))
    elif trigger == "REST load":
        assert len(t.catalog.load_table("db.t").scan().to_arrow()) == 40
    else:
        with Server(t.tarn):
            wait_until(lambda: t.is_current("iceberg") and t.is_current("hudi"))
    t.assert_readers_agree()


def test_snapshot_before_a_missed_update_does_not_outlast_its_files(t):
    t.create()
    t.change(insert(0, 20))
    with t.crashing():
        t.change("UPDATE db.t SET amount = -1")
        t.tarn.sql("VACUUM db.t RETAIN 0 HOURS FORCE")
    t.change(insert(20, 30))
    view = iceberg_view(t.folder)
    assert [len(view.scan(snapshot_id=s.snapshot_id).to_arrow()) for s in view.snapshots()] == [30]


def test_views_follow_writers_that_race(t):
    t.create()
    scripts = [";".join(insert(n, n + 2) for n in range(first, 40, 8)) for first in (0, 2, 4, 6)]
    for writer in [t.tarn.popen("sql", script) for script in scripts]:
        assert writer.communicate() and writer.returncode == 0
    t.twin.execute(insert(0, 40))
    t.assert_readers_agree()


def test_another_engines_commits_reach_iceberg_and_its_new_file_stops_hudi(t):
    """delta-rs cannot write a table with `icebergCompatV2`."""
    t.create()
    t.change(insert(0, 10), insert(10, 30))
    (first,), (second,) = (t.log.actions(version, "add") for version in (1, 2))
    removal = {"path": first["path"], "dataChange": True, "deletionTimestamp": rest.now_ms()}
    t.log.commit({"remove": removal})
    t.twin.execute("DELETE FROM db.t WHERE id < 10")
    t.catalog.load_table("db.t")
    t.assert_readers_agree()

    shutil.copy(t.folder / second["path"], t.folder / "part-00000.parquet")
    t.log.commit({"add": second | {"path": "part-00000.parquet"}})
    t.twin.execute(insert(10, 30))
    t.catalog.load_table("db.t")
    t.views = "iceberg"
    t.assert_readers_agree()
    assert "part-00000.parquet" in t.state("hudi")


def test_stopped_hudi_view_keeps_its_rows_through_a_vacuum(t):
    t.create(views="hudi")
    t.change(insert(0, 10))
    last = delta_rows(t.folder)
    write_deltalake(t.folder, last, mode="append")
    t.tarn.sql("UPDATE db.t SET amount = -1; OPTIMIZE db.t; VACUUM db.t RETAIN 0 HOURS FORCE")
    assert not t.state("hudi").startswith("version")
    assert_same_rows(hudi_rows(t.folder), last)
    assert len(delta_rows(t.folder, "amount < 0")) == 20


def test_another_engines_deletion_vector_stops_the_iceberg_view(t):
    t.create(views="iceberg")
    t.change(insert(0, 10))
    (protocol,), (meta,) = (t.log.actions(0, kind) for kind in ("protocol", "metaData"))
    (add,) = t.log.actions(1, "add")
    # A 64-bit Roaring bitmap that holds only row 0.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 0)
    framed = struct.pack(f">BI{len(bitmap)}sI", 1, len(bitmap), bitmap, zlib.crc32(bitmap))
    (file := t.folder / "deletion_vector.bin").write_bytes(framed)
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    protocol |= {"minReaderVersion": 3, "readerFeatures": ["columnMapping", "deletionVectors"]}
    protocol["writerFeatures"].append("deletionVectors")
    meta["configuration"]["delta.enableDeletionVectors"] = "true"
    t.log.commit(
        {"protocol": protocol},
        {"metaData": meta},
        {"remove": {"path": add["path"], "dataChange": True, "deletionTimestamp": rest.now_ms()}},
        {"add": add | {"deletionVector": vector}},
    )
    assert t.tarn.value("SELECT min(id) FROM db.t") == 1
    t.server.admin.request("GET", rest.table_path("db.t"), status=None)
    assert "deletion vector" in t.state("iceberg").lower()
    assert len(iceberg_view(t.folder).scan().to_arrow()) == 10


@layouts
def test_vacuum_keeps_what_the_views_need(t, layout):
    t.create(layout)
    t.change(insert(0, 20), insert(20, 40), "UPDATE db.t SET amount = -1 WHERE id % 5 = 0")
    with t.crashing():
        t.tarn.run("optimize", "db.t")
    age(metadata.files_under(t.folder), 60)
    t.tarn.run("vacuum", "db.t", *EVERYTHING)
    t.assert_readers_agree()
    t.change(insert(40, 50))
    t.tarn.run("vacuum", "db.t", *EVERYTHING)
    t.assert_readers_agree()
    data = stored_files(t.folder)
    assert data == live_files(t.folder)
    view = t.catalog.load_table("db.t")
    for snapshot in view.snapshots():
        tasks = view.scan(snapshot_id=snapshot.snapshot_id).plan_files()
        assert {Path(task.file.file_path) for task in tasks} <= data


def test_rest_view_is_read_only_and_plain_delta_tables_are_absent(t):
    t.create(views="iceberg")
    t.change(insert(0, 30))
    t.tarn.sql(f"""CREATE TABLE db.plain (id int) USING delta;
                   CREATE TABLE db.hudi (id int) USING delta TBLPROPERTIES ({formats("hudi")})""")
    admin, path = t.server.admin, rest.table_path("db.t")
    before = metadata.files_under(t.folder)
    commit = {"requirements": [], "updates": [rest.set_properties({"a": "b"})]}
    several = {"table-changes": [commit | {"identifier": rest.identifier("db.t")}]}
    for method, target, body in (
        ("POST", path, commit),
        ("POST", f"{rest.ROOT}/transactions/commit", several),
        ("POST", f"{rest.ROOT}/tables/rename", rest.renaming("db.t", "db.u")),
        ("DELETE", path, None),
        ("DELETE", f"{path}?purgeRequested=true", None),
    ):
        admin.request(method, target, body, status=range(400, 500))
    assert metadata.files_under(t.folder) == before
    t.assert_readers_agree()

    assert t.catalog.list_tables("db") == [("db", "t")]
    for name in ("db.plain", "db.hudi"):
        assert not t.catalog.table_exists(name)
        assert rest.error_type(admin.get(rest.table_path(name), status=404)).startswith("NoSuch")
        admin.delete(rest.table_path(name), status=range(400, 500))
        rest.create_table(admin, name, status=409)
    assert len(t.tarn.sql("SHOW TABLES IN db")) == 3
    t.tarn.sql("ALTER TABLE db.t UNSET TBLPROPERTIES ('delta.universalFormat.enabledFormats')")
    assert t.catalog.list_tables("db") == []


def test_added_column_reaches_both_views(t):
    t.create()
    t.change(insert(0, 30), "ALTER TABLE db.t ADD COLUMN note string")
    t.assert_readers_agree([("id", ">=", 25)])
    t.change("INSERT INTO db.t (id, note) VALUES (30, 'new')")
    t.assert_readers_agree([("id", ">=", 25), ("note", "=", "new")])


def test_iceberg_view_follows_renames_drops_and_a_restore(t):
    t.create("PARTITIONED BY (kind)", views="iceberg")
    t.change(insert(0, 30))
    t.tarn.sql("DELETE FROM db.t WHERE id > 3; RESTORE TABLE db.t TO VERSION AS OF 1")
    t.change(
        "ALTER TABLE db.t RENAME COLUMN kind TO sort",
        "ALTER TABLE db.t DROP COLUMN amount",
        "ALTER TABLE db.t ADD COLUMN amount int",
        "INSERT INTO db.t VALUES (30, 'b', NULL, 7)",
    )
    t.assert_readers_agree([("sort", "=", "b"), ("amount", ">", 0)])


@pytest.mark.parametrize("partitions", [[], ["kind"]])
def test_iceberg_view_can_be_turned_on_over_another_engines_files(t, partitions):
    """They have no field ids, and no partition columns."""
    t.twin.execute(f"CREATE TABLE db.t {COLUMNS}; {insert(0, 30)}")
    t.folder, t.views = t.tarn.directory / "theirs", "iceberg"
    write_deltalake(t.folder, t.twin.execute("FROM db.t").to_arrow_table(), partition_by=partitions)
    t.tarn.run("register", "db.t", t.folder, "--take-over")
    t.tarn.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ({formats('iceberg')})")
    table = DeltaTable(t.folder)
    assert {"columnMapping", "icebergCompatV2"} <= set(table.protocol().writer_features)
    assert table.metadata().configuration["delta.enableIcebergCompatV2"] == "true"
    t.assert_readers_agree()
    t.change(insert(30, 40), "ALTER TABLE db.t RENAME COLUMN id TO n")
    t.assert_readers_agree([("n", ">=", 25), ("kind", "=", "b")])


def test_timestamp_beyond_the_millisecond_of_the_statistics_is_found(t):
    t.create(columns="(id int, seen timestamptz, wall timestamp)")
    time = "2024-01-01T00:00:00.080758"
    t.change(f"INSERT INTO db.t VALUES (1, '{time}Z', '{time}'), (2, '2023-01-01', '2023-01-01')")
    filters = [("seen", "=", f"{time}+00:00"), ("wall", ">", "2024-01-01T00:00:00.080700")]
    assert len(delta_rows(t.folder, condition(filters))) == 1
    t.assert_readers_agree(filters)


def test_nested_columns_ahead_of_a_timestamp_partition_column_keep_their_ids(t):
    t.tarn.sql(f"""
        CREATE TABLE db.t (s struct<a: int, l: array<int>>, m map<string, struct<x: int>>,
                           hour timestamptz, id int)
        USING delta PARTITIONED BY (hour) TBLPROPERTIES ({formats("iceberg")});
        INSERT INTO db.t VALUES ({{a: 1, l: [2]}}, MAP {{'k': {{x: 3}}}}, '2024-01-01', 4),
                                ({{a: 5, l: []}}, MAP {{}}, '2024-01-01 11:00:00.000001Z', 6)""")
    folder, view = Log.of(t.tarn).table, t.catalog.load_table("db.t")

    def ids(field):
        kind = field.type
        if pa.types.is_map(kind):
            children = [kind.key_field, kind.item_field]
        else:
            children = [kind.field(i) for i in range(kind.num_fields)]
        return int(field.metadata[b"PARQUET:field_id"]), [ids(child) for child in children]

    for path in live_files(folder):
        assert list(map(ids, pq.read_schema(path))) == list(map(ids, view.schema().as_arrow()))
    assert view.spec().fields[0].source_id == view.schema().find_field("hour").field_id
    for where in ("hour > '2024-01-01T11:00:00+00:00'", "s.a = 5"):
        assert len(view.scan(where).plan_files()) == 1
        rows = view.scan(where).to_arrow()
        assert rows["id"].to_pylist() == [6]
        assert_same_rows(rows, delta_rows(folder, where))
    assert_same_rows(view.scan().to_arrow(), delta_rows(folder))


SET = "ALTER TABLE db.t SET TBLPROPERTIES ({})".format


@pytest.mark.parametrize(
    ("properties", "statement", "reason"),
    [
        (formats("iceberg"), SET(DELETION_VECTORS), "deletion ?vectors"),
        (formats("hudi"), SET(DELETION_VECTORS), "deletion ?vectors"),
        (DELETION_VECTORS, SET(formats("iceberg")), "deletion ?vectors"),
        (WIDENING, SET(formats("hudi")), "rows"),
        (WIDENING, SET(formats("paimon")), "paimon"),
        (formats(BOTH), "ALTER TABLE db.t RENAME COLUMN n TO m", "hudi"),
        (formats(BOTH), "ALTER TABLE db.t DROP COLUMN n", "hudi"),
        (f"{formats(BOTH)}, {WIDENING}", "ALTER TABLE db.t ALTER COLUMN n TYPE bigint", "hudi"),
        (formats(BOTH), 'ALTER TABLE db.t ADD COLUMN "unit-price" int', "unit-price"),
        (formats(BOTH), "RESTORE TABLE db.t TO VERSION AS OF 1", "hudi"),
    ],
)
def test_what_a_view_cannot_express_is_refused(db, properties, statement, reason):
    db.sql(f"""CREATE TABLE db.t (id int, n int) USING delta TBLPROPERTIES ({properties});
               INSERT INTO db.t VALUES (1, 1), (2, 2); DELETE FROM db.t WHERE id = 1""")
    before = metadata.files_under(folder := Log.of(db).table)
    assert re.search(reason, db.sql_fails(statement), re.IGNORECASE)
    assert metadata.files_under(folder) == before
