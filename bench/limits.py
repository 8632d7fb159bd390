"""10,000 partitions and 2,000 columns, under --memory 1GB with 1,024 file descriptors."""

import resource
import sys
from dataclasses import dataclass

from bench import harness, tpch
from bench.harness import MIB, Process, Tarn, Verdict, progress

PARTITIONS = 10_000
COLUMNS = 2_000
FILE_DESCRIPTORS = 1024


@dataclass(frozen=True)
class Case:
    """A table that is filled from `source` twice, compacted, and read in full."""

    title: str
    table: str
    definition: str
    source: str
    files_when_compacted: int | None = None


def many_partitions(scale: float) -> Case:
    """Neighbouring rows go to different partitions, so all are open for the whole insert."""
    partitions = max(1, round(PARTITIONS * scale))
    return Case(
        title=f"{partitions:,} partitions",
        table="partitioned",
        definition="(id bigint, k int, note string) PARTITIONED BY (k)",
        source=f"""SELECT i AS id, (i % {partitions})::int AS k, md5(i::varchar) AS note
            FROM range({partitions * 1000}) AS r(i)""",
        files_when_compacted=partitions,
    )


def many_columns(scale: float) -> Case:
    """At scale 1 each insert holds more than the memory limit."""
    kinds = [
        ("bigint", "i * {n}"),
        ("double", "i / ({n} + 1)"),
        ("string", "'v' || ((i + {n}) % 1000)"),
        ("date", "DATE '2000-01-01' + ((i + {n}) % 9000)::int"),
    ]
    columns = [(n, *kinds[n % len(kinds)]) for n in range(COLUMNS)]
    values = ", ".join(f"{value.format(n=n)} AS c{n}" for n, _, value in columns)
    return Case(
        title=f"{COLUMNS:,} columns",
        table="wide",
        definition=f"({', '.join(f'c{n} {kind}' for n, kind, _ in columns)})",
        source=f"SELECT {values} FROM range({round(100_000 * scale)}) AS r(i)",
    )


def fingerprint(relation: str) -> str:
    return f"SELECT count(*) AS n, sum(hash(*COLUMNS(*)))::varchar AS hash FROM {relation}"


def run_case(tarn: Tarn, case: Case, checks: dict[str, bool]) -> dict[str, Process]:
    table = f"limits.{case.table}"
    tarn.sql(f"CREATE DATABASE IF NOT EXISTS limits; CREATE TABLE {table} {case.definition}")
    steps = {}
    for step, statement in {
        "insert": f"INSERT INTO {table} {case.source}",
        "second insert": f"INSERT INTO {table} {case.source}",
        "read": fingerprint(table),
        "optimize": f"OPTIMIZE {table}",
        "read after optimize": fingerprint(table),
    }.items():
        progress(f"{case.title}: {step}")
        steps[step] = tarn.sql(statement)

    with tpch.connect({}) as connection:
        [(rows, digest)] = connection.execute(fingerprint(f"({case.source})")).fetchall()
    expected = [{"n": 2 * rows, "hash": str(2 * int(digest))}]
    answers = (steps[step].json() for step in ("read", "read after optimize"))
    checks[f"{case.title}: the rows equal DuckDB's"] = all(a == expected for a in answers)
    if case.files_when_compacted is not None:
        files = len(tarn.data_files("limits", case.table))
        checks[f"{case.title}: one file each after optimize"] = files == case.files_when_compacted
    return {f"{case.title}: {step}": process for step, process in steps.items()}


def main() -> int:
    options = harness.option_parser(__doc__).parse_args()
    # The hard limit too, so that tarn cannot raise its own.
    resource.setrlimit(resource.RLIMIT_NOFILE, (FILE_DESCRIPTORS, FILE_DESCRIPTORS))
    steps: dict[str, Process] = {}
    checks: dict[str, bool] = {}
    with harness.scratch_folder() as scratch:
        tarn = Tarn(scratch / "warehouse", ("--memory", "1GB"))
        for case in (many_partitions(options.scale), many_columns(options.scale)):
            steps |= run_case(tarn, case, checks)

    harness.print_heading(
        f"--memory 1GB, {FILE_DESCRIPTORS:,} file descriptors, scale {options.scale:g}"
    )
    harness.print_table(
        ["Step", "Seconds", "Peak memory, MiB"],
        [[step, f"{p.seconds:.1f}", f"{p.peak_bytes / MIB:,.0f}"] for step, p in steps.items()],
    )
    verdict = Verdict()
    for target, held in checks.items():
        verdict.expect(target, held)
    verdict.at_most("peak memory in MiB", max(p.peak_bytes for p in steps.values()) / MIB, 1024)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
