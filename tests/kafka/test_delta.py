"""Pipelines into Delta tables, as delta-rs reads them."""

import json
import time

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from harness.delta import Log
from harness.kafka import record
from harness.readers import delta_rows
from harness.rows import assert_same_rows, tuples
from harness.server import wait_until
from harness.upkeep import EVERYTHING, age


def numbers(first, end):
    return [{"n": n} for n in range(first, end)]


def rows(flow, select, where="true", table="db.t"):
    return sorted(tuples(delta_rows(Log.of(flow.tarn, table).table, where, select)), key=repr)


def taken(flow):
    return sorted(n for (n,) in rows(flow, "value.n"))


def offsets(flow, *partitions):
    table = DeltaTable(Log.of(flow.tarn).table)
    prefix = f"tarn.kafka.offsets.main/{flow.topic}"
    return [table.transaction_version(f"{prefix}:{partition}") for partition in partitions]


def test_each_record_is_taken_once_through_kills(flow):
    flow.create_topic(2)
    flow.declare(tableFormat="delta", commitSize="2KiB")
    sent = 0
    for attempt in range(3):
        server = flow.serve()
        for partition in (0, 1):
            flow.send(*numbers(sent, sent := sent + 300), partition=partition)
        wait_until(lambda: flow.status()["lag"] < 600)
        time.sleep(0.01 * attempt)
        server.kill()
    flow.serve()
    flow.drain()
    assert (taken(flow), offsets(flow, 0, 1)) == (list(range(sent)), [900, 900])
    assert flow.tarn.json("pipeline", "verify", "p")["checked"] == sent


def test_offsets_outlast_compaction_vacuum_and_the_log_that_held_them(flow):
    server = flow.start(tableFormat="delta", properties={"delta.checkpointInterval": 1})
    for first in (0, 5):
        flow.send(*numbers(first, first + 5))
        flow.drain()
    server.stop()
    folder = Log.of(flow.tarn).table
    assert DeltaTable(folder).metadata().partition_columns == []
    last_batch = Log(folder).path(Log(folder).latest())
    flow.tarn.run("optimize", "db.t")
    age((folder / "_delta_log").iterdir(), 40)
    flow.tarn.run("vacuum", "db.t", *EVERYTHING)
    assert (last_batch.exists(), offsets(flow, 0)) == (False, [10])
    flow.send(*numbers(10, 15))
    flow.serve()
    flow.drain()
    assert (taken(flow), offsets(flow, 0)) == (list(range(15)), [15])


def test_another_engine_may_compact_and_checkpoint_meanwhile(flow):
    flow.start(tableFormat="delta")
    for first in (0, 5, 10):
        flow.send(*numbers(first, first + 5))
        flow.drain()
        table = DeltaTable(Log.of(flow.tarn).table)
        table.optimize.compact()
        table.create_checkpoint()
    assert (taken(flow), flow.drain()["state"]) == (list(range(15)), "running")


def test_two_groups_that_write_one_topic_into_one_table_fence_each_other(flow):
    flow.declare(tableFormat="delta", commitSize="4KiB")
    flow.declare(
        tableFormat="delta", name="q", topic=None, topicPattern=flow.topic, commitSize="5KiB"
    )
    flow.serve()
    for first in range(0, 1000, 100):
        flow.send(*numbers(first, first + 100), "bad")
    flow.drain()
    assert taken(flow) == list(range(1000))
    assert flow.letters() == list(range(100, 1010, 101))


