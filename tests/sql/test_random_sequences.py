"""Seeded random DML, DDL and compaction, judged by a plain DuckDB table.

TARN_SQL_SEEDS sets how many seeds each variant gets.
"""

import itertools
import os
import random

import duckdb
import pytest

from sql.staging import Session
from sql.variants import each_variant_of_both_formats

STEPS = 50

# For each type, a value made from the integer {n}. Few distinct values, so that filters match.
VALUES = {
    "int": "({n} % 23 - 11)::int",
    "bigint": "({n} % 23 - 11) * 1000000000::bigint",
    "float": "(CASE WHEN {n} % 13 = 0 THEN 'NaN'::float ELSE ({n} % 13 - 6) / 4 END)::float",
    "double": "CASE WHEN {n} % 13 = 0 THEN 'NaN'::double ELSE ({n} % 13 - 6) / 4 END",
    "decimal(6, 2)": "(({n} % 19 - 9) * 1.25)::decimal(6, 2)",
    "decimal(20, 2)": "(({n} % 19 - 9) * 100000.25)::decimal(20, 2)",
    "string": "repeat('é', {n} % 3 * 10) || ({n} % 7)",
    "boolean": "({n} % 3 = 0)",
    "date": "DATE '1969-12-01' + ({n} % 9 * 11)::int",
    "timestamp": "TIMESTAMP '1969-12-31 20:00:00' + to_hours({n} % 11 * 5)",
}
WIDER = {"int": "bigint", "float": "double", "decimal(6, 2)": "decimal(20, 2)"}
PARTITION_FIELDS = ["p", "bucket(3, id)", "truncate(1000, id)", "day(ts)"]
FIXED_COLUMNS = {"id": "bigint", "p": "int", "ts": "timestamp"}


