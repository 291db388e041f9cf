"""The account model's verdict on the payees and on the sender."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Case, Hit, Rule, Settings, model_hit

CLAIM = "behaves like known fraud"


def account_hit(case: Case, address: str, role: str, *, capped: bool = False) -> Hit | None:
    """The hit for an account that the model flags."""
    assessment = case.facts.account(address)
    if assessment is None or assessment.verdict.rank < Verdict.ELEVATED.rank:
        return None
    # A busy contract takes money from strangers as a phisher does. Its code is judged instead.
    capped = capped or _is_contract(case, address)
    severity = Verdict.ELEVATED if capped else assessment.verdict
    return model_hit(assessment, severity, address, f"{role} {address} {CLAIM}")


def _is_contract(case: Case, address: str) -> bool:
    code = case.facts.code(address)
    return code is not None and code.assessment is not None


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    sender = case.transaction.sender
    for payee in dict.fromkeys(i.party for i in case.intents if i.act is Act.PAY):
        if payee == sender:
            continue
        assessment = case.facts.account(payee)
        if hit := account_hit(case, payee, "the payee"):
            yield hit
        elif assessment is None or assessment.verdict is Verdict.UNKNOWN:
            yield Hit(Verdict.UNKNOWN, payee, f"too little is known of {payee} to judge it")
    # Anyone can shape a wallet's history by paying it, so that must not stop its own payments.
    if hit := account_hit(case, sender, "the sender", capped=not settings["sender_can_be_high"]):
        yield hit


RULE = Rule(
    "risky-account",
    fires="The account model flags a payee or the sender. A sender, a contract or a partial "
    "history is `elevated` at most. A payee with too little history is `unknown`",
    near_miss="A payee whose whole history scores `low`",
    check=_check,
    settings={"sender_can_be_high": False},
)
