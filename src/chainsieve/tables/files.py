"""Finding and opening what the user named: files, folders, globs, archives and standard input."""

import glob
import io
import json
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TextIO, TypeAlias, cast, runtime_checkable

import polars as pl
from xopen import xopen

from chainsieve.errors import InputError
from chainsieve.progress import log

MAX_UNPACKED_BYTES = 2 << 30
"""The most that is unpacked into memory at once. Files that are read in batches have no limit."""

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".zip"}


@dataclass(frozen=True, slots=True)
class Upload:
    """A file's content that is already in memory."""

    name: str
    content: bytes = field(repr=False)


@runtime_checkable
class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which is slow to import."""

    iloc: Any
    dtypes: Any
    astype: Any


Source: TypeAlias = str | os.PathLike[str] | Upload | pl.DataFrame | pl.LazyFrame | PandasFrame
Opened: TypeAlias = Path | Upload | pl.DataFrame | pl.LazyFrame


def expand(sources: Source | Iterable[Source]) -> list[Opened]:
    """The single files and frames that the sources stand for. `-` is standard input."""
    if isinstance(sources, Upload) and sources.name.lower().endswith(".zip"):
        return _members(sources)
    if isinstance(sources, Upload | pl.DataFrame | pl.LazyFrame):
        return [sources]
    if isinstance(sources, str | os.PathLike):
        return _expand_path(os.fspath(sources))
    if isinstance(sources, PandasFrame):
        return [_from_pandas(sources)]
    return [opened for source in sources for opened in expand(source)]


def listed_sources(sources: Source | Iterable[Source]) -> list[Source]:
    """The sources as a list that can be read more than once. Folders stay folders."""
    single = (str, os.PathLike, Upload, pl.DataFrame, pl.LazyFrame, PandasFrame)
    given = [sources] if isinstance(sources, single) else sources
    return [one(source) if _is_stream(source) else source for source in given]


def _is_stream(source: Source) -> bool:
    return isinstance(source, str | Path) and (str(source) == "-" or Path(source).is_fifo())


def _from_pandas(frame: PandasFrame) -> pl.DataFrame:
    # Wei beyond 64 bits arrives as Python integers, which only text holds exactly.
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == "object"}
    return pl.DataFrame(frame.astype(mixed), nan_to_null=True)


def _expand_path(name: str) -> list[Opened]:
    if name == "-":
        return [Upload("standard input", sys.stdin.buffer.read())]
    path = Path(name).expanduser()
    if path.is_dir():
        inside = [file for file in sorted(path.rglob("*")) if file.is_file()]
        wanted = [file for file in inside if _holds_data(file.relative_to(path))]
        if not wanted:
            raise InputError(f"{name}: the folder holds no CSV, JSON, Parquet or xlsx file")
        return expand(wanted)
    if path.is_file():
        return _members(path) if path.suffix.lower() == ".zip" else [path]
    if path.exists():  # A pipe can be read only once.
        return [Upload(name, path.read_bytes())]
    if matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return list(dict.fromkeys(expand(matches)))
    raise InputError(f"{name}: no such file")


def _holds_data(relative: Path) -> bool:
    if any(part.startswith((".", "_", "~$")) for part in relative.parts):
        return False
    # BigQuery's shards have numbers for names and no extension.
    if relative.name.isdigit() or _DATA_SUFFIXES.intersection(map(str.lower, relative.suffixes)):
        return True
    log.info("Skipped %s: not a data file", relative)
    return False


def _members(archive: Path | Upload) -> list[Opened]:
    name = name_of(archive)
    try:
        with zipfile.ZipFile(_raw(archive)) as packed:
            entries = [entry for entry in packed.infolist() if not entry.is_dir()]
            if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
                raise too_large(name)
            return [
                Upload(f"{name}/{entry.filename}", packed.read(entry))
                for entry in entries
                if _holds_data(Path(entry.filename))
            ]
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{name}: the archive cannot be unpacked: {error}") from None


def too_large(name: str) -> InputError:
    """The refusal of more than `MAX_UNPACKED_BYTES`."""
    return InputError(f"{name}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; split it")


def one(source: Source) -> Opened:
    """The only file or frame that the source stands for."""
    found = expand(source)
    if len(found) != 1:
        raise InputError(f"{source}: expected one file, found {len(found)}")
    return found[0]


def name_of(source: Opened) -> str:
    """What messages call the source."""
    if isinstance(source, Upload):
        return source.name
    return str(source) if isinstance(source, Path) else "the data frame"


def _raw(source: Path | Upload) -> Path | BinaryIO:
    return source if isinstance(source, Path) else io.BufferedReader(io.BytesIO(source.content))


@contextmanager
def open_bytes(source: Path | Upload) -> Iterator[io.BufferedReader]:
    """The content, unpacked if it is gzip, bzip2, xz or Zstandard."""
    try:
        with xopen(_raw(source), "rb", threads=0) as stream:
            yield io.BufferedReader(cast(io.RawIOBase, stream), 1 << 16)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name_of(source)}: cannot be read: {error}") from None


def as_text(stream: io.BufferedReader) -> TextIO:
    """The stream as text with Unix line ends: UTF-8, or the UTF-16 that Windows tools write."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")


def read_bytes(source: Source) -> bytes:
    """The whole unpacked content of one file."""
    file = one(source)
    if not isinstance(file, Path | Upload):
        raise InputError("expected a file, not a data frame")
    content = bytearray()
    with open_bytes(file) as stream:
        while block := stream.read(1 << 24):
            content += block
            if len(content) > MAX_UNPACKED_BYTES:
                raise too_large(name_of(file))
    return bytes(content)


def read_text(source: Source) -> str:
    """The whole content of one file, as text."""
    return as_text(io.BufferedReader(io.BytesIO(read_bytes(source)))).read()
