"""A table as it stood in a user's file, able to say which row a fault is in."""

import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import msgspec
import polars as pl

from chainsieve.errors import InputError
from chainsieve.tables.limits import check_shape

_CELLS_FOR_EACH_FIELD = 20
_ENCODER = msgspec.json.Encoder()


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A column name without its letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def keys_of(names: Iterable[str]) -> dict[str, str]:
    """The names by their `column_key`. Of `Value` and `Value ($)`, the plainer has the key."""
    return {column_key(name): name for name in sorted(names, key=len)[::-1]}


def literal_name(name: str) -> str:
    """The name, in brackets if Polars would take it for a pattern of columns."""
    return f"({name})" if name == "*" or (name.startswith("^") and name.endswith("$")) else name


@dataclass(frozen=True)
class Table:
    """Cells and their origin. Cells from a text file are text, and empty ones are null."""

    frame: pl.DataFrame
    name: str
    rows: Sequence[int] | pl.Series
    """Each row's number in the file, as a spreadsheet would show it."""
    decimal_comma: bool | None = None
    """Whether `1,5` is one and a half, if the file as a whole shows it."""

    @cached_property
    def keys(self) -> dict[str, str]:
        """Column names by their `column_key`."""
        return keys_of(self.frame.columns)

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, however its name is spelled."""
        for name in names:
            if name in self.frame.columns:
                return name
            if found := self.keys.get(column_key(name)):
                return found
        return None

    def error(self, row: int, message: str) -> InputError:
        """An error that names the file and the row, which is given as an index into `frame`."""
        return InputError(f"{self.name}, row {self.rows[row]}: {message}")

    def reject(self, faulty: pl.Series, column: str, cause: str) -> None:
        """Raise for the first faulty cell of the column, if there is one."""
        if faulty.any():
            row = faulty.arg_true()[0]
            cell = self.frame[column][row]
            if cell is None:
                raise self.error(row, f"{column} is empty")
            raise self.error(row, f"{column} is {str(cell)[:80]!r}, {cause}")

    def filter(self, kept: pl.Series) -> "Table":
        """The rows where the mask is true."""
        if kept.all(ignore_nulls=False):
            return self
        return replace(self, frame=self.frame.filter(kept), rows=pl.Series(self.rows).filter(kept))


def records_table(
    records: Sequence[dict[str, Any]],
    name: str,
    rows: Sequence[int] | None = None,
    wanted: Container[str] | None = None,
) -> Table:
    """JSON objects as a table of text, which keeps 256-bit integers exact."""
    fields = dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape)
    kept = [field for field in fields if wanted is None or column_key(field) in wanted]
    check_shape(name, len(records), len(kept), sum(map(len, records)) * _CELLS_FOR_EACH_FIELD)
    columns = {
        literal_name(field): _texts([record.get(field) for record in records]) for field in kept
    }
    return Table(pl.DataFrame(columns), name, rows or range(1, len(records) + 1), False)


def _texts(values: list[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    if types == {int}:
        values = [None if value is None else str(value) for value in values]
    elif types - {str}:
        values = [v if v is None or type(v) is str else _ENCODER.encode(v).decode() for v in values]
    return pl.Series(values, dtype=pl.String).replace("", None)
