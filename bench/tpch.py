"""TPC-H data, generated once for each scale, and the 22 queries."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from bench.harness import CACHE, CORES, progress, scratch_folder

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")
FINGERPRINT = "SELECT count(*), sum(hash(*COLUMNS(*))) FROM lineitem"


def _cached(name: str, generate: Callable[[Path], object]) -> Path:
    folder = CACHE / f"tpchgen-{version('tpchgen-cli')}-{name}"
    if not folder.exists():
        progress(f"generating {folder}")
        # An interrupted run must not leave a folder that looks complete.
        with scratch_folder() as scratch:
            partial = scratch / "data"
            partial.mkdir()
            generate(partial)
            partial.rename(folder)
    return folder


def tables(scale: float) -> dict[str, Path]:
    """One Parquet file for each table."""
    command = ["tpchgen-cli", f"--scale-factor={scale}", "--format=parquet", "--output-dir"]
    folder = _cached(f"sf{scale:g}", lambda out: subprocess.run([*command, out], check=True))
    return {table: folder / f"{table}.parquet" for table in TABLES}


def lineitem_parts(scale: float, parts: int) -> list[Path]:
    """The lineitem table, cut into consecutive runs of equal length."""

    def split(out: Path) -> None:
        rows = pq.read_table(tables(scale)["lineitem"])
        for part in range(parts):
            start, end = len(rows) * part // parts, len(rows) * (part + 1) // parts
            pq.write_table(rows.slice(start, end - start), out / f"{part:06}.parquet")

    return sorted(_cached(f"sf{scale:g}-lineitem-{parts}", split).iterdir())


def generated_parts(scale: float, parts: int) -> list[Path]:
    """The same in parts of about equal length, without holding it in memory."""
    command = ["tpchgen-cli", f"--scale-factor={scale}", "--format=parquet", "--tables=lineitem"]
    command += [f"--parts={parts}", "--output-dir"]
    name = f"sf{scale:g}-generated-{parts}"
    folder = _cached(name, lambda out: subprocess.run([*command, out], check=True))
    return sorted(folder.rglob("*.parquet"))


def fingerprint(lineitem: Sequence[Path]) -> object:
    """Equal for the same rows in any order."""
    with connect({"lineitem": lineitem}) as connection:
        return connection.execute(FINGERPRINT).fetchall()


def queries() -> dict[str, str]:
    """By name, Q1 to Q22."""
    text = Path(__file__).with_name("tpch_queries.sql").read_text()
    sections = (section.split("\n", 1) for section in text.split("\n-- Q")[1:])
    return {f"Q{title.split(':')[0]}": query.strip().rstrip(";") for title, query in sections}


def connect(views: Mapping[str, Sequence[Path]]) -> duckdb.DuckDBPyConnection:
    """A new DuckDB instance, with nothing cached, in which each name reads its Parquet files."""
    connection = duckdb.connect(config={"threads": CORES, "autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    for name, files in views.items():
        paths = [str(file) for file in files]
        connection.read_parquet(paths, hive_partitioning=False).create_view(name)
    return connection
