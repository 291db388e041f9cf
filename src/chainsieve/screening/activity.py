"""What past transactions show about accounts: whom they pay, and who has preyed on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from chainsieve.sources.transfers import Kind

PAST_LENGTH = 50


class Payee(NamedTuple):
    """Someone whom a payer chose to pay, and the first such payment that is known."""

    address: str
    time: int
    hash: str | None


class Sent(NamedTuple):
    """A transaction that its sender signed, with its first payment if it made one."""

    sender: str
    nonce: int
    hash: str | None
    time: int
    asset: str | None
    amount: float | None
    premium: float | None
    """Its gas price as a multiple of the usual price at the time."""


class Planted(NamedTuple):
    """An address that got into the victim's history by dust, or by a zero or forged transfer."""

    victim: str
    address: str
    time: int
    hash: str | None


class Drain(NamedTuple):
    """A spender took what the victim had approved."""

    spender: str
    victim: str
    time: int
    hash: str | None


@dataclass(slots=True)
class Activity:
    """A payee counts only if its payer authorised the payment, so strangers cannot add one."""

    sent: list[Sent] = field(default_factory=list)
    payees: list[tuple[str, Payee]] = field(default_factory=list)
    planted: list[Planted] = field(default_factory=list)
    drains: list[Drain] = field(default_factory=list)

    def extend(self, other: "Activity") -> None:
        self.sent += other.sent
        self.payees += other.payees
        self.planted += other.planted
        self.drains += other.drains


def activity_in(transfers: pl.DataFrame) -> Activity:
    """The payments that senders signed in a history table, oldest first."""
    activity = Activity()
    for hash_, time, sender, payee, asset, amount, nonce in _signed_payments(transfers):
        activity.payees.append((sender, Payee(payee, time, hash_)))
        activity.sent.append(Sent(sender, nonce, hash_, time, asset, amount, None))
    return activity


def _signed_payments(
    transfers: pl.DataFrame,
) -> Iterator[tuple[str, int, str, str, str, float, int]]:
    amount = pl.col("value").cast(pl.Float64)
    done = transfers.filter(~pl.col("failed")).with_columns(pl.col("time").fill_null(0))
    signed = done.filter(pl.col("kind") == Kind.NORMAL).sort("time", maintain_order=True)
    # Where an export has no nonces, negative ones keep the order and collide with no real one.
    order = (pl.int_range(pl.len()) - pl.len()).over("from")
    signed = signed.with_columns(pl.col("nonce").fill_null(order))
    # A token row counts only if its sender called that very token in that transaction.
    calls = signed.select("hash", "from", "nonce", asset="to")
    tokens = done.filter(pl.col("kind") == Kind.TOKEN).drop("nonce")
    tokens = tokens.join(calls, on=["hash", "from", "asset"])
    columns = "hash", "time", "from", "to", "asset", amount, "nonce"
    payments = pl.concat([signed.select(columns), tokens.select(columns)])
    return (
        payments.filter(pl.col("value") > 0, pl.col("to").is_not_null())
        .sort("time", "nonce")
        .iter_rows()
    )
