"""Scoring more transfers than fit in memory, on one machine, through scratch files."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

import polars as pl

from chainsieve.entities.lists import AddressLists
from chainsieve.kernels import always_compile
from chainsieve.progress import progress
from chainsieve.scale import stages
from chainsieve.scale.chunks import EVERY_BUCKET, Chunk, Content
from chainsieve.scale.exposure import EXPOSURE_CONTENTS, ExposurePlan
from chainsieve.scale.ordering import in_order
from chainsieve.scale.sizing import bucket_count
from chainsieve.scale.spill import Spill, spilling
from chainsieve.sources.exports import ExportReader
from chainsieve.sources.transfers import History
from chainsieve.tracing.exposure import Exposure
from chainsieve.tracing.rounds import HOPS

T = TypeVar("T")

_SUMMARIES = EVERY_BUCKET - 1


class LocalJob:
    """A history that has been read into the buckets of `transactions`."""

    def __init__(
        self,
        reader: ExportReader,
        batches: Iterable[stages.Batch],
        expected_rows: int,
        choose: stages.ChooseAccounts,
        transactions: Spill,
        lists: AddressLists,
    ) -> None:
        always_compile()
        buckets, seeds, survey = (
            bucket_count(expected_rows),
            stages.seeds_of(lists),
            stages.Survey(),
        )
        with progress("Reading transfers", expected_rows) as advance:

            def scatter(batch: stages.Batch) -> None:
                transactions.add(stages.scatter(batch, buckets, seeds, survey))
                advance(batch[1].height)

            # One thread keeps the files' order, and works while this one reads on.
            _in_background(scatter, batches, threads=1)
        survey.check()
        outline, dated = reader.history(survey.sample), transactions.read(EVERY_BUCKET)
        self.plan = stages.Plan.of(buckets, outline, survey, choose, dated, lists)
        self._transactions = transactions

    @contextmanager
    def scores(
        self, judging: stages.Judging, *, keep_history: bool
    ) -> Iterator[Iterable[pl.DataFrame]]:
        """The rows of `score`, in batches. The other methods work if the history is kept."""
        plan = self.plan
        judging = judging._replace(findings=stages.victims(plan, self.history_of, judging.lists))
        with spilling() as accounts:

            def resolve(bucket: int) -> None:
                accounts.add(stages.resolve(self._transactions.read(bucket), plan))

            def judge(bucket: int) -> pl.DataFrame:
                rows, summary = stages.judge(accounts.read(bucket), plan, judging)
                if keep_history and summary is not None:
                    self._transactions.add([Chunk.of(_SUMMARIES, Content.EXPOSURE, summary)])
                return rows

            accounts.add(stages.route_accounts(plan.accounts or [], plan.buckets))
            _in_background(resolve, self._buckets("Grouping by account"), threads=2)
            if not keep_history:
                self._transactions.close()
            if plan.exposure:
                self._follow(plan.exposure, accounts)
            # One bucket at a time: an exchange's may need most of the memory.
            shares = map(judge, self._buckets("Scoring accounts"))
            with in_order(shares, plan.accounts, plan.buckets) as batches:
                yield batches

    def _follow(self, exposure: ExposurePlan, accounts: Spill) -> None:
        def advance(hops: int, bucket: int) -> None:
            accounts.add(exposure.advance(accounts.read(bucket, EXPOSURE_CONTENTS), hops))

        for hops in range(HOPS):
            buckets = self._buckets(f"Following listed money, hop {hops + 1}")
            _in_background(partial(advance, hops), buckets, threads=2)

    def exposure_of(self, accounts: Sequence[str]) -> Exposure:
        """These accounts' exposure, which `history_of` holds too little to work out again."""
        theirs = pl.col("address").is_in(accounts)
        parts = [chunk.rows().filter(theirs) for chunk in self._transactions.read(_SUMMARIES)]
        return Exposure(pl.concat(parts) if parts else None, self.plan.outline.network)

    def history_of(self, accounts: Sequence[str] | None) -> History:
        """The part of the history that these accounts' transactions make up."""
        parts = [
            stages.evidence_in(self._transactions.read(bucket), self.plan, accounts)
            for bucket in self._buckets("Gathering evidence")
        ]
        return replace(self.plan.outline, transfers=pl.concat(parts))

    def _buckets(self, description: str) -> Iterator[int]:
        with progress(description, self.plan.buckets) as advance:
            for bucket in range(self.plan.buckets):
                yield bucket
                advance(1)


def _in_background(work: Callable[[T], None], items: Iterable[T], threads: int) -> None:
    """Do `work` on every item, never taking more than one item ahead of the threads."""
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[None]] = deque()
        for item in items:
            if len(running) == threads:
                running.popleft().result()
            running.append(pool.submit(work, item))
        for future in running:
            future.result()
