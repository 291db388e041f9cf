"""Following the chain. The position moves in the transaction that stores a block, so a restart
leaves no gap and repeats nothing."""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from chainsieve.chain.blocks import Block
from chainsieve.errors import ServiceError
from chainsieve.progress import log
from chainsieve.service.facts.account_scores import AccountScores
from chainsieve.service.store import alerts, blocks
from chainsieve.service.store.database import Store, StoreError
from chainsieve.service.watcher.fetching import BlockFetcher, UnusableBlock
from chainsieve.sources.node import Node

_LEASE_SECONDS = 20
_STATE_BLOCKS = 32  # Scoring asks about the last block stored, and nodes forget older state.
_BACKFILL_SECONDS = 2  # At a stretch, between looks at the head.
_PAUSE_SECONDS = 0.4
_RETRY_SECONDS = 5
_TRIES = 2  # For the whole block. One more makes do with less, and then it is left for later.


class Follower:
    def __init__(
        self,
        store: Store,
        node: Node,
        scores: AccountScores,
        examine: Callable[[Block], blocks.BlockRecord],
        stopping: threading.Event,
        backfill: range = range(0),
    ) -> None:
        self._store, self._node, self._scores = store, node, scores
        self._examine, self._stopping, self._backfill = examine, stopping, backfill
        self._fetcher = BlockFetcher(node, store.network.block_seconds)
        self._name = uuid.uuid4().hex
        self._renew_at = self._retry_at = 0.0
        self._confirmed_at: int | None = None
        self._failures = Counter[int]()
        self._is_verified = False
        self._leads = False
        """Whether this process is the one that watches for all on its store."""

    def is_active(self) -> bool:
        return self._leads and not self._stopping.is_set()

    def resign(self) -> None:
        if self._leads and not self._store.is_local:
            with suppress(ServiceError):
                self._store.lease("watcher", self._name, 0)

    def step(self) -> None:
        """Catch up with the node, then score, confirm and backfill."""
        if not self._may_go_on():
            return
        head = self._head()
        blocks.start_at(self._store, head)
        self._scores.follow_seeds()
        while self._advance(head):
            if not self._may_go_on():
                return
        if self._node.block_number() > head + _STATE_BLOCKS:
            return
        while self._scores.rescore_stale() and self._may_go_on():
            if self._node.block_number() > head:
                break
        self._confirm(head)
        self._fill_in()

    def _head(self) -> int:
        # After a failure, another node may answer at the same URL.
        was_verified, self._is_verified = self._is_verified, False
        if not was_verified and (found := self._node.chain_id()) != self._store.network.id:
            raise ServiceError(f"the node is on chain {found}, not {self._store.network.id}")
        head = self._node.block_number()
        self._is_verified = True
        return head

    def _may_go_on(self) -> bool:
        # The lease only saves work: the store itself refuses a block twice. One SQLite file needs
        # none, and so is watched again at once after a crash.
        if time.monotonic() >= self._renew_at:
            self._leads = self._store.is_local or self._store.lease(
                "watcher", self._name, _LEASE_SECONDS
            )
            self._renew_at = time.monotonic() + self._leads * _LEASE_SECONDS / 4
        return self.is_active()

    def _advance(self, head: int) -> bool:
        """Take one step forward, or back after a reorganisation. False if there is none."""
        position: int = self._store.get(blocks.POSITION)
        known = blocks.block_hash(self._store, min(position, head))
        if position >= head:
            # A node that merely lags agrees with us about its own head.
            if known is None or known == self._fetcher.header(head)["hash"]:
                return False
        else:
            try:
                if self._follow(position + 1, known):
                    return True
            except UnusableBlock as error:
                self._recover(position + 1, head, error)
                return True
        log.info("Block %d was reorganised away", position)
        blocks.drop_block(self._store, position)
        self._confirmed_at = None
        return True

    def _follow(self, number: int, parent: str | None) -> bool:
        """Store the block, unless the one before it has been replaced."""
        block = self._fetcher.block(number, make_do=self._failures[number] >= _TRIES)
        if parent not in (None, block.parent):
            if self._fetcher.header(number - 1)["hash"] != block.parent:
                raise ServiceError(f"the node's block {number} does not follow its {number - 1}")
            return False
        self._absorb(block, following=True)
        self._failures.clear()
        return True

    def _recover(self, number: int, head: int, error: UnusableBlock) -> None:
        """Pause before the next try. After the last, skip the block if the node has a later one."""
        self._failures[number] += 1
        if self._failures[number] <= _TRIES:
            self._stopping.wait(_PAUSE_SECONDS)
            return
        if number == head:
            raise error
        self._fetcher.header(head)
        log.warning("Block %d is left for later: %s", number, error)
        blocks.skip_block(self._store, number)
        self._failures.clear()
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _absorb(self, block: Block, *, following: bool) -> None:
        try:
            seeds = self._scores.follow_seeds()
            blocks.add_block(self._store, self._examine(block), seeds, following=following)
        except StoreError as error:
            if not error.is_permanent:
                raise
            raise UnusableBlock(f"block {block.number}: {error}") from None
        except ServiceError:
            raise
        except Exception as error:  # Anyone can put anything in a block: it must not stall us.
            log.exception("Block %d cannot be examined", block.number)
            raise UnusableBlock(f"block {block.number}: {type(error).__name__}") from None

    def _confirm(self, head: int) -> None:
        if self._confirmed_at != head:
            safe, final = (self._fetcher.settled(tag, head) for tag in ("safe", "finalized"))
            alerts.confirm(self._store, safe, final)
            self._confirmed_at = head

    def _fill_in(self) -> None:
        deadline = time.monotonic() + _BACKFILL_SECONDS
        for number in self._missing():
            try:
                self._fill(number)
            except UnusableBlock as error:
                log.debug("Block %d is left for later: %s", number, error)
                blocks.note_gap(self._store, number)
            if time.monotonic() > deadline or not self._may_go_on():
                return

    def _fill(self, number: int) -> None:
        try:
            block = self._fetcher.block(number)
        except UnusableBlock:
            block = self._fetcher.block(number, make_do=True)
        self._absorb(block, following=False)

    def _missing(self) -> Iterator[int]:
        """The blocks to backfill, oldest first, so that each is judged by what came before it."""
        position = self._store.get(blocks.POSITION)
        if time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            yield from (gap for gap in blocks.gaps_to_retry(self._store) if gap <= position)
        while self._backfill and self._backfill.start <= position:
            if blocks.block_hash(self._store, self._backfill.start) is None:
                yield self._backfill.start
            self._backfill = self._backfill[1:]
