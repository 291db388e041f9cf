"""Watched transfers, which take most of the store's room.

Parties and assets are stored as ids, and a transaction's hash once. Each row has a weight for
each of its parties, and an account's rows are read by weight, so that what any stranger can
send never pushes what matters out of view.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER
from chainsieve.screening.activity import Sent
from chainsieve.service.store.columns import packed, unpacked
from chainsieve.service.store.database import Store
from chainsieve.service.store.tables import transfers as _table
from chainsieve.sources.transfers import SCHEMA, Kind, Transfer

NOISE = 0
"""Dust, a failed or empty payment, or a token of unknown worth that the party did not ask for."""
REAL = 1
SIGNED = 2
"""The sender's own transaction."""

PLACE_BITS = 20
"""A row's id is its block's number, followed by so many bits for its place in the block."""

DUST_DOLLARS = 1
_MOST_NOISE = 300
_LARGEST_NONCE = 2**63 - 1
_KINDS = {kind.value: number for number, kind in enumerate(Kind)}

Weights = tuple[int, int]

_READ = """
SELECT t.id, f.hash, f.time, t.kind, s.address, r.address, t.value, c.address, t.position,
    t.nonce, t.failed, t.call, t.creates
FROM transfers t
    JOIN transfers f ON f.id = t.id - t.part
    JOIN accounts s ON s.id = t.sender
    JOIN accounts r ON r.id = t.recipient
    LEFT JOIN assets c ON c.id = t.asset
WHERE t.id IN ({})
"""


def block_ids(number: int) -> sa.ColumnElement[bool]:
    return _table.c.id.between(number << PLACE_BITS, ((number + 1) << PLACE_BITS) - 1)


def weights_of(transfers: Sequence[Transfer], network: Network) -> list[Weights]:
    """Each transfer's weight for its sender and for its recipient."""
    least = {
        asset: DUST_DOLLARS / price
        for asset in network.tokens
        if (price := network.dollars(1, asset))
    }
    least.setdefault(ETHER, 1)
    signers = {row.hash: row.sender for row in transfers if row.kind == Kind.NORMAL}
    weights = []
    for row in transfers:
        amount, floor = 0 if row.failed else int(row.value), least.get(row.asset or "")
        if row.creates or (floor is not None and amount >= floor):
            sender = recipient = REAL
        else:
            asked = signers.get(row.hash) if amount else None
            sender, recipient = int(row.sender == asked), int(row.recipient == asked)
        weights.append((SIGNED if row.kind == Kind.NORMAL else sender, recipient))
    return weights


def counts_of(rows: Iterable[Sequence[Any]]) -> Counter[Any]:
    """Every party's transfers that are not noise, from senders, recipients and their weights."""
    counts: dict[Any, int] = {}
    for sender, recipient, sender_weight, recipient_weight in rows:
        counts[sender] = counts.get(sender, 0) + (sender_weight > NOISE)
        received = recipient_weight > NOISE and recipient != sender
        counts[recipient] = counts.get(recipient, 0) + received
    return Counter(counts)


