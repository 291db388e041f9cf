"""Correlation-based feature selection (Hall 1999)."""

import functools
import heapq
from collections.abc import Callable

import numpy as np

from chainsieve.errors import InputError
from chainsieve.learning.estimators.discretising import (
    Codes,
    Floats,
    bin_codes,
    cut_points,
    entropy,
)
from chainsieve.learning.selection.base import Matrix, Selector

# A smaller rise in merit is rounding, not progress.
_IMPROVEMENT = 1e-9


class CorrelationSelector(Selector):
    """Finds features that each predict the class and do not predict one another (Hall 1999).

    A subset's merit is `sum(r_cf) / sqrt(k + 2 * sum(r_ff))`, where r is the symmetric uncertainty
    of discretised columns. Best-first search grows subsets from the empty one. If no feature says
    anything about the class, all are kept.

    Parameters
    ----------
    patience : int
        The search stops after this many expansions in a row that bring no better subset.

    Attributes
    ----------
    selected_ : ndarray of int
        The kept columns, in the order in which they were added.
    merit_ : float

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> CorrelationSelector().fit(X, X[:, 0] + X[:, 1] > 0).get_support().tolist()
    [True, True, False, False]
    """

    def __init__(self, *, patience: int = 5) -> None:
        self.patience = patience

    def _select(self, X: Matrix, classes: Codes) -> Codes:
        if self.patience < 1:
            raise InputError(f"patience must be at least 1, not {self.patience}")
        codes = bin_codes(X, cut_points(X, classes))
        # A column with one bin is uncorrelated with everything, and can only lower a merit.
        varied = np.flatnonzero(np.ptp(codes, axis=1))
        codes = codes[varied]
        uncertainty = _uncertainty_with(codes)
        subset, self.merit_ = _best_first(
            uncertainty(classes),
            functools.cache(lambda feature: uncertainty(codes[feature])),
            self.patience,
        )
        return varied[list(subset)] if subset else np.arange(X.shape[1])


def _uncertainty_with(codes: Codes) -> Callable[[Codes], Floats]:
    """A function that gives one column's symmetric uncertainty with each row of `codes`."""
    own = np.array([entropy(np.bincount(column)) for column in codes])
    width = int(codes.max(initial=0)) + 1

    def uncertainty(other: Codes) -> Floats:
        shifted = other * width
        joint = np.array([entropy(np.bincount(shifted + column)) for column in codes])
        return np.asarray(2 - 2 * joint / (own + entropy(np.bincount(other))))

    return uncertainty


def _best_first(
    relevance: Floats, redundancy: Callable[[int], Floats], patience: int
) -> tuple[tuple[int, ...], float]:
    """The best subset found, in the order in which it grew, and its merit."""
    best: tuple[int, ...] = ()
    best_merit, stale = 0.0, 0
    frontier = [(0.0, best)]
    expanded: set[frozenset[int]] = set()
    while frontier and stale < patience:
        subset = heapq.heappop(frontier)[1]
        if frozenset(subset) in expanded:
            continue
        expanded.add(frozenset(subset))
        members = list(subset)
        overlap = sum((redundancy(member) for member in members), np.zeros(len(relevance)))
        # Summed over the members, the overlap is k + 2 * sum(r_ff), since each r_ii is 1.
        merits = (relevance[members].sum() + relevance) / np.sqrt(
            overlap[members].sum() + 1 + 2 * overlap
        )
        stale += 1
        for feature in np.setdiff1d(np.arange(len(merits)), members).tolist():
            merit, grown = float(merits[feature]), (*subset, feature)
            heapq.heappush(frontier, (-merit, grown))
            if merit > best_merit + _IMPROVEMENT:
                best, best_merit, stale = grown, merit, 0
    return best, best_merit
