"""Schema changes, dead letters and the registry."""

import base64
import struct

import pytest

from harness.kafka import record
from harness.server import unique


def test_compatible_changes_evolve_the_table(flow):
    old = flow.avro(record("R", id="int", ratio="float", gone="string", at=record("P", x="int")))
    new = flow.avro(
        record("R", id="long", ratio="double", at=record("P", x="int", y="int"), note="string")
    )
    first = {"id": 1, "ratio": 0.5, "gone": "g", "at": {"x": 1}}
    flow.send(old(first))
    flow.start(format="avro")
    flow.drain()
    flow.send(new({"id": 2**40, "ratio": 0.1, "at": {"x": 2, "y": 3}, "note": "n"}), old(first))
    flow.drain()
    before = (1, 0.5, "g", None, None)
    select = "value.id, value.ratio, value.gone, value.at.y, value.note"
    assert flow.rows(select) == [before, (2**40, 0.1, None, 3, "n"), before]


def test_an_incompatible_change_pauses_that_pipeline_alone_and_loses_nothing(flow):
    old, new = (flow.avro(record("R", amount=kind)) for kind in ("long", "string"))
    flow.send(old({"amount": 1}), new({"amount": "two"}), new({"amount": "three"}))
    flow.broker.create_topics([other := unique("other")])
    flow.declare(name="q", topic=other, table="db.u")
    server = flow.start(format="avro", owner="payments")
    error = flow.halted("contract")
    assert '"value.amount" has changed from bigint to string' in error
    assert "owner: payments" in error
    assert flow.rows("value.amount") == [1]
    flow.send({"n": 1}, topic=other)
    flow.drain("q")

    server.stop()
    flow.serve()
    assert flow.status()["state"] == "paused"
    flow.tarn.sql("ALTER TABLE db.t RENAME COLUMN value.amount TO cents")
    flow.tarn.run("pipeline", "resume", "p")
    assert flow.drain()["state"] == "running"
    assert flow.rows("value.cents, value.amount") == [(1, None), (None, "two"), (None, "three")]


def test_one_topic_of_a_pattern_pauses_by_itself(flow):
    flow.broker.create_topics([good := f"{flow.topic}.good", bad := f"{flow.topic}.bad"])
    flow.send(
        *(flow.avro(record("R", n=k))({"n": v}) for k, v in (("int", 1), ("string", ""))), topic=bad
    )
    flow.start(topic=None, topicPattern=rf"{flow.topic}\..*", table="db.{topic}", format="avro")
    flow.wait_for(state="degraded")
    flow.broker.create_topics([late := f"{flow.topic}.late"])
    for topic in (good, late):
        flow.send(flow.avro(record("R", n="int"))({"n": 2}), topic=topic)
    status = flow.wait_for(lag=1)
    assert {t["topic"]: t["state"] for t in status["topics"]} == {
        good: "running",
        late: "running",
        bad: "paused",
    }
    assert flow.rows("value.n", f"db.{flow.topic}_late") == [2]


def test_dead_letters_keep_bytes_and_reason_and_are_replayed_once(flow):
    flow.send({"n": 1})
    flow.start()
    flow.drain()
    flow.send({"n": 1.5}, "not json", {"n": 2}, key="k", headers=[("h", b"v")])
    flow.drain()
    assert flow.letters("kafka.offset, key_bytes, value_bytes, reason") == [
        (1, b"k", b'{"n": 1.5}', '"value.n": 1.5 is not a value of type bigint'),
        (2, b"k", b"not json", "the record is not a JSON object"),
    ]
    assert flow.tarn.json("pipeline", "replay", "p", status=3)["remaining"] == 2
    flow.tarn.sql("ALTER TABLE db.t RENAME COLUMN value.n TO whole")
    for replayed in (1, 0):
        report = flow.tarn.json("pipeline", "replay", "p", status=3)
        assert (report["replayed"], report["remaining"]) == (replayed, 1)
    assert flow.rows("kafka.offset, value.whole, value.n") == [
        (0, 1, None),
        (1, None, 1.5),
        (3, 2, None),
    ]
    assert flow.letters() == [2]
    report = flow.tarn.json("pipeline", "verify", "p")
    assert (report["checked"], report["dead_letters"], report["faults"]) == (4, 1, [])
    remaining = flow.tarn.json("erase", "db.t", "--where", "value.whole = 1", status=3)["remaining"]
    assert [(c["kind"], c["name"]) for c in remaining] == [("dead-letters", "db.t_dead_letters")]


