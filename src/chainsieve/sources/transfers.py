"""The transfers table: the one form in which every history reaches features, rules and reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.chain.tokens import ETHER

ETHER_DECIMALS = 18
MAINNET = 1


class Kind(StrEnum):
    """The three lists in which explorers give a history."""

    NORMAL = "normal"
    INTERNAL = "internal"
    TOKEN = "token"


class Cut(StrEnum):
    """Why only part of an account's history is known."""

    ROW_LIMIT = "row-limit"
    """An export or look-up stopped at its limit of rows."""
    UNINDEXED = "unindexed"
    """The explorer had yet to index some of it."""
    WATCHED_ONLY = "watched-only"
    """The account is older than the blocks that the service has watched."""
    PRUNED = "pruned"
    """Its start is no longer stored."""
    OTHERS_EXPORT = "others-export"
    """The files are other accounts' exports, and show only its dealings with them."""

    @property
    def lacks_start(self) -> bool:
        """Whether all that is missing is the account's early life."""
        return self in (Cut.WATCHED_ONLY, Cut.PRUNED)


KIND = pl.Enum([kind.value for kind in Kind])

SCHEMA = pl.Schema(
    {
        "hash": pl.String(),
        "time": pl.Int64(),
        "kind": KIND,
        "from": pl.String(),
        "to": pl.String(),
        "value": pl.String(),
        "decimals": pl.UInt8(),
        "asset": pl.String(),
        "symbol": pl.String(),
        "block": pl.Int64(),
        "position": pl.String(),
        "nonce": pl.Int64(),
        "failed": pl.Boolean(),
        "call": pl.Boolean(),
        "creates": pl.Boolean(),
    }
)

SIGNINGS = pl.Schema({"hash": pl.String(), "signer": pl.String(), "method": pl.String()})


class Transfer(NamedTuple):
    """One row of the table. `None` always means that the source did not say."""

    hash: str | None
    time: int | None
    """Unix seconds."""
    kind: str
    sender: str
    recipient: str | None
    """If `creates`, the new contract, which not every source names."""
    value: str
    """Decimal digits, since 256 bits fit no column type. The amount is value / 10**decimals.
    A failed transfer keeps the value that it tried to move; use `moved()` for what it did."""
    decimals: int | None = ETHER_DECIMALS
    asset: str | None = ETHER
    """`ETH`, or the token's contract address. Symbols can be forged and identify nothing."""
    symbol: str | None = None
    block: int | None = None
    position: str | None = None
    """Log index or trace id, which tells equal transfers in one transaction apart."""
    nonce: int | None = None
    failed: bool = False
    call: bool | None = None
    """Whether a normal transaction carried calldata."""
    creates: bool = False


def transfers_frame(transfers: Iterable[Transfer]) -> pl.DataFrame:
    """The table of these records."""
    return pl.DataFrame(list(map(tuple, transfers)), schema=SCHEMA, orient="row")


def moved() -> pl.Expr:
    """What changed hands, as a float: whole units, or base units if decimals are null."""
    scale = pl.lit(10.0).pow(pl.col("decimals").fill_null(0))
    return pl.when("failed").then(0.0).otherwise(pl.col("value").cast(pl.Float64) / scale)


@dataclass(frozen=True, slots=True)
class History:
    """Transfers, in any order, and what is known about how they were collected."""

    transfers: pl.DataFrame
    supplied: frozenset[Kind]
    """The lists that were looked at. A kind outside it is "not supplied", which is not "none"."""
    owners: tuple[str, ...] = ()
    """The accounts whose own exports or look-ups these are. Empty for a chain-wide export."""
    notes: tuple[str, ...] = ()
    """Caveats for the reader, such as a list that was cut short."""
    lacking: Mapping[Kind, frozenset[str]] = field(default_factory=dict)
    """Owners for whom a kind was not supplied, although it was for others."""
    partial: Mapping[str, Cut] = field(default_factory=dict)
    """The accounts whose histories are known to be cut. Verdicts read this, and never `notes`."""
    network: Network = ETHEREUM
    names: Mapping[str, str] = field(default_factory=dict)
    """The name tags in the files, by address. They are the export's claims, and outside text."""
    signings: pl.DataFrame = field(default_factory=SIGNINGS.to_frame)
    """Who signed a transaction and its method (a name or a selector), as far as an account's
    export says so. One row a hash. A normal transfer's `from` is its signer in any case."""
