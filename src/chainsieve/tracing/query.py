"""What a trace is asked. This is light to import, for the command line's defaults."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from chainsieve.errors import InputError

HOPS = 50
"""Enough for a long peel chain. Branches mostly end sooner, for other reasons."""
MOST_HOPS = 1_000
LEAST_DOLLARS = 100.0
BUDGET = 300
"""Requests to an explorer."""


@dataclass(frozen=True, slots=True)
class Query:
    addresses: tuple[str, ...] = ()
    transaction: str | None = None
    backward: bool = False
    hops: int = HOPS
    least_dollars: float = LEAST_DOLLARS

    @classmethod
    def of(
        cls,
        addresses: str | Iterable[str] | None,
        transaction: str | None,
        backward: bool = False,
        hops: int = HOPS,
        least_dollars: float = LEAST_DOLLARS,
    ) -> Self:
        """The query in normal form. Raises `InputError`."""
        from chainsieve.entities.notation import is_bitcoin, normal_address

        texts = (
            [addresses] if isinstance(addresses, str) else () if addresses is None else addresses
        )
        normal = tuple(dict.fromkeys(map(normal_address, texts)))
        if len(set(map(is_bitcoin, normal))) > 1:
            raise InputError("a trace is on one chain: give Bitcoin addresses or others, not both")
        if transaction is not None:
            if normal:
                raise InputError("give addresses or a transaction to trace, not both")
            transaction = transaction.strip().lower()
            if not re.fullmatch("(0x)?[0-9a-f]{64}", transaction):
                raise InputError(f"{transaction[:80]!r} is not a transaction hash")
        if not 1 <= hops <= MOST_HOPS:
            raise InputError(f"the number of hops must be from 1 to {MOST_HOPS:,}")
        if not 0 <= least_dollars < math.inf:
            raise InputError("the least value to follow must be 0 dollars or more")
        return cls(normal, transaction, backward, hops, least_dollars)

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.transaction,) if self.transaction else self.addresses

    @property
    def on_bitcoin(self) -> bool:
        """Its addresses and transaction ids are the ones with no `0x`."""
        return any(not subject.startswith("0x") for subject in self.subjects)
