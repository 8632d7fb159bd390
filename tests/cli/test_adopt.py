"""`tarn migrate adopt`, judged by PyIceberg."""

import datetime
import decimal

import pyarrow as pa
import pytest

from harness import metadata
from harness.hive import contents, write
from harness.rows import assert_same_rows
from harness.scans import assert_filters, assert_whole, files_scanned
from harness.server import Server
from harness.upkeep import EVERYTHING, age


@pytest.fixture
def old(tmp_path):
    return tmp_path / "old"


def adopt(tarn, folder, *options):
    return tarn.json("migrate", "adopt", "db.t", folder, *options)


def types(report):
    return {column["name"]: column["type"] for column in report["columns"]}


def test_partitions_come_from_paths_and_nothing_is_copied(tarn, old):
    values = {"a%2Fb": "a/b", "a b": "a b", "a+b": "a+b", "100%25": "100%", "%C3%A9%3D": "é="}
    values |= {"__HIVE_DEFAULT_PARTITION__": None}
    for n, folder in enumerate(values):
        write(
            old / f"day=2024-03-0{n + 1}/zip=00{n}/year={2000 + n}/name={folder}/000000_0",
            {"id": [n]},
        )
    write(old / "_temporary/0/part.parquet", {"id": [99]})
    write(old / "part-empty.parquet", pa.table({"id": pa.array([], pa.int64())}))
    (old / "_SUCCESS").touch()
    (old / ".part.crc").write_text("x")
    before = contents(old)

    assert adopt(tarn, old, "--dry-run")["files"] == 6 and not tarn.warehouse.exists()
    report = adopt(tarn, old)
    assert types(report) == {
        "id": "bigint",
        "day": "date",
        "zip": "string",
        "year": "int",
        "name": "string",
    }
    expected = [
        (n, datetime.date(2024, 3, n + 1), f"00{n}", 2000 + n, name)
        for n, name in enumerate(values.values())
    ]
    table = tarn.table("db.t")
    assert_same_rows(table.scan().to_arrow(), expected)
    assert_same_rows(tarn.arrow("FROM db.t"), expected)
    assert table.scan(row_filter="name = 'a/b'").to_arrow()["id"].to_pylist() == [0]
    assert files_scanned(tarn, "db.t", "name IS NULL") == 1
    assert table.properties["gc.enabled"] == "false"
    assert table.location().startswith(str(tarn.warehouse))
    assert not list(tarn.warehouse.rglob("*.parquet"))
    assert contents(old) == before
    assert_whole(tarn, "db.t")


@pytest.mark.parametrize("as_integers", [False, True])
def test_statistics_come_from_footers_and_never_change_an_answer(tarn, old, as_integers):
    def rows(first):
        numbers = [first, None, first + 1, first + 2]

        def each(make, kind):
            return pa.array([None if n is None else make(n) for n in numbers], kind)

        return pa.table(
            {
                "small": each(int, pa.int16()),
                "money": each(lambda n: decimal.Decimal(n) / 4, pa.decimal128(9, 2)),
                "wide": each(decimal.Decimal, pa.decimal128(30, 0)),
                "at": each(lambda n: n * 1000, pa.timestamp("ms")),
                "text": each(lambda n: f"{n + 100:03}" + "é" * 20, pa.string()),
                "real": each(lambda n: float("nan") if n == 2 else n, pa.float64()),
                "nest": each(lambda n: {"n": n}, pa.struct([("n", pa.int64())])),
                "list": each(lambda n: [n], pa.list_(pa.int64())),
            }
        )

    parts = [rows(first) for first in (-10, 0, 10)]
    for n, part in enumerate(parts):
        write(old / f"{n}.parquet", part, row_group_size=2, store_decimal_as_integer=as_integers)
    adopt(tarn, old)
    narrow = ["small < -5", "money < -1", "wide > 5", "text > '105'", "nest.n = 11"]
    narrow.append("\"at\" > TIMESTAMP '1970-01-01 00:00:05'")
    assert [files_scanned(tarn, "db.t", condition) for condition in narrow] == [1] * len(narrow)
    everything = pa.concat_tables(parts)
    assert_filters(tarn, "db.t", everything, [*narrow, "real > 100", "small IS NULL"])
    scan = tarn.table("db.t").scan(row_filter="at > '1970-01-01T00:00:05'")
    assert len(list(scan.plan_files())) == 1 and scan.to_arrow().num_rows == 3
    assert_whole(tarn, "db.t")


def test_files_of_different_ages_merge_by_name_and_outlast_a_rename(tarn, old):
    write(old / "a.parquet", {"id": pa.array([1], pa.int32()), "ship": [{"city": "Oslo"}]})
    write(old / "b.parquet", {"ship": [{"zip": 7, "city": "Rome"}], "ID": [2], "tags": [["x"]]})
    report = adopt(tarn, old)
    assert types(report) == {
        "id": "bigint",
        "ship": "struct<city: string, zip: bigint>",
        "tags": "array<string>",
    }
    tarn.sql("""ALTER TABLE db.t RENAME COLUMN ship.city TO town;
        ALTER TABLE db.t RENAME COLUMN id TO n;
        INSERT INTO db.t (n) VALUES (3)""")
    expected = [
        (1, {"town": "Oslo", "zip": None}, None),
        (2, {"town": "Rome", "zip": 7}, ["x"]),
        (3, None, None),
    ]
    assert_same_rows(tarn.arrow("FROM db.t"), expected)
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), expected)


