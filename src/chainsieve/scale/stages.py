"""Scoring in three stages, each of which needs only one bucket of the data in memory.

1. `scatter` sends what was read to buckets by transaction.
2. `resolve` counts a bucket's transfers once, shrinks them to ledger entries, and sends each entry
   to the buckets of its two accounts.
3. `judge` measures and scores a bucket's accounts.

The engines, `local` and `spark`, differ only in how they move parcels between the stages.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields

import numpy as np
import polars as pl

from chainsieve.accounts.features import every_account, ledger_features
from chainsieve.accounts.ledger import Ledger, keys, ledger_of, number, without_internal
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.scale.parcels import EVERY_BUCKET, Holding, Parcel, bucket_of, route
from chainsieve.sources.exports import complete
from chainsieve.sources.layouts import Holds
from chainsieve.sources.merging import ORIGIN, count_once
from chainsieve.sources.transfers import SCHEMA, History, Kind

Batch = tuple[Holds, pl.DataFrame]
ChooseAccounts = Callable[[History], Sequence[str] | None]

_TRANSACTION = pl.coalesce("hash", pl.col("block", "time").cast(pl.String))


@dataclass
class Survey:
    """What the later stages must know about the whole input."""

    sample: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=SCHEMA))
    """One transfer, if there is any."""
    undated: bool = False
    token_origins: set[tuple[int, bool]] = field(default_factory=set)
    """Each file with token transfers, and whether they have hashes."""

    def observe(self, transfers: pl.DataFrame) -> None:
        if self.sample.is_empty():
            self.sample = pl.DataFrame(transfers.head(1).to_dicts(), SCHEMA)
        self.undated |= transfers["time"].has_nulls()
        is_token = pl.col("kind") == Kind.TOKEN.value
        found = transfers.select(ORIGIN, pl.col("hash").is_not_null(), is_token).filter("kind")
        self.token_origins.update(found.drop("kind").unique().rows())

    def include(self, other: "Survey") -> None:
        self.sample = other.sample if self.sample.is_empty() else self.sample
        self.undated |= other.undated
        self.token_origins |= other.token_origins

    def check(self) -> None:
        """Copies of a transfer meet in one bucket only if both have its hash, or neither."""
        origins, hashed = ({pair[side] for pair in self.token_origins} for side in (0, 1))
        if len(origins) > 1 and len(hashed) > 1:
            raise InputError(
                "some token transfers have no transaction hash, so in input this large their "
                "copies in other files cannot be found: export them with hashes, or leave them out"
            )


@dataclass(frozen=True)
class Plan:
    """What every bucket of a job shares, once the whole input has been read."""

    buckets: int
    outline: History
    """The history, with only a sample of its transfers."""
    accounts: Sequence[str] | None
    """The accounts to score, or None for all."""
    block_times: pl.DataFrame | None
    """Present if some transfers have only a block number."""


def scatter(batch: Batch, buckets: int, survey: Survey) -> Iterator[Parcel]:
    """Stage 1, for one batch from an `ExportReader`."""
    holds, rows = batch
    if holds is Holds.RECEIPTS:
        yield from route(rows, Holding.RECEIPTS, bucket_of(keys(rows["hash"]), buckets))
        return
    times = rows.select("block", "time").drop_nulls().unique("block")
    yield Parcel.of(EVERY_BUCKET, Holding.BLOCK_TIMES, times)
    if holds is Holds.TRANSFERS:
        survey.observe(rows)
        transactions = rows.select(_TRANSACTION if rows["hash"].has_nulls() else "hash").to_series()
        yield from route(rows, Holding.TRANSFERS, bucket_of(keys(transactions), buckets))


def gather_block_times(parcels: Iterable[Parcel]) -> pl.DataFrame:
    """Each block's time, once, from the parcels that `scatter` addressed to every bucket."""
    frames, waiting = [pl.DataFrame(schema=SCHEMA).select("block", "time")], 0
    for parcel in parcels:
        frames.append(parcel.rows())
        if (waiting := waiting + frames[-1].height) > frames[0].height:
            frames, waiting = [pl.concat(frames).unique("block")], 0
    return pl.concat(frames).unique("block")


