"""Screening a request's submissions, off the event loop."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from chainsieve.chain.encoding import keccak, to_hex
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import UnknownTypeError, decode_transaction
from chainsieve.errors import InputError
from chainsieve.screening.decision import Decision
from chainsieve.screening.rule import Action
from chainsieve.service.guard.messages import INVALID_PARAMS, REJECTED, Refusal
from chainsieve.service.guard.methods import USER_OPERATION, Submission
from chainsieve.service.guard.user_operations import read_operation
from chainsieve.service.screener import LiveScreener
from chainsieve.service.store.audit import AuditLog, NewAuditEntry
from chainsieve.service.store.database import Store, StoreError
from chainsieve.service.store.holds import HoldSummary, Slot, holds_at

_QUICK_BYTES = 4096  # Anything larger is decoded in a thread, so that it stalls nobody else.


class Judged(NamedTuple):
    decision: Decision
    slot: Slot
    holds: list[HoldSummary] | None
    """Earlier holds in the same slot. `None` if the store could not say."""

    @property
    def own_hold(self) -> HoldSummary | None:
        hash_ = self.decision.request.hash
        return next((hold for hold in self.holds or () if hold.hash == hash_), None)


@dataclass(slots=True, eq=False)
class _Read:
    request: Request
    slot: Slot


class Judge:
    def __init__(self, screener: LiveScreener, store: Store, audit: AuditLog) -> None:
        self._screener, self._store, self._audit = screener, store, audit
        # Apart, so that a node that hangs cannot keep anyone from the store.
        self._store_threads = ThreadPoolExecutor(8, "store")
        self._node_threads = ThreadPoolExecutor(32, "screening")

    def close(self) -> None:
        for threads in self._store_threads, self._node_threads:
            threads.shutdown(wait=False)

    async def judge(self, submissions: Sequence[Submission]) -> list[list[Judged] | Refusal]:
        """A decision on each transaction of each submission. Nothing is held yet."""
        deadline = time.monotonic() + self._screener.policy.lookup_seconds
        run = asyncio.get_running_loop().run_in_executor
        if len(submissions) > 1 or len(submissions[0].call.params) > _QUICK_BYTES:
            read = await run(self._node_threads, lambda: [*map(self._read, submissions)])
        else:
            read = [self._read(submissions[0])]
        # A bundle runs in order, and so does what one sender submits. The rest may overlap.
        lines: dict[int | str, list[_Read]] = {}
        for place, some in enumerate(read):
            for one in some if isinstance(some, list) else ():
                key = place if submissions[place].is_bundle else one.slot.sender
                lines.setdefault(key, []).append(one)
        judging = [self._judge(line, deadline) for line in lines.values()]
        done = [await judging[0]] if len(judging) == 1 else await asyncio.gather(*judging)
        judged = dict(zip(chain(*lines.values()), chain(*done), strict=True))
        return [[judged[one] for one in some] if isinstance(some, list) else some for some in read]

    def _read(self, submission: Submission) -> list[_Read] | Refusal:
        call, read = submission.call, []
        try:
            if call.method == USER_OPERATION:
                return [_Read(*read_operation(bytes(call.params), self._screener.network.id))]
            for signed in submission.signed:
                try:
                    tx = decode_transaction(signed)
                except UnknownTypeError as error:
                    if refusal := self._unknown_type(signed, call.method, str(error)):
                        return refusal
                else:
                    read.append(_Read(Request.of(tx), Slot(tx.sender, tx.nonce or 0)))
        except InputError as error:
            return Refusal(INVALID_PARAMS, str(error))
        return read

    def _unknown_type(self, signed: bytes, method: str, why: str) -> Refusal | None:
        policy = self._screener.policy
        action = Action.WARN if policy.forward_unknown_types or policy.watch_only else Action.REJECT
        if self._audit.is_full:
            return Refusal.retryable("the audit log cannot be written")
        entry = NewAuditEntry(time.time(), to_hex(keccak(signed)), None, action.value, note=why)
        self._audit.record(entry._replace(method=method, policy=policy.id))
        data = {"action": action, "verdict": "unknown", "reasons": [why]}
        message = f"transaction rejected: {why}. It was not sent."
        return Refusal(REJECTED, message, data) if action.stops else None

    async def _judge(self, line: list[_Read], deadline: float) -> list[Judged]:
        run, slots = asyncio.get_running_loop().run_in_executor, [one.slot for one in line]
        requests = [one.request for one in line]
        decisions = await run(
            self._node_threads, self._screener.screen_in_order, requests, deadline
        )
        holds: list[list[HoldSummary] | None] = [None] * len(line)
        if self._store.is_local and len(line) == 1:  # Quicker than a change of thread.
            holds = [self._holds_at(slots[0])]
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._screener.policy.lookup_seconds):
                    holds = await run(self._store_threads, lambda: [*map(self._holds_at, slots)])
        return list(map(Judged, decisions, slots, holds))

    def _holds_at(self, slot: Slot) -> list[HoldSummary] | None:
        try:
            return holds_at(self._store, slot)
        except StoreError:
            return None
