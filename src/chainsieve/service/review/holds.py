"""What can happen to a held transaction: release, rejection, expiry."""

import time
from contextlib import suppress
from typing import Any

import msgspec
import sqlalchemy as sa

from chainsieve.errors import ServiceError
from chainsieve.service.store.audit import GUARD
from chainsieve.service.store.database import Store, StoreError, chunks
from chainsieve.service.store.holds import HoldError, HoldState, find_hold, move_holds
from chainsieve.service.store.tables import holds
from chainsieve.sources.node import Node, RpcError, as_number

_SECONDS_TO_SEND = 120  # Well above the node's time-out, so that the claimant is surely done.


class Review:
    """Safe to use from any number of processes on one store. Its methods block."""

    def __init__(self, store: Store, node: Node | None) -> None:
        self._store, self._node = store, node

    def release(self, hash_: str, reviewer: str, note: str | None = None) -> HoldState:
        """Send the transaction, at most once ever. Returns `released`, `failed` or `sending`.

        Raises `HoldError` if it cannot be released any more, and `ServiceError` if the node
        cannot be asked beforehand, which leaves it held.
        """
        hold = self._waiting(hash_)
        if self._node is None:
            raise HoldError("there is no node to send it to: start the service with --node")
        if self._node.get_nonce(hold.sender, "pending") > hold.nonce:
            self._move(hash_, HoldState.HELD, HoldState.REPLACED, note="its nonce is used")
            raise HoldError(f"{hash_} cannot be released: its nonce is used")
        # The claim is on disk before anything is sent. A crash now loses the release, not the rule.
        in_time = (holds.c.hash == hash_) & (holds.c.expires > time.time())
        if not move_holds(self._store, in_time, HoldState.HELD, HoldState.SENDING, reviewer, note):
            raise self._too_late(find_hold(self._store, hash_))
        method, params = hold.method, msgspec.json.decode(hold.params)
        if method == "eth_sendRawTransactionSync":  # Nobody is waiting for the receipt now.
            method, params = "eth_sendRawTransaction", params[:1]
        outcome, why = HoldState.RELEASED, None
        try:
            self._node.request(method, *params)
        except RpcError as refusal:
            outcome, why = HoldState.FAILED, str(refusal)
        except ServiceError:
            return HoldState.SENDING  # It may have arrived. `sweep` finds out.
        with suppress(StoreError):  # Likewise.
            self._move(hash_, HoldState.SENDING, outcome, note=why)
        return outcome

    def reject(self, hash_: str, reviewer: str, note: str | None = None) -> None:
        """Never send the transaction. Raises `HoldError` if it is no longer held."""
        if not self._move(hash_, HoldState.HELD, HoldState.REJECTED, reviewer, note):
            raise self._too_late(find_hold(self._store, hash_))

    def sweep(self) -> None:
        """End the holds that have expired or lost their nonce, and settle unfinished releases."""
        now = time.time()
        columns = holds.c.hash, holds.c.sender, holds.c.nonce, holds.c.expires, holds.c.decided
        with self._store.reading() as connection:
            held, sending = (
                connection.execute(sa.select(*columns).filter_by(state=state.value)).all()
                for state in (HoldState.HELD, HoldState.SENDING)
            )
        if any(hold.expires <= now for hold in held):
            move_holds(self._store, holds.c.expires <= now, HoldState.HELD, HoldState.EXPIRED)
        if self._node is None:
            return
        senders = list({hold.sender for hold in held})
        counts = self._node.batch([("eth_getTransactionCount", [s, "latest"]) for s in senders])
        used = dict(zip(senders, map(as_number, counts), strict=True))
        for some in chunks([hold.hash for hold in held if used[hold.sender] > hold.nonce]):
            which = holds.c.hash.in_(some)
            move_holds(
                self._store, which, HoldState.HELD, HoldState.REPLACED, note="its nonce is used"
            )
        for hold in sending:
            if self._node.request("eth_getTransactionByHash", hold.hash):
                self._move(hold.hash, HoldState.SENDING, HoldState.RELEASED)
            elif hold.decided < now - _SECONDS_TO_SEND:
                note = "the node did not confirm that it arrived"
                self._move(hold.hash, HoldState.SENDING, HoldState.FAILED, note=note)

    def _move(
        self,
        hash_: str,
        before: HoldState,
        after: HoldState,
        actor: str = GUARD,
        note: str | None = None,
    ) -> bool:
        return move_holds(self._store, holds.c.hash == hash_, before, after, actor, note)

    def _waiting(self, hash_: str) -> sa.Row[Any]:
        hold = find_hold(self._store, hash_)
        if hold.state != HoldState.HELD:
            raise self._too_late(hold)
        return hold

    @staticmethod
    def _too_late(hold: sa.Row[Any]) -> HoldError:
        state = HoldState.EXPIRED if hold.state == HoldState.HELD else hold.state
        return HoldError(f"{hold.hash} is no longer held: its state is {state}")
