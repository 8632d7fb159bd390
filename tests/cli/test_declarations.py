"""plan, apply and export, for all that needs no Kafka."""

import pytest
import yaml

from harness import metadata
from harness.declarations import (
    apply,
    assert_export_is_whole,
    declare,
    plan,
    refusal,
    schema_errors,
    state,
    table,
)
from harness.delta import location
from harness.readers import delta_rows
from harness.server import Server
from harness.tarn import REPOSITORY, Tarn

DESTROY = ("--allow-destroy",)
ORDERS = {"id": "bigint!", "at": "timestamptz", "count": "int", "ship": "struct<city: string>"}
BY_DAY = [{"columnName": "at", "transformation": "day"}]
CLUSTER = declare("KafkaCluster", "main", client={"bootstrap.servers": {"env": "TARN_NO_BROKER"}})


def retention(days):
    return {"retention": {"configuration": {"snapshotRetentionDays": days}}}


def pipeline(name="p", **spec):
    usual = {"cluster": "main", "topic": "t", "format": "json", "table": "db.t"}
    return declare("Pipeline", name, **usual | spec)


def grant(privileges="SELECT", role="readers", **on):
    return declare("Grant", "g", role=role, privileges=privileges, **(on or {"table": "db.t"}))


EVERYTHING = [
    declare("Namespace", "db", owner="sales", properties={"a.b": "1"}, optimizers=retention(9)),
    declare("Template", "keyed", columns=[{"name": "key", "type": "string"}], owner="platform"),
    table("db.t", ORDERS, partitions=BY_DAY, sensitivity="high", optimizers=retention(7)),
    table("db.inner.d", {"id": "bigint", "true": "string"}, format="delta", clusterBy=["id"]),
    declare("Table", "other.e", template="keyed", properties={"write_compression": "snappy"}),
    declare("Role", "readers"),
    grant(["SELECT", "INSERT"]),
    grant("MANAGE", namespace="other"),
    grant(warehouse=True),
    CLUSTER,
    pipeline(table="db.raw", keys="id", mode="upsert"),
]


def test_plan_shows_what_it_would_create_and_creates_no_warehouse(tarn):
    (tarn.directory / "yaml/.git").mkdir(parents=True)
    (tarn.directory / "yaml/.git/hidden.yaml").write_text("not: a declaration")
    (tarn.directory / "yaml/empty.yml").write_text("# Nothing yet.\n")
    (tarn.directory / "yaml/t.yaml").write_text(yaml.dump(table("db.t", ORDERS, partitions=BY_DAY)))
    assert tarn.run("plan", "-f", "yaml", status=3).stdout == (
        "+ Namespace db\n+ Table db.t\n    iceberg, 4 columns, partitioned by day(at)\n"
        "\nPlan: 2 to create; 0 unchanged\n"
    )
    assert not tarn.warehouse.exists()


def test_apply_makes_all_that_is_declared(tarn):
    apply(tarn, *EVERYTHING)
    orders = tarn.table("db.t")
    assert str(orders.spec().fields[0].transform) == "day"
    assert [field.required for field in orders.schema().fields] == [True, False, False, False]
    assert orders.properties["tarn.sensitivity"] == "high"
    assert tarn.table("other.e").properties["write.parquet.compression-codec"] == "snappy"
    assert tarn.table("other.e").properties["tarn.owner"] == "platform"
    assert tarn.catalog.load_namespace_properties("db")["tarn.owner"] == "sales"
    assert delta_rows(location(tarn, "db.inner.d")).column_names == ["id", "true"]
    days = [
        tarn.json("optimizer", "get", name, "--type", "retention")["configuration"]
        for name in ("db.t", "db.inner.d")
    ]
    assert [each["snapshot_retention_days"] for each in days] == [7, 9]
    assert len(tarn.sql("SHOW GRANTS")) == 4
    assert [each["name"] for each in tarn.json("pipeline", "list")] == ["p"]


@pytest.mark.parametrize("options", [(), ("--set", "all", "--prune")])
def test_a_second_apply_changes_nothing(tarn, options):
    apply(tarn, *EVERYTHING, options=options)
    before = state(tarn)
    assert apply(tarn, *EVERYTHING, options=options) == {}
    assert state(tarn) == before


