"""Onu et al., on detecting Ponzi schemes on Ethereum with machine learning.

The published figures are those that its prose gives.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from imblearn.pipeline import Pipeline
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier

from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.estimators.convolution import GraphConvolutionClassifier
from chainsieve.learning.estimators.samplers import SAMPLERS
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.general_recipes import MODELS
from chainsieve.learning.recipes import Bound, Recipe
from chainsieve.learning.selection import CorrelationSelector, GainRatioSelector, ReliefFSelector
from chainsieve.papers.experiments import Experiment, Protocol
from chainsieve.papers.onu_data import ContractColumns, OnuData

Builder = Callable[[int], Any]

FOLDS = 10
BEST_FEATURES = 10

_CLASSIFIERS: dict[str, Builder] = {
    "random-forest": MODELS["random-forest"][1],
    "knn": lambda _: KNeighborsClassifier(),
    "neural-network": lambda seed: MLPClassifier(
        (64,), learning_rate_init=0.01, tol=1e-3, random_state=seed
    ),
    "svm": MODELS["svm"][1],
    "logistic-regression": lambda _: LogisticRegression(max_iter=1000),
    "naive-bayes": lambda _: GaussianNB(),
    "decision-tree": lambda seed: DecisionTreeClassifier(criterion="entropy", random_state=seed),
}
_SELECTORS: dict[str, Builder] = {
    "cfs": lambda _: CorrelationSelector(),
    "gain-ratio": lambda _: GainRatioSelector(k=BEST_FEATURES),
    "relieff": lambda seed: ReliefFSelector(k=BEST_FEATURES, random_state=seed),
}


def _most_important(seed: int) -> Any:
    forest = RandomForestClassifier(30, random_state=seed)
    return SelectFromModel(forest, threshold=-float("inf"), max_features=_at_most_ten)


def _at_most_ten(X: Any) -> int:
    return int(min(BEST_FEATURES, X.shape[1]))


def _recipe(name: str, summary: str, classifier: str, **between: Builder) -> Recipe:
    def build(seed: int) -> Pipeline:
        return Pipeline(
            [
                ("impute", SimpleImputer(strategy="median", keep_empty_features=True)),
                ("scale", MinMaxScaler()),
                *((step, make(seed)) for step, make in between.items()),
                ("model", _CLASSIFIERS[classifier](seed)),
            ]
        )

    return Recipe(f"onu-{name}", summary, build)


RECIPES = (
    *(
        _recipe(name, f"Onu et al.'s {name} on min-max scaled features", name)
        for name in _CLASSIFIERS
    ),
    _recipe(
        "ten-features",
        "A random forest on the 10 most important features",
        "random-forest",
        select=_most_important,
    ),
    *(
        _recipe(name, f"A decision tree after {name}", "decision-tree", resample=sampler)
        for name, sampler in SAMPLERS.items()
    ),
    *(
        _recipe(
            name,
            f"A decision tree after the outlier sampler and selection by {name}",
            "decision-tree",
            resample=SAMPLERS["outlier-sampler"],
            select=selector,
        )
        for name, selector in _SELECTORS.items()
    ),
)
_RECIPE_NAMED = {recipe.name.removeprefix("onu-"): recipe for recipe in RECIPES}

# On real contracts: the model's name, its kinds of feature, and its recipe.
_ON_CONTRACTS = {
    "account": (("account",), "random-forest"),
    "opcode": (("counts",), "random-forest"),
    "account+opcode": (("account", "counts"), "random-forest"),
    "tfidf": (("tfidf",), "random-forest"),
    "tfidf+creator": (("tfidf", "creator"), "random-forest"),
    **{f"ngrams-{name}": (("ngrams",), name) for name in (*_CLASSIFIERS, "ten-features")},
}

_METRICS = (
    "fraud_f1", "fraud_precision", "fraud_recall", "accuracy", "kappa", "macro_f1", "roc_auc",
    "relative_economic_efficiency", "mae", "rmse", "mape", "vape",
)  # fmt: skip
_PUBLISHED = {
    "random-forest": (0.94, 0.94, 0.94, 0.94, 0.88),
    "account": (0.40, 0.54, 0.30),
    "opcode": (0.82, 0.84, 0.75),
    "account+opcode": (0.79, 0.92, 0.69),
    "ngrams-random-forest": (0.90, 0.98, 0.87),
}


def experiments(data: Path) -> Iterator[Experiment]:
    """The models for each data set that `data` is or holds, under both protocols."""
    found = OnuData(data)
    measures: dict[str, Callable[[Protocol], dict[str, float]]] = {}
    if found.table_file:
        measures |= {name: partial(_on_table, found, name) for name in _RECIPE_NAMED}
    if found.contracts_file:
        measures |= {
            name: partial(_on_contracts, found, kinds, recipe)
            for name, (kinds, recipe) in _ON_CONTRACTS.items()
            if found.has(kinds)
        }
        if find_spec("torch"):
            measures["gcn"] = partial(_on_flow_graphs, found)
    for name, measure in measures.items():
        published = dict.fromkeys(_METRICS) | dict(
            zip(_METRICS, _PUBLISHED.get(name, ()), strict=False)
        )
        for protocol in ("paper", "clean"):
            yield Experiment(name, protocol, published, partial(measure, protocol))


def _split(protocol: Protocol) -> Split:
    return Split(folds=FOLDS, naive=protocol == "paper")


def _on_table(data: OnuData, name: str, protocol: Protocol) -> dict[str, float]:
    dataset = data.table if protocol == "paper" else data.clean_table
    return evaluate_recipe(dataset, _RECIPE_NAMED[name], _split(protocol)).metrics()


def _on_contracts(
    data: OnuData, kinds: tuple[str, ...], name: str, protocol: Protocol
) -> dict[str, float]:
    contracts: ContractColumns = data.contracts
    dataset = contracts.dataset(kinds)

    def build(seed: int) -> Pipeline:
        # TF-IDF rows already have length 1, and scaling each column would undo their weights.
        steps = _RECIPE_NAMED[name].build(seed).steps[2:]
        return Pipeline([("kinds", contracts.transformer(kinds, dataset)), *steps])

    return evaluate_recipe(dataset, Recipe(name, "", build), _split(protocol)).metrics()


def _on_flow_graphs(data: OnuData, protocol: Protocol) -> dict[str, float]:
    def build(seed: int) -> GraphConvolutionClassifier:
        graphs = data.contracts.flow_graphs
        return GraphConvolutionClassifier(graphs, epochs=10, batch_size=32, random_state=seed)

    def bind(dataset: Dataset) -> Bound:
        assert dataset.places is not None
        return Bound(recipe, dataset.places[:, None], ())

    # Opcode counts stand for the features only in finding copies for the split.
    recipe = Recipe("gcn", "", build, bind=bind)
    return evaluate_recipe(data.contracts.dataset(("tfidf",)), recipe, _split(protocol)).metrics()
