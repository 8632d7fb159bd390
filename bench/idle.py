"""What the scheduler costs while nothing happens to the tables that it watches."""

import os
import sys
import time

from bench import harness
from bench.catalog import Server
from bench.harness import Tarn, Verdict, progress

TABLES = 2000
SECONDS = 60
TABLE = "CREATE TABLE db.t{n} AS SELECT range AS id FROM range(100);"


def cores_used(server: Server, seconds: float) -> float:
    before = server.cpu_seconds()
    time.sleep(seconds)
    return (server.cpu_seconds() - before) / seconds


def main() -> int:
    options = harness.option_parser(__doc__).parse_args()
    count = round(TABLES * options.scale)
    with harness.scratch_folder() as scratch:
        tarn = Tarn(scratch / "warehouse")
        progress(f"creating {count} tables")
        tarn.sql("CREATE DATABASE db;" + "".join(TABLE.format(n=n) for n in range(count)))
        serve = [os.environ["TARN"], "serve", "--json", "--listen", "127.0.0.1:0"]
        server = Server(
            "Tarn", [*serve, "--warehouse", tarn.warehouse], tarn.warehouse, "/iceberg/v1"
        )
        server.start()
        try:
            # The scheduler first looks at every table once.
            time.sleep(20 * options.scale)
            start_up = server.cpu_seconds()
            progress(f"watching for {SECONDS} s")
            share = cores_used(server, SECONDS)
            memory = server.resident_mib()

            progress("committing small files to one table")
            last = f"db.t{count - 1}"
            tarn.sql(f"INSERT INTO {last} VALUES (1);" * 100)
            start = time.perf_counter()
            while len(tarn.data_files(*last.split("."))) > 100 and time.perf_counter() < start + 60:
                time.sleep(0.1)
            reaction = time.perf_counter() - start
        finally:
            server.kill()
    harness.print_heading(f"{count} idle tables, each with the three default optimizers")
    harness.print_table(
        ["Server", "Start-up, CPU s", "Idle, % of a core", "MiB", "Compacts after, s"],
        [["Tarn", f"{start_up:.1f}", f"{100 * share:.2f}", f"{memory:.0f}", f"{reaction:.1f}"]],
    )
    verdict = Verdict()
    verdict.expect("the scheduler compacted the table that woke", reaction < 60)
    verdict.at_most("% of a core when idle", 100 * share, 1)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
