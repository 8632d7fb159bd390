"""A spliced file is as good as a rewritten one, to readers that share no code with the splice."""

from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from harness import metadata
from harness.crafted import CraftedTable, arrow_schema, columns, list_of
from harness.rows import assert_same_rows, query
from harness.scans import assert_filters, assert_rows, assert_whole
from harness.splicing import CASES, Case, land, large, splice
from harness.statistics import assert_true_statistics, columns_with_page_bounds
from harness.tarn import Tarn

FOREIGN_FIELDS = columns(id="long", kind="string", pair=list_of(4, "long"))
FOREIGN = Case(large, ["kind = 'k1-3'", "kind IS NULL"], sizes=(6000, 4100, 5003))
INDEXED = {"write_page_index": True, "write_page_checksum": True}
FOREIGN_WRITERS = {
    "no page index": [{}],
    "page index": [INDEXED],
    "no statistics": [{"write_statistics": False}],
    "statistics in some files": [INDEXED, {"write_statistics": False}],
    "dictionary in some files": [INDEXED, INDEXED | {"use_dictionary": False}],
    "dictionary overflows": [
        INDEXED | {"dictionary_pagesize_limit": 2000, "write_batch_size": 100}
    ],
    "tiny pages": [INDEXED | {"data_page_size": 200, "write_batch_size": 50}],
    "v2 pages": [INDEXED | {"data_page_version": "2.0"}],
    "v1 and v2 pages": [INDEXED, INDEXED | {"data_page_version": "2.0", "use_dictionary": False}],
    "format 1.0": [INDEXED | {"version": "1.0"}],
    "delta encodings": [
        INDEXED
        | {
            "use_dictionary": False,
            "column_encoding": {"id": "DELTA_BINARY_PACKED", "kind": "DELTA_BYTE_ARRAY"},
        }
    ],
    "several row groups": [INDEXED | {"row_group_size": 2500}],
    "mixed codecs": [INDEXED, {"compression": "snappy"}, {"compression": "none"}],
}


@pytest.fixture(scope="module", params=CASES)
def spliced(request, tmp_path_factory):
    tarn, case = Tarn(tmp_path_factory.mktemp("splice")), CASES[request.param]
    return tarn, case, *splice(tarn, case)


def foreign_table(tarn, writers, case=FOREIGN):
    table = CraftedTable(tarn, FOREIGN_FIELDS)
    batches = [batch.cast(arrow_schema(FOREIGN_FIELDS)) for batch in case.batches()]
    files = [table.data(b, parquet=writers[n % len(writers)]) for n, b in enumerate(batches)]
    table.commit(*files)
    table.register()
    return pa.concat_tables(batches), files


def test_tarn_reads_the_spliced_file_with_filters(spliced):
    tarn, case, rows, _ = spliced
    assert_filters(tarn, "db.t", rows, case.conditions())
    assert_whole(tarn, "db.t")


def test_duckdb_reads_the_spliced_file_with_filters(spliced):
    _, case, rows, path = spliced
    for where in ["true", *case.conditions()]:
        got = duckdb.sql(f"FROM read_parquet('{path}') WHERE {where}").to_arrow_table()
        assert_same_rows(got, query(f"FROM t WHERE {where}", t=rows), where)


def test_pyarrow_reads_the_spliced_file_with_filters(spliced):
    _, _, rows, path = spliced
    assert_same_rows(pq.read_table(path, page_checksum_verification=True), rows)
    for column in rows.schema:
        if pa.types.is_nested(column.type):
            continue
        reference, ends = pc.field(column.name), pc.min_max(rows[column.name])
        for condition in (reference <= ends["min"], reference >= ends["max"], reference.is_null()):
            got = pq.read_table(path, columns=["id"], filters=condition)
            assert_same_rows(got, rows.filter(condition).select(["id"]), condition)


def test_statistics_and_page_indexes_describe_the_values(spliced):
    tarn, _, _, path = spliced
    assert_true_statistics(tarn, "db.t")
    assert "id" in columns_with_page_bounds(path)


