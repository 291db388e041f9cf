"""Labelled histories as a dataset, and the recipe of the shipped account model."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np

from chainsieve.accounts.excerpts import Excerpts
from chainsieve.accounts.feature_names import FEATURE_NAMES
from chainsieve.accounts.features import MIN_EVENTS, long_enough
from chainsieve.accounts.labelled import LabelledHistories, label_files, read_labelled_histories
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import Recipe
from chainsieve.progress import log
from chainsieve.sources.exports import holds_history
from chainsieve.tables.files import expand

RESUME_DATES = tuple(
    int(datetime(year, month, 1, tzinfo=UTC).timestamp())
    for year, month in ((2017, 10), (2018, 1), (2018, 7), (2019, 1), (2020, 1), (2021, 1))
)
"""Ordinary accounts are also shown as if they had begun on these dates, when the frauds did."""

# A crowd of strangers never lowers a score. Using contracts never raises one: in public data it
# marks the later years, where most accounts are fraud, but today it is what ordinary wallets do.
MONOTONE = dict.fromkeys(
    (
        "new_senders_in_hour",
        "new_senders_in_day",
        "new_senders_in_week",
        "one_off_senders",
        "one_off_share",
    ),
    1,
) | dict.fromkeys(
    (
        "call_share",
        "contracts_called",
        "paid_call_share",
        "contracts_created",
        "is_contract",
        "called_in_share",
        "tokens_sent",
        "tokens_bought",
    ),
    -1,
)


def _booster(seed: int) -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(
        n_estimators=300,
        max_depth=6,
        learning_rate=0.07,
        subsample=0.8,
        colsample_bytree=0.5,
        min_child_weight=2,
        max_bin=64,
        monotone_constraints=tuple(MONOTONE.get(name, 0) for name in FEATURE_NAMES),
        random_state=seed,
    )


RECIPES = (
    Recipe(
        "accounts",
        "Gradient-boosted trees on account histories, constrained to spare modern wallets",
        _booster,
        grid={"max_depth": [4, 6], "learning_rate": [0.04, 0.07]},
    ),
)


def read_dataset(request: DataRequest) -> Dataset | None:
    """The labelled accounts and excerpts of them, if the data is histories."""
    labelled_rows = request.label is not None and not label_files(request)
    if labelled_rows or not holds_history(expand(request.sources)):
        return None
    if not label_files(request):
        raise InputError("histories need labels: give --labels FILE, with `address` and `label`")
    if request.drop:
        raise InputError("--drop is for tables: histories have no columns to leave out")
    return dataset_of(read_labelled_histories(request))


def dataset_of(labelled: LabelledHistories) -> Dataset:
    """Whole accounts, which are tested on, followed by the excerpts that only training sees."""
    histories, accounts = labelled.histories, labelled.accounts
    labels, tokens_known = accounts["label"].to_numpy(), accounts["tokens_known"].to_numpy()
    whole = histories.measure(tokens_known)
    judged = long_enough(whole)
    if not judged.all():
        thin = f"fewer than {MIN_EVENTS} payments or signed transactions"
        log.info("Left out %s labelled accounts with %s", f"{(~judged).sum():,}", thin)
    parts = [(whole, judged), *_excerpts(histories, labels, tokens_known, judged)]
    owners = np.concatenate([np.flatnonzero(kept) for _, kept in parts])
    measured = np.concatenate([part[kept] for part, kept in parts])
    sources = accounts.filter(judged).group_by("source", "label").len().sort("source", "label")
    newest = datetime.fromtimestamp(histories.arrays.times.max(initial=0), UTC)
    return Dataset(
        features=measured[:, : len(FEATURE_NAMES)].astype(np.float32),
        feature_names=FEATURE_NAMES,
        labels=labels[owners],
        name="the labelled histories",
        subject="accounts",
        ids=accounts["address"].to_numpy()[owners],
        groups=accounts["group"].to_numpy()[owners],
        times=histories.time_of_event(0)[owners],
        augmented=np.arange(len(owners)) >= judged.sum(),
        recipe=RECIPES[0],
        split=Split("grouped"),
        attachments=lambda rows: {"trained_on": fingerprints(rows.ids)},
        provenance={"accounts": sources.to_dicts(), "data_until": newest.date().isoformat()},
    )


def fingerprints(addresses: Iterable[str] | None) -> Array:
    """The last 32 bits of each address: enough to keep a model's own accounts out of its tests."""
    tails = [] if addresses is None else [int(address[-8:], 16) for address in addresses]
    return np.unique(np.array(tails, dtype=np.uint32))


def _excerpts(
    histories: Excerpts, labels: Array, tokens_known: Array, judged: Array
) -> Iterator[tuple[Array, Array]]:
    """Measures of each excerpt, and the accounts for which training keeps it."""
    random = np.random.default_rng(0)
    ordinary = judged & (labels == 0)

    def excerpt(seen: Excerpts, among: Array, rate: float, blind: Array) -> tuple[Array, Array]:
        kept = among & (random.random(len(labels)) < rate)
        # Whether tokens are missing must say nothing about the label, so each class gets the
        # share that it is asked for, counting the accounts that never had any.
        with_tokens = tokens_known.copy()
        for label in (0, 1):
            members = np.flatnonzero(kept & (labels == label) & (seen.event_counts() >= MIN_EVENTS))
            order = members[np.lexsort((random.random(len(members)), tokens_known[members]))]
            with_tokens[order[: round(blind[label] * len(members))]] = False
        measured = seen.measure(with_tokens, with_calldata=random.random(len(labels)) < 0.8)
        return measured, kept & long_enough(measured)

    half = np.array([0.5, 0.5])
    known = np.array([(tokens_known & judged & (labels == label)).sum() for label in (0, 1)])
    yield excerpt(
        histories, judged, 1.0, blind=known / np.bincount(labels[judged], minlength=2).clip(1)
    )
    yield excerpt(histories.young(random), judged, 0.5, half)
    midlife = histories.time_of_event(
        (random.random(len(labels)) * histories.event_counts()).astype(int)
    )
    yield excerpt(histories.resumed(midlife).young(random), ordinary, 0.4, half)
    for date in RESUME_DATES:
        resumed = histories.resumed(date)
        yield excerpt(resumed, ordinary, 1.0, half)
        yield excerpt(resumed.young(random), ordinary, 0.7, half)
