"""The columns of Farrugia et al.'s Kaggle table, from a raw history.

They keep that table's quirks, because models trained on it expect them; docs/classic-features.md
lists each one.
"""

from collections.abc import Iterable

import polars as pl

from chainsieve.chain.addresses import parse_address
from chainsieve.sources.transfers import ETHER_DECIMALS, History, Kind

_ACCOUNT = "Address"
_CREATED = pl.col("creates")
_SENT, _RECEIVED = pl.col("sent") & ~_CREATED, ~pl.col("sent") & ~_CREATED
_AMOUNT = pl.col("amount")
_NEVER = pl.lit(0.0)


def _amounts(side: pl.Expr, least: str, most: str, mean: str) -> dict[str, pl.Expr]:
    amounts = _AMOUNT.filter(side)
    return {least: amounts.min(), most: amounts.max(), mean: amounts.mean()}


def _mean_gap(side: pl.Expr) -> pl.Expr:
    return pl.when(side.sum() > 1).then(pl.col("gap").filter(side).mean()).otherwise(0.0)


def _distinct(column: str, side: pl.Expr) -> pl.Expr:
    return pl.col(column).filter(side).n_unique()


def _commonest_token(side: pl.Expr) -> pl.Expr:
    return pl.col("symbol").filter(side).drop_nulls().mode().min()


_ETHER_COLUMNS = {
    "Avg min between sent tnx": _mean_gap(_SENT),
    "Avg min between received tnx": _mean_gap(_RECEIVED),
    "Time Diff between first and last (Mins)": (pl.max("time") - pl.min("time")) / 60,
    "Sent tnx": _SENT.sum(),
    "Received Tnx": _RECEIVED.sum(),
    "Number of Created Contracts": _CREATED.sum(),
    "Unique Received From Addresses": _distinct("party", _RECEIVED),
    "Unique Sent To Addresses": _distinct("party", _SENT),
    **_amounts(_RECEIVED, "min value received", "max value received", "avg val received"),
    **_amounts(_SENT, "min val sent", "max val sent", "avg val sent"),
    **_amounts(
        _CREATED,
        "min value sent to contract",
        "max val sent to contract",
        "avg value sent to contract",
    ),
    "total transactions (including tnx to create contract": pl.len(),
    "total Ether sent": _AMOUNT.filter(_SENT).sum(),
    "total ether received": _AMOUNT.filter(_RECEIVED).sum(),
    "total ether sent contracts": _AMOUNT.filter(_CREATED).sum(),
    "total ether balance": _AMOUNT.filter(_RECEIVED).sum() - _AMOUNT.filter(~_RECEIVED).sum(),
}

_OWN_TOKEN = _SENT & (pl.col("asset") == pl.col(_ACCOUNT))
_TOKEN_COLUMNS = {
    "Total ERC20 tnxs": pl.len(),
    "ERC20 total Ether received": _AMOUNT.filter(_RECEIVED).sum(),
    "ERC20 total ether sent": _AMOUNT.filter(_SENT).sum(),
    "ERC20 total Ether sent contract": _AMOUNT.filter(_OWN_TOKEN).sum(),
    "ERC20 uniq sent addr": _distinct("party", _SENT),
    "ERC20 uniq rec addr": _distinct("party", _RECEIVED),
    "ERC20 uniq sent addr.1": _distinct("party", _OWN_TOKEN),
    "ERC20 uniq rec contract addr": _distinct("asset", _RECEIVED),
    "ERC20 avg time between sent tnx": _NEVER,
    "ERC20 avg time between rec tnx": _NEVER,
    "ERC20 avg time between rec 2 tnx": _NEVER,
    "ERC20 avg time between contract tnx": _NEVER,
    **_amounts(_RECEIVED, "ERC20 min val rec", "ERC20 max val rec", "ERC20 avg val rec"),
    **_amounts(_SENT, "ERC20 min val sent", "ERC20 max val sent", "ERC20 avg val sent"),
    "ERC20 min val sent contract": _NEVER,
    "ERC20 max val sent contract": _NEVER,
    "ERC20 avg val sent contract": _NEVER,
    "ERC20 uniq sent token name": _distinct("asset", _SENT),
    "ERC20 uniq rec token name": _distinct("asset", _RECEIVED),
    "ERC20 most sent token type": _commonest_token(_SENT),
    "ERC20_most_rec_token_type": _commonest_token(_RECEIVED),
}

CLASSIC_COLUMNS = (*_ETHER_COLUMNS, *_TOKEN_COLUMNS)


def classic_features(history: History, addresses: Iterable[str] | None = None) -> pl.DataFrame:
    """One row an account: those asked for, or else the history's owners, or else everyone in it.

    The columns of a list that was not supplied are null.
    """
    if addresses is None and not history.owners:
        everyone = pl.concat([history.transfers["from"], history.transfers["to"]])
        accounts = everyone.drop_nulls().unique().sort()
    else:
        chosen = history.owners if addresses is None else map(parse_address, addresses)
        accounts = pl.Series(list(dict.fromkeys(chosen)), dtype=pl.String)
    rows = accounts.alias(_ACCOUNT).to_frame()
    for kind, columns in ((Kind.NORMAL, _ETHER_COLUMNS), (Kind.TOKEN, _TOKEN_COLUMNS)):
        found = _sides(history.transfers, kind, accounts).group_by(_ACCOUNT).agg(**columns)
        rows = rows.join(found.collect(), on=_ACCOUNT, how="left", maintain_order="left")
        if kind in history.supplied:
            zero = pl.when(~pl.col(_ACCOUNT).is_in(list(history.lacking.get(kind, ())))).then(0)
            rows = rows.with_columns(
                pl.col(name).fill_null(zero) for name in columns if rows[name].dtype.is_numeric()
            )
    return rows.with_columns(pl.col(pl.UInt32).cast(pl.Int64))


def _sides(transfers: pl.DataFrame, kind: Kind, accounts: pl.Series) -> pl.LazyFrame:
    """Each transfer once for each of its parties that is among the accounts."""
    rows = transfers.lazy().filter(kind=kind.value).with_row_index()
    sides = [
        rows.filter(pl.col(own).is_in(accounts.implode())).with_columns(
            pl.col(own).alias(_ACCOUNT), party=pl.col(other), sent=own == "from"
        )
        for own, other in (("to", "from"), ("from", "to"))
    ]
    return (
        pl.concat(sides)
        .sort("time", "index", maintain_order=True)
        .with_columns(
            amount=pl.col("value").cast(pl.Float64) / 10.0**ETHER_DECIMALS,
            gap=pl.col("time").diff().over(_ACCOUNT).fill_null(0) / 60,
        )
    )
