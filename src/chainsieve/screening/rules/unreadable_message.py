"""A message to sign whose meaning could not be worked out."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Action, Hit, Rule, Settings


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for intent in () if case.request.calls else case.intents:
        if intent.act is Act.UNREAD:
            yield Hit(Verdict.UNKNOWN, case.signer, f"the message {case.words(intent)}")


RULE = Rule(
    "unreadable-message",
    fires="Typed data of an unknown type, or that a wallet would sign otherwise than it reads. "
    "`unknown`",
    near_miss="A known type with extra fields, which no signer hashes",
    remedy="Sign it only if you trust the site and understand every field.",
    check=_check,
    acts=(Act.UNREAD,),
    worst=Verdict.UNKNOWN,
    actions={Verdict.UNKNOWN: Action.WARN},
)
