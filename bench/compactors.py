"""Each way of turning the landed files into large ones, with the same codec, level and target.

Every run starts from the same files, and setting it up is not timed.
"""

import os
import shutil
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path

import deltalake
from pyspark.sql import SparkSession

from bench import tpch
from bench.harness import CORES, MIB, ZSTD_LEVEL, Process, Tarn, timed

TARGET_FILE_BYTES = 512 * MIB


@dataclass
class Outcome:
    """The time of every run, and the files that the last one wrote."""

    engine: str
    seconds: list[float] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    @property
    def best(self) -> float:
        return min(self.seconds)

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


@dataclass(frozen=True)
class Landed:
    """The table tpch.lineitem as its small commits left it."""

    tarn: Tarn
    backup: Path
    # In the order of their commits.
    files: list[Path]

    def restore(self) -> None:
        """Metadata holds absolute paths, so every run has to use the same folder."""
        shutil.rmtree(self.tarn.warehouse)
        shutil.copytree(self.backup, self.tarn.warehouse)
        # Otherwise the next engine to sync a file pays for this copy.
        os.sync()


def empty_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()


def with_tarn(landed: Landed, runs: int, out: Path) -> tuple[Outcome, list[Process]]:
    processes = []
    for _ in range(runs):
        landed.restore()
        processes.append(landed.tarn.run("optimize", "tpch.lineitem", "--json"))
    empty_folder(out)
    files = [Path(shutil.copy(file, out)) for file in landed.tarn.data_files("tpch", "lineitem")]
    return Outcome("Tarn `optimize`", [process.seconds for process in processes], files), processes


def with_duckdb(landed: Landed, runs: int, out: Path) -> Outcome:
    outcome = Outcome(f"DuckDB {version('duckdb')} `COPY`", files=[out / "lineitem.parquet"])
    options = f"COMPRESSION zstd, COMPRESSION_LEVEL {ZSTD_LEVEL}"
    for _ in range(runs):
        empty_folder(out)
        with tpch.connect({"lineitem": landed.files}) as connection:
            copy = f"COPY (FROM lineitem) TO '{outcome.files[0]}' ({options})"
            outcome.seconds.append(timed(partial(connection.execute, copy)))
    return outcome


def with_delta_rs(landed: Landed, runs: int, out: Path) -> Outcome:
    outcome = Outcome(f"delta-rs {version('deltalake')} `optimize`")
    writer = deltalake.WriterProperties(compression="ZSTD", compression_level=ZSTD_LEVEL)

    def compact() -> None:
        deltalake.DeltaTable(out).optimize.compact(
            target_size=TARGET_FILE_BYTES, max_concurrent_tasks=CORES, writer_properties=writer
        )

    for _ in range(runs):
        empty_folder(out)
        for number, file in enumerate(landed.files):
            os.link(file, out / f"{number:06}.parquet")
        deltalake.convert_to_deltalake(out)
        outcome.seconds.append(timed(compact))
    outcome.files = [Path(uri) for uri in deltalake.DeltaTable(out).file_uris()]
    return outcome


def start_spark(warehouse: Path) -> SparkSession:
    catalog = "spark.sql.catalog.tarn"
    settings: dict[str, bool | float | int | str | None] = {
        "spark.master": f"local[{CORES}]",
        "spark.driver.memory": "4g",
        "spark.driver.extraClassPath": f"{os.environ['TARN_JARS']}/*",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.warehouse.dir": str(warehouse.with_name("spark")),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        catalog: "org.apache.iceberg.spark.SparkCatalog",
        f"{catalog}.type": "jdbc",
        f"{catalog}.uri": f"jdbc:sqlite:{warehouse / 'catalog.db'}",
        f"{catalog}.jdbc.schema-version": "V1",
        f"{catalog}.warehouse": str(warehouse),
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def with_spark(landed: Landed, runs: int) -> Outcome:
    """Spark compacts Tarn's own table, whose properties set the codec and level."""
    outcome = Outcome(f"Spark {version('pyspark')} `rewrite_data_files`")
    with start_spark(landed.tarn.warehouse) as spark:
        start = spark.sql("SELECT snapshot_id FROM tarn.tpch.lineitem.refs").collect()[0][0]
        rewrite = f"""CALL tarn.system.rewrite_data_files(table => 'tpch.lineitem',
            options => map('target-file-size-bytes', '{TARGET_FILE_BYTES}'))"""
        spark.sql(rewrite).collect()  # Warms the JVM.
        for _ in range(runs):
            spark.sql(f"CALL tarn.system.rollback_to_snapshot('tpch.lineitem', {start})").collect()
            outcome.seconds.append(timed(lambda: spark.sql(rewrite).collect()))
        rows = spark.sql("SELECT file_path FROM tarn.tpch.lineitem.files").collect()
    outcome.files = [Path(row[0].removeprefix("file:")) for row in rows]
    return outcome


def with_plain_copy(landed: Landed, runs: int, out: Path) -> Outcome:
    """The floor: the same bytes, joined into one synced file that is not valid Parquet."""
    outcome = Outcome("Plain copy", files=[out / "bytes"])

    def copy() -> None:
        with outcome.files[0].open("wb") as target:
            for file in landed.files:
                target.write(file.read_bytes())
            target.flush()
            os.fsync(target.fileno())

    for _ in range(runs):
        empty_folder(out)
        outcome.seconds.append(timed(copy))
    return outcome
