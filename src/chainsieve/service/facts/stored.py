"""The facts that the store has, completed by an explorer where one is set up."""

import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import wait
from typing import Any

from chainsieve.contracts.analysis.proxies import ChainReader, delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Verdict
from chainsieve.screening.facts import WALLET, Code, Question, Topic
from chainsieve.screening.gathering import Missing
from chainsieve.service.facts.account_scores import AccountScores
from chainsieve.service.store import facts
from chainsieve.service.store.accounts import Account, find_accounts
from chainsieve.service.store.database import Store, StoreError

_BY_TAIL = {Topic.PAYEES: facts.payees, Topic.PLANTED: facts.planted}
_BY_ADDRESS = {Topic.PAST: facts.past, Topic.DRAINS: facts.drainers}


class StoredFacts:
    """Reads the store and nothing else, one query a topic, so it can serve a whole block."""

    absent: tuple[str, ...] = ()

    def __init__(
        self, store: Store, accounts: AccountScores, contracts: Callable[[], ContractScorer]
    ) -> None:
        self._store, self._accounts, self._contracts = store, accounts, contracts
        self.topics: Collection[Topic] = (
            *(*_BY_TAIL, *_BY_ADDRESS),
            *(Topic.ACCOUNT, Topic.CREATED, Topic.CODE),
        )

    def needs_thread(self, questions: list[Question]) -> bool:
        return not self._store.is_local

    def answer(self, questions: list[Question], deadline: float) -> dict[Question, Any]:
        by_topic: dict[Topic, list[Question]] = {}
        for question in questions:
            by_topic.setdefault(question.topic, []).append(question)
        asked = [*by_topic.get(Topic.ACCOUNT, ()), *by_topic.get(Topic.CODE, ())]
        known = find_accounts(self._store, {question.subject for question in asked})
        answers: dict[Question, Any] = {}
        for topic, asked in by_topic.items():
            keys = [q[1:] if topic in _BY_TAIL else q.subject for q in asked]
            found = self._read(topic, keys, known)
            answers |= {q: found[key] for q, key in zip(asked, keys, strict=True) if key in found}
        return answers

    def _read(
        self, topic: Topic, keys: list[Any], known: Mapping[str, Account]
    ) -> Mapping[Any, Any]:
        if topic is Topic.ACCOUNT:
            return self._verdicts({key: known[key] for key in keys if key in known})
        if topic is Topic.CREATED:
            return {key: found.created for key, found in facts.contracts(self._store, keys).items()}
        if topic is Topic.CODE:
            return self._codes(keys, known)
        read: Any = _BY_TAIL.get(topic) or _BY_ADDRESS[topic]
        found: Mapping[Any, Any] = read(self._store, keys)
        return found

    def _verdicts(self, accounts: Mapping[str, Account]) -> Mapping[str, Assessment | None]:
        model = self._accounts.scorer.model.id
        return {a: each.assessment for a, each in accounts.items() if each.model == model}

    def _codes(self, addresses: list[str], known: Mapping[str, Account]) -> dict[str, Code]:
        """What signs is a wallet. Where a proxy leads can change, so its verdict is not used."""
        model = self._contracts().model.id
        codes = {address: WALLET for address, account in known.items() if account.signs}
        for address, stored in facts.contracts(self._store, set(addresses) - codes.keys()).items():
            code = Code(stored.assessment)
            is_current = stored.model == model and not code.finding("proxy")
            codes[address] = code if is_current else Code(Assessment(address, Verdict.UNKNOWN))
        return codes


class CurrentFacts(StoredFacts):
    """For a request that waits: it also renews old verdicts, and fetches missing histories."""

    def __init__(
        self,
        store: Store,
        accounts: AccountScores,
        contracts: Callable[[], ContractScorer],
        explorer_chain: ChainReader | None,
        stalled: Callable[[], str | None],
    ) -> None:
        """With an explorer, `explorer_chain` tells wallets from contracts, whose past is long.

        `stalled` says why the store has fallen behind the chain, if it has.
        """
        super().__init__(store, accounts, contracts)
        self._chain, self._stalled = explorer_chain, stalled

    def needs_thread(self, questions: list[Question]) -> bool:
        if self._chain is not None or super().needs_thread(questions):
            return True
        try:  # A new score takes milliseconds and a turn to write.
            asked = (q.subject for q in questions if q.topic is Topic.ACCOUNT)
            return any(map(self._accounts.is_outdated, find_accounts(self._store, asked).values()))
        except ServiceError:
            return True

    def answer(self, questions: list[Question], deadline: float) -> dict[Question, Any]:
        on_history = [q for q in questions if q.topic in (Topic.ACCOUNT, Topic.PAYEES)]
        try:
            late = self._complete({q.subject for q in on_history}, deadline) if self._chain else {}
            answers = super().answer(questions, deadline)
        except StoreError as error:
            raise ServiceError(_why(error)) from None
        stalled = self._stalled() if on_history else None
        for question in on_history:
            if why := late.get(question.subject) or (question.topic is Topic.PAYEES and stalled):
                answers[question] = Missing(why, answers.get(question))
        return answers

    def _verdicts(self, accounts: Mapping[str, Account]) -> Mapping[str, Assessment | None]:
        return self._accounts.current(accounts)

    def _complete(self, addresses: set[str], deadline: float) -> dict[str, str]:
        """Fetch the histories that are wanting, and say why each that is still so did not come."""
        stored, awaited = find_accounts(self._store, addresses), {}
        for address in addresses:
            account = stored.get(address) or Account(address)
            if self._accounts.wants_fetch(account) and (account.signs or self._is_wallet(address)):
                fetch = self._accounts.fetch(address)
                if account.fetched is None:  # An older copy serves while a newer one comes.
                    awaited[address] = fetch
        wait(filter(None, awaited.values()), max(deadline - time.monotonic(), 0))
        return {
            address: _why(error)
            if isinstance(error, ServiceError)
            else "the explorer is still busy"
            for address, fetch in awaited.items()
            if (error := fetch.exception() if fetch and fetch.done() else True)
        }

    def _is_wallet(self, address: str) -> bool:
        assert self._chain is not None
        code = self._chain.get_code(address)
        return not code or delegate_of(code) is not None


def _why(error: ServiceError) -> str:
    """Any wallet reads this, and a database's own words name its host and user."""
    return "the store is failing" if isinstance(error, StoreError) else str(error)
