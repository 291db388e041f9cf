"""The counting and the tests of significance that the audit's checks share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from chainsieve.findings import Finding, Verdict
from chainsieve.learning.data.dataset import Array, Dataset

CLASS_NAMES = ("ordinary", "fraud")

# Thousands of values are tested in one audit, and clean data must raise no finding.
_CHANCE = 1e-8
_STANDARD_ERRORS = 5.0
_LEAST_SHARE_OF_CLASS = 0.05
_BINS = 32


@dataclass(frozen=True, eq=False)
class Column:
    """One column as numbers beside the labels. Text is numbered, with its `words` kept."""

    name: str
    values: Array
    labels: Array
    is_feature: bool = True
    is_date: bool = False
    words: Sequence[str] | None = None

    @cached_property
    def tally(self) -> tuple[Array, Array]:
        """The distinct values in order, blank last, and each one's ordinary and fraud counts."""
        distinct, position = np.unique(self.values, return_inverse=True)
        counts = np.bincount(2 * position + self.labels, minlength=2 * len(distinct))
        return distinct, counts.reshape(-1, 2)

    def spell(self, value: float) -> str:
        return f"{value:.10g}" if self.words is None else repr(self.words[int(value)][:40])


def columns_of(dataset: Dataset) -> list[Column]:
    """The features, then the columns that the reader set aside."""
    labels = dataset.labels
    named = zip(dataset.feature_names, dataset.features.T, strict=True)
    columns = [Column(name, values, labels) for name, values in named]
    for cells in [] if dataset.other_columns is None else dataset.other_columns:
        words = cells.drop_nulls().unique().sort().to_list() if cells.dtype == pl.String else None
        numbers = cells.to_physical() if words is None else cells.rank("dense") - 1
        values = numbers.cast(pl.Float64).to_numpy()
        columns.append(Column(cells.name, values, labels, False, cells.dtype.is_temporal(), words))
    return columns


def gives_away(counts: Array, totals: Array, ratio: float) -> Array:
    """For sets of rows with these class counts: which are large, lopsided and not so by chance.

    Lopsided means that one class falls in the set `ratio` times as often as the other.
    """
    shares = counts / totals
    most, least = shares.max(axis=1), shares.min(axis=1)
    telling: Array = (most >= _LEAST_SHARE_OF_CLASS) & (most >= ratio * least)
    for row in np.flatnonzero(telling):
        from scipy.stats import hypergeom  # Slow to import, and clean data never needs it.

        rare = shares[row].argmin()
        chance = hypergeom.cdf(counts[row, rare], totals.sum(), totals[rare], counts[row].sum())
        telling[row] = chance < _CHANCE
    return telling


def class_counts(labels: Array) -> Array:
    """How many are ordinary and how many are fraud."""
    return np.bincount(labels, minlength=2)


def separation(counts: Array) -> float:
    """The ROC-AUC of the best use of a column with this tally, or 0.5 if chance explains it.

    The column is used as it is, upside down, or as ranges ranked by their share of fraud.
    """
    totals = counts.sum(axis=0)
    if not totals.all():
        return 0.5
    sizes = counts.sum(axis=1)
    bins = min(_BINS, max(2, int(totals.min()) // 10))
    ranges = np.zeros((bins, 2))
    np.add.at(ranges, (sizes.cumsum() - sizes) * bins // totals.sum(), counts)
    ranges = ranges[np.argsort(ranges[:, 1] / np.maximum(ranges.sum(axis=1), 1))]
    error = np.sqrt((totals.sum() + 1) / (12 * totals.prod(dtype=float)))
    # Ranking the ranges by their own labels gains about this much from noise alone.
    flattery = error * np.sqrt(bins - 1)
    plain, ranked = 0.5 + abs(_auc(counts) - 0.5), _auc(ranges)
    real = max(plain, ranked - flattery) > 0.5 + _STANDARD_ERRORS * error
    return max(plain, ranked) if real else 0.5


def _auc(counts: Array) -> float:
    ordinary, fraud = (counts / counts.sum(axis=0)).T
    return float(fraud @ (ordinary.cumsum() - ordinary / 2))


def whose(counts: Array, totals: Array) -> str:
    """Such as `829 rows, all fraud`."""
    label = int((counts / totals).argmax())
    if counts[label] == counts.sum():
        return f"{counts.sum():,} rows, all {CLASS_NAMES[label]}"
    ordinary, fraud = counts / totals
    return f"{counts.sum():,} rows ({fraud:.1%} of the fraud rows, {ordinary:.1%} of the ordinary)"


def listed(names: Sequence[str]) -> str:
    """The first few column names, quoted."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(map(repr, names[:3])) + more


def leak(kind: str, severity: Verdict, sentence: str, columns: Sequence[str], rows: int) -> Finding:
    """A finding of the audit."""
    return Finding(kind, severity, sentence, {"columns": list(columns), "rows": int(rows)}, "audit")
