"""Holds a data file's statistics, in the manifest and in the file, against its values."""

import struct
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from harness import avro, metadata
from harness.thrift import read_struct

ASCENDING, DESCENDING = 1, 2


def assert_true_statistics(tarn, table, unbounded=()):
    """For every live data file, all of which Tarn has to have written.

    The columns named in `unbounded` have to have no bounds in the manifest.
    """
    files = metadata.data_files(tarn, table)
    assert files
    for file in files:
        assert_true_manifest_record(file, unbounded)
        assert_true_footer(file["file_path"])


def assert_true_manifest_record(file, unbounded=()):
    parquet = pq.ParquetFile(file["file_path"], page_checksum_verification=True)
    assert file["record_count"] == parquet.metadata.num_rows
    assert file["file_size_in_bytes"] == Path(file["file_path"]).stat().st_size
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    starts = [g.column(0).dictionary_page_offset or g.column(0).data_page_offset for g in groups]
    assert file["split_offsets"] == starts
    names = ["value_counts", "null_value_counts", "nan_value_counts"]
    counts, nulls, nans = (avro.to_map(file[name]) for name in names)
    lower, upper = avro.to_map(file["lower_bounds"]), avro.to_map(file["upper_bounds"])
    for field, values, repeated in _leaves(parquet.read()):
        if repeated:
            continue
        field_id = int(field.metadata[b"PARQUET:field_id"])
        assert (counts[field_id], nulls[field_id]) == (len(values), values.null_count), field.name
        if pa.types.is_floating(field.type) and field_id in nans:
            assert nans[field_id] == pc.is_nan(values).true_count, field.name
        actual = _range(values)
        if actual is None or field.name in unbounded:
            assert field_id not in lower and field_id not in upper, field.name
        elif isinstance(actual[0], bytes):
            # Such bounds may be cut short, or left out.
            assert lower.get(field_id, b"") <= actual[0], field.name
            assert upper.get(field_id, actual[1]) >= actual[1], field.name
        else:
            stored = _decode(lower[field_id], values), _decode(upper[field_id], values)
            assert stored == actual, field.name


def assert_true_footer(path):
    """Chunk statistics, offset indexes, column indexes and checksums. Keys are parquet.thrift's."""
    data = Path(path).read_bytes()
    parquet = pq.ParquetFile(path)
    for number, group in enumerate(footer(data)[4]):
        rows = parquet.read_row_group(number)
        assert group[3] == len(rows)
        for index, (chunk, leaf) in enumerate(zip(group[1], _leaves(rows), strict=True)):
            field, values, repeated = leaf
            context = f"{field.name} in row group {number}"
            physical, statistics = chunk[3][1], chunk[3].get(12, {})
            if 3 in statistics and not repeated:
                assert statistics[3] == values.null_count, context
            if 5 in statistics or 6 in statistics:
                _assert_bounds(statistics[6], statistics[5], values, physical, context)
            assert 4 in chunk, f"{context} has no offset index"
            pages = _page_rows(data, chunk, rows)
            if 6 in chunk:
                page_values = [list(_leaves(page))[index][1] for page in pages]
                column_index = read_struct(data, chunk[6])[0]
                _assert_column_index(column_index, page_values, physical, repeated, context)


def footer(data):
    return read_struct(data, len(data) - 8 - int.from_bytes(data[-8:-4], "little"))[0]


def columns_with_page_bounds(path):
    chunks = [chunk for group in footer(Path(path).read_bytes())[4] for chunk in group[1]]
    names = [b".".join(chunk[3][3]).decode() for chunk in chunks]
    return set(names) - {name for name, chunk in zip(names, chunks, strict=True) if 6 not in chunk}


def _page_rows(data, chunk, rows):
    """The rows of each page, once the offset index is found to match the page headers."""
    locations = read_struct(data, chunk[4])[0][1]
    position, values = chunk[3][9], 0
    for location in locations:
        assert location[1] == position
        header, length = read_struct(data, position)
        assert location[2] == length + header[3]
        if 4 in header:
            body = data[position + length : position + location[2]]
            assert zlib.crc32(body) == header[4] & 0xFFFFFFFF
        values += (header.get(5) or header[8])[1]
        position += location[2]
    assert position == (chunk[3].get(11) or chunk[3][9]) + chunk[3][7]
    assert values == chunk[3][5]
    firsts = [location[3] for location in locations]
    assert firsts[0] == 0 and firsts == sorted(set(firsts)) and firsts[-1] < len(rows)
    return [rows[first:end] for first, end in zip(firsts, [*firsts[1:], len(rows)], strict=True)]


def _assert_column_index(index, pages, physical, repeated, context):
    assert index[1] == [page.null_count == len(page) for page in pages], context
    if 5 in index and not repeated:
        assert index[5] == [page.null_count for page in pages], context
    bounds = [
        _assert_bounds(low, high, page, physical, context)
        for page, only_nulls, low, high in zip(pages, index[1], index[2], index[3], strict=True)
        if not only_nulls
    ]
    if index[4] in (ASCENDING, DESCENDING):
        for side in zip(*bounds, strict=True):
            assert list(side) == sorted(side, reverse=index[4] == DESCENDING), context


def _assert_bounds(low, high, values, physical, context):
    integer_storage = physical in (1, 2)
    low, high = (_decode(bound, values, integer_storage) for bound in (low, high))
    if actual := _range(values):
        assert low <= actual[0] and actual[1] <= high, context
    return low, high


def _leaves(table):
    """The field and values of each Parquet column, and whether a list or map holds it."""
    for field, column in zip(table.schema, table.columns, strict=True):
        yield from _flatten(field, column.combine_chunks(), repeated=False)


def _flatten(field, values, repeated):
    if pa.types.is_map(field.type):
        pairs = pa.list_(pa.struct([field.type.key_field, field.type.item_field]))
        yield from _flatten(field.with_type(pairs), values.cast(pairs), repeated)
    elif pa.types.is_struct(field.type):
        for child, child_values in zip(field.type, values.flatten(), strict=True):
            yield from _flatten(child, child_values, repeated)
    elif pa.types.is_nested(field.type):
        yield from _flatten(field.type.value_field, values.flatten(), repeated=True)
    else:
        yield field, getattr(values, "storage", values), repeated


def _range(values):
    """The least and greatest value that is not null or NaN, as `_decode` would give them."""
    if pa.types.is_floating(values.type):
        values = values.filter(pc.invert(pc.is_nan(values)))
    elif pa.types.is_temporal(values.type):
        values = values.view(pa.int32() if values.type.bit_width == 32 else pa.int64())
    if values.null_count == len(values):
        return None
    ends = pc.min_max(values).as_py().values()
    if pa.types.is_decimal(values.type):
        return tuple(int(f"{end:f}".replace(".", "")) for end in ends)
    return tuple(end.encode() if isinstance(end, str) else end for end in ends)


def _decode(bound, values, integer_storage=False):
    kind = values.type
    if pa.types.is_floating(kind):
        return struct.unpack("<f" if kind.bit_width == 32 else "<d", bound)[0]
    if pa.types.is_decimal(kind):
        return int.from_bytes(bound, "little" if integer_storage else "big", signed=True)
    if pa.types.is_integer(kind) or pa.types.is_temporal(kind) or pa.types.is_boolean(kind):
        assert len(bound) == max(1, kind.bit_width // 8)
        return int.from_bytes(bound, "little", signed=True)
    return bound
