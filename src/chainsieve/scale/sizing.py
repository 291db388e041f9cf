"""Whether the input fits in memory, and if not, how many buckets it needs."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from chainsieve.scale.stages import HELD_ROWS, Batch
from chainsieve.tables.files import Opened, Upload, open_bytes

IN_MEMORY_ROWS = HELD_ROWS
# A bucket of several times this many rows still fits, so a poor estimate does no harm.
BUCKET_ROWS = 600_000
FEWEST_BUCKETS = 8
# Each bucket sends a chunk to every other, so past this many the buckets grow instead.
MOST_BUCKETS = 1_000

_SAMPLED_BYTES = 1 << 18
_PACKED_BYTES_A_ROW = 50
_PLAIN_BYTES_A_ROW = 200


def read_ahead(batches: Iterator[Batch]) -> tuple[Iterator[Batch], bool]:
    """The same batches, and whether they end within `IN_MEMORY_ROWS`."""
    ahead: deque[Batch] = deque()
    rows = 0
    while rows <= IN_MEMORY_ROWS and (batch := next(batches, None)):
        ahead.append(batch)
        rows += batch[1].height
    return chain((ahead.popleft() for _ in range(len(ahead))), batches), rows <= IN_MEMORY_ROWS


def bucket_count(rows: int) -> int:
    return min(max(FEWEST_BUCKETS, rows // BUCKET_ROWS), MOST_BUCKETS)


def estimate_rows(files: Iterable[Opened]) -> int:
    """Exact for Parquet and data frames. Text is judged by its size and its first lines."""
    return sum(map(_rows, files))


def _rows(file: Opened) -> int:
    try:
        if isinstance(file, Path | Upload):
            return _rows_in_file(file)
        return int(file.lazy().select(pl.len()).collect().item())
    except pl.exceptions.PolarsError:  # The reader will name the fault when it gets there.
        return 0


def _rows_in_file(file: Path | Upload) -> int:
    with open_bytes(file) as stream:
        start = stream.read(_SAMPLED_BYTES)
    if isinstance(file, Path):
        with file.open("rb") as raw:
            size, first = file.stat().st_size, raw.read(4)
    else:
        size, first = len(file.content), file.content[:4]
    if first == b"PAR1":
        return _rows(pl.scan_parquet(file if isinstance(file, Path) else file.content, glob=False))
    if not start.startswith(first):
        return size // _PACKED_BYTES_A_ROW
    return size * start.count(b"\n") // max(len(start), 1) or size // _PLAIN_BYTES_A_ROW
