"""The register of cases."""

from collections.abc import Callable
from typing import NamedTuple


class Pair(NamedTuple):
    kind: str
    build: Callable
    """Given the world, a user and whether to play the scam, gives what the user is asked."""
    rpc: bool
    """Sent to the guard's JSON-RPC port, instead of being asked about."""

    @property
    def id(self):
        return f"{self.kind}/{self.build.__name__}"


PAIRS = []


def pair(build=None, *, rpc=False):
    """Registers a scam and its honest twin. Their kind is the name of their module."""
    if build is None:
        return lambda build: pair(build, rpc=rpc)
    PAIRS.append(Pair(build.__module__.rpartition(".")[2], build, rpc))
    return build
