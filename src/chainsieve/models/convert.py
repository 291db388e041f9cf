"""Fitted scikit-learn estimators as parts that can be saved and run without their libraries.

An estimator can convert itself, with `as_predictor(background)` or `as_steps(background)`.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainsieve.errors import InputError
from chainsieve.models import tree_import
from chainsieve.models.classifiers import Linear, Neighbours, OutlierFactor, RadialMachine
from chainsieve.models.combined import Mapped, Piped, Stack, Vote
from chainsieve.models.parts import Floats, Predictor, Step, logistic, require
from chainsieve.models.steps import Affine, Impute, Power, Quantile, Select
from chainsieve.models.stored import StoredPredictor, StoredStep, fraud_scores, pack
from chainsieve.models.trees import TreeEnsemble

_BACKGROUND_ROWS = 2000
_CHECKED_ROWS = 200
# libsvm's own probabilities are only iterated to about this precision.
_TOLERANCE = 0.006
# Rows that lie exactly on a split or between tied neighbours may fall either way.
_TIED_SHARE = 0.05


def to_predictor(estimator: Any, background: ArrayLike) -> Predictor:
    """The fitted binary classifier as a predictor, checked against the original.

    `background` is training rows. Reasons are measured from their medians.
    """
    rows = _spread(np.asarray(background), _BACKGROUND_ROWS).astype(np.float64)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        predictor = _predictor(estimator, rows)
        if hasattr(estimator, "predict_proba"):
            sample = _spread(rows, _CHECKED_ROWS)
            gaps = np.abs(predictor.scores(sample) - fraud_scores(estimator, sample))
            require(
                np.mean(~(gaps <= _TOLERANCE)) <= _TIED_SHARE,
                f"this {type(estimator).__name__} cannot be saved: it would score differently",
            )
    return predictor


def to_steps(transformer: Any, background: Floats) -> list[Step]:
    """The fitted transformer as steps. Samplers only act in training, and give none."""
    if transformer in (None, "passthrough") or hasattr(transformer, "fit_resample"):
        return []
    if hasattr(transformer, "as_steps"):
        return list(transformer.as_steps(background))
    if hasattr(transformer, "get_support"):
        return [_select(transformer.get_support())]
    native = _lookup(_STEPS, transformer)
    if native and (steps := native(transformer, background)) is not None:
        return list(steps)
    columns = transformer.transform(background[:1].copy()).shape[1]
    return [StoredStep(pack(transformer), background.shape[1], columns)]


def typical_row(background: Floats) -> Floats:
    """Each column's median, or 0 where it has no values."""
    known = np.where(np.isfinite(background), background, np.nan)
    return np.nanmedian(np.where(np.isnan(known).all(axis=0), 0.0, known), axis=0)


