"""What a wallet is asked to sign: a transaction, a batch, a user operation or a message."""

from dataclasses import dataclass

from chainsieve.chain.calldata import intents_of
from chainsieve.chain.intents import Intent
from chainsieve.chain.transactions import Transaction


@dataclass(frozen=True, slots=True)
class Request:
    signer: str
    """The account that authorises it. An intent with no `owner` is about this account."""
    intents: tuple[Intent, ...]
    calls: tuple[Transaction, ...] = ()
    """What would run, in order, and so can be simulated. Empty for most signatures."""
    transaction: Transaction | None = None
    """Set if the request is one transaction."""
    method: str = "eth_sendTransaction"
    chain_id: int | None = None
    origin: str | None = None
    """The page that asks, as the wallet saw it."""
    hash: str | None = None
    """A signed transaction's hash, or a user operation's."""

    @classmethod
    def of(cls, tx: Transaction) -> "Request":
        intents = tuple(intents_of(tx))
        return cls(tx.sender, intents, (tx,), tx, chain_id=tx.chain_id, hash=tx.hash)
