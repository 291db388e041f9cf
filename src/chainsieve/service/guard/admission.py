"""Whether a screened submission goes to the node, is held, or is refused. Each goes on record."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

import msgspec
from cachetools import LRUCache

from chainsieve.chain.blocks import parse_receipt
from chainsieve.chain.effects import Effects
from chainsieve.chain.encoding import to_hex
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.screening.decision import Decision
from chainsieve.screening.rule import Action
from chainsieve.service.guard import refusals
from chainsieve.service.guard.judging import Judged
from chainsieve.service.guard.messages import Answer, Refusal
from chainsieve.service.guard.methods import SYNCHRONOUS, Submission
from chainsieve.service.review.holds import held_for
from chainsieve.service.review.outlet import Outlet, Unsendable
from chainsieve.service.screener import LiveScreener, stops_unchecked
from chainsieve.service.store import holds, tables
from chainsieve.service.store.audit import AuditLog, NewAuditEntry
from chainsieve.service.store.database import Store, StoreError
from chainsieve.service.store.holds import HoldError, HoldState, HoldSummary, Room
from chainsieve.sources.node import NodeError

_SENT = HoldState.SENDING, HoldState.RELEASED
_UNVERIFIED_SHARE = 10  # Holds that cost their sender nothing may fill a tenth of the queue.
_REMEMBERED = 100_000
_NO_STORE = "the record of holds and rejections (the store is failing)"


class AlreadySent(Exception):
    """The transaction was released before, and must not go out a second time."""


def _mined(submission: Submission, answer: Answer) -> Effects | None:
    """What the transaction did, if the answer is its receipt."""
    if submission.call.method == SYNCHRONOUS:
        with suppress(InputError):
            return parse_receipt(msgspec.json.decode(answer.result))[1]
    return None


class Admission:
    def __init__(
        self, screener: LiveScreener, store: Store, audit: AuditLog, outlet: Outlet
    ) -> None:
        self._screener, self._store, self._audit, self._outlet = screener, store, audit, outlet
        self._once_held: LRUCache[str | None, bool] = LRUCache(_REMEMBERED)
        """Stopped while the store is away, even by a policy that prefers availability."""

    async def admit(self, submission: Submission, judged: list[Judged]) -> None:
        """Return if the submission may go to the node. Raises `Refusal` or `AlreadySent`."""
        method = submission.call.method
        if self._audit.is_full and not all(one.decision.only_revokes for one in judged):
            raise Refusal.retryable("the audit log cannot be written")
        for one in judged:
            if missing := self._missing(one):
                self._record(one.decision, method, "; ".join(missing), action=Action.RETRY)
                raise refusals.unchecked(one.decision, missing)
        if submission.is_bundle:
            self._admit_bundle(method, judged)
        elif judged and (judged[0].holds or judged[0].decision.action.stops):
            if judged[0].own_hold or judged[0].decision.action is Action.HOLD:
                self._once_held[judged[0].decision.request.hash] = True
            await asyncio.to_thread(self._settle, submission, judged[0])
        for one in judged:
            self._record(one.decision, method)

    async def follow_up(
        self, submission: Submission, judged: list[Judged], answer: Answer | None
    ) -> None:
        """Act on the node's answer to what was admitted."""
        if answer is None or submission.is_bundle or not judged:
            return
        # Only from what the node took: anyone can replay a sender's old or failed transactions.
        if not answer.error:
            self._screener.learn(judged[0].decision, _mined(submission, answer))
        if judged[0].holds:
            await asyncio.to_thread(self._conclude, judged[0], answer)

    def _missing(self, judged: Judged) -> tuple[str, ...]:
        """What must be checked before anything more can be said."""
        decision = judged.decision
        if judged.own_hold:
            return ()
        if decision.action is Action.RETRY:
            return decision.unchecked
        if judged.holds is not None or decision.only_revokes or decision.action is Action.REJECT:
            return ()
        must_know = (
            stops_unchecked(self._screener.policy) or decision.request.hash in self._once_held
        )
        return (_NO_STORE,) if must_know else ()

    def _record(
        self, decision: Decision, method: str, note: str | None = None, action: str | None = None
    ) -> None:
        """With another `action` than the decision's, no alert is raised."""
        if self._audit.is_full:
            log.error("No audit entry for %s: too many are waiting", decision.request.hash)
            return
        entry = NewAuditEntry.of(decision, method, self._screener.model_ids(), note)
        self._audit.record(entry._replace(action=action, alerts=()) if action else entry)

    def _reject(self, decision: Decision, method: str, remark: str = "") -> Refusal:
        self._record(replace(decision, action=Action.REJECT), method, remark or None)
        return refusals.rejected(decision, remark)

    def _admit_bundle(self, method: str, judged: list[Judged]) -> None:
        stopped = [
            place
            for place, one in enumerate(judged)
            if one.decision.action is Action.REJECT
            or (one.own_hold.state not in _SENT if one.own_hold else one.decision.action.stops)
        ]
        if stopped:
            remark = "A bundle cannot wait for review, so all of it is refused."
            raise [self._reject(one.decision, method, remark) for one in judged][stopped[0]]

    def _settle(self, submission: Submission, judged: Judged) -> None:
        """The steps that need the store. Runs in a thread."""
        decision, method = judged.decision, submission.call.method
        if judged.own_hold is not None:
            return self._settle_repeat(judged, method, judged.own_hold)
        if decision.action is Action.REJECT:
            raise self._reject(decision, method)
        if (chain_id := decision.request.chain_id) not in (None, self._screener.network.id):
            raise self._unsendable(decision, method, f"it is signed for chain {chain_id}")
        if decision.action is Action.HOLD:
            raise self._hold(submission, judged)
        return None if judged.slot.key else self._replace(judged)

    def _replace(self, judged: Judged) -> None:
        try:
            holds.replace_holds(self._store, judged.slot, judged.decision.request.hash)
        except StoreError as error:  # A cancellation must pass. Release checks the nonce anyway.
            log.warning("%s", error)

    def _unsendable(self, decision: Decision, method: str, why: str) -> Refusal:
        remark = f"It is not held, since the node would refuse it: {why}."
        self._record(decision, method, remark, action=Action.REJECT.value)
        return refusals.rejected(decision, remark)

    def _hold(self, submission: Submission, judged: Judged) -> Refusal:
        decision, method, screener = judged.decision, submission.call.method, self._screener
        entry = NewAuditEntry.of(decision, method, screener.model_ids())
        causes = [[f.id, f.evidence["address"]] for f in screener.stopping(decision)]
        columns = holds.screening_of(decision, causes) | {
            "raw": to_hex(submission.signed[0]) if submission.signed else "",
            "params": bytes(submission.call.params).decode(),
            "expires": entry.time + 60 * screener.policy.hold_minutes,
        }
        try:
            room = self._room(submission, decision)
            hold = holds.add_hold(self._store, judged.slot, columns, entry, room)
        except Unsendable as error:
            return self._unsendable(decision, method, str(error))
        except HoldError as error:
            return self._reject(decision, method, f"It needs review, but {error}.")
        except StoreError as error:
            log.error("A transaction could not be held: %s", error)
            self._record(decision, method, "it could not be stored", action=Action.RETRY)
            return refusals.not_stored(decision)
        return refusals.of_hold(decision, hold, judged.slot.nonce)

    def _room(self, submission: Submission, decision: Decision) -> Room:
        deadline = time.monotonic() + self._screener.policy.lookup_seconds
        with suppress(NodeError):
            if (tx := decision.request.transaction) is not None:
                affordable = self._outlet.affordable_holds(tx, deadline)
                return Room(min(affordable, holds.MOST_PER_SENDER), holds.MOST_IN_ALL)
            self._outlet.check_operation(msgspec.json.decode(submission.call.params), deadline)
        return Room(holds.MOST_PER_SENDER, holds.MOST_IN_ALL // _UNVERIFIED_SHARE)

    def _settle_repeat(self, judged: Judged, method: str, hold: HoldSummary) -> None:
        """A transaction that was held has been sent again."""
        decision, state = judged.decision, HoldState(hold.state)
        store = self._store
        this = tables.holds.c.hash == hold.hash
        try:
            if state is HoldState.HELD and decision.action is Action.REJECT:
                holds.move_holds(store, this, state, HoldState.REJECTED, note=decision.reasons)
                raise self._reject(decision, method)
            if self._now_passes(decision, hold):
                note = "its sender sent it again, and it now passes"
                if holds.move_holds(store, this, state, HoldState.SENDING, note=note):
                    return
                hold = hold._replace(state=holds.find_hold(store, hold.hash).state)
        except StoreError as error:
            log.error("%s", error)
        if hold.state == HoldState.HELD and hold.expires <= time.time():
            hold = hold._replace(state=HoldState.EXPIRED)
        self._record(decision, method, f"its state is {hold.state}", action="repeated")
        if hold.state == HoldState.RELEASED and method != SYNCHRONOUS:
            raise AlreadySent(hold.hash)
        raise refusals.of_hold(decision, hold, judged.slot.nonce)

    def _now_passes(self, decision: Decision, hold: HoldSummary) -> bool:
        # A look-up that fails this time must not be what lets it through.
        if decision.action.stops or (decision.unchecked and not self._screener.policy.watch_only):
            return False
        if hold.state == HoldState.REJECTED:  # Only a person can undo what a person decided.
            causes = held_for(holds.find_hold(self._store, hold.hash))
            allowed = [self._screener.lists.is_allowed(address) for _, address in causes]
            return bool(allowed) and all(allowed) and not decision.advised.stops
        return hold.state in (HoldState.HELD, HoldState.EXPIRED)

    def _conclude(self, judged: Judged, answer: Answer) -> None:
        if (own := judged.own_hold) is None:
            if judged.slot.key and not answer.error:
                self._replace(judged)
            return
        this = tables.holds.c.hash == own.hash
        with suppress(StoreError, NodeError):  # The sweep then finds out.
            if not answer.error:
                holds.move_holds(self._store, this, HoldState.SENDING, HoldState.RELEASED)
            elif not self._outlet.has(holds.find_hold(self._store, own.hash)):
                note = "its sender sent it again, and the node did not take it"
                holds.move_holds(
                    self._store, this, HoldState.SENDING, HoldState(own.state), note=note
                )
