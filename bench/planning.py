"""Plans a filtered scan of a million files in a new process, with Tarn and with Iceberg Java."""

import os
import re
import subprocess
import sys
from pathlib import Path

from bench import harness
from bench.harness import MIB, Tarn, Verdict, progress

FILES = 1_000_000
ROWS = 1000  # Of each file, as in Planner.java.


def java(*arguments: object) -> list[str]:
    source = Path(__file__).with_name("Planner.java")
    command = ["java", "-Xmx4g", "-cp", f"{os.environ['TARN_KIT']}/*", source, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout.splitlines()


def main() -> int:
    options = harness.option_parser(__doc__, runs=3).parse_args()
    files = round(FILES * options.scale)
    # A hundredth of the files, by a column that no partition or manifest can be skipped on.
    low, high = files // 2 * ROWS, (files // 2 + files // 100) * ROWS
    with harness.scratch_folder() as scratch:
        progress(f"Iceberg Java is writing the metadata of {files:,} files")
        java("write", scratch / "table", files)
        tarn = Tarn(scratch / "warehouse")
        tarn.run("register", "db.t", scratch / "table")
        query = f"EXPLAIN FROM db.t WHERE c1 >= {low} AND c1 < {high}"
        ours = [tarn.run("sql", query) for _ in range(options.runs)]
        theirs = [
            [line.split() for line in java("plan", scratch / "table", low, high)]
            for _ in range(options.runs)
        ]
    best = min(process.seconds for process in ours)
    cold, warm = (min(float(run[turn][0]) for run in theirs) for turn in (0, -1))
    harness.print_heading(f"Planning 1% of {files:,} files, best of {options.runs}")
    times = {"Tarn": best, "Iceberg Java, first plan": cold, "Iceberg Java, third plan": warm}
    harness.print_table(
        ["Planner", "Seconds", "Relative to Tarn"],
        [[name, f"{seconds:.2f}", f"{seconds / best:.2f}"] for name, seconds in times.items()],
    )
    verdict = Verdict()
    counts = re.findall(r"Files:\W+(\d+)\W+of\W+(\d+)", ours[0].output)
    found = [int(count) for count in counts[0]]
    is_right = found == [files // 100, files] and int(theirs[0][0][1]) == files // 100
    verdict.expect("both find the matching files", is_right)
    verdict.at_least("speed-up over Iceberg Java", cold / best, 3)
    verdict.at_most("peak memory in MiB", max(each.peak_bytes for each in ours) / MIB, 1024)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
