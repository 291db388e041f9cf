"""A two-layer graph convolutional network (Kipf and Welling 2017), for nodes or whole graphs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import StandardScaler

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.models.convolution import GraphNetwork, standardised

# Weber et al. (2019) weigh licit and illicit rows 0.3 and 0.7.
_FRAUD_WEIGHT = 0.7 / 0.3
_WEIGHT_DECAY = 5e-4


@dataclass(frozen=True, eq=False)
class NodeSets:
    """What is classified: single nodes of a graph, or sets of them. Estimators' copies share it."""

    adjacency: Any
    """As `models.convolution.normalised` gives it."""
    features: Array
    """Shape (nodes, features)."""
    members: Any
    """Sparse, shaped (subjects, nodes). Each row gives the shares of a subject's nodes."""

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def inputs(self, chosen: Array, centres: Array, scales: Array) -> tuple[Any, Array]:
        """How these subjects weigh the nodes that they reach, and those nodes once convolved."""
        readout = self.members[chosen] @ self.adjacency
        near = np.unique(readout.indices)
        around = self.adjacency[near]
        reached = np.unique(around.indices)
        standard = standardised(self.features[reached], centres, scales)
        return readout[:, near], around[:, reached] @ standard


class GraphConvolutionClassifier(BinaryClassifier):
    """Classifies nodes, or whole graphs by the mean of their nodes' log-odds.

    X has a single column: each row's number among the subjects. Neighbours' features reach a node
    whether or not they are labelled; labels come only from y. Fitting needs the extra `deep`.

    Parameters
    ----------
    subjects : NodeSets
        The graph, its nodes' features, and which nodes make up each subject.
    hidden : int
        Units between the two convolutions.
    epochs, learning_rate
        Adam's passes over the subjects, and its step size.
    batch_size : int or None
        Subjects in a step. None takes them all.
    """

    def __init__(
        self,
        subjects: NodeSets,
        *,
        hidden: int = 100,
        epochs: int = 200,
        learning_rate: float = 0.01,
        batch_size: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.subjects = subjects
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state

    def _fit(self, X: Array, y: Array) -> None:
        try:
            import torch
        except ImportError:
            raise InputError("the GCN needs PyTorch: install chainsieve's `deep` extra") from None

        chosen, random = X[:, 0].astype(np.intp), np.random.default_rng(self.random_state)
        known = self.subjects.features[self.subjects.members[chosen].indices]
        scaler = StandardScaler().fit(np.where(np.isnan(known).all(axis=0), 0, known))
        batches = []
        for rows in self._batches(random.permutation(len(y))):
            readout, convolved = self.subjects.inputs(chosen[rows], scaler.mean_, scaler.scale_)
            readout = readout.tocoo()
            sparse = torch.sparse_coo_tensor(
                torch.tensor(np.array(readout.coords)),
                readout.data,
                readout.shape,
                check_invariants=True,
            )
            target = torch.tensor(y[rows], dtype=torch.float32)
            batches.append((sparse.coalesce(), torch.from_numpy(convolved), target))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            first = torch.nn.Linear(known.shape[1], self.hidden)
            second = torch.nn.Linear(self.hidden, 1)
        parameters = [*first.parameters(), *second.parameters()]
        optimiser = torch.optim.Adam(parameters, self.learning_rate, weight_decay=_WEIGHT_DECAY)
        loss = torch.nn.BCEWithLogitsLoss(pos_weight=torch.tensor(_FRAUD_WEIGHT))
        for _ in range(self.epochs):
            for batch in random.permutation(len(batches)):
                sparse, inputs, target = batches[batch]
                optimiser.zero_grad()
                margins = sparse @ (first(inputs).relu_() @ second.weight.T) + second.bias
                loss(margins[:, 0], target).backward()
                optimiser.step()
        inward, biases, outward, intercept = (
            np.array(weights.detach().numpy().T, np.float64, order="C") for weights in parameters
        )
        self.network_ = GraphNetwork(
            scaler.mean_, scaler.scale_, inward, biases, outward.ravel(), intercept.item()
        )

    def _batches(self, rows: Array) -> list[Array]:
        size = self.batch_size or len(rows)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _positive_probability(self, X: Array) -> Array:
        network = self.network_
        inputs = (
            self.subjects.inputs(chosen, network.centres, network.scales)
            for chosen in self._batches(X[:, 0].astype(np.intp))
        )
        return np.concatenate([network.scores_from(*batch) for batch in inputs])

    def as_predictor(self, background: Array) -> GraphNetwork:
        return self.network_
