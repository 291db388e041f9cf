"""Fit the token-trap and attack models, and measure them with near-copies kept in one fold."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from xgboost import XGBClassifier

from chainsieve.contracts.analysis.behaviour import Behaviour, Unjudgeable, read_behaviour
from chainsieve.contracts.detectors import attack, token_traits
from chainsieve.contracts.detectors.traits import trait_matrix
from chainsieve.contracts.fingerprints import near_copy_groups, sketch
from chainsieve.contracts.ngrams import OpcodeVectorizer
from chainsieve.learning.data.dataset import Array
from chainsieve.models.classifiers import Linear
from chainsieve.models.combined import Stack, Vote
from chainsieve.models.convert import to_predictor
from chainsieve.models.model import Model, Thresholds
from chainsieve.models.parts import Predictor

_RAREST_TRAIT = 4
_LASTING_DAYS = 365


@dataclass(frozen=True)
class Task:
    name: str
    traits: Callable[[Behaviour], set[str] | None]
    """None for code that the detector does not look at."""
    fraud: str
    ordinary: tuple[str, ...]
    """The sets whose false alarms decide the threshold."""
    budget: float
    shown: tuple[float, ...]
    """Other budgets, for the card."""
    weights: dict[str, float]
    """The sets that it learns from."""


TASKS = (
    Task(
        "tokens",
        lambda behaviour: (
            token_traits.token_traits(behaviour) if token_traits.can_be_steered(behaviour) else None
        ),
        fraud="rug_pull",
        ordinary=("established",),
        budget=0.02,
        shown=(0.01, 0.05),
        weights={"rug_pull": 1, "normal": 1, "established": 3, "lasting": 1.5, "Tokens": 2},
    ),
    Task(
        "attacks",
        lambda behaviour: attack.attack_traits(behaviour) if attack.calls_out(behaviour) else None,
        fraud="attackers",
        ordinary=("established", "lasting", "in_use"),
        budget=0.002,
        shown=(0.005,),
        weights=dict.fromkeys(("established", "lasting", "in_use", "deployed_sample"), 1)
        | {"attackers": 3, "Attacks": 3},
    ),
)


def gather(folder: Path, twins: pl.DataFrame) -> pl.DataFrame:
    """Every contract with its `set`, `label`, `skeleton`, `sketch` and the traits of each task."""
    first, last = (pl.col(f"{end}_seen_date").str.to_date() for end in ("first", "last"))
    in_use = (
        pl.when("established_token")
        .then(pl.lit("established"))
        .when((last - first).dt.total_days() > _LASTING_DAYS)
        .then(pl.lit("lasting"))
        .otherwise(pl.lit("in_use"))
    )
    sets = {"rug_pulls": pl.col("label"), "in_use": in_use}
    frames = [
        pl.read_parquet(folder / f"{name}.parquet")
        .select(
            pl.col("bytecode").str.strip_prefix("0x").str.decode("hex"),
            pl.col("^(skeleton|solc|chain)$"),
            set=sets.get(name, pl.lit(name)),
        )
        .with_columns(label=pl.col("set").is_in([task.fraud for task in TASKS]))
        for name in ("rug_pulls", "in_use", "attackers", "deployed_sample")
    ]
    designed = twins.filter(pl.col("file").is_in(["Tokens", "Attacks"]), stage="design")
    frames.append(
        designed.select(
            "bytecode", skeleton="variant", set="file", label=pl.col("kind") != "honest"
        )
    )
    contracts = pl.concat(frames, how="diagonal")
    described = [_describe(*row) for row in contracts.select("bytecode", "set").iter_rows()]
    schema = {"sketch": pl.List(pl.UInt32)} | {task.name: pl.List(pl.String) for task in TASKS}
    return contracts.hstack(pl.DataFrame(described, schema, orient="row"))


def _describe(code: bytes, name: str) -> tuple:
    try:
        behaviour = read_behaviour(code)
    except Unjudgeable:
        return (None,) * (1 + len(TASKS))
    found = [task.traits(behaviour) if name in task.weights else None for task in TASKS]
    return sketch(behaviour.code).tolist(), *(traits and sorted(traits) for traits in found)


def _families(rows: pl.DataFrame) -> Array:
    """Near-copies, and codes with one skeleton, share a number."""
    copies = near_copy_groups(np.array(rows["sketch"].to_list(), np.uint32))
    skeletons = len(rows) + np.unique(rows["skeleton"].to_numpy(), return_inverse=True)[1]
    links = coo_array((np.ones(len(rows)), (copies, skeletons)), shape=(2 * len(rows),) * 2)
    return connected_components(links, directed=False)[1][copies]


def _booster() -> XGBClassifier:
    return XGBClassifier(
        n_estimators=150,
        max_depth=4,
        learning_rate=0.1,
        colsample_bytree=0.25,
        subsample=0.8,
        min_child_weight=0.3,
        max_bin=16,
        n_jobs=1,
        random_state=0,
    )


def _fit(sets: list[list[str]], y: Array, weights: Array) -> tuple[dict[str, int], Predictor]:
    """The mean of boosted trees and a linear model, on the traits that these rows show."""
    counts = Counter(trait for traits in sets for trait in traits)
    common = sorted(trait for trait, count in counts.items() if count >= _RAREST_TRAIT)
    columns = {trait: column for column, trait in enumerate(common)}
    X = trait_matrix(sets, columns)
    trees = to_predictor(_booster().fit(X, y, sample_weight=weights), X)
    fitted = LogisticRegression(C=0.3, solver="liblinear", random_state=0)
    fitted.fit(csr_matrix(X), y, sample_weight=weights)
    line = Linear(fitted.coef_[0].astype(float), float(fitted.intercept_[0]), np.zeros(len(common)))
    return columns, Vote((trees, line), np.ones(2))


def train(task: Task, contracts: pl.DataFrame, baseline: bool) -> Model:
    """The model, with thresholds from out-of-fold scores. Prints the figures of its card."""
    rows = contracts.drop_nulls(task.name)
    sets, y, families = rows[task.name].to_list(), rows["label"].to_numpy(), _families(rows)
    weights = np.array([task.weights[name] for name in rows["set"]])
    weights = weights / np.sqrt(np.bincount(families)[families])
    folds = list(StratifiedGroupKFold(5, shuffle=True, random_state=0).split(sets, y, families))
    scores = np.zeros(len(rows))
    for fit, test in folds:
        columns, predictor = _fit([sets[row] for row in fit], y[fit], weights[fit])
        scores[test] = predictor.scores(trait_matrix([sets[row] for row in test], columns))
    print(f"{task.name}: {len(set(families[y]))} families of fraud")
    # The rule on concealed powers flags whatever the score, and spends from the same budget.
    by_rule = [any(trait.startswith(token_traits.CONCEALS) for trait in each) for each in sets]
    elevated = _show(task, contracts, rows, np.where(by_rule, 1, scores))
    high = max(elevated, scores[_is_ordinary(task, rows)].max() + 1e-6)
    if baseline:
        print(" opcode n-grams, in the same folds:")
        _show(task, contracts, rows, _n_gram_scores(rows, weights, folds))

    columns, predictor = _fit(sets, y, weights)
    curve = LogisticRegression().fit(scores[:, None], y)
    calibration = Linear(curve.coef_[0], float(curve.intercept_[0]), np.zeros(1))
    thresholds = Thresholds(*calibration.scores(np.array([[elevated], [high]])).tolist())
    return Model("contracts", tuple(columns), Stack((predictor,), calibration), thresholds)


def _n_gram_scores(rows: pl.DataFrame, weights: Array, folds: list) -> Array:
    scores, y = np.zeros(len(rows)), rows["label"].to_numpy()
    for fit, test in folds:
        vectorizer = OpcodeVectorizer()
        X = vectorizer.fit_transform(rows["bytecode"][fit].to_list())
        booster = _booster().fit(X, y[fit], sample_weight=weights[fit])
        scores[test] = booster.predict_proba(
            vectorizer.transform(rows["bytecode"][test].to_list())
        )[:, 1]
    return scores


def _is_ordinary(task: Task, rows: pl.DataFrame) -> Array:
    return rows["set"].is_in(task.ordinary).to_numpy()


def _show(task: Task, everything: pl.DataFrame, rows: pl.DataFrame, scores: Array) -> float:
    """Code that the detector does not look at counts as not flagged."""
    ordinary = _is_ordinary(task, everything).sum()
    ranked = np.sort(scores[_is_ordinary(task, rows)])[::-1] + 1e-6
    rows = rows.with_columns(score=scores)
    fraud, all_fraud = rows.filter(set=task.fraud), everything.filter(set=task.fraud)
    for budget in sorted({task.budget, *task.shown}):
        allowed = int(ordinary * budget)
        caught = (fraud["score"] >= ranked[allowed]).sum()
        print(f"  with {allowed} of {ordinary} flagged: {caught} of {len(all_fraud)}")
    elevated = ranked[int(ordinary * task.budget)]
    flagged = rows.filter(pl.col("score") >= elevated)
    print("  flagged by set:", sorted(flagged.group_by("set", "label").len().rows()))
    for name, part in {
        "solc 0.8": pl.col("solc").str.starts_with("0.8"),
        "older": ~pl.col("solc").str.starts_with("0.8"),
        "BNB Chain": pl.col("chain").str.to_lowercase() == "bsc",
        "Ethereum": pl.col("chain").is_in(["ETH", "mainnet"]),
    }.items():
        caught, total = (len(each.filter(part, set=task.fraud)) for each in (flagged, everything))
        print(f"  {name}: {caught} of {total}")
    return elevated
