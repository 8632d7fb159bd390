"""Offsets: each record is taken once, or the pipeline stops and says why."""

import json
import signal

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.cimpl import NewPartitions

from harness.server import unique, wait_until
from harness.upkeep import EVERYTHING


def numbers(first, end):
    return [{"n": n} for n in range(first, end)]


def stored_offsets(flow):
    """As each snapshot has them, oldest first."""
    key = f"tarn.kafka.offsets.main/{flow.topic}"
    summaries = (snapshot.summary[key] for snapshot in flow.tarn.table("db.t").snapshots())
    return [json.loads(summary)["offsets"] for summary in summaries if summary]


def group_offsets(flow):
    request = ConsumerGroupTopicPartitions(flow.status()["consumer_group"])
    (future,) = flow.broker.admin.list_consumer_group_offsets([request]).values()
    return {p.partition: p.offset for p in future.result().topic_partitions}


def members(flow):
    """How many partitions each has."""
    (future,) = flow.broker.admin.describe_consumer_groups(
        [flow.status()["consumer_group"]]
    ).values()
    return sorted(len(member.assignment.topic_partitions) for member in future.result().members)


def test_offsets_stand_in_the_summary_the_property_and_the_group(flow):
    flow.create_topic(2)
    flow.send(*numbers(0, 3), partition=0)
    flow.send(*numbers(3, 5), partition=1)
    flow.start()
    flow.drain()
    text = flow.tarn.table("db.t").properties[f"tarn.kafka.offsets.main/{flow.topic}"]
    assert stored_offsets(flow)[-1] == json.loads(text)["offsets"] == {"0": 3, "1": 2}
    wait_until(lambda: group_offsets(flow) == {0: 3, 1: 2})


def test_it_resumes_exactly_after_compaction_and_expiry(flow):
    server = flow.start()
    for first in (0, 5):
        flow.send(*numbers(first, first + 5))
        flow.drain()
    server.kill()
    flow.tarn.run("optimize", "db.t")
    flow.tarn.run("vacuum", "db.t", *EVERYTHING)
    assert stored_offsets(flow) == []
    flow.send(*numbers(10, 15))
    flow.serve()
    flow.drain()
    assert flow.rows("value.n") == list(range(15))


def test_aborted_and_open_transactions_are_not_read(flow):
    flow.start()
    producer = Producer(flow.broker.client_settings() | {"transactional.id": unique("writer")})
    producer.init_transactions()

    def write(n):
        producer.begin_transaction()
        producer.produce(flow.topic, json.dumps({"n": n}))
        producer.flush()

    for n, end in enumerate((producer.commit_transaction, producer.abort_transaction) * 2):
        write(n)
        end()
    write(4)
    wait_until(lambda: flow.status()["topics"][0]["partitions"][0]["committed"] == 8)
    assert flow.rows("value.n") == [0, 2]
    assert len(stored_offsets(flow)) <= 2
    producer.commit_transaction()
    wait_until(lambda: flow.status()["topics"][0]["partitions"][0]["committed"] == 10)
    assert flow.rows("value.n") == [0, 2, 4]
    assert flow.tarn.json("pipeline", "verify", "p")["checked"] == 3


def test_partitions_that_move_in_mid_batch_are_taken_once(flow):
    flow.create_topic(4)
    first = flow.start(commitInterval="2s")
    sent = 0

    def send_until(condition):
        def step():
            nonlocal sent
            for n in range(sent, sent + 20):
                flow.send({"n": n}, partition=n % 4)
            sent += 20
            return condition()

        wait_until(step)

    send_until(lambda: members(flow) == [4])
    flow.serve()
    send_until(lambda: members(flow) == [2, 2])
    send_until(lambda: len(stored_offsets(flow)) >= 4)
    first.stop()
    send_until(lambda: members(flow) == [4])
    flow.drain()
    assert sorted(flow.rows("value.n")) == list(range(sent))
    for partition in "0123":
        offsets = [each.get(partition, 0) for each in stored_offsets(flow)]
        assert offsets == sorted(offsets)


def test_a_writer_that_wakes_after_another_took_over_is_refused(flow):
    first = flow.start(commitInterval="10s")
    flow.send(*numbers(0, 5))
    flow.drain()
    flow.send(*numbers(5, 10))
    wait_until(lambda: flow.status()["lag"] == 5)
    # A stop inside a commit would hold the catalog's lock, and the next one is seconds away.
    first.process.send_signal(signal.SIGSTOP)
    try:
        second = flow.serve()
        flow.drain()
        second.stop()
    finally:
        first.process.send_signal(signal.SIGCONT)
    flow.send(*numbers(10, 15))
    flow.drain()
    assert flow.rows("value.n") == list(range(15))


