"""How any classifier is fitted and asked for scores."""

from typing import Any

import numpy as np

from chainsieve.learning.data.dataset import Array


def fit_copy(estimator: Any, X: Array, y: Array, groups: Array | None = None) -> Any:
    """A fitted copy. An estimator that makes folds of its own is told which rows are related."""
    # Not above, since commands that fit nothing come here too, and it takes most of a second.
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    related = {"groups": groups} if has_fit_parameter(estimator, "groups") else {}
    return clone(estimator).fit(X, y, **related)


def fraud_scores(estimator: Any, X: Array) -> Array:
    """Scores from 0 to 1 for the second class: probabilities, where the estimator has them."""
    if hasattr(estimator, "predict_proba"):
        scores = estimator.predict_proba(X)[:, 1]
    elif hasattr(estimator, "decision_function"):
        from scipy.special import expit

        scores = expit(estimator.decision_function(X))
    else:
        scores = estimator.predict(X) == estimator.classes_[1]
    return np.asarray(scores, dtype=np.float64)
