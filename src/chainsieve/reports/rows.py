"""Result rows as CSV, JSON, JSON Lines or Parquet."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Literal

import polars as pl

from chainsieve.findings import Assessment

RowFormat = Literal["csv", "json", "jsonl", "parquet"]

_ROWS_PER_WRITE = 100_000
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def assessment_rows(assessments: Iterable[Assessment], subject: str) -> pl.DataFrame:
    """A row for each assessment, whose first column is named `subject`."""
    rows = [(each.subject, each.verdict.value, each.score, each.reasons) for each in assessments]
    schema = {subject: pl.String, "verdict": pl.String, "score": pl.Float64, "reasons": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row")


def write_rows(batches: Iterable[pl.DataFrame], target: IO[bytes], row_format: RowFormat) -> None:
    """Write one or more batches of rows, as they come.

    In CSV, text that a spreadsheet would run as a formula is made plain text.
    """
    if row_format == "parquet":
        _write_parquet(iter(batches), target)
        return
    # Text passes through Python, so that a closed pipe is a BrokenPipeError.
    pieces = (
        batch.slice(start, _ROWS_PER_WRITE).with_columns(
            pl.col(pl.Datetime).dt.to_string(_TIME_FORMAT)
        )
        for batch in batches
        for start in range(0, max(batch.height, 1), _ROWS_PER_WRITE)
    )
    if row_format == "csv":
        inert = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
        for index, piece in enumerate(pieces):
            target.write(piece.with_columns(inert).write_csv(include_header=not index).encode())
    elif row_format == "jsonl":
        for piece in pieces:
            target.write(piece.write_ndjson().encode())
    else:
        target.write(b"[")
        for index, piece in enumerate(piece for piece in pieces if piece.height):
            target.write(f"{',' if index else ''}{piece.write_json()[1:-1]}".encode())
        target.write(b"]\n")


def _write_parquet(batches: Iterator[pl.DataFrame], target: IO[bytes]) -> None:
    first, second = next(batches), next(batches, None)
    if second is None:  # Most results are one frame, and need not wait for Arrow to load.
        first.write_parquet(target)
        return
    from pyarrow.parquet import ParquetWriter

    with ParquetWriter(target, first.to_arrow().schema, compression="zstd") as writer:
        for batch in chain([first, second], batches):
            writer.write_table(batch.to_arrow())
