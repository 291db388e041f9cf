"""A scheme's workings in plain words, each with the place in the code that shows it."""

import math
from collections.abc import Iterator
from typing import Any

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Event, Message
from chainsieve.contracts.analysis.payments import Payee, Payment, Trait
from chainsieve.contracts.analysis.returns import Returns
from chainsieve.contracts.analysis.signatures import function_name
from chainsieve.contracts.analysis.variables import is_promise
from chainsieve.contracts.detectors.detection import Reason

_MOST_PAYOUTS = 3

# Most telling first.
_PAYEES = {
    Payee.QUEUE: "earlier depositors, in turn along a queue",
    Payee.EVERYONE: "earlier depositors, going through their list",
    Payee.UPLINE: "those above the caller in a tree",
    Payee.PREDECESSOR: "the previous depositor",
    Payee.RECENT: "an earlier depositor from their list",
    Payee.HOLDER: "whoever last paid for an item",
    Payee.CALLER: "the caller",
    Payee.WINNER: "a participant chosen by chance",
    Payee.MEMBER: "addresses from a stored list",
}
_RANKS = {payee: rank for rank, payee in enumerate(_PAYEES)}


def scheme_reasons(behaviour: Behaviour) -> Iterator[Reason]:
    """What the code does that a Ponzi scheme does too."""
    payouts: dict[Payee, Payment] = {}
    for payment in sorted(
        (payment for payment in behaviour.payments if payment.redistributes),
        key=lambda p: (
            _RANKS[p.payee],
            not p.traits & Trait.ON_DEPOSIT,
            not p.traits & Trait.IN_LOOP,
        ),
    ):
        payouts.setdefault(payment.payee, payment)
    if record := _record(behaviour):
        yield record
    for payment in list(payouts.values())[:_MOST_PAYOUTS]:
        place = _place(payment)
        yield Reason(f"pays-{payment.payee}", _payout(payment), place)
    if fee := _fee(behaviour):
        yield fee


def token_reasons(returns: Returns) -> Iterator[Reason]:
    """What makes the returns on a token a scheme."""
    if mining := returns.mining:
        sentence = "pays for what accrues with time at a price set by its own balance of deposits"
        yield Reason("pays-from-deposits", sentence, _place(mining.message))
    elif interest := returns.interest:
        sentence = "pays a return in the deposited token that grows with time, from no reserve"
        yield Reason("pays-from-deposits", sentence, _place(interest.message))
    if levels := returns.levels:
        yield Reason("pays-upline", "passes deposits up a tree of referrers", _place(levels))
    elif commission := returns.commission:
        yield Reason("pays-upline", "rewards whoever referred a depositor", _place(commission))


def _record(behaviour: Behaviour) -> Reason | None:
    held = behaviour.variables
    stores = [e for e in behaviour.flow.events if e.kind == w.STORE and held.is_deposit(e)]
    of_caller = [e for e in stores if e.second.origin & w.CALLER] or [
        e for e in stores if e.first.origin & w.BY_CALLER
    ]
    if not of_caller:
        return None
    first = of_caller[0]
    with_amount = any(e.second.origin & w.VALUE for e in stores if e.entry == first.entry)
    sentence = "records each depositor's address" + " and the amount paid" * with_amount
    return Reason("records-depositors", sentence, _place(first))


def _payout(payment: Payment) -> str:
    traits = Trait(payment.traits)
    if Trait.GROWS_WITH_TIME in traits:
        what = "a return that grows with time"
    elif Trait.MULTIPLE in traits and Trait.FROM_RECORD in traits:
        times = (
            f"{_factor(payment.gain):.3g} times" if is_promise(payment.gain) else "a multiple of"
        )
        what = f"{times} the recorded deposit"
    elif Trait.FROM_VALUE in traits:
        what = "a share of the new deposit" if Trait.SCALED in traits else "the new deposit"
    elif Trait.FROM_RISING_PRICE in traits:
        what = "a price that rises with each sale"
    else:
        what = "funds"
    verb = "credits" if Trait.AS_CREDIT in traits else "sends"
    return (
        f"{verb} {what} to {_PAYEES[payment.payee]}"
        + ", in a loop" * (Trait.IN_LOOP in traits)
        + ", on the path that takes a deposit" * (Trait.ON_DEPOSIT in traits)
    )


def _fee(behaviour: Behaviour) -> Reason | None:
    cuts = [
        payment
        for payment in behaviour.payments
        if payment.payee == Payee.OWNER
        and (payment.traits & Trait.ON_DEPOSIT or payment.traits & Trait.FROM_POOL)
    ]
    if not cuts:
        return None
    share = Trait.FROM_VALUE | Trait.FRACTION
    fee = max(cuts, key=lambda payment: payment.traits & share == share)
    size = " out of deposits"
    # A factor in storage or in an immutable is missing from the gain, which is then 1% or less.
    if fee.traits & share == share and (percent := 100 * _factor(fee.gain)) > 1.1:
        size = f" of about {percent:.2g}% of each deposit"
    return Reason("owner-fee", f"pays a fixed address a fee{size}", _place(fee))


def _factor(gain: int) -> float:
    return math.exp(gain / w.GAIN_UNIT)


def _place(step: Event | Message | Payment) -> dict[str, Any]:
    return {"function": function_name(step.entry), "code_offset": f"{step.offset:#x}"}