def test_export_plans_no_change_and_rebuilds_the_same_warehouse(tarn, tmp_path):
    apply(tarn, *EVERYTHING[:-1])
    tarn.sql("""CREATE TABLE db.`odd "name"` (`a b` decimal(9,2) COMMENT 'null', `a.b` int,
            m map<string, array<struct<`x y`: timestamp>>>)
        PARTITIONED BY (bucket(4, `a.b`), truncate(10, `a b`))
        TBLPROPERTIES ('k' = '', 'n' = '007', 'tarn.owner' = '');
        INSERT INTO db.inner.d VALUES (1, 'x'); CREATE VIEW db.v AS FROM db.t""")
    tarn.run("optimizer", "delete", "db.t", "--type", "compaction")
    text = assert_export_is_whole(tarn)
    copy = Tarn(tmp_path / "copy")
    copy.run("apply", "-f", "-", stdin=text)
    assert copy.run("export").stdout == text
    assert tarn.json("export") == list(yaml.safe_load_all(text))


def test_export_leaves_out_what_a_declaration_could_not_say(db):
    db.sql("CREATE TABLE db.t (id bigint)")
    with db.table("db.t").transaction() as change:
        change.set_properties({"write.format.default": "orc", "tarn.unknown": "1", "fine": "yes"})
    text = assert_export_is_whole(db)
    assert "orc" not in text and 'fine: "yes"' in text


def test_a_pipeline_made_by_the_api_exports_with_its_secret_as_a_reference(tarn):
    with Server(tarn) as server:
        registry = {"Url": "http://127.0.0.1:1", "Password": {"env": "SECRET"}}
        client = {"bootstrap.servers": {"Env": "TARN_NO_BROKER"}, "session.timeout.ms": 9000}
        cluster = {"Name": "main", "Client": client, "SchemaRegistry": registry}
        server.admin.post("/api/v1/kafka-clusters", cluster)
        spec = {"Cluster": "main", "Topic": "t", "Format": "avro", "Table": "db.t"}
        server.admin.post("/api/v1/pipelines", {"Name": "p", **spec})
    assert "TARN_NO_BROKER is not set" in tarn.fails("export")
    text = tarn.run("export", "--without-topics").stdout
    assert "env: SECRET" in text
    assert schema_errors(tarn, yaml.safe_load_all(text)) == []
    tarn.run("plan", "-f", "-", stdin=text)


def test_a_secret_in_a_declaration_is_refused(tarn):
    cluster = declare("KafkaCluster", "c", client={"bootstrap.servers": "h", "sasl.password": "x"})
    assert "must be a reference" in refusal(tarn, cluster)
    assert schema_errors(tarn, [cluster])


def test_drift_is_shown_and_mended(tarn):
    apply(tarn, *EVERYTHING)
    tarn.sql("""ALTER TABLE db.t SET TBLPROPERTIES ('tarn.sensitivity' = 'low', 'theirs' = '1');
        ALTER TABLE db.t DROP PARTITION FIELD day(at); ALTER TABLE db.t DROP COLUMN count;
        REVOKE INSERT ON TABLE db.t FROM ROLE readers;
        GRANT MODIFY ON TABLE db.t TO ROLE readers""")
    tarn.run("optimizer", "set", "db.t", "--type", "retention", "SnapshotRetentionDays=1")
    tarn.run("pipeline", "delete", "p")
    assert apply(tarn, *EVERYTHING) == {
        "update Table db.t (drift)": [
            "property tarn.sensitivity: low -> high",
            "add column count int",
            "partition by day(at)",
            "retention SnapshotRetentionDays: 1 -> 7",
        ],
        "update Grant readers on table db.t (drift)": ["grant INSERT", "revoke MODIFY"],
        "create Pipeline p (drift)": ["t -> db.raw"],
    }
    assert tarn.table("db.t").properties["theirs"] == "1"


