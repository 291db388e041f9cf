"""ChaosNet (Dutta et al. 2023): features from chaotic neurons, and their nearest class mean."""

from typing import Any, Literal, Self

import numpy as np
from scipy.special import entr, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.models.chaos import LookUp, UnitLength
from chainsieve.models.classifiers import Linear
from chainsieve.models.combined import Piped
from chainsieve.models.convert import typical_row
from chainsieve.models.parts import Predictor, Step

Neuron = Literal["skew-tent", "skew-binary"]

_FEATURES = ("firing_rate", "energy", "firing_time", "entropy")
# Turns a gap in cosine similarity into log-odds. It changes no prediction and no ranking.
_SHARPNESS = 20.0


def trajectory(start: float, threshold: float, length: int, neuron: Neuron = "skew-tent") -> Array:
    """The neuron's activity over time (equations 1 and 2)."""
    points = [start]
    for _ in range(length - 1):
        last = points[-1]
        if last < threshold:
            points.append(last / threshold)
        else:
            points.append(
                (1 - last if neuron == "skew-tent" else last - threshold) / (1 - threshold)
            )
    return np.array(points, dtype=np.float64)


class ChaosFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Four features for each input in [0, 1]: all firing rates, then energies, times, entropies.

    A neuron fires until it comes near the input (Dutta et al. 2023). Rate, energy and entropy
    describe the points before that, and are 0 if there are none. An input outside [0, 1] counts
    as the nearer end.

    Parameters
    ----------
    initial_activity : float
        Where the neuron starts, in [0, 1].
    threshold : float
        The peak of the neuron's map, and the level above which it counts as firing.
    epsilon : float
        The neuron stops once it is strictly within this of the input.
    neuron : {"skew-tent", "skew-binary"}
    trajectory_length : int
        The firing time of a neuron that never gets near.

    Examples
    --------
    >>> ChaosFeatures(0.38, 0.06, 0.29).fit_transform([[0.9]]).round(4).tolist()
    [[1.0, 0.1444, 1.0, 0.0]]
    """

    def __init__(
        self,
        initial_activity: float = 0.039,
        threshold: float = 0.07,
        epsilon: float = 0.023,
        *,
        neuron: Neuron = "skew-tent",
        trajectory_length: int = 10_000,
    ) -> None:
        self.initial_activity = initial_activity
        self.threshold = threshold
        self.epsilon = epsilon
        self.neuron = neuron
        self.trajectory_length = trajectory_length

    def fit(self, X: Any, y: Any = None) -> Self:
        """Tabulate the features. Only the number and names of X's columns are used."""
        validate_data(self, X, dtype=np.float64)
        if not (0 <= self.initial_activity <= 1 and 0 < self.threshold < 1 and self.epsilon > 0):
            raise InputError(
                "initial_activity must be in [0, 1], threshold in (0, 1) and epsilon above 0"
            )
        if self.neuron not in ("skew-tent", "skew-binary") or self.trajectory_length < 1:
            raise InputError("neuron is skew-tent or skew-binary, with a trajectory of 1 or more")
        # Most neurons come near every input within a few steps, and need no more of them.
        length = 16
        while True:
            length = min(4 * length, self.trajectory_length)
            path = trajectory(self.initial_activity, self.threshold, length, self.neuron)
            starts, times = _firing_times(path, self.epsilon)
            if times.max() < length or length == self.trajectory_length:
                break
        self.table_ = LookUp(self.n_features_in_, starts, _describe(path, self.threshold, times))
        return self

    def transform(self, X: Any) -> Array:
        """Shape (rows, 4 * features)."""
        check_is_fitted(self)
        return self.table_.apply(validate_data(self, X, dtype=np.float64, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Such as `x0_firing_rate`."""
        check_is_fitted(self)
        if input_features is None:
            numbered = [f"x{column}" for column in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", numbered)
        return np.array([f"{n}_{kind}" for kind in _FEATURES for n in input_features], dtype=object)

    def as_steps(self, background: Array) -> list[Step]:
        return [self.table_]


def _first_true(holds: Any, count: int) -> Array:
    """For each of some rising conditions, the least float from 0 to just past 1 that meets it.

    Bisection over bit patterns is exact, where `point - epsilon` would be off by rounding.
    """
    low = np.zeros(count, dtype=np.int64)
    high = np.full(count, np.nextafter(1.0, 2.0)).view(np.int64)
    while (low < high).any():
        middle = (low + high) // 2
        met = holds(middle.view(np.float64))
        low, high = np.where(met, low, np.minimum(middle + 1, high)), np.where(met, middle, high)
    return low.view(np.float64)


def _firing_times(path: Array, epsilon: float) -> tuple[Array, Array]:
    """The stretches of [0, 1] on which the firing time is constant: their starts and times."""
    opens = _first_true(lambda stimulus: path - stimulus < epsilon, len(path))
    closes = _first_true(lambda stimulus: stimulus - path >= epsilon, len(path))
    starts = np.unique(np.concatenate([[0.0], opens, closes]))
    starts = starts[starts <= 1]
    times = np.full(len(starts), len(path))
    first, last = np.searchsorted(starts, opens), np.searchsorted(starts, closes)
    for time in reversed(range(len(path))):
        times[first[time] : last[time]] = time
    changes = np.diff(times, prepend=-1) != 0
    return starts[changes], times[changes]


def _describe(path: Array, threshold: float, times: Array) -> Array:
    rate = np.cumsum(np.append(0, path > threshold))[times] / np.maximum(times, 1)
    energy = np.cumsum(np.append(0, path**2))[times]
    return np.column_stack([rate, energy, times, (entr(rate) + entr(1 - rate)) / np.log(2)])


class ChaosNetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Picks the class whose mean chaos features have the greatest cosine similarity to a row's.

    The parameters are those of `ChaosFeatures`, and inputs belong in [0, 1].

    Attributes
    ----------
    means_ : ndarray of shape (classes, 4 * features)

    Examples
    --------
    >>> X, y = [[0.4, 0.9], [0.5, 0.8], [0.9, 0.4], [0.8, 0.5]], [0, 0, 1, 1]
    >>> ChaosNetClassifier().fit(X, y).predict([[0.45, 0.95], [0.95, 0.45]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        initial_activity: float = 0.38,
        threshold: float = 0.06,
        epsilon: float = 0.29,
        *,
        neuron: Neuron = "skew-tent",
        trajectory_length: int = 10_000,
    ) -> None:
        self.initial_activity = initial_activity
        self.threshold = threshold
        self.epsilon = epsilon
        self.neuron = neuron
        self.trajectory_length = trajectory_length

    def fit(self, X: Any, y: Any) -> Self:
        """Take the mean of each class."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self.table_ = ChaosFeatures(**self.get_params()).fit(X).table_
        features = self.table_.apply(X)
        self.means_ = np.array([features[y == label].mean(axis=0) for label in self.classes_])
        return self

    def similarities(self, X: Any) -> Array:
        """Cosine similarity to each class mean, shaped (rows, classes)."""
        check_is_fitted(self)
        features = self.table_.apply(validate_data(self, X, dtype=np.float64, reset=False))
        return np.asarray(normalize(features) @ normalize(self.means_).T)

    def predict_proba(self, X: Any) -> Array:
        """A softmax of the similarities. It ranks rows, but is not calibrated."""
        return np.asarray(softmax(_SHARPNESS * self.similarities(X), axis=1))

    def predict(self, X: Any) -> Array:
        """The most similar class."""
        nearest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[nearest])

    def as_predictor(self, background: Array) -> Predictor:
        unit = UnitLength(self.table_.output_width)
        ordinary, fraud = normalize(self.means_)
        typical = typical_row(unit.apply(self.table_.apply(background)))
        gap = Linear(_SHARPNESS * (fraud - ordinary), 0.0, typical)
        return Piped((self.table_, unit), gap, typical_row(background))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
