import os

# Before pyarrow, which would load the system's C++ library; SQLite's ICU needs the environment's.
import sqlite3  # noqa: F401

import pytest

pytest.register_assert_rewrite("harness")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"

from harness.minio import Bucket, Minio  # noqa: E402
from harness.postgres import Postgres  # noqa: E402
from harness.tarn import Tarn  # noqa: E402 (has to follow register_assert_rewrite)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep every catalog in PostgreSQL")
    parser.addoption("--seeds", type=int, default=200, help="how many the simulation runs")
    parser.addoption("--seconds", type=int, default=60, help="for each target of the fuzzer")


@pytest.fixture(scope="session", autouse=True)
def catalog_server(request):
    if request.config.getoption("--postgres"):
        Tarn.default_postgres = Postgres()
        request.addfinalizer(Tarn.default_postgres.close)


@pytest.fixture
def tarn(tmp_path):
    """Tarn on a warehouse that does not exist yet."""
    tarn = Tarn(tmp_path)
    yield tarn
    tarn.close()


@pytest.fixture
def db(tarn):
    """The same Tarn, once its warehouse holds the empty namespace `db`."""
    tarn.sql("CREATE DATABASE db")
    return tarn


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    minio = Minio(tmp_path_factory.mktemp("minio"))
    yield minio
    minio.close()


@pytest.fixture
def bucket(minio):
    return Bucket(minio)


@pytest.fixture
def s3_tarn(tmp_path, bucket):
    """Tarn on a warehouse in the test's bucket."""
    tarn = bucket.tarn(tmp_path)
    yield tarn
    tarn.close()
