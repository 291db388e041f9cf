"""What the lists say of the addresses in some payments, and what their payments show."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from chainsieve.accounts.arrays import keys
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists, Name
from chainsieve.entities.store import ListKind
from chainsieve.tracing.payments import DUST_DOLLARS

# Before a Bitcoin transaction's id, these stand in for the party to it that has no address.
COINJOIN, MINED = "coinjoin:", "mined:"
_STAND_INS = {
    COINJOIN: Name("CoinJoin", Category.MIXER, "built-in"),
    MINED: Name("Block reward", Category.PROTOCOL, "built-in"),
}

_ALLOWED = "allow-listed"
_CATEGORY = pl.Enum([*(category.value for category in Category), _ALLOWED])

# Strangers can give an account many payers, but only its owner can give it many payees.
HUB_PARTIES = 50
HUB_NONCE = 10_000


@dataclass(frozen=True, slots=True)
class Parties:
    """Both tables have `account`, `address`, `category`, `name` and `list`."""

    blocked: pl.DataFrame
    services: pl.DataFrame
    """Named services and allow-listed addresses. Money is not followed through them."""

    @classmethod
    def of(cls, lists: AddressLists, among: pl.Series | None = None) -> Self:
        """The listed and named ones among these addresses, or all that there are."""
        named = lists.named_frame(among).filter("is_service").rename({"source": "list"})
        everyone = (a for each in lists.lists if each.kind == ListKind.ALLOW for a in each.entries)
        listed = everyone if among is None else lists.listed_among(among)
        allowed = pl.Series("address", list(filter(lists.is_allowed, listed)), pl.String)
        services = [named, allowed.to_frame().with_columns(category=pl.lit(_ALLOWED))]
        if among is not None:
            for prefix, (name, category, *_) in _STAND_INS.items():
                found = among.filter(among.str.starts_with(prefix)).to_frame("address")
                services.append(
                    found.with_columns(category=pl.lit(category.value), name=pl.lit(name))
                )
        return cls(_keyed([lists.blocked_frame(among)]), _keyed(services))

    @property
    def seeds(self) -> pl.DataFrame:
        """Those whose money is followed: the blocked, and mixers, which raise no verdict."""
        return pl.concat([self.blocked, self.services.filter(category=Category.MIXER.value)])

    @property
    def known(self) -> pl.DataFrame:
        return pl.concat([self.blocked, self.services])


def stand_in(address: str) -> Name | None:
    """Its name, if it stands in for a party with no address."""
    return _STAND_INS.get(address[: address.find(":") + 1])


def _keyed(frames: list[pl.DataFrame]) -> pl.DataFrame:
    texts = dict.fromkeys(("address", "category", "name", "list"), pl.String)
    rows = pl.concat([pl.DataFrame(schema=texts), *frames], how="diagonal_relaxed").select(*texts)
    rows = rows.unique("address", keep="first", maintain_order=True)
    return rows.with_columns(pl.col("category").cast(_CATEGORY), account=keys(rows["address"]))


def involving(payments: pl.DataFrame, accounts: pl.Series) -> pl.DataFrame:
    """The payments from or to these account keys."""
    wanted = accounts.unique().implode()
    theirs = pl.col("sender").is_in(wanted) | pl.col("recipient").is_in(wanted)
    return payments.filter(theirs)


def profiles_of(payments: pl.DataFrame) -> pl.DataFrame:
    """For each `account`: dollars `received` and `sent`, `payers`, `payees`, and if it is a `hub`.

    A hub is a service with no name: it deals with a crowd both ways, or has signed very often.
    """
    dollars = pl.col("dollars")
    pairs = (
        payments.lazy()
        .filter(dollars >= DUST_DOLLARS, pl.col("sender") != pl.col("recipient"))
        .select(
            *("sender", "recipient", "nonce"),
            sent=dollars * pl.col("debits"),
            received=dollars * pl.col("credits"),
            # One side's key is shifted, so that a pair differs from its reverse.
            new=(pl.col("sender") ^ (pl.col("recipient") // 2)).is_first_distinct(),
        )
        .collect()
        .lazy()
    )
    ins = pairs.group_by(account="recipient").agg(pl.sum("received"), payers=pl.sum("new"))
    outs = pairs.group_by(account="sender").agg(
        pl.sum("sent"), pl.max("nonce"), payees=pl.sum("new")
    )
    crowded = pl.min_horizontal("payers", "payees") >= HUB_PARTIES
    return (
        ins.join(outs, on="account", how="full", coalesce=True)
        .fill_null(0)
        .with_columns(hub=crowded | (pl.col("nonce") >= HUB_NONCE))
        .drop("nonce")
        .collect()
    )
