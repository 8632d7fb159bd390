"""Several servers on one PostgreSQL."""

import itertools
import json
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from harness import metadata, rest
from harness.proxy import Proxy
from harness.rest import RestTable
from harness.server import wait_until
from harness.upkeep import set_optimizer

SHORT_LEASE = ("--lease-time", "2s")
ENDLESS = "SELECT count(*) FROM range(1e15::bigint)"


@pytest.fixture
def pair(shared, serve):
    """The administrator's clients of two servers, with one token."""
    one, other = serve(shared), serve(shared)
    return one.admin, other.client(token=one.admin.token)


def test_revoked_grant_and_rotated_secret_end_on_every_server(pair):
    one, other = pair
    one.sql("CREATE TABLE db.t AS SELECT 1 AS n")
    here = one.server.principal("SELECT ON TABLE db.t")
    there = other.server.client(token=here.token)
    session = there.post("/api/v1/sql/sessions")["Id"]
    assert there.value("FROM db.t", Session=session) == 1
    one.sql(f"REVOKE SELECT ON TABLE db.t FROM ROLE {here.name}")
    for client in (here, there):
        client.get(rest.table_path("db.t"), status=403)
        client.sql_fails("FROM db.t", 403, Session=session)
    one.post(f"/api/v1/principals/{here.name}/secret")
    there.get("/api/v1/whoami", status=401)


def test_session_is_reached_through_any_server_by_its_owner_alone(pair):
    one, other = pair
    session = one.post("/api/v1/sql/sessions")["Id"]
    one.sql("CREATE TABLE db.t (n int); BEGIN; INSERT INTO db.t VALUES (1)", Session=session)
    assert other.value("FROM db.t", Session=session) == 1
    assert other.sql("FROM db.t") == []
    body = {"Sql": "FROM range(50000)", "Session": session}
    streamed = other.request(
        "POST", "/api/v1/sql", body, headers={"Accept": "application/x-ndjson"}
    )
    lines = [json.loads(line) for line in streamed.text.splitlines()]
    assert lines[1:-2] == [[n] for n in range(50000)] and lines[-1]["InTransaction"]
    other.server.principal().sql_fails("COMMIT", 404, Session=session)
    other.sql("COMMIT", Session=session)
    other.delete(f"/api/v1/sql/sessions/{session}")
    one.sql_fails("SELECT 1", 404, Session=session)
    assert one.value("FROM db.t") == 1


def test_session_of_a_dead_server_says_so(pair):
    one, other = pair
    session = one.post("/api/v1/sql/sessions")["Id"]
    one.server.kill()
    assert "on another server" in other.sql_fails("SELECT 1", 503, Session=session)["Message"]


def test_query_is_cancelled_through_another_server(pair):
    one, other = pair
    with ThreadPoolExecutor() as pool:
        running = pool.submit(one.sql_fails, ENDLESS, 499, QueryId="q")
        wait_until(lambda: other.request("DELETE", "/api/v1/sql/queries/q", status=None).ok)
        assert running.result()["Kind"] == "Cancelled"


def test_plan_is_paged_through_another_server_after_the_table_has_moved_on(pair):
    one, other = pair
    table = RestTable.create(one, "db.t")
    file = table.data_file([1])
    files = [file | {"file_path": f"{file['file_path']}.{n}"} for n in range(1500)]
    table.commit(*rest.publish(table.snapshot([table.manifest(*files)])))
    plan = one.post(f"{table.path}/plan", {})
    table.append(2)
    (task,) = plan["plan-tasks"]
    second = other.post(f"{table.path}/tasks", {"plan-task": task})
    tasks = plan["file-scan-tasks"] + second["file-scan-tasks"]
    assert sorted(t["data-file"]["file-path"] for t in tasks) == sorted(
        f["file_path"] for f in files
    )
    other.delete(f"{table.path}/plan/{plan['plan-id']}")
    one.get(f"{table.path}/plan/{plan['plan-id']}", status=404)


def test_table_staged_on_one_server_gets_keys_from_another(tmp_path, bucket, postgres, serve):
    tarn = bucket.tarn(tmp_path, postgres=postgres)
    one, other = serve(tarn).admin, serve(tarn).admin
    rest.create_namespace(one, "db")
    staged = rest.create_table(one, "db.t", stage_create=True)["metadata"]
    (keys,) = other.get(rest.table_path("db.t") + "/credentials")["storage-credentials"]
    assert keys["prefix"] == staged["location"]


