"""Copies tarn with the libraries that it loads, so that it runs without the build environment.

The layout is bin/tarn, lib/tarn/*.so, share/doc/tarn and shells' completions. Libraries are found
relative to the executable, so the whole prefix can be moved.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENV = Path(os.environ["TARN_ENV"]).resolve()
# Where each shell looks for them.
COMPLETIONS = {
    "bash": "share/bash-completion/completions/tarn",
    "zsh": "share/zsh/site-functions/_tarn",
    "fish": "share/fish/vendor_completions.d/tarn.fish",
}


def output_of(*command: str | Path) -> str:
    # LD_LIBRARY_PATH would hide a library that the bundle lacks.
    environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
    return subprocess.check_output(command, text=True, env=environment)


def environment_libraries(executable: Path) -> dict[str, Path]:
    """The libraries that come from the environment, directly or not, by the name asked for."""
    libraries = {}
    for line in output_of("ldd", executable).splitlines():
        name, _, location = line.strip().partition(" => ")
        if location == "not found":
            sys.exit(f"error: {executable} needs {name}, which cannot be found")
        path = Path(location.rpartition(" (")[0])
        if path.is_absolute() and path.resolve().is_relative_to(ENV):
            libraries[name] = path.resolve()
    return libraries


def copy_with_rpath(source: Path, target: Path, rpath: str) -> None:
    """Replaces `target` by renaming, which leaves a tarn that is running undisturbed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    shutil.copy(source, partial)
    # RPATH, unlike RUNPATH, wins over a user's LD_LIBRARY_PATH.
    output_of("patchelf", "--force-rpath", "--set-rpath", rpath, partial)
    partial.replace(target)


def third_party_notice(libraries: list[Path]) -> str:
    files = {str(path.relative_to(ENV)) for path in libraries}
    lines = ["The libraries in lib/tarn come from these conda-forge packages.", ""]
    for record in sorted((ENV / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if not files.isdisjoint(package["files"]):
            licence = package.get("license", "see the package")
            lines.append(f"{package['name']} {package['version']}: {licence}")
    return "\n".join(lines) + "\n"


def install(executable: Path, prefix: Path) -> Path:
    libraries = environment_libraries(executable)
    if not libraries:
        sys.exit(f"error: {executable} was not built in the environment {ENV}")
    for name, path in libraries.items():
        copy_with_rpath(path, prefix / "lib/tarn" / name, "$ORIGIN")
    installed = prefix / "bin/tarn"
    copy_with_rpath(executable, installed, "$ORIGIN/../lib/tarn")
    for earlier in (prefix / "lib/tarn").iterdir():
        if earlier.name not in libraries:
            earlier.unlink()

    documents = prefix / "share/doc/tarn"
    shutil.copytree(ROOT / "docs", documents / "docs", dirs_exist_ok=True)
    shutil.copy(ROOT / "README.md", documents)
    (documents / "THIRD-PARTY.txt").write_text(third_party_notice(list(libraries.values())))

    if left_behind := environment_libraries(installed):
        sys.exit(f"error: {installed} still loads {', '.join(left_behind)} from {ENV}")
    for shell, place in COMPLETIONS.items():
        (prefix / place).parent.mkdir(parents=True, exist_ok=True)
        (prefix / place).write_text(output_of(installed, "completion", shell))
    return installed


def package(executable: Path, folder: Path) -> Path:
    version = output_of(executable, "--version").split()[-1]
    name = f"tarn-{version}-linux-{platform.machine()}"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        install(executable, Path(scratch, name))
        partial = Path(scratch, archive.name)
        with tarfile.open(partial, "w:gz", compresslevel=6) as tar:
            tar.add(Path(scratch, name), arcname=name)
        partial.replace(archive)
    return archive


def main() -> None:
    actions = {"install": install, "package": package}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("executable", type=Path)
    parser.add_argument("destination", type=Path)
    arguments = parser.parse_args()
    try:
        print(actions[arguments.action](arguments.executable, arguments.destination.resolve()))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
