"""A reviewer's decisions on holds and alerts."""

import time
from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import Field

from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import ListKind
from chainsieve.errors import ChainsieveError
from chainsieve.findings import Finding, Verdict
from chainsieve.service.refusals import ConflictError, NotFoundError
from chainsieve.service.review.addresses import ReviewersLists
from chainsieve.service.review.holds import Review
from chainsieve.service.store import holds
from chainsieve.service.store.audit import NewAuditEntry, write_entries
from chainsieve.service.store.database import Store
from chainsieve.service.store.holds import HoldState
from chainsieve.service.store.queries import find_hold
from chainsieve.service.store.records import Alert, Hold, Judgement
from chainsieve.service.store.tables import alerts

Seen = Literal["open", "confirmed", "overturned"]

_OUTCOMES = {
    HoldState.RELEASED: "Released",
    HoldState.REJECTED: "Rejected",
    HoldState.SENDING: "Sent, but the node has yet to confirm it",
    HoldState.FAILED: "The node refused it",
}


class HoldDetail(Hold):
    """A hold, with what now stands in the way of its release."""

    blocked: list[Finding] = Field(description="Its parties that are on a block list now.")
    waits_on: list[str] = Field(description="The sender's holds with earlier nonces, in order.")
    new_rules: list[str] = Field(
        description="Rules that fired after it was held. A release needs them in `despite`."
    )


class Decided(Hold):
    outcome: str = Field(description="What happened, in words for the reviewer.")
    listed: list[str] = Field(description="The addresses that were allow-listed or blocked.")


def hold_detail(store: Store, lists: AddressLists, hash_: str) -> HoldDetail:
    return hold_details(store, lists, [find_hold(store, hash_)])[0]


def hold_details(store: Store, lists: AddressLists, shown: Sequence[Hold]) -> list[HoldDetail]:
    earlier = holds.held_before(store, {h.sender for h in shown if h.state is HoldState.HELD})
    details = []
    for hold in shown:
        parties, new_rules = [], []
        if hold.state is HoldState.HELD:
            screening = hold.screening or {}
            flagged = (f.evidence["address"] for f in hold.findings if f.severity is Verdict.HIGH)
            parties = [*screening.get("counterparties", ()), *flagged]
            new_rules = screening.get("new_rules", [])
        hits = (lists.finding(party) for party in dict.fromkeys(parties) if lists.is_blocked(party))
        obstacles: dict[str, Any] = {"blocked": [*hits], "waits_on": earlier.get(hold.hash, [])}
        details.append(HoldDetail(**dict(hold), **obstacles, new_rules=new_rules))
    return details


class Decisions:
    def __init__(self, store: Store, review: Review, lists: ReviewersLists) -> None:
        self._store, self._review, self._lists = store, review, lists

    def release(
        self,
        hash_: str,
        reviewer: str,
        note: str = "",
        allow: Sequence[str] = (),
        despite: Sequence[str] = (),
    ) -> Decided:
        """Send it, and only once the node has it, allow-list these addresses."""
        find_hold(self._store, hash_)
        state = self._review.release(hash_, reviewer, note or None, despite)
        if state is not HoldState.RELEASED:
            remarks = ["Nothing was allow-listed."] if allow else []
            return self._decided(hash_, [], remarks)
        self._review_alerts_of(hash_, Judgement.OVERTURNED, reviewer, note)
        return self._decided(hash_, *self._list(allow, ListKind.ALLOW, reviewer, note))

    def reject(
        self, hash_: str, reviewer: str, note: str = "", block: Sequence[str] = ()
    ) -> Decided:
        find_hold(self._store, hash_)
        self._review.reject(hash_, reviewer, note or None)
        self._review_alerts_of(hash_, Judgement.CONFIRMED, reviewer, note)
        return self._decided(hash_, *self._list(block, ListKind.BLOCK, reviewer, note))

    def _list(
        self, addresses: Sequence[str], kind: ListKind, reviewer: str, note: str
    ) -> tuple[list[str], list[str]]:
        """The hold is decided by now, so a failure here is a remark and no error."""
        listed, remarks = [], []
        for address in dict.fromkeys(addresses):
            try:
                self._lists.add(address, kind, reviewer, note, lift_block=False)
            except (ChainsieveError, OSError) as error:
                remarks.append(f"Not {kind}-listed: {error}.")
            else:
                listed.append(address)
                remarks.append(f"{kind.capitalize()}-listed {address}.")
        return listed, remarks

    def _decided(self, hash_: str, listed: list[str], remarks: list[str]) -> Decided:
        hold = find_hold(self._store, hash_)
        why = [f"({hold.note})"] if hold.state is HoldState.FAILED else []
        told = [f"{_OUTCOMES.get(hold.state, hold.state)}: {hold.summary}.", *why, *remarks]
        return Decided(**dict(hold), outcome=" ".join(told), listed=listed)

    def _review_alerts_of(self, hash_: str, judgement: Judgement, reviewer: str, note: str) -> None:
        """The hold's own audit entry stands for these reviews."""
        unreviewed = (alerts.c.hash == hash_) & alerts.c.review.is_(None)
        with self._store.writing() as connection:
            connection.execute(_reviewing(judgement, reviewer, note).where(unreviewed))


def _reviewing(judgement: Judgement, reviewer: str, note: str) -> sa.Update:
    return alerts.update().values(
        review=judgement.value, reviewer=reviewer, note=note or None, reviewed=time.time()
    )


def review_alert(
    store: Store, id_: int, judgement: Judgement, reviewer: str, note: str, seen: Seen | None = None
) -> Alert:
    """`seen` is the review that the reviewer had before them. An earlier one stays in the log."""
    with store.writing() as connection:
        row = connection.execute(alerts.select().filter_by(id=id_).with_for_update()).first()
        if row is None:
            raise NotFoundError(f"there is no alert {id_}")
        if (row.review, row.reviewer, row.note) == (judgement, reviewer, note or None):
            return Alert.model_validate(row)  # The same form, sent twice.
        if seen not in (None, row.review or "open"):
            now = f"was {row.review} by {row.reviewer}" if row.review else "is open"
            raise ConflictError(f"alert {id_} {now}")
        evidence = {**row.evidence, "alert": id_}
        if row.review:
            evidence["replaces"] = {"review": row.review, "by": row.reviewer, "note": row.note}
        finding = Finding(row.rule, Verdict(row.severity), row.sentence, evidence, row.source)
        subject, action = row.hash or row.address, f"alert-{judgement}"
        entry = NewAuditEntry(
            time.time(), subject, None, action, reviewer, note or None, findings=[finding]
        )
        write_entries(store, connection, [entry])
        update = _reviewing(judgement, reviewer, note).filter_by(id=id_).returning(alerts)
        return Alert.model_validate(connection.execute(update).one())
