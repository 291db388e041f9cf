"""Result rows as CSV, JSON, JSON Lines or Parquet."""

from typing import IO, Literal

import polars as pl

RowFormat = Literal["csv", "json", "jsonl", "parquet"]

_ROWS_PER_WRITE = 100_000
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def write_rows(
    rows: pl.DataFrame, target: IO[bytes], row_format: RowFormat, *, header: bool = True
) -> None:
    """Write the rows. In CSV, text that a spreadsheet would run as a formula is made plain text."""
    if row_format == "parquet":
        rows.write_parquet(target)
        return
    rows = rows.with_columns(pl.col(pl.Datetime).dt.to_string(_TIME_FORMAT))
    if row_format == "json":
        target.write(f"{rows.write_json()}\n".encode())
        return
    # Text passes through Python, so that a closed pipe is a BrokenPipeError.
    for start in range(0, max(rows.height, 1), _ROWS_PER_WRITE):
        some = rows.slice(start, _ROWS_PER_WRITE)
        if row_format == "csv":
            inert = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
            text = some.with_columns(inert).write_csv(include_header=header and not start)
        else:
            text = some.write_ndjson()
        target.write(text.encode())
