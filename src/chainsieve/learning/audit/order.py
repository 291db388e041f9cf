"""When a row was made, or where it stands in the file, as a clue to its label."""

from collections.abc import Iterator, Sequence

import numpy as np

from chainsieve.findings import Finding, Verdict
from chainsieve.learning.audit.tallies import Column, leak, separation
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.data.dates import may_hold_serial_dates
from chainsieve.tables.table import column_key

_TELLING_AUC = 0.7
_TIME_NAMES = {"block", "blocknumber", "blockheight", "date", "timestamp", "timestep", "year"}
# Unix times from before Bitcoin's first block to 2039.
_EARLIEST, _LATEST = 1.2e9, 2.2e9


def dates(dataset: Dataset, columns: Sequence[Column]) -> Iterator[Finding]:
    """Dates that predict the label, also where they hide in a number column."""
    if dataset.times is not None:
        strength = separation(Column("time", dataset.times, dataset.labels).tally[1])
        if strength >= _TELLING_AUC:
            sentence = (
                f"The share of fraud changes over time (ROC-AUC {strength:.3f}), "
                "so only a split by time shows how a model will do later"
            )
            yield leak("dates", Verdict.ELEVATED, sentence, [], len(dataset))
    for column in columns:
        values, counts = column.tally
        named = column.is_date or (column_key(column.name) in _TIME_NAMES and not column.words)
        if named:
            holds, dated = "dates", counts[~np.isnan(values)]
        elif column.is_feature and may_hold_serial_dates(column.name, values):
            holds, dated = "what look like a spreadsheet's serial dates", counts[values > 0]
        else:
            holds, dated = "a raw Unix timestamp", counts[_timestamps(values, counts.sum(axis=1))]
        if (strength := separation(dated)) >= _TELLING_AUC:
            yield leak(
                "dates",
                Verdict.HIGH if column.is_feature else Verdict.ELEVATED,
                f"{column.name!r} holds {holds} in {dated.sum() / counts.sum():.0%} of rows, and "
                f"the date predicts the label (ROC-AUC {strength:.3f}). The classes come from "
                "different periods, so a model can learn the period instead",
                [column.name],
                dated.sum(),
            )


def _timestamps(values: Array, sizes: Array) -> Array:
    """Which values are Unix times. Amounts of that size spill over both ends of the range."""
    for unit in (1, 1e3, 1e6, 1e9):
        inside: Array = (values >= _EARLIEST * unit) & (values <= _LATEST * unit)
        around = (values >= _EARLIEST * unit / 1.3) & (values <= _LATEST * unit * 1.3) & ~inside
        count = sizes[inside].sum()
        if count >= 0.2 * sizes.sum() and sizes[around].sum() <= 0.02 * count and inside.sum() > 5:
            return inside
    return np.zeros(len(values), dtype=bool)


def row_order(dataset: Dataset) -> Iterator[Finding]:
    """A table whose classes stand in blocks."""
    if dataset.subject != "table":
        return
    labels = dataset.labels
    strength = separation(np.column_stack([1 - labels, labels]).astype(np.int64))
    changes = np.count_nonzero(np.diff(labels))
    expected = 2 * labels.mean() * (1 - labels.mean()) * len(labels)
    in_runs = changes < min(expected / 2, expected - 5 * expected / np.sqrt(len(labels)) - 5)
    if strength >= _TELLING_AUC or in_runs:
        yield leak(
            "row-order",
            Verdict.ELEVATED,
            f"Row order predicts the label: it differs in {changes:,} of {len(labels) - 1:,} pairs "
            f"of adjacent rows, against {expected:,.0f} if shuffled. "
            "The classes may have been collected separately, and "
            "any row number would leak",
            [],
            len(labels),
        )
