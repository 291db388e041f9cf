"""Transfers as one party to them sees them, with their worth and who signed them."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.transfers import History, Kind
from chainsieve.tracing.wording import number_in_words

MOST_CITED = 5

Dealing = Mapping[str, Any]


def involving(transfers: pl.DataFrame, addresses: Iterable[str]) -> pl.DataFrame:
    wanted = pl.Series(list(addresses), dtype=pl.String).implode()
    return transfers.filter(pl.col("from").is_in(wanted) | pl.col("to").is_in(wanted))


def with_worth(transfers: pl.DataFrame, network: Network) -> pl.DataFrame:
    """With the `quantity` in whole units, and its `dollars` if it has a reference price."""

    def known(figure: str) -> pl.Expr:
        figures = {asset: getattr(token, figure) for asset, token in network.tokens.items()}
        return pl.col("asset").replace_strict(figures, default=None, return_dtype=pl.Float64)

    decimals = pl.coalesce("decimals", known("decimals"), 0)
    quantity = pl.col("value").cast(pl.Float64) / pl.lit(10.0).pow(decimals)
    return transfers.with_columns(quantity=quantity).with_columns(
        dollars=pl.col("quantity") * known("dollars")
    )


def dealings(transfers: pl.DataFrame, history: History) -> pl.DataFrame:
    """Two rows for each of these transfers of the history, oldest first: one for each `wallet`.

    `party` is the other side, and `out` whether the wallet is the sender. `signer` is null
    where it is not known.
    """
    moves = (
        with_worth(transfers, history.network)
        .with_columns(time=pl.Series(estimate_times(transfers, history.network)))
        .filter(~pl.col("failed"), pl.col("from") != pl.col("to"))
        .join(signers(transfers["hash"], history), on="hash", how="left")
    )
    facts = "hash", "time", "kind", "asset", "value", "decimals", "quantity", "dollars", "signer"
    sides = [
        moves.select(*facts, wallet=own, party=other, out=pl.lit(own == "from"))
        for own, other in (("from", "to"), ("to", "from"))
    ]
    return pl.concat(sides).sort("time", "out", "hash", "party", "quantity")


def signers(hashes: pl.Series, history: History) -> pl.DataFrame:
    """The `hash` and `signer` of those of these transactions whose signer is known."""
    normal = history.transfers.lazy().filter(kind=Kind.NORMAL.value).select("hash", signer="from")
    stated = history.signings.lazy().select("hash", "signer").drop_nulls()
    wanted = pl.col("hash").is_in(hashes.implode())
    return pl.concat([normal, stated]).filter(wanted).unique("hash", keep="first").collect()


def amounts_in_words(moved: Iterable[Dealing], network: Network) -> str:
    """Their total in each asset. A token's own symbol is never used, since anyone can forge one."""
    totals: dict[str, list[Dealing]] = {}
    for each in moved:
        totals.setdefault(each["asset"], []).append(each)
    words = [_total(asset, each, network) for asset, each in totals.items()]
    more = [f"{len(words) - 3} more"] if len(words) > 3 else []
    return " and ".join([*words[:3], *more])


def _total(asset: str | None, moved: list[Dealing], network: Network) -> str:
    if asset is None:
        return "a token"
    if asset not in network.tokens:
        if any(each["decimals"] is None for each in moved):
            return f"token {asset}"
        return f"{number_in_words(sum(each['quantity'] for each in moved))} of token {asset}"
    true = network.tokens[asset].decimals
    base_units = (
        Decimal(each["value"]).scaleb(0 if each["decimals"] is None else true - each["decimals"])
        for each in moved
    )
    return network.amount_in_words(int(sum(base_units)), asset)


def cited(moved: Iterable[Dealing]) -> list[str]:
    return list(dict.fromkeys(each["hash"] for each in moved if each["hash"]))[:MOST_CITED]


def day_of(dealing: Dealing) -> str:
    return datetime.fromtimestamp(dealing["time"], UTC).date().isoformat()
