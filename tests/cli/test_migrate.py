"""Rewriting, backfilling, comparing and cutting over, without Kafka."""

import datetime
import json
import signal

import pyarrow as pa
import pytest

from harness import metadata
from harness.delta import location
from harness.hive import write
from harness.readers import delta_rows
from harness.rows import assert_same_rows
from harness.server import Server

ROWS = """SELECT n AS id, TIMESTAMP '2024-01-01' + to_hours(n) AS ts, 'note ' || n AS note,
    [n, NULL] AS list, {a: n / 4, b: NULL::date} AS nest FROM range(1000) r(n)"""
UUID = "80000000-0000-000"
BOTH_FORMATS = pytest.mark.parametrize("kind", ["iceberg", "delta"])


@pytest.fixture
def old(db):
    """Tarn with 1,000 hourly rows in db.old."""
    db.sql(f"CREATE TABLE db.old PARTITIONED BY (month(ts)) AS {ROWS}")
    return db


def read_elsewhere(tarn, name, kind):
    return (
        delta_rows(location(tarn, name)) if kind == "delta" else tarn.table(name).scan().to_arrow()
    )


def compare(tarn, *options, status=3, sides=("db.old", "db.new")):
    return tarn.json("migrate", "compare", *sides, *options, status=status)


def counts(report):
    return [report[kind] for kind in ("missing", "extra", "duplicate", "changed")]


class TestRewrite:
    def test_to_the_other_format_and_back_into_a_new_layout(self, old):
        old.sql(
            "DELETE FROM db.old WHERE id % 10 = 0;"
            "ALTER TABLE db.old SET TBLPROPERTIES ('tarn.sensitivity' = 'high')"
        )
        expected = old.arrow("FROM db.old")
        to_delta = ("migrate", "rewrite", "new.d", "--from", "db.old", "--format", "delta")
        assert "month" in old.fails(*to_delta)
        assert old.json(*to_delta, "--cluster-by", "id,ts")["rows"] == 900
        assert_same_rows(read_elsewhere(old, "new.d", "delta"), expected)
        old.run("migrate", "rewrite", "db.i", "--from", "new.d", "--partition-by", "bucket(4, id)")
        table = old.table("db.i")
        assert_same_rows(table.scan().to_arrow(), expected)
        assert len(list(table.scan().plan_files())) == 4 and len(table.snapshots()) == 1
        assert table.properties["tarn.sensitivity"] == "high"

    def test_from_files_that_could_not_be_adopted(self, tarn, tmp_path):
        columns = {
            "at": pa.array([1000], pa.timestamp("ns")),
            "n": pa.array([2**64 - 1], pa.uint64()),
        }
        write(tmp_path / "old/k=a%20b/0.parquet", columns | {"note": [None]})
        write(tmp_path / "old/k=c/0.parquet", columns | {"note": ["x"]})
        command = ("migrate", "rewrite", "db.t", "--from", "./old")
        assert "format version 3" in tarn.fails(*command) and not tarn.warehouse.exists()
        select = 'SELECT "at"::timestamp AS "at", n, note, k FROM source;'
        tarn.run(*command, "--select", select, "--partition-by", "k")
        at = datetime.datetime(1970, 1, 1, microsecond=1)
        expected = [(at, 2**64 - 1, None, "a b"), (at, 2**64 - 1, "x", "c")]
        assert_same_rows(tarn.table("db.t").scan().to_arrow(), expected)

    def test_from_a_file_whose_nested_columns_are_untyped_nulls(self, tarn, tmp_path):
        write(tmp_path / "old/0.parquet", {"id": [0], "list": [None], "nest": [None]})
        write(tmp_path / "old/1.parquet", {"id": [1], "list": [[1]], "nest": [{"a": 2}]})
        tarn.run("migrate", "rewrite", "db.t", "--from", "./old")
        expected = [(0, None, None), (1, [1], {"a": 2})]
        assert_same_rows(tarn.table("db.t").scan().to_arrow(), expected)

    def test_a_failure_leaves_no_table_and_no_file(self, old):
        before = metadata.files_under(old.warehouse)
        command = ("migrate", "rewrite", "db.new", "--from", "db.old", "--select")
        assert "boom" in old.fails(
            *command, "SELECT if(id = 999, error('boom'), id) AS id FROM source"
        )
        assert "LINE 2" in old.fails(*command, "SELECT id,\n nope FROM source")
        assert "only one query" in old.fails(*command, "FROM source); DROP TABLE db.old; --")
        assert "already exists" in old.fails("migrate", "rewrite", "db.old", "--from", "db.old")
        assert metadata.files_under(old.warehouse) == before


