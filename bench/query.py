"""The 22 TPC-H queries on Tarn's tables, against DuckDB on the same Parquet files."""

import math
import re
import statistics
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from bench import harness, tpch
from bench.harness import Tarn, Verdict, progress, timed

# Lets one process report when each of its queries ended.
CLOCK = "SELECT 'clock ' || epoch_us(current_timestamp) AS clock;"


@dataclass(frozen=True)
class Run:
    """The total includes starting the engine and opening the tables."""

    total: float
    by_query: list[float]


def statements(answers: Path) -> list[str]:
    answers.mkdir(exist_ok=True)
    return [
        f"COPY ({query}) TO '{answers / name}.parquet';" for name, query in tpch.queries().items()
    ]


def run_tarn(tarn: Tarn, answers: Path) -> Run:
    script = ["USE tpch;", CLOCK, *(f"{query}\n{CLOCK}" for query in statements(answers))]
    process = tarn.run("sql", "--csv", stdin="\n".join(script))
    clock = [int(micros) / 1e6 for micros in re.findall(r"clock (\d+)", process.output)]
    return Run(process.seconds, [end - start for start, end in pairwise(clock)])


def run_duckdb(files: Mapping[str, list[Path]], answers: Path) -> Run:
    script = statements(answers)
    by_query = []

    def work() -> None:
        with tpch.connect(files) as connection:
            for query in script:
                by_query.append(timed(partial(connection.execute, query)))

    return Run(timed(work), by_query)


def same_answer(left: Path, right: Path) -> bool:
    def same_value(a: object, b: object) -> bool:
        # Floating-point sums depend on the order in which threads finish.
        if isinstance(a, float) and isinstance(b, float):
            return math.isclose(a, b, rel_tol=1e-12)
        return a == b

    ours, theirs = pq.read_table(left), pq.read_table(right)
    return (ours.schema, len(ours)) == (theirs.schema, len(theirs)) and all(
        all(map(same_value, a.to_pylist(), b.to_pylist()))
        for a, b in zip(ours.columns, theirs.columns, strict=True)
    )


def count_without_data_files(tarn: Tarn, files: list[Path]) -> int:
    """Removes the table's data files first, so a count that opens one fails."""
    for file in files:
        file.unlink()
    return int(tarn.sql("SELECT count(*) AS n FROM tpch.lineitem").json()[0]["n"])


def print_times(ours: list[Run], theirs: list[Run]) -> None:
    def row(label: str, tarn: float, other: float) -> list[str]:
        return [label, f"{tarn:.3f}", f"{other:.3f}", f"{tarn / other:.2f}"]

    rows = [
        row(name, *(min(run.by_query[index] for run in runs) for runs in (ours, theirs)))
        for index, name in enumerate(tpch.queries())
    ]
    totals = [[run.total for run in runs] for runs in (ours, theirs)]
    rows.append(row("Whole run, best", *map(min, totals)))
    rows.append(row("Whole run, median", *map(statistics.median, totals)))
    harness.print_table(["Query", "Tarn, s", f"DuckDB {duckdb.__version__}, s", "Ratio"], rows)


def main() -> int:
    options = harness.option_parser(__doc__, runs=5).parse_args()
    sources = tpch.tables(options.scale)
    with harness.scratch_folder() as scratch:
        tarn = Tarn(scratch / "warehouse")
        progress("loading the tables")
        for table, source in sources.items():
            tarn.run("load", f"tpch.{table}", source, *harness.CODEC_OPTIONS)
        files = {table: tarn.data_files("tpch", table) for table in sources}

        # The expected answers come from the generator's files, so they check the load as well.
        run_duckdb({table: [source] for table, source in sources.items()}, scratch / "expected")
        ours, theirs, wrong = [], [], set[str]()
        for run in range(options.runs):
            progress(f"run {run + 1} of {options.runs}")
            ours.append(run_tarn(tarn, scratch / "tarn"))
            theirs.append(run_duckdb(files, scratch / "duckdb"))
            for expected in (scratch / "expected").iterdir():
                for engine in ("tarn", "duckdb"):
                    if not same_answer(scratch / engine / expected.name, expected):
                        wrong.add(f"{expected.stem} in {engine}")

        harness.print_heading(f"TPC-H SF{options.scale:g}, best of {options.runs} runs")
        print_times(ours, theirs)
        verdict = Verdict()
        verdict.expect("every answer equals DuckDB's", not wrong, ", ".join(sorted(wrong)))
        ratio = min(run.total for run in ours) / min(run.total for run in theirs)
        verdict.at_most("total time relative to DuckDB", ratio, 1.15)
        count = count_without_data_files(tarn, files["lineitem"])
        rows = pq.read_metadata(sources["lineitem"]).num_rows
        verdict.expect("count(*) is right with no data file to open", count == rows, f"{count:,}")
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
