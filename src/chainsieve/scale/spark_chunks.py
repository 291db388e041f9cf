"""Chunks as rows of a Spark DataFrame, so that Spark's shuffle carries them between stages."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from chainsieve import __version__
from chainsieve.accounts.arrays import keys
from chainsieve.errors import ServiceError
from chainsieve.kernels import always_compile
from chainsieve.scale.chunks import Chunk

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

CHUNK_COLUMNS = "bucket int, content int, data binary, origin int"
RESULT_COLUMNS = "verdict string, score double, reasons string"

_ARROW_SCHEMA = pa.schema(
    {"bucket": pa.int32(), "content": pa.int32(), "data": pa.binary(), "origin": pa.int32()}
)

Work = Callable[[Iterator[Any]], Iterable[Any]]


def run(source: "DataFrame", work: Work, columns: str) -> "DataFrame":
    """The Arrow batches that `work` makes of each partition's, on executors like this process."""
    expected = _build()

    def checked(batches: Iterator[Any]) -> Iterator[Any]:
        if _build() != expected:
            raise ServiceError("every Spark worker needs the driver's chainsieve and Polars builds")
        always_compile()
        yield from work(batches)

    return source.mapInArrow(checked, columns)


def _build() -> tuple[str, int]:
    # An address must hash to the same bucket on every machine.
    return __version__, int(keys(pl.Series(["0x" + "0123456789" * 4]))[0])


def packed(chunks: Iterable[Chunk], origin: int = 0) -> Iterator[Any]:
    """The chunks as Arrow batches. Within a bucket, they will arrive in order of `origin`."""
    for chunk in chunks:
        yield pa.record_batch([[value] for value in (*chunk, origin)], schema=_ARROW_SCHEMA)


def plain_arrow(rows: pl.DataFrame) -> list[Any]:
    """The rows as Arrow batches, in the narrow text type that Spark expects."""
    table = rows.to_arrow()
    narrow = [f.with_type(pa.string()) if f.type == pa.large_string() else f for f in table.schema]
    return list(table.cast(pa.schema(narrow)).to_batches())


def each_bucket(
    chunks: "DataFrame",
    buckets: int,
    work: Callable[[Iterator[Chunk]], Iterable[Any]],
    columns: str,
) -> "DataFrame":
    """Bring each bucket's chunks together, and stream them through `work`."""

    def by_bucket(batches: Iterator[Any]) -> Iterator[Any]:
        arriving = (
            Chunk(row["bucket"], row["content"], row["data"])
            for batch in batches
            for row in batch.to_pylist()
        )
        for _, bucket in groupby(arriving, lambda chunk: chunk.bucket):
            yield from work(bucket)

    grouped = chunks.repartition(buckets, "bucket").sortWithinPartitions("bucket", "origin")
    return run(grouped, by_bucket, columns)


def gathered(chunks: "DataFrame") -> Iterator[Chunk]:
    """The chunks on the driver, one partition at a time."""
    for row in chunks.toLocalIterator(prefetchPartitions=True):
        yield Chunk(row["bucket"], row["content"], bytes(row["data"]))