def test_request_sent_to_two_servers_at_once_takes_effect_once_and_succeeds_on_both(pair, shared):
    table = RestTable.create(pair[0], "db.t")
    body = {"requirements": [table.unmoved()], "updates": rest.publish(table.appending(1))}
    key = {"Idempotency-Key": "one-commit"}
    with metadata.connect(shared) as catalog, ThreadPoolExecutor() as pool:
        catalog.execute("BEGIN IMMEDIATE")
        commits = [pool.submit(client.post, table.path, body, headers=key) for client in pair]
        wait_until(lambda: len(list(table.folder.glob("metadata/*.json"))) == 3)
        catalog.execute("COMMIT")
        assert len({commit.result()["metadata-location"] for commit in commits}) == 1
    assert table.ids() == [1]


class Stalled:
    """A server whose compaction of db.t has written its output, and waits until `release`."""

    def __init__(self, tarn, serve):
        inserts = (f"INSERT INTO db.t VALUES ({n})" for n in range(4))
        tarn.sql(f"CREATE DATABASE db; CREATE TABLE db.t (n int); {';'.join(inserts)}")
        set_optimizer(tarn, "compaction", MinInputFiles=3)
        self.proxy = Proxy(tarn.env["TARN_S3_ENDPOINT"])
        self.proxy.intercept = self._hold
        self.reached, self.release = threading.Event(), threading.Event()
        self.server = serve(tarn, *SHORT_LEASE, env={"TARN_S3_ENDPOINT": self.proxy.endpoint})

    def _hold(self, request, forward):
        reply = forward()
        # The last step before the pointer moves, after the job's own look at its lease.
        if request.method == "PUT" and request.path.endswith(".metadata.json"):
            self.reached.set()
            self.release.wait(120)
        return reply


@pytest.fixture
def s3_shared(tmp_path, bucket, postgres):
    tarn = bucket.tarn(tmp_path, postgres=postgres)
    yield tarn
    tarn.close()


@pytest.fixture
def stalled(s3_shared, serve):
    stalled = Stalled(s3_shared, serve)
    assert stalled.reached.wait(60)
    yield stalled
    stalled.release.set()
    stalled.proxy.shutdown()


def statuses(tarn):
    runs = tarn.json("optimizer", "runs", "db.t", "--type", "compaction")
    return [run["status"] for run in reversed(runs)]


def assert_compacted_once(tarn):
    operations = tarn.column('SELECT operation FROM db."t$snapshots" ORDER BY committed_at')
    assert operations == ["append"] * 4 + ["replace"]
    assert tarn.column("FROM db.t ORDER BY 1") == [0, 1, 2, 3]
    assert tarn.json("check", "db.t", "--deep")["faults"] == []


def lease_expiry(tarn):
    with metadata.connect(tarn) as catalog:
        return catalog.execute("SELECT expires_ms FROM tarn_leases").fetchone()[0]


def test_live_server_keeps_its_job_for_longer_than_the_lease(s3_shared, stalled, serve):
    serve(s3_shared, *SHORT_LEASE)
    first = lease_expiry(s3_shared)
    wait_until(lambda: lease_expiry(s3_shared) > first + 4000)
    assert statuses(s3_shared) == ["running"]
    stalled.release.set()
    wait_until(lambda: statuses(s3_shared) == ["succeeded"])
    assert_compacted_once(s3_shared)


def test_dead_servers_job_is_taken_over(s3_shared, stalled, serve):
    serve(s3_shared, *SHORT_LEASE)
    stalled.server.kill()
    wait_until(lambda: statuses(s3_shared) == ["cancelled", "succeeded"])
    assert_compacted_once(s3_shared)


def test_paused_server_that_wakes_without_its_lease_commits_nothing(s3_shared, stalled, serve):
    # Nothing else changes the table, so only the lease can stop the commit.
    s3_shared.run("optimizer", "delete", "db.t", "--type", "compaction")
    stalled.server.process.send_signal(signal.SIGSTOP)
    try:
        serve(s3_shared, *SHORT_LEASE)
        wait_until(lambda: statuses(s3_shared) == ["cancelled"])
    finally:
        stalled.release.set()
        stalled.server.process.send_signal(signal.SIGCONT)
    (run,) = wait_until(lambda: [r for r in stalled.server.log() if r["event"] == "optimizer"])
    assert run["status"] == "cancelled" and "lost its lease" in run["error"]
    assert s3_shared.value('SELECT count(*) FROM db."t$snapshots"') == 4
    s3_shared.run("optimize", "db.t")
    assert_compacted_once(s3_shared)


