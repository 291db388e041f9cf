"""Columns of addresses."""

import polars as pl

from chainsieve.chain.addresses import ADDRESS_PATTERN
from chainsieve.tables.table import Table


def to_hex(cells: pl.Series) -> pl.Series:
    """Binary or hex cells as lower-case `0x` text. Empty cells are null."""
    if cells.dtype == pl.Binary:
        return ("0x" + cells.bin.encode("hex")).alias(cells.name)
    text = cells.cast(pl.String).str.to_lowercase()
    empty = text == ""
    return text.set(empty.fill_null(False), None) if empty.any() else text


def to_addresses(table: Table, column: str, cells: pl.Series | None = None) -> pl.Series:
    """The column as addresses in their normal form. Empty cells are null."""
    addresses = table.frame[column] if cells is None else cells
    if addresses.dtype != pl.String or not addresses.str.contains(ADDRESS_PATTERN).all():
        addresses = to_hex(to_hex(addresses).str.strip_chars())
        table.reject(~addresses.str.contains(ADDRESS_PATTERN), column, "not an address")
    return addresses
