"""The features of accounts as a table, one row an account."""

from typing import Literal

import polars as pl

from chainsieve.accounts.classic import classic_features
from chainsieve.accounts.feature_names import FEATURE_NAMES
from chainsieve.accounts.features import account_features
from chainsieve.sources.transfers import History


def feature_table(
    history: History, accounts: list[str] | None, features: Literal["model", "classic"]
) -> pl.DataFrame:
    if features == "classic":
        return classic_features(history, accounts)
    measured = account_features(history, accounts)
    columns = pl.DataFrame(measured.matrix, schema=list(FEATURE_NAMES), orient="row")
    return columns.fill_nan(None).insert_column(0, measured.addresses)
