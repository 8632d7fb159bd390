"""Nobody reaches another table's data by choosing a location, a property or a path in a commit."""

import shutil

import pytest

from harness import avro, rest
from harness.rest import RestTable, publish, set_properties, update

FOLDER_KEYS = [
    "write.data.path",
    "write.metadata.path",
    "write.object-storage.path",
    "write.folder-storage.path",
    "tarn.extra-locations",
]


@pytest.fixture
def hidden(admin, ns):
    """A table with the row 666, in a namespace of its own."""
    rest.create_namespace(admin, f"{ns}2")
    table = RestTable.create(admin, f"{ns}2.hidden")
    table.append(666)
    return table


@pytest.fixture
def own(server, ns):
    """A table in `ns`, as the manager of that namespace commits to it."""
    return RestTable.create(server.principal(f"MANAGE ON NAMESPACE {ns}"), f"{ns}.own")


def data_file_of(table):
    return avro.read(table.manifests()[0]["manifest_path"])[1][0]["data_file"]


def test_only_an_administrator_chooses_a_location(admin, ns, own, hidden, tmp_path):
    for location in (hidden.folder, hidden.folder.parent, tmp_path, f"{own.folder}/../other"):
        for staged in (False, True):
            rest.create_table(
                own.client, f"{ns}.t", 403, location=str(location), stage_create=staged
            )
        rest.create_view(own.client, f"{ns}.v", status=403, location=str(location))
        own.commit(update("set-location", location=str(location)), status=403)
    assert rest.create_table(admin, f"{ns}.t", location=str(tmp_path))["metadata"][
        "location"
    ] == str(tmp_path)


def test_even_an_administrator_cannot_overlap_another_table(admin, ns, table, hidden):
    for location in (hidden.folder, hidden.folder / "data", hidden.folder.parent, "relative"):
        rest.create_table(admin, f"{ns}.new", 400, location=str(location))
        table.commit(update("set-location", location=str(location)), status=400)


@pytest.mark.parametrize("fate", ["renamed", "dropped", "unregistered"])
def test_old_name_does_not_lead_to_the_folder_of_its_table(admin, ns, own, hidden, fate):
    victim = RestTable.create(admin, f"{ns}.t")
    if fate == "renamed":
        admin.post(f"{rest.ROOT}/tables/rename", rest.renaming(victim.name, f"{ns}2.t"))
    elif fate == "dropped":
        admin.delete(victim.path)
    else:
        admin.post(f"{victim.path}/unregister")
    rest.create_table(
        own.client, victim.name, (400, 403), location=str(victim.folder), stage_create=True
    )
    creating = [rest.requirement("assert-create")]
    thief = RestTable(own.client, victim.name, victim.metadata)
    thief.commit(*rest.creation(victim.metadata), requirements=creating, status=(400, 403))


@pytest.mark.parametrize("key", FOLDER_KEYS)
def test_property_cannot_add_a_folder_outside_the_table(ns, own, hidden, key):
    for folder in (hidden.folder, f"{own.folder}/../../{ns}2", f"{own.folder}2"):
        own.commit(set_properties({key: str(folder)}), status=403)
        rest.create_table(own.client, f"{ns}.t", 403, properties={key: str(folder)})
        own.client.sql_fails(
            f"ALTER TABLE {own.name} SET TBLPROPERTIES ('{key}' = '{folder}')", 403
        )
        own.client.sql_fails(
            f"CREATE TABLE {ns}.t (id int) TBLPROPERTIES ('{key}' = '{folder}')", 403
        )
    own.commit(set_properties({key: f"{own.folder}/inner"}))


def stolen_file(own, hidden, spell=str, **options):
    file = data_file_of(hidden)
    return own.snapshot([own.manifest(file | {"file_path": spell(file["file_path"])}, **options)])


THEFTS = {
    "manifest list": lambda own, hidden: (
        own.snapshot([]) | {"manifest-list": hidden.metadata["snapshots"][0]["manifest-list"]}
    ),
    "manifest": lambda own, hidden: own.snapshot(hidden.manifests()),
    "data file": stolen_file,
    "data file marked as old": lambda own, hidden: stolen_file(
        own, hidden, status=rest.EXISTING, snapshot_id=1, sequence_number=1, file_sequence_number=1
    ),
    "data file by a detour": lambda own, hidden: stolen_file(
        own, hidden, lambda path: f"{own.folder}{'/..' * 20}{path}"
    ),
}


@pytest.mark.parametrize("theft", THEFTS)
def test_commit_cannot_name_a_file_outside_the_table(own, hidden, theft):
    own.commit(*publish(THEFTS[theft](own, hidden)), status=403)


def test_commit_cannot_name_statistics_outside_the_table(own, hidden):
    file = rest.statistics_file(own.append(1), data_file_of(hidden)["file_path"])
    own.commit(update("set-statistics", statistics=file), status=403)


def test_manifest_swapped_after_its_commit_is_not_followed(admin, own, hidden):
    own.append(1), own.append(2)
    shutil.copy(hidden.manifests()[0]["manifest_path"], own.manifests()[0]["manifest_path"])
    for caller in (own.client, admin):
        for statement in ("FROM {}", "OPTIMIZE {}"):
            assert "outside" in caller.sql_fails(statement.format(own.name), 403)["Message"]
    own.client.sql(f"DROP TABLE {own.name} PURGE")
    assert hidden.ids() == [666]


def test_administrator_can_let_a_table_use_files_elsewhere(admin, own, tmp_path):
    admin.sql(f"ALTER TABLE {own.name} SET TBLPROPERTIES ('tarn.extra-locations' = '{tmp_path}')")
    own.commit(*publish(own.snapshot([own.manifest(own.data_file([7], tmp_path / "a.parquet"))])))
    assert own.client.column(f"SELECT id FROM {own.name}") == [7]


def test_namespace_cannot_take_the_place_of_the_catalogs_journal(serve):
    admin = serve().admin
    rest.create_namespace(admin, "catalog.db-journal")
    RestTable.create(admin, "catalog.db-journal.t").append(1)
    assert admin.column('SELECT id FROM catalog."db-journal".t') == [1]
