"""What the benchmarks share: options, a measured tarn process, and the verdict."""

import argparse
import contextlib
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyiceberg.catalog.sql import SqlCatalog

CACHE = Path(os.environ["TARN_CACHE"]) / "bench"
CORES = len(os.sched_getaffinity(0))
MIB = 2**20
ZSTD_LEVEL = 3
# Spelled out so that a change of Tarn's defaults cannot tilt a comparison.
CODEC_OPTIONS = (
    *("--property", "write.parquet.compression-codec=zstd"),
    *("--property", f"write.parquet.compression-level={ZSTD_LEVEL}"),
)


@dataclass(frozen=True)
class Process:
    """One finished tarn process, measured from its start to its exit."""

    seconds: float
    peak_bytes: int
    output: str

    def json(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Tarn:
    warehouse: Path
    options: tuple[str, ...] = ()

    def run(self, *arguments: str | Path, stdin: str = "") -> Process:
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
        tarn = [os.environ["TARN"], "--warehouse", str(self.warehouse), "--threads", str(CORES)]
        with tempfile.NamedTemporaryFile("r") as report:
            result = subprocess.run(
                [*launcher, report.name, *tarn, *self.options, *arguments],
                input=stdin,
                capture_output=True,
                text=True,
            )
            if result.returncode != 0:
                sys.exit(f"tarn {arguments[0]} exited with {result.returncode}:\n{result.stderr}")
            seconds, peak_bytes = report.read().split()
        return Process(float(seconds), int(peak_bytes), result.stdout)

    def sql(self, statements: str) -> Process:
        return self.run("sql", "--json", stdin=statements)

    def catalog(self) -> SqlCatalog:
        """PyIceberg's view of the warehouse."""
        uri = f"sqlite:///{self.warehouse}/catalog.db"
        return SqlCatalog("tarn", uri=uri, warehouse=str(self.warehouse))

    def data_files(self, namespace: str, table: str) -> list[Path]:
        """Sorted by name, which says nothing about the order of their rows."""
        rows = self.sql(f'SELECT file_path FROM {namespace}."{table}$files"').json()
        return sorted(Path(row["file_path"]) for row in rows)


class Verdict:
    """Prints each target with what was measured, and remembers whether all held."""

    def __init__(self) -> None:
        self.missed = 0

    def expect(self, target: str, held: bool, measured: str = "") -> None:
        self.missed += not held
        print(f"{'held  ' if held else 'MISSED'}  {target}{measured and ': '}{measured}")

    def at_most(self, target: str, value: float, limit: float) -> None:
        self.expect(f"{target} is at most {limit:,}", value <= limit, f"{value:,.2f}")

    def at_least(self, target: str, value: float, limit: float) -> None:
        self.expect(f"{target} is at least {limit:,}", value >= limit, f"{value:,.2f}")

    def exit_status(self) -> int:
        return int(self.missed > 0)


def option_parser(description: str | None, runs: int | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench NAME", description=description)
    parser.add_argument(
        "--scale", type=float, default=1.0, help="size of the data; the targets are set for 1"
    )
    if runs is not None:
        parser.add_argument("--runs", type=int, default=runs, help="timed runs of each engine")
    return parser


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Lies beside the cache because /tmp may be memory, where syncing a file costs nothing."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="run-", dir=CACHE) as folder:
        yield Path(folder)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def progress(message: str) -> None:
    print(f"… {message}", file=sys.stderr, flush=True)


def print_heading(title: str) -> None:
    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in cpuinfo if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(f"\n{title}\n{CORES} cores of {next(models, platform.machine())}, {memory:.0f} GiB\n")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, ready for docs/performance.md."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for label, *figures in (header, rule, *rows):
        cells = [label.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print()
