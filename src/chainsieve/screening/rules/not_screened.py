"""Part of the screening could not be done. By default, such a request does not go through."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Action, Hit, Rule, Settings

ID = "not-screened"


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    if gaps := case.facts.unchecked:
        sentence = f"not fully screened: could not get {' or '.join(gaps[:3])}"
        yield Hit(Verdict.UNKNOWN, case.signer, sentence, {"missing": gaps[:20]})
    if Act.UNREAD in case.acts and case.request.calls:
        # Padding must not be a way round the other rules.
        unread = next(intent for intent in case.intents if intent.act is Act.UNREAD)
        remedy = "Send it in smaller, plainer calls."
        yield Hit(Verdict.HIGH, case.signer, f"the request {case.words(unread)}", remedy=remedy)


RULE = Rule(
    ID,
    fires="A fact that could have stopped the request could not be had in time (`unknown`), or its "
    "calls cannot all be read, as when they number over 1,000 (`high`)",
    near_miss="A look-up that succeeds and finds nothing, or an optional source that is not set up",
    remedy="Try again in a moment.",
    check=_check,
    actions={Verdict.UNKNOWN: Action.RETRY},
)
