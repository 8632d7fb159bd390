import pytest

from harness.spark import Session, start_delta_spark


def pytest_collection_modifyitems(items):
    """Spark's tests take longest, so they start first."""
    items.sort(key=lambda item: "spark" not in item.fixturenames)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Delta Spark. Its tests belong in one file, so that they share one JVM."""
    session = start_delta_spark(tmp_path_factory.mktemp("spark"))
    yield Session(session)
    session.stop()
