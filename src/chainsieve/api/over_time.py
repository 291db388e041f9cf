"""`walk_forward`, `drift` and `label_next`."""

from typing import Any, Unpack

import polars as pl

from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.over_time.periods import Calendar
from chainsieve.learning.over_time.walk_forward import Retrain, Schedule
from chainsieve.research.options import Data, FilePath, Meaning
from chainsieve.research.over_time import measure_drift, pick_rows, walk_periods
from chainsieve.research.saved_models import ModelChoice
from chainsieve.tables.files import listed_sources


def walk_forward(
    data: Data,
    *,
    recipe: Any = None,
    retrain: Retrain = "always",
    window: int | None = None,
    delay: int = 0,
    period: str | float | None = None,
    start: str | float | None = None,
    out: FilePath | None = None,
    keep_leaks: bool = False,
    seed: int = 0,
    **meaning: Unpack[Meaning],
) -> pl.DataFrame:
    """Test a recipe on each period from `start` on, trained on earlier ones. One row a period.

    `window` is how many periods to train on (default: all), and `delay` how many pass before labels
    are known. `out` saves a model trained on the latest window. `meaning` is `time`, `label`,
    `edges` and the other keywords that describe data to `train`.
    """
    return walk_periods(
        DataRequest(listed_sources(data), **meaning),
        recipe,
        Calendar(period, start),
        Schedule(retrain, window, delay),
        out=out,
        repair=not keep_leaks,
        seed=seed,
    )


def drift(
    data: Data,
    *,
    period: str | float | None = None,
    start: str | float | None = None,
    **meaning: Unpack[Meaning],
) -> pl.DataFrame:
    """Compare each period from `start` on with all the earlier rows. It needs no labels."""
    return measure_drift(DataRequest(listed_sources(data), **meaning), Calendar(period, start))


def label_next(
    data: Data,
    *,
    count: int = 50,
    model: ModelChoice | None = None,
    recipe: Any = None,
    period: str | float | None = None,
    start: str | float | None = None,
    seed: int = 0,
    **meaning: Unpack[Meaning],
) -> pl.DataFrame:
    """The unlabelled rows most worth labelling, best first; with `start`, only from then on.

    Scores come from `model`, or else from the recipe, fitted to the labelled rows.
    """
    request = DataRequest(listed_sources(data), **meaning)
    return pick_rows(request, count, Calendar(period, start), model=model, recipe=recipe, seed=seed)
