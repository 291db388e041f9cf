"""The accounts that the watcher has seen, with their stored scores.

Whoever adds or removes one holds `BLOCKS_LOCK`, since transfers refer to them by id.
"""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from chainsieve.accounts.features import MIN_EVENTS
from chainsieve.findings import Assessment, Verdict
from chainsieve.service.store import tables
from chainsieve.service.store.columns import findings_from, packed, unpacked
from chainsieve.service.store.database import Store, chunks
from chainsieve.sources.transfers import Cut

BLOCKS_LOCK = 0x626C6F636B

MOST_SCORED = 2000
"""The watcher stops scoring an account with more transfers, such as an exchange or a token."""

FLAGGED = Verdict.ELEVATED.value, Verdict.HIGH.value
UNSCORED: dict[str, Any] = {
    **dict.fromkeys(("verdict", "score", "findings", "model", "cut")),
    "complete": False,
    "scored_transfers": 0,
}

_table = tables.accounts


class Account(NamedTuple):
    address: str
    id: int | None = None
    """`None` if nothing of it is stored."""
    signs: bool = False
    """It has sent a transaction, so it is no contract."""
    transfers: int = 0
    last_block: int = 0
    stale: bool = False
    revision: int = 0
    complete: bool = False
    cut: str | None = None
    hops: int | None = None
    fetched: float | None = None
    """When an explorer was last asked, or an export kept."""
    model: str | None = None
    verdict: str | None = None
    score: float | None = None
    findings: object = None

    @property
    def assessment(self) -> Assessment | None:
        """The stored verdict. Only a flagged one has its findings."""
        if self.verdict is None:
            return None
        verdict = Verdict(self.verdict)
        return Assessment(self.address, verdict, self.score, findings_from(self.findings))


class ScoredAccount(NamedTuple):
    account: Account
    """As it was read, but for `complete` and `cut`."""
    assessment: Assessment


_COLUMNS = ", ".join(Account._fields)

# Scores are renewed by growth, so the work stays linear in an account's size: by a tenth, or by
# doubling once the history is known to be partial. Near a listed party, every payment counts.
_TOUCH = f"""
UPDATE accounts SET
    signs = signs OR ?, transfers = transfers + ?, revision = revision + 1,
    last_block = CASE WHEN last_block > ? THEN last_block ELSE ? END,
    stale = stale OR (transfers <= {MOST_SCORED} AND (
        hops IS NOT NULL OR fetched IS NOT NULL OR (
            transfers + ? >= {MIN_EVENTS} AND 10 * (transfers + ?)
                >= scored_transfers * CASE WHEN cut IS NULL THEN 11 ELSE 20 END)))
WHERE id = ?
"""
_ADD = """
INSERT INTO accounts
    (id, address, signs, transfers, last_block, stale, revision, scored_transfers, complete)
VALUES (?, ?, ?, ?, ?, ?, 0, 0, FALSE)
"""
_FORGET = """
DELETE FROM accounts WHERE id = ? AND transfers <= 0 AND fetched IS NULL
    AND NOT EXISTS (SELECT 1 FROM transfers WHERE sender = accounts.id)
    AND NOT EXISTS (SELECT 1 FROM transfers WHERE recipient = accounts.id)
"""
_SHORTEN = f"""
UPDATE accounts SET
    transfers = transfers - ?, revision = revision + 1,
    scored_transfers = CASE WHEN scored_transfers > ? THEN scored_transfers - ? ELSE 0 END,
    complete = complete AND fetched IS NOT NULL,
    cut = CASE WHEN fetched IS NULL THEN '{Cut.PRUNED}' ELSE cut END
WHERE id = ?
"""


def _accounts(rows: Iterable[Sequence[Any]]) -> list[Account]:
    return [Account(unpacked(row[0]), *row[1:]) for row in rows]


def find_accounts(
    store: Store, addresses: Iterable[str], within: sa.Connection | None = None
) -> dict[str, Account]:
    sql = f"SELECT {_COLUMNS} FROM wanted CROSS JOIN accounts WHERE address = a"
    keys = [(packed(address),) for address in addresses if address.startswith("0x")]
    return {found.address: found for found in _accounts(store.look_up_each(sql, keys, within))}


