"""Supervised discretisation and the entropies built on it, for selectors and Bayesian networks."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


def entropy(counts: NDArray[np.integer]) -> float:
    """Entropy, in nats, of the distribution that these counts describe."""
    total = counts.sum()
    return max(0.0, float(math.log(total) - xlogy(counts, counts).sum() / total))


def mutual_information(first: Codes, second: Codes) -> float:
    """Mutual information, in nats, of two columns of small non-negative codes."""
    joint = joint_counts(first, second)
    return max(0.0, entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint))


def joint_counts(first: Codes, second: Codes) -> Codes:
    """The contingency table of two columns of codes."""
    rows, columns = int(first.max()) + 1, int(second.max()) + 1
    return np.bincount(first * columns + second, minlength=rows * columns).reshape(rows, columns)


def cut_points(X: NDArray[np.floating], classes: Codes) -> list[Floats]:
    """Each column's cuts under Fayyad and Irani's minimum description length rule.

    A column that says nothing about the class gets no cut. Missing values are left out.
    """
    counts = np.arange(len(X) + 1)
    x_log_x = xlogy(counts, counts)
    return [_column_cuts(np.ascontiguousarray(column), classes, x_log_x) for column in X.T]


def bin_codes(X: NDArray[np.floating], cuts: list[Floats]) -> Codes:
    """Bin numbers, shaped (columns, rows). A missing value takes the bin after the last."""
    codes = np.empty(X.shape[::-1], dtype=np.intp)
    for target, column, points in zip(codes, X.T, cuts, strict=True):
        target[:] = np.where(np.isnan(column), len(points) + 1, np.searchsorted(points, column))
    return codes


def _column_cuts(column: NDArray[np.floating], classes: Codes, x_log_x: Floats) -> Floats:
    known = ~np.isnan(column)
    values, position = np.unique(column[known], return_inverse=True)
    if len(values) < 2:
        return np.empty(0)
    # below[c, i] counts the rows of class c among the i smallest distinct values.
    below = np.pad(joint_counts(classes[known], position).cumsum(axis=1), ((0, 0), (1, 0)))
    cuts = []
    pending = [(0, len(values))]
    while pending:
        start, stop = pending.pop()
        offset = _accepted_split(below[:, start : stop + 1] - below[:, [start]], x_log_x)
        if offset:
            split = start + offset
            cuts.append((float(values[split - 1]) + float(values[split])) / 2)
            pending += [(start, split), (split, stop)]
    return np.sort(cuts)


def _accepted_split(below: Codes, x_log_x: Floats) -> int:
    """How many distinct values lie left of the best cut, or 0 if it does not pay for itself."""
    whole, left = below[:, -1], below[:, 1:-1]
    if not left.size:
        return 0
    right = whole[:, None] - left
    disorder = sum(x_log_x[side.sum(axis=0)] - x_log_x[side].sum(axis=0) for side in (left, right))
    best = int(np.argmin(disorder))
    rows = int(whole.sum())
    gain = entropy(whole) - np.min(disorder) / rows
    whole_cost, left_cost, right_cost = (
        np.count_nonzero(part) * entropy(part) for part in (whole, left[:, best], right[:, best])
    )
    description = math.log(3 ** int(np.count_nonzero(whole)) - 2) + math.log(rows - 1)
    return best + 1 if gain * rows > description - whole_cost + left_cost + right_cost else 0
