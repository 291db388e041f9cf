"""Exposure, worked out in rounds, each of which needs only the payments of its own accounts.

`first_marks` puts marks on the payments of the listed addresses. Each `next_marks` moves them one
hop on. `summary` adds up what reached each account. In memory all accounts go through at once;
out of core and on Spark, each bucket of accounts does the same and sends the marks to the others.
"""

import polars as pl

from chainsieve.entities.categories import Category
from chainsieve.tracing.attribution import attribute, marks_on
from chainsieve.tracing.levels import LEVELS, RELATION, Levels, Relation
from chainsieve.tracing.parties import Parties, involving
from chainsieve.tracing.payments import DUST_DOLLARS

HOPS = 3
"""1 is a payment from or to the listed address itself."""
STEP = " "
"""Parts the addresses of a `path`, and its `transactions`."""
UNUSED = "time", "signed", "venue"
"""The columns of payments that no round reads, and that need not be copied from one to the next."""

_EVIDENCE = "category", "party", "path", "transactions"
_HASH = pl.col("hash").fill_null("")
# Marks come in any order, and which of two equal ones is the evidence must not depend on it.
_TIE_BREAK = "transaction", "party", "route"
# Nor may the order of a sum decide on which side of a threshold a round amount falls.
_DECIMALS, _SHARE_DECIMALS = 2, 9


def first_marks(payments: pl.DataFrame, seeds: pl.DataFrame) -> pl.DataFrame:
    """The marks on whoever these seeds paid, or were paid by."""
    theirs = involving(payments, seeds["account"]).filter(pl.col("sender") != pl.col("recipient"))
    origins = seeds.select("account", "category", party="account", path="address")
    paid, paid_by = (
        theirs.join(origins, left_on=own, right_on="account").with_columns(
            fraction=1.0, transactions=_HASH, route=pl.col("sender") ^ pl.col("recipient")
        )
        for own in ("sender", "recipient")
    )
    plain = pl.col("dollars") * (~pl.col("call") & pl.col("debits"))
    part = plain.sum().over("sender", "recipient") / pl.col("dollars").sum().over("sender")
    return pl.concat([_marks(paid, Relation.IN, 1, part), _marks(paid_by, Relation.OUT, 1)])


def _marks(
    moved: pl.DataFrame, relation: Relation, hops: int, part: pl.Expr | None = None
) -> pl.DataFrame:
    """`part` is the share of a seed's outflow that went to the account in plain payments."""
    return marks_on(
        moved,
        relation in (Relation.OUT, Relation.COLLECTOR, Relation.PAYEE),
        *_EVIDENCE,
        "route",
        (pl.lit(0.0) if part is None else part).round(_SHARE_DECIMALS).alias("part"),
    ).with_columns(relation=pl.lit(relation, RELATION), hops=pl.lit(hops, pl.Int8))


def next_marks(
    payments: pl.DataFrame,
    profiles: pl.DataFrame,
    marks: pl.DataFrame,
    hops: int,
    parties: Parties,
    levels: Levels = LEVELS,
) -> pl.DataFrame:
    """The marks one hop beyond those that have come `hops` far. They stop at services and hubs."""
    passing = profiles.filter(
        ~pl.col("hub"),
        pl.col("payers") + pl.col("payees") > 1,
        ~pl.col("account").is_in(parties.known["account"].implode()),
    )
    marks = marks.filter(
        pl.col("hops") == hops,
        pl.col("relation").is_in([Relation.IN, Relation.OUT]),
        pl.col("account").is_in(passing["account"].implode()),
    ).sort(_TIE_BREAK)
    if marks.is_empty():
        return marks
    theirs = involving(payments, marks["account"])
    found = _links(theirs, marks, passing, levels) if hops == 1 else []
    for relation in (Relation.IN, Relation.OUT):
        arrived = marks.filter(relation=relation)
        moved = attribute(theirs, arrived, relation is Relation.OUT, apart="category").moved
        moved = moved.filter(
            pl.col("sender") != pl.col("recipient"),
            pl.col("dollars") * pl.col("fraction") >= DUST_DOLLARS,
        )
        parents = arrived.select(*_EVIDENCE, "route", "address")[moved["mark"]]
        found.append(_marks(_extended(moved.hstack(parents)), relation, hops + 1))
    return pl.concat(found)


def _extended(moved: pl.DataFrame) -> pl.DataFrame:
    return moved.with_columns(
        path=pl.concat_str("path", "address", separator=STEP),
        transactions=pl.concat_str("transactions", _HASH, separator=STEP),
        route=pl.col("route") ^ pl.col("transaction"),
    )


