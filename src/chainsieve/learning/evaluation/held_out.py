"""The one evaluation path: fit on each fold's training rows, and score its test rows."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from chainsieve.errors import ChainsieveError, InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.estimators.fitting import fit_copy, fraud_scores
from chainsieve.learning.evaluation.metrics import Costs, Outcomes
from chainsieve.learning.evaluation.splits import Fold, Split, families
from chainsieve.learning.recipes import Recipe, as_recipe
from chainsieve.models.model import Thresholds
from chainsieve.progress import progress


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A recipe's scores on rows that it was not trained on."""

    model: str
    protocol: str
    dataset: Dataset
    rows: Array
    """Positions in the dataset of the tested rows. The next three arrays follow it."""
    folds: Array
    scores: Array
    predictions: Array
    train_seconds: float
    """The mean of the folds, as is `score_seconds`."""
    score_seconds: float
    estimator: Any
    """As fitted in the last fold. None for a saved model."""
    thresholds: Thresholds | None = None
    """A saved model's, which add the rates of its verdicts to the metrics."""

    @cached_property
    def outcomes(self) -> Outcomes:
        """The tested rows of all folds together."""
        return self.outcomes_of(np.ones(len(self.rows), dtype=bool))

    def outcomes_of(self, chosen: Array) -> Outcomes:
        """Some of the tested rows, such as `evaluation.folds == 0`."""
        rows, amounts = self.rows[chosen], self.dataset.amounts
        return Outcomes(
            self.dataset.labels[rows],
            self.scores[chosen],
            self.predictions[chosen],
            None if amounts is None else amounts[rows],
            self.thresholds,
        )

    def metrics(self, costs: Costs | None = None) -> dict[str, float]:
        """Every metric by name, and the two timings."""
        timings = {"train_seconds": self.train_seconds, "score_seconds": self.score_seconds}
        return self.outcomes.metrics(costs) | timings

    def table(self, costs: Costs | None = None) -> pl.DataFrame:
        """One row a metric: `model`, `metric`, `value`, and its 95% interval `low` to `high`."""
        bounds = self.outcomes.intervals(families(self.dataset)[self.rows], costs)
        rows = [
            (self.model, name, value, *bounds.get(name, (None, None)))
            for name, value in self.metrics(costs).items()
        ]
        names = dict.fromkeys(("model", "metric"), pl.String)
        numbers = dict.fromkeys(("value", "low", "high"), pl.Float64)
        return pl.DataFrame(rows, schema={**names, **numbers}, orient="row").fill_nan(None)

    def score_table(self) -> pl.DataFrame:
        """The tested rows in the data's order. `row` counts from 1, and `fold` from 0."""
        tested = self.dataset.take(self.rows)
        assert tested.places is not None
        numbers = tested.places + 1
        columns = {
            "model": pl.repeat(self.model, len(tested), eager=True),
            "row": numbers,
            "id": pl.Series((numbers if tested.ids is None else tested.ids).tolist()).cast(str),
            "fold": self.folds,
            "label": tested.labels,
            "score": self.scores,
            "prediction": self.predictions.astype(np.int8),
        }
        return pl.DataFrame(columns).sort("row")


def evaluate_recipe(
    dataset: Dataset,
    recipe: Any = None,
    split: Split | Sequence[Fold] | None = None,
    *,
    seed: int = 0,
    each_fold: Callable[[Any, Fold], None] | None = None,
) -> Evaluation:
    """Test a recipe or an estimator. Without one, use the dataset's own.

    `each_fold` is called with the fitted estimator of every fold.
    """
    chosen = as_recipe(dataset.recipe if recipe is None else recipe)
    split = split or dataset.split or Split(seed=seed)
    folds = split.divide(dataset) if isinstance(split, Split) else split
    related = families(dataset)
    bound, features, _ = chosen.on(dataset)
    scores, predictions, seconds = [], [], []
    with progress(f"Testing {chosen.name}", len(folds)) as advance:
        for fold in folds:
            started = time.perf_counter()
            seen = (column[fold.train] for column in (features, dataset.labels, related))
            estimator = fit_recipe(bound, seed, *seen)
            fitted, unseen = time.perf_counter(), features[fold.test].astype(np.float64)
            scores.append(fraud_scores(estimator, unseen))
            seconds.append((fitted - started, time.perf_counter() - fitted))
            predictions.append(estimator.predict(unseen) == 1)
            if each_fold:
                each_fold(estimator, fold)
            advance(1)
    train_seconds, score_seconds = np.mean(seconds, axis=0).tolist()
    return Evaluation(
        model=chosen.name,
        protocol=str(split) if isinstance(split, Split) else f"{len(folds)} given folds",
        dataset=dataset,
        rows=np.concatenate([fold.test for fold in folds]),
        folds=np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds]),
        scores=np.concatenate(scores),
        predictions=np.concatenate(predictions),
        train_seconds=train_seconds,
        score_seconds=score_seconds,
        estimator=estimator,
    )


def fit_recipe(recipe: Recipe, seed: int, X: Array, y: Array, related: Array) -> Any:
    """The recipe's estimator, fitted to these rows."""
    try:
        # Saved models prepare rows in float64, and must meet the very values that trees cut at.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "n_quantiles .* is greater than")
            return fit_copy(recipe.build(seed), X.astype(np.float64, copy=False), y, related)
    except ChainsieveError:
        raise
    except ValueError as error:
        raise InputError(f"{recipe.name} cannot be fitted to {len(y):,} rows: {error}") from error
