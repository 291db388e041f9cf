"""`chainsieve.history`, and the choice of accounts that it shares with `score`."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

from chainsieve.chain.addresses import parse_address
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.sources.amounts import amount_text
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import History
from chainsieve.tables.reading import Source

Features = Literal["model", "classic"]


def named_accounts(addresses: str | Iterable[str] | None) -> list[str] | None:
    """The addresses in their normal form, each once."""
    if addresses is None:
        return None
    texts = [addresses] if isinstance(addresses, str) else addresses
    return list(dict.fromkeys(parse_address(str(text)) for text in texts))


def choose_accounts(read: History, named: list[str] | None) -> list[str] | None:
    """The accounts named, or else the owners; `None` for every account. Logs the caveats."""
    for note in read.notes:
        log.warning("Note: %s", note)
    if named is None and read.transfers.is_empty() and not read.owners:
        log.warning("Note: the files hold no transfers, so they name no account.")
        return None
    if named is None and not read.owners:
        log.warning(
            "Note: these are not one account's exports, so every account in them is taken, "
            "and its history may be partial. Choose some with --address."
        )
        return None
    if named and read.owners and (others := [a for a in named if a not in read.owners]):
        log.warning("Note: these are not exports of %s, so its history may be partial.", others[0])
    return list(read.owners) if named is None else named


def history(
    sources: Source | Iterable[Source],
    *,
    addresses: str | Iterable[str] | None = None,
    features: Features | None = None,
) -> pl.DataFrame:
    """The transfers in export files as they were understood, oldest first.

    `addresses` keeps only their transfers. `features` gives one row an account instead: the
    `model`'s features, or the `classic` columns of the Kaggle fraud table.
    """
    if features not in (None, "model", "classic"):
        raise InputError(f"features must be 'model' or 'classic', not {features!r}")
    named = named_accounts(addresses)
    read = read_history(sources)
    if features is not None:
        return _feature_rows(read, choose_accounts(read, named), features)
    for note in read.notes:
        log.warning("Note: %s", note)
    transfers = read.transfers
    if named is not None:
        transfers = transfers.filter(pl.col("from").is_in(named) | pl.col("to").is_in(named))
    return transfers.sort(
        "block" if transfers["time"].null_count() else "time", maintain_order=True
    ).select(
        "hash",
        (pl.col("time") * 1_000).cast(pl.Datetime("ms", "UTC")),
        pl.col("kind").cast(pl.String),
        "from",
        "to",
        amount_text().alias("amount"),
        "asset",
        "symbol",
        pl.when(pl.col("decimals").is_null())
        .then(pl.lit("base"))
        .otherwise(pl.lit("whole"))
        .alias("unit"),
        "failed",
        "block",
        "call",
        "creates",
    )


def _feature_rows(read: History, accounts: list[str] | None, features: Features) -> pl.DataFrame:
    if features == "classic":
        from chainsieve.accounts.classic import classic_features

        return classic_features(read, accounts)
    from chainsieve.accounts.features import FEATURE_NAMES, account_features

    measured = account_features(read, accounts)
    columns = pl.DataFrame(measured.matrix, schema=list(FEATURE_NAMES), orient="row")
    return columns.fill_nan(None).insert_column(0, measured.addresses)
