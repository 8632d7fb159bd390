"""Liquid clustering on both formats. delta-rs and PyIceberg say which files a filter skips."""

import json
import statistics
from pathlib import Path

import pytest
from deltalake import DeltaTable

from harness.delta import Log
from harness.readers import delta_rows
from harness.rows import assert_same_rows, query
from harness.server import Server, wait_until
from harness.upkeep import set_optimizer

ROWS = 100_000
STEP = ROWS // 20


def grid(first, end):
    return f"""SELECT range AS id, (hash(range) % 1000)::int AS a,
        (hash(range + 1e9) % 1000)::int AS b, md5(range::VARCHAR) AS text
        FROM range({first}, {end})"""


class Clustered:
    """db.t, clustered by (a, b) and not yet optimized."""

    def __init__(self, tarn, format, rows=ROWS):
        self.tarn, self.is_delta, self.rows = tarn, format == "delta", 0
        mapping = ", 'delta.columnMapping.mode' = 'name'" * self.is_delta
        tarn.sql(f"""CREATE TABLE db.t (id bigint, a int, b int, text string)
                     USING {format} CLUSTER BY (a, b)
                     TBLPROPERTIES ('write_target_data_file_size_bytes' = '40000' {mapping})""")
        self.folder = Log.of(tarn).table
        self.add(rows)

    def add(self, count):
        self.tarn.sql(f"INSERT INTO db.t {grid(self.rows, self.rows + count)}")
        self.rows += count

    def files(self, *conditions):
        """The files that the other engine would read: all, and then those for each condition."""
        if self.is_delta:
            table = DeltaTable(self.folder)
            lists = [table.file_uris(file_pruning_predicate=c) for c in (None, *conditions)]
        else:
            table = self.tarn.table("db.t")
            plans = [table.scan(c).plan_files() for c in ("true", *conditions)]
            lists = [[task.file.file_path for task in plan] for plan in plans]
        return [set(map(Path, each)) for each in lists]

    def skipped(self, *columns):
        """The mean percentage of the bytes that a filter for one value of a column skips."""
        every, *kept = self.files(*(f"{c} = {v}" for c in columns for v in range(70, 1000, 170)))
        return 100 - 100 * statistics.mean(map(size, kept)) / size(every)

    def optimize(self, clause=""):
        """The share of the table's bytes that it rewrote."""
        (before,) = self.files()
        self.tarn.sql(f"OPTIMIZE db.t {clause}")
        return size(before - self.files()[0]) / size(before)

    def assert_rows(self, key="a"):
        where = f"{key} < 20 AND b >= 500"
        if self.is_delta:
            rows = delta_rows(self.folder, where)
        else:
            rows = self.tarn.table("db.t").scan(where).to_arrow()
        assert_same_rows(rows, query(f"FROM ({grid(0, self.rows)}) WHERE a < 20 AND b >= 500"))
        counts = self.tarn.sql("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM db.t")
        assert counts == [{"n": self.rows, "ids": self.rows}]


def size(paths):
    return sum(path.stat().st_size for path in paths)


@pytest.fixture(params=["delta", "iceberg"])
def format(request):
    return request.param


def test_new_rows_are_clustered_without_rewriting_the_rest(db, format):
    t = Clustered(db, format)
    t.optimize()
    assert min(t.skipped("a"), t.skipped("b")) > 70
    t.add(STEP)
    assert 0 < t.optimize() < 0.2
    incremental = t.skipped("a", "b")
    t.assert_rows()
    assert db.json("optimize", "db.t")["commits"] == 0
    assert t.optimize("FULL") == 1
    assert incremental >= t.skipped("a", "b") - 10
    t.assert_rows()


def test_many_rounds_stay_well_clustered_at_a_fraction_of_the_work(db, format):
    t = Clustered(db, format)
    t.optimize()
    rewritten, skipped = [], []
    for _ in range(12):
        t.add(STEP)
        rewritten.append(t.optimize())
        skipped.append(t.skipped("a", "b"))
    assert db.json("optimize", "db.t")["commits"] == 0
    t.assert_rows()
    t.optimize("FULL")
    assert min(skipped) >= t.skipped("a", "b") - 15, skipped
    assert statistics.mean(rewritten) < 0.3, rewritten


