"""Appends a small batch a thousand times, each durable before the next, with Tarn and PyIceberg."""

import sys
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table

from bench import harness
from bench.harness import Tarn, Verdict, progress, timed

APPENDS = 1000
ROWS = 100
SCHEMA = pa.schema([("id", pa.int64()), ("text", pa.string())])
# Tarn merges manifests by default. PyIceberg does not, and is much slower if it is told to.
PROPERTIES = {
    "write.parquet.compression-codec": "zstd",
    "write.parquet.compression-level": str(harness.ZSTD_LEVEL),
}


def with_tarn(folder: Path, appends: int) -> tuple[float, Table]:
    tarn = Tarn(folder)
    properties = ", ".join(f"'{key}' = '{value}'" for key, value in PROPERTIES.items())
    tarn.sql(f"""CREATE DATABASE db;
                 CREATE TABLE db.t (id bigint, text string) TBLPROPERTIES ({properties})""")
    insert = "INSERT INTO db.t SELECT range, 'row ' || range FROM range({}, {});"
    process = tarn.sql("".join(insert.format(i * ROWS, (i + 1) * ROWS) for i in range(appends)))
    return process.seconds, tarn.catalog().load_table("db.t")


def with_pyiceberg(folder: Path, appends: int) -> tuple[float, Table]:
    folder.mkdir()
    catalog = SqlCatalog("own", uri=f"sqlite:///{folder}/catalog.db", warehouse=str(folder))
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", SCHEMA, properties=PROPERTIES)
    ids = [range(i * ROWS, (i + 1) * ROWS) for i in range(appends)]
    batches = [pa.table([list(each), [f"row {n}" for n in each]], schema=SCHEMA) for each in ids]
    return sum(timed(partial(table.append, batch)) for batch in batches), table


def tenths_ms(table: Table) -> tuple[float, float]:
    """The mean time from one commit to the next, in the first tenth and in the last."""
    times = sorted(snapshot.timestamp_ms for snapshot in table.snapshots())
    tenth = max(len(times) // 10, 1)
    return (times[tenth] - times[0]) / tenth, (times[-1] - times[-1 - tenth]) / tenth


def main() -> int:
    appends = round(APPENDS * harness.option_parser(__doc__).parse_args().scale)
    with harness.scratch_folder() as scratch:
        progress("Tarn")
        results = {"Tarn": with_tarn(scratch / "tarn", appends)}
        progress("PyIceberg")
        results["PyIceberg"] = with_pyiceberg(scratch / "pyiceberg", appends)
        harness.print_heading(f"{appends:,} appends of {ROWS} rows")
        harness.print_table(
            ["Writer", "Seconds", "Each of the first tenth, ms", "Of the last, ms"],
            [
                [name, *(f"{figure:.1f}" for figure in (seconds, *tenths_ms(table)))]
                for name, (seconds, table) in results.items()
            ],
        )
        verdict = Verdict()
        for name, (_, table) in results.items():
            ids = sorted(table.scan().to_arrow()["id"].to_pylist())
            is_whole = ids == list(range(appends * ROWS)) and len(table.snapshots()) == appends
            verdict.expect(f"{name}'s table has every commit and row", is_whole)
        verdict.at_least(
            "speed-up over PyIceberg", results["PyIceberg"][0] / results["Tarn"][0], 10
        )
        first, last = tenths_ms(results["Tarn"][1])
        verdict.at_most("the last tenth relative to the first", last / first, 1.5)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
