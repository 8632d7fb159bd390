"""The simulation can fail: it catches a Tarn from which one check has been removed."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from harness.simulation import BUILD, simulate
from harness.tarn import REPOSITORY

# A source file, what is replaced in it, and by what.
MUTANTS = {
    "iceberg conflicts": (
        "iceberg/iceberg_table.cc",
        "CheckNoConflict(",
        "if (false) CheckNoConflict(",
    ),
    "delta conflicts": ("delta/conflicts.cc", "if (live.contains(file->Key()))", "if (true)"),
    "reachability in expiry": (
        "maintenance/expire.cc",
        "AllBut(table, plan.snapshots)",
        "std::vector<SnapshotId>()",
    ),
    "reachability of orphans": ("maintenance/needed_files.cc", "if (is_live) add(file->path);", ""),
    "age of a transaction": ("sql/transaction.cc", "> kLongestMs)", "> INT64_MAX)"),
}


def build_mutant(folder, path, old, new):
    """Compiles the file's layer again, with the changed copy in its place."""
    original = REPOSITORY / "src/tarn" / path
    assert old in original.read_text()
    changed = folder / "tarn" / path
    changed.parent.mkdir(parents=True)
    changed.write_text(original.read_text().replace(old, new))
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    (entry,) = (each for each in commands if f"/tarn_{path.split('/')[0]}.dir/" in each["file"])
    layer = folder / "layer.cc"
    layer.write_text(Path(entry["file"]).read_text().replace(str(original), str(changed)))
    compile = shlex.split(entry["command"].partition(" -o ")[0])
    subprocess.run(
        [*compile, "-w", "-O0", "-c", layer, "-o", folder / "layer.o"], cwd=BUILD, check=True
    )

    steps = subprocess.check_output(
        ["ninja", "-t", "commands", "tarn_simulation"], cwd=BUILD, text=True
    )
    link = [word for word in shlex.split(steps.splitlines()[-1]) if word not in (":", "&&")]
    link = [word for word in link if "--dependency-file" not in word]
    at = link.index("-o")
    link[at : at + 2] = [folder / "layer.o", "-o", folder / "mutant"]
    subprocess.run(link, cwd=BUILD, check=True)
    return folder / "mutant"


@pytest.mark.parametrize("name", MUTANTS)
def test_removed_check_is_caught(tmp_path, name):
    mutant = build_mutant(tmp_path, *MUTANTS[name])
    batches = (simulate(first, first + 19, executable=mutant) for first in range(0, 600, 20))
    failure = next((batch.failures[0] for batch in batches if batch.failures), None)
    assert failure, "no seed has failed"
    seed = failure.split()[1]
    assert simulate(seed, seed, executable=mutant).failures == [failure]
    simulate(seed, seed).assert_holds()
    print(name, failure)
