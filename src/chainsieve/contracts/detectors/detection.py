"""What a detector returns, and how that becomes findings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from chainsieve.contracts.analysis.functions import Function
from chainsieve.findings import Finding, Verdict

ANALYSIS = "code analysis"
_MOST_NAMED = 3


class Kind(StrEnum):
    SWEEPER = "sweeper"
    DRAINER = "drainer"
    BAIT = "bait"
    PONZI = "ponzi"
    TOKEN_TRAP = "token-trap"
    ATTACK = "attack"


_REMEDIES = {
    Kind.SWEEPER: "Do not delegate to it, and send nothing to a wallet that has. If the wallet "
    "is yours, its key may be stolen: stop using it.",
    Kind.DRAINER: "Give it no approval or permit, and revoke any that it has.",
    Kind.BAIT: "Send it nothing: a real reward costs only gas.",
    Kind.PONZI: "Pay nothing in, and withdraw what you can.",
    Kind.TOKEN_TRAP: "Do not buy it unless you trust whoever holds its powers.",
    Kind.ATTACK: "Look at what it calls. If that is your protocol, be ready to pause it.",
}


class Reason(NamedTuple):
    """A finding that has yet to get its severity and source."""

    id: str
    sentence: str
    evidence: Mapping[str, Any] = {}

    def finding(self, severity: Verdict, source: str = ANALYSIS) -> Finding:
        return Finding(self.id, severity, self.sentence, self.evidence, source)


@dataclass(frozen=True, slots=True)
class Detection:
    """One detector's result for one contract."""

    kind: Kind
    verdict: Verdict
    headline: str
    functions: Sequence[str] = ()
    details: Sequence[Reason] = ()
    score: float = 1.0
    """A model's. A rule matches or does not."""
    source: str = ANALYSIS

    def findings(self) -> list[Finding]:
        evidence = {"functions": sorted(set(self.functions))}
        name, remedy = f"{self.kind}-code", _REMEDIES[self.kind]
        headline = Finding(name, self.verdict, self.headline, evidence, self.source, remedy)
        return [headline, *(reason.finding(self.verdict, self.source) for reason in self.details)]


def names_of(functions: Iterable[Function]) -> list[str]:
    """As evidence lists them."""
    return sorted({name for function in functions for name in function.names})


def in_words(names: Sequence[str]) -> str:
    """A few functions, for a sentence."""
    shown = list(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        shown.append(f"{len(names) - _MOST_NAMED} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))
