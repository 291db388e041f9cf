"""Held transactions. Each changes its state through one conditional UPDATE."""

import time
from collections.abc import Iterable
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

import sqlalchemy as sa

from chainsieve.errors import ChainsieveError
from chainsieve.screening.decision import Decision
from chainsieve.service.store.audit import GUARD, NewAuditEntry, log_entries, write_entries
from chainsieve.service.store.database import Store
from chainsieve.service.store.tables import holds

MOST_PER_SENDER = 64
MOST_IN_ALL = 10_000


class HoldState(StrEnum):
    HELD = "held"
    SENDING = "sending"
    """Claimed for release. Whether the node has it is not known yet."""
    RELEASED = "released"
    FAILED = "failed"
    """The node refused it. It is not tried again."""
    REJECTED = "rejected"
    EXPIRED = "expired"
    REPLACED = "replaced"
    """Its nonce went to another transaction."""


class HoldError(ChainsieveError):
    """The hold does not exist, or is in no state for that step."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason
        """For programs to act on."""


class Slot(NamedTuple):
    """A place in a sender's sequence, which only one transaction can take."""

    sender: str
    nonce: int
    key: str = ""
    """User operations have a sequence for each entry point and nonce key."""


class Room(NamedTuple):
    """How many holds may be waiting, this one included."""

    own: int
    in_all: int


class HoldSummary(NamedTuple):
    hash: str
    state: str
    expires: float


def holds_at(store: Store, slot: Slot) -> list[HoldSummary]:
    sql = "SELECT hash, state, expires FROM holds WHERE sender = ? AND nonce = ? AND nonce_key = ?"
    return [HoldSummary(*row) for row in store.look_up(sql, *slot)]


def held_before(store: Store, senders: Iterable[str]) -> dict[str, list[str]]:
    """For each waiting hold of these senders, the holds that must go first, in order."""
    sql = """SELECT sender, nonce_key, nonce, hash FROM wanted CROSS JOIN holds
        WHERE sender = a AND state || '' = 'held'"""
    before: dict[str, list[str]] = {}
    for _, sequence in groupby(sorted(store.look_up_each(sql, zip(senders))), lambda row: row[:2]):
        rows = list(sequence)
        before |= {row[3]: [other[3] for other in rows if other[2] < row[2]] for row in rows}
    return before


def slot_of(hold: sa.Row[Any]) -> Slot:
    return Slot(hold.sender, hold.nonce, hold.nonce_key)


def find_hold(store: Store, hash_: str) -> sa.Row[Any]:
    with store.reading() as connection:
        row = connection.execute(holds.select().filter_by(hash=hash_)).first()
    if row is None:
        raise HoldError(f"no transaction {hash_[:66]} was held", "not-held")
    return row


def screening_of(
    decision: Decision, held_for: list[list[str]], new_rules: Iterable[str] = ()
) -> dict[str, Any]:
    """The columns that say what a hold's latest screening found.

    `held_for` has the rule and the address of each finding that stopped it in the first place.
    """
    return {
        "summary": decision.summary,
        "verdict": decision.verdict.value,
        "findings": decision.findings,
        "changes": decision.changes,
        "screening": {
            "time": time.time(),
            "policy": decision.policy,
            "held_for": held_for,
            "new_rules": sorted(set(new_rules)),
            "counterparties": decision.counterparties,
            "revert": decision.revert,
            "unchecked": decision.unchecked,
            "absent": decision.absent,
        },
    }


