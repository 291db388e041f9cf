"""Pruning. Age counts from when a row was stored, so backfilled blocks are kept as long as any."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from chainsieve.service.store import tables
from chainsieve.service.store.database import Store
from chainsieve.service.store.holds import HoldState

_DAY = 86_400
_BATCH = 2000  # Rows in one transaction, so that a hold never waits long for its turn to write.
_PRUNED_UNTIL = "retention.pruned_until"


@dataclass(frozen=True, slots=True)
class Retention:
    history_days: float = 14
    """Transfers, account scores and senders' habits."""
    record_days: float = 365
    """Payees, contracts, alerts, finished holds and the audit log."""


def _is_unlabelled(address: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    return ~sa.exists().where(tables.labels.c.address == address)


def prune(store: Store, retention: Retention, seconds: float = 20) -> None:
    """Delete what is too old, for about this long at most. Labelled accounts keep their history."""
    now, deadline = time.time(), time.monotonic() + seconds
    history_start = now - retention.history_days * _DAY
    record_start = now - max(retention.record_days, retention.history_days) * _DAY
    _prune_blocks(store, history_start, deadline)
    fetched = tables.fetched_histories.c
    forgotten = sa.select(fetched.address).where(fetched.stored < history_start)
    old: list[tuple[sa.Table, sa.ColumnElement[bool]]] = [
        (tables.sent, tables.sent.c.sender.in_(forgotten) & tables.sent.c.premium.is_(None))
    ]
    old += [
        (table, (table.c.stored < history_start) & _is_unlabelled(table.c.address))
        for table in (tables.accounts, tables.fetched_histories)
    ]
    old += [
        (t, t.c.stored < record_start) for t in (tables.payees, tables.contracts, tables.blocks)
    ]
    old += [(t, t.c.time < record_start) for t in (tables.alerts, tables.decisions)]
    finished = tables.holds.c.state.not_in([HoldState.HELD.value, HoldState.SENDING.value])
    old += [(tables.holds, finished & (tables.holds.c.decided < record_start))]
    old += [(tables.activity, tables.activity.c.hour < record_start - 3600)]
    for table, too_old in old:
        key = table.primary_key.columns
        batch = table.delete().where(
            sa.tuple_(*key).in_(sa.select(*key).where(too_old).limit(_BATCH).correlate(None))
        )
        while time.monotonic() < deadline:
            with store.writing() as connection:
                if connection.execute(batch).rowcount < _BATCH:
                    break


def _prune_blocks(store: Store, before: float, deadline: float) -> None:
    blocks, transfers = tables.blocks, tables.transfers
    unlabelled = _is_unlabelled(transfers.c.sender) & _is_unlabelled(transfers.c.recipient)
    while time.monotonic() < deadline:
        with store.writing() as connection:
            waiting = blocks.c.stored > (store.get(_PRUNED_UNTIL, connection) or 0)
            stored = connection.scalar(sa.select(sa.func.min(blocks.c.stored)).where(waiting))
            if stored is None or stored >= before:
                return
            numbers = sa.select(blocks.c.number).filter_by(stored=stored)
            connection.execute(transfers.delete().where(transfers.c.block.in_(numbers), unlabelled))
            connection.execute(tables.sent.delete().where(tables.sent.c.block.in_(numbers)))
            store.put(connection, _PRUNED_UNTIL, stored)
