"""Who hears of a pipeline's faults."""

import pytest
from bench.kafka_servers import Broker

from harness import metadata
from harness.kafka import Flow, record
from harness.monitoring import Receiver, metrics
from harness.server import unique, wait_until


@pytest.fixture
def receiver(tmp_path):
    with Receiver(tmp_path, "payments", "search") as receiver:
        yield receiver


def test_a_broken_contract_alerts_the_owner_once_and_is_resolved(flow, receiver):
    old, new = (flow.avro(record("R", amount=kind)) for kind in ("long", "string"))
    flow.send(old({"amount": 1}), new({"amount": "two"}))
    flow.declare(format="avro", owner="Payments")
    server = flow.serve(*receiver.options)
    alert = receiver.wait_for("payments", "contract", "firing")
    assert (alert["Table"], alert["Pipeline"], alert["Topic"]) == ("db.t", "p", flow.topic)
    assert "has changed from bigint to string" in alert["text"]
    wait_until(lambda: server.admin.get("/api/v1/alerts")["Alerts"][0]["Delivered"])
    assert server.principal().get("/api/v1/alerts")["Alerts"] == []
    figures = metrics(server.admin)
    assert figures["tarn_pipeline_lag_records pipeline=p"] == 1
    assert figures["tarn_pipeline_freshness_seconds pipeline=p"] > 0
    assert figures["tarn_alerts_firing route=owner"] == 1

    # Neither a restart nor a second server tells it again.
    server.stop()
    server, _ = (flow.serve(*receiver.options) for _ in "12")
    flow.tarn.run("pipeline", "resume", "p", "--from", "2")
    assert receiver.wait_for("payments", "contract", "resolved")["Id"] == alert["Id"]
    assert len(receiver.calls) == 2
    assert server.admin.get("/api/v1/alerts")["Alerts"] == []


def test_a_table_needs_attention_while_its_pipeline_is_stopped(flow):
    old, new = (flow.avro(record("R", amount=kind)) for kind in ("long", "string"))
    flow.send(old({"amount": 1}), new({"amount": "two"}))
    flow.tarn.sql("CREATE NAMESPACE db; CREATE TABLE db.other (id int)")
    # Without a finding, the table with more small files comes first.
    flow.tarn.sql("INSERT INTO db.other VALUES (1);" * 3)
    flow.declare(format="avro", table="DB.t")
    reader = flow.serve().principal("SELECT ON NAMESPACE db")

    def ranking():
        return [(row["Name"], row["Warnings"]) for row in reader.get("/api/v1/overview")["Tables"]]

    wait_until(lambda: ranking() == [("db.t", 1), ("db.other", 0)], 120)
    (finding,) = reader.get("/api/v1/datasets/db.t/health")["Findings"]
    assert finding["Check"] == "pipeline"
    assert "has changed from bigint to string" in finding["Message"]
    assert finding["Remedy"].endswith("tarn pipeline resume p")
    assert [table["Findings"] for table in reader.get("/api/v1/health")["Tables"]] == [
        [],
        [finding],
    ]

    flow.tarn.run("pipeline", "resume", "p", "--from", "2")
    wait_until(lambda: ranking() == [("db.other", 0), ("db.t", 0)], 120)


def test_bad_records_and_a_wrong_topic_go_to_their_owners(flow, receiver):
    flow.send({"id": 1}, b"not JSON", b"nor this")
    flow.declare(owner="payments")
    flow.declare(name="q", topic=(missing := unique("typo")), table="db.u", owner="search")
    flow.declare(name="r", topic=unique("typo"), table="db.v", owner="no-route")
    server = flow.serve(*receiver.options)
    assert "db.t_dead_letters" in receiver.wait_for("payments", "dead-letters", "firing")["text"]
    assert receiver.wait_for("search", "topic", "firing")["Topic"] == missing
    assert receiver.wait_for("platform", "topic", "firing")["Owner"] == "no-route"
    flow.drain()
    reader = server.principal("SELECT ON TABLE db.t")
    assert [each["Cause"] for each in reader.get("/api/v1/alerts")["Alerts"]] == ["dead-letters"]
    assert reader.get("/api/v1/pipelines/p/dead-letters")["Tables"] == [
        {"Topic": flow.topic, "Table": "db.t_dead_letters", "Count": 2, "MayRead": False}
    ]

    flow.tarn.sql("ALTER TABLE db.t SET TBLPROPERTIES ('tarn.owner' = 'search')")
    receiver.wait_for("search", "dead-letters", "firing")

    flow.tarn.sql("DELETE FROM db.t_dead_letters WHERE kafka.offset > 0")
    flow.broker.create_topics([missing])
    receiver.wait_for("payments", "dead-letters", "resolved")
    receiver.wait_for("search", "dead-letters", "resolved")
    receiver.wait_for("search", "topic", "resolved")


def test_a_storage_fault_on_a_quiet_topic_ends_without_a_record(flow, receiver, tmp_path):
    flow.send({"id": 1})
    flow.declare(owner="payments")
    flow.serve(*receiver.options)
    flow.drain()
    flow.tarn.sql("ALTER TABLE db.t SET TBLPROPERTIES ('k' = 'v')")
    file = metadata.location(flow.tarn, "db.t")
    hidden = file.rename(tmp_path / "hidden")
    wait_until(lambda: receiver.calls, 120)
    hidden.rename(file)
    wait_until(lambda: flow.status()["state"] == "running", 120)
    for route, cause, _ in receiver.heard():
        assert route == "platform"
        receiver.wait_for(route, cause, "resolved")


def test_a_stopped_broker_alerts_the_platform_once_for_all_pipelines(
    tarn, registry, receiver, tmp_path
):
    flow = Flow(tarn, Broker(tmp_path / "kafka"), registry)
    try:
        flow.send({"id": 1})
        flow.declare(owner="payments")
        flow.declare(name="q", table="db.u", owner="search")
        flow.serve(*receiver.options)
        flow.drain(), flow.drain("q")
        flow.broker.kill()
        assert "cluster main" in receiver.wait_for("platform", "connection", "firing")["Summary"]
        flow.broker.start()
        receiver.wait_for("platform", "connection", "resolved")
        assert len(receiver.calls) == 2
    finally:
        flow.broker.kill()
        flow.close()
