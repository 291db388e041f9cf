"""Auditing labelled data, testing recipes on it, and training one."""

from dataclasses import replace
from typing import Any

import polars as pl

from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.estimators.search import Search
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.learning_curves import learning_curve
from chainsieve.learning.evaluation.metrics import Costs
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import Recipe
from chainsieve.learning.study import Study, begin_study, choose_split, show_audit
from chainsieve.learning.training import Training, train_model
from chainsieve.models.files import save_model
from chainsieve.progress import log
from chainsieve.research.catalogue import find_recipe, find_recipes, load_dataset
from chainsieve.research.options import FilePath, TestingOptions, require_writable
from chainsieve.storage import home


def audit_data(request: DataRequest, *, repair: bool = False) -> Study:
    """Read and audit the data, and mend what can be mended if asked."""
    return begin_study(load_dataset(request), request.file_names, repair=repair)


def compare_recipes(
    request: DataRequest, wanted: Any, options: TestingOptions, costs: Costs | None, *, curve: bool
) -> Study:
    """Test each recipe on the same folds, or draw its learning curve."""
    study, recipes, split = _prepare(request, find_recipes(wanted), options, final_fits=0)
    if curve:
        curves = (learning_curve(study.dataset, r, split, seed=split.seed) for r in recipes)
        return replace(study, curves=pl.concat(curves))
    tested = tuple(evaluate_recipe(study.dataset, r, split, seed=split.seed) for r in recipes)
    return replace(study, evaluations=tested, costs=costs)


def train_recipe(
    request: DataRequest, wanted: Any, options: TestingOptions, out: FilePath | None
) -> Study:
    """Test the recipe, fit it to every row, and save the model if there is an `out`."""
    if out is not None:
        require_writable(out, request)
    named = [] if wanted is None else [find_recipe(wanted)]
    study, (recipe,), split = _prepare(request, named, options, final_fits=1)
    training = train_model(study.dataset, recipe, split, seed=split.seed)
    _show_thresholds(training)
    if out is not None:
        save_model(training.model, out)
        log.info("Saved the model %s as %s", training.model.id, out)
    return replace(study, evaluations=(training.evaluation,), model=training.model)


def _show_thresholds(training: Training) -> None:
    held_out, thresholds = training.evaluation.outcomes, training.model.thresholds
    for verdict, threshold in (("elevated", thresholds.elevated), ("high", thresholds.high)):
        reached = [
            100 * (held_out.scores[held_out.labels == c] >= threshold).mean() for c in (1, 0)
        ]
        message = "%s from %.4f: reached by %.1f%% of held-out fraud and %.2f%% of ordinary rows"
        log.info(message, verdict, threshold, *reached)
    if held_out.scores.max() < thresholds.elevated:
        log.warning("This model flags nothing within a 1% false-alarm budget: try another recipe")


def _prepare(
    request: DataRequest, recipes: list[Recipe], options: TestingOptions, final_fits: int
) -> tuple[Study, list[Recipe], Split]:
    """Everything that can be checked is checked here, before the long work."""
    study = audit_data(request, repair=not options.get("keep_leaks"))
    show_audit(study)
    recipes = recipes or [find_recipe(study.dataset.recipe)]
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
        from chainsieve.learning.estimators.tuning import tuned

        search = Search(
            method=options.get("tune") or "optuna",
            trials=Search.trials if trials is None else trials,
            seconds=None if budget is None else budget / fits,
            folder=home() / "trials",
            seed=split.seed,
        )
        recipes = [tuned(recipe, search) for recipe in recipes]
    return study, recipes, split
