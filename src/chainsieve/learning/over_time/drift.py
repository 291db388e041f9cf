"""A drift alarm that needs no labels. It imports only NumPy, so that a service can use it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainsieve.findings import REASON_SEPARATOR

Floats = NDArray[np.floating]

MINIMUM_ROWS = 30

_DECILES = np.linspace(0.1, 0.9, 9)
_EDGE_ROWS = 20_000
# The usual reading of the population stability index: 0.25 is a major shift.
_MAJOR_SHIFT = 0.25
_USUAL_SHIFT_QUANTILE = 0.9
_USUAL_SHIFT_MARGIN = 2.0
_CHANCE_ALARM_RATE = 0.01
_REASONS = 3


@dataclass(frozen=True, slots=True)
class Drift:
    """How far some rows are from the reference. Both figures are None if there were too few."""

    level: float | None
    """The largest ratio of a column's stability index to its limit."""
    alarm: bool | None
    reasons: str


class DriftMonitor:
    """Compares rows with a reference by each column's population stability index.

    A column's limit is what chance alone can give, plus a major shift. Where the reference's own
    `periods` already differ by more than that, the limit rises: only unusual change is an alarm.
    """

    def __init__(
        self, reference: Floats, names: Sequence[str], periods: NDArray[Any] | None = None
    ) -> None:
        self._names = names
        self._rows = len(reference)
        sample = reference[:: max(1, len(reference) // _EDGE_ROWS)]
        self._edges = [_bin_edges(column) for column in sample.T]
        groups = (
            [reference]
            if periods is None
            else (reference[periods == period] for period in np.unique(periods))
        )
        by_period = [self._count(rows) for rows in groups]
        self._counts = np.sum(by_period, axis=0)
        excess = [
            _stability_index(counts, self._counts - counts) - self._chance(rows, self._rows - rows)
            for counts in by_period
            if MINIMUM_ROWS <= (rows := int(counts[0].sum())) <= self._rows - MINIMUM_ROWS
        ]
        usual = np.quantile(excess, _USUAL_SHIFT_QUANTILE, axis=0) if excess else 0.0
        self._allowance = np.maximum(_MAJOR_SHIFT, _USUAL_SHIFT_MARGIN * usual)

    def check(self, rows: Floats) -> Drift:
        """Whether these rows, with the reference's columns, have drifted, and in which columns."""
        if min(len(rows), self._rows) < MINIMUM_ROWS:
            return Drift(None, None, f"too few rows to compare: each side needs {MINIMUM_ROWS}")
        counts = self._count(rows)
        limits = self._allowance + self._chance(len(rows), self._rows)
        levels = _stability_index(counts, self._counts) / limits
        drifted = [column for column in np.argsort(-levels, kind="stable") if levels[column] > 1]
        reasons = [self._describe(column, counts[column]) for column in drifted[:_REASONS]]
        if len(drifted) > _REASONS:
            reasons.append(f"{len(drifted) - _REASONS} more columns have shifted")
        return Drift(float(levels.max()), bool(drifted), REASON_SEPARATOR.join(reasons))

    def _describe(self, column: int, counts: NDArray[np.intp]) -> str:
        """The statement about a column whose share of rows has changed most."""
        edges = self._edges[column]
        now, before = (
            np.append(side.cumsum()[: len(edges)], side[-1]) / side.sum()
            for side in (counts, self._counts[column])
        )
        # An edge just under a common value reads as that value, so it needs other words.
        statements = [
            f"under {above:.4g}" if above in edges else f"at most {edge:.4g}"
            for edge, above in zip(edges, np.nextafter(edges, np.inf), strict=True)
        ]
        most = int(np.argmax(np.abs(now - before)))
        return (
            f"{self._names[column]} is {[*statements, 'missing'][most]} "
            f"in {now[most]:.0%} of rows, against {before[most]:.0%} before"
        )

    def _count(self, rows: Floats) -> NDArray[np.intp]:
        """Rows in each bin of each column. The last bin holds the missing values."""
        missing_bin = 2 * len(_DECILES) + 1
        return np.array(
            [
                np.bincount(
                    np.where(np.isnan(column), missing_bin, np.searchsorted(edges, column)),
                    minlength=missing_bin + 1,
                )
                for edges, column in zip(self._edges, rows.T, strict=True)
            ]
        )

    def _chance(self, rows: int, other_rows: int) -> Floats:
        """An index that sampling noise rarely reaches: Laurent and Massart's chi-square bound."""
        freedom = np.count_nonzero(self._counts, axis=1)
        tail = math.log(len(self._names) / _CHANCE_ALARM_RATE)
        return np.asarray(
            (freedom + 2 * np.sqrt(freedom * tail) + 2 * tail) * (1 / rows + 1 / other_rows)
        )


def _bin_edges(column: Floats) -> Floats:
    """Deciles. A value that spans several gets its own bin, so that a fall below it shows too."""
    known = column[~np.isnan(column)]
    if not len(known):
        return known
    edges, repeats = np.unique(np.quantile(known, _DECILES, method="lower"), return_counts=True)
    return np.union1d(edges, np.nextafter(edges[repeats > 1], -np.inf))


def _stability_index(counts: NDArray[np.intp], reference: NDArray[np.intp]) -> Floats:
    # One extra row, spread like the pooled data, keeps an empty bin from making the index infinite.
    pooled = (counts + reference + 1e-9) / (counts[0].sum() + reference[0].sum())
    seen, expected = ((side + pooled) / (side[0].sum() + 1) for side in (counts, reference))
    return np.asarray(np.sum((seen - expected) * np.log(seen / expected), axis=1))
