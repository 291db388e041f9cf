"""Scoring more transfers than fit in memory, on one machine, through scratch files."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.kernels import always_compile
from chainsieve.progress import progress
from chainsieve.scale import stages
from chainsieve.scale.ordering import in_order
from chainsieve.scale.parcels import EVERY_BUCKET
from chainsieve.scale.sizing import bucket_count
from chainsieve.scale.spill import Spill, spilling
from chainsieve.sources.exports import ExportReader
from chainsieve.sources.transfers import History

T = TypeVar("T")


class LocalJob:
    """A history that has been read into the buckets of `transactions`."""

    def __init__(
        self,
        reader: ExportReader,
        batches: Iterable[stages.Batch],
        expected_rows: int,
        choose: stages.ChooseAccounts,
        transactions: Spill,
    ) -> None:
        always_compile()
        buckets, survey = bucket_count(expected_rows), stages.Survey()
        with progress("1/3 Reading transfers", expected_rows) as advance:

            def scatter(batch: stages.Batch) -> None:
                transactions.add(stages.scatter(batch, buckets, survey))
                advance(batch[1].height)

            # One thread keeps the files' order, and works while this one reads on.
            _in_background(scatter, batches, threads=1)
        survey.check()
        outline = reader.history(survey.sample)
        dated = transactions.read(EVERY_BUCKET)
        times = stages.gather_block_times(dated) if survey.undated else None
        self._plan = stages.Plan(buckets, outline, choose(outline), times)
        self._transactions = transactions

    @contextmanager
    def scores(
        self, scorer: AccountScorer, lists: AddressLists, *, keep_history: bool
    ) -> Iterator[Iterable[pl.DataFrame]]:
        """The rows of `score`, in batches. `history_of` still works if the history is kept."""
        plan = self._plan
        with spilling() as accounts:

            def resolve(bucket: int) -> None:
                accounts.add(stages.resolve(self._transactions.read(bucket), plan))

            accounts.add(stages.route_accounts(plan.accounts or [], plan.buckets))
            _in_background(resolve, self._buckets("2/3 Grouping by account"), threads=2)
            if not keep_history:
                self._transactions.close()
            # One bucket at a time: an exchange's may need most of the memory.
            shares = (
                stages.judge(accounts.read(bucket), plan, scorer, lists)
                for bucket in self._buckets("3/3 Scoring accounts")
            )
            with in_order(shares, plan.accounts, plan.buckets) as batches:
                yield batches

    def history_of(self, accounts: Sequence[str]) -> History:
        """The part of the history that these accounts' transactions make up."""
        theirs = pl.col("from").is_in(accounts) | pl.col("to").is_in(accounts)
        kept = theirs | pl.col("hash").is_in(pl.col("hash").filter(theirs).implode())
        parts = [
            stages.transfers_in(self._transactions.read(bucket), self._plan).filter(kept)
            for bucket in self._buckets("Gathering evidence")
        ]
        return replace(self._plan.outline, transfers=pl.concat(parts))

    def _buckets(self, description: str) -> Iterator[int]:
        with progress(description, self._plan.buckets) as advance:
            for bucket in range(self._plan.buckets):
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
