"""One reader for every kind of table that users bring. The content decides, not the file name."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import msgspec
import polars as pl

from chainsieve.errors import InputError
from chainsieve.nesting import decode_json
from chainsieve.tables.delimited import BATCH_CHARACTERS, read_delimited
from chainsieve.tables.files import (
    Opened,
    Source,
    Upload,
    as_text,
    expand,
    name_of,
    one,
    open_bytes,
    packed_size,
    read_bytes,
    read_text,
)
from chainsieve.tables.limits import MAX_UNPACKED_BYTES, check_shape, too_large, unpacking_room
from chainsieve.tables.table import Table, column_key, literal_name, records_table
from chainsieve.tables.workbooks import read_workbook

__all__ = [
    "Documents",
    "Source",
    "Table",
    "Upload",
    "column_key",
    "expand",
    "read_batches",
    "read_bytes",
    "read_table",
    "read_text",
]

BATCH_ROWS = 500_000

_JSON = msgspec.json.Decoder(float_hook=str)  # Floats would round amounts.


@dataclass(frozen=True, slots=True)
class Documents:
    """Decoded JSON values: the lines of a JSON Lines file, or the items of an array."""

    values: list[Any]
    name: str
    rows: list[int]

    def table(self) -> Table:
        for row, value in zip(self.rows, self.values, strict=True):
            if not isinstance(value, dict):
                raise InputError(f"{self.name}, row {row}: expected a JSON object")
        return records_table(self.values, self.name, self.rows)


def read_table(source: Source, *, header: bool = True, surplus: bool = False) -> Table:
    """One whole CSV, xlsx, JSON, JSON Lines or Parquet file, or a data frame.

    Filled fields past the header's last are an error, unless `surplus` keeps them unnamed.
    """
    parts = [
        batch.table() if isinstance(batch, Documents) else batch
        for batch in read_batches(one(source), header=header, surplus=surplus)
    ]
    if len(parts) == 1:
        return parts[0]
    frame = pl.concat([part.frame for part in parts], how="diagonal")
    rows = pl.concat([pl.Series(part.rows, dtype=pl.Int64) for part in parts])
    return Table(frame, parts[0].name, rows, parts[0].decimal_comma)


def read_batches(
    source: Opened,
    *,
    header: bool = True,
    surplus: bool = False,
    wanted: Container[str] | None = None,
) -> Iterator[Table | Documents]:
    """The source in pieces of bounded size; at least one. Parquet gives only `wanted` keys."""
    name = name_of(source)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        yield from _frame_batches(source.lazy(), name)
        return
    with open_bytes(source) as stream:
        start = stream.peek(256)[:256]
        if start.startswith(b"PAR1"):
            plain = isinstance(source, Path) and source.suffix.lower() == ".parquet"
            content = source if plain and isinstance(source, Path) else read_bytes(source)
            room = unpacking_room(packed_size(source))
            yield from _frame_batches(pl.scan_parquet(content, glob=False), name, wanted, room)
        elif start.startswith(b"PK\x03\x04"):
            yield read_workbook(
                Upload(name, read_bytes(source), packed_size(source)), header=header
            )
        elif start.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1] in (b"{", b"["):
            yield from _read_json(as_text(stream), name)
        else:
            yield from read_delimited(as_text(stream), name, header=header, surplus=surplus)


def _frame_batches(
    frame: pl.LazyFrame,
    name: str,
    wanted: Container[str] | None = None,
    most_cells: int | None = None,
) -> Iterator[Table]:
    start = 0
    try:
        names = frame.collect_schema().names()
        if most_cells is not None:
            check_shape(name, frame.select(pl.len()).collect().item(), len(names), most_cells)
        columns = {literal_name(title): pl.nth(index) for index, title in enumerate(names)}
        if wanted is not None:
            columns = {t: c for t, c in columns.items() if column_key(t) in wanted} or columns
        frame = frame.select(column.alias(title) for title, column in columns.items())
        while (batch := frame.slice(start, BATCH_ROWS).collect()).height or not start:
            yield Table(batch, name, range(start + 1, start + 1 + batch.height), False)
            if batch.height < BATCH_ROWS:
                return
            start += BATCH_ROWS
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name}: damaged or cut off: {str(error).splitlines()[0]}") from None


def _read_json(stream: TextIO, name: str) -> Iterator[Documents]:
    first, row = "", 0
    while not first.strip():
        first, row = stream.readline(MAX_UNPACKED_BYTES), row + 1
    try:
        value = decode_json(_JSON, first)
    except msgspec.DecodeError:  # One document, spread over many lines.
        pieces = [first]
        while piece := stream.read(BATCH_CHARACTERS):
            pieces.append(piece)
            if len(pieces) * BATCH_CHARACTERS > MAX_UNPACKED_BYTES:
                raise too_large(name) from None
        value = _decode("".join(pieces), name, 1)
    if isinstance(value, list):
        yield Documents(value, name, list(range(1, len(value) + 1)))
        values, rows = [], []
    else:
        values, rows = [value], [row]
    size = 0
    while line := stream.readline(MAX_UNPACKED_BYTES):
        row += 1
        if not line.isspace():
            values.append(_decode(line, name, row))
            rows.append(row)
        if (size := size + len(line)) > BATCH_CHARACTERS:
            yield Documents(values, name, rows)
            values, rows, size = [], [], 0
    if values:
        yield Documents(values, name, rows)


def _decode(text: str, name: str, row: int) -> Any:
    try:
        return decode_json(_JSON, text)
    except msgspec.DecodeError as error:
        raise InputError(f"{name}, row {row}: not valid JSON: {error}") from None
