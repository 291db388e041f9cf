"""Reading a list from the files that people publish.

Such files hold other addresses too: victims, tokens, ones quoted in a comment. So entries come
from one column, and a file is refused if it does not say which.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from chainsieve.chain.addresses import ADDRESS_PATTERN, is_address
from chainsieve.entities.store import AddressList, Entry, ListKind, list_name, today
from chainsieve.errors import InputError
from chainsieve.nesting import decode_json
from chainsieve.progress import log
from chainsieve.sources.address_files import to_hex
from chainsieve.tables.files import Source, Upload, name_of, one, read_bytes, read_text
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table, column_key, records_table

_LONGEST_NOTE = 200
_BINARY_FILES = (b"PAR1", b"PK\x03\x04")
_COMMENT = r"#|//"
_COMMENT_LINE = re.compile(rf"(?m)^[ \t\"]*(?:{_COMMENT})(?![,;\t]).*$")
_SEPARATORS = r"[,;\t|]"
_ENTRY_LINE = re.compile(r"[\s\"']*([^\s,;|#/\"']*)[\s,;|\"']*(.*)")
_ADDRESS_INSIDE = re.compile(r"0x[0-9a-f]{40}\b", re.IGNORECASE)

# Column names, as `column_key` writes them.
_CULPRIT = re.compile(r"attacker|scam|phish|fraud|drainer|lookalike|sanction|banned|blacklist")
_PLAIN = re.compile(r"(eth|ethereum|wallet|account)?address(es)?|wallet|account")
_BYSTANDER = re.compile(r"victim|intended|reporter|reportedby|comment|note|description")
_NOTE = re.compile(r"comment|note|description|reason|name|tag|label|category|phishingtype")
_NOTE_OF_TAGS = re.compile(r"tags?$|labels?$|category")
# Tsuchiya et al.'s poisoning payments: `addr` is the token, and the payee is the look-alike.
_KNOWN_TABLES = {("topicstoaddr", "intendedaddr"): "topicstoaddr"}

# Etherscan's labels for accounts that no allow list should hold.
_WARNING_LABELS = (
    r"(?i)\b(?:blocked|phish\w*|fake_\w+|scam|heist|exploit|hack|sanction\w*|ponzi|take-action)\b"
)


def read_list(
    name: str,
    kind: ListKind,
    source: Source,
    *,
    column: str | None = None,
    matching: str | None = None,
) -> AddressList:
    """The list in a text, CSV, JSON, xlsx or Parquet file. What is left out is logged."""
    name, file = list_name(name), one(source)
    table = _as_table(file, column) if isinstance(file, Path | Upload) else read_table(file)
    chosen = _entry_column(table, column)
    others = [each for each in table.frame.columns if each != chosen]
    rows = table.frame.select(
        address=to_hex(table.frame[chosen]).str.strip_chars(),
        note=_joined(table, [each for each in others if _NOTE.search(column_key(each))]),
        tags=_joined(table, [each for each in others if _NOTE_OF_TAGS.search(column_key(each))]),
    )
    valid = rows["address"].str.contains(ADDRESS_PATTERN).fill_null(False)
    _report_skipped(table, chosen, ~valid & rows["address"].is_not_null())
    rows = rows.filter(valid)
    if matching:
        wanted = pl.col("note").str.to_lowercase().str.contains(matching.lower(), literal=True)
        rows = rows.filter(wanted)
    if kind == ListKind.ALLOW:
        rows = _without_warned(rows, table.name)
    if rows.is_empty():
        raise InputError(f"{table.name}: holds no address for the list")
    notes = rows.unique("address", keep="first", maintain_order=True).select("address", "note")
    entries = {address: Entry(note[:_LONGEST_NOTE]) for address, note in notes.iter_rows()}
    origin = Path(table.name).name
    return AddressList(name, kind, _date_in(origin) or today(), origin, entries)


def _as_table(file: Path | Upload, column: str | None) -> Table:
    content = Upload(name_of(file), read_bytes(file))
    if not content.content.startswith(_BINARY_FILES):
        text = _COMMENT_LINE.sub("", read_text(content))
        content = replace(content, content=text.encode())
        if text.lstrip().startswith(("[", "{")):
            with suppress(msgspec.DecodeError):  # It may be JSON Lines.
                records = _json_records(decode_json(msgspec.json.Decoder(), text), column)
                return records_table(records, content.name)
        elif column is None and (lines := _one_a_line(text, content.name)):
            return lines
    table = read_table(content, surplus=True)
    if any(map(is_address, table.frame.columns)):
        return read_table(content, header=False, surplus=True)
    return table


def _json_records(document: Any, column: str | None) -> list[dict[str, Any]]:
    if isinstance(document, list):
        return [item if isinstance(item, dict) else _record(item) for item in document]
    if any(map(is_address, document)):
        return [
            (facts if isinstance(facts, dict) else {"note": facts}) | {"address": address}
            for address, facts in document.items()
        ]
    # A wrapper: each array in it is a column of its own, or the rows of a table.
    arrays = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    if column in arrays:
        arrays = {column: arrays[column]}
    if len(arrays) == 1 and not _BYSTANDER.search(column_key(key := next(iter(arrays)))):
        rows = _json_records(arrays[key], column)
        return [{key: row.pop("address", None), **row} for row in rows] if key == column else rows
    return [{key: item} for key, items in arrays.items() for item in items] or [document]


def _record(item: Any) -> dict[str, Any]:
    if isinstance(item, list):
        return {f"column_{place}": cell for place, cell in enumerate(item, 1)}
    return {"address": item}


def _one_a_line(text: str, name: str) -> Table | None:
    """Lines of an address and perhaps a remark, or `None` if the text is a table."""
    lines = [(row, line) for row, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;"')]
    start = next((at for at, (_, line) in enumerate(lines) if _ADDRESS_INSIDE.search(line)), None)
    if start is None:
        raise InputError(f"{name}: holds no address")
    heading = lines[start - 1][1].strip(' \t,;"') if start else "address"
    split = [_ENTRY_LINE.findall(line)[0] for _, line in lines[start:]]
    if re.search(_SEPARATORS, heading) or not is_address(split[0][0]):
        return None
    for (row, _), (_, rest) in zip(lines[start:], split, strict=True):
        fields = re.split(_SEPARATORS, re.split(_COMMENT, rest)[0])
        if any(is_address(field.strip(" \"'")[:42]) for field in fields):
            raise InputError(
                f"{name}, row {row}: more than one address, and no header to say which is listed; "
                "put one on each line, or choose with --column column_1"
            )
    title = heading if len(heading.split()) <= 2 else "address"
    records = [{title: first, "note": rest.strip("#/ \t,;\"'")} for first, rest in split]
    return records_table(records, name, [row for row, _ in lines[start:]])


def _entry_column(table: Table, column: str | None) -> str:
    if column is not None:
        if found := table.find(column):
            return found
        raise InputError(f"{table.name}: no column {column!r} among {_listed(table.frame.columns)}")
    for signature, key in _KNOWN_TABLES.items():
        if all(each in table.keys for each in signature):
            return table.keys[key]
    holding = [cells.name for cells in table.frame if _holds_addresses(cells)]
    if not holding:
        raise InputError(f"{table.name}: no column holds addresses")
    possible = [name for name in holding if not _BYSTANDER.search(column_key(name))]
    named = [
        name
        for name in possible
        if _CULPRIT.search(column_key(name)) or _PLAIN.fullmatch(column_key(name))
    ]
    # A lone unnamed survivor is no evidence: beside `victim` it may be the token.
    for candidates in (named, possible if possible == holding else []):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{table.name}: say with --column which addresses to list: {_listed(holding)}",
    )


def _holds_addresses(cells: pl.Series) -> bool:
    if cells.dtype not in (pl.String, pl.Binary, pl.Categorical):
        return False
    return to_hex(cells).str.strip_chars().str.contains(ADDRESS_PATTERN).any()


def _listed(columns: list[str]) -> str:
    return ", ".join(name[:40] for name in columns[:20])


def _joined(table: Table, columns: list[str]) -> pl.Expr:
    """These columns as one line of text. JSON arrays lose their brackets and quotes."""
    texts = []
    for cells in map(table.frame.get_column, columns):
        if cells.dtype == pl.List:
            cells = cells.cast(pl.List(pl.String)).list.join(", ")
        text = pl.lit(cells.cast(pl.String))
        unwrapped = text.str.replace_all('","', ", ").str.strip_chars('[]"')
        text = pl.when(text.str.contains(r'^\[(".*")?\]$')).then(unwrapped).otherwise(text)
        texts.append(pl.when(text != "").then(text))
    line = pl.concat_str(texts, separator=", ", ignore_nulls=True) if texts else pl.lit("")
    return line.str.replace_all(r"[\s;]+", " ")


def _report_skipped(table: Table, column: str, skipped: pl.Series) -> None:
    if count := skipped.sum():
        row = skipped.arg_true()[0]
        first = table.error(row, f"{str(table.frame[column][row])[:80]!r} is not an address")
        log.warning("Skipped %s%s", first, f", and {count - 1:,} more like it" if count > 1 else "")


def _without_warned(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    warned = pl.col("tags").str.contains(_WARNING_LABELS).any().over("address")
    if count := rows.filter(warned)["address"].n_unique():
        log.warning(
            "Left out %s addresses that %s itself labels as blocked or fraudulent.",
            f"{count:,}",
            name,
        )
    return rows.filter(~warned)


def _date_in(file_name: str) -> str | None:
    found = re.search(r"\d{4}-\d\d-\d\d", file_name)
    with suppress(ValueError):
        return date.fromisoformat(found[0]).isoformat() if found else None
    return None
