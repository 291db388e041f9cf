"""Adding a block and taking it out again, each in one transaction."""

import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from chainsieve.accounts.features import MIN_EVENTS
from chainsieve.chain.blocks import Block
from chainsieve.chain.lookalikes import tail
from chainsieve.findings import Assessment
from chainsieve.screening.facts import Lessons
from chainsieve.screening.rule import Moment
from chainsieve.service.store import alerts, tables
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.facts import Drain, Planted
from chainsieve.service.store.histories import MOST_SCORED, UNSCORED, save_lessons
from chainsieve.sources.transfers import Transfer

POSITION = "watcher.position"
"""The `state` key of the last block that the watcher followed."""

BLOCKS_LOCK = 0x626C6F636B
_MARKET_BLOCKS = 25

# An account is scored again once it has grown by a tenth, so the work stays linear in its size.
_TOUCH = f"""
INSERT INTO accounts
    (address, signs, transfers, last_block, stored, stale, scored_transfers, complete)
VALUES (?, ?, ?, ?, ?, ?, 0, FALSE)
ON CONFLICT (address) DO UPDATE SET
    signs = accounts.signs OR excluded.signs,
    transfers = accounts.transfers + excluded.transfers,
    last_block = CASE WHEN accounts.last_block > excluded.last_block
        THEN accounts.last_block ELSE excluded.last_block END,
    stored = excluded.stored,
    stale = accounts.stale OR (
        accounts.scored_transfers <= {MOST_SCORED}
        AND (accounts.transfers + excluded.transfers >= {MIN_EVENTS}
            OR accounts.fetched IS NOT NULL)
        AND 10 * (accounts.transfers + excluded.transfers) >= 11 * accounts.scored_transfers)
"""


class NewContract(NamedTuple):
    assessment: Assessment
    creator: str
    hash: str | None
    by_factory: bool
    model: str


@dataclass(frozen=True, slots=True)
class Digest:
    """All that the watcher made of one block."""

    block: Block
    transfers: Sequence[Transfer]
    lessons: Lessons
    contracts: Sequence[NewContract]
    alerts: Sequence[alerts.Alert]
    planted: Sequence[Planted] = ()
    drains: Sequence[Drain] = ()


def block_hash(store: Store, number: int) -> str | None:
    rows = store.look_up("SELECT hash FROM blocks WHERE number = ?", number)
    return rows[0][0] if rows else None


def market_before(store: Store, number: int = 1 << 62) -> Moment:
    """The time and base fee of the last block before this one, and the recent gas price."""
    rows = store.look_up(
        "SELECT time, base_fee, usual_gas_price FROM blocks WHERE number < ? "
        f"ORDER BY number DESC LIMIT {_MARKET_BLOCKS}",
        number,
    )
    prices = [price for *_, price in rows if price is not None]
    if not prices:
        return Moment(0)
    return Moment(rows[0][0], int(rows[0][1] or 0), int(statistics.median_low(prices)))


def add_block(store: Store, digest: Digest, *, following: bool) -> bool:
    """Store it all or nothing. False if another watcher was first."""
    block, now = digest.block, time.time()
    price = block.usual_gas_price
    row = {
        "number": block.number,
        "hash": block.hash,
        "time": block.time,
        "transactions": len(block.transactions),
        "base_fee": None if block.base_fee is None else float(block.base_fee),
        "usual_gas_price": None if price is None else float(price),
        "traced": all(outcome.inner is not None for outcome in block.outcomes.values()),
        "stored": now,
    }
    with store.writing() as connection:
        store.lock(connection, BLOCKS_LOCK)
        if following:
            parent = sa.select(tables.blocks.c.hash).filter_by(number=block.number - 1)
            in_turn = store.get(POSITION, connection) == block.number - 1
            if not in_turn or connection.scalar(parent) not in (None, block.parent):
                return False
            store.put(connection, POSITION, block.number)
        insert = store.insert(tables.blocks).on_conflict_do_nothing()
        if connection.scalar(insert.returning(tables.blocks.c.number), row) is None:
            return False
        store.insert_rows(connection, tables.transfers, Transfer._fields, digest.transfers)
        _touch_accounts(store, connection, digest, now)
        save_lessons(store, connection, digest.lessons, block.number)
        for table, rows in (
            (tables.planted, [(p[0], tail(p[1]), *p[1:], block.number) for p in digest.planted]),
            (tables.drainers, [(*drain, block.number) for drain in digest.drains]),
        ):
            store.insert_rows(connection, table, table.c.keys(), rows, "ON CONFLICT DO NOTHING")
        _add_contracts(store, connection, digest, now)
        alerts.raise_alerts(store, connection, digest.alerts)
        alerts.include(store, connection, [tx.hash for tx in block.transactions], block.number)
        store.count(connection, {"blocks": 1, "transactions": len(block.transactions)})
    return True


def _appearances(parties: Sequence[Sequence[str | None]]) -> Counter[str]:
    return Counter(address for pair in parties for address in set(pair) if address)


def _touch_accounts(store: Store, connection: sa.Connection, digest: Digest, now: float) -> None:
    signers = {tx.sender for tx in digest.block.transactions}
    counts = _appearances([(transfer.sender, transfer.recipient) for transfer in digest.transfers])
    rows = [
        (address, address in signers, count, digest.block.number, now, count >= MIN_EVENTS)
        for address, count in sorted(counts.items())
    ]
    store.execute_many(connection, _TOUCH, rows)


def _add_contracts(store: Store, connection: sa.Connection, digest: Digest, now: float) -> None:
    table = tables.contracts
    for assessment, creator, hash_, by_factory, model in digest.contracts:
        connection.execute(table.delete().filter_by(address=assessment.subject))  # CREATE2 again.
        row = {
            "address": assessment.subject,
            "creator": creator,
            "hash": hash_,
            "block": digest.block.number,
            "time": digest.block.time,
            "by_factory": by_factory,
            "verdict": assessment.verdict.value,
            "score": assessment.score,
            "findings": assessment.findings,
            "kind": assessment.kind,
            "model": model,
            "stored": now,
        }
        connection.execute(table.insert(), row)


def drop_block(store: Store, number: int) -> None:
    """Undo the last block that was followed, after a reorganisation."""
    accounts, transfers, fetched = tables.accounts, tables.transfers, tables.fetched_histories
    with store.writing() as connection:
        store.lock(connection, BLOCKS_LOCK)
        if store.get(POSITION, connection) != number:
            return
        store.put(connection, POSITION, number - 1)
        connection.execute(tables.blocks.delete().filter_by(number=number))
        for table in tables.sent, tables.payees, tables.contracts, tables.planted, tables.drainers:
            connection.execute(table.delete().filter_by(block=number))
        dropped = transfers.delete().filter_by(block=number)
        parties = connection.execute(dropped.returning(transfers.c.sender, transfers.c.recipient))
        counts = sorted(_appearances(parties.all()).items())
        store.execute_many(
            connection,
            "UPDATE accounts SET transfers = transfers - ?, last_block = ? WHERE address = ?",
            [(count, number - 1, address) for address, count in counts],
        )
        for some in chunks([address for address, _ in counts]):
            unscored = accounts.update().where(accounts.c.address.in_(some))
            connection.execute(unscored.values(stale=True, **UNSCORED))
        doubtful = fetched.delete().where(fetched.c.through_block >= number)
        for some in chunks(connection.scalars(doubtful.returning(fetched.c.address)).all()):
            unfetched = accounts.update().where(accounts.c.address.in_(some))
            connection.execute(unfetched.values(stale=True, fetched=None, **UNSCORED))
        alerts.retract(store, connection, number)
