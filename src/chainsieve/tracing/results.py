"""What a trace finds."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER
from chainsieve.entities.lists import AddressLists
from chainsieve.tracing.parties import stand_in
from chainsieve.tracing.query import Query

FLOW_COLUMNS = (
    *("from", "to", "hash", "time", "order", "venue", "dollars"),
    *("asset", "amount", "pool", "new_asset", "new_amount", "new_pool"),
)

# Fees are not among the transfers, so an emptied account seems to keep a little.
_LEAST_REST = 0.001
_DIGITS = 12


class Stop(StrEnum):
    """Why a branch ends, if not at a named service. Then the reason is the service's category."""

    STILL_THERE = "still there"
    ORIGIN_UNKNOWN = "origin unknown"
    HUB = "hub"
    TOO_SMALL = "too small"
    HOP_LIMIT = "hop limit"
    NOT_READ = "not read"
    START = "start"


@dataclass(frozen=True, slots=True)
class Trace:
    query: Query
    rows: pl.DataFrame
    """One for each address and asset that the money reached."""
    flows: pl.DataFrame
    """One for each payment that it went by at each hop, oldest first."""
    network: Network
    lists: AddressLists
    read_from: str
    notes: tuple[str, ...]


def tables_of(
    query: Query,
    moved: pl.DataFrame,
    ends: pl.DataFrame,
    network: Network,
    lists: AddressLists,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A trace's rows and flows, from payments that carried a `fraction` of it, and its `ends`."""
    moved = moved.with_columns(
        pl.col("amount", "new_amount", "dollars") * pl.col("fraction"), paid="amount"
    )
    rows = _with_stops(_reached(moved, ends, query.backward), ends, query.least_dollars, network)
    addresses = rows["address"]
    stand_ins = pl.Series(
        [name and name.name for name in map(stand_in, addresses)], dtype=pl.String
    )
    blocked = lists.blocked_frame(addresses.unique()).select("address", "list", note="name")
    rows = (
        rows.with_columns(name=lists.names_of(addresses).fill_null(stand_ins))
        .join(blocked, on="address", how="left")
        .sort(
            "hop",
            "dollars",
            "address",
            "asset",
            descending=[False, True, False, False],
            nulls_last=True,
        )
        .select(
            *("address", "hop", _rounded("amount"), _asset("asset", network)),
            pl.coalesce("name", "note"),
            *("stop", _rounded("remaining"), _symbol("asset", network).alias("symbol")),
            pl.col("dollars").round(2),
            *("list", "via", pl.col("hash").alias("transaction")),
        )
    )
    swap = pl.col("venue").is_not_null()
    flows = moved.sort("order", "hop", "hash", "from", "to").select(
        *("hop", "time", "from", "to", _rounded("amount"), _asset("asset", network)),
        _symbol("asset", network).alias("symbol"),
        pl.col("dollars").round(2),
        _rounded("paid"),
        pl.col("hash").alias("transaction"),
        "venue",
        pl.when(swap).then(_rounded("new_amount")),
        pl.when(swap).then(_asset("new_asset", network)),
        pl.when(swap).then(_symbol("new_asset", network)).alias("new_symbol"),
    )
    return rows, flows


def _reached(moved: pl.DataFrame, ends: pl.DataFrame, backward: bool) -> pl.DataFrame:
    """Each address and pool, with all that reached it, and the largest payment that brought any."""

    def side(rows: pl.DataFrame, received: bool) -> pl.DataFrame:
        own, other, new = ("to", "from", "new_") if received else ("from", "to", "")
        return rows.select(
            *("hop", "hash"),
            address=own,
            via=pl.when(pl.col("from") == pl.col("to")).then("venue").otherwise(other),
            pool=f"{new}pool",
            asset=f"{new}asset",
            amount=f"{new}amount",
        )

    starts = side(moved.filter("first"), backward).with_columns(
        hop=pl.lit(0, pl.Int64), via=None, hash=None
    )
    # What a start never paid out is the subject's money too.
    kept = ends.filter(hop=0).drop("stop")
    starts = pl.concat([starts, kept], how="diagonal_relaxed")
    # Money that came back to a start is in its total already.
    arrived = side(moved, not backward).join(starts, on=("address", "pool"), how="anti")
    return (
        pl.concat([arrived, starts], how="diagonal_relaxed")
        .sort("amount", "hash", descending=True, nulls_last=True)
        .group_by("address", "pool", maintain_order=True)
        .agg(pl.min("hop"), pl.sum("amount"), pl.first("asset", "via", "hash"))
    )


def _with_stops(
    reached: pl.DataFrame, ends: pl.DataFrame, least: float, network: Network
) -> pl.DataFrame:
    rests = (
        ends.filter(pl.col("stop") != Stop.START.value)
        .group_by("address", "pool", "stop")
        .agg(pl.sum("amount"))
        .sort("amount", "stop", descending=True)
        .group_by("address", "pool", maintain_order=True)
        .agg(pl.first("stop"), remaining=pl.sum("amount"))
    )
    prices = {asset: token.dollars for asset, token in network.tokens.items()}
    price = pl.col("asset").replace_strict(prices, default=None, return_dtype=pl.Float64)
    amount, remaining = pl.col("amount"), pl.col("remaining")
    notable = (remaining >= amount * _LEAST_REST) & (remaining * price >= least).fill_null(True)
    return (
        reached.join(rests, on=("address", "pool"), how="left")
        .with_columns(remaining=pl.when(remaining > amount * 1e-9).then(remaining).otherwise(0.0))
        .with_columns(
            stop=pl.when(notable | (remaining > amount / 2)).then("stop"), dollars=amount * price
        )
    )


def _rounded(column: str) -> pl.Expr:
    return pl.col(column).round_sig_figs(_DIGITS)


def _asset(column: str, network: Network) -> pl.Expr:
    return pl.col(column).replace(ETHER, network.coin)


def _symbol(column: str, network: Network) -> pl.Expr:
    """Only a known token has one, since anyone can forge a symbol."""
    symbols = {asset: token.symbol for asset, token in network.tokens.items()}
    return pl.col(column).replace_strict(symbols, default=None, return_dtype=pl.String)
