import pytest

from harness.spark import Spark, start_spark


@pytest.fixture(scope="session")
def open_spark(tmp_path_factory):
    """A function that gives Spark on a Tarn's warehouse. All share one JVM."""
    session = start_spark(tmp_path_factory.mktemp("spark"))
    yield lambda tarn: Spark(session, tarn.warehouse)
    session.stop()


@pytest.fixture
def spark(open_spark, tarn):
    """Spark on the test's warehouse. It connects at its first statement."""
    return open_spark(tarn)
