"""The former name of `arrays`, until its callers have moved."""

from chainsieve.accounts.arrays import MONEY_TOKENS, keys, number, without_internal
from chainsieve.accounts.arrays import TransferArrays as Ledger
from chainsieve.accounts.arrays import arrays_of as ledger_of

__all__ = ["MONEY_TOKENS", "Ledger", "keys", "ledger_of", "number", "without_internal"]
