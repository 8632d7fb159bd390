"""Spark reads what pipelines wrote, whatever happened to them meanwhile."""

import random
import time

import pytest
from bench.kafka_servers import Broker
from confluent_kafka import Producer

from harness.kafka import Flow, record
from harness.rows import tuples
from harness.server import wait_until
from harness.spark import Spark, jdbc_catalog

RECORDS = 1_000_000
BAD_EVERY = 10_000


@pytest.fixture
def spark(root_session, tarn):
    return Spark(root_session, jdbc_catalog(tarn.warehouse))


@pytest.fixture
def own_flow(tarn, registry, tmp_path):
    """On a broker that the test may kill."""
    flow = Flow(tarn, Broker(tmp_path / "kafka"), registry)
    yield flow
    flow.broker.kill()
    flow.close()


def test_a_million_records_arrive_once_through_kills_rebalances_and_a_broker_restart(
    own_flow, spark
):
    flow, rng = own_flow, random.Random(4)
    flow.create_topic(6)
    flow.declare(format="avro", commitInterval="0.5s", commitSize="2MB")
    serialize = flow.avro(record("Event", id="long", text="string"))
    servers = [flow.serve(), flow.serve()]
    rounds = 10
    for number in range(rounds):
        ids = range(number * RECORDS // rounds, (number + 1) * RECORDS // rounds)
        values = [serialize({"id": n, "text": f"event {n}"}) for n in ids]
        wait_until(lambda: flow.status()["lag"] is not None)
        committed = flow.status()["last_commit_time"]
        producer = Producer(
            flow.broker.client_settings()
            | {"enable.idempotence": True, "queue.buffering.max.messages": 0}
        )
        for n, value in zip(ids, values, strict=True):
            producer.produce(flow.topic, value, partition=n % 6)
            if n % BAD_EVERY == 0:
                producer.produce(flow.topic, value[:-1], partition=n % 6)
        assert producer.flush(120) == 0
        wait_until(lambda before=committed: flow.status()["last_commit_time"] != before, 120)
        time.sleep(rng.random() * 0.2)
        if number == rounds // 2:
            flow.broker.kill()
            flow.broker.start()
        else:
            servers.pop(rng.randrange(2)).kill()
            servers.append(flow.serve())
    flow.drain(seconds=240)

    select = """count(*), count(DISTINCT value.id), max(value.id),
        count_if(value.text = concat('event ', value.id))"""
    (row,) = spark.sql(f"SELECT {select} FROM db.t")
    assert list(row.values()) == [RECORDS, RECORDS, RECORDS - 1, RECORDS]
    (row,) = spark.sql(
        "SELECT count(*) AS n, count(DISTINCT value_bytes) AS m FROM db.t_dead_letters"
    )
    assert row == dict.fromkeys("nm", RECORDS // BAD_EVERY)
    report = flow.tarn.json("pipeline", "verify", "p")
    assert (report["checked"], report["faults"]) == (RECORDS + RECORDS // BAD_EVERY, [])


@pytest.mark.parametrize(
    "spec", [{}, {"writeMode": "equality-deletes"}, {"properties": {"format-version": 3}}], ids=str
)
def test_upserts_go_on_after_compaction_by_tarn_and_by_spark(flow, spark, spec):
    flow.start(mode="upsert", keys=["id"], **spec)
    expected = {}

    def rows():
        return tuples(spark.arrow("SELECT id, v FROM db.t WHERE id >= 0 ORDER BY id"))

    jobs = [
        lambda: None,
        lambda: flow.tarn.run("optimize", "db.t"),
        lambda: spark.run(
            "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))",
            "CALL system.expire_snapshots('db.t', TIMESTAMP '2999-01-01 00:00:00', 1)",
        ),
        lambda: None,
    ]
    for step, job in enumerate(jobs):
        changes = dict.fromkeys(range(step, 40, step + 1), step)
        flow.send(*({"id": n, "v": v} for n, v in changes.items()))
        flow.send(None, key=str(step * 2))
        expected |= changes
        expected.pop(step * 2)
        flow.drain()
        assert rows() == sorted(expected.items())
        job()
        assert rows() == sorted(expected.items())
