"""The measurements of the Ponzi model in docs/contract-model.md."""

import numpy as np
import polars as pl

from chainsieve.contracts.features import FEATURE_NAMES
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.evaluation.held_out import Evaluation, evaluate_recipe
from chainsieve.learning.evaluation.metrics import Outcomes
from chainsieve.learning.evaluation.splits import Split
from chainsieve.models.model import Model, Thresholds

_METRICS = ("fraud_f1", "fraud_precision", "fraud_recall", "average_precision", "roc_auc")


def in_row_order(evaluation: Evaluation, values: Array | None = None) -> Array:
    """Out-of-fold scores, or other values of the tested rows, in the order of the dataset."""
    return (evaluation.scores if values is None else values)[np.argsort(evaluation.rows)]


def flagged(dataset: Dataset, evaluation: Evaluation) -> Array:
    """Who reaches `elevated`, where each fold's threshold comes from the other folds' scores."""
    scores, folds = in_row_order(evaluation), in_row_order(evaluation, evaluation.folds)
    ordinary = _in_set(dataset, "real") & (dataset.labels == 0)
    thresholds = [
        Thresholds.from_ordinary_scores(scores[ordinary & (folds != fold)]).elevated
        for fold in range(folds.max() + 1)
    ]
    return scores >= np.array(thresholds)[folds]


def held_out_figures(dataset: Dataset, evaluation: Evaluation, rows: Array | None = None) -> dict:
    """The metrics on the real contracts, or on some of them."""
    rows = _in_set(dataset, "real") if rows is None else rows
    scores, flags = in_row_order(evaluation), flagged(dataset, evaluation)
    metrics = Outcomes(dataset.labels[rows], scores[rows], flags[rows], None).metrics()
    return {name: round(metrics[name], 3) for name in _METRICS}


def show(dataset: Dataset, evaluation: Evaluation, model: Model, unseen: pl.DataFrame) -> None:
    """Print every figure of the card."""
    real, ponzi = _in_set(dataset, "real"), dataset.labels == 1
    able = dataset.features[:, FEATURE_NAMES.index("redistributes")] == 1
    family = np.array(
        [int(g.split()[1]) if g.startswith("family ") else -1 for g in dataset.groups]
    )
    scores, flags = in_row_order(evaluation), flagged(dataset, evaluation)
    print(
        f"Model {model.id}, {model.thresholds}, {len(model.attachments['family_names'])} families"
    )
    for title, rows in {
        "Real contracts": real,
        "  families not looked at during design": real & (family % 5 == 0),
        "  the others": real & (family % 5 != 0),
        "  without Ponzi labels on code that cannot redistribute": real & (able | ~ponzi),
    }.items():
        print(f"{title} ({ponzi[rows].sum()} Ponzi):", held_out_figures(dataset, evaluation, rows))
    print("  Ponzi that reach high:", _share(scores[real & ponzi] >= model.thresholds.high))
    print("  ordinary flagged:", _share(flags[real & ~ponzi]))
    reshuffled = [evaluate_recipe(dataset, split=Split("grouped", seed=seed)) for seed in (1, 2)]
    print("  other shuffles:", [held_out_figures(dataset, each)["fraud_f1"] for each in reshuffled])
    print("Held out:")
    _show_modern(dataset, flags)

    print("Trained on the real contracts alone:")
    old = evaluate_recipe(dataset.take(real))
    threshold = Thresholds.from_ordinary_scores(old.scores[old.outcomes.labels == 0]).elevated
    fitted = old.estimator.fit(dataset.features[real], dataset.labels[real], dataset.groups[real])
    _show_modern(dataset, fitted.predict_proba(dataset.features)[:, 1] >= threshold)

    print("Written after the design was fixed, and judged by the shipped model:")
    verdicts = ContractScorer(model).assess_many(unseen["bytecode"].to_list())
    unseen = unseen.with_columns(
        flag=pl.Series([v.verdict in ("elevated", "high") for v in verdicts])
    )
    for (label,), part in unseen.group_by("label", maintain_order=True):
        wrong = sorted(set(part.filter(pl.col("flag") != label)["variant"]))
        print(f"  label {label} flagged:", _share(part["flag"].to_numpy()), "wrong:", wrong)


def _show_modern(dataset: Dataset, flags: Array) -> None:
    print("  libraries flagged:", _share(flags[_in_set(dataset, "library")]))
    builds = dataset.other_columns["build"].fill_null("").str.replace("vyper.*", "vyper").to_numpy()
    for label in (1, 0):
        rows = _in_set(dataset, "synthetic") & (dataset.labels == label)
        by_build = {b: _share(flags[rows & (builds == b)]) for b in sorted(set(builds[rows]))}
        wrong = sorted(set(dataset.groups[rows & (flags != label)]))
        print(f"  synthetic label {label} flagged:", _share(flags[rows]), by_build, "wrong:", wrong)


def _in_set(dataset: Dataset, name: str) -> Array:
    return (dataset.other_columns["set"] == name).to_numpy()


def _share(flags: Array) -> str:
    return f"{flags.sum()} of {len(flags)}"
