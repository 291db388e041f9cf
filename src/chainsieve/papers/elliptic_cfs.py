"""Improved Classification of Blockchain Transactions Using Feature Engineering and Ensemble
Learning: the recipes, and the published figures. The docs state our reading of its vague parts."""

import functools
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from chainsieve.bitcoin.training import BOOSTER, GCN, read_dataset
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.estimators.bayes import (
    BayesianLogisticRegression,
    BayesianNetworkClassifier,
)
from chainsieve.learning.estimators.ensembles import StackingEnsemble
from chainsieve.learning.estimators.mixed_boosting import MixedBoostingClassifier
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import Recipe
from chainsieve.learning.selection import (
    CombinedSelector,
    CorrelationSelector,
    InformationGainSelector,
    PCARankingSelector,
)
from chainsieve.papers.experiments import Experiment
from chainsieve.progress import log

_ONE_STEP_FILE, _EDGES_FILE = "features_step30.parquet", "edges.parquet"
_MEMBERS = (
    "svm", "knn", "logistic", "decision-tree", "naive-bayes", "bayesian-network",
    "bayesian-logistic",
)  # fmt: skip


def _members(seed: int) -> list[Any]:
    return [_CLASSIFIERS[name][1](seed) for name in _MEMBERS]


def _mlp(seed: int) -> Any:
    # Table 1 stops it early on purpose.
    warnings.filterwarnings("ignore", r"Stochastic Optimizer: Maximum iterations \(10\)")
    return MLPClassifier(
        (165, 50), activation="logistic", max_iter=10, batch_size=32, random_state=seed
    )


def _stacking(seed: int) -> Any:
    return StackingEnsemble(
        _members(seed), meta_learners=[LogisticRegression()], best=None, random_state=seed
    )


# Table 1, which fixes two of the seeds itself, then the rest that the text names.
_CLASSIFIERS: dict[str, tuple[str, Callable[[int], Any]]] = {
    "svm": ("SVM, RBF kernel", lambda _: SVC()),
    "knn": ("7 nearest neighbours", lambda _: KNeighborsClassifier(7)),
    "logistic": (
        "Logistic regression",
        lambda _: LogisticRegression(random_state=1, max_iter=1000),
    ),
    "decision-tree": (
        "Decision tree of depth 4",
        lambda seed: DecisionTreeClassifier(max_depth=4, random_state=seed),
    ),
    "random-forest": (
        "Random forest of 50 trees",
        lambda _: RandomForestClassifier(50, max_depth=100, random_state=15),
    ),
    "mlp": ("Sigmoid network of 165 and 50 units, 10 epochs", _mlp),
    "gradient-boosting": (
        "Gradient boosting",
        lambda seed: GradientBoostingClassifier(random_state=seed),
    ),
    "naive-bayes": ("Gaussian naive Bayes", lambda _: GaussianNB()),
    "bayesian-network": ("Tree-augmented naive Bayes", lambda _: BayesianNetworkClassifier()),
    "bayesian-logistic": ("Bayesian logistic regression", lambda _: BayesianLogisticRegression()),
    "boosting": (
        "AdaBoost over seven kinds of classifier",
        lambda seed: MixedBoostingClassifier(_members(seed), random_state=seed),
    ),
    "stacking": ("Logistic regression over seven kinds of classifier", _stacking),
}

_SELECTORS: dict[str, Callable[[], Any]] = {
    "cfs": CorrelationSelector,
    "information-gain": lambda: InformationGainSelector(0.6),
    "pca": lambda: PCARankingSelector(0.6),
    "union": lambda: CombinedSelector("union"),
    "intersection": lambda: CombinedSelector("intersection"),
    "modified-union": lambda: CombinedSelector("modified-union"),
}

# Each model's classifier and selector. The forest also compares the selectors of equations 1 to 3.
_MODELS = {
    f"{classifier}-{selector}" if selector else classifier: (classifier, selector)
    for classifier in _CLASSIFIERS
    for selector in (None, *(_SELECTORS if classifier == "random-forest" else ["cfs"]))
}

