"""Scoring in stages, each of which needs only one bucket of the data in memory.

1. `scatter` sends what was read to buckets by transaction.
2. `resolve` counts a bucket's transfers once, shrinks them to arrays of numbers, and sends each
   to the buckets of its two accounts.
3. If a listed address takes part, `ExposurePlan.advance` follows its money, one hop a pass.
4. `judge` measures and scores a bucket's accounts.

The engines, `local` and `spark`, differ only in how they move chunks between the stages.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
import polars as pl

from chainsieve.accounts.arrays import TransferArrays, arrays_of, keys, number, without_internal
from chainsieve.accounts.features import array_features, every_account
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import dealing_findings
from chainsieve.addresses.rows import verdict_rows
from chainsieve.chain.networks import ETHEREUM, NETWORKS
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.findings import Finding
from chainsieve.progress import log
from chainsieve.scale.chunks import EVERY_BUCKET, Chunk, Content, bucket_of, route, unpacked
from chainsieve.scale.exposure import EXPOSURE_CONTENTS, ExposurePlan
from chainsieve.sources.exports import complete
from chainsieve.sources.layouts import Holds
from chainsieve.sources.merging import ORIGIN, count_once
from chainsieve.sources.ownership import seen_for
from chainsieve.sources.transfers import SCHEMA, History, Kind
from chainsieve.tracing.exposure import Exposure
from chainsieve.tracing.parties import Parties
from chainsieve.tracing.payments import all_in_blocks

Batch = tuple[Holds, pl.DataFrame]
ChooseAccounts = Callable[[History], Sequence[str] | None]

HELD_ROWS = 2_000_000
"""This many fit in memory."""

_MOST_VICTIMS = 10_000
_TRANSACTION = pl.coalesce("hash", pl.col("block", "time").cast(pl.String))


@dataclass
class Survey:
    """What the later stages must know about the whole input."""

    sample: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=SCHEMA))
    """One transfer, if there is any."""
    rows: int = 0
    """Of every kind of file, as they were read."""
    undated: bool = False
    by_block: bool = True
    """Whether every transfer has a block number."""
    seeded: bool = False
    """Whether any is from or to an address whose money is followed."""
    token_origins: set[tuple[int, bool]] = field(default_factory=set)
    """Each file with token transfers, and whether they have hashes."""

    def observe(self, transfers: pl.DataFrame, seeds: pl.Series) -> None:
        if self.sample.is_empty():
            self.sample = pl.DataFrame(transfers.head(1).to_dicts(), SCHEMA)
        self.undated |= transfers["time"].has_nulls()
        self.by_block &= all_in_blocks(transfers)
        self.seeded = self.seeded or any(
            transfers[side].is_in(seeds.implode()).any() for side in ("from", "to")
        )
        is_token = pl.col("kind") == Kind.TOKEN.value
        found = transfers.select(ORIGIN, pl.col("hash").is_not_null(), is_token).filter("kind")
        self.token_origins.update(found.drop("kind").unique().rows())

    def include(self, other: "Survey") -> None:
        self.sample = other.sample if self.sample.is_empty() else self.sample
        self.rows += other.rows
        self.undated |= other.undated
        self.by_block &= other.by_block
        self.seeded |= other.seeded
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
    rows: int
    outline: History
    """The history, with only a sample of its transfers."""
    accounts: Sequence[str] | None
    """The accounts to score, or None for all."""
    block_times: pl.DataFrame | None
    """Present if some transfers have only a block number."""
    exposure: ExposurePlan | None
    """Present if there is listed money to follow."""

    @classmethod
    def of(
        cls,
        buckets: int,
        outline: History,
        survey: Survey,
        choose: ChooseAccounts,
        dated: Iterable[Chunk],
        lists: AddressLists,
    ) -> "Plan":
        """`dated` are the chunks of block times, which are read only if they are needed."""
        exposure = None
        if survey.seeded and lists.block_lists:
            parties = Parties.of(lists.on_chain(outline.network))
            exposure = ExposurePlan(buckets, outline.network, survey.by_block, parties)
        times = _block_times(dated) if survey.undated else None
        accounts = choose(outline)
        return cls(buckets, survey.rows, seen_for(outline, accounts), accounts, times, exposure)


def seeds_of(lists: AddressLists) -> pl.Series:
    """Every address whose money may be followed, whichever chain the input turns out to be of."""
    named = [lists, *map(AddressLists().on_chain, NETWORKS)]
    mixers = (each.named_frame().filter(category=Category.MIXER.value) for each in named)
    blocked = pl.Series("address", list(lists.blocked), pl.String)
    return pl.concat([blocked, *(rows["address"] for rows in mixers)])


def scatter(batch: Batch, buckets: int, seeds: pl.Series, survey: Survey) -> Iterator[Chunk]:
    """Stage 1, for one batch from an `ExportReader`."""
    holds, rows = batch
    survey.rows += rows.height
    if holds is Holds.RECEIPTS:
        yield from route(rows, Content.RECEIPTS, bucket_of(keys(rows["hash"]), buckets))
        return
    times = rows.select("block", "time").drop_nulls().unique("block")
    yield Chunk.of(EVERY_BUCKET, Content.BLOCK_TIMES, times)
    if holds is Holds.TRANSFERS:
        survey.observe(rows, seeds)
        transactions = rows.select(_TRANSACTION if rows["hash"].has_nulls() else "hash").to_series()
        yield from route(rows, Content.TRANSFERS, bucket_of(keys(transactions), buckets))


def _block_times(chunks: Iterable[Chunk]) -> pl.DataFrame:
    """Each block's time, once, from the chunks that `scatter` addressed to every bucket."""
    frames, waiting = [pl.DataFrame(schema=SCHEMA).select("block", "time")], 0
    for chunk in chunks:
        frames.append(chunk.rows())
        if (waiting := waiting + frames[-1].height) > frames[0].height:
            frames, waiting = [pl.concat(frames).unique("block")], 0
    return pl.concat(frames).unique("block")


