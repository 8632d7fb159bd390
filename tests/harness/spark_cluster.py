"""A Spark standalone cluster on loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pyspark

from harness.minio import free_port
from harness.processes import kill_with_descendants
from harness.server import wait_until

HOME = Path(pyspark.__file__).parent
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class SparkCluster:
    """Workers have one core each, and the variables of `env`."""

    def __init__(self, folder, workers, env):
        self.folder, self.processes = folder, []
        port = free_port()
        self.url = f"spark://127.0.0.1:{port}"
        own = {name: os.environ[name] for name in ("PATH", "JAVA_HOME")}
        self.env = (
            own
            | env
            | {
                "AWS_EC2_METADATA_DISABLED": "true",
                "SPARK_HOME": str(HOME),
                "SPARK_LOCAL_IP": "127.0.0.1",
                "SPARK_LOCAL_DIRS": str(folder),
                "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
            }
        )
        try:
            log = self._start("master.Master", "--port", port)
            wait_until(lambda: "ALIVE" in log.read_text(), 120)
            for n in range(workers):
                sizes = ("--cores", 1, "--memory", "1g")
                self._start("worker.Worker", *sizes, "--work-dir", folder / f"work-{n}", self.url)
            wait_until(lambda: log.read_text().count("Registering worker") == workers, 120)
        except BaseException:
            self.close()
            raise
        self.workers = self.processes[1:]

    def _start(self, role, *arguments):
        log = self.folder / f"spark-{len(self.processes)}.log"
        command = [HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}"]
        command += ["--host", "127.0.0.1", "--webui-port", free_port(), *arguments]
        with log.open("w") as file:
            self.processes.append(
                subprocess.Popen(list(map(str, command)), env=self.env, stdout=file, stderr=file)
            )
        return log

    def options(self, package):
        """For Tarn."""
        settings = {
            "spark.pyspark.python": sys.executable,
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": QUICK_JVM,
            "spark.executor.extraJavaOptions": QUICK_JVM,
            "spark.executor.memory": "512m",
            "spark.ui.enabled": "false",
        }
        pairs = (("--spark-conf", f"{key}={value}") for key, value in settings.items())
        own = ("--spark-submit", HOME / "bin/spark-submit", "--spark-master", self.url)
        return (*own, "--spark-package", package, *(word for pair in pairs for word in pair))

    def kill(self, process):
        if process.poll() is None:
            kill_with_descendants(process.pid)
        process.wait()

    def close(self):
        for process in reversed(self.processes):
            self.kill(process)
