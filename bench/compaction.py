"""Compacts TPC-H lineitem, landed in three ways, with Tarn and with three other engines."""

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
LARGE_FILES = 24
# Scans are short, so they need more runs than compactions to settle.
SCANS_PER_RUN = 3
# Hashing decodes every value, where min or max could be answered from statistics.
FULL_SCAN = "SELECT sum(hash(COLUMNS(*))) FROM lineitem"


def load(parts: list[Path], scratch: Path) -> Tarn:
    tarn = Tarn(scratch / "warehouse")
    target = f"write.target-file-size-bytes={compactors.TARGET_FILE_BYTES}"
    options = ("--commit-each", "--property", target, *harness.CODEC_OPTIONS)
    seconds = tarn.run("load", "tpch.lineitem", *parts, *options).seconds
    progress(f"landed {len(parts):,} commits in {seconds:.1f} s")
    return tarn


def write_with_pyarrow(parts: list[Path], scratch: Path) -> Tarn:
    """As PyIceberg writes files: with Arrow's defaults, so a dictionary is tried on each column."""
    tarn = load(parts[:1], scratch)
    tarn.sql("TRUNCATE TABLE tpch.lineitem")
    table = tarn.catalog().load_table("tpch.lineitem")
    schema = table.schema().as_arrow()
    files = [f"{table.location()}/data/{part.name}" for part in parts]
    for part, file in zip(parts, files, strict=True):
        rows = pq.read_table(part).cast(schema)
        codec = {"compression": "zstd", "compression_level": harness.ZSTD_LEVEL}
        pq.write_table(rows, file, store_decimal_as_integer=True, **codec)
    table.add_files(files)
    return tarn


def keep(tarn: Tarn, scratch: Path) -> Landed:
    files = sorted(tarn.data_files("tpch", "lineitem"), key=lambda file: file.stat().st_mtime_ns)
    return Landed(tarn, shutil.copytree(tarn.warehouse, scratch / "backup"), files)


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


class Trial:
    """Tarn, the plain copy and the peers, each on the same files."""

    def __init__(self, title: str, tarn: Tarn, scratch: Path, runs: int, with_spark: bool = False):
        progress(title)
        landed = keep(tarn, scratch)
        self.tarn, self.processes = compactors.with_tarn(landed, runs, scratch / "tarn")
        landed.restore()
        self.copy = compactors.with_plain_copy(landed, runs, scratch / "copy")
        self.duckdb = compactors.with_duckdb(landed, runs, scratch / "duckdb")
        self.peers = [self.duckdb, compactors.with_delta_rs(landed, runs, scratch / "delta")]
        self.speed_up = min(peer.best for peer in self.peers) / self.tarn.best
        queries = {"Full scan": FULL_SCAN} | {name: tpch.queries()[name] for name in ("Q1", "Q6")}
        self.scans = {
            name: scan_times(query, [self.tarn, self.duckdb], runs * SCANS_PER_RUN)
            for name, query in queries.items()
        }
        if with_spark:
            self.peers.append(compactors.with_spark(landed, runs))
        harness.print_heading(f"{title}, zstd level {harness.ZSTD_LEVEL}, {runs} runs")
        print_outcomes([self.tarn, *self.peers], self.copy)
        print_methods(self.processes[-1])

    def judge(self, verdict: Verdict, rows: object, scan_limit: float) -> None:
        outputs = (self.tarn, *self.peers)
        wrong = [each.engine for each in outputs if tpch.fingerprint(each.files) != rows]
        verdict.expect("every output has the source's rows", not wrong, ", ".join(wrong))
        peak = max(process.peak_bytes for process in self.processes)
        verdict.at_most("peak memory in MiB", peak / MIB, 1024)
        verdict.at_most("size relative to DuckDB's output", self.tarn.size / self.duckdb.size, 1.10)
        for name, (ours, theirs) in self.scans.items():
            verdict.at_most(f"{name} time relative to DuckDB's output", ours / theirs, scan_limit)
        verdict.at_least("mean rows in a row group", mean_row_group_rows(self.tarn.files), 100_000)


def main() -> int:
    parser = harness.option_parser(__doc__, runs=3)
    parser.add_argument("--only", choices=["large", "foreign", "commits"])
    options = parser.parse_args()
    # Scaling the number of files keeps each one's size, which decides how Tarn compacts it.
    small, large = (
        tpch.lineitem_parts(options.scale, max(2, round(count * options.scale)))
        for count in (COMMITS, LARGE_FILES)
    )
    rows = tpch.fingerprint([tpch.tables(options.scale)["lineitem"]])
    title = f"TPC-H SF{options.scale:g} lineitem in"
    verdict = Verdict()
    if options.only in (None, "large"):
        with harness.scratch_folder() as scratch:
            name = f"{title} {len(large)} files with large row groups"
            trial = Trial(name, load(large, scratch), scratch, options.runs)
            trial.judge(verdict, rows, 1.15)
            verdict.at_most("time relative to a plain copy", trial.tarn.best / trial.copy.best, 2)
    if options.only in (None, "foreign"):
        with harness.scratch_folder() as scratch:
            name = f"{title} {len(small):,} files of another writer"
            trial = Trial(name, write_with_pyarrow(small, scratch), scratch, options.runs)
            trial.judge(verdict, rows, 1.3)
            verdict.at_least("speed-up over the fastest engine", trial.speed_up, 1.5)
    # Last, because the JVM outlives its session and would disturb the others.
    if options.only in (None, "commits"):
        with harness.scratch_folder() as scratch:
            name = f"{title} {len(small):,} commits"
            trial = Trial(name, load(small, scratch), scratch, options.runs, with_spark=True)
            trial.judge(verdict, rows, 1.15)
            verdict.at_least("speed-up over DuckDB and delta-rs", trial.speed_up, 4)
            verdict.at_least("speed-up over Spark", trial.peers[-1].best / trial.tarn.best, 10)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