def transfers_in(chunks: Iterable[Chunk], plan: Plan) -> pl.DataFrame:
    """A transaction bucket's share of the history's transfers."""
    whole = unpacked(chunks)
    if Content.TRANSFERS not in whole:
        return pl.DataFrame(schema=SCHEMA)
    transfers, times = count_once(whole[Content.TRANSFERS]), plan.block_times
    if times is not None:
        times = times.join(transfers.select("block"), on="block", how="semi")
    return complete(transfers, whole.get(Content.RECEIPTS), times)


def evidence_in(
    chunks: Iterable[Chunk], plan: Plan, accounts: Sequence[str] | None
) -> pl.DataFrame:
    """A transaction bucket's share of these accounts' transactions, or of all."""
    transfers = transfers_in(chunks, plan)
    if accounts is None:
        return transfers
    theirs = pl.col("from").is_in(accounts) | pl.col("to").is_in(accounts)
    return transfers.filter(theirs | pl.col("hash").is_in(pl.col("hash").filter(theirs).implode()))


def victims(
    plan: Plan, history_of: Callable[[Sequence[str] | None], History], lists: AddressLists
) -> Mapping[str, Sequence[Finding]] | None:
    """The `dealing_findings`, which need whole transactions in one place, where those would fit."""
    few = plan.accounts is not None and len(plan.accounts) <= _MOST_VICTIMS
    if few or plan.rows <= HELD_ROWS:
        return dealing_findings(history_of(plan.accounts), plan.accounts, lists)
    log.warning(
        "Note: past %s rows, drains, poisoning and dealings in unpriced assets are looked for only "
        "in up to %s accounts chosen with --addresses.",
        f"{HELD_ROWS:,}",
        f"{_MOST_VICTIMS:,}",
    )
    return None


