"""Gathering the evidence on an address from an explorer and a node, and judging it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.approvals import open_approvals
from chainsieve.addresses.histories import assess_histories, joined
from chainsieve.addresses.verdict import Evidence, assess_address
from chainsieve.chain.networks import Network
from chainsieve.contracts.analysis.proxies import ChainReader, delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.progress import log
from chainsieve.sources.explorer import Explorer, ExplorerRefusal
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import History, Kind

_FAILURES_BEFORE_GIVING_UP = 3


class Checked(NamedTuple):
    assessment: Assessment
    history: History | None
    missing: list[str]
    """What could not be fetched."""


class Histories:
    """A server of histories, which is asked no more once it has failed several times in a row."""

    def __init__(self, fetch: Callable[[str], History]) -> None:
        self._fetch = fetch
        self._failures: list[ServiceError] = []

    def of(self, address: str) -> History | ServiceError:
        if len(self._failures) < _FAILURES_BEFORE_GIVING_UP:
            try:
                history = self._fetch(address)
            except ExplorerRefusal:
                raise
            except ServiceError as error:
                log.warning("%s: %s", address, error)
                self._failures.append(error)
            else:
                self._failures.clear()
                return history
        return self._failures[-1]


@dataclass
class Lookup:
    """Checks addresses of one EVM chain."""

    network: Network
    explorer: Explorer
    node: Node | None
    accounts: AccountScorer
    contracts: ContractScorer
    lists: AddressLists
    approvals: bool | None
    """Whether to list open approvals. `None`: only where the wallet may have given some."""
    _histories: Histories = field(init=False)

    def __post_init__(self) -> None:
        self._histories = Histories(self.explorer.history)

    def check(self, address: str) -> Checked:
        fetched = self._histories.of(address)
        history = fetched if isinstance(fetched, History) else None
        # An explorer that has just failed is not asked for code as well.
        chain = self.node or (self.explorer if history else None)
        evidence = code_evidence(address, chain, self.contracts) if chain else Evidence()
        if history is None:
            evidence = replace(evidence, missing={"history": str(fetched), **evidence.missing})
        else:
            evidence = replace(evidence, history=self._of_history(address, history))
        assessment, missing = assess_address(address, evidence, self.lists), [*evidence.missing]
        if chain and self._wants_approvals(address, history, evidence):
            try:
                found = open_approvals(address, chain, self.network, self.lists).findings(
                    self.network
                )
            except ServiceError as error:
                found = [_caveat(f"its open approvals could not be listed: {error}")]
                missing.append("approvals")
            assessment = replace(assessment, findings=(*assessment.findings, *found))
        return Checked(assessment, history, missing)

    def _of_history(self, address: str, history: History) -> Assessment:
        (assessment,) = assess_histories(history, [address], self.accounts, self.lists)
        return joined(assessment, [_caveat(note) for note in history.notes])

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
        if delegate is None:
            return Evidence(code=of_code)
        return Evidence(delegate=delegate, delegate_code=of_code)
    except ServiceError as error:
        return Evidence(delegate=delegate, missing={"code": str(error)})


def _caveat(sentence: str) -> Finding:
    return Finding("caveat", Verdict.LOW, sentence)
