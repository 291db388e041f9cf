"""Files as a source. Only the rows that a trace asks for are merged and made into payments."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from chainsieve.accounts.arrays import keys
from chainsieve.accounts.measures import Array
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.exports import ExportReader, complete
from chainsieve.sources.layouts import Holds
from chainsieve.sources.merging import ORIGIN, count_once
from chainsieve.sources.transfers import SCHEMA, Cut, History, Kind
from chainsieve.tables.files import Opened
from chainsieve.tracing.parties import profiles_of
from chainsieve.tracing.payments import all_in_blocks, payments_of
from chainsieve.tracing.searching import SearchedColumn, in_parallel

_SAMPLED_ROWS = 1_000


def unmerged_history(reader: ExportReader, files: Iterable[Opened]) -> History:
    """The files' history, whose transfers have an `ORIGIN` and are not yet counted once."""
    parts = defaultdict(list)
    for holds, batch in reader.read(files):
        parts[holds].append(batch)
    whole = {holds: pl.concat(frames) for holds, frames in parts.items()}
    if (rows := whole.get(Holds.TRANSFERS)) is None:
        return reader.history(SCHEMA.to_frame())
    completed = complete(rows, whole.get(Holds.RECEIPTS), whole.get(Holds.BLOCKS))
    return reader.history(completed.with_columns(rows[ORIGIN]))


class FileSource:
    """Of a hub it gives a sample, which shows it to be one. Of `starts` it gives everything."""

    def __init__(self, history: History, starts: Collection[str] = ()) -> None:
        transfers = history.transfers
        if not all_in_blocks(transfers):  # Then no share of them may be ordered by block.
            times = pl.Series(estimate_times(transfers, history.network))
            transfers = transfers.with_columns(time=times, block=pl.lit(None, pl.Int64))
        self.network = history.network
        self._whole, self._transfers = history, transfers
        self._sides = in_parallel(SearchedColumn, (transfers["from"], transfers["to"]))
        # Where all transfers are normal, a transaction has no rows but the one that was found.
        several = (transfers["kind"] != Kind.NORMAL.value).any()
        self._hashes = SearchedColumn(transfers["hash"]) if several else None
        self._starts = keys(pl.Series(list(starts), dtype=pl.String))

    def history(self, addresses: Sequence[str]) -> History:
        wanted = keys(pl.Series(addresses, dtype=pl.String))
        found = in_parallel(lambda side: side.rows_by_key(wanted), self._sides)
        rows = np.concatenate(self._without_hubs(wanted, found))
        if self._hashes:
            hashes = keys(self._transfers["hash"].gather(rows).drop_nulls())
            rows = np.concatenate([rows, self._hashes.rows_by_key(np.unique(hashes))[0]])
        # An account's own export holds only a part of its counterparties' histories.
        owners = self._whole.owners
        unowned = set(addresses).difference(owners) if owners else ()
        partial = {**dict.fromkeys(unowned, Cut.ROW_LIMIT), **self._whole.partial}
        return replace(self._whole, transfers=self._rows(rows), partial=partial)

    def transaction(self, hash_: str, /) -> History:
        rows = (self._transfers["hash"] == hash_).arg_true().to_numpy()
        return replace(self._whole, transfers=self._rows(rows))

    def _rows(self, rows: Array) -> pl.DataFrame:
        taken = self._transfers[np.unique(rows)]
        return count_once(taken) if ORIGIN in taken.columns else taken

    def _without_hubs(self, wanted: Array, sides: list[tuple[Array, Array]]) -> list[Array]:
        """Each side's rows, given with the place of their account among the wanted."""
        counts = sum(np.bincount(places, minlength=len(wanted)) for _, places in sides)
        busy = (counts > 4 * _SAMPLED_ROWS) & ~np.isin(wanted, self._starts)
        if not busy.any():
            return [rows for rows, _ in sides]
        sampled = pl.int_range(pl.len()).over("place") < _SAMPLED_ROWS
        samples = [
            pl.DataFrame({"row": rows, "place": places}).filter(busy[places]).filter(sampled)["row"]
            for rows, places in sides
        ]
        sample = pl.concat(samples).to_numpy()
        payments = payments_of(self._rows(sample), self.network, by_block=False, substantial=True)
        hubs = busy & np.isin(wanted, profiles_of(payments).filter("hub")["account"])
        return [sample, *(rows[~hubs[places]] for rows, places in sides)]
