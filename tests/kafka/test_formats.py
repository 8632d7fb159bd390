"""JSON, Avro and Protobuf, as Confluent's serializers write them."""

import json
import random
import struct
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference

from harness.kafka import compile_protobuf, record

MOMENT = datetime(2024, 2, 29, 1, 2, 3, 456789, UTC)


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def values(flow, **spec):
    flow.start(**spec)
    flow.drain()
    return flow.rows("value")


def types(flow):
    return {
        f.name: str(f.field_type)
        for f in flow.tarn.table("db.t").schema().find_type("value").fields
    }


def test_json_values_are_exact_and_get_valid_types(flow):
    flow.send(
        """{"micros": "2024-02-29T01:02:03.456789Z", "offset": "2024-02-29T01:02:03.45+00:00",
        "local": "2024-02-29 01:02:03", "day": "2024-02-29", "small": 0.001, "power": 1E+2,
        "long": 9007199254740993, "huge": 123456789012345678901234567890, "code": "007",
        "fine": 0.12345678901234567890123, "nothing": null, "empty": {}, "mixed": 1,
        "nested": {"list": [{"a": 1}, {"b": true}, null]}}""",
        b'\xef\xbb\xbf{"mixed": {"x": [1]}, "small": 2, "code": "\\u00e9"}\r\n',
    )
    first, second = values(flow)
    assert first == {
        "micros": MOMENT,
        "offset": MOMENT.replace(microsecond=450_000),
        "local": datetime(2024, 2, 29, 1, 2, 3),
        "day": date(2024, 2, 29),
        "small": 0.001,
        "power": 100,
        "long": 9007199254740993,
        "huge": Decimal("123456789012345678901234567890"),
        "code": "007",
        "fine": "0.12345678901234567890123",
        "mixed": "1",
        "nested": {"list": [{"a": 1, "b": None}, {"a": None, "b": True}, None]},
    }
    assert (second["mixed"], second["small"], second["code"]) == ('{"x": [1]}', 2, "é")


def test_a_json_schema_and_its_references_give_the_types(flow):
    place = {"type": "object", "properties": {"zip": {"type": "string"}, "lat": {"type": "number"}}}
    flow.schemas.register_schema("place", Schema(json.dumps(place), "JSON"))
    schema = {
        "title": "Order",
        "type": "object",
        "properties": {
            "total": {"type": "number"},
            "at": {"type": ["string", "null"], "format": "date-time"},
            "to": {"$ref": "place.json"},
            "counts": {"$ref": "#/definitions/counts"},
        },
        "definitions": {"counts": {"type": "object", "additionalProperties": {"type": "integer"}}},
    }
    serialize = flow.json_schema(schema, [SchemaReference("place.json", "place", 1)])
    flow.send(serialize({"total": 1, "to": {"zip": "2024-01-01"}, "counts": {"a": 1}, "extra": 5}))
    assert values(flow) == [
        {
            "total": 1.0,
            "at": None,
            "to": {"zip": "2024-01-01", "lat": None},
            "counts": {"a": 1},
            "extra": 5,
        }
    ]
    assert (types(flow)["total"], types(flow)["at"]) == ("double", "timestamptz")


