"""Keyed records and change events."""

import base64
import json
import random
from datetime import date, datetime
from decimal import Decimal

import pytest

from harness.kafka import record
from harness.server import wait_until
from harness.upkeep import set_optimizer

MODES = {
    "position deletes": ({}, {0, 1}),
    "deletion vectors": ({"properties": {"format-version": 3}}, {0, 1}),
    "copy-on-write": ({"writeMode": "copy-on-write"}, {0}),
    "equality deletes": ({"writeMode": "equality-deletes"}, {0, 2}),
    "by day": ({"partitionBy": ["day(_kafka.timestamp)"]}, {0, 1}),
}


def table(flow, select="id, v"):
    return sorted(tuple(row.values()) for row in flow.tarn.sql(f"SELECT {select} FROM db.t"))


@pytest.mark.parametrize("mode", MODES)
def test_the_last_change_of_a_key_wins(flow, mode):
    spec, contents = MODES[mode]

    def send(day, *changes):
        for key, v in changes:
            flow.send(v and {"id": key, "v": v}, key={"id": key}, timestamp=day * 86_400_000)

    send(1, (1, "a"), (2, "a"), (1, "b"), (3, "a"), (3, None), (4, None), (4, "a"), (5, "a"))
    server = flow.start(mode="upsert", **spec)
    flow.drain()
    assert table(flow) == [(1, "b"), (2, "a"), (4, "a"), (5, "a")]
    server.stop()
    send(2, (1, "c"), (2, None), (3, "b"), (4, None), (4, "b"))
    flow.serve()
    flow.drain()
    assert table(flow) == [(1, "c"), (3, "b"), (4, "b"), (5, "a")]
    assert set(flow.tarn.column("SELECT content FROM db.t.files")) == contents
    send(3, (1, None))
    flow.drain()
    assert table(flow) == [(3, "b"), (4, "b"), (5, "a")]


def test_a_tombstone_of_an_unknown_key_makes_no_snapshot(flow):
    flow.send(None, key="1")
    flow.start(mode="upsert", keys=["id"])
    flow.drain()
    assert flow.tarn.sql("FROM db.t.snapshots") == []


@pytest.mark.parametrize("kind", ["text", "avro", "avro record"])
def test_a_tombstone_is_matched_by_its_key(flow, kind):
    value = flow.avro(record("R", id="long", v="string"))
    in_record = flow.avro(record("K", id="int"), field="key")
    key = {
        "text": str,
        "avro": flow.avro({"type": "int"}, field="key"),
        "avro record": lambda n: in_record({"id": n}),
    }[kind]
    flow.send(value({"id": 1, "v": "a"}), value({"id": 2, "v": "a"}))
    flow.start(mode="upsert", keys=["id"], format="avro", layout="envelope")
    flow.drain()
    flow.send(None, key=key(1))
    flow.drain()
    assert table(flow, "value.id, value.v") == [(2, "a")]


def test_raw_records_are_upserted_by_the_bytes_of_their_key(flow):
    flow.start(mode="upsert", format="bytes", onError="dead-letter")
    for key, value in (
        (b"\xff", b"a"),
        (b"b", b"a"),
        (b"c", b"a"),
        (b"\xff", b"b"),
        (b"b", None),
        (None, b"x"),
    ):
        flow.send(value, key=key)
        flow.drain()
    assert flow.rows("key_bytes, value_bytes") == [(b"c", b"a"), (b"\xff", b"b")]
    assert flow.letters("reason") == ["the record has no key"]
    assert "--force" in flow.tarn.fails("pipeline", "replay", "p")


def test_equality_deletes_are_refused_on_a_partitioned_table(flow, db):
    db.sql("CREATE TABLE db.t (id bigint, day date) PARTITIONED BY (day)")
    flow.send({"id": 1, "day": "2024-01-01"})
    flow.start(mode="upsert", keys=["id"], writeMode="equality-deletes")
    assert "would miss rows" in flow.halted("table")


def test_records_without_a_usable_key_pause_the_pipeline(flow):
    flow.send({"id": 1}, key="1")
    flow.start(mode="upsert")
    assert "`keys`" in flow.halted("contract")
    flow.declare("--replace", mode="upsert", keys="id")
    flow.drain()
    assert table(flow, "id") == [(1,)]


