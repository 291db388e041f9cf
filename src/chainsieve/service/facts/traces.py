"""Traces through the service's store or its explorer."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace

from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError, ServiceError
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import StoreSource
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.transfers import Cut, History
from chainsieve.tracing.query import Query
from chainsieve.tracing.results import Trace
from chainsieve.tracing.sources import HistorySource, RemoteSource
from chainsieve.tracing.trace import follow

STORED_ACCOUNTS = 300
EXPLORED_ACCOUNTS = 30

_EXPLORER_SECONDS = 60
_WAITING_SECONDS = 30
_STORE = "the service's store"
# A trace shares its process with the guard, which must keep its memory and its pace.
_one_at_a_time = threading.Lock()


def trace_store_at(query: Query, location: str, lists: AddressLists) -> Trace:
    """For a command, which may read as many accounts as it takes."""
    _refuse_bitcoin(query)
    with Store(location, upgrade=False) as store:
        return follow(query, StoreSource(store), lists, _STORE)


def trace_in_service(
    query: Query, store: Store, lists: AddressLists, explorer: Explorer | None = None
) -> Trace:
    """For a request: through the explorer if one is given, and within a limit of accounts."""
    _refuse_bitcoin(query)
    if not _one_at_a_time.acquire(timeout=_WAITING_SECONDS):
        raise ServiceError("other traces are running: try again later")
    try:
        if explorer is None:
            return follow(query, _Limited(StoreSource(store), STORED_ACCOUNTS), lists, _STORE)
        deadline = time.monotonic() + _EXPLORER_SECONDS
        source = RemoteSource(
            explorer.network,
            lambda address: explorer.history(address, deadline - time.monotonic()),
            lambda hash_: explorer.transaction(hash_, deadline - time.monotonic()),
        )
        return follow(query, _Limited(source, EXPLORED_ACCOUNTS), lists, explorer.settings.host)
    finally:
        _one_at_a_time.release()


def _refuse_bitcoin(query: Query) -> None:
    if query.on_bitcoin:
        raise InputError("the service holds no Bitcoin transactions. Other hashes start with 0x")


class _Limited:
    """A source that reads only so many accounts."""

    def __init__(self, source: HistorySource, most: int) -> None:
        self._source, self._most, self._left = source, most, most
        self.network, self.transaction = source.network, source.transaction

    def history(self, addresses: Sequence[str]) -> History:
        read, unread = addresses[: self._left], addresses[self._left :]
        self._left -= len(read)
        history = self._source.history(read)
        if not unread:
            return history
        note = f"a request reads only {self._most} accounts; `chainsieve trace` can read more"
        partial = {**history.partial, **dict.fromkeys(unread, Cut.ROW_LIMIT)}
        return replace(history, partial=partial, notes=(*history.notes, note))
