"""Runs clang-tidy on all cores, skipping layers that have passed with the same inputs.

A pass is remembered under $TARN_CACHE by content, so it survives a new clone or a branch switch.
The build directory has to be configured, but nothing in it has to be built.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ["TARN_CACHE"])
ENV = Path(os.environ["TARN_ENV"])
TARGET = "x86_64-conda-linux-gnu"

INCLUDE = re.compile(rb'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
GCC_ONLY = ("-Wno-subobject-linkage", "-fmodule", "-fdeps-", "-flto", "-fno-fat-lto-objects")
CLANG_FLAGS = (
    f"--target={TARGET}",
    f"--gcc-toolchain={ENV}",
    f"--sysroot={ENV / TARGET / 'sysroot'}",
    "-Wno-unknown-warning-option",
    # Clang instantiates C++23's constexpr unique_ptr early, when DuckDB's types are incomplete.
    "-D_GLIBCXX23_CONSTEXPR=",
)


@dataclass(frozen=True)
class Unit:
    """A translation unit, which is a whole layer, with the project's files that it reads."""

    source: Path
    directory: Path
    flags: tuple[str, ...]
    inputs: frozenset[Path]

    @property
    def folder(self) -> Path:
        """That holds its sources, and whose settings apply."""
        sources = [file.parent for file in self.inputs if file.suffix == ".cc"]
        return Path(os.path.commonpath(sources))


def clang_flags(command: str, source: str) -> tuple[str, ...]:
    """Turns GCC's command line for a file into flags that clang accepts."""
    words = shlex.split(command)
    rest = iter(words[2:] if Path(words[0]).name == "ccache" else words[1:])
    flags: list[str] = []
    for word in rest:
        if word == "-o":
            next(rest)
        elif word not in ("-c", source) and not word.startswith(GCC_ONLY):
            flags.append(word)
    return (*flags, *CLANG_FLAGS)


@functools.cache
def direct_includes(file: Path, search_path: tuple[Path, ...]) -> list[Path]:
    """Includes under `#if` count too: a needless check is better than a missed one."""
    names = (name.decode() for name in INCLUDE.findall(file.read_bytes()))
    candidates = (folder / name for name in names for folder in (file.parent, *search_path))
    return [path.resolve() for path in candidates if path.is_file()]


def project_inputs(source: Path, flags: tuple[str, ...]) -> frozenset[Path]:
    folders = (Path(flag[2:]).resolve() for flag in flags if flag.startswith("-I"))
    search_path = tuple(folder for folder in folders if folder.is_relative_to(ROOT))
    seen: set[Path] = set()
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in seen:
            seen.add(file)
            pending += direct_includes(file, search_path)
    return frozenset(seen)


def read_units(build_dir: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        flags = clang_flags(entry["command"], entry["file"])
        inputs = frozenset(
            file for file in project_inputs(source, flags) if not file.is_relative_to(build_dir)
        )
        units.append(Unit(source, Path(entry["directory"]), flags, inputs))
    return units


def select_units(units: list[Unit], files: list[Path]) -> list[Unit]:
    """A file is checked with the rest of its layer."""
    selected: list[Unit] = []
    for file in files:
        readers = [unit for unit in units if file in unit.inputs]
        if not readers:
            sys.exit(f"error: no CMake target compiles or includes {file.relative_to(ROOT)}")
        own = [unit for unit in readers if file.is_relative_to(unit.folder)] or readers
        if not set(own) & set(selected):
            selected.append(max(own, key=lambda unit: len(unit.folder.parts)))
    return selected


def pass_marker(unit: Unit) -> Path:
    settings = {folder / ".clang-tidy" for file in unit.inputs for folder in file.parents}
    # environment.yml stands for the versions of clang-tidy and of the libraries' headers.
    files = unit.inputs | settings | {ROOT / "environment.yml"}
    flags = "\0".join(unit.flags).replace(str(CACHE), "$CACHE").replace(str(ROOT), "$ROOT")
    digest = hashlib.sha256(flags.encode())
    for file in sorted(files):
        if file.is_relative_to(ROOT) and file.is_file():
            digest.update(bytes(file.relative_to(ROOT)))
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return CACHE / "tidy" / digest.hexdigest()


def check(unit: Unit) -> str | None:
    """Returns clang-tidy's findings, or None if the unit is clean."""
    marker = pass_marker(unit)
    candidates = (folder / ".clang-tidy" for folder in (unit.folder, *unit.folder.parents))
    settings = f"--config-file={next(filter(Path.exists, candidates))}"
    options = ("--quiet", "--warnings-as-errors=*", "--experimental-custom-checks", settings)
    command = ["clang-tidy", *options, str(unit.source), "--"]
    result = subprocess.run(
        [*command, *unit.flags], cwd=unit.directory, capture_output=True, text=True
    )
    if result.returncode != 0:
        return result.stdout or result.stderr
    # A file that was saved during the check has not been checked.
    if pass_marker(unit) == marker:
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    files = [file.resolve() for file in arguments.files]
    units = select_units(read_units(arguments.build_dir.resolve()), files)
    stale = [unit for unit in units if not pass_marker(unit).exists()]
    print(f"{len(stale)} to check, {len(units) - len(stale)} unchanged", flush=True)

    failed = False
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        jobs = {pool.submit(check, unit): unit for unit in stale}
        for done, job in enumerate(as_completed(jobs), start=1):
            print(f"[{done}/{len(stale)}] {jobs[job].folder.relative_to(ROOT)}", flush=True)
            if (findings := job.result()) is not None:
                print(findings, flush=True)
                failed = True
    finally:
        # After Ctrl-C the files that are still queued must not start.
        pool.shutdown(cancel_futures=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
