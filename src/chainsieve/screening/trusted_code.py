"""The contracts that a request trusts with money or power, and findings from their verdicts."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import Act
from chainsieve.findings import Assessment
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Settings, is_flagged, model_hit

PONZI = "ponzi"
CLAIMS = {
    PONZI: "looks like a Ponzi scheme",
    "bait": "looks like bait",
    "drainer": "looks like a wallet drainer",
    "sweeper": "looks like a sweeper",
    "token-trap": "looks like a token trap",
    "attack": "looks built to attack other contracts",
}

_PLAIN = "keeps-no-claim", "pulls-from-caller"  # True of much honest code too.

Trust = Literal["deploys", "pays", "approves", "delegates", "buys"]


class TrustedCode(NamedTuple):
    trust: Trust
    address: str
    subject: str
    """How a sentence names it."""
    assessment: Assessment | None


@once
def _trusted(case: Case) -> list[tuple[Trust, Question, str]]:
    return list(dict.fromkeys(_trusts(case)))


def _trusts(case: Case) -> Iterator[tuple[Trust, Question, str]]:
    for intent in case.intents:
        act, party = intent.act, intent.party
        if act is Act.DEPLOY:
            yield "deploys", Question(Topic.NEW_CODE, intent.code), party
        elif act is Act.DELEGATE:
            yield "delegates", Question(Topic.DELEGATE, party), party
        elif act is Act.PAY or act is Act.APPROVE:
            yield "pays" if act is Act.PAY else "approves", Question(Topic.CODE, party), party
    for asset, sender, recipient, *_ in case.flows.movements if case.effects else ():
        if sender in case.accounts:
            if recipient != ZERO_ADDRESS:
                yield "pays", Question(Topic.CODE, recipient), recipient
        elif (
            recipient in case.accounts
            and not case.is_priced(asset)
            and case.flows.losses(recipient)
        ):
            yield "buys", Question(Topic.CODE, asset), asset


def code_needs(case: Case, settings: Settings) -> Iterator[Question]:
    return (question for _, question, _ in _trusted(case))


def trusted_code(case: Case) -> Iterator[TrustedCode]:
    for trust, question, address in _trusted(case):
        if (answer := case.facts.answers.get(question)) is None:
            continue
        if trust == "deploys":
            yield TrustedCode(trust, address, "the code being deployed", answer)
        elif answer.is_contract:
            noun = {"buys": "token", "delegates": "delegate"}.get(trust, "contract")
            yield TrustedCode(trust, address, f"the {noun} {address}", answer.assessment)


def code_hit(
    assessment: Assessment | None, address: str, subject: str, kinds: Collection[str] = CLAIMS
) -> Hit | None:
    """The hit for code that is flagged as one of these kinds."""
    if assessment is None or not is_flagged(assessment):
        return None
    headlines = {f"{kind}-code": kind for kind in CLAIMS}
    for finding in assessment.findings:
        if (kind := headlines.get(finding.id)) in kinds and kind and is_flagged(finding):
            details = tuple(
                other for other in assessment.findings if other.id not in (*headlines, *_PLAIN)
            )
            # A Ponzi scheme's headline only repeats the claim. The others say what the code does.
            told = replace(assessment, findings=details if kind == PONZI else (finding, *details))
            hit = model_hit(told, finding.severity, address, f"{subject} {CLAIMS[kind]}")
            about = {"kind": kind, "functions": finding.evidence.get("functions", [])}
            return hit._replace(evidence={**hit.evidence, **about}, remedy=finding.remedy)
    return None
