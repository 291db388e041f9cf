"""A trace laid out as rows of boxes, one row a hop, with bands between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from chainsieve.tracing.results import Trace
from chainsieve.tracing.wording import number_in_words

MOST_HOPS = 30

_WIDEST_BAND = 26
_THINNEST_BAND = 1.5
_NAME_FAVOUR = 20
_NEARLY_ALL = 0.99
_OTHERS = ""


@dataclass(frozen=True, slots=True)
class Box:
    address: str
    """Empty for the box that stands for all the smaller accounts of a hop."""
    count: int
    amounts: list[str]
    name: str | None = None
    stop: str | None = None
    listed: bool = False
    swaps: bool = False


@dataclass(frozen=True, slots=True)
class Band:
    top: float
    bottom: float
    """Both in percent of the picture's width."""
    width: float


@dataclass(frozen=True, slots=True)
class Layer:
    hop: int
    boxes: list[Box]
    bands: list[Band]
    """To the layer below."""


def amount_in_words(amount: float, symbol: str | None, asset: str) -> str:
    return f"{number_in_words(amount)} {symbol or f'of token {asset}'}"


def layers_of(trace: Trace, columns: int) -> list[Layer]:
    """From top to bottom, which is the way that the money went."""
    near, far = ("to", "from") if trace.query.backward else ("from", "to")
    arrived = "" if trace.query.backward else "new_"
    steps = trace.flows.filter(
        (pl.col("from") != pl.col("to")) | (pl.col("hop") == 1) & bool(trace.query.transaction),
        pl.col("hop") <= MOST_HOPS,
    ).select(
        *("hop", "amount", "symbol", "asset"),
        near=near,
        far=far,
        weight=pl.col("dollars").fill_null(0.0),
        far_amount=pl.coalesce(f"{arrived}amount", "amount"),
        far_symbol=pl.when(pl.col("venue").is_null()).then("symbol").otherwise(f"{arrived}symbol"),
        far_asset=pl.coalesce(f"{arrived}asset", "asset"),
    )
    if steps.is_empty():
        return []
    hops = steps.sort("hop").partition_by("hop")
    ends = [hops[0].select("weight", "amount", "symbol", "asset", address="near", parent=0.0)]
    places = [_places(ends[0], trace, columns)]
    for step in hops:
        parent = pl.col("near").replace_strict(places[-1], default=places[-1].get(_OTHERS, 50.0))
        names = {name: f"far_{name}" for name in ("amount", "symbol", "asset")}
        ends.append(step.select("weight", **names, address="far", parent=parent))
        places.append(_places(ends[-1], trace, columns))
    joins = [_joins(step, *pair) for step, pair in zip(hops, pairwise(places), strict=True)]
    heaviest = max(weight for join in joins for weight in join.values()) or 1.0
    bands = [
        [
            Band(outer, inner, _band_width(weight / heaviest))
            if trace.query.backward
            else Band(inner, outer, _band_width(weight / heaviest))
            for (inner, outer), weight in sorted(join.items())
        ]
        for join in joins
    ]
    bands.insert(0 if trace.query.backward else len(bands), [])
    layers = [
        Layer(hop, list(_boxes(ends[hop], places[hop], trace)), bands[hop])
        for hop in range(len(ends))
    ]
    return layers[::-1] if trace.query.backward else layers


def _band_width(share: float) -> float:
    return round(max(_THINNEST_BAND, _WIDEST_BAND * share), 1)


def _places(reached: pl.DataFrame, trace: Trace, columns: int) -> dict[str, float]:
    """The middle of each account's box. The largest get one, and a name counts for much."""
    named = trace.rows.filter(pl.col("name").is_not_null())["address"].implode()
    favour = pl.when(pl.col("address").is_in(named)).then(_NAME_FAVOUR).otherwise(1)
    accounts = (
        reached.group_by("address")
        .agg(pl.sum("weight"), pl.mean("parent"))
        .sort(pl.col("weight") * favour, "address", descending=True)
    )
    shown = accounts if accounts.height <= columns else accounts.head(columns - 1)
    # A box under its payer keeps bands from crossing.
    order = shown.sort("parent", maintain_order=True)["address"].to_list()
    order += [_OTHERS] * (shown.height < accounts.height)
    margin = (columns - len(order)) / 2
    return {each: round((margin + at + 0.5) * 100 / columns, 2) for at, each in enumerate(order)}


def _joins(
    step: pl.DataFrame, near: dict[str, float], far: dict[str, float]
) -> dict[tuple[float, float], float]:
    def place(column: str, places: dict[str, float]) -> pl.Expr:
        return pl.col(column).replace_strict(places, default=places.get(_OTHERS, 50.0))

    sums = step.group_by(place("near", near), place("far", far)).agg(pl.sum("weight"))
    return {(top, bottom): weight for top, bottom, weight in sums.iter_rows()}


def _boxes(reached: pl.DataFrame, places: dict[str, float], trace: Trace) -> Iterator[Box]:
    swappers = trace.flows.filter(pl.col("from") == pl.col("to"))["from"]
    for address in places:
        shown = pl.col("address").is_in(list(places))
        own = reached.filter(pl.col("address") == address if address else ~shown)
        sums = own.group_by("symbol", "asset").agg(pl.sum("amount", "weight"))
        sums = sums.sort("weight", "asset", descending=True).select("amount", "symbol", "asset")
        amounts = [amount_in_words(*row) for row in sums.iter_rows()]
        if not address:
            yield Box(address, own["address"].n_unique(), amounts)
            continue
        known = trace.rows.filter(address=address).select(
            pl.col("name", "stop", "list").drop_nulls().first(),
            (pl.col("remaining") < pl.col("amount") * _NEARLY_ALL).any(),
        )
        name, stop, listed, partly = known.row(0)
        stop = f"{stop} in part" if stop and partly else stop
        yield Box(address, 1, amounts, name, stop, listed is not None, address in swappers)
