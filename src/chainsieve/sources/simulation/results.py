"""What can be asked of a simulation, and what comes back."""

from typing import NamedTuple

from chainsieve.chain.effects import Effects
from chainsieve.chain.transactions import Transaction


class Trial(NamedTuple):
    calls: tuple[Transaction, ...]
    accounts: tuple[str, ...] = ()
    """Those whose logged gains are checked against their balances."""
    pending: tuple[Transaction, ...] = ()
    """The sender's latest transactions. Those that the node has yet to mine are run first."""
    runs_code: bool = True
    """False for a plain payment to an address with no code, whose effect is certain."""


class Simulation(NamedTuple):
    effects: Effects
    revert: str | None = None
    """Why it fails, if it does."""
    bare: Effects | None = None
    """The effects under a node's defaults, where they differ from those on a lifelike chain."""
    before: tuple[Transaction, ...] = ()
    """The pending transactions that were run first."""
    unseen: int = 0
    """How many more of the sender's are due first, and could not be had."""
    forged: tuple[str, ...] = ()
    """Tokens that log a gain for the sender which their balances do not show."""


class Resale(NamedTuple):
    """A token that the calls buy, to be handed back to where it came from."""

    calls: tuple[Transaction, ...]
    token: str
    amount: int
    buyer: str
    pool: str
    router: str


class Sale(NamedTuple):
    arrived: float
    """The share of the tokens that reaches the pool."""
    revert: str | None = None
    doubt: str | None = None
    """Why a failure may not be the token's doing."""