def test_what_a_declaration_stops_saying_is_reset(tarn):
    apply(tarn, table(owner="a", properties={"k": "v"}, optimizers=retention(7)))
    assert apply(tarn, table()) == {
        "update Table db.t": [
            "property k: v -> (not set)",
            "property tarn.owner: a -> (not set)",
            "retention SnapshotRetentionDays: 7 -> (not set)",
        ]
    }


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_a_schema_grows_in_one_commit_and_keeps_its_rows(tarn, kind):
    properties = {"delta.enableTypeWidening": True} if kind == "delta" else {}
    apply(tarn, table("db.t", ORDERS, format=kind))
    tarn.sql("INSERT INTO db.t VALUES (1, NULL, 2, {city: 'Oslo'})")
    commits = len(tarn.json("audit"))
    wider = ORDERS | {"count": "bigint", "ship": "struct<city: string, zip: int>", "note": "string"}
    changes = apply(tarn, table("db.t", wider, format=kind, properties=properties))
    assert changes["update Table db.t"][-3:] == [
        "column count: int -> bigint",
        "add column ship.zip int",
        "add column note string",
    ]
    assert len(tarn.json("audit")) == commits + 1
    assert tarn.sql("SELECT count, ship.city, ship.zip, note FROM db.t") == [
        {"count": 2, "city": "Oslo", "zip": None, "note": None}
    ]


@pytest.mark.parametrize(
    ("columns", "spec", "cause"),
    [
        ({"id": "int!"}, {}, "from bigint to int"),
        ({"count": "string"}, {}, "from int to string"),
        ({"count": "int!"}, {}, "stored rows could hold nulls"),
        ({"new": "int!"}, {}, "existing rows have no value"),
        ({"ship": "struct<city: int>"}, {}, '"ship.city"'),
        ({}, {"format": "delta"}, "the table's format is iceberg"),
    ],
)
def test_a_change_that_breaks_a_schema_is_refused_whatever_the_flags(tarn, columns, spec, cause):
    apply(tarn, table("db.t", ORDERS))
    before = state(tarn)
    broken = table("db.t", ORDERS | columns, **spec)
    assert cause in refusal(tarn, table("db.new"), broken, options=DESTROY)
    assert state(tarn) == before


@pytest.mark.parametrize(
    "change",
    [
        table("db.t", {"id": "bigint!"}),
        table("db.t", ORDERS | {"id": "bigint"}),
        table("db.t", ORDERS, optimizers=retention(1)),
        table("db.t", ORDERS, properties={"vacuum_max_snapshot_age_seconds": 60}),
        table("db.t", ORDERS, properties={"gc.enabled": True}),
        declare("Namespace", "db", optimizers=retention(1)),
    ],
)
def test_nothing_is_destroyed_without_the_flag(db, change):
    db.sql("""CREATE TABLE db.t (id bigint NOT NULL, at timestamptz, count int,
        ship struct<city: string>) TBLPROPERTIES ('gc.enabled' = 'false');
        INSERT INTO db.t (id) VALUES (1)""")
    before = state(db)
    shown = db.run("plan", "-f", "-", stdin=yaml.dump(change), status=3).stdout
    assert "(destructive)" in shown and "--allow-destroy" in shown
    assert "--allow-destroy" in refusal(db, table("db.new"), change)
    assert state(db) == before
    assert apply(db, change, options=DESTROY)


def test_longer_retention_needs_no_flag(db):
    db.sql("CREATE TABLE db.t AS SELECT 1::bigint AS id")
    assert apply(db, table(optimizers=retention(6), properties={"vacuum_min_snapshots_to_keep": 9}))


def test_the_columns_that_a_pipeline_adds_are_no_drift(tarn):
    documents = [CLUSTER, pipeline(layout="flat")]
    apply(tarn, *documents, table("db.t", {"id": "bigint", "old": "int"}))
    tarn.sql("ALTER TABLE db.t ADD COLUMN from_records string; INSERT INTO db.t (id) VALUES (1)")
    assert plan(tarn, *documents, table()) == {"update Table db.t": ["drop column old"]}
    assert "would break the schema of db.t" in refusal(tarn, CLUSTER, pipeline())


