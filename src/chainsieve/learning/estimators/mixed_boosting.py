"""AdaBoost over classifiers of different kinds."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from chainsieve.errors import InputError
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.learning.estimators.discretising import Codes, Floats
from chainsieve.models.combined import Vote
from chainsieve.models.convert import to_predictor
from chainsieve.models.parts import Predictor

# Enough of each class in every sample for a nearest-neighbour vote.
_LEAST_PER_CLASS = 8


class MixedBoostingClassifier(BinaryClassifier):
    """AdaBoost.M1 by resampling (Freund and Schapire 1996), with the members taking turns.

    A member that is no better than chance is dropped. The score is the weighted share of votes.

    Parameters
    ----------
    members : sequence of classifiers
        They need not support sample weights.
    passes : int
        The turns that each member gets.
    max_samples : int
        The most rows, drawn by the current weights, that a member learns from in a turn.

    Attributes
    ----------
    votes_ : list of float
        The weight of each of `estimators_`.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> boosted = MixedBoostingClassifier([LogisticRegression(), GaussianNB()]).fit(X, y)
    >>> boosted.predict([[3], [55]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        members: Sequence[Any],
        *,
        passes: int = 3,
        max_samples: int = 10_000,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.passes = passes
        self.max_samples = max_samples
        self.random_state = random_state

    def _fit(self, X: Floats, y: Codes) -> None:
        random = check_random_state(self.random_state)
        size = min(len(y), self.max_samples)
        weights = np.full(len(y), 1 / len(y))
        self.estimators_, self.votes_ = [], []
        for _, member in itertools.product(range(self.passes), self.members):
            drawn = np.concatenate([_draw(weights * (y == c), size, random) for c in (0, 1)])
            fitted = clone(member).fit(X[drawn], y[drawn])
            wrong = fitted.predict(X) != y
            error = weights[wrong].sum()
            if error >= 0.5:
                continue
            # A flawless member counts as half a mistake, or its vote would be infinite.
            odds = (1 - error) / (error or 0.5 / len(y))
            self.estimators_.append(fitted)
            self.votes_.append(math.log(odds))
            weights[wrong] *= odds
            weights /= weights.sum()
        if not self.estimators_:
            raise InputError("no member of the ensemble does better than chance on these rows")

    def _positive_probability(self, X: Floats) -> Floats:
        ballots = [member.predict(X) for member in self.estimators_]
        return np.asarray(np.average(ballots, axis=0, weights=self.votes_)).clip(0, 1)

    def as_predictor(self, background: Floats) -> Predictor:
        members = tuple(to_predictor(member, background) for member in self.estimators_)
        return Vote(members, np.array(self.votes_), hard=True)


def _draw(weights: Floats, size: int, random: np.random.RandomState) -> Codes:
    """One class's part of a sample of this size."""
    count = max(_LEAST_PER_CLASS, round(size * weights.sum()))
    return random.choice(len(weights), count, p=weights / weights.sum())
