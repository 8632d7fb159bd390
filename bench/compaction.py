"""Compacts TPC-H lineitem, landed in many small commits, with Tarn and with three other engines."""

import shutil
import statistics
import sys
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from bench import compactors, harness, tpch
from bench.compactors import Landed, Outcome
from bench.harness import MIB, Process, Tarn, Verdict, progress, timed

COMMITS = 1000
# Scans are short, so they need more runs than compactions to settle.
SCANS_PER_RUN = 3
# Hashing decodes every value, where min or max could be answered from statistics.
FULL_SCAN = "SELECT sum(hash(COLUMNS(*))) FROM lineitem"
FINGERPRINT = "SELECT count(*), sum(hash(*COLUMNS(*))) FROM lineitem"


def land(parts: list[Path], scratch: Path) -> Landed:
    tarn = Tarn(scratch / "warehouse")
    target = f"write.target-file-size-bytes={compactors.TARGET_FILE_BYTES}"
    options = ("--commit-each", "--property", target, *harness.CODEC_OPTIONS)
    seconds = tarn.run("load", "tpch.lineitem", *parts, *options).seconds
    progress(f"landed {len(parts):,} commits in {seconds:.1f} s")
    files = sorted(tarn.data_files("tpch", "lineitem"), key=lambda file: file.stat().st_mtime_ns)
    return Landed(tarn, shutil.copytree(tarn.warehouse, scratch / "backup"), files)


def fingerprint(files: list[Path]) -> object:
    with tpch.connect({"lineitem": files}) as connection:
        return connection.execute(FINGERPRINT).fetchall()


def mean_row_group_rows(files: list[Path]) -> float:
    footers = [pq.read_metadata(file) for file in files]
    return float(sum(f.num_rows for f in footers) / sum(f.num_row_groups for f in footers))


def scan_times(query: str, outcomes: list[Outcome], runs: int) -> list[float]:
    """DuckDB's best time on each output. They take turns, so that noise falls on all alike."""

    def scan(outcome: Outcome) -> float:
        with tpch.connect({"lineitem": outcome.files}) as connection:
            return timed(partial(connection.execute, query))

    rounds = [[scan(outcome) for outcome in outcomes] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def print_outcomes(engines: list[Outcome], copy: Outcome) -> None:
    harness.print_table(
        ["Engine", "Best, s", "Median, s", "Relative to Tarn", "MiB", "Rows in a row group"],
        [
            [
                outcome.engine,
                f"{outcome.best:.2f}",
                f"{statistics.median(outcome.seconds):.2f}",
                f"{outcome.best / engines[0].best:.2f}",
                f"{outcome.size / MIB:.1f}",
                "" if outcome is copy else f"{mean_row_group_rows(outcome.files):,.0f}",
            ]
            for outcome in (*engines, copy)
        ],
    )


def print_methods(process: Process) -> None:
    report = process.json()
    shares = (
        f"{report[f'{method}_bytes'] / report['bytes_in']:.0%} {method.replace('_', ' ')}"
        for method in ("row_group_splice", "page_splice", "rewrite")
    )
    print(f"Tarn: {report['files_in']:,} files into {report['files_out']}; {', '.join(shares)}\n")


def main() -> int:
    options = harness.option_parser(__doc__, runs=3).parse_args()
    # Scaling the number of commits keeps each one's size, which decides how Tarn compacts it.
    parts = tpch.lineitem_parts(options.scale, max(5, round(COMMITS * options.scale)))
    with harness.scratch_folder() as scratch:
        landed = land(parts, scratch)
        progress("Tarn")
        tarn, processes = compactors.with_tarn(landed, options.runs, scratch / "tarn")
        landed.restore()
        progress("DuckDB")
        duckdb = compactors.with_duckdb(landed, options.runs, scratch / "duckdb")
        progress("delta-rs")
        delta_rs = compactors.with_delta_rs(landed, options.runs, scratch / "delta")
        copy = compactors.with_plain_copy(landed, options.runs, scratch / "copy")
        progress("scanning the outputs")
        queries = {"Full scan": FULL_SCAN} | {name: tpch.queries()[name] for name in ("Q1", "Q6")}
        scans = {
            name: scan_times(query, [tarn, duckdb], options.runs * SCANS_PER_RUN)
            for name, query in queries.items()
        }
        # Last, because the JVM outlives its session and would disturb the others.
        progress("Spark")
        peers = [duckdb, delta_rs, compactors.with_spark(landed, options.runs)]

        harness.print_heading(
            f"TPC-H SF{options.scale:g} lineitem in {len(parts):,} commits, "
            f"zstd level {harness.ZSTD_LEVEL}, {options.runs} runs"
        )
        print_outcomes([tarn, *peers], copy)
        print_methods(processes[-1])
        harness.print_table(
            ["Read by DuckDB", "Tarn's output, s", "DuckDB's output, s"],
            [[name, *(f"{time:.3f}" for time in times)] for name, times in scans.items()],
        )

        verdict = Verdict()
        expected = fingerprint([tpch.tables(options.scale)["lineitem"]])
        wrong = [each.engine for each in (tarn, *peers) if fingerprint(each.files) != expected]
        verdict.expect("every output has the source's rows", not wrong, ", ".join(wrong))
        fastest = min(peer.best for peer in peers)
        verdict.at_least("speed-up over the fastest engine", fastest / tarn.best, 2)
        peak = max(process.peak_bytes for process in processes)
        verdict.at_most("peak memory in MiB", peak / MIB, 1024)
        verdict.at_most("size relative to DuckDB's output", tarn.size / duckdb.size, 1.10)
        for name, (ours, theirs) in scans.items():
            verdict.at_most(f"{name} time relative to DuckDB's output", ours / theirs, 1.15)
        verdict.at_least("mean rows in a row group", mean_row_group_rows(tarn.files), 100_000)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