class Sequence:
    """Applies each step to Tarn's db.t and to DuckDB's. An `id` is never reused or updated."""

    def __init__(self, session, model, variant, seed):
        self.session, self.model, self.variant = session, model, variant
        self.random = random.Random(f"{variant} {seed}")
        self.columns = FIXED_COLUMNS | {"a": "int", "b": "string", "c": "float"}
        self.names = (f"c{number}" for number in itertools.count())
        self.next_id = 0
        self.fields, self.repartitioned = {"p"}, False
        self.snapshots, self.row_ids, self.saved = {}, {}, None
        columns = ", ".join(f"{name} {kind}" for name, kind in self.columns.items())
        model.execute(f"CREATE SCHEMA db; CREATE TABLE db.t ({columns})")
        # The rows that RESTORE goes back to, under the current schema.
        model.execute("CREATE TABLE db.saved AS FROM db.t")
        self.in_tarn(f"""CREATE TABLE db.t ({columns}) PARTITIONED BY (p) TBLPROPERTIES (
                         {variant.properties}, 'commit.manifest.min-count-to-merge'='4')""")

    def in_tarn(self, statement):
        print(f"{statement};")  # pytest shows these as the script that reproduces a failure.
        return self.session.run(statement)

    def in_model(self, statement):
        return [str(value) for (value,) in self.model.execute(statement).fetchall()]

    def in_both(self, statement):
        assert self.in_tarn(statement) == self.in_model(statement)

    def alter(self, change):
        self.in_tarn(f"ALTER TABLE db.t {change}")
        self.model.execute(f"ALTER TABLE db.t {change}; ALTER TABLE db.saved {change}")

    def value(self, name, number):
        if name == "p":
            return f"nullif({number} % 4, 3)::int"
        value = VALUES[self.columns[name]].format(n=f"({number} + {self.random.randrange(50)})")
        return f"CASE WHEN {number} % {self.random.randint(3, 9)} <> 1 THEN {value} END"

    def rows(self, ids):
        values = [f"{self.value(name, 'id')} AS {name}" for name in list(self.columns)[1:]]
        return f"SELECT id, {', '.join(values)} FROM ({ids})"

    def new_ids(self, count):
        self.next_id += count
        return f"SELECT range AS id FROM range({self.next_id - count}, {self.next_id})"

    def predicate(self, depth=0):
        if depth < 2 and self.random.random() < 0.35:
            joiner = self.random.choice(["AND", "OR", "AND NOT"])
            return f"({self.predicate(depth + 1)} {joiner} {self.predicate(depth + 1)})"
        name = self.random.choice(list(self.columns))
        if name == "id":
            low = self.random.randrange(self.next_id + 1)
            return self.random.choice([f"t.id BETWEEN {low} AND {low + 20}", "t.id % 5 = 2"])
        first, second = (self.value(name, self.random.randrange(99)) for _ in range(2))
        tests = [f"{operator} {first}" for operator in ("=", "=", "<>", "<", ">=")]
        tests += ["IS NULL", f"IN ({first}, {second})", f"IS NOT DISTINCT FROM {first}"]
        return f"(t.{name} {self.random.choice(tests)})"

    def assignments(self):
        names = self.random.sample(list(self.columns)[1:], 2)
        return ", ".join(f"{name} = {self.value(name, 't.id')}" for name in names)

    def insert(self):
        # The largest size gives row groups that compaction splices.
        ids = self.new_ids(self.random.choice([1, 5, 40, 40, 9000]))
        self.in_both(f"INSERT INTO db.t {self.rows(ids)}")

    def delete(self):
        self.in_both(f"DELETE FROM db.t WHERE {self.predicate()}")

    def update(self):
        self.in_both(f"UPDATE db.t SET {self.assignments()} WHERE {self.predicate()}")

    def merge(self):
        old = f"SELECT id FROM db.t WHERE {self.predicate()}"
        source = self.rows(f"{old} UNION ALL {self.new_ids(6)}")
        clauses = [
            f"WHEN MATCHED AND {self.predicate()} THEN DELETE",
            f"WHEN MATCHED AND {self.predicate()} THEN UPDATE SET {self.assignments()}",
            "WHEN MATCHED THEN UPDATE SET *",
            "WHEN NOT MATCHED AND s.id % 4 > 0 THEN INSERT *",
            f"WHEN NOT MATCHED BY SOURCE AND t.id % 7 = 0 THEN UPDATE SET {self.assignments()}",
            f"WHEN NOT MATCHED BY SOURCE AND {self.predicate()} THEN DELETE",
        ]
        chosen = " ".join(clauses[i] for i in sorted(self.random.sample(range(6), 3)))
        self.in_both(f"MERGE INTO db.t t USING ({source}) s ON t.id = s.id {chosen}")

    def overwrite(self):
        rows = self.rows(self.new_ids(2))
        if self.repartitioned:
            self.in_tarn("TRUNCATE TABLE db.t")
            self.in_tarn(f"INSERT INTO db.t {rows}")
            self.in_model("TRUNCATE TABLE db.t")
        else:
            self.in_tarn(f"INSERT OVERWRITE db.t {rows}")
            self.in_model(f"DELETE FROM db.t USING ({rows}) s WHERE t.p IS NOT DISTINCT FROM s.p")
        self.in_model(f"INSERT INTO db.t {rows}")

    def transaction(self):
        self.in_both("BEGIN")
        for step in self.random.choices([self.insert, self.delete, self.update, self.merge], k=3):
            step()
            self.assert_same("db.t")
        self.in_both(self.random.choice(["COMMIT", "COMMIT", "ROLLBACK"]))

    def evolve_schema(self):
        free = [name for name in self.columns if name not in FIXED_COLUMNS]
        name, action = self.random.choice(free), self.random.choice(["drop", "rename", "widen", ""])
        if action == "drop" and len(free) > 1:
            self.alter(f"DROP COLUMN {name}")
            del self.columns[name]
        elif action == "rename":
            new = next(self.names)
            self.alter(f"RENAME COLUMN {name} TO {new}")
            self.columns = {new if old == name else old: t for old, t in self.columns.items()}
        elif action == "widen" and self.columns[name] in WIDER:
            self.columns[name] = WIDER[self.columns[name]]
            self.alter(f"ALTER COLUMN {name} TYPE {self.columns[name]}")
        else:
            # A name that was used before must not bring its old values back.
            new = next((old for old in "abc" if old not in self.columns), next(self.names))
            self.columns[new] = kind = self.random.choice(list(VALUES))
            has_default = "v3" in self.variant.traits and kind in ("int", "bigint", "double")
            self.alter(f"ADD COLUMN {new} {kind}" + (" DEFAULT 0" if has_default else ""))

    def evolve_partitioning(self):
        field = self.random.choice(PARTITION_FIELDS)
        verb = "DROP" if field in self.fields else "ADD"
        self.in_tarn(f"ALTER TABLE db.t {verb} PARTITION FIELD {field}")
        self.fields ^= {field}
        self.repartitioned = True

    def optimize(self):
        self.in_tarn("OPTIMIZE db.t" + self.random.choice(["", "", " WHERE p = 1"]))

    def save_or_restore(self):
        if self.saved:
            self.in_tarn(f"RESTORE TABLE db.t TO VERSION AS OF {self.saved}")
            self.model.execute("DELETE FROM db.t; INSERT INTO db.t FROM db.saved")
            self.saved = None
        else:
            self.model.execute("DELETE FROM db.saved; INSERT INTO db.saved FROM db.t")
            self.saved = self.current_snapshot()

    def current_snapshot(self):
        return self.session.run("SELECT snapshot_id FROM db.t.refs WHERE name = 'main'")[0]

    def assert_same(self, rows):
        assert self.session.run(digest(rows)) == self.in_model(digest(rows)), rows

    def assert_agreement(self):
        self.assert_same("db.t")
        assert self.session.run("SELECT count(*) FROM db.t") == self.in_model(
            "SELECT count(*) FROM db.t"
        )
        self.assert_same(f"db.t WHERE {self.predicate()}")
        self.snapshots.setdefault(self.current_snapshot(), self.in_model(digest("db.t")))
        if "v3" in self.variant.traits:
            for pair in self.session.run("SELECT concat(id, ' ', _row_id) FROM db.t"):
                key, row_id = pair.split()
                assert self.row_ids.setdefault(key, row_id) == row_id
            assert len(set(self.row_ids.values())) == len(self.row_ids)

    def assert_history(self):
        for snapshot, expected in self.snapshots.items():
            assert self.session.run(digest(f"db.t VERSION AS OF {snapshot}")) == expected, snapshot

    def assert_feed(self):
        """The changes of any statement lead from the version before it to its own."""
        before = int(self.current_snapshot())
        self.in_tarn("CREATE OR REPLACE TEMP TABLE before AS FROM db.t")
        self.random.choice([self.delete, self.update, self.merge, self.transaction])()
        if int(self.current_snapshot()) == before:
            return
        feed = f"""SELECT * EXCLUDE (_change_type, _commit_version, _commit_timestamp)
                   FROM table_changes('db.t', {before + 1}) WHERE _change_type IN"""
        applied = f"""(FROM before UNION ALL {feed} ('insert', 'update_postimage')
                       EXCEPT ALL {feed} ('delete', 'update_preimage'))"""
        assert self.session.run(digest(applied)) == self.in_model(digest("db.t"))

    def run(self):
        steps = [self.insert, self.delete, self.update, self.merge, self.evolve_schema] * 3
        steps += [self.insert, self.optimize, self.optimize, self.transaction, self.overwrite]
        is_delta = "delta" in self.variant.traits
        steps += [self.assert_feed if is_delta else self.evolve_partitioning, self.save_or_restore]
        for step in [self.insert, *self.random.choices(steps, k=STEPS), self.optimize]:
            step()
            self.assert_agreement()
            if step == self.optimize:
                self.assert_history()


def digest(rows):
    """A query for the count and checksum of rows as text, column names and order included."""
    return f"""SELECT concat(count(*), ' ', sum((md5_number(r::varchar) >> 64)::ubigint))
               FROM (SELECT * FROM {rows}) r"""


@each_variant_of_both_formats
@pytest.mark.parametrize("seed", range(int(os.environ.get("TARN_SQL_SEEDS", "3"))))
def test_a_table_agrees_with_duckdb_after_every_step_and_at_every_snapshot(db, variant, seed):
    with Session(db) as session, duckdb.connect() as model:
        sequence = Sequence(session, model, variant, seed)
        if seed % 3 == 2:
            sequence.in_tarn("SET tarn_pruning = false")
        sequence.run()
    db.run("check", "db.t", "--deep")
