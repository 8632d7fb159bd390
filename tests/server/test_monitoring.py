"""Metrics, and the alerts that need no Kafka."""

import pytest

from harness import rest
from harness.monitoring import Receiver, metrics
from harness.server import wait_until
from harness.upkeep import data_paths

TWO_FILES = "CREATE TABLE db.t AS SELECT 1 AS id; INSERT INTO db.t VALUES (2)"


def test_metrics_count_commits_scans_and_runs(db, serve):
    server = serve()
    admin = server.admin
    admin.sql(TWO_FILES)
    scanned = admin.post("/api/v1/sql", {"Sql": "SELECT sum(id) FROM db.t"})["BytesScanned"]
    sizes = sum(path.stat().st_size for path in data_paths(db))
    assert scanned > 0 and admin.post("/api/v1/sql", {"Sql": "SELECT 1"})["BytesScanned"] == 0
    admin.sql_fails("FROM db.absent", 404)
    admin.post(rest.table_path("db.t") + "/plan", {})
    stale = [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": 1}]
    commit = {"requirements": stale, "updates": [rest.set_properties({"k": "v"})]}
    admin.post(rest.table_path("db.t"), commit, status=409)
    expected = {
        "tarn_commits_total author=tarn outcome=succeeded": 2,
        "tarn_commit_duration_seconds_count author=tarn": 2,
        "tarn_commits_total author=engine outcome=conflicted": 1,
        "tarn_sql_requests_total outcome=succeeded": 3,
        "tarn_sql_requests_total outcome=failed": 1,
        "tarn_scan_bytes_total kind=sql": scanned,
        "tarn_scan_bytes_total kind=plan": sizes,
        "tarn_small_files namespace=db": 2,
    }
    wait_until(lambda: metrics(admin)["tarn_tables_pending"] == 0)
    figures = metrics(admin)
    assert {key: figures.get(key) for key in expected} == expected

    db.run("optimizer", "set", "db.t", "--type", "compaction", "MinInputFiles=2")
    wait_until(lambda: metrics(admin)["tarn_small_files namespace=db"] == 1)
    wait_until(lambda: metrics(admin).get("tarn_optimizer_files_total type=compaction") == 2)


def test_labels_are_bounded_and_names_need_a_grant(tarn, serve):
    tarn.sql("".join(f"CREATE DATABASE s{n}; CREATE TABLE s{n}.t (x int);" for n in range(110)))
    server = serve()
    wait_until(lambda: metrics(server.admin)["tarn_tables_pending"] == 0)
    named = {k: v for k, v in metrics(server.admin).items() if k.startswith("tarn_tables ")}
    assert len(named) == 101 and named["tarn_tables namespace=(other)"] == 10
    for caller in (server.anonymous, server.principal("SELECT ON NAMESPACE s0")):
        figures = metrics(caller)
        assert figures["tarn_tables"] == 110 and "namespace" not in " ".join(figures)
    server.client(token="wrong").get("/metrics", status=401)


def test_a_failing_optimizer_alerts_the_platform_until_the_receiver_has_heard(db, serve, tmp_path):
    db.sql(TWO_FILES + "; ALTER TABLE db.t SET TBLPROPERTIES ('tarn.owner' = 'shop')")
    db.run("optimizer", "set", "db.t", "--type", "compaction", "MinInputFiles=2")
    path = data_paths(db)[0]
    hidden = path.rename(tmp_path / "hidden")
    with Receiver(tmp_path, "shop") as receiver:
        receiver.status = 503
        server = serve(*receiver.options)
        first = receiver.wait_for("platform", "optimizer", "firing")
        receiver.status = 200
        assert path.name in first["Summary"]
        wait_until(lambda: server.admin.get("/api/v1/alerts")["Alerts"][0]["Delivered"])
        hidden.rename(path)
        server.admin.post("/api/v1/datasets/db.t/optimizers/runs?type=compaction")
        receiver.wait_for("platform", "optimizer", "resolved")
        assert [body["Id"] for _, body in receiver.calls] == [first["Id"]] * 3
    log = server.log_file.read_text()
    assert "the webhook answered 503" in log and "open-sesame" not in log


def test_turning_an_optimizer_off_ends_its_alert(db, serve):
    db.sql(TWO_FILES)
    db.run("optimizer", "set", "db.t", "--type", "compaction", "MinInputFiles=2")
    data_paths(db)[0].unlink()
    admin = serve("--alert-after", "0s").admin
    wait_until(lambda: admin.get("/api/v1/alerts")["Alerts"])
    db.run("optimizer", "set", "db.t", "--type", "compaction", "--disable")
    wait_until(lambda: admin.get("/api/v1/alerts")["Alerts"] == [])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("{}", "routes.yaml:1: spec.platform"),
        ("{platform: 'file:///open-sesame'}", "http or https"),
        ("{platform: 'http://127.0.0.1:9', owner: []}", "did you mean owners"),
        ("{platform: 'http://127.0.0.1:9', owners: [{name: a}]}", "owners[0].url"),
    ],
)
def test_wrong_routes_keep_the_server_from_starting(tarn, spec, cause):
    text = f"{{apiVersion: tarn/v1, kind: AlertRoutes, name: main, spec: {spec}}}"
    (tarn.directory / "routes.yaml").write_text(text)
    result = tarn.run("serve", "--listen", "127.0.0.1:0", "--alert-routes", "routes.yaml", status=1)
    assert cause in result.stderr and "open-sesame" not in result.stderr
