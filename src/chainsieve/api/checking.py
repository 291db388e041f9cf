"""Looking addresses up on an explorer, and judging their history and code."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.chain.addresses import parse_address
from chainsieve.contracts.analysis.proxies import ChainReader, delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import BLOCKED, AddressLists
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.models.files import load_model
from chainsieve.progress import log, progress
from chainsieve.reports.rows import assessment_rows
from chainsieve.sources.explorer import MAX_ROWS, Explorer, ExplorerRefusal, ExplorerSettings
from chainsieve.sources.exports import merge_transfers
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import MAINNET, History, Kind

_FAILURES_BEFORE_GIVING_UP = 3

Checked = tuple[Assessment, History | None]


def check(
    addresses: str | Iterable[str],
    *,
    explorer: str | None = None,
    explorer_url: str | None = None,
    chain_id: int = MAINNET,
    rate: float | None = None,
    node: str | None = None,
    model: str | os.PathLike[str] | None = None,
    lists: bool = True,
    cache: bool = True,
    max_rows: int = MAX_ROWS,
) -> pl.DataFrame:
    """Fetch each address's history and code, and give `address`, `verdict`, `score`, `reasons`.

    An address that could not be fetched is `unknown`. A bad key or plan raises `ServiceError`.
    """
    settings = ExplorerSettings.choose(explorer, explorer_url, chain_id, rate)
    with Explorer(settings, cache=cache, max_rows=max_rows) as client:
        checked = check_each(addresses, client, node=node, model=model, lists=lists)
        return assessment_rows([assessment for assessment, _ in checked], "address")


def check_each(
    addresses: str | Iterable[str],
    explorer: Explorer,
    *,
    node: str | None = None,
    model: str | os.PathLike[str] | None = None,
    lists: bool = True,
) -> Iterator[Checked]:
    """Each address's assessment, with the history behind it if one was had."""
    given = [addresses] if isinstance(addresses, str) else addresses
    wanted = list(dict.fromkeys(map(parse_address, given)))
    chain_id = explorer.settings.chain_id
    with ExitStack() as stack:
        reader = stack.enter_context(Node(node)) if node else None
        if reader and (other := reader.chain_id()) != chain_id:
            raise InputError(f"the node is on chain {other}, not {chain_id}: give --chain-id")
        judge = Judge(
            AccountScorer(load_model(model) if model else None),
            ContractScorer(),
            AddressLists.load() if lists else AddressLists(),
            chain_id,
        )
        advance = stack.enter_context(progress(f"Asking {explorer.settings.host}", len(wanted)))
        failures: list[ServiceError] = []
        for address in wanted:
            history = None
            if len(failures) < _FAILURES_BEFORE_GIVING_UP:
                try:
                    history = explorer.history(address)
                    failures.clear()
                except ExplorerRefusal:
                    raise
                except ServiceError as error:
                    log.warning("%s: %s", address, error)
                    failures.append(error)
            if history is None:
                yield judge.lists.apply_to(not_fetched(address, "history", failures[-1])), None
            else:
                yield judge.address(address, history, reader or explorer), history
            advance(1)


def not_fetched(address: str, what: str, why: object) -> Assessment:
    finding = Finding("not-fetched", Verdict.UNKNOWN, f"the {what} could not be fetched: {why}")
    return Assessment(address, Verdict.UNKNOWN, None, (finding,))


class Judge:
    """One verdict on an address, from its history, its code and the lists."""

    def __init__(
        self, accounts: AccountScorer, contracts: ContractScorer, lists: AddressLists, chain_id: int
    ) -> None:
        self.accounts, self.contracts, self.lists = accounts, contracts, lists
        self._chain_id = chain_id

    def address(self, address: str, history: History, chain: ChainReader | None) -> Assessment:
        (judged,) = self.accounts.assess(history, [address])
        if chain and (of_code := self._code(address, history, chain)):
            judged = with_code(judged, of_code)
        notes = [note for note in history.notes if note not in judged.reasons]
        if self._chain_id != MAINNET:
            notes.append(f"the model was trained on mainnet, not on chain {self._chain_id}")
        caveats = tuple(Finding("caveat", Verdict.UNKNOWN, note) for note in notes)
        return self.lists.apply_to(replace(judged, findings=judged.findings + caveats))

    def _code(self, address: str, history: History, chain: ChainReader) -> Assessment | None:
        try:
            code = chain.get_code(address)
        except ServiceError as error:
            signed = history.transfers.filter(pl.col("from") == address, kind=Kind.NORMAL.value)
            # An address that has signed a transaction is no contract, so little was missed.
            return not_fetched(address, "code", error) if signed.is_empty() else None
        if (delegate := delegate_of(code)) is None:
            return self.contracts.assess_address(address, chain, code=code) if code else None
        hit = self.lists.finding(delegate)
        if hit is None or hit.id != BLOCKED:
            return None
        sentence = f"has handed control (EIP-7702) to {delegate}, which is {hit.sentence}"
        finding = replace(hit, id="listed-delegate", sentence=sentence)
        return Assessment(address, Verdict.HIGH, None, (finding,))


def with_code(of_history: Assessment, of_code: Assessment) -> Assessment:
    """The more concerning verdict with its score, and the findings of both."""
    if of_history.verdict is Verdict.HIGH and of_code.score is not None:
        # As in the guard: a busy contract takes money from strangers just as a phisher does.
        of_history = replace(of_history, verdict=Verdict.ELEVATED)
    first, second = sorted((of_code, of_history), key=lambda each: -each.verdict.rank)
    return replace(first, subject=of_history.subject, findings=first.findings + second.findings)


def pooled(histories: Sequence[History]) -> History:
    """Several look-ups as one history, for a report."""
    lacking = {
        kind: frozenset(o for each in histories if kind not in each.supplied for o in each.owners)
        for kind in Kind
    }
    transfers = merge_transfers([each.transfers for each in histories])
    return History(transfers, frozenset(Kind), lacking=lacking)
