"""Declaring pipelines, which needs no broker."""

import pytest

FILE = """\
apiVersion: tarn/v1
kind: KafkaCluster
name: main
spec:
  client: {bootstrap.servers: "127.0.0.1:1"}   # librdkafka's
---
apiVersion: tarn/v1
kind: Pipeline
name: orders
spec:
  cluster: main
  topic: orders
  format: json
  table: raw.orders
  owner: Café
"""


def create(tarn, text, *options):
    (path := tarn.directory / "p.yaml").write_bytes(
        text if isinstance(text, bytes) else text.encode()
    )
    return "pipeline", "create", "-f", path.name, *options


def outcomes(tarn, *arguments):
    return [each["outcome"] for each in tarn.json(*create(tarn, *arguments))]


def test_declaring_again_changes_nothing_unless_it_replaces(tarn):
    assert outcomes(tarn, FILE) == ["created"] * 2
    assert outcomes(tarn, FILE) == ["unchanged"] * 2
    changed = FILE + "  commitInterval: 1m\n"
    assert "--replace" in tarn.fails(*create(tarn, changed))
    assert outcomes(tarn, changed, "--replace") == ["unchanged", "replaced"]
    assert "already takes" in tarn.fails(*create(tarn, FILE.replace("name: orders", "name: twin")))
    assert "delete its pipelines first" in tarn.fails("pipeline", "delete", "--cluster", "main")
    tarn.run("pipeline", "delete", "orders")
    tarn.run("pipeline", "delete", "--cluster", "main")
    assert tarn.json("pipeline", "list") == []
    assert "no pipeline orders" in tarn.fails("pipeline", "pause", "orders")


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace("\n", "\r\n"),
        f"---\n{FILE}\n---\n",
        FILE.strip(),
    ],
    ids=["bom", "utf-16", "crlf", "empty documents", "no last line end"],
)
def test_a_file_as_editors_save_it_declares_the_same(tarn, saved):
    outcomes(tarn, FILE)
    assert outcomes(tarn, saved) == ["unchanged"] * 2


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("format: json", "format: xml", 13, "json, avro, protobuf"),
        ("format: json", "fromat: json", 13, "did you mean format?"),
        ("topic: orders", "topic: orders.*", 12, "topicPattern"),
        ("topic: orders", "topicPattern: '('", 12, "regular expression"),
        ("table: raw.orders", "table: orders", 14, "namespace"),
        ("owner: Café", "commitInterval: soon", 15, "30s or 5m"),
        ("owner: Café", "startFrom: yesterday", 15, "earliest, latest"),
        ("owner: Café", "keys: [id]", 15, "upsert"),
        ("owner: Café", "partitionBy: ['week(ts)']", 15, "week"),
        ("owner: Café", "properties: {tarn.onwer: x}", 15, "tarn.owner"),
        ("owner: Café", "topic: twice", 15, "twice"),
        ("owner: Café", "owner: [", 16, "not valid YAML"),
        ("kind: Pipeline", "kind: Pipe", 8, "KafkaCluster or Pipeline"),
        ("name: orders", "name: a/b", 9, "letters"),
        ('1"}', '1", sasl.password: hunter2}', 5, "env: VARIABLE"),
        ('1"}', '1", enable.auto.commit: true}', 5, "Tarn's to set"),
        ('1"}', '1", plugin.library.paths: x}', 5, "not allowed"),
        ('1"}', '1", no.such: 1}', 5, "librdkafka"),
    ],
)
def test_an_error_has_its_line_and_nothing_is_stored(tarn, old, new, line, words):
    error = tarn.fails(*create(tarn, FILE.replace(old, new)))
    assert f"p.yaml:{line}: " in error
    assert words in error
    assert "hunter2" not in error
    assert not tarn.database.exists()


def test_status_without_a_broker_says_so(tarn):
    outcomes(tarn, FILE)
    status = tarn.json("pipeline", "status", "orders")
    assert status["lag"] is None
    assert "127.0.0.1:1" in status["kafka_error"]
