"""Testing a model as it would be used: on each period in turn, knowing only earlier ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.evaluation.held_out import Evaluation, evaluate_recipe
from chainsieve.learning.evaluation.splits import families, fold_of
from chainsieve.learning.over_time.drift import Drift, DriftMonitor
from chainsieve.learning.over_time.periods import Periods
from chainsieve.learning.study import Study

Retrain = Literal["always", "drift", "never"]

_METRICS = ("fraud_f1", "fraud_precision", "fraud_recall", "average_precision", "roc_auc")
_DRIFT_SCHEMA = pl.Schema({"drift": pl.Float64(), "alarm": pl.Boolean(), "reasons": pl.String()})


@dataclass(frozen=True)
class Schedule:
    """When a model is trained again, and on which periods."""

    retrain: Retrain = "always"
    window: int | None = None
    """How many of the latest periods to train on. None is all of them: an expanding window."""
    delay: int = 0
    """Periods that pass before a period's labels are known."""

    def __post_init__(self) -> None:
        if self.retrain not in get_args(Retrain):
            raise InputError(f"retrain is always, drift or never, not {self.retrain!r}")
        if self.delay < 0 or (self.window is not None and self.window < 1):
            raise InputError("the window must be at least 1 period, and the delay at least 0")

    def window_before(self, period: int) -> range:
        """The periods that a model for this one may learn from."""
        stop = max(period - self.delay, 0)
        return range(max(stop - self.window, 0) if self.window else 0, stop)


@dataclass(frozen=True, eq=False)
class WalkForward:
    """The figures of each period, and the evaluation of all of them together."""

    rows: pl.DataFrame
    evaluation: Evaluation
    """Its folds are the successive models."""


def walk_forward(
    study: Study, periods: Periods, schedule: Schedule, recipe: Any = None, seed: int = 0
) -> WalkForward:
    """Test each period from `periods.first_tested` on, retraining as the schedule says.

    Models learn from the repaired rows. The alarm watches all rows as they were given.
    """
    dataset, of_row = study.dataset, periods.of(study.dataset)
    windows, drifts = zip(*_plan(study, periods, schedule), strict=True)
    related, served = families(dataset), np.array(periods.tested)
    folds = [
        fold_of(
            dataset,
            np.isin(of_row, window),
            np.isin(of_row, served[[used == window for used in windows]]),
            related,
        )
        for window in dict.fromkeys(windows)
    ]
    if not (folds := [fold for fold in folds if len(fold.test)]):
        raise InputError("the tested periods hold no labelled row that the model has not seen")
    evaluation = evaluate_recipe(dataset, recipe, folds, seed=seed)
    figures = [_figures(evaluation, of_row[evaluation.rows] == p) for p in periods.tested]
    rows = _counts(study.given, periods).with_columns(
        *pl.DataFrame(figures, infer_schema_length=None).fill_nan(None),
        trained_from=periods.starts.gather([window[0] for window in windows]),
        trained_to=periods.starts.gather([window[-1] for window in windows]),
    )
    return WalkForward(rows.hstack(_drift_frame(drifts)), evaluation)


def drift_by_period(dataset: Dataset, periods: Periods) -> pl.DataFrame:
    """Each period from `periods.first_tested` on, against all those before that. Reads no label."""
    monitor = _monitor(dataset, periods, range(periods.first_tested))
    of_row = periods.of(dataset)
    drifts = [monitor.check(dataset.features[of_row == period]) for period in periods.tested]
    return _counts(dataset, periods).hstack(_drift_frame(drifts))


def _plan(study: Study, periods: Periods, schedule: Schedule) -> Iterator[tuple[range, Drift]]:
    """For each tested period: what its model was trained on, and its drift from those periods."""
    dataset, of_row = study.given, periods.of(study.given)
    window: range | None = None
    alarmed: int | None = None
    for period in periods.tested:
        fresh = schedule.window_before(period)
        due = schedule.retrain == "always" or (alarmed is not None and alarmed < fresh.stop)
        # A window without both classes cannot make a model, so the last one stays in use.
        if (window is None or due) and _has_both_classes(study.dataset, periods, fresh):
            window, alarmed, monitor = fresh, None, _monitor(dataset, periods, fresh)
        if window is None:
            raise InputError(
                f"the training periods before {periods.starts[period]} lack fraud or ordinary "
                "rows: choose a later --start or a longer --window"
            )
        drift = monitor.check(dataset.features[of_row == period])
        if drift.alarm and alarmed is None and schedule.retrain == "drift":
            alarmed = period
        yield window, drift


def _has_both_classes(dataset: Dataset, periods: Periods, window: range) -> bool:
    return bool(np.isin([0, 1], dataset.labels[np.isin(periods.of(dataset), window)]).all())


def _monitor(dataset: Dataset, periods: Periods, window: range) -> DriftMonitor:
    of_row = periods.of(dataset)
    rows = np.isin(of_row, window)
    return DriftMonitor(dataset.features[rows], dataset.feature_names, of_row[rows])


def _figures(evaluation: Evaluation, chosen: Array) -> dict[str, float]:
    outcomes = evaluation.outcomes_of(chosen)
    (passed, false_alarms), (missed, caught) = outcomes.confusion().tolist()
    # Without a fraud row these figures mean nothing, and a 0 would read as a failure.
    metrics = outcomes.metrics() if missed + caught else dict.fromkeys(_METRICS, np.nan)
    return {
        "tested": passed + false_alarms + missed + caught,
        "fraud": missed + caught,
        "caught": caught,
        "false_alarms": false_alarms,
        **{name: metrics[name] for name in _METRICS},
    }


def _counts(dataset: Dataset, periods: Periods) -> pl.DataFrame:
    counts = periods.starts.to_frame().with_columns(rows=np.bincount(periods.of(dataset)))
    return counts[periods.first_tested :]


def _drift_frame(drifts: Sequence[Drift]) -> pl.DataFrame:
    rows = [(drift.level, drift.alarm, drift.reasons) for drift in drifts]
    return pl.DataFrame(rows, schema=_DRIFT_SCHEMA, orient="row")
