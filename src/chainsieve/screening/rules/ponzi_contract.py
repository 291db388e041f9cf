"""Money is about to go into a Ponzi scheme, or one is being deployed (Onu et al.)."""

from collections.abc import Iterator
from dataclasses import replace

from chainsieve.chain.intents import Act
from chainsieve.findings import Assessment, Verdict
from chainsieve.screening.rule import Case, Hit, Rule, Settings, model_hit

ID = "ponzi-contract"


def code_hit(assessment: Assessment | None, address: str, subject: str) -> Hit | None:
    """The hit for code that the model flags."""
    if assessment is None or assessment.verdict.rank < Verdict.ELEVATED.rank:
        return None
    # The claim takes the place of the model's own headline.
    details = tuple(finding for finding in assessment.findings if finding.id != "ponzi-code")
    claim = f"{subject} looks like a Ponzi scheme"
    return model_hit(replace(assessment, findings=details), assessment.verdict, address, claim)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for intent in case.intents:
        party, hit = intent.party, None
        if intent.act is Act.DEPLOY:
            hit = code_hit(case.facts.deployed(intent.code), party, "the code being deployed")
        elif intent.act in (Act.PAY, Act.APPROVE, Act.DELEGATE) and (
            code := case.facts.code(party)
        ):
            hit = code_hit(code.assessment, party, f"the contract {party}")
        if hit is not None:
            yield hit


RULE = Rule(
    ID,
    fires="The contract model flags the code being deployed, or that of a payee, spender or "
    "delegate",
    near_miss="A call that pays the scheme nothing, such as a withdrawal",
    check=_check,
)
