"""Times divided into periods: steps, blocks of numbers, or days, weeks and months."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.data.dates import as_unix_time

MOST_PERIODS = 1_000

_USUAL_PERIODS = 60
_UNITS = {"hour": "h", "day": "d", "week": "w", "month": "mo", "quarter": "q", "year": "y"}
# Numbers in this range, or in its milli-, micro- or nanoseconds, are Unix times from 1973 on.
_EARLIEST, _LATEST = 1e8, 1e10


class Calendar(NamedTuple):
    """How the user wants time divided. None leaves the choice to the data."""

    length: str | float | None
    start: str | float | None


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods that hold rows, in order."""

    starts: pl.Series
    """When each begins: a number, or a UTC time."""
    earliest: Array
    """The time of each one's first row, as the dataset has it."""
    first_tested: int

    @classmethod
    def dividing(
        cls, dataset: Dataset, length: str | float | None, start: str | float | None
    ) -> Self:
        """Divide the rows. Testing starts at `start`, at the data's own cut, or half-way."""
        if dataset.times is None:
            raise InputError(f"name the time column of {dataset.name} with --time")
        times = _as_moments(dataset.times)
        floored = _fitting_floor(times) if length is None else _floor(times, str(length))
        starts = floored.unique().sort().alias("period")
        if not 2 <= len(starts) <= MOST_PERIODS:
            raise InputError(
                f"the rows fall in {len(starts):,} period(s), and 2 to {MOST_PERIODS:,} are "
                "needed: choose another length with --period"
            )
        if start is None and dataset.split is not None:
            start = dataset.split.test_from
        first = len(starts) // 2 if start is None else int((starts < _point(start, times)).sum())
        if not 0 < first < len(starts):
            raise InputError(
                f"the start must come after the first period, {starts[0]}, "
                f"and no later than the last, {starts[-1]}"
            )
        in_order = np.sort(dataset.times)
        return cls(starts, in_order[floored.sort().search_sorted(starts).to_numpy()], first)

    def of(self, dataset: Dataset) -> Array:
        """Each row's position in `starts`, for the divided dataset or a part of it."""
        assert dataset.times is not None
        return np.asarray(np.searchsorted(self.earliest, dataset.times, side="right") - 1)

    @property
    def tested(self) -> range:
        return range(self.first_tested, len(self.starts))


def _as_moments(times: Array) -> pl.Series:
    for unit in (1, 1e3, 1e6, 1e9):
        if _EARLIEST * unit <= times.min() and times.max() < _LATEST * unit:
            return pl.Series((times / unit * 1e3).astype(np.int64)).cast(pl.Datetime("ms"))
    return _whole_if_possible(pl.Series(times))


def _whole_if_possible(numbers: pl.Series) -> pl.Series:
    whole = numbers.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(numbers).all() else numbers


def _fitting_floor(times: pl.Series) -> pl.Series:
    """The shortest round periods of which there are few enough to read."""
    if times.dtype.is_temporal():
        lengths = list(_UNITS)
    elif times.n_unique() <= _USUAL_PERIODS:
        return times
    else:
        decade = math.floor(math.log10(np.ptp(times.to_numpy()) / _USUAL_PERIODS))
        lengths = [f"{factor}e{decade}" for factor in (1, 2, 5, 10, 20)]
    for length in lengths:
        if (floored := _floor(times, length)).n_unique() <= _USUAL_PERIODS:
            break
    return floored


def _floor(times: pl.Series, length: str) -> pl.Series:
    if times.dtype.is_temporal():
        asked = re.fullmatch(rf"([1-9]\d{{0,3}})? ?({'|'.join(_UNITS)})s?", length.strip().lower())
        if asked is None:
            raise InputError(f"the times are dates, so --period is like week or '3 days': {length}")
        return times.dt.truncate(f"{asked[1] or 1}{_UNITS[asked[2]]}")
    width = _number(length, "--period")
    if width <= 0:
        raise InputError(f"--period must be more than 0, not {length}")
    return _whole_if_possible((times / width).round(9).floor() * width)


def _point(start: str | float, times: pl.Series) -> datetime | float:
    if not times.dtype.is_temporal():
        return _number(str(start), "--start")
    try:
        if re.fullmatch(r"\d{5}(\.\d+)?", str(start)):
            start = datetime.fromtimestamp(as_unix_time(float(start)), UTC).isoformat()
        moment = datetime.fromisoformat(str(start))
    except ValueError:
        raise InputError(f"the times are dates, so --start is like 2024-01-31: {start}") from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _number(text: str, option: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"the times are numbers, so {option} must be a number too, not {text!r}")
