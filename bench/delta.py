"""Opens a Delta table of 10,000 commits and 100,000 files, with Tarn and with delta-rs.

Tarn is timed as a whole process. delta-rs is timed inside this one, so it is spared Python's start
and its import. Only the log exists, since neither opens a data file.
"""

import json
import random
import re
import shutil
import statistics
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

from bench import harness
from bench.harness import MIB, Process, Tarn, Verdict, progress, timed

COMMITS = 10_000
FILES_PER_COMMIT = 10
COMMITS_AFTER_CHECKPOINT = 5
IDS_PER_FILE = 100_000
START = datetime(2025, 1, 1, tzinfo=UTC)
COLUMNS = {
    "id": "long",
    "at": "timestamp",
    "customer": "string",
    "kind": "string",
    "quantity": "integer",
    "price": "double",
    "note": "string",
    "day": "date",
}
LISTING = """SELECT count(file_path) AS files, sum(file_size_in_bytes)::bigint AS bytes,
    sum(record_count)::bigint AS records,
    sum(list_sum(map_values(null_value_counts)))::bigint AS nulls FROM {table}.files"""


@dataclass(frozen=True)
class File:
    path: str
    day: str
    size: int
    stats: dict[str, Any]


@dataclass
class Race:
    """One task on one table. `wrong` names the engines that gave a wrong answer."""

    title: str
    tarn: list[Process] = field(default_factory=list)
    delta_rs: list[float] = field(default_factory=list)
    wrong: set[str] = field(default_factory=set)

    @property
    def ratio(self) -> float:
        return min(process.seconds for process in self.tarn) / min(self.delta_rs)


