"""How long the console's requests take with 2,000 tables, and with a table of 100,000 files."""

import os
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import requests

from bench import harness
from bench.catalog import Server
from bench.harness import Tarn, Verdict, progress

TABLES = 2000
FILES = 100_000
TABLE = "CREATE TABLE db.t{n} AS SELECT range AS id FROM range(100);"
LARGE = "datasets/old.large"
PAGES = (
    "overview?limit=50",
    "overview?search=t19&sort=bytes&limit=50",
    f"{LARGE}/layout",
    f"{LARGE}/partitions?limit=500",
    f"{LARGE}/data-files?offset=50000&limit=50",
)
REPORTS = (f"{LARGE}/health", f"{LARGE}/tiers")


def write_files(folder: Path, count: int) -> None:
    for first in range(0, count, 100):
        model = folder / f"part={first // 100}" / "0.parquet"
        model.parent.mkdir(parents=True)
        pq.write_table(pa.table({"id": [first]}), model)
        for n in range(1, 100):
            os.link(model, model.with_stem(str(n)))


def main() -> int:
    options = harness.option_parser(__doc__).parse_args()
    tables, files = round(TABLES * options.scale), round(FILES * options.scale)
    with harness.scratch_folder() as scratch, requests.Session() as http:
        tarn = Tarn(scratch / "warehouse")
        progress(f"creating {tables} tables, and one of {files} files")
        tarn.sql("CREATE DATABASE db;" + "".join(TABLE.format(n=n) for n in range(tables)))
        write_files(scratch / "old", files)
        tarn.run("migrate", "adopt", "old.large", scratch / "old")
        serve = [os.environ["TARN"], "serve", "--json", "--no-maintenance"]
        command = [*serve, "--listen", "127.0.0.1:0", "--warehouse", str(tarn.warehouse)]
        server = Server("Tarn", command, tarn.warehouse, "/iceberg/v1")
        server.start()
        http.trust_env = False

        def get(path: str) -> requests.Response:
            reply = http.get(
                f"http://127.0.0.1:{server.port}/api/v1/{path}", headers=server.headers
            )
            reply.raise_for_status()
            return reply

        try:
            start = time.perf_counter()
            while (overview := get("overview").json())["Pending"]:
                pass
            survey = time.perf_counter() - start
            times = {
                path: [harness.timed(partial(get, path)) for _ in range(6)]
                for path in PAGES + REPORTS
            }
        finally:
            server.kill()
    harness.print_heading(f"{tables + 1} tables, all known {survey:.1f} s after the first request")
    later = {path: statistics.median(seconds[1:]) for path, seconds in times.items()}
    harness.print_table(
        ["Request", "First, ms", "Later, ms"],
        [[path, f"{times[path][0] * 1000:.0f}", f"{later[path] * 1000:.0f}"] for path in times],
    )
    verdict = Verdict()
    verdict.expect("every file is counted", overview["Totals"]["DataFiles"] == tables + files)
    verdict.at_most("seconds for a page", max(later[path] for path in PAGES), 0.2)
    verdict.at_most("seconds for any request", max(map(max, times.values())), 3)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