def test_pruning_removes_only_what_the_set_created_and_no_table(db):
    db.run("role", "create", "theirs")
    mine, others = ("--set", "mine"), ("--set", "others")
    shared = declare("Role", "shared")
    apply(db, *EVERYTHING, declare("Role", "theirs"), shared, options=mine)
    apply(db, declare("Namespace", "empty.inner"), declare("Namespace", "empty"), options=mine)
    apply(db, shared, declare("Role", "elsewhere"), options=others)
    db.sql("INSERT INTO db.t (id) VALUES (1)")
    rest = declare("Namespace", "last")
    assert list(apply(db, rest, options=mine)) == ["create Namespace last"]

    deleted = {
        key for key in apply(db, rest, options=(*mine, "--prune")) if key.startswith("delete")
    }
    assert deleted == {
        "delete Pipeline p",
        "delete Grant readers on table db.t",
        "delete Grant readers on namespace other",
        "delete Grant readers on warehouse",
        "delete KafkaCluster main",
        "delete Role readers",
        "delete Template keyed",
        "delete Namespace empty.inner",
        "delete Namespace empty",
    }
    assert db.column("SELECT id FROM db.t") == [1]
    roles = {role["name"] for role in db.json("role", "list")}
    assert roles == {"theirs", "shared", "elsewhere"}
    # The last set that declares it removes it.
    assert "delete Role shared" in apply(db, rest, options=(*others, "--prune"))


def test_a_renamed_pipeline_takes_over_its_topic_when_the_old_one_is_pruned(tarn):
    options = ("--set", "s", "--prune")
    apply(tarn, CLUSTER, pipeline("old"), options=options)
    changes = apply(tarn, CLUSTER, pipeline("new"), options=options)
    assert list(changes) == ["delete Pipeline old", "create Pipeline new"]
    tarn.fails("apply", "-f", "-", "--prune", status=2)


def test_apply_resumes_after_a_failure(db):
    documents = [table("a.t"), table("b.t"), table("c.t"), declare("Role", "r")]
    documents.append(grant(role="r", table="c.t"))
    (db.warehouse / "b").write_text("in the way of the table's folder")
    error = refusal(db, *documents, options=("--set", "s"))
    assert "Table b.t" in error and "5 changes applied before this" in error
    (db.warehouse / "b").unlink()
    assert list(apply(db, *documents, options=("--set", "s"))) == [
        "create Table b.t",
        "create Table c.t",
        "create Grant r on table c.t",
    ]


def test_a_role_has_just_its_declared_members(db):
    for name in ("ann", "bob"):
        db.run("principal", "create", name)
    apply(db, declare("Role", "r", members=["ann"]))
    assert apply(db, declare("Role", "r", members="bob")) == {
        "update Role r": ["add member bob", "remove member ann"]
    }
    assert plan(db, declare("Role", "r")) == {}
    assert "no principal eve" in refusal(db, declare("Role", "r", members=["eve"]))


def test_every_error_has_its_file_and_line(tarn):
    (folder := tarn.directory / "yaml").mkdir()
    (folder / "a.yaml").write_text("""\
apiVersion: tarn/v1
kind: Table
name: db.t
spec:
  columns:
    - {name: id, type: bigint}
    - name: at
      type: tiemstamp
    - {name: note, type: string}
  partitions:
    - {columnName: id, transformation: bucket, transformationInput: 0}
    - {columnName: note, transformation: day}
  onwer: sales
---
apiVersion: tarn/v1
kind: Grant
name: g
spec:
  privileges: [SELECT]
  role: nobody
  table: db.missing
""")
    (folder / "b.yaml").write_text("""\
apiVersion: tarn/v1
kind: Table
name: DB.T
---
apiVersion: tarn/v1
kind: Tabel
name: db.u
---
apiVersion: tarn/v1
kind: Pipeline
name: p
spec:
  cluster: main
  topic: t
  table: db.t
  format: xml
""")
    lines = tarn.fails("apply", "-f", "yaml").splitlines()
    assert lines[0] == "error: 9 problems"
    found = dict(line.strip().split(": ", 1) for line in lines[1:])
    for place, text in {
        "a.yaml:8": "spec.columns[1].type: ",
        "a.yaml:11": "transformationInput: it must be a positive whole number, not 0",
        "a.yaml:12": 'cannot apply day to column "note"',
        "a.yaml:13": "spec.onwer: there is no such field; did you mean owner?",
        "a.yaml:20": "there is no role nobody",
        "a.yaml:21": "db.missing neither exists nor is declared",
        "b.yaml:3": "also declared at yaml/a.yaml:1",
        "b.yaml:6": "it cannot be Tabel",
        "b.yaml:16": '"format" cannot be xml',
    }.items():
        assert text in found[f"yaml/{place}"]
    assert not tarn.warehouse.exists()


