"""`chainsieve.history`."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

from chainsieve.errors import InputError
from chainsieve.sources.exports import read_history
from chainsieve.sources.listing import list_transfers
from chainsieve.sources.ownership import choose_accounts, named_accounts
from chainsieve.tables.files import Source

Features = Literal["model", "classic"]


def history(
    sources: Source | Iterable[Source],
    *,
    addresses: str | Iterable[str] | None = None,
    features: Features | None = None,
    chain: str | int | None = None,
) -> pl.DataFrame:
    """The transfers in export files as they were understood, oldest first.

    `addresses` keeps only their transfers. `features` gives one row an account instead: the
    `model`'s features, or the `classic` columns of the Kaggle fraud table. `chain` is the name
    or id of the files' chain, if they do not say.
    """
    if features not in (None, "model", "classic"):
        raise InputError(f"features must be 'model' or 'classic', not {features!r}")
    named = named_accounts(addresses)
    read = read_history(sources, chain)
    if features is None:
        return list_transfers(read, named)
    from chainsieve.accounts.feature_tables import feature_table

    return feature_table(read, choose_accounts(read, named), features)
