"""Chunks: the packed rows that one stage of a large job hands to a bucket of the next."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

EVERY_BUCKET = -1
"""The address of a chunk that the driver gathers for all buckets."""

_BUCKET = "bucket"


class Content(IntEnum):
    """What a chunk's rows are."""

    TRANSFERS = 0
    RECEIPTS = 1
    BLOCK_TIMES = 2
    ARRAYS = 3
    ACCOUNTS = 4
    SCORES = 5
    READING = 6
    """Not rows: what a Spark task learned about its files."""
    PAYMENTS = 7
    TOTALS = 8
    MARKS = 9
    EXPOSURE = 10


_PLAIN = Content.ARRAYS, Content.TOTALS


class Chunk(NamedTuple):
    bucket: int
    content: int
    data: bytes

    @classmethod
    def of(cls, bucket: int, content: Content, rows: pl.DataFrame) -> "Chunk":
        packed = io.BytesIO()
        # Arrays are mostly hashes, which do not compress. Plain text columns pack and
        # unpack faster than the string views of the newest level.
        rows.write_ipc_stream(
            packed,
            compression="uncompressed" if content in _PLAIN else "lz4",
            compat_level=pl.CompatLevel.oldest(),
        )
        return cls(bucket, int(content), packed.getvalue())

    def rows(self) -> pl.DataFrame:
        return pl.read_ipc_stream(self.data)


def bucket_of(keys: NDArray[np.int64], buckets: int) -> NDArray[np.int64]:
    """By each key's high bits. The low ones must stay spread out, for the hash tables inside."""
    return ((keys >> 32) & 0xFFFFFFFF) % buckets


def route(rows: pl.DataFrame, content: Content, buckets: NDArray[np.int64]) -> Iterator[Chunk]:
    """A chunk for each bucket that some row goes to. Rows keep their order."""
    addressed = rows.with_columns(pl.Series(_BUCKET, buckets))
    for (bucket,), part in addressed.partition_by(_BUCKET, include_key=False, as_dict=True).items():
        yield Chunk.of(bucket, content, part)


def route_by(rows: pl.DataFrame, content: Content, key: str, buckets: int) -> Iterator[Chunk]:
    """`route`, to the bucket of each row's key."""
    return route(rows, content, bucket_of(rows[key].to_numpy(), buckets))


def unpacked(chunks: Iterable[Chunk]) -> dict[int, pl.DataFrame]:
    """The rows of each `Content` that there is."""
    frames = defaultdict(list)
    for chunk in chunks:
        frames[chunk.content].append(chunk.rows())
    return {content: pl.concat(frames.pop(content), rechunk=True) for content in list(frames)}
