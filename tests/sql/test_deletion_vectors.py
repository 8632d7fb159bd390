"""Deletion vectors, decoded as the Puffin specification describes them."""

import json
import struct
import zlib
from pathlib import Path

import pytest
from pyroaring import BitMap64

PUFFIN_MAGIC = b"PFA1"
VECTOR_MAGIC = bytes.fromhex("d1d33964")
ROW_POSITION_FIELD_ID = 2147483645


@pytest.fixture
def vectors(db):
    """The entries of two vectors, which between them have every kind of Roaring container."""
    return db.sql("""
        CREATE TABLE db.t PARTITIONED BY (part) TBLPROPERTIES ('format-version'='3')
        AS SELECT range AS id, range < 10 AS part FROM range(140000);
        DELETE FROM db.t WHERE id = 3 OR id BETWEEN 100 AND 9000 OR (id > 70000 AND id % 2 = 0);
        SELECT * FROM db.t.delete_files ORDER BY record_count""")


def read_footer(data):
    assert data[:4] == data[-4:] == PUFFIN_MAGIC
    size, flags = struct.unpack("<ii", data[-12:-4])
    assert flags == 0
    assert data[-16 - size : -12 - size] == PUFFIN_MAGIC
    return json.loads(data[-12 - size : -12])


def read_positions(blob):
    body = blob[4:-4]
    assert blob == struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
    assert body[:4] == VECTOR_MAGIC
    return list(BitMap64.deserialize(body[4:]))


def test_the_footer_leads_to_each_vector(db, vectors):
    assert len(vectors) == 2
    for entry in vectors:
        data, target = Path(entry["file_path"]).read_bytes(), entry["referenced_data_file"]
        offset, length = entry["content_offset"], entry["content_size_in_bytes"]
        assert len(data) == entry["file_size_in_bytes"]
        (blob,) = [blob for blob in read_footer(data)["blobs"] if blob["offset"] == offset]
        assert blob == {
            "type": "deletion-vector-v1",
            "fields": [ROW_POSITION_FIELD_ID],
            "snapshot-id": -1,
            "sequence-number": -1,
            "offset": offset,
            "length": length,
            "properties": {
                "referenced-data-file": target,
                "cardinality": str(entry["record_count"]),
            },
        }
        assert read_positions(data[offset : offset + length]) == db.column(f"""
            SELECT file_row_number FROM read_parquet('{target}')
            WHERE id NOT IN (SELECT id FROM db.t) ORDER BY 1""")


@pytest.mark.parametrize("part", ["magic", "bitmap", "checksum"])
def test_a_damaged_vector_fails_the_query_and_the_check(db, vectors, part):
    entry = vectors[0]
    path, length = Path(entry["file_path"]), entry["content_size_in_bytes"]
    data = bytearray(path.read_bytes())
    position = {"magic": 4, "bitmap": length - 6, "checksum": length - 1}[part]
    data[entry["content_offset"] + position] ^= 1
    path.write_bytes(data)
    assert path.name in db.sql_fails("SELECT sum(id) FROM db.t")
    assert db.json("check", "db.t", "--deep", status=3)["faults"]


def test_pyiceberg_applies_the_vectors(db, vectors):
    assert sum(entry["record_count"] for entry in vectors) == 1 + 8901 + 34999
    ids = db.table("db.t").scan(row_filter="id < 70010").to_arrow()["id"].to_pylist()
    assert sorted(ids) == [0, 1, 2, *range(4, 100), *range(9001, 70001), *range(70001, 70010, 2)]
