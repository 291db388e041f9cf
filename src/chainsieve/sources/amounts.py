"""Exact amounts. Each is a string of digits and a count of decimals, and never a float."""

import polars as pl

from chainsieve.sources.transfers import ETHER_DECIMALS
from chainsieve.tables.cells import plain_numbers
from chainsieve.tables.table import Table

_UNITS = {"wei": 0, "gwei": 9}
_MAX_DIGITS = 78
_MAX_DECIMALS = 255


def from_hex(cells: pl.Series) -> pl.Series:
    """`0x` quantities of up to 256 bits, as decimal digits."""
    digits = cells.str.slice(2).str.strip_chars_start("0").str.pad_start(1, "0")
    small = digits.str.to_integer(base=16, dtype=pl.Int128, strict=False).cast(pl.String)
    large = (small.is_null() & digits.is_not_null()).arg_true()
    return small.scatter(large, [str(int(text, 16)) for text in digits.gather(large)])


def base_units(table: Table, column: str) -> pl.Series:
    """A column of wei or base units, as digits. A fraction means that it holds something else."""
    cells = table.frame[column]
    if cells.dtype == pl.Binary:
        cells = "0x" + cells.bin.encode("hex")
    cells = cells.cast(pl.String)
    if cells.str.contains(rf"^(?:0|[1-9][0-9]{{0,{_MAX_DIGITS - 1}}})$").all():
        return cells
    if (hexadecimal := cells.str.starts_with("0x").fill_null(False)).any():
        faulty = hexadecimal & ~cells.str.contains("^0x[0-9a-fA-F]{0,64}$")
        table.reject(faulty, column, "not a 256-bit number")
        cells = from_hex(cells.set(~hexadecimal, None)).fill_null(cells)
        if (hexadecimal | cells.is_null()).all():
            return cells
    digits, decimals = _exact(table, column, cells, 0)
    table.reject(decimals > 0, column, "but this layout counts in wei or base units")
    return digits


def ether(table: Table, column: str, cells: pl.Series | None = None) -> pl.Series:
    """A column of the coin, perhaps with units as in `0.5 POL` or `3 wei`, as digits of wei."""
    cells = (table.frame[column] if cells is None else cells).cast(pl.String)
    number = cells
    shift: int | pl.Series = ETHER_DECIMALS
    if cells.str.contains("[A-Za-z]$").any():
        unit = cells.str.extract(r"(?i)[\d\s](g?wei)$").str.to_lowercase()
        shift = unit.replace_strict(_UNITS, default=ETHER_DECIMALS, return_dtype=pl.Int64)
        number = cells.str.replace(r"(?i)(\d)(?:\s+[a-z]{1,10}|g?wei|eth(?:er)?)$", "$1")
    # Digits below one wei are the noise of a spreadsheet's floats.
    digits, decimals = _exact(table, column, number, shift)
    kept = (pl.lit(digits).str.len_bytes() - decimals.cast(pl.Int64)).clip(0)
    return pl.select(pl.lit(digits).str.slice(0, kept).str.pad_start(1, "0")).to_series()


def whole_tokens(
    table: Table, column: str, cells: pl.Series | None = None
) -> tuple[pl.Series, pl.Series]:
    """A column of whole tokens, as digits and decimals."""
    return _exact(
        table, column, (table.frame[column] if cells is None else cells).cast(pl.String), 0
    )


def _exact(
    table: Table, column: str, cells: pl.Series, shift: int | pl.Series
) -> tuple[pl.Series, pl.Series]:
    """The cells times 10**shift, as digits and the fewest decimals that hold them."""
    text = plain_numbers(table, column, cells)
    table.reject(text.str.starts_with("-"), column, "but an amount cannot be negative")
    mantissa, power = text.str.to_lowercase().str.split_exact("e", 1).struct.unnest()
    before, after = mantissa.str.strip_prefix("+").str.split_exact(".", 1).struct.unnest()
    parts = pl.DataFrame({"whole": before, "fraction": after.fill_null(""), "power": power})
    whole, fraction = pl.col("whole"), pl.col("fraction")
    written = (whole + fraction).str.strip_chars_start("0")
    significant = written.str.strip_chars_end("0")
    zeros = (
        pl.col("power").cast(pl.Int64).fill_null(0)
        + shift
        + written.str.len_bytes()
        - significant.str.len_bytes()
        - fraction.str.len_bytes()
    )
    zeros = pl.when(significant == "").then(0).otherwise(zeros)
    length = significant.str.len_bytes() + zeros.clip(0)
    digits, decimals = (
        parts.lazy()
        .select(
            digits=significant.str.pad_end(length.clip(1).fill_null(1), "0"),
            decimals=(-zeros).clip(0),
        )
        .collect()
    )
    too_long = (digits.str.len_bytes() > _MAX_DIGITS + 1) | (decimals > _MAX_DECIMALS)
    table.reject(too_long, column, "which is beyond 256 bits")
    return digits, decimals.cast(pl.UInt8)


def amount_text() -> pl.Expr:
    """What a transfer moved, as an exact decimal such as `0.5`."""
    decimals = pl.col("decimals").fill_null(0).cast(pl.Int64)
    digits = pl.when("failed").then(pl.lit("0")).otherwise("value").str.pad_start(decimals + 1, "0")
    point = digits.str.len_bytes() - decimals
    fraction = digits.str.slice(point).str.strip_chars_end("0")
    return (digits.str.slice(0, point) + "." + fraction).str.strip_suffix(".")
