"""Rows as a table for people to read."""

import shutil
import textwrap
from typing import IO

import polars as pl
import typer

from chainsieve.cli.text import REPLACEMENT, UNPRINTABLE
from chainsieve.findings import REASON_SEPARATOR

_COLOURS = {
    "high": "red",
    "reject": "red",
    "hold": "red",
    "elevated": "yellow",
    "warn": "yellow",
    "unknown": "cyan",
    "low": "green",
    "forward": "green",
}


def print_table(rows: pl.DataFrame, target: IO[bytes]) -> None:
    """Write aligned columns. Reasons stand under their row, one a line, and nothing is cut off."""
    cells = rows.with_columns(
        pl.col(pl.Float32, pl.Float64).cast(pl.Float64).round(4),
        pl.col(pl.Datetime).dt.to_string("%Y-%m-%d %H:%M:%S"),
    ).select(pl.all().cast(pl.String).fill_null("").str.replace_all(UNPRINTABLE, REPLACEMENT))
    names = [name for name in cells.columns if name != "reasons"]
    header = pl.DataFrame({name: [name] for name in names}).select(
        pl.all().str.replace_all(UNPRINTABLE, REPLACEMENT)
    )
    columns = [
        column.str.pad_end(max(column.str.len_chars()))
        for column in pl.concat([header, cells.select(names)])
    ]
    reasons = ["", *cells["reasons"]] if "reasons" in cells.columns else [""] * len(columns[0])
    on_terminal = target.isatty()
    width = shutil.get_terminal_size().columns
    for *row, why in zip(*columns, reasons, strict=True):
        if on_terminal:
            row = [
                typer.style(cell, fg=_COLOURS.get(cell.rstrip()), bold=True)
                if name in ("verdict", "action")
                else cell
                for name, cell in zip(names, row, strict=True)
            ]
        lines = ["  ".join(row).rstrip()]
        for reason in filter(None, why.split(REASON_SEPARATOR)):
            line = f"  - {reason}"
            if on_terminal:
                line = textwrap.fill(line, width, subsequent_indent="    ", break_long_words=False)
            lines.append(line)
        target.write("\n".join([*lines, ""]).encode())
