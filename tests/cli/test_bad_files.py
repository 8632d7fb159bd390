"""Truncated, huge or deeply nested input gets an error that names the file, and no crash."""

import io
import json
import os
import struct
import zlib
from pathlib import Path

import fastavro
import pyarrow as pa
import pytest

from harness import avro, delta, metadata
from harness.rows import assert_same_rows, query
from harness.scans import files_scanned

DEEP = 100_000
SCAN = "SELECT sum(id) FROM db.t"
SYNC = bytes(range(16))


def nested(opening, inner, closing, depth=DEEP):
    return opening * depth + inner + closing * depth


def create(tarn, options=""):
    tarn.sql(f"""CREATE DATABASE db; CREATE TABLE db.t (id bigint) {options};
                 INSERT INTO db.t FROM range(100); INSERT INTO db.t FROM range(100, 200)""")


def assert_named(tarn, path, reason="", statement=SCAN):
    error = tarn.sql_fails(statement)
    assert path.name in error
    assert reason in error


@pytest.fixture(params=["manifest", "manifest list"])
def avro_file(request, tarn):
    create(tarn)
    if request.param == "manifest":
        return Path(metadata.manifests(tarn, "db.t")[0]["manifest_path"])
    return Path(metadata.snapshot(tarn, "db.t")["manifest-list"])


def encoded(schema, value):
    fastavro.schemaless_writer(buffer := io.BytesIO(), schema, value)
    return buffer.getvalue()


def container(schema, codec="null", block=None):
    """An Avro file whose schema text and block no library has looked at."""
    header = {"avro.schema": schema, "avro.codec": codec}
    blocks = encoded("long", 1) + encoded("bytes", block) + SYNC if block else b""
    return b"Obj\x01" + encoded({"type": "map", "values": "string"}, header) + SYNC + blocks


def chain(length, uses):
    """A flat text in which each named record holds the one before it `uses` times."""

    def record(name, types):
        fields = [{"name": f"f{n}", "type": each} for n, each in enumerate(types)]
        return {"type": "record", "name": name, "fields": fields}

    links = [record(f"r{n}", [f"r{n - 1}" if n else "null"] * uses) for n in range(length)]
    return json.dumps(record("all", links))