class TestBackfill:
    COMMAND = ("migrate", "backfill", "db.new", "--from", "db.old", "--column", "ts")

    @staticmethod
    def present(tarn, where, kind="iceberg"):
        tarn.sql(f"CREATE TABLE db.new USING {kind} AS FROM db.old WHERE {where}")

    @BOTH_FORMATS
    def test_pieces_resume_with_no_gap_or_overlap_while_the_present_grows(self, old, kind):
        old.sql("INSERT INTO db.old (id) VALUES (-1), (-1)")
        self.present(old, "id >= 900", kind)
        first = old.json(*self.COMMAND, "--piece-rows", 100, "--max-pieces", 3)
        assert (first["pieces"], first["complete"], first["until"]) == (
            3,
            False,
            "2024-02-07T12:00:00",
        )
        old.sql("""INSERT INTO db.new (id, ts) VALUES (1000, '2025-01-01'); OPTIMIZE db.new;
            INSERT INTO db.old (id, ts) VALUES (1000, '2025-01-01');
            VACUUM db.new RETAIN 0 HOURS FORCE""")
        assert "began with the boundary" in old.fails(*self.COMMAND, "--until", "2024-02-01")
        rest = old.json(*self.COMMAND, "--piece-rows", 400)
        assert (rest["resumed"], rest["complete"], rest["total_rows"]) == (True, True, 902)
        assert old.json(*self.COMMAND)["pieces"] == 0
        assert_same_rows(read_elsewhere(old, "db.new", kind), old.arrow("FROM db.old"))

    @BOTH_FORMATS
    def test_runs_that_race_and_are_killed_load_each_row_once(self, old, kind):
        self.present(old, "id >= 900", kind)
        for _ in range(4):
            runs = [old.popen(*self.COMMAND, "--piece-rows", 20) for _ in "12"]
            for run in runs:
                run.stderr.readline()
            for run in runs:
                run.send_signal(signal.SIGKILL)
                run.communicate()
        assert old.json(*self.COMMAND)["resumed"]
        assert_same_rows(read_elsewhere(old, "db.new", kind), old.arrow("FROM db.old"))

    @BOTH_FORMATS
    def test_pieces_that_a_rollback_undoes_are_loaded_again(self, old, kind):
        self.present(old, "id >= 900", kind)
        old.run(*self.COMMAND, "--piece-rows", 300)
        versions = old.column('SELECT snapshot_id FROM db."new$snapshots" ORDER BY committed_at')
        for version in versions[1::-1]:
            old.sql(f"RESTORE TABLE db.new TO VERSION AS OF {version}")
            assert old.json(*self.COMMAND)["total_rows"] == 900
            compare(old, status=0)

    def test_a_boundary_that_would_overlap_or_leave_a_gap_is_refused(self, old):
        # As when a topic starts among records that are out of order.
        self.present(old, "id >= 900 OR id = 880")
        assert "the history has 19 rows from it on" in old.fails(*self.COMMAND)
        assert "has 19 rows" in old.fails(*self.COMMAND, "--key", "id")
        later = ("--until", "2024-02-10")
        assert "db.new has 61 rows before the boundary" in old.fails(*self.COMMAND, *later)
        assert old.json(*self.COMMAND, *later, "--key", "id")["rows"] == 899
        compare(old, status=0)

    def test_a_key_must_tell_rows_apart_and_stay_the_same(self, old):
        self.present(old, "id >= 900")
        command = (*self.COMMAND, "--until", "2024-02-10", "--piece-rows", 20)
        for key in ("id % 10", "nullif(id, 5)"):
            select = ("--select", f"SELECT {key} AS id, ts FROM source")
            assert "null or repeats" in old.fails(*command, "--key", "id", *select)
        old.run(*command, "--key", "id", "--max-pieces", 1)
        assert "began with other keys" in old.fails(*self.COMMAND)
        old.run(*self.COMMAND, "--key", "ID")
        compare(old, status=0)

    @BOTH_FORMATS
    def test_it_starts_over_once_its_rows_are_gone(self, old, kind):
        self.present(old, "id >= 900", kind)
        old.run(*self.COMMAND)
        old.sql("DELETE FROM db.new WHERE id < 100")
        assert "has only 800 rows before" in old.run(*self.COMMAND).stderr
        old.sql(f"CREATE OR REPLACE TABLE db.new USING {kind} AS FROM db.old WHERE id >= 900")
        assert old.json(*self.COMMAND, "--piece-rows", 500)["total_rows"] == 900
        compare(old, status=0)

    def test_a_source_that_is_ahead_of_the_table_gets_a_warning(self, old):
        self.present(old, "id BETWEEN 900 AND 950")
        assert "past the table's last row" in old.run(*self.COMMAND).stderr

    def test_history_that_ends_early_is_loaded_with_a_warning(self, old):
        self.present(old, "id >= 900")
        early = old.run(*self.COMMAND, "--select", "FROM source WHERE id < 800")
        assert "warning: the history ends before" in early.stderr

    @pytest.mark.parametrize(("kind", "until"), [("bigint", "0"), ("date", "1970-01-01")])
    def test_exports_are_mapped_by_a_query_to_any_boundary(self, db, tmp_path, kind, until):
        write(tmp_path / "export/shard=1/0.parquet", {"n": range(-50, 10)})
        db.sql(f"CREATE TABLE db.t (value struct<at: {kind}, shard: int>, other string)")
        at = "n" if kind == "bigint" else "DATE '1970-01-01' + n::int"
        select = f"SELECT {{'at': {at}, shard: shard}} AS value FROM source"
        command = ("migrate", "backfill", "db.t", "--from", "export/", "--select", select)
        assert "has no row yet" in db.fails(*command, "--column", "value.at")
        db.run(*command, "--column", "value.at", "--until", until, "--piece-rows", 1)
        assert db.sql("SELECT count(*) n, count(DISTINCT value.at) d FROM db.t") == [
            {"n": 50, "d": 50}
        ]

    @pytest.mark.parametrize(
        ("select", "column", "cause"),
        [
            ("SELECT *, 1 AS more FROM source", "ts", '"more", which db.new lacks'),
            ("SELECT id FROM source", "ts", 'no column "ts"'),
            ("FROM source", "note", "a boundary is a date"),
            ("SELECT id + 0.5 AS id, ts FROM source", "ts", "does not fit the type bigint"),
        ],
    )
    def test_history_that_does_not_fit_is_refused(self, old, select, column, cause):
        self.present(old, "id >= 900")
        assert cause in old.fails(*self.COMMAND, "--select", select, "--column", column)
        assert old.value("SELECT count(*) FROM db.new") == 100


