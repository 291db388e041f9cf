"""Someone else comes to command the account, or a contract that the signer commands."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Hit, Rule, Settings


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for intent in case.intents:
        if intent.act in (Act.HAND_OVER, Act.CONTROL) and not case.is_trusted(intent.party):
            is_total = intent.act is Act.HAND_OVER or intent.note.endswith("without any limit")
            severity = Verdict.HIGH if is_total else Verdict.ELEVATED
            yield Hit(severity, intent.party, f"the request {case.words(intent)}")
    for contract, party, change in case.effects.controls if case.effects else ():
        if contract in case.accounts and Act.CONTROL not in case.acts:
            sentence = f"without saying so, it {change.format(contract=contract, party=party)}"
            yield Hit(Verdict.HIGH, party, sentence, {"account": contract})


RULE = Rule(
    "account-takeover",
    fires="A smart account runs unknown code as its own, is delegated without limit, or changes "
    "hands only inside execution (`high`); a call openly changes an owner, module or "
    "implementation (`elevated`)",
    near_miss="A Safe's batch through its own MultiSend library",
    remedy="Sign it only if you meant to give that party control.",
    check=_check,
    acts=(Act.HAND_OVER, Act.CONTROL, Act.CALL),
)
