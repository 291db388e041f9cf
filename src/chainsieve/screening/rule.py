"""What a rule is, and the case that it looks at."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from chainsieve.chain.blocks import Outcome
from chainsieve.chain.intents import Intent
from chainsieve.chain.tokens import Token
from chainsieve.chain.transactions import Transaction
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.screening.facts import Facts, Sent


class Action(StrEnum):
    """What becomes of a transaction, from mildest to sternest."""

    FORWARD = "forward"
    WARN = "warn"
    HOLD = "hold"
    REJECT = "reject"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def stops(self) -> bool:
        return self in (Action.HOLD, Action.REJECT)


_RANKS = {action: rank for rank, action in enumerate(Action)}


class Moment(NamedTuple):
    """When a transaction is judged, and what gas costs then."""

    time: int
    base_fee: int | None = None
    usual_gas_price: int | None = None

    def premium(self, tx: Transaction) -> float | None:
        price = tx.gas_price(self.base_fee)
        return price / self.usual_gas_price if price is not None and self.usual_gas_price else None


@dataclass(slots=True)
class Case:
    transaction: Transaction
    intents: Sequence[Intent]
    moment: Moment
    outcome: Outcome | None
    """`None` until the transaction is mined."""
    facts: Facts
    lists: AddressLists
    tokens: Mapping[str, Token]

    def dollars(self, amount: int, asset: str) -> float | None:
        """The rough worth of an amount, if the asset has a reference price."""
        token = self.tokens.get(asset)
        return None if token is None else amount / 10.0**token.decimals * (token.dollars or 0)

    def sent_before(self) -> list[Sent]:
        """The sender's latest transactions before this one."""
        nonce, past = self.transaction.nonce, self.facts.past(self.transaction.sender)
        return [sent for sent in past if nonce is None or sent.nonce < nonce]


class Hit(NamedTuple):
    """A rule's finding about one address. Allow-listing that address silences it."""

    severity: Verdict
    address: str
    sentence: str
    evidence: Mapping[str, Any] = {}
    source: str = ""

    def finding(self, rule: str) -> Finding:
        evidence = {**self.evidence, "address": self.address}
        return Finding(rule, self.severity, self.sentence, evidence, self.source or rule)


def model_hit(assessment: Assessment, severity: Verdict, address: str, claim: str) -> Hit:
    """A hit that passes on a model's score and reasons."""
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


Settings = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    fires: str
    """A case that it fires on, for the manual."""
    near_miss: str
    check: Callable[[Case, Settings], Iterable[Hit]]
    settings: Settings = field(default_factory=dict)
    """What a policy may tune, with the defaults."""
    actions: Mapping[Verdict, Action] = field(default_factory=dict)
    """Where its default actions differ from the policy's general ones."""
