import pytest

from chainsieve.sources.node import Node
from tests.service.fixtures import chain, relay  # noqa: F401
from tests.simulation.support import Desk, Market

REFUSED = {
    "both": set(),
    "simulate": {"debug_traceCall"},
    "trace": {"eth_simulateV1"},
}


@pytest.fixture
def market(chain):  # noqa: F811
    return Market(chain)


@pytest.fixture
def alice(chain):  # noqa: F811
    return chain.wallet("alice")


@pytest.fixture
def desk(chain, relay):  # noqa: F811
    with Node(relay.origin) as node:
        yield Desk(chain, node)


@pytest.fixture(params=REFUSED)
def any_desk(request, relay, desk):  # noqa: F811
    """On a node with both ways of simulating, and on nodes with either."""
    relay.refused = set(REFUSED[request.param])
    return desk
