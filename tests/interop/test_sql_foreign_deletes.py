"""Tarn's changes respect the kinds of delete file that only other engines write."""

import struct
import uuid
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyroaring import BitMap64

from sql.staging import overtake
from sql.variants import each_variant

IDS = "SELECT id FROM db.t ORDER BY id"
FIELD_IDS = {"id": 1, "k": 2}


class JavaWriter:
    """Commits files to db.t (id int, k int) through Iceberg's Java library, as Flink does."""

    def __init__(self, tarn, spark):
        self.directory, self.session = tarn.directory, spark.session
        self.iceberg = self.session._jvm.org.apache.iceberg
        # Only a statement loads the catalog with this session's settings.
        spark.run("SHOW NAMESPACES")

    def table(self):
        return self.iceberg.spark.Spark3Util.loadIcebergTable(
            self.session._jsparkSession, "tarn.db.t"
        )

    def describe(self, builder, path, count):
        sized = builder.withPath(str(path)).withFileSizeInBytes(path.stat().st_size)
        return sized.withRecordCount(count).build()

    def parquet(self, builder, **columns):
        schema = pa.schema(
            pa.field(name, pa.int32(), metadata={"PARQUET:field_id": str(FIELD_IDS[name])})
            for name in columns
        )
        rows, path = pa.table(columns, schema), self.directory / f"{uuid.uuid4()}.parquet"
        pq.write_table(rows, path)
        return self.describe(builder, path, len(rows))

    def delete_keys(self, keys, **inserted):
        """Commits an equality delete on k, and in the same commit any rows given by column."""
        table = self.table()
        field_ids = self.session.sparkContext._gateway.new_array(self.session._jvm.int, 1)
        field_ids[0] = FIELD_IDS["k"]
        builder = self.iceberg.FileMetadata.deleteFileBuilder(table.spec())
        delta = table.newRowDelta()
        delta.addDeletes(self.parquet(builder.ofEqualityDeletes(field_ids), k=keys))
        if inserted:
            delta.addRows(self.parquet(self.iceberg.DataFiles.builder(table.spec()), **inserted))
        delta.commit()

    def delete_by_bare_vector(self, data_file, positions):
        """Commits a deletion vector whose file has no Puffin header or footer."""
        body = bytes.fromhex("d1d33964") + BitMap64(positions).serialize()
        path = self.directory / "bare.puffin"
        path.write_bytes(b"\1" + struct.pack(f">I{len(body)}sI", len(body), body, zlib.crc32(body)))
        table = self.table()
        builder = self.iceberg.FileMetadata.deleteFileBuilder(table.spec()).ofPositionDeletes()
        builder.withReferencedDataFile(data_file)
        builder.withContentOffset(1).withContentSizeInBytes(len(body) + 8)
        table.newRowDelta().addDeletes(self.describe(builder, path, len(positions))).commit()


@pytest.fixture
def java(db, spark):
    return JavaWriter(db, spark)


def create(db, properties="'format-version'='2'", partitioning=""):
    db.sql(f"""CREATE TABLE db.t (id int, k int) {partitioning} TBLPROPERTIES ({properties});
               INSERT INTO db.t VALUES (1, 1), (2, 2), (3, NULL);
               INSERT INTO db.t VALUES (4, 1), (5, 2), (6, NULL)""")


def assert_ids(db, spark, expected):
    assert db.column(IDS) == expected
    assert [row["id"] for row in spark.sql(IDS)] == expected


@each_variant
def test_an_update_does_not_revive_rows_under_an_equality_delete(db, spark, java, variant):
    create(db, variant.properties)
    java.delete_keys([2])
    assert db.value("UPDATE db.t SET k = 2 WHERE id < 3") == 1
    assert_ids(db, spark, [1, 3, 4, 6])
    java.delete_keys([None])
    assert db.value("DELETE FROM db.t WHERE id > 3") == 1
    assert_ids(db, spark, [1])


def test_an_equality_delete_spares_the_rows_of_its_own_commit(db, spark, java):
    create(db)
    java.delete_keys([1], id=[7], k=[1])
    assert sorted(
        db.column("SELECT _change_type || ' ' || id FROM table_changes('db.t', 'main')")
    ) == ["delete 1", "delete 4", "insert 7"]
    db.sql("OPTIMIZE db.t")
    assert_ids(db, spark, [2, 3, 5, 6, 7])


def test_an_equality_delete_outlives_its_column(db, spark, java):
    create(db)
    java.delete_keys([2])
    assert db.column(f"ALTER TABLE db.t DROP COLUMN k; {IDS}") == [1, 3, 4, 6]
    db.sql("OPTIMIZE db.t")
    assert_ids(db, spark, [1, 3, 4, 6])


def test_an_equality_delete_that_overtakes_a_compaction_still_applies(db, spark, java):
    create(db, "'commit.manifest.min-count-to-merge'='2'")

    def rival():
        java.delete_keys([2])
        db.sql("INSERT INTO db.t VALUES (7, 2)")

    overtake(db, "OPTIMIZE db.t", rival)
    assert db.value("SELECT arg_max(operation, committed_at) FROM db.t.snapshots") == "replace"
    assert_ids(db, spark, [1, 3, 4, 6, 7])


def test_an_update_that_an_equality_delete_overtakes_is_planned_again(db, spark, java):
    create(db)
    overtake(db, "UPDATE db.t SET id = id * 10 WHERE id < 3", lambda: java.delete_keys([2]))
    assert_ids(db, spark, [3, 4, 6, 10])


def test_a_global_equality_delete_stays_while_a_file_of_another_spec_needs_it(db, spark, java):
    create(db, partitioning="PARTITIONED BY (truncate(4, id))")
    db.sql("ALTER TABLE db.t DROP PARTITION FIELD truncate(4, id)")
    java.delete_keys([2])
    assert db.json("optimize", "db.t", "--where", "id < 4")["files_in"] == 1
    assert_ids(db, spark, [1, 3, 4, 6])


@pytest.mark.parametrize("version", [2, 3])
def test_a_delete_file_shared_by_two_data_files_survives_the_compaction_of_one(db, spark, version):
    create(
        db,
        f"""'format-version'='{version}', 'write.delete.granularity'='partition',
            'write.delete.distribution-mode'='range'""",
    )
    spark.run("DELETE FROM db.t WHERE k = 2")
    assert db.value("SELECT count(DISTINCT file_path) FROM db.t.delete_files") == 1
    assert db.json("optimize", "db.t", "--where", "id < 4")["files_in"] == 1
    assert_ids(db, spark, [1, 3, 4, 6])
    db.sql("DELETE FROM db.t WHERE id = 4")
    assert_ids(db, spark, [1, 3, 6])


def test_a_vector_without_a_puffin_footer_is_read_and_extended(db, spark, java):
    create(db, "'format-version'='3'")
    java.delete_by_bare_vector(db.value("SELECT _file FROM db.t WHERE id = 1"), [0])
    assert db.column(IDS) == [2, 3, 4, 5, 6]
    db.sql("DELETE FROM db.t WHERE id = 2")
    assert_ids(db, spark, [3, 4, 5, 6])
