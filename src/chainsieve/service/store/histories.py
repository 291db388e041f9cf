"""Accounts' histories: what an explorer or an export gave, and what the watcher saw."""

import io
import time
from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import sqlalchemy as sa

from chainsieve.chain.tokens import ETHER
from chainsieve.screening.activity import PAST_LENGTH, activity_in
from chainsieve.service.store import accounts, pairs, tables
from chainsieve.service.store.accounts import BLOCKS_LOCK, MOST_SCORED, Account
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.transfers import account_transfers, transaction_transfers
from chainsieve.sources.transfers import SCHEMA, Cut, History, Kind

WATCHED_KINDS = frozenset({Kind.NORMAL, Kind.TOKEN})

_MOST_TRACED = 5000
_fetched = tables.fetched_histories


def added_to(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """The first table, and what it lacks of the second.

    Sources number a transaction's transfers differently, so rows are told apart by their
    parties and asset.
    """
    same = "hash", "kind", "from", "to", "asset"
    return pl.concat([first, second.join(first, on=same, how="anti", nulls_equal=True)])


def _read_fetched(
    store: Store, connection: sa.Connection, addresses: Sequence[str]
) -> dict[str, History]:
    return {
        row.address: History(
            pl.read_parquet(row.transfers).cast(SCHEMA),
            frozenset(map(Kind, row.supplied)),
            (row.address,),
            tuple(row.notes),
            partial={row.address: Cut(row.cut)} if row.cut else {},
            network=store.network,
        )
        for some in chunks(addresses)
        for row in connection.execute(_fetched.select().where(_fetched.c.address.in_(some)))
    }


def cuts_of(wanted: Sequence[Account], most: int = MOST_SCORED) -> dict[str, Cut]:
    """Why the watched transfers are not these accounts' whole histories, where they are not."""
    return {
        a.address: Cut.ROW_LIMIT if a.complete else Cut(a.cut or Cut.WATCHED_ONLY)
        for a in wanted
        if not a.complete or a.transfers > most
    }


def histories_of(store: Store, wanted: Sequence[Account], most: int = MOST_SCORED) -> History:
    """All that is stored of these accounts. One that is not known to be whole is partial."""
    transfers = account_transfers(store, [a.id for a in wanted if a.id is not None], most)
    fetched: dict[str, History] = {}
    if asked := [account.address for account in wanted if account.fetched]:
        with store.reading() as connection:
            fetched = _read_fetched(store, connection, asked)
    for history in fetched.values():
        transfers = added_to(history.transfers, transfers)
    # A fetched history stands in for the start that the watcher missed.
    partial = {a: cut for a, cut in cuts_of(wanted, most).items() if a not in fetched}
    for account in wanted:
        if account.address in fetched:
            too_long = {account.address: Cut.ROW_LIMIT} if account.transfers > most else {}
            partial |= {**too_long, **fetched[account.address].partial}
    supplied = WATCHED_KINDS.union(*(history.supplied for history in fetched.values()))
    if Kind.INTERNAL in transfers["kind"]:
        supplied |= {Kind.INTERNAL}
    lacking = {
        kind: owners
        for kind in WATCHED_KINDS
        if (owners := frozenset(a for a, known in fetched.items() if kind not in known.supplied))
    }
    notes = tuple(note for history in fetched.values() for note in history.notes)
    owners_ = tuple(account.address for account in wanted)
    return History(transfers, supplied, owners_, notes, lacking, partial, store.network)


def stored_history(store: Store, address: str, limit: int = MOST_SCORED) -> History:
    return StoreSource(store, limit).history([address])


class StoreSource:
    """The store as a source of transfers to trace."""

    def __init__(self, store: Store, most: int = _MOST_TRACED) -> None:
        self._store, self._most = store, most
        self.network = store.network

    def history(self, addresses: Sequence[str]) -> History:
        known = accounts.find_accounts(self._store, addresses)
        wanted = [known.get(address) or Account(address) for address in dict.fromkeys(addresses)]
        return histories_of(self._store, wanted, self._most)

    def transaction(self, hash: str) -> History:
        transfers = transaction_transfers(self._store, hash, self._most)
        return History(transfers, WATCHED_KINDS, network=self.network)


def _merged(new: History, old: History, address: str) -> History:
    """A cut stays unless the new history has every kind that the old one had, whole."""
    replaces = new.supplied >= old.supplied and address not in new.partial
    return replace(
        new,
        transfers=added_to(new.transfers, old.transfers),
        supplied=new.supplied | old.supplied,
        notes=new.notes if replaces else tuple(dict.fromkeys(old.notes + new.notes)),
        partial={} if replaces else {**old.partial, **new.partial},
    )


def save_history(store: Store, address: str, history: History) -> None:
    """Add an explorer's or an export's history to what is kept of the account."""
    with store.writing() as connection:
        store.lock(connection, BLOCKS_LOCK)
        if old := _read_fetched(store, connection, [address]).get(address):
            history = _merged(history, old, address)
        now, content = time.time(), io.BytesIO()
        history.transfers.write_parquet(content)
        through: int = history.transfers.select(pl.col("block").max().fill_null(-1)).item()
        row = {
            "transfers": content.getvalue(),
            "supplied": sorted(history.supplied),
            "notes": history.notes,
            "cut": history.partial.get(address),
            "through_block": through,
            "stored": now,
        }
        insert = store.insert(_fetched).values(address=address, **row)
        connection.execute(insert.on_conflict_do_update(index_elements=["address"], set_=row))
        accounts.touch(store, connection, {address: 0}, (), through)
        accounts.mark_stale(connection, tables.accounts.c.address == address, fetched=now)
        _learn(store, connection, address, history.transfers, through)


def _learn(
    store: Store, connection: sa.Connection, address: str, transfers: pl.DataFrame, block: int
) -> None:
    # An export can have anything for a hash or a party, such as `GENESIS`.
    is_hex = pl.col("hash", "to").str.contains("^0x([0-9a-f]{2})+$")
    activity = activity_in(transfers.filter(pl.col("from") == address, pl.all_horizontal(is_hex)))
    # Filed under its last block, so that a reorganisation drops them along with the history.
    pairs.save_pairs(store, connection, activity, block)
    connection.execute(tables.sent.delete().filter_by(sender=address))
    rows = [
        sent._asdict() | {"asset": None if sent.asset == ETHER else sent.asset}
        for sent in activity.sent[-PAST_LENGTH:]
    ]
    if rows:
        connection.execute(store.insert(tables.sent).on_conflict_do_nothing(), rows)


def forget_fetched(
    store: Store, connection: sa.Connection, which: sa.ColumnElement[bool]
) -> list[str]:
    """Remove these fetched histories. Returns their owners."""
    gone = _fetched.delete().where(which).returning(_fetched.c.address)
    owners = list(connection.scalars(gone))
    for some in chunks(owners):
        connection.execute(tables.sent.delete().where(tables.sent.c.sender.in_(some)))
        update = tables.accounts.update().where(tables.accounts.c.address.in_(some))
        unfetched = update.values(fetched=None, complete=False, cut=Cut.PRUNED)
        ids = connection.scalars(unfetched.returning(tables.accounts.c.id))
        accounts.shorten(store, connection, dict.fromkeys(ids, 0))
    return owners
