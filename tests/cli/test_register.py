"""`tarn register` adds a table that something else wrote."""

import shutil

import pytest

from harness import metadata
from harness.crafted import CraftedTable, columns
from harness.scans import assert_rows, assert_whole


@pytest.fixture
def table(tarn):
    """Two metadata files: one with the id 1, and one with 1 and 2."""
    table = CraftedTable(tarn, columns(id="long"))
    table.files = []
    for value in (1, 2):
        table.commit(table.data([(value,)]))
        table.files.append(table.write_metadata())
    return table


def test_metadata_file_gives_that_version(tarn, table):
    report = tarn.json("register", "db.t", table.files[0].relative_to(tarn.directory))
    assert report == {"table": "db.t", "metadata_location": str(table.files[0]), "read_only": True}
    assert_rows(tarn, "db.t", [(1,)])


@pytest.mark.parametrize("folder", ["t", "t/", "t/metadata"])
def test_folder_gives_the_newest_version(tarn, table, folder):
    assert tarn.json("register", "db.t", folder)["metadata_location"] == str(table.files[1])


def test_versions_are_ordered_as_numbers(tarn, table):
    for file, version in zip(table.files, (9, 10), strict=True):
        file.rename(file.with_name(f"v{version}.metadata.json"))
    tarn.run("register", "db.t", table.location)
    assert_rows(tarn, "db.t", [(1,), (2,)])


def test_folder_with_two_candidates_for_the_newest_version_is_refused(tarn, table):
    table.version -= 1
    table.commit(table.data([(3,)]))
    table.write_metadata()
    assert "several metadata files of version 2" in tarn.fails("register", "db.t", table.location)


@pytest.mark.parametrize(
    "command",
    [
        ["sql", "INSERT INTO db.t VALUES (3)"],
        ["sql", "DELETE FROM db.t"],
        ["sql", "ALTER TABLE db.t ADD COLUMN x int"],
        ["optimize", "db.t"],
        ["load", "db.t", "in.csv"],
    ],
    ids=" ".join,
)
def test_table_is_read_only_until_it_is_taken_over(tarn, table, command):
    (tarn.directory / "in.csv").write_text("id\n3\n")
    before = metadata.files_under(table.location)
    tarn.run("register", "db.t", table.location)
    assert "--take-over" in tarn.fails(*command)
    assert metadata.files_under(table.location) == before
    assert tarn.json("register", "db.t", table.location, "--take-over")["read_only"] is False
    tarn.run(*command)


def test_read_only_table_is_not_purged(tarn, table):
    before = metadata.files_under(table.location)
    tarn.run("register", "db.t", table.location)
    assert "read-only" in tarn.sql_fails("DROP TABLE db.t PURGE")
    assert metadata.files_under(table.location) == before


def test_name_of_another_table_is_refused(db, table):
    db.sql("CREATE TABLE db.t (x int); INSERT INTO db.t VALUES (7)")
    assert "db.t" in db.fails("register", "db.t", table.location, "--take-over")
    assert_rows(db, "db.t", [(7,)])


def test_one_table_cannot_be_owned_under_two_names(tarn, table):
    tarn.run("register", "db.t", table.location, "--take-over")
    assert "db.t" in tarn.fails("register", "db.u", table.location, "--take-over")


def test_registering_again_does_not_undo_commits(tarn, table):
    tarn.run("register", "db.t", table.files[1], "--take-over")
    tarn.sql("INSERT INTO db.t VALUES (3)")
    tarn.run("register", "db.t", table.files[1], "--take-over", status=None)
    assert_rows(tarn, "db.t", [(1,), (2,), (3,)])


@pytest.mark.parametrize("content", [None, "", "{", "[]", '{"format-version": 2}'])
def test_location_that_holds_no_table_is_refused(db, content):
    if content is not None:
        (db.directory / "v1.metadata.json").write_text(content)
    assert "v1.metadata.json" in db.fails("register", "db.t", "v1.metadata.json")
    assert db.sql("SHOW TABLES IN db") == []


def test_moved_table_names_the_option_that_reads_it(tarn, table):
    table.location.rename(tarn.directory / "elsewhere")
    assert "--moved" in tarn.fails("register", "db.t", "elsewhere")


def test_copy_is_read_and_written_without_touching_the_original(tarn, table):
    file = table.data([(3,), (4,)])
    table.commit(file, table.position_deletes([(file, 0)]))
    table.write_metadata()
    shutil.copytree(table.location, tarn.directory / "copy")
    originals = metadata.files_under(table.location)
    for path in originals:
        path.write_bytes(b"not to be read")
    tarn.run("register", "db.t", "copy", "--moved", "--take-over")
    assert_rows(tarn, "db.t", [(1,), (2,), (4,)])
    tarn.sql("INSERT INTO db.t VALUES (5), (6); DELETE FROM db.t WHERE id IN (1, 5); OPTIMIZE db.t")
    assert_rows(tarn, "db.t", [(2,), (4,), (6,)])
    assert_whole(tarn, "db.t")
    assert metadata.files_under(table.location) == originals
