"""Commits that race, span tables, fail halfway or are sent twice."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import metadata, rest
from harness.rest import ROOT, RestTable, error_type, publish, requirement, set_properties
from harness.server import wait_until

TRANSACTION = f"{ROOT}/transactions/commit"
STALE = requirement("assert-current-schema-id", current_schema_id=7)
MARK = set_properties({"mark": "1"})


def transact(client, *changes, status=204):
    return client.post(TRANSACTION, {"table-changes": list(changes)}, status=status)


@pytest.fixture
def other(admin, ns):
    return RestTable.create(admin, f"{ns}.other")


@pytest.mark.parametrize("no_snapshot", [{"snapshot-id": None}, {}], ids=["null", "absent"])
def test_one_of_two_first_appends_wins(table, no_snapshot):
    no_main = [requirement("assert-ref-snapshot-id", ref="main") | no_snapshot]
    winner, loser = table.appending(1), table.appending(2) | {"sequence-number": 2}
    table.commit(*publish(winner), requirements=no_main)
    table.commit(*publish(loser), requirements=no_main, status=409)
    assert table.ids() == [1]


def test_loser_of_two_appends_from_one_parent_retries_and_both_land(admin, table):
    table.append(1)
    loser = RestTable(admin, table.name)
    table.append(2)
    loser.commit(*publish(loser.appending(3)), requirements=[loser.unmoved()], status=409)
    loser.load()
    loser.append(3)
    assert table.ids() == [1, 2, 3]


def test_concurrent_appends_to_two_branches_conflict_and_the_retry_succeeds(admin, table):
    table.commit(rest.set_ref("audit", table.append(1)))
    loser = RestTable(admin, table.name)
    table.append(2)
    late = publish(loser.appending(3, ref="audit"), "audit")
    reply = loser.commit(*late, requirements=[loser.unmoved("audit")], status=409)
    assert error_type(reply) == "CommitFailedException"
    loser.load()
    loser.append(3, ref="audit")
    assert admin.column(f"SELECT id FROM {table.name} VERSION AS OF 'audit' ORDER BY id") == [1, 3]


def test_commit_that_loses_the_pointer_swap_is_409(serve, db):
    table = RestTable.create(serve().admin, "db.t")
    start = table.load()["metadata-location"]
    late = publish(table.appending(2)), [table.unmoved()]
    table.append(1)
    rival = table.load()["metadata-location"]
    point = "UPDATE iceberg_tables SET metadata_location = ?"
    written = set(table.folder.glob("metadata/*.json"))
    with metadata.connect(db) as catalog, ThreadPoolExecutor() as pool:
        catalog.execute(point, [start])
        # The write lock keeps the server from swapping until the rival has.
        catalog.execute("BEGIN IMMEDIATE")
        commit = pool.submit(table.commit, *late[0], requirements=late[1], status=409)
        wait_until(lambda: set(table.folder.glob("metadata/*.json")) > written)
        catalog.execute(point, [rival])
        catalog.execute("COMMIT")
        commit.result()
    assert table.ids() == [1]
    assert set(table.folder.glob("metadata/*.json")) == written


def test_acknowledged_commit_survives_a_kill(serve, db):
    server = serve()
    RestTable.create(server.admin, "db.t").append(1)
    server.kill()
    assert db.column("SELECT id FROM db.t") == [1]


def test_transaction_commits_to_every_table(admin, table, other):
    changes = [
        t.change(*publish(t.appending(i)), requirements=[t.unmoved()])
        for i, t in enumerate((table, other))
    ]
    transact(admin, *changes)
    assert (table.ids(), other.ids()) == ([0], [1])


def test_transaction_can_create_a_table(admin, ns, table):
    new = RestTable.create(admin, f"{ns}.new", stage_create=True)
    creation = new.change(*rest.creation(new.metadata), requirements=[requirement("assert-create")])
    transact(admin, creation, table.change(MARK, requirements=[STALE]), status=409)
    admin.get(new.path, status=404)
    transact(admin, creation, table.change(MARK))
    admin.get(new.path, status=200)


@pytest.mark.parametrize(
    ("status", "second"),
    [
        (409, lambda t: t.change(MARK, requirements=[STALE])),
        (400, lambda t: t.change(rest.update("set-current-schema", schema_id=7))),
        (404, lambda t: t.change(MARK) | {"identifier": rest.identifier(f"{t.name}_absent")}),
        (400, lambda t: {"requirements": [], "updates": [MARK]}),
    ],
)
def test_failed_transaction_changes_and_deletes_nothing(admin, table, other, status, second):
    for t in (table, other):
        t.commit(set_properties({"write.metadata.previous-versions-max": "1"}))
    before = [(t.load(), metadata.files_under(t.folder)) for t in (table, other)]
    error_type(transact(admin, table.change(MARK), second(other), status=status))
    assert [(t.load(), metadata.files_under(t.folder)) for t in (table, other)] == before


def test_transaction_that_names_a_table_twice_is_400(admin, table):
    again = table.change(set_properties({"b": "1"}))
    again["identifier"]["name"] = "T"
    transact(admin, table.change(MARK), again, status=400)


def new_key():
    return {"Idempotency-Key": str(uuid.uuid4())}


def test_commit_sent_twice_with_one_key_succeeds_twice_and_lands_once(table):
    updates = publish(table.appending(1))
    request = {"requirements": [table.unmoved()], "headers": new_key()}
    assert table.commit(*updates, **request) == table.commit(*updates, **request)
    assert table.ids() == [1]


def test_simultaneous_requests_with_one_key_take_effect_once(server, table):
    body = {"requirements": [table.unmoved()], "updates": publish(table.appending(1))}
    key = new_key()
    clients = [server.client(token=server.admin.token) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda client: client.post(table.path, body, headers=key), clients))
    assert table.ids() == [1]


def test_every_kind_of_change_is_replayed_after_a_kill(serve, db):
    server = serve()
    staged = RestTable.create(server.admin, "db.staged", stage_create=True)
    table = RestTable.create(server.admin, "db.t")
    append = table.change(*publish(table.appending(1)), requirements=[table.unmoved()])
    creation = staged.change(
        *rest.creation(staged.metadata), requirements=[{"type": "assert-create"}]
    )
    for name in ("dropped", "renamed", "unregistered"):
        rest.create_table(server.admin, f"db.{name}")
    requests = [
        ("POST", f"{ROOT}/namespaces", {"namespace": ["new"]}),
        ("POST", f"{ROOT}/namespaces/db/properties", {"updates": {"a": "1"}}),
        ("POST", f"{ROOT}/namespaces/db/tables", {"name": "new", "schema": rest.SCHEMA}),
        ("POST", staged.path, creation),
        ("POST", TRANSACTION, {"table-changes": [append]}),
        ("DELETE", rest.table_path("db.dropped"), None),
        ("POST", rest.table_path("db.unregistered") + "/unregister", None),
        ("POST", f"{ROOT}/tables/rename", rest.renaming("db.renamed", "db.u")),
    ]
    keys = [new_key() for _ in requests]

    def send_all(client):
        replies = (client.request(*r, headers=k) for r, k in zip(requests, keys, strict=True))
        return [(reply.status_code, reply.content and reply.json()) for reply in replies]

    first = send_all(server.admin)
    trail = db.json("audit")
    server.kill()
    assert send_all(serve().admin) == first
    assert db.json("audit") == trail


def test_replayed_drop_spares_a_new_table_of_the_same_name(admin, table):
    key = new_key()
    admin.delete(table.path, headers=key)
    rest.create_table(admin, table.name)
    admin.delete(table.path, status=204, headers=key)
    admin.get(table.path, status=200)


def test_refusal_is_replayed_too(admin, ns, table):
    request = (f"{rest.namespace_path(ns)}/tables", {"name": "t", "schema": rest.SCHEMA})
    key = new_key()
    admin.post(*request, status=409, headers=key)
    admin.delete(table.path)
    admin.post(*request, status=409, headers=key)


def test_key_reused_for_another_request_is_422(table):
    key = new_key()
    table.commit(MARK, headers=key)
    error_type(table.commit(set_properties({"b": "1"}), status=422, headers=key))
    assert "b" not in table.load()["metadata"]["properties"]


def test_key_does_not_give_another_caller_the_reply(server, table):
    key = new_key()
    table.commit(MARK, headers=key)
    RestTable(server.principal(), table.name, table.metadata).commit(MARK, status=403, headers=key)


def test_replay_does_not_show_the_table_to_a_caller_who_has_lost_it(server, admin, table):
    caller = RestTable(server.principal(f"MODIFY ON TABLE {table.name}"), table.name)
    key = new_key()
    caller.commit(MARK, headers=key)
    admin.sql(f"REVOKE MODIFY ON TABLE {table.name} FROM ROLE {caller.client.name}")
    table.commit(set_properties({"later": "confidential"}))
    # After a 403 the client would delete the files of a commit that has landed.
    reply = caller.commit(MARK, status=500, headers=key)
    assert error_type(reply) == "CommitStateUnknownException" and "confidential" not in str(reply)


def test_replace_from_stale_metadata_lands_and_sequence_numbers_never_go_back(admin, table):
    table.append(1)
    stale = RestTable(admin, table.name)
    table.append(2), table.append(3)
    snapshot = stale.snapshot([stale.manifest(stale.data_file([9]))])
    del snapshot["parent-snapshot-id"]
    stale.commit(*publish(snapshot), status=409)
    stale.commit(rest.update("remove-snapshot-ref", ref_name="main"), *publish(snapshot))
    assert (stale.ids(), stale.metadata["last-sequence-number"]) == ([9], 3)
