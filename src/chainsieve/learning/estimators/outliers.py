"""Anomaly detectors as classifiers: what is unusual is called fraud."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import IsolationForest

from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.models.combined import Mapped
from chainsieve.models.convert import to_predictor
from chainsieve.models.parts import Predictor

_MOST_LOG_ODDS = 30.0


class OutlierClassifier(BinaryClassifier):
    """An anomaly detector as a classifier, whose score is 0.5 at the detector's own cut-off.

    Parameters
    ----------
    detector : IsolationForest, LocalOutlierFactor(novelty=True) or None
        None is an Isolation Forest.
    ordinary_only : bool
        Whether the detector learns from the first class alone, or from all rows.

    Examples
    --------
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> OutlierClassifier().fit(X, y).predict([[20], [500]]).tolist()
    [False, True]
    """

    def __init__(self, detector: Any = None, *, ordinary_only: bool = True) -> None:
        self.detector = detector
        self.ordinary_only = ordinary_only

    def _fit(self, X: Array, y: Array) -> None:
        rows = X[y == 0] if self.ordinary_only else X
        detector = (
            IsolationForest(random_state=0) if self.detector is None else clone(self.detector)
        )
        self.detector_ = detector.fit(rows)
        margins = self.detector_.decision_function(rows[:: 1 + len(rows) // 1000])
        self.spread_ = float(np.median(np.abs(margins))) or 1.0

    def _positive_probability(self, X: Array) -> Array:
        log_odds = -self.detector_.decision_function(X) / self.spread_
        return np.asarray(expit(log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)))

    def as_predictor(self, background: Array) -> Predictor:
        ends = np.array([-_MOST_LOG_ODDS, _MOST_LOG_ODDS])
        anomaly = to_predictor(self.detector_, background)
        return Mapped(anomaly, ends * self.spread_ - self.detector_.offset_, ends, log_odds=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
