"""Gu and Dib, "Enhancing fraud detection in the Ethereum blockchain using ensemble learning".

Tables 1 to 3. Table 4's row for their own work is the `voting` row of Table 3.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from chainsieve.learning.estimators.search import Search, Space
from chainsieve.learning.estimators.tuning import tuned
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.general_recipes import paper_recipes
from chainsieve.learning.recipes import DEFAULT, Recipe
from chainsieve.papers.experiments import Experiment, Protocol
from chainsieve.papers.kaggle_table import KaggleTable
from chainsieve.tables.table import column_key

_METRICS = (
    "fraud_f1", "fraud_precision", "fraud_recall",
    "ordinary_f1", "ordinary_precision", "ordinary_recall",
    "accuracy", "train_seconds", "score_seconds",
)  # fmt: skip
_PUBLISHED = {
    "lstm": (0.72, 0.64, 0.82, 0.90, 0.96, 0.85, 0.86, 8.88, 0.50),
    "logistic-regression": (0.86, 0.81, 0.92, 0.96, 0.98, 0.94, 0.94, 0.09, 0.00),
    "local-outlier-factor": (0.14, 0.22, 0.10, 0.14, 0.37, 0.90, 0.73, 0.18, 0.10),
    "isolation-forest": (0.51, 0.37, 0.82, 0.75, 0.92, 0.63, 0.66, 0.07, 0.05),
    "svm": (0.35, 0.26, 0.55, 0.68, 0.82, 0.58, 0.57, 2.21, 0.25),
    "random-forest": (0.97, 0.98, 0.95, 0.99, 0.99, 1.00, 0.99, 1.52, 0.01),
    "xgboost": (0.97, 0.97, 0.97, 0.99, 0.99, 0.99, 0.99, 0.32, 0.00),
    "lstm-tuned": (0.13, 0.70, 0.07, 0.88, 0.80, 0.99, 0.79, 40.17, 0.45),
    "logistic-regression-tuned": (0.96, 0.81, 0.94, 0.96, 0.98, 0.94, 0.94, 1.13, 0.00),
    "local-outlier-factor-tuned": (0.14, 0.37, 0.09, 0.87, 0.79, 0.96, 0.77, 8.50, 0.19),
    "isolation-forest-tuned": (0.37, 0.23, 0.98, 0.15, 0.93, 0.08, 0.28, 41.67, 0.05),
    "svm-tuned": (0.94, 0.92, 0.97, 0.98, 0.99, 0.98, 0.98, 77.83, 0.08),
    "random-forest-tuned": (0.97, 0.98, 0.95, 0.99, 0.99, 0.99, 0.99, 1572.28, 0.03),
    "xgboost-tuned": (0.97, 0.96, 0.98, 0.99, 0.99, 0.99, 0.99, 408.53, 0.00),
    "voting": (0.98, 0.98, 0.97, 0.99, 0.99, 0.99, 0.99, 134.00, 0.13),
    "stacking": (0.97, 0.98, 0.97, 0.99, 0.99, 0.99, 0.99, 987.09, 0.37),
    "boosting": (0.96, 0.98, 0.95, 0.99, 0.99, 0.99, 0.98, 3.99, 0.02),
}
_OURS = ("voting-hard", "default")

# The paper gives no grids. These are small, and hold the depths, rates and C that it chose.
_GRIDS: Mapping[str, Space] = {
    "lstm": {"learning_rate": [0.01, 0.03]},
    "logistic-regression": {"C": [0.1, 1, 10, 100]},
    "local-outlier-factor": {
        "detector__n_neighbors": [20, 50],
        "detector__contamination": [0.1, 0.2],
    },
    "isolation-forest": {"detector__contamination": [0.1, 0.2, 0.4]},
    "svm": {"estimator__C": [1, 10, 100]},
    "random-forest": {"max_depth": [12, None]},
    "xgboost": {"n_estimators": [200], "max_depth": [4, 6], "learning_rate": [0.2, 0.5]},
}

# The 23 columns that the paper drops as constant, correlated or few-valued.
_DROPPED = """
    ERC20 avg time between sent tnx, ERC20 avg time between rec tnx,
    ERC20 avg time between rec 2 tnx,
    ERC20 avg time between contract tnx, ERC20 min val sent contract, ERC20 max val sent contract,
    ERC20 avg val sent contract, avg value sent to contract, ERC20 min val sent, ERC20 max val sent,
    ERC20 avg val sent, max val sent to contract, total ether sent contracts,
    Time Diff between first and last (Mins), total ether balance, ERC20 max val rec,
    ERC20 uniq rec token name, ERC20 avg val rec,
    total transactions (including tnx to create contract,
    ERC20 uniq sent token name, Total ERC20 tnxs, ERC20 uniq sent addr.1, min value sent to contract
"""
_PAPER_SPLIT = Split("holdout", seed=123, naive=True)


def experiments(data: Path) -> Iterator[Experiment]:
    """Each model under the paper's protocol, then under the clean one."""
    table = KaggleTable(data)
    for model in (*_PUBLISHED, *_OURS):
        figures = _PUBLISHED.get(model) or [None] * len(_METRICS)
        for protocol in ("paper", "clean"):
            measure = partial(_measure, table, model, protocol)
            yield Experiment(model, protocol, dict(zip(_METRICS, figures, strict=True)), measure)


def _measure(table: KaggleTable, model: str, protocol: Protocol) -> dict[str, float]:
    if protocol == "clean":
        return evaluate_recipe(table.clean, _recipe(model, drop=True)).metrics()
    dropped = set(map(column_key, _DROPPED.split(",")))
    kept = [name for name in table.published.feature_names if column_key(name) not in dropped]
    recipe = _recipe(model, drop=False)
    return evaluate_recipe(table.published.select(kept), recipe, _PAPER_SPLIT).metrics()


def _recipe(model: str, *, drop: bool) -> Recipe:
    name = model.removesuffix("-tuned")
    recipe = {r.name: r for r in (DEFAULT, *paper_recipes(drop=drop))}[name]
    if name == model:
        return recipe
    grid = {f"model__{parameter}": values for parameter, values in _GRIDS[name].items()}
    return tuned(replace(recipe, grid=grid), Search("grid"), folds=2)
