"""The state that the guard, the watcher and the console share."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple, Self

import msgspec

from chainsieve.accounts.features import MIN_EVENTS
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import Transaction
from chainsieve.chain_settings import find_network
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Finding
from chainsieve.kernels import always_compile
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.screening.facts import Facts
from chainsieve.screening.memory import Memory
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Moment
from chainsieve.screening.scorers import models_by_subject
from chainsieve.screening.screener import Decision, Screener, Setting
from chainsieve.service.facts.account_scores import AccountScores
from chainsieve.service.facts.lookups import Lookups
from chainsieve.service.options import Options
from chainsieve.service.review.holds import Review
from chainsieve.service.store.audit import AuditLog, save_policy
from chainsieve.service.store.blocks import POSITION, market_before
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import WATCHED_KINDS
from chainsieve.service.tasks import Tasks
from chainsieve.sources.explorer import Explorer, ExplorerSettings
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import MAINNET, History, Kind, Transfer, transfers_frame

_REMEMBERED_SENDERS = 50_000


class Progress(NamedTuple):
    """How far the watcher is."""

    block: int | None
    head: int | None
    """The node's latest block. `None` while the node does not answer."""

    @property
    def behind(self) -> int | None:
        return None if self.block is None or self.head is None else max(self.head - self.block, 0)


class Service:
    """Opens the store, node, explorer, models, lists and policy. Its methods block.

    `lists`, `policy` and the scorers are replaced whole, never changed, so a request that has
    begun is not disturbed by a swap.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.started = time.time()
        with ExitStack() as opened:
            self.policy = self._read_policy()
            self.lists = AddressLists.load()
            models = models_by_subject(options.models)
            self.node = None
            if options.node:
                self.node = opened.enter_context(Node(options.node, timeout=options.node_seconds))
            self.store = opened.enter_context(Store(options.store))
            save_policy(self.store, self.policy)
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
            )
            opened.callback(self.lookups.close)
            self._opened = opened.pop_all()
        self.review = Review(self.store, self.node)
        self.audit = AuditLog(self.store)
        self.screener = Screener(self.lookups.for_requests, Memory(_REMEMBERED_SENDERS))
        """Its memory is of what the guard has just sent on, which no block has shown yet."""
        self.head: int | None = None
        self._market = market_before(self.store)
        self.tasks = Tasks()
        self.every(0.2, "audit log", self.audit.flush)
        self.every(1, "lists", self.refresh_lists)
        self.every(1, "policy", self._refresh_policy)
        self.every(options.poll_seconds, "gas prices", self._refresh_market)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def on_close(self, work: Callable[[], object]) -> None:
        """Have something done once the tasks have stopped, while the store is still open."""
        self._opened.callback(work)

    def close(self) -> None:
        self.tasks.stop()
        try:
            self.audit.flush()
        except ServiceError as error:
            log.error("%d audit entries were lost: %s", len(self.audit), error)
        self._opened.close()

    def every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        """Run blocking work in a thread of its own while the service is up."""
        self.tasks.add(name, seconds, work)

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
        ether = str(10**18)
        rows = [
            Transfer(f"{n}", n, Kind.NORMAL, f"{n}", ZERO_ADDRESS, ether) for n in range(MIN_EVENTS)
        ]
        self.account_scorer.assess(History(transfers_frame(rows), WATCHED_KINDS), [ZERO_ADDRESS])

    def reports(self, finding: Finding) -> bool:
        """Whether the finding's rule is switched on, and its address is not allow-listed."""
        allowed = self.lists.is_allowed(finding.evidence["address"])
        return self.policy.enables(finding.id) and not allowed

    def refresh_lists(self) -> None:
        self.lists = self.lists.refreshed()

    def progress(self) -> Progress:
        return Progress(self.store.get(POSITION), self.head)

    def now(self) -> Moment:
        return Moment(int(time.time()), *self._market[1:])

    def facts(self, _: None, deadline: float) -> Facts:
        return Facts()

    def setting(self, moment: Moment | None = None) -> Setting:
        lists = self.lists.on_chain(self.network)
        return Setting(self.network, lists, self.policy, moment or self.now())

    def screen(self, request: Request | Transaction, deadline: float | None = None) -> Decision:
        """Judge a request with all look-ups. Sends and records nothing."""
        request = request if isinstance(request, Request) else Request.of(request)
        return self.screener.screen(request, self.setting(), deadline=deadline)

    def _read_policy(self) -> Policy:
        policy = Policy.load(self.options.policy) if self.options.policy else Policy()
        return (
            msgspec.structs.replace(policy, watch_only=True) if self.options.watch_only else policy
        )

    def _refresh_policy(self) -> None:
        if self.options.policy is None:
            return
        policy = self._read_policy()
        # An editor empties the file for a moment as it saves. That must not mean "the defaults".
        if policy.id != self.policy.id and time.time() - self.options.policy.stat().st_mtime > 0.5:
            save_policy(self.store, policy)
            self.policy = policy
            log.info("Now using policy %s", policy.id)

    def _refresh_market(self) -> None:
        self._market = market_before(self.store)

    def _settle_chain_id(self) -> int:
        """One store serves one chain. Once that is known, the node may start later."""
        stored: int | None = self.store.get("chain_id")
        chain_id = self.options.chain_id
        try:
            chain_id = self.node.chain_id() if self.node else chain_id
        except ServiceError as error:
            if stored is None:
                raise
            log.warning("%s", error)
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
