"""Matching the transaction ids of one table with those of another."""

import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.labelled_tables import id_column
from chainsieve.learning.data.table_features import category_text
from chainsieve.tables.files import Source
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table

ID_COLUMN = "txId"

_ENDS = (
    ("txId1", "txId2"),
    ("source", "target"),
    ("source", "destination"),
    ("src", "dst"),
    ("from", "to"),
    ("parent", "child"),
)


def id_column_of(table: Table, name: str | None = None) -> str:
    """The id column, which a table in a graph cannot do without."""
    if (found := id_column(table, name)) is None:
        raise InputError(f"{table.name} has no id column to match: name it txId, id or hash")
    return found


def unique_ids(table: Table, column: str) -> pl.Series:
    """The ids as text. Raises on a blank or repeated one."""
    ids = _id_text(table.frame[column])
    table.reject(ids.is_null() | ~ids.is_first_distinct(), column, "which an earlier row has too")
    return ids


def positions(wanted: pl.Series, ids: pl.Series) -> pl.Series:
    """Where each wanted id stands among the unique ids; null if it is not there."""
    rows = pl.int_range(len(ids), eager=True)
    return _id_text(wanted).replace_strict(_id_text(ids), rows, default=None, return_dtype=pl.Int64)


def edge_rows(source: Source, ids: pl.Series) -> tuple[Table, pl.DataFrame]:
    """The edge list, and its ends as row numbers: the spent transaction, then the spender."""
    table = read_table(source)
    ends = _end_columns(table)
    if ends is None and table.frame.width == 2:
        # A first line that names a transaction is an edge, not a header.
        if positions(pl.Series(table.frame.columns), ids).count():
            table = read_table(source, header=False)
        ends = table.frame.columns
    if ends is None:
        raise InputError(
            f"{table.name} is not an edge list: it needs the columns source and target "
            "(or txId1 and txId2), or just two columns"
        )
    for end in ends:
        table.reject(table.frame[end].is_null(), end, "not an id")
    return table, pl.DataFrame({end: positions(table.frame[end], ids) for end in ends})


def _end_columns(table: Table) -> list[str] | None:
    found = ([column for column in map(table.find, pair) if column] for pair in _ENDS)
    return next((pair for pair in found if len(pair) == 2), None)


def _id_text(cells: pl.Series) -> pl.Series:
    # pandas may write the number 1234 as 1234.0, and a spreadsheet as 1,234.
    text = category_text(cells).str.replace(r"^(\d+)\.0$", "$1")
    grouped = text.str.contains(r"^\d{1,3}([,.\s]\d{3})+$").fill_null(False)
    return text.str.replace_all(r"\D", "").zip_with(grouped, text)
