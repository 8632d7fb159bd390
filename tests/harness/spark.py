"""Spark with Iceberg's Java library or with Delta's, the reference implementations."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

JARS = Path(os.environ.get("TARN_JARS", Path.home() / ".cache/tarn/jars"))
DELTA_JARS = Path(os.environ.get("TARN_DELTA", Path.home() / ".cache/tarn/delta"))
EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


def start_spark(directory):
    """Starts the JVM for Iceberg, with its scratch files in `directory`."""
    return _start(directory, JARS, {"spark.sql.extensions": EXTENSIONS})


def start_delta_spark(directory):
    """The same for Delta Lake. A process can start only one of the two."""
    settings = {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        # Delta replays a log with Spark jobs, whose defaults suit large tables.
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    }
    return _start(directory, DELTA_JARS, settings)


def _start(directory, folder, own_settings):
    jars = sorted(map(str, folder.glob("*.jar")))
    assert jars, f"no jars in {folder}: run the suite with ./dev test"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        # Queries here are short, so the optimising compiler costs more than it saves.
        "spark.driver.extraJavaOptions": "-Duser.timezone=UTC -XX:TieredStopAtLevel=1 "
        "-XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC",
        "spark.driver.memory": "2g",
        "spark.local.dir": str(directory / "local"),
        "spark.log.level": "ERROR",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    } | own_settings
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def jdbc_catalog(warehouse):
    """The properties that open a local warehouse, which Tarn has to have created."""
    return {
        "type": "jdbc",
        "uri": f"jdbc:sqlite:{warehouse}/catalog.db",
        "warehouse": str(warehouse),
        "jdbc.schema-version": "V1",
    }


class Session:
    """Runs statements and queries in a Spark session."""

    def __init__(self, session):
        self.session = session

    def run(self, *statements):
        for statement in statements:
            self.session.sql(statement).collect()

    def sql(self, query):
        """A query's rows, as dictionaries of Python values."""
        return self.arrow(query).to_pylist(maps_as_pydicts="strict")

    def arrow(self, query):
        return self.session.sql(query).toArrow()


class Spark(Session):
    """A session whose default catalog has the given properties."""

    def __init__(self, root_session, catalog):
        # A JDBC catalog has to be named `tarn`, and a name is bound once in each session.
        super().__init__(root_session.newSession())
        self.session.conf.set("spark.sql.catalog.tarn", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in (catalog | {"cache-enabled": "false"}).items():
            self.session.conf.set(f"spark.sql.catalog.tarn.{key}", value)
        self.session.conf.set("spark.sql.defaultCatalog", "tarn")

    def java_table(self, name):
        """The table as Iceberg's Java API has it."""
        jvm, session = self.session._jvm, self.session._jsparkSession
        # Catalogs are looked up in the settings of the thread's active session.
        jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(session)
        self.run(f"DESCRIBE {name}")
        return jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(session, f"tarn.{name}")
