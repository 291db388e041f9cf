"""Refusing a table whose other columns show that its rows do not mean what its layout says."""

import re

import polars as pl

from chainsieve.errors import InputError
from chainsieve.sources.export_networks import is_coin
from chainsieve.sources.fields import COIN, Fields, each_distinct, kind_named, symbol_in
from chainsieve.sources.layouts import MEANINGS, Holds
from chainsieve.sources.transfers import Kind
from chainsieve.tables.table import column_key

_HARMLESS_TYPE = re.compile(r"\d+|in|out|self|call|create2?|send|receive|transfer|contractcall")


def check_unread(fields: Fields) -> set[str]:
    """Raise `InputError` for a column that the layout cannot account for.

    Returns the coins that such columns name, since a column of `ETH` contradicts nothing.
    """
    coins: set[str] = set()
    if fields.layout.holds in (Holds.BLOCKS, Holds.RECEIPTS):
        return coins
    read = set(map(fields.column, fields.layout.columns))
    for key, column in fields.table.keys.items():
        meaning = next((name for name, keys in MEANINGS.items() if keys.fullmatch(key)), None)
        if meaning is None or column in read or not fields.table.frame[column].count():
            continue
        if meaning == "nested":
            _check_nested(fields, column)
        elif meaning == "time":
            _check_time(fields, column)
        elif meaning == "type":
            _check_type(fields, column)
        else:
            coins |= _check_asset(fields, column)
    return coins


def _cause(fields: Fields) -> str:
    return f"which {fields.layout.name} do not account for; read as they are, rows would be wrong"


def _check_nested(fields: Fields, column: str) -> None:
    cells = fields.table.frame[column]
    if cells.dtype == pl.List:
        holds_transfers = cells.list.len() > 0
    elif cells.dtype == pl.String:
        holds_transfers = cells.str.contains(r"0x[0-9a-fA-F]{40}")
    else:
        return
    if holds_transfers.any():
        cause = f"{column} holds transfers in a form that is not read; give the service's own JSON"
        raise fields.table.error(holds_transfers.arg_true()[0], cause)


def _check_time(fields: Fields, column: str) -> None:
    if not fields.column("time"):
        raise InputError(
            f"{fields.table.name}: the column {column!r} may hold times, in an unknown time zone; "
            "if they are UTC, name it `DateTime (UTC)`"
        )


def _check_type(fields: Fields, column: str) -> None:
    layout, cells = fields.layout, fields.table.frame[column]
    if layout.kind is None or cells.dtype != pl.String:
        return
    # A node's `type` is the envelope's, and a `category` is often the user's own.
    strict = layout.whole_units and not column_key(column).endswith("category")

    def contradicts(word: str) -> bool:
        kind = kind_named(word)
        if kind is None:
            return strict and not _HARMLESS_TYPE.fullmatch(column_key(word))
        return layout.kind is Kind.TOKEN if kind == COIN else kind != layout.kind

    fields.table.reject(each_distinct(cells, contradicts, pl.Boolean()), column, _cause(fields))


def _check_asset(fields: Fields, column: str) -> set[str]:
    layout, cells = fields.layout, fields.table.frame[column]
    if fields.column("kind"):
        return set()
    if layout.kind is Kind.TOKEN:
        if layout.whole_units and "decimal" in column_key(column):
            _check_units(fields, column)
        elif not any(map(fields.column, ("token", "label", "token_id", "symbol"))):
            fields.table.reject(cells.is_not_null(), column, _cause(fields))
        return set()
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        fields.table.reject(cells.is_not_null(), column, _cause(fields))
    symbols = symbol_in(cells.cast(pl.String))
    fields.table.reject(~each_distinct(symbols, is_coin, pl.Boolean()), column, _cause(fields))
    return set(symbols.unique().drop_nulls())


def _check_units(fields: Fields, column: str) -> None:
    """A download counts whole tokens, and has no need of decimals."""
    amounts = fields.written("value")
    if amounts.str.contains(r"^\d+$").all() and amounts.str.len_bytes().gt(4).any():
        raise InputError(
            f"{fields.table.name}: beside the column {column!r}, the amounts could be whole tokens "
            "or base units; delete it if they are whole tokens"
        )
