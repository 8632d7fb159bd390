"""Global options, exit statuses, and the demo."""

import os
import re
import sqlite3
from contextlib import closing, suppress

import pytest
import requests

from harness import metadata
from harness.server import wait_until
from harness.tarn import Tarn

NO_VARIABLE = {"TARN_WAREHOUSE": None}
CREATE = "CREATE DATABASE db"
SETTINGS = "SELECT current_setting('threads') AS threads, current_setting('memory_limit') AS memory"


def warehouses(tarn):
    return [path.parent.name for path in tarn.directory.glob("*/catalog.db")]


def test_version_and_help_succeed(tarn):
    assert re.search(r"\d+\.\d+\.\d+", tarn.run("--version").stdout)
    text = tarn.run("--help").stdout
    assert all(name in text for name in ("sql", "load", "register", "optimize", "check", "demo"))
    assert "--commit-each" in tarn.run("load", "--help").stdout
    assert warehouses(tarn) == []


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["frobnicate"],
        ["optimize"],
        ["load", "db.t"],
        ["check", "db.t", "--frobnicate"],
        ["sql", "SELECT 1", "--threads", "0"],
        ["sql", "SELECT 1", "--threads", "many"],
        ["sql", "SELECT 1", "--memory", "lots"],
        ["load", "db.t", "a.csv", "--date-order", "sideways"],
    ],
    ids=" ".join,
)
def test_wrong_usage_exits_with_2(tarn, args):
    result = tarn.run(*args, status=2)
    assert result.stderr and not result.stdout
    assert warehouses(tarn) == []


@pytest.mark.parametrize("args", [["optimize", "db.x"], ["check", "db.x"], ["sql", "FROM db.x"]])
def test_failure_exits_with_1_and_prints_only_to_standard_error(db, args):
    result = db.run("--json", *args, status=1)
    assert result.stderr.startswith("error: ") and "x" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    "args",
    [
        ["optimize", "db.t"],
        ["check", "db.t"],
        ["sql", "FROM db.t"],
        ["sql", "SELECT 1"],
        ["sql", "SHOW DATABASES"],
        ["load", "db.t", "absent.csv"],
        ["register", "db.t", "absent"],
    ],
    ids=" ".join,
)
def test_command_that_creates_nothing_creates_no_warehouse(tarn, args):
    assert tarn.run(*args, status=None).returncode in (0, 1)
    assert not tarn.warehouse.exists()


def test_default_warehouse_is_created_once_and_announced(tarn):
    assert str(tarn.warehouse) in tarn.run("sql", CREATE, env=NO_VARIABLE).stderr
    assert tarn.run("sql", "CREATE DATABASE other", env=NO_VARIABLE).stderr == ""
    assert warehouses(tarn) == ["warehouse"]


@pytest.mark.parametrize(
    ("args", "env", "chosen"),
    [
        (["--warehouse", "option", "sql", CREATE], {"TARN_WAREHOUSE": "variable"}, "option"),
        (["sql", CREATE, "--warehouse", "option"], {"TARN_WAREHOUSE": "variable"}, "option"),
        (["sql", CREATE], {"TARN_WAREHOUSE": "variable"}, "variable"),
        (["sql", CREATE, "--config", "tarn.toml"], NO_VARIABLE, "file"),
        (["sql", CREATE], NO_VARIABLE | {"TARN_CONFIG": "tarn.toml"}, "file"),
        (["--config", "tarn.toml", "--warehouse", "option", "sql", CREATE], NO_VARIABLE, "option"),
    ],
)
def test_warehouse_comes_from_an_option_a_variable_or_a_file(tarn, args, env, chosen):
    (tarn.directory / "tarn.toml").write_text('warehouse = "file"\n')
    tarn.run(*args, env=env)
    assert warehouses(tarn) == [chosen]


def test_missing_configuration_file_is_refused(tarn):
    result = tarn.run("--config", "absent.toml", "sql", CREATE, status=None)
    assert result.returncode in (1, 2) and "absent.toml" in result.stderr


def test_threads_memory_and_json_work_as_options_and_as_variables(tarn):
    by_option = tarn.run("sql", SETTINGS, "--threads", "3", "--memory", "1GB", "--json").stdout
    env = {"TARN_THREADS": "3", "TARN_MEMORY": "1GB", "TARN_JSON": "1"}
    assert tarn.run("sql", SETTINGS, env=env).stdout == by_option
    (limited,), (roomy,) = (
        tarn.json("sql", SETTINGS, "--memory", m, env=env) for m in ("1GB", "2GB")
    )
    assert limited["threads"] == 3
    assert limited["memory"] != roomy["memory"]


def test_catalog_can_live_outside_the_warehouse(tarn):
    catalog = ["--catalog", f"sqlite:{tarn.directory}/names.db"]
    tarn.run(*catalog, "sql", f"{CREATE}; CREATE TABLE db.t (x int); INSERT INTO db.t VALUES (1)")
    assert tarn.json(*catalog, "sql", "FROM db.t") == [{"x": 1}]
    assert warehouses(tarn) == []
    with closing(sqlite3.connect(tarn.directory / "names.db")) as names:
        query = "SELECT catalog_name, table_namespace, table_name, iceberg_type FROM iceberg_tables"
        assert names.execute(query).fetchall() == [("tarn", "db", "t", "TABLE")]


