from contextlib import ExitStack

import pytest

from harness import rest
from harness.server import Server, unique
from harness.tarn import Tarn


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server that tests share, each in a namespace of its own."""
    with Server(Tarn(tmp_path_factory.mktemp("shared"))) as server:
        yield server


@pytest.fixture
def admin(server):
    return server.admin


@pytest.fixture
def ns(admin):
    """The name of an empty namespace on the shared server."""
    rest.create_namespace(admin, name := unique("ns"))
    return name


@pytest.fixture
def table(admin, ns):
    """The empty table `ns`.t, as the administrator commits to it."""
    return rest.RestTable.create(admin, f"{ns}.t")


@pytest.fixture
def serve(tarn):
    """A function that starts a server of the test's own, by default on `tarn`."""
    with ExitStack() as servers:

        def start(*options, on=tarn, **settings):
            return servers.enter_context(Server(on, *options, **settings))

        yield start
