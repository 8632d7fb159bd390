from contextlib import ExitStack, closing

import pytest
from bench.kafka_servers import Broker, Registry

from harness.kafka import Flow
from harness.postgres import Postgres
from harness.server import Server
from harness.tarn import Tarn


@pytest.fixture(scope="session")
def postgres():
    postgres = Postgres(durable=True)
    yield postgres
    postgres.close()


@pytest.fixture
def shared(tmp_path, postgres):
    """Tarn with its catalog in PostgreSQL, and the empty namespace `db`."""
    tarn = Tarn(tmp_path / "shared", postgres=postgres)
    tarn.sql("CREATE DATABASE db")
    yield tarn
    tarn.close()


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *arguments, **more: servers.enter_context(Server(*arguments, **more))


@pytest.fixture
def flow_on(tmp_path_factory):
    """A function from a Tarn to its Flow, with a broker of its own."""
    with ExitStack() as running:

        def start(tarn):
            broker = Broker(tmp_path_factory.mktemp("kafka"))
            running.callback(broker.kill)
            registry = running.enter_context(closing(Registry()))
            return running.enter_context(closing(Flow(tarn, broker, registry)))

        yield start
