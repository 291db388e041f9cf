"""The one feature function, for training, batch scoring and the live service."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from chainsieve.accounts import measures
from chainsieve.accounts.arrays import TransferArrays, arrays_of, keys, number, without_internal
from chainsieve.accounts.feature_names import FEATURE_NAMES, MEASURE_NAMES, TOKEN_FEATURES
from chainsieve.accounts.measures import MEASURES, Array
from chainsieve.kernels import kernel
from chainsieve.sources.transfers import History, Kind

MIN_EVENTS = 3
"""Fewer payments and signed transactions than this say too little to judge by."""

TOKEN_COLUMNS = np.array([MEASURE_NAMES.index(name) for name in TOKEN_FEATURES])
_EVENTS = MEASURE_NAMES.index("events")


@dataclass(frozen=True, slots=True)
class AccountFeatures:
    """One row for each account. NaN means "not supplied" or "does not apply"."""

    addresses: pl.Series
    measures: Array
    """Columns as in `MEASURE_NAMES`: the features, then other figures that reasons quote."""
    has_transactions: Array
    """Whether the account's normal transactions were supplied."""

    @property
    def matrix(self) -> Array:
        """Columns as in `FEATURE_NAMES`."""
        return self.measures[:, : len(FEATURE_NAMES)].astype(np.float32)

    @property
    def judgeable(self) -> Array:
        """Which accounts have enough history for a verdict."""
        enough: Array = self.has_transactions & long_enough(self.measures)
        return enough


def long_enough(measured: Array) -> Array:
    """Which rows of measures rest on at least `MIN_EVENTS` events."""
    enough: Array = measured[:, _EVENTS] >= MIN_EVENTS
    return enough


def account_features(
    history: History, addresses: Sequence[str] | pl.Series | None = None
) -> AccountFeatures:
    """Features of these accounts (lower case), or of every account that the history names."""
    transfers = without_internal(history.transfers)
    if addresses is None:
        addresses = every_account(history.transfers)
    accounts = pl.Series("address", addresses, pl.String)
    return array_features(arrays_of(transfers, history.network), accounts, history)


def array_features(
    arrays: TransferArrays, accounts: pl.Series, history: History
) -> AccountFeatures:
    """As `account_features`, from any share of the history's arrays that has all their entries."""
    measured = measure(arrays, keys(accounts))
    no_tokens = np.flatnonzero(~_supplied(history, Kind.TOKEN, accounts))
    measured[no_tokens[:, None], TOKEN_COLUMNS] = np.nan
    return AccountFeatures(accounts, measured, _supplied(history, Kind.NORMAL, accounts))


def every_account(transfers: pl.DataFrame) -> pl.Series:
    """Each address that sent or received anything."""
    parties = pl.concat([transfers["from"], transfers["to"].drop_nulls()])
    return parties.gather(number(keys(parties))[1])


def _supplied(history: History, kind: Kind, accounts: pl.Series) -> Array:
    if kind in history.supplied and (lacking := history.lacking.get(kind)):
        return ~accounts.is_in(list(lacking)).to_numpy()
    return np.full(len(accounts), kind in history.supplied)


@kernel()
def _group_transfers(
    order: Array,
    accounts: Array,
    parties: Array,
    times: Array,
    ether: Array,
    quantities: Array,
    tokens: Array,
    flags: Array,
    cursors: Array,
    grouped: Array,
) -> None:
    """Copy each transfer, in `order`, to its account's next free place in `grouped`."""
    for row in order:
        account = accounts[row]
        if account < len(cursors):
            entry = grouped[cursors[account]]
            cursors[account] += 1
            entry["time"] = times[row]
            entry["ether"] = ether[row]
            entry["quantity"] = quantities[row]
            entry["party"] = parties[row]
            entry["token"] = tokens[row]
            entry["flags"] = flags[row]


def measure(arrays: TransferArrays, accounts: Array) -> Array:
    """A row of `MEASURE_NAMES` for each account key."""
    size = len(arrays.times)
    # The accounts come first, so their ids are the lowest.
    ids, first = number(np.concatenate([accounts, arrays.senders, arrays.recipients]))
    asked, senders, recipients = np.split(ids, [len(accounts), len(accounts) + size])
    count = int(asked.max(initial=-1)) + 1
    # Amounts settle the order within a second, so that the order of a file's rows never matters.
    size_rank = arrays.ether.astype(np.float32).view(np.int32) >> 2
    order = np.argsort(arrays.times << 29 | size_rank)
    sides = []
    for own, other in ((recipients, senders), (senders, recipients)):
        lengths = np.bincount(own, minlength=count)[:count]
        cursors = np.cumsum(lengths) - lengths
        grouped = np.empty(lengths.sum(), measures.TRANSFER)
        _group_transfers.sized(size + len(grouped))(
            order,
            own,
            other,
            arrays.times,
            arrays.ether,
            arrays.quantities,
            arrays.tokens,
            arrays.flags,
            cursors,
            grouped,
        )
        sides.append((grouped, cursors))
    # An exchange's share is large, and the next step needs the room.
    del order, size_rank
    (incoming, in_ends), (outgoing, out_ends) = sides
    measured = np.full((count, len(MEASURE_NAMES)), np.nan)
    measures.measure_accounts.sized(20 * (len(incoming) + len(outgoing)) + 50 * count)(
        incoming,
        in_ends,
        outgoing,
        out_ends,
        np.zeros(len(first), measures.PARTY),
        np.zeros(int(arrays.tokens.max(initial=0)) + 1, measures.HOLDING),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        measured.view(MEASURES).reshape(count),
    )
    return measured if count == len(accounts) else measured[asked]
