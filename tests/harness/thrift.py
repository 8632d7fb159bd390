"""Decodes Thrift's compact protocol, since pyarrow does not show Parquet's page indexes."""

import io

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)


def read_struct(data, offset):
    """The struct at `offset`, as a dictionary by field id, and its length in bytes."""
    stream = io.BytesIO(data)
    stream.seek(offset)
    return _value(stream, STRUCT), stream.tell() - offset


def _varint(stream):
    value = shift = 0
    while True:
        (byte,) = stream.read(1)
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value


def _value(stream, kind):
    if kind in (TRUE, FALSE):
        return stream.read(1)[0] == TRUE
    if kind == BYTE:
        return stream.read(1)[0]
    if kind in (I16, I32, I64):
        zigzag = _varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == BINARY:
        return stream.read(_varint(stream))
    if kind == LIST:
        size, element = divmod(stream.read(1)[0], 16)
        return [_value(stream, element) for _ in range(_varint(stream) if size == 15 else size)]
    assert kind == STRUCT, f"unexpected Thrift type {kind}"
    fields, field_id = {}, 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        field_id = field_id + step if step else _value(stream, I16)
        fields[field_id] = kind == TRUE if kind in (TRUE, FALSE) else _value(stream, kind)
    return fields
