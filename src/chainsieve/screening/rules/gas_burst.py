"""Many transactions in a hurry, at any price: how a stolen key is used (Gu and Dib)."""

import statistics
from collections.abc import Iterator

from chainsieve.findings import Verdict
from chainsieve.screening.rule import Case, Hit, Rule, Settings


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    tx, premium, dear = case.transaction, case.moment.premium(case.transaction), settings["premium"]
    if premium is None or premium < dear:
        return
    start = case.moment.time - settings["seconds"]
    others = case.sent_before()
    burst = [sent for sent in others if sent.time >= start and (sent.premium or 0) >= dear]
    habit = [sent.premium for sent in others if sent.time < start and sent.premium is not None]
    # Trading bots always pay this much. One so busy that its past is all burst is a bot too.
    if habit and statistics.median(habit) >= dear:
        return
    if settings["count"] <= len(burst) + 1 <= 4 * settings["count"]:
        yield Hit(
            Verdict.ELEVATED,
            tx.sender,
            f"the sender made {len(burst) + 1} transactions within {settings['seconds']:g} "
            f"seconds, each at {dear:g} or more times the usual gas price",
            {"premium": round(premium, 1), "transactions": [sent.hash for sent in burst[:10]]},
        )


RULE = Rule(
    "gas-burst",
    fires="A rapid series from one sender, each far above the median gas price of its block. "
    "`elevated`",
    near_miss="A bot that always pays that much",
    check=_check,
    settings={"count": 5, "seconds": 60, "premium": 3},
)
