"""Scoring accounts and scanning contracts on Apache Spark (extra `spark`).

Every worker needs the same chainsieve as the driver. The results are those of one machine.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import polars as pl
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.chain.addresses import parse_address
from chainsieve.chain_settings import find_network
from chainsieve.entities.lists import AddressLists
from chainsieve.models.files import model_bytes, model_from_bytes
from chainsieve.models.model import Model
from chainsieve.scale import stages
from chainsieve.scale.chunks import EVERY_BUCKET, Chunk, Content
from chainsieve.scale.exposure import EXPOSURE_CONTENTS, ExposurePlan
from chainsieve.scale.sizing import bucket_count, estimate_rows
from chainsieve.scale.spark_chunks import (
    CHUNK_COLUMNS,
    RESULT_COLUMNS,
    each_bucket,
    gathered,
    packed,
    plain_arrow,
    run,
)
from chainsieve.scale.spark_contracts import scan_contracts
from chainsieve.scale.spark_reading import Scattering, read_files, read_frame, sum_up
from chainsieve.sources.transfers import History
from chainsieve.tracing.rounds import HOPS

__all__ = ["SparkJob", "scan_contracts", "score_accounts"]


def score_accounts(
    history: DataFrame,
    *more: DataFrame,
    addresses: Iterable[str] | None = None,
    model: Model | None = None,
    lists: bool = True,
    chain: str | int | None = None,
) -> DataFrame:
    """`address`, `verdict`, `score`, `reasons` and `name` of every account, or of `addresses`.

    Each DataFrame has the columns of one known export, such as transactions or token transfers.
    The work is done at once. The rows are in no order, and stay on disk until unpersisted.
    """
    named = None if addresses is None else list(dict.fromkeys(map(parse_address, addresses)))
    judging = stages.Judging(AccountScorer(model), AddressLists.load() if lists else AddressLists())
    job = SparkJob(history.sparkSession, [history, *more], lambda _: named, judging, chain)
    with closing(job):
        rows = job.rows().persist(StorageLevel.DISK_ONLY)
        rows.count()
    return rows


class SparkJob:
    """A history that a cluster has read into buckets. Closing it frees the cluster's disks."""

    def __init__(
        self,
        spark: SparkSession,
        sources: Sequence[Path | DataFrame],
        choose: stages.ChooseAccounts,
        judging: stages.Judging,
        chain: str | int | None,
    ) -> None:
        self._spark = spark
        # The workers may not have the driver's file of chains.
        network = None if chain is None else find_network(chain)
        files = [source for source in sources if isinstance(source, Path)]
        frames = [source for source in sources if not isinstance(source, Path)]
        buckets = bucket_count(estimate_rows(files) + sum(frame.count() for frame in frames))
        scattering = Scattering(buckets, network, stages.seeds_of(judging.lists))
        parts = [read_files(spark, files, scattering)] if files else []
        parts += [read_frame(f, origin, scattering) for origin, f in enumerate(frames, len(files))]
        self._stored: list[DataFrame] = []
        self._read = self._store(_union(parts))
        try:
            outline, survey = sum_up(self._read, network)
        except BaseException:
            self.close()
            raise
        if frames:  # One partition's rows say nothing about whose history the whole is.
            outline = replace(outline, owners=(), lacking={})
        dated = gathered(self._read.filter(f"content = {Content.BLOCK_TIMES.value}"))
        self.plan = stages.Plan.of(buckets, outline, survey, choose, dated, judging.lists)
        found = stages.victims(self.plan, self._history_of, judging.lists)
        self.judging = judging._replace(findings=found)

    def close(self) -> None:
        for frame in self._stored:
            frame.unpersist()

    def _store(self, frame: DataFrame) -> DataFrame:
        self._stored.append(frame.persist(StorageLevel.DISK_ONLY))
        return frame

    def _history_of(self, accounts: Sequence[str] | None) -> History:
        plan = self.plan

        def gather(chunks: Iterator[Chunk]) -> Iterator[Any]:
            return packed(
                [Chunk.of(0, Content.TRANSFERS, stages.evidence_in(chunks, plan, accounts))]
            )

        found = gathered(each_bucket(self._transactions(), plan.buckets, gather, CHUNK_COLUMNS))
        transfers = pl.concat([plan.outline.transfers.clear(), *map(Chunk.rows, found)])
        return replace(plan.outline, transfers=transfers)

    def _transactions(self) -> DataFrame:
        return self._read.filter(f"bucket != {EVERY_BUCKET}")

    def rows(self) -> DataFrame:
        """The rows of `score`, in no order."""
        return self._judged(plain_arrow, f"address string, {RESULT_COLUMNS}, name string")

    def shares(self) -> Iterator[pl.DataFrame]:
        """The same rows on the driver, a bucket at a time."""
        # There is always one share, even if no bucket holds anything.
        yield stages.judge([], self.plan, self.judging).rows
        chunks = self._judged(
            lambda rows: packed([Chunk.of(0, Content.SCORES, rows)]), CHUNK_COLUMNS
        ).persist(StorageLevel.DISK_ONLY)
        # Fetching alone would compute one partition at a time.
        chunks.count()
        yield from map(Chunk.rows, gathered(chunks))
        chunks.unpersist()

    def _judged(self, pack: Callable[[pl.DataFrame], Iterable[Any]], columns: str) -> DataFrame:
        plan, (scorer, *others) = self.plan, self.judging
        model = model_bytes(scorer.model)

        def resolve(chunks: Iterator[Chunk]) -> Iterator[Any]:
            return packed(stages.resolve(chunks, plan))

        def name_accounts(_: Iterator[Any]) -> Iterator[Any]:
            return packed(stages.route_accounts(plan.accounts or [], plan.buckets))

        def judge(chunks: Iterator[Chunk]) -> Iterable[Any]:
            judging = stages.Judging._make([AccountScorer(model_from_bytes(model)), *others])
            return pack(stages.judge(chunks, plan, judging).rows)

        entries = each_bucket(self._transactions(), plan.buckets, resolve, CHUNK_COLUMNS)
        if plan.exposure:
            entries = self._with_marks(self._store(entries), plan.exposure)
        if plan.accounts:
            once = self._spark.range(1, numPartitions=1)
            entries = entries.union(run(once, name_accounts, CHUNK_COLUMNS))
        return each_bucket(entries, plan.buckets, judge, columns)

    def _with_marks(self, entries: DataFrame, exposure: ExposurePlan) -> DataFrame:
        payments = entries.filter(entries["content"].isin(*map(int, EXPOSURE_CONTENTS)))
        marks: list[DataFrame] = []
        for hops in range(HOPS):
            advance = partial(_advanced, exposure, hops)
            given = _union([payments, *marks[-1:]])
            marks.append(self._store(each_bucket(given, exposure.buckets, advance, CHUNK_COLUMNS)))
        return _union([entries, *marks])


def _advanced(exposure: ExposurePlan, hops: int, chunks: Iterator[Chunk]) -> Iterator[Any]:
    return packed(exposure.advance(chunks, hops))


def _union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda a, b: a.union(b), frames)
