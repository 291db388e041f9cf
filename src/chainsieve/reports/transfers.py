"""Transfers as pages list them."""

from typing import Any

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.sources.transfers import History, moved

PAGE_ROWS = 25

_LONGEST_SYMBOL = 16


def own_transfers(history: History, address: str) -> pl.DataFrame:
    """The account's transfers, newest first, with `incoming`, `outgoing` and `amount`.

    A payment to oneself is both incoming and outgoing.
    """
    return (
        history.transfers.with_columns(
            incoming=pl.col("to").eq_missing(address), outgoing=pl.col("from").eq_missing(address)
        )
        .filter(pl.col("incoming") | pl.col("outgoing"))
        .with_columns(amount=moved())
        .sort("time", "block", maintain_order=True)
        .reverse()
    )


def by_side(own: pl.DataFrame) -> pl.DataFrame:
    """One row for each end of a transfer that is the account's, with the `party` at the other."""
    received = own.filter("incoming").with_columns(party="from")
    sent = own.filter("outgoing").with_columns(party="to", incoming=False)
    return pl.concat([received, sent]).with_columns(pl.col("party").fill_null(""))


def transfer_lines(transfers: pl.DataFrame, network: Network) -> list[dict[str, Any]]:
    """The rows, each with its `amount` and the `unit` to write after it."""
    return [
        row | {"unit": unit_of(row["asset"], row["symbol"], row["decimals"], network)}
        for row in transfers.with_columns(amount=moved()).iter_rows(named=True)
    ]


def unit_of(asset: str | None, symbol: str | None, decimals: int | None, network: Network) -> str:
    """What to write after an amount. Any token can call itself ETH or USDT, and is then marked."""
    name = (symbol or "").strip()[:_LONGEST_SYMBOL]
    known = {token.symbol.upper() for token in network.tokens.values()} | {"ETH"}
    if asset and asset in network.tokens:
        name = network.tokens[asset].symbol
    elif not name:
        name = "tokens"
    elif not name.isascii() or name.upper() in known:
        name = f"unverified {name}"
    return name if decimals is not None else f"base units of {name}"
