"""`chainsieve.trace`: where money went, or where it came from."""

from collections.abc import Iterable

import polars as pl

from chainsieve.entities.lists import AddressLists
from chainsieve.tables.files import Source
from chainsieve.tracing.choosing import OnlineSettings, trace_files, trace_online
from chainsieve.tracing.query import BUDGET, HOPS, LEAST_DOLLARS, Query


def trace(
    sources: Source | Iterable[Source] | None = None,
    *,
    addresses: str | Iterable[str] | None = None,
    transaction: str | None = None,
    backward: bool = False,
    hops: int = HOPS,
    min_dollars: float = LEAST_DOLLARS,
    flows: bool = False,
    lists: bool = True,
    chain: str | int | None = None,
    explorer: str | None = None,
    explorer_url: str | None = None,
    esplora_url: str | None = None,
    rate: float | None = None,
    budget: int = BUDGET,
) -> pl.DataFrame:
    """Follow the money of some `addresses` or a `transaction`, through files or an explorer.

    Gives one row for each address and asset that it reached: `address`, `hop`, `amount`, `asset`,
    `name`, and why it could `stop` there. With `flows`, gives one row a payment instead.
    """
    query = Query.of(addresses, transaction, backward, hops, min_dollars)
    listed = AddressLists.load() if lists else AddressLists()
    if sources is None:
        lookup = OnlineSettings(explorer, explorer_url, esplora_url, rate, budget)
        found = trace_online(query, lookup, listed, chain)
    else:
        found = trace_files(query, sources, listed, chain)
    return found.flows if flows else found.rows
