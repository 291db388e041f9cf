"""The payment that address poisoning is after: to a copy of someone whom the payer has paid.

Of two addresses that look alike, the copy is the one that was planted in the payer's history.
Where neither or both were, it is the one that came later, if the payer's past is known.
"""

from collections.abc import Iterator
from typing import NamedTuple

from chainsieve.chain.intents import Act, Intent
from chainsieve.chain.lookalikes import look_alike, shared_ends, tail
from chainsieve.findings import Verdict
from chainsieve.screening.activity import PAST_LENGTH, Payee, Planted
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import Question, Topic, payees_like, planted_like
from chainsieve.screening.rule import Hit, Rule, Settings

_FEW_TRANSACTIONS = 2  # A copy sends its dust, and little else.
_OWN_PAST = 10
_OWN_FUNDS = 10  # A copy is empty. To hold a tenth of the payment would cost its owner dearly.
_UNSEEN = "its earlier payments are not all known"


class Likeness(NamedTuple):
    """What a payer's history holds on an address and those that resemble it."""

    paid: Payee | None
    planted: Planted | None
    """Set only if that happened before it was ever paid."""
    original: Payee | None
    """The first payee that resembles it, and was paid before it."""
    original_planted: Planted | None


_NOTHING = Likeness(None, None, None, None)


def likeness(case: Case, payer: str, address: str) -> Likeness:
    payees = list(case.facts.payees_like(payer, address))
    plantings = case.facts.planted_like(payer, address)
    if not case.is_mined and (earlier := case.facts.earlier_payees(payer)):
        payees += (payee for payee in earlier.payees if tail(payee.address) == tail(address))
    if not payees and not plantings:
        return _NOTHING
    if case.is_mined:  # Blocks may be read out of order.
        payees = [payee for payee in payees if payee.time <= case.moment.time]
    past = case.facts.past(payer)
    reverted = {sent.hash for sent in past if sent.asset is None} - {None}
    nonces = {sent.hash: sent.nonce for sent in past}  # Several blocks can share one second.
    payees = [payee for payee in payees if payee.hash not in reverted]
    payees.sort(key=lambda payee: (payee.time, nonces.get(payee.hash, -1)))

    def planting(suspect: str) -> Planted | None:
        paid = next((payee.time for payee in payees if payee.address == suspect), None)
        mine = (planted for planted in plantings if planted.address == suspect)
        return next((planted for planted in mine if paid is None or planted.time <= paid), None)

    order = [payee.address for payee in payees]
    first = order.index(address) if address in order else len(order)
    similar = [payee for payee in payees[:first] if look_alike(payee.address, address)]
    original = min(similar, key=lambda payee: planting(payee.address) is not None, default=None)
    paid = payees[first] if first < len(payees) else None
    return Likeness(paid, planting(address), original, original and planting(original.address))


@once
def _pairs(case: Case) -> dict[tuple[str, str], str]:
    """Each payer and payee, with the payee's role."""
    pairs = {(payer, intent.party): "the payee" for payer, intent in case.payments}
    for intent in case.intents:
        for back in intent.returns:
            pairs[intent.owner or case.signer, back.recipient] = "the payee"
    if case.effects is not None and len(case.flows.movements) > 1:
        for account in filter(case.flows.losses, case.accounts):
            for party in case.flows.payees():
                pairs.setdefault((account, party), "an indirect payee")
    elif case.effects is not None and not pairs:
        pairs = {
            m[1:3]: "an indirect payee" for m in case.flows.movements if m.sender in case.accounts
        }
    return {pair: role for pair, role in pairs.items() if pair[0] != pair[1]}


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for payer, payee in _pairs(case):
        yield payees_like(payer, payee)
        yield planted_like(payer, payee)
        if not case.is_mined:
            yield Question(Topic.PAST, payer)


def _past_is_known(case: Case, payer: str) -> bool:
    """Whether the store has seen the payer's latest transactions, or there are none."""
    tx = case.request.transaction
    if payer != case.signer or tx is None or tx.nonce is None:
        return False
    return len(case.sent_before()) >= min(tx.nonce, PAST_LENGTH)


def _has_unseen_payees(case: Case, payer: str) -> bool:
    earlier = case.facts.earlier_payees(payer)
    return not (_past_is_known(case, payer) or (earlier and earlier.complete))


def _paid_now(case: Case, payer: str, payee: str) -> list[Intent]:
    return [paid for who, paid in case.payments if (who, paid.party) == (payer, payee)]


