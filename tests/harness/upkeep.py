"""What the tests of maintenance share: old files, large files, and the rows of all snapshots."""

import os
import time
from pathlib import Path

import pytest
from pyiceberg.exceptions import CommitFailedException

from harness import metadata
from harness.rows import tuples

DAY = 86_400
EVERYTHING = ("--retain", "0s", "--force")


def age(paths, days):
    """Makes files look as if they were written, and last read, so long ago."""
    then = time.time() - days * DAY
    for path in paths:
        os.utime(path, (then, then))


def folder(tarn, table="db.t"):
    return metadata.location(tarn, table).parents[1]


def data_paths(tarn, table="db.t"):
    """Oldest first."""
    entries = sorted(metadata.entries(tarn, table), key=lambda entry: entry["sequence_number"])
    return [Path(e["data_file"]["file_path"]) for e in entries if not e["data_file"].get("content")]


def large_rows(first, count=10_000):
    """A query for (id, text) that fills a file of over 128 KiB, and so one that has a tier."""
    return f"SELECT range AS id, md5(range::VARCHAR) AS text FROM range({first}, {first + count})"


def history(tarn, table="db.t", select="*"):
    """The rows of every retained snapshot."""
    space, name = table.split(".")
    ids = tarn.column(f'SELECT snapshot_id FROM {space}."{name}$snapshots"')
    results = tarn.arrows([f"SELECT {select} FROM {table} VERSION AS OF {i}" for i in ids])
    return {i: sorted(tuples(rows), key=repr) for i, rows in zip(ids, results, strict=True)}


def assert_history_kept(tarn, before, table="db.t", select="*"):
    """Every snapshot that is still there has the rows that it had, and all its files."""
    after = history(tarn, table, select)
    assert {i: after[i] for i in after if i in before} == {
        i: before[i] for i in after if i in before
    }
    assert tarn.json("check", table)["faults"] == []
    return after


def set_optimizer(tarn, kind, table="db.t", **fields):
    pairs = (f"{name}={value}" for name, value in fields.items())
    return tarn.json("optimizer", "set", table, "--type", kind, *pairs)


def run_optimizer(tarn, kind, table="db.t"):
    return tarn.json("optimizer", "run", table, "--type", kind)


def append_with_retries(table, rows, refusals=CommitFailedException):
    for _ in range(20):
        try:
            return table.refresh().append(rows)
        except refusals:
            continue
    pytest.fail("the append never got through")
