"""What the rules may ask about the world, and what a sender's own transactions teach."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from chainsieve.findings import Assessment
from chainsieve.sources.transfers import Kind

PAST_LENGTH = 50


class Payee(NamedTuple):
    """Someone whom a payer chose to pay, and the first such payment that is known."""

    address: str
    time: int
    hash: str | None


class Sent(NamedTuple):
    """A transaction that its sender signed, with its first payment if it has one."""

    sender: str
    nonce: int
    hash: str | None
    time: int
    asset: str | None
    amount: float | None
    premium: float | None
    """Its gas price as a multiple of the usual price at the time."""


class Code(NamedTuple):
    """What lives at an address."""

    assessment: Assessment | None
    """The contract model's verdict. `None` for a wallet."""
    created: int | None = None


WALLET = Code(None)


class Facts:
    """Knows nothing. Each subclass answers what it can; `None` means "not known", never "no"."""

    def __init__(self) -> None:
        self.gaps: list[str] = []
        """Look-ups that should have worked and did not."""

    def account(self, address: str) -> Assessment | None:
        return None

    def code(self, address: str) -> Code | None:
        return None

    def deployed(self, creation_code: bytes) -> Assessment | None:
        return None

    def payees_like(self, payer: str, address: str) -> Sequence[Payee]:
        """The payer's payees that end as the address does, itself included."""
        return ()

    def past(self, sender: str) -> Sequence[Sent]:
        """The sender's latest `PAST_LENGTH` transactions."""
        return ()

    def balance(self, owner: str, asset: str) -> int | None:
        return None

    def is_unused(self, address: str) -> bool | None:
        """Whether the address has never sent a transaction."""
        return None

    def is_nft(self, token: str) -> bool | None:
        return None


class Lessons(NamedTuple):
    """Only what a sender signed counts here, so dust and forged events can teach nothing."""

    sent: list[Sent]
    payees: list[tuple[str, Payee]]


def lessons_of(transfers: pl.DataFrame) -> Lessons:
    """What a history table teaches, oldest first."""
    lessons = Lessons([], [])
    for hash_, time, sender, payee, asset, amount, nonce in _signed_payments(transfers):
        lessons.payees.append((sender, Payee(payee, time, hash_)))
        lessons.sent.append(Sent(sender, nonce, hash_, time, asset, amount, None))
    return lessons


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
