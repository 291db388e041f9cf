"""What `train` and `evaluate` do around the models: audit, repair, and choose the split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from chainsieve.errors import InputError
from chainsieve.findings import Finding
from chainsieve.learning.audit import find_leaks
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.data.dates import as_unix_time
from chainsieve.learning.data.safeguards import safeguard
from chainsieve.learning.evaluation.held_out import Evaluation
from chainsieve.learning.evaluation.metrics import Costs
from chainsieve.learning.evaluation.splits import Split
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.tables.cells import looks_numeric, to_numbers, to_times
from chainsieve.tables.table import Table

_FIRST_UNIX_TIME = 1e8


@dataclass(frozen=True, eq=False)
class Study:
    """A dataset with its audit, and the models that have been tested on it."""

    given: Dataset
    """As it was read."""
    findings: list[Finding]
    dataset: Dataset
    """After the repairs."""
    repairs: list[str]
    files: tuple[str, ...]
    """The names of what was read, without their folders."""
    evaluations: tuple[Evaluation, ...] = ()
    costs: Costs | None = None
    curves: pl.DataFrame | None = None
    model: Model | None = None
    """The one that was trained on every row."""

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Every tested model's metrics with their intervals; else the curves; else the findings."""
        if self.evaluations:
            return pl.concat(evaluation.table(self.costs) for evaluation in self.evaluations)
        return self._finding_rows() if self.curves is None else self.curves

    @property
    def comparison(self) -> pl.DataFrame:
        """One row a metric, and one column a model."""
        figures = {tested.model: tested.metrics(self.costs) for tested in self._tested()}
        metrics = list(next(iter(figures.values())))
        columns = {model: [*values.values()] for model, values in figures.items()}
        return pl.DataFrame({"metric": metrics, **columns}, nan_to_null=True).fill_nan(None)

    @property
    def scores(self) -> pl.DataFrame:
        """One row for each model and tested row."""
        return pl.concat(evaluation.score_table() for evaluation in self._tested())

    def _tested(self) -> tuple[Evaluation, ...]:
        if not self.evaluations:
            raise InputError("an audit or a learning curve has no scores of single models")
        return self.evaluations

    def _finding_rows(self) -> pl.DataFrame:
        rows = [
            (
                f.id,
                str(f.severity),
                next(iter(f.evidence["columns"]), None),
                f.evidence["rows"],
                f.sentence,
            )
            for f in self.findings
        ]
        schema = {"finding": str, "verdict": str, "column": str, "rows": int, "reasons": str}
        return pl.DataFrame(rows, schema, orient="row")


def begin_study(given: Dataset, files: tuple[str, ...], *, repair: bool) -> Study:
    """Audit the data, and mend what can be mended if asked."""
    fraud, rows = int(given.labels[given.testable].sum()), int(given.testable.sum())
    log.info(
        "%s: %s labelled rows (%s fraud), %s features",
        *(given.name, f"{rows:,}", f"{fraud:,}", f"{len(given.feature_names):,}"),
    )
    findings = find_leaks(given)
    dataset, repairs = safeguard(given, findings) if repair else (given, [])
    return Study(given, findings, dataset, repairs, files)


def show_audit(study: Study) -> None:
    """Tell the user what the audit found and what was done about it."""
    for finding in study.findings:
        log.warning("Audit (%s): %s", finding.severity, finding.sentence)
    for repair in study.repairs:
        log.warning("Repair: %s", repair)


def choose_split(
    dataset: Dataset,
    kind: str | None,
    folds: int | None,
    test_size: float | None,
    test_from: float | str | None,
    seed: int,
) -> Split:
    """The dataset's own split, changed by whatever the user named. An option implies its kind."""
    split = replace(dataset.split or Split(), seed=seed)
    if kind is None and test_from is not None:
        kind = "time"
    elif kind is None and folds is not None and split.kind != "grouped":
        kind = "kfold"
    elif kind is None and test_size is not None and split.kind != "time":
        kind = "holdout"
    changes: dict[str, Any] = {"kind": kind, "folds": folds, "test_size": test_size}
    split = replace(split, **{name: value for name, value in changes.items() if value is not None})
    if test_from is not None and split.kind != "time":
        raise InputError("--test-from goes with --split time")
    if test_from is not None or test_size is not None:
        split = replace(split, test_from=None if test_from is None else _moment(test_from, dataset))
    return split


def _moment(given: float | str, dataset: Dataset) -> float:
    table = Table(pl.DataFrame({"the value": [str(given)]}), "--test-from", [1], False)
    read = to_numbers if looks_numeric(table.frame["the value"]) else to_times
    moment = read(table, "the value")
    table.reject(moment.is_null(), "the value", "not a number or a date")
    in_seconds = dataset.times is not None and dataset.times.min() > _FIRST_UNIX_TIME
    return as_unix_time(moment[0]) if in_seconds else float(moment[0])
