"""The rounds of exposure, a bucket of accounts at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.scale.chunks import Chunk, Content, bucket_of, route, route_by, unpacked
from chainsieve.tracing import rounds
from chainsieve.tracing.parties import Parties, profiles_of
from chainsieve.tracing.payments import payments_of

EXPOSURE_CONTENTS = Content.PAYMENTS, Content.TOTALS, Content.MARKS


@dataclass(frozen=True)
class ExposurePlan:
    buckets: int
    network: Network
    by_block: bool
    parties: Parties

    def route_payments(self, transfers: pl.DataFrame) -> Iterator[Chunk]:
        """Send a transaction bucket's payments, and their totals, to their accounts' buckets."""
        payments = payments_of(transfers, self.network, by_block=self.by_block, substantial=True)
        profiles, payments = profiles_of(payments), payments.drop(rounds.UNUSED)
        totals = profiles.select("account", "received", "sent", "hub")
        yield from route_by(totals, Content.TOTALS, "account", self.buckets)
        # Nothing is followed through these, and an exchange's payments would not fit in a bucket.
        stops = pl.concat([profiles.filter("hub")["account"], self.parties.services["account"]])
        stops = stops.filter(~stops.is_in(self.parties.seeds["account"].implode())).implode()
        sending, receiving = (
            bucket_of(payments[side].to_numpy(), self.buckets) for side in ("sender", "recipient")
        )
        sent, received = (
            ~payments[side].is_in(stops).to_numpy() for side in ("sender", "recipient")
        )
        received &= (receiving != sending) | ~sent
        for kept, buckets in ((sent, sending), (received, receiving)):
            yield from route(payments.filter(kept), Content.PAYMENTS, buckets[kept])

    def advance(self, chunks: Iterable[Chunk], hops: int) -> Iterator[Chunk]:
        """The marks one hop beyond those in an account bucket that have come `hops` far."""
        given = list(chunks)
        if hops and not any(chunk.content == Content.MARKS for chunk in given):
            return
        rows = unpacked(given)
        if (payments := rows.get(Content.PAYMENTS)) is None:
            return
        if hops:
            arrived = rows[Content.MARKS]
            marks = rounds.next_marks(payments, _profiles(rows), arrived, hops, self.parties)
        else:
            seeds = self.parties.seeds
            own = bucket_of(seeds["account"].to_numpy(), self.buckets) == given[0].bucket
            marks = rounds.first_marks(payments, seeds.filter(own))
        yield from route_by(marks, Content.MARKS, "account", self.buckets)

    def summary(self, chunks: Iterable[Chunk], accounts: pl.Series) -> pl.DataFrame | None:
        """The exposure of these accounts of a bucket, if its marks give them any."""
        rows = unpacked(chunks)
        if Content.MARKS not in rows:
            return None
        marks = rows[Content.MARKS].filter(pl.col("address").is_in(accounts.implode()))
        return rounds.summary(_profiles(rows), marks, self.parties)


def _profiles(rows: dict[int, pl.DataFrame]) -> pl.DataFrame:
    """A bucket's payments lack those of hubs and services, which only its totals include."""
    totals = rows[Content.TOTALS].group_by("account").agg(pl.sum("received", "sent"), pl.any("hub"))
    if Content.PAYMENTS not in rows:
        return totals
    counts = profiles_of(rows[Content.PAYMENTS]).select("account", "payers", "payees", crowd="hub")
    return (
        totals.join(counts, on="account", how="left")
        .with_columns(hub=pl.col("hub") | pl.col("crowd").fill_null(False))
        .drop("crowd")
    )
