"""What a rule is: the facts that it needs, and a pure function from them to findings."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from chainsieve.chain.intents import Act
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question


class Action(StrEnum):
    """What becomes of a request, from mildest to sternest."""

    FORWARD = "forward"
    WARN = "warn"
    RETRY = "retry"
    """It could not be checked. Nothing is sent or kept, and the sender may ask again."""
    HOLD = "hold"
    REJECT = "reject"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def stops(self) -> bool:
        return _RANKS[self] > _RANKS[Action.WARN]


_RANKS = {action: rank for rank, action in enumerate(Action)}


class Hit(NamedTuple):
    """A rule's finding about one address. Allow-listing that address silences it."""

    severity: Verdict
    address: str
    sentence: str
    evidence: Mapping[str, Any] = {}
    source: str = ""
    remedy: str = ""
    """In place of the rule's own."""

    def finding(self, rule: str, remedy: str = "") -> Finding:
        evidence = {**self.evidence, "address": self.address}
        source = self.source or rule
        return Finding(rule, self.severity, self.sentence, evidence, source, self.remedy or remedy)


def model_hit(assessment: Assessment, severity: Verdict, address: str, claim: str) -> Hit:
    """A hit that passes on an assessment's score and reasons."""
    findings = assessment.findings
    hashes = [h for finding in findings for h in finding.evidence.get("transactions", ())]
    evidence = {
        "score": assessment.score,
        "reasons": [finding.sentence for finding in findings],
        "transactions": list(dict.fromkeys(hashes))[:10],
    }
    reasons = (finding.sentence[:1].upper() + finding.sentence[1:] for finding in findings[:3])
    sentence = ". ".join([claim, *reasons])
    return Hit(severity, address, sentence, evidence, findings[0].source if findings else "")


def is_flagged(assessment: Assessment | Finding | None) -> bool:
    if assessment is None:
        return False
    verdict = assessment.severity if isinstance(assessment, Finding) else assessment.verdict
    return verdict in (Verdict.ELEVATED, Verdict.HIGH)


Settings = Mapping[str, float]
Needs = Callable[[Case, Settings], Iterable[Question]]


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    fires: str
    """A case that it fires on, for the manual."""
    near_miss: str
    remedy: str
    check: Callable[[Case, Settings], Iterable[Hit]]
    acts: Collection[Act] | None = None
    """It looks only at cases with one of these acts, or at all cases if this is `None`."""
    reads_effects: bool = False
    """It also looks at every case in which contracts moved or approved something."""
    judges_mined: bool = True
    """False if it needs a simulation or a node, and so has nothing to say of a block."""
    needs: Needs | None = None
    """The facts that follow from the request and its effects."""
    needs_next: Needs | None = None
    """The facts that are worth having in view of earlier answers."""
    worst: Verdict = Verdict.HIGH
    """Its highest severity, which says whether a missing fact could have stopped the request."""
    settings: Settings = field(default_factory=dict)
    """What a policy may tune, with the defaults."""
    actions: Mapping[Verdict, Action] = field(default_factory=dict)
    """Where its default actions differ from the policy's general ones."""

    def finding(self, hit: Hit) -> Finding:
        return hit.finding(self.id, self.remedy)
