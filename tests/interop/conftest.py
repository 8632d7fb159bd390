import pytest

from harness.engines import VENDED, rest_properties
from harness.server import Server
from harness.spark import Spark, jdbc_catalog, start_spark


@pytest.fixture(scope="session")
def root_session(tmp_path_factory):
    """The one JVM that all tests share."""
    session = start_spark(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def open_spark(root_session):
    """A function that gives Spark on a Tarn's warehouse."""
    return lambda tarn: Spark(root_session, jdbc_catalog(tarn.warehouse))


@pytest.fixture
def spark(open_spark, tarn):
    """Spark on the test's warehouse. It connects at its first statement."""
    return open_spark(tarn)


@pytest.fixture
def server(s3_tarn):
    """`tarn serve` on the test's bucket, without maintenance, with the empty namespace `db`."""
    with Server(s3_tarn, "--no-maintenance") as server:
        server.admin.sql("CREATE DATABASE db")
        yield server


@pytest.fixture
def writer(server):
    return server.principal("MODIFY ON NAMESPACE db")


@pytest.fixture
def manager(server):
    return server.principal("MANAGE ON NAMESPACE db")


@pytest.fixture
def reader(server):
    return server.principal("SELECT ON NAMESPACE db")


@pytest.fixture(scope="session")
def rest_spark(root_session):
    """A function that gives Spark on the REST catalog, signed in as a caller."""

    def connect(caller, access=VENDED, properties=None):
        return Spark(root_session, rest_properties(caller, access) | (properties or {}))

    return connect
