"""Account histories and scores in the store."""

import io
import time
from collections.abc import Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from chainsieve.chain.lookalikes import tail
from chainsieve.screening.facts import PAST_LENGTH, Lessons, Sent, lessons_of
from chainsieve.service.store import tables
from chainsieve.service.store.database import Store, chunks
from chainsieve.sources.transfers import SCHEMA, History, Kind, Transfer

MOST_SCORED = 2000
"""The watcher stops scoring an account with more transfers, such as an exchange or a token."""

UNSCORED: dict[str, Any] = {
    "verdict": None,
    "score": None,
    "findings": None,
    "model": None,
    "complete": False,
    "scored_transfers": 0,
}
WATCHED_KINDS = frozenset({Kind.NORMAL, Kind.TOKEN})

_FIELDS = "id, " + ", ".join(f'"{name}"' for name in Transfer._fields)
_SIDES = "sender", "recipient"

_SAVE_PAYEE = """
INSERT INTO payees (payer, tail, payee, time, hash, block, stored) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (payer, tail, payee) DO UPDATE SET
    time = CASE WHEN excluded.time < payees.time THEN excluded.time ELSE payees.time END,
    hash = CASE WHEN excluded.time < payees.time THEN excluded.hash ELSE payees.hash END,
    block = CASE WHEN excluded.time < payees.time THEN excluded.block ELSE payees.block END,
    stored = excluded.stored
"""


def save_lessons(store: Store, connection: sa.Connection, lessons: Lessons, block: int) -> None:
    now = time.time()
    payees = [(payer, tail(payee.address), *payee, block, now) for payer, payee in lessons.payees]
    store.execute_many(connection, _SAVE_PAYEE, payees)
    rows = [(*sent, block) for sent in lessons.sent]
    store.insert_rows(
        connection, tables.sent, (*Sent._fields, "block"), rows, "ON CONFLICT DO NOTHING"
    )


def _frame(rows: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    """Rows of `_FIELDS` as the transfers table, each once, oldest first."""
    # SQLite returns booleans as integers.
    loose = {name: pl.Int8 if kind == pl.Boolean else kind for name, kind in SCHEMA.items()}
    frame = pl.DataFrame(list(set(rows)), schema={"id": pl.Int64, **loose}, orient="row")
    return frame.sort("block", "id").drop("id").cast(SCHEMA)


def watched_transfers(store: Store, addresses: Sequence[str]) -> pl.DataFrame:
    """Every transfer that the watcher saw of these accounts, which should not be busy ones."""
    rows = []
    for some in chunks(addresses):
        among = f"IN ({', '.join('?' * len(some))})"
        sql = f"SELECT {_FIELDS} FROM transfers WHERE sender {among} OR recipient {among}"
        rows += store.look_up(sql, *some, *some)
    return _frame(rows)


def transaction_transfers(store: Store, hash_: str) -> pl.DataFrame:
    """The first 500 transfers of a mined transaction."""
    block = "SELECT block FROM transfers WHERE hash = ? AND kind = 'normal'"
    sql = f"SELECT {_FIELDS} FROM transfers WHERE hash = ? AND block IN ({block}) LIMIT 500"
    return _frame(store.look_up(sql, hash_, hash_))


def stored_history(store: Store, address: str, limit: int = MOST_SCORED) -> History:
    """What an explorer gave for the account, and the latest `limit` transfers seen since."""
    with store.reading() as connection:
        fetched = connection.execute(
            tables.fetched_histories.select().filter_by(address=address)
        ).first()
    rows = []
    for side in _SIDES:
        sql = (
            f"SELECT {_FIELDS} FROM transfers WHERE {side} = ? AND block > ? "
            "ORDER BY block DESC LIMIT ?"
        )
        rows += store.look_up(sql, address, fetched.through_block if fetched else -1, limit + 1)
    seen = _frame(rows)
    notes = (f"only the latest {limit:,} transfers were read",) if seen.height > limit else ()
    if fetched is None:
        return History(seen.tail(limit), WATCHED_KINDS, (address,), notes)
    transfers = pl.concat([pl.read_parquet(fetched.transfers).cast(SCHEMA), seen.tail(limit)])
    supplied = frozenset(map(Kind, fetched.supplied))
    return History(transfers, supplied, (address,), (*fetched.notes, *notes))


def has_fetched(store: Store, address: str) -> bool:
    return bool(store.look_up("SELECT 1 FROM fetched_histories WHERE address = ?", address))


def save_history(store: Store, address: str, history: History) -> None:
    """Keep an account's whole history from an explorer, and learn its payees."""
    now, content = time.time(), io.BytesIO()
    history.transfers.write_parquet(content)
    through: int = history.transfers.select(pl.col("block").max().fill_null(-1)).item()
    row = {
        "transfers": content.getvalue(),
        "supplied": sorted(history.supplied),
        "notes": history.notes,
        "through_block": through,
        "stored": now,
    }
    lessons = lessons_of(history.transfers.filter(pl.col("from") == address))
    account = {"stored": now, "fetched": now, "stale": True}
    blank = {"signs": False, "transfers": 0, "last_block": through, **UNSCORED}
    with store.writing() as connection:
        for table, first, changed in (
            (tables.fetched_histories, {}, row),
            (tables.accounts, blank, account),
        ):
            insert = store.insert(table).values(address=address, **first, **changed)
            connection.execute(
                insert.on_conflict_do_update(index_elements=["address"], set_=changed)
            )
        # Filed under its last block, so that a reorganisation drops it along with the history.
        save_lessons(store, connection, lessons._replace(sent=lessons.sent[-PAST_LENGTH:]), through)
