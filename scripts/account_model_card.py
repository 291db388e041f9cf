"""Prints the figures of docs/account-model.md.

Usage: python scripts/account_model_card.py $CHAINSIEVE_DATA/histories
"""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

import chainsieve
from chainsieve.accounts.arrays import TransferArrays
from chainsieve.accounts.excerpts import Excerpts
from chainsieve.accounts.feature_names import FEATURE_NAMES
from chainsieve.accounts.features import long_enough
from chainsieve.accounts.labelled import read_labelled_histories
from chainsieve.accounts.measures import DAY, DUST_ETHER
from chainsieve.accounts.training import dataset_of
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.models.model import Thresholds

YEAR_2020 = int(datetime(2020, 1, 1, tzinfo=UTC).timestamp())


def paid_by_strangers(histories, count, ether):
    """Each account with payments from new senders, ten minutes apart, after its last transfer."""
    last = np.zeros(len(histories.accounts), np.int64)
    np.maximum.at(last, histories.owners, histories.arrays.times)
    owners, nth = np.divmod(np.arange(len(last) * count), count)
    blank = histories.arrays.take(np.zeros(len(owners), int))
    extra = replace(
        blank,
        senders=np.random.default_rng(0).integers(2**62, size=len(owners)),
        recipients=histories.accounts[owners],
        times=last[owners] + 600 * (nth + 1),
        ether=np.full(len(owners), ether),
        flags=np.zeros_like(blank.flags),
    )
    joined = [
        np.concatenate([getattr(histories.arrays, n), getattr(extra, n)])
        for n in TransferArrays.__slots__
    ]
    return Excerpts(
        TransferArrays(*joined), np.concatenate([histories.owners, owners]), histories.accounts
    )


def main(folder):
    labelled = read_labelled_histories(
        DataRequest([folder / "etherscan2022", folder / "xblock2019"])
    )
    histories, accounts, dataset = labelled.histories, labelled.accounts, dataset_of(labelled)
    tokens, start = accounts["tokens_known"].to_numpy(), histories.time_of_event(0)
    excerpts = {
        "whole": histories.measure(tokens),
        "no token file": histories.measure(tokens & False),
        "first day": histories.between(0, start + DAY).measure(tokens),
        "first week": histories.between(0, start + 7 * DAY).measure(tokens),
        "first 10 transfers": histories.between(0, histories.time_of_event(10)).measure(tokens),
        "from 2020 on": histories.resumed(YEAR_2020).measure(tokens),
        "50 dust payments": paid_by_strangers(histories, 50, DUST_ETHER).measure(tokens),
        "50 payments of 0.003": paid_by_strangers(histories, 50, 0.003).measure(tokens),
    }
    scores = {name: np.full(len(accounts), np.nan) for name in excerpts}

    def score_excerpts(estimator, fold):
        tested = accounts["address"].is_in(dataset.ids[fold.test].tolist()).to_numpy()
        for name, measured in excerpts.items():
            rows = tested & long_enough(measured)
            scores[name][rows] = estimator.predict_proba(measured[rows, : len(FEATURE_NAMES)])[:, 1]

    metrics = evaluate_recipe(dataset, each_fold=score_excerpts).metrics()
    fraud, source = accounts["label"].to_numpy() == 1, accounts["source"].to_numpy()
    levels = Thresholds.from_ordinary_scores(scores["whole"][~fraud & ~np.isnan(scores["whole"])])
    print(f"{levels}\nROC-AUC {metrics['roc_auc']:.3f}\n")

    def row(title, values):
        judged = values[~np.isnan(values)]
        flagged, high = judged >= levels.elevated, judged >= levels.high
        shares = f"{flagged.mean():.1%} | {high.mean():.1%} | {flagged.sum() / len(values):.1%}"
        print(f"| {title} | {len(values):,} | {len(judged):,} | {shares} |")

    print("| Accounts | All | Judged | Flagged | High | Flagged, of all |")
    for name in ("etherscan2022", "xblock2019"):
        row(f"ordinary, {name}", scores["whole"][~fraud & (source == name)])
    for name, values in scores.items():
        row(f"ordinary, {name}", values[~fraud])
        row(f"fraud, {name}", values[fraud])
    row("fraud, began 2020 or later", scores["whole"][fraud & (start >= YEAR_2020)])
    senders = excerpts["whole"][:, FEATURE_NAMES.index("senders")]
    row("fraud, under 3 senders", scores["whole"][fraud & (senders < 3)])
    row("fraud, 3 or more senders", scores["whole"][fraud & (senders >= 3)])

    for verdict, level in (("flagged", levels.elevated), ("high", levels.high)):
        recall, alarms = (np.mean(scores["whole"][side] >= level) for side in (fraud, ~fraud))
        for base in (0.01, 0.001):
            precision = recall * base / (recall * base + alarms * (1 - base))
            print(f"Precision of {verdict} if {base:.1%} are fraud: {precision:.0%}")

    for name in ("compound", "dfpi"):
        addresses = pl.read_csv(folder / name / "labels.csv", infer_schema=False)["address"]
        rows = chainsieve.score(folder / name, addresses=addresses, lists=False)
        print(name, rows["verdict"].value_counts().sort("verdict").rows())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