def add_transfers(
    store: Store,
    connection: sa.Connection,
    block: int,
    weighed: Sequence[tuple[Transfer, Weights]],
    ids: Mapping[Any, int],
    sent: Sequence[Sent],
) -> None:
    """One block's transfers, in order. `ids` are those of the parties."""
    tokens = {row.asset for row, _ in weighed} | {each.asset for each in sent}
    assets = _asset_ids(store, connection, [token for token in tokens if token and token != ETHER])
    payments = {each.hash: (assets.get(each.asset), each.amount, each.premium) for each in sent}
    rows, last, part, nothing = [], "", 0, (None, None, None)
    for id_, (row, weights) in enumerate(weighed, block << PLACE_BITS):
        part, last = part + 1 if row.hash == last else 0, row.hash or ""
        value, nonce = int(row.value), row.nonce
        rows.append(
            (
                id_,
                part,
                *((None, None) if part else (packed(last), row.time)),
                _KINDS[row.kind],
                ids[row.sender],
                ids[row.recipient],
                *weights,
                value.to_bytes((value.bit_length() + 7) // 8),
                assets.get(row.asset),
                row.position,
                nonce if nonce is not None and nonce <= _LARGEST_NONCE else None,
                row.failed,
                row.call,
                row.creates,
                *(payments.get(last, nothing) if weights[0] == SIGNED else nothing),
            )
        )
    store.insert_rows(connection, _table, _table.c.keys(), rows)


def _asset_ids(
    store: Store, connection: sa.Connection, tokens: Sequence[str]
) -> dict[str | None, int]:
    keys = [(packed(token),) for token in tokens]
    sql = "SELECT a, id FROM wanted CROSS JOIN assets WHERE address = a"
    ids: dict[bytes, int] = dict(store.look_up_each(sql, keys, connection))
    if new := sorted(key for (key,) in keys if key not in ids):
        last = connection.exec_driver_sql("SELECT max(id) FROM assets").scalar() or 0
        added = {key: id_ for id_, key in enumerate(new, last + 1)}
        insert = "INSERT INTO assets (address, id) VALUES (?, ?)"
        store.execute_many(connection, insert, list(added.items()))
        ids |= added
    return {unpacked(key): id_ for key, id_ in ids.items()}


def remove_transfers(connection: sa.Connection, which: sa.ColumnElement[bool]) -> Counter[int]:
    """Returns what each party lost, as `counts_of` does."""
    columns = _table.c["sender", "recipient", "sender_weight", "recipient_weight"]
    return counts_of(connection.execute(_table.delete().where(which).returning(*columns)))


def _latest(side: str, weight: int, most: int, account: str = "a") -> str:
    return (
        f"SELECT id FROM transfers WHERE {side} = {account} AND {side}_weight = {weight} "
        f"ORDER BY id DESC LIMIT {most}"
    )


def account_transfers(store: Store, ids: Iterable[int], most: int) -> pl.DataFrame:
    """The accounts' latest transfers, oldest first: `most` of each weight each way, less noise."""
    windows = [("sender", SIGNED, most)] + [
        (side, weight, limit)
        for side in ("sender", "recipient")
        for weight, limit in ((REAL, most), (NOISE, min(most, _MOST_NOISE)))
    ]
    selects = [store.ids_for_each("transfers", _latest(*window)) for window in windows]
    return _frame(store, store.look_up_each(_READ.format(" UNION ALL ".join(selects)), zip(ids)))


def transaction_transfers(store: Store, hash_: str, most: int = 500) -> pl.DataFrame:
    """The first transfers of a mined transaction."""
    parts = f"""SELECT p.id FROM transfers h CROSS JOIN transfers p
        WHERE substr(h.hash, 1, 5) = ? AND h.hash = ?
            AND p.id >= h.id AND p.id < h.id + {most} AND p.id - p.part = h.id"""
    key = packed(hash_)
    return _frame(store, store.look_up(_READ.format(parts), key[:5], key))


def _frame(store: Store, rows: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    """Built a column at a time, since for most accounts a Polars query would cost more."""
    if not rows:
        return pl.DataFrame(schema=SCHEMA)
    ids, hashes, times, kinds, senders, recipients, values, assets, *rest = zip(
        *sorted({row[0]: row for row in rows}.values()), strict=True
    )
    names = {asset: unpacked(asset) if asset else ETHER for asset in set(assets)}
    tokens = {asset: store.network.tokens.get(name) for asset, name in names.items()}
    decimals = {asset: token.decimals for asset, token in tokens.items() if token}
    symbols = {asset: token.symbol for asset, token in tokens.items() if token and asset}
    positions, nonces, *flags = rest
    columns = (
        map(unpacked, hashes),
        times,
        map(list(_KINDS).__getitem__, kinds),
        map(unpacked, senders),
        map(unpacked, recipients),
        map(str, map(int.from_bytes, values)),
        map(decimals.get, assets),
        map(names.get, assets),
        map(symbols.get, assets),
        (id_ >> PLACE_BITS for id_ in ids),
        positions,
        nonces,
        *(map({0: False, 1: True}.get, column) for column in flags),  # SQLite has no booleans.
    )
    return pl.DataFrame(
        [
            pl.Series(name, list(column), kind)
            for (name, kind), column in zip(SCHEMA.items(), columns, strict=True)
        ]
    )


def sent_by(store: Store, senders: Iterable[str], most: int) -> list[Sent]:
    """What fetched histories say that these accounts signed, and then the latest that was seen."""
    account = "(SELECT id FROM accounts WHERE address = a)"
    latest = store.ids_for_each("transfers", _latest("sender", SIGNED, most, account))
    sql = f"""
        SELECT sender, nonce, hash, time, asset, amount, NULL
        FROM wanted CROSS JOIN sent WHERE sender = a
        UNION ALL
        SELECT s.address, t.nonce, t.hash, t.time, c.address, t.paid, t.premium
        FROM transfers t
            JOIN accounts s ON s.id = t.sender
            LEFT JOIN assets c ON c.id = t.paid_asset
        WHERE t.id IN ({latest}) AND t.nonce IS NOT NULL"""
    return [
        Sent(
            unpacked(sender),
            nonce,
            hash_ and unpacked(hash_),
            time,
            None if amount is None else unpacked(asset) if asset else ETHER,
            amount,
            premium,
        )
        for sender, nonce, hash_, time, asset, amount, premium in store.look_up_each(
            sql, zip(map(packed, senders))
        )
    ]