class TestCompare:
    @pytest.fixture
    def pair(self, old):
        old.sql("CREATE TABLE db.new AS SELECT *, 1 AS more FROM db.old ORDER BY note")
        return old

    def test_equal_rows_in_any_order_are_equal(self, pair):
        report = compare(pair, status=0)
        assert (report["left_rows"], report["right_rows"], report["partitions"]) == (1000, 1000, 2)
        sums = [(column["left_checksum"], column["right_checksum"]) for column in report["columns"]]
        assert all(left == right for left, right in sums) and len(set(sums)) == 5

    def test_each_kind_of_difference_is_counted_located_and_shown(self, pair):
        pair.sql("""UPDATE db.new SET note = NULL WHERE id = 800; DELETE FROM db.new WHERE id = 801;
            INSERT INTO db.new FROM db.new WHERE id = 802""")
        report = compare(pair, "--key", "id")
        assert report["left_rows"] == report["right_rows"] and counts(report) == [1, 0, 1, 1]
        assert [each["name"] for each in report["differing_partitions"]] == ["month(ts)=2024-02"]
        samples = {each["kind"]: each["values"] for each in report["samples"]}
        assert samples["changed"][2] == {"column": "note", "left": "note 800", "right": None}
        assert (samples["missing"][0]["left"], samples["duplicate"][0]["right"]) == ("801", "802")
        assert counts(compare(pair)) == [2, 1, 1, 0]
        compare(pair, "--where", "id < 800 -- early ones", status=0)
        nothing = ("migrate", "compare", "db.old", "db.new", "--where", "id < 0")
        assert "shows nothing" in pair.fails(*nothing)

    @pytest.mark.parametrize(
        ("change", "columns"),
        [
            ("SET note = 'note ' || (3 - id) WHERE id IN (1, 2)", []),
            ("SET list = [NULL, id] WHERE id = 1", ["list"]),
            ("SET nest.a = nest.a + 1e-15 WHERE id = 1", ["nest"]),
            ("SET nest = NULL WHERE id = 1", ["nest"]),
            ("SET ts = ts + INTERVAL 1 MICROSECOND WHERE id = 1", ["ts"]),
            ("SET note = note || ' ' WHERE id = 1", ["note"]),
        ],
    )
    def test_no_subtle_change_gets_through(self, pair, change, columns):
        pair.sql(f"UPDATE db.new {change}")
        (partition,) = compare(pair, "--by", "id // 100")["differing_partitions"]
        assert (partition["name"], partition["columns"]) == ("id // 100=0", columns)

    def test_two_more_copies_do_not_cancel(self, pair):
        pair.sql("INSERT INTO db.new SELECT n.* FROM db.new n, range(2) WHERE id < 20")
        report = compare(pair, "--samples", 3)
        assert counts(report) == [0, 0, 40, 0] and len(report["samples"]) == 3

    def test_types_may_differ_but_values_may_not(self, db):
        db.sql("""CREATE TABLE db.old AS SELECT 1 AS id, 1.50::decimal(9,2) AS d,
                9007199254740993 AS big;
            CREATE TABLE db.new USING delta AS SELECT {id: 1::bigint} AS value, 1.5::double AS d,
                9007199254740993::double AS big""")
        assert compare(db, "--columns", "id,d")["absent_columns"] == ["id"]
        mapped = ("--map", "id=value.id")
        compare(db, *mapped, "--columns", "id,d", status=0)
        assert compare(db, *mapped)["differing_partitions"][0]["columns"] == ["big"]
        db.sql("UPDATE db.new SET d = 1.501")
        (sample,) = compare(db, *mapped, "--columns", "id,d", "--key", "id")["samples"]
        assert sample["values"][1] == {"column": "d", "left": "1.50", "right": "1.501"}

    @pytest.mark.parametrize(
        ("left", "same", "other"),
        [
            ("0::decimal(38,2)", "0", "-0.01::decimal(38,2)"),
            (f"'{UUID}1-0000-000000000002'::uuid", None, f"'{UUID}2-0000-000000000001'::uuid"),
            ("10", "' 1.0e1'", "'10.4'"),
            ("1", "'1.00'", "'14e-1'"),
            ("1.23", "'1.230'", "'1.2300000000000000001'"),
            ("DATE '2024-01-01'", "'2024-01-01 00:00:00'", "'2024-01-01 13:00:00'"),
            ("TIMESTAMP '2024-01-01 13:00'", "'2024-01-01T13:00:00Z'", "'2024-01-01 13:00:00+05'"),
            ("[[1, NULL]]", "[[1.0, NULL]]", "[[1.4, NULL]]"),
            ("{a: NULL::int}", "{a: NULL::varchar}", "{a: 'x'}"),
            ("{a: 1, b: NULL::int}", "{a: 1, c: NULL::int}", "{a: 1, c: 5}"),
            ("MAP {'a': 1}", "{a: 1.0}", "{a: 1.4}"),
            (
                "[TIMESTAMPTZ '2024-01-01 13:00:00Z']",
                "[TIMESTAMP_NS '2024-01-01 13:00:00']",
                "[TIMESTAMP_NS '2024-01-01 13:00:00.000000001']",
            ),
            ("MAP {'a': 1, 'b': 2}", "MAP {'b': 2.0, 'a': 1.0}", "MAP {'a': 1.0, 'b': 2.1}"),
        ],
    )
    def test_values_that_hash_or_convert_alike_still_differ(self, db, left, same, other):
        db.sql(f"CREATE TABLE db.old AS SELECT {left} AS v")
        for right, status in ((same or left, 0), (other, 3)):
            select = ("--right-select", f"SELECT {right} AS v")
            compare(db, *select, status=status, sides=("db.old", "db.old"))

    def test_exports_and_queries_can_be_sides(self, old, tmp_path):
        write(tmp_path / "export.parquet", {"n": range(1, 1001)})
        select = ("--left-select", "SELECT n - 1 AS id FROM source")
        compare(old, *select, status=0, sides=("export.parquet", "db.old"))
        assert "did you mean db.old" in old.fails("migrate", "compare", "db.olf", "db.old")


