"""Puts two writers' steps in a chosen order, from outside the executable."""

import csv
import sqlite3
import threading
import time
from contextlib import closing

from harness.tarn import TIMEOUT

MARKER = "end_of_result"


def wait_until(condition, process):
    """Polls while `process` runs."""
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert process.poll() is None, f"ended early: {process.communicate()}"
        assert time.monotonic() < deadline, "still waiting"
        time.sleep(0.005)


def stored_files(tarn):
    """Every file of every table."""
    return {path for path in tarn.warehouse.glob("*/**/*") if path.is_file()}


class Session:
    """One `tarn sql` process that stays open between statements, as a transaction needs."""

    def __init__(self, tarn):
        self.process = tarn.popen("sql", "--csv")
        self.watchdog = threading.Timer(TIMEOUT, self.process.kill)

    def __enter__(self):
        self.watchdog.start()
        return self

    def __exit__(self, *_):
        self.watchdog.cancel()
        self.process.kill()
        self.process.__exit__(None, None, None)

    def run(self, statements):
        """The first field of each line that the statements print, without the first header."""
        self.process.stdin.write(f"{statements};\nSELECT 1 AS {MARKER};\n")
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != f"{MARKER}\n":
            assert line, f"{statements}\n{self.process.stderr.read()}"
            lines.append(line)
        self.process.stdout.readline()
        return [fields[0] for fields in csv.reader(lines) if fields][1:]

    def fails(self, statements):
        """The message of statements that have to fail, which ends the process."""
        _, stderr = self.process.communicate(f"{statements};\n")
        assert self.process.returncode == 1, stderr
        return stderr


def open_catalog(tarn):
    return closing(sqlite3.connect(tarn.warehouse / "catalog.db", isolation_level=None))


def overtake(tarn, statement, rival):
    """Runs `statement` on db.t so that `rival()` commits between its planning and its commit.

    The rival's commits are made first and hidden by moving the table's pointer back. The pointer
    moves forward again, under the catalog's write lock, once the statement has written a file.
    """
    where = "WHERE table_namespace = 'db' AND table_name = 't'"
    read = f"SELECT metadata_location FROM iceberg_tables {where}"
    move = f"UPDATE iceberg_tables SET metadata_location = ? {where}"
    with open_catalog(tarn) as catalog:
        (before,) = catalog.execute(read).fetchall()
        rival()
        (after,) = catalog.execute(read).fetchall()
        catalog.execute(move, before)
        catalog.execute("BEGIN IMMEDIATE")
        catalog.execute(move, after)
        files = stored_files(tarn)
        with tarn.popen("sql", statement) as process:
            try:
                wait_until(lambda: stored_files(tarn) - files, process)
                catalog.execute("COMMIT")
                _, stderr = process.communicate(timeout=TIMEOUT)
            finally:
                process.kill()
    assert process.returncode == 0, stderr
