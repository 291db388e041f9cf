"""What addresses have been to one another: payees, planted addresses and drainers."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from chainsieve.chain.lookalikes import tail
from chainsieve.screening.activity import Activity
from chainsieve.service.store import tables
from chainsieve.service.store.columns import packed
from chainsieve.service.store.database import Store, chunks

_BUSY_NONCE = 10_000
"""A payer that has signed so many transactions is an exchange or a bot."""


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


def save_pairs(store: Store, connection: sa.Connection, activity: Activity, block: int) -> None:
    busy = {sent.sender for sent in activity.sent if sent.nonce >= _BUSY_NONCE}
    payees = [
        ((packed(payer), tail(payee), packed(payee), payer in busy), when, hash_)
        for payer, (payee, when, hash_) in activity.payees
    ]
    planted = [
        ((packed(victim), tail(address), packed(address)), when, hash_)
        for victim, address, when, hash_ in activity.planted
    ]
    drains = [
        ((packed(spender), packed(victim)), when, hash_)
        for spender, victim, when, hash_ in activity.drains
    ]
    _save(store, connection, tables.payees, payees, block)
    _save(store, connection, tables.planted, planted, block)
    _save(store, connection, tables.drainers, drains, block)


def owners(activity: Activity) -> set[str]:
    """The addresses under which its rows are filed."""
    payers = {payer for payer, _ in activity.payees}
    return payers | {p.victim for p in activity.planted} | {d.spender for d in activity.drains}


def forget_since(connection: sa.Connection, addresses: Sequence[str], block: int) -> None:
    """Undo what these payers, victims and spenders first did in this block or later."""
    for table in tables.payees, tables.planted, tables.drainers:
        for some in chunks(addresses):
            connection.execute(table.delete().where(table.c[0].in_(some), table.c.block >= block))
