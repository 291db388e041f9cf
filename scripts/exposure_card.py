"""Prints the figures of docs/exposure.md.

Usage: python scripts/exposure_card.py $CHAINSIEVE_DATA

Each fold of accounts is judged with the frauds of the other folds as the only block list, and by
an account model that never saw it. Thresholds and second models are fitted on the other folds,
whose exposure is measured again without the tested fold's frauds.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from xgboost import XGBClassifier

from chainsieve.accounts.labelled import read_labelled_histories
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.accounts.training import dataset_of
from chainsieve.addresses.scoring import account_rows
from chainsieve.entities.categories import SERVICES, Category, category_in
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList, Entry, ListKind
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.sources.exports import read_history
from chainsieve.tracing.exposure import exposure_table
from chainsieve.tracing.levels import LEVELS, Relation

FOLDS = range(5)
FALSE_ALARMS = 0.01
TIE_ODDS = 1, 3, 5, 10, 15, 30

_LINKS = [(relation, hops) for relation in (Relation.IN, Relation.OUT) for hops in (1, 2, 3)]
_LINKS += [(relation, 2) for relation in (Relation.COLLECTOR, Relation.PAYEE, Relation.PAYER)]
LINKS = [f"{relation} {hops}" for relation, hops in _LINKS]
DEALINGS = [f"{way} {category}" for way in ("in", "out") for category in sorted(SERVICES)]


def scored_accounts(folders):
    """`address`, `label`, `fold` and the model's out-of-fold `odds`, which are 0 if it has none."""
    labelled = read_labelled_histories(DataRequest(folders))
    dataset = dataset_of(labelled)
    tested = evaluate_recipe(dataset)
    odds = tested.scores / (1 - tested.scores)
    scores = {"address": dataset.ids[tested.rows].tolist(), "fold": tested.folds, "odds": odds}
    accounts = labelled.accounts.select("address", "label")
    return accounts.join(pl.DataFrame(scores), on="address", how="left").with_columns(
        pl.col("fold").fill_null(pl.int_range(pl.len()) % len(FOLDS)), pl.col("odds").fill_null(0)
    )


def frauds_of(accounts):
    frauds = accounts.filter(label=1)["address"]
    return AddressLists([AddressList.of("frauds", "block", frauds, Category.SCAM)])


def with_links(history, accounts, folds):
    """These folds' accounts, with their exposure to the frauds of all the others."""
    own = accounts.filter(pl.col("fold").is_in(folds))
    lists = frauds_of(accounts.filter(~pl.col("fold").is_in(folds)))
    table = exposure_table(history.transfers, lists, history.network, own["address"])
    shares = {
        name: pl.col("share").filter(relation=relation.value, hops=hops, category="scam").sum()
        for name, (relation, hops) in zip(LINKS, _LINKS, strict=True)
    }
    raised = (pl.col("severity") != "low").any()
    found = table.group_by("address").agg(**shares, raised=raised, tie=pl.any("tie"))
    return own.join(found, on="address", how="left").fill_null(0).fill_null(False)


def with_dealings(history, accounts, names_file):
    """Each account's shares of direct dealings with named services. No labelled one is named."""
    named = pl.read_parquet(names_file).join(accounts, on="address", how="anti")
    entries = {
        address: Entry(name, category=category)
        for address, name, kind in named.select("address", "name", "category").iter_rows()
        if (category := category_in(f"{name} {kind}")) in SERVICES
    }
    lists = AddressLists([AddressList("services", ListKind.NAMES, "", "", entries)])
    table = exposure_table(history.transfers, lists, history.network, accounts["address"])
    key = pl.concat_str("relation", "category", separator=" ")
    shares = {name: pl.col("share").filter(key == name, hops=1).sum() for name in DEALINGS}
    found = table.group_by("address").agg(**shares)
    return accounts.join(found, on="address", how="left").fill_null(0)


def by_rules(rows, tie_odds):
    odds = rows["odds"].to_numpy() * np.where(rows["tie"], tie_odds, 1)
    return np.where(rows["raised"], np.finfo(float).max, odds)


def threshold(values, rows):
    return np.quantile(values[rows["label"].to_numpy() == 0], 1 - FALSE_ALARMS, method="higher")


def model_alone(train, test):
    return test["odds"].to_numpy() > threshold(train["odds"].to_numpy(), train)


