"""One row of a paper's tables, and how to measure it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

Protocol = Literal["paper", "clean"]


@dataclass(frozen=True)
class Experiment:
    """One model under one protocol."""

    model: str
    protocol: Protocol
    published: Mapping[str, float | None]
    """The metrics to report, in order, with the paper's figure or None where it has none."""
    measure: Callable[[], Mapping[str, float]]
    """Does the work, usually as `evaluate_recipe(...).metrics()`."""