def _needs_next(case: Case, settings: Settings) -> Iterator[Question]:
    for payer, payee in _pairs(case):
        found = likeness(case, payer, payee)
        if case.is_mined:
            yield from [Question(Topic.PAST, payer)] if found.original else ()
            continue
        if (found.original or not found.paid) and not _past_is_known(case, payer):
            yield Question(Topic.EARLIER_PAYEES, payer)
        if found.original or (found.planted and not found.paid):
            yield Question(Topic.NONCE, payee)
        if found.original:
            yield Question(Topic.NONCE, found.original.address)
            for paid in _paid_now(case, payer, payee):
                yield Question(Topic.BALANCE, payee, paid.asset)


def _doubt(case: Case, payer: str, payee: str, found: Likeness) -> str | None:
    """Why the payee, which was not seen being planted, may well be the real one."""
    assert found.original is not None
    own, other = case.facts.nonce(payee) or 0, case.facts.nonce(found.original.address) or 0
    if own >= _OWN_PAST and other <= _FEW_TRANSACTIONS:
        return "only this payee has a past of its own"
    if not _has_unseen_payees(case, payer):
        return None
    has_funds = any(
        0 < (paid.amount or 0) <= _OWN_FUNDS * (case.facts.balance(payee, paid.asset) or 0)
        for paid in _paid_now(case, payer, payee)
    )
    if has_funds or found.paid:
        return "this payee has been paid before, perhaps first"
    return None


def _judge_pair(case: Case, payer: str, payee: str, role: str, found: Likeness) -> Hit:
    original = found.original
    assert original is not None
    first, last = shared_ends(original.address, payee)
    who = "the sender" if payer == case.signer else payer
    evidence = {"resembles": original.address, "transactions": [original.hash]}
    if found.original_planted and not found.planted:
        sentence = (
            f"{who} earlier paid {original.address}, which had been planted in its history and "
            f"looks like a copy of this payee, {payee}"
        )
        evidence = {
            "resembles": payee,
            "transactions": [original.hash, found.original_planted.hash],
        }
        remedy = "That earlier payment was probably lost. Confirm this address with its owner."
        return Hit(Verdict.ELEVATED, original.address, sentence, evidence, remedy=remedy)
    doubt = None if found.planted else _doubt(case, payer, payee, found)
    is_unclear = not found.planted and _has_unseen_payees(case, payer)
    if doubt or (is_unclear and case.is_mined):
        sentence = (
            f"{role} {payee} looks like {original.address}, which {who} paid earlier. One is "
            f"probably a copy, and it is not clear which: {doubt or _UNSEEN}"
        )
        severity = Verdict.ELEVATED if doubt else Verdict.HIGH
        return Hit(severity, payer, sentence, evidence | {"payee": payee})
    sentence = (
        f"{role} {payee} is not {original.address}, which {who} paid earlier, but shares its "
        f"first {first} and last {last} digits"
    )
    if found.planted:
        sentence += ", and was planted in its history by a worthless transfer (address poisoning)"
        evidence["transactions"] = [original.hash, found.planted.hash]
    elif is_unclear:
        sentence += f". Either may be the copy, since {_UNSEEN}"
    is_sure = found.planted or not found.paid
    return Hit(Verdict.HIGH if is_sure else Verdict.ELEVATED, payee, sentence, evidence)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for (payer, payee), role in _pairs(case).items():
        found = likeness(case, payer, payee)
        if found.original is not None:
            yield _judge_pair(case, payer, payee, role, found)
        elif found.planted and not found.paid and _may_copy_an_unseen_payee(case, payer, payee):
            sentence = (
                f"{role} {payee} has no past of its own, and got into the payer's history by a "
                "worthless transfer, as in address poisoning. Whom it may copy is not known"
            )
            yield Hit(Verdict.HIGH, payee, sentence, {"transactions": [found.planted.hash]})


def _may_copy_an_unseen_payee(case: Case, payer: str, payee: str) -> bool:
    nonce, code = case.facts.nonce(payee), case.code(payee)
    if nonce is None or nonce > _FEW_TRANSACTIONS or (code and code.is_contract):
        return False
    return _has_unseen_payees(case, payer)


RULE = Rule(
    "look-alike",
    fires="A payee, named or reached inside execution, shares its last 4 hex digits and 7 at both "
    "ends with an earlier payee, or is a new address that was planted. `high`, or `elevated` "
    "where it is not clear which is the copy",
    near_miss="Paying the real payee after a look-alike sent dust, forged a transfer or was paid",
    remedy="Get the address from its owner, never from your history, and compare every digit.",
    check=_check,
    acts=(Act.PAY, Act.ORDER),
    reads_effects=True,
    needs=_needs,
    needs_next=_needs_next,
)
