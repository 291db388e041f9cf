"""Gu and Dib's models and ensembles for any table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.svm import SVC
from xgboost import XGBClassifier

from chainsieve.learning.estimators.ensembles import BoostingChain, StackingEnsemble, VotingEnsemble
from chainsieve.learning.estimators.lstm import LSTMClassifier
from chainsieve.learning.estimators.outliers import OutlierClassifier
from chainsieve.learning.estimators.preparation import prepared
from chainsieve.learning.estimators.search import Space
from chainsieve.learning.recipes import Recipe

Builder = Callable[[int], Any]


def _svm(strength: float = 1.0) -> Any:
    return CalibratedClassifierCV(SVC(C=strength), cv=2, ensemble=False)


# Each model with its library's defaults, and what tuning searches.
MODELS: dict[str, tuple[str, Builder, Space]] = {
    "lstm": (
        "An LSTM over the features (extra `deep`)",
        lambda seed: LSTMClassifier(random_state=seed),
        {"units": [32, 64], "learning_rate": [0.003, 0.01, 0.03], "epochs": [10, 20]},
    ),
    "logistic-regression": (
        "Logistic regression",
        lambda _: LogisticRegression(max_iter=1000),
        {"C": [0.01, 0.1, 1, 10, 100]},
    ),
    "local-outlier-factor": (
        "Local outlier factor, fitted to the ordinary rows",
        lambda _: OutlierClassifier(LocalOutlierFactor(novelty=True)),
        {"detector__n_neighbors": [10, 20, 50], "detector__contamination": [0.05, 0.1, 0.2]},
    ),
    "isolation-forest": (
        "Isolation Forest, fitted to the ordinary rows",
        lambda seed: OutlierClassifier(IsolationForest(random_state=seed)),
        {"detector__max_features": [0.5, 1.0], "detector__contamination": [0.1, 0.2, 0.4]},
    ),
    "svm": (
        "A support vector machine with an RBF kernel",
        lambda _: _svm(),
        {"estimator__C": [1, 10, 100], "estimator__gamma": ["scale", 0.3, 3.0]},
    ),
    "random-forest": (
        "A random forest",
        lambda seed: RandomForestClassifier(random_state=seed),
        {"max_depth": [12, None], "max_features": ["sqrt", 0.5], "min_samples_leaf": [1, 3]},
    ),
    "xgboost": (
        "XGBoost",
        lambda seed: XGBClassifier(random_state=seed),
        {
            "n_estimators": [100, 200, 400],
            "max_depth": [4, 6, 8],
            "learning_rate": [0.1, 0.3, 0.5],
            "colsample_bytree": [0.7, 1.0],
        },
    ),
}


def best_three(seed: int) -> list[Any]:
    """The paper's three best models, with the parameters that its grid search chose."""
    return [
        RandomForestClassifier(random_state=seed),
        XGBClassifier(
            n_estimators=200,
            max_depth=4,
            learning_rate=0.5,
            subsample=0.9,
            colsample_bytree=0.7,
            random_state=seed,
        ),
        _svm(10),
    ]


def paper_recipes(*, drop: bool) -> list[Recipe]:
    """Every model of the paper behind its preparation, with or without the column droppers."""

    def behind(build: Builder) -> Builder:
        return lambda seed: prepared(build(seed), drop=drop, seed=seed)

    # Each member prepares its own rows, so that no synthetic row crosses an inner fold.
    def members(seed: int) -> list[Any]:
        return [prepared(member, drop=drop, seed=seed) for member in best_three(seed)]

    def candidates(seed: int) -> list[Any]:
        others = [build for name, (_, build, _) in MODELS.items() if name != "lstm"]
        return [behind(build)(seed) for build in others]

    return [
        *(
            Recipe(name, summary, behind(build), {f"model__{k}": v for k, v in grid.items()})
            for name, (summary, build, grid) in MODELS.items()
        ),
        Recipe(
            "voting",
            "A soft vote of random forest, XGBoost and SVM, with searched weights",
            lambda seed: VotingEnsemble(members(seed), random_state=seed),
        ),
        Recipe(
            "voting-hard",
            "A hard vote of the same three",
            lambda seed: VotingEnsemble(members(seed), voting="hard", random_state=seed),
        ),
        Recipe(
            "voting-best-three",
            "A soft vote of whichever three models do best on your data",
            lambda seed: VotingEnsemble(candidates(seed), random_state=seed),
        ),
        Recipe(
            "stacking",
            "A searched meta-learner over random forest, XGBoost and SVM",
            lambda seed: StackingEnsemble(members(seed), random_state=seed),
        ),
        Recipe(
            "boosting",
            "Random forest, XGBoost and SVM in a chain, each reweighting the next",
            behind(lambda seed: BoostingChain(best_three(seed), random_state=seed)),
            {"model__learning_rate": [0.25, 0.5, 1.0, 2.0]},
        ),
    ]


RECIPES = (
    # The droppers would take every yes-or-no column out of a user's table.
    *paper_recipes(drop=False),
    replace(
        next(recipe for recipe in paper_recipes(drop=True) if recipe.name == "voting"),
        name="gu-dib",
        summary="voting, after constant, correlated and few-valued columns are dropped",
    ),
    Recipe(
        "xgboost-kmeans-smote",
        "XGBoost after a power transform and K-Means SMOTE",
        lambda seed: prepared(
            XGBClassifier(random_state=seed),
            drop=False,
            transform="power",
            sampler="kmeans-smote",
            seed=seed,
        ),
    ),
    Recipe(
        "knn",
        "Three nearest neighbours on quantile-transformed features",
        lambda seed: prepared(KNeighborsClassifier(3), drop=False, sampler=None, seed=seed),
        {"model__n_neighbors": [1, 3, 5, 9, 15]},
    ),
)
