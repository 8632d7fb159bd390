"""Topics, serializers and pipelines for one test."""

import json
import subprocess
import time

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from harness.server import Server, unique, wait_until

# A killed server's partitions move on after this long.
SESSION = {"session.timeout.ms": 3000, "heartbeat.interval.ms": 200}


def document(kind, name, spec):
    """JSON is YAML."""
    return json.dumps({"apiVersion": "tarn/v1", "kind": kind, "name": name, "spec": spec})


def record(name, **fields):
    """An Avro record schema."""
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }


def compile_protobuf(folder, files):
    """A function from a message's full name to its class. `files` has texts by name."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    out = folder / "descriptors.bin"
    subprocess.run(["protoc", "-I", folder, "--include_imports", "-o", out, *files], check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


class Flow:
    """A new topic, and the pipeline `p` that takes it into db.t."""

    def __init__(self, tarn, broker, registry):
        self.tarn, self.broker, self.registry = tarn, broker, registry
        self.topic = unique("topic")
        self.producer = Producer(broker.client_settings() | {"enable.idempotence": True})
        self.schemas = SchemaRegistryClient({"url": registry.url})
        self.servers = []
        self.has_topic = False

    def create_topic(self, partitions=1):
        self.broker.create_topics([self.topic], partitions)
        self.has_topic = True

    def declare(self, *options, name="p", client=None, registry=None, **spec):
        """A field that is None is left out."""
        if not self.has_topic:
            self.create_topic()
        cluster = {
            "client": {"bootstrap.servers": self.broker.address, **SESSION, **(client or {})},
            "schemaRegistry": {"url": self.registry.url, **(registry or {})},
        }
        usual = {"cluster": "main", "topic": self.topic, "format": "json", "table": "db.t"}
        spec = {
            k: v for k, v in (usual | {"commitInterval": "0.2s"} | spec).items() if v is not None
        }
        text = (
            f"{document('KafkaCluster', 'main', cluster)}\n---\n{document('Pipeline', name, spec)}"
        )
        return self.tarn.json("pipeline", "create", "-f", "-", *options, stdin=text)

    def serve(self, *options, maintains=False, **more):
        flags = () if maintains else ("--no-maintenance",)
        self.servers.append(server := Server(self.tarn, *flags, *options, **more))
        return server

    def start(self, **spec):
        self.declare(**spec)
        return self.serve()

    def send(self, *values, topic=None, **options):
        """A dictionary is sent as JSON."""
        if not self.has_topic:
            self.create_topic()
        if isinstance(options.get("key"), dict):
            options["key"] = json.dumps(options["key"])
        for value in values:
            value = json.dumps(value) if isinstance(value, dict) else value
            self.producer.produce(topic or self.topic, value, **options)
        assert self.producer.flush(120) == 0

    def serializer(self, serializer, field="value"):
        return lambda value: serializer(value, SerializationContext(self.topic, field))

    def avro(self, schema, references=(), field="value"):
        schema = Schema(json.dumps(schema), "AVRO", list(references))
        return self.serializer(AvroSerializer(self.schemas, schema), field)

    def json_schema(self, schema, references=()):
        schema = Schema(json.dumps(schema), "JSON", list(references))
        return self.serializer(JSONSerializer(schema, self.schemas))

    def protobuf(self, message):
        return self.serializer(ProtobufSerializer(type(message), self.schemas))(message)

    def status(self, name="p"):
        return self.tarn.json("pipeline", "status", name)

    def wait_for(self, name="p", seconds=90, **wanted):
        """The status, once it has these values."""
        seen = []

        def has_them():
            if seen:
                time.sleep(0.1)
            seen[:] = [self.status(name)]
            is_stuck = seen[0]["state"] == "paused" and wanted.get("state") != "paused"
            assert not is_stuck, seen[0]["last_error"]
            return all(seen[0][key] == value for key, value in wanted.items())

        try:
            wait_until(has_them, seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{seen[0]}") from None
        return seen[0]

    def drain(self, name="p", seconds=90):
        return self.wait_for(name, seconds, lag=0)

    def halted(self, cause, name="p"):
        """The error that the pipeline has paused for."""
        return self.wait_for(name, state="paused", last_error_cause=cause)["last_error"]

    def rows(self, select, table="db.t"):
        """In the order of their records, each as a tuple or as its one value."""
        kafka = "(COLUMNS('^_?kafka$'))"
        order = f"{kafka}['partition'], {kafka}['offset']"
        rows = self.tarn.arrow(f"SELECT {select} FROM {table} ORDER BY {order}")
        columns = [column.to_pylist(maps_as_pydicts="strict") for column in rows.columns]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    def letters(self, select="kafka.offset"):
        return self.rows(select, "db.t_dead_letters")

    def consume(self, topic):
        """All that Kafka has of each record, by partition and offset."""
        settings = {"group.id": unique("reader"), "enable.partition.eof": True}
        consumer = Consumer(self.broker.client_settings() | settings)
        partitions = set(consumer.list_topics(topic).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, partition, 0) for partition in partitions])
        records = []
        while partitions:
            m = consumer.poll(60)
            if m.error():
                assert m.error().code() == KafkaError._PARTITION_EOF
                partitions.discard(m.partition())
            else:
                place = m.partition(), m.offset()
                records.append((*place, m.timestamp(), m.key(), m.value(), m.headers()))
        consumer.close()
        return sorted(records)

    def close(self):
        for server in self.servers:
            server.__exit__()
