import subprocess

import pytest
from bench.kafka_servers import Broker, Registry

from harness.kafka import Flow
from harness.spark import start_spark


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """For 127.0.0.1. The broker's key lies beside it."""
    folder = tmp_path_factory.mktemp("tls")
    command = """openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"""
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    parts = [(folder / name).read_text() for name in ("key.pem", "certificate.pem")]
    (folder / "store.pem").write_text("".join(parts))
    return folder / "certificate.pem"


@pytest.fixture(scope="session")
def broker(tmp_path_factory, certificate):
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    secure = {
        "listener.name.secure.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.secure.plain.sasl.jaas.config": f'{login} user_tarn="open-sesame";',
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificate.with_name("store.pem"),
    }
    broker = Broker(tmp_path_factory.mktemp("kafka"), secure)
    yield broker
    broker.kill()


@pytest.fixture(scope="session")
def root_session(tmp_path_factory):
    session = start_spark(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture
def registry():
    registry = Registry()
    yield registry
    registry.close()


@pytest.fixture
def flow(tarn, broker, registry):
    flow = Flow(tarn, broker, registry)
    yield flow
    flow.close()
