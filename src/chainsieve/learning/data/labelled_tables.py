"""A plain table with a label column, as a dataset."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED, Array, Dataset
from chainsieve.learning.data.dates import holds_serial_dates
from chainsieve.learning.data.identifiers import ID_COLUMNS, MOST_CATEGORIES, is_identifier
from chainsieve.learning.data.labels import USUAL_NAMES, find_column, label_column, read_labels
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.data.table_features import (
    Categories,
    category_text,
    feature_matrix,
)
from chainsieve.learning.evaluation.splits import Split
from chainsieve.models.derived import LARGEST
from chainsieve.progress import log
from chainsieve.tables.cells import looks_numeric, to_numbers, to_times
from chainsieve.tables.table import Table

_MOST_FAULTY_SHARE = 0.05


def read_dataset(request: DataRequest) -> Dataset | None:
    """The rows of one or more tables. The first decides which columns are features."""
    if not request.tables:
        return None
    first, *others = request.tables
    dataset = table_dataset(first, request)
    layout = dataset.feature_names, dataset.provenance["categories"]
    parts = [dataset, *(_rows(table, request, *layout) for table in others)]
    if not others:
        return dataset
    joined: dict[str, Any] = {}
    for field in ("features", "labels", "ids", "groups", "times", "amounts"):
        arrays = [getattr(part, field) for part in parts]
        joined[field] = None if any(array is None for array in arrays) else np.concatenate(arrays)
    return replace(
        dataset, name=f"{first.name} and {len(others)} more", other_columns=None, **joined
    )


def table_dataset(table: Table, request: DataRequest) -> Dataset:
    """Number columns and short lists of categories become features; identifiers and text do not."""
    reserved = {_label_column(table, request), id_column(table, request.id)}
    reserved |= {find_column(table, name, "such") for name in request.drop}
    for role in ("group", "time"):
        if (name := getattr(request, role)) is not None:
            reserved.add(find_column(table, name, role))
    names: list[str] = []
    categories: dict[str, list[str]] = {}
    others = []
    for cells in table.frame:
        if cells.name in reserved or cells.dtype.is_nested() or cells.dtype == pl.Binary:
            continue
        if _holds_numbers(cells) and not is_identifier(cells.name):
            numbers = _finite_numbers(table, cells.name)
            if holds_serial_dates(cells.name, numbers.to_numpy()):
                others.append(pl.from_epoch(to_times(table, cells.name)).alias(cells.name))
            elif is_identifier(cells.name, numbers.to_numpy()):
                others.append(numbers)
            elif numbers.count():
                names.append(cells.name)
        elif (dates := _dates(table, cells.name)) is not None:
            others.append(dates)
        elif (values := _categories(cells)) and not is_identifier(cells.name):
            categories |= {f"{cells.name} is {value}": [cells.name, value] for value in values}
        else:
            others.append(category_text(cells))
    if others:
        log.info(
            "Not features (identifiers, dates, free text): %s", ", ".join(c.name for c in others)
        )
    if table.frame.height and not (names or categories):
        raise InputError(f"{table.name} has no number columns to learn from")
    dataset = _rows(table, request, (*names, *categories), categories)
    return replace(dataset, other_columns=pl.DataFrame(others) if others else None)


def id_column(table: Table, name: str | None = None) -> str | None:
    """The column that says what each row is about, if there is one."""
    return table.find(*ID_COLUMNS) if name is None else find_column(table, name, "id")


def row_facts(table: Table, request: DataRequest) -> dict[str, Any]:
    """The `groups`, `times` and `amounts` of a dataset, from the columns that the user named."""
    facts: dict[str, Any] = {}
    if request.group is not None:
        facts["groups"] = _keys(table, find_column(table, request.group, "group"))
    if request.time is not None:
        column = find_column(table, request.time, "time")
        times = _times(table, column)
        table.reject(times.is_null(), column, "not a time")
        facts["times"] = times.to_numpy()
    if request.amount is not None:
        column = find_column(table, request.amount, "amount")
        amounts = to_numbers(table, column).fill_null(0)
        table.reject((amounts < 0) | amounts.is_infinite(), column, "not an amount of 0 or more")
        facts["amounts"] = amounts.to_numpy()
    return facts


def _rows(
    table: Table, request: DataRequest, names: tuple[str, ...], categories: Categories
) -> Dataset:
    identifier, label = id_column(table, request.id), _label_column(table, request)
    unlabelled = np.full(table.frame.height, UNLABELLED, dtype=np.int8)
    return Dataset(
        labels=unlabelled if label is None else read_labels(table, label, request.positive),
        features=_features(table, names, categories),
        feature_names=names,
        name=table.name,
        ids=None if identifier is None else _keys(table, identifier),
        provenance={"categories": categories, "id_column": identifier},
        split=None if request.time is None else Split("time"),
        **row_facts(table, request),
    )


def _features(table: Table, names: tuple[str, ...], categories: Categories) -> Array:
    features = feature_matrix(table, names, categories)
    extreme = [
        names[column] for column in np.flatnonzero((np.abs(features) >= LARGEST).any(axis=0))
    ]
    for name in extreme:
        _finite_numbers(table, str(table.find(name)))
    if extreme:
        log.warning("Values beyond %g count as that much in %s", LARGEST, ", ".join(extreme))
    return features


def _finite_numbers(table: Table, column: str) -> pl.Series:
    numbers = to_numbers(table, column)
    cause = "which no model can learn from: leave such cells blank, or use --drop"
    table.reject(numbers.is_infinite(), column, cause)
    return numbers


def _times(table: Table, column: str) -> pl.Series:
    """Dates as Unix seconds, and steps or block heights as they are."""
    if not looks_numeric(table.frame[column]):
        return to_times(table, column)
    numbers = to_numbers(table, column)
    table.reject(numbers.is_infinite(), column, "not a time")
    dated = holds_serial_dates(column, numbers.to_numpy(), as_time=True)
    return to_times(table, column) if dated else numbers


def _label_column(table: Table, request: DataRequest) -> str | None:
    if request.labels_optional and request.label is None:
        return table.find(*USUAL_NAMES)
    return label_column(table, request.label)


def _keys(table: Table, column: str) -> Array:
    """Blank keys relate no rows, so each gets one of its own."""
    own = f"{table.name}, row " + pl.Series(table.rows).cast(pl.String)
    return category_text(table.frame[column]).fill_null(own).to_numpy()


def _holds_numbers(cells: pl.Series) -> bool:
    """Whether any text in the column is a fault. A column of names may well write 0 for none."""
    if cells.dtype != pl.String:
        return looks_numeric(cells)
    unparsed = cells.filter(cells.cast(pl.Float64, strict=False).is_null()).drop_nulls()
    return len(unparsed) <= _MOST_FAULTY_SHARE * cells.count() or looks_numeric(
        cells.unique(maintain_order=True)
    )


def _categories(cells: pl.Series) -> list[str]:
    values = category_text(cells).drop_nulls().unique().sort()
    return values.to_list() if 1 < len(values) <= min(MOST_CATEGORIES, len(cells) // 5) else []


def _dates(table: Table, column: str) -> pl.Series | None:
    cells = table.frame[column]
    if cells.dtype not in (pl.Date, pl.Datetime, pl.String):
        return None
    if not cells.head(50).cast(pl.String).str.contains(r"^\w+[-./ ]\w+,?[-./ ]\d").any():
        return None
    try:
        return pl.from_epoch(to_times(table, column)).alias(column)
    except InputError:
        return None
