"""Runs each target of tests/fuzz under ASan and UBSan, from samples that real writers have made."""

import io
import json
import re
import subprocess

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.tarn import REPOSITORY

FUZZER = REPOSITORY / "build/asan/tarn_fuzz"
# What one input of up to 64 KiB may take. Compressed data may expand to 1 GiB.
LIMITS = ["-max_len=65536", "-timeout=20", "-malloc_limit_mb=2100", "-rss_limit_mb=6000"]


def table_files(db, pattern, properties):
    db.sql(f"""CREATE TABLE db.t (id bigint, text string,
                 s struct<d: decimal(9, 2), f: double>, at date)
               PARTITIONED BY (text) TBLPROPERTIES ({properties});
               INSERT INTO db.t SELECT range, 'a', (1.5, range), '2024-01-01' FROM range(9);
               DELETE FROM db.t WHERE id IN (1, 2, 7)""")
    return [file.read_bytes() for file in sorted(db.warehouse.rglob(pattern))]


def avro(db):
    for sample in table_files(db, "*.avro", "'format-version' = '3'"):
        yield sample
        reader, plain = fastavro.reader(io.BytesIO(sample)), io.BytesIO()
        fastavro.writer(plain, reader.writer_schema, list(reader))
        yield plain.getvalue()


def metadata(db):
    return table_files(db, "*.metadata.json", "'format-version' = '3'")


def vectors(db):
    (puffin,) = table_files(db, "*.puffin", "'format-version' = '3'")
    length = int.from_bytes(puffin[4:8])
    return [puffin, puffin[4 : 12 + length], puffin[12 : 8 + length]]


def parquet(db):
    def field(name, type, id):
        return pa.field(name, type, metadata={"PARQUET:field_id": str(id)})

    numbers = pa.list_(field("element", pa.int32(), 4))
    schema = pa.schema(
        [field("id", pa.int64(), 1), field("text", pa.string(), 2), field("list", numbers, 3)]
    )
    rows = [{"id": n, "text": "ab"[: n % 3] or None, "list": [n % 2] * (n % 3)} for n in range(60)]
    for dictionary in (True, False, ["text"]):
        sample = io.BytesIO()
        options = {"compression": "none", "store_schema": False, "write_page_index": True}
        pages = {"row_group_size": 30, "data_page_size": 1, "write_batch_size": 20}
        pq.write_table(
            pa.Table.from_pylist(rows, schema),
            sample,
            use_dictionary=dictionary,
            **options,
            **pages,
        )
        yield sample.getvalue()


def delta(db):
    properties = """'table_type' = 'delta', 'delta.enableDeletionVectors' = 'true',
                    'delta.columnMapping.mode' = 'name'"""
    commits = table_files(db, "0*.json", properties)
    return [b"".join(commits[:end]) for end in (1, 2, 3)]


def sql(db):
    texts = [file.read_text() for file in REPOSITORY.glob("tests/sql/*.test")]
    verbs = (
        "ALTER|CALL|CREATE|DELETE|DESCRIBE|DROP|INSERT|MERGE|OPTIMIZE|RESTORE|SELECT|SHOW|UPDATE"
    )
    statements = set(re.findall(rf"^(?:{verbs}) .*", "\n".join(texts), re.MULTILINE))
    return [statement.encode() for statement in sorted(statements)[::4]]


def payload(db):
    record = {"n": 1, "text": "é", "list": [1.5, None], "map": {"a": {"b": True}}}
    types = {
        "n": {"type": "long", "logicalType": "timestamp-millis"},
        "text": ["null", "string", "int"],
        "list": {"type": "array", "items": ["null", "double"]},
        "map": {"type": "map", "values": {"type": "map", "values": "boolean"}},
    }
    schema = {
        "type": "record",
        "name": "r",
        "fields": [{"name": n, "type": t} for n, t in types.items()],
    }
    datum = io.BytesIO()
    fastavro.schemaless_writer(datum, schema, record)
    proto = """syntax = "proto3";
               message M { sint64 n = 1; string text = 2; repeated double list = 3;
               map<string, I> map = 4; oneof o { bool b = 5; E e = 6; }
               message I { bytes b = 1; } enum E { A = 0; } }"""
    properties = {"n": {"type": "integer"}, "text": {"type": "string", "format": "date-time"}}
    declared = {"type": "object", "properties": properties}
    connect = {"type": "struct", "fields": [{"field": "n", "type": "int32", "optional": True}]}
    return [
        json.dumps(record).encode(),
        json.dumps({"schema": connect, "payload": record}).encode(),
        json.dumps({"specversion": "1.0", "id": "1", "data_base64": "e30="}).encode(),
        f"A{json.dumps(schema)}\0".encode() + datum.getvalue(),
        f"J{json.dumps(declared)}\0{json.dumps(record)}".encode(),
        f"P{proto}\0".encode()
        + b"\x08\x03\x12\x01a\x1a\x08"
        + bytes(8)
        + b"\x22\x08\x0a\x01k\x12\x03\x0a\x01v",
    ]


@pytest.mark.parametrize("samples", [sql, avro, parquet, payload, delta, metadata, vectors])
def test_no_input_crashes_or_hangs(db, request, samples):
    corpus = db.directory / "corpus"
    corpus.mkdir()
    for number, sample in enumerate(samples(db)):
        (corpus / str(number)).write_bytes(sample)
    given = len(list(corpus.iterdir()))
    seconds = f"-max_total_time={request.config.getoption('--seconds')}"
    command = [FUZZER, f"--target={samples.__name__}", seconds, *LIMITS, corpus]
    done = subprocess.run(
        command, cwd=db.directory, capture_output=True, text=True, errors="replace"
    )
    report = [line for line in done.stderr.splitlines() if not line.startswith(("#", "\t", '"'))]
    assert done.returncode == 0, "\n".join([f"the input is in {db.directory}", *report[:60]])
    assert len(list(corpus.iterdir())) > given > 0, "no mutation has reached new code"
    print(samples.__name__, report[-1])
