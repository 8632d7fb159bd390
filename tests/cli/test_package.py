"""`./dev install` and `./dev package` give a tarn that needs no checkout or environment.

Bundling is slow, and a fixture would do it in each of the suite's processes, so one test makes all
the checks on each bundle.
"""

import os
import pwd
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness.server import Server
from harness.tarn import EXECUTABLE, REPOSITORY, TIMEOUT, Tarn

COMPLETIONS = {
    "bash": "share/bash-completion/completions/tarn",
    "zsh": "share/zsh/site-functions/_tarn",
    "fish": "share/fish/vendor_completions.d/tarn.fish",
}


class Installed(Tarn):
    """The tarn under `prefix`, run by an ordinary user with an empty environment."""

    def __init__(self, prefix, directory):
        super().__init__(directory)
        self.executable = prefix / "bin/tarn"
        self.user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(directory, nobody.pw_uid, nobody.pw_gid)

    def environment(self, overrides=None):
        return {}

    def popen(self, *args, **options):
        return super().popen(*args, executable=self.executable, **self.user, **options)

    def maps(self, pid):
        """Read as that user, since root in a container may lack the right to."""
        command = ["/bin/cat", f"/proc/{pid}/maps"]
        return subprocess.check_output(command, text=True, timeout=TIMEOUT, **self.user)


@pytest.fixture
def public():
    """A folder that every user can read, which pytest's own and TMPDIR need not be."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
    os.umask(umask)


def dev(checkout, *arguments):
    env = os.environ | {"TARN": str(EXECUTABLE)}
    return subprocess.check_output(
        [checkout / "dev", *arguments], env=env, text=True, timeout=TIMEOUT
    )


def git(*arguments):
    # A hook's variables would point it at the checkout.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    identity = ["-c", "user.name=Tarn", "-c", "user.email=tarn@example.com"]
    subprocess.run(["git", *identity, *arguments], env=env, check=True, timeout=TIMEOUT)


def clone(scratch):
    origin = REPOSITORY
    if not (origin / ".git").exists():
        origin = scratch / "origin"
        for folder in ("scripts", "docs"):
            shutil.copytree(REPOSITORY / folder, origin / folder)
        for file in ("dev", "environment.yml", "README.md"):
            shutil.copy(REPOSITORY / file, origin)
        git("init", "--quiet", origin)
        git("-C", origin, "add", ".")
        git("-C", origin, "commit", "--quiet", "--no-gpg-sign", "--message", "Start")
    git("clone", "--quiet", "--depth", "1", origin.as_uri(), scratch / "clone")
    # If the two differed, the clone would change the environment under the running tests.
    shutil.copy(REPOSITORY / "environment.yml", scratch / "clone")
    return scratch / "clone"


def assert_stands_alone(prefix, built):
    tarn = Installed(prefix, prefix.parent / "home")
    assert tarn.run("--version").stdout == built.run("--version").stdout
    for shell, place in COMPLETIONS.items():
        assert (prefix / place).read_text() == built.run("completion", shell).stdout

    tarn.run("--warehouse", "warehouse", "demo", "--commits", "3", "--no-console")
    script = """CREATE DATABASE db; CREATE TABLE db.t AS SELECT 1 AS id;
                INSERT INTO db.t VALUES (2); OPTIMIZE db.t; SELECT sum(id) AS n FROM db.t"""
    assert tarn.value(script) == 3
    assert tarn.database.stat().st_uid != 0

    with Server(tarn) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.admin.value("SELECT count(*) FROM db.t") == 2
        assert server.admin.value("SELECT count(*) FROM demo.events") > 0
        page = server.anonymous.request("GET", "/").text
        (source,) = re.findall(r'<script[^>]* src="\.?(/[^"]+)"', page)
        assert "javascript" in server.anonymous.request("GET", source).headers["Content-Type"]
        mapped = set(map(Path, re.findall(r" (/.*)", tarn.maps(server.process.pid))))
    assert {prefix / "bin", prefix / "lib/tarn"} <= {path.parent for path in mapped}
    for folder in (REPOSITORY, Path(os.environ["TARN_ENV"]).resolve()):
        assert [path for path in mapped if path.is_relative_to(folder)] == []


def test_prefix_installed_from_a_clone_outlives_it_and_can_be_moved(tarn, tmp_path, public):
    checkout = clone(tmp_path)
    dev(checkout, "install", public / "prefix")
    shutil.rmtree(checkout)
    assert_stands_alone((public / "prefix").rename(public / "moved"), tarn)


def test_archive_runs_where_it_is_unpacked(tarn, public):
    with tarfile.open(dev(REPOSITORY, "package").strip()) as package:
        package.extractall(public, filter="data")
    (prefix,) = public.iterdir()
    assert_stands_alone(prefix, tarn)
