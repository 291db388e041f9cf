"""Selectors that score each feature and keep the best `k`."""

import math
from numbers import Integral

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.utils import check_random_state

from chainsieve.errors import InputError
from chainsieve.learning.estimators.discretising import (
    Codes,
    Floats,
    bin_codes,
    cut_points,
    entropy,
    mutual_information,
)
from chainsieve.learning.selection.base import Matrix, Selector


class RankingSelector(Selector):
    """Keeps the `k` best features: a count, or a share in (0, 1]. `scores_` has every score."""

    def __init__(self, k: float = 10) -> None:
        self.k = k

    def _select(self, X: Matrix, classes: Codes) -> Codes:
        is_count = isinstance(self.k, Integral)
        if self.k <= 0 or (not is_count and self.k > 1):
            raise InputError(f"k must be a positive count or a share up to 1.0, not {self.k}")
        self.scores_ = self._scores(X, classes)
        kept = int(self.k) if is_count else share_of(X.shape[1], self.k)
        return np.argsort(-self.scores_, kind="stable")[:kept]

    def _scores(self, X: Matrix, classes: Codes) -> Floats:
        raise NotImplementedError


def share_of(count: int, share: float) -> int:
    """The share of a count, rounded up, without 0.1 * 30 becoming 4."""
    return math.ceil(round(count * share, 9))


class InformationGainSelector(RankingSelector):
    """Ranks by the bits that a discretised feature tells about the class.

    Parameters
    ----------
    k : int or float
        How many features to keep, or what share of them.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> InformationGainSelector(k=1).fit(X, X[:, 2] > 0.5).selected_.tolist()
    [2]
    """

    def _scores(self, X: Matrix, classes: Codes) -> Floats:
        columns = bin_codes(X, cut_points(X, classes))
        return np.array([mutual_information(codes, classes) / math.log(2) for codes in columns])


class GainRatioSelector(RankingSelector):
    """Ranks by information gain over the feature's own entropy (Quinlan 1986).

    Parameters
    ----------
    k : int or float
        How many features to keep, or what share of them.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> GainRatioSelector(k=1).fit(X, X[:, 2] > 0.5).selected_.tolist()
    [2]
    """

    def _scores(self, X: Matrix, classes: Codes) -> Floats:
        return np.array(
            [
                mutual_information(codes, classes) / entropy(np.bincount(codes))
                if np.ptp(codes)
                else 0.0
                for codes in bin_codes(X, cut_points(X, classes))
            ]
        )


class PCARankingSelector(RankingSelector):
    """Ranks the original features by their weight in the leading principal components.

    A feature's score sums its absolute loadings, each times the component's share of variance,
    over the components that explain `variance` of the standardised data. The labels play no part.

    Parameters
    ----------
    k : int or float
        How many features to keep, or what share of them.
    variance : float

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> X[:, 1] = X[:, 3] = X[:, 0]
    >>> PCARankingSelector(k=3).fit(X, X[:, 2] > 0).get_support().tolist()
    [True, True, False, True]
    """

    def __init__(self, k: float = 10, *, variance: float = 0.95) -> None:
        self.k = k
        self.variance = variance

    def _scores(self, X: Matrix, classes: Codes) -> Floats:
        standard = StandardScaler().fit_transform(_filled(X))
        _, singular, components = np.linalg.svd(np.linalg.qr(standard, mode="r"), False)
        if not singular.any():
            return np.zeros(X.shape[1])
        shares = singular**2 / np.sum(singular**2)
        leading = np.searchsorted(np.cumsum(shares), self.variance) + 1
        return np.asarray(shares[:leading] @ np.abs(components[:leading]))


class ReliefFSelector(RankingSelector):
    """Ranks by how well a feature separates near neighbours of different classes (Kononenko 1994).

    Unlike the entropy rankings, it finds features that matter only together. It looks at the
    `neighbours` nearest rows of each class, around `samples` rows drawn without replacement.

    Parameters
    ----------
    k : int or float
        How many features to keep, or what share of them.
    neighbours, samples : int

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> ReliefFSelector(k=2).fit(X, X[:, 1] * X[:, 3] > 0).get_support().tolist()
    [False, True, False, True]
    """

    def __init__(
        self, k: float = 10, *, neighbours: int = 10, samples: int = 250, random_state: int = 0
    ) -> None:
        self.k = k
        self.neighbours = neighbours
        self.samples = samples
        self.random_state = random_state

    def _scores(self, X: Matrix, classes: Codes) -> Floats:
        if min(self.neighbours, self.samples) < 1:
            raise InputError("neighbours and samples must be at least 1")
        scaled = np.ascontiguousarray(minmax_scale(_filled(X)))
        priors = np.bincount(classes) / len(classes)
        members = [np.flatnonzero(classes == label) for label in range(len(priors))]
        drawn = check_random_state(self.random_state).permutation(len(X))[: self.samples]
        weights = np.zeros(X.shape[1])
        for row in drawn:
            distances = cdist(scaled[[row]], scaled, "cityblock")[0]
            own = classes[row]
            for label, rows in enumerate(members):
                others = rows[rows != row]
                if len(others):
                    near = others[np.argsort(distances[others], kind="stable")[: self.neighbours]]
                    factor = -1 if label == own else priors[label] / (1 - priors[own])
                    weights += factor * np.abs(scaled[near] - scaled[row]).mean(axis=0)
        return weights / len(drawn)


def _filled(X: Matrix) -> Floats:
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return np.asarray(imputer.fit_transform(X), dtype=np.float64)
