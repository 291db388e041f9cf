"""CSV as people save it: any common separator, a title above the header, empty rows."""

import csv
import io
import re
import statistics
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import polars as pl

from chainsieve.errors import InputError
from chainsieve.tables.limits import check_shape
from chainsieve.tables.table import Table, literal_name

BATCH_CHARACTERS = 48 << 20
MAX_ROW_CHARACTERS = 16 << 20

_SAMPLE_ROWS = 40
_SNIFFED_CHARACTERS = 3_000

csv.field_size_limit(MAX_ROW_CHARACTERS)


def read_delimited(
    stream: TextIO, name: str, *, header: bool = True, surplus: bool = False
) -> Iterator[Table]:
    """The file's rows in batches. Columns that have no name are `column_1` and so on."""
    pieces = _whole_rows(stream, name)
    text = next(pieces)
    separator = _separator(text)
    lines = _lines(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        sample = [(row, reader.line_num) for row in islice(reader, _SAMPLE_ROWS)]
    except csv.Error as error:
        raise InputError(f"{name}, row {reader.line_num}: not valid CSV: {error}") from None
    rows = [row for row, _ in sample]
    start = header_index(rows, name)
    if header:
        names = rows[start]
        start += 1
    else:
        names = [""] * len(rows[start])
    if surplus:
        names += [""] * (max(map(len, rows)) - len(names))
    skipped_lines = sample[start - 1][1] if start else 0
    text = text[sum(map(len, islice(_lines(text), skipped_lines))) :]
    first_row = start + 1
    while True:
        check_shape(name, _row_count(text, len(names)), len(names) + 1, len(text))
        cells = _parse(text, separator, len(names), name, first_row)
        yield tidy(cells, names, name, first_row, decimal_comma=None)
        first_row += cells.height
        if not (text := next(pieces, "")):
            return


def _lines(text: str) -> Iterator[str]:
    return (line.group() for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _row_count(text: str, width: int) -> int:
    """The lines, less those inside quotes where that could matter to the table's size."""
    lines = text.count("\n")
    return lines if lines * width < len(text) else re.sub(r'"[^"]*"', "", text).count("\n")


def _whole_rows(stream: TextIO, name: str) -> Iterator[str]:
    text = stream.read(BATCH_CHARACTERS)
    while True:
        rest: list[str] = []
        if len(text) == BATCH_CHARACTERS:
            quotes, room = text.count('"') if '"' in text else 0, MAX_ROW_CHARACTERS
            while (not rest or quotes % 2) and (line := stream.readline(room)):
                rest.append(line)
                quotes += line.count('"')
                if (room := room - len(line)) <= 0:
                    raise InputError(f"{name}: a row is over {MAX_ROW_CHARACTERS >> 20} MiB long")
        yield text + "".join(rest)
        if not (text := stream.read(BATCH_CHARACTERS)):
            return


def _separator(text: str) -> str:
    # Quoted text and long runs say nothing about the separator, and make the sniffer slow.
    head = re.sub(r'"[^"]*"|\w{12,}|\x00', "a", text[: _SNIFFED_CHARACTERS * 40])
    head = head[:_SNIFFED_CHARACTERS]
    if not re.search(r"[;\t|]", head):  # The sniffer takes a fifth of a short run to import.
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(head.rpartition("\n")[0] or head, delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","


def header_index(rows: list[list[str]], name: str) -> int:
    """The first row that is as full as the rows of data. Titles above it are emptier."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise InputError(f"{name}: the file is empty")
    usual = statistics.median_high([count for count in filled if count][-10:])
    # A header may leave a few columns unnamed, such as the index that pandas writes.
    return next(
        index
        for index, (row, count) in enumerate(zip(rows, filled, strict=True))
        if count and count + (not row[0].strip()) >= 0.8 * usual
    )


def _parse(text: str, separator: str, width: int, name: str, first_row: int) -> pl.DataFrame:
    schema = {f"column_{index + 1}": pl.String() for index in range(width + 1)}
    last_line = text[text.rfind("\n") + 1 :]
    if not last_line.strip() or last_line.count(separator) >= width - 1:
        try:
            # The line of separators fixes the width, whatever the first row holds.
            content = f"{separator * width}\n{text}".encode()
            cells = pl.read_csv(content, has_header=False, separator=separator, schema=schema)[1:]
            if not text[:4096].count(f'{separator} "'):
                return cells
        except pl.exceptions.PolarsError:
            pass
    # Polars neither names the row of a fault nor takes a space before a quote.
    return pl.DataFrame(_strict_rows(text, separator, width, name, first_row), schema, orient="row")


def _strict_rows(
    text: str, separator: str, width: int, name: str, first_row: int
) -> list[list[str]]:
    rows: list[list[str]] = []
    row: list[str] = []
    try:
        for row in csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        ):
            rows.append([*row[:width], *[""] * (width - len(row)), "".join(row[width:])])
    except csv.Error as error:
        where = f"{name}, row {first_row + len(rows)}"
        raise InputError(f"{where}: a quote is misplaced or the file is cut off: {error}") from None
    if len(row) < width and not text.endswith("\n"):
        where = f"{name}, row {first_row + len(rows) - 1}"
        raise InputError(f"{where}: {len(row)} of {width} fields; the file is cut off")
    return rows


def tidy(
    cells: pl.DataFrame, names: list[str], name: str, first_row: int, *, decimal_comma: bool | None
) -> Table:
    """Name the columns, trim the cells, and drop rows and unnamed columns that hold nothing."""
    cells = cells.select(pl.all().str.strip_chars()).select(pl.when(pl.all() != "").then(pl.all()))
    table = Table(cells, name, range(first_row, first_row + cells.height))
    for surplus in cells[:, len(names) :]:
        if surplus.null_count() < len(surplus):
            row = surplus.is_not_null().arg_true()[0]
            raise table.error(row, f"more fields than the header's {len(names)}")
    table = table.filter(cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
    columns: dict[str, pl.Series] = {}
    for column, title in zip(table.frame, (literal_name(n.strip()) for n in names), strict=False):
        if title in columns:
            raise InputError(f"{name}: two columns are named {title!r}")
        if title or column.null_count() < len(column):
            columns[title or column.name] = column
    return Table(pl.DataFrame(columns), name, table.rows, decimal_comma)
