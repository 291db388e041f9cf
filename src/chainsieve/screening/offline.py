"""Screening what is in files, with no store, and with a node only if one is given."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import assess_histories
from chainsieve.chain.blocks import Block
from chainsieve.chain.effects import Effects
from chainsieve.chain.networks import Network
from chainsieve.chain.requests import Request
from chainsieve.chain_settings import find_network
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.provenance import Provenance
from chainsieve.screening.activity import activity_in
from chainsieve.screening.case import Moment
from chainsieve.screening.codes import NewCode
from chainsieve.screening.decision import Decision
from chainsieve.screening.earlier_payees import EarlierPayments
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.gathering import FactSource, Gatherer
from chainsieve.screening.memory import Memory
from chainsieve.screening.node_facts import NodeFacts
from chainsieve.screening.policy import Policy
from chainsieve.screening.rows import decision_rows
from chainsieve.screening.scorers import models_by_subject
from chainsieve.screening.screener import Screener, Setting, require_chain
from chainsieve.sources.exports import read_history
from chainsieve.sources.node import Node
from chainsieve.sources.simulation.simulator import NO_SIMULATION
from chainsieve.sources.transaction_files import Loose, read_transactions
from chainsieve.sources.transfers import History
from chainsieve.tables import files

Item = Block | Loose | Request
Files = files.Source | Iterable[files.Source]

_PATIENCE_SECONDS = 30  # No wallet is waiting for the answer.


class Screening(NamedTuple):
    rows: pl.DataFrame
    provenance: Provenance


def screen_files(
    sources: Files,
    policy: Policy | str | os.PathLike[str] | None,
    history: Files | None,
    models: Iterable[Model | str | os.PathLike[str]],
    lists: bool,
    node_url: str | None,
    chain: str | int | None,
    *,
    detailed: bool = False,
) -> Screening:
    """Judge each request in the light of those before it. `detailed` rows are for JSON."""
    if not isinstance(policy, Policy):
        policy = Policy() if policy is None else Policy.load(policy)
    chosen, items = models_by_subject(models), read_transactions(sources)
    contracts = ContractScorer(chosen.get("contracts"))
    in_force = AddressLists.load() if lists else AddressLists()
    with ExitStack() as stack:
        node = stack.enter_context(Node(node_url)) if node_url else None
        network = _network(items, node, chain)
        in_force, memory = in_force.on_chain(network.id), Memory()
        used = [contracts.model]
        if history is not None:
            accounts = AccountScorer(chosen.get("accounts"))
            used.append(accounts.model)
            _study(read_history(history, chain=chain), accounts, in_force, memory)
        facts: list[FactSource] = [NewCode(lambda: contracts)]
        if node is not None:
            node_facts = NodeFacts(node, network, lambda: contracts)
            facts += node_facts, EarlierPayments(node, network)
            if node_facts.simulation_method() is None:
                log.warning("Note: going without %s.", NO_SIMULATION)
        screener = Screener(Gatherer(facts, absent=() if node else ("a node",)), memory)
        setting = Setting(network, in_force, policy, Moment(int(time.time())))
        decisions = (
            decision
            for order, item in enumerate(items)
            for decision in _screen(item, screener, setting, order, is_bound=bool(node or chain))
        )
        rows = decision_rows(decisions, detailed=detailed)
        absent = [*(() if node else ["a node"]), *(a for source in facts for a in source.absent)]
        return Screening(rows, Provenance.of(used, in_force, absent, network.name))


def _network(items: Sequence[Item], node: Node | None, chain: str | int | None) -> Network:
    """The node's chain, the one that was named, or the first that the files name."""
    named = None if chain is None else find_network(chain)
    if node is None:
        return named or find_network(next(filter(None, map(_chain_id, items)), None))
    served = find_network(node.chain_id())
    if named is not None and named.id != served.id:
        raise InputError(f"the node is on chain {served.id}, not {named.id}")
    return served


def _chain_id(item: Item) -> int | None:
    if isinstance(item, Block):
        return next(filter(None, (tx.chain_id for tx in item.transactions)), None)
    return item.chain_id if isinstance(item, Request) else item.transaction.chain_id


def _study(history: History, scorer: AccountScorer, lists: AddressLists, memory: Memory) -> None:
    """Learn everyone's payees, and judge the accounts whose own histories these are."""
    memory.learn(activity_in(history.transfers))
    if history.owners:
        for assessment in assess_histories(history, history.owners, scorer, lists):
            memory.remember(Question(Topic.ACCOUNT, assessment.subject), assessment)


def _screen(
    item: Item, screener: Screener, setting: Setting, order: int, *, is_bound: bool
) -> Iterator[Decision]:
    if not is_bound and (chain_id := _chain_id(item)) not in (None, 0, setting.network.id):
        setting = setting._replace(network=find_network(chain_id))
    if isinstance(item, Block):
        moment = Moment(item.time, item.base_fee, item.usual_gas_price)
        for tx in item.transactions:
            screener.memory.note_wallet(tx.sender)
        yield from (one for one, _ in screener.screen_block(item, setting._replace(moment=moment)))
        return
    request, mined, when = (item, None, None) if isinstance(item, Request) else _loose(item)
    require_chain(request, setting.network)
    # Undated ones count as sent in the file's order.
    setting = setting._replace(moment=Moment(when or setting.moment.time + order))
    deadline = time.monotonic() + max(setting.policy.lookup_seconds, _PATIENCE_SECONDS)
    decision = screener.screen(request, setting, mined=mined, deadline=deadline)
    if mined is not None or not decision.action.stops:
        screener.learn(decision)
    else:
        screener.note_contracts(decision, is_pending=False)
    if request.transaction is not None and request.hash is not None:
        screener.memory.note_wallet(request.signer)
    yield decision


def _loose(item: Loose) -> tuple[Request, Effects | None, int | None]:
    return Request.of(item.transaction), item.outcome, item.time
