"""Loads and compacts TPC-H lineitem at two sizes, ten times apart, within the same memory."""

import shutil
import sys
from pathlib import Path

from bench import harness, tpch
from bench.harness import MIB, Process, Tarn, Verdict, progress

MEMORY_MIB = 1024
FILES_FOR_EACH_SCALE = 100


def measure(scale: float, folder: Path, verdict: Verdict) -> dict[str, Process]:
    parts = tpch.generated_parts(scale, max(2, round(FILES_FOR_EACH_SCALE * scale)))
    tarn = Tarn(folder, ("--memory", f"{MEMORY_MIB}MiB"))
    progress(f"SF{scale:g}")
    load = tarn.run("load", "tpch.lineitem", *parts, "--commit-each", *harness.CODEC_OPTIONS)
    compaction = tarn.run("optimize", "tpch.lineitem")
    is_same = tpch.fingerprint(tarn.data_files("tpch", "lineitem")) == tpch.fingerprint(parts)
    verdict.expect(f"SF{scale:g} has the source's rows", is_same)
    shutil.rmtree(folder)
    return {"loading": load, "compaction": compaction}


def main() -> int:
    scale = harness.option_parser(__doc__).parse_args().scale
    verdict = Verdict()
    with harness.scratch_folder() as scratch:
        small, large = (
            measure(each, scratch / "warehouse", verdict) for each in (scale, 10 * scale)
        )
    harness.print_heading(f"TPC-H lineitem with --memory {MEMORY_MIB}MiB")
    harness.print_table(
        ["Work", f"SF{scale:g}, s", "MiB", f"SF{10 * scale:g}, s", "MiB"],
        [
            [
                work,
                *(
                    text
                    for each in (small[work], large[work])
                    for text in (f"{each.seconds:.2f}", f"{each.peak_bytes / MIB:.0f}")
                ),
            ]
            for work in small
        ],
    )
    for work, process in large.items():
        verdict.at_most(
            f"{work}, relative to the smaller", process.seconds / small[work].seconds, 11
        )
        verdict.at_most(f"peak memory of {work} in MiB", process.peak_bytes / MIB, MEMORY_MIB)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
