"""The state that the guard, the watcher and the console share."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple, Self

from chainsieve.accounts.features import MIN_EVENTS
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import exposure_in
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import Transaction
from chainsieve.chain_settings import find_network
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Finding
from chainsieve.kernels import always_compile
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.screening.case import Moment
from chainsieve.screening.decision import Decision
from chainsieve.screening.policy import Policy
from chainsieve.screening.scorers import models_by_subject
from chainsieve.screening.screener import Setting
from chainsieve.service.facts.account_scores import AccountScores
from chainsieve.service.facts.lookups import Lookups
from chainsieve.service.options import Options
from chainsieve.service.policy_file import changed_policy, read_policy
from chainsieve.service.review.addresses import ReviewersLists, set_label
from chainsieve.service.review.decisions import Decisions
from chainsieve.service.review.holds import Review
from chainsieve.service.review.outlet import Outlet
from chainsieve.service.screener import LiveScreener
from chainsieve.service.store.audit import AuditLog, save_policy
from chainsieve.service.store.blocks import POSITION, market_before
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import WATCHED_KINDS
from chainsieve.service.store.records import Label, LabelName
from chainsieve.service.tasks import Tasks
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import MAINNET, History, Kind, Transfer, transfers_frame

_SECONDS_WITHOUT_HEAD = 60


class Progress(NamedTuple):
    """How far the watcher is."""

    block: int | None
    head: int | None
    """The node's latest block. `None` while the node does not answer."""

    @property
    def behind(self) -> int | None:
        return None if self.block is None or self.head is None else max(self.head - self.block, 0)


