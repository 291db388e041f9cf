"""The page for `walk-forward` and `drift`: figures by period, plotted above their table."""

import itertools
import math
from collections.abc import Sequence

import polars as pl

from chainsieve.reports.about import About
from chainsieve.reports.page import render

_HEIGHT = 200
_MOST_TICKS = 6
_LINES = {"fraud_precision": "in", "fraud_recall": "out", "fraud_f1": "low"}


def over_time_report(rows: pl.DataFrame, files: Sequence[str], recipe: str | None = None) -> str:
    """One self-contained page, from the rows that `walk_forward` or `drift` returned."""
    rows = rows.with_columns(
        pl.col(pl.Datetime).dt.to_string("%Y-%m-%d %H:%M").str.strip_suffix(" 00:00")
    )
    step = 100 / rows.height
    periods = rows.with_columns(x=(pl.int_range(pl.len()) + 0.5) * step).to_dicts()
    title = f"{'Walk-forward test on' if recipe else 'Drift in'} {', '.join(files)}"
    return render(
        "over_time.html",
        About(title, files=files, models=[recipe] if recipe else []),
        height=_HEIGHT,
        step=step,
        periods=periods,
        ticks=periods[:: math.ceil(rows.height / _MOST_TICKS)],
        most_drift=max(2, math.ceil(max(rows["drift"].fill_null(0)))),
        lines=[
            (name, tone, _runs([period["x"] for period in periods], rows[name]))
            for name, tone in _LINES.items()
            if name in rows
        ],
        table=rows.drop("reasons"),
    )


def _runs(xs: list[float], values: pl.Series) -> list[list[tuple[float, float]]]:
    """The points of a line, which breaks where a period has no figure."""
    runs = itertools.groupby(zip(xs, values, strict=True), key=lambda point: point[1] is not None)
    return [[(x, _HEIGHT * (1 - value)) for x, value in run] for known, run in runs if known]