def _links(
    payments: pl.DataFrame, marks: pl.DataFrame, profiles: pl.DataFrame, levels: Levels
) -> list[pl.DataFrame]:
    """Marks on the accounts that share a payee or a payer with a listed one."""
    plain = payments.filter(~pl.col("call"), pl.col("debits"))
    marks = marks.filter(pl.col("category") != Category.MIXER.value)

    def shared(direct: pl.DataFrame, crowd: str) -> pl.DataFrame:
        return (
            direct.sort("part", "dollars", descending=True, maintain_order=True)
            .with_columns(listed=pl.col("dollars").sum().over("account"))
            .unique("account", keep="first")
            .join(profiles.filter(pl.col(crowd) <= levels.shared_parties), on="account")
        )

    def linked(middles: pl.DataFrame, own: str, other: str, relation: Relation) -> pl.DataFrame:
        middles = middles.select("account", "address", "route", *_EVIDENCE)
        rows = plain.join(middles, left_on=own, right_on="account")
        rows = rows.filter(pl.col(other) != pl.col("party")).with_columns(fraction=1.0)
        return _marks(_extended(rows), relation, 2)

    payees = shared(marks.filter(pl.col("part") > 0), "payers")
    collects = (pl.col("part") >= levels.emptied) & (
        pl.col("listed") >= levels.collector_share * pl.col("received")
    )
    payers = shared(marks.filter(relation=Relation.OUT), "payees")
    return [
        linked(payees.filter(collects), "recipient", "sender", Relation.COLLECTOR),
        linked(payees.filter(~collects), "recipient", "sender", Relation.PAYEE),
        linked(payers, "sender", "recipient", Relation.PAYER),
    ]


def summary(profiles: pl.DataFrame, marks: pl.DataFrame, parties: Parties) -> pl.DataFrame:
    """One row for each account, relation, category and number of hops that the marks have."""
    marks = marks.filter(pl.col("account") != pl.col("party"))
    marks = marks.with_columns(
        row=pl.struct("account", "relation", "category", "hops").hash()
    ).with_row_index("mark")
    ranked = marks.select("row", "mark", "amount", "dollars", "asset", *_TIE_BREAK).sort(
        "dollars", *_TIE_BREAK, descending=True
    )
    by_asset = ranked.group_by("row", "asset", maintain_order=True).agg(
        pl.first("mark"), pl.sum("amount", "dollars")
    )
    totals = by_asset.group_by("row", maintain_order=True).agg(
        pl.first("mark"), pl.sum("dollars"), assets="asset", amounts="amount"
    )
    counts = ranked.group_by("row", maintain_order=True).agg(
        parties=pl.n_unique("party"), payments=pl.n_unique("transaction")
    )
    largest = marks.select("account", "address", "relation", "hops", *_EVIDENCE)[totals["mark"]]
    paid = (
        marks.lazy()
        .filter(relation=Relation.OUT, hops=1)
        .group_by("account", "party")
        .agg(paid=pl.sum("dollars").round(_DECIMALS))
    )
    incoming = pl.col("relation").is_in([Relation.IN, Relation.PAYER])
    whole = pl.when(incoming).then("received").otherwise("sent")
    blocked = parties.blocked["account"].implode()
    return (
        pl.concat([largest, totals.drop("row", "mark"), counts.drop("row")], how="horizontal")
        .lazy()
        .with_columns(pl.col("dollars").round(_DECIMALS))
        .join(paid, on=("account", "party"), how="left")
        .join(profiles.lazy(), on="account", how="left")
        .join(
            parties.known.lazy().select("name", "list", party="account", listed="address"),
            on="party",
        )
        .select(
            *("account", "address", "relation", "category", "hops", "dollars"),
            (pl.col("dollars") / pl.max_horizontal(whole, "dollars"))
            .round(_SHARE_DECIMALS)
            .alias("share"),
            *("assets", "amounts", "payments", "parties"),
            pl.col("listed").alias("party"),
            *("name", "list", "path", "transactions"),
            pl.col("paid").fill_null(0.0),
            pl.col("hub").fill_null(False),
            # One who pays out of money that was never seen to arrive may be any customer.
            passes_on=(pl.col("received") >= pl.col("sent") / 10).fill_null(False),
            party_blocked=pl.col("party").is_in(blocked),
            blocked=pl.col("account").is_in(blocked),
            service=pl.col("account").is_in(parties.services["account"].implode()),
        )
        .collect()
    )