def test_two_groups_that_write_one_topic_into_one_table_fence_each_other(flow):
    flow.declare(commitSize="4KiB")
    flow.declare(name="q", topic=None, topicPattern=flow.topic, commitSize="5KiB")
    flow.serve()
    for first in range(0, 2000, 100):
        flow.send(*numbers(first, first + 100), "bad")
    flow.drain()
    assert flow.rows("value.n") == list(range(2000))
    assert flow.letters() == list(range(100, 2020, 101))


@pytest.mark.parametrize(("place", "expected"), [("table", [0, 1, 2]), ("committed", [0, 2])])
def test_a_rollback_pauses_until_told_where_to_resume(flow, place, expected):
    flow.start()
    for n in range(2):
        flow.send({"n": n})
        flow.drain()
    first = flow.tarn.table("db.t").snapshots()[0].snapshot_id
    flow.tarn.table("db.t").manage_snapshots().rollback_to_snapshot(first).commit()
    flow.send({"n": 2})
    assert "rolled back" in flow.halted("rollback")
    assert "--from table" in flow.tarn.fails("pipeline", "resume", "p")
    assert flow.rows("value.n") == [0]
    flow.tarn.run("pipeline", "resume", "p", "--from", place)
    flow.drain()
    assert flow.rows("value.n") == expected


def test_records_that_kafka_deleted_unread_are_an_error(flow):
    flow.send(*numbers(0, 2))
    server = flow.start()
    flow.drain()
    server.stop()
    flow.send(*numbers(2, 6))
    for future in flow.broker.admin.delete_records([TopicPartition(flow.topic, 0, 4)]).values():
        future.result()
    flow.serve()
    assert "Kafka has deleted records" in flow.halted("offsets")
    assert "from 4 to 6" in flow.tarn.fails("pipeline", "resume", "p", "--from", "3")
    flow.tarn.run("pipeline", "resume", "p", "--from", "earliest")
    flow.drain()
    assert flow.rows("value.n") == [0, 1, 4, 5]


@pytest.mark.parametrize("is_running", [True, False])
def test_a_topic_that_was_created_again_stops_the_pipeline(flow, is_running):
    flow.send(*numbers(0, 2))
    server = flow.start()
    flow.drain()
    if not is_running:
        server.stop()
    flow.broker.admin.delete_topics([flow.topic])[flow.topic].result()
    wait_until(lambda: flow.topic not in flow.broker.admin.list_topics().topics)
    flow.create_topic()
    flow.producer = Producer(flow.broker.client_settings())
    flow.send(*numbers(10, 15))
    if not is_running:
        flow.serve()
    assert "created again" in flow.halted("offsets")
    assert flow.rows("value.n") == [0, 1]
    flow.tarn.run("pipeline", "resume", "p", "--from", "earliest")
    flow.drain()
    assert sorted(flow.rows("value.n")) == [0, 1, *range(10, 15)]


def test_a_new_partition_is_read_from_its_start(flow):
    flow.send({"n": 0})
    flow.start(startFrom="latest", client={"topic.metadata.refresh.interval.ms": 500})
    flow.broker.admin.create_partitions([NewPartitions(flow.topic, 2)])[flow.topic].result()
    wait_until(
        lambda: len(flow.producer.list_topics(flow.topic).topics[flow.topic].partitions) == 2
    )
    flow.send({"n": 1}, partition=1)
    flow.drain()
    assert flow.rows("value.n") == [1]


def test_a_dropped_table_is_not_filled_again_unasked(flow):
    flow.send({"n": 0})
    flow.start()
    flow.drain()
    flow.tarn.sql("DROP TABLE db.t")
    flow.send({"n": 1})
    assert "dropped or renamed" in flow.halted("table")
    flow.tarn.run("undrop", "db.t")
    flow.tarn.run("pipeline", "resume", "p")
    flow.drain()
    assert flow.rows("value.n") == [0, 1]


def test_offsets_that_were_removed_do_not_start_the_topic_again(flow):
    flow.send({"n": 0})
    flow.start()
    flow.drain()
    flow.tarn.sql(f"ALTER TABLE db.t UNSET TBLPROPERTIES ('tarn.kafka.offsets.main/{flow.topic}')")
    flow.send({"n": 1})
    assert "were removed" in flow.halted("offsets")
    flow.tarn.fails("pipeline", "resume", "p")
    flow.tarn.run("pipeline", "resume", "p", "--from", "table")
    flow.drain()
    assert flow.rows("value.n") == [0, 1]


def test_a_matching_topic_does_not_write_into_a_table_that_is_in_use(flow, db):
    db.sql(f"CREATE TABLE db.{flow.topic} AS SELECT 1 AS id")
    flow.send({"id": 2})
    flow.start(topic=None, topicPattern=flow.topic, table="db.{topic}", layout="flat")
    assert "in use" in flow.halted("table")
    db.run("pipeline", "resume", "p", "--topic", flow.topic, "--from", "earliest")
    flow.drain()
    assert db.column(f"SELECT id FROM db.{flow.topic} ORDER BY id") == [1, 2]
