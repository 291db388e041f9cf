"""What a model is made of: predictors, and the steps that prepare their input.

Every part is a dataclass of plain values that checks itself when it is made. A part that was
read from a file is therefore as safe to run as one that was just trained.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainsieve.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int32]

LOGISTIC_SLOPE = 0.25


class Predictor(ABC):
    """Turns rows of features into fraud probabilities. NaN is a missing value."""

    width: int
    """The number of features in a row."""

    @abstractmethod
    def scores(self, rows: ArrayLike) -> Floats:
        """One probability a row."""

    @abstractmethod
    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        """The scores, and how far each feature pushed each row towards fraud (below 0: away)."""

    @property
    def slope(self) -> float:
        """Probability per unit of contribution at even odds, which makes predictors comparable."""
        return 1.0


class Step(ABC):
    """Turns rows of `width` features into rows of `output_width` features."""

    width: int

    @abstractmethod
    def apply(self, rows: Floats) -> Floats:
        """The new rows. The old ones are left as they are."""

    @property
    def output_width(self) -> int:
        return self.width

    @property
    def origins(self) -> Integers | None:
        """The input column behind each output column, or None if the step mixes columns."""
        return np.arange(self.width, dtype=np.int32)


def require(condition: object, problem: str) -> None:
    """Refuse a part that does not hold together."""
    if not condition:
        raise InputError(problem)


def require_array(
    array: Any, name: str, dtype: type, *shape: int | None, finite: bool = True
) -> None:
    """Refuse anything but an array of this type and shape. None stands for any length."""
    require(
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)),
        f"{name} has the wrong type or shape",
    )
    require(not finite or np.isfinite(array).all(), f"{name} holds a value that is not finite")


def as_rows(rows: ArrayLike, width: int, dtype: type | None = np.float64) -> Floats:
    """The caller's rows as a matrix, checked against the number of features."""
    matrix: Floats = np.asarray(rows, dtype=dtype)
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise InputError(f"the model takes rows of {width} features, not shape {matrix.shape}")
    return matrix


def logistic(margins: Floats) -> Floats:
    """Log-odds as probabilities, without overflow."""
    return 1.0 / (1.0 + np.exp(-np.maximum(margins, -700.0)))
