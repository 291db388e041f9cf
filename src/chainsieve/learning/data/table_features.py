"""A table's columns as a feature matrix. Training and scoring both come through here."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.models.derived import LARGEST
from chainsieve.tables.cells import to_numbers
from chainsieve.tables.table import Table

Categories = Mapping[str, Sequence[str]]
"""For each feature that stands for one value of a text column: that column and that value."""


def category_text(cells: pl.Series) -> pl.Series:
    """Text in one Unicode form, without letter case and outer spaces. Empty text is null."""
    text = cells.cast(pl.String).str.normalize("NFKC")
    return text.str.strip_chars().str.to_lowercase().replace("", None)


def feature_matrix(table: Table, names: Sequence[str], categories: Categories) -> Array:
    """The named features, whatever the order and spelling of the columns.

    Blanks are NaN, infinities stay infinite, and other values end at `LARGEST`.
    """
    wanted = {name: categories[name][0] if name in categories else name for name in names}
    found = {column: table.find(column) for column in wanted.values()}
    if missing := [column for column, spelling in found.items() if spelling is None]:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise InputError(
            f"{table.name} lacks {len(missing)} of the {len(found)} columns that the model needs: "
            f"{', '.join(map(repr, missing[:5]))}{more}"
        )
    matrix = np.empty((table.frame.height, len(names)))
    for position, name in enumerate(names):
        column = str(found[wanted[name]])
        if name in categories:
            values = (category_text(table.frame[column]) == categories[name][1]).cast(pl.Float64)
        else:
            values = to_numbers(table, column)
        matrix[:, position] = values.to_numpy()
    return np.clip(matrix, -LARGEST, LARGEST, out=matrix, where=~np.isinf(matrix))


def empty_rows(features: Array) -> Array:
    """Which rows hold nothing but blanks and zeros."""
    return np.asarray(~((features > 0) | (features < 0)).any(axis=1))
