"""The Bayesian classifiers that scikit-learn lacks: a network, and logistic regression."""

import itertools

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.learning.estimators.discretising import (
    Codes,
    Floats,
    bin_codes,
    cut_points,
    entropy,
)

_EVIDENCE_ROUNDS = 20


class BayesianNetworkClassifier(BinaryClassifier):
    """Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt 1997) on discretised features.

    Each feature depends on the class and on one other feature. The tree is the one with the most
    information between features given the class.

    Parameters
    ----------
    smoothing : float
        Added to each count.

    Attributes
    ----------
    parents_ : ndarray of shape (features,)
        The feature that each depends on. The root is its own parent.

    Examples
    --------
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> BayesianNetworkClassifier().fit(X, y).predict([[3], [55]]).tolist()
    [False, True]
    """

    def __init__(self, *, smoothing: float = 0.5) -> None:
        self.smoothing = smoothing

    def _fit(self, X: Floats, y: Codes) -> None:
        self.cuts_ = cut_points(X, y)
        codes = bin_codes(X, self.cuts_)
        self.parents_ = _dependence_tree(codes, y)
        self.log_prior_ = np.log(np.bincount(y) / len(y))
        self.log_tables_ = []
        for feature, parent in enumerate(self.parents_):
            # The root is its own parent; the class alone conditions it.
            given = codes[parent] * (parent != feature)
            shape = (len(self.cuts_[parent]) + 1, len(self.cuts_[feature]) + 1, 2)
            counts = np.full(shape, float(self.smoothing))
            np.add.at(counts, (given, codes[feature], y), 1)
            self.log_tables_.append(np.log(counts / counts.sum(axis=1, keepdims=True)))

    def _positive_probability(self, X: Floats) -> Floats:
        codes = bin_codes(X, self.cuts_)
        joint = self.log_prior_ + sum(
            table[codes[parent] * (parent != feature), codes[feature]]
            for feature, (parent, table) in enumerate(
                zip(self.parents_, self.log_tables_, strict=True)
            )
        )
        return np.asarray(softmax(joint, axis=1)[:, 1])


def _dependence_tree(codes: Codes, y: Codes) -> Codes:
    """Each feature's parent in the Chow-Liu tree. Features with one bin stay their own parent."""
    parents = np.arange(len(codes))
    varied = np.flatnonzero(np.ptp(codes, axis=1))
    if len(varied) < 2:
        return parents
    with_class = 2 * codes[varied] + y
    shifted = codes[varied] * (with_class.max() + 1)
    own = [entropy(np.bincount(column)) for column in with_class]
    costs = np.zeros((len(varied), len(varied)))
    for a, b in itertools.combinations(range(len(varied)), 2):
        # I(A;B|Y) is H(A,Y) + H(B,Y) - H(A,B,Y) - H(Y), and H(Y) is the same for every pair.
        costs[a, b] = entropy(np.bincount(shifted[a] + with_class[b])) - own[a] - own[b] - 1
    order, above = breadth_first_order(minimum_spanning_tree(costs), 0, directed=False)
    parents[varied[order[1:]]] = varied[above[order[1:]]]
    return parents


class BayesianLogisticRegression(BinaryClassifier):
    """Logistic regression with a Gaussian prior, in the Laplace approximation (MacKay 1992).

    Predictions average over the posterior, so they move towards 0.5 where the training data says
    little. Scale the features first.

    Attributes
    ----------
    precision_ : float
        Of the prior, set by maximising the evidence.
    weights_ : ndarray of shape (features + 1,)
        The posterior's mode, with the intercept last. `covariance_` is its spread.

    Examples
    --------
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> BayesianLogisticRegression().fit(X / 60, y).predict([[0.1], [0.9]]).tolist()
    [False, True]
    """

    def _fit(self, X: Floats, y: Codes) -> None:
        design = _with_intercept(X)
        mode = LogisticRegression(solver="newton-cholesky", warm_start=True)
        precision = 1.0
        for _ in range(_EVIDENCE_ROUNDS):
            self.precision_ = precision
            mode.set_params(C=1 / precision).fit(design[:, :-1], y)
            self.weights_ = np.append(mode.coef_, mode.intercept_)
            fitted = expit(design @ self.weights_)
            curvature = (design.T * (fitted * (1 - fitted))) @ design
            prior = np.diag([precision] * X.shape[1] + [0.0])
            self.covariance_ = np.linalg.pinv(curvature + prior, hermitian=True)
            determined = X.shape[1] - np.trace(self.covariance_ @ prior)
            precision = float(np.clip(determined / (np.sum(mode.coef_**2) + 1e-12), 1e-2, 1e4))
            if np.isclose(precision, self.precision_, rtol=0.05):
                break

    def _positive_probability(self, X: Floats) -> Floats:
        design = _with_intercept(X)
        variance = np.sum((design @ self.covariance_) * design, axis=1)
        return np.asarray(expit(design @ self.weights_ / np.sqrt(1 + np.pi * variance / 8)))


def _with_intercept(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])
