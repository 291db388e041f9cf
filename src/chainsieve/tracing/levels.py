"""How much exposure raises a verdict."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from chainsieve.entities.categories import Category
from chainsieve.findings import Verdict


class Relation(StrEnum):
    """How an account is connected with a listed party."""

    IN = "in"
    """Its money came from the party."""
    OUT = "out"
    """Its money went to the party."""
    COLLECTOR = "collector"
    """It paid an unnamed address that the party emptied itself into."""
    PAYEE = "payee"
    """It paid an unnamed address that the party paid too."""
    PAYER = "payer"
    """It was paid by an unnamed address that paid the party too."""


RELATION = pl.Enum(Relation)
SEVERITY = pl.Enum(Verdict)


@dataclass(frozen=True, slots=True)
class Levels:
    """Dollars are at reference prices. Shares are of all that an account received, or sent."""

    least_dollars: float = 100
    """Less is never substantial, whatever its share."""
    direct_share: float = 0.1
    direct_dollars: float = 2_500
    """This much is substantial at any share, so that no other income can hide it."""
    sanctioned_dollars: float = 1_000
    """The same for sanctions. It is above the 0.1 ETH with which pranksters dust known wallets."""
    indirect_share: float = 0.25
    indirect_dollars: float = 25_000
    """As `direct_dollars`, for any category but scams, whose money is everywhere."""
    high_dollars: float = 10_000
    high_share: float = 0.5
    emptied: float = 0.25
    """The share of its outflow with which an account empties itself into a collector."""
    collector_share: float = 0.02
    """The least share of a collector's inflow that must come from listed accounts."""
    shared_parties: int = 100
    """An address with more payers, or payees, is a shop or a service, and links nobody."""
    tie_share: float = 0.05
    tie_odds: float = 10
    """A tie multiplies the odds that the account model gives by this much."""


LEVELS = Levels()

_DOLLARS, _SHARE, _DIRECT = pl.col("dollars"), pl.col("share"), pl.col("hops") == 1
_CHEATS = pl.col("category").is_in([Category.SCAM.value, Category.THEFT.value])
_COUNTS = pl.col("party_blocked") & ~pl.col("service")
# A busy service is paid by everyone, so only a share says anything about it.
_PRIVATE = ~pl.col("hub")


def _is(relation: Relation) -> pl.Expr:
    return pl.col("relation") == relation


def _of(category: Category) -> pl.Expr:
    return pl.col("category") == category


def severity(levels: Levels = LEVELS) -> pl.Expr:
    """What each row of a summary contributes to its account's verdict, by itself."""
    sanctions, enough = _of(Category.SANCTIONS), _DOLLARS.ge(levels.least_dollars)
    received, paid = _is(Relation.IN) & ~refunded(), _is(Relation.OUT) & _DIRECT
    by_share = _SHARE.ge(
        pl.when(_DIRECT).then(levels.direct_share).otherwise(levels.indirect_share)
    )
    by_amount = (
        pl.when(_DIRECT & sanctions)
        .then(_DOLLARS.ge(levels.sanctioned_dollars))
        .when(_DIRECT)
        .then(_DOLLARS.ge(levels.direct_dollars))
        .otherwise(_DOLLARS.ge(levels.indirect_dollars) & ~_of(Category.SCAM))
    )
    grave = _DOLLARS.ge(levels.high_dollars) & (
        (_DIRECT & sanctions & _PRIVATE) | (_SHARE.ge(levels.high_share) & (_DIRECT | sanctions))
    )
    raised = enough & pl.any_horizontal(
        received & (by_share | (by_amount & _PRIVATE)),
        _is(Relation.COLLECTOR) & _SHARE.ge(levels.emptied) & pl.col("passes_on") & _PRIVATE,
        paid & _of(Category.CRIME),
    )
    return (
        pl.when(_COUNTS & ((received & grave) | (paid & sanctions)))
        .then(pl.lit(Verdict.HIGH, SEVERITY))
        .when(_COUNTS & raised)
        .then(pl.lit(Verdict.ELEVATED, SEVERITY))
        .otherwise(pl.lit(Verdict.LOW, SEVERITY))
    )


def tie(levels: Levels = LEVELS) -> pl.Expr:
    """Whether a row, too weak to raise a verdict alone, bears out the account model's doubts.

    Any payment to a shared payee is the account's own act. What others sent it must be more than
    a stranger would spend.
    """
    sizeable = _SHARE.ge(levels.tie_share) & _DOLLARS.ge(levels.least_dollars)
    weak = pl.any_horizontal(
        _is(Relation.COLLECTOR) | _is(Relation.PAYEE),
        _is(Relation.PAYER) & sizeable,
        _is(Relation.IN) & ~refunded() & _DOLLARS.ge(levels.least_dollars) & _DIRECT,
        _is(Relation.OUT) & sizeable & _DIRECT,
    )
    return _COUNTS & _PRIVATE & weak


def refunded() -> pl.Expr:
    """Whether a row is a victim's money coming back: no more than it paid that party."""
    return _is(Relation.IN) & _CHEATS & _DOLLARS.le(pl.col("paid"))


def victim() -> pl.Expr:
    """Whether a row is a payment to a cheat, from an account against which nothing else speaks."""
    raised = pl.col("account").filter(pl.col("severity") != Verdict.LOW).implode()
    # A service only passes on what its customers send.
    suspect = pl.any_horizontal("hub", "service", "blocked", pl.col("account").is_in(raised))
    return _CHEATS & _is(Relation.OUT) & _DIRECT & ~suspect
