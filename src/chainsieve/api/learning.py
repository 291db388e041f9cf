"""`train`, `evaluate` and `audit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.metrics import Costs
from chainsieve.learning.study import Study
from chainsieve.models.model import Model
from chainsieve.research.options import Data, FilePath, Meaning, TestingOptions, data_request
from chainsieve.research.saved_models import ModelChoice, evaluate_models
from chainsieve.research.training import audit_data, compare_recipes, train_recipe
from chainsieve.tables.files import listed_sources


@dataclass(frozen=True, eq=False)
class Result:
    """What a command found: the rows that it prints, and the study behind them."""

    study: Study

    @property
    def rows(self) -> pl.DataFrame:
        """The metrics, the learning curves, or else the audit's findings."""
        return self.study.rows

    @property
    def comparison(self) -> pl.DataFrame:
        """The metrics side by side, with a column for each model."""
        return self.study.comparison

    @property
    def scores(self) -> pl.DataFrame:
        """Each tested row's score, from a model that was not trained on it."""
        return self.study.scores

    def report(self) -> str:
        """The HTML report."""
        from chainsieve.reports.training import training_report

        return training_report(self.study)


class Trained(Result):
    """A result with its model."""

    @property
    def model(self) -> Model:
        """What `score(model=...)` and `evaluate(model=...)` accept."""
        assert self.study.model is not None
        return self.study.model


def audit(data: Data, **meaning: Unpack[Meaning]) -> Result:
    """What would make a score on this data too good. Clean data gives no rows."""
    return Result(audit_data(DataRequest(listed_sources(data), **meaning)))


def evaluate(
    data: Data,
    *,
    recipe: Any = None,
    model: ModelChoice | Sequence[ModelChoice] | None = None,
    costs: Costs | None = None,
    curve: bool = False,
    **options: Unpack[TestingOptions],
) -> Result:
    """Test recipes on rows that they were not fitted to, or saved models on every labelled row.

    `recipe` is a recipe's name or an estimator, a list of them, or a dict of them by name. With
    `curve`, the rows are learning curves from 5 to 500 examples of each class.
    """
    request = data_request(data, options)
    if not model:
        return Result(compare_recipes(request, recipe, options, costs, curve=curve))
    if recipe is not None or curve:
        raise InputError("a saved model is tested as it is: give no recipe or learning curve")
    return Result(evaluate_models(request, model, options, costs))


def train(
    data: Data,
    *,
    recipe: Any = None,
    out: FilePath | None = None,
    **options: Unpack[TestingOptions],
) -> Trained:
    """Audit the data, test a recipe's name or an estimator, fit it to every row, and save it."""
    return Trained(train_recipe(data_request(data, options), recipe, options, out))
