"""Lands another writer's commit between a command's planning and its commit."""

import subprocess
import time

from harness import metadata
from harness.tarn import TIMEOUT


def move_pointer(catalog, table, metadata_file):
    catalog.execute(
        "UPDATE iceberg_tables"
        " SET previous_metadata_location = metadata_location, metadata_location = ?"
        " WHERE table_namespace = ? AND table_name = ?",
        (str(metadata_file), *table.rsplit(".", 1)),
    )


def run_overtaken(tarn, table, rival_metadata, *args):
    """Runs `tarn args…`, and moves `table` to `rival_metadata` once it has begun to write.

    Holding the catalog's write lock until then makes sure that the rival wins.
    """
    folder = metadata.location(tarn, table).parents[1]
    before = set(folder.rglob("*.parquet*"))
    with metadata.connect(tarn) as catalog:
        catalog.execute("BEGIN IMMEDIATE")
        with tarn.popen(*args) as process:
            try:
                deadline = time.monotonic() + TIMEOUT
                while set(folder.rglob("*.parquet*")) <= before:
                    assert process.poll() is None, process.stderr.read()
                    assert time.monotonic() < deadline
                    time.sleep(0.005)
                move_pointer(catalog, table, rival_metadata)
                catalog.execute("COMMIT")
                stdout, stderr = process.communicate(timeout=TIMEOUT)
            finally:
                process.kill()
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)