def stale_accounts(store: Store, most: int) -> list[Account]:
    """Those that wait for a new score, the latest active first."""
    sql = f"SELECT {_COLUMNS} FROM accounts WHERE stale ORDER BY last_block DESC LIMIT {most}"
    return _accounts(store.look_up(sql))


def touch(
    store: Store,
    connection: sa.Connection,
    counts: Mapping[str, int],
    signers: Collection[str],
    block: int,
) -> dict[str, tuple[int, int | None]]:
    """Add to the accounts' counts of transfers, creating any that is new. Returns ids and hops."""
    keys = {packed(address): address for address in counts}
    sql = "SELECT a, id, hops FROM wanted CROSS JOIN accounts WHERE address = a"
    rows = store.look_up_each(sql, zip(keys), connection)
    found = {keys.pop(key): (id_, hops) for key, id_, hops in rows}
    changed = [
        (address in signers, count, block, block, count, count, id_)
        for address, (id_, _) in found.items()
        if (count := counts[address])
    ]
    store.execute_many(connection, _TOUCH, changed)
    added = []
    last = connection.exec_driver_sql("SELECT max(id) FROM accounts").scalar() or 0
    for id_, (key, address) in enumerate(keys.items(), last + 1):
        found[address], count = (id_, None), counts[address]
        added.append((id_, key, address in signers, count, block, count >= MIN_EVENTS))
    store.execute_many(connection, _ADD, added)
    return found


def shorten(store: Store, connection: sa.Connection, counts: Mapping[int, int]) -> None:
    """These accounts lost so many transfers. One that has none left is removed."""
    rows = [(count, count, count, id_) for id_, count in counts.items() if count]
    store.execute_many(connection, _SHORTEN, rows)
    store.execute_many(connection, _FORGET, list(zip(counts)))


def take_back(
    store: Store, connection: sa.Connection, counts: Mapping[int, int], block: int
) -> None:
    """These accounts' transfers in this block never happened."""
    rows = [(count, block - 1, id_) for id_, count in counts.items() if count]
    undo = "UPDATE accounts SET transfers = transfers - ?, last_block = ? WHERE id = ?"
    store.execute_many(connection, undo, rows)
    for some in chunks([id_ for *_, id_ in rows]):
        # Without its model, a score is renewed before anyone uses it.
        mark_stale(connection, _table.c.id.in_(some), model=None, scored_transfers=0)
    store.execute_many(connection, _FORGET, list(zip(counts)))


def mark_stale(connection: sa.Connection, which: sa.ColumnElement[bool], **more: Any) -> None:
    update = _table.update().where(which)
    connection.execute(update.values(stale=True, revision=_table.c.revision + 1, **more))


def mark_addresses(connection: sa.Connection, addresses: Sequence[str], **more: Any) -> None:
    for some in chunks(addresses):
        mark_stale(connection, _table.c.address.in_(some), **more)


def mark_flagged(connection: sa.Connection) -> None:
    mark_stale(connection, _table.c.scored.is_not(None) & _table.c.verdict.in_(FLAGGED))


def check_again(connection: sa.Connection, ids: Sequence[int]) -> None:
    """An earlier block was added, so these histories may now be whole."""
    for some in chunks(ids):
        mark_stale(connection, _table.c.id.in_(some) & (_table.c.cut == Cut.WATCHED_ONLY), cut=None)


def save_scores(
    store: Store, connection: sa.Connection, model: str, scores: Sequence[ScoredAccount]
) -> None:
    """An account that changed since it was read, as by a block, is left as it is."""
    rows = [
        {
            "key": account.address,
            "read": account.revision,
            "verdict": assessment.verdict.value,
            "score": assessment.score,
            "findings": assessment.findings if assessment.verdict in FLAGGED else None,
            "complete": bool(account.complete),
            "cut": account.cut,
        }
        for account, assessment in scores
    ]
    columns = _table.c
    unchanged = _table.update().where(
        columns.address == sa.bindparam("key"), columns.revision == sa.bindparam("read")
    )
    done = {"stale": False, "model": model, "scored": int(time.time())}
    store.lock(connection, BLOCKS_LOCK)
    connection.execute(unchanged.values(scored_transfers=columns.transfers, **done), rows)