def test_server_paused_inside_a_transaction_does_not_stop_the_others(pair, shared):
    one, other = pair
    table = RestTable.create(one, "db.t")
    waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with metadata.connect(shared) as catalog, ThreadPoolExecutor() as pool:
        catalog.execute("BEGIN IMMEDIATE")
        late = pool.submit(table.commit, rest.set_properties({"late": "1"}), status=503)
        wait_until(lambda: catalog.execute(waiting).fetchall())
        one.server.process.send_signal(signal.SIGSTOP)
        try:
            catalog.execute("COMMIT")
            RestTable(other, "db.t").append(1)
        finally:
            one.server.process.send_signal(signal.SIGCONT)
        late.result()
    assert "late" not in table.load()["metadata"]["properties"]
    assert table.ids() == [1]


class Load:
    """Inserts numbered rows through whichever server answers, and produces numbered records."""

    def __init__(self, flow, servers):
        self.flow, self.servers = flow, servers
        self.acknowledged, self.tried, self.produced = [], itertools.count(), 0
        self.is_over = threading.Event()

    def insert(self, place):
        while not self.is_over.wait(0.02):
            server, n = self.servers[place], next(self.tried)
            try:
                reply = requests.post(
                    f"{server.url}/api/v1/sql",
                    json={"Sql": f"INSERT INTO db.commits VALUES ({n})"},
                    headers={"Authorization": f"Bearer {server.admin.token}"},
                    timeout=120,
                )
            except requests.RequestException:
                continue
            if reply.ok:
                self.acknowledged.append((place, n))

    def produce(self):
        while not self.is_over.wait(0.1):
            for partition in range(4):
                self.flow.send({"n": self.produced}, partition=partition)
                self.produced += 1

    def wait_for_progress(self, *places):
        """Until those servers have committed, and records have been ingested and compacted."""

        def progress():
            tarn, commits = self.flow.tarn, Counter(place for place, _ in self.acknowledged)
            runs = tarn.json("optimizer", "runs", "db.commits", "--status", "succeeded")
            ingested = tarn.value("SELECT count(*) FROM db.t")
            compactions = [run["id"] for run in runs if run["files_out"]]
            return [
                *(commits[place] // 5 for place in places),
                ingested,
                max(compactions, default=0),
            ]

        start = progress()
        wait_until(lambda: all(a > b for a, b in zip(progress(), start, strict=True)), 120)


def has_expired_snapshots(tarn, table):
    runs = tarn.json("optimizer", "runs", table, "--type", "retention")
    return any(run["snapshots_expired"] for run in runs)


def test_no_acknowledged_commit_or_record_is_lost_or_doubled_by_kills(s3_shared, flow_on, postgres):
    tarn, flow = s3_shared, flow_on(s3_shared)
    tarn.sql("CREATE DATABASE db; CREATE TABLE db.commits (n bigint)")
    for kind, *fields in (
        ("compaction", "MinInputFiles=5"),
        ("retention", "SnapshotRetentionDays=0.0001", "RunRateHours=0.001"),
        ("orphan-file-deletion", "RunRateHours=0.001"),
    ):
        tarn.run("optimizer", "set", "--all", "--type", kind, *fields)
    flow.create_topic(4)
    flow.declare(commitInterval="0.5s")
    servers = [flow.serve(*SHORT_LEASE, maintains=True) for _ in range(2)]
    load = Load(flow, servers)
    with ThreadPoolExecutor() as pool:
        workers = [
            pool.submit(load.insert, 0),
            pool.submit(load.insert, 1),
            pool.submit(load.produce),
        ]
        try:
            wait_until(lambda: {"namespace": "db", "name": "t"} in tarn.sql("SHOW TABLES"))
            load.wait_for_progress(0, 1)
            servers[0].kill()
            load.wait_for_progress(1)
            servers[0] = flow.serve(*SHORT_LEASE, maintains=True)
            load.wait_for_progress(0, 1)
            postgres.kill()
            try:
                for server in servers:
                    server.admin.get("/api/v1/whoami", status=503)
            finally:
                postgres.start()
            load.wait_for_progress(0, 1)
            wait_until(lambda: has_expired_snapshots(tarn, "db.commits"), 120)
        finally:
            load.is_over.set()
        for worker in workers:
            worker.result()
    flow.drain()
    for server in servers:
        server.stop()

    stored = Counter(tarn.table("db.commits").scan().to_arrow()["n"].to_pylist())
    assert set(stored.values()) == {1}
    assert {n for _, n in load.acknowledged} <= set(stored)
    records = tarn.table("db.t").scan().to_arrow()["value"].to_pylist()
    assert sorted(record["n"] for record in records) == list(range(load.produced))
    for table in ("db.commits", "db.t"):
        assert tarn.json("check", table, "--deep")["faults"] == []
