"""Fitted classifiers other than trees, in NumPy alone."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainsieve.models.parts import (
    LOGISTIC_SLOPE,
    Floats,
    Predictor,
    as_rows,
    logistic,
    require,
    require_array,
)

# Distances worked on at once: few enough to stay in the processor's cache.
_BLOCK_CELLS = 1 << 16
_PATH_POINTS = (0.125, 0.375, 0.625, 0.875)


def occlusion(
    scores: Callable[[Floats], Floats], rows: Floats, typical: Floats
) -> tuple[Floats, Floats]:
    """Scores, and how much each falls when one feature takes its typical value instead."""
    actual = scores(rows)
    contributions = np.zeros(rows.shape)
    for feature, value in enumerate(typical):
        differing = np.flatnonzero(rows[:, feature] != value)
        if len(differing):
            altered = rows[differing]
            altered[:, feature] = value
            contributions[differing, feature] = actual[differing] - scores(altered)
    return actual, contributions


def _blocks(count: int, cells_a_row: int) -> Iterator[slice]:
    step = 8 + _BLOCK_CELLS // cells_a_row
    return (slice(start, start + step) for start in range(0, count, step))


@dataclass(eq=False)
class Linear(Predictor):
    """Log-odds that are a weighted sum of the features."""

    weights: Floats
    intercept: float
    typical: Floats

    def __post_init__(self) -> None:
        require_array(self.weights, "the list of weights", np.float64, None)
        self.width = len(self.weights)
        require_array(self.typical, "the typical row", np.float64, self.width)

    def scores(self, rows: ArrayLike) -> Floats:
        return logistic(as_rows(rows, self.width) @ self.weights + self.intercept)

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        return self.scores(rows), (as_rows(rows, self.width) - self.typical) * self.weights

    @property
    def slope(self) -> float:
        return LOGISTIC_SLOPE


@dataclass(eq=False)
class RadialMachine(Predictor):
    """A support vector machine with an RBF kernel, whose output is log-odds."""

    vectors: Floats
    weights: Floats
    gamma: float
    intercept: float
    typical: Floats

    def __post_init__(self) -> None:
        require_array(self.vectors, "the table of support vectors", np.float64, None, None)
        require(self.vectors.size and self.gamma >= 0, "a support vector machine is malformed")
        count, self.width = self.vectors.shape
        require_array(self.weights, "the list of weights", np.float64, count)
        require_array(self.typical, "the typical row", np.float64, self.width)
        # With [x, |x|^2, 1] on the left, one product gives -gamma * |x - v|^2.
        centred = self.vectors - self.typical
        lengths = np.square(centred).sum(axis=1)
        self._exponents = self.gamma * np.vstack([2 * centred.T, -np.ones(count), -lengths])

    def scores(self, rows: ArrayLike) -> Floats:
        return logistic(self._sums(as_rows(rows, self.width), self.weights) + self.intercept)

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        """Integrated gradients, along the line from the typical row."""
        offsets = as_rows(rows, self.width) - self.typical
        weighted = np.column_stack([self.vectors * self.weights[:, None], self.weights])
        gradients = np.zeros(offsets.shape)
        for share in _PATH_POINTS:
            points = self.typical + share * offsets
            sums = self._sums(points, weighted)
            gradients += sums[:, :-1] - points * sums[:, -1:]
        return self.scores(rows), offsets * gradients * (2 * self.gamma / len(_PATH_POINTS))

    @property
    def slope(self) -> float:
        return LOGISTIC_SLOPE

    def _sums(self, rows: Floats, weights: Floats) -> Floats:
        extended = np.ones((len(rows), self.width + 2))
        centred = np.subtract(rows, self.typical, out=extended[:, :-2])
        extended[:, -2] = np.einsum("ij,ij->i", centred, centred)
        sums = np.empty((len(rows), *weights.shape[1:]))
        for block in _blocks(len(rows), len(self.vectors)):
            exponents = extended[block] @ self._exponents
            sums[block] = np.exp(exponents, out=exponents) @ weights
        return sums


@dataclass(eq=False)
class _NearestPoints(Predictor):
    """Judges a row by the `count` training rows nearest to it."""

    points: Floats
    count: int
    typical: Floats

    def __post_init__(self) -> None:
        require_array(self.points, "the table of training rows", np.float64, None, None)
        require(0 < self.count <= len(self.points), "the number of neighbours is out of range")
        self.width = self.points.shape[1]
        require_array(self.typical, "the typical row", np.float64, self.width)

    @abstractmethod
    def _judge(self, neighbours: NDArray[np.intp], distances: Floats) -> Floats: ...

    def scores(self, rows: ArrayLike) -> Floats:
        matrix = as_rows(rows, self.width)
        centred = self.points - self.typical
        half_lengths = np.square(centred).sum(axis=1) / 2
        scores = np.empty(len(matrix))
        for block in _blocks(len(matrix), len(self.points)):
            remoteness = half_lengths - (matrix[block] - self.typical) @ centred.T
            nearest = np.argpartition(remoteness, self.count - 1, axis=1)[:, : self.count]
            distances = np.linalg.norm(self.points[nearest] - matrix[block, None], axis=2)
            scores[block] = self._judge(nearest, distances)
        return np.where(np.isfinite(matrix).all(axis=1), scores, np.nan)

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        return occlusion(self.scores, as_rows(rows, self.width), self.typical)


@dataclass(eq=False)
class Neighbours(_NearestPoints):
    """The share of fraud among the nearest training rows."""

    labels: Floats
    by_distance: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        require_array(self.labels, "the list of labels", np.float64, len(self.points))

    def _judge(self, neighbours: NDArray[np.intp], distances: Floats) -> Floats:
        weights = (
            1 / np.maximum(distances, 1e-150) if self.by_distance else np.ones(distances.shape)
        )
        shares: Floats = (self.labels[neighbours] * weights).sum(axis=1) / weights.sum(axis=1)
        return shares


@dataclass(eq=False)
class OutlierFactor(_NearestPoints):
    """The local outlier factor. It is no probability until `Mapped` makes it one."""

    reaches: Floats
    densities: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        require_array(self.reaches, "the list of reaches", np.float64, len(self.points))
        require_array(self.densities, "the list of densities", np.float64, len(self.points))

    def _judge(self, neighbours: NDArray[np.intp], distances: Floats) -> Floats:
        reach = np.maximum(distances, self.reaches[neighbours]).mean(axis=1) + 1e-10
        factors: Floats = self.densities[neighbours].mean(axis=1) * reach
        return factors
