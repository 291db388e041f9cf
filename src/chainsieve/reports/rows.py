"""Result rows as CSV, JSON, JSON Lines or Parquet."""

from typing import IO, Literal

import polars as pl

RowFormat = Literal["csv", "json", "jsonl", "parquet"]

_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def write_rows(
    rows: pl.DataFrame, target: IO[bytes], row_format: RowFormat, *, header: bool = True
) -> None:
    """Write the rows. In CSV, text that a spreadsheet would run as a formula is made plain text."""
    if row_format == "parquet":
        rows.write_parquet(target)
        return
    rows = rows.with_columns(pl.col(pl.Datetime).dt.to_string(_TIME_FORMAT))
    if row_format == "csv":
        inert = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
        rows.with_columns(inert).write_csv(target, include_header=header)
    elif row_format == "jsonl":
        rows.write_ndjson(target)
    else:
        rows.write_json(target)
        target.write(b"\n")
