"""Iceberg's own CatalogTests and ViewCatalogTests, which its REST compatibility kit consists of."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.server import Server
from harness.tarn import REPOSITORY, TIMEOUT

JARS = Path(os.environ.get("TARN_KIT", Path.home() / ".cache/tarn/kit"))


def documented_skips(suite):
    """The cases that the manual lists for `suite`, in a table row with a reason."""
    page = (REPOSITORY / "docs/compatibility.md").read_text()
    cells = re.findall(rf"^\| `{suite}` \| (.+) \| .+ \|$", page, re.MULTILINE)
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


@pytest.fixture(scope="module")
def classpath(tmp_path_factory):
    assert any(JARS.glob("*.jar")), f"no jars in {JARS}: run the suite with ./dev test interop"
    classes = tmp_path_factory.mktemp("kit")
    source = Path(__file__).with_name("kit") / "Kit.java"
    subprocess.run(["javac", "-proc:none", "-cp", JARS / "*", "-d", classes, source], check=True)
    return f"{classes}{os.pathsep}{JARS}/*"


@pytest.mark.parametrize(
    ("suite", "subclass", "size"),
    [("CatalogTests", "Tables", 109), ("ViewCatalogTests", "Views", 51)],
)
def test_passes_all_but_the_documented_cases(tarn, tmp_path, classpath, suite, subclass, size):
    java = ["java", "-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={tmp_path}", "-cp", classpath]
    junit = ["org.junit.platform.console.ConsoleLauncher", "execute", "--details=none"]
    with Server(tarn) as server:
        settings = {"KIT_URI": f"{server.url}/iceberg", "KIT_CREDENTIAL": server.admin_credential}
        run = subprocess.run(
            [*java, *junit, f"--select-class=Kit${subclass}", f"--reports-dir={tmp_path}"],
            env=os.environ | settings,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
    report = tmp_path / "TEST-junit-jupiter.xml"
    assert report.exists(), run.stdout + run.stderr
    cases = ElementTree.parse(report).findall("testcase")
    failures = [
        f"{case.get('name')}: {problem.text[:600]}"
        for case in cases
        for problem in (*case.findall("failure"), *case.findall("error"))
    ]
    assert not failures, "\n\n".join(failures)
    assert run.returncode == 0, run.stdout + run.stderr
    skipped = {case.get("name").partition("(")[0] for case in cases if case.findall("skipped")}
    assert skipped == documented_skips(suite)
    assert len(cases) == size
