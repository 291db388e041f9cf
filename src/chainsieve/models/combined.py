"""Predictors that are made of other parts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chainsieve.models.classifiers import occlusion
from chainsieve.models.parts import (
    Floats,
    Predictor,
    Step,
    as_rows,
    logistic,
    require,
    require_array,
)

MAX_COLUMNS = 1 << 20


@dataclass(eq=False)
class Piped(Predictor):
    """Preparation steps, then a predictor."""

    steps: tuple[Step, ...]
    predictor: Predictor
    typical: Floats

    def __post_init__(self) -> None:
        require_array(self.typical, "the typical row", np.float64, None)
        self.width = len(self.typical)
        given = [self.width, *(step.output_width for step in self.steps)]
        taken = [*(step.width for step in self.steps), self.predictor.width]
        require(max(given) <= MAX_COLUMNS, "a step gives over a million columns")
        require(given == taken, "a step gives more or fewer columns than the next one takes")

    def scores(self, rows: ArrayLike) -> Floats:
        return self.predictor.scores(self._prepared(rows))

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        origins = np.arange(self.width)
        for step in self.steps:
            if step.origins is None:
                return occlusion(self.scores, as_rows(rows, self.width), self.typical)
            origins = origins[step.origins]
        scores, inner = self.predictor.explain(self._prepared(rows))
        contributions = np.zeros((len(scores), self.width))
        for origin, column in zip(origins.tolist(), inner.T, strict=True):
            contributions[:, origin] += column
        return scores, contributions

    @property
    def slope(self) -> float:
        return 1.0 if any(step.origins is None for step in self.steps) else self.predictor.slope

    def _prepared(self, rows: ArrayLike) -> Floats:
        matrix = as_rows(rows, self.width)
        for step in self.steps:
            matrix = step.apply(matrix)
        return matrix


def _shared_width(members: tuple[Predictor, ...]) -> int:
    require(len({member.width for member in members}) == 1, "an ensemble's members do not match")
    return members[0].width


def _explain_each(members: tuple[Predictor, ...], rows: ArrayLike) -> tuple[Floats, Floats]:
    """Scores by member and row, and contributions to them by member, row and feature."""
    scores, contributions = zip(*(member.explain(rows) for member in members), strict=True)
    slopes = np.array([member.slope for member in members])
    return np.array(scores), np.array(contributions) * slopes[:, None, None]


@dataclass(eq=False)
class Vote(Predictor):
    """The weighted mean of the members' scores, or if `hard`, of their votes at even odds."""

    members: tuple[Predictor, ...]
    weights: Floats
    hard: bool = False

    def __post_init__(self) -> None:
        self.width = _shared_width(self.members)
        require_array(self.weights, "the list of weights", np.float64, len(self.members))
        require(self.weights.min() >= 0 and self.weights.any(), "a vote's weights are malformed")
        self._shares = self.weights / self.weights.sum()

    def scores(self, rows: ArrayLike) -> Floats:
        return self._count(np.array([member.scores(rows) for member in self.members]))

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        scores, contributions = _explain_each(self.members, rows)
        return self._count(scores), np.tensordot(self._shares, contributions, axes=1)

    def _count(self, scores: Floats) -> Floats:
        votes = np.heaviside(scores - 0.5, 0.0) if self.hard else scores
        mean: Floats = self._shares @ votes
        return np.minimum(mean, 1.0, out=mean)


@dataclass(eq=False)
class Stack(Predictor):
    """A predictor whose features are the members' scores."""

    members: tuple[Predictor, ...]
    final: Predictor

    def __post_init__(self) -> None:
        self.width = _shared_width(self.members)
        require(self.final.width == len(self.members), "a stack's last model does not match it")

    def scores(self, rows: ArrayLike) -> Floats:
        return self.final.scores(np.column_stack([member.scores(rows) for member in self.members]))

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        """Each member's reasons, weighted by how much that member mattered for the row."""
        member_scores, contributions = _explain_each(self.members, rows)
        scores, influence = self.final.explain(member_scores.T)
        influence = np.abs(influence) + 1e-12
        influence /= influence.sum(axis=1, keepdims=True)
        return scores, np.einsum("rm,mrf->rf", influence, contributions)


@dataclass(eq=False)
class Mapped(Predictor):
    """Calibration: a line through the points (`inputs`, `outputs`), level beyond its ends.

    With `log_odds`, the outputs are log-odds, and two points make Platt's sigmoid.
    """

    predictor: Predictor
    inputs: Floats
    outputs: Floats
    log_odds: bool = False

    def __post_init__(self) -> None:
        self.width = self.predictor.width
        require_array(self.inputs, "the calibration table", np.float64, None)
        require_array(self.outputs, "the calibration table", np.float64, len(self.inputs))
        require(len(self.inputs) and (np.diff(self.inputs) >= 0).all(), "a calibration is unsorted")

    def scores(self, rows: ArrayLike) -> Floats:
        return self._mapped(self.predictor.scores(rows))

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        scores, contributions = self.predictor.explain(rows)
        return self._mapped(scores), contributions * np.sign(self.outputs[-1] - self.outputs[0])

    @property
    def slope(self) -> float:
        return self.predictor.slope

    def _mapped(self, scores: Floats) -> Floats:
        mapped = np.interp(scores, self.inputs, self.outputs)
        return logistic(mapped) if self.log_odds else mapped.clip(0.0, 1.0)
