"""`chainsieve.screen`."""

import os
from collections.abc import Iterable

import polars as pl

from chainsieve.models.model import Model
from chainsieve.screening.offline import Files, screen_files
from chainsieve.screening.policy import Policy


def screen(
    sources: Files,
    *,
    policy: Policy | str | os.PathLike[str] | None = None,
    history: Files | None = None,
    models: Iterable[Model | str | os.PathLike[str]] = (),
    lists: bool = True,
    node: str | None = None,
    chain: str | int | None = None,
) -> pl.DataFrame:
    """What the guard would do with each transaction or wallet request.

    `sources` hold signed transactions, wallet requests, or a node's blocks, transactions and
    receipts. `history` gives exports from which payees and account scores are learnt. With the
    URL of a `node`, code is looked up and calls are simulated. The columns are `hash`, `action`,
    `reasons`, `verdict`, `rules`, `from`, `summary`, `changes`, `remedy` and `not_available`.
    """
    return screen_files(sources, policy, history, models, lists, node, chain).rows
