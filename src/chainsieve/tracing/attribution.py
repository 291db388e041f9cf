"""The attribution rule, which exposure and traces share: pro rata, in the order of time.

Each account has a balance of each asset, made of the payments that are known. A payment takes the
same part of the followed money as it takes of that balance. Within a block an account receives,
then swaps, then pays. What it pays beyond its known balance is of unknown origin.

A *mark* is followed money on one side of a payment: in the recipient's hands going forward, and in
the sender's going backward. One call of `attribute` moves marks on by one hop.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from chainsieve.accounts.arrays import number
from chainsieve.accounts.measures import Array
from chainsieve.kernels import kernel

_RECEIVES, _SWAPS, _PAYS = range(3)
_NO_POOL = -1


class Attribution(NamedTuple):
    moved: pl.DataFrame
    """The payments that carry followed money, with its `fraction` of each, and the row number of
    the `mark` that gave the most to it."""
    left: pl.DataFrame
    """The `amount` of a `pool` that no known payment explains, with its main `mark`."""


def marks_on(moved: pl.DataFrame, backward: bool, *kept: str | pl.Expr) -> pl.DataFrame:
    """The marks at the far end of payments, of each of which a `fraction` is followed."""
    new = "" if backward else "new_"
    return moved.select(
        "order",
        "transaction",
        *kept,
        account="sender" if backward else "recipient",
        address="from" if backward else "to",
        asset=f"{new}asset",
        pool=f"{new}pool",
        amount=pl.col(f"{new}amount") * pl.col("fraction"),
        dollars=pl.col("dollars") * pl.col("fraction"),
    )


def attribute(
    payments: pl.DataFrame, marks: pl.DataFrame, backward: bool, apart: str | None = None
) -> Attribution:
    """Move the marks on through their accounts' payments.

    Marks that differ in the column `apart` are followed separately.
    """
    marks = marks.with_row_index("mark").with_columns(
        owner=pl.struct("account", *[apart] if apart else []).hash().reinterpret(signed=True)
    )
    entries = _entries(payments, marks, backward)
    owners = entries["owner"].to_numpy()
    # Keys are random bits, so mixing two of them makes a key for the pair.
    pools = [owners ^ entries[side].fill_null(0).to_numpy() for side in ("debited", "credited")]
    ids, first = number(np.concatenate(pools))
    debited, credited = np.split(ids, 2)
    debited[entries["debited"].is_null().to_numpy()] = _NO_POOL
    credited[entries["credited"].is_null().to_numpy()] = _NO_POOL
    # Polars gives read-only arrays at times, for which Numba would compile a second time.
    debits, credits, followed = (
        entries[column].to_numpy(writable=True) for column in ("debit", "credit", "followed")
    )
    size, count = entries.height, len(first)

    before, after = np.zeros(size), np.zeros(size)
    _balances.sized(size)(debited, debits, credited, credits, np.zeros(count), before, after)
    if backward:
        # Going back, a receipt takes its part of the balance that it made. Money that a payment
        # took beyond the known balance can be followed no further.
        known = np.divide(before, debits, out=np.ones(size), where=before < debits)
        steps = np.arange(size)[::-1].copy(), credited, credits, after, debited, debits, known
    else:
        steps = np.arange(size), debited, debits, before, credited, credits, np.ones(size)
    fractions, parents = np.zeros(size), np.zeros(size, np.int64)
    held, lost, main = np.zeros(count), np.zeros(count), np.zeros(count, np.int64)
    sources = entries["mark"].fill_null(-1).cast(pl.Int64).to_numpy(writable=True)
    _follow.sized(2 * size)(
        *steps, followed, sources, fractions, parents, held, lost, main, np.zeros(count)
    )

    carrying = np.flatnonzero(fractions)
    moved = payments[entries["row"].gather(carrying)].with_columns(
        fraction=fractions[carrying], mark=parents[carrying]
    )
    rest = np.flatnonzero(held + lost)
    pool_keys = pl.concat([entries["debited"], entries["credited"]]).gather(first[rest])
    left = pl.DataFrame({"pool": pool_keys, "amount": (held + lost)[rest], "mark": main[rest]})
    return Attribution(moved, left)


def _entries(payments: pl.DataFrame, marks: pl.DataFrame, backward: bool) -> pl.DataFrame:
    """Each marked account's receipts, swaps, payments and marks, oldest first."""
    owners = marks.lazy().select("account", "owner").unique()
    rows = payments.lazy().with_row_index("row")
    own = pl.col("sender") == pl.col("recipient")
    debit = pl.col("pool").alias("debited"), pl.col("amount").alias("debit")
    credit = pl.col("new_pool").alias("credited"), pl.col("new_amount").alias("credit")

    def side(kept: pl.Expr, account: str, phase: int, *amounts: pl.Expr) -> pl.LazyFrame:
        return (
            rows.filter(kept)
            .join(owners, left_on=account, right_on="account")
            .select(
                *("owner", "order", "transaction", "row"),
                *amounts,
                phase=pl.lit(phase, pl.Int8),
                tie=pl.col("sender") ^ pl.col("recipient") ^ pl.col("pool"),
                size="amount",
            )
        )

    marked = marks.lazy().select(
        *("owner", "order", "transaction", "mark"),
        pl.col("pool").alias("debited" if backward else "credited"),
        followed="amount",
        phase=pl.lit(_PAYS if backward else _RECEIVES, pl.Int8),
        size="amount",
    )
    parts = [
        side(pl.col("credits") & ~own, "recipient", _RECEIVES, *credit),
        side(own, "sender", _SWAPS, *debit, *credit),
        side(pl.col("debits") & ~own, "sender", _PAYS, *debit),
        marked,
    ]
    # The later keys only make the result the same for any order of the rows.
    return (
        pl.concat(parts, how="diagonal")
        .with_columns(pl.col("debit", "credit", "followed").fill_null(0.0))
        .sort("order", "phase", "transaction", "tie", "size", nulls_last=True)
        .collect()
    )


