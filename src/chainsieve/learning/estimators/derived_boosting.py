"""The default recipe: gradient boosting over features that it derives for itself."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy.special import expit
from xgboost import XGBClassifier

from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.models.convert import to_predictor
from chainsieve.models.derived import Derived, Operation, calculate, extend
from chainsieve.models.parts import Predictor
from chainsieve.models.trees import LEAF, TreeEnsemble

Formula = tuple[int, int, int]

_SAMPLED_A_CLASS = 8_000
_ROWS_A_FORMULA = 40


class DerivedBoostingClassifier(BinaryClassifier):
    """The mean log-odds of three XGBoost models, over the given features and derived ones.

    Trees cut along one column at a time, so they cannot see a fee per transaction or a round
    amount. Small boosters screen the ratios and differences of the most useful columns, then the
    ratios and products of those with the originals; about `derived` are kept. The best columns also
    get their significant digits, how many training values lie close, and which class those lean to.
    """

    def __init__(
        self,
        *,
        derived: int = 120,
        rounds: int = 400,
        learning_rate: float = 0.07,
        random_state: int = 0,
    ) -> None:
        self.derived = derived
        self.rounds = rounds
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, X: Array, y: Array) -> None:
        shuffled = np.random.default_rng(self.random_state).permutation(len(y))
        sample = np.concatenate([shuffled[y[shuffled] == c][:_SAMPLED_A_CLASS] for c in (0, 1)])
        formulas, best = self._search(X[sample], y[sample])
        values, own = _extended(X[sample], formulas)[:, best].T, np.zeros((2, len(y)), dtype=bool)
        own[y[sample], sample] = True
        self.known_ = np.sort(
            np.concatenate([np.where(y[sample] == c, values, np.nan) for c in (0, 1)])
        )

        def add(operation: Operation, left: Sequence[int], right: Sequence[int]) -> list[int]:
            first = X.shape[1] + len(formulas)
            formulas.extend((operation, *pair) for pair in zip(left, right, strict=True))
            return [*range(first, first + len(left))]

        digits = add(Operation.DIGITS, best, best)
        ordinary = add(Operation.CROWDING, best, range(len(best)))
        fraud = add(Operation.CROWDING, best, range(len(best), 2 * len(best)))
        add(Operation.SUM, fraud, ordinary)
        leaning = add(Operation.LEANING, fraud, ordinary)
        self.formulas_ = np.array(formulas, dtype=np.int32).reshape(-1, 3)
        features = extend(X, self.formulas_, self.known_, own.repeat(len(best), axis=0))
        derived_digits = [d for d, column in zip(digits, best, strict=True) if column >= X.shape[1]]

        # Boosters that see other columns, cut at other places, make different mistakes.
        self.boosters_ = []
        for bins, depth, unseen in (
            (128, 5, leaning),
            (48, 6, derived_digits),
            (14, 7, leaning + derived_digits),
        ):
            seen = np.setdiff1d(np.arange(features.shape[1]), ordinary + fraud + unseen)
            booster = self._booster(
                y,
                len(seen),
                0.16,
                n_estimators=self.rounds,
                learning_rate=self.learning_rate,
                max_bin=bins,
                max_depth=depth,
                random_state=self.random_state + bins,
            )
            self.boosters_.append((seen, booster.fit(features[:, seen].astype(np.float32), y)))

    def _search(self, X: Array, y: Array) -> tuple[list[Formula], list[int]]:
        """The formulas worth keeping, and the most useful columns once they are appended."""
        width, count = X.shape[1], min(self.derived, len(y) // _ROWS_A_FORMULA)
        rows = _extended(X, [])
        useful = self._ranked(rows, y)[:30]
        pairs = itertools.product(
            (Operation.RATIO, Operation.DIFFERENCE), itertools.combinations(useful, 2)
        )
        first = self._screen(rows, y, [(op, *pair) for op, pair in pairs], count * 2 // 3)
        rows = _extended(X, first)
        best_first = range(width, width + min(len(first), 20))
        triples = itertools.product((Operation.RATIO, Operation.PRODUCT), best_first, useful[:16])
        formulas = first + self._screen(rows, y, list(triples), count // 3)
        return formulas, [*useful, *range(width, width + len(first))][: count // 2]

    def _screen(
        self, rows: Array, y: Array, candidates: list[Formula], count: int
    ) -> list[Formula]:
        if not (candidates and count):
            return []
        columns = [calculate(op, rows[:, left], rows[:, right]) for op, left, right in candidates]
        ranked = self._ranked(np.array([*columns, *rows.T], dtype=np.float32).T, y)
        return [candidates[column] for column in ranked if column < len(candidates)][:count]

    def _ranked(self, rows: Array, y: Array) -> list[int]:
        """The columns that a small booster uses, from the greatest total gain down."""
        booster = self._booster(
            y,
            rows.shape[1],
            0.12,
            n_estimators=max(self.rounds // 4, 1),
            learning_rate=0.2,
            max_bin=32,
            max_depth=5,
            random_state=self.random_state,
        )
        gains = booster.fit(rows, y).get_booster().get_score(importance_type="total_gain")
        return [
            int(name[1:]) for name in sorted(gains, key=lambda name: -float(np.sum(gains[name])))
        ]

    @staticmethod
    def _booster(y: Array, width: int, share: float, **settings: Any) -> XGBClassifier:
        return XGBClassifier(
            # Each tree sees this share of the columns, but never so few that it misses a pair.
            colsample_bytree=min(1.0, max(share, 12 / width)),
            subsample=0.8,
            min_child_weight=0.3,
            # F1 is best with the cut-off moved part of the way towards the rarer class.
            scale_pos_weight=float((len(y) / y.sum() - 1) ** 0.75),
            **settings,
        )

    def _positive_probability(self, X: Array) -> Array:
        features = extend(X, self.formulas_, self.known_).astype(np.float32)
        margins = [
            booster.predict(features[:, seen], output_margin=True)
            for seen, booster in self.boosters_
        ]
        return np.asarray(expit(np.mean(margins, axis=0, dtype=np.float64)))

    def as_predictor(self, background: Array) -> Predictor:
        features = extend(background, self.formulas_, self.known_)
        members = []
        for seen, booster in self.boosters_:
            own = cast(TreeEnsemble, to_predictor(booster, features[:, seen]))
            columns = np.where(own.features == LEAF, LEAF, seen[own.features]).astype(np.int32)
            members.append(replace(own, width=features.shape[1], features=columns))
        trees = TreeEnsemble.concatenate(members, [1 / len(members)] * len(members))
        return Derived(self.formulas_, np.ascontiguousarray(self.known_), trees)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _extended(X: Array, formulas: list[Formula]) -> Array:
    return extend(X, np.array(formulas, dtype=np.int32), np.empty((0, 0)))
