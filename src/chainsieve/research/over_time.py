"""Walk-forward tests, the drift alarm and what to label next, from the user's files."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED, Dataset
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.splits import Fold, Split
from chainsieve.learning.over_time.periods import Calendar, Periods
from chainsieve.learning.over_time.walk_forward import Schedule, drift_by_period, walk_forward
from chainsieve.learning.recipes import Recipe
from chainsieve.learning.study import show_audit
from chainsieve.learning.training import train_model
from chainsieve.models.files import save_model
from chainsieve.progress import log
from chainsieve.research.catalogue import find_recipe, load_dataset
from chainsieve.research.options import FilePath, require_writable
from chainsieve.research.saved_models import ModelChoice, model_scores, open_model
from chainsieve.research.training import audit_data

MOST_PICKS = 5_000


def walk_periods(
    request: DataRequest,
    wanted: Any,
    calendar: Calendar,
    schedule: Schedule,
    *,
    out: FilePath | None,
    repair: bool,
    seed: int,
) -> pl.DataFrame:
    """One row for each tested period. `out` gets a model of the latest window."""
    if out is not None:
        require_writable(out, request)
    study = audit_data(request, repair=repair)
    periods, recipe = Periods.dividing(study.given, *calendar), _recipe(wanted, study.dataset)
    show_audit(study)
    result = walk_forward(study, periods, schedule, recipe, seed)
    overall = result.evaluation.metrics()
    log.info(
        "All %d periods: fraud F1 %.3f, precision %.3f, recall %.3f, average precision %.3f",
        result.rows.height,
        *(overall[f"fraud_{name}"] for name in ("f1", "precision", "recall")),
        overall["average_precision"],
    )
    if out is not None:
        labelled = study.dataset.labelled()
        of_row = periods.of(labelled)
        latest = Schedule(window=schedule.window).window_before(of_row.max() + 1)
        recent = labelled.take(np.isin(of_row, latest))
        split = Split("time" if len(latest) > 1 else "kfold", seed=seed)
        save_model(train_model(recent, recipe, split, seed=seed).model, out)
        log.info("Wrote %s, trained on periods from %s", out, periods.starts[latest[0]])
    return result.rows


def measure_drift(request: DataRequest, calendar: Calendar) -> pl.DataFrame:
    """One row for each period from the start on, compared with all the earlier rows."""
    # With a value named as fraud, no spelling in a label column is an error.
    dataset = load_dataset(replace(request, labels_optional=True, positive="1"))
    return drift_by_period(dataset, Periods.dividing(dataset, *calendar))


def pick_rows(
    request: DataRequest,
    count: int,
    calendar: Calendar,
    *,
    model: ModelChoice | None,
    recipe: Any,
    seed: int,
) -> pl.DataFrame:
    """The unlabelled rows most worth labelling, best first."""
    if not 1 <= count <= MOST_PICKS:
        raise InputError(f"the count must be from 1 to {MOST_PICKS:,}, not {count}")
    if model is not None and recipe is not None:
        raise InputError("give a model or a recipe, not both")
    dataset = load_dataset(request)
    open_rows = dataset.labels == UNLABELLED
    if calendar.start is not None:
        periods = Periods.dividing(dataset, *calendar)
        open_rows &= periods.of(dataset) >= periods.first_tested
    if not open_rows.any():
        raise InputError(f"{dataset.name} has no unlabelled row here: leave such labels blank")
    fold = Fold(np.flatnonzero(dataset.labels != UNLABELLED), np.flatnonzero(open_rows))
    if model is None:
        scores = evaluate_recipe(dataset, _recipe(recipe, dataset), [fold], seed=seed).scores
    else:
        scores = np.nan_to_num(model_scores(open_model(model), request, dataset)[fold.test])
    labelled, unlabelled = (dataset.features[rows] for rows in fold)
    from chainsieve.learning.over_time.labelling import rank_for_labelling

    picks = rank_for_labelling(scores, unlabelled, labelled, count, seed)
    chosen = fold.test[picks.rows]
    return pl.DataFrame(
        {
            "id": (chosen + 1 if dataset.ids is None else dataset.ids[chosen]).tolist(),
            "rank": np.arange(1, len(chosen) + 1),
            "score": scores[picks.rows],
            "doubt": picks.doubt,
            "novelty": picks.novelty,
        }
    )


def _recipe(wanted: Any, dataset: Dataset) -> Recipe:
    return find_recipe(dataset.recipe if wanted is None else wanted)
