"""The contract model's estimator: boosted trees on behaviour, and a linear model of resemblance."""

from typing import Any, Self, cast

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from chainsieve.contracts.features import BEHAVIOUR_NAMES, FEATURE_NAMES
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.models.classifiers import Linear
from chainsieve.models.combined import Piped, Stack
from chainsieve.models.convert import to_predictor
from chainsieve.models.parts import Predictor
from chainsieve.models.steps import Select
from chainsieve.models.trees import LEAF, TreeEnsemble

_BEHAVIOURS = len(BEHAVIOUR_NAMES)
_REDISTRIBUTES = BEHAVIOUR_NAMES.index("redistributes")
# Beside fingerprints of length 1, behaviours at full size would drown them.
_BEHAVIOUR_SCALE = 0.055
_FEWEST_OF_A_CLASS = 10
# The score is logistic(_STEEPNESS * (mean of the two models - _EVEN_ODDS)).
_STEEPNESS, _EVEN_ODDS = 8.0, 0.33

# One split that sinks the margin of a contract that cannot redistribute.
_VETO = TreeEnsemble(
    width=_BEHAVIOURS,
    sizes=np.array([3], np.int32),
    features=np.array([_REDISTRIBUTES, LEAF, LEAF], np.int32),
    thresholds=np.array([0.5, 0, 0]),
    missing_right=np.zeros(3, bool),
    values=np.array([0, -30.0, 0]),
)


class PonziClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Reads the columns of `FEATURE_NAMES`, with labels 0 and 1.

    The trees learn only from contracts that can redistribute deposits, and give 0 to the rest:
    public labels call some token sales and auctions Ponzi schemes, and the trees must not.
    A family of n contracts weighs as much as sqrt(n) single ones.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Array, y: Array, groups: Array | None = None) -> Self:
        if X.shape[1] != len(FEATURE_NAMES):
            raise InputError("the contracts recipe needs bytecode, not a table of features")
        self.classes_ = np.array([0, 1])
        weights: Array = np.ones(len(y))
        if groups is not None:
            _, family, sizes = np.unique(groups, return_inverse=True, return_counts=True)
            weights = sizes[family] ** -0.5
        behaviour = self._fit_behaviour(X[:, :_BEHAVIOURS], y, weights)
        resemblance = self._fit_resemblance(X, y, weights)
        vote = Linear(np.full(2, _STEEPNESS / 2), -_STEEPNESS * _EVEN_ODDS, np.zeros(2))
        self.predictor_ = Stack((behaviour, resemblance), vote)
        return self

    def _fit_behaviour(self, X: Array, y: Array, weights: Array) -> Predictor:
        able = X[:, _REDISTRIBUTES] == 1
        # With too few of them, the labels may be about something else: then use every row.
        gated = np.bincount(y[able], minlength=2).min() >= _FEWEST_OF_A_CLASS
        rows = able if gated else np.ones(len(y), bool)
        booster = XGBClassifier(
            n_estimators=200,
            max_depth=4,
            learning_rate=0.07,
            colsample_bytree=0.3,
            subsample=0.8,
            min_child_weight=0.5,
            max_bin=32,
            n_jobs=1,
            random_state=self.random_state,
        ).fit(X[rows], y[rows], sample_weight=weights[rows])
        trees = cast(TreeEnsemble, to_predictor(booster, X[rows]))
        if gated:
            trees = TreeEnsemble.concatenate([trees, _VETO])
        first_columns = Select(len(FEATURE_NAMES), np.arange(_BEHAVIOURS, dtype=np.int32))
        return Piped((first_columns,), trees, np.zeros(len(FEATURE_NAMES)))

    def _fit_resemblance(self, X: Array, y: Array, weights: Array) -> Predictor:
        scale = np.where(np.arange(X.shape[1]) < _BEHAVIOURS, _BEHAVIOUR_SCALE, 1.0)
        fitted = LogisticRegression(
            C=20, solver="liblinear", dual=True, max_iter=2000, random_state=self.random_state
        ).fit(csr_matrix(X).multiply(scale).tocsr(), y, sample_weight=weights)
        return Linear(fitted.coef_[0] * scale, float(fitted.intercept_[0]), np.zeros(X.shape[1]))

    def predict_proba(self, X: Array) -> Array:
        scores = self.predictor_.scores(X)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Array) -> Array:
        return (self.predictor_.scores(X) >= 0.5).astype(np.int8)

    def as_predictor(self, background: Any) -> Predictor:
        return self.predictor_
