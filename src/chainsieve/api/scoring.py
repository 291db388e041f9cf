"""`chainsieve.score`: verdicts on the accounts in history files, or on the rows of a table."""

import os
from collections.abc import Iterable, Iterator

import polars as pl

from chainsieve.addresses.subjects import AddressChoice, subjects_of
from chainsieve.scale.scoring import ModelChoice, scoring
from chainsieve.tables.files import Source


def score(
    sources: Source | Iterable[Source],
    *,
    addresses: AddressChoice | None = None,
    model: ModelChoice = None,
    lists: bool = True,
    edges: str | os.PathLike[str] | None = None,
    chain: str | int | None = None,
) -> pl.DataFrame:
    """One row an account: `address`, `verdict`, `score`, `reasons` and `name`.

    `sources` are export files, folders, globs or data frames. Without `addresses`, an account's
    own export scores its owner, and a chain-wide one scores every account, riskiest first.
    `addresses` may be a data frame or a path, whose other columns then follow.
    A `model` trained on a table scores a table's rows instead; `edges` is their graph, if it
    needs one. `lists=False` leaves the installed address lists out.
    """
    return pl.concat(
        score_batches(
            sources, addresses=addresses, model=model, lists=lists, edges=edges, chain=chain
        )
    )


def score_batches(
    sources: Source | Iterable[Source],
    *,
    addresses: AddressChoice | None = None,
    model: ModelChoice = None,
    lists: bool = True,
    edges: str | os.PathLike[str] | None = None,
    chain: str | int | None = None,
) -> Iterator[pl.DataFrame]:
    """The rows of `score` in order, a batch at a time, for results too large to hold."""
    subjects = None if addresses is None else subjects_of(addresses)
    with scoring(sources, subjects, model, lists, edges=edges, chain=chain) as scored:
        yield from scored.batches
