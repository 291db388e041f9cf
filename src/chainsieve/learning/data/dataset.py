"""Labelled rows: the one form in which data reaches the audit, evaluation and training."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chainsieve.errors import InputError
from chainsieve.learning.recipes import DEFAULT, Recipe

if TYPE_CHECKING:
    from chainsieve.learning.evaluation.splits import Split

Array = NDArray[Any]

UNLABELLED = -1

_PER_ROW = ("features", "labels", "ids", "groups", "times", "amounts", "augmented", "places")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels, with what is needed to split them honestly.

    Every array has one entry a row.
    """

    features: Array
    """Shape (rows, features). NaN is a blank."""
    feature_names: tuple[str, ...]
    labels: Array
    """1 for fraud, 0 for ordinary, or `UNLABELLED`. Unlabelled rows are in no fold."""
    name: str = "the data"
    subject: Literal["accounts", "contracts", "table"] = "table"
    ids: Array | None = None
    groups: Array | None = None
    """Rows with the same group are never on both sides of a split."""
    times: Array | None = None
    """Numbers that grow with time, such as Unix seconds or steps."""
    amounts: Array | None = None
    """What each row is worth, for economic efficiency. Without it every row is worth 1."""
    augmented: Array | None = None
    """True for derived rows, which are trained on but never tested. They need `groups`."""
    places: Array | None = None
    """Where each row stood, from 0, before any were left out. None if none have been."""
    distinct: bool = False
    """Rows with equal features are not copies, as where the features are a few small counts."""
    other_columns: pl.DataFrame | None = None
    """Identifiers and text that are not features. The audit still looks at them."""
    recipe: Recipe = DEFAULT
    """What to train when the user names nothing."""
    split: "Split | None" = None
    """How to test when the user names nothing. `None` means five folds."""
    attachments: Callable[["Dataset"], Mapping[str, Array]] | None = None
    """Given the training rows, makes the arrays that a scorer needs beside the predictor."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """JSON-ready facts for the model file."""
    context: Any = None
    """Whatever a reader's own recipes need beside the rows, such as a graph."""

    def __post_init__(self) -> None:
        if self.features.shape != (len(self.labels), len(self.feature_names)):
            raise ValueError("features must have a row for each label and a column for each name")
        if self.augmented is not None and self.groups is None:
            raise ValueError("augmented rows must share a group with their originals")

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def testable(self) -> Array:
        """Which rows may be tested on."""
        known: Array = self.labels != UNLABELLED
        return known if self.augmented is None else known & ~self.augmented

    def labelled(self) -> Self:
        """The dataset without its unlabelled rows."""
        known = self.labels != UNLABELLED
        return self if known.all() else self.take(known)

    def take(self, rows: Array) -> Self:
        """The dataset of these rows, given as positions or as a mask."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        columns = {name: getattr(self, name) for name in (*_PER_ROW, "other_columns")}
        taken = {name: cells[rows] for name, cells in columns.items() if cells is not None}
        return replace(self, **{"places": rows, **taken})

    def select(self, names: Sequence[str]) -> Self:
        """The dataset with only these features, in this order."""
        if missing := [name for name in names if name not in self.feature_names]:
            raise InputError(f"{self.name} has no number column named {missing[0]!r}")
        columns = [self.feature_names.index(name) for name in names]
        return replace(self, features=self.features[:, columns], feature_names=tuple(names))

    def require_both_classes(self) -> None:
        """Raise `InputError` unless there are fraud rows and ordinary rows."""
        known = self.labels[self.labels != UNLABELLED]
        if not len(known):
            raise InputError(f"{self.name} has no labelled rows")
        if known.min() == known.max():
            found = "fraud" if known[0] else "ordinary"
            raise InputError(
                f"{self.name} has one class only: all {len(known):,} labelled rows are {found}. "
                "A model needs both fraud and ordinary rows"
            )
