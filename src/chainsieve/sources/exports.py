"""Reading export files of any known layout into one history."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from chainsieve.chain.networks import Network, network_of
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.sources.documents import Unwrapped
from chainsieve.sources.layouts import API_LAYOUTS, KNOWN_COLUMNS, Holds, recognise
from chainsieve.sources.merging import ORIGIN, count_once, merge_transfers
from chainsieve.sources.ownership import Export, find_owners
from chainsieve.sources.rows import Fields, transfer_rows
from chainsieve.sources.transfers import MAINNET, SCHEMA, Cut, History, Kind
from chainsieve.tables.files import Opened, Source, expand, name_of
from chainsieve.tables.reading import Documents, read_batches
from chainsieve.tables.table import Table, column_key, records_table

__all__ = [
    "ExportReader",
    "NotAHistoryError",
    "complete",
    "history_of",
    "holds_history",
    "merge_transfers",
    "read_history",
    "transfers_from_records",
]

# Where explorers cut a download or a reply short.
_ROW_LIMITS = (1_000, 5_000, 10_000)


class NotAHistoryError(InputError):
    """A readable table whose columns match no layout."""


def read_history(
    sources: Source | Iterable[Source], chain: Network | str | int | None = None
) -> History:
    """Every transfer in the files, folders, globs or data frames, counted once."""
    reader = ExportReader(chain)
    return history_of(reader, reader.read(expand(sources)))


def history_of(reader: "ExportReader", batches: Iterable[tuple[Holds, pl.DataFrame]]) -> History:
    """The history in all of a reader's batches."""
    parts: dict[Holds, list[pl.DataFrame]] = {}
    for holds, rows in batches:
        parts.setdefault(holds, []).append(rows)
    whole = {holds: pl.concat(frames) for holds, frames in parts.items()}
    if Holds.TRANSFERS not in whole:
        return reader.history(pl.DataFrame(schema=SCHEMA))
    transfers = count_once(whole[Holds.TRANSFERS])
    return reader.history(complete(transfers, whole.get(Holds.RECEIPTS), whole.get(Holds.BLOCKS)))


def holds_history(files: Iterable[Opened]) -> bool:
    """Whether the first file that is not a list of accounts has a known layout."""
    try:
        next(ExportReader().read(files), None)
    except NotAHistoryError:
        return False
    return True


def transfers_from_records(
    records: Sequence[dict[str, Any]], kind: Kind, name: str
) -> pl.DataFrame:
    """The transfers in the `result` of an Etherscan or Blockscout API reply."""
    if not records:
        return pl.DataFrame(schema=SCHEMA)
    table = records_table(records, name, wanted=KNOWN_COLUMNS)
    return transfer_rows(Fields(_with_recipient(table), API_LAYOUTS[kind]))


def _with_recipient(table: Table) -> Table:
    """JSON leaves out null fields, so a list of nothing but creations has no `to`."""
    if table.find("from") and not table.find("to", "tx_to"):
        return Table(table.frame.with_columns(to=None), table.name, table.rows, False)
    return table


def complete(
    transfers: pl.DataFrame, receipts: pl.DataFrame | None, blocks: pl.DataFrame | None
) -> pl.DataFrame:
    """Fill in outcomes, new contracts and times from the other rows that state them."""
    if receipts is not None:
        outcomes = receipts.unique("hash")
        transfers = transfers.join(outcomes, on="hash", how="left", maintain_order="left")
        transfers = transfers.with_columns(
            pl.coalesce("to", pl.when(pl.col("kind") == Kind.NORMAL.value).then("created")),
            pl.col("failed") | pl.col("reverted").fill_null(False),
        ).select(*SCHEMA)
    if transfers["time"].null_count():
        dated = transfers.select("block", "time")
        known = dated if blocks is None else pl.concat([dated, blocks])
        times = known.drop_nulls().unique("block").rename({"time": "block_time"})
        transfers = transfers.join(times, on="block", how="left", maintain_order="left")
        transfers = transfers.with_columns(pl.coalesce("time", "block_time")).select(*SCHEMA)
    return transfers


