"""Iceberg's reference server as an attached catalog."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pyarrow as pa
import pytest
import requests
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import ForbiddenError

from harness import attached, declarations, rest
from harness.monitoring import Receiver
from harness.proxy import Proxy
from harness.rows import assert_same_rows
from harness.server import unique, wait_until
from harness.tarn import REPOSITORY
from harness.upkeep import EVERYTHING, set_optimizer


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Its address."""
    folder = tmp_path_factory.mktemp("reference")
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{os.environ['TARN_KIT']}/*"]
    command = [*java, REPOSITORY / "bench/ReferenceServer.java", folder]
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.kill()


@pytest.fixture
def catalog(reference):
    catalog = RestCatalog("reference", uri=reference)
    yield catalog
    for space in catalog.list_namespaces():
        for inner in (*catalog.list_namespaces(space), space):
            for table in catalog.list_tables(inner):
                catalog.purge_table(table)
            catalog.drop_namespace(inner)


@pytest.fixture
def proxy(reference):
    proxy = Proxy(reference)
    yield proxy
    proxy.shutdown()


@pytest.fixture
def root(tmp_path_factory):
    """The server's tables lie somewhere under it."""
    return tmp_path_factory.getbasetemp()


@pytest.fixture
def attach(db, proxy, catalog, root):
    def attach(*options):
        where = ("--type", "rest", "--uri", proxy.endpoint, "--locations", root)
        return db.run("catalog", "attach", "other", *where, "--replace", *options)

    return attach


@pytest.fixture
def space(catalog):
    """The server puts a table of the same name in the same folder."""
    catalog.create_namespace(name := unique("ns"))
    return name


def test_join_across_catalogs(db, attach, catalog, space, reference, root):
    attached.create(catalog, f"{space}.t", 1, 2, 3)
    attached.create(catalog, f"{space}.inner.u", 2, 3, 4)
    attach()
    db.run("catalog", "attach", "third", "--type", "rest", "--uri", reference, "--locations", root)
    db.sql(
        "CREATE TABLE db.names USING delta AS SELECT range AS n, 'n' || range AS name FROM range(3)"
    )
    query = f"""SELECT name FROM other.{space}.t JOIN THIRD.{space}."inner".u USING (n)
                JOIN db.names USING (n)"""
    assert db.column(query) == ["n2"]
    assert db.value(f"SELECT count(*) FROM other.{space}.t.snapshots") == 3
    assert db.column("SHOW DATABASES") == ["db", "other", "third"]
    assert db.column("SHOW DATABASES IN other") == [f"other.{space}", f"other.{space}.inner"]
    assert f"did you mean other.{space}.t" in db.sql_fails(f"FROM other.{space}.tt")


def test_table_is_compacted_and_expired_while_pyiceberg_appends(db, attach, catalog, space):
    attach("--writable", "--deletion-delay", "1s")
    table = attached.create(catalog, f"{space}.t")
    attached.maintain_while_appending(db, f"other.{space}.t", table)


def test_catalog_is_read_only_until_it_is_attached_as_writable(db, attach, catalog, space, proxy):
    table, name = attached.create(catalog, f"{space}.t", 1, 2), f"other.{space}.t"
    attach()
    files = set(Path(table.location()).rglob("*"))
    for statement in (
        f"INSERT INTO {name} VALUES (3)",
        f"OPTIMIZE {name}",
        f"VACUUM {name} RETAIN 0 HOURS FORCE",
        f"ALTER TABLE {name} ADD COLUMNS (m int)",
        f"DROP TABLE {name}",
        f"CREATE TABLE other.{space}.u (n int)",
        "CREATE DATABASE other.new",
    ):
        assert "--writable" in db.sql_fails(statement)
    assert {request.method for request in proxy.requests} == {"GET"}
    assert set(Path(table.location()).rglob("*")) == files
    attach("--writable")
    db.sql(f"INSERT INTO {name} VALUES (3)")
    assert attached.numbers(table) == [1, 2, 3]


@pytest.mark.parametrize("version", [2, 3])
def test_statements_give_what_they_give_in_tarns_own_catalog(db, attach, catalog, space, version):
    attach("--writable")
    script = f"""
        CREATE TABLE @ PARTITIONED BY (bucket(2, n)) TBLPROPERTIES ('format-version' = '{version}')
          AS SELECT range AS n, 'a' || range AS s FROM range(10);
        ALTER TABLE @ CREATE TAG first RETAIN 9 DAYS; ALTER TABLE @ CREATE BRANCH side;
        ALTER TABLE @ ADD COLUMNS (d date); ALTER TABLE @ RENAME COLUMN s TO text;
        ALTER TABLE @ ADD PARTITION FIELD year(d); ALTER TABLE @ WRITE ORDERED BY text DESC;
        ALTER TABLE @ SET TBLPROPERTIES ('a' = '1', 'b' = '2');
        ALTER TABLE @ UNSET TBLPROPERTIES ('b');
        BEGIN; INSERT INTO @ VALUES (10, 'x', '2024-01-01');
        UPDATE @ SET text = 'u' WHERE n < 3; COMMIT;
        DELETE FROM @ WHERE n = 5; ALTER TABLE @ DROP BRANCH side; OPTIMIZE @"""
    for name in ("db.t", f"other.{space}.t"):
        db.sql(script.replace("@", name))
    own, other = db.table("db.t"), catalog.load_table(f"{space}.t")
    assert_same_rows(other.scan().to_arrow(), own.scan().to_arrow())
    for table in (own, other):
        assert (table.format_version, set(table.refs())) == (version, {"main", "first"})
    assert (other.schema(), other.spec(), other.sort_order()) == (
        own.schema(),
        own.spec(),
        own.sort_order(),
    )
    assert own.properties.items() <= other.properties.items()
    db.sql(f"DROP TABLE other.{space}.t")
    assert catalog.list_tables(space) == [] and list(Path(other.location()).rglob("*.parquet"))


def test_what_stays_with_the_catalog_itself_is_refused(db, attach, catalog, space):
    table, name = attached.create(catalog, f"{space}.t", 1), f"other.{space}.t"
    attach("--writable")
    db.sql("CREATE TABLE db.t (n bigint)")
    for statement, words in (
        (f"DROP TABLE {name} PURGE", "does not purge"),
        (f"DROP DATABASE other.{space} CASCADE", "does not drop a namespace"),
        (f"ALTER TABLE {name} RENAME TO db.u", "does not rename"),
        (f"CREATE VIEW other.{space}.v AS SELECT 1", "does not create a view"),
        (f"CREATE TABLE other.{space}.d (n int) USING delta", "only Iceberg"),
        (f"BEGIN; INSERT INTO db.t VALUES (1); DELETE FROM {name}; COMMIT", "together"),
    ):
        assert words in db.sql_fails(statement)
    assert (attached.numbers(table), db.sql("FROM db.t")) == ([1], [])


def test_catalog_and_namespace_cannot_share_a_name(db, attach, proxy):
    where = ("--type", "rest", "--uri", proxy.endpoint)
    assert "a namespace has the name" in db.fails("catalog", "attach", "DB", *where)
    db.sql("""CREATE DATABASE other; CREATE TABLE other.t (n int);
              DROP TABLE other.t; DROP DATABASE other""")
    attach()
    assert "--replace" in db.fails("catalog", "attach", "other", *where)
    assert "already exists" in db.sql_fails("CREATE DATABASE Other")
    assert "attached catalog" in db.fails("undrop", "other.t")


def test_table_that_points_into_tarns_own_warehouse_is_refused(db, attach, catalog, space):
    catalog.create_table(f"{space}.t", attached.NUMBERS, location=f"{db.warehouse}/db/t")
    attach("--writable")
    assert "Tarn's own warehouse" in db.sql_fails(f"FROM other.{space}.t")


def test_table_stays_within_the_catalogs_locations(db, attach, catalog, space, proxy, tmp_path):
    table, name = attached.create(catalog, f"{space}.t", 1), f"other.{space}.t"
    db.run("catalog", "attach", "other", "--type", "rest", "--uri", proxy.endpoint)
    assert "--locations" in db.sql_fails(f"FROM {name}")
    attach()
    db.sql(f"CREATE TABLE db.own (n int) LOCATION '{tmp_path}/own'")
    for folder, cause in (("/elsewhere", "--locations"), (f"{tmp_path}/own", "of Tarn's own")):
        table.transaction().set_properties({"tarn.extra-locations": folder}).commit_transaction()
        assert cause in db.sql_fails(f"FROM {name}")


def test_files_that_another_of_its_tables_keeps_there_are_no_orphans(db, attach, catalog, space):
    host = attached.create(catalog, f"{space}.host", 1)
    properties = {"write.data.path": f"{host.location()}/guest"}
    guest = catalog.create_table(f"{space}.guest", attached.NUMBERS, properties=properties)
    guest.append(pa.table({"n": [2]}))
    attach("--writable")
    assert f"other.{space}.guest keeps files" in db.fails(
        "vacuum", f"other.{space}.host", *EVERYTHING
    )
    assert attached.numbers(guest) == [2]


def before_first_commit(proxy, reply):
    def intercept(request, forward):
        if request.method != "POST":
            return forward()
        proxy.intercept = lambda request, forward: forward()
        return reply(request, forward)

    proxy.intercept = intercept


def test_expiry_asserts_every_ref(db, attach, catalog, space, proxy):
    table = attached.create(catalog, f"{space}.t", 1, 2, 3)
    first, _, last = (snapshot.snapshot_id for snapshot in table.snapshots())
    table.manage_snapshots().create_tag(last, "audit").commit()
    attach("--writable", "--deletion-delay", "0s")

    def move_the_tag(request, forward):
        table.manage_snapshots().create_tag(first, "audit").commit()
        return forward()

    before_first_commit(proxy, move_the_tag)
    assert db.json("vacuum", f"other.{space}.t", *EVERYTHING)["snapshots_expired"] == 1
    assert table.refresh().refs()["audit"].snapshot_id == first
    assert attached.numbers(table, snapshot_id=first) == [1]


def test_files_outlast_their_snapshots_by_the_delay_even_as_orphans(db, attach, catalog, space):
    table, name = attached.create(catalog, f"{space}.t", 1, 2), f"other.{space}.t"
    attach("--writable")
    old = [Path(task.file.file_path) for task in table.scan().plan_files()]
    db.run("optimize", name)
    for expired in (2, 0):
        report = db.json("vacuum", name, *EVERYTHING)
        assert (report["snapshots_expired"], report["files_deleted"]) == (expired, 0)
        assert report["files_deferred"] >= 2 and all(path.exists() for path in old)
    attach("--writable", "--deletion-delay", "0.01s")
    db.run("optimizer", "run", name, "--type", "retention")
    assert not any(path.exists() for path in old)
    assert db.json("vacuum", name, *EVERYTHING)["files_deferred"] == 0
    assert attached.numbers(table) == [1, 2]


def test_files_that_expiry_leaves_to_orphan_deletion_wait_too(db, attach, catalog, space):
    table, name = attached.create(catalog, f"{space}.t", 1, 2), f"other.{space}.t"
    attach("--writable")
    set_optimizer(db, "retention", name, CleanExpiredFiles="false")
    old = [Path(task.file.file_path) for task in table.scan().plan_files()]
    db.run("optimize", name)
    for expired in (2, 0):
        assert db.json("vacuum", name, *EVERYTHING)["snapshots_expired"] == expired
    assert all(path.exists() for path in old)


def test_snapshot_that_is_brought_back_in_the_delay_keeps_its_files(db, attach, catalog, space):
    table, name = attached.create(catalog, f"{space}.t", 1), f"other.{space}.t"
    (snapshot,) = table.snapshots()
    attach("--writable")
    db.sql(f"INSERT OVERWRITE {name} VALUES (2)")
    earlier = table.refresh().metadata_location
    assert db.json("vacuum", name, *EVERYTHING)["snapshots_expired"] == 1
    later = table.refresh().metadata_location
    catalog.drop_table(f"{space}.t")
    Path(later).unlink()
    table = catalog.register_table(f"{space}.t", earlier)
    table.manage_snapshots().create_tag(snapshot.snapshot_id, "missed").commit()
    attach("--writable", "--deletion-delay", "0s")
    db.run("vacuum", name, *EVERYTHING)
    assert attached.numbers(table, snapshot_id=snapshot.snapshot_id) == [1]


@pytest.mark.parametrize("reply", [None, (504, {}, b"<html>"), (409, {}, b"{}")])
def test_commit_that_landed_is_found_whatever_the_reply(db, attach, catalog, space, proxy, reply):
    table = attached.create(catalog, f"{space}.t", 1)
    attach("--writable")
    before_first_commit(proxy, lambda request, forward: forward() and reply)
    db.sql(f"INSERT INTO other.{space}.t VALUES (2)")
    assert attached.numbers(table) == [1, 2]


def test_refusal_that_cannot_be_verified_keeps_the_files(db, attach, catalog, space, proxy):
    table = attached.create(catalog, f"{space}.t", 1)
    attach("--writable")

    def land_refuse_and_go_down(request, forward):
        forward()
        proxy.intercept = lambda request, forward: None
        return 409, {}, b"{}"

    before_first_commit(proxy, land_refuse_and_go_down)
    assert "not known whether" in db.sql_fails(f"INSERT INTO other.{space}.t VALUES (2)")
    assert attached.numbers(table) == [1, 2]


def test_commit_goes_on_after_another_branch_took_its_sequence_number(
    db, attach, catalog, space, proxy
):
    table = attached.create(catalog, f"{space}.t", 1)
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "side").commit()
    attach("--writable")

    def call_it_a_bad_request(request, forward):
        table.append(pa.table({"n": [9]}), branch="side")
        return 400, {}, b"{}"

    before_first_commit(proxy, call_it_a_bad_request)
    db.sql(f"INSERT INTO other.{space}.t VALUES (2)")
    assert attached.numbers(table) == [1, 2]


def test_commit_that_lands_late_has_kept_its_files(db, attach, catalog, space, proxy, reference):
    table = attached.create(catalog, f"{space}.t", 1)
    attach("--writable")
    before_first_commit(proxy, lambda request, forward: (502, {}, b""))
    assert "not known whether" in db.sql_fails(f"INSERT INTO other.{space}.t VALUES (2)")
    (commit,) = (request for request in proxy.requests if request.method == "POST")
    requests.post(reference + commit.path, json=json.loads(commit.body)).raise_for_status()
    assert attached.numbers(table) == [1, 2]


def test_engines_and_the_console_reach_it_under_tarns_grants(db, attach, catalog, space, serve):
    table, name = attached.create(catalog, f"{space}.t", 1), f"other.{space}.t"
    attached.create(catalog, f"{space}.secret", 9)
    attach("--writable")
    server = serve(db)
    reader = server.principal(f"SELECT ON TABLE {name}")
    writer = server.principal(f"MODIFY ON NAMESPACE other.{space}")
    engine = reader.catalog()
    assert engine.list_namespaces() == [("other",)]
    assert engine.list_namespaces("other") == [("other", space)]
    assert engine.list_tables(f"other.{space}") == [("other", space, "t")]
    with pytest.raises(ForbiddenError):
        engine.load_table(f"other.{space}.secret")
    with pytest.raises(ForbiddenError):
        engine.load_table(name).append(pa.table({"n": [7]}))
    writer.catalog().load_table(name).append(pa.table({"n": [2]}))
    assert attached.numbers(engine.load_table(name)) == attached.numbers(table) == [1, 2]
    assert db.json("audit", name)[0]["principal"] == writer.name
    rest.create_table(writer, f"other.{space}.new", status=406)

    (row,) = wait_until(lambda: reader.get("/api/v1/overview")["Tables"])
    assert (row["Name"], row["DataFiles"]) == (name, 2)
    (seen,) = reader.get("/api/v1/catalogs")["Catalogs"]
    assert (seen["Tables"], seen["Uri"]) == (1, None)
    db.run("catalog", "detach", "other")
    attach()
    reader.get(rest.table_path(name), status=403)


def test_scheduler_maintains_only_the_tables_that_it_is_asked_to(db, attach, catalog, space, serve):
    untouched = attached.create(catalog, f"{space}.untouched", 1, 2, 3)
    attach("--writable", "--refresh-interval", "1s")
    db.run("optimizer", "set", "--all", "--type", "compaction", "MinInputFiles=3")
    serve(db)
    table = attached.create(catalog, f"{space}.t", 1, 2)
    set_optimizer(db, "compaction", f"other.{space}.t", MinInputFiles=3)
    for more in ([3], [4, 5]):
        for n in more:
            table.refresh().append(pa.table({"n": [n]}))
        wait_until(lambda: len(table.refresh().scan().plan_files()) == 1)
    assert attached.numbers(table) == [1, 2, 3, 4, 5]
    assert len(untouched.refresh().snapshots()) == 3


def test_silent_catalog_affects_only_its_own_tables(
    db, attach, catalog, space, proxy, serve, tmp_path
):
    attached.create(catalog, f"{space}.t", 1)
    attach("--writable", "--refresh-interval", "1s")
    db.sql("CREATE TABLE db.t (n int); INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)")
    set_optimizer(db, "compaction", MinInputFiles=2)
    hang_up, waiting = threading.Event(), []

    def stay_silent(request, forward):
        waiting.append(request)
        hang_up.wait(120)

    proxy.intercept = stay_silent
    with Receiver(tmp_path) as receiver:
        admin = serve(db, *receiver.options).admin
        wait_until(lambda: waiting)
        wait_until(lambda: admin.value("SELECT count(*) FROM db.t.files") == 1)
        assert admin.column("SHOW DATABASES") == ["db", "other"]
        assert "did you mean db.t" in admin.sql_fails("FROM db.tt", 404)["Hint"]
        assert admin.catalog().list_namespaces() == [("db",), ("other",)]
        assert [row["Name"] for row in admin.get("/api/v1/overview")["Tables"]] == ["db.t"]
        # All that without waiting for the first request, or sending another.
        assert len(waiting) == 1

        hang_up.set()
        assert "the catalog other" in admin.sql_fails(f"FROM other.{space}.t", 503)["Message"]
        receiver.wait_for("platform", "catalog", "firing")
        assert not db.json("catalog", "list")[0]["reachable"]
        proxy.intercept = lambda request, forward: forward()
        receiver.wait_for("platform", "catalog", "resolved")
        assert admin.value(f"FROM other.{space}.t") == 1


def test_table_that_fails_and_namespace_that_is_forbidden_hide_no_other(
    db, attach, catalog, space, proxy, serve
):
    attached.create(catalog, f"{space}.broken", 1)
    good = attached.create(catalog, f"{space}.good", 1, 2)
    catalog.create_namespace(forbidden := unique("forbidden"))
    attach("--writable")
    db.run(
        "optimizer",
        "set",
        "--namespace",
        "other",
        "--type",
        "compaction",
        "MinInputFiles=2",
        "--enable",
    )

    def intercept(request, forward):
        if forbidden in request.path:
            return 403, {}, b"{}"
        return (500, {}, b"{}") if request.path.endswith("/broken") else forward()

    proxy.intercept = intercept
    admin = serve(db).admin
    wait_until(lambda: len(good.refresh().scan().plan_files()) == 1)
    admin.sql_fails(f"FROM other.{space}.broken", 503)
    assert admin.get("/api/v1/catalogs")["Catalogs"][0]["Reachable"]


def test_catalog_is_declared_exported_and_pruned(db, catalog, space, proxy, root):
    attached.create(catalog, f"{space}.t", 1)
    documents = (
        declarations.declare(
            "Catalog", "other", type="rest", uri=proxy.endpoint, writable=True, locations=str(root)
        ),
        declarations.declare("Role", "readers"),
        declarations.declare(
            "Grant", "read", role="readers", namespace="other", privileges=["SELECT"]
        ),
    )
    assert "create Catalog other" in declarations.apply(db, *documents, options=("--set", "lake"))
    assert db.value(f"FROM other.{space}.t") == 1
    db.run("plan", "-f", "-", stdin=db.run("export").stdout)
    wrong = declarations.declare("Catalog", "x", type="rest", credential="id:secret")
    error = declarations.refusal(db, wrong)
    assert "uri" in error and "reference" in error and "id:secret" not in error
    declarations.apply(db, documents[1], options=("--set", "lake", "--prune", "--allow-destroy"))
    assert db.json("catalog", "list") == [] and catalog.list_tables(space)


def test_pipeline_ingests_into_it_exactly_once(db, attach, catalog, flow_on):
    attach("--writable")
    flow, space = flow_on(db), unique("raw")
    server = flow.start(table=f"other.{space}.t")
    flow.send({"n": 0}, {"n": 1})
    flow.drain()
    table = catalog.load_table(f"{space}.t")
    before = table.current_snapshot()
    # No requirement of the specification guards offsets that move without a snapshot.
    flow.send("not JSON")
    flow.drain()
    assert table.refresh().current_snapshot() != before
    server.kill()
    flow.send({"n": 2})
    flow.serve()
    flow.drain()
    rows = table.refresh().scan().to_arrow()["value"].to_pylist()
    assert sorted(row["n"] for row in rows) == [0, 1, 2]
    assert len(catalog.load_table(f"{space}.t_dead_letters").scan().to_arrow()) == 1
