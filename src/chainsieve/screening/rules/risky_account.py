"""What the histories of the payees and the sender show: their conduct, and their exposure."""

from collections.abc import Iterator
from dataclasses import replace

from chainsieve.addresses.histories import from_model, model_capped
from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings, is_flagged, model_hit

CLAIM = "behaves like known fraud"


def account_hit(
    case: Case, address: str, role: str, *, capped: bool = False, is_called: bool = False
) -> Hit | None:
    """The part of the verdict on an address that comes from its history, if that is flagged."""
    history = case.facts.account(address)
    if history is None or not is_flagged(history):
        return None
    verdict = case.verdict_on(address)
    verdict = model_capped(verdict) if capped else verdict
    sentences = {finding.sentence for finding in history.findings}
    own = tuple(finding for finding in verdict.findings if finding.sentence in sentences)
    if is_called and (code := case.code(address)) and code.is_contract:
        # A router passes strangers' money on as a phisher does. Its code and effects are judged.
        own = tuple(finding for finding in own if not from_model(finding))
    if not any(map(is_flagged, own)):
        return None
    severity = Verdict.worst(finding.severity for finding in own)
    if capped and severity is Verdict.HIGH:
        severity = Verdict.ELEVATED
    claim = CLAIM if from_model(own[0]) else "has dealt with listed addresses"
    return model_hit(replace(history, findings=own), severity, address, f"{role} {address} {claim}")


@once
def _payees(case: Case) -> list[str]:
    paid = (i.party for i in case.intents if i.act is Act.PAY and not i.is_passage)
    return [payee for payee in dict.fromkeys(paid) if payee != case.signer]


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    yield Question(Topic.ACCOUNT, case.signer)
    for payee in _payees(case):
        yield Question(Topic.ACCOUNT, payee)
        yield Question(Topic.CODE, payee)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    called = {intent.party for intent in case.intents if intent.selector}
    for payee in _payees(case):
        history = case.facts.account(payee)
        if hit := account_hit(case, payee, "the payee", is_called=payee in called):
            yield hit
        elif case.is_mined:
            continue
        elif (history is None or history.verdict is Verdict.UNKNOWN) and not case.is_trusted(payee):
            sentence = f"too little is known of {payee} to judge it"
            if history is None:
                sentence = f"no history of {payee} is known"
            yield Hit(Verdict.UNKNOWN, payee, sentence, remedy="Be sure whose address it is.")
    # Anyone can shape a wallet's history by paying it, so that must not stop its own payments.
    capped = not settings["sender_can_be_high"]
    if hit := account_hit(case, case.signer, "the sender", capped=capped):
        yield hit._replace(remedy="Review the sender's account.")


RULE = Rule(
    "risky-account",
    fires="The history of a payee or the sender is flagged, by the account model or for its "
    "exposure. The sender is `elevated` at most. A payee with too little history is `unknown`",
    near_miss="A payee whose whole history scores `low`",
    remedy="Do not pay until you know whose account it is.",
    check=_check,
    needs=_needs,
    settings={"sender_can_be_high": False},
)
