"""The service's sources of facts, put together for requests and for blocks."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from chainsieve.addresses.verdict import Evidence
from chainsieve.chain.networks import Network
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.screening.codes import NewCode, code_at
from chainsieve.screening.earlier_payees import EarlierPayments
from chainsieve.screening.facts import Code, Question, Topic
from chainsieve.screening.gathering import FactSource, Gatherer, Missing
from chainsieve.screening.node_facts import NodeFacts
from chainsieve.service.facts.account_scores import AccountScores
from chainsieve.service.facts.stored import CurrentFacts, StoredFacts
from chainsieve.service.store.database import Store
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.node import Node

_THREADS = 64


class _ExplorerCode:
    """Code from the explorer, for a service that has no node."""

    topics = Topic.CODE, Topic.DELEGATE
    absent = ()

    def __init__(self, explorer: Explorer, scorer: Callable[[], ContractScorer]) -> None:
        self._explorer, self._scorer = explorer, scorer

    def needs_thread(self, questions: object) -> bool:
        return True

    def answer(self, questions: list[Question], deadline: float) -> dict[Question, Any]:
        explorer, scorer = self._explorer, self._scorer()
        return {q: code_at(scorer, q, explorer.get_code(q.subject), explorer) for q in questions}


class Lookups:
    def __init__(
        self,
        network: Network,
        store: Store,
        node: Node | None,
        explorer: Explorer | None,
        accounts: AccountScores,
        scorer: ContractScorer,
        stalled: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`stalled` says why the watcher has fallen behind, if it has."""
        self.scorer = scorer
        self._threads = ThreadPoolExecutor(_THREADS, "facts")

        def contracts() -> ContractScorer:
            return self.scorer

        # Of two sources on one topic, the later one is asked.
        chain: list[FactSource] = [NewCode(contracts)]
        self.node_facts = None
        if node is not None:
            self.node_facts = NodeFacts(node, network, contracts)
            chain += self.node_facts, EarlierPayments(node, network)
        elif explorer is not None:
            chain.append(_ExplorerCode(explorer, contracts))
        absent = [
            name for name, given in (("a node", node), ("an explorer", explorer)) if not given
        ]
        current = CurrentFacts(store, accounts, contracts, explorer and (node or explorer), stalled)
        stored = StoredFacts(store, accounts, contracts)
        self.for_requests = Gatherer([current, *chain], self._threads, absent)
        self.for_pool = Gatherer([stored, *chain[:2]], self._threads, absent)
        """Strangers' transactions cost no requests to the explorer."""
        self.for_blocks = Gatherer([stored])
        """A block is too large to ask the network about."""

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def code_evidence(self, addresses: Sequence[str], deadline: float) -> dict[str, Evidence]:
        """What lives at each address, as evidence that lacks only the history."""
        questions = [Question(Topic.CODE, address) for address in addresses]
        answers = self.for_requests.ask(questions, deadline)
        return {question.subject: _evidence(answers.get(question)) for question in questions}


def _evidence(code: Code | Missing | None) -> Evidence:
    if isinstance(code, Missing):
        return Evidence(missing={"code": code.why})
    return Evidence(None, *code[:3]) if code else Evidence()
