"""A trained LSTM in NumPy, so that scoring needs no PyTorch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chainsieve.models.classifiers import occlusion
from chainsieve.models.parts import Floats, Predictor, as_rows, logistic, require, require_array

_BLOCK_ROWS = 2048


def as_sequences(rows: Floats, step_width: int) -> Floats:
    """Each row cut into steps of this many features, padded with zeros."""
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % step_width)))
    return padded.reshape(len(rows), padded.shape[1] // step_width, step_width)


@dataclass(eq=False)
class Recurrent(Predictor):
    """One LSTM layer, whose last state gives the log-odds. Gates are in PyTorch's order."""

    input_weights: Floats
    state_weights: Floats
    biases: Floats
    output_weights: Floats
    intercept: float
    typical: Floats

    def __post_init__(self) -> None:
        require_array(self.typical, "the typical row", np.float64, None)
        require_array(self.output_weights, "the output weights", np.float64, None)
        self.width, units = len(self.typical), len(self.output_weights)
        require_array(self.input_weights, "the input weights", np.float64, None, 4 * units)
        require_array(self.state_weights, "the state weights", np.float64, units, 4 * units)
        require_array(self.biases, "the list of biases", np.float64, 4 * units)
        require(self.input_weights.size, "a recurrent network has no inputs or no units")

    def scores(self, rows: ArrayLike) -> Floats:
        sequences = as_sequences(as_rows(rows, self.width), len(self.input_weights))
        blocks = np.array_split(sequences, 1 + len(sequences) // _BLOCK_ROWS)
        return logistic(np.concatenate([self._log_odds(block) for block in blocks]))

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        return occlusion(self.scores, as_rows(rows, self.width), self.typical)

    def _log_odds(self, sequences: Floats) -> Floats:
        state = memory = np.zeros((len(sequences), len(self.output_weights)))
        for step in sequences.swapaxes(0, 1):
            gates = step @ self.input_weights + state @ self.state_weights + self.biases
            admit, keep, candidate, release = np.split(gates, 4, axis=1)
            memory = logistic(keep) * memory + logistic(admit) * np.tanh(candidate)
            state = logistic(release) * np.tanh(memory)
        return state @ self.output_weights + self.intercept
