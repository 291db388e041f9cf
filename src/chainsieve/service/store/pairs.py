"""What addresses have been to one another: payees, planted addresses and drainers."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from chainsieve.chain.lookalikes import tail
from chainsieve.screening.facts import Lessons
from chainsieve.service.store import tables
from chainsieve.service.store.columns import packed
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.facts import Drain, Planted

BUSY_NONCE = 10_000
"""A payer that has signed so many transactions is an exchange or a bot."""

TABLES = tables.payees, tables.planted, tables.drainers


def _save(
    store: Store,
    connection: sa.Connection,
    table: sa.Table,
    meetings: Iterable[tuple[tuple[Any, ...], int, str | None]],
    block: int,
) -> None:
    """Each is a row's first columns, a time and a hash. The earliest meeting is kept."""
    name, now = table.name, int(time.time())
    earliest = [
        f"{c} = CASE WHEN excluded.time < {name}.time THEN excluded.{c} ELSE {name}.{c} END"
        for c in ("time", "hash", "block")
    ]
    columns = table.c.keys()
    sql = f"""INSERT INTO {name} ({", ".join(columns)}) VALUES ({", ".join("?" * len(columns))})
        ON CONFLICT ({", ".join(column.name for column in table.primary_key)})
        DO UPDATE SET {", ".join(earliest)}, stored = excluded.stored"""
    rows = [(*first, when, hash_ and packed(hash_), block, now) for first, when, hash_ in meetings]
    store.execute_many(connection, sql, rows)


def save_payees(store: Store, connection: sa.Connection, lessons: Lessons, block: int) -> None:
    busy = {sent.sender for sent in lessons.sent if sent.nonce >= BUSY_NONCE}
    meetings = (
        (
            (packed(payer), tail(paid.address), packed(paid.address), payer in busy),
            paid.time,
            paid.hash,
        )
        for payer, paid in lessons.payees
    )
    _save(store, connection, tables.payees, meetings, block)


def save_planted(
    store: Store, connection: sa.Connection, planted: Sequence[Planted], block: int
) -> None:
    meetings = (
        ((packed(p.victim), tail(p.address), packed(p.address)), p.time, p.hash) for p in planted
    )
    _save(store, connection, tables.planted, meetings, block)


def save_drains(
    store: Store, connection: sa.Connection, drains: Sequence[Drain], block: int
) -> None:
    meetings = (((packed(d.spender), packed(d.victim)), d.time, d.hash) for d in drains)
    _save(store, connection, tables.drainers, meetings, block)


def forget_since(connection: sa.Connection, addresses: Sequence[str], block: int) -> None:
    """Undo what these payers, victims and spenders first did in this block or later."""
    for table in TABLES:
        for some in chunks(addresses):
            connection.execute(table.delete().where(table.c[0].in_(some), table.c.block >= block))
