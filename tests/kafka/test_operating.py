"""Status, pausing, starting places, verification, limits and secured brokers."""

import json

import pytest

from harness.kafka import Flow
from harness.server import unique, wait_until


def snapshots(flow, table="db.t"):
    return flow.tarn.value(f"SELECT count(*) FROM {table}.snapshots")


def test_pause_resume_and_status_through_a_server(flow):
    flow.send({"n": 0})
    server = flow.start()
    status = flow.drain()
    assert (status["state"], status["freshness_seconds"], status["last_error"]) == (
        "running",
        0,
        None,
    )
    assert status["records_per_second"] == pytest.approx(1 / 60)
    remote = server.principal("MANAGE ON TABLE db.t").tarn
    remote.run("pipeline", "pause", "p")
    group = status["consumer_group"]
    wait_until(
        lambda: not flow.broker.admin.describe_consumer_groups([group])[group].result().members
    )
    flow.send({"n": 1}, {"n": 2})
    (listed,) = server.admin.get("/api/v1/pipelines")["Pipelines"]
    assert (listed["State"], listed["Lag"]) == ("paused", 2)
    assert listed["FreshnessSeconds"] > 0
    assert "paused" in remote.run("pipeline", "list").stdout
    assert server.principal().get("/api/v1/pipelines") == {"Pipelines": []}
    remote.run("pipeline", "resume", "p")
    flow.drain()
    assert flow.topic in remote.run("pipeline", "status", "p").stdout
    assert flow.rows("value.n") == [0, 1, 2]

    flow.tarn.run("pipeline", "delete", "p")
    flow.send({"n": 3})
    flow.declare(name="again")
    flow.drain("again")
    assert flow.rows("value.n") == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("place", "first"), [("latest", 4), ("2", 2), ("0:1", 1), ("1970-01-04", 2), ("2100-01-01", 4)]
)
def test_it_starts_where_it_was_told_when_it_was_declared(flow, place, first):
    for n in range(4):
        flow.send({"n": n}, timestamp=(n + 1) * 86_400_000)
    flow.declare(startFrom=place)
    flow.send({"n": 4})
    flow.serve()
    flow.drain()
    assert flow.rows("value.n") == list(range(first, 5))
    assert flow.tarn.json("pipeline", "verify", "p")["checked"] == 5 - first


def test_verify_reports_gaps_duplicates_and_changed_bytes(flow):
    flow.create_topic(2)
    for partition in (0, 1):
        flow.send(*({"n": n} for n in range(50)), partition=partition)
    flow.start()
    flow.drain()
    assert "0 missing" in flow.tarn.run("pipeline", "verify", "p").stdout
    assert flow.tarn.json("pipeline", "verify", "p", "--sample", 7)["checked"] == 14
    flow.tarn.sql("""DELETE FROM db.t WHERE kafka.partition = 1 AND kafka.offset >= 47;
        INSERT INTO db.t FROM db.t WHERE kafka.partition = 0 AND kafka.offset = 9;
        UPDATE db.t SET value_bytes = 'x' WHERE kafka.partition = 0 AND kafka.offset = 20""")
    report = flow.tarn.json("pipeline", "verify", "p", status=3)
    assert [
        (f["kind"], f["partition"], f["first_offset"], f["last_offset"]) for f in report["faults"]
    ] == [
        ("duplicate", 0, 9, 9),
        ("changed", 0, 20, 20),
        ("gap", 1, 47, 49),
    ]
    assert (
        flow.tarn.json("pipeline", "verify", "p", "--first-offset", 21, "--last-offset", 46)[
            "checked"
        ]
        == 52
    )


def test_it_commits_by_size_before_the_interval(flow):
    flow.send(*[b"x" * 10_000] * 35)
    flow.start(format="bytes", commitInterval="1h", commitSize="100KB")
    flow.wait_for(lag=5)
    assert snapshots(flow) == 3


def test_the_memory_budget_makes_topics_commit_early(flow):
    flow.broker.create_topics(topics := [f"{flow.topic}-{n}" for n in range(3)])
    for topic in topics:
        flow.send(*[b"x" * 100_000] * 200, topic=topic)
    flow.declare(topic=None, topicPattern=f"{flow.topic}-.*", format="bytes", commitInterval="1h")
    flow.serve("--pipeline-memory", "32MiB")
    wait_until(lambda: flow.status()["lag"] * 100_000 <= 16 * 2**20)
    assert flow.tarn.value(
        "SELECT count(*) = count(DISTINCT (kafka.topic, kafka.offset)) FROM db.t"
    )


def test_pipelines_share_a_group_unless_they_share_a_topic(flow):
    flow.broker.create_topics([other := unique("other")])
    flow.declare()
    flow.declare(name="q", topic=other, table="db.u")
    flow.declare(name="r", table="db.v")
    flow.serve()
    flow.send({"n": 1})
    p, q, r = (flow.drain(name)["consumer_group"] for name in "pqr")
    assert p == q != r
    assert flow.rows("value.n") == flow.rows("value.n", "db.v") == [1]


def test_a_missing_topic_is_reported_and_waited_for(flow):
    flow.has_topic = True
    flow.start()
    assert "does not exist" in flow.wait_for(state="retrying")["last_error"]
    assert flow.topic not in flow.broker.admin.list_topics().topics
    flow.create_topic()
    flow.send({"n": 1})
    flow.wait_for(state="running", lag=0)


def test_tls_and_sasl_with_a_secret_that_is_not_stored(flow, certificate, tmp_path):
    (secret := tmp_path / "secret").write_text("wrong\n")
    client = {
        "bootstrap.servers": flow.broker.secure_address,
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(certificate),
        "sasl.mechanism": "PLAIN",
        "sasl.username": "tarn",
        "sasl.password": {"file": str(secret)},
    }
    flow.send({"n": 1})
    flow.declare(client=client)
    assert "Authentication failed" in flow.status()["kafka_error"]
    secret.write_text("open-sesame\n")
    server = flow.serve()
    flow.drain()
    assert flow.rows("value.n") == [1]
    assert b"open-sesame" not in flow.tarn.database.read_bytes()
    assert "open-sesame" not in json.dumps(
        [server.log(), server.admin.get("/api/v1/kafka-clusters")]
    )


def test_a_warehouse_on_s3(s3_tarn, broker, registry):
    flow = Flow(s3_tarn, broker, registry)
    with flow.start(mode="upsert", onError="dead-letter"):
        for key, v in ((1, "a"), (2, "a"), (1, "b")):
            flow.send({"id": key, "v": v}, "bad", key={"id": key})
            flow.drain()
    assert (flow.rows("id, v"), flow.letters()) == ([(2, "a"), (1, "b")], [1, 3, 5])
