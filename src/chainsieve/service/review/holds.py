"""What can happen to a held transaction: release, rejection, expiry."""

import time
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa

from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import decode_transaction
from chainsieve.errors import ServiceError
from chainsieve.screening.decision import Decision
from chainsieve.screening.rule import Action
from chainsieve.service.guard.methods import USER_OPERATION
from chainsieve.service.guard.user_operations import read_operation
from chainsieve.service.review.outlet import Outlet, blames_transaction
from chainsieve.service.screener import LiveScreener
from chainsieve.service.store.audit import GUARD
from chainsieve.service.store.database import Store, StoreError
from chainsieve.service.store.holds import (
    HoldError,
    HoldState,
    find_hold,
    held_before,
    move_holds,
    screening_of,
    slot_of,
    update_held,
)
from chainsieve.service.store.tables import holds
from chainsieve.sources.node import NodeError, RpcError, Unavailable, Unsupported

_NONCE_USED = "its nonce is used"


def held_for(hold: sa.Row[Any]) -> list[list[str]]:
    """The rule and the address of each finding that stopped it in the first place."""
    if hold.screening:
        return list(hold.screening["held_for"])
    return [[finding["id"], finding["evidence"]["address"]] for finding in hold.findings]


class Review:
    """Safe to use from any number of processes on one store. Its methods block."""

    def __init__(
        self, store: Store, outlet: Outlet | None, screener: LiveScreener, node_seconds: float
    ) -> None:
        self._store, self._outlet, self._screener = store, outlet, screener
        self._seconds_to_send = 2 * node_seconds + 5  # By then, whoever claimed it is done.

    def release(
        self, hash_: str, reviewer: str, note: str | None = None, despite: Collection[str] = ()
    ) -> HoldState:
        """Screen the transaction again, and send it. Returns `released`, `failed` or `sending`.

        `despite` names rules whose findings are newer than the hold, and that the reviewer has
        seen. Raises `HoldError` if it must not go now, and `ServiceError` if a look-up or the node
        fails. Neither ends the hold, unless its nonce is used.
        """
        hold = find_hold(self._store, hash_)
        if hold.state != HoldState.HELD or hold.expires <= time.time():
            raise self._too_late(hash_)
        if self._outlet is None:
            raise HoldError("there is no node to send it to: start with --node", "no-node")
        decision = self._screen_again(hold, despite)
        self._check_turn(self._outlet, hold, decision)
        # The claim is on disk before anything is sent, so that nobody can reject what is leaving.
        in_time = (holds.c.hash == hash_) & (holds.c.expires > time.time())
        if not move_holds(self._store, in_time, HoldState.HELD, HoldState.SENDING, reviewer, note):
            raise self._too_late(hash_)
        outcome, why = self._send(self._outlet, hold)
        if outcome is not HoldState.SENDING:
            with suppress(StoreError):  # `sweep` then finds out.
                self._move(hash_, HoldState.SENDING, outcome, note=why)
        if outcome is HoldState.HELD:
            raise ServiceError(f"{why}. It is still held: try again")
        if outcome is HoldState.RELEASED:
            self._screener.learn(decision)
        return outcome

    def reject(self, hash_: str, reviewer: str, note: str | None = None) -> None:
        """Do not send the transaction. Raises `HoldError` if it is no longer held."""
        if not self._move(hash_, HoldState.HELD, HoldState.REJECTED, reviewer, note):
            raise self._too_late(hash_)

    def _screen_again(self, hold: sa.Row[Any], despite: Collection[str]) -> Decision:
        """Lists, code and balances may all have changed while it waited."""
        screener, known = self._screener, held_for(hold)
        screener.refresh_lists()
        if hold.method == USER_OPERATION:
            decision = screener.screen(read_operation(hold.params, screener.network.id)[0])
        else:
            decision = screener.screen(Request.of(decode_transaction(hold.raw)))
        if screener.must_wait(decision) and decision.advised is not Action.REJECT:
            missing = "; ".join(decision.unchecked)
            raise ServiceError(f"it is still held, since this could not be checked: {missing}")
        stopping = screener.stopping(decision)
        new = [f for f in stopping if [f.id, f.evidence["address"]] not in known]
        if new or decision.advised is Action.REJECT:
            update_held(self._store, hold.hash, screening_of(decision, known, (f.id for f in new)))
        if decision.advised is Action.REJECT:
            raise HoldError(f"it cannot be released: {stopping[0].sentence}", "blocked")
        for finding in (finding for finding in new if finding.id not in despite):
            message = f"it was not released, since {finding.id} is new: {finding.sentence}"
            raise HoldError(message, "new-finding")
        return decision

    def _check_turn(self, outlet: Outlet, hold: sa.Row[Any], decision: Decision) -> None:
        """A transaction that cannot be mined now would lie in the pool, and leave unannounced."""
        [expected] = outlet.next_nonces([slot_of(hold)], "pending")
        earlier = held_before(self._store, [hold.sender]).get(hold.hash)
        if expected is not None and expected > hold.nonce:
            self._end_used(outlet, hold)
            raise self._too_late(hold.hash)
        if bool(earlier) if expected is None else expected < hold.nonce:
            first = f"release {earlier[0]} first" if earlier else "the sender must use that first"
            awaited = "an earlier nonce" if expected is None else f"nonce {expected}"
            message = f"it has nonce {hold.nonce} and waits on {awaited}: {first}"
            raise HoldError(f"{message}. It is still held", "waits-on-nonce")
        tx = decision.request.transaction
        if tx is not None and (tx.max_fee or 0) < outlet.base_fee():
            message = "it offers less than the base fee, so it would be mined at some later time"
            raise HoldError(f"{message}. It is still held", "fee-too-low")

    @staticmethod
    def _send(outlet: Outlet, hold: sa.Row[Any]) -> tuple[HoldState, str | None]:
        try:
            outlet.send(hold)
        except Unsupported as error:
            return HoldState.HELD, str(error)
        except RpcError as refusal:
            with suppress(NodeError):
                if outlet.has(hold):  # It got there by another road a moment ago.
                    return HoldState.RELEASED, None
            return HoldState.FAILED if blames_transaction(refusal) else HoldState.HELD, str(refusal)
        except NodeError as error:
            if isinstance(error, Unavailable) and not error.may_have_arrived:
                return HoldState.HELD, str(error)
            with suppress(NodeError):
                if outlet.has(hold):
                    return HoldState.RELEASED, None
                # A call that was never answered may yet arrive, and a private one cannot be seen.
                if error.code not in (None, HTTPStatus.GATEWAY_TIMEOUT) and _is_public(hold):
                    return HoldState.HELD, str(error)
            return HoldState.SENDING, None
        return HoldState.RELEASED, None

    def sweep(self) -> None:
        """End the holds that have expired or lost their nonce, and settle unfinished releases."""
        now = time.time()
        names = "hash", "sender", "nonce", "nonce_key", "method", "expires", "decided"
        with self._store.reading() as connection:
            held, sending = (
                connection.execute(sa.select(*holds.c[names]).filter_by(state=state.value)).all()
                for state in (HoldState.HELD, HoldState.SENDING)
            )
        if any(hold.expires <= now for hold in held):
            move_holds(self._store, holds.c.expires <= now, HoldState.HELD, HoldState.EXPIRED)
        if (outlet := self._outlet) is None:
            return
        for hold in sending:
            if _is_known(outlet, hold):
                self._move(hold.hash, HoldState.SENDING, HoldState.RELEASED)
            elif hold.decided < now - self._seconds_to_send:
                note = "the node does not have it, so it is held again"
                if not _is_public(hold):
                    note = "it is held again, but a private relay may have it"
                claim = (holds.c.hash == hold.hash) & (holds.c.decided == hold.decided)
                move_holds(self._store, claim, HoldState.SENDING, HoldState.HELD, note=note)
        sequences = list({slot_of(hold)._replace(nonce=0) for hold in held})
        expected = dict(zip(sequences, outlet.next_nonces(sequences, "latest"), strict=True))
        for hold in held:
            if (expected[slot_of(hold)._replace(nonce=0)] or 0) > hold.nonce:
                self._end_used(outlet, hold)

    def _end_used(self, outlet: Outlet, hold: sa.Row[Any]) -> None:
        if _is_known(outlet, hold):
            note = "the node already has it"
            self._move(hold.hash, HoldState.HELD, HoldState.RELEASED, note=note)
        else:
            self._move(hold.hash, HoldState.HELD, HoldState.REPLACED, note=_NONCE_USED)

    def _move(
        self,
        hash_: str,
        before: HoldState,
        after: HoldState,
        actor: str = GUARD,
        note: str | None = None,
    ) -> bool:
        return move_holds(self._store, holds.c.hash == hash_, before, after, actor, note)

    def _too_late(self, hash_: str) -> HoldError:
        hold = find_hold(self._store, hash_)
        if hold.state == HoldState.HELD:
            if hold.expires > time.time():
                return HoldError(f"another release of {hash_} has just failed: try again", "busy")
            return HoldError(f"{hash_} is no longer held: its state is expired", "decided")
        when = datetime.fromtimestamp(hold.decided, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        message = f"{hash_} is no longer held: its state is {hold.state}, by {hold.reviewer}"
        return HoldError(f"{message} at {when}{f' ({hold.note})' if hold.note else ''}", "decided")


def _is_public(hold: sa.Row[Any]) -> bool:
    return "Private" not in hold.method


def _is_known(outlet: Outlet, hold: sa.Row[Any]) -> bool:
    try:
        return outlet.has(hold)
    except RpcError:  # One hold that cannot be asked about must not stop the others' sweep.
        return False
