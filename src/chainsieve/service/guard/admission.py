"""Deciding on a submission within the time budget, and putting the decision on record."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple, TypeVar

from chainsieve.chain.encoding import keccak, to_hex
from chainsieve.chain.transactions import UnknownTypeError, decode_transaction
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.screening.rule import Action
from chainsieve.screening.screener import Decision
from chainsieve.service.core import Service
from chainsieve.service.guard import refusals
from chainsieve.service.guard.messages import (
    INVALID_PARAMS,
    REJECTED,
    UNAVAILABLE,
    Refusal,
    is_success,
)
from chainsieve.service.guard.methods import Submission
from chainsieve.service.store import holds, tables
from chainsieve.service.store.audit import Entry
from chainsieve.service.store.database import StoreError
from chainsieve.service.store.holds import HoldError, HoldState, HoldSummary

T = TypeVar("T")

_QUICK_BYTES = 2048  # Anything larger is decoded in a thread, so that it stalls nobody else.
_GRACE_SECONDS = 0.25
_SENT = HoldState.SENDING, HoldState.RELEASED


class Judged(NamedTuple):
    decision: Decision
    holds: list[HoldSummary]
    """Earlier holds with the same sender and nonce."""
    has_gaps: bool

    @property
    def own_hold(self) -> HoldSummary | None:
        hash_ = self.decision.transaction.hash
        return next((hold for hold in self.holds if hold.hash == hash_), None)


class AlreadySent(Exception):
    """The transaction was released before, and must not go out a second time."""


class Gate:
    def __init__(self, service: Service) -> None:
        self._service = service
        # Apart, so that a node that hangs cannot keep anyone from the store.
        self._store_threads = ThreadPoolExecutor(8, "store")
        self._node_threads = ThreadPoolExecutor(32, "look-up")

    def close(self) -> None:
        for threads in self._store_threads, self._node_threads:
            threads.shutdown(wait=False, cancel_futures=True)

    async def judge(self, submission: Submission) -> list[Judged]:
        """A decision on each transaction. Nothing is held yet. Raises `Refusal`."""
        service = self._service
        if service.audit.is_full:
            raise Refusal(UNAVAILABLE, "the audit log cannot be written. Nothing was sent.")
        deadline = time.monotonic() + service.policy.lookup_seconds
        judged = []
        for signed in submission.signed:
            try:
                judged.append(await self._judge(signed, deadline))
            except UnknownTypeError as error:
                self._pass_unknown_type(signed, submission.call.method, str(error))
            except InputError as error:
                raise Refusal(INVALID_PARAMS, str(error)) from None
        return judged

    def _pass_unknown_type(self, signed: bytes, method: str, why: str) -> None:
        policy = self._service.policy
        action = Action.WARN if policy.forward_unknown_types or policy.watch_only else Action.REJECT
        entry = Entry(time.time(), to_hex(keccak(signed)), None, action.value, note=why)
        self._service.audit.record(entry._replace(method=method, policy=policy.id))
        if action.stops:
            data = {"action": action, "verdict": "unknown", "reasons": [why]}
            raise Refusal(REJECTED, f"transaction rejected: {why}. It was not sent.", data)

    async def _judge(self, signed: bytes, deadline: float) -> Judged:
        return await asyncio.get_running_loop().run_in_executor(
            self._node_threads, self._screen, signed, deadline
        )

    def _screen(self, signed: bytes, deadline: float) -> Judged:
        service, tx = self._service, decode_transaction(signed)
        decision = service.screen(tx, deadline)
        if decision.action is Action.RETRY:
            raise Refusal(UNAVAILABLE, decision.reasons)
        return Judged(decision, holds.holds_at(service.store, tx.sender, tx.nonce), False)

    async def admit(self, submission: Submission, judged: list[Judged]) -> None:
        """Return if the submission may go to the node. Raises `Refusal` or `AlreadySent`."""
        method = submission.call.method
        if submission.is_bundle:
            self._admit_bundle(method, judged)
        elif judged and (judged[0].holds or judged[0].decision.action.stops):
            await asyncio.to_thread(self._settle, submission, judged[0])
        for decision, *_ in judged:
            self._record(decision, method)

    def learn(self, submission: Submission, judged: list[Judged], reply: bytes) -> None:
        """Only from what the node took: anyone can replay a sender's old or failed transactions."""
        if judged and not submission.is_bundle and is_success(reply):
            self._service.screener.learn(judged[0].decision)

    def _record(self, decision: Decision, method: str, note: str | None = None) -> None:
        self._service.audit.record(Entry.of(decision, method, self._service.model_ids, note))

    def _reject(self, decision: Decision, method: str, remark: str = "") -> Refusal:
        self._record(replace(decision, action=Action.REJECT), method, remark or None)
        return refusals.rejected(decision, remark)

    def _admit_bundle(self, method: str, judged: list[Judged]) -> None:
        stopped = [
            one.decision
            for one in judged
            if one.decision.action is Action.REJECT
            or (one.own_hold.state not in _SENT if one.own_hold else one.decision.action.stops)
        ]
        if stopped:
            remark = "A bundle cannot wait for review, so all of it is refused."
            answers = {
                one.decision.transaction.hash: self._reject(one.decision, method, remark)
                for one in judged
            }
            raise answers[stopped[0].transaction.hash]

    def _settle(self, submission: Submission, judged: Judged) -> None:
        """The steps that need the store. Runs in a thread."""
        decision, method, store = judged.decision, submission.call.method, self._service.store
        tx, own = decision.transaction, judged.own_hold
        if own is not None:
            return self._settle_repeat(decision, method, own)
        if decision.action is Action.REJECT:
            raise self._reject(decision, method)
        if tx.chain_id not in (None, self._service.chain_id):
            raise self._reject(decision, method, f"It is signed for chain {tx.chain_id}.")
        if decision.action is Action.HOLD:
            raise self._hold(submission, decision)
        try:
            return holds.replace_holds(store, tx.sender, tx.nonce, tx.hash)
        except StoreError as error:  # A cancellation must pass. Release checks the nonce anyway.
            log.warning("%s", error)
            return None

    def _hold(self, submission: Submission, decision: Decision) -> Refusal:
        service, call = self._service, submission.call
        entry = Entry.of(decision, call.method, service.model_ids)
        raw, params = to_hex(submission.signed[0]), bytes(call.params).decode()
        seconds = service.policy.hold_minutes * 60
        try:
            hold = holds.add_hold(service.store, decision, entry, raw, params, seconds)
        except HoldError as error:
            return self._reject(decision, call.method, f"It needs review, but {error}.")
        except StoreError as error:
            log.error("A transaction could not be held: %s", error)
            return self._reject(decision, call.method, "It needs review, but could not be stored.")
        return refusals.of_hold(decision, hold)

    def _settle_repeat(self, decision: Decision, method: str, hold: HoldSummary) -> None:
        """A transaction that was held has been sent again."""
        store, state = self._service.store, HoldState(hold.state)
        this = tables.holds.c.hash == hold.hash
        # A look-up that fails this time must not be what lets it through.
        cleared = not decision.action.stops and (
            not decision.unchecked or self._service.policy.watch_only
        )
        try:
            if state is HoldState.HELD and decision.action is Action.REJECT:
                holds.move_holds(store, this, state, HoldState.REJECTED, note=decision.reasons)
                raise self._reject(decision, method)
            if cleared and state in (HoldState.HELD, HoldState.EXPIRED):
                note = "its sender sent it again, and it now passes"
                if holds.move_holds(store, this, state, HoldState.SENDING, note=note):
                    return
                hold = hold._replace(state=holds.find_hold(store, hold.hash).state)
        except StoreError as error:
            log.error("%s", error)
        if hold.state == HoldState.HELD and hold.expires <= time.time():
            hold = hold._replace(state=HoldState.EXPIRED)
        entry = Entry.of(decision, method, self._service.model_ids, f"its state is {hold.state}")
        self._service.audit.record(entry._replace(action="repeated", alerts=()))
        if hold.state == HoldState.RELEASED and not method.endswith("Sync"):
            raise AlreadySent(hold.hash)
        raise refusals.of_hold(decision, hold)
