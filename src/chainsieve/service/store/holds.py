"""Held transactions. Each leaves `held` through one conditional UPDATE, and never returns."""

import time
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from chainsieve.errors import ChainsieveError
from chainsieve.screening.screener import Decision
from chainsieve.service.store.audit import GUARD, Entry, write_entries
from chainsieve.service.store.database import Store
from chainsieve.service.store.tables import holds

MOST_PER_SENDER = 64
MOST_IN_ALL = 10_000


class HoldState(StrEnum):
    HELD = "held"
    SENDING = "sending"
    """Claimed for release. The node's answer is not recorded yet."""
    RELEASED = "released"
    FAILED = "failed"
    """The node refused it or never confirmed it. It is not tried again."""
    REJECTED = "rejected"
    EXPIRED = "expired"
    REPLACED = "replaced"
    """Its nonce went to another transaction."""


class HoldError(ChainsieveError):
    """The hold does not exist, or is in no state for that step."""


class HoldSummary(NamedTuple):
    hash: str
    state: str
    expires: float


def holds_at(store: Store, sender: str, nonce: int | None) -> list[HoldSummary]:
    sql = "SELECT hash, state, expires FROM holds WHERE sender = ? AND nonce = ?"
    return [HoldSummary(*row) for row in store.look_up(sql, sender, nonce)]


def find_hold(store: Store, hash_: str) -> sa.Row[Any]:
    with store.reading() as connection:
        row = connection.execute(holds.select().filter_by(hash=hash_)).first()
    if row is None:
        raise HoldError(f"no transaction {hash_[:66]} was held")
    return row


def add_hold(
    store: Store, decision: Decision, entry: Entry, raw: str, params: str, seconds: float
) -> HoldSummary:
    """Put the hold, its alerts and its audit entry on disk. A repeat returns the first hold."""
    tx, now = decision.transaction, time.time()
    row = {
        "hash": tx.hash,
        "sender": tx.sender,
        "nonce": tx.nonce,
        "raw": raw,
        "method": entry.method,
        "params": params,
        "summary": decision.summary,
        "verdict": entry.verdict,
        "findings": decision.findings,
        "state": HoldState.HELD.value,
        "created": now,
        "expires": now + seconds,
    }
    with store.writing() as connection:
        store.lock(connection, int(tx.sender[-15:], 16))
        insert = store.insert(holds).on_conflict_do_nothing().returning(holds.c.id)
        if connection.scalar(insert, row) is not None:
            replaced = _replace(connection, tx.sender, tx.nonce, tx.hash)
            _check_room(connection, tx.sender)
            write_entries(store, connection, [entry, *replaced])
        summary = sa.select(holds.c.hash, holds.c.state, holds.c.expires).filter_by(hash=tx.hash)
        return HoldSummary(*connection.execute(summary).one())


def _check_room(connection: sa.Connection, sender: str) -> None:
    """Anyone can sign transactions that will be held, and must not fill the disk with them."""
    waiting = sa.select(sa.func.count(), sa.func.count().filter(holds.c.sender == sender))
    in_all, own = connection.execute(waiting.where(holds.c.state == HoldState.HELD.value)).one()
    if own > MOST_PER_SENDER or in_all > MOST_IN_ALL:
        raise HoldError("too many transactions are waiting for review")


def _replace(
    connection: sa.Connection, sender: str, nonce: int | None, by: str | None
) -> list[Entry]:
    others = (holds.c.sender == sender) & (holds.c.nonce == nonce) & (holds.c.hash != by)
    note = f"the sender submitted {by} with the same nonce"
    return _move(connection, others, HoldState.HELD, HoldState.REPLACED, GUARD, note)


def replace_holds(store: Store, sender: str, nonce: int | None, by: str | None) -> None:
    with store.writing() as connection:
        write_entries(store, connection, _replace(connection, sender, nonce, by))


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
    return bool(entries)


def _move(
    connection: sa.Connection,
    which: sa.ColumnElement[bool],
    before: HoldState,
    after: HoldState,
    actor: str,
    note: str | None,
) -> list[Entry]:
    now = time.time()
    changes: dict[str, object] = {"state": after.value, "decided": now}
    if before is not HoldState.SENDING:  # The reviewer who released it stays on record.
        changes |= {"reviewer": actor, "note": note}
    elif note:
        changes["note"] = note
    update = holds.update().where(which, holds.c.state == before.value).values(changes)
    moved = connection.execute(update.returning(holds.c.hash, holds.c.sender, holds.c.reviewer))
    return [Entry(now, hash_, sender, after.value, by, note) for hash_, sender, by in moved]
