"""Scoring accounts and scanning contracts on Apache Spark (extra `spark`).

Every worker needs the same chainsieve as the driver. The results are those of one machine.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import polars as pl
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.chain.addresses import parse_address
from chainsieve.entities.lists import AddressLists
from chainsieve.models.files import model_bytes, model_from_bytes
from chainsieve.models.model import Model
from chainsieve.scale import stages
from chainsieve.scale.parcels import EVERY_BUCKET, Holding, Parcel
from chainsieve.scale.sizing import bucket_count, estimate_rows
from chainsieve.scale.spark_contracts import scan_contracts
from chainsieve.scale.spark_parcels import (
    PARCEL_COLUMNS,
    RESULT_COLUMNS,
    each_bucket,
    gathered,
    packed,
    plain_arrow,
    run,
)
from chainsieve.scale.spark_reading import read_files, read_frame, sum_up

__all__ = ["SparkJob", "scan_contracts", "score_accounts"]


def score_accounts(
    history: DataFrame,
    *more: DataFrame,
    addresses: Iterable[str] | None = None,
    model: Model | None = None,
    lists: bool = True,
) -> DataFrame:
    """`address`, `verdict`, `score` and `reasons` of every account, or of `addresses`, unordered.

    Each DataFrame has the columns of one known export, such as transactions or token transfers.
    The work is done at once, and the result stays cached on disk until it is unpersisted.
    """
    named = None if addresses is None else list(dict.fromkeys(map(parse_address, addresses)))
    scorer, listed = AccountScorer(model), AddressLists.load() if lists else AddressLists()
    job = SparkJob(history.sparkSession, [history, *more], lambda _: named, scorer, listed)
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
        scorer: AccountScorer,
        lists: AddressLists,
    ) -> None:
        self._spark, self._scorer, self._lists = spark, scorer, lists
        files = [source for source in sources if isinstance(source, Path)]
        frames = [source for source in sources if not isinstance(source, Path)]
        buckets = bucket_count(estimate_rows(files) + sum(frame.count() for frame in frames))
        parts = [read_files(spark, files, buckets)] if files else []
        parts += [read_frame(f, origin, buckets) for origin, f in enumerate(frames, len(files))]
        self._read = reduce(lambda a, b: a.union(b), parts).persist(StorageLevel.DISK_ONLY)
        try:
            outline, survey = sum_up(self._read)
        except BaseException:
            self.close()
            raise
        if frames:  # One partition's rows say nothing about whose history the whole is.
            outline = replace(outline, owners=(), lacking={})
        dated = gathered(self._read.filter(f"holding = {Holding.BLOCK_TIMES.value}"))
        times = stages.gather_block_times(dated) if survey.undated else None
        self.plan = stages.Plan(buckets, outline, choose(outline), times)

    def close(self) -> None:
        self._read.unpersist()

    def rows(self) -> DataFrame:
        """The rows of `score`, in no order."""
        return self._judged(plain_arrow, f"address string, {RESULT_COLUMNS}")

    def shares(self) -> Iterator[pl.DataFrame]:
        """The same rows on the driver, a bucket at a time."""
        # There is always one share, even if no bucket holds anything.
        yield stages.judge([], self.plan, self._scorer, self._lists)
        parcels = self._judged(
            lambda rows: packed([Parcel.of(0, Holding.SCORES, rows)]), PARCEL_COLUMNS
        ).persist(StorageLevel.DISK_ONLY)
        # Fetching alone would compute one partition at a time.
        parcels.count()
        yield from map(Parcel.rows, gathered(parcels))
        parcels.unpersist()

    def _judged(self, pack: Callable[[pl.DataFrame], Iterable[Any]], columns: str) -> DataFrame:
        plan, lists, model = self.plan, self._lists, model_bytes(self._scorer.model)

        def resolve(parcels: Iterator[Parcel]) -> Iterator[Any]:
            return packed(stages.resolve(parcels, plan))

        def name_accounts(_: Iterator[Any]) -> Iterator[Any]:
            return packed(stages.route_accounts(plan.accounts or [], plan.buckets))

        def judge(parcels: Iterator[Parcel]) -> Iterable[Any]:
            return pack(stages.judge(parcels, plan, AccountScorer(model_from_bytes(model)), lists))

        transactions = self._read.filter(f"bucket != {EVERY_BUCKET}")
        entries = each_bucket(transactions, plan.buckets, resolve, PARCEL_COLUMNS)
        if plan.accounts:
            once = self._spark.range(1, numPartitions=1)
            entries = entries.union(run(once, name_accounts, PARCEL_COLUMNS))
        return each_bucket(entries, plan.buckets, judge, columns)
