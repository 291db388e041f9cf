"""Gathering the evidence on an address from an explorer and a node, and judging it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.approvals import open_approvals
from chainsieve.addresses.histories import assess_histories, exposure_in, joined
from chainsieve.addresses.verdict import Evidence, assess_address
from chainsieve.contracts.analysis.proxies import ChainReader, delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.progress import log
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_requests import ExplorerRefusal
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import History, Kind
from chainsieve.tracing.sources import RemoteSource
from chainsieve.tracing.surroundings import with_counterparties

_FAILURES_BEFORE_GIVING_UP = 3

Fetch = Callable[[str], History]


class Checked(NamedTuple):
    assessment: Assessment
    history: History | None
    missing: list[str]
    """What could not be fetched."""


@dataclass
class HistoryLookup:
    """Judges addresses of any chain by their histories and those of their counterparties."""

    fetch: Fetch
    fetch_counterparty: Fetch
    counterparties: int
    scorer: AccountScorer
    lists: AddressLists
    _failures: list[ServiceError] = field(default_factory=list)

    def check(self, address: str) -> Checked:
        evidence, history = self.gather(address)
        return Checked(assess_address(address, evidence, self.lists), history, [*evidence.missing])

    def gather(self, address: str) -> tuple[Evidence, History | None]:
        """A server that has failed several times in a row is asked no more."""
        if len(self._failures) < _FAILURES_BEFORE_GIVING_UP:
            try:
                history = self.fetch(address)
            except ExplorerRefusal:
                raise
            except ServiceError as error:
                log.warning("%s: %s", address, error)
                self._failures.append(error)
            else:
                self._failures.clear()
                return self._evidence(address, history), history
        return Evidence(missing={"history": str(self._failures[-1])}), None

    def _evidence(self, address: str, history: History) -> Evidence:
        transfers, missing = self._widened(address, history)
        exposure = exposure_in(replace(history, transfers=transfers), [address], self.lists)
        (assessment,) = assess_histories(history, [address], self.scorer, self.lists, exposure)
        return Evidence(joined(assessment, [*map(_caveat, history.notes)]), missing=missing)

    def _widened(self, address: str, history: History) -> tuple[pl.DataFrame, dict[str, str]]:
        """The transfers with those of its main counterparties, and what of that failed."""
        missing: dict[str, str] = {}

        def fetch(counterparty: str) -> History:
            try:
                return self.fetch_counterparty(counterparty)
            except ServiceError as error:
                missing["history of a counterparty"] = str(error)
                raise

        source, transfers = RemoteSource(history.network, fetch, fetch), history.transfers
        try:
            if self.counterparties and not self.lists.finding(address):
                transfers = with_counterparties(
                    history, [address], source, self.lists, self.counterparties
                )
        except ExplorerRefusal:
            raise
        except ServiceError as error:
            log.warning("%s: %s", address, error)
        return transfers, missing


@dataclass(frozen=True)
class EvmLookup:
    """Adds what an EVM chain's state says: the address's code, and its open approvals."""

    histories: HistoryLookup
    explorer: Explorer
    node: Node | None
    contracts: ContractScorer
    approvals: bool | None
    """Whether to list them. `None`: only where the wallet may have given some."""

    def check(self, address: str) -> Checked:
        lists, network = self.histories.lists, self.explorer.network
        evidence, history = self.histories.gather(address)
        # An explorer that has just failed is not asked for code as well.
        if chain := self.node or (self.explorer if history else None):
            of_code = code_evidence(address, chain, self.contracts)
            missing = {**evidence.missing, **of_code.missing}
            evidence = replace(of_code, history=evidence.history, missing=missing)
        assessment, unavailable = assess_address(address, evidence, lists), [*evidence.missing]
        if chain and self._wants_approvals(address, history, evidence):
            try:
                found = open_approvals(address, chain, network, lists).findings(network)
            except ServiceError as error:
                found = [_caveat(f"its open approvals could not be listed: {error}")]
                unavailable.append("approvals")
            assessment = replace(assessment, findings=(*assessment.findings, *found))
        return Checked(assessment, history, unavailable)

    def _wants_approvals(self, address: str, history: History | None, evidence: Evidence) -> bool:
        if self.approvals is not None:
            return self.approvals
        if self.node or history is None:
            return evidence.code is None
        is_call = (pl.col("from") == address) & pl.col("call").fill_null(False)
        used = history.transfers.filter(is_call | (pl.col("kind") == Kind.TOKEN.value))
        return evidence.code is None and not used.is_empty()


def code_evidence(address: str, chain: ChainReader, contracts: ContractScorer) -> Evidence:
    """The verdict on an address's code, or on the code that it delegates to."""
    delegate = None
    try:
        code = chain.get_code(address)
        delegate = delegate_of(code)
        of_code = contracts.assess_address(address, chain, code=code) if code else None
    except ServiceError as error:
        return Evidence(delegate=delegate, missing={"code": str(error)})
    return (
        Evidence(delegate=delegate, delegate_code=of_code) if delegate else Evidence(code=of_code)
    )


def _caveat(sentence: str) -> Finding:
    return Finding("caveat", Verdict.LOW, sentence, remedy="Another server may have the rest.")