def test_row_groups_are_large(spliced):
    _, _, rows, path = spliced
    footer = pq.read_metadata(path)
    sizes = [footer.row_group(number).num_rows for number in range(footer.num_row_groups)]
    assert max(sizes) <= 250_000
    assert len(sizes) <= max(1, len(rows) // 100_000)


def test_large_row_groups_are_copied_byte_for_byte(tarn):
    land(tarn, CASES["large_row_groups"].batches())
    inputs = [file["file_path"] for file in metadata.data_files(tarn, "db.t")]
    tarn.run("optimize", "db.t")
    (output,) = metadata.data_files(tarn, "db.t")
    copied = Path(output["file_path"]).read_bytes()
    for path in inputs:
        chunk = pq.read_metadata(path).row_group(0).column(0)
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        assert copied.count(Path(path).read_bytes()[start:][: chunk.total_compressed_size]) == 1


def test_a_large_file_keeps_no_blocks_beyond_its_end(tarn):
    noise = "INSERT INTO db.t SELECT (hash(range) >> 1)::bigint FROM range(700000)"
    tarn.sql(f"CREATE DATABASE db; CREATE TABLE db.t (n bigint); {noise}; {noise}")
    tarn.run("optimize", "db.t")
    (output,) = metadata.data_files(tarn, "db.t")
    stored = Path(output["file_path"]).stat()
    assert stored.st_size > 10_000_000
    assert stored.st_blocks * 512 < stored.st_size + 1_000_000


def test_each_input_goes_the_cheapest_way_and_the_report_adds_up(tarn):
    rows = land(tarn, Case(large, [], sizes=(100_000, 3000, 3000, 10, 10)).batches())
    sizes = {}
    for file in metadata.data_files(tarn, "db.t"):
        sizes[file["record_count"]] = (
            sizes.get(file["record_count"], 0) + file["file_size_in_bytes"]
        )
    report = tarn.json("optimize", "db.t")
    ways = [report[f"{way}_bytes"] for way in ("row_group_splice", "page_splice", "rewrite")]
    assert ways == [sizes[100_000], sizes[3000], sizes[10]]
    assert (report["bytes_in"], report["files_out"]) == (sum(ways), 1)
    assert_rows(tarn, "db.t", rows)
    assert_true_statistics(tarn, "db.t")


def test_spliced_file_can_be_spliced_again(tarn):
    batches = CASES["nested"].batches()
    for some in (batches[:2], batches[2:]):
        land(tarn, some)
        report = tarn.json("optimize", "db.t")
        assert report["page_splice_bytes"] == report["bytes_in"] > 0
    assert_rows(tarn, "db.t", pa.concat_tables(batches))
    assert_true_statistics(tarn, "db.t")


@pytest.mark.parametrize("codec", ["snappy", "gzip", "uncompressed"])
def test_table_with_another_codec_is_spliced_in_that_codec(tarn, codec):
    rows = land(tarn, FOREIGN.batches(), "--property", f"write.parquet.compression-codec={codec}")
    assert tarn.json("optimize", "db.t")["rewrite_bytes"] == 0
    (file,) = metadata.data_files(tarn, "db.t")
    assert pq.read_metadata(file["file_path"]).row_group(0).column(1).compression == codec.upper()
    assert_same_rows(pq.read_table(file["file_path"]), rows)


@pytest.mark.parametrize("writer", FOREIGN_WRITERS)
def test_files_of_another_writer_compact_into_a_sound_file(tarn, writer):
    rows, _ = foreign_table(tarn, FOREIGN_WRITERS[writer])
    report = tarn.json("optimize", "db.t")
    assert (report["files_in"], report["files_out"]) == (3, 1)
    if writer in ("page index", "dictionary in some files"):
        assert report["page_splice_bytes"] == report["bytes_in"]
    (file,) = metadata.data_files(tarn, "db.t")
    assert_same_rows(pq.read_table(file["file_path"], page_checksum_verification=True), rows)
    assert_true_statistics(tarn, "db.t")
    assert_filters(tarn, "db.t", rows, FOREIGN.conditions(), select="id")


@pytest.mark.parametrize("size", [3000, 100_000], ids=["page splice", "row-group splice"])
def test_damaged_page_never_gets_a_valid_checksum(tarn, size):
    # Without compression, nothing but the checksum shows the damage.
    table = CraftedTable(
        tarn, columns(id="long"), properties={"write.parquet.compression-codec": "uncompressed"}
    )
    options = INDEXED | {"compression": "none", "use_dictionary": False}
    files = [table.data([(i,) for i in range(size)], parquet=options) for _ in range(2)]
    damaged = Path(files[0]["file_path"])
    data = bytearray(damaged.read_bytes())
    data[1000] ^= 1
    damaged.write_bytes(data)
    snapshot_id = table.commit(*files)
    result = tarn.run("optimize", table.register(), status=None)
    if result.returncode == 0:
        # Copied whole, with the checksum that gives it away.
        (output,) = metadata.data_files(tarn, "db.t")
        with pytest.raises(OSError, match="checksum"):
            pq.read_table(output["file_path"], page_checksum_verification=True)
    else:
        assert damaged.name in result.stderr and "checksum" in result.stderr
        assert metadata.snapshot_ids(tarn, "db.t") == [snapshot_id]
        assert len(metadata.files_under(table.location / "data")) == 2