@kernel()
def _balances(
    debited: Array,
    debits: Array,
    credited: Array,
    credits: Array,
    balances: Array,
    before: Array,
    after: Array,
) -> None:
    """The known balance `before` each debit and `after` each credit."""
    for entry in range(len(debits)):
        pool = debited[entry]
        if pool != _NO_POOL:
            before[entry] = balances[pool]
            balances[pool] = max(balances[pool] - debits[entry], 0.0)
        pool = credited[entry]
        if pool != _NO_POOL:
            balances[pool] += credits[entry]
            after[entry] = balances[pool]


@kernel()
def _follow(
    entries: Array,
    taken_from: Array,
    taken: Array,
    balances: Array,
    given_to: Array,
    given: Array,
    known: Array,
    followed: Array,
    marks: Array,
    fractions: Array,
    parents: Array,
    held: Array,
    lost: Array,
    main: Array,
    main_amounts: Array,
) -> None:
    """Walk the entries, and find the fraction of each that is followed money.

    `held` is the followed money in each pool, and `main` the mark that the most of it came with.
    """
    for entry in entries:
        arriving, mark = followed[entry], marks[entry]
        pool = taken_from[entry]
        if pool != _NO_POOL and held[pool] > 0 and taken[entry] > 0:
            leaving = min(
                held[pool] * taken[entry] / max(balances[entry], taken[entry]), taken[entry]
            )
            main_amounts[pool] *= 1 - leaving / held[pool]
            held[pool] = max(held[pool] - leaving, 0.0)
            fractions[entry] = leaving / taken[entry]
            parents[entry] = mark = main[pool]
            arriving = fractions[entry] * given[entry]
        pool = given_to[entry]
        if pool != _NO_POOL:
            if arriving > main_amounts[pool]:
                main[pool], main_amounts[pool] = mark, arriving
            held[pool] += arriving
            lost[pool] += held[pool] * (1 - known[entry])
            held[pool] *= known[entry]
