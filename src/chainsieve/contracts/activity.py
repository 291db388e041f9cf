"""How a contract behaved as an account, from its normal and internal transactions."""

from collections.abc import Sequence

import polars as pl

from chainsieve.chain.tokens import ETHER
from chainsieve.errors import InputError
from chainsieve.sources.transfers import History, Kind, moved

_DAY = 86_400


def ether_payments(history: History, contracts: Sequence[str]) -> pl.DataFrame:
    """Each payment, oldest first: `contract`, `party`, `incoming`, `amount`, `time`, `hash`."""
    if Kind.INTERNAL not in history.supplied:
        raise InputError(
            "a contract pays out by internal transactions, and none were supplied: "
            "give that export too, even if it is empty"
        )
    paid = (
        history.transfers.with_columns(amount=moved())
        .filter(pl.col("asset") == ETHER, pl.col("amount") > 0, pl.col("from") != pl.col("to"))
        # In one transaction the deposit comes before the payouts that it sets off.
        .sort("time", "block", "kind", nulls_last=True, maintain_order=True)
        .with_row_index("order")
    )
    sides = [
        paid.filter(pl.col(own).is_in(list(contracts))).select(
            "order", "amount", "time", "hash", contract=own, party=other, incoming=own == "to"
        )
        for own, other in (("to", "from"), ("from", "to"))
    ]
    return pl.concat(sides).sort("order", maintain_order=True)


def participants(payments: pl.DataFrame) -> pl.DataFrame:
    """What each party put into and got out of each contract, in order of first appearance."""
    incoming, amount, order = pl.col("incoming"), pl.col("amount"), pl.col("order")
    return (
        payments.group_by("contract", "party", maintain_order=True)
        .agg(
            paid_in=amount.filter(incoming).sum(),
            paid_out=amount.filter(~incoming).sum(),
            deposits=incoming.sum().cast(pl.Int64),
            payouts=(~incoming).sum().cast(pl.Int64),
            invested_first=order.filter(incoming).min() < order.filter(~incoming).min(),
        )
        .with_columns(net=pl.col("paid_out") - pl.col("paid_in"))
    )


def activity_features(history: History, contracts: Sequence[str]) -> pl.DataFrame:
    """One row a contract, under `address`. A measure that needs payments is null without them."""
    payments = ether_payments(history, contracts)
    incoming, amount, time = pl.col("incoming"), pl.col("amount"), pl.col("time")
    totals = payments.group_by("contract").agg(
        investments=incoming.sum(),
        payouts=(~incoming).sum(),
        ether_in=amount.filter(incoming).sum(),
        ether_out=amount.filter(~incoming).sum(),
        ether_kept=amount.filter(incoming).sum() - amount.filter(~incoming).sum(),
        mean_investment=amount.filter(incoming).mean(),
        mean_payout=amount.filter(~incoming).mean(),
        lifetime_days=(time.max() - time.min()) / _DAY,
        active_days=(time // _DAY).drop_nulls().n_unique(),
        longest_gap_between_investments=time.filter(incoming).diff().max(),
    )
    investor, payee = pl.col("deposits") > 0, pl.col("payouts") > 0
    by_party = (
        participants(payments)
        .group_by("contract")
        .agg(
            investors=investor.sum(),
            payees=payee.sum(),
            known_rate=pl.col("invested_first").fill_null(False).filter(payee).mean(),
            paid_rate=payee.filter(investor).mean(),
            gain_rate=(pl.col("net") > 0).filter(investor).mean(),
            most_payouts_to_one=pl.col("payouts").max(),
            difference_index=(pl.col("payouts") - pl.col("deposits")).skew().fill_nan(0),
        )
    )
    counts = ["investments", "payouts", "ether_in", "ether_out", "investors", "payees"]
    return (
        pl.DataFrame({"contract": list(contracts)}, {"contract": pl.String})
        .join(totals.join(by_party, "contract"), "contract", "left", maintain_order="left")
        .with_columns(pl.col(*counts, "ether_kept", "active_days").fill_null(0))
        .rename({"contract": "address"})
    )
