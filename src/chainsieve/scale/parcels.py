"""Parcels: the packed rows that one stage of a large job hands to a bucket of the next."""

import io
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

EVERY_BUCKET = -1
"""The address of a parcel that the driver gathers for all buckets."""

_BUCKET = "bucket"


class Holding(IntEnum):
    """What a parcel's rows are."""

    TRANSFERS = 0
    RECEIPTS = 1
    BLOCK_TIMES = 2
    LEDGER = 3
    ACCOUNTS = 4
    SCORES = 5
    READING = 6
    """Not rows: what a Spark task learned about its files."""


class Parcel(NamedTuple):
    bucket: int
    holding: int
    content: bytes

    @classmethod
    def of(cls, bucket: int, holding: Holding, rows: pl.DataFrame) -> "Parcel":
        packed = io.BytesIO()
        # Ledger entries are mostly hashes, which do not compress. Plain text columns pack and
        # unpack faster than the string views of the newest level.
        rows.write_ipc_stream(
            packed,
            compression="uncompressed" if holding is Holding.LEDGER else "lz4",
            compat_level=pl.CompatLevel.oldest(),
        )
        return cls(bucket, int(holding), packed.getvalue())

    def rows(self) -> pl.DataFrame:
        return pl.read_ipc_stream(self.content)


def bucket_of(keys: NDArray[np.int64], buckets: int) -> NDArray[np.int64]:
    """By each key's high bits. The low ones must stay spread out, for the hash tables inside."""
    return ((keys >> 32) & 0xFFFFFFFF) % buckets


def route(rows: pl.DataFrame, holding: Holding, buckets: NDArray[np.int64]) -> Iterator[Parcel]:
    """A parcel for each bucket that some row goes to. Rows keep their order."""
    addressed = rows.with_columns(pl.Series(_BUCKET, buckets))
    for (bucket,), part in addressed.partition_by(_BUCKET, include_key=False, as_dict=True).items():
        yield Parcel.of(bucket, holding, part)
