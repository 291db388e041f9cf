"""A table seen through its layout: typed columns by the names of their fields."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from chainsieve.errors import InputError
from chainsieve.sources.address_files import to_addresses, to_hex
from chainsieve.sources.layouts.layout import COMMON, Layout, present
from chainsieve.sources.transfers import Kind
from chainsieve.tables.cells import to_integers, to_times
from chainsieve.tables.table import Table, column_key

COIN = "coin"
"""The kind of a row that moves the coin, where the file does not say how."""

_YES = "1", "1.0", "0x1", "0x01", "true"
_NO = "0", "0.0", "0x0", "0x00", "false"
_FLAGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_OUTCOMES = dict.fromkeys(("ok", "success"), True) | dict.fromkeys(
    ("error", "fail", "failed", "failure", "reverted"), False
)
_KIND_WORDS = {
    Kind.TOKEN.value: r"[a-z]{3}(20|404|721|1155)(token)?|token|(special)?nft",
    Kind.INTERNAL.value: "internal",
    Kind.NORMAL.value: "normal|external|",
    COIN: "native|coin|eth|contract(interaction|creation)",
}
# Seconds that a spreadsheet has shown as 1.7E+09 are wrong by years.
_ROUNDED_SECONDS = r"^\d(?:[.,]\d{1,7})?[eE]\+?\d+$"


def kind_named(word: str) -> str | None:
    """The kind, or `COIN`, that a word such as `ERC-20` or `Internal Tx` stands for."""
    key = re.sub("(txn?|transaction|transfer)s?$", "", column_key(word))
    if not key and "transfer" in word.lower():
        return None
    return next((kind for kind, words in _KIND_WORDS.items() if re.fullmatch(words, key)), None)


def each_distinct(cells: pl.Series, meaning: Callable[[str], Any], dtype: pl.DataType) -> pl.Series:
    """The meaning of each cell, for a column that has few distinct ones."""
    text = cells.cast(pl.String)
    meanings = {word: meaning(word) for word in text.unique().drop_nulls()}
    return text.replace_strict(meanings, default=None, return_dtype=dtype)


@dataclass(frozen=True)
class Fields:
    """A field that the table lacks is all null."""

    table: Table
    layout: Layout

    @classmethod
    def of(cls, table: Table, layout: Layout) -> Self:
        """With the layout's word for nothing made null, and its stand-in columns filled in."""
        frame = table.frame
        if layout.null:
            text = pl.col(pl.String)
            frame = frame.with_columns(pl.when(text != layout.null).then(text))
        for name, spellings in layout.otherwise.items():
            own = layout.column(table.keys, name)
            title = own or (layout.columns.get(name) or COMMON[name]).split("|")[0]
            if others := present(table.keys, spellings):
                columns = [frame[column] for column in filter(None, (own, *others))]
                frame = frame.with_columns(pl.coalesce(*columns).alias(title))
            elif not own and name == "from":
                frame = frame.with_columns(pl.lit(None, pl.String).alias(title))
        return cls(replace(table, frame=frame), layout)

    def filter(self, kept: pl.Series) -> Self:
        return replace(self, table=self.table.filter(kept.fill_null(False)))

    def column(self, name: str) -> str | None:
        return self.layout.column(self.table.keys, name)

    def required(self, name: str) -> str:
        if column := self.column(name):
            return column
        where = f"{self.table.name}: looks like {self.layout.name}"
        raise InputError(f"{where}, but has no `{name}` column")

    def constant(self, value: object, dtype: pl.DataType) -> pl.Series:
        return pl.Series([value], dtype=dtype).new_from_index(0, self.table.frame.height)

    def written(self, name: str) -> pl.Series:
        """The cells as text, in their own letter case."""
        column = self.column(name)
        if column is None:
            return self.constant(None, pl.String())
        return self.table.frame[column].cast(pl.String)

    def text(self, name: str) -> pl.Series:
        """The cells as lower-case text."""
        column = self.column(name)
        if column is None:
            return self.constant(None, pl.String())
        cells = self.table.frame[column]
        if cells.dtype == pl.List:
            cells = cells.cast(pl.List(pl.String)).list.join(",")
        return to_hex(cells)

    def integers(self, name: str) -> pl.Series:
        column = self.column(name)
        return to_integers(self.table, column) if column else self.constant(None, pl.Int64())

    def times(self) -> pl.Series:
        columns = self.layout.columns_of(self.table.keys, "time")
        for column in columns:
            cells = self.table.frame[column]
            if cells.dtype != pl.String or not cells.head(50).str.contains(_ROUNDED_SECONDS).any():
                if cells.count() or column == columns[-1]:
                    return to_times(self.table, column)
            elif column == columns[-1]:
                rounded = cells.str.contains(_ROUNDED_SECONDS)
                self.table.reject(rounded, column, "a time that a spreadsheet has rounded")
        return self.constant(None, pl.Int64())

    def addresses(self, name: str) -> pl.Series:
        column = self.column(name)
        return to_addresses(self.table, column) if column else self.constant(None, pl.String())

    def flags(self, name: str) -> pl.Series:
        column = self.column(name)
        if column is None:
            return self.constant(None, pl.Boolean())
        if self.table.frame[column].dtype != pl.String:
            return self.table.frame[column].cast(pl.Boolean)
        text, words = self.text(name), _FLAGS | _OUTCOMES if name == "succeeded" else _FLAGS
        flags = text.replace_strict(words, default=None, return_dtype=pl.Boolean)
        self.table.reject(flags.is_null() & text.is_not_null(), column, "not 0, 1, true or false")
        return flags

    def hashes(self) -> pl.Series:
        hashes = self.text("hash")
        faulty = (hashes.str.len_bytes() != 66) & ~hashes.str.starts_with("genesis")
        if faulty.any():
            self.table.reject(faulty, self.required("hash"), "not a transaction hash")
        return hashes

    def dollars(self) -> pl.Series:
        """Each row's worth as the explorer states it."""
        return self.written("worth").str.replace_all("[^0-9.]", "").cast(pl.Float64, strict=False)

    def symbols(self) -> pl.Series:
        return symbol_in(self.written("label")) if self.column("label") else self.written("symbol")


def symbol_in(labels: pl.Series) -> pl.Series:
    """`USDT` for `Tether USD (USDT)`. A label without brackets is kept."""
    return labels.str.extract(r"\(([^()]+)\)$").fill_null(labels)
