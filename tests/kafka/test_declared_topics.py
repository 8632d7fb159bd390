"""Topics that `tarn apply` makes, on a real broker."""

import collections
import socket
import struct
import threading

import pytest
import yaml
from bench.kafka_servers import Broker
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from harness.declarations import apply, assert_export_is_whole, declare, plan, refusal, state
from harness.server import unique, wait_until


def cluster(address):
    return declare("KafkaCluster", "main", client={"bootstrap.servers": address})


def described(broker, topic):
    """Its number of partitions, and its retention."""
    (future,) = broker.admin.describe_configs([ConfigResource("topic", topic)]).values()
    partitions = broker.admin.list_topics(topic, timeout=60).topics[topic].partitions
    return len(partitions), future.result()["retention.ms"].value


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_one_declaration_yields_topic_table_pipeline_optimizers_and_grants(flow, tarn, kind):
    optimizers = {"compaction": {"configuration": {"minInputFiles": 7}}}
    ingest = {"table": "db.t", "format": "json", "owner": "shop", "readers": ["analysts"]}
    ingest |= {"optimizers": optimizers, "commitInterval": "0.2s", "tableFormat": kind}
    topic = declare(
        "Topic", flow.topic, partitions=2, config={"retention.ms": 86400000}, ingest=ingest
    )
    documents = [cluster(flow.broker.address), topic]
    assert list(apply(tarn, *documents)) == [
        "create Namespace db",
        "create Role analysts",
        "create Role shop",
        "create KafkaCluster main",
        f"create Topic main/{flow.topic}",
        "create Table db.t",
        "create Grant analysts on table db.t",
        "create Grant shop on table db.t",
        f"create Pipeline {flow.topic}",
    ]
    before = state(tarn)
    assert apply(tarn, *documents) == {}
    assert state(tarn) == before
    assert described(flow.broker, flow.topic) == (2, "86400000")

    server = flow.serve()
    flow.has_topic = True
    flow.send({"id": 1}, {"id": 2, "note": "x"}, b"not JSON")
    flow.drain(flow.topic)
    owner, reader = (server.principal() for _ in "12")
    server.admin.put(f"/api/v1/roles/shop/principals/{owner.name}")
    server.admin.put(f"/api/v1/roles/analysts/principals/{reader.name}")
    assert reader.column("SELECT value.id FROM db.t ORDER BY 1") == [1, 2]
    reader.sql_fails("DELETE FROM db.t", 403)
    assert owner.value("SELECT count(*) FROM db.t_dead_letters") == 1
    reader.sql_fails("FROM db.t_dead_letters", 403)
    dataset = owner.get("/api/v1/datasets/db.t")
    assert (dataset["Format"], dataset["Owner"]) == (kind, "shop")
    settings = owner.get("/api/v1/datasets/db.t/optimizers")["Optimizers"]
    assert [each["Enabled"] for each in settings] == [True] * 3
    assert settings[0]["Configuration"]["MinInputFiles"] == 7

    assert plan(tarn, *documents) == {}
    text = assert_export_is_whole(tarn)
    assert "retention.ms" in text
    tarn.run("apply", "-f", "-", stdin=text)
    assert plan(tarn, *documents) == {}


def test_a_topic_follows_its_declaration_but_loses_nothing_unasked(tarn, broker):
    name, main = unique("topic"), cluster(broker.address)

    def topic(partitions=2, retention=1000000, **more):
        return declare(
            "Topic", name, partitions=partitions, config={"retention.ms": retention}, **more
        )

    options = ("--set", "s", "--prune")
    apply(tarn, main, topic(), options=options)
    assert "cannot take partitions away" in refusal(tarn, main, topic(partitions=1))
    assert "Kafka's own tools" in refusal(tarn, main, topic(replicationFactor=3))
    assert "--allow-destroy" in refusal(tarn, main, topic(retention=5))
    apply(tarn, main, topic(3, 2000000))
    assert described(broker, name) == (3, "2000000")

    entry = ConfigEntry("retention.ms", "1500000", incremental_operation=AlterConfigOpType.SET)
    changed = ConfigResource("topic", name, incremental_configs=[entry])
    broker.admin.incremental_alter_configs([changed])[changed].result()
    wait_until(lambda: described(broker, name) == (3, "1500000"))
    assert apply(tarn, main, topic(3, 2000000)) == {
        f"update Topic main/{name} (drift)": ["config retention.ms: 1500000 -> 2000000"]
    }
    assert list(apply(tarn, main, options=options)) == [f"release Topic main/{name}"]
    assert described(broker, name) == (3, "2000000")


def test_apply_resumes_once_kafka_takes_the_topic(tarn, broker):
    name, main = unique("topic"), cluster(broker.address)
    ingest = {"table": "db.t", "format": "json"}
    error = refusal(tarn, main, declare("Topic", name, config={"retension.ms": 1}, ingest=ingest))
    assert f"Kafka refuses to create the topic {name}" in error and "retension.ms" in error
    assert list(apply(tarn, main, declare("Topic", name, ingest=ingest))) == [
        f"create Topic main/{name}",
        "create Table db.t",
        f"create Pipeline {name}",
    ]


class RequestCounter:
    """Relays connections to a broker, and counts Tarn's requests by API key."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.counts = collections.Counter()

    def start(self, target):
        host, port = target.split(":")
        self.spawn(self.accept, (host, int(port)))
        return self.address

    @staticmethod
    def spawn(work, *arguments):
        def run():
            # Either end may hang up at any time.
            try:
                work(*arguments)
            except OSError:
                return

        threading.Thread(target=run, daemon=True).start()

    def accept(self, target):
        while True:
            client, _ = self.listener.accept()
            server = socket.create_connection(target)
            self.spawn(self.relay, client, server, self.counts)
            self.spawn(self.relay, server, client, collections.Counter())

    @staticmethod
    def relay(source, sink, counts):
        with source, source.makefile("rb") as stream:
            while size := stream.read(4):
                frame = stream.read(struct.unpack(">i", size)[0])
                if frame[8:].startswith(b"\0\4tarn"):
                    counts[struct.unpack_from(">h", frame)[0]] += 1
                sink.sendall(size + frame)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def counted(tmp_path):
    """A counter that all requests to its own broker pass."""
    counter = RequestCounter()
    broker = Broker(tmp_path / "kafka", advertise=counter.start)
    yield counter
    broker.kill()
    counter.listener.close()


def test_planning_a_thousand_topics_makes_no_request_for_each(tarn, counted):
    def topic(n):
        ingest = {"table": f"db.t{n}", "format": "json", "owner": f"team{n % 10}"}
        return declare("Topic", f"t{n}", config={"retention.ms": 1000000 + n}, ingest=ingest)

    def requests(count, status):
        text = yaml.safe_dump_all([cluster(counted.address), *map(topic, range(count))])
        counted.counts.clear()
        tarn.run("plan", "-f", "-", stdin=text, status=status)
        return counted.counts.total()

    assert 0 < requests(1000, status=3) < 20
    assert len(apply(tarn, cluster(counted.address), *map(topic, range(1000)))) == 4012
    assert 0 < requests(1000, status=0) < 20
    describe_configs = 32
    assert counted.counts[describe_configs] == 1