def new_file(number: int, time: datetime, rng: random.Random) -> File:
    def bounds(row: int, *values: object) -> dict[str, object]:
        at = (time + timedelta(milliseconds=row)).isoformat(timespec="milliseconds")
        first = (number * IDS_PER_FILE + row, at.replace("+00:00", "Z"))
        return dict(zip(COLUMNS, (*first, *values), strict=False))

    records = rng.randrange(IDS_PER_FILE // 2, IDS_PER_FILE)
    low, high = sorted(rng.randbytes(8).hex() for _ in range(2))
    stats = {
        "numRecords": records,
        "minValues": bounds(0, low, "cancel", 1, rng.randrange(100) / 100, f"about {high}"),
        "maxValues": bounds(records - 1, high, "view", 50, rng.randrange(10**6) / 100, f"to {low}"),
        "nullCount": dict.fromkeys(list(COLUMNS)[:-1], 0) | {"note": rng.randrange(1000)},
    }
    name = f"part-00000-{uuid.UUID(int=rng.getrandbits(128), version=4)}-c000.zstd.parquet"
    return File(f"day={time.date()}/{name}", str(time.date()), records * 40, stats)


def definition() -> list[dict[str, Any]]:
    fields = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in COLUMNS.items()]
    metadata = {
        "id": str(uuid.uuid4()),
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": ["day"],
        "configuration": {},
    }
    return [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": metadata}]


def write_log(folder: Path, commits: int) -> list[File]:
    """Returns the live files. Every tenth commit also replaces some earlier ones."""
    compact = json.JSONEncoder(separators=(",", ":")).encode
    (log := folder / "_delta_log").mkdir(parents=True)
    rng = random.Random(1)
    live: list[File] = []
    for commit in range(commits):
        time = START + timedelta(minutes=30 * commit)
        millis = int(time.timestamp() * 1000)
        count = FILES_PER_COMMIT if commit % 10 == 9 else 0
        removed = [live.pop(rng.randrange(len(live))) for _ in range(count)]
        first = commit * 2 * FILES_PER_COMMIT
        added = [new_file(first + n, time, rng) for n in range(FILES_PER_COMMIT + count)]
        live += added
        info = {"timestamp": millis, "operation": "MERGE" if removed else "WRITE"}
        actions = [{"commitInfo": info}, *(definition() if commit == 0 else [])]
        for kind, files in (("remove", removed), ("add", added)):
            for file in files:
                action = {"path": file.path, "partitionValues": {"day": file.day}}
                more = (
                    {"modificationTime": millis, "stats": compact(file.stats)}
                    if kind == "add"
                    else {"deletionTimestamp": millis, "extendedFileMetadata": True}
                )
                actions.append({kind: {**action, "size": file.size, "dataChange": True, **more}})
        (log / f"{commit:020}.json").write_text("".join(f"{compact(a)}\n" for a in actions))
    return live


def totals(files: list[File]) -> dict[str, int]:
    return {
        "files": len(files),
        "bytes": sum(file.size for file in files),
        "records": sum(file.stats["numRecords"] for file in files),
        "nulls": sum(file.stats["nullCount"]["note"] for file in files),
    }


def time_and_keep[T](work: Callable[[], T]) -> tuple[float, T]:
    results = []
    return timed(lambda: results.append(work())), results[0]


def list_files(race: Race, tarn: Tarn, table: str, folder: Path, live: list[File]) -> None:
    race.tarn.append(process := tarn.sql(LISTING.format(table=table)))
    if process.json() != [totals(live)]:
        race.wrong.add("Tarn")

    seconds, actions = time_and_keep(lambda: DeltaTable(folder).get_add_actions(flatten=True))
    race.delta_rs.append(seconds)
    rows = pa.table(actions)
    sums = (pc.sum(rows[name]).as_py() for name in ("size_bytes", "num_records", "null_count.note"))
    if [len(rows), *sums] != list(totals(live).values()):
        race.wrong.add("delta-rs")


def skip_files(race: Race, tarn: Tarn, table: str, folder: Path, live: list[File]) -> None:
    """Finds, by their statistics, the files that hold the highest 1% of the ids."""
    kept = live[-len(live) // 100 :]
    condition = f"id >= {kept[0].stats['minValues']['id']}"
    race.tarn.append(process := tarn.sql(f"EXPLAIN FROM {table} WHERE {condition}"))
    if re.findall(r"Files: (\d+) of (\d+)", process.output) != [(f"{len(kept)}", f"{len(live)}")]:
        race.wrong.add("Tarn")

    seconds, uris = time_and_keep(
        lambda: DeltaTable(folder).file_uris(file_pruning_predicate=condition)
    )
    race.delta_rs.append(seconds)
    if sorted(uris) != sorted(str(folder / file.path) for file in kept):
        race.wrong.add("delta-rs")


def print_races(races: list[Race]) -> None:
    peer = f"delta-rs {version('deltalake')}"
    rows = []
    for race in races:
        times = [process.seconds for process in race.tarn], race.delta_rs
        shown = (f"{min(each):.2f} ({statistics.median(each):.2f})" for each in times)
        peak = max(process.peak_bytes for process in race.tarn) / MIB
        rows.append([race.title, *shown, f"{race.ratio:.2f}", f"{peak:,.0f}"])
    harness.print_table(["Task", "Tarn, s", f"{peer}, s", "Ratio", "Tarn's peak, MiB"], rows)


def main() -> int:
    options = harness.option_parser(__doc__, runs=3).parse_args()
    commits = max(20, round(COMMITS * options.scale))
    races = []
    with harness.scratch_folder() as scratch:
        progress(f"writing a log of {commits:,} commits")
        live = write_log(scratch / "json", commits)
        shutil.copytree(scratch / "json", scratch / "checkpoint")
        # The peer writes it, so that its layout cannot favour Tarn.
        DeltaTable(
            scratch / "checkpoint", commits - 1 - COMMITS_AFTER_CHECKPOINT
        ).create_checkpoint()

        tarn = Tarn(scratch / "warehouse")
        for name, source in (("checkpoint", "a checkpoint"), ("json", "JSON alone")):
            tarn.run("register", f"db.{name}", scratch / name)
            for title, task in (("List all files", list_files), ("Skip by a filter", skip_files)):
                races.append(race := Race(f"{title}, from {source}"))
                progress(race.title)
                for _ in range(options.runs):
                    task(race, tarn, f"db.{name}", scratch / name, live)

    harness.print_heading(
        f"A Delta table of {commits:,} commits and {len(live):,} files, "
        f"best (and median) of {options.runs} runs"
    )
    print_races(races)
    verdict = Verdict()
    wrong = [f"{engine} in '{race.title}'" for race in races for engine in sorted(race.wrong)]
    verdict.expect("every answer agrees with the log", not wrong, ", ".join(wrong))
    for race in races:
        verdict.at_most(f"{race.title}: time relative to delta-rs", race.ratio, 1)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
