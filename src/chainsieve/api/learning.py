"""`train`, `evaluate` and `audit`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.estimators.search import Method, Search
from chainsieve.learning.estimators.tuning import tuned
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.learning_curves import learning_curve
from chainsieve.learning.evaluation.metrics import Costs
from chainsieve.learning.evaluation.splits import Split, SplitKind
from chainsieve.learning.recipes import Recipe, find_recipe
from chainsieve.learning.study import Study, begin_study, choose_split, show_audit
from chainsieve.learning.training import train_model
from chainsieve.models.files import save_model
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.storage import home
from chainsieve.tables.files import Source, listed_sources

Data = Source | Iterable[Source]


class Meaning(TypedDict, total=False):
    """What the data's columns mean. These are the commands' options of the same names."""

    label: str | None
    labels: Source | None
    positive: str | None
    id: str | None
    group: str | None
    time: str | None
    amount: str | None
    drop: Sequence[str]
    edges: Source | None


class Options(Meaning, total=False):
    """How to test and tune, also as on the command line."""

    split: SplitKind | None
    folds: int | None
    test_size: float | None
    test_from: float | str | None
    keep_leaks: bool
    tune: Method | None
    trials: int | None
    time_budget: float | None
    seed: int


@dataclass(frozen=True, eq=False)
class Result:
    """What a command found: the rows that it prints, and the study behind them."""

    rows: pl.DataFrame
    study: Study
    curves: pl.DataFrame | None = None

    def report(self) -> str:
        """The HTML report."""
        from chainsieve.reports.training import training_report

        return training_report(self.study, self.rows, self.curves)


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained(Result):
    """A result with its model, which `score(model=...)` accepts."""

    model: Model


def audit(data: Data, **meaning: Unpack[Meaning]) -> Result:
    """What would make a score on this data too good. Clean data gives no rows."""
    study = begin_study(DataRequest(listed_sources(data), **meaning), repair=False)
    return Result(study.finding_rows, study)


def evaluate(
    data: Data,
    *,
    recipe: Any = None,
    costs: Costs | None = None,
    curve: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Test a recipe's name, an estimator, or a list of them, on rows that it has not seen.

    With `curve`, the rows are learning curves from 5 to 500 examples of each class.
    """
    wanted = recipe if isinstance(recipe, list | tuple) else [recipe]
    study, recipes, split = _prepare(data, wanted or [None], options, final_fits=0)
    if curve:
        curves = pl.concat(
            learning_curve(study.dataset, r, split, seed=split.seed) for r in recipes
        )
        return Result(curves, study, curves)
    tested = tuple(evaluate_recipe(study.dataset, r, split, seed=split.seed) for r in recipes)
    study = replace(study, evaluations=tested, costs=costs)
    return Result(study.rows, study)


def train(
    data: Data,
    *,
    recipe: Any = None,
    out: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Trained:
    """Audit the data, test a recipe's name or an estimator, fit it to every row, and save it."""
    data = listed_sources(data)
    if out is not None:
        require_writable(Path(out), data)
    study, (chosen,), split = _prepare(data, [recipe], options, final_fits=1)
    training = train_model(study.dataset, chosen, split, seed=split.seed)
    held_out, thresholds = training.evaluation.outcomes, training.model.thresholds
    for verdict, threshold in (("elevated", thresholds.elevated), ("high", thresholds.high)):
        reached = [
            100 * (held_out.scores[held_out.labels == c] >= threshold).mean() for c in (1, 0)
        ]
        message = "%s from %.4f: reached by %.1f%% of held-out fraud and %.2f%% of ordinary rows"
        log.info(message, verdict, threshold, *reached)
    if held_out.scores.max() < thresholds.elevated:
        log.warning("This model flags nothing within a 1% false-alarm budget: try another recipe")
    if out is not None:
        save_model(training.model, out)
        log.info("Saved the model %s as %s", training.model.id, out)
    study = replace(study, evaluations=(training.evaluation,))
    return Trained(study.rows, study, model=training.model)


def _prepare(
    data: Data, wanted: Sequence[Any], options: Options, final_fits: int
) -> tuple[Study, list[Recipe], Split]:
    """Everything that can be checked is checked here, before the long work."""
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    named = [None if recipe is None else find_recipe(recipe) for recipe in wanted]
    meaning: dict[str, Any] = {k: v for k, v in options.items() if k in Meaning.__optional_keys__}
    request = DataRequest(listed_sources(data), **meaning)
    study = begin_study(request, repair=not options.get("keep_leaks"))
    show_audit(study)
    recipes = [recipe or find_recipe(study.dataset.recipe) for recipe in named]
    split = choose_split(
        study.dataset,
        options.get("split"),
        options.get("folds"),
        options.get("test_size"),
        options.get("test_from"),
        options.get("seed", 0),
    )
    fits = (len(split.divide(study.dataset)) + final_fits) * len(recipes)
    log.info("Testing %s: %s", ", ".join(recipe.name for recipe in recipes), split)
    budget, trials = options.get("time_budget"), options.get("trials")
    if options.get("tune") or budget is not None or trials is not None:
        search = Search(
            method=options.get("tune") or "optuna",
            trials=Search.trials if trials is None else trials,
            seconds=None if budget is None else budget / fits,
            folder=home() / "trials",
            seed=split.seed,
        )
        recipes = [tuned(recipe, search) for recipe in recipes]
    return study, recipes, split


def require_writable(out: Path, data: Sequence[Source]) -> None:
    """Refuse a model path that would fail, or lose the data, only after the long work."""
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if out.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write the model to {out}: name a file in a writable folder")
    if out.resolve() in [Path(s).resolve() for s in data if isinstance(s, str | os.PathLike)]:
        raise InputError(f"{out} is the training data: give the model a file of its own")