def test_a_file_that_is_no_yaml_stops_the_whole_folder(tarn):
    (folder := tarn.directory / "yaml").mkdir()
    assert "holds no .yaml" in tarn.fails("plan", "-f", "yaml")
    (folder / "good.yaml").write_text(yaml.dump(table()))
    (folder / "bad.yaml").write_text("kind: Table\nname: [unclosed\n")
    assert "yaml/bad.yaml:3: this is not valid YAML" in tarn.fails("apply", "-f", "yaml")


def test_the_json_schema_takes_the_examples_and_catches_mistakes(tarn):
    files = list((REPOSITORY / "examples").rglob("*.yaml"))
    examples = [document for file in files for document in yaml.safe_load_all(file.read_text())]
    assert len(examples) > 5
    assert schema_errors(tarn, [*examples, *EVERYTHING]) == []
    for wrong in [
        declare("Tabel", "db.t"),
        table(onwer="x"),
        table(partitions=[{"columnName": "id", "transformation": "week"}]),
        table(optimizers={"retention": {"configuration": {"minInputFiles": 1}}}),
        declare("Topic", "t", ingest={"table": "db.t"}),
    ]:
        assert schema_errors(tarn, [wrong])


def test_through_a_server_a_team_changes_only_what_it_may(db):
    with Server(db) as server:
        server.admin.post("/api/v1/roles", {"Name": "readers"})
        team = server.principal("MANAGE ON NAMESPACE db").tarn
        apply(team, table(optimizers=retention(7)), grant(), options=("--set", "s"))
        before = metadata.files_under(db.warehouse)
        for denied in (table("elsewhere.t"), declare("Role", "r"), CLUSTER, grant(warehouse=True)):
            assert "-:1: " in refusal(team, denied)
        assert "MANAGE" in team.fails("export")
        assert metadata.files_under(db.warehouse) == before
        # The administrator's set of that name is another one.
        assert plan(server.admin.tarn, table("db.u"), options=("--set", "s", "--prune")).keys() == {
            "create Table db.u"
        }


def test_properties_are_text_and_a_longer_retention_destroys_nothing(tarn):
    def with_(version, days):
        properties = {"v": version, "delta.logRetentionDuration": f"interval {days} days"}
        return table(format="delta", properties=properties)

    apply(tarn, with_("1.10", 90))
    tarn.sql("INSERT INTO db.t VALUES (1)")
    assert "property v: 1.10 -> 1.1" in apply(tarn, with_("1.1", 120))["update Table db.t"]
    assert "--allow-destroy" in refusal(tarn, with_("1.1", 100))


def test_turning_deletion_on_or_sooner_needs_leave(tarn):
    apply(tarn, table(optimizers={"retention": {"enabled": "False"}}))
    tarn.sql("INSERT INTO db.t VALUES (1)")
    assert "retention Enabled: false -> (not set)" in refusal(tarn, table())
    sooner = {"orphan_file_deletion": {"configuration": {"orphanFileRetentionDays": 1}}}
    off = {"retention": {"enabled": False}}
    assert "--allow-destroy" in refusal(tarn, table(optimizers=off | sooner))


def test_without_manage_nobody_records_or_sees_optimizers(tarn):
    apply(tarn, table(), declare("Namespace", "hidden", optimizers=retention(33)))
    tarn.run("optimizer", "set", "db.t", "--type", "retention", "--disable")
    with Server(tarn, "--no-maintenance") as server:
        team = server.principal("MODIFY ON NAMESPACE db").tarn
        apply(team, table(owner="a", optimizers={"retention": {"enabled": False}}))
        assert "33" not in str(plan(team, declare("Namespace", "hidden", optimizers=retention(1))))
    assert plan(tarn, table(owner="a")) == {}
