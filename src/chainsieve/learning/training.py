"""The one training path: test a recipe, take thresholds from its held-out scores, then fit it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chainsieve import __version__
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.evaluation.held_out import Evaluation, evaluate_recipe, fit_recipe
from chainsieve.learning.evaluation.splits import Fold, Split, families, row_hashes
from chainsieve.learning.recipes import OWN_ESTIMATOR, as_recipe
from chainsieve.learning.table_scorer import ORDINARY_MEDIANS
from chainsieve.models.convert import to_predictor, typical_row
from chainsieve.models.model import Model, Thresholds
from chainsieve.progress import progress

_TRAINED_ON = "trained_on"


@dataclass(frozen=True, eq=False)
class Training:
    """A model, with the test that its thresholds came from."""

    model: Model
    evaluation: Evaluation
    estimator: Any
    """The scikit-learn estimator behind the model, fitted to every row."""


def train_model(
    dataset: Dataset, recipe: Any = None, split: Split | None = None, *, seed: int = 0
) -> Training:
    """Train a recipe or an estimator. Without one, use the dataset's own."""
    chosen = as_recipe(dataset.recipe if recipe is None else recipe)
    dataset = dataset.labelled()

    def check_that_it_saves(fitted: Any, _: Fold) -> None:
        to_predictor(fitted, dataset.features)

    # A user's own estimator may hold what no model file can: say so after one fold, not all.
    check = check_that_it_saves if chosen.summary == OWN_ESTIMATOR else None
    evaluation = evaluate_recipe(dataset, chosen, split, seed=seed, each_fold=check)
    bound, inputs, feature_names = chosen.on(dataset)
    with progress(f"Training {chosen.name} on every row"):
        estimator = fit_recipe(bound, seed, inputs, dataset.labels, families(dataset))
    if chosen.bind:  # Its inputs are not features, so there are no rows to check the copy with.
        dataset, predictor = dataset.select(feature_names), estimator.as_predictor(inputs)
    else:
        predictor = to_predictor(estimator, inputs)
    held_out = evaluation.outcomes
    model = Model(
        subject=dataset.subject,
        feature_names=dataset.feature_names,
        predictor=predictor,
        thresholds=Thresholds.from_ordinary_scores(held_out.scores[held_out.labels == 0]),
        provenance={
            "chainsieve": __version__,
            "recipe": chosen.name,
            "seed": seed,
            "rows": int(dataset.testable.sum()),
            "fraud_rows": int(dataset.labels[dataset.testable].sum()),
            "protocol": evaluation.protocol,
            "metrics": {k: round(v, 4) for k, v in held_out.metrics().items() if np.isfinite(v)},
            **dataset.provenance,
        },
        attachments=_attachments(dataset),
    )
    if chosen.finish:
        model = chosen.finish(model, estimator, dataset)
    return Training(model, evaluation, estimator)


def count_trained_on(model: Model, dataset: Dataset) -> int:
    """How many of these rows the model's fingerprints of its training rows match."""
    kept = model.attachments.get(_TRAINED_ON)
    if kept is None or not set(model.feature_names) <= set(dataset.feature_names):
        return 0
    found = _attachments(dataset.select(model.feature_names)).get(_TRAINED_ON, np.empty(0))
    return int(np.isin(found, kept).sum())


def _attachments(dataset: Dataset) -> dict[str, Array]:
    attachments = dict(dataset.attachments(dataset)) if dataset.attachments else {}
    if dataset.subject == "table":
        ordinary = dataset.features[dataset.labels == 0].astype(np.float64)
        attachments[ORDINARY_MEDIANS] = typical_row(ordinary)
        if not dataset.distinct:
            attachments[_TRAINED_ON] = np.sort(row_hashes(dataset.features) >> 32).astype(np.uint32)
    return attachments