def test_avro_with_every_kind_of_type_and_a_reference(flow):
    money = record("shop.Money", amount=logical("bytes", "decimal", precision=12, scale=2))
    flow.schemas.register_schema("money", Schema(json.dumps(money), "AVRO"))
    cases = {
        "flag": ("boolean", True),
        "small": ("int", -(2**31)),
        "large": ("long", 2**63 - 1),
        "single": ("float", 0.5),
        "double": ("double", 0.1),
        "raw": ("bytes", b"\xff\x00"),
        "text": (["null", "string"], "é"),
        "absent": (["string", "null"], None),
        "color": ({"type": "enum", "name": "Color", "symbols": ["RED", "BLUE"]}, "BLUE"),
        "hash": ({"type": "fixed", "name": "Hash", "size": 2}, b"ab"),
        "day": (logical("int", "date"), date(1969, 12, 31)),
        "clock": (logical("int", "time-millis"), time(1, 2, 3, 4000)),
        "millis": (logical("long", "timestamp-millis"), MOMENT.replace(microsecond=1000)),
        "micros": (logical("long", "timestamp-micros"), MOMENT),
        "local": (logical("long", "local-timestamp-micros"), MOMENT.replace(tzinfo=None)),
        "id": (logical("string", "uuid"), uuid.UUID(int=2**127 + 1)),
        "prices": ({"type": "array", "items": "shop.Money"}, [{"amount": Decimal("-1.05")}]),
        "other": (record("bank.Money", cents="long"), {"cents": 5}),
        "again": ("shop.Money", {"amount": Decimal("7.00")}),
        "sets": ({"type": "map", "values": {"type": "array", "items": "int"}}, {"a": [], "b": [1]}),
    }
    schema = record(
        "Event",
        **{name: kind for name, (kind, _) in cases.items()},
        either=["null", "long", "string"],
    )
    serialize = flow.avro(schema, [SchemaReference("shop.Money", "money", 1)])
    row = {name: value for name, (_, value) in cases.items()}
    flow.send(*(serialize(row | {"either": either}) for either in (None, 1, "x")))
    assert values(flow, format="avro") == [
        row | {"either": either}
        for either in (None, {"long": 1, "string": None}, {"long": None, "string": "x"})
    ]


@pytest.mark.parametrize(("kind", "value"), [("string", "x"), ("bytes", b"\x02x")])
def test_avro_that_is_no_record(flow, kind, value):
    flow.send(flow.avro({"type": kind})(value))
    assert values(flow, format="avro") == [{"value": value}]


PROTO_FILES = {
    "shop/item.proto": """syntax = "proto3"; package shop;
        message Item { string sku = 1; repeated sint32 sizes = 2; }""",
    "order.proto": """syntax = "proto3"; package app;
        import "shop/item.proto"; import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto";
        import "google/protobuf/duration.proto"; import "google/protobuf/empty.proto";
        message Unused { int32 a = 1; }
        message Outer { message First {} message Order {
          enum State { NEW = 0; PAID = 1; }
          int32 small = 1; uint64 big = 2; sfixed64 signed = 3; float ratio = 4; bytes raw = 5;
          State state = 6; optional string note = 7; repeated shop.Item items = 8;
          map<int32, shop.Item> by_id = 9; google.protobuf.Timestamp at = 10;
          google.protobuf.Int64Value maybe = 11; google.protobuf.Struct free = 12;
          google.protobuf.Duration took = 13; Order parent = 14;
          oneof payment { string card = 15; google.protobuf.Empty cash = 16; }
          shop.Item main = 17;
        } }""",
}
EMPTY_ORDER = {
    "small": 0,
    "big": 0,
    "signed": 0,
    "ratio": 0,
    "raw": b"",
    "state": "NEW",
    "items": [],
    "by_id": {},
} | dict.fromkeys(("note", "at", "maybe", "free", "took", "parent", "card", "cash", "main"))


@pytest.mark.parametrize("registered_as", ["descriptor", "text"])
def test_protobuf_with_references_indexes_and_well_known_types(flow, tmp_path, registered_as):
    order = compile_protobuf(tmp_path, PROTO_FILES)("app.Outer.Order")
    item = {"sku": "é", "sizes": [-1, 2]}
    plain = {
        "small": -5,
        "big": 2**64 - 1,
        "signed": -7,
        "ratio": 0.5,
        "raw": b"\xff",
        "state": "PAID",
        "note": "",
    }
    plain |= {"items": [item, item], "by_id": {0: item}, "took": {"seconds": 3, "nanos": 4}}
    full = order(**plain, at={"seconds": -1, "nanos": 5000}, maybe={}, cash={}, parent={"small": 1})
    full.free.fields["k"].string_value = "v"
    # Messages that are put end to end are merged.
    tail = order(small=2, cash={}, main={"sizes": [2]}, items=[item])
    head = order(small=1, card="x", main={"sku": "a", "sizes": [1]}, items=[{}])
    flow.send(
        flow.protobuf(full), flow.protobuf(order()), flow.protobuf(head) + tail.SerializeToString()
    )
    if registered_as == "text":
        for subject, name in (
            ("shop/item.proto", "shop/item.proto"),
            (f"{flow.topic}-value", "order.proto"),
        ):
            flow.registry.schemas[flow.registry.subjects[subject][0] - 1]["schema"] = PROTO_FILES[
                name
            ]
    special = {
        "at": datetime(1969, 12, 31, 23, 59, 59, 5, UTC),
        "maybe": 0,
        "cash": True,
        "free": '{"k":"v"}',
        "parent": b"\x08\x01",
    }
    merged = {
        "small": 2,
        "cash": True,
        "main": {"sku": "a", "sizes": [1, 2]},
        "items": [{"sku": "", "sizes": []}, item],
    }
    assert values(flow, format="protobuf") == [
        EMPTY_ORDER | each for each in (plain | special, {}, merged)
    ]


