"""Sorts and z-orders TPC-H lineitem beside DuckDB and Spark, and within a small memory limit."""

import datetime
import os
import shutil

# Before pyarrow, which would load the system's C++ library; SQLite's ICU needs the environment's.
import sqlite3  # noqa: F401
import statistics
import sys
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent
from pyiceberg.typedef import Record

from bench import compaction, compactors, harness, tpch
from bench.compactors import Landed, Outcome
from bench.harness import MIB, ZSTD_LEVEL, Tarn, Verdict, progress, timed

COMMITS = 50
SORT_KEY = "l_shipdate"
CURVE_KEYS = ("l_partkey", "l_shipdate")
CURVE_FILES = 64
TABLE = "tpch.lineitem"
TARGET = "write.target-file-size-bytes"


def with_tarn(landed: Landed, runs: int, out: Path, *options: str) -> Outcome:
    outcome = Outcome("Tarn")
    for _ in range(runs):
        landed.restore()
        outcome.seconds.append(landed.tarn.run("optimize", TABLE, *options).seconds)
    compactors.empty_folder(out)
    files = landed.tarn.data_files("tpch", "lineitem")
    outcome.files = [Path(shutil.copy(file, out)) for file in files]
    return outcome


def sort_with_duckdb(landed: Landed, runs: int, out: Path) -> Outcome:
    outcome = Outcome("DuckDB `COPY`", files=[out / "lineitem.parquet"])
    copy = f"""COPY (FROM lineitem ORDER BY {SORT_KEY}) TO '{outcome.files[0]}'
        (COMPRESSION zstd, COMPRESSION_LEVEL {ZSTD_LEVEL})"""
    for _ in range(runs):
        compactors.empty_folder(out)
        with tpch.connect({"lineitem": landed.files}) as connection:
            outcome.seconds.append(timed(partial(connection.execute, copy)))
    return outcome


def is_sorted(files: list[Path]) -> bool:
    columns = [pq.read_table(file, columns=[SORT_KEY])[SORT_KEY] for file in files]
    keys = pa.concat_arrays(
        [column.combine_chunks() for column in sorted(columns, key=lambda c: c[0].as_py())]
    )
    return bool(pc.all(pc.less_equal(keys[:-1], keys[1:])).as_py())


def with_target(landed: Landed, size: int) -> Landed:
    """Makes the size a part of the state that every run starts from."""
    landed.restore()
    landed.tarn.sql(f"ALTER TABLE {TABLE} SET TBLPROPERTIES ('{TARGET}' = '{size}')")
    shutil.rmtree(landed.backup)
    shutil.copytree(landed.tarn.warehouse, landed.backup)
    return landed


def z_order_with_spark(landed: Landed, runs: int) -> Outcome:
    outcome = Outcome("Spark `rewrite_data_files`")
    landed.restore()
    with compactors.start_spark(landed.tarn.warehouse) as spark:
        start = spark.sql(f"SELECT snapshot_id FROM tarn.{TABLE}.refs").collect()[0][0]
        rewrite = f"""CALL tarn.system.rewrite_data_files(table => '{TABLE}', strategy => 'sort',
            sort_order => 'zorder({", ".join(CURVE_KEYS)})',
            options => map('rewrite-all', 'true'))"""
        spark.sql(rewrite).collect()  # Warms the JVM.
        for _ in range(runs):
            spark.sql(f"CALL tarn.system.rollback_to_snapshot('{TABLE}', {start})").collect()
            outcome.seconds.append(timed(lambda: spark.sql(rewrite).collect()))
        rows = spark.sql(f"SELECT file_path FROM tarn.{TABLE}.files").collect()
    outcome.files = [Path(row[0].removeprefix("file:")) for row in rows]
    return outcome