class Service:
    """Opens the store, node, explorer, models, lists and policy, and joins the parts that use them.

    Its methods block.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.started = time.time()
        with ExitStack() as opened:
            policy, lists = read_policy(options), AddressLists.load()
            models = models_by_subject(options.models)
            self.node, self.bundler = (
                opened.enter_context(Node(url, timeout=options.node_seconds)) if url else None
                for url in (options.node, options.bundler)
            )
            self.store = opened.enter_context(Store(options.store))
            save_policy(self.store, policy)
            self.chain_id = self._settle_chain_id()
            self.explorer = None
            if settings := self._explorer_settings():
                self.explorer = opened.enter_context(Explorer(settings, cache=False))
            self.accounts = AccountScores(
                self.store,
                self.node,
                self.explorer,
                AccountScorer(models.get("accounts")),
                self.reports,
                lambda: self.lists,
            )
            opened.callback(self.accounts.close)
            self.network = find_network(self.chain_id)
            self.lookups = Lookups(
                self.network,
                self.store,
                self.node,
                self.explorer,
                self.accounts,
                ContractScorer(models.get("contracts")),
                self._stalled,
            )
            opened.callback(self.lookups.close)
            self._opened = opened.pop_all()
        self.screener = LiveScreener(
            self.lookups.for_requests, self.network, lists, policy, lambda: self.model_ids
        )
        self.outlet = Outlet(self.node, self.bundler) if self.node else None
        self.review = Review(self.store, self.outlet, self.screener, options.node_seconds)
        self.reviewers_lists = ReviewersLists(self.store, self.screener.refresh_lists)
        self.decisions = Decisions(self.store, self.review, self.reviewers_lists)
        self.audit = AuditLog(self.store)
        self.head: int | None = None
        self._refresh_gas_prices()
        self.tasks = Tasks()
        self.every(0.2, "audit log", self.audit.flush)
        self.every(1, "lists", self.refresh_lists)
        self.every(1, "policy", self._refresh_policy)
        self.every(options.poll_seconds, "gas prices", self._refresh_gas_prices)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def on_close(self, work: Callable[[], object]) -> None:
        """Have something done once the tasks have stopped, while the store is still open."""
        self._opened.callback(work)

    def interrupt(self) -> None:
        """End the calls that wait for the node. No further ones can be made."""
        for node in filter(None, (self.node, self.bundler)):
            node.close()

    def close(self) -> None:
        self.tasks.stop(self.interrupt)
        try:
            self.audit.flush()
        except ServiceError as error:
            log.error("%d audit entries were lost: %s", len(self.audit), error)
        self._opened.close()

    def every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        """Run blocking work in a thread of its own while the service is up."""
        self.tasks.add(name, seconds, work)

    @property
    def lists(self) -> AddressLists:
        return self.screener.lists

    @property
    def policy(self) -> Policy:
        return self.screener.policy

    @property
    def account_scorer(self) -> AccountScorer:
        return self.accounts.scorer

    @property
    def contract_scorer(self) -> ContractScorer:
        return self.lookups.scorer

    @property
    def model_ids(self) -> tuple[str, str]:
        return self.account_scorer.model.id, self.contract_scorer.model.id

    def use_model(self, model: Model) -> None:
        """Swap the account or the contract model. Stored scores are renewed as they are needed."""
        if model.subject == "accounts":
            self.accounts.scorer = AccountScorer(model)
        else:
            self.lookups.scorer = ContractScorer(model)

    def warm_up(self) -> None:
        """Load the compiled kernels now, and not during somebody's transaction."""
        always_compile()
        self.contract_scorer.warm_up()
        *payers, payee = (f"0x{number:f>40x}" for number in range(1, MIN_EVENTS + 2))
        steps = [*((payer, payee) for payer in payers), (payee, payers[-1])]
        rows = [
            Transfer(f"{n}", n, Kind.NORMAL, *step, str(10**21)) for n, step in enumerate(steps)
        ]
        history = History(transfers_frame(rows), WATCHED_KINDS)
        self.account_scorer.assess(history, [payee])
        exposure_in(history, [payee], AddressLists([AddressList.of("some", "block", payers[:1])]))

    def reports(self, finding: Finding) -> bool:
        """Whether the finding's rule is switched on, and its address is not allow-listed."""
        allowed = self.lists.is_allowed(finding.evidence["address"])
        return self.policy.enables(finding.id) and not allowed

    def refresh_lists(self) -> None:
        self.screener.refresh_lists()

    def progress(self) -> Progress:
        return Progress(self.store.get(POSITION), self.head)

    def setting(self, moment: Moment | None = None) -> Setting:
        return self.screener.setting(moment)

    def screen(self, request: Request | Transaction, deadline: float | None = None) -> Decision:
        """Judge a request with all look-ups. Sends and records nothing."""
        request = request if isinstance(request, Request) else Request.of(request)
        return self.screener.screen(request, deadline)

    def label(self, address: str, label: LabelName, reviewer: str, note: str) -> Label:
        """Store a reviewer's label, and have the history fetched that training will need."""
        stored = set_label(self.store, address, label, reviewer, note)
        if self.accounts.wants_fetch(self.accounts.find(address)):
            self.accounts.fetch(address)
        return stored

    def _stalled(self) -> str | None:
        """One poll that the node misses is no stall."""
        seconds = self.tasks.seconds_failing("watcher") if self.options.watch else 0
        is_stalled = seconds > (_SECONDS_WITHOUT_HEAD if self.head is None else 0)
        return "the watcher has stalled" if is_stalled else None

    def _refresh_policy(self) -> None:
        if policy := changed_policy(self.options, self.policy):
            save_policy(self.store, policy)
            self.screener.policy = policy
            log.info("Now using policy %s", policy.id)

    def _refresh_gas_prices(self) -> None:
        self.screener.gas_prices = market_before(self.store)[1:]

    def _settle_chain_id(self) -> int:
        """One store serves one chain. Once that is known, the node may start later."""
        stored: int | None = self.store.get("chain_id")
        chain_id = asked = self.options.chain_id
        try:
            chain_id = self.node.chain_id() if self.node else chain_id
        except ServiceError as error:
            if stored is None:
                raise
            log.warning("%s", error)
        if asked not in (None, chain_id):
            raise InputError(f"the node is on chain {chain_id}, but --chain says {asked}")
        if stored is None and chain_id is not None:
            with self.store.writing() as connection:
                self.store.put(connection, "chain_id", chain_id)
        elif chain_id not in (None, stored):
            raise InputError(
                f"the store holds chain {stored}, not {chain_id}: give another --store"
            )
        return chain_id or stored or MAINNET

    def _explorer_settings(self) -> ExplorerSettings | None:
        """An explorer learns whom the users pay, so only one that was asked for by name is used."""
        options = self.options
        if not (
            options.explorer or options.explorer_url or os.environ.get("CHAINSIEVE_EXPLORER_URL")
        ):
            return None
        return ExplorerSettings.choose(
            options.explorer, options.explorer_url, self.chain_id, options.explorer_rate
        )
