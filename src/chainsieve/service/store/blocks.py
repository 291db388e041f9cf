"""Adding a block and taking it out again, each in one transaction."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from chainsieve.chain.blocks import Block
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment
from chainsieve.screening.activity import Activity
from chainsieve.screening.case import Moment
from chainsieve.service.store import accounts, alerts, pairs, proximity, tables, transfers
from chainsieve.service.store.accounts import BLOCKS_LOCK, UNSCORED
from chainsieve.service.store.columns import packed, unpacked
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.histories import forget_fetched
from chainsieve.sources.transfers import Transfer

POSITION = "watcher.position"
"""The `state` key of the last block that the watcher followed."""

_MARKET_BLOCKS = 25
_RETRIED = 20
_ADDRESS_BYTES = 20
_ADD_BLOCK = tables.blocks.insert()
_HASH = sa.select(tables.blocks.c.hash).filter_by(number=sa.bindparam("number"))


class NewContract(NamedTuple):
    assessment: Assessment
    creator: str
    hash: str | None
    by_factory: bool
    model: str


@dataclass(frozen=True, slots=True)
class BlockRecord:
    """All that the watcher made of one block."""

    block: Block
    transfers: Sequence[Transfer]
    activity: Activity
    contracts: Sequence[NewContract]
    alerts: Sequence[alerts.NewAlert]


def block_hash(store: Store, number: int) -> str | None:
    rows = store.look_up("SELECT hash FROM blocks WHERE number = ?", number)
    return rows[0][0] if rows else None


def latest_stored(store: Store) -> int | None:
    """The last block that was read. The position also moves over those that were not."""
    return store.look_up("SELECT max(number) FROM blocks")[0][0]  # type: ignore[no-any-return]


def start_at(store: Store, head: int) -> None:
    """Have a new store begin with this block."""
    if store.get(POSITION) is None:
        with store.writing() as connection:
            first = store.insert(tables.state).values(key=POSITION, value=head - 1)
            connection.execute(first.on_conflict_do_nothing())


def skip_block(store: Store, number: int) -> None:
    """Move on without the next block, which becomes a gap."""
    with store.writing() as connection:
        store.lock(connection, BLOCKS_LOCK)
        if store.get(POSITION, connection) == number - 1:
            store.put(connection, POSITION, number)
            _note_gap(store, connection, number)


def note_gap(store: Store, number: int) -> None:
    with store.writing() as connection:
        _note_gap(store, connection, number)


def _note_gap(store: Store, connection: sa.Connection, number: int) -> None:
    tried = {"tried": time.time()}
    insert = store.insert(tables.gaps).values(number=number, found=time.time(), **tried)
    connection.execute(insert.on_conflict_do_update(index_elements=["number"], set_=tried))


def gaps_to_retry(store: Store) -> list[int]:
    """Some of the blocks that could not be read, those tried longest ago first."""
    return [n for (n,) in store.look_up(f"SELECT number FROM gaps ORDER BY tried LIMIT {_RETRIED}")]


def gap_count(store: Store) -> int:
    return int(store.look_up("SELECT count(*) FROM gaps")[0][0])


def watched_from_creation(store: Store, addresses: Sequence[str], position: int) -> list[str]:
    """The contracts among these of which every block since their creation is stored."""
    sql = f"""SELECT address FROM wanted CROSS JOIN contracts
        WHERE address = a AND {position + 1} - block
            = (SELECT count(*) FROM blocks WHERE number BETWEEN contracts.block AND {position})"""
    return [address for (address,) in store.look_up_each(sql, zip(addresses))]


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


def add_block(store: Store, record: BlockRecord, lists: AddressLists, *, following: bool) -> bool:
    """Store it all or nothing. False if another watcher was first.

    The accounts near those that `lists` block are marked for their exposure to be worked out.
    """
    block, now = record.block, time.time()
    weights = transfers.weights_of(record.transfers, store.network)
    weighed = list(zip(record.transfers, weights, strict=True))
    counts = transfers.counts_of((row.sender, row.recipient, *both) for row, both in weighed)
    signers = {tx.sender for tx in block.transactions if not tx.is_system}
    with store.writing(durable=False) as connection:
        store.lock(connection, BLOCKS_LOCK)
        if following and not _move_on(store, connection, block):
            return False
        if _hash_of(connection, block.number) is not None:
            return False
        connection.execute(_ADD_BLOCK, _block_row(record, set(counts), now))
        store.execute_many(connection, "DELETE FROM gaps WHERE number = ?", [(block.number,)])
        parties = accounts.touch(store, connection, counts, signers, block.number)
        ids = {address: id_ for address, (id_, _) in parties.items()}
        transfers.add_transfers(store, connection, block.number, weighed, ids, record.activity.sent)
        if not following:
            accounts.check_again(connection, list(ids.values()))
        proximity.mark_block(store, connection, lists, parties, block.number)
        pairs.save_pairs(store, connection, record.activity, block.number)
        _add_contracts(store, connection, record, now)
        alerts.raise_alerts(store, connection, record.alerts)
        alerts.include(store, connection, [tx.hash for tx in block.transactions], block.number)
        store.count(connection, {"blocks": 1, "transactions": len(block.transactions)})
    return True


def _hash_of(connection: sa.Connection, number: int) -> str | None:
    found: str | None = connection.scalar(_HASH, {"number": number})
    return found


def _move_on(store: Store, connection: sa.Connection, block: Block) -> bool:
    in_turn = store.get(POSITION, connection) == block.number - 1
    if not in_turn or _hash_of(connection, block.number - 1) not in (None, block.parent):
        return False
    store.put(connection, POSITION, block.number)
    return True


def _block_row(record: BlockRecord, parties: set[str], now: float) -> dict[str, object]:
    block, price = record.block, record.block.usual_gas_price
    return {
        "number": block.number,
        "hash": block.hash,
        "time": block.time,
        "transactions": len(block.transactions),
        "base_fee": None if block.base_fee is None else float(block.base_fee),
        "usual_gas_price": None if price is None else float(price),
        "traced": all(outcome.inner is not None for outcome in block.outcomes.values()),
        "stored": now,
        "unseen": b"".join(map(packed, sorted(pairs.owners(record.activity) - parties))),
    }


def _add_contracts(
    store: Store, connection: sa.Connection, record: BlockRecord, now: float
) -> None:
    table = tables.contracts
    rows = [
        {
            "address": assessment.subject,
            "creator": creator,
            "hash": hash_,
            "block": record.block.number,
            "time": record.block.time,
            "by_factory": by_factory,
            "verdict": assessment.verdict.value,
            "score": assessment.score,
            "findings": assessment.findings,
            "kind": assessment.kind,
            "model": model,
            "stored": now,
        }
        for assessment, creator, hash_, by_factory, model in record.contracts
    ]
    for some in chunks(rows):
        again = table.c.address.in_([row["address"] for row in some])  # As CREATE2 allows.
        connection.execute(table.delete().where(again))
        connection.execute(table.insert(), some)


def drop_block(store: Store, number: int) -> None:
    """Undo the last block that was followed, after a reorganisation."""
    blocks, known = tables.blocks, tables.accounts.c
    with store.writing() as connection:
        store.lock(connection, BLOCKS_LOCK)
        if store.get(POSITION, connection) != number:
            return
        store.put(connection, POSITION, number - 1)
        dropped = blocks.delete().filter_by(number=number).returning(blocks.c.unseen)
        unseen = connection.scalar(dropped) or b""
        parties = [
            unpacked(unseen[at : at + _ADDRESS_BYTES])
            for at in range(0, len(unseen), _ADDRESS_BYTES)
        ]
        counts = transfers.remove_transfers(connection, transfers.block_ids(number))
        for some in chunks(list(counts)):
            parties += connection.scalars(sa.select(known.address).where(known.id.in_(some)))
        accounts.take_back(store, connection, counts, number)
        doubtful = tables.fetched_histories.c.through_block >= number
        owners = forget_fetched(store, connection, doubtful)
        accounts.mark_addresses(connection, owners, **UNSCORED)
        pairs.forget_since(connection, parties + owners, number)
        connection.execute(tables.contracts.delete().filter_by(block=number))
        alerts.retract(store, connection, number)
