"""Cells that give away the label: blanks, empty rows, single values and whole columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from chainsieve.findings import Finding, Verdict
from chainsieve.learning.audit.tallies import (
    Column,
    class_counts,
    gives_away,
    leak,
    listed,
    separation,
    whose,
)
from chainsieve.learning.data.dataset import Array, Dataset

# A blank says how a row was collected, so it takes much less to distrust one than a value.
_BLANK_RATIO = 5
_VALUE_RATIO = 200
_SEPARATING_AUC = 0.97
_MOST_OF_A_KIND = 5


def blanks(columns: Sequence[Column]) -> Iterator[Finding]:
    """Columns that are blank far more often in one class."""
    totals = class_counts(columns[0].labels)
    telling = [
        (column, np.isnan(column.values))
        for column in columns
        if np.isnan(column.tally[0][-1])
        and gives_away(column.tally[1][-1:], totals, _BLANK_RATIO)[0]
    ]
    for names, rows in _alike([(column.name, rows) for column, rows in telling]):
        yield leak(
            "blanks",
            Verdict.HIGH,
            f"Blanks give away the label: {listed(names)} {'are' if names[1:] else 'is'} blank in "
            f"{whose(class_counts(columns[0].labels[rows]), totals)}. "
            "A model that learns this fails when the same fact arrives as 0",
            names,
            rows.sum(),
        )


def empty_rows(dataset: Dataset) -> Iterator[Finding]:
    """Rows of one class that are blank or 0 in most columns, such as accounts with no history."""
    nothing = ~((dataset.features > 0) | (dataset.features < 0))
    used, totals = ~nothing.all(axis=0), class_counts(dataset.labels)
    counts = np.column_stack([nothing[dataset.labels == label].sum(axis=0) for label in (0, 1)])
    pure = np.flatnonzero(gives_away(counts, totals, _VALUE_RATIO))
    candidates = [nothing[:, column] for column in pure[np.argsort(-counts[pure].sum(axis=1))]]
    for rows in [*candidates, nothing.all(axis=1)]:
        found = class_counts(dataset.labels[rows])
        empty = np.flatnonzero(nothing[rows].all(axis=0) & used)
        # What most of a class has in common is what the class is, not a gap in collecting it.
        if (found > totals / 2).any() or len(empty) < max(3, used.sum() / 2):
            continue
        if gives_away(found[None], totals, _VALUE_RATIO)[0]:
            empty = empty[np.argsort(counts[empty].sum(axis=1), kind="stable")]
            names = [dataset.feature_names[column] for column in empty]
            yield leak(
                "empty-rows",
                Verdict.HIGH,
                f"Empty rows give away the label: {whose(found, totals)}, have nothing but zeros "
                f"and blanks in {len(names)} of {used.sum()} columns ({listed(names)}). "
                "A model would learn that having no history decides the class",
                names,
                rows.sum(),
            )
            return


def single_values(columns: Sequence[Column]) -> Iterator[Finding]:
    """Exact values that many rows of one class have, and next to none of the other."""
    labels, totals = columns[0].labels, class_counts(columns[0].labels)
    found = {}
    for column in columns:
        values, counts = column.tally
        telling = np.flatnonzero(gives_away(counts, totals, _VALUE_RATIO) & ~np.isnan(values))
        if len(telling) and separation(counts) < _SEPARATING_AUC:
            best = telling[(counts[telling] / totals).max(axis=1).argmax()]
            found[column.name] = (-(counts[best] / totals).max(), column, values[best])
    ranked = sorted(found.values(), key=lambda entry: entry[0])[: 20 * _MOST_OF_A_KIND]
    groups = _alike([(column.name, column.values == value) for _, column, value in ranked])
    for names, rows in groups[:_MOST_OF_A_KIND]:
        _, column, value = found[names[0]]
        others = f" The same rows stand out in {listed(names[1:])}." if names[1:] else ""
        yield leak(
            "single-value",
            Verdict.ELEVATED,
            f"One value gives away the label: {column.name!r} is {column.spell(value)} in "
            f"{whose(class_counts(labels[rows]), totals)}.{others} "
            "Check whether it comes from how the rows were collected",
            names,
            rows.sum(),
        )


def separating_columns(columns: Sequence[Column]) -> Iterator[Finding]:
    """Features that all but decide the label on their own."""
    strengths = {c.name: separation(c.tally[1]) for c in columns if c.is_feature}
    strong = [name for name, strength in strengths.items() if strength >= _SEPARATING_AUC]
    for name in sorted(strong, key=lambda name: -strengths[name])[:_MOST_OF_A_KIND]:
        yield leak(
            "separating-column",
            Verdict.HIGH,
            f"{name!r} alone nearly separates the classes (ROC-AUC {strengths[name]:.3f}). "
            "If it is only known once the label is, leave it out with --drop",
            [name],
            len(columns[0].labels),
        )


def _alike(found: Sequence[tuple[str, Array]]) -> list[tuple[list[str], Array]]:
    """Columns gathered into one finding where they single out nearly the same rows."""
    groups: list[tuple[list[str], Array]] = []
    for name, rows in found:
        for names, first in groups:
            if (rows & first).sum() >= 0.8 * (rows | first).sum():
                names.append(name)
                break
        else:
            groups.append(([name], rows))
    return groups
