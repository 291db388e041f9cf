"""Continuing the account model on reviewers' labels. See docs/feedback.md."""

import hashlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sa

from chainsieve.accounts.measures import Array
from chainsieve.accounts.training import MONOTONE, fingerprints
from chainsieve.entities.store import today
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.evaluation.splits import families
from chainsieve.models.convert import to_predictor
from chainsieve.models.files import save_model
from chainsieve.models.model import ELEVATED_BUDGET, HIGH_BUDGET, Model, Thresholds
from chainsieve.models.trees import TreeEnsemble
from chainsieve.progress import log
from chainsieve.service.models import versions as model_versions
from chainsieve.service.models.recalibration import stored_features, traffic_features
from chainsieve.service.store import tables
from chainsieve.service.store.database import Store

FEWEST_OF_A_CLASS = 10
"""On each side of the split."""

_HELD_OUT_ONE_IN = 3
_FEWEST_IN_TRAFFIC = 100
_ADDED_TREES = 80
# Shallow and cautious, since the labels are few and the old training data cannot speak up.
_BOOSTING = {
    "max_depth": 3,
    "eta": 0.15,
    "lambda": 2.0,
    "min_child_weight": 0.2,
    "max_delta_step": 2,
}


@dataclass(frozen=True, slots=True)
class HeldOutResult:
    """How a model does on the held-out labels. The counts are at its own thresholds."""

    id: str
    fraud: int
    ordinary: int
    recall_at_1pct_fpr: float
    caught: int
    false_alarms: int
    high_false_alarms: int

    @classmethod
    def of(cls, model: Model, test: Dataset) -> "HeldOutResult":
        fraud, ordinary = _scores_by_class(model, test)
        own, budget = model.thresholds, Thresholds.from_ordinary_scores(ordinary).elevated
        return cls(
            model.id,
            len(fraud),
            len(ordinary),
            float(np.mean(fraud >= budget)),
            int(np.sum(fraud >= own.elevated)),
            int(np.sum(ordinary >= own.elevated)),
            int(np.sum(ordinary >= own.high)),
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    rows: pl.DataFrame
    """The current model and the candidate, on the held-out labels."""
    summary: str
    promoted: bool


def train_from_store(
    store_url: str | Path | None = None, out: Path | None = None, promote: bool = True
) -> Outcome:
    """Add trees to the current account model, and promote the result if it is no worse."""
    with Store(store_url) as store:
        old = model_versions.current_model(store, "accounts")
        train, test = _divided(_labelled(store, old), old)
        new = _within_traffic(_continued(old, train), old, traffic_features(store, old))
        before, after = HeldOutResult.of(old, test), HeldOutResult.of(new, test)
        objection = _objection(before, after, old, test)
        if out is not None:
            save_model(new, out)
        note = (
            f"Learnt from {len(train):,} labels. On {len(test):,} others it catches "
            f"{after.caught} of {after.fraud} (before: {before.caught}), with "
            f"{after.false_alarms} false alarms of {after.ordinary} "
            f"(before: {before.false_alarms})."
        )
        if promoted := promote and objection is None:
            model_versions.promote(store, new, "training", note, "train", parent=old)
    verdict = f"Not promoted: {objection or 'as asked'}." if not promoted else f"Promoted {new.id}."
    rows = [{"model": "current", **asdict(before)}, {"model": "candidate", **asdict(after)}]
    return Outcome(pl.DataFrame(rows), f"{note} {verdict}", promoted)


def _labelled(store: Store, model: Model) -> Dataset:
    with store.reading() as connection:
        select = sa.select(tables.labels.c.address, tables.labels.c.label).order_by("address")
        labels = {row.address: row.label for row in connection.execute(select)}
    addresses, features = stored_features(store, model, list(labels))
    if thin := len(labels) - len(addresses):
        log.info("Left out %s labelled accounts with too little stored history", f"{thin:,}")
    for label, name in enumerate(("ordinary", "fraud")):
        if (
            count := sum(labels[address] == label for address in addresses)
        ) < 2 * FEWEST_OF_A_CLASS:
            if (given := sum(each == label for each in labels.values())) >= 2 * FEWEST_OF_A_CLASS:
                raise InputError(
                    f"only {count} of the {given:,} accounts labelled {name} have enough stored "
                    "history to score: keep their exports, or give `serve` an explorer"
                )
            raise _too_few(f"{count} accounts with a history are labelled {name}")
    classes = np.array([labels[address] for address in addresses], np.int8)
    return Dataset(features, model.feature_names, classes, ids=np.array(addresses))


def _too_few(shortage: str) -> InputError:
    needed = FEWEST_OF_A_CLASS * _HELD_OUT_ONE_IN
    return InputError(f"too few labels: {shortage}; it takes about {needed + 10} of each kind")


def _addresses(dataset: Dataset) -> list[str]:
    assert dataset.ids is not None
    return list(dataset.ids)


def _divided(labelled: Dataset, old: Model) -> tuple[Dataset, Dataset]:
    """Training and held-out accounts. An address falls on the same side in every run."""
    addresses, related = _addresses(labelled), families(labelled)
    drawn = [hashlib.sha256(a.encode()).digest()[0] % _HELD_OUT_ONE_IN == 0 for a in addresses]
    marks = np.concatenate([fingerprints([address]) for address in addresses])
    seen = np.isin(marks, old.attachments.get("trained_on", ()))
    # Copies follow the first of their family, and a family that the old model knows is not tested.
    _, first, family = np.unique(related, return_index=True, return_inverse=True)
    held_out = np.array(drawn)[first][family] & ~np.isin(related, related[seen])
    train, test = (labelled.take(np.flatnonzero(side)) for side in (~held_out, held_out))
    for side, part in (("to learn from", train), ("to test on", test)):
        ordinary, fraud = np.bincount(part.labels, minlength=2)
        if min(ordinary, fraud) < FEWEST_OF_A_CLASS:
            would_be = np.bincount(labelled.labels[np.array(drawn)[first][family]], minlength=2)
            if part is test and min(would_be) >= FEWEST_OF_A_CLASS:
                raise InputError(
                    f"model {old.id} was trained on {int(seen.sum()):,} of the {len(labelled):,} "
                    f"labelled accounts, so they cannot test it: that leaves {fraud} fraud and "
                    f"{ordinary} ordinary ones. Label accounts that it has not seen"
                )
            raise _too_few(f"that leaves {fraud} fraud and {ordinary} ordinary accounts {side}")
    return train, test


def _continued(old: Model, train: Dataset) -> Model:
    """The old trees, followed by new ones fitted to what they get wrong."""
    import xgboost

    trees = old.predictor
    if not isinstance(trees, TreeEnsemble) or trees.link != "logistic":
        raise InputError(f"model {old.id} is not boosted trees, so it cannot be continued")
    learnt = fingerprints(_addresses(train))
    digest = hashlib.sha256(learnt.tobytes() + train.labels.tobytes()).hexdigest()[:16]
    if old.provenance.get("reviewers_labels") == digest:
        raise InputError(f"model {old.id} has already learnt from these labels")
    rows = xgboost.DMatrix(train.features, train.labels, base_margin=trees.margins(train.features))
    parameters = _BOOSTING | {
        "objective": "binary:logistic",
        "base_score": 0.5,
        "monotone_constraints": tuple(MONOTONE.get(name, 0) for name in old.feature_names),
    }
    added = to_predictor(xgboost.train(parameters, rows, _ADDED_TREES), train.features)
    assert isinstance(added, TreeEnsemble)
    known = np.union1d(old.attachments.get("trained_on", ()), learnt).astype(np.uint32)
    return replace(
        old,
        predictor=TreeEnsemble.concatenate([trees, added]),
        # The old model's measured figures do not describe this one.
        provenance={"continues": old.id, "reviewers_labels": digest, "data_until": today()},
        attachments=old.attachments | {"trained_on": known},
    )


def _within_traffic(new: Model, old: Model, traffic: Array) -> Model:
    """Reviewers mostly see flagged accounts, so their labels cannot show a rise among the rest.

    The thresholds go up until no more of the traffic is flagged than before, or than the budget.
    """
    if len(traffic) < _FEWEST_IN_TRAFFIC:
        log.info("Too few other accounts are stored to check the candidate's alarm rate on them")
        return new
    before, after = (model.predictor.scores(traffic) for model in (old, new))
    raised = [
        max(limit, _above_all_but(after, max(int(np.sum(before >= limit)), budget * len(traffic))))
        for limit, budget in (
            (old.thresholds.elevated, ELEVATED_BUDGET),
            (old.thresholds.high, HIGH_BUDGET),
        )
    ]
    return replace(new, thresholds=Thresholds(*raised))


def _above_all_but(scores: Array, count: float) -> float:
    """The lowest threshold that at most this many of the scores reach."""
    ranked = np.sort(scores)[::-1]
    return float(np.nextafter(ranked[int(count)], np.inf)) if count < len(ranked) else 0.0


def _scores_by_class(model: Model, test: Dataset) -> tuple[Array, Array]:
    scores = model.predictor.scores(test.features).astype(np.float64)
    return scores[test.labels == 1], scores[test.labels == 0]


def _objection(
    before: HeldOutResult, after: HeldOutResult, old: Model, test: Dataset
) -> str | None:
    """Why the candidate is worse, if it is."""
    if after.recall_at_1pct_fpr < before.recall_at_1pct_fpr:
        return "it catches less fraud at 1% false alarms"
    if after.false_alarms > max(before.false_alarms, ELEVATED_BUDGET * after.ordinary):
        return "it raises more false alarms"
    if after.high_false_alarms > max(before.high_false_alarms, HIGH_BUDGET * after.ordinary):
        return "it calls more ordinary accounts high"
    fraud, ordinary = _scores_by_class(old, test)
    as_strict = max(old.thresholds.elevated, _above_all_but(ordinary, after.false_alarms))
    if after.caught < np.sum(fraud >= as_strict):
        return "the current model catches more with as few false alarms"
    return None