class ExportReader:
    """Reads files batch by batch, and remembers what they show about the history as a whole."""

    def __init__(self, chain: Network | str | int | None = None) -> None:
        self.network = chain if isinstance(chain, Network) else network_of(chain or MAINNET)
        self.exports: list[Export] = []
        self.notes: dict[str, None] = {}
        self._not_transfers: Counter[str] = Counter()

    def read(self, files: Iterable[Opened]) -> Iterator[tuple[Holds, pl.DataFrame]]:
        """Batches of transfers (with `ORIGIN`, not yet counted once), receipts and blocks."""
        labels_only = []
        for file in files:
            export = Export(name_of(file))
            for table in self._tables(file, export):
                if _lists_accounts(table):
                    labels_only.append(table.name)
                    break
                yield self._convert(table, export)
            else:
                self.exports.append(export)
        if not self.exports:
            cause = "lists accounts, not transfers" if labels_only else "no file to read"
            raise NotAHistoryError(f"{''.join(labels_only[:1]) or 'history'}: {cause}")
        for name in labels_only:
            log.info("Skipped %s: it lists accounts, not transfers", name)

    def history(self, transfers: pl.DataFrame) -> History:
        """The history of all that was read, given its transfers or any share of them."""
        notes = list(self.notes)
        notes += [
            f"{name}: {n:,} logs are not transfers" for name, n in self._not_transfers.items()
        ]
        notes += [
            f"{export.name}: has exactly {export.rows:,} rows, where explorers cut a list short"
            for export in self.exports
            if export.account_list and export.rows in _ROW_LIMITS
        ]
        owners, lacking = find_owners(self.exports)
        supplied = frozenset(kind for export in self.exports for kind in export.kinds)
        partial = {
            owner: Cut.ROW_LIMIT
            for export in self.exports
            if export.account_list and export.rows in _ROW_LIMITS
            for owner in export.candidates
        }
        return History(transfers, supplied, owners, tuple(notes), lacking, partial, self.network)

    def _tables(self, file: Opened, export: Export) -> Iterator[Table]:
        for batch in read_batches(file, wanted=KNOWN_COLUMNS):
            if isinstance(batch, Documents):
                unwrapped = Unwrapped(batch)
                export.kinds |= unwrapped.empty_lists
                self.notes |= dict.fromkeys(unwrapped.notes)
                yield from map(_with_recipient, unwrapped.tables())
            else:
                yield batch

    def _convert(self, table: Table, export: Export) -> tuple[Holds, pl.DataFrame]:
        layout = recognise(table)
        if layout is None:
            shown = ", ".join(name[:30] for name in table.frame.columns[:12]) or "none known"
            raise NotAHistoryError(
                f"{table.name}: not a history in any known layout, so the unit of its amounts "
                f"is unknown. Its columns: {shown}"
            )
        fields = Fields(table, layout)
        if layout.holds is Holds.BLOCKS:
            return layout.holds, pl.DataFrame(
                {"block": fields.integers("block"), "time": fields.times()}
            )
        if layout.holds is Holds.RECEIPTS:
            outcome = {
                "reverted": ~fields.flags("succeeded"),
                "created": fields.addresses("created"),
            }
            return layout.holds, pl.DataFrame({"hash": fields.hashes(), **outcome})
        transfers = transfer_rows(fields)
        if transfers.height < table.frame.height:
            self._not_transfers[table.name] += table.frame.height - transfers.height
        if _is_another_chain(fields):
            self.notes[f"{table.name}: is not from mainnet, where the model was trained"] = None
        export.kinds |= {layout.kind} if layout.kind else set(map(Kind, transfers["kind"].unique()))
        export.account_list |= layout.account_list
        export.observe(transfers, _incoming(fields, transfers))
        origin = pl.lit(len(self.exports), pl.UInt32).alias(ORIGIN)
        return Holds.TRANSFERS, transfers.with_columns(origin)


def _lists_accounts(table: Table) -> bool:
    """Whether this is a file of labels or addresses, which often lies beside the histories."""
    counterparty = table.find("from", "from_address", "topics", "topic0")
    return bool(table.find("address") and not counterparty)


def _is_another_chain(fields: Fields) -> bool:
    if (coin := fields.column("value_in")) and not column_key(coin).endswith("eth"):
        return True
    chain = fields.table.find("chain_id")
    stated = chain and fields.table.frame[chain].cast(pl.String).first(ignore_nulls=True)
    return stated not in (None, str(MAINNET), hex(MAINNET), "0x0")


def _incoming(fields: Fields, transfers: pl.DataFrame) -> pl.Series:
    """Each row's direction as the file states it, which tells the owner from the other party."""
    if column := fields.column("value_in"):
        received = fields.table.frame[column].cast(pl.String).str.contains("^[^eE]*[1-9]")
        return received.set(transfers["value"] == "0", None)
    if fields.column("direction"):
        directions = {"in": True, "out": False}
        stated = fields.text("direction")
        return stated.replace_strict(directions, default=None, return_dtype=pl.Boolean)
    return pl.Series([None], dtype=pl.Boolean).new_from_index(0, transfers.height)
