"""Whether calls leave anything in storage by which a contract could know who paid it."""

from typing import NamedTuple

from chainsieve.chain.transactions import Transaction
from chainsieve.sources.rounds import Lookup
from chainsieve.sources.simulation.steps import Stage
from chainsieve.sources.simulation.trace_call import written

_FIRST_HASHED_SLOT = 1 << 64  # Compilers number plain variables from 0, and hash all other slots.


class Payment(NamedTuple):
    calls: tuple[Transaction, ...]
    own: int
    """How many of the calls, from the end, are the request's. The others were pending."""
    payer: str
    books: tuple[str, ...]
    """Contracts whose storage does not count, such as the tokens that are paid."""


def keeps_record(stage: Stage, payment: Payment) -> Lookup[bool]:
    """True if the calls write to a mapping or a list, or store the payer's address."""
    storage = yield from written(stage, payment.own)
    return any(
        int(slot, 16) >= _FIRST_HASHED_SLOT or payment.payer[2:] in value.lower()
        for contract, slots in storage.items()
        if contract not in payment.books
        for slot, value in slots.items()
    )
