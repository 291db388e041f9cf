"""A two-layer graph convolutional network (Kipf and Welling 2017), as a baseline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import eye_array
from scipy.special import expit
from sklearn.preprocessing import StandardScaler

from chainsieve.bitcoin.graph import Graph
from chainsieve.errors import InputError
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.learning.estimators.discretising import Codes, Floats

# Weber et al. weigh licit and illicit rows 0.3 and 0.7.
_ILLICIT_WEIGHT = 0.7 / 0.3
_LARGEST_DEVIATION = 10


class Convolution:
    """A graph's normalised adjacency and every node's features. Copies of an estimator share it."""

    def __init__(self, graph: Graph, features: NDArray[np.float32]) -> None:
        links = (graph.parents + graph.children).sign() + eye_array(len(features), dtype=np.float32)
        scale = links.sum(axis=1) ** -0.5
        self.adjacency = links.multiply(scale).multiply(scale[:, None]).tocsr()
        self.features = features

    def __deepcopy__(self, memo: object) -> "Convolution":
        return self

    def around(self, nodes: Codes, scaler: StandardScaler) -> tuple[Any, NDArray[np.float32]]:
        """The nodes' rows of the adjacency, and the once-convolved features that these refer to."""
        rows = self.adjacency[nodes]
        near = np.unique(rows.indices)
        standard = np.nan_to_num(scaler.transform(self.features), copy=False)
        standard.clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION, out=standard)
        return rows[:, near], self.adjacency[near] @ standard


class GraphConvolutionClassifier(BinaryClassifier):
    """Classifies nodes of one graph. X has a single column: each row's node number.

    Neighbours' features reach a node whether or not they are labelled; labels come only from y.
    """

    def __init__(
        self,
        convolution: Convolution,
        *,
        hidden: int = 100,
        epochs: int = 200,
        learning_rate: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.convolution = convolution
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, X: Floats, y: Codes) -> None:
        try:
            import torch
        except ImportError:
            raise InputError("the GCN needs PyTorch: install chainsieve's `deep` extra") from None

        nodes = X[:, 0].astype(np.intp)
        known = self.convolution.features[nodes]
        self.scaler_ = StandardScaler().fit(np.where(np.isnan(known).all(axis=0), 0, known))
        rows, convolved = self.convolution.around(nodes, self.scaler_)
        rows = rows.tocoo()
        adjacency = torch.sparse_coo_tensor(
            torch.tensor(np.array(rows.coords)), rows.data, rows.shape, check_invariants=True
        ).coalesce()
        inputs, target = torch.from_numpy(convolved), torch.tensor(y, dtype=torch.float32)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            first = torch.nn.Linear(inputs.shape[1], self.hidden)
            second = torch.nn.Linear(self.hidden, 1)
        parameters = [*first.parameters(), *second.parameters()]
        optimiser = torch.optim.Adam(parameters, self.learning_rate, weight_decay=5e-4)
        loss = torch.nn.BCEWithLogitsLoss(pos_weight=torch.tensor(_ILLICIT_WEIGHT))
        for _ in range(self.epochs):
            optimiser.zero_grad()
            margins = adjacency @ (first(inputs).relu() @ second.weight.T) + second.bias
            loss(margins[:, 0], target).backward()
            optimiser.step()
        self.weights_ = [parameter.detach().numpy() for parameter in parameters]

    def _positive_probability(self, X: Floats) -> Floats:
        first, first_bias, second, second_bias = self.weights_
        rows, convolved = self.convolution.around(X[:, 0].astype(np.intp), self.scaler_)
        hidden = np.maximum(convolved @ first.T + first_bias, 0)
        return np.asarray(expit(rows @ (hidden @ second[0]) + second_bias), dtype=np.float64)
