"""Learning over time: walk-forward evaluation, the drift alarm, and what to label next."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from chainsieve.api.learning import Data, Meaning, require_writable
from chainsieve.api.table_scoring import score_table
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED, Array, Dataset
from chainsieve.learning.data.readers import DataRequest, load_dataset
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.splits import Fold, Split
from chainsieve.learning.over_time import walk_forward as walking
from chainsieve.learning.over_time.labelling import rank_for_labelling
from chainsieve.learning.over_time.periods import Periods
from chainsieve.learning.study import begin_study, show_audit
from chainsieve.learning.training import train_model
from chainsieve.models.files import load_model, save_model
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.tables.files import listed_sources

MOST_PICKS = 5_000


def walk_forward(
    data: Data,
    *,
    recipe: Any = None,
    retrain: walking.Retrain = "always",
    window: int | None = None,
    delay: int = 0,
    period: str | float | None = None,
    start: str | float | None = None,
    out: str | Path | None = None,
    keep_leaks: bool = False,
    seed: int = 0,
    **meaning: Unpack[Meaning],
) -> pl.DataFrame:
    """Test a recipe on each period from `start` on, trained on earlier ones. One row a period.

    `window` is how many periods to train on (default: all), and `delay` how many pass before labels
    are known. `out` saves a model trained on the latest window. `meaning` is `time`, `label`,
    `edges` and the other keywords that describe data to `train`.
    """
    schedule = walking.Schedule(retrain, window, delay)
    request = DataRequest(listed_sources(data), **meaning)
    if out is not None:
        require_writable(Path(out), request.sources)
    study = begin_study(request, repair=not keep_leaks)
    periods = Periods.dividing(study.given, period, start)
    show_audit(study)
    result = walking.walk_forward(study, periods, schedule, recipe, seed)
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
        latest = walking.Schedule(window=window).window_before(of_row.max() + 1)
        recent = labelled.take(np.isin(of_row, latest))
        split = Split("time" if len(latest) > 1 else "kfold", seed=seed)
        save_model(train_model(recent, recipe, split, seed=seed).model, Path(out))
        log.info("Wrote %s, trained on periods from %s", out, periods.starts[latest[0]])
    return result.rows


def drift(
    data: Data,
    *,
    period: str | float | None = None,
    start: str | float | None = None,
    **meaning: Unpack[Meaning],
) -> pl.DataFrame:
    """Compare each period from `start` on with all the earlier rows. It needs no labels."""
    # With a value named as fraud, no spelling in a label column is an error.
    meaning["positive"] = "1"
    dataset = load_dataset(DataRequest(listed_sources(data), labels_optional=True, **meaning))
    return walking.drift_by_period(dataset, Periods.dividing(dataset, period, start))


def label_next(
    data: Data,
    *,
    count: int = 50,
    model: str | Path | Model | None = None,
    recipe: Any = None,
    period: str | float | None = None,
    start: str | float | None = None,
    seed: int = 0,
    **meaning: Unpack[Meaning],
) -> pl.DataFrame:
    """The unlabelled rows most worth labelling, best first; with `start`, only from then on.

    Scores come from `model`, or else from the recipe, fitted to the labelled rows.
    """
    if not 1 <= count <= MOST_PICKS:
        raise InputError(f"the count must be from 1 to {MOST_PICKS:,}, not {count}")
    if model is not None and recipe is not None:
        raise InputError("give a model or a recipe, not both")
    request = DataRequest(listed_sources(data), **meaning)
    dataset = load_dataset(request)
    open_rows = dataset.labels == UNLABELLED
    if start is not None:
        periods = Periods.dividing(dataset, period, start)
        open_rows &= periods.of(dataset) >= periods.first_tested
    if not open_rows.any():
        raise InputError(f"{dataset.name} has no unlabelled row here: leave such labels blank")
    fold = Fold(np.flatnonzero(dataset.labels != UNLABELLED), np.flatnonzero(open_rows))
    if model is None:
        scores = evaluate_recipe(dataset, recipe, [fold], seed=seed).scores
    else:
        model = model if isinstance(model, Model) else load_model(Path(model))
        scores = _scores_of(model, request, dataset)[fold.test]
    labelled, unlabelled = (dataset.features[rows] for rows in fold)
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


def _scores_of(model: Model, request: DataRequest, dataset: Dataset) -> Array:
    """The scores that `score` gives, for which a table's model repeats its training repairs."""
    if model.subject == "table":
        return score_table(request.files, model, request.edges)["score"].fill_null(0).to_numpy()
    return model.predictor.scores(dataset.select(model.feature_names).features)
