"""Where an account's money came from and where it went, laid out as ribbons, an asset each."""

from dataclasses import dataclass

import polars as pl

from chainsieve.sources.transfers import ETHER

ROW_HEIGHT = 44
"""Of one counterparty, in pixels; `.flow li` in page.css must agree."""

_NAMED_PARTIES = 6
_MOST_ASSETS = 3
_THICKEST = 36
_LONGEST_SYMBOL = 16


@dataclass(frozen=True, slots=True)
class Party:
    address: str | None
    """`None` stands for all the smaller counterparties together."""
    parties: int
    amount: float
    transfers: int
    ribbon: str
    """An SVG path, in a box 100 wide with the account in the middle."""


@dataclass(frozen=True, slots=True)
class Flow:
    token: str | None
    unit: str
    received: float
    sent: float
    senders: list[Party]
    recipients: list[Party]
    height: int
    trunk: float
    """The height of the account's own bar."""


def money_flows(own: pl.DataFrame) -> list[Flow]:
    """Flows for rows with `incoming`, `party` and `amount`: ether, then the most used tokens."""
    paid = own.filter(pl.col("amount") > 0).drop_nulls("asset")
    # Tokens that the account has spent come first, since anyone can send it spam.
    assets = (
        paid.group_by("asset")
        .agg(spent=pl.col("incoming").not_().sum(), uses=pl.len())
        .sort(pl.col("asset") == ETHER, "spent", "uses", "asset", descending=True)
    )
    return [_flow(paid.filter(asset=asset), asset) for asset in assets["asset"][:_MOST_ASSETS]]


def unit_of(asset: str | None, symbol: str | None, decimals: int | None) -> str:
    """What to write after an amount. A token that calls itself ether is marked as a token."""
    if asset == ETHER:
        return ETHER
    name = (symbol or "").strip()[:_LONGEST_SYMBOL]
    if not name.isascii() or name.upper() in ("", ETHER):
        name = f"{name} tokens".strip()
    return name if decimals is not None else f"base units of {name}"


def _flow(rows: pl.DataFrame, asset: str) -> Flow:
    senders, recipients = (_parties(rows.filter(incoming=side)) for side in (True, False))
    height = ROW_HEIGHT * max(len(senders), len(recipients))
    scale = _THICKEST / max(amount for _, _, amount, _ in senders + recipients)

    def side(parties: list[tuple[str | None, int, float, int]], edge: int) -> list[Party]:
        widths = [max(amount * scale, 1.0) for _, _, amount, _ in parties]
        row_top = (height - ROW_HEIGHT * len(parties)) / 2
        inner = (height - sum(widths)) / 2
        laid_out = []
        for place, (party, width) in enumerate(zip(parties, widths, strict=True)):
            outer = row_top + ROW_HEIGHT * (place + 0.5) - width / 2
            laid_out.append(Party(*party, _ribbon(edge, outer, inner, width)))
            inner += width
        return laid_out

    received, sent = (sum(party[2] for party in parties) for parties in (senders, recipients))
    trunk = max(sum(max(party[2] * scale, 1.0) for party in each) for each in (senders, recipients))
    symbol, decimals = rows.select(pl.col("symbol", "decimals").max()).row(0)
    return Flow(
        token=None if asset == ETHER else asset,
        unit=unit_of(asset, symbol, decimals),
        received=received,
        sent=sent,
        senders=side(senders, 0),
        recipients=side(recipients, 100),
        height=height,
        trunk=trunk,
    )


def _parties(rows: pl.DataFrame) -> list[tuple[str | None, int, float, int]]:
    totals = (
        rows.group_by("party")
        .agg(parties=pl.lit(1), amount=pl.sum("amount"), transfers=pl.len())
        .sort("amount", "party", descending=True)
    )
    if len(totals) <= _NAMED_PARTIES + 1:
        return totals.rows()
    rest = totals[_NAMED_PARTIES:].drop("party").sum().row(0)
    return [*totals[:_NAMED_PARTIES].rows(), (None, *rest)]


def _ribbon(edge: int, outer: float, inner: float, width: float) -> str:
    bend = (edge + 50) / 2
    return (
        f"M{edge},{outer:.1f} C{bend},{outer:.1f} {bend},{inner:.1f} 50,{inner:.1f} v{width:.1f} "
        f"C{bend},{inner + width:.1f} {bend},{outer + width:.1f} {edge},{outer + width:.1f} Z"
    )