_OVERALL = ("accuracy", "macro_precision", "macro_recall", "macro_f1")
_TABLE_2 = {
    "svm": (0.97, 0.92, 0.79, 0.84),
    "knn": (0.96, 0.82, 0.79, 0.80),
    "logistic": (0.93, 0.71, 0.79, 0.75),
    "decision-tree": (0.96, 0.85, 0.83, 0.83),
    "mlp": (0.96, 0.83, 0.61, 0.65),
    "boosting": (0.98, 0.98, 0.82, 0.89),
    "stacking": (0.97, 0.95, 0.81, 0.86),
    "stacking-cfs": (0.98, 0.98, 0.92, 0.92),
    "boosting-cfs": (0.98, 0.98, 0.93, 0.95),
    "gradient-boosting": (0.96, 0.95, 0.79, 0.85),
}
# The illicit class is the row named "Not Risk": only a large majority can score as "Risk" does.
_ILLICIT = ("fraud_f1", "fraud_precision", "fraud_recall")
_LICIT = ("ordinary_f1", "ordinary_precision", "ordinary_recall")
_TABLES_3_AND_4 = {
    "boosting": (0.63, 0.67, 0.59, 0.98, 0.97, 0.98),
    "stacking": (0.70, 0.86, 0.59, 0.98, 0.97, 0.99),
    "boosting-cfs": (0.76, 0.98, 0.62, 0.99, 0.97, 1.00),
    "stacking-cfs": (0.75, 0.95, 0.62, 0.98, 0.97, 1.00),
}


def _recipe(model: str) -> Recipe:
    classifier, selector = _MODELS[model]
    summary, build = _CLASSIFIERS[classifier]
    return Recipe(
        f"elliptic-{model}",
        f"{summary}, after {selector} selection" if selector else summary,
        lambda seed: Pipeline(
            [
                ("select", _SELECTORS[selector]() if selector else "passthrough"),
                ("impute", SimpleImputer(strategy="median", keep_empty_features=True)),
                ("scale", StandardScaler()),
                ("model", build(seed)),
            ]
        ),
    )


RECIPES = tuple(map(_recipe, _MODELS))


def experiments(data: Path) -> Iterator[Experiment]:
    """Every model under both protocols, then our own graph models under the clean one."""
    whole = functools.cache(lambda: _load(data))
    own = functools.cache(lambda: _without_graph(whole()))

    @functools.cache
    def selected_from_all_rows(selector: str) -> Dataset:
        kept = _SELECTORS[selector]().fit(own().features, own().labels).get_support(indices=True)
        return own().select([own().feature_names[column] for column in kept])

    def as_published(classifier: str, selector: str | None) -> Mapping[str, float]:
        rows = selected_from_all_rows(selector) if selector else own()
        shuffled = Split("holdout", test_size=0.3, naive=True)
        return evaluate_recipe(rows, _recipe(classifier), shuffled).metrics()

    def clean(rows: Callable[[], Dataset], recipe: Recipe) -> Mapping[str, float]:
        return evaluate_recipe(rows(), recipe).metrics()

    for model, parts in _MODELS.items():
        figures = _published(model)
        yield Experiment(model, "paper", figures, functools.partial(as_published, *parts))
        yield Experiment(model, "clean", figures, functools.partial(clean, own, _recipe(model)))
    ours: dict[str, tuple[Callable[[], Dataset], Recipe]] = {
        "xgboost": (own, BOOSTER),
        "xgboost-graph": (whole, BOOSTER),
        "xgboost-graph-only": (lambda: _graph_only(whole()), BOOSTER),
    }
    if find_spec("torch"):
        ours["gcn"] = (whole, GCN)
    for model, how in ours.items():
        yield Experiment(model, "clean", _published(model), functools.partial(clean, *how))


def _published(model: str) -> dict[str, float | None]:
    figures: dict[str, float | None] = dict.fromkeys((*_ILLICIT, *_OVERALL))
    figures.update(zip(_OVERALL, _TABLE_2.get(model, ()), strict=False))
    figures.update(zip((*_ILLICIT, *_LICIT), _TABLES_3_AND_4.get(model, ()), strict=False))
    return figures


def _load(data: Path) -> Dataset:
    """The labelled rows of an Elliptic folder, or of one step's features kept as Parquet."""
    one_step = data if data.name == _ONE_STEP_FILE else data / _ONE_STEP_FILE
    request = DataRequest([data])
    if one_step.is_file():
        edges = one_step.with_name(_EDGES_FILE)
        request = DataRequest([one_step], label="class", positive="1", drop=["label"], edges=edges)
    dataset = read_dataset(request)
    if dataset is None:
        raise InputError(f"{data} does not hold the three files of the Elliptic data set")
    dataset = dataset.labelled()
    log.info(
        "%s labelled transactions, of the paper's 46,564. Clean protocol: %s",
        f"{len(dataset):,}",
        dataset.split or Split(),
    )
    return dataset


def _without_graph(dataset: Dataset) -> Dataset:
    return dataset.select(dataset.context.own_names)


def _graph_only(dataset: Dataset) -> Dataset:
    return replace(dataset.select(dataset.context.structure_names), distinct=True)
