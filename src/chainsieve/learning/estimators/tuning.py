"""A classifier that tunes itself on its own training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.learning.estimators.fitting import fit_copy, fraud_scores
from chainsieve.learning.estimators.search import Parameters, Search, Space
from chainsieve.learning.evaluation.metrics import Outcomes
from chainsieve.learning.evaluation.splits import Fold, inner_folds
from chainsieve.learning.recipes import Recipe
from chainsieve.models.convert import to_predictor
from chainsieve.models.model import Model
from chainsieve.models.parts import Predictor
from chainsieve.progress import log


def out_of_fold(
    estimator: Any, X: Array, y: Array, groups: Array | None, folds: Sequence[Fold]
) -> Array:
    """Each row's fraud score from a copy of the estimator that did not see it."""
    scores = np.zeros(len(y))
    for train, test in folds:
        fitted = fit_copy(estimator, X[train], y[train], None if groups is None else groups[train])
        scores[test] = fraud_scores(fitted, X[test])
    return scores


def merit(y: Array, scores: Array, metric: str) -> float:
    """The metric, with ties going to the scores that are nearer the truth."""
    figures = Outcomes(y, scores, scores > 0.5).metrics()
    if metric not in figures:
        raise InputError(f"there is no metric named {metric!r}. Choose from: {', '.join(figures)}")
    sign = -1 if metric in ("mae", "rmse", "mape", "vape") else 1
    return sign * figures[metric] - 1e-6 * figures["rmse"]


class TunedClassifier(BinaryClassifier):
    """Searches a grid by cross-validation, then fits the best candidate to all rows.

    Parameters
    ----------
    estimator : classifier
    grid : mapping
        The values to try, by `set_params` name.
    search : Search or None
        The default tries the whole grid.
    metric : str
        Any that `evaluate` reports.

    Attributes
    ----------
    trials_ : list of Trial
        The candidates with their scores, best first.
    best_params_ : dict

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> TunedClassifier(GaussianNB(), {"var_smoothing": [1e3, 1e-9]}).fit(X, y).best_params_
    {'var_smoothing': 1e-09}
    """

    def __init__(
        self,
        estimator: Any,
        grid: Space,
        *,
        search: Search | None = None,
        metric: str = "fraud_f1",
        folds: int = 3,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.search = search
        self.metric = metric
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Array | None = None) -> Self:
        """Rows with the same entry in `groups`, or else copies, stay in one fold."""
        X, y = self._checked(X, y)
        folds = inner_folds(X, y, groups, self.folds, self.random_state)

        def candidate(parameters: Parameters) -> Any:
            return clone(self.estimator).set_params(**clone(parameters, safe=False))

        def objective(parameters: Parameters) -> float:
            return merit(y, out_of_fold(candidate(parameters), X, y, groups, folds), self.metric)

        subject = (candidate({}), X, y, folds, self.metric)
        self.trials_ = (self.search or Search("grid")).run(objective, self.grid, subject)
        self.best_params_ = self.trials_[0].parameters
        self.best_estimator_ = fit_copy(candidate(self.best_params_), X, y, groups)
        return self

    def _positive_probability(self, X: Array) -> Array:
        return fraud_scores(self.best_estimator_, X)

    def as_predictor(self, background: Array) -> Predictor:
        return to_predictor(self.best_estimator_, background)

    def __sklearn_tags__(self) -> Any:
        return like_members(super().__sklearn_tags__(), [self.estimator])


def like_members(tags: Any, members: Sequence[Any]) -> Any:
    """The tags of an estimator that takes blanks if all of its members do."""
    firsts = [member[0] if isinstance(member, Pipeline) else member for member in members]
    tags.input_tags.allow_nan = all(get_tags(first).input_tags.allow_nan for first in firsts)
    return tags


def tuned(recipe: Recipe, search: Search, metric: str = "fraud_f1", folds: int = 3) -> Recipe:
    """The recipe with this search in every fit: of its grid, or of an ensemble's own choices."""
    if not recipe.grid:
        if "search" not in recipe.build(0).get_params():
            raise InputError(f"{recipe.name} has no grid of parameters to tune")
        return replace(
            recipe, build=lambda s: recipe.build(s).set_params(search=search, metric=metric)
        )

    def build(seed: int) -> TunedClassifier:
        settings: Parameters = {"search": search, "metric": metric, "folds": folds}
        return TunedClassifier(recipe.build(seed), recipe.grid, random_state=seed, **settings)

    def finish(model: Model, fitted: TunedClassifier, dataset: Dataset) -> Model:
        chosen = {name: repr(value) for name, value in fitted.best_params_.items()}
        log.info("Best of %d candidates: %s", len(fitted.trials_), fitted.best_params_)
        model = replace(model, provenance={**model.provenance, "tuned": chosen})
        return recipe.finish(model, fitted.best_estimator_, dataset) if recipe.finish else model

    return replace(recipe, build=build, finish=finish)
