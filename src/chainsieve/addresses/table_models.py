"""`score` with a model that was trained on a table of features."""

import os
from pathlib import Path

import polars as pl

from chainsieve.accounts.classic import classic_features
from chainsieve.addresses.rows import listed_rows
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.models.model import Model
from chainsieve.research.table_scoring import score_table
from chainsieve.sources.exports import holds_history, read_history
from chainsieve.sources.ownership import choose_accounts
from chainsieve.sources.transfers import History, transfers_frame
from chainsieve.tables.files import Source, expand
from chainsieve.tables.table import column_key


def table_model_rows(
    sources: list[Source],
    named: list[str] | None,
    model: Model,
    lists: AddressLists,
    edges: str | os.PathLike[str] | None,
) -> pl.DataFrame:
    """The model's verdicts on a table's rows, or on the classic columns of a history."""
    classic = classic_features(History(transfers_frame([]), frozenset()), []).columns
    wants_classic = set(map(column_key, model.feature_names)) & set(map(column_key, classic))
    if wants_classic and holds_history(expand(sources)):
        history = read_history(sources)
        sources = [classic_features(history, choose_accounts(history, named))]
    rows = score_table(sources, model, edges=Path(edges) if edges else None)
    if named is not None:
        if "address" not in rows.columns:
            raise InputError("--address needs a table with an address column")
        rows = rows.filter(pl.col("address").is_in(named))
    return listed_rows(rows, lists)