def _spread(rows: Floats, most: int) -> Floats:
    return rows[:: 1 + len(rows) // most]


def _floats(values: Any) -> Floats:
    return np.array(values, dtype=np.float64, order="C")


def _lookup(table: dict[str, Callable[[Any, Floats], Any]], estimator: Any) -> Any:
    """By class name, so that no library has to be imported just to be ruled out."""
    return next((table[c.__name__] for c in type(estimator).__mro__ if c.__name__ in table), None)


def _predictor(estimator: Any, rows: Floats) -> Predictor:
    require(
        len(getattr(estimator, "classes_", "01")) == 2, "only models of two classes can be saved"
    )
    predictor: Predictor | None = None
    if hasattr(estimator, "as_predictor"):
        predictor = estimator.as_predictor(rows)
    elif native := _lookup(_PREDICTORS, estimator):
        predictor = native(estimator, rows)
    return predictor or StoredPredictor(pack(estimator), typical_row(rows))


def _chain(transformers: list[Any], rows: Floats) -> tuple[list[Step], Floats]:
    steps = []
    for transformer in transformers:
        for step in to_steps(transformer, rows):
            steps.append(step)
            rows = step.apply(rows)
    return steps, rows


def _pipeline(pipeline: Any, rows: Floats) -> Predictor:
    *transformers, last = (estimator for _, estimator in pipeline.steps)
    steps, prepared = _chain(transformers, rows)
    predictor = _predictor(last, prepared)
    return Piped(tuple(steps), predictor, typical_row(rows)) if steps else predictor


def _linear(model: Any, rows: Floats) -> Predictor:
    intercept = float(np.ravel(model.intercept_)[0])
    return Linear(_floats(model.coef_).ravel(), intercept, typical_row(rows))


def _machine(svm: Any, rows: Floats) -> Predictor:
    require(svm.kernel in ("linear", "rbf"), "only linear and RBF kernels can be saved")
    machine = (
        _linear(svm, rows)
        if svm.kernel == "linear"
        else RadialMachine(
            _floats(svm.support_vectors_),
            _floats(svm.dual_coef_[0]),
            float(svm._gamma),
            float(svm.intercept_[0]),
            typical_row(rows),
        )
    )
    if not hasattr(svm, "predict_proba"):
        return machine
    return _rescaled(machine, -float(svm._probA[0]), float(svm._probB[0]))


def _rescaled(predictor: Predictor, scale: float, shift: float) -> Predictor:
    """The predictor whose log-odds are `scale` times this one's, plus `shift`."""
    if isinstance(predictor, Linear | RadialMachine):
        intercept = predictor.intercept * scale + shift
        return replace(predictor, weights=predictor.weights * scale, intercept=intercept)
    if isinstance(predictor, TreeEnsemble):
        base = predictor.base * scale + shift
        return replace(predictor, values=predictor.values * scale, base=base)
    if isinstance(predictor, Piped):
        return replace(predictor, predictor=_rescaled(predictor.predictor, scale, shift))
    raise InputError("this calibrated model cannot be saved")


def _calibrated(model: Any, rows: Floats) -> Predictor:
    members: list[Predictor] = []
    for fold in model.calibrated_classifiers_:
        inner, (curve,) = _predictor(fold.estimator, rows), fold.calibrators
        on_margins = hasattr(fold.estimator, "decision_function")
        if hasattr(curve, "X_thresholds_"):
            inputs = _floats(curve.X_thresholds_)
            inputs = logistic(inputs) if on_margins else inputs
            members.append(Mapped(inner, inputs, _floats(curve.y_thresholds_)))
        elif not hasattr(curve, "a_"):
            raise InputError("only sigmoid and isotonic calibration can be saved")
        elif on_margins:
            members.append(_rescaled(inner, -float(curve.a_), -float(curve.b_)))
        else:
            ends = _floats([0, 1])
            members.append(Mapped(inner, ends, -(curve.a_ * ends + curve.b_), log_odds=True))
    return members[0] if len(members) == 1 else Vote(tuple(members), np.ones(len(members)))


def _vote(vote: Any, rows: Floats) -> Predictor:
    members = tuple(_predictor(member, rows) for member in vote.estimators_)
    weights = vote._weights_not_none or [1.0] * len(members)
    return Vote(members, _floats(weights), hard=vote.voting == "hard")


def _stack(stack: Any, rows: Floats) -> Predictor:
    require(
        not stack.passthrough and set(stack.stack_method_) <= {"predict_proba", "drop"},
        "only a stack over probabilities, without passthrough, can be saved",
    )
    members = tuple(_predictor(member, rows) for member in stack.estimators_)
    member_scores = np.column_stack([member.scores(rows) for member in members])
    return Stack(members, _predictor(stack.final_estimator_, member_scores))


def _bagging(bag: Any, rows: Floats) -> Predictor:
    members = []
    for member, columns in zip(bag.estimators_, bag.estimators_features_, strict=True):
        select = Select(rows.shape[1], columns.astype(np.int32))
        members.append(Piped((select,), _predictor(member, select.apply(rows)), typical_row(rows)))
    return Vote(tuple(members), np.ones(len(members)))


def _adaboost(booster: Any, rows: Floats) -> Predictor:
    if all(hasattr(member, "tree_") for member in booster.estimators_):
        return tree_import.adaboost_trees(booster)
    members = tuple(_predictor(member, rows) for member in booster.estimators_)
    vote = Vote(members, _floats(booster.estimator_weights_[: len(members)]), hard=True)
    return Mapped(vote, _floats([0, 1]), _floats([-2, 2]), log_odds=True)


def _points(model: Any) -> Floats:
    require(model.effective_metric_ == "euclidean", "only Euclidean neighbours can be saved")
    return _floats(model._fit_X)


def _neighbours(model: Any, rows: Floats) -> Predictor:
    labels, by_distance = _floats(model._y), model.weights == "distance"
    return Neighbours(
        _points(model), int(model.n_neighbors), typical_row(rows), labels, by_distance
    )


def _outlier_factor(model: Any, rows: Floats) -> Predictor:
    count = int(model.n_neighbors_)
    reaches = _floats(model._distances_fit_X_[:, count - 1])
    return OutlierFactor(_points(model), count, typical_row(rows), reaches, _floats(model._lrd))


def _select(mask: Any) -> Select:
    return Select(len(mask), np.flatnonzero(mask).astype(np.int32))


def _imputer(imputer: Any, rows: Floats) -> list[Step] | None:
    if imputer.add_indicator or imputer.missing_values == imputer.missing_values:
        return None
    fills = _floats(imputer.statistics_)
    return [Impute(fills), _select(~np.isnan(fills))] if np.isnan(fills).any() else [Impute(fills)]


def _standardise(centres: Any, scales: Any, width: int) -> list[Step]:
    centres = np.zeros(width) if centres is None else _floats(centres)
    return [Affine(centres, np.ones(width) if scales is None else _floats(scales))]


def _min_max(scaler: Any, rows: Floats) -> list[Step]:
    low, high = map(float, scaler.feature_range)
    bounds = (low, high) if scaler.clip else ()
    return [Affine(_floats(scaler.data_min_), 1 / _floats(scaler.scale_), low, bounds)]


def _power(power: Any, rows: Floats) -> list[Step] | None:
    if power.method != "yeo-johnson":
        return None
    scaling = to_steps(power._scaler, rows) if power.standardize else []
    return [Power(_floats(power.lambdas_)), *scaling]


_PREDICTORS: dict[str, Callable[[Any, Floats], Predictor | None]] = {
    **dict.fromkeys(
        [
            "XGBModel",
            "LGBMModel",
            "Booster",
            "GradientBoostingClassifier",
            "HistGradientBoostingClassifier",
        ],
        lambda model, _: tree_import.booster_trees(model),
    ),
    **dict.fromkeys(
        ["ForestClassifier", "DecisionTreeClassifier"],
        lambda model, _: tree_import.forest_trees(model),
    ),
    "AdaBoostClassifier": _adaboost,
    "BaggingClassifier": _bagging,
    "BaseSearchCV": lambda search, rows: _predictor(search.best_estimator_, rows),
    "BaseSVC": _machine,
    "CalibratedClassifierCV": _calibrated,
    "FrozenEstimator": lambda frozen, rows: _predictor(frozen.estimator, rows),
    "IsolationForest": lambda model, _: tree_import.isolation_trees(model),
    "KNeighborsClassifier": _neighbours,
    "LinearClassifierMixin": _linear,
    "LocalOutlierFactor": _outlier_factor,
    "Pipeline": _pipeline,
    "StackingClassifier": _stack,
    "VotingClassifier": _vote,
}

_STEPS: dict[str, Callable[[Any, Floats], list[Step] | None]] = {
    "MinMaxScaler": _min_max,
    "Pipeline": lambda pipeline, rows: _chain([step for _, step in pipeline.steps], rows)[0],
    "PowerTransformer": _power,
    "QuantileTransformer": lambda q, _: [
        Quantile(_floats(q.quantiles_.T), q.output_distribution == "normal")
    ],
    "RobustScaler": lambda s, rows: _standardise(s.center_, s.scale_, rows.shape[1]),
    "SimpleImputer": _imputer,
    "StandardScaler": lambda s, rows: _standardise(
        s.mean_ if s.with_mean else None, s.scale_, rows.shape[1]
    ),
}
