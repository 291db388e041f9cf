"""The first payments of a trace, all of which is followed."""

from collections.abc import Sequence

import polars as pl

from chainsieve.sources.transfers import Kind
from chainsieve.tracing.swaps import net_changes


def from_addresses(
    payments: pl.DataFrame, transfers: pl.DataFrame, addresses: Sequence[str], backward: bool
) -> pl.DataFrame:
    """What the addresses paid to others, or going backward, were paid by others.

    Anyone can log a token of no known worth in their name, so it counts only if they signed.
    """
    own, other, counts = ("to", "from", "credits") if backward else ("from", "to", "debits")
    theirs = payments.filter(pl.col(own).is_in(addresses), ~pl.col(other).is_in(addresses), counts)
    genuine = pl.col("dollars").is_not_null()
    if not backward:
        # Where an account signs nothing that is known, such as a contract, there is no telling.
        signers = transfers.filter(kind=Kind.NORMAL.value)["from"].implode()
        genuine |= pl.col("signed") | ~pl.col("from").is_in(signers)
    return theirs.filter(genuine)


def still_held(payments: pl.DataFrame, addresses: Sequence[str]) -> pl.DataFrame:
    """The `amount` of each priced or bought asset that the addresses got beyond what they paid."""
    bought = payments.filter(pl.col("venue").is_not_null(), pl.col("from").is_in(addresses))
    real = pl.col("dollars").is_not_null() | pl.col("pool").is_in(bought["new_pool"].implode())
    payments = payments.filter(real)
    received = payments.filter(pl.col("to").is_in(addresses), "credits").select(
        address="to", pool="new_pool", asset="new_asset", amount="new_amount"
    )
    paid = payments.filter(pl.col("from").is_in(addresses), "debits").select(
        address="from", pool="pool", asset="asset", amount=-pl.col("amount")
    )
    return (
        pl.concat([received, paid])
        .group_by("address", "pool")
        .agg(pl.first("asset"), pl.sum("amount"))
        .filter(pl.col("amount") > 0)
    )


def from_transaction(payments: pl.DataFrame, backward: bool) -> pl.DataFrame:
    """Who came out of a transaction ahead, or going backward behind, by how much of what.

    Routers and lenders of flash loans come out even, and pools give as well as take.
    """
    if not (swaps := payments.filter(pl.col("venue").is_not_null(), "signed")).is_empty():
        return swaps
    changes = net_changes(payments.filter(pl.col("venue").is_null()))
    changes = changes.with_columns(pl.col("net") * (-1 if backward else 1))
    ahead = pl.col("net") > 0
    largest_other = changes.filter(~ahead).sort("net", "address").unique("pool", keep="first")
    moved = changes.filter(ahead.all().over("account")).join(largest_other, on="pool")
    near, far = ("_right", "")[:: -1 if backward else 1]
    return moved.select(
        *("hash", "time", "order", "transaction", "asset", "pool"),
        pl.col(f"address{near}").alias("from"),
        to=f"address{far}",
        sender=f"account{near}",
        recipient=f"account{far}",
        amount="net",
        dollars="worth",
        new_asset="asset",
        new_amount="net",
        new_pool="pool",
        venue=pl.lit(None, pl.String),
    )
