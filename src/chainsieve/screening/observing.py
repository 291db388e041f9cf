"""What a request that went ahead adds to the record of accounts."""

from collections.abc import Iterator

from chainsieve.chain.effects import Effects
from chainsieve.chain.intents import Intent
from chainsieve.chain.tokens import ETHER
from chainsieve.screening.activity import Activity, Drain, Payee, Planted, Sent
from chainsieve.screening.case import Case
from chainsieve.screening.decision import Decision
from chainsieve.screening.rules import drain, poisoning_transfer


def activity_of(decision: Decision, effects: Effects | None = None) -> Activity:
    """`effects` take the place of the simulated ones, once the transaction is mined."""
    case, activity = decision.case, Activity()
    tx, time, hash_ = case.request.transaction, case.moment.time, case.request.hash
    made = list(_payments_made(case, effects or case.effects))
    activity.payees = [(payer, Payee(paid.party, time, hash_)) for payer, paid in made]
    if tx is not None and tx.nonce is not None:
        first = next((paid for payer, paid in made if payer == tx.sender), None)
        asset, amount = (first.asset, float(first.amount or 0)) if first else (None, None)
        premium = case.moment.premium(tx)
        activity.sent.append(Sent(tx.sender, tx.nonce, hash_, time, asset, amount, premium))
    if case.is_mined:
        planted = dict.fromkeys(poisoning_transfer.plain_plantings(case))
        for finding in decision.findings:
            victim, address = finding.evidence.get("victim"), finding.evidence["address"]
            if victim and finding.id == poisoning_transfer.RULE.id:
                planted[victim, address] = None
            elif victim and finding.id == drain.RULE.id:
                activity.drains.append(Drain(address, victim, time, hash_))
        activity.planted = [Planted(*pair, time, hash_) for pair in planted]
    return activity


def _payments_made(case: Case, effects: Effects | None) -> Iterator[tuple[str, Intent]]:
    if effects is not None and effects.failed:
        return
    for payer, intent in case.payments:
        if intent.amount and (payer == case.signer or (effects and _shown(case, payer, intent))):
            yield payer, intent


def _shown(case: Case, payer: str, intent: Intent) -> bool:
    """Whether a smart account really paid. Anyone can call `execute` on it, in vain."""
    effects = case.effects or Effects()
    if intent.asset == ETHER and effects.inner is None:
        return payer in effects.executors
    moved = (intent.asset, payer, intent.party) in (m[:3] for m in case.flows.movements)
    return moved and (case.is_priced(intent.asset) or payer in effects.executors)