def test_a_letter_whose_batch_was_not_committed_is_stored_once(flow):
    """A rollback leaves the two tables as a crash between their commits does."""
    flow.send({"n": 1})
    server = flow.start()
    flow.drain()
    first = flow.tarn.value("SELECT snapshot_id FROM db.t.snapshots")
    flow.send({"n": "x"}, {"n": 2}, {"m": "y"})
    flow.drain()
    server.stop()
    flow.tarn.sql(f"""RESTORE TABLE db.t TO VERSION AS OF {first};
        ALTER TABLE db.t DROP COLUMN value.m; ALTER TABLE db.t ADD COLUMN value.m int""")
    flow.tarn.run("pipeline", "resume", "p", "--from", "table")
    assert flow.tarn.json("pipeline", "replay", "p")["remaining"] == 0
    flow.serve()
    flow.drain()
    assert (flow.rows("kafka.offset"), flow.letters()) == ([0, 2], [1, 3])


def test_a_pipeline_can_stop_at_a_bad_record_and_be_told_to_skip_it(flow):
    flow.send({"n": 1}, "{", {"n": 2})
    flow.start(onError="stop")
    error = flow.halted("record")
    assert f"offset 1 of partition 0 of {flow.topic}" in error
    assert "--from 0:2" in error
    assert flow.rows("value.n") == [1]
    flow.tarn.run("pipeline", "resume", "p", "--from", "0:2")
    flow.drain()
    assert flow.rows("value.n") == [1, 2]
    assert len(flow.tarn.sql("SHOW TABLES IN db")) == 1


@pytest.mark.parametrize("outage", [503, 404, "wrong password"])
def test_a_registry_outage_is_retried_and_makes_no_dead_letter(flow, outage):
    flow.send(flow.avro(record("R", n="int"))({"n": 1}), struct.pack(">bi", 0, 999))
    flow.registry.outage, flow.registry.authorization = (
        (0, "other") if outage == "wrong password" else (outage, None)
    )
    flow.declare(format="avro", registry={"username": "u", "password": {"env": "SECRET"}})
    flow.serve(env={"SECRET": "pw"})
    assert "registry is unavailable" in flow.wait_for(state="retrying")["last_error"]
    flow.registry.outage, flow.registry.authorization = (
        0,
        "Basic " + base64.b64encode(b"u:pw").decode(),
    )
    flow.wait_for(lag=0, state="running")
    assert flow.rows("value.n") == [1]
    assert flow.letters("reason") == ["the registry has no schema 999"]


def test_a_schema_that_no_table_can_have_pauses_the_pipeline(flow):
    flow.send(flow.avro(record("Node", next=["null", "Node"]))({"next": None}))
    flow.start(format="avro")
    assert "recursive" in flow.halted("contract")


def test_json_with_data_for_keys_pauses_until_it_has_a_map(flow):
    flow.send(*({"seen": {f"user{n}": n}} for n in range(2100)))
    flow.start(layout="flat")
    assert "add a map" in flow.halted("contract")
    flow.tarn.sql("ALTER TABLE db.t ADD COLUMN seen map<string, int>")
    flow.tarn.run("pipeline", "resume", "p")
    flow.drain()
    assert flow.rows("seen") == [{f"user{n}": n} for n in range(2100)]


def test_a_partition_column_that_the_records_lack_pauses_the_pipeline(flow):
    flow.send({"region": "eu"})
    flow.start(layout="flat", partitionBy=["regoin"])
    assert "partitionBy" in flow.halted("contract")
    flow.declare("--replace", layout="flat", partitionBy=["region"])
    flow.drain()
    assert [field.name for field in flow.tarn.table("db.t").spec().fields] == ["region"]
