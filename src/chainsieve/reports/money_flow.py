"""Where an account's money came from and where it went: ribbons for each asset that matters."""

from dataclasses import dataclass, replace

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER
from chainsieve.entities.lists import AddressLists
from chainsieve.reports.transfers import unit_of

ROW_HEIGHT = 56
"""Of one counterparty, in pixels; `.flow li` in page.css must agree."""

_NAMED_PARTIES = 6
_MOST_OTHERS = 100
_UNPRICED_DRAWN = 3
_MOST_TOTALS = 200
_THICKEST = 40


@dataclass(frozen=True, slots=True)
class Counterparty:
    address: str | None
    """`None` stands for all the smaller counterparties together."""
    amount: float
    transfers: int
    is_blocked: bool
    parties: int = 1
    ribbon: str = ""
    """An SVG path, in a box 100 wide with the account in the middle."""


@dataclass(frozen=True, slots=True)
class Side:
    drawn: list[Counterparty]
    others: list[Counterparty]
    """The largest of those that are drawn as one."""


@dataclass(frozen=True, slots=True)
class Total:
    asset: str
    unit: str
    received: float
    sent: float
    transfers: int
    has_blocked: bool

    @property
    def token(self) -> str | None:
        return None if self.asset == ETHER else self.asset


@dataclass(frozen=True, slots=True)
class AssetFlow:
    total: Total
    senders: Side
    recipients: Side
    height: int
    trunk: float
    """The height of the account's own bar."""


@dataclass(frozen=True, slots=True)
class Money:
    account: str
    flows: list[AssetFlow]
    totals: list[Total]
    """Of the assets that are not drawn. None of them has a known price."""
    more_assets: int


def money_of(account: str, sides: pl.DataFrame, network: Network, lists: AddressLists) -> Money:
    """From the rows of `by_side`. Every asset of known worth is drawn, the most valuable first."""
    paid = sides.filter(pl.col("amount") > 0).drop_nulls("asset")
    blocked = lists.blocked.intersection(paid["party"].unique())
    paid = paid.with_columns(is_blocked=pl.col("party").is_in(list(blocked)))
    prices = {asset: float(token.dollars or 0) for asset, token in network.tokens.items()}
    amount, incoming = pl.col("amount"), pl.col("incoming")
    price = pl.col("asset").replace_strict(prices, default=None, return_dtype=pl.Float64)
    assets = (
        paid.group_by("asset")
        .agg(
            pl.max("symbol", "decimals"),
            received=amount.filter(incoming).sum(),
            sent=amount.filter(~incoming).sum(),
            transfers=pl.len(),
            has_blocked=pl.any("is_blocked"),
        )
        .with_columns(worth=price * (pl.col("received") + pl.col("sent")))
        # Of the rest, tokens that the account has spent come first, since anyone can send it spam.
        .sort("worth", pl.col("sent") > 0, "transfers", "asset", descending=True, nulls_last=True)
    )
    drawn = assets["worth"].count() + _UNPRICED_DRAWN
    totals = [
        Total(asset, unit_of(asset, symbol, decimals, network), *figures)
        for asset, symbol, decimals, *figures, _ in assets.head(drawn + _MOST_TOTALS).iter_rows()
    ]
    flows = [_flow(paid.filter(asset=total.asset), total) for total in totals[:drawn]]
    return Money(account, flows, totals[drawn:], assets.height - len(totals))


def _flow(rows: pl.DataFrame, total: Total) -> AssetFlow:
    sides = _side(rows.filter(incoming=True)), _side(rows.filter(incoming=False))
    height = ROW_HEIGHT * max(len(side.drawn) for side in sides)
    largest = max(party.amount for side in sides for party in side.drawn)
    widths = [[max(_THICKEST * p.amount / largest, 1.5) for p in side.drawn] for side in sides]
    senders, recipients = (
        replace(side, drawn=_laid_out(side.drawn, own, edge, height))
        for side, own, edge in zip(sides, widths, (0, 100), strict=True)
    )
    return AssetFlow(total, senders, recipients, height, trunk=max(map(sum, widths)))


def _side(rows: pl.DataFrame) -> Side:
    """A blocked party is named however little it paid."""
    totals = (
        rows.group_by("party")
        .agg(pl.sum("amount"), transfers=pl.len(), is_blocked=pl.any("is_blocked"))
        .sort("amount", "party", descending=True)
    )
    blocked = pl.col("is_blocked") & (pl.col("is_blocked").cum_sum() <= _NAMED_PARTIES)
    named = (pl.int_range(pl.len()) < _NAMED_PARTIES) | blocked
    rest = totals.filter(~named)
    if rest.height < 2:
        return Side([Counterparty(*row) for row in totals.iter_rows()], [])
    sums = rest.select(pl.sum("amount", "transfers"), pl.any("is_blocked"), pl.len()).row(0)
    return Side(
        [
            *(Counterparty(*row) for row in totals.filter(named).iter_rows()),
            Counterparty(None, *sums),
        ],
        [Counterparty(*row) for row in rest.head(_MOST_OTHERS).iter_rows()],
    )


def _laid_out(
    parties: list[Counterparty], widths: list[float], edge: int, height: int
) -> list[Counterparty]:
    row_top = (height - ROW_HEIGHT * len(parties)) / 2
    inner = (height - sum(widths)) / 2
    laid_out = []
    for place, (party, width) in enumerate(zip(parties, widths, strict=True)):
        outer = row_top + ROW_HEIGHT * (place + 0.5) - width / 2
        laid_out.append(replace(party, ribbon=_ribbon(edge, outer, inner, width)))
        inner += width
    return laid_out


def _ribbon(edge: int, outer: float, inner: float, width: float) -> str:
    bend = (edge + 50) / 2
    return (
        f"M{edge},{outer:.1f} C{bend},{outer:.1f} {bend},{inner:.1f} 50,{inner:.1f} v{width:.1f} "
        f"C{bend},{inner + width:.1f} {bend},{outer + width:.1f} {edge},{outer + width:.1f} Z"
    )
