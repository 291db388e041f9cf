"""A trained model: a predictor, the features it reads, and the scores at which it raises alarms."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainsieve.findings import Verdict
from chainsieve.models.parts import Predictor, require

ELEVATED_BUDGET = 0.01
HIGH_BUDGET = 0.001
SUBJECTS = ("accounts", "contracts", "table")

_LEVELS = np.array([Verdict.LOW.value, Verdict.ELEVATED.value, Verdict.HIGH.value, "unknown"])


@dataclass(frozen=True)
class Thresholds:
    """The lowest scores that are `elevated` and `high`."""

    elevated: float
    high: float

    def __post_init__(self) -> None:
        require(self.elevated <= self.high, "the elevated threshold is above the high one")

    @classmethod
    def from_ordinary_scores(cls, scores: ArrayLike) -> "Thresholds":
        """The lowest thresholds that 1% and 0.1% of these out-of-fold scores reach, at most.

        Each lies just above a score, so ties never overspend a budget. With too few scores for
        one false alarm, it lies above them all.
        """
        ranked = np.sort(np.asarray(scores, dtype=np.float64))[::-1]
        require(
            len(ranked) and np.isfinite(ranked).all(),
            "thresholds need the scores of some ordinary cases, with none missing",
        )
        # The gap absorbs rounding between the library that scored these and this runtime.
        above = ranked + np.maximum(1e-5 * np.abs(ranked * (1 - ranked)), 1e-9)
        elevated, high = (above[int(len(ranked) * b)] for b in (ELEVATED_BUDGET, HIGH_BUDGET))
        return cls(float(elevated), float(high))

    def verdict(self, score: float) -> Verdict:
        """The verdict for one score. NaN is `unknown`."""
        if math.isnan(score):
            return Verdict.UNKNOWN
        if score >= self.high:
            return Verdict.HIGH
        return Verdict.ELEVATED if score >= self.elevated else Verdict.LOW

    def verdicts(self, scores: ArrayLike) -> NDArray[np.str_]:
        """The verdict's name for each score. NaN is `unknown`."""
        # NaN sorts after infinity, and so lands on the fourth level.
        bounds = np.array([self.elevated, self.high, np.nan])
        return _LEVELS[np.searchsorted(bounds, np.asarray(scores, dtype=np.float64), side="right")]


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a model file holds."""

    subject: str
    """`accounts`, `contracts` or `table`: what produces the features."""
    feature_names: tuple[str, ...]
    predictor: Predictor
    thresholds: Thresholds
    provenance: dict[str, Any] = field(default_factory=dict)
    """JSON-ready facts about the data, the recipe and the measured quality."""
    attachments: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Fitted arrays that the features or reasons need. Whoever uses one checks its shape."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "feature_names", tuple(self.feature_names))
        require(self.subject in SUBJECTS, f"the model has an unknown subject, {self.subject!r}")
        require(
            len(self.feature_names) == self.predictor.width,
            f"the model names {len(self.feature_names)} features but reads {self.predictor.width}",
        )

    @cached_property
    def id(self) -> str:
        """The start of the checksum of the model's file."""
        from chainsieve.models.files import model_bytes, model_id

        return model_id(model_bytes(self))
