"""The histories beside an account's own that its indirect exposure depends on."""

from collections.abc import Sequence

import polars as pl

from chainsieve.accounts.features import every_account
from chainsieve.entities.lists import AddressLists
from chainsieve.sources.merging import merge_transfers
from chainsieve.sources.transfers import History
from chainsieve.tracing.levels import LEVELS
from chainsieve.tracing.parties import Parties, profiles_of
from chainsieve.tracing.payments import payments_of
from chainsieve.tracing.rounds import HOPS
from chainsieve.tracing.sources import HistorySource


def with_counterparties(
    history: History,
    addresses: Sequence[str],
    source: HistorySource,
    lists: AddressLists,
    most: int = 8,
) -> pl.DataFrame:
    """The history's transfers, and those of up to `most` accounts that its money passed through.

    They are the largest unnamed payers and payees, and then the largest payers of those payers.
    Raises `ServiceError` if the source gives nothing at all.
    """
    transfers, read = history.transfers, set(addresses)
    if not lists.blocked:
        return transfers
    payees_of = payers_of = list(addresses)
    for _ in range(1, HOPS):
        payers, payees = _largest(transfers, payers_of, payees_of, read, source, lists)
        room = most - (len(read) - len(addresses))
        ranked = pl.concat([payers, payees]).sort("dollars", "address", descending=True)
        if not (wanted := ranked["address"].unique(maintain_order=True).head(room).to_list()):
            break
        more = source.history(wanted)
        read.update(wanted)
        # Shares of a balance mean nothing in a history that has been cut.
        whole = [address for address in wanted if address not in more.partial]
        theirs = pl.col("from").is_in(whole) | pl.col("to").is_in(whole)
        transfers = merge_transfers([transfers, more.transfers.filter(theirs)])
        payers_of, payees_of = [each for each in payers["address"] if each in whole], []
    return transfers


def _largest(
    transfers: pl.DataFrame,
    payers_of: list[str],
    payees_of: list[str],
    read: set[str],
    source: HistorySource,
    lists: AddressLists,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `address` and `dollars` of the payers and the payees that could raise a verdict."""
    payments = payments_of(transfers, source.network, by_block=False, substantial=True)
    known = Parties.of(lists.on_chain(source.network), every_account(transfers)).known["account"]
    stops = pl.concat([known, profiles_of(payments).filter("hub")["account"]]).implode()
    dollars = pl.col("dollars")

    def side(rows: pl.DataFrame, own: str, other: str, key: str) -> pl.DataFrame:
        share = dollars / dollars.sum().over(own)
        return (
            rows.group_by(own, key, address=other)
            .agg(dollars.sum())
            .filter((share >= LEVELS.tie_share) | (dollars >= LEVELS.indirect_dollars))
            .filter(dollars >= LEVELS.least_dollars, ~pl.col(key).is_in(stops))
            .filter(~pl.col("address").is_in(list(read)))
            .select("address", "dollars")
        )

    received = payments.filter(pl.col("to").is_in(payers_of), "credits")
    paid = payments.filter(pl.col("from").is_in(payees_of), "debits", ~pl.col("call"))
    return side(received, "to", "from", "sender"), side(paid, "from", "to", "recipient")
