"""Result rows as CSV, JSON, JSON Lines or Parquet."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Literal

import msgspec
import polars as pl
from polars.io.plugins import register_io_source

from chainsieve.assessment_rows import FINDINGS
from chainsieve.provenance import Provenance

RowFormat = Literal["csv", "json", "jsonl", "parquet"]

_ROWS_PER_WRITE = 100_000
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def write_rows(
    batches: Iterable[pl.DataFrame],
    target: IO[bytes],
    row_format: RowFormat,
    provenance: Provenance | None = None,
) -> None:
    """Write one or more batches of rows, as they come.

    In CSV, text that a spreadsheet would run as a formula is made plain text. In JSON, each row
    ends with the provenance, as `checked`.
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
            target.write(_objects(piece, provenance, "\n") + b"\n" * bool(piece.height))
    else:
        target.write(b"[")
        for index, piece in enumerate(piece for piece in pieces if piece.height):
            target.write(b"," * bool(index) + _objects(piece, provenance, ","))
        target.write(b"]\n")


def _objects(rows: pl.DataFrame, provenance: Provenance | None, separator: str) -> bytes:
    """Findings differ in shape from row to row, so they come as JSON and are spliced in."""
    ending: list[pl.Expr] = []
    if rows.schema.get(FINDINGS) == pl.Binary:
        ending += [pl.lit(f',"{FINDINGS}":'), pl.lit(rows[FINDINGS].cast(pl.String))]
        rows = rows.drop(FINDINGS)
    if provenance is not None:
        ending.append(pl.lit(f',"checked":{msgspec.json.encode(provenance.in_brief()).decode()}'))
    opened = pl.struct(pl.all()).struct.json_encode().str.strip_suffix("}")
    objects = pl.concat_str(opened, *ending, pl.lit("}"))
    return str(rows.select(objects.str.join(separator)).item()).encode()


def _write_parquet(batches: Iterator[pl.DataFrame], target: IO[bytes]) -> None:
    first, second = next(batches), next(batches, None)
    if second is None:
        first.write_parquet(target)
        return
    # A source that yields its batches lets Polars write more rows than fit in memory.
    source = register_io_source(lambda *_: chain([first, second], batches), schema=first.schema)
    source.sink_parquet(target)