def transfers_in(parcels: Iterable[Parcel], plan: Plan) -> pl.DataFrame:
    """A transaction bucket's share of the history's transfers."""
    frames = defaultdict(list)
    for parcel in parcels:
        frames[parcel.holding].append(parcel.rows())
    whole = {holding: pl.concat(parts, rechunk=True) for holding, parts in frames.items()}
    if Holding.TRANSFERS not in whole:
        return pl.DataFrame(schema=SCHEMA)
    transfers, times = count_once(whole[Holding.TRANSFERS]), plan.block_times
    if times is not None:
        times = times.join(transfers.select("block"), on="block", how="semi")
    return complete(transfers, whole.get(Holding.RECEIPTS), times)


def resolve(parcels: Iterable[Parcel], plan: Plan) -> Iterator[Parcel]:
    """Stage 2, for one transaction bucket."""
    transfers = transfers_in(parcels, plan)
    if plan.accounts is None:
        yield from route_accounts(every_account(transfers), plan.buckets)
    transfers = without_internal(transfers)
    ledger = ledger_of(transfers)
    entries = pl.DataFrame({each.name: getattr(ledger, each.name) for each in fields(Ledger)})
    # The ledger's token ids hold only within this bucket.
    entries = entries.with_columns(tokens=keys(transfers["asset"]))
    sending = bucket_of(ledger.senders, plan.buckets)
    receiving = bucket_of(ledger.recipients, plan.buckets)
    sent, received = np.ones(len(sending), bool), receiving != sending
    if plan.accounts is not None:
        wanted = keys(pl.Series(plan.accounts, dtype=pl.String))
        sent = np.isin(ledger.senders, wanted)
        received = np.isin(ledger.recipients, wanted) & (received | ~sent)
    yield from route(
        pl.concat([entries.filter(sent), entries.filter(received)], rechunk=True),
        Holding.LEDGER,
        np.concatenate([sending[sent], receiving[received]]),
    )


def route_accounts(accounts: Sequence[str] | pl.Series, buckets: int) -> Iterator[Parcel]:
    """Ask stage 3 for a row on each of these accounts."""
    names = pl.Series("address", accounts, pl.String)
    return route(names.to_frame(), Holding.ACCOUNTS, bucket_of(keys(names), buckets))


def judge(
    parcels: Iterable[Parcel], plan: Plan, scorer: AccountScorer, lists: AddressLists
) -> pl.DataFrame:
    """Stage 3, for one account bucket: the rows of `score`."""
    accounts, ledger = _unpacked(parcels)
    return lists.apply(scorer.score_features(ledger_features(ledger, accounts, plan.outline)))


def _unpacked(parcels: Iterable[Parcel]) -> tuple[pl.Series, Ledger]:
    empty = ledger_of(pl.DataFrame(schema=SCHEMA))
    types = {each.name: getattr(empty, each.name).dtype for each in fields(Ledger)}
    types["tokens"] = np.dtype(np.int64)
    # These grow in place. An exchange's bucket is too large to hold twice, as joining would.
    columns = {name: bytearray() for name in types}
    names = [pl.Series("address", [], pl.String)]
    for parcel in parcels:
        rows = parcel.rows()
        if parcel.holding == Holding.ACCOUNTS:
            names.append(rows["address"])
        else:
            for name, column in columns.items():
                column += rows[name].to_numpy().data
    arrays = {name: np.frombuffer(columns.pop(name), dtype) for name, dtype in types.items()}
    arrays["tokens"] = number(arrays["tokens"])[0]
    named = pl.concat(names, rechunk=True)
    return named.gather(number(keys(named))[1]), Ledger(**arrays)
