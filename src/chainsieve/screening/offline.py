"""Screening what is in files, with no node and no store."""

from collections.abc import Iterable, Iterator

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.chain.blocks import Block, Outcome
from chainsieve.chain.intents import Act
from chainsieve.chain.transactions import Transaction
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment
from chainsieve.screening.facts import Code, lessons_of
from chainsieve.screening.memory import Memory, RememberedFacts, lessons_from, screen_block
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Moment
from chainsieve.screening.screener import Decision, screen_transaction
from chainsieve.sources.transaction_files import Loose
from chainsieve.sources.transfers import History


class FileFacts(RememberedFacts):
    """What the files have shown so far, and the histories that came with them."""

    def __init__(self, contracts: ContractScorer) -> None:
        super().__init__(Memory())
        self._contracts = contracts
        self._accounts: dict[str, Assessment] = {}
        self._codes: dict[str, Code] = {}
        self._deployments: dict[bytes, Assessment] = {}

    def study(self, history: History, scorer: AccountScorer) -> None:
        """Learn everyone's payees, and score the accounts whose own histories these are."""
        self.memory.learn(lessons_of(history.transfers))
        if history.owners:
            scored = scorer.assess(history, list(history.owners))
            self._accounts |= {assessment.subject: assessment for assessment in scored}

    def note_contracts(self, decision: Decision, time: int | None) -> None:
        for intent in decision.intents:
            if intent.act is Act.DEPLOY:
                self._codes[intent.party] = Code(self.deployed(intent.code), time)

    def account(self, address: str) -> Assessment | None:
        return self._accounts.get(address)

    def code(self, address: str) -> Code | None:
        return self._codes.get(address)

    def deployed(self, creation_code: bytes) -> Assessment:
        if creation_code not in self._deployments:
            self._deployments[creation_code] = self._contracts.assess(
                creation_code, form="creation"
            )
        return self._deployments[creation_code]


def screen_all(
    items: Iterable[Block | Loose], facts: FileFacts, lists: AddressLists, policy: Policy, now: int
) -> Iterator[Decision]:
    """Judge each transaction in the light of those before it."""

    def alone(tx: Transaction, outcome: Outcome | None, time: int | None, order: int) -> Decision:
        moment = Moment(time or now + order)  # Undated ones count as sent in the file's order.
        decision = screen_transaction(tx, moment, facts, lists, policy, outcome)
        if outcome is not None or not decision.action.stops:
            failed = outcome is not None and outcome.failed
            facts.memory.learn(lessons_from(decision, moment, failed=failed))
        facts.note_contracts(decision, time)
        return decision

    for order, item in enumerate(items):
        if isinstance(item, Block):
            moment = Moment(item.time, item.base_fee, item.usual_gas_price)
            for decision, _ in screen_block(item, moment, facts, lists, policy):
                facts.note_contracts(decision, item.time)
                yield decision
        else:
            yield alone(*item, order)
