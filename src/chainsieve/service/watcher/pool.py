"""Screening the pending pool: transactions that reached the node by some other way."""

from collections.abc import Callable

from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.errors import InputError, ServiceError
from chainsieve.screening.decision import Decision
from chainsieve.service.store.alerts import Origin, alerts_of, raise_alerts
from chainsieve.service.store.database import Store
from chainsieve.service.watcher.examining import is_news
from chainsieve.sources.node import Node, RpcError

_MOST_AT_ONCE = 1000  # The rest is screened when it is mined.


class PoolWatcher:
    def __init__(
        self,
        store: Store,
        node: Node,
        screen: Callable[[Request], Decision],
        is_active: Callable[[], bool],
    ) -> None:
        self._store, self._node, self._screen, self._is_active = store, node, screen, is_active
        self._filter: str | None = None

    def step(self) -> None:
        if not self._is_active():
            return
        calls = [("eth_getTransactionByHash", [hash_]) for hash_ in self._arrivals()]
        for found in self._node.batch(calls):
            if not isinstance(found, dict) or found.get("blockHash") or not self._is_active():
                continue
            try:
                decision = self._screen(Request.of(transaction_from_json(found)))
            except InputError:
                continue
            if alerts := list(filter(is_news, alerts_of(decision, Origin.POOL))):
                with self._store.writing() as connection:
                    raise_alerts(self._store, connection, alerts)

    def _arrivals(self) -> list[str]:
        self._filter = self._filter or self._node.request("eth_newPendingTransactionFilter")
        try:
            hashes = self._node.request("eth_getFilterChanges", self._filter)
        except RpcError:
            self._filter = None  # The node has forgotten it.
            raise
        if not isinstance(hashes, list):
            raise ServiceError("the node did not list its pending transactions")
        return hashes[-_MOST_AT_ONCE:]