def test_truncated_avro_file(tarn, avro_file):
    whole = avro_file.read_bytes()
    # A file that ends with its header is valid Avro, and must not pass for an empty one.
    header = whole.index(whole[-16:]) + 16
    for size in (0, 3, header // 2, header, header + 5, len(whole) - 1):
        avro_file.write_bytes(whole[:size])
        assert_named(tarn, avro_file)


def test_manifest_list_that_is_cut_between_two_blocks(tarn):
    create(tarn)
    path = Path(metadata.snapshot(tarn, "db.t")["manifest-list"])
    header, manifests = avro.read(path)
    schema = json.loads(header.pop("avro.schema"))
    avro.write(path, schema, manifests, header, sync_interval=1, sync_marker=SYNC)
    assert tarn.value(SCAN) == sum(range(200))
    head, first, _, _ = path.read_bytes().split(SYNC)
    path.write_bytes(head + SYNC + first + SYNC)
    assert_named(tarn, path)


def test_deep_or_vast_avro_schema(tarn, avro_file):
    array = '{"type": "array", "items": '
    for schema, reason in [
        (nested(array, '"int"', "}", 101), "nested more than 100 deep"),
        (nested(array, '"int"', "}"), "nested more than 100 deep"),
        (nested("[", '"int"', "]"), "nested more than 100 deep"),
        (chain(101, uses=1), "nested more than 100 deep"),
        (chain(60, uses=2), "more than 100000 types"),
    ]:
        avro_file.write_bytes(container(schema))
        assert_named(tarn, avro_file, reason)


@pytest.mark.parametrize(
    "schema",
    [
        '{"type": "record", "name": "r", "fields": [{"name": %s, "type": "int"}]}',
        '{"type": "record", "name": %s, "fields": []}',
        '{"type": "enum", "name": "e", "symbols": %s}',
    ],
    ids=["field name", "record name", "symbols"],
)
def test_avro_schema_with_deep_json_where_no_type_belongs(tarn, schema):
    create(tarn)
    path = Path(metadata.snapshot(tarn, "db.t")["manifest-list"])
    path.write_bytes(container(schema % nested("[", "", "]")))
    assert_named(tarn, path)


def test_snappy_block_that_claims_a_gibibyte(tarn, avro_file):
    schema = avro.read(avro_file)[0]["avro.schema"]
    avro_file.write_bytes(container(schema, "snappy", b"\x80\x80\x80\x80\x04" + bytes(20)))
    # Had the claim been believed, Snappy's own complaint would follow on this line.
    assert_named(tarn, avro_file, "an Avro block is damaged\n")


def test_deep_or_truncated_iceberg_metadata(tarn):
    create(tarn)
    path = metadata.location(tarn, "db.t")
    whole = path.read_text().strip()
    for text, reason in [
        (f'{whole[:-1]}, "x": {nested("[", "", "]")}}}', "nested too deeply"),
        (nested('{"x": ', "1", "}"), "nested too deeply"),
        (whole[:-1], "not valid JSON"),
        ("", "not valid JSON"),
    ]:
        path.write_text(text)
        assert_named(tarn, path, reason)
        assert path.name in tarn.fails("register", "db.copy", path)


# Where to write what in a 64-bit Roaring bitmap that has one array, of the rows 3, 50 and 70.
BROKEN_BITMAPS = {
    "countless bitmaps": (0, struct.pack("<Q", 2**62)),
    "a bitmap is missing": (0, struct.pack("<Q", 2)),
    "unknown cookie": (12, struct.pack("<I", 1)),
    "countless containers": (16, struct.pack("<I", 2**31 - 1)),
    "an array past the end": (22, struct.pack("<H", 4000)),
    "rows out of order": (28, struct.pack("<HHH", 70, 50, 3)),
}


@pytest.mark.parametrize(
    "options",
    ["TBLPROPERTIES ('format-version'='3')", delta.using_delta(delta.DELETION_VECTORS)],
    ids=["puffin", "delta"],
)
def test_deletion_vector_with_a_right_checksum_and_a_broken_bitmap(tarn, options):
    create(tarn, options)
    (vector,) = tarn.sql("DELETE FROM db.t WHERE id IN (3, 50, 70); FROM db.t.delete_files")
    path = Path(vector["file_path"])
    whole = path.read_bytes()
    # The length comes before the magic and the bitmap, and their checksum after them.
    start = vector["content_offset"] + 4
    end = start + vector["content_size_in_bytes"] - 8

    def patch(offset, replacement):
        body = bytearray(whole[start:end])
        body[4 + offset : 4 + offset + len(replacement)] = replacement
        checksum = struct.pack(">I", zlib.crc32(body))
        path.write_bytes(whole[:start] + body + checksum + whole[end + 4 :])

    # A sound change is accepted, so the others are not refused for their framing.
    patch(28, struct.pack("<H", 4))
    assert tarn.value(SCAN) == sum(range(200)) - 4 - 50 - 70
    for name, change in BROKEN_BITMAPS.items():
        patch(*change)
        result = tarn.run("sql", SCAN, status=None)
        assert (result.returncode, path.name in result.stderr) == (1, True), (name, result)
    path.write_bytes(whole[: end - 2])
    assert_named(tarn, path)


@pytest.mark.parametrize("options", ["", "USING delta"], ids=["iceberg", "delta"])
def test_truncated_parquet_stops_compaction_before_it_commits(tarn, options):
    create(tarn, options)
    files = tarn.column("SELECT file_path FROM db.t.files ORDER BY 1")
    path = Path(files[0])
    for size in (path.stat().st_size - 1, path.stat().st_size // 2, 0):
        os.truncate(path, size)
        for strategy in (["binpack"], ["sort", "--by", "id"]):
            assert path.name in tarn.fails("optimize", "db.t", "--strategy", *strategy)
    assert tarn.column("SELECT file_path FROM db.t.files ORDER BY 1") == files


def test_deep_or_truncated_delta_commit(tarn):
    create(tarn, "USING delta")
    path = delta.Log.of(tarn).path(2)
    whole = path.read_text()
    for text in (
        "",
        whole[:-10],
        f'{whole}{{"commitInfo": {{"x": {nested("[", "", "]")}}}}}\n',
        whole + nested('{"add": ', "1", "}"),
    ):
        path.write_text(text)
        assert_named(tarn, path)


@pytest.mark.parametrize("damage", ["deep", "truncated"])
def test_deep_or_truncated_delta_schema(tarn, damage):
    create(tarn, "USING delta")
    log = delta.Log.of(tarn)
    (action,) = log.actions(0, "metaData")
    deep = nested('{"type": "array", "containsNull": true, "elementType": ', '"long"', "}")
    schema = action["schemaString"]
    schema = schema.replace('"long"', deep) if damage == "deep" else schema[:-10]
    log.commit({"metaData": action | {"schemaString": schema}})
    assert_named(tarn, log.path(3))


def test_deep_delta_statistics_are_ignored(tarn):
    create(tarn, "USING delta")
    log = delta.Log.of(tarn)
    stats = '{"numRecords": 1, "minValues": %s}' % nested('{"id": ', "1", "}")  # noqa: UP031
    log.commit(log.data(pa.table({"id": [1000]}), stats=stats))
    assert tarn.column("SELECT id FROM db.t WHERE id > 500") == [1000]


DEEP_SQL = {
    "expression": f"SELECT {nested('(', '1', ')')}",
    "subquery": nested("FROM (", "FROM db.t", ")"),
    "condition": f"DELETE FROM db.t WHERE {nested('(', 'id = 1', ')')}",
    "merge": f"MERGE INTO db.t USING db.t s ON {nested('(', 'true', ')')} WHEN MATCHED THEN DELETE",
    "optimize": f"OPTIMIZE db.t WHERE {nested('(', 'id = 1', ')')}",
    "unclosed": "SELECT " + "(" * DEEP,
    "struct column": f"CREATE TABLE db.u (s {nested('struct<a: ', 'int', '>')})",
    "added column": f"ALTER TABLE db.t ADD COLUMN s {nested('struct(a ', 'int', ')')}",
    "struct cast": f"SELECT NULL::{nested('struct(a ', 'int', ')')}",
    "list column": f"CREATE TABLE db.u (s int{'[]' * DEEP})",
    "list cast": f"SELECT NULL::int{'[]' * DEEP}",
}


@pytest.mark.parametrize("kind", DEEP_SQL)
def test_deeply_nested_sql_is_an_error(tarn, kind):
    create(tarn)
    tarn.sql_fails(DEEP_SQL[kind])


def test_pruning_a_large_manifest_keeps_the_rows_and_their_ids(db):
    """From 1,000 files on, a scan decodes in full only the entries that may match."""
    filters = {"part = 700": 1, "id BETWEEN 3000 AND 3008": 3, "part = 5 OR id > 3296": 2}
    filters |= {"part IN (40, 41, 1050)": 3, "note IS NULL": 1}

    def large_manifest():
        (path,) = db.column("""SELECT path FROM db.t.manifests
                               WHERE added_data_files_count + existing_data_files_count > 1000""")
        return path

    def check(statuses):
        assert {entry["status"] for entry in avro.read(large_manifest())[1]} == statuses
        rows = db.arrow("SELECT *, _row_id FROM db.t", before="SET tarn_pruning = false")
        assert len(set(rows["_row_id"].to_pylist())) == len(rows)
        pruned = db.arrows([f"SELECT *, _row_id FROM db.t WHERE {where}" for where in filters])
        for where, got in zip(filters, pruned, strict=True):
            assert_same_rows(got, query(f"FROM t WHERE {where}", t=rows), where)
        assert {where: files_scanned(db, "db.t", where) for where in filters} == filters
        return rows

    db.sql("""CREATE TABLE db.t PARTITIONED BY (part) TBLPROPERTIES ('format-version'='3') AS
              SELECT range AS id, range // 3 AS part, if(range = 2000, NULL, 'x') AS note
              FROM range(3300);
              DELETE FROM db.t WHERE id IN (16, 2101, 3004)""")
    # Here files inherit their row ids from the counts of all those before them, skipped or not.
    before = check({1}).to_pylist()
    assert len(before) == 3297

    db.sql("DELETE FROM db.t WHERE part IN (0, 42, 699)")
    kept = [row for row in before if row["part"] not in (0, 42, 699)]
    assert_same_rows(check({0}), kept)

    # Other writers keep removed entries among the live ones. They take no ids, and give no rows.
    path = large_manifest()
    header, entries = avro.read(path)
    for entry in entries:
        entry["data_file"]["first_row_id"] = None
        if entry["data_file"]["partition"]["part"] in (1, 39, 1049):
            entry["status"] = metadata.DELETED
    avro.write(path, json.loads(header.pop("avro.schema")), entries, header, codec="null")
    rows = check({0, metadata.DELETED})
    assert len(rows) == len(kept) - 9
    ids = rows["_row_id"].to_pylist()
    assert max(ids) - min(ids) == 3 * 1094 - 1
