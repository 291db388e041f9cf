"""Pruning. Age counts from when a row was stored, so backfilled blocks are kept as long as any."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from chainsieve.findings import Verdict
from chainsieve.service.store import accounts, tables, transfers
from chainsieve.service.store.accounts import BLOCKS_LOCK
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import forget_fetched
from chainsieve.service.store.holds import HoldState

Condition = sa.ColumnElement[bool]

_DAY = 86_400
_BATCH = 2000  # Rows in one transaction, so that a hold never waits long for its turn to write.
_SWEPT_ROWS, _SWEEPS = 10_000, 30  # Once a minute, that goes round 400 million rows in a day.
_HISTORIES_UNTIL, _RECORDS_UNTIL = "retention.pruned_until", "retention.records_until"
_IS_SUSPECT = (tables.accounts.c.verdict == Verdict.HIGH.value) | (tables.accounts.c.hops == 0)


@dataclass(frozen=True, slots=True)
class Retention:
    history_days: float = 14
    """Transfers, account scores, planted addresses and busy payers' payees."""
    record_days: float = 365
    """The histories of `high` and listed accounts, payees, drainers, contracts, alerts, finished
    holds and the audit log."""


def prune(store: Store, retention: Retention, seconds: float = 20) -> None:
    """Delete what is too old, for about this long at most. Labelled accounts keep their history."""
    now, deadline = time.time(), time.monotonic() + seconds
    history_start = now - retention.history_days * _DAY
    record_start = now - max(retention.record_days, retention.history_days) * _DAY
    addresses = [address for (address,) in store.look_up("SELECT address FROM labels")]
    labelled = {found.id for found in accounts.find_accounts(store, addresses).values()}
    for position, before, spared in (
        (_HISTORIES_UNTIL, history_start, _IS_SUSPECT),
        (_RECORDS_UNTIL, record_start, sa.false()),
    ):
        while time.monotonic() < deadline:
            if not _prune_block(store, position, before, spared, labelled):
                break
    _prune_fetched(store, history_start, record_start)
    payees = tables.payees.c
    too_old = (payees.stored < record_start) | (payees.busy & (payees.stored < history_start))
    _sweep(store, tables.payees, too_old)
    _sweep(store, tables.planted, tables.planted.c.stored < history_start)
    _sweep(store, tables.drainers, tables.drainers.c.stored < record_start)
    finished = tables.holds.c.state.not_in([HoldState.HELD.value, HoldState.SENDING.value])
    for table, old in (
        (tables.blocks, tables.blocks.c.stored <= (store.get(_RECORDS_UNTIL) or 0)),
        (tables.gaps, tables.gaps.c.found < history_start),
        (tables.contracts, tables.contracts.c.stored < record_start),
        (tables.alerts, tables.alerts.c.time < record_start),
        (tables.decisions, tables.decisions.c.time < record_start),
        (tables.holds, finished & (tables.holds.c.decided < record_start)),
        (tables.activity, tables.activity.c.hour < record_start - 3600),
    ):
        _delete(store, table, old, deadline)


def _delete(store: Store, table: sa.Table, old: Condition, deadline: float) -> None:
    key = table.primary_key.columns
    some = sa.select(*key).where(old).limit(_BATCH).correlate(None)
    while time.monotonic() < deadline:
        with store.tidying() as connection:
            if (
                connection.execute(table.delete().where(sa.tuple_(*key).in_(some))).rowcount
                < _BATCH
            ):
                return


def _prune_block(
    store: Store, position: str, before: float, spared: Condition, labelled: Collection[int | None]
) -> bool:
    """Remove the next old block's transactions, but for any with a spared or labelled party."""
    blocks, rows, known = tables.blocks.c, tables.transfers.c, tables.accounts.c
    with store.tidying() as connection:
        store.lock(connection, BLOCKS_LOCK)
        waiting = blocks.stored > (store.get(position, connection) or 0)
        stored = connection.scalar(sa.select(sa.func.min(blocks.stored)).where(waiting))
        if stored is None or stored >= before:
            return False
        for number in connection.scalars(sa.select(blocks.number).filter_by(stored=stored)).all():
            in_block, first, kept = transfers.block_ids(number), rows.id - rows.part, set()
            for side in rows.sender, rows.recipient:
                parties = sa.select(first, side, spared).where(in_block, known.id == side)
                found = connection.execute(parties.select_from(tables.transfers, tables.accounts))
                kept |= {id_ for id_, party, is_spared in found if is_spared or party in labelled}
            counts = transfers.remove_transfers(connection, in_block & first.not_in(kept))
            accounts.shorten(store, connection, counts)
        store.put(connection, position, stored)
    return True


def _prune_fetched(store: Store, history_start: float, record_start: float) -> None:
    fetched = tables.fetched_histories.c
    unlabelled = ~sa.exists().where(tables.labels.c.address == fetched.address)
    old = sa.select(fetched.address, fetched.stored).where(
        fetched.stored < history_start, unlabelled
    )
    with store.tidying() as connection:
        store.lock(connection, BLOCKS_LOCK)
        stored = {row.address: row.stored for row in connection.execute(old)}
        known = accounts.find_accounts(store, stored, connection)
        suspects = {a for a, row in known.items() if row.verdict == Verdict.HIGH or row.hops == 0}
        gone = [a for a, when in stored.items() if when < record_start or a not in suspects]
        forget_fetched(store, connection, fetched.address.in_(gone[:_BATCH]))


def _sweep(store: Store, table: sa.Table, old: Condition) -> None:
    """Go on through a table that has no index of ages, from where the last sweep stopped."""
    key, position = table.c[0], f"retention.{table.name}"
    for _ in range(_SWEEPS):
        with store.tidying() as connection:
            ahead = key > (store.get(position, connection) or "0x")
            further = sa.select(key).where(ahead).order_by(key).offset(_SWEPT_ROWS).limit(1)
            end = connection.scalar(further)
            connection.execute(table.delete().where(ahead, old, key <= end if end else sa.true()))
            store.put(connection, position, end or "0x")
        if end is None:
            return
