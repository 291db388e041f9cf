"""Estimators, tuning, evaluation and the leak audit.

Each name is imported on first use, so that scoring a table never loads scikit-learn.
"""

from importlib import import_module
from typing import Any

_NAMES_IN = {
    ".audit": "find_leaks",
    ".estimators.bayes": "BayesianLogisticRegression BayesianNetworkClassifier",
    ".estimators.chaos": "ChaosFeatures ChaosNetClassifier",
    ".data.dataset": "Dataset",
    ".estimators.derived_boosting": "DerivedBoostingClassifier",
    ".over_time.drift": "DriftMonitor",
    ".estimators.ensembles": "BoostingChain StackingEnsemble VotingEnsemble",
    ".evaluation.held_out": "Evaluation evaluate_recipe",
    ".evaluation.learning_curves": "learning_curve",
    ".estimators.lstm": "LSTMClassifier",
    ".evaluation.metrics": "Costs",
    ".estimators.mixed_boosting": "MixedBoostingClassifier",
    ".estimators.outliers": "OutlierClassifier",
    ".estimators.preparation": "CorrelatedDropper FewValuedDropper IdentifierDropper prepared",
    ".recipes": "Recipe",
    ".estimators.samplers": "OutlierSampler",
    ".estimators.search": "Search",
    ".selection": "CombinedSelector CorrelationSelector GainRatioSelector InformationGainSelector "
    "PCARankingSelector ReliefFSelector",
    ".evaluation.splits": "Split",
    ".training": "Training train_model",
    ".estimators.tuning": "TunedClassifier",
    "imblearn.over_sampling": "KMeansSMOTE SMOTE",
    "imblearn.under_sampling": "NearMiss NeighbourhoodCleaningRule RandomUnderSampler",
    "sklearn.decomposition": "PCA",
    "sklearn.ensemble": "AdaBoostClassifier IsolationForest RandomForestClassifier",
    "sklearn.feature_selection": "VarianceThreshold",
    "sklearn.impute": "SimpleImputer",
    "sklearn.linear_model": "LogisticRegression",
    "sklearn.neighbors": "KNeighborsClassifier LocalOutlierFactor",
    "sklearn.preprocessing": "MinMaxScaler PowerTransformer QuantileTransformer",
    "sklearn.svm": "SVC",
    "xgboost": "XGBClassifier",
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names.split()}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
