"""Columns of addresses, and the file that `--addresses` names."""

import polars as pl

from chainsieve.chain.addresses import ADDRESS_PATTERN, is_address
from chainsieve.errors import InputError
from chainsieve.tables.files import Source, one
from chainsieve.tables.reading import read_table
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


def read_addresses(source: Source) -> list[str]:
    """One address a line, or a table with an `address` column. Repeats count once."""
    source = one(source)
    table = read_table(source, header=False)
    column = table.find("address")
    if column is None:
        cells = table.frame.select(pl.all().cast(pl.String))
        if cells.width == 1:
            column = cells.columns[0]
            heading = cells[column].str.to_lowercase() == "address"
            above = heading.reverse().cum_max().reverse()
            table = table.filter(~(above | cells[column].str.starts_with("#")))
        elif cells.height and is_address(cells[0, 0] or ""):
            column = cells.columns[0]
        else:
            table = read_table(source)
            column = table.find("address")
    if column is None:
        raise InputError(f"{table.name}: expected one address a line, or an `address` column")
    return to_addresses(table, column).drop_nulls().unique(maintain_order=True).to_list()
