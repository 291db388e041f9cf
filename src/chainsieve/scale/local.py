"""Scoring more transfers than fit in memory, on one machine, through scratch files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.kernels import always_compile
from chainsieve.progress import progress
from chainsieve.scale import stages
from chainsieve.scale.ordering import in_order
from chainsieve.scale.parcels import EVERY_BUCKET
from chainsieve.scale.sizing import bucket_count
from chainsieve.scale.spill import Spill
from chainsieve.screening.lists import AddressLists
from chainsieve.sources.exports import ExportReader
from chainsieve.sources.transfers import History


class LocalJob:
    """A history that has been read into buckets under `folder`."""

    def __init__(
        self,
        reader: ExportReader,
        batches: Iterable[stages.Batch],
        expected_rows: int,
        choose: stages.ChooseAccounts,
        folder: Path,
    ) -> None:
        always_compile()
        self._folder = folder
        self._transactions = Spill(folder, "transactions")
        buckets, survey = bucket_count(expected_rows), stages.Survey()
        with progress("1/3 Reading transfers", expected_rows) as advance:
            for batch in batches:
                self._transactions.add(stages.scatter(batch, buckets, survey))
                advance(batch[1].height)
        survey.check()
        outline = reader.history(survey.sample)
        dated = self._transactions.read(EVERY_BUCKET)
        times = stages.gather_block_times(dated) if survey.undated else None
        self._plan = stages.Plan(buckets, outline, choose(outline), times)

    def score(
        self, scorer: AccountScorer, lists: AddressLists, *, keep_history: bool
    ) -> Iterable[pl.DataFrame]:
        """The rows of `score`, in batches. `history_of` works afterwards if the history is kept."""
        plan, accounts = self._plan, Spill(self._folder, "accounts")
        accounts.add(stages.route_accounts(plan.accounts or [], plan.buckets))
        for bucket in self._buckets("2/3 Grouping by account"):
            accounts.add(stages.resolve(self._transactions.read(bucket, keep=keep_history), plan))
        shares = (
            stages.judge(accounts.read(bucket), plan, scorer, lists)
            for bucket in self._buckets("3/3 Scoring accounts")
        )
        return in_order(shares, plan.accounts, self._folder, plan.buckets)

    def history_of(self, accounts: Sequence[str]) -> History:
        """The part of the history that these accounts' transactions make up."""
        theirs = pl.col("from").is_in(accounts) | pl.col("to").is_in(accounts)
        beside_theirs = pl.col("hash").is_in(pl.col("hash").filter(theirs).implode())
        parts = [
            stages.transfers_in(self._transactions.read(bucket), self._plan).filter(
                theirs | beside_theirs
            )
            for bucket in self._buckets("Gathering evidence")
        ]
        return replace(self._plan.outline, transfers=pl.concat(parts))

    def _buckets(self, description: str) -> Iterator[int]:
        with progress(description, self._plan.buckets) as advance:
            for bucket in range(self._plan.buckets):
                yield bucket
                advance(1)
