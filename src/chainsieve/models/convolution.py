"""A trained graph convolutional network, so that scoring needs no PyTorch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainsieve.errors import InputError
from chainsieve.models.parts import Floats, Predictor, as_rows, logistic, require, require_array

_LARGEST_DEVIATION = 10
_NEEDS_EDGES = "this model reads a graph: score it with `score --edges`"


def normalised(links: Any) -> Any:
    """Kipf and Welling's adjacency, from a sparse matrix in which row i marks what i can see."""
    from scipy.sparse import eye_array

    looped = (links + eye_array(links.shape[0], dtype=np.float32)).sign()
    scale = looped.sum(axis=1) ** -0.5
    return looped.multiply(scale).multiply(scale[:, None]).tocsr()


def mean_within_two_hops(features: Floats, links: Any) -> Floats:
    """Each node's features as the network meets them, in their own units. Blanks are left out."""
    adjacency, known = normalised(links), ~np.isnan(features)
    sums, weights = (adjacency @ (adjacency @ x) for x in (np.where(known, features, 0), known))
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / weights)


def standardised(features: Floats, centres: Floats, scales: Floats) -> Floats:
    """Deviations from the centres, in single precision. A blank stands at the centre."""
    deviations = np.nan_to_num((features - centres) / scales, copy=False, posinf=0, neginf=0)
    return np.asarray(deviations.clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION), np.float32)


@dataclass(eq=False)
class GraphNetwork(Predictor):
    """Two convolutions with a ReLU between them. A row has no score without its neighbours."""

    centres: Floats
    scales: Floats
    input_weights: Floats
    biases: Floats
    output_weights: Floats
    intercept: float

    def __post_init__(self) -> None:
        require_array(self.input_weights, "the input weights", np.float64, None, None)
        self.width, units = self.input_weights.shape
        require_array(self.centres, "the list of centres", np.float64, self.width)
        require_array(self.scales, "the list of scales", np.float64, self.width)
        require_array(self.biases, "the list of biases", np.float64, units)
        require_array(self.output_weights, "the output weights", np.float64, units)
        require(self.input_weights.size and self.scales.all(), "a graph network is malformed")

    def scores(self, rows: ArrayLike) -> Floats:
        raise InputError(_NEEDS_EDGES)

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        raise InputError(_NEEDS_EDGES)

    def scores_from(self, readout: Any, convolved: Floats) -> Floats:
        """The score of each row of `readout`, which weighs the once-convolved nodes."""
        hidden = np.maximum(convolved @ self.input_weights + self.biases, 0)
        return logistic(readout @ (hidden @ self.output_weights) + self.intercept)

    def explain_nodes(self, rows: ArrayLike, adjacency: Any) -> tuple[Floats, Floats]:
        """Each node's score, and each feature's gradient times its values within two hops."""
        convolved = adjacency @ standardised(as_rows(rows, self.width), self.centres, self.scales)
        active = convolved @ self.input_weights + self.biases > 0
        gradients = (active * self.output_weights) @ self.input_weights.T
        return self.scores_from(adjacency, convolved), adjacency @ (gradients * convolved)
