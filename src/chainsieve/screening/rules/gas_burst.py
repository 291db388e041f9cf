"""Many transactions in a hurry, at any price: how a stolen key is used (Gu and Dib)."""

import statistics
from collections.abc import Iterator

from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings


def _premium(case: Case) -> float:
    tx = case.request.transaction
    return (tx and case.moment.premium(tx)) or 0


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    if _premium(case) >= settings["premium"]:
        yield Question(Topic.PAST, case.signer)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    premium, dear = _premium(case), settings["premium"]
    if not premium or premium < dear:
        return
    start = case.moment.time - settings["seconds"]
    others = case.sent_before()
    burst = [sent for sent in others if sent.time >= start and (sent.premium or 0) >= dear]
    usual = [sent.premium for sent in others if sent.time < start and sent.premium is not None]
    # Trading bots always pay this much. One so busy that its past is all burst is a bot too.
    if usual and statistics.median(usual) >= dear:
        return
    most = settings["count"] * (1 if case.is_mined else 4)  # One alert is enough for a burst.
    if settings["count"] <= len(burst) + 1 <= most:
        yield Hit(
            Verdict.ELEVATED,
            case.signer,
            f"the sender made {len(burst) + 1} transactions within {settings['seconds']:g} "
            f"seconds, each at {dear:g} or more times the usual gas price",
            {"premium": round(premium, 1), "transactions": [sent.hash for sent in burst[:10]]},
        )


RULE = Rule(
    "gas-burst",
    fires="A rapid series from one sender, each far above the median gas price of its block. "
    "`elevated`",
    near_miss="A bot that always pays that much",
    remedy="If this is not you, move what is left to a new key.",
    check=_check,
    needs=_needs,
    worst=Verdict.ELEVATED,
    settings={"count": 5, "seconds": 60, "premium": 3},
)