def test_protobuf_types_that_a_registry_has_built_in(flow):
    text = """syntax = "proto3"; import "confluent/meta.proto"; import "google/type/date.proto";
        import "confluent/type/decimal.proto"; import "google/type/timeofday.proto";
        message M { confluent.type.Decimal price = 1 [(confluent.field_meta) = {doc: "x"}];
                    google.type.Date day = 2; google.type.TimeOfDay at = 3; }"""
    number = flow.registry.register("m", {"schemaType": "PROTOBUF", "schema": text})
    body = bytes.fromhex("0a050a019c1802 120708e80f1002181d 1a0408011002")
    flow.send(struct.pack(">bib", 0, number, 0) + body)
    assert values(flow, format="protobuf") == [
        {"price": "-1.00", "day": date(2024, 2, 29), "at": time(1, 2)}
    ]


@pytest.mark.parametrize("layout", ["envelope", "flat"])
def test_a_protobuf_schema_with_1500_fields(flow, tmp_path, layout):
    kinds = [("int64", int), ("string", str), ("double", float)]
    fields = "".join(f"{kinds[n % 3][0]} f{n} = {n};" for n in range(1, 1501))
    wide = compile_protobuf(
        tmp_path, {"w.proto": f'syntax = "proto3"; message Wide {{ {fields} }}'}
    )("Wide")
    rows = [{f"f{n}": kinds[n % 3][1](row * n) for n in range(1, 1501)} for row in range(200)]
    flow.send(*(flow.protobuf(wide(**row)) for row in rows))
    flow.start(format="protobuf", layout=layout)
    flow.drain()
    table = flow.tarn.table("db.t")
    stored = table.scan().to_arrow().to_pylist()
    stored = [
        row["value"] if layout == "envelope" else {n: row[n] for n in rows[0]} for row in stored
    ]
    assert sorted(stored, key=lambda row: row["f3"]) == rows
    assert len(table.schemas()) == 2


@pytest.mark.parametrize("kind", ["json", "avro", "protobuf"])
def test_damaged_records_each_end_in_one_of_the_two_tables(flow, tmp_path, kind):
    item = {"sku": "abc", "sizes": [1, 2, 3]}
    if kind == "avro":
        inner = record("Item", sku=["null", "string"], sizes={"type": "array", "items": "int"})
        good = flow.avro(record("R", by_id={"type": "map", "values": inner}))(
            {"by_id": {"a": item, "b": item}}
        )
    elif kind == "protobuf":
        good = flow.protobuf(
            compile_protobuf(tmp_path, PROTO_FILES)("app.Outer.Order")(
                by_id={1: item, 2: item}, items=[item], at={"seconds": 5}
            )
        )
    else:
        good = json.dumps({"a": [item], "b": item}).encode()
    rng = random.Random(2)
    sent = [good]
    for _ in range(1500):
        damaged = bytearray(good[: rng.choice([len(good), rng.randrange(1, len(good))])])
        damaged[rng.randrange(len(damaged))] = rng.choice([0, 2, 0xFF, rng.randrange(256)])
        sent += [bytes(damaged), good]
    flow.send(*sent, b"[" * 100_000, b'{"a":' * 1000)
    decoded = values(flow, format=kind)
    rows = dict(flow.rows("kafka.offset, value_bytes"))
    letters = dict(flow.letters("kafka.offset, value_bytes"))
    assert len(letters) > 500
    assert len(rows) + len(letters) == len(sent) + 2
    assert [(rows | letters)[offset] for offset in range(len(sent))] == sent
    assert all(
        value == decoded[0]
        for value, raw in zip(decoded, rows.values(), strict=True)
        if raw == good
    )
