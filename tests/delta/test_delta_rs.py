"""delta-rs reads Tarn's tables, Tarn reads its, and the two write side by side."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from deltalake import CommitProperties, DeltaTable, write_deltalake

from delta import samples
from harness import all_types
from harness.delta import (
    DELETION_VECTORS,
    EVERY_VERSION,
    PARSED_STATISTICS,
    Log,
    assert_delta_rs_reads,
    location,
    storage_options,
    using_delta,
)
from harness.rows import query
from harness.scans import assert_filters, assert_rows, assert_whole
from sql.staging import Session

APPENDS = 15


@pytest.mark.parametrize("statistics", ["", PARSED_STATISTICS], ids=["json", "parsed"])
@pytest.mark.parametrize("write", [samples.every_type, samples.partitioned_by_every_type])
def test_delta_rs_reads_every_type_from_a_checkpoint(db, write, statistics):
    log, rows = write(db, statistics, EVERY_VERSION)
    log.keep_only_checkpoint()
    assert_filters(db, "db.t", rows, samples.TYPE_CONDITIONS)
    assert_delta_rs_reads(log.table, rows, samples.TYPE_CONDITIONS)


def test_tarn_reads_and_compacts_every_type_from_delta_rs(tarn):
    rows, folder = all_types.rows(samples.TYPES), tarn.directory / "t"
    for number in range(len(rows)):
        write_deltalake(folder, rows.take([number]), mode="append")
    DeltaTable(folder).create_checkpoint()
    Log(folder).keep_only_checkpoint()
    tarn.run("register", "db.t", folder, "--take-over")
    assert_filters(tarn, "db.t", rows, [*samples.TYPE_CONDITIONS, "c_float > 2"])
    assert tarn.json("optimize", "db.t")["files_out"] == 1
    assert_delta_rs_reads(folder, rows, samples.TYPE_CONDITIONS)


def test_odd_partition_values_go_to_delta_rs_and_come_back(db):
    log, rows = samples.partitioned_by_odd_strings(db)
    conditions = ["s IN ('a b', '%20', 'a/b')", "s IS NULL"]
    assert_delta_rs_reads(log.table, rows, conditions)
    write_deltalake(log.table, rows, mode="append")
    twice = pa.concat_tables([rows, rows])
    assert_filters(db, "db.t", twice, conditions)
    assert db.json("optimize", "db.t")["files_out"] == len(rows)
    db.sql("VACUUM db.t RETAIN 0 HOURS FORCE")
    assert_delta_rs_reads(log.table, twice, conditions)


# delta-rs refuses every table with type widening.
@pytest.mark.parametrize("name", [name for name in samples.SAMPLES if name != "widening"])
def test_delta_rs_reads_a_checkpoint(db, name):
    sample = samples.SAMPLES[name]
    log, rows = sample.write(db)
    assert_filters(db, "db.t", rows, sample.conditions)
    assert_delta_rs_reads(log.table, rows, sample.conditions)
    assert_whole(db, "db.t")


def test_turns_with_delta_rs_give_both_the_same_versions(db):
    db.sql("""CREATE TABLE db.t (id bigint, part bigint) USING delta PARTITIONED BY (part);
              INSERT INTO db.t SELECT range, range % 2 FROM range(10)""")
    log = Log.of(db)
    DeltaTable(log.table).delete("id = 0")
    db.sql("UPDATE db.t SET part = 2 WHERE id = 1")
    wider = pa.table({"id": [10], "part": [0], "note": ["new"]})
    write_deltalake(log.table, wider, mode="append", schema_mode="merge")
    db.sql("INSERT INTO db.t VALUES (11, 0, 'newer')")
    DeltaTable(log.table).optimize.compact()
    db.sql("DELETE FROM db.t WHERE id = 2")
    rows = query("""SELECT range id, if(id = 1, 2, if(id > 9, 0, id % 2)) part,
                           CASE id WHEN 10 THEN 'new' WHEN 11 THEN 'newer' END note
                    FROM range(12) WHERE id NOT IN (0, 2)""")
    conditions = ["part = 0", "note IS NULL", "note > 'new'"]
    assert_filters(db, "db.t", rows, conditions)
    assert_delta_rs_reads(log.table, rows, conditions)
    for version in range(1, 8):
        past = db.arrow(f"FROM db.t FOR VERSION AS OF {version}")
        assert_delta_rs_reads(log.table, past, ["id < 3"], version=version)
    assert len(db.sql("DESCRIBE HISTORY db.t")) == len([*DeltaTable(log.table).history()]) == 8


def test_an_open_session_sees_the_commits_of_delta_rs(db):
    db.sql("CREATE TABLE db.t (id bigint) USING delta")
    folder = location(db)
    with Session(db) as session:
        for count in range(3):
            assert session.run("SELECT count(*) FROM db.t") == [str(count)]
            write_deltalake(folder, pa.table({"id": [count]}), mode="append")


def test_a_registered_table_is_read_only_until_it_is_taken_over(tarn):
    log = Log(tarn.directory / "t")
    write_deltalake(log.table, pa.table({"id": [1]}))
    tarn.run("register", "db.t", log.table)
    assert "--take-over" in tarn.sql_fails("INSERT INTO db.t VALUES (2)")
    write_deltalake(log.table, pa.table({"id": [3]}), mode="append")
    assert_rows(tarn, "db.t", [(1,), (3,)])
    tarn.run("register", "db.t", log.table, "--take-over")
    tarn.sql("INSERT INTO db.t VALUES (2)")
    assert_delta_rs_reads(log.table, pa.table({"id": [1, 2, 3]}), ["id = 2"])


def test_delta_rs_reads_deletion_vectors_and_odd_paths_on_s3(s3_tarn, minio):
    using = using_delta(DELETION_VECTORS, EVERY_VERSION, layout="PARTITIONED BY (s)")
    source = "SELECT range id, if(range % 2 = 0, 'a b+c%', 'é/x') s FROM range(20)"
    s3_tarn.sql(f"""CREATE DATABASE db; CREATE TABLE db.t {using} AS {source};
                    DELETE FROM db.t WHERE id IN (2, 3)""")
    rows, conditions = query(f"{source} WHERE range NOT IN (2, 3)"), ["s = 'a b+c%'", "id < 5"]
    assert_filters(s3_tarn, "db.t", rows, conditions)
    options = storage_options(minio)
    assert_delta_rs_reads(location(s3_tarn), rows, conditions, storage_options=options)


@pytest.mark.parametrize("store", ["tarn", "s3_tarn"])
def test_tarn_and_delta_rs_append_at_once_and_lose_nothing(request, store):
    tarn = request.getfixturevalue(store)
    options = storage_options(request.getfixturevalue("minio")) if store == "s3_tarn" else None
    tarn.sql("CREATE DATABASE db; CREATE TABLE db.t (writer bigint, n bigint) USING delta")
    folder = location(tarn)

    def append_with_tarn(session, writer):
        for n in range(APPENDS):
            session.run(f"INSERT INTO db.t VALUES ({writer}, {n})")

    def append_with_delta_rs(writer):
        patient = CommitProperties(max_commit_retries=4 * APPENDS)
        for n in range(APPENDS):
            row = pa.table({"writer": [writer], "n": [n]})
            write_deltalake(
                folder, row, mode="append", storage_options=options, commit_properties=patient
            )

    with Session(tarn) as first, Session(tarn) as second, ThreadPoolExecutor(4) as pool:
        assert first.run("FROM db.t") == second.run("FROM db.t") == []
        writers = [pool.submit(append_with_tarn, *each) for each in ((first, 0), (second, 1))]
        writers += [pool.submit(append_with_delta_rs, writer) for writer in (2, 3)]
        for writer in writers:
            writer.result()
    rows = query(f"SELECT a.range writer, b.range n FROM range(4) a, range({APPENDS}) b")
    assert_filters(tarn, "db.t", rows, ["writer = 2", "n = 7"])
    assert_delta_rs_reads(folder, rows, ["writer = 0", "n = 7"], storage_options=options)
    assert DeltaTable(folder, storage_options=options).version() == 4 * APPENDS
