"""Part of the screening could not be done. The policy decides what that is worth."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Action, Case, Hit, Rule, Settings

ID = "not-screened"


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    sender = case.transaction.sender
    if gaps := list(dict.fromkeys(case.facts.gaps)):
        sentence = f"not fully screened: could not get {' or '.join(gaps[:3])}"
        yield Hit(Verdict.UNKNOWN, sender, sentence, {"missing": gaps[:20]})
    for intent in case.intents:
        if intent.act is Act.UNREAD:  # Padding must not be a way round the other rules.
            yield Hit(Verdict.HIGH, sender, f"the transaction {intent}")


RULE = Rule(
    ID,
    fires="A history, code or balance could not be had in time (`unknown`), or the calldata nests "
    "over 1,000 calls (`high`)",
    near_miss="A look-up that succeeds and finds nothing",
    check=_check,
    actions={Verdict.UNKNOWN: Action.WARN},
)
