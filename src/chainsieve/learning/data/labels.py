"""Label columns as people write them."""

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED, Array
from chainsieve.tables.table import Table

USUAL_NAMES = ("label", "flag", "is_fraud", "fraud", "class", "target")

_FRAUD = ["1", "true", "yes", "y", "fraud", "fraudulent", "illicit", "phishing", "scam", "ponzi"]
_ORDINARY = [
    "0",
    "false",
    "no",
    "n",
    "ordinary",
    "normal",
    "licit",
    "legit",
    "legitimate",
    "benign",
]
_UNKNOWN = ["", "unknown", "unlabelled", "unlabeled", "na", "n/a", "nan", "null", "?"]


def find_column(table: Table, name: str, role: str) -> str:
    """The table's own spelling of a column that the user named. Raises if there is none."""
    if (found := table.find(name)) is None:
        raise InputError(f"{table.name} has no {role} column {name!r}. {_columns_of(table)}")
    return found


def label_column(table: Table, name: str | None) -> str:
    """The label column: the one named, or else the only one with a usual name."""
    if name is not None:
        return find_column(table, name, "label")
    found = [column for column in map(table.find, USUAL_NAMES) if column]
    if len(found) != 1:
        raise InputError(
            f"name the label column of {table.name} with --label. {_columns_of(table)}"
        )
    return found[0]


def read_labels(table: Table, column: str | None = None, positive: str | None = None) -> Array:
    """1 for fraud, 0 for ordinary, and `UNLABELLED` for a blank or `unknown`."""
    column = label_column(table, column)
    words = _spelled(table.frame[column])
    unknown = words.is_in(_UNKNOWN)
    if positive is None:
        fraud = words.is_in(_FRAUD)
        cause = "which is not a label such as 0 or 1. Name the one that means fraud with --positive"
        table.reject(~(fraud | unknown | words.is_in(_ORDINARY)), column, cause)
    else:
        fraud = words == _spelled(pl.Series([positive]))[0]
    return np.select([fraud.to_numpy(), unknown.to_numpy()], [1, UNLABELLED], 0).astype(np.int8)


def _spelled(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).fill_null("").str.normalize("NFKC").str.strip_chars()
    return text.str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "$1")


def _columns_of(table: Table) -> str:
    names = table.frame.columns
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Its columns are: {', '.join(names[:12])}{more}"
