"""Gu and Dib's recurrent network. Training needs the extra `deep`; scoring does not."""

import math
from typing import Any

import numpy as np

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.binary import BinaryClassifier
from chainsieve.models.convert import typical_row
from chainsieve.models.parts import Predictor
from chainsieve.models.recurrent import Recurrent, as_sequences

# A small table gets smaller batches, so that it still gets enough updates.
_FEWEST_BATCHES = 10


class LSTMClassifier(BinaryClassifier):
    """An LSTM that reads a row's features as a sequence (Gu and Dib). Scale the features first.

    Fitting needs the extra `deep`.

    Parameters
    ----------
    units : int
        The size of its state.
    steps : int
        The number of equal parts into which a row is cut.
    epochs, batch_size, learning_rate
        Adam's passes over the rows, the rows in a step, and its step size.

    Examples
    --------
    >>> X, y = np.arange(60.0).reshape(-1, 1), np.arange(60) >= 40
    >>> LSTMClassifier(steps=1).fit((X - 40) / 10, y).predict([[-3], [2]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        *,
        units: int = 32,
        steps: int = 4,
        epochs: int = 10,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.units = units
        self.steps = steps
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, X: Array, y: Array) -> None:
        try:
            import torch
        except ImportError:
            raise InputError("the LSTM needs PyTorch: install chainsieve's extra `deep`") from None

        step_width = math.ceil(X.shape[1] / self.steps)
        inputs = torch.tensor(as_sequences(X, step_width), dtype=torch.float32)
        targets = torch.tensor(y, dtype=torch.float32)
        batch_size = min(self.batch_size, math.ceil(len(y) / _FEWEST_BATCHES))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.random_state)
            lstm = torch.nn.LSTM(step_width, self.units, batch_first=True)
            head = torch.nn.Linear(self.units, 1)
            loss: Any = torch.nn.BCEWithLogitsLoss()
            optimiser = torch.optim.Adam(
                [*lstm.parameters(), *head.parameters()], self.learning_rate
            )
            for _ in range(self.epochs):
                for batch in torch.split(torch.randperm(len(y)), batch_size):
                    optimiser.zero_grad()
                    loss(head(lstm(inputs[batch])[0][:, -1])[:, 0], targets[batch]).backward()
                    optimiser.step()
        inward, recurrent, bias, more_bias, outward, intercept = (
            np.array(weights.detach().numpy().T, dtype=np.float64, order="C")
            for weights in (*lstm.parameters(), *head.parameters())
        )
        self.network_ = Recurrent(
            inward, recurrent, bias + more_bias, outward.ravel(), intercept.item(), typical_row(X)
        )

    def _positive_probability(self, X: Array) -> Array:
        return self.network_.scores(X)

    def as_predictor(self, background: Array) -> Predictor:
        return self.network_
