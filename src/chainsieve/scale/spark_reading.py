"""Stage 1 on Spark: the ordinary readers, run on the executors."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.errors import InputError
from chainsieve.scale import stages
from chainsieve.scale.chunks import EVERY_BUCKET, Chunk, Content
from chainsieve.scale.spark_chunks import CHUNK_COLUMNS, packed, run
from chainsieve.sources.exports import ExportReader, NotAHistoryError
from chainsieve.sources.layouts import KNOWN_COLUMNS, Holds
from chainsieve.sources.merging import ORIGIN
from chainsieve.sources.ownership import Export
from chainsieve.sources.transfers import History
from chainsieve.tables.files import Opened
from chainsieve.tables.reading import BATCH_ROWS
from chainsieve.tables.table import column_key

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class Scattering(NamedTuple):
    """What every task needs in order to read."""

    buckets: int
    chain: Network | None
    seeds: pl.Series


@dataclass
class _TaskNotes:
    """What one task learned while it read. A fault is data, since a retry would not mend it."""

    exports: list[Export] = field(default_factory=list)
    survey: stages.Survey = field(default_factory=stages.Survey)
    fault: InputError | None = None


def read_files(spark: "SparkSession", files: list[Path], scattering: Scattering) -> "DataFrame":
    """Chunks from files that every executor sees under the same path. Each file is one task."""
    paths = [file.absolute() for file in files]

    def read(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            for origin in batch["id"].to_pylist():
                yield from packed(_scatter([paths[origin]], origin, scattering), origin)

    tasks = min(len(paths), scattering.buckets)
    return run(spark.range(len(paths), numPartitions=tasks), read, CHUNK_COLUMNS)


def read_frame(frame: "DataFrame", origin: int, scattering: Scattering) -> "DataFrame":
    """Chunks from a Spark DataFrame in any known layout, which counts as one chain-wide file."""
    known = [f"`{name}`" for name in frame.columns if column_key(name) in KNOWN_COLUMNS]

    def read(batches: Iterator[Any]) -> Iterator[Any]:
        return packed(_scatter(_joined(batches), origin, scattering), origin)

    return run(frame.select(known or "*"), read, CHUNK_COLUMNS)


def _joined(batches: Iterator[Any]) -> Iterator[pl.DataFrame]:
    waiting: list[pl.DataFrame] = []
    for batch in batches:
        waiting.append(pl.DataFrame(batch))
        if sum(map(len, waiting)) >= BATCH_ROWS / 2:
            yield pl.concat(waiting, rechunk=True)
            waiting = []
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def _scatter(sources: Iterable[Opened], origin: int, scattering: Scattering) -> Iterator[Chunk]:
    reader, reading = ExportReader(scattering.chain), _TaskNotes()
    # Other tasks read other files, so it is no fault if this one finds only a list of accounts.
    reader.exports.append(Export("elsewhere"))
    try:
        for holds, rows in reader.read(sources):
            if holds is Holds.TRANSFERS:
                rows = rows.with_columns(pl.lit(origin, rows.schema[ORIGIN]).alias(ORIGIN))
            yield from stages.scatter(
                (holds, rows), scattering.buckets, scattering.seeds, reading.survey
            )
    except InputError as error:
        reading.fault = error
    reading.exports = reader.exports[1:]
    yield Chunk(EVERY_BUCKET, Content.READING.value, pickle.dumps(reading))


def sum_up(chunks: "DataFrame", chain: Network | None) -> tuple[History, stages.Survey]:
    """Read everything. Gives the history's outline, or raises the first fault."""
    reader, survey = ExportReader(chain), stages.Survey()
    found = chunks.filter(chunks["content"] == Content.READING.value).collect()
    for row in sorted(found, key=lambda row: row["origin"]):
        # From this job's own executors, as with every result that PySpark returns.
        reading: _TaskNotes = pickle.loads(row["data"])
        if reading.fault:
            raise reading.fault
        reader.exports += reading.exports
        survey.include(reading.survey)
    if not reader.exports:
        raise NotAHistoryError("the input holds no list of transfers")
    survey.check()
    return reader.history(survey.sample), survey
