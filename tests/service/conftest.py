import pytest

from chainsieve.entities.store import AddressList, save_list
from tests.chain.support import address
from tests.service.fixtures import chain, location, postgres, postgres_server, relay, start

__all__ = ["chain", "location", "postgres", "postgres_server", "relay", "start"]


@pytest.fixture
def listed(home):
    """An address on a block list."""
    save_list(AddressList.of("bad", "block", [address("evil")]))
    return address("evil")
