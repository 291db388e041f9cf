"""Ponzi schemes: code that pays its participants out of what later ones put in."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.payments import Payee, Payment, Trait
from chainsieve.contracts.analysis.signatures import function_name
from chainsieve.contracts.analysis.variables import is_promise
from chainsieve.contracts.detectors.detection import Detection, Kind, Reason
from chainsieve.contracts.features import FEATURE_NAMES, contract_features
from chainsieve.contracts.fingerprints import SKETCH_SIZE, similarities, sketch
from chainsieve.errors import InputError
from chainsieve.findings import Verdict
from chainsieve.models.model import Model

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


class PonziDetector:
    """Judges by the contract model, which users may train themselves."""

    def __init__(self, model: Model) -> None:
        if model.subject != "contracts":
            raise InputError(f"this model scores {model.subject}, not contracts")
        if model.feature_names != FEATURE_NAMES:
            raise InputError("this model reads contract features that this version does not make")
        self._model = model
        empty = np.empty((0, SKETCH_SIZE), np.uint32)
        self._sketches = model.attachments.get("family_sketches", empty)
        self._families = model.attachments.get("family_names", np.empty(0, str))
        if self._families.ndim != 1 or self._sketches.shape != (len(self._families), SKETCH_SIZE):
            raise InputError("the model's sketches of Ponzi families are damaged")

    def judge(self, behaviours: Sequence[Behaviour]) -> list[Detection]:
        """One result each, which is `low` if the code is no scheme."""
        rows = np.stack([contract_features(behaviour) for behaviour in behaviours])
        scores = self._model.predictor.scores(rows).tolist()
        return [self._detection(*each) for each in zip(behaviours, scores, strict=True)]

    def _detection(self, behaviour: Behaviour, score: float) -> Detection:
        verdict, source = self._model.thresholds.verdict(score), f"contract model {self._model.id}"
        if verdict == Verdict.LOW:
            return Detection(Kind.PONZI, verdict, _why_not(behaviour), score=score, source=source)
        headline = (
            "the code behaves like a Ponzi scheme"
            if behaviour.redistributes
            else "the code resembles known Ponzi schemes, but no payout to depositors was found"
        )
        entries = behaviour.variables.deposit_entries
        functions = [name for f in behaviour.functions if f.entry in entries for name in f.names]
        details = (*_reasons(behaviour), *self._nearest_family(behaviour))
        return Detection(Kind.PONZI, verdict, headline, functions, details, score, source)

    def _nearest_family(self, behaviour: Behaviour) -> Iterator[Reason]:
        if len(self._families):
            shares = similarities(sketch(behaviour.code), self._sketches)
            family, share = str(self._families[shares.argmax()]), float(shares.max())
            yield Reason(
                "nearest-family",
                f"the nearest known Ponzi family is that of {family}, with {share:.0%} similarity",
                {"family": family, "similarity": round(share, 2)},
            )


def _reasons(behaviour: Behaviour) -> Iterator[Reason]:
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
        place = _place(payment.entry, payment.offset)
        yield Reason(f"pays-{payment.payee}", _payout(payment), place)
    if fee := _fee(behaviour):
        yield fee


def _why_not(behaviour: Behaviour) -> str:
    """The main point in favour of code that was not flagged."""
    if not any(function.takes_ether for function in behaviour.functions):
        return "refuses ether"
    if not behaviour.redistributes:
        return "takes ether, but was not seen to pay depositors more than a refund"
    return "pays out ether that it takes in, but not in the way of known Ponzi schemes"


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
    return Reason("records-depositors", sentence, _place(first.entry, first.offset))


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
        what = "ether"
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
    return Reason("owner-fee", f"pays a fixed address a fee{size}", _place(fee.entry, fee.offset))


def _factor(gain: int) -> float:
    return math.exp(gain / w.GAIN_UNIT)


def _place(entry: int, offset: int) -> dict[str, Any]:
    return {"function": function_name(entry), "code_offset": f"{offset:#x}"}
