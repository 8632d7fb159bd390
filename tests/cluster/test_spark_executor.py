"""Compaction on a Spark standalone cluster, with Tarn's own package as the worker."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from harness.moto import Moto
from harness.proxy import Proxy
from harness.rows import assert_same_rows
from harness.server import wait_until
from harness.spark_cluster import SparkCluster
from harness.tarn import EXECUTABLE, REPOSITORY, TIMEOUT
from harness.upkeep import EVERYTHING, large_rows, set_optimizer

HOT_PARTITIONS = 5


@pytest.fixture(scope="module")
def minio():
    """moto has storage classes."""
    moto = Moto()
    yield moto
    moto.close()


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a package")
    command = ["python", REPOSITORY / "scripts/bundle.py", "package", EXECUTABLE, folder]
    return Path(subprocess.check_output(command, text=True, timeout=TIMEOUT).strip())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, minio):
    keys = {name: value for name, value in minio.environment.items() if name.startswith("AWS_")}
    cluster = SparkCluster(tmp_path_factory.mktemp("spark"), 2, keys)
    yield cluster
    cluster.close()


def create_with_a_cold_partition(tarn, table):
    """Returns the cold files."""

    def inserts(partitions):
        return ";".join(
            f"INSERT INTO {table} SELECT *, {p} FROM ({large_rows((3 * p + i) * 10_000)})"
            for p in partitions
            for i in range(3)
        )

    tarn.sql(f"""CREATE TABLE {table} (id bigint, text string, p int) PARTITIONED BY (p)
                 TBLPROPERTIES ('tarn.tiering' = 'intelligent');
                 {inserts([0])}""")
    cold = tarn.column(f"SELECT file_path FROM {table}.files")
    rows = [path.removeprefix("s3://").replace("/", ",", 1) + ",INFREQUENT" for path in cold]
    inventory = tarn.directory / f"{table}.csv"
    inventory.write_text("\n".join(["Bucket,Key,IntelligentTieringAccessTier", *rows]))
    tarn.run("tiers", "import", inventory)
    tarn.sql(f"""{inserts(range(1, HOT_PARTITIONS + 1))};
                 DELETE FROM {table} WHERE p IN (1, 2) AND id % 7 = 0""")
    return cold


def test_worker_killed_midway_changes_no_row_and_no_cold_file_is_opened(
    s3_tarn, bucket, cluster, package
):
    tarn = s3_tarn
    tarn.sql("CREATE DATABASE db")
    cold = create_with_a_cold_partition(tarn, "db.t")
    create_with_a_cold_partition(tarn, "db.twin")
    proxy, written, go_on = Proxy(bucket.minio.endpoint), [], threading.Event()

    def location(request):
        return "s3:/" + unquote(urlsplit(request.path).path)

    def hold_outputs(request, forward):
        reply = forward()
        if request.method == "PUT" and request.path.endswith(".parquet"):
            written.append(location(request))
            go_on.wait(TIMEOUT)
        return reply

    proxy.intercept = hold_outputs
    command = (*cluster.options(package), "optimize", "db.t", "--executor", "spark")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(tarn.json, *command, env={"TARN_S3_ENDPOINT": proxy.endpoint})
        try:
            # Each worker has stored an output, and has yet to hear so.
            wait_until(lambda: len(written) >= 2 or running.done(), 240)
            cluster.kill(cluster.workers[0])
        finally:
            go_on.set()
        report = running.result()
    proxy.shutdown()

    local = tarn.json("optimize", "db.twin")
    assert (report["spark_tasks"], local["spark_tasks"]) == (HOT_PARTITIONS, 0)
    for key in ("files_in", "files_out", "bytes_out", "page_splice_bytes", "cold_files_skipped"):
        assert report[key] == local[key] > 0
    opened = {location(request) for request in proxy.requests if request.method == "GET"}
    assert len([path for path in opened if "/data/" in path]) >= 3 * HOT_PARTITIONS
    assert opened.isdisjoint(cold)
    assert_same_rows(tarn.table("db.t").scan().to_arrow(), tarn.table("db.twin").scan().to_arrow())

    live = set(tarn.column("SELECT file_path FROM db.t.files"))
    lost = set(written) - live
    assert lost and live == set(cold) | set(written) - lost
    heads = (bucket.minio.s3.head_object(Bucket=bucket.name, Key=bucket.key(path)) for path in live)
    assert {head["StorageClass"] for head in heads} == {"INTELLIGENT_TIERING"}
    tarn.run("vacuum", "db.t", *EVERYTHING)
    assert lost.isdisjoint(f"{bucket.url}/{key}" for key in bucket.data_files())
    assert tarn.json("check", "db.t", "--deep")["faults"] == []


def small_files(tarn, table, count):
    inserts = ";".join(f"INSERT INTO {table} {large_rows(i * 10_000)}" for i in range(count))
    tarn.sql(f"CREATE TABLE {table} (id bigint, text string); {inserts}")


def test_scheduler_sends_only_a_large_rewrite_to_spark(db, cluster, package, serve):
    for table, count in (("db.large", 8), ("db.small", 2)):
        small_files(db, table, count)
        set_optimizer(db, "compaction", table, MinInputFiles=2)
    serve(db, *cluster.options(package), "--spark-above", "1MB")

    def reason(table):
        runs = db.json("optimizer", "runs", table, "--type", "compaction")
        return next((f"{r['reason']} {r['error']}" for r in runs if r["status"] != "running"), None)

    assert "1 task on Spark" in wait_until(lambda: reason("db.large"), 240)
    assert "Spark" not in wait_until(lambda: reason("db.small"))
    assert len(db.table("db.large").scan().plan_files()) == 1
    assert sorted(db.table("db.large").scan().to_arrow()["id"].to_pylist()) == list(range(80_000))


def test_task_that_keeps_failing_is_named_and_nothing_is_committed(db, cluster, package):
    small_files(db, "db.t", 2)
    damaged = db.column("SELECT file_path FROM db.t.files")[0]
    os.truncate(damaged, 1000)
    error = db.fails(*cluster.options(package), "optimize", "db.t", "--executor", "spark")
    assert "Tarn's worker failed" in error and damaged in error and "Traceback" not in error
    assert len(db.table("db.t").snapshots()) == 2


def test_missing_setup_is_named(db, package):
    small_files(db, "db.t", 2)
    command = ("optimize", "db.t", "--executor", "spark")
    assert "--spark-package" in db.fails(*command)
    assert "there is no package" in db.fails("--spark-package", "absent.tar.gz", *command)
    error = db.fails("--spark-package", package, "--spark-submit", "/absent/spark-submit", *command)
    assert "cannot run /absent/spark-submit" in error
    options = ("--spark-package", package, "--spark-above", "1", "--spark-submit", "/absent")
    assert db.json(*options, "optimize", "db.t", "--executor", "local")["files_out"] == 1


def test_rewrite_that_chose_spark_by_itself_runs_here_if_that_fails(db, package):
    small_files(db, "db.t", 2)
    options = ("--spark-package", package, "--spark-above", "1", "--spark-submit", "/absent")
    assert "it ran here, since cannot run /absent" in db.run(*options, "optimize", "db.t").stderr
    assert len(db.table("db.t").scan().plan_files()) == 1


@pytest.mark.parametrize("ending", ["pause", "kill"])
def test_job_that_waits_for_workers_ends_with_its_compaction(db, cluster, package, ending):
    small_files(db, "db.t", 2)
    scratch = db.directory / "scratch"
    scratch.mkdir()
    # No worker has that many cores.
    settings = "spark.executor.cores=64,spark.executorEnv.HIDDEN=not-in-arguments"
    command = (*cluster.options(package), "optimize", "db.t", "--executor", "spark")

    def submitted():
        lines = subprocess.check_output(["ps", "-e", "-ww", "-o", "args"], text=True).splitlines()
        return [line for line in lines if str(scratch) in line]

    with db.popen(*command, env={"TARN_SPARK_CONF": settings, "TMPDIR": scratch}) as process:
        try:
            assert "not-in-arguments" not in "".join(wait_until(submitted))
            if ending == "pause":
                db.run("maintenance", "pause")
                assert "paused" in process.communicate(timeout=TIMEOUT)[1]
        finally:
            process.kill()
    wait_until(lambda: not submitted() and not list(scratch.glob("tarn-spark-*")), 120)