def test_debezium_json_with_its_schema_has_the_source_types(flow):
    def field(name, kind, logical=None, **parameters):
        return {"field": name, "type": kind, "optional": True} | (
            {"name": logical, "parameters": parameters} if logical else {}
        )

    fields = [
        field("id", "int32"),
        field("price", "bytes", "org.apache.kafka.connect.data.Decimal", scale="2"),
        field("day", "int32", "io.debezium.time.Date"),
        field("at", "int64", "io.debezium.time.MicroTimestamp"),
        field("raw", "bytes"),
    ]
    sides = [field(side, "struct") | {"fields": fields} for side in ("before", "after")]
    schema = {"type": "struct", "fields": [*sides, field("op", "string")]}

    def send(op, key, after=None):
        wrapped = {"schema": {"type": "struct", "fields": fields[:1]}, "payload": {"id": key}}
        flow.send(
            {"schema": schema, "payload": {"before": None, "after": after, "op": op}}, key=wrapped
        )

    row = {
        "price": base64.b64encode(b"\xfb\x2e").decode(),
        "day": 1,
        "at": 1_000_001,
        "raw": "/w==",
    }
    send("r", 1, row | {"id": 1})
    send("c", 2, row | {"id": 2})
    send("d", 2)
    send("t", 0)
    flow.start(mode="debezium")
    assert "truncated" in flow.halted("record")
    assert flow.rows("* EXCLUDE (_kafka)") == [
        (1, Decimal("-12.34"), date(1970, 1, 2), datetime(1970, 1, 1, 0, 0, 1, 1), b"\xff")
    ]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("avro", "position deletes"),
        ("json", "deletion vectors"),
        ("json", "copy-on-write"),
        ("avro", "equality deletes"),
    ],
)
def test_a_debezium_stream_ends_equal_to_its_source_under_compaction(flow, kind, mode):
    side = record("Value", shop="string", id="long", v=["null", "string"])
    envelope = record("Envelope", before=["null", side], after=["null", "Value"], op="string")
    key_schema = record("Key", shop="string", id="long")
    value_of, key_of = (
        (flow.avro(envelope), flow.avro(key_schema, field="key"))
        if kind == "avro"
        else (json.dumps,) * 2
    )
    flow.create_topic(4)
    flow.declare(mode="debezium", format=kind, **MODES[mode][0])
    flow.serve(maintains=True)
    flow.serve()
    source, rng = {}, random.Random(3)

    def emit(op, key, v=None):
        names = {"shop": key[0], "id": key[1]}
        before = names | {"v": source.pop(key)} if op in "ud" else None
        event = {"before": before, "after": None if op == "d" else names | {"v": v}, "op": op}
        flow.producer.produce(flow.topic, value_of(event), key_of(names))
        if op == "d":
            flow.producer.produce(flow.topic, None, key_of(names))
        else:
            source[key] = v

    def change():
        for _ in range(150):
            key, other = ((rng.choice("ab"), rng.randrange(400)) for _ in "12")
            v, chance = str(rng.random()), rng.random()
            if key not in source or chance < 0.6:
                emit("u" if key in source else "c", key, v)
                continue
            emit("d", key)
            # Debezium sends a change of key as a delete and a create.
            if chance < 0.8 and other not in source:
                emit("c", other, v)
        flow.send()
        return flow.tarn.value("SELECT count(*) FROM db.t.snapshots WHERE operation = 'replace'")

    wait_until(lambda: flow.tarn.run("sql", "FROM db.t", status=None).returncode == 0)
    set_optimizer(flow.tarn, "compaction", MinInputFiles=2, MinIntervalHours=0, SettleHours=0)
    wait_until(lambda: change() >= 4, 240)
    flow.drain()
    assert table(flow, "shop, id, v") == sorted((*key, v) for key, v in source.items())


def test_an_update_that_changes_the_key_removes_the_old_row(flow):
    flow.start(mode="debezium", keys=["id"])
    for before, after in ((None, 1), (None, 2), (1, 3)):
        event = {"before": before and {"id": before}, "after": {"id": after, "v": "x"}}
        flow.send(event | {"op": "u" if before else "c"})
        flow.drain()
    assert table(flow, "id") == [(2,), (3,)]


def test_a_key_with_other_fields_replaces_no_rows(flow):
    flow.start(mode="upsert")
    for n in (1, 2):
        flow.send({"shop": "a", "id": n}, key={"shop": "a", "id": n})
    flow.drain()
    flow.send({"shop": "a", "id": 3}, key={"shop": "a"})
    assert "has the fields shop, not id,shop" in flow.halted("contract")
    assert table(flow, "id") == [(1,), (2,)]


def test_a_tombstone_whose_key_is_a_json_string(flow):
    flow.send({"id": "café"}, {"id": "tea"})
    flow.send(None, key=json.dumps("café"))
    flow.start(mode="upsert", keys=["id"])
    flow.drain()
    assert table(flow, "id") == [("tea",)]


def test_debezium_events_that_would_damage_a_row_are_set_aside(flow):
    wrong = {"type": "struct", "fields": [{"field": "before", "type": "bytes"}]}
    flow.send(
        {"op": "c", "after": {"id": 1, "v": "long"}},
        {"op": "u", "after": {"id": 1, "v": "__debezium_unavailable_value"}},
        {"schema": wrong, "payload": {"op": "d", "before": "AA=="}},
        '{"schema":{"x":' + "[" * 400_000 + "]" * 400_000 + ',"type":"struct"},"payload":{}}',
    )
    flow.start(mode="debezium", keys=["id"], onError="dead-letter")
    flow.drain()
    assert (table(flow), flow.letters()) == ([(1, "long")], [1, 2, 3])


def test_a_batch_that_grows_when_it_is_decoded_is_committed_in_parts(flow):
    flow.send(
        {"id": 0} | {f"c{n}": n for n in range(500)}, *({"id": n % 7000} for n in range(12_000))
    )
    flow.start(mode="upsert", keys=["id"], commitSize="4MB")
    flow.drain()
    assert flow.rows("_kafka.offset") == list(range(5001, 12_001))
    assert flow.tarn.value("SELECT count(*) FROM db.t.snapshots") > 1
