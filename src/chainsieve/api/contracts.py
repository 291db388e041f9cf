"""`contract`: Ponzi risk from bytecode."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from chainsieve.chain.addresses import is_address, parse_address
from chainsieve.contracts.activity import activity_features
from chainsieve.contracts.analysis.behaviour import Unjudgeable, read_behaviour
from chainsieve.contracts.analysis.opcodes import NAMES, OPCODES, instructions
from chainsieve.contracts.analysis.proxies import ChainReader
from chainsieve.contracts.inputs import Code, hex_code, read_code
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.models.files import load_model
from chainsieve.models.model import Model
from chainsieve.progress import log, progress
from chainsieve.reports.rows import assessment_rows
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.sources.transfers import MAINNET, History
from chainsieve.tables.files import Source, listed_sources

CodeSources: TypeAlias = Source | bytes | Iterable[Source | bytes]
Wanted: TypeAlias = Code | str
"""Code that is at hand, or the address of code that is not."""

_HEX_ARGUMENT = re.compile(r"\s*(0[xX][0-9a-zA-Z_$]*|[0-9a-fA-F]{80,})\s*")
_ADDRESS_LIKE = range(38, 47)
_BATCH = 1024


def contract(
    sources: CodeSources,
    *,
    node: str | None = None,
    explorer: str | None = None,
    explorer_url: str | None = None,
    chain_id: int = MAINNET,
    rate: float | None = None,
    model: Model | str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """`source`, `verdict`, `score` and `reasons` for bytes, hex, files, frames or addresses.

    Addresses are fetched from the node, or else from an explorer. Other code causes no request,
    unless a node or explorer is named: then proxies are followed.
    """
    wanted = read_wanted(sources)
    with open_chain(wanted, node, explorer, explorer_url, chain_id, rate) as chain:
        return assessment_rows(assess_contracts(wanted, chain, model), "source")


def read_wanted(sources: CodeSources) -> list[Wanted]:
    """The contracts that the sources hold or name, in order."""
    wanted: list[Wanted] = []
    given = [sources] if isinstance(sources, bytes) else listed_sources(sources)  # type: ignore[arg-type]
    for number, source in enumerate(given, start=1):
        if isinstance(source, bytes):
            wanted.append(Code(f"code {number}", source))
        elif not isinstance(source, str) or not _HEX_ARGUMENT.fullmatch(source) or _exists(source):
            wanted += read_code(source)
        elif len(source.strip()) in _ADDRESS_LIKE:
            wanted.append(parse_address(source))
        else:
            wanted.append(hex_code(f"code {number}", source))
    return wanted


def _exists(name: str) -> bool:
    return len(name) < 256 and Path(name).exists()


@contextmanager
def open_chain(
    wanted: Sequence[Wanted],
    node: str | None,
    explorer: str | None,
    explorer_url: str | None,
    chain_id: int,
    rate: float | None,
) -> Iterator[ChainReader | None]:
    """The node or explorer to ask, or None if none was named and none is needed."""
    if node:
        from chainsieve.sources.node import Node

        with Node(node) as client:
            yield client
    elif explorer or explorer_url or any(isinstance(each, str) for each in wanted):
        from chainsieve.sources.explorer import Explorer

        with Explorer(ExplorerSettings.choose(explorer, explorer_url, chain_id, rate)) as service:
            yield service
    else:
        yield None


def assess_contracts(
    wanted: Sequence[Wanted],
    chain: ChainReader | None,
    model: Model | str | os.PathLike[str] | None = None,
) -> list[Assessment]:
    """One assessment each. A failed look-up is `unknown`, unless the very first one fails."""
    scorer = ContractScorer(
        model if model is None or isinstance(model, Model) else load_model(model)
    )
    codes = [each for each in wanted if isinstance(each, Code)]
    at_hand: list[Assessment] = []
    fetched: dict[str, Assessment] = {}
    with progress("Judging contracts", len(wanted)) as advance:
        for start in range(0, len(codes), _BATCH):
            names, contents = zip(*codes[start : start + _BATCH], strict=True)
            at_hand += scorer.assess_many(contents, names, chain=chain)
            advance(len(names))
        for address in dict.fromkeys(each for each in wanted if isinstance(each, str)):
            assert chain is not None
            try:
                fetched[address] = scorer.assess_address(address, chain)
            except ServiceError as error:
                if not fetched:
                    raise
                log.warning("%s: %s", address, error)
                why = Finding("not-fetched", Verdict.UNKNOWN, f"the code was not fetched: {error}")
                fetched[address] = Assessment(address, Verdict.UNKNOWN, None, (why,))
            advance(1)
    in_order = iter(at_hand)
    return [fetched[each] if isinstance(each, str) else next(in_order) for each in wanted]


def contract_addresses(subjects: Sequence[str], history: History) -> dict[str, str]:
    """The address in the history of each subject that has one.

    A lone file of code is taken to be the account that is party to every transfer.
    """
    if len(subjects) != 1 or is_address(subjects[0]):
        if not (known := {subject: subject for subject in subjects if is_address(subject)}):
            raise InputError("transactions go with one file of code, or with contracts' addresses")
        return known
    transfers = history.transfers
    parties = pl.concat([transfers["from"], transfers["to"]]).drop_nulls().value_counts(name="uses")
    everywhere = parties.filter(pl.col("uses") >= len(transfers))[:, 0].to_list()
    candidates = history.owners if len(history.owners) == 1 else everywhere
    if len(candidates) != 1:
        raise InputError("the transactions do not show which one contract they belong to")
    return {subjects[0]: candidates[0]}


def feature_rows(
    wanted: Sequence[Wanted], chain: ChainReader | None, history: History | None
) -> pl.DataFrame:
    """`source`, the count of each opcode, and with a history the account's behaviour."""

    subjects = [each if isinstance(each, str) else each.source for each in wanted]
    counts = np.zeros((len(wanted), len(NAMES)), np.int64)
    for row, each in enumerate(wanted):
        code = each.code if isinstance(each, Code) else chain.get_code(each) if chain else b""
        with suppress(Unjudgeable):
            counts[row] = np.bincount(instructions(read_behaviour(code).code), minlength=len(NAMES))
    rows = pl.DataFrame({"source": subjects} | {n: counts[:, byte] for n, byte in OPCODES.items()})
    if history is None:
        return rows
    addresses = contract_addresses(subjects, history)
    activity = activity_features(history, list(dict.fromkeys(addresses.values())))
    rows = rows.with_columns(_key=pl.col("source").replace_strict(addresses, default=None))
    joined = rows.join(activity.rename({"address": "_key"}), "_key", "left", maintain_order="left")
    return joined.drop("_key")
