"""The server's peak memory while a 2 GiB CSV file is uploaded and processed."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import requests

from bench import harness, usage
from bench.harness import MIB, Verdict, progress

SIZE = 2 * 2**30
BLOCK_ROWS = 10_000


def csv_blocks(count: int) -> Iterator[bytes]:
    """Each block has about 1 MiB, and rows that compress as badly as real ones."""
    rng = random.Random(1)
    yield b"id,at,amount,note\n"
    for first in range(0, count * BLOCK_ROWS, BLOCK_ROWS):
        yield "".join(
            f"{n},2025-03-{n % 28 + 1:02}T10:00:00Z,{n % 9973}.25,{rng.getrandbits(280):070x}\n"
            for n in range(first, first + BLOCK_ROWS)
        ).encode()


def main() -> int:
    options = harness.option_parser(__doc__).parse_args()
    blocks = round(SIZE * options.scale / MIB)
    rows = blocks * BLOCK_ROWS
    types = {"id": "bigint", "at": "timestamptz", "amount": "decimal(9,2)", "note": "string"}
    dataset: dict[str, Any] = {
        "Name": "db.t",
        "Columns": [{"Name": name, "Type": kind} for name, kind in types.items()],
        "Partitions": [{"ColumnName": "at", "Transformation": "Day"}],
    }
    serve = [os.environ["TARN"], "serve", "--json", "--no-auth", "--listen", "127.0.0.1:0"]
    with (
        harness.scratch_folder() as scratch,
        requests.Session() as http,
        subprocess.Popen(
            [*serve, "--warehouse", scratch / "warehouse"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as server,
    ):
        try:
            assert server.stdout is not None
            api = json.loads(server.stdout.readline())["url"] + "/api/v1"
            http.trust_env = False
            http.post(f"{api}/datasets", json=dataset).raise_for_status()
            files = f"{api}/datasets/db.t/files"
            progress("uploading")
            file = http.post(f"{files}?name=large.csv", data=csv_blocks(blocks)).json()
            uploaded = usage.peak_mib(server.pid)
            progress("processing")
            start = time.perf_counter()
            http.post(f"{files}/process", json={"FileIds": [file["Id"]]}).raise_for_status()
            seconds, processed = time.perf_counter() - start, usage.peak_mib(server.pid)
            query = {"Sql": "SELECT count(*), sum(id)::bigint FROM db.t"}
            totals = http.post(f"{api}/sql", json=query).json()["Rows"]
        finally:
            server.kill()
    harness.print_heading(f"{file['Size'] / 2**30:.2f} GiB of CSV, {rows:,} rows in 28 partitions")
    harness.print_table(
        ["Server", "Peak after the upload, MiB", "After processing, MiB", "Processing, s"],
        [["Tarn", f"{uploaded:.0f}", f"{processed:.0f}", f"{seconds:.0f}"]],
    )
    verdict = Verdict()
    verdict.expect("the file has its full size", file["Size"] >= SIZE * options.scale)
    verdict.expect("the table has every row once", totals == [[rows, rows * (rows - 1) // 2]])
    verdict.at_most("peak memory in MiB", processed, 300)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
