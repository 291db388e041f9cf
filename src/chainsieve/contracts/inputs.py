"""Bytecode from whatever the user has: hex, binary, artifacts, tables and folders of them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import polars as pl

from chainsieve.chain.addresses import is_address
from chainsieve.contracts.artifacts import (
    CODE_FIELDS,
    compiled_contracts,
    listed_contracts,
    parse_hex,
    unfenced,
)
from chainsieve.errors import InputError
from chainsieve.nesting import decode_json
from chainsieve.progress import log
from chainsieve.tables.files import (
    Opened,
    Source,
    Upload,
    expand,
    name_of,
    read_bytes,
    read_text,
    user_path,
)
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table

CODE_SUFFIXES = {".hex", ".bin", ".bin-runtime", ".evm", ".code", ".bytecode", ".runtime"}
_MAYBE_CODE_SUFFIXES = {".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".parquet", ".xlsx"}
# Frameworks repeat every artifact there.
_SKIPPED_FOLDERS = {"build-info", "cache", "node_modules"}

NAME_COLUMNS = ("address", "contract_address", "source", "id", "name", "contract_name", "contract")
_TABLE_MAGIC = (b"PAR1", b"PK\x03\x04")
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x19]")
_BYTECODE_FIELD = re.compile("(?i)byte.?code")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_HEX_START = re.compile(r"\s*[\"']?(0[xX][0-9a-fA-F]*(\s|$|[\"'])|(0[xX])?[0-9a-fA-F\s]{8})")
_ONLY_HEX = re.compile(r"[0-9a-fA-FxX\s]*")


class Code(NamedTuple):
    """One contract's bytes, and what to call it in results."""

    source: str
    code: bytes


class NoBytecode(InputError):
    """A file of a kind that could hold bytecode, but does not."""


def read_code(source: "Source") -> list[Code]:
    """Every contract in a file, folder, glob or data frame."""
    if isinstance(source, str | os.PathLike) and user_path(source).is_dir():
        return _read_folder(user_path(source))
    return [code for opened in expand(source) for code in _read_one(opened)]


def code_columns(table: Table) -> list[str]:
    """The columns that hold bytecode, best first."""
    columns = [column for column in map(table.find, CODE_FIELDS[:-1]) if column]
    if columns:
        return columns
    # These names are also used for other things, so the cells must look like code.
    return [
        column
        for column in map(table.find, ("code", "bin", "hex"))
        if column and _looks_like_code(table.frame[column])
    ]


def table_code(table: Table) -> list[Code]:
    """The contract in each row of a table. A row without code has empty code."""
    columns = code_columns(table)
    if not columns:
        header = ", ".join(table.frame.columns[:12])[:300]
        raise NoBytecode(
            f"{table.name} is neither hex nor a table with a bytecode column. It begins: {header}"
        )
    if table.frame.is_empty():
        raise NoBytecode(f"{table.name} is empty: it has a header but no contracts")
    name_column = table.find(*NAME_COLUMNS)
    names = table.frame[name_column].cast(pl.String) if name_column else [None] * len(table.frame)
    found = []
    for row, (name, cells) in enumerate(zip(names, table.frame[columns].iter_rows(), strict=True)):
        cell = next((cell for cell in cells if cell and cell != "0x"), b"")
        try:
            code = cell if isinstance(cell, bytes) else parse_hex(str(cell))
        except ValueError as cause:
            raise table.error(row, f"the bytecode cannot be read: {cause}") from None
        name = name.strip().lower() if name and is_address(name) else name
        found.append(Code(name or f"{table.name}, row {table.rows[row]}", code))
    return found


def hex_code(name: str, text: str) -> Code:
    """The contract that this hex text spells."""
    try:
        return Code(name, parse_hex(text))
    except ValueError as cause:
        raise InputError(f"{name}: the bytecode cannot be read: {cause}") from None


