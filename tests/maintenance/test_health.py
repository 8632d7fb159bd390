"""Findings, and that their remedies clear them."""

import json
import shlex

from harness import metadata


def findings(tarn):
    return {finding["check"]: finding for finding in tarn.json("health", "db.t")["findings"]}


def assert_remedy_clears(tarn, check):
    tarn.run(*shlex.split(findings(tarn)[check]["remedy"])[1:])
    assert check not in findings(tarn)


def shift_history(tarn, days):
    document = metadata.document(tarn, "db.t")
    for snapshot in document["snapshots"]:
        snapshot["timestamp-ms"] -= days * 86_400_000
    metadata.location(tarn, "db.t").write_text(json.dumps(document))


def test_new_and_tidy_tables_have_no_finding(db):
    db.sql("CREATE TABLE db.empty (id int); CREATE TABLE db.t AS SELECT 1 AS id")
    assert [(t["table"], t["data_files"], t["findings"]) for t in db.json("health")] == [
        ("db.empty", 0, []),
        ("db.t", 1, []),
    ]
    assert "Nothing needs attention" in db.run("health").stdout


def test_small_files_and_manifests(db):
    db.sql("CREATE TABLE db.t (id int);" + "INSERT INTO db.t VALUES (1);" * 25)
    health = db.json("health", "db.t")
    assert (health["small_file_share"], health["snapshots"], health["manifests"]) == (1, 25, 25)
    assert {check: f["severity"] for check, f in findings(db).items()} == {
        "small-files": "warning",
        "manifests": "info",
    }
    assert "remedy: tarn optimize db.t" in db.run("health", "db.t").stdout
    assert_remedy_clears(db, "small-files")
    assert findings(db) == {}


def test_delete_burden(db):
    db.sql("CREATE TABLE db.t AS FROM range(100); DELETE FROM db.t WHERE range % 4 = 0")
    assert db.json("health", "db.t")["delete_burden"] == 0.25
    assert_remedy_clears(db, "deletes")


def test_clustering_overlap(db):
    db.sql(
        "CREATE TABLE db.t (id bigint) TBLPROPERTIES ('write.target-file-size-bytes' = '40000');"
        + "INSERT INTO db.t SELECT random() * 1e15 FROM range(5000);" * 4
    )
    assert db.json("health", "db.t")["clustering_overlap"] is None
    db.sql("ALTER TABLE db.t WRITE ORDERED BY id")
    assert db.json("health", "db.t")["clustering_overlap"] == 1
    assert_remedy_clears(db, "clustering")
    health = db.json("health", "db.t")
    assert (health["clustering_overlap"], health["data_files"] > 1) == (0, True)


def test_old_snapshots_and_freshness(db):
    db.sql("CREATE TABLE db.t (id int);" + "INSERT OVERWRITE db.t VALUES (1);" * 12)
    assert findings(db) == {}
    shift_history(db, 6)
    assert "6 days ago" in findings(db)["freshness"]["message"]
    assert_remedy_clears(db, "snapshots")


def test_partition_skew(db):
    db.sql("CREATE TABLE db.t PARTITIONED BY (p) AS SELECT least(range, 4) AS p FROM range(54)")
    assert db.json("health", "db.t")["partition_skew"] == 50
    assert "p=4" in findings(db)["partition-skew"]["message"]


def test_pause_and_an_unreadable_table_are_findings(db):
    db.sql("CREATE TABLE db.t (id int); CREATE TABLE db.broken (id int)")
    metadata.location(db, "db.broken").write_text("{")
    db.run("maintenance", "pause", "db.t")
    assert [[f["check"] for f in t["findings"]] for t in db.json("health")] == [
        ["unreadable"],
        ["paused"],
    ]
    assert_remedy_clears(db, "paused")
