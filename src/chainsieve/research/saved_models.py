"""Testing models that are already trained, on labels that are new to them."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.held_out import Evaluation
from chainsieve.learning.evaluation.metrics import Costs
from chainsieve.learning.study import Study, show_audit
from chainsieve.learning.training import count_trained_on
from chainsieve.models.files import load_model, shipped_model
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.research.catalogue import distinct
from chainsieve.research.options import FilePath, Meaning, TestingOptions
from chainsieve.research.table_scoring import score_table
from chainsieve.research.training import audit_data

ModelChoice = Model | FilePath

_JUDGES = {"accounts": "account histories", "contracts": "bytecode", "table": "a table of features"}


def evaluate_models(
    request: DataRequest,
    wanted: ModelChoice | Sequence[ModelChoice],
    options: TestingOptions,
    costs: Costs | None,
) -> Study:
    """Score every labelled row with each model. Nothing is fitted, so nothing is split."""
    for name, value in options.items():
        if name not in Meaning.__optional_keys__ and value:
            option = f"--{name.replace('_', '-')}"
            raise InputError(f"{option} is for recipes: a saved model is tested on every row")
    choices = [wanted] if isinstance(wanted, Model | str | os.PathLike) else list(wanted)
    models = [open_model(choice) for choice in choices]
    names = [c.id if isinstance(c, Model) else Path(c).name for c in choices]
    study = audit_data(request)
    show_audit(study)
    tested = (
        _evaluation(name, model, request, study.dataset)
        for name, model in zip(distinct(names), models, strict=True)
    )
    return replace(study, evaluations=tuple(tested), costs=costs)


def open_model(choice: ModelChoice) -> Model:
    """The model itself, the one in a file, or the shipped `accounts` or `contracts`."""
    if isinstance(choice, Model):
        return choice
    if str(choice) in ("accounts", "contracts") and not Path(choice).is_file():
        return shipped_model(str(choice))
    return load_model(choice)


def model_scores(model: Model, request: DataRequest, dataset: Dataset) -> Array:
    """The model's score of each row of the request's dataset. NaN where it has no verdict."""
    if model.subject != dataset.subject:
        judged, given = _JUDGES[model.subject], _JUDGES[dataset.subject]
        raise InputError(f"this model judges {judged}, and the data is {given}")
    if model.subject == "table":  # As `score` does it, which repeats the training repairs.
        return score_table(request.files, model, request.edges)["score"].to_numpy()
    return model.predictor.scores(dataset.select(model.feature_names).features)


def _evaluation(name: str, model: Model, request: DataRequest, dataset: Dataset) -> Evaluation:
    started = time.perf_counter()
    scores = model_scores(model, request, dataset)
    seconds = time.perf_counter() - started
    rows = np.flatnonzero(dataset.testable & ~np.isnan(scores))
    if unknown := int(dataset.testable.sum()) - len(rows):
        log.warning("Left out %s rows that %s calls unknown", f"{unknown:,}", name)
    dataset.take(rows).require_both_classes()
    if seen := count_trained_on(model, dataset.take(rows)):
        message = "%s was trained on %s of these %s rows, so its figures are too good"
        log.warning(message, name, f"{seen:,}", f"{len(rows):,}")
    return Evaluation(
        model=name,
        protocol="a saved model, on every labelled row",
        dataset=dataset,
        rows=rows,
        folds=np.zeros(len(rows), np.intp),
        scores=scores[rows],
        predictions=scores[rows] > 0.5,
        train_seconds=np.nan,
        score_seconds=seconds,
        estimator=None,
        thresholds=model.thresholds,
    )
