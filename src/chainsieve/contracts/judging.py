"""Verdicts on whatever a user names: code that is given, and addresses whose code is fetched."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import polars as pl

from chainsieve.assessment_rows import assessment_rows
from chainsieve.chain.addresses import parse_address
from chainsieve.chain.networks import Network
from chainsieve.contracts.analysis.proxies import ChainReader
from chainsieve.contracts.inputs import Code, hex_code, read_code
from chainsieve.contracts.scorer import NOT_FETCHED, ContractScorer
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.models.files import load_model
from chainsieve.models.model import Model
from chainsieve.progress import log, progress
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.tables.files import Source, listed_sources

CodeSources: TypeAlias = Source | bytes | Iterable[Source | bytes]
Wanted: TypeAlias = Code | str
"""Code that was given, or the address of code to fetch."""

_HEX_ARGUMENT = re.compile(r"\s*(0[xX][0-9a-zA-Z_$]*|[0-9a-fA-F]{80,})\s*")
_ADDRESS_LIKE = range(38, 47)
_BATCH = 1024


def read_wanted(sources: CodeSources) -> list[Wanted]:
    """The contracts that the sources hold or name, in order."""
    wanted: list[Wanted] = []
    # Hex must not be taken for a file's name, which it may be too long to be.
    is_several = isinstance(sources, list | tuple | set | Iterator | pl.Series)
    given: Iterable[Any] = sources if is_several else [sources]  # type: ignore[assignment]
    for number, source in enumerate(given, start=1):
        if isinstance(source, bytes):
            wanted.append(Code(f"code {number}", source))
        elif not isinstance(source, str) or not _HEX_ARGUMENT.fullmatch(source) or is_file(source):
            wanted += [code for each in listed_sources(source) for code in read_code(each)]
        elif len(source.strip()) in _ADDRESS_LIKE:
            wanted.append(parse_address(source))
        else:
            wanted.append(hex_code(f"code {number}", source))
    return wanted


def is_file(source: str) -> bool:
    """False for hex, too, that is too long to be a file's name."""
    return os.path.exists(source)  # noqa: PTH110


@contextmanager
def open_chain(
    wanted: Sequence[Wanted],
    node: str | None,
    explorer: str | None,
    explorer_url: str | None,
    network: Network | str | int | None,
    rate: float | None,
) -> Iterator[ChainReader | None]:
    """The node or explorer to ask, or None if none was named and none is needed."""
    if node:
        from chainsieve.sources.node import Node

        with Node(node) as client:
            yield client
    elif explorer or explorer_url or any(isinstance(each, str) for each in wanted):
        from chainsieve.sources.explorer import Explorer

        with Explorer(ExplorerSettings.choose(explorer, explorer_url, network, rate)) as service:
            yield service
    else:
        yield None


def scorer_with(model: Model | str | os.PathLike[str] | None) -> ContractScorer:
    return ContractScorer(model if model is None or isinstance(model, Model) else load_model(model))


def assess_contracts(
    wanted: Sequence[Wanted], chain: ChainReader | None, scorer: ContractScorer, as_delegate: bool
) -> list[Assessment]:
    """One assessment each. A failed look-up is `unknown`, unless the very first one fails."""
    codes = [each for each in wanted if isinstance(each, Code)]
    of_codes: list[Assessment] = []
    fetched: dict[str, Assessment] = {}
    with progress("Judging contracts", len(wanted)) as advance:
        for start in range(0, len(codes), _BATCH):
            names, contents = zip(*codes[start : start + _BATCH], strict=True)
            of_codes += scorer.assess_many(contents, names, chain=chain, as_delegate=as_delegate)
            advance(len(names))
        for address in dict.fromkeys(each for each in wanted if isinstance(each, str)):
            assert chain is not None
            try:
                fetched[address] = scorer.assess_address(address, chain, as_delegate=as_delegate)
            except ServiceError as error:
                if not fetched:
                    raise
                log.warning("%s: %s", address, error)
                why = Finding(NOT_FETCHED, Verdict.UNKNOWN, f"the code was not fetched: {error}")
                fetched[address] = Assessment(address, Verdict.UNKNOWN, None, (why,))
            advance(1)
    in_order = iter(of_codes)
    return [fetched[each] if isinstance(each, str) else next(in_order) for each in wanted]


def contract_rows(assessments: Sequence[Assessment], *, detailed: bool = False) -> pl.DataFrame:
    """`source`, `verdict`, `score`, `reasons` and `kind`, and if detailed the findings."""
    kinds = pl.Series("kind", [each.kind or None for each in assessments], pl.String)
    return assessment_rows(assessments, "source", detailed=detailed).insert_column(4, kinds)
