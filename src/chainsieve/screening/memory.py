"""Facts kept in memory: all that screening files has, and what a service has yet to store."""

import threading
from collections.abc import Sequence
from typing import Any

from cachetools import LRUCache

from chainsieve.chain.lookalikes import tail
from chainsieve.chain.transactions import Transaction
from chainsieve.screening.activity import PAST_LENGTH, Activity
from chainsieve.screening.facts import WALLET, Code, Question, Topic

_LISTS = Topic.PAYEES, Topic.PLANTED, Topic.DRAINS
_PENDING_BYTES, _TRANSACTION_BYTES = 256 << 20, 1000


class Memory:
    """It adds to what the sources answer. Threads may share it."""

    def __init__(self, limit: int | None = None, *, parent: "Memory | None" = None) -> None:
        """It also recalls what its `parent` knows, which learns nothing from it."""
        self._parent = parent
        self._known: dict[Any, Any] | LRUCache[Any, Any] = LRUCache(limit) if limit else {}
        self._pending: LRUCache[str, Sequence[Transaction]] = LRUCache(_PENDING_BYTES, _size)
        self._lock = threading.Lock()

    def recall(self, question: Question, answer: Any) -> Any:
        """A source's answer, or `None` for want of one, with what is remembered added."""
        if self._parent is not None:
            answer = self._parent.recall(question, answer)
        if question not in self._known:
            return answer
        with self._lock:
            remembered = self._known.get(question)
        if remembered is None:
            return answer
        if question[0] in _LISTS:
            return (*(answer or ()), *remembered)
        if question[0] is Topic.PAST:  # What was mined goes before what was only sent.
            mined = {sent.nonce for sent in answer or ()}
            return (*(answer or ()), *(sent for sent in remembered if sent.nonce not in mined))
        return remembered if answer is None or answer == WALLET else answer

    def remember(self, question: Question, answer: object) -> None:
        with self._lock:
            self._known[question] = answer

    def learn(self, activity: Activity) -> None:
        with self._lock:
            for payer, payee in activity.payees:
                self._add((Topic.PAYEES, payer, tail(payee.address)), payee, 0)
            for planted in activity.planted:
                self._add((Topic.PLANTED, planted.victim, tail(planted.address)), planted, 1)
            for drain in activity.drains:
                self._add((Topic.DRAINS, drain.spender, None), drain, 1)
            for sent in activity.sent:
                key = Topic.PAST, sent.sender, None
                past = [other for other in self._known.get(key, ()) if other.nonce != sent.nonce]
                self._known[key] = (*past[1 - PAST_LENGTH :], sent)

    def _add(self, key: tuple[Topic, str, str | None], new: Any, address_at: int) -> None:
        """Keep the earliest entry about each address."""
        known = self._known.get(key, ())
        others = [old for old in known if old[address_at] != new[address_at] or old.time < new.time]
        if all(old[address_at] != new[address_at] for old in others):
            self._known[key] = (*others[:PAST_LENGTH], new)

    def note_wallet(self, address: str) -> None:
        with self._lock:
            self._known.setdefault((Topic.CODE, address, None), WALLET)

    def note_contract(self, address: str, code: Code, time: int | None) -> None:
        self.remember(Question(Topic.CODE, address), code)
        if time is not None:
            self.remember(Question(Topic.CREATED, address), time)

    def note_pending(self, tx: Transaction) -> None:
        with self._lock:
            others = [old for old in self._pending.get(tx.sender, ()) if old.nonce != tx.nonce]
            self._pending[tx.sender] = (*others[1 - PAST_LENGTH :], tx)

    def pending(self, sender: str) -> Sequence[Transaction]:
        """The sender's latest transactions that went ahead. Some may be mined by now."""
        with self._lock:
            sent = self._pending.get(sender, ())
        return (*self._parent.pending(sender), *sent) if self._parent else sent


def _size(transactions: Sequence[Transaction]) -> int:
    return sum(_TRANSACTION_BYTES + len(tx.data) for tx in transactions)
