"""The columns of a raw table, and the way back to a topic."""

import base64
import json
import random
from datetime import UTC, datetime

from harness.server import unique

NOON = 1_700_049_600_000


def test_a_row_has_the_value_the_bytes_and_where_they_came_from(flow):
    headers = [("a", b"1"), ("b", None), ("a", b""), ("c", b"\xff")]
    flow.send(b'{"id": 7}', key=b"\x00k", headers=headers, timestamp=NOON)
    flow.send(None, key=b"", timestamp=NOON + 86_400_000)
    flow.start()
    flow.drain()
    table = flow.tarn.table("db.t")
    assert [f.name for f in table.schema().fields] == [
        *("value", "value_bytes", "key_bytes", "event", "kafka", "archive")
    ]
    first, second = sorted(table.scan().to_arrow().to_pylist(), key=lambda r: r["kafka"]["offset"])
    assert first.pop("archive")["pipeline"] == "p"
    assert first == {
        "value": {"id": 7},
        "value_bytes": b'{"id": 7}',
        "key_bytes": b"\x00k",
        "event": None,
        "kafka": {
            "cluster": "main",
            "topic": flow.topic,
            "partition": 0,
            "offset": 0,
            "timestamp": datetime(2023, 11, 15, 12, tzinfo=UTC),
            "headers": [{"key": key, "value": value} for key, value in headers],
        },
    }
    assert (second["value"], second["value_bytes"], second["key_bytes"]) == (None, None, b"")
    assert table.inspect.partitions().num_rows == 2
    assert len(table.scan("kafka.timestamp >= '2023-11-16T00:00:00+00:00'").plan_files()) == 1


def test_cloud_events_are_read_in_binary_and_structured_mode(flow):
    core = {"id": "e1", "source": "/shop", "type": "placed", "subject": "o-1"}
    attributes = core | {"time": "2024-05-01T10:00:00.5+02:00", "specversion": "1.0", "trace": "x"}
    flow.send({"n": 1}, headers=[(f"ce_{name}", value) for name, value in attributes.items()])
    structured = [("content-type", "application/cloudevents+json; charset=UTF-8")]
    encoded = base64.b64encode(b'{"n": 3}').decode()
    flow.send(
        attributes | {"data": {"n": 2}},
        attributes | {"data_base64": encoded},
        attributes,
        headers=structured,
    )
    flow.start()
    flow.drain()
    event = core | {
        "time": datetime(2024, 5, 1, 8, 0, 0, 500_000, UTC),
        "extensions": {"specversion": "1.0", "trace": "x"},
    }
    assert flow.rows("event, value.n") == [(event, n) for n in (1, 2, 3, None)]


def test_a_flat_table_has_the_fields_as_columns_and_may_be_partitioned_by_them(flow):
    flow.send({"id": 1, "region": "eu"}, {"id": 2, "region": "us", "tags": ["a"]})
    flow.start(layout="flat", partitionBy=["region"], properties={"format-version": 3}, owner="ops")
    flow.drain()
    assert flow.tarn.column("SELECT column_name FROM (DESCRIBE FROM db.t)") == [
        "id",
        "region",
        "tags",
        "_kafka",
    ]
    assert flow.rows("id, region, tags") == [(1, "eu", None), (2, "us", ["a"])]
    assert flow.tarn.value("SELECT count(*) FROM db.t.partitions") == 2
    assert flow.tarn.table("db.t").properties["tarn.owner"] == "ops"
    assert "tarn.kafka" not in json.dumps(flow.tarn.sql("SHOW CREATE TABLE db.t"))


def test_an_existing_flat_table_keeps_its_types_and_rules(flow, db):
    db.sql("CREATE TABLE db.t (id int NOT NULL, price decimal(9, 2), labels map<string, bigint>)")
    flow.send(
        '{"ID": 1, "price": 0.10, "labels": {"a": 1}}', {"price": 1}, '{"id": 3, "price": 0.001}'
    )
    flow.start(layout="flat")
    flow.drain()
    assert db.sql("SELECT id, price::VARCHAR AS price, labels['a'] AS a FROM db.t") == [
        {"id": 1, "price": "0.10", "a": 1}
    ]
    assert flow.letters("reason") == [
        '"id" is NOT NULL, but has no value',
        '"price": 0.001 is not a value of type decimal(9,2)',
    ]


def test_topic_to_table_to_topic_is_identical(flow):
    flow.create_topic(3)
    rng = random.Random(1)

    def some_bytes():
        return rng.choice([None, b"", rng.randbytes(rng.choice([1, 30, 5000]))])

    for _ in range(3000):
        flow.producer.produce(
            flow.topic,
            some_bytes(),
            some_bytes(),
            partition=rng.randrange(3),
            timestamp=NOON + rng.randrange(3 * 86_400_000),
            headers=[(rng.choice(["a", "é", ""]), some_bytes()) for _ in range(rng.randrange(4))],
        )
    flow.send()
    flow.start(format="bytes", commitSize="1MB")
    flow.drain()
    flow.tarn.run("optimize", "db.t", "--by", "key_bytes")
    flow.broker.create_topics([copy := unique("copy"), part := unique("part")], 3)
    assert flow.tarn.json("pipeline", "republish", "p", "--to-topic", copy) == {"records": 3000}
    original = flow.consume(flow.topic)
    assert flow.consume(copy) == original

    bounds = ("--partition", 1, "--first-offset", 10, "--last-offset", 500)
    flow.tarn.run(
        "pipeline", "republish", "p", "--to-topic", part, *bounds, "--since", "2023-11-16T12:00Z"
    )
    assert [r[2:] for r in flow.consume(part)] == [
        r[2:] for r in original if r[0] == 1 and 10 <= r[1] <= 500 and r[2][1] >= NOON + 86_400_000
    ]
    flow.broker.create_topics([narrow := unique("narrow")])
    assert "--repartition" in flow.tarn.fails("pipeline", "republish", "p", "--to-topic", narrow)
    flow.tarn.run("pipeline", "republish", "p", "--to-topic", narrow, "--repartition")
    assert len(flow.consume(narrow)) == 3000
