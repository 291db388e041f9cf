"""Following the chain. The position moves in the transaction that stores a block, so a restart
leaves no gap and repeats nothing."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress

from chainsieve.chain.blocks import Block
from chainsieve.errors import ServiceError
from chainsieve.progress import log
from chainsieve.service.core import Service
from chainsieve.service.store import alerts, blocks
from chainsieve.service.watcher.digesting import digest_block
from chainsieve.service.watcher.fetching import BlockFetcher
from chainsieve.service.watcher.new_contracts import ContractScanner
from chainsieve.sources.node import Node

_LEASE_SECONDS = 20
_STATE_BLOCKS = 32  # Scoring asks about the last block stored, and nodes forget older state.
_BACKFILL_SECONDS = 2  # At a stretch, between looks at the head.


class Follower:
    def __init__(self, service: Service, node: Node) -> None:
        self._service, self._store, self._node = service, service.store, node
        self._fetcher, self._scanner = BlockFetcher(node), ContractScanner(node)
        self._name = uuid.uuid4().hex
        self._renew_at = 0.0
        self._backfill = service.options.backfill
        self._confirmed_at: int | None = None
        self.leads = False
        """Whether this process is the one that watches for all on its store."""
        service.on_close(self._resign)

    def _resign(self) -> None:
        if self.leads and not self._store.is_local:
            with suppress(ServiceError):
                self._store.lease("watcher", self._name, 0)

    def step(self) -> None:
        """Catch up with the node, then score, confirm and backfill."""
        service = self._service
        try:
            if service.head is None and (chain_id := self._node.chain_id()) != service.chain_id:
                raise ServiceError(f"the node is on chain {chain_id}, not {service.chain_id}")
            service.head = head = self._node.block_number()
        except ServiceError:
            service.head = None
            raise
        if not (service.options.watch and self._may_go_on()):
            return
        if self._store.get(blocks.POSITION) is None:
            with self._store.writing() as connection:
                self._store.put(connection, blocks.POSITION, head - 1)
        while self._advance(head):
            if not self._may_go_on():
                return
        if self._node.block_number() > head + _STATE_BLOCKS:
            return
        while service.accounts.rescore_stale() and self._may_go_on():
            if self._node.block_number() > head:
                break
        self._confirm(head)
        self._fill_in()

    def _may_go_on(self) -> bool:
        # The lease only saves work: the store itself refuses a block twice. One SQLite file needs
        # none, and so is watched again at once after a crash.
        if time.monotonic() >= self._renew_at:
            self.leads = self._store.is_local or self._store.lease(
                "watcher", self._name, _LEASE_SECONDS
            )
            self._renew_at = time.monotonic() + self.leads * _LEASE_SECONDS / 4
        return self.leads and not self._service.tasks.stopping.is_set()

    def _advance(self, head: int) -> bool:
        """Take one step forward, or back after a reorganisation. False if there is none."""
        position: int = self._store.get(blocks.POSITION)
        if position < head:
            block = self._fetcher.block(position + 1)
            if blocks.block_hash(self._store, position) in (None, block.parent):
                self._absorb(block, following=True)
                return True
        # A node that merely lags agrees with us about its own head.
        elif blocks.block_hash(self._store, head) in (
            None,
            self._fetcher.header(hex(head))["hash"],
        ):
            return False
        if position < head and self._fetcher.header(hex(position))["hash"] != block.parent:
            raise ServiceError(f"the node's block {position + 1} does not follow its {position}")
        log.info("Block %d was reorganised away", position)
        blocks.drop_block(self._store, position)
        self._confirmed_at = None
        return True

    def _absorb(self, block: Block, *, following: bool) -> None:
        contracts = self._scanner.scan(block, self._service.contract_scorer)
        digest = digest_block(self._service, block, contracts)
        blocks.add_block(self._store, digest, following=following)

    def _confirm(self, head: int) -> None:
        if self._confirmed_at != head:
            safe, final = (self._fetcher.settled(tag, head) for tag in ("safe", "finalized"))
            alerts.confirm(self._store, min(safe, head), min(final, head))
            self._confirmed_at = head

    def _fill_in(self) -> None:
        deadline = time.monotonic() + _BACKFILL_SECONDS
        for number in self._missing():
            self._absorb(self._fetcher.block(number), following=False)
            if time.monotonic() > deadline or not self._may_go_on():
                return

    def _missing(self) -> Iterator[int]:
        """The blocks to backfill, oldest first, so that each is judged by what came before it."""
        position = self._store.get(blocks.POSITION)
        while self._backfill and self._backfill.start <= position:
            if blocks.block_hash(self._store, self._backfill.start) is None:
                yield self._backfill.start
            self._backfill = self._backfill[1:]