def skipped_share(files: list[Path], column: str) -> float:
    """Of the files, by their bounds, on average over the hundred ranges that tile the column."""

    def number(value: Any) -> float:
        return float(value.toordinal() if isinstance(value, datetime.date) else value)

    extremes = (pc.min_max(pq.read_table(file, columns=[column])[column]) for file in files)
    bounds = [(number(each["min"].as_py()), number(each["max"].as_py())) for each in extremes]
    least = min(low for low, _ in bounds)
    step = (max(high for _, high in bounds) - least) / 100
    return statistics.mean(
        high < least + i * step or low > least + (i + 1) * step
        for i in range(100)
        for low, high in bounds
    )


def add_equality_deletes(tarn: Tarn, keys: pa.Table) -> int:
    """Commits them as another engine would, and returns the size of their file."""
    catalog = SqlCatalog("tarn", uri=f"sqlite:///{tarn.warehouse}/catalog.db")
    table = catalog.load_table(TABLE)
    path = Path(table.location()) / "data" / "keys.parquet"
    schema = table.schema().select(*keys.column_names)
    pq.write_table(keys.cast(schema.as_arrow()), path, compression="zstd")
    deletes = DataFile.from_args(
        content=DataFileContent.EQUALITY_DELETES,
        file_path=str(path),
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=len(keys),
        file_size_in_bytes=path.stat().st_size,
        equality_ids=[field.field_id for field in schema.fields],
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        # PyIceberg writes no delete manifests by itself.
        new_writer = append.new_manifest_writer

        def delete_writer(spec: Any) -> Any:
            writer = new_writer(spec)
            writer.content = lambda: ManifestContent.DELETES  # type: ignore[method-assign]
            return writer

        append.new_manifest_writer = delete_writer  # type: ignore[method-assign]
        append.append_data_file(deletes)
    catalog.engine.dispose()
    return path.stat().st_size


def deleted_keys(source: Path, copies: int) -> pa.Table:
    """Every third order's lines, among many keys that match no row."""
    with tpch.connect({"lineitem": [source]}) as connection:
        return connection.execute(f"""
            SELECT l_orderkey, l_linenumber, l_comment FROM lineitem WHERE l_orderkey % 3 = 0
            UNION ALL SELECT l_orderkey, l_linenumber, md5(l_comment || l_orderkey || i)
            FROM lineitem, range({copies}) t(i)""").to_arrow_table()


def check_memory(source: Path, parts: list[Path], scratch: Path, verdict: Verdict) -> None:
    """Sizes are those of the compressed files. In memory the rows take about six times that."""
    limit = 160 * MIB
    tarn = Tarn(scratch / "large")
    tarn.run("load", TABLE, *parts, "--commit-each", *harness.CODEC_OPTIONS)
    copies = 1
    while (size := sum(map(os.path.getsize, tarn.data_files("tpch", "lineitem")))) < 5 * limit:
        tarn.run("load", TABLE, *parts, "--commit-each")
        copies += 1
    limited = Tarn(tarn.warehouse, ("--memory", str(limit)))

    def sort(what: str, condition: str, *options: str) -> None:
        process = limited.run("optimize", TABLE, "--strategy", "sort", "--by", SORT_KEY, *options)
        files = tarn.data_files("tpch", "lineitem")
        with tpch.connect({"lineitem": [source] * copies}) as connection:
            expected = connection.execute(f"{tpch.FINGERPRINT} WHERE {condition}").fetchall()
        print(f"{what}: {process.seconds:.1f} s, peak {process.peak_bytes / MIB:.0f} MiB")
        is_right = tpch.fingerprint(files) == expected and is_sorted(files)
        verdict.expect("the output is sorted, and has the right rows", is_right)
        verdict.at_most("peak memory relative to --memory", process.peak_bytes / limit, 1.25)

    sort(f"{size / MIB:.0f} MiB of files with --memory {limit // MIB}MiB", "true")
    keys_size = add_equality_deletes(tarn, deleted_keys(source, 2))
    verdict.at_least("equality deletes relative to --memory", keys_size / limit, 1)
    sort(f"The same with {keys_size / MIB:.0f} MiB of equality deletes", "l_orderkey % 3 <> 0")


def print_times(title: str, outcomes: list[Outcome]) -> None:
    harness.print_table(
        [title, "Best, s", "Median, s", "Relative to Tarn", "Files", "MiB"],
        [
            [
                each.engine,
                f"{each.best:.2f}",
                f"{statistics.median(each.seconds):.2f}",
                f"{each.best / outcomes[0].best:.2f}",
                str(len(each.files)),
                f"{each.size / MIB:.1f}",
            ]
            for each in outcomes
        ],
    )


def check_sort(landed: Landed, runs: int, scratch: Path, rows: object, verdict: Verdict) -> None:
    progress("sorting")
    tarn = with_tarn(landed, runs, scratch / "sorted", "--strategy", "sort", "--by", SORT_KEY)
    landed.restore()
    duckdb = sort_with_duckdb(landed, runs, scratch / "duckdb")
    print_times(f"Sort by {SORT_KEY}", [tarn, duckdb])
    is_right = all(
        tpch.fingerprint(each.files) == rows and is_sorted(each.files) for each in (tarn, duckdb)
    )
    verdict.expect("both outputs are sorted, and have the source's rows", is_right)
    verdict.at_most("sort time relative to DuckDB", tarn.best / duckdb.best, 1)


def check_z_order(landed: Landed, runs: int, scratch: Path, rows: object, verdict: Verdict) -> None:
    progress("z-ordering")
    options = ("--strategy", "z-order", "--by", ",".join(CURVE_KEYS))
    # The output's size depends on its order, so the target is found by trying. The same target may
    # give one file more in a later run.
    wanted = CURVE_FILES - 1
    target = sum(map(os.path.getsize, landed.files)) // wanted
    for _ in range(4):
        files = with_tarn(with_target(landed, target), 1, scratch / "z", *options).files
        if len(files) == wanted:
            break
        target = target * len(files) // wanted
    tarn = with_tarn(landed, runs, scratch / "z", *options)
    spark = z_order_with_spark(landed, runs)
    print_times(f"Z-order by {', '.join(CURVE_KEYS)}", [tarn, spark])
    is_right = all(tpch.fingerprint(each.files) == rows for each in (tarn, spark))
    verdict.expect("both outputs have the source's rows", is_right)
    verdict.at_least("z-order speed-up over Spark", spark.best / tarn.best, 3)
    verdict.at_most("files", len(tarn.files), CURVE_FILES)
    for key in CURVE_KEYS:
        theirs = f"Spark {100 * skipped_share(spark.files, key):.0f}"
        share = 100 * skipped_share(tarn.files, key)
        verdict.at_least(f"% of files that a 1% range on {key} skips ({theirs})", share, 75)


def main() -> int:
    parser = harness.option_parser(__doc__, runs=3)
    parser.add_argument("--only", choices=("sort", "memory", "z-order"), help="run one part")
    options = parser.parse_args()
    parts = tpch.lineitem_parts(options.scale, COMMITS)
    source = tpch.tables(options.scale)["lineitem"]
    verdict = Verdict()
    with harness.scratch_folder() as scratch:
        landed = compaction.keep(compaction.load(parts, scratch), scratch)
        rows = tpch.fingerprint([source])
        harness.print_heading(
            f"TPC-H SF{options.scale:g} lineitem in {COMMITS} files, "
            f"zstd level {ZSTD_LEVEL}, {options.runs} runs"
        )
        if options.only in (None, "sort"):
            check_sort(landed, options.runs, scratch, rows, verdict)
        if options.only in (None, "memory"):
            check_memory(source, parts, scratch, verdict)
        # Last, because the JVM outlives its session and would disturb the others.
        if options.only in (None, "z-order"):
            check_z_order(landed, options.runs, scratch, rows, verdict)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
