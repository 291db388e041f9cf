"""The payment that address poisoning is after: to a copy of someone whom the sender has paid."""

from collections.abc import Iterator

from chainsieve.chain.lookalikes import look_alike, shared_ends
from chainsieve.findings import Verdict
from chainsieve.screening.facts import Payee
from chainsieve.screening.rule import Case, Hit, Rule, Settings


def imitated_payee(case: Case, payer: str, address: str) -> tuple[Payee | None, bool]:
    """The earlier payee that the address resembles, and whether the address was paid too."""
    payees = case.facts.payees_like(payer, address)
    if case.outcome is not None:  # Blocks may be read out of order.
        payees = [payee for payee in payees if payee.time <= case.moment.time]
    first_paid = min((payee.time for payee in payees if payee.address == address), default=None)
    originals = [
        payee
        for payee in payees
        if look_alike(payee.address, address) and (first_paid is None or payee.time < first_paid)
    ]
    return min(originals, key=lambda payee: payee.time, default=None), first_paid is not None


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    sender = case.transaction.sender
    for intent in case.intents:
        if not intent.is_own_payment or intent.party == sender:
            continue
        original, paid_before = imitated_payee(case, sender, intent.party)
        if original is not None:
            first, last = shared_ends(original.address, intent.party)
            yield Hit(
                Verdict.ELEVATED if paid_before else Verdict.HIGH,
                intent.party,
                f"the payee {intent.party} is not {original.address}, which the sender paid "
                f"earlier, but shares its first {first} and last {last} digits",
                {"resembles": original.address, "transactions": [original.hash]},
            )


RULE = Rule(
    "look-alike",
    fires="A payee shares its last 4 hex digits, and 7 at both ends together, with an earlier "
    "payee of the sender. `high`, or `elevated` if the sender has paid the copy before",
    near_miss="Paying the real payee after a look-alike sent dust or forged a transfer",
    check=_check,
)