def add_hold(
    store: Store, slot: Slot, columns: dict[str, Any], entry: NewAuditEntry, room: Room
) -> HoldSummary:
    """Put the hold, its alerts and its audit entry on disk. A repeat returns the first hold."""
    row = {"hash": entry.hash, "method": entry.method, "created": entry.time, **columns}
    row |= {"sender": slot.sender, "nonce": slot.nonce, "nonce_key": slot.key}
    entries = []
    with store.writing() as connection:
        store.lock(connection, int(slot.sender[-15:], 16))
        insert = store.insert(holds).on_conflict_do_nothing().returning(holds.c.id)
        if connection.scalar(insert, row | {"state": HoldState.HELD.value}) is not None:
            # Only a bundler can tell who signed a user operation, so a stranger's replaces nothing.
            entries = [entry, *([] if slot.key else _replace(connection, slot, entry.hash))]
            _check_room(connection, slot.sender, room)
            write_entries(store, connection, entries)
        summary = sa.select(holds.c.hash, holds.c.state, holds.c.expires)
        hold = HoldSummary(*connection.execute(summary.filter_by(hash=entry.hash)).one())
    log_entries(entries)
    return hold


def _check_room(connection: sa.Connection, sender: str, room: Room) -> None:
    """Anyone can sign transactions that will be held, and must not fill the disk with them."""
    waiting = sa.select(sa.func.count(), sa.func.count().filter(holds.c.sender == sender))
    in_all, own = connection.execute(waiting.where(holds.c.state == HoldState.HELD.value)).one()
    if own > room.own:
        raise HoldError("too many of this sender's transactions are waiting for review", "full")
    if in_all > room.in_all:
        raise HoldError("too many transactions are waiting for review", "full")


def _replace(connection: sa.Connection, slot: Slot, by: str | None) -> list[NewAuditEntry]:
    others = sa.and_(
        holds.c.sender == slot.sender,
        holds.c.nonce == slot.nonce,
        holds.c.nonce_key == slot.key,
        holds.c.hash != by,
    )
    note = f"the sender submitted {by} with the same nonce"
    return _move(connection, others, HoldState.HELD, HoldState.REPLACED, GUARD, note)


def replace_holds(store: Store, slot: Slot, by: str | None) -> None:
    with store.writing() as connection:
        write_entries(store, connection, entries := _replace(connection, slot, by))
    log_entries(entries)


def update_held(store: Store, hash_: str, columns: dict[str, Any]) -> None:
    """Change a hold that is still waiting. One that is decided keeps what it was decided on."""
    with store.writing() as connection:
        waiting = holds.update().filter_by(hash=hash_, state=HoldState.HELD.value)
        connection.execute(waiting.values(columns))


def move_holds(
    store: Store,
    which: sa.ColumnElement[bool],
    before: HoldState,
    after: HoldState,
    actor: str = GUARD,
    note: str | None = None,
) -> bool:
    """Whether this call, and no rival in any process, made the change."""
    with store.writing() as connection:
        entries = _move(connection, which, before, after, actor, note)
        write_entries(store, connection, entries)
    log_entries(entries)
    return bool(entries)


def _move(
    connection: sa.Connection,
    which: sa.ColumnElement[bool],
    before: HoldState,
    after: HoldState,
    actor: str,
    note: str | None,
) -> list[NewAuditEntry]:
    now = time.time()
    changes: dict[str, object] = {"state": after.value, "decided": now}
    if after is HoldState.HELD:
        changes |= {"decided": None, "reviewer": None, "note": note}
    elif before is not HoldState.SENDING:  # The reviewer who released it stays on record.
        changes |= {"reviewer": actor, "note": note}
    elif note:
        changes["note"] = note
    update = holds.update().where(which, holds.c.state == before.value).values(changes)
    kept = ("hash", "sender", "reviewer", "verdict", "findings", "changes")
    entries = []
    for hold in connection.execute(update.returning(*holds.c[kept])):
        entry = NewAuditEntry(
            now, hold.hash, hold.sender, after.value, hold.reviewer or GUARD, note
        )
        if after in (HoldState.SENDING, HoldState.REJECTED):  # With what was decided on.
            entry = entry._replace(
                verdict=hold.verdict, findings=hold.findings, changes=hold.changes
            )
        entries.append(entry)
    return entries
