"""The simulation fails, so what the call would do if it did not is unknown."""

from collections.abc import Iterator

from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Hit, Rule, Settings


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    if (simulation := case.facts.simulation) and simulation.revert:
        sentence = f"it will revert as the chain stands: {simulation.revert}"
        yield Hit(Verdict.UNKNOWN, case.signer, sentence, {"reason": simulation.revert})


RULE = Rule(
    "will-revert",
    fires="The simulation fails. `unknown`, with the contract's reason",
    near_miss="A swap whose approval is still pending",
    remedy="Sending it would only cost gas.",
    check=_check,
    judges_mined=False,
    worst=Verdict.UNKNOWN,
)
