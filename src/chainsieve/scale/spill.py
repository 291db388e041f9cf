"""Parcels on disk, filed by bucket."""

import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path

from chainsieve.errors import InputError
from chainsieve.scale.parcels import Parcel
from chainsieve.storage import home

_HEADER = struct.Struct("<BQ")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that is removed afterwards. It avoids /tmp, which is often held in memory."""
    parent = Path(environ.get("CHAINSIEVE_SCRATCH") or home() / "scratch").expanduser()
    try:
        parent.mkdir(parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(prefix="chainsieve-", dir=parent)
    except OSError as error:
        raise _no_room(parent, error) from error
    with folder as name:
        yield Path(name)


def _no_room(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"input this large needs scratch files, and {folder} cannot take them ({error.strerror}): "
        "set CHAINSIEVE_SCRATCH to a folder on a disk with room"
    )


class Spill:
    """One stage's output: a file for each bucket."""

    def __init__(self, folder: Path, stage: str) -> None:
        self._stem = folder / stage

    def add(self, parcels: Iterable[Parcel]) -> None:
        for bucket, holding, content in parcels:
            try:
                # Opened each time, since there may be more buckets than a process may hold open.
                with self._path(bucket).open("ab") as file:
                    file.writelines([_HEADER.pack(holding, len(content)), content])
            except OSError as error:
                raise _no_room(self._stem.parents[1], error) from error

    def read(self, bucket: int, *, keep: bool = False) -> Iterator[Parcel]:
        """The bucket's parcels in the order they came. Unless kept, its file is then deleted."""
        path = self._path(bucket)
        if not path.exists():
            return
        with path.open("rb") as file:
            while header := file.read(_HEADER.size):
                holding, size = _HEADER.unpack(header)
                yield Parcel(bucket, holding, file.read(size))
        if not keep:
            path.unlink()

    def _path(self, bucket: int) -> Path:
        return self._stem.with_suffix(f".{bucket}")
