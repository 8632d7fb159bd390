"""`./dev install` and `./dev package` give a tarn that needs no checkout or environment."""

import os
import subprocess
import tarfile
from pathlib import Path

from harness.tarn import EXECUTABLE, REPOSITORY, TIMEOUT


def dev(*arguments):
    env = os.environ | {"TARN": str(EXECUTABLE)}
    return subprocess.check_output(
        [REPOSITORY / "dev", *arguments], env=env, text=True, timeout=TIMEOUT
    )


def assert_stands_alone(prefix, scratch):
    def run(*command):
        return subprocess.check_output(command, env={}, cwd=scratch, text=True, timeout=TIMEOUT)

    tarn = prefix / "bin/tarn"
    libraries = run("/usr/bin/ldd", tarn)
    assert str(prefix) in libraries
    assert os.environ["TARN_ENV"] not in libraries
    script = """CREATE DATABASE db; CREATE TABLE db.t AS SELECT 1 AS id;
                INSERT INTO db.t VALUES (2); OPTIMIZE db.t; SELECT sum(id) AS n FROM db.t"""
    assert run(tarn, "sql", "--csv", script).endswith("n\n3\n")


def test_installed_prefix_can_be_moved(tmp_path):
    dev("install", tmp_path / "prefix")
    assert_stands_alone((tmp_path / "prefix").rename(tmp_path / "moved"), tmp_path)


def test_archive_runs_where_it_is_unpacked(tmp_path):
    archive = next(Path(word) for word in dev("package").split() if ".tar" in word)
    with tarfile.open(archive) as package:
        package.extractall(tmp_path / "unpacked", filter="data")
    (prefix,) = (tmp_path / "unpacked").iterdir()
    assert_stands_alone(prefix, tmp_path)
