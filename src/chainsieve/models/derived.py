"""Features that are worked out from other features, in front of a predictor."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from chainsieve.models.parts import Floats, Integers, Predictor, as_rows, require, require_array

MOST_FORMULAS = 4096

# Tree libraries work in float32, and sums of two values must stay finite there.
LARGEST = 1e37
# Six digits survive float32 and spreadsheets, so saving a table again does not change the count.
_MOST_DIGITS = 6
_NEAR = 1e-3
_SMALL_COUNT = 32
_BLOCK_ROWS = 8192


class Operation(IntEnum):
    """The numbers are part of the model file format."""

    RATIO = 0
    DIFFERENCE = 1
    PRODUCT = 2
    SUM = 3
    LEANING = 4
    """The rough log-odds of two counts: of fraud neighbours, and of ordinary ones."""
    DIGITS = 5
    """How round a value is: its significant digits."""
    CROWDING = 6
    """How many training values lie within 0.1% of it."""


def significant_digits(values: Floats) -> Floats:
    """0 for zero, 1 to 6, or 7 for anything longer."""
    size = np.abs(values)
    leading = size / 10.0 ** np.floor(np.log10(size))
    digits = np.where(size == 0, 0.0, np.where(np.isnan(size), np.nan, 1.0))
    for place in range(_MOST_DIGITS):
        shifted = leading * 10.0**place
        digits += np.abs(shifted - np.rint(shifted)) > 1e-7 * shifted
    return digits


def crowding(values: Floats, known: Floats) -> Floats:
    """For each value, how many of the sorted `known` values are near it."""
    order = np.argsort(values)  # Searching in order is several times faster.
    ranked, counts = values[order], np.empty(len(values))
    reach = np.abs(ranked) * _NEAR
    counts[order] = known.searchsorted(ranked + reach, "right") - known.searchsorted(ranked - reach)
    return np.where(np.isnan(values), np.nan, counts)


def _leaning(fraud: Floats, ordinary: Floats) -> Floats:
    """Capped and rounded, since an exact count that leaves a row out would betray its label."""
    odds = (np.minimum(fraud, 5) + 0.2) / (np.minimum(ordinary, 20) + 1)
    return np.asarray(np.rint(np.log(odds)))


def calculate(operation: int, left: Floats, right: Floats) -> Floats:
    """One derived column. For `CROWDING`, `right` is the sorted training values."""
    with np.errstate(all="ignore"):
        if operation == Operation.DIGITS:
            return significant_digits(left)
        if operation == Operation.CROWDING:
            return crowding(left, right)
        result: Floats = (np.divide, np.subtract, np.multiply, np.add, _leaning)[operation](
            left, right
        )
        return result.clip(-LARGEST, LARGEST)


@dataclass(eq=False)
class Derived(Predictor):
    """Appends a column for each formula, and gives its share of a score back to its sources."""

    formulas: Integers
    """Rows of (operation, left, right). Operands are earlier columns; for `CROWDING`, `right` is a
    row of `known`."""
    known: Floats
    predictor: Predictor

    def __post_init__(self) -> None:
        require_array(self.formulas, "the list of formulas", np.int32, None, 3)
        require_array(self.known, "the training values", np.float64, None, None, finite=False)
        self.width = self.predictor.width - len(self.formulas)
        operations, left, right = self.formulas.T
        earlier = self.width + np.arange(len(self.formulas))
        limits = np.where(operations == Operation.CROWDING, len(self.known), earlier)
        require(
            self.width > 0
            and len(self.formulas) <= MOST_FORMULAS
            and (self.formulas >= 0).all()
            and ((operations < len(Operation)) & (left < earlier) & (right < limits)).all(),
            "a derived feature is malformed",
        )

    def scores(self, rows: ArrayLike) -> Floats:
        return np.concatenate([self.predictor.scores(block) for block in self._blocks(rows)])

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        scores, contributions = [], []
        for block in self._blocks(rows):
            block_scores, shares = self.predictor.explain(block)
            shares = np.array(shares.T, order="C")
            for column, (operation, left, right) in reversed(
                [*enumerate(self.formulas, self.width)]
            ):
                for source in (left, left if operation == Operation.CROWDING else right):
                    shares[source] += shares[column] / 2
            scores.append(block_scores)
            contributions.append(shares[: self.width].T.copy())
        return np.concatenate(scores), np.concatenate(contributions)

    @property
    def slope(self) -> float:
        return self.predictor.slope

    def _blocks(self, rows: ArrayLike) -> Iterator[Floats]:
        matrix = as_rows(rows, self.width)
        for block in np.array_split(matrix, 1 + len(matrix) // _BLOCK_ROWS):
            yield extend(block, self.formulas, self.known)


def extend(rows: Floats, formulas: Integers, known: Floats, own: Floats | None = None) -> Floats:
    """The rows with their derived columns appended.

    In training, `own[k]` is 1 for the rows whose own value is in `known[k]`. A small count leaves
    it out. A large one does not, or one less than a common value's count would tell the class.
    """
    columns = np.empty((rows.shape[1] + len(formulas), len(rows)))
    columns[: rows.shape[1]] = rows.T.clip(-LARGEST, LARGEST)
    for column, (operation, left, right) in enumerate(formulas.tolist(), rows.shape[1]):
        counts = operation == Operation.CROWDING
        columns[column] = calculate(operation, columns[left], (known if counts else columns)[right])
        if counts and own is not None:
            columns[column] -= own[right] * (columns[column] <= _SMALL_COUNT)
    return columns.T
