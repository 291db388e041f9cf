"""Screening the pending pool: transactions that reached the node by some other way."""

from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.errors import InputError, ServiceError
from chainsieve.screening.screener import Screener
from chainsieve.service.core import Service
from chainsieve.service.store.alerts import Origin, alerts_of, raise_alerts
from chainsieve.service.watcher.digesting import is_news
from chainsieve.service.watcher.follower import Follower
from chainsieve.sources.node import Node, RpcError

_MOST_AT_ONCE = 1000  # The rest is screened when it is mined.


class PoolWatcher:
    def __init__(self, service: Service, node: Node, follower: Follower) -> None:
        self._service, self._node, self._follower = service, node, follower
        self._filter: str | None = None

    def step(self) -> None:
        if not self._follower.leads:
            return
        service = self._service
        self._filter = self._filter or self._node.request("eth_newPendingTransactionFilter")
        try:
            hashes = self._node.request("eth_getFilterChanges", self._filter)
        except RpcError:
            self._filter = None  # The node has forgotten it.
            raise
        if not isinstance(hashes, list):
            raise ServiceError("the node did not list its pending transactions")
        screener = Screener(service.lookups.for_pool, service.screener.memory)
        calls = [("eth_getTransactionByHash", [hash_]) for hash_ in hashes[-_MOST_AT_ONCE:]]
        for found in self._node.batch(calls):
            if (
                not isinstance(found, dict)
                or found.get("blockHash")
                or service.tasks.stopping.is_set()
            ):
                continue
            try:
                tx = transaction_from_json(found)
            except InputError:
                continue
            decision = screener.screen(Request.of(tx), service.setting())
            if alerts := list(filter(is_news, alerts_of(decision, Origin.POOL))):
                with service.store.writing() as connection:
                    raise_alerts(service.store, connection, alerts)
