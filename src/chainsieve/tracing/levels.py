"""How much exposure raises a verdict."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from chainsieve.entities.categories import Category
from chainsieve.findings import Verdict

_CHEATS = pl.col("category").is_in([Category.SCAM.value, Category.THEFT.value])


class Direction(StrEnum):
    IN = "in"
    """The account's money came from the party."""
    OUT = "out"
    """The account's money went to the party."""
    LINK = "link"
    """The account and the party emptied themselves into the same collector."""


@dataclass(frozen=True, slots=True)
class Levels:
    """Dollars are at reference prices. Shares are of all that an account received, or sent."""

    least_dollars: float = 100
    """Less is never substantial, whatever its share."""
    direct_share: float = 0.1
    direct_dollars: float = 2_500
    """This much is substantial at any share, so that no other income can hide it."""
    indirect_share: float = 0.25
    indirect_dollars: float = 25_000
    high_dollars: float = 10_000
    high_share: float = 0.5
    emptied: float = 0.25
    """The share of its outflow with which an account empties itself into a collector."""
    collector_payers: int = 100
    """An address with more payers is a shop or a service, and links nobody."""
    collector_share: float = 0.02
    """The least share of a collector's inflow that must come from listed accounts."""


LEVELS = Levels()


def severity(levels: Levels = LEVELS) -> pl.Expr:
    """What each row of `exposure_table` contributes to its account's verdict."""
    direction, category = pl.col("direction"), pl.col("category")
    dollars, share, direct = pl.col("dollars"), pl.col("share"), pl.col("hops") == 1
    sanctions = category == Category.SANCTIONS.value
    # A busy service is paid by everyone, so only a share says anything about it.
    private = ~pl.col("hub")

    def substantial(least_share: float, at_any_share: float) -> pl.Expr:
        by_share = (share >= least_share) & (dollars >= levels.least_dollars)
        return by_share | (private & (dollars >= at_any_share))

    received = (direction == Direction.IN.value) & ~refunded()
    noticed = (
        pl.when(direct)
        .then(substantial(levels.direct_share, levels.direct_dollars))
        .otherwise(substantial(levels.indirect_share, levels.indirect_dollars))
    )
    grave = (dollars >= levels.high_dollars) & (
        (direct & sanctions & private) | (share >= levels.high_share) & (direct | sanctions)
    )
    paid = (direction == Direction.OUT.value) & direct
    linked = (direction == Direction.LINK.value) & (share >= levels.emptied) & private
    return (
        pl.when(pl.col("service") | ~pl.col("party_blocked"))
        .then(pl.lit(Verdict.LOW.value))
        .when((received & grave) | (paid & sanctions))
        .then(pl.lit(Verdict.HIGH.value))
        .when(
            (received & noticed)
            | (linked & (dollars >= levels.least_dollars))
            | (paid & (category == Category.CRIME.value) & (dollars >= levels.least_dollars))
        )
        .then(pl.lit(Verdict.ELEVATED.value))
        .otherwise(pl.lit(Verdict.LOW.value))
    )


def refunded() -> pl.Expr:
    """Whether a row is a victim's money coming back: no more than it paid that party."""
    return _CHEATS & (pl.col("dollars") <= pl.col("paid"))


def victim() -> pl.Expr:
    """Whether a row is a cheat's payment from an account against which nothing else speaks."""
    paid = _CHEATS & (pl.col("direction") == Direction.OUT.value) & (pl.col("hops") == 1)
    raised = (pl.col("severity") != Verdict.LOW.value).any().over("address")
    # A service only passes on what its customers send.
    return paid & ~pl.any_horizontal("hub", "service", "blocked", raised)
