"""Spark with Iceberg's Java library, the reference implementation."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

JARS = Path(os.environ.get("TARN_JARS", Path.home() / ".cache/tarn/jars"))
EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


def start_spark(directory):
    """Starts the JVM, with its scratch files in `directory`."""
    jars = sorted(map(str, JARS.glob("*.jar")))
    assert jars, f"no jars in {JARS}: run the suite with ./dev test interop"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        # Queries here are short, so the optimising compiler costs more than it saves.
        "spark.driver.extraJavaOptions": "-Duser.timezone=UTC -XX:TieredStopAtLevel=1 "
        "-XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC",
        "spark.driver.memory": "2g",
        "spark.local.dir": str(directory / "local"),
        "spark.log.level": "ERROR",
        "spark.sql.extensions": EXTENSIONS,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def jdbc_catalog(warehouse):
    """The properties that open a local warehouse, which Tarn has to have created."""
    return {
        "type": "jdbc",
        "uri": f"jdbc:sqlite:{warehouse}/catalog.db",
        "warehouse": str(warehouse),
        "jdbc.schema-version": "V1",
    }


class Spark:
    """A session whose default catalog has the given properties."""

    def __init__(self, root_session, catalog):
        # A JDBC catalog has to be named `tarn`, and a name is bound once in each session.
        self.session = root_session.newSession()
        self.session.conf.set("spark.sql.catalog.tarn", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in (catalog | {"cache-enabled": "false"}).items():
            self.session.conf.set(f"spark.sql.catalog.tarn.{key}", value)
        self.session.conf.set("spark.sql.defaultCatalog", "tarn")

    def run(self, *statements):
        for statement in statements:
            self.session.sql(statement).collect()

    def sql(self, query):
        """A query's rows, as dictionaries of Python values."""
        return self.arrow(query).to_pylist(maps_as_pydicts="strict")

    def arrow(self, query):
        return self.session.sql(query).toArrow()

    def java_table(self, name):
        """The table as Iceberg's Java API has it."""
        jvm, session = self.session._jvm, self.session._jsparkSession
        # Catalogs are looked up in the settings of the thread's active session.
        jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(session)
        self.run(f"DESCRIBE {name}")
        return jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(session, f"tarn.{name}")
