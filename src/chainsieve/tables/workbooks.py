"""xlsx workbooks. Each is measured first, since the parser allocates a sheet's whole rectangle."""

import io
import re
from functools import lru_cache
from xml.etree import ElementTree

import polars as pl

from chainsieve.errors import InputError
from chainsieve.tables.delimited import header_index, tidy
from chainsieve.tables.files import Upload, unzip
from chainsieve.tables.limits import check_shape, too_packed, unpacking_room
from chainsieve.tables.table import Table

_CELL_NAME = re.compile(r"([A-Za-z]{1,7})(\d{1,10})")
_OTHER_FORMATS = ("content.xml", "workbook.bin")
_CELLS_FOR_EACH_FILLED = 20


def read_workbook(file: Upload, *, header: bool) -> Table:
    """The only sheet that holds data."""
    import fastexcel

    name = file.name
    try:
        _measure(file)
        book = fastexcel.read_excel(file.content)
        sheets = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in book.sheet_names
        ]
    except InputError:
        raise
    except (fastexcel.FastExcelError, ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name}: not a readable xlsx workbook: {error}") from None
    used = [sheet for sheet in sheets if sheet.height]
    if len(used) != 1:
        raise InputError(f"{name}: {len(used)} sheets hold data; save one as a file of its own")
    cells = pl.DataFrame({f"column_{i + 1}": column for i, column in enumerate(used[0])})
    sample = [list(row) for row in cells.head(40).fill_null("").rows()]
    start = header_index(sample, name)
    names = sample[start] if header else [""] * cells.width
    return tidy(cells[start + header :], names, name, start + header + 1, decimal_comma=False)


def _measure(file: Upload) -> None:
    parts = unzip(file, lambda _: True)
    if any(part.name.lower().endswith(_OTHER_FORMATS) for part in parts):
        raise InputError(f"{file.name}: is an ods or xlsb workbook; save it as xlsx or CSV")
    shared = [
        sum(map(len, text.itertext()))
        for part in parts
        if part.name.lower().endswith("sharedstrings.xml")
        for text in ElementTree.fromstring(part.content)
    ]
    room = unpacking_room(len(file.content))
    for part in parts:
        if b"sheetData" in part.content:
            room -= _measure_sheet(file.name, part.content, shared)
    if room < 0:
        raise too_packed(file.name)


def _measure_sheet(name: str, sheet: bytes, shared: list[int]) -> int:
    """Check the sheet's extent. Returns the characters that its shared strings come to."""
    row = height = width = filled = characters = 0
    for _, element in ElementTree.iterparse(io.BytesIO(sheet)):
        if not element.tag.endswith("row") or element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 1)), 0
        for cell in element:
            place = _CELL_NAME.fullmatch(cell.get("r", ""))
            column = _column_number(place[1]) if place else column + 1
            if len(cell):  # An empty cell may be there only for its colour.
                filled += 1
                height, width = max(height, int(place[2]) if place else row), max(width, column)
                if cell.get("t") == "s" and cell[-1].text:
                    characters += shared[int(cell[-1].text)]
        element.clear()
    check_shape(name, height, width, filled * _CELLS_FOR_EACH_FILLED)
    return characters


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(reversed(letters.upper())))
