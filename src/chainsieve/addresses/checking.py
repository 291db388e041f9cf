"""The work of `check`: a batch of addresses, each looked up where its chain is served."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.lookup import EvmLookup, HistoryLookup
from chainsieve.addresses.rows import address_rows
from chainsieve.chain.networks import Network
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.notation import is_bitcoin
from chainsieve.errors import InputError
from chainsieve.findings import Assessment
from chainsieve.models.files import load_model
from chainsieve.progress import progress
from chainsieve.provenance import Provenance
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_settings import MAX_ROWS, ExplorerSettings
from chainsieve.sources.merging import merge_transfers
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import History, Kind, transfers_frame
from chainsieve.tracing.bitcoin import BITCOIN
from chainsieve.tracing.esplora import Esplora
from chainsieve.tracing.sources import EXPLORER_ROWS

COUNTERPARTIES = 8


@dataclass(frozen=True, slots=True)
class Servers:
    """Where to look, as the options of `check` say."""

    explorer: str | None = None
    explorer_url: str | None = None
    rate: float | None = None
    node: str | None = None
    cache: bool = True
    max_rows: int = MAX_ROWS
    esplora_url: str | None = None
    counterparties: int = COUNTERPARTIES
    """How many of an address's are read too, for its indirect exposure."""


@dataclass(frozen=True, slots=True)
class Batch:
    assessments: list[Assessment]
    histories: list[History]
    """Empty unless they were to be kept."""
    lists: AddressLists
    network: Network
    provenance: Provenance

    def rows(self, *, detailed: bool = False) -> pl.DataFrame:
        return address_rows(self.assessments, self.lists.on_chain(self.network), detailed=detailed)

    def pooled_history(self) -> History:
        """The look-ups as one history, for a report."""
        histories = self.histories
        lacking = {
            kind: frozenset(
                o for each in histories if kind not in each.supplied for o in each.owners
            )
            for kind in Kind
        }
        transfers = merge_transfers([transfers_frame([]), *(each.transfers for each in histories)])
        return History(transfers, frozenset(Kind), (), (), lacking, network=self.network)


def check_batch(
    addresses: Sequence[str],
    network: Network,
    servers: Servers,
    lists: AddressLists,
    *,
    model: str | os.PathLike[str] | None = None,
    approvals: bool | None = None,
    keep_histories: bool = False,
) -> Batch:
    """What could not be fetched is `unknown`. A bad key or plan raises `ServiceError`."""
    accounts, contracts = AccountScorer(load_model(model) if model else None), ContractScorer()
    if approvals is None and not servers.node and len(addresses) > 1:
        approvals = False  # They would take most of an explorer's requests.
    assessments, histories, missing = [], [], Counter[str]()
    with ExitStack() as stack:
        # A server is set up only once an address needs it.
        @cache
        def lookup(bitcoin: bool) -> HistoryLookup | EvmLookup:
            if bitcoin:
                return _on_bitcoin(stack, servers, accounts, lists)
            explorer, node = _connect(stack, network, servers)
            of_history = _on_explorer(stack, explorer, servers, accounts, lists)
            return EvmLookup(of_history, explorer, node, contracts, approvals)

        advance = stack.enter_context(progress("Looking addresses up", len(addresses)))
        for address in addresses:
            checked = lookup(is_bitcoin(address)).check(address)
            assessments.append(checked.assessment)
            missing.update(checked.missing)
            if keep_histories and checked.history and checked.history.network != BITCOIN:
                histories.append(checked.history)
            advance(1)
    unavailable = [
        f"the {what} of {count:,} of {len(addresses):,} addresses"
        for what, count in missing.items()
    ]
    chains = {BITCOIN.name if is_bitcoin(address) else network.name for address in addresses}
    models = [] if chains == {BITCOIN.name} else [accounts.model, contracts.model]
    provenance = Provenance.of(models, lists, unavailable, " and ".join(sorted(chains)))
    return Batch(assessments, histories, lists, network, provenance)


def _on_bitcoin(
    stack: ExitStack, servers: Servers, scorer: AccountScorer, lists: AddressLists
) -> HistoryLookup:
    esplora = stack.enter_context(Esplora(servers.esplora_url))

    def fetch(address: str) -> History:
        return esplora.history([address])

    return HistoryLookup(fetch, fetch, servers.counterparties, scorer, lists)


def _on_explorer(
    stack: ExitStack,
    explorer: Explorer,
    servers: Servers,
    scorer: AccountScorer,
    lists: AddressLists,
) -> HistoryLookup:
    # A counterparty may be an unnamed exchange, and a few pages tell that.
    rows = min(servers.max_rows, EXPLORER_ROWS)
    brief = stack.enter_context(Explorer(explorer.settings, cache=servers.cache, max_rows=rows))
    return HistoryLookup(explorer.history, brief.history, servers.counterparties, scorer, lists)


def _connect(stack: ExitStack, network: Network, servers: Servers) -> tuple[Explorer, Node | None]:
    settings = ExplorerSettings.choose(
        servers.explorer, servers.explorer_url, network, servers.rate
    )
    explorer = stack.enter_context(
        Explorer(settings, cache=servers.cache, max_rows=servers.max_rows)
    )
    node = stack.enter_context(Node(servers.node)) if servers.node else None
    if node and (other := node.chain_id()) != network.id:
        raise InputError(f"the node is on chain {other}, not {network.id}: give --chain")
    return explorer, node
