"""The default recipe: gradient boosting over features that it derives for itself."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.learning.estimators.boosting import Booster
from chainsieve.models.derived import Derived, Operation, calculate, extend
from chainsieve.models.parts import Predictor
from chainsieve.models.trees import TreeEnsemble

Formula = tuple[int, int, int]

_SAMPLED_A_CLASS = 8_000
_ROWS_A_FORMULA = 40


class DerivedBoostingClassifier(BinaryClassifier):
    """The mean log-odds of three boosted tree models, over the given features and derived ones.

    Trees cut along one column at a time, so they cannot see a fee per transaction or a round
    amount. Small boosters screen the ratios and differences of the most useful columns, then the
    ratios and products of those with the originals. The best columns also get their significant
    digits, how many training values lie close, and which class those lean to. X may hold NaN.

    Parameters
    ----------
    derived : int
        About how many ratios, differences and products to keep; at most one for 40 rows.
    rounds : int
        Trees in each of the three models.
    learning_rate : float
        The share of its full step that each tree takes.

    Attributes
    ----------
    predictor_ : chainsieve.models.derived.Derived
        The formulas and the trees, as a model file holds them.

    Examples
    --------
    >>> paid, received = np.random.default_rng(0).lognormal(sigma=3, size=(2, 600))
    >>> X, y = np.column_stack([paid, received]), paid > 2 * received
    >>> model = DerivedBoostingClassifier(rounds=40).fit(X, y)
    >>> model.predict([[3000, 2000], [3000, 1000]]).tolist()
    [False, True]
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
        known = np.sort(np.concatenate([np.where(y[sample] == c, values, np.nan) for c in (0, 1)]))

        def add(operation: Operation, left: Sequence[int], right: Sequence[int]) -> list[int]:
            first = X.shape[1] + len(formulas)
            formulas.extend((operation, *pair) for pair in zip(left, right, strict=True))
            return [*range(first, first + len(left))]

        digits = add(Operation.DIGITS, best, best)
        ordinary = add(Operation.CROWDING, best, range(len(best)))
        fraud = add(Operation.CROWDING, best, range(len(best), 2 * len(best)))
        add(Operation.SUM, fraud, ordinary)
        leaning = add(Operation.LEANING, fraud, ordinary)
        listed = np.array(formulas, dtype=np.int32).reshape(-1, 3)
        features = extend(X, listed, known, own.repeat(len(best), axis=0))
        derived_digits = [d for d, column in zip(digits, best, strict=True) if column >= X.shape[1]]

        def boost(bins: int, depth: int, unseen: list[int]) -> TreeEnsemble:
            seen = np.setdiff1d(np.arange(features.shape[1]), ordinary + fraud + unseen)
            seed = self.random_state + bins
            booster = Booster(self.rounds, self.learning_rate, bins, depth, 0.16, seed)
            return booster.fit(features.T, y, seen)[0]

        # Boosters that see other columns, cut at other places, make different mistakes.
        kinds = ((128, 5, leaning), (48, 6, derived_digits), (14, 7, leaning + derived_digits))
        with ThreadPoolExecutor() as pool:
            members = list(pool.map(lambda kind: boost(*kind), kinds))
        trees = TreeEnsemble.concatenate(members, [1 / len(members)] * len(members))
        self.predictor_ = Derived(listed, np.ascontiguousarray(known), trees)

    def _search(self, X: Array, y: Array) -> tuple[list[Formula], list[int]]:
        """The formulas worth keeping, and the most useful columns once they are appended."""
        width, count = X.shape[1], min(self.derived, len(y) // _ROWS_A_FORMULA)
        rows = _extended(X, [])
        useful = self._ranked(rows.T, y)[:30]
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
        columns = np.empty((len(candidates) + rows.shape[1], len(y)), np.float32)
        for column, (operation, left, right) in zip(columns, candidates, strict=False):
            column[:] = calculate(operation, rows[:, left], rows[:, right])
        columns[len(candidates) :] = rows.T
        ranked = self._ranked(columns, y)
        return [candidates[column] for column in ranked if column < len(candidates)][:count]

    def _ranked(self, columns: Array, y: Array) -> list[int]:
        """The columns that a small booster uses, from the greatest total gain down."""
        booster = Booster(max(self.rounds // 4, 1), 0.2, 32, 5, 0.12, self.random_state)
        gains = booster.fit(columns, y)[1]
        return [*map(int, np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)])]

    def _positive_probability(self, X: Array) -> Array:
        return self.predictor_.scores(X)

    def as_predictor(self, background: Array) -> Predictor:
        return self.predictor_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _extended(X: Array, formulas: list[Formula]) -> Array:
    return extend(X, np.array(formulas, dtype=np.int32), np.empty((0, 0)))