def without_ties(train, test):
    return by_rules(test, 1) > threshold(by_rules(train, 1), train)


def fitted_rules(train, test):
    def recall(tie_odds):
        values = by_rules(train, tie_odds)
        return np.mean(values[train["label"].to_numpy() == 1] > threshold(values, train))

    best = max(TIE_ODDS, key=recall)
    return by_rules(test, best) > threshold(by_rules(train, best), train)


def as_shipped(train, test):
    """The model keeps its own threshold, for 1% of the accounts that it can judge."""
    judged = train.filter(pl.col("odds") > 0)
    return by_rules(test, LEVELS.tie_odds) > threshold(judged["odds"].to_numpy(), judged)


def second_model(columns):
    def scores(train, test):
        booster = XGBClassifier(n_estimators=150, max_depth=3, learning_rate=0.1, random_state=0)
        booster.fit(train.select("odds", *columns).to_numpy(), train["label"].to_numpy())
        return booster.predict_proba(test.select("odds", *columns).to_numpy())[:, 1]

    def flagged(train, test):
        parts = train.partition_by("fold")
        inner = [scores(train.join(each, on="address", how="anti"), each) for each in parts]
        return scores(train, test) > threshold(np.concatenate(inner), pl.concat(parts))

    return flagged


METHODS = {
    "The account model alone": model_alone,
    "With exposure, without ties": without_ties,
    "With exposure and ties": fitted_rules,
    "The same at the shipped levels": as_shipped,
    "A second model, on links": second_model(LINKS),
    "The same, blind to what it paid": second_model([n for n in LINKS if not n.startswith("out")]),
    "A second model, on links and services' categories": second_model(LINKS + DEALINGS),
}


def with_victim(rows):
    """And a last row for a new wallet that did nothing but pay a listed scam."""
    cleared = rows.head(1).with_columns(
        pl.col("odds", *LINKS, *DEALINGS) * 0, raised=False, tie=True
    )
    return pl.concat([rows, cleared.with_columns(pl.lit(1.0).alias("out 1"))])


def modern_scams_of_each_other(folder):
    """How many are flagged, if all the others are listed."""
    history, scams = read_history(folder), pl.read_csv(folder / "labels.csv", infer_schema=False)
    scams, scorer, flagged = scams.with_columns(label=1), AccountScorer(), 0
    for address in scams["address"]:
        lists = frauds_of(scams.filter(pl.col("address") != address))
        flagged += account_rows(history, [address], scorer, lists)["verdict"][0] in (
            "elevated",
            "high",
        )
    return flagged


def main(data):
    folders = [data / "histories" / name for name in ("etherscan2022", "xblock2019")]
    history = read_history(folders)
    accounts = with_dealings(history, scored_accounts(folders), data / "lists" / "entities.parquet")
    tests = [with_links(history, accounts, [fold]) for fold in FOLDS]
    pairs = {pair: with_links(history, accounts, pair) for pair in combinations(FOLDS, 2)}
    trains = [
        pl.concat(rows for pair, rows in pairs.items() if fold in pair).filter(
            pl.col("fold") != fold
        )
        for fold in FOLDS
    ]
    fraud = pl.concat(tests)["label"].to_numpy() == 1
    print(f"| Method | Recall, of {fraud.sum():,} | False alarms, of {(~fraud).sum():,} | Victim |")
    for name, method in METHODS.items():
        results = [method(*pair) for pair in zip(trains, map(with_victim, tests), strict=True)]
        flagged = np.concatenate([each[:-1] for each in results])
        accused = f"{sum(each[-1] for each in results)} of {len(FOLDS)}"
        print(
            f"| {name} | {flagged[fraud].mean():.3f} | {flagged[~fraud].mean():.2%} | {accused} |"
        )

    for name in ("compound", "dfpi"):
        folder = data / "histories" / name
        addresses = pl.read_csv(folder / "labels.csv", infer_schema=False)["address"].to_list()
        together = read_history([*folders, folder])
        unseen = accounts.filter(~pl.col("address").is_in(addresses))
        for title, lists in (("no list", AddressLists()), ("frauds listed", frauds_of(unseen))):
            rows = account_rows(together, addresses, AccountScorer(), lists)
            print(name, title, rows["verdict"].value_counts().sort("verdict").rows())
    print("dfpi, each with the others listed:", modern_scams_of_each_other(folder), "flagged")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