@pytest.mark.parametrize("has_vectors", [False, True])
def test_the_last_change_of_a_key_wins_and_the_feed_has_it(flow, has_vectors):
    def send(*changes):
        for key, v in changes:
            value = v and json.dumps({"id": key, "v": v})
            flow.producer.produce(flow.topic, value, json.dumps({"id": key}))
        flow.send()

    flow.create_topic()
    send((1, "a"), (2, "a"), (1, "b"), (3, "a"), (3, None), (4, "a"), (5, "a"))
    properties = {
        "delta.enableChangeDataFeed": "true",
        "delta.enableDeletionVectors": str(has_vectors).lower(),
    }
    server = flow.start(tableFormat="delta", mode="upsert", properties=properties)
    flow.drain()
    server.stop()
    assert rows(flow, "id, v") == [(1, "b"), (2, "a"), (4, "a"), (5, "a")]
    folder = Log.of(flow.tarn).table
    version = Log(folder).latest()
    send((1, "c"), (2, None), (3, "b"), (9, None))
    flow.serve()
    flow.drain()
    assert rows(flow, "id, v", "id < 5") == [(1, "c"), (3, "b"), (4, "a")]
    assert bool(list(folder.rglob("*.bin"))) == has_vectors
    feed = pa.table(DeltaTable(folder).load_cdf(version + 1).read_all())
    assert_same_rows(
        feed.select(["id", "v", "_change_type"]),
        [
            (1, "b", "update_preimage"),
            (1, "c", "update_postimage"),
            (2, "a", "delete"),
            (3, "b", "insert"),
        ],
    )


@pytest.mark.parametrize(("place", "expected"), [("table", [0, 1, 2]), ("committed", [0, 2])])
def test_a_restore_pauses_until_told_where_to_resume(flow, place, expected):
    flow.start(tableFormat="delta")
    versions = []
    for n in range(2):
        flow.send({"n": n})
        flow.drain()
        versions.append(Log.of(flow.tarn).latest())
    flow.tarn.sql(f"RESTORE TABLE db.t TO VERSION AS OF {versions[0]}")
    flow.send({"n": 2})
    assert "rolled back" in flow.halted("rollback")
    assert taken(flow) == [0]
    flow.tarn.run("pipeline", "resume", "p", "--from", place)
    flow.drain()
    assert (taken(flow), offsets(flow, 0)) == (expected, [3])


def test_dead_letters_are_replayed_once(flow):
    flow.send({"n": 1})
    flow.start(tableFormat="delta", properties={"delta.columnMapping.mode": "name"})
    flow.drain()
    flow.send({"n": 1.5}, "not json", {"n": 2})
    flow.drain()
    assert flow.letters("value_bytes") == [b'{"n": 1.5}', b"not json"]
    flow.tarn.sql("ALTER TABLE db.t RENAME COLUMN value.n TO whole")
    for replayed in (1, 0):
        report = flow.tarn.json("pipeline", "replay", "p", status=3)
        assert (report["replayed"], report["remaining"]) == (replayed, 1)
    assert rows(flow, "value.whole, value.n") == [(1, None), (2, None), (None, 1.5)]
    assert flow.letters() == [2]
    report = flow.tarn.json("pipeline", "verify", "p")
    assert (report["checked"], report["dead_letters"], report["faults"]) == (4, 1, [])


def test_new_fields_evolve_the_table_and_a_wider_type_waits_for_its_feature(flow):
    first, added, wider = (
        flow.avro(record("R", id=kind, place=record("P", **inner), **more))
        for kind, inner, more in (
            ("int", {"x": "int"}, {}),
            ("int", {"x": "int", "y": "int"}, {"note": "string"}),
            ("long", {"x": "int"}, {}),
        )
    )
    flow.send(first({"id": 1, "place": {"x": 1}}))
    flow.start(tableFormat="delta", format="avro", layout="flat")
    flow.drain()
    flow.send(added({"id": 2, "place": {"x": 2, "y": 3}, "note": "n"}))
    flow.drain()
    assert rows(flow, "id, place.y, note") == [(1, None, None), (2, 3, "n")]
    flow.send(wider({"id": 2**40, "place": {"x": 4}}))
    assert "delta.enableTypeWidening" in flow.halted("contract")
    flow.tarn.sql("ALTER TABLE db.t SET TBLPROPERTIES ('delta.enableTypeWidening' = 'true')")
    flow.tarn.run("pipeline", "resume", "p")
    flow.drain()
    # delta-rs lacks type widening.
    assert flow.rows("id") == [1, 2, 2**40]