class TestCutover:
    @staticmethod
    def cutover(tarn, *options, status=0):
        return tarn.json("migrate", "cutover", "db.v", *options, status=status)

    def test_the_view_moves_only_once_the_comparison_passes_and_can_go_back(self, old):
        old.sql("""CREATE VIEW db.v AS SELECT id, upper(note) AS note FROM db.old;
            CREATE TABLE db.new AS SELECT id::int AS n, note, 1 AS more FROM db.old""")
        to_new = ("--to", "db.new", "--map", "id=n")
        assert self.cutover(old, *to_new, status=3)["comparison"]["missing"] == 1000
        assert "nothing to go back to" in old.fails("migrate", "cutover", "db.v", "--back")
        assert "shows nothing" in old.fails(
            "migrate", "cutover", "db.v", *to_new, "--where", "false"
        )
        old.sql("UPDATE db.new SET note = upper(note)")
        before = old.arrow("FROM db.v ORDER BY id")
        done = self.cutover(old, *to_new)
        assert done["version"] == 2 and "a filter or mask" in done["warnings"][0]
        assert old.arrow("FROM db.v ORDER BY id") == before
        old.sql("INSERT INTO db.new (n) VALUES (1000)")
        assert old.value("SELECT count(*) FROM db.v") == 1001
        assert self.cutover(old, *to_new)["version"] == 2

        view = json.loads(metadata.location(old, "db.v").read_text())
        assert {
            form["dialect"]: form["sql"] for form in view["versions"][-1]["representations"]
        } == {
            "tarn": 'SELECT CAST("n" AS BIGINT) AS "id", "note" FROM "db"."new"',
            "spark": "SELECT CAST(`n` AS bigint) AS `id`, `note` FROM `db`.`new`",
            "trino": 'SELECT CAST("n" AS bigint) AS "id", "note" FROM "db"."new"',
        }
        self.cutover(old, "--back")
        assert old.arrow("FROM db.v ORDER BY id") == before

    def test_a_missing_view_is_made_only_when_asked_and_a_dropped_table_is_no_way_back(self, old):
        assert "--create" in old.fails("migrate", "cutover", "db.v", "--to", "db.old")
        old.sql("CREATE TABLE db.new AS FROM db.old")
        old.run("role", "create", "readers")
        for _ in "12":
            self.cutover(old, "--to", "db.old", "--create")
        assert "already exists" in old.fails(
            "migrate", "cutover", "db.v", "--to", "db.new", "--create"
        )
        old.sql("GRANT SELECT ON VIEW db.v TO ROLE readers")
        (warning,) = self.cutover(old, "--to", "db.new")["warnings"]
        assert "readers" in warning and "db.new" in warning
        old.sql("DROP TABLE db.old")
        assert "db.old does not exist" in old.fails("migrate", "cutover", "db.v", "--back")


def test_through_a_server_a_team_migrates_only_what_it_may_read(old, tmp_path):
    old.sql("CREATE DATABASE team; CREATE TABLE db.secret AS SELECT 1 AS id")
    write(tmp_path / "files/0.parquet", {"id": [1]})
    with Server(old) as server:
        team = server.principal("MODIFY ON NAMESPACE team", "SELECT ON TABLE db.old").tarn
        team.run(
            "migrate",
            "rewrite",
            "team.t",
            "--from",
            "db.old",
            "--select",
            "FROM source WHERE id >= 900",
        )
        team.run("migrate", "backfill", "team.t", "--from", "db.old", "--column", "id")
        team.run("migrate", "compare", "db.old", "team.t")
        for source in (
            ("--from", "db.secret"),
            ("--from", "db.old", "--select", "FROM db.secret"),
            ("--from", tmp_path / "files"),
            ("--select", f"FROM read_parquet('{tmp_path}/files/0.parquet')"),
        ):
            team.fails("migrate", "rewrite", "team.stolen", *source)
        assert len(server.admin.sql("SHOW TABLES IN team")) == 1
        server.admin.tarn.run("migrate", "rewrite", "team.u", "--from", tmp_path / "files")
