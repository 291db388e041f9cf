"""The two steps that ChaosNet needs when it scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainsieve.kernels import kernel
from chainsieve.models.parts import Floats, Integers, Step, require, require_array

FEATURES_A_NEURON = 4

_BUCKETS = 4096


@dataclass(eq=False)
class LookUp(Step):
    """A step function from [0, 1] to four values, applied to every column. Inputs are clipped."""

    width: int
    starts: Floats
    """Where each level begins, from 0 upwards."""
    levels: Floats

    def __post_init__(self) -> None:
        require_array(self.starts, "the list of steps", np.float64, None)
        require_array(self.levels, "the levels", np.float64, len(self.starts), FEATURES_A_NEURON)
        require(
            self.width > 0 and self.starts[:1].tolist() == [0] and (np.diff(self.starts) > 0).all(),
            "a step function is malformed",
        )
        self._ends = np.append(self.starts[1:], np.inf)
        first = np.searchsorted(self._ends, np.arange(_BUCKETS + 1) / _BUCKETS, side="right")
        self._first = first.astype(np.uint64)  # Numba checks signed indexes for wrapping.

    def apply(self, rows: Floats) -> Floats:
        result = np.empty((len(rows), FEATURES_A_NEURON, rows.shape[1]))
        rows = np.ascontiguousarray(rows)
        _look_up.sized(2 * rows.size)(rows, self._first, self._ends, self.levels, result)
        return result.reshape(len(rows), FEATURES_A_NEURON * rows.shape[1])

    @property
    def output_width(self) -> int:
        return FEATURES_A_NEURON * self.width

    @property
    def origins(self) -> Integers:
        return np.tile(np.arange(self.width, dtype=np.int32), FEATURES_A_NEURON)


@kernel()
def _look_up(
    rows: Floats, first: NDArray[np.uint64], ends: Floats, levels: Floats, result: Floats
) -> None:
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            cell = rows[row, column]
            cell = min(cell, 1.0) if cell > 0 else 0.0
            level = first[np.uint32(cell * _BUCKETS)]
            while cell >= ends[level]:
                level += np.uint64(1)
            for feature in range(FEATURES_A_NEURON):
                result[row, feature, column] = levels[level, feature]


@dataclass(eq=False)
class UnitLength(Step):
    """Scales each row to length 1. A row of zeros stays as it is."""

    width: int

    def apply(self, rows: Floats) -> Floats:
        scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
        return scaled
