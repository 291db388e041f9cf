"""A history in memory as a source. Only the rows that a trace asks for are ever parsed."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from chainsieve.accounts.arrays import keys
from chainsieve.accounts.measures import Array
from chainsieve.kernels import kernel
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.transfers import Cut, History
from chainsieve.tracing.parties import profiles_of
from chainsieve.tracing.payments import all_in_blocks, payments_of

_FILTER_BITS = 20  # Small enough to stay in the processor's cache.
_SAMPLED_ROWS = 2_000


class FileSource:
    """Of a hub it gives a sample, which shows it to be one. Of `starts` it gives everything."""

    def __init__(self, history: History, starts: Collection[str] = ()) -> None:
        transfers = history.transfers
        if not all_in_blocks(transfers):  # Then no share of them may be ordered by block.
            times = pl.Series(estimate_times(transfers, history.network))
            transfers = transfers.with_columns(time=times, block=pl.lit(None, pl.Int64))
        self.network = history.network
        self._history = replace(history, transfers=transfers)
        self._senders, self._recipients, self._transactions = (
            keys(transfers[column]) for column in ("from", "to", "hash")
        )
        self._starts = keys(pl.Series(list(starts), dtype=pl.String))

    def history(self, addresses: Sequence[str]) -> History:
        wanted = keys(pl.Series(addresses, dtype=pl.String))
        sides = [_rows_among(side, wanted) for side in (self._senders, self._recipients)]
        rows = np.concatenate(self._without_hubs(*sides))
        hashes = self._transactions[rows]
        unhashed = keys(pl.Series([None], dtype=pl.String))[0]
        others = _rows_among(self._transactions, hashes[hashes != unhashed])
        whole = self._history
        # An account's own export holds only a part of its counterparties' histories.
        unowned = set(addresses).difference(whole.owners) if whole.owners else ()
        partial = {**dict.fromkeys(unowned, Cut.ROW_LIMIT), **whole.partial}
        return replace(whole, transfers=whole.transfers[np.union1d(rows, others)], partial=partial)

    def transaction(self, hash_: str, /) -> History:
        rows = _rows_among(self._transactions, keys(pl.Series([hash_])))
        return replace(self._history, transfers=self._history.transfers[rows])

    def _without_hubs(self, sent: Array, received: Array) -> list[Array]:
        sides = [
            pl.DataFrame({"row": rows, "account": accounts[rows]})
            for rows, accounts in ((sent, self._senders), (received, self._recipients))
        ]
        counts = pl.concat(sides)["account"].value_counts()
        busy = counts.filter(pl.col("count") > 2 * _SAMPLED_ROWS)["account"]
        if (busy := busy.filter(~busy.is_in(self._starts))).is_empty():
            return [sent, received]
        sampled = pl.int_range(pl.len()).over("account") < _SAMPLED_ROWS
        sides = [side.with_columns(sampled=sampled) for side in sides]
        sample = pl.concat(sides).filter("sampled", pl.col("account").is_in(busy.implode()))
        transfers = self._history.transfers[sample["row"].unique().sort()]
        payments = payments_of(transfers, self.network, by_block=False, substantial=True)
        hubs = profiles_of(payments).filter("hub", pl.col("account").is_in(busy.implode()))
        kept = pl.col("sampled") | ~pl.col("account").is_in(hubs["account"].implode())
        return [side.filter(kept)["row"].to_numpy() for side in sides]


def _rows_among(column: Array, wanted: Array) -> Array:
    """Where the column holds one of these keys."""
    passing = np.zeros(1 << _FILTER_BITS, np.bool_)
    passing[wanted & (len(passing) - 1)] = True
    found = np.empty(len(column) + 1, np.int64)
    found = found[: _pass_filter.sized(len(column) / 3)(column, passing, found)]
    exact: Array = found[pl.Series(column[found]).is_in(pl.Series(wanted).implode()).to_numpy()]
    return exact


@kernel()
def _pass_filter(column: Array, passing: Array, found: Array) -> int:
    """List the rows whose key has the low bits of a wanted one. Returns how many there are."""
    mask, count = len(passing) - 1, 0
    for row in range(len(column)):
        found[count] = row
        count += int(passing[column[row] & mask])
    return count