def resolve(chunks: Iterable[Chunk], plan: Plan) -> Iterator[Chunk]:
    """Stage 2, for one transaction bucket."""
    transfers = transfers_in(chunks, plan)
    if plan.accounts is None:
        yield from route_accounts(every_account(transfers), plan.buckets)
    if plan.exposure:
        yield from plan.exposure.route_payments(transfers)
    transfers = without_internal(transfers)
    arrays = arrays_of(transfers, plan.outline.network)
    entries = pl.DataFrame(
        {each.name: getattr(arrays, each.name) for each in fields(TransferArrays)}
    )
    # The token ids hold only within this bucket.
    entries = entries.with_columns(tokens=keys(transfers["asset"]))
    sending = bucket_of(arrays.senders, plan.buckets)
    receiving = bucket_of(arrays.recipients, plan.buckets)
    sent, received = np.ones(len(sending), bool), receiving != sending
    if plan.accounts is not None:
        wanted = keys(pl.Series(plan.accounts, dtype=pl.String))
        sent = np.isin(arrays.senders, wanted)
        received = np.isin(arrays.recipients, wanted) & (received | ~sent)
    yield from route(
        pl.concat([entries.filter(sent), entries.filter(received)], rechunk=True),
        Content.ARRAYS,
        np.concatenate([sending[sent], receiving[received]]),
    )


def route_accounts(accounts: Sequence[str] | pl.Series, buckets: int) -> Iterator[Chunk]:
    """Ask `judge` for a row on each of these accounts."""
    names = pl.Series("address", accounts, pl.String)
    return route(names.to_frame(), Content.ACCOUNTS, bucket_of(keys(names), buckets))


class Judging(NamedTuple):
    """What `verdict_rows` needs besides the accounts."""

    scorer: AccountScorer
    lists: AddressLists
    detailed: bool = False
    findings: Mapping[str, Sequence[Finding]] | None = None


class JudgedBucket(NamedTuple):
    rows: pl.DataFrame
    """Those of `score`."""
    exposure: pl.DataFrame | None
    """The summary that their exposure was read from."""


def judge(chunks: Iterable[Chunk], plan: Plan, judging: Judging) -> JudgedBucket:
    """The last stage, for one account bucket."""
    accounts, arrays, others = _unpacked(chunks)
    summary = plan.exposure.summary(others, accounts) if plan.exposure else None
    rows = verdict_rows(
        array_features(arrays, accounts, plan.outline),
        plan.outline,
        exposure=Exposure(summary, plan.outline.network),
        **judging._asdict(),
    )
    return JudgedBucket(rows, summary)


def _unpacked(chunks: Iterable[Chunk]) -> tuple[pl.Series, TransferArrays, list[Chunk]]:
    """The accounts, their arrays, and the chunks that are for exposure."""
    empty = arrays_of(pl.DataFrame(schema=SCHEMA), ETHEREUM)
    types = {each.name: getattr(empty, each.name).dtype for each in fields(TransferArrays)}
    types["tokens"] = np.dtype(np.int64)
    # These grow in place. An exchange's bucket is too large to hold twice, as joining would.
    columns = {name: bytearray() for name in types}
    names = [pl.Series("address", [], pl.String)]
    others = []
    for chunk in chunks:
        if chunk.content in EXPOSURE_CONTENTS:
            others.append(chunk)
        elif chunk.content == Content.ACCOUNTS:
            names.append(chunk.rows()["address"])
        else:
            rows = chunk.rows()
            for name, column in columns.items():
                column += rows[name].to_numpy().data
    arrays = {name: np.frombuffer(columns.pop(name), dtype) for name, dtype in types.items()}
    arrays["tokens"] = number(arrays["tokens"])[0]
    named = pl.concat(names, rechunk=True)
    return named.gather(number(keys(named))[1]), TransferArrays(**arrays), others
