"""Models that read a set of named traits, such as "transfer requires a stored flag"."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from chainsieve.models.model import Model


def trait_matrix(sets: Sequence[Collection[str]], columns: dict[str, int]) -> NDArray[np.float32]:
    """A row of zeros and ones for each set. Traits without a column are left out."""
    matrix = np.zeros((len(sets), len(columns)), np.float32)
    for row, traits in enumerate(sets):
        matrix[row, [columns[trait] for trait in traits if trait in columns]] = 1
    return matrix


class TraitModel:
    def __init__(self, model: Model, name: str) -> None:
        self.thresholds = model.thresholds
        self.source = f"{name} model {model.id}"
        self._predictor = model.predictor
        self._columns = {trait: column for column, trait in enumerate(model.feature_names)}

    def scores(self, sets: Sequence[Collection[str]]) -> list[float]:
        if not sets:
            return []
        scores: list[float] = self._predictor.scores(trait_matrix(sets, self._columns)).tolist()
        return scores


def at_least(what: str, count: int) -> list[str]:
    """A count as traits: one for each power of two that it reaches."""
    return [f"{1 << power}+ {what}" for power in range(count.bit_length())] or [f"no {what}"]
