"""Histories with labels, read from a file of labels or from each folder's `labels.csv`."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from chainsieve.accounts.arrays import arrays_of, keys, without_internal
from chainsieve.accounts.excerpts import NEVER, Excerpts
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED
from chainsieve.learning.data.labels import find_column, read_labels
from chainsieve.learning.data.readers import DataRequest
from chainsieve.sources.address_files import to_addresses
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import Kind
from chainsieve.tables.cells import to_times
from chainsieve.tables.files import Source
from chainsieve.tables.reading import read_table


@dataclass(frozen=True, slots=True)
class LabelledHistories:
    histories: Excerpts
    accounts: pl.DataFrame
    """`address`, `label`, `tokens_known`, `group` and `source`, in the order of `histories`."""


def label_files(request: DataRequest) -> list[Source]:
    """The file that `--labels` names, or else the `labels.csv` of each folder."""
    if request.labels is not None:
        return [request.labels]
    folders = [Path(source) for source in request.sources if isinstance(source, str | os.PathLike)]
    return [file for folder in folders if (file := folder / "labels.csv").is_file()]


def read_labelled_histories(request: DataRequest) -> LabelledHistories:
    """Each labelled account's history, up to its `complete_before` where the labels give one."""
    accounts = pl.concat([_read_labels(file, request) for file in label_files(request)])
    accounts = accounts.filter(pl.col("label") != UNLABELLED)
    torn = accounts.filter(pl.col("label").n_unique().over("address") > 1)
    if torn.height:
        raise InputError(f"{torn['address'][0]} is labelled both fraud and ordinary")
    accounts = accounts.unique("address", keep="first", maintain_order=True)
    history = read_history(request.sources)
    if Kind.NORMAL not in history.supplied:
        raise InputError("the histories hold no normal transactions, which a model needs")
    lacking = list(history.lacking.get(Kind.TOKEN, ()))
    supplied = ~pl.col("address").is_in(lacking) & (Kind.TOKEN in history.supplied)
    histories = Excerpts.of(
        arrays_of(without_internal(history.transfers), history.network), keys(accounts["address"])
    )
    return LabelledHistories(
        histories.between(0, accounts["complete_before"].fill_null(NEVER).to_numpy()),
        accounts.with_columns(pl.col("tokens_known") & supplied),
    )


def _read_labels(file: Source, request: DataRequest) -> pl.DataFrame:
    table = read_table(file)
    column = find_column(table, request.id or "address", "address")
    addresses = to_addresses(table, column)
    table.reject(addresses.is_null(), column, "")
    cut, tokens = table.find("complete_before"), table.find("tokens_known")
    group = request.group and table.frame[find_column(table, request.group, "group")]
    return pl.DataFrame({"address": addresses}).with_columns(
        label=pl.Series(read_labels(table, request.label, request.positive)),
        complete_before=pl.lit(to_times(table, cut) if cut else None, pl.Int64),
        tokens_known=pl.Series(read_labels(table, tokens) != 0) if tokens else pl.lit(True),
        group=pl.lit(group).cast(pl.String).fill_null(pl.col("address")),
        source=pl.lit(Path(table.name).resolve().parent.name),
    )
