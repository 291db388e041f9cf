"""Any file that a list comes in, as a table."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from chainsieve.entities.categories import Category
from chainsieve.entities.documents import document_table, is_yaml, yaml_document
from chainsieve.entities.notation import ADDRESS_INSIDE, is_any_address
from chainsieve.entities.sdn import sdn_table
from chainsieve.errors import InputError
from chainsieve.nesting import decode_json
from chainsieve.tables.files import Source, Upload, name_of, one, read_bytes, read_text
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table, records_table

_BINARY_FILES = (b"PAR1", b"PK\x03\x04")
_COMMENT = r"#|//"
_COMMENT_LINE = re.compile(rf"(?m)^[ \t\"]*(?:{_COMMENT})(?![,;\t]).*$")
_SEPARATORS = r"[,;\t|]"
_FILLED_LINE = re.compile(r"(?m)^[ \t\r,;\"]*[^\s,;\"].*")
_ENTRY_LINE = re.compile(r"\s*(?:[-*•]\s|\d+[.)]\s)?[\s\"']*([^\s,;|#/\"']*)[\s,;|\"']*(.*)")


def list_table(source: Source, column: str | None) -> tuple[Table, Category | None]:
    """The file's rows, and the category of them all if its very format gives one."""
    file = one(source)
    if not isinstance(file, Path | Upload):
        return read_table(file), None
    content = Upload(name_of(file), read_bytes(file))
    if not content.content.startswith(_BINARY_FILES):
        text = _COMMENT_LINE.sub("", read_text(content).replace("\0", " "))
        if column is None and (sanctioned := sdn_table(text, content.name)):
            return sanctioned, Category.SANCTIONS
        if table := _text_table(text, content.name, column):
            return table, None
        content = replace(content, content=text.encode())
    table = read_table(content, surplus=True)
    if any(map(is_any_address, table.frame.columns)):
        table = read_table(content, header=False, surplus=True)
    return table, None


def _text_table(text: str, name: str, column: str | None) -> Table | None:
    """`None` if the text is for the reader of tables."""
    if text.lstrip().startswith(("[", "{")):
        with suppress(msgspec.DecodeError):  # It may be JSON Lines.
            return document_table(decode_json(msgspec.json.Decoder(), text), name, column)
        return None
    if is_yaml(text):
        return document_table(yaml_document(text, name), name, column)
    return _one_a_line(text, name) if column is None else None


def _one_a_line(text: str, name: str) -> Table | None:
    """Lines of an address and perhaps a remark, or `None` if the text is a table."""
    heading, row, counted = "address", 1, 0
    rows: list[int] = []
    records: list[tuple[str, str]] = []
    for line in _FILLED_LINE.finditer(text):
        row, counted = row + text.count("\n", counted, line.start()), line.start()
        if not records and not ADDRESS_INSIDE.search(line[0]):
            heading = line[0].strip(' \t\r,;"')
            continue
        first, rest = _ENTRY_LINE.findall(line[0])[0]
        if not records and (re.search(_SEPARATORS, heading) or not is_any_address(first)):
            return None
        fields = re.split(_SEPARATORS, re.split(_COMMENT, rest)[0]) if rest else ()
        if any(ADDRESS_INSIDE.match(field.strip(" \"'")) for field in fields):
            raise InputError(
                f"{name}, row {row}: more than one address, and no header to say which is listed; "
                "put one on each line, or choose with --column column_1"
            )
        rows.append(row)
        records.append((first, rest.strip("#/ \t\r,;\"'")))
    if not records:
        raise InputError(f"{name}: holds no address")
    title = heading if len(heading.split()) <= 2 and heading != "note" else "address"
    return records_table([{title: first, "note": note} for first, note in records], name, rows)
