"""Chunks on disk, filed by bucket."""

import tempfile
import threading
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from os import SEEK_END, environ
from pathlib import Path
from typing import IO

from chainsieve.errors import InputError
from chainsieve.scale.chunks import Chunk, Content
from chainsieve.storage import home
from chainsieve.tables.files import user_path


def _scratch_folder() -> Path:
    # Not /tmp, which is often held in memory.
    return user_path(environ.get("CHAINSIEVE_SCRATCH") or home() / "scratch")


def _no_room(error: OSError) -> InputError:
    return InputError(
        f"input this large needs scratch files, and {_scratch_folder()} cannot take them "
        f"({error.strerror}): set CHAINSIEVE_SCRATCH to a folder on a disk with room"
    )


class Spill:
    """One stage's output. Several threads may use it at once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()
        # For each bucket: the content, offset and size of each of its chunks in turn.
        self._index: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))

    def add(self, chunks: Iterable[Chunk]) -> None:
        for bucket, content, data in chunks:
            with self._lock:
                try:
                    offset = self._file.seek(0, SEEK_END)
                    self._file.write(data)
                    self._file.flush()
                except OSError as error:
                    raise _no_room(error) from error
                self._index[bucket].extend((content, offset, len(data)))

    def read(self, bucket: int, only: Container[int] = tuple(Content)) -> Iterator[Chunk]:
        """The bucket's chunks, in the order in which they came."""
        entries = iter(self._index.get(bucket, ()))
        for content, offset, size in zip(entries, entries, entries, strict=True):
            if content not in only:
                continue
            with self._lock:
                self._file.seek(offset)
                data = self._file.read(size)
            yield Chunk(bucket, content, data)

    def close(self) -> None:
        """Give the disk space back."""
        with suppress(OSError):  # After a failed write, closing fails in the same way.
            self._file.close()


@contextmanager
def spilling() -> Iterator[Spill]:
    """A spill in a file with no name, which is gone however the process ends."""
    try:
        _scratch_folder().mkdir(parents=True, exist_ok=True)
        spill = Spill(tempfile.TemporaryFile(dir=_scratch_folder()))  # noqa: SIM115
    except OSError as error:
        raise _no_room(error) from error
    try:
        yield spill
    finally:
        spill.close()