@pytest.mark.parametrize(
    ("option", "value"), [("--warehouse", "ftp://host/w"), ("--catalog", "oracle:names")]
)
def test_unknown_kind_of_location_is_refused_by_name(tarn, option, value):
    result = tarn.run(option, value, "sql", CREATE, status=None)
    assert result.returncode in (1, 2) and value.partition(":")[0] in result.stderr
    assert list(tarn.directory.iterdir()) == []


def test_catalog_that_is_not_a_database_is_reported_and_left_alone(tarn):
    tarn.warehouse.mkdir()
    (tarn.warehouse / "catalog.db").write_text("notes " * 100)
    assert "catalog.db" in tarn.sql_fails(CREATE)
    assert (tarn.warehouse / "catalog.db").read_text() == "notes " * 100


def test_relative_warehouse_with_an_odd_name_records_absolute_paths(tmp_path):
    tarn = Tarn(tmp_path / "it's é 100% [a]")
    script = f"{CREATE}; CREATE TABLE db.t (x int);" + "INSERT INTO db.t VALUES (1);" * 2
    tarn.run("--warehouse", "./warehouse/", "sql", script + "OPTIMIZE db.t")
    document = metadata.document(tarn, "db.t")
    assert document["location"] == f"{tarn.warehouse}/db/t-{document['table-uuid']}"
    assert tarn.value("SELECT sum(x) FROM db.t", cwd=tmp_path) == 2


def test_new_table_has_the_documented_defaults(db):
    db.sql("CREATE TABLE db.t (x int)")
    table = db.table("db.t")
    modes = {f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "update", "merge")}
    assert table.format_version == 2
    assert table.properties.items() >= modes.items()
    assert table.properties["write.metadata.delete-after-commit.enabled"] == "true"


def test_demo_runs_the_main_job_and_cleans_up(tarn):
    scratch = tarn.directory / "scratch"
    scratch.mkdir()
    text = tarn.run("demo", env=NO_VARIABLE | {"TMPDIR": scratch}).stdout
    assert all(word in text.lower() for word in ("before", "after", "files", " ms", "as of"))
    assert "tarn load" in "\n".join(text.splitlines()[-12:])
    assert list(tarn.directory.rglob("*")) == [scratch]


def test_demo_serves_the_console_on_tables_with_findings(tarn):
    scratch = tarn.directory / "scratch"
    scratch.mkdir()
    env = NO_VARIABLE | {"TMPDIR": scratch}
    assert "--console" in tarn.run("demo", "--commits", "2", env=env).stdout.splitlines()[-1]
    with tarn.popen("demo", "--commits", "2", "--console", env=env) as demo:
        try:
            url = next(line for line in demo.stdout if line.startswith("Serving")).split()[-1]
            with requests.Session() as http:
                http.trust_env = False
                wait_until(lambda: http.get(f"{url}/api/v1/overview").json()["Pending"] == 0)
                tables = http.get(f"{url}/api/v1/overview").json()["Tables"]
        finally:
            demo.terminate()
    assert (tables[0]["Name"], tables[0]["Warnings"], len(tables)) == ("demo.web.clicks", 1, 8)
    assert demo.returncode == 0 and list(scratch.iterdir()) == []


@pytest.mark.parametrize(("answer", "serves"), [("", True), ("n", False)])
def test_demo_ends_by_offering_the_console_on_a_terminal(tarn, answer, serves):
    keyboard, terminal = os.openpty()
    command = ("demo", "--commits", "2")
    with tarn.popen(*command, env=NO_VARIABLE, stdin=terminal, stdout=terminal) as demo:
        os.close(terminal)
        screen = b""
        try:
            while b"[Y/n]" not in screen:
                screen += os.read(keyboard, 4096)
            os.write(keyboard, f"{answer}\n".encode())
            # Reading fails once the demo has ended.
            with suppress(OSError):
                while b"Serving" not in screen:
                    screen += os.read(keyboard, 4096)
        finally:
            demo.terminate()
    os.close(keyboard)
    assert (b"Serving" in screen) == serves


def test_demo_leaves_a_sound_table_in_a_warehouse_that_is_named(tarn):
    tarn.run("demo", "--commits", "12", "--warehouse", tarn.warehouse)
    (namespace,) = tarn.catalog.list_namespaces()
    (name,) = tarn.catalog.list_tables(namespace)
    table = tarn.table(name)
    snapshots = table.snapshots()
    assert [s.summary.operation.value for s in snapshots] == ["append"] * 12 + ["replace"]
    before, after = (table.scan(snapshot_id=s.snapshot_id) for s in snapshots[-2:])
    assert len(after.plan_files()) < len(before.plan_files())
    assert len(after.to_arrow()) == len(before.to_arrow()) > 0


@pytest.mark.parametrize(("byte", "fault"), [("\0", "has a NUL character"), ("ü", "is not UTF-8")])
def test_a_script_that_is_not_text_is_refused_by_its_line(db, byte, fault):
    script = f"-- Zürich\nCREATE TABLE db.t (gr{byte}n int)"
    assert f"line 2 {fault}" in db.fails("sql", stdin=script, encoding="latin-1")
    assert db.sql("SHOW TABLES IN db") == []