def test_a_partition_columns_type_can_be_given(tarn, old):
    write(old / "month=01/at=2024-03-01 10%3A00%3A00/a.parquet", {"id": [1]})
    assert "no value of column" in tarn.fails("migrate", "adopt", "db.t", old, "--type", "at=int")
    adopt(tarn, old, "--type", "month=int", "--type", "at=timestamp")
    assert_same_rows(tarn.arrow("FROM db.t"), [(1, 1, datetime.datetime(2024, 3, 1, 10))])


def test_no_maintenance_deletes_or_changes_the_source(tarn, old):
    for n in range(4):
        write(old / f"k=1/{n}.parquet", {"id": [n]})
    age(before := contents(old), days=100)
    adopt(tarn, old)
    with Server(tarn) as server:
        assert server.principal("SELECT ON TABLE db.t").value("SELECT sum(id) FROM db.t") == 6
    tarn.sql("DELETE FROM db.t WHERE id = 0; OPTIMIZE db.t")
    assert "gc.enabled" in tarn.fails("vacuum", "db.t", *EVERYTHING)
    assert "gc.enabled" in tarn.sql_fails("DROP TABLE db.t PURGE")
    assert tarn.column("SELECT id FROM db.t ORDER BY id") == [1, 2, 3]

    # Once its owner lets go, the table names the files that it no longer needs.
    tarn.sql("ALTER TABLE db.t SET TBLPROPERTIES ('gc.enabled' = 'true')")
    assert set(tarn.json("vacuum", "db.t", *EVERYTHING)["kept_outside"]) == set(map(str, before))
    tarn.sql("DROP TABLE db.t PURGE")
    assert contents(old) == before


def with_ids(**ids):
    fields = [
        pa.field(name, pa.int64(), metadata={"PARQUET:field_id": str(n)}) for name, n in ids.items()
    ]
    return pa.table({name: [1] for name in ids}, pa.schema(fields))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no Parquet file"),
        ({"a.parquet": {"id": [1]}, "notes.txt": b"hello, world"}, "notes.txt"),
        ({"a.parquet": {"id": [1]}, "b.parquet": b""}, "b.parquet"),
        ({"a.parquet": {"id": [1]}, "b.parquet": {"id": ["x"]}}, '"id" is string here'),
        ({"k=1/a.parquet": {"id": [1]}, "z.parquet": {"id": [2]}}, "partitioned alike"),
        ({"k=1/a.parquet": {"k": [1, 2]}}, "other values in the file"),
        ({"k=%FF/a.parquet": {"id": [1]}}, "UTF-8"),
        ({"a.parquet": {"id": [1]}, "_delta_log/0.json": b"{}"}, "tarn register"),
        ({"a.parquet": {"at": pa.array([1], pa.timestamp("ns"))}}, "migrate rewrite"),
        ({"a.parquet": {"n": pa.array([1], pa.uint64())}}, "migrate rewrite"),
        ({"a.parquet": with_ids(a=2, b=1)}, "field ids of another table"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(tarn, old, files, cause):
    old.mkdir()
    for name, content in files.items():
        (old / name).parent.mkdir(exist_ok=True)
        (old / name).write_bytes(content) if isinstance(content, bytes) else write(
            old / name, content
        )
    assert cause in tarn.fails("migrate", "adopt", "db.t", old)
    assert not tarn.warehouse.exists()


def test_a_folder_that_another_table_cleans_up_is_refused(db, old):
    db.sql("CREATE TABLE db.other AS SELECT 1 AS id")
    folder = metadata.location(db, "db.other").parents[1]
    assert "db.other" in db.fails("migrate", "adopt", "db.t", folder / "data")
    write(old / "a.parquet", with_ids(a=1, b=2))
    assert "already exists" in db.fails("migrate", "adopt", "db.other", old)
    assert adopt(db, old)["rows"] == 1


def test_a_folder_in_a_bucket(s3_tarn, bucket, old):
    for n, name in enumerate(["a%2Fb", "__HIVE_DEFAULT_PARTITION__"]):
        bucket.write(f"old/k={name}/0.parquet", write(old / "f", {"id": [n]}).read_bytes())
    bucket.write("old/k=a%2Fb_$folder$", b"")
    adopt(s3_tarn, f"{bucket.url}/old/")
    assert_same_rows(s3_tarn.arrow("FROM db.t"), [(0, "a/b"), (1, None)])
    s3_tarn.run("migrate", "rewrite", "db.copy", "--from", f"{bucket.url}/old")
    assert_same_rows(s3_tarn.table("db.copy").scan().to_arrow(), [(0, "a/b"), (1, None)])


def test_a_linked_folder_is_refused_since_its_rows_would_be_missed(tarn, old, tmp_path):
    write(old / "k=1/0.parquet", {"id": [1]})
    write(tmp_path / "elsewhere/0.parquet", {"id": [2]})
    (old / "k=2").symlink_to(tmp_path / "elsewhere")
    assert "k=2 is a link to a folder" in tarn.fails("migrate", "adopt", "db.t", old)


def test_the_source_is_no_place_to_write_and_no_part_of_an_export(tarn, old):
    write(old / "0.parquet", {"id": [1]})
    adopt(tarn, old)
    assert str(old) not in tarn.run("export").stdout
    with Server(tarn) as server:
        team = server.principal("MODIFY ON TABLE db.t")
        team.sql_fails(f"ALTER TABLE db.t SET TBLPROPERTIES ('write.data.path' = '{old}')", 403)
        team.sql("ALTER TABLE db.t SET TBLPROPERTIES ('note' = 'x')")
