"""Exposure, worked out in rounds, each of which needs only the payments of the accounts at hand.

`first_marks` puts marks on the payments of the listed addresses. Each `next_marks` moves them one
hop on. `summary` adds up what reached each account. In memory all accounts are at hand at once;
out of core and on Spark, each bucket of accounts does the same and sends the marks to the others.
"""

import polars as pl

from chainsieve.entities.categories import Category
from chainsieve.tracing.attribution import attribute, marks_on
from chainsieve.tracing.levels import LEVELS, Direction, Levels
from chainsieve.tracing.parties import Parties, Payments, involving, profiles
from chainsieve.tracing.payments import DUST_DOLLARS

HOPS = 3
"""1 is a payment from or to the listed address itself."""

_ORIGIN = "category", "party", "name", "list"
_STEP = " "
_ROW = "account", "direction", "category", "hops"
_HASH = pl.col("hash").fill_null("")


def first_marks(payments: Payments, seeds: pl.DataFrame, levels: Levels = LEVELS) -> pl.DataFrame:
    """The marks on whoever these seeds paid or were paid by, and on their collectors."""
    theirs = involving(payments, seeds["account"]).filter(pl.col("sender") != pl.col("recipient"))
    origins = seeds.rename({"address": "party"})
    paid, paid_by = (
        theirs.join(origins, left_on=own, right_on="account").with_columns(
            fraction=1.0, path="party", transactions=_HASH
        )
        for own in ("sender", "recipient")
    )
    dollars = pl.col("dollars")
    emptied = paid.filter(
        pl.col("category") != Category.MIXER.value,
        ~pl.col("call") & pl.col("debits"),
        dollars.sum().over("sender", "recipient") >= levels.emptied * dollars.sum().over("sender"),
    )
    return pl.concat(
        [
            _marks(paid, Direction.IN, 1),
            _marks(paid_by, Direction.OUT, 1),
            _marks(emptied, Direction.LINK, 1),
        ]
    )


def _marks(moved: pl.DataFrame, direction: Direction, hops: int) -> pl.DataFrame:
    at_sender = direction is Direction.OUT or (direction is Direction.LINK and hops > 1)
    return marks_on(moved, at_sender, *_ORIGIN, "path", "transactions").with_columns(
        direction=pl.lit(direction.value), hops=pl.lit(hops, pl.Int64)
    )


def next_marks(
    payments: Payments, marks: pl.DataFrame, hops: int, parties: Parties, levels: Levels = LEVELS
) -> pl.DataFrame:
    """The marks one hop beyond those that have come `hops` far. They stop at services and hubs."""
    marks = marks.filter(
        pl.col("hops") == hops,
        (pl.col("direction") != Direction.LINK.value) | (hops == 1),
        ~pl.col("account").is_in(parties.known["account"].implode()),
    )
    if marks.is_empty():
        return marks
    # Marks come in any order, and which of two equal ones is the evidence must not depend on it.
    marks = marks.sort("party", "path", "transactions")
    passing = profiles(payments, marks["account"]).filter(~pl.col("hub"))
    theirs = involving(payments, passing["account"])
    marks = marks.filter(pl.col("account").is_in(passing["account"].implode()))
    found = [_links(theirs, marks.filter(direction=Direction.LINK.value), passing, levels)]
    for direction in (Direction.IN, Direction.OUT):
        arrived = marks.filter(direction=direction.value)
        moved = attribute(theirs, arrived, direction is Direction.OUT, apart="category").moved
        moved = moved.filter(
            pl.col("sender") != pl.col("recipient"),
            pl.col("dollars") * pl.col("fraction") >= DUST_DOLLARS,
        )
        parents = arrived.select(*_ORIGIN, "address", "path", "transactions")[moved["mark"]]
        found.append(_marks(_extended(moved.hstack(parents)), direction, hops + 1))
    return pl.concat(found)


def _extended(moved: pl.DataFrame) -> pl.DataFrame:
    return moved.with_columns(
        path=pl.concat_str("path", "address", separator=_STEP),
        transactions=pl.concat_str("transactions", _HASH, separator=_STEP),
    )


def _links(
    payments: pl.DataFrame, marks: pl.DataFrame, profiled: pl.DataFrame, levels: Levels
) -> pl.DataFrame:
    """Marks on the other payers of the accounts that listed ones emptied themselves into."""
    collectors = (
        marks.sort("dollars", descending=True, maintain_order=True)
        .group_by("account")
        .agg(pl.col(*_ORIGIN, "address", "path", "transactions").first(), listed=pl.sum("dollars"))
        .join(profiled, on="account")
        .filter(
            pl.col("payers") <= levels.collector_payers,
            pl.col("listed") >= levels.collector_share * pl.col("received"),
        )
        .select("account", *_ORIGIN, "address", "path", "transactions")
    )
    paid = payments.filter(~pl.col("call"), "debits").join(
        collectors, left_on="recipient", right_on="account"
    )
    paid = paid.filter(pl.col("from") != pl.col("party")).with_columns(fraction=1.0)
    return _marks(_extended(paid), Direction.LINK, 2)


def summary(payments: Payments, marks: pl.DataFrame, parties: Parties) -> pl.DataFrame:
    """The rows of `exposure_table`, for the accounts that these marks are on."""
    marks = marks.filter(
        (pl.col("direction") != Direction.LINK.value) | (pl.col("hops") > 1),
        pl.col("address") != pl.col("party"),
    )
    largest_first = marks.lazy().sort(
        "dollars", "transactions", "path", descending=[True, False, False]
    )
    by_asset = largest_first.group_by(*_ROW, "asset", maintain_order=True).agg(
        pl.col("address", "party", "name", "list", "path", "transactions").first(),
        pl.sum("amount", "dollars"),
    )
    counts = (
        marks.lazy()
        .group_by(_ROW)
        .agg(parties=pl.n_unique("party"), payments=pl.n_unique("transaction"))
    )
    incoming = pl.col("direction") == Direction.IN.value
    whole = pl.when(incoming).then("received").otherwise("sent")
    paid = (
        marks.lazy()
        .filter(direction=Direction.OUT.value, hops=1)
        .group_by("account", "party")
        .agg(paid=pl.sum("dollars"))
    )

    def in_order_of_time(column: str) -> pl.Expr:
        steps = pl.col(column).str.split(_STEP)
        outgoing = pl.col("direction") == Direction.OUT.value
        return pl.when(outgoing).then(steps.list.reverse()).otherwise(steps)

    return (
        by_asset.group_by(_ROW)
        .agg(
            pl.col("address", "party", "name", "list", "path", "transactions").first(),
            pl.sum("dollars"),
            assets="asset",
            amounts="amount",
        )
        .join(counts, on=_ROW)
        .join(paid, on=("account", "party"), how="left")
        .join(profiles(payments, marks["account"]).lazy(), on="account")
        .with_columns(path=pl.concat_str("path", "address", separator=_STEP))
        .select(
            *("address", "direction", "category", "hops", "dollars"),
            (pl.col("dollars") / pl.max_horizontal(whole, "dollars")).alias("share"),
            *("assets", "amounts", "payments", "parties", "party", "name", "list"),
            in_order_of_time("path").alias("path"),
            in_order_of_time("transactions").alias("transactions"),
            pl.col("paid").fill_null(0.0),
            "hub",
            party_blocked=pl.col("party").is_in(parties.blocked["address"].implode()),
            blocked=pl.col("account").is_in(parties.blocked["account"].implode()),
            service=pl.col("account").is_in(parties.services["account"].implode()),
        )
        .sort("address", "direction", "hops", "category")
        .collect()
    )
