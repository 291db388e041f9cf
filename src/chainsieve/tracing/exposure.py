"""Exposure: how much of an account's money came from listed parties, or went to them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import polars as pl

from chainsieve.accounts.features import every_account
from chainsieve.chain.networks import Network
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding, Verdict
from chainsieve.tracing import rounds
from chainsieve.tracing.levels import LEVELS, SEVERITY, Levels, Relation, severity, tie
from chainsieve.tracing.parties import Parties, profiles_of
from chainsieve.tracing.payments import all_in_blocks, payments_of
from chainsieve.tracing.wording import finding_of, steps_in_order, with_sentences

Accounts = Sequence[str] | pl.Series | None

# Far from its source, a trace of listed money is in most accounts, and is not worth a sentence.
_NOTABLE_SHARE = 0.05
_SENTENCES = pl.Schema({"address": pl.String(), "severity": SEVERITY, "sentence": pl.String()})
_TABLE = (
    *("address", "relation", "category", "hops", "dollars", "share", "assets", "amounts"),
    *("payments", "parties", "party", "name", "list", "path", "transactions", "severity", "tie"),
)


class Exposure(Mapping[str, tuple[Finding, ...]]):
    """The findings, gravest first, of the accounts that have any."""

    def __init__(
        self, summary: pl.DataFrame | None, network: Network, borderline: Accounts = None
    ) -> None:
        self._summary, self._network = summary, network
        self._borderline = pl.Series(borderline, dtype=pl.String)

    def given_scores(self, scores: pl.DataFrame, elevated: float) -> "Exposure":
        """The same, with weak ties counted for the accounts that the model nearly flagged.

        `scores` has `address` and `score`, and `elevated` is the model's threshold.
        """
        if self._summary is None:
            return self
        near = scores.filter(borderline(pl.col("score"), elevated))
        return Exposure(self._summary, self._network, near["address"])

    @property
    def sentences(self) -> pl.DataFrame:
        """The `address`, `severity` and `sentence` of every finding, each account's in order."""
        return self._rows.select(*_SENTENCES)

    @cached_property
    def _rows(self) -> pl.DataFrame:
        if self._summary is None or self._summary.is_empty():
            return _SENTENCES.to_frame()
        low = pl.col("severity") == Verdict.LOW
        doubted = pl.col("address").is_in(self._borderline.implode())
        notable = pl.col("relation").is_in([Relation.IN, Relation.OUT]) & (
            (pl.col("hops") == 1)
            | (pl.col("share").ge(_NOTABLE_SHARE) & pl.col("dollars").ge(LEVELS.least_dollars))
        )
        rows = (
            self._summary.with_columns(severity=severity())
            .with_columns(tied=low & doubted & tie())
            .with_columns(
                severity=pl.when("tied")
                .then(pl.lit(Verdict.ELEVATED, SEVERITY))
                .otherwise("severity")
            )
            .filter(~low | notable)
            .sort(
                *(
                    "account",
                    "severity",
                    pl.col("dollars").round(2),
                    "relation",
                    "hops",
                    "category",
                ),
                descending=[False, True, True, False, False, False],
            )
        )
        return with_sentences(rows, self._network)

    @cached_property
    def _records(self) -> dict[str, list[int]]:
        places = self._rows.with_row_index().group_by("address", maintain_order=True).agg("index")
        return dict(places.iter_rows())

    @cached_property
    def _evidence(self) -> pl.DataFrame:
        return self._rows.drop("assets", "amounts").with_columns(steps_in_order())

    def __getitem__(self, address: str) -> tuple[Finding, ...]:
        places = self._records[address]
        return tuple(finding_of(self._evidence.row(place, named=True)) for place in places)

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)


def borderline(score: pl.Expr, elevated: float, levels: Levels = LEVELS) -> pl.Expr:
    """Whether a score is below the threshold, by no more than a tie makes up for."""
    least = elevated / (elevated + levels.tie_odds * (1 - elevated))
    return score.is_between(least, elevated, closed="left")


def exposure_findings(
    transfers: pl.DataFrame, lists: AddressLists, network: Network, accounts: Accounts = None
) -> Exposure:
    """The exposure of these accounts, or of all."""
    parties = Parties.of(lists, every_account(transfers))
    if parties.seeds.is_empty():
        return Exposure(None, network)
    return Exposure(_summary(transfers, parties, network, accounts, LEVELS), network)


def exposure_table(
    transfers: pl.DataFrame,
    lists: AddressLists,
    network: Network,
    accounts: Accounts = None,
    levels: Levels = LEVELS,
) -> pl.DataFrame:
    """One row for each `address`, `relation`, `category` and number of `hops`.

    It has the `dollars`, their `share` of the account's inflow or outflow, the same as `amounts`
    of `assets`, and the `severity`. For the largest payment it has the listed `party`, with the
    `path` and its `transactions`. Chosen `accounts` also get their direct dealings with services.
    """
    parties = Parties.of(lists, every_account(transfers))
    return (
        _summary(transfers, parties, network, accounts, levels, services=accounts is not None)
        .with_columns(*steps_in_order(), severity=severity(levels), tie=tie(levels))
        .select(_TABLE)
        .sort("address", "relation", "hops", "category")
        .with_columns(pl.col("relation", "category", "severity").cast(pl.String))
    )


def _summary(
    transfers: pl.DataFrame,
    parties: Parties,
    network: Network,
    accounts: Accounts,
    levels: Levels,
    services: bool = False,
) -> pl.DataFrame:
    payments = payments_of(transfers, network, by_block=all_in_blocks(transfers), substantial=True)
    profiles = profiles_of(payments)
    payments = payments.drop(rounds.UNUSED)
    found = [rounds.first_marks(payments, parties.seeds)]
    for hops in range(1, rounds.HOPS):
        found.append(rounds.next_marks(payments, profiles, found[-1], hops, parties, levels))
    if services:
        others = parties.services.filter(pl.col("category") != Category.MIXER)
        found.append(rounds.first_marks(payments, others))
    marks = pl.concat(found)
    if accounts is not None:
        marks = marks.filter(
            pl.col("address").is_in(pl.Series(accounts, dtype=pl.String).implode())
        )
    return rounds.summary(profiles, marks, parties)
