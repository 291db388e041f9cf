"""The transfers table as the plain arrays that the measuring loops read."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from chainsieve.accounts import measures
from chainsieve.accounts.measures import Array
from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.chain.tokens import ETHER, Token
from chainsieve.kernels import kernel
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.transfers import ETHER_DECIMALS, KIND, Kind

# The shipped model was trained with these as payments, beside the coin and its wrapper. Bridged
# forms, such as USDC.e, count on other chains.
_MONEY_SYMBOLS = "USDT", "USDC", "USDbC", "DAI", "WETH", "ETH"

_NORMAL, _INTERNAL, _TOKEN = (KIND.categories.to_list().index(kind) for kind in Kind)
_LARGEST_VALUE = 1e32  # Above all the money there is; keeps every ratio within a float32.
_POWERS_OF_TEN = 10.0 ** np.arange(256)


@dataclass(frozen=True, slots=True)
class TransferArrays:
    """One entry of each array for each transfer. Addresses and tokens are `keys`."""

    senders: Array
    recipients: Array
    times: Array
    ether: Array
    quantities: Array
    """Of tokens, in whatever unit the source gave."""
    tokens: Array
    """Small ids."""
    flags: Array

    def take(self, rows: Array) -> "TransferArrays":
        return replace(self, **{name: getattr(self, name)[rows] for name in self.__slots__})


def keys(texts: pl.Series) -> Array:
    """A 64-bit hash of each text. It is valid only within one process."""
    return texts.hash().to_numpy().view(np.int64)


@kernel()
def _number_keys(keys: Array, slots: Array, distinct: Array, first: Array, ids: Array) -> int:
    """Give equal keys equal ids, from 0 in order of appearance. Returns how many there are.

    `slots` is a zeroed hash table whose size is a power of two above the number of keys.
    """
    mask = len(slots) - 1
    count = 0
    for row in range(len(keys)):
        key = keys[row]
        slot = key & mask
        while slots[slot] and distinct[slots[slot] - 1] != key:
            slot = (slot + 1) & mask
        if not slots[slot]:
            distinct[count] = key
            first[count] = row
            count += 1
            slots[slot] = count
        ids[row] = slots[slot] - 1
    return count


def number(hashes: Array) -> tuple[Array, Array]:
    """Ids from 0 in order of first appearance, and where each first appears."""
    slots = np.zeros(1 << (len(hashes) * 3 // 2).bit_length(), np.int32)
    ids, first = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    count = _number_keys.sized(len(hashes))(hashes, slots, np.empty_like(hashes), first, ids)
    return ids, first[:count]


def money_tokens(network: Network) -> dict[str, tuple[int, float]]:
    """The tokens that count as payments, with their decimals and their worth in ether."""
    return {
        address: (token.decimals, _in_ether(token))
        for address, token in network.tokens.items()
        if address == network.wrapped
        or (address != ETHER and token.symbol.startswith(_MONEY_SYMBOLS))
    }


def _in_ether(token: Token) -> float:
    """At the fixed reference prices, so that no date or market price reaches a feature."""
    return (token.dollars or 0) / (ETHEREUM.tokens[ETHER].dollars or 1)


def without_internal(transfers: pl.DataFrame) -> pl.DataFrame:
    """No training set has internal transfers, so the model must not see them either."""
    kept = transfers["kind"].to_physical().to_numpy() != _INTERNAL
    return transfers if kept.all() else transfers.filter(kept)


def arrays_of(transfers: pl.DataFrame, network: Network = ETHEREUM) -> TransferArrays:
    """The arrays for normal and token transfers."""
    senders, recipients = keys(transfers["from"]), keys(transfers["to"])
    value = np.minimum(transfers["value"].cast(pl.Float64).to_numpy(), _LARGEST_VALUE)
    # A coin with no price is taken at ether's, or nothing would be a payment.
    ether = value / _POWERS_OF_TEN[ETHER_DECIMALS] * (_in_ether(network.tokens[ETHER]) or 1)
    call = transfers["call"].cast(pl.Float32).to_numpy()
    flags = (
        transfers["failed"].to_numpy() * np.uint8(measures.FAILED)
        | transfers["creates"].to_numpy() * np.uint8(measures.CREATES)
        | (call == 1) * np.uint8(measures.CALL)
        | np.isnan(call) * np.uint8(measures.CALL_UNKNOWN)
    )
    tokens = np.zeros(transfers.height, np.int32)
    quantities = np.zeros(transfers.height, np.float32)
    is_token = transfers["kind"].to_physical().to_numpy() == _TOKEN
    if is_token.any():
        rows = np.flatnonzero(is_token)
        assets = keys(transfers["asset"].gather(rows))
        tokens[rows] = number(assets)[0]
        decimals = transfers["decimals"].to_numpy()[rows]
        quantities[rows] = value[rows] / _POWERS_OF_TEN[np.nan_to_num(decimals).astype(np.intp)]
        ether[rows] = _worth(value[rows], decimals, assets, network)
        signers = _signers(keys(transfers["hash"]), senders, is_token)[rows]
        flags[rows] |= (
            (signers == senders[rows]) * np.uint8(measures.SIGNED_BY_SENDER)
            | (signers == recipients[rows]) * np.uint8(measures.SIGNED_BY_RECIPIENT)
            | np.uint8(measures.TOKEN)
        )
    return TransferArrays(
        senders, recipients, estimate_times(transfers, network), ether, quantities, tokens, flags
    )


def _worth(value: Array, decimals: Array, assets: Array, network: Network) -> Array:
    money = money_tokens(network)
    ether = np.zeros(len(value))
    for key, (true_decimals, rate) in zip(
        keys(pl.Series(list(money), dtype=pl.String)), money.values(), strict=True
    ):
        rows = np.flatnonzero(assets == key)
        if len(rows):
            stated = np.nan_to_num(decimals[rows], nan=true_decimals).astype(np.intp)
            ether[rows] = value[rows] / _POWERS_OF_TEN[stated] * rate
    return ether


def _signers(transactions: Array, senders: Array, is_token: Array) -> Array:
    """For each row, who signed its transaction; 0 if that transaction is not among the rows."""
    ids, first = number(transactions)
    signer_of = np.zeros(len(first), np.int64)
    signer_of[ids[~is_token]] = senders[~is_token]
    return signer_of[ids]
