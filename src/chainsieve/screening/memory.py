"""Facts kept in memory: all that screening files has, and what a service has yet to store."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from chainsieve.chain.blocks import Block, Outcome
from chainsieve.chain.lookalikes import tail
from chainsieve.entities.lists import AddressLists
from chainsieve.screening.facts import PAST_LENGTH, Facts, Lessons, Payee, Sent
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Moment
from chainsieve.screening.screener import Decision, screen_transaction

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V], Generic[K, V]):
    """A mapping that forgets its oldest keys."""

    def __init__(self, limit: float) -> None:
        super().__init__()
        self._limit = limit

    def remember(self, key: K, value: V) -> None:
        self[key] = value
        if len(self) > self._limit:
            self.popitem(last=False)


class Memory:
    """Senders' payees and habits. Values are replaced whole, so other threads may read."""

    def __init__(self, limit: float = float("inf")) -> None:
        self._payees: Recent[tuple[str, str], tuple[Payee, ...]] = Recent(limit)
        self._past: Recent[str, tuple[Sent, ...]] = Recent(limit)

    def learn(self, lessons: Lessons) -> None:
        for payer, payee in lessons.payees:
            known = self.payees_like(payer, payee.address)
            if not any(p.address == payee.address and p.time <= payee.time for p in known):
                others = [p for p in known if p.address != payee.address][:PAST_LENGTH]
                self._payees.remember((payer, tail(payee.address)), (*others, payee))
        for sent in lessons.sent:
            past = [other for other in self.past(sent.sender) if other.nonce != sent.nonce]
            self._past.remember(sent.sender, (*past[1 - PAST_LENGTH :], sent))

    def payees_like(self, payer: str, address: str) -> Sequence[Payee]:
        return self._payees.get((payer, tail(address)), ())

    def past(self, sender: str) -> Sequence[Sent]:
        return self._past.get(sender, ())


class RememberedFacts(Facts):
    def __init__(self, memory: Memory) -> None:
        super().__init__()
        self.memory = memory

    def payees_like(self, payer: str, address: str) -> Sequence[Payee]:
        return self.memory.payees_like(payer, address)

    def past(self, sender: str) -> Sequence[Sent]:
        return self.memory.past(sender)


def lessons_from(decision: Decision, moment: Moment, *, failed: bool = False) -> Lessons:
    """What a transaction that went ahead teaches about its sender."""
    tx, lessons = decision.transaction, Lessons([], [])
    payments = [i for i in decision.intents if i.is_own_payment and i.amount and not failed]
    lessons.payees.extend((tx.sender, Payee(paid.party, moment.time, tx.hash)) for paid in payments)
    if tx.nonce is not None:
        asset, amount = (
            (payments[0].asset, float(payments[0].amount or 0)) if payments else (None, None)
        )
        sent = Sent(tx.sender, tx.nonce, tx.hash, moment.time, asset, amount, moment.premium(tx))
        lessons.sent.append(sent)
    return lessons


def screen_block(
    block: Block, moment: Moment, facts: RememberedFacts, lists: AddressLists, policy: Policy
) -> Iterator[tuple[Decision, Lessons]]:
    """Judge each transaction in the light of those before it."""
    for tx in block.transactions:
        outcome = block.outcomes.get(tx.hash) or Outcome()
        decision = screen_transaction(tx, moment, facts, lists, policy, outcome)
        lessons = lessons_from(decision, moment, failed=outcome.failed)
        facts.memory.learn(lessons)
        yield decision, lessons
