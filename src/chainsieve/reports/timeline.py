"""An account's transfers over time, laid out as bars: received above the axis, sent below."""

from dataclasses import dataclass

import polars as pl

from chainsieve.reports.page import moment

_MOST_BARS = 72
_FEWEST_BARS = 24
_DAY = 86_400
_STEPS = {
    "minute": 60,
    "10 minutes": 600,
    "hour": 3_600,
    "6 hours": 21_600,
    "day": _DAY,
    "3 days": 3 * _DAY,
    "week": 7 * _DAY,
    "30 days": 30 * _DAY,
    "91 days": 91 * _DAY,
    "365 days": 365 * _DAY,
}


@dataclass(frozen=True, slots=True)
class Bar:
    slot: int
    start: int
    received: int
    sent: int


@dataclass(frozen=True, slots=True)
class Timeline:
    step: str
    slots: int
    bars: list[Bar]
    most_received: int
    most_sent: int
    labels: tuple[str, str, str]
    """The times at the left edge, the middle and the right edge."""


def timeline(own: pl.DataFrame) -> Timeline | None:
    """The picture for rows with `time` and `incoming`, or `None` if none has a time."""
    timed = own.drop_nulls("time")
    if timed.is_empty():
        return None
    first, last = timed.select(pl.min("time").alias("first"), pl.max("time")).row(0)
    fitting = [name for name, size in _STEPS.items() if (last - first) / size < _MOST_BARS]
    step = fitting[0] if fitting else list(_STEPS)[-1]
    size = _STEPS[step]
    origin = first - first % size
    counts = (
        timed.group_by(slot=(pl.col("time") - origin) // size)
        .agg(received=pl.sum("incoming"), sent=pl.col("incoming").not_().sum())
        .sort("slot")
    )
    bars = [Bar(slot, origin + slot * size, *both) for slot, *both in counts.iter_rows()]
    slots = max(bars[-1].slot + 1, _FEWEST_BARS)
    pattern = "%Y-%m-%d" if size >= _DAY else "%b %d %H:%M"
    left, middle, right = (moment(origin + slots * size * part, pattern) for part in (0, 0.5, 1))
    most = counts.select("received", "sent").max().row(0)
    return Timeline(step, slots, bars, most[0], most[1], (left, middle, right))
