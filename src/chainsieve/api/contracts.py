"""`contract`: what bytecode can do to the person who uses it."""

import os

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.contracts import judging
from chainsieve.models.model import Model


def contract(
    sources: judging.CodeSources,
    *,
    node: str | None = None,
    explorer: str | None = None,
    explorer_url: str | None = None,
    chain: Network | str | int | None = None,
    chain_id: int | None = None,
    rate: float | None = None,
    model: Model | str | os.PathLike[str] | None = None,
    as_delegate: bool = False,
) -> pl.DataFrame:
    """`source`, `verdict`, `score`, `reasons` and `kind` for bytes, hex, files or addresses.

    Addresses are fetched from the node, or else from an explorer of the `chain` (or `chain_id`).
    Other code causes no request, unless a node or explorer is named: then proxies are followed.
    `as_delegate` judges code as what a wallet would run after an EIP-7702 delegation.
    """
    wanted, scorer = judging.read_wanted(sources), judging.scorer_with(model)
    with judging.open_chain(
        wanted, node, explorer, explorer_url, chain or chain_id, rate
    ) as reader:
        return judging.contract_rows(judging.assess_contracts(wanted, reader, scorer, as_delegate))
