"""What an export says besides its transfers: name tags, signers, methods and tokens' prices."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER
from chainsieve.sources.fields import Fields
from chainsieve.sources.row_amounts import has_money_signs
from chainsieve.sources.transfers import SIGNINGS, Kind, moved

# Of one file. A chain-wide export has the transactions themselves, and too many to keep.
_MOST_KEPT = 100_000
_LONGEST_TEXT = 100
SELECTOR_CHARACTERS = 10
# A price that an explorer gives is the token's own if it is within this factor of ours.
_PRICE_TOLERANCE = 10
_TRANSFER = ["hash", "from", "to", "value", "symbol"]


@dataclass
class Claims:
    """One file's, gathered while it is read."""

    names: dict[str, str] = field(default_factory=dict)
    signings: list[pl.DataFrame] = field(default_factory=list)
    priced: list[pl.DataFrame] = field(default_factory=list)
    """Token transfers that name no contract, with the price of one token where it has one."""
    rounded: bool = False

    def observe(self, fields: Fields, transfers: pl.DataFrame) -> None:
        """Take in a table, and its transfers row for row."""
        for side in ("from", "to"):
            if fields.column(f"{side}_name") and len(self.names) < _MOST_KEPT:
                tags = _text(fields.written(f"{side}_name"))
                pairs = transfers.select(side, tag=tags).drop_nulls().unique(maintain_order=True)
                self.names |= dict(pairs.iter_rows())
        says = fields.layout.account_list or fields.column("signer")
        if says and sum(map(len, self.signings)) < _MOST_KEPT:
            self.signings.append(_signings(fields, transfers))
        if fields.column("label") and fields.column("worth"):
            price = pl.lit(fields.dollars()) / moved()
            rows = transfers.with_columns(price=price).filter(pl.col("asset").is_null())
            self.priced.append(rows.filter(pl.col("price") > 0).select(*_TRANSFER, "price"))
        self.rounded |= has_money_signs(fields)


def _text(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.head(_LONGEST_TEXT).replace(["", "-", "0x"], None)


def _signings(fields: Fields, transfers: pl.DataFrame) -> pl.DataFrame:
    own = pl.when(pl.col("kind") == Kind.NORMAL.value).then("from")
    selector = fields.text("input").str.head(SELECTOR_CHARACTERS).str.extract("^(0x[0-9a-f]{8})$")
    inner = transfers["kind"] == Kind.INTERNAL.value
    method = _text(fields.written("method").str.extract("^([^(]*)"))
    return transfers.select(
        "hash",
        signer=pl.coalesce(own, fields.addresses("signer")),
        method=method.fill_null(selector.set(inner, None)),
    )


def join_signings(claims: Sequence[Claims]) -> pl.DataFrame:
    """All that the files say of each transaction, in one row."""
    rows = pl.concat([SIGNINGS.to_frame(), *(rows for each in claims for rows in each.signings)])
    known = rows.drop_nulls("hash").filter(pl.any_horizontal(pl.exclude("hash").is_not_null()))
    return known.group_by("hash", maintain_order=True).agg(pl.all().first(ignore_nulls=True))


def with_known_tokens(
    transfers: pl.DataFrame, claims: Sequence[Claims], network: Network
) -> tuple[pl.DataFrame, list[str]]:
    """Fill in the contracts and decimals of the network's well-known tokens. Also gives notes."""
    notes = []
    if any(each.rounded for each in claims):
        notes.append("token amounts were formatted as money, and so may be rounded to cents")
    if unnamed := transfers["asset"].null_count():
        if priced := [rows for each in claims for rows in each.priced]:
            transfers = _identify(transfers, pl.concat(priced), network)
        found = unnamed - transfers["asset"].null_count()
        notes.append(
            "the export names no token contract. Transfers taken for a well-known token by their "
            f"symbol and price: {found:,} of {unnamed:,}. Any others have no known worth. "
            "The explorer's full CSV download names every contract"
        )
    if transfers["decimals"].has_nulls():
        decimals = {address: token.decimals for address, token in network.tokens.items()}
        known = pl.col("asset").replace_strict(decimals, default=None, return_dtype=pl.UInt8)
        transfers = transfers.with_columns(pl.col("decimals").fill_null(known))
    return transfers, notes


def _identify(transfers: pl.DataFrame, priced: pl.DataFrame, network: Network) -> pl.DataFrame:
    """Anyone can copy a symbol, but an explorer gives the copy no price."""
    tokens = [(t.symbol, a, t.dollars) for a, t in network.tokens.items() if a != ETHER]
    schema = {"symbol": pl.String, "contract": pl.String, "dollars": pl.Float64}
    ratio = pl.col("price") / pl.col("dollars")
    found = (
        priced.join(pl.DataFrame(tokens, schema, orient="row"), on="symbol")
        .filter(ratio.is_between(1 / _PRICE_TOLERANCE, _PRICE_TOLERANCE))
        .unique(_TRANSFER)
    )
    joined = transfers.join(
        found, on=_TRANSFER, how="left", nulls_equal=True, maintain_order="left"
    )
    return joined.with_columns(pl.coalesce("asset", "contract")).select(transfers.columns)
