"""Which accounts are near enough to a listed party that their exposure must be worked out.

`accounts.hops` is 0 for a listed party, and counts payments from there. Whoever pays a listed
party, or one that it paid, gets `FARTHEST`. The marks ignore time and amounts, so they cover
more than is exposed. They decide what is scored and read, never a verdict.
"""

from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import ListKind
from chainsieve.service.store.accounts import (
    BLOCKS_LOCK,
    FLAGGED,
    MOST_SCORED,
    mark_addresses,
    mark_stale,
)
from chainsieve.service.store.columns import packed, unpacked
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.tables import accounts
from chainsieve.service.store.transfers import PLACE_BITS, REAL, SIGNED

FARTHEST = 3
HUB_TRANSFERS = 500

_SEEDS_AT_ONCE = 100  # In one transaction, so that a hold never waits long to be written.
_PAID = f"""
SELECT DISTINCT a, r.id, r.address, r.hops, r.transfers
FROM wanted CROSS JOIN transfers t CROSS JOIN accounts r
WHERE t.sender = a AND t.sender_weight IN ({REAL}, {SIGNED}) AND t.id >= b
    AND t.recipient_weight = {REAL} AND r.id = t.recipient
"""
_PAYERS = f"""
SELECT DISTINCT a, s.id, s.address, s.hops, s.transfers
FROM wanted CROSS JOIN transfers t CROSS JOIN accounts s
WHERE t.recipient = a AND t.recipient_weight = {REAL} AND t.id >= b AND s.id = t.sender
"""
_FETCHED = "SELECT address FROM fetched_histories"
_MARK = "UPDATE accounts SET hops = ?, stale = TRUE, revision = revision + 1 WHERE id = ?"
_RENEW = f"""UPDATE accounts SET stale = TRUE, revision = revision + 1
    WHERE id = ? AND transfers <= {MOST_SCORED}"""


def _passes_on(address: str, transfers: int, lists: AddressLists) -> bool:
    """Whether exposure can go through the account: not if it is a service or a hub."""
    name = lists.name(address)
    is_service = name is not None and name.is_service
    return transfers <= HUB_TRANSFERS and not is_service and not lists.is_allowed(address)


def _spread(
    store: Store,
    connection: sa.Connection,
    lists: AddressLists,
    sources: Mapping[int, int],
    since: int = 0,
) -> None:
    """Mark what these accounts, by id and hops, reach from the transfer `since` on."""
    while sources:
        nearer: dict[int, int] = {}
        renewed = set()
        for sql, deepest in (_PAID, FARTHEST - 1), (_PAYERS, 1):
            keys = [(id_, since) for id_, hops in sources.items() if hops <= deepest]
            for source, id_, address, old, transfers in store.look_up_each(sql, keys, connection):
                hops = sources[source] + 1 if sql is _PAID else FARTHEST
                renewed.add(id_)
                if hops < FARTHEST and not _passes_on(unpacked(address), transfers, lists):
                    hops = FARTHEST
                if hops < nearer.get(id_, FARTHEST + 1 if old is None else old):
                    nearer[id_] = hops
        store.execute_many(connection, _MARK, [(hops, id_) for id_, hops in nearer.items()])
        store.execute_many(connection, _RENEW, list(zip(renewed - nearer.keys())))
        sources, since = nearer, 0


def mark_block(
    store: Store,
    connection: sa.Connection,
    lists: AddressLists,
    parties: Mapping[str, tuple[int, int | None]],
    block: int,
) -> None:
    """Follow a block that was just added. `parties` has each one's id and hops."""
    marked = {id_: hops for id_, hops in parties.values() if hops is not None}
    _spread(store, connection, lists, marked, block << PLACE_BITS)
    listed = [parties[address][0] for address in lists.blocked.intersection(parties)]
    _mark_listed(store, connection, lists, [id_ for id_ in listed if marked.get(id_) != 0])


def _mark_listed(
    store: Store, connection: sa.Connection, lists: AddressLists, ids: Iterable[int]
) -> None:
    sources = dict.fromkeys(ids, 0)
    update = "UPDATE accounts SET hops = 0 WHERE id = ?"
    store.execute_many(connection, update, list(zip(sources)))
    _spread(store, connection, lists, sources)


def follow_lists(store: Store, lists: AddressLists, before: AddressLists | None) -> None:
    """Bring the marks in line with the lists, and have every score that may differ renewed."""
    marked = {id_ for (id_,) in store.look_up("SELECT id FROM accounts WHERE hops = 0")}
    sql = "SELECT id FROM wanted CROSS JOIN accounts WHERE address = a"
    keys = [(packed(address),) for address in lists.blocked if address.startswith("0x")]
    listed = {id_ for (id_,) in store.look_up_each(sql, keys)}
    # A new category, name or allow list can change any exposure, and where it stops.
    is_reworded = before is None or _wording(before) != _wording(lists)
    added = sorted(listed if is_reworded else listed - marked)
    for start in range(0, len(added), _SEEDS_AT_ONCE):
        with store.tidying() as connection:
            store.lock(connection, BLOCKS_LOCK)
            _mark_listed(store, connection, lists, added[start : start + _SEEDS_AT_ONCE])
    columns = accounts.c
    with store.writing() as connection:
        store.lock(connection, BLOCKS_LOCK)
        for some in chunks(sorted(marked - listed)):
            mark_stale(connection, columns.id.in_(some), hops=1)
        flagged = columns.verdict.in_(FLAGGED)
        affected = flagged | (columns.transfers <= MOST_SCORED) if is_reworded else flagged
        mark_stale(connection, columns.hops.between(0, FARTHEST) & affected)
        # Their transfers are in fetched histories, which the marks do not cover.
        mark_addresses(connection, [a for (a,) in store.look_up(_FETCHED)])


def _wording(lists: AddressLists) -> list[object]:
    """The lists, but for the reviewers' block lists, which change often and by an address."""
    return [
        listed
        for listed in lists.lists
        if listed.kind != ListKind.BLOCK or not listed.name.startswith("reviewers-")
    ]