def _looks_like_code(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype == pl.Binary
    return cells.head(100).str.contains(r"^\s*(0[xX])?[0-9a-fA-F]{80}").any()


def _read_folder(folder: Path) -> list[Code]:
    found: list[Code] = []
    skipped = 0
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if not file.is_file() or any(p.startswith(".") or p in _SKIPPED_FOLDERS for p in parts):
            continue
        suffixes = {suffix.lower() for suffix in file.suffixes}
        before = len(found)
        if suffixes & CODE_SUFFIXES and file.stat().st_size:  # solc writes interfaces as nothing.
            found += _read_one(file)
        elif suffixes & _MAYBE_CODE_SUFFIXES or not suffixes:
            found += _code_if_any(file)
        skipped += len(found) == before
    if not found:
        raise InputError(f"{folder}: the folder holds no bytecode")
    if skipped:
        log.info("%s: skipped %d files that hold no bytecode", folder, skipped)
    return found


def _code_if_any(file: Path) -> list[Code]:
    try:
        found = _read_one(file)
    except NoBytecode:
        return []
    # The artifacts of interfaces have no code, and are most of a build folder.
    return found if any(code for _, code in found) else []


def _read_one(source: Opened) -> list[Code]:
    if not isinstance(source, Path | Upload):
        return table_code(read_table(source))
    file = Upload(name_of(source), read_bytes(source))
    if file.content.startswith(_TABLE_MAGIC):
        return table_code(read_table(file))
    text = read_text(file).strip()
    if text.startswith("```"):
        text = unfenced(text).strip()
        file = Upload(file.name, text.encode())
    if not text:
        raise NoBytecode(f"{file.name} is empty")
    if _ONLY_HEX.fullmatch(text):
        return list(_hex_lines(file.name, text))
    if _is_binary(file.content):
        return [Code(file.name, file.content)]
    named = listed_contracts(text) or _json_contracts(file.name, text)
    if named:
        return [hex_code(f"{file.name}:{name}" if name else file.name, h) for name, h in named]
    if _HEX_START.match(text) and not re.search("[,;\t]", text):
        return list(_hex_lines(file.name, text))
    try:
        table = read_table(file)
    except InputError as error:
        if _BYTECODE_FIELD.search(text[:4096]):
            raise
        raise NoBytecode(f"{error} (expected hex, an artifact or a table of bytecode)") from None
    return table_code(table)


def _is_binary(content: bytes) -> bool:
    """A stray control character in a table comes after the header that names its bytecode."""
    control = _CONTROL_CHARACTER.search(content)
    if not control or content.startswith(_UTF16_MARKS):
        return False
    return not _BYTECODE_FIELD.search(content[: control.start()].decode("latin-1"))


def _json_contracts(name: str, text: str) -> list[tuple[str, str]]:
    if not text.startswith("{"):
        return []
    try:
        document = decode_json(msgspec.json.Decoder(), text)
    except msgspec.DecodeError:
        return []  # JSON Lines, or damaged: the table reader will say which.
    if isinstance(reply := document.get("result"), str) and reply.startswith("0x"):
        return [("", reply)]
    if contracts := list(compiled_contracts(document)):
        return contracts
    raise NoBytecode(f"{name}: the JSON has no bytecode field")


def _hex_lines(name: str, text: str) -> Iterator[Code]:
    """One contract, perhaps wrapped over lines of one width, or else a contract a line."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if lines and all(map(is_address, lines)):
        raise NoBytecode(f"{name} holds addresses, not bytecode: give it as --addresses")
    widths = {len(line) for line in lines[1:-1]} | {len(line) for line in lines[:1]}
    wrapped = len(widths) <= 1 and all(len(line) <= min(len(lines[0]), 1024) for line in lines[1:])
    if wrapped and not any(line.lstrip("\"'")[:2] in ("0x", "0X") for line in lines[1:]):
        yield hex_code(name, text)
    else:
        yield from (hex_code(f"{name}, line {n}", line) for n, line in enumerate(lines, start=1))
