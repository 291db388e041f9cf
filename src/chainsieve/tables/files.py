"""Finding and opening what the user named: files, folders, globs, archives and standard input."""

import glob
import io
import json
import os
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TextIO, TypeAlias, cast, runtime_checkable

import numpy as np
import polars as pl
from xopen import xopen

from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.tables.limits import MAX_UNPACKED_BYTES, too_large, too_packed, unpacking_room
from chainsieve.tables.table import literal_name

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".zip"}


@dataclass(frozen=True, slots=True)
class Upload:
    """A file's content that is already in memory."""

    name: str
    content: bytes = field(repr=False)
    packed_bytes: int | None = None
    """Its size inside the archive that it came from."""


@runtime_checkable
class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which is slow to import."""

    iloc: Any
    dtypes: Any
    items: Any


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
    """Column by column, since Polars' own conversion needs PyArrow."""
    columns = []
    for title, cells in frame.items():
        name = literal_name(str(title))
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
            columns.append(pl.Series(name, cells.to_numpy(), nan_to_null=True))
        elif cells.dtype.kind == "M":
            columns.append(pl.Series(name, cells.to_numpy("datetime64[us]")))
        else:
            # Wei beyond 64 bits arrives as Python integers, which only text holds exactly.
            typed = cells if cells.dtype.kind in "biuf" else cells.astype("string")
            columns.append(pl.Series(name, typed.to_numpy(object, na_value=None).tolist()))
    return pl.DataFrame(columns)


def user_path(name: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded. `~nobody` stays as it is, where `Path.expanduser` raises."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def _expand_path(name: str) -> list[Opened]:
    if name == "-":
        return [Upload("standard input", sys.stdin.buffer.read())]
    path = user_path(name)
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
    return list(unzip(archive, _holds_data))


def unzip(archive: Path | Upload, wanted: Callable[[Path], bool]) -> list[Upload]:
    """The wanted files of a zip archive."""
    name = name_of(archive)
    with _unpacking(name), zipfile.ZipFile(_raw(archive)) as packed:
        entries = [e for e in packed.infolist() if not e.is_dir() and wanted(Path(e.filename))]
        size = sum(entry.file_size for entry in entries)
        if size > unpacking_room(packed_size(archive)):
            raise too_packed(name)
        if size > MAX_UNPACKED_BYTES:
            raise too_large(name)
        # Only these two methods stop unpacking at the size that an entry declares.
        if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
            raise InputError(f"{name}: is not zipped by the usual method, Deflate; unpack it first")
        return [
            Upload(f"{name}/{e.filename}", packed.open(e).read(e.file_size), e.compress_size)
            for e in entries
        ]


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


def packed_size(source: Path | Upload) -> int:
    """The bytes that the file took as the user gave it."""
    if isinstance(source, Path):
        return source.stat().st_size
    return source.packed_bytes or len(source.content)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        raise InputError(f"{name}: cannot be read: {error}") from None


class _Unpacked(io.RawIOBase):
    """A decompressor's output, up to what the file's size allows."""

    def __init__(self, stream: io.BufferedIOBase, name: str, room: int) -> None:
        self._stream, self._name, self._room = stream, name, room

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _unpacking(self._name):
            size = self._stream.readinto(buffer)
        self._room -= size
        if self._room < 0:
            raise too_packed(self._name)
        return size


@contextmanager
def open_bytes(source: Path | Upload) -> Iterator[io.BufferedReader]:
    """The content, unpacked if it is gzip, bzip2, xz or Zstandard."""
    name = name_of(source)
    with ExitStack() as opened:
        with _unpacking(name):
            stream = opened.enter_context(xopen(_raw(source), "rb", threads=0))
            room = unpacking_room(packed_size(source))
        yield io.BufferedReader(_Unpacked(cast(io.BufferedIOBase, stream), name, room), 1 << 16)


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