def test_new_keys_rewrite_nothing_until_full(db, format):
    t = Clustered(db, format)
    t.optimize()
    (before,) = t.files()
    db.sql("ALTER TABLE db.t CLUSTER BY (a)")
    assert t.files() == [before]
    # The one file that may be too small to leave alone.
    assert t.optimize() < 1.5 / len(before)
    assert "CLUSTER BY (a)" in db.value("SHOW CREATE TABLE db.t")
    assert t.optimize("FULL") == 1
    assert (t.skipped("a") > 95, t.skipped("b") < 5) == (True, True)
    t.assert_rows()

    db.sql("ALTER TABLE db.t CLUSTER BY NONE")
    assert "CLUSTER BY" not in db.value("SHOW CREATE TABLE db.t")
    assert db.json("optimize", "db.t", "--dry-run")["strategy"] == "binpack"


def test_keys_follow_a_rename_and_cannot_be_dropped(db, format):
    t = Clustered(db, format, ROWS // 2)
    t.optimize()
    db.sql("ALTER TABLE db.t RENAME COLUMN a TO x")
    assert "CLUSTER BY (x, b)" in db.value("SHOW CREATE TABLE db.t")
    assert "cluster" in db.sql_fails("ALTER TABLE db.t DROP COLUMN x").lower()
    assert t.optimize() == 0
    t.add(ROWS // 2)
    t.optimize()
    assert min(t.skipped("x"), t.skipped("b")) > 60
    t.assert_rows("x")


def test_scheduler_clusters_by_the_tables_keys(db, format):
    t = Clustered(db, format, ROWS // 2)
    set_optimizer(db, "compaction", SettleHours=0)
    with Server(db) as server:
        path = "/api/v1/datasets/db.t/optimizers/runs?type=compaction&status=succeeded"
        wait_until(lambda: server.admin.get(path)["Runs"])
    assert min(t.skipped("a"), t.skipped("b")) > 60
    t.assert_rows()


def test_keys_that_cannot_work_are_refused(db, format):
    db.sql(f"CREATE TABLE db.t (a int, l array<int>) USING {format} CLUSTER BY (a)")
    assert "absent" in db.sql_fails("ALTER TABLE db.t CLUSTER BY (absent)")
    assert 'cluster by "l"' in db.sql_fails("ALTER TABLE db.t CLUSTER BY (l)")
    assert "CLUSTER BY (a)" in db.value("SHOW CREATE TABLE db.t")


def test_delta_table_cannot_be_both_clustered_and_partitioned(db):
    create = "CREATE TABLE db.{} (a int, b int) USING delta {}".format
    db.sql(f"{create('t', 'CLUSTER BY (a)')}; {create('p', 'PARTITIONED BY (a)')}")
    for statement in (
        create("u", "PARTITIONED BY (a) CLUSTER BY (b)"),
        "ALTER TABLE db.p CLUSTER BY (b)",
        "ALTER TABLE db.t ADD PARTITION FIELD b",
    ):
        assert "partitioned and clustered" in db.sql_fails(statement), statement
    assert len(db.sql("SHOW TABLES IN db")) == 2


def test_iceberg_table_is_clustered_within_its_partitions(db):
    t = Clustered(db, "iceberg")
    db.sql("ALTER TABLE db.t ADD PARTITION FIELD bucket(2, id)")
    t.optimize()
    assert len(db.sql("FROM db.t.partitions")) == 2
    assert min(t.skipped("a"), t.skipped("b")) > 60
    t.assert_rows()


def test_delta_log_has_what_the_protocol_asks_of_a_clustered_table(db):
    db.sql("""CREATE TABLE db.t (id int, s struct<k: int>) USING delta CLUSTER BY (s.k)
              TBLPROPERTIES ('delta.columnMapping.mode' = 'name',
                             'delta.dataSkippingNumIndexedCols' = '1');
              INSERT INTO db.t VALUES (1, {k: 5}); INSERT INTO db.t VALUES (2, {k: 3});
              OPTIMIZE db.t""")
    table = DeltaTable(folder := Log.of(db).table)
    assert {"clustering", "domainMetadata"} <= set(table.protocol().writer_features)
    outer = table.schema().fields[1]
    s, k = (f.metadata["delta.columnMapping.physicalName"] for f in (outer, *outer.type.fields))
    (domain,) = Log(folder).actions(0, "domainMetadata")
    assert domain["domain"] == "delta.clustering"
    # Each key is a path, as Delta Spark has it.
    assert json.loads(domain["configuration"])["clusteringColumns"] == [[s, k]]
    (add,) = Log(folder).actions(3, "add")
    assert (add["clusteringProvider"], add["dataChange"]) == ("tarn", False)
    assert json.loads(add["stats"])["minValues"][s] == {k: 3}
