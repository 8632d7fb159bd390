"""Tables that Tarn writes for other engines to read."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from harness import all_types
from harness.delta import (
    CHANGE_FEED,
    COMMIT_TIMESTAMPS,
    DELETION_VECTORS,
    EVERY_VERSION,
    NAME_MAPPING,
    PARSED_STATISTICS,
    WIDENING,
    Log,
    using_delta,
)
from harness.rows import query

TYPES = [name for name in all_types.COLUMNS if name not in ("c_time", "c_uuid", "c_fixed")]
PRIMITIVES = [name for name in TYPES if name not in ("c_struct", "c_list", "c_map")]
# Each finds a row, by a value that statistics or partition values have to hold exactly.
TYPE_CONDITIONS = [
    "c_boolean AND c_int = 34 AND c_long = 34 AND c_float = 1.5 AND c_decimal9 = 14.20",
    "c_date = DATE '2017-11-16' AND c_string = 'iceberg'",
    "c_timestamp = '2017-11-16 22:31:08.123456' AND c_timestamptz = '2017-11-16 22:31:08.123456'",
    "c_long > 9223372036854775806 AND c_decimal20 > 999999999999999999 AND c_double > 1e308",
    f"c_string = '{'日本語🧊' * 9}' AND c_timestamptz > '2200-01-01 00:00:00'",
    "c_date < DATE '1970-01-01' AND c_timestamp < '1970-01-01 00:00:00' AND c_float < 0",
    "c_int IS NULL AND c_string IS NULL AND c_binary IS NULL",
]
ODD_STRINGS = ["a b", "a/b", "a=b", "100%", "%20", "a+b", "é日本", "..", "a:b#?*\\\"'", "a\nb", " "]


def _write(tarn, rows, definition, *properties, layout=""):
    pq.write_table(rows, tarn.directory / "rows.parquet")
    inserts = (f"INSERT INTO db.t FROM 'rows.parquet' WHERE id % 4 = {n}" for n in range(4))
    tarn.sql(f"""CREATE TABLE db.t ({definition}) {using_delta(*properties, layout=layout)};
                 {";".join(inserts)}""")
    return Log.of(tarn), rows


def every_type(tarn, *properties):
    """Creates db.t with a file for each row, and returns its log and its rows."""
    return _write(tarn, all_types.rows(TYPES), all_types.definition(TYPES), *properties)


def partitioned_by_every_type(tarn, *properties):
    rows = all_types.rows(PRIMITIVES)
    # A partition value cannot be the empty string.
    strings = pa.array(["iceberg", "a b/c=%2F", "日本語🧊" * 9, None])
    rows = rows.set_column(rows.schema.names.index("c_string"), "c_string", strings)
    layout = f"PARTITIONED BY ({', '.join(name for name in PRIMITIVES if name != 'c_binary')})"
    return _write(tarn, rows, all_types.definition(PRIMITIVES), *properties, layout=layout)


def partitioned_by_odd_strings(tarn):
    values = [*ODD_STRINGS, None]
    rows = pa.table({"id": pa.array(range(len(values)), pa.int32()), "s": values})
    return _write(tarn, rows, "id int, s string", layout="PARTITIONED BY (s)")


@dataclass
class Sample:
    """Forty rows, `script`, one more row, and no log before the last checkpoint.

    `expected` is the query that does to the forty rows, `t`, what the script does to the table.
    """

    using: str
    script: str
    expected: str
    conditions: list

    def write(self, tarn):
        source = """SELECT range::int id, 'k' || range % 2 kind, range::float v,
                           {'x': range::int, 'tags': ['a']} point FROM range(40)"""
        tarn.sql(f"""
            CREATE TABLE db.t (id int NOT NULL, kind string, v float,
                               point struct<x: int, tags: array<string>>) {self.using};
            INSERT INTO db.t {source} WHERE range < 20; INSERT INTO db.t {source} WHERE range >= 20;
            {self.script}; INSERT INTO db.t (id) VALUES (40)""")
        log = Log.of(tarn)
        assert log.checkpoints()[-1] == log.latest()
        log.keep_only_checkpoint()
        return log, query(f"({self.expected}) UNION ALL BY NAME SELECT 40 id", t=query(source))


_CHANGE = "DELETE FROM db.t WHERE id IN (0, 25); UPDATE db.t SET v = -1 WHERE id = 4"
_CHANGED = "SELECT * REPLACE (if(id = 4, -1, v) AS v) FROM t WHERE id NOT IN (0, 25)"
_EVOLVE = """ALTER TABLE db.t RENAME COLUMN kind TO sort; ALTER TABLE db.t DROP COLUMN v;
             ALTER TABLE db.t ADD COLUMN v string; ALTER TABLE db.t RENAME COLUMN point.x TO y;
             UPDATE db.t SET v = 'new' WHERE id = 4"""
_EVOLVED = """SELECT id, kind sort, {'y': point.x, 'tags': point.tags} point,
                     if(id = 4, 'new', NULL) v FROM t"""
_BY_KIND = "PARTITIONED BY (kind)"

SAMPLES = {
    "deletion vectors": Sample(
        using_delta(DELETION_VECTORS, CHANGE_FEED, EVERY_VERSION, layout=_BY_KIND),
        _CHANGE,
        _CHANGED,
        ["id < 5 AND kind = 'k0'", "v < 0"],
    ),
    "mapping by name": Sample(
        using_delta(NAME_MAPPING, PARSED_STATISTICS, EVERY_VERSION, layout=_BY_KIND),
        _EVOLVE,
        _EVOLVED,
        ["sort = 'k1' AND point.y > 30", "v IS NULL"],
    ),
    "mapping by id": Sample(
        using_delta("'delta.columnMapping.mode'='id'", EVERY_VERSION),
        _EVOLVE,
        _EVOLVED,
        ["sort = 'k1' AND point.y > 30", "v IS NULL"],
    ),
    "constraints and commit timestamps": Sample(
        using_delta(COMMIT_TIMESTAMPS, EVERY_VERSION),
        f"ALTER TABLE db.t ADD CONSTRAINT small CHECK (id < 100); {_CHANGE}; OPTIMIZE db.t",
        _CHANGED,
        ["id < 5", "v < 0"],
    ),
    "widening": Sample(
        using_delta(WIDENING, PARSED_STATISTICS, EVERY_VERSION),
        """ALTER TABLE db.t ALTER id TYPE bigint; ALTER TABLE db.t ALTER v TYPE double;
           ALTER TABLE db.t ALTER point.x TYPE bigint;
           INSERT INTO db.t (id, v) VALUES (5000000000, 0.1)""",
        "FROM t UNION ALL BY NAME SELECT 5000000000 id, 0.1::double v",
        ["id > 38", "v < 2 AND v > 0"],
    ),
    "clustering": Sample(
        using_delta(EVERY_VERSION, layout="CLUSTER BY (id, v)"),
        f"{_CHANGE}; OPTIMIZE db.t",
        _CHANGED,
        ["id < 5", "v < 0"],
    ),
}
