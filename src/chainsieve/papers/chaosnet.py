"""Dutta et al. (2023), "Predicting Cryptocurrency Fraud Using ChaosNet": recipes and figures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, minmax_scale
from xgboost import XGBClassifier

from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.estimators.chaos import ChaosFeatures, ChaosNetClassifier
from chainsieve.learning.estimators.search import Search
from chainsieve.learning.estimators.tuning import tuned
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.learning_curves import SIZES, learning_curve
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import Recipe
from chainsieve.learning.selection import InformationGainSelector
from chainsieve.papers.experiments import Experiment
from chainsieve.papers.kaggle_table import KaggleTable

# Initial activity, threshold and epsilon, as the paper tuned them for each classifier.
_ALONE, _FOR_ADABOOST, _FOR_KNN = (0.38, 0.06, 0.29), (0.36, 0.06, 0.29), (0.039, 0.07, 0.023)
_GRID = {
    "chaos__initial_activity": [0.039, 0.14, 0.25, 0.36, 0.38, 0.56, 0.81],
    "chaos__threshold": [0.06, 0.07, 0.2, 0.35, 0.499, 0.7],
    "chaos__epsilon": [0.001, 0.005, 0.023, 0.06, 0.15, 0.29],
}
_REDUCED_COLUMNS = 10
_COLUMNS = (
    "Avg min between sent tnx", "Avg min between received tnx",
    "Time Diff between first and last (Mins)", "Sent tnx", "Received Tnx",
    "Number of Created Contracts", "Unique Received From Addresses", "Unique Sent To Addresses",
    "min value received", "max value received", "avg val received",
    "min val sent", "max val sent", "avg val sent",
)  # fmt: skip
# Macro F1 in testing (Table 2) and in training (Table 1).
_PUBLISHED = {
    "chaosnet": (0.5753, 0.5803),
    "chaos-adaboost": (0.6649, 0.8126),
    "chaos-knn": (0.7888, 0.7937),
}
_PAPER_SPLIT = Split("holdout", seed=42, naive=True)


def _pipeline(model: Any, neuron: tuple[float, ...] = (), before: tuple[Any, ...] = ()) -> Pipeline:
    """Scaling to [0, 1], then chaos features if there is a neuron, then the model."""
    return Pipeline(
        [
            ("impute", SimpleImputer(strategy="median", keep_empty_features=True)),
            *((f"before_{number}", step) for number, step in enumerate(before)),
            ("scale", MinMaxScaler(clip=True)),
            *([("chaos", ChaosFeatures(*neuron[:3]))] if neuron else []),
            ("chaos" if isinstance(model, ChaosNetClassifier) else "model", model),
        ]
    )


def _knn(*before: Any) -> Pipeline:
    return _pipeline(KNeighborsClassifier(3), _FOR_KNN, before)


def _ranks(seed: int) -> Any:
    return QuantileTransformer(n_quantiles=200, random_state=seed)


def _adaboost(seed: int) -> Any:
    return AdaBoostClassifier(n_estimators=500, random_state=seed)


_BUILDERS: dict[str, tuple[str, Callable[[int], Any]]] = {
    "chaosnet": (
        "ChaosNet: cosine similarity to each class's mean chaos features",
        lambda _: _pipeline(ChaosNetClassifier(*_ALONE)),
    ),
    "chaos-adaboost": (
        "Chaos features, then 500 rounds of AdaBoost",
        lambda seed: _pipeline(_adaboost(seed), _FOR_ADABOOST),
    ),
    "chaos-knn": ("Chaos features, then three nearest neighbours", lambda _: _knn()),
    "chaos-knn-pca": (
        "chaos-knn on the principal components that hold 99.9% of the variance",
        lambda _: _knn(MinMaxScaler(), PCA(0.999)),
    ),
    "chaos-knn-gain": (
        "chaos-knn on the ten columns with the most information gain",
        lambda _: _knn(InformationGainSelector(k=_REDUCED_COLUMNS)),
    ),
    "chaos-knn-quantile": ("chaos-knn after a quantile transform", lambda seed: _knn(_ranks(seed))),
    "chaosnet-quantile": (
        "ChaosNet after a quantile transform",
        lambda seed: _pipeline(ChaosNetClassifier(*_ALONE), before=(_ranks(seed),)),
    ),
    "chaos-xgboost": (
        "Chaos features, then XGBoost",
        lambda seed: _pipeline(XGBClassifier(random_state=seed), _FOR_KNN),
    ),
}
RECIPES = tuple(Recipe(name, *parts, _GRID) for name, parts in _BUILDERS.items())

_PLAIN: dict[str, Callable[[int], Any]] = {
    "knn": lambda _: _pipeline(KNeighborsClassifier(3)),
    "adaboost": lambda seed: _pipeline(_adaboost(seed)),
    "xgboost": lambda seed: _pipeline(XGBClassifier(random_state=seed)),
    "knn-quantile": lambda seed: _pipeline(KNeighborsClassifier(3), before=(_ranks(seed),)),
    "logistic-regression-quantile": lambda s: _pipeline(LogisticRegression(), before=(_ranks(s),)),
    "random-forest": lambda seed: _pipeline(RandomForestClassifier(random_state=seed)),
}
_ON_CURVE = (
    "chaosnet", "chaosnet-quantile", "chaos-knn", "knn", "logistic-regression-quantile",
    "random-forest",
)  # fmt: skip


def experiments(data: Path) -> Iterator[Experiment]:
    """The paper's three models, then variants and plain models, then the learning curves."""
    table = KaggleTable(data)
    recipes = {recipe.name: recipe for recipe in RECIPES}
    for name in ("chaosnet", "chaos-knn"):
        recipes[f"{name}-tuned"] = tuned(recipes[name], Search(trials=20), "macro_f1", folds=2)
    recipes |= {name: Recipe(name, "No chaos features", build) for name, build in _PLAIN.items()}
    for name, recipe in recipes.items():
        tested, trained = _PUBLISHED.get(name, (None, None))
        figures = {"macro_f1": tested, "fraud_f1": None}
        training = {"training_macro_f1": trained} if trained else {}
        measure = partial(_as_published, table, recipe, bool(training))
        yield Experiment(name, "paper", figures | training, measure)
        yield Experiment(name, "clean", figures, partial(_clean, table, recipe))
    for name in _ON_CURVE:
        points = dict.fromkeys(f"macro_f1_from_{size}" for size in SIZES)
        yield Experiment(f"{name}-curve", "clean", points, partial(_curve, table, recipes[name]))


def _as_published(table: KaggleTable, recipe: Recipe, in_training: bool) -> dict[str, float]:
    """The authors' code scales the training rows and the test rows separately."""
    dataset = table.published.select(_COLUMNS)
    (fold,) = _PAPER_SPLIT.divide(dataset)
    scaled = np.empty_like(dataset.features)
    for rows in fold:
        scaled[rows] = minmax_scale(dataset.features[rows])
    dataset = replace(dataset, features=scaled)
    figures = evaluate_recipe(dataset, recipe, [fold]).metrics()
    if in_training:
        within = evaluate_recipe(dataset.take(fold.train), recipe, Split(seed=42, naive=True))
        figures["training_macro_f1"] = within.metrics()["macro_f1"]
    return figures


def _clean_columns(table: KaggleTable) -> Dataset:
    return table.clean.select(_COLUMNS)


def _clean(table: KaggleTable, recipe: Recipe) -> dict[str, float]:
    return evaluate_recipe(_clean_columns(table), recipe).metrics()


def _curve(table: KaggleTable, recipe: Recipe) -> dict[str, float]:
    points = learning_curve(_clean_columns(table), recipe).select("metric", "examples", "value")
    return {f"{metric}_from_{size}": value for metric, size, value in points.iter_rows()}
