"""Batches of rows that are hard to splice, shared by the suites that read the result."""

import datetime
import random
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from harness import metadata

NAN = float("nan")
EPOCH = datetime.datetime(2024, 1, 1)
PAGE_SPLICE, ROW_GROUP_SPLICE = "page_splice_bytes", "row_group_splice_bytes"


@dataclass
class Case:
    # From a batch's number, its ids and a random source to its other columns.
    make: Callable
    # In SQL that means the same to DuckDB and to Spark.
    filters: list[str]
    sizes: tuple[int, ...] = (2500, 4001, 2003, 3000, 5007)
    method: str = PAGE_SPLICE

    def batches(self):
        rng, first, batches = random.Random(7), 0, []
        for number, size in enumerate(self.sizes):
            ids = range(first, first + size)
            batches.append(pa.table({"id": pa.array(ids), **self.make(number, ids, rng)}))
            first += size
        return batches

    def conditions(self):
        edge = self.sizes[0]
        return [f"id = {edge}", f"id BETWEEN {edge - 3} AND {edge + 2100}", *self.filters]


def flat(batch, ids, rng):
    return {
        "flag": [rng.random() < 0.3 for _ in ids],
        "down": pa.array([-i for i in ids], pa.int32()),
        "ratio": pa.array([rng.randrange(1 << 20) / 4 for _ in ids], pa.float32()),
        "price": pa.array([Decimal(i - 6000) / 100 for i in ids], pa.decimal128(9, 2)),
        "total": pa.array([Decimal(i - 6000) * 10**15 for i in ids], pa.decimal128(30, 4)),
        "day": [EPOCH.date() + datetime.timedelta(batch) for _ in ids],
        "ts": [EPOCH + datetime.timedelta(seconds=i) for i in ids],
        "kind": [rng.choice(["", "é", "view", f"only-{batch}"]) for _ in ids],
        "token": [f"{rng.getrandbits(64):016x}" for _ in ids],
        "raw": [rng.randbytes(i % 5) for i in ids],
    }


def null_heavy(batch, ids, rng):
    def sparse(values, arrow_type, share):
        return pa.array([v if rng.random() < share else None for v in values], arrow_type)

    return {
        "rare": sparse(ids, pa.int64(), 0.01),
        "never": pa.nulls(len(ids), pa.string()),
        "odd_batches": sparse(ids, pa.int64(), batch % 2),
        "last_batch": sparse((f"v{i % 3}" for i in ids), pa.string(), batch == 4),
        "label": sparse((f"v{i % 7}" for i in ids), pa.string(), 0.1),
        "flag": sparse((i % 2 == 0 for i in ids), pa.bool_(), 0.2),
    }


def nested(batch, ids, rng):
    def maybe(value):
        return value if rng.random() < 0.8 else None

    def some(make):
        return maybe([make(n) for n in range(rng.randrange(4))])

    point = pa.struct([("x", pa.int64()), ("tag", pa.string())])
    return {
        "s": pa.array([maybe({"x": maybe(i), "tag": maybe(f"t{batch}")}) for i in ids], point),
        "numbers": [some(lambda _: maybe(rng.getrandbits(40))) for _ in ids],
        "points": pa.array(
            [some(lambda n: maybe({"x": n, "tag": maybe(f"t{batch + n}")})) for _ in ids],
            pa.list_(point),
        ),
        "grid": [some(lambda _: some(maybe)) for _ in ids],
        "labels": pa.array(
            [some(lambda n: (f"k{n}", maybe(batch))) for _ in ids], pa.map_(pa.string(), pa.int32())
        ),
    }


def long_strings(batch, ids, rng):
    # Arrow stores no bounds for a value over 4 KB; these are the least and greatest of all.
    extremes = {ids[17]: "a" * 5000, ids[1900]: "z" * 5000} if batch == 2 else {}
    return {
        "text": [extremes.get(i, f"m{rng.getrandbits(48):x}") for i in ids],
        "kind": [extremes.get(i, f"m{i % 3}") for i in ids],
    }


def not_a_number(batch, ids, rng):
    def value(i):
        if batch == 1 or (batch == 3 and i % 100 == 0):
            return NAN
        return [rng.random(), None, -0.0, float("inf"), -rng.random()][i % 5]

    return {"x": [value(i) for i in ids], "few": [NAN if i % 999 == 0 else 3.0 for i in ids]}


def uneven_dictionaries(batch, ids, rng):
    return {
        "repeats_first": [f"v{i % 4 if batch < 2 else i}" for i in ids],
        "repeats_last": [i % 4 if batch > 2 else i for i in ids],
        "constant": ["same"] * len(ids),
        # Small in each batch, but the merged dictionary needs wider indices.
        "disjoint": [f"{batch}-{i % 100}" for i in ids],
    }


def large(batch, ids, rng):
    return {
        "kind": [f"k{batch}-{i % 5}" if i % 9 else None for i in ids],
        "pair": [[i, None] if i % 4 else None for i in ids],
    }


LARGE_FILTERS = ["kind = 'k1-3' AND id % 100 = 3", "kind IS NULL AND id < 999"]
CASES = {
    "flat": Case(
        flat,
        [
            "kind = 'only-3'",
            "kind = '' AND flag",
            "down > -10",
            "price BETWEEN -0.05 AND 0.05",
            "total < 0 AND ratio < 1000",
            "day = DATE '2024-01-03'",
            "ts > '2024-01-01 04:30:00'",
            "token < '01'",
        ],
    ),
    "null_heavy": Case(
        null_heavy,
        [
            "rare > 7000",
            "never IS NOT NULL",
            "odd_batches IS NULL AND flag",
            "odd_batches < 2600",
            "last_batch = 'v1'",
            "label = 'v2'",
        ],
    ),
    "nested": Case(nested, ["s.x > 16000", "s.tag = 't2' AND id < 7000", "s IS NULL AND id < 99"]),
    "long_strings": Case(long_strings, ["text > 'y'", "text < 'b'", "kind > 'y'", "kind < 'b'"]),
    "nan": Case(not_a_number, ["isnan(x)", "x < -0.9", "x IS NULL", "isnan(few)", "few < 3"]),
    "uneven_dictionaries": Case(
        uneven_dictionaries,
        [
            "repeats_first = 'v3'",
            "repeats_first = 'v9000'",
            "repeats_last = 2",
            "disjoint = '4-99'",
        ],
    ),
    "many_batches": Case(large, LARGE_FILTERS, sizes=(9000,) * 30),
    "large_row_groups": Case(large, LARGE_FILTERS, (100_000, 110_001), ROW_GROUP_SPLICE),
}


def land(tarn, batches, *options, table="db.t"):
    """Loads each batch in its own commit, and returns all rows."""
    paths = [tarn.directory / f"batch-{number:03}.parquet" for number in range(len(batches))]
    for batch, path in zip(batches, paths, strict=True):
        pq.write_table(batch, path)
    tarn.run("load", table, *paths, "--commit-each", *options)
    return pa.concat_tables(batches)


def splice(tarn, case):
    """Lands a case in `db.t` and compacts it. Returns the rows and the one file that holds them."""
    rows = land(tarn, case.batches())
    report = tarn.json("optimize", "db.t")
    assert report[case.method] == report["bytes_in"] > 0, report
    (file,) = metadata.data_files(tarn, "db.t")
    return rows, file["file_path"]
