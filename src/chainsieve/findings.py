"""What every scorer and rule returns: findings, and the verdict that they add up to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

REASON_SEPARATOR = "; "


class Verdict(StrEnum):
    """How risky something is. `unknown` means "could not be judged", never "safe"."""

    LOW = "low"
    UNKNOWN = "unknown"
    ELEVATED = "elevated"
    HIGH = "high"

    @property
    def rank(self) -> int:
        """Position from least to most concerning."""
        return _RANKS[self]

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """The most concerning of the verdicts, or `low` if there are none."""
        return max(verdicts, key=_RANKS.__getitem__, default=cls.LOW)


_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}


@dataclass(frozen=True, slots=True)
class Finding:
    """One checkable statement about an account, contract or transaction."""

    id: str
    """Stable name of the rule or feature, such as `listed-address`."""
    severity: Verdict
    sentence: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """JSON-ready facts behind the sentence. Transaction hashes go under `transactions`."""
    source: str = ""
    """The model, list or rule that says so."""
    remedy: str = ""
    """What the reader can do about it."""


@dataclass(frozen=True, slots=True)
class Assessment:
    """The verdict on one subject, with its findings, most important first."""

    subject: str
    verdict: Verdict
    score: float | None = None
    findings: tuple[Finding, ...] = ()
    kind: str = ""
    """For flagged code, its kind of fraud, such as `ponzi`."""

    @property
    def reasons(self) -> str:
        """The findings as one line of text."""
        return REASON_SEPARATOR.join(finding.sentence for finding in self.findings)
