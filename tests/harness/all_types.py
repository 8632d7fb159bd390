"""Rows with every v2 type, at ordinary and at extreme values."""

import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa

NAN, INFINITY = float("nan"), float("inf")
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
TIMES = [
    dt.datetime(2017, 11, 16, 22, 31, 8, 123456),
    dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
    dt.datetime(9999, 12, 31, 23, 59, 59, 999999),
]
UUIDS = ["f79c3e09-677c-4bbd-a479-3f349cb785e7", "0" * 32, "7f" + "f" * 30]


def _decimals(precision, scale):
    nines = "9" * (precision - scale) + "." + "9" * scale
    values = [Decimal("14.20"), Decimal("-" + nines), Decimal(nines)]
    return f"decimal({precision},{scale})", pa.decimal128(precision, scale), values


# The SQL type, the Arrow type, and three values.
COLUMNS = {
    "c_boolean": ("boolean", pa.bool_(), [True, False, True]),
    "c_int": ("int", pa.int32(), [34, -(2**31), 2**31 - 1]),
    "c_long": ("bigint", pa.int64(), [34, -(2**63), 2**63 - 1]),
    "c_float": ("float", pa.float32(), [1.5, -INFINITY, NAN]),
    "c_double": ("double", pa.float64(), [0.1, 5e-324, 1.7976931348623157e308]),
    "c_decimal9": _decimals(9, 2),
    "c_decimal18": _decimals(18, 6),
    "c_decimal20": _decimals(20, 2),
    "c_decimal38": _decimals(38, 10),
    "c_date": ("date", pa.date32(), [time.date() for time in TIMES]),
    "c_time": ("time", pa.time64("us"), [TIMES[0].time(), dt.time.min, dt.time.max]),
    "c_timestamp": ("timestamp", pa.timestamp("us"), TIMES),
    "c_timestamptz": ("timestamptz", pa.timestamp("us", "UTC"), TIMES),
    "c_string": ("string", pa.string(), ["iceberg", "", "日本語🧊" * 9]),
    "c_uuid": ("uuid", pa.uuid(), [uuid.UUID(text).bytes for text in UUIDS]),
    "c_fixed": ("fixed(4)", pa.binary(4), [b"\0\1\2\3", b"\0\0\0\0", b"\xff\xff\xff\xff"]),
    "c_binary": ("binary", pa.binary(), [b"\0\1\2\3", b"", b"\xff" * 40]),
    "c_struct": (
        "struct<x: int, tags: array<string>>",
        POINT,
        [{"x": 1, "tags": ["a", None]}, {"x": None, "tags": None}, {"x": -1, "tags": []}],
    ),
    # Not of structs, since PyIceberg turns a null list of structs into an empty one.
    "c_list": ("array<array<int>>", pa.list_(pa.list_(pa.int32())), [[[1, None], None], [], [[]]]),
    "c_map": (
        "map<string, array<bigint>>",
        pa.map_(pa.string(), pa.list_(pa.int64())),
        [[("a", [1, 2]), ("b", None)], [], [("", [None])]],
    ),
}


def rows(names=COLUMNS):
    """An id and the named columns, in three rows of values and one of nulls."""
    values = {name: pa.array([*COLUMNS[name][2], None], COLUMNS[name][1]) for name in names}
    return pa.table({"id": pa.array(range(4), pa.int32()), **values})


def definition(names=COLUMNS):
    return ", ".join(["id int", *(f"{name} {COLUMNS[name][0]}" for name in names)])
