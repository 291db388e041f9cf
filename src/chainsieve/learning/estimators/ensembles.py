"""Gu and Dib's ensembles. Members predict out of fold once, and every search reuses that."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.learning.estimators.fitting import fit_copy, fraud_scores
from chainsieve.learning.estimators.search import Parameters, Search
from chainsieve.learning.estimators.tuning import like_members, merit, out_of_fold
from chainsieve.learning.evaluation.splits import Fold, inner_folds
from chainsieve.models.combined import Stack, Vote
from chainsieve.models.convert import to_predictor
from chainsieve.models.parts import Predictor

_WEIGHTS = tuple(range(1, 11))


class _Ensemble(BinaryClassifier):
    members: Sequence[Any]
    best: int | None
    metric: str
    folds: int
    random_state: int
    estimators_: list[Any]

    def fit(self, X: Any, y: Any, groups: Array | None = None) -> Self:
        """Rows with the same entry in `groups`, or else copies, stay in one fold."""
        X, y = self._checked(X, y)
        if not self.members:
            raise InputError("an ensemble needs at least one member")

        @cache
        def folds() -> list[Fold]:
            return inner_folds(X, y, groups, self.folds, self.random_state)

        @cache
        def unseen(member: int) -> Array:
            return out_of_fold(self.members[member], X, y, groups, folds())

        self.chosen_ = list(range(len(self.members)))
        if self.best is not None and self.best < len(self.members):
            ranked = sorted(self.chosen_, key=lambda m: -merit(y, unseen(m), self.metric))
            self.chosen_ = sorted(ranked[: self.best])
        if isinstance(self, _Blend):
            self._blend(np.column_stack([unseen(member) for member in self.chosen_]), y, folds())
        self._fit_members([self.members[member] for member in self.chosen_], X, y, groups)
        return self

    def _fit_members(self, members: list[Any], X: Array, y: Array, groups: Array | None) -> None:
        self.estimators_ = [fit_copy(member, X, y, groups) for member in members]

    def _member_scores(self, X: Array) -> Array:
        return np.column_stack([fraud_scores(member, X) for member in self.estimators_])

    def _member_predictors(self, background: Array) -> tuple[Predictor, ...]:
        return tuple(to_predictor(member, background) for member in self.estimators_)

    def __sklearn_tags__(self) -> Any:
        return like_members(super().__sklearn_tags__(), self.members)


class _Blend(_Ensemble):
    def _blend(self, unseen: Array, y: Array, folds: list[Fold]) -> None:
        """Learn how to combine the members from their out-of-fold scores."""
        raise NotImplementedError


def _vote(scores: Array, weights: Array, *, hard: bool = False) -> Array:
    return np.asarray(np.average(scores > 0.5 if hard else scores, axis=1, weights=weights)).clip(
        0, 1
    )


class VotingEnsemble(_Blend):
    """A vote of the best members, each with a searched weight from 1 to 10 (Gu and Dib).

    Parameters
    ----------
    members : sequence of classifiers
    best : int or None
        How many members to keep, by their out-of-fold `metric` in `folds` folds. None keeps all.
    voting : {"soft", "hard"}
        Whether to average probabilities or decisions.
    search : Search or None
        How to search the weights. The default is 40 trials of Optuna.

    Attributes
    ----------
    chosen_ : list of int
        The members that were kept.
    weights_ : ndarray of shape (kept members,)

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> vote = VotingEnsemble([LogisticRegression(), GaussianNB()], search=Search(trials=3))
    >>> vote.fit(X, y).predict([[3], [55]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        members: Sequence[Any],
        *,
        voting: Literal["soft", "hard"] = "soft",
        best: int | None = 3,
        search: Search | None = None,
        metric: str = "fraud_f1",
        folds: int = 3,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.voting = voting
        self.best = best
        self.search = search
        self.metric = metric
        self.folds = folds
        self.random_state = random_state

    def _blend(self, unseen: Array, y: Array, folds: list[Fold]) -> None:
        if self.voting not in ("soft", "hard"):
            raise InputError(f"voting is soft or hard, not {self.voting!r}")

        def objective(weights: Parameters) -> float:
            votes = _vote(unseen, np.array([*weights.values()]), hard=self.voting == "hard")
            return merit(y, votes, self.metric)

        space = {f"member {member}": _WEIGHTS for member in self.chosen_}
        search = self.search or Search(seed=self.random_state)
        self.trials_ = search.run(objective, space, (unseen, y, self.voting, self.metric))
        self.weights_ = np.array([*self.trials_[0].parameters.values()], dtype=np.float64)

    def _positive_probability(self, X: Array) -> Array:
        return _vote(self._member_scores(X), self.weights_, hard=self.voting == "hard")

    def as_predictor(self, background: Array) -> Predictor:
        return Vote(self._member_predictors(background), self.weights_, self.voting == "hard")


class StackingEnsemble(_Blend):
    """A searched meta-learner over the out-of-fold scores of the best members (Gu and Dib).

    Parameters
    ----------
    members : sequence of classifiers
    best : int or None
        How many members to keep, by their out-of-fold `metric` in `folds` folds. None keeps all.
    meta_learners : sequence of classifiers or None
        The candidates. The default is logistic regressions, small trees and small boosters.
    search : Search or None
        How to choose among them. The default tries all.

    Attributes
    ----------
    meta_learner_ : classifier
        The best candidate, fitted.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> stack = StackingEnsemble([LogisticRegression(), GaussianNB()], meta_learners=[GaussianNB()])
    >>> stack.fit(X, y).predict([[3], [55]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        members: Sequence[Any],
        *,
        meta_learners: Sequence[Any] | None = None,
        best: int | None = 3,
        search: Search | None = None,
        metric: str = "fraud_f1",
        folds: int = 3,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.meta_learners = meta_learners
        self.best = best
        self.search = search
        self.metric = metric
        self.folds = folds
        self.random_state = random_state

    def _blend(self, unseen: Array, y: Array, folds: list[Fold]) -> None:
        def objective(parameters: Parameters) -> float:
            return merit(y, out_of_fold(parameters["learner"], unseen, y, None, folds), self.metric)

        space = {"learner": self.meta_learners or usual_meta_learners()}
        search = self.search or Search("grid")
        self.trials_ = search.run(objective, space, (unseen, y, folds, self.metric))
        self.meta_learner_ = fit_copy(self.trials_[0].parameters["learner"], unseen, y)

    def _positive_probability(self, X: Array) -> Array:
        return fraud_scores(self.meta_learner_, self._member_scores(X))

    def as_predictor(self, background: Array) -> Predictor:
        final = to_predictor(self.meta_learner_, self._member_scores(background))
        return Stack(self._member_predictors(background), final)


def usual_meta_learners() -> list[Any]:
    """The candidates that stacking searches by default."""
    return [
        *(
            LogisticRegression(C=strength, class_weight={0: 1, 1: fraud_weight})
            for strength in (0.01, 0.1, 1, 10, 100)
            for fraud_weight in (0.5, 1, 2, 4)
        ),
        *(DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (3, 4, 5, 6)),
        *(
            XGBClassifier(n_estimators=rounds, max_depth=depth, learning_rate=0.15, n_jobs=1)
            for rounds in (25, 50)
            for depth in (1, 2, 3)
        ),
    ]


class BoostingChain(_Ensemble):
    """Fits the `best` members in turn, each with more weight on the rows that the last got wrong.

    The update is AdaBoost's, on the error |label - score|, because a forest's hard predictions
    make no mistakes on its own training rows. Members must accept `sample_weight`. They vote with
    the log-odds of their weighted error.

    Parameters
    ----------
    members : sequence of classifiers
    best : int or None
        How many members to keep, by their out-of-fold `metric` in `folds` folds. None keeps all.
    learning_rate : float
        How strongly a row's error raises its weight.

    Attributes
    ----------
    weights_ : ndarray of shape (kept members,)

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> BoostingChain([LogisticRegression(), GaussianNB()]).fit(X, y).predict([[3], [55]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        members: Sequence[Any],
        *,
        learning_rate: float = 1.0,
        best: int | None = 3,
        metric: str = "fraud_f1",
        folds: int = 3,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.learning_rate = learning_rate
        self.best = best
        self.metric = metric
        self.folds = folds
        self.random_state = random_state

    def _fit_members(self, members: list[Any], X: Array, y: Array, groups: Array | None) -> None:
        row_weights = np.ones(len(y))
        self.estimators_, votes = [], []
        for member in members:
            self.estimators_.append(clone(member).fit(X, y, sample_weight=row_weights))
            errors = np.abs(y - fraud_scores(self.estimators_[-1], X))
            # The bounds keep a flawless member from silencing the rest, and every vote above 0.
            error = np.clip(np.average(errors, weights=row_weights), 0.01, 0.499)
            votes.append(np.log((1 - error) / error))
            row_weights = row_weights * np.exp(self.learning_rate * votes[-1] * errors)
            row_weights /= row_weights.mean()
        self.weights_ = np.array(votes)

    def _positive_probability(self, X: Array) -> Array:
        return _vote(self._member_scores(X), self.weights_)

    def as_predictor(self, background: Array) -> Predictor:
        return Vote(self._member_predictors(background), self.weights_)
