"""Runs Tarn's rewrite tasks on Spark: `spark-submit spark_driver.py JOB OUTCOME`.

Spark keeps the result of one attempt of each task, and Tarn commits only what those name.
"""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from pyspark import SparkConf, SparkContext, SparkFiles, TaskContext

FAILURE = "Tarn's worker failed: "
PATIENCE_SECONDS = 600


def run_task(arguments: list[str], shared: str, task: str) -> str:
    workers = list(Path(SparkFiles.get("tarn")).glob("*/bin/tarn"))
    if len(workers) != 1:
        raise RuntimeError(FAILURE + "the package is not one of Tarn's archives")
    context = TaskContext.get()
    threads = str(context.cpus() if context else 1)
    done = subprocess.run(
        [workers[0], "--threads", threads, *arguments, "worker"],
        input=f"{shared}\n{task}\n",
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        cause = "; ".join(done.stderr.splitlines()) or f"exit status {done.returncode}"
        raise RuntimeError(FAILURE + cause.removeprefix("error: "))
    return done.stdout.strip()


def cause_of(failure: Exception) -> str:
    lines = str(failure).splitlines() or [repr(failure)]
    told = [line for line in lines if "Error: " + FAILURE in line or "SparkException" in line]
    own = [line[line.index(FAILURE) :] for line in told if FAILURE in line]
    return (own or told or lines)[0]


def watch(spark: SparkContext, results: Future[list[str]], tarn: int) -> None:
    """Spark itself would wait for a worker for ever, and go on without Tarn."""
    tracker, busy_at = spark.statusTracker(), time.monotonic()
    while not wait([results], timeout=1).done:
        if not Path(f"/proc/{tarn}/exe").exists():
            raise SystemExit("Tarn has ended")
        stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
        if any(stage and stage.numActiveTasks for stage in stages):
            busy_at = time.monotonic()
        if time.monotonic() - busy_at > PATIENCE_SECONDS:
            raise TimeoutError(f"no worker has taken a task for {PATIENCE_SECONDS // 60} minutes")


def main(job_file: str, outcome_file: str) -> None:
    job = json.loads(Path(job_file).read_text())
    arguments, tasks = job["arguments"], job["tasks"]
    settings = SparkConf().setAll([setting.partition("=")[::2] for setting in job["settings"]])
    with ThreadPoolExecutor() as pool, SparkContext(conf=settings) as spark:
        shared = spark.broadcast(job["shared"])
        work = spark.parallelize(tasks, len(tasks))
        results = pool.submit(
            work.map(lambda task: run_task(arguments, shared.value, task)).collect
        )
        try:
            watch(spark, results, job["tarn"])
            outcome = json.dumps({"results": results.result()})
        except SystemExit:
            shutil.rmtree(Path(job_file).parent)
            raise
        except Exception as failure:
            outcome = json.dumps({"error": cause_of(failure)})
    Path(outcome_file).write_text(outcome)


if __name__ == "__main__":
    main(*sys.argv[1:])
