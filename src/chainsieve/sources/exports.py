"""Reading export files of any known layout into one history."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.chain_settings import find_network
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.sources.claims import join_signings, with_known_tokens
from chainsieve.sources.documents import Unwrapped
from chainsieve.sources.export_networks import chain_ids, network_notes, settle_network
from chainsieve.sources.fields import Fields
from chainsieve.sources.layouts import KNOWN_COLUMNS, Holds, Layout, recognise
from chainsieve.sources.merging import ORIGIN, count_once
from chainsieve.sources.ownership import Export, find_cuts, find_owners
from chainsieve.sources.rows import minted_rows, transfer_rows
from chainsieve.sources.transfer_events import transfer_events
from chainsieve.sources.transfers import SCHEMA, Cut, History, Kind
from chainsieve.sources.unread_columns import check_unread
from chainsieve.tables.files import Opened, Source, expand, name_of
from chainsieve.tables.reading import Documents, read_batches
from chainsieve.tables.table import Table

_OTHER_CHAINS = "rows from other chains"


class NotAHistoryError(InputError):
    """A readable table whose columns match no layout."""


def read_history(
    sources: Source | Iterable[Source], chain: Network | str | int | None = None
) -> History:
    """Every transfer in the files, folders, globs or data frames, counted once.

    `chain` is their network, or its name or id, for files that do not say.
    """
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
        self.exports: list[Export] = []
        self._given = None if chain is None else find_network(chain)

    def read(self, files: Iterable[Opened]) -> Iterator[tuple[Holds, pl.DataFrame]]:
        """Batches of transfers (with `ORIGIN`, not yet counted once), receipts and blocks."""
        labels_only = []
        for file in files:
            export, limits = Export(name_of(file)), set[int]()
            for table, layout in _tables(file, export):
                if layout is None and not export.rows and _lists_accounts(table):
                    labels_only.append(table.name)
                    break
                if layout is None:
                    raise _unknown(table)
                limits.update(layout.row_limits if layout.account_list else ())
                yield self._convert(Fields.of(table, layout), export)
            else:
                self._finish(export, limits)
        if not self.exports:
            cause = "lists accounts, not transfers" if labels_only else "no file to read"
            raise NotAHistoryError(f"{''.join(labels_only[:1]) or 'history'}: {cause}")
        for name in labels_only:
            if Path(name).stem != "labels":  # A folder of labelled histories has it by design.
                log.info("Skipped %s: it lists accounts, not transfers", name)

    def history(self, transfers: pl.DataFrame) -> History:
        """The history of all that was read, given its transfers or any share of them."""
        exports = self.exports
        clues = [(export.name, export.chain) for export in exports]
        network = settle_network(clues, self._given)
        claims = [export.claims for export in exports]
        transfers, token_notes = with_known_tokens(transfers, claims, network)
        notes = [f"{export.name}: {note}" for export in exports for note in export.notes]
        owners, lacking = find_owners(exports)
        return History(
            transfers,
            frozenset(kind for export in exports for kind in export.kinds),
            owners,
            (*network_notes(clues, network), *notes, *token_notes),
            lacking,
            find_cuts(exports, owners),
            network,
            {address: name for each in claims for address, name in each.names.items()},
            join_signings(claims),
        )

    def _finish(self, export: Export, row_limits: set[int]) -> None:
        if self._given and export.left_out[_OTHER_CHAINS] and not export.rows:
            raise InputError(f"{export.name}: has no row from {self._given.name}; check --chain")
        if (rows := export.rows + export.left_out.total()) in row_limits:
            export.cut = Cut.ROW_LIMIT
            export.notes[f"has exactly {rows:,} rows, where explorers cut a list short"] = None
        for what, count in (+export.left_out).items():
            export.notes[f"{what} left out: {count:,}"] = None
        self.exports.append(export)

    def _convert(self, fields: Fields, export: Export) -> tuple[Holds, pl.DataFrame]:
        layout = fields.layout
        if layout.holds is Holds.BLOCKS:
            times = {"block": fields.integers("block"), "time": fields.times()}
            return layout.holds, pl.DataFrame(times)
        if layout.holds is Holds.RECEIPTS:
            reverted, created = ~fields.flags("succeeded"), fields.addresses("created")
            outcomes = {"hash": fields.hashes(), "reverted": reverted, "created": created}
            return layout.holds, pl.DataFrame(outcomes)
        fields = self._transfers_among(fields, export)
        coins = check_unread(fields)
        transfers = transfer_rows(fields)
        export.kinds |= {layout.kind} if layout.kind else set(map(Kind, transfers["kind"].unique()))
        export.account_list |= layout.account_list
        export.observe(transfers, _incoming(fields, transfers))
        export.chain.observe(fields, transfers, coins)
        export.claims.observe(fields, transfers)
        if fields.column("mint"):
            transfers = pl.concat([transfers, minted_rows(fields, transfers)])
        origin = pl.lit(len(self.exports), pl.UInt32).alias(ORIGIN)
        return Holds.TRANSFERS, transfers.with_columns(origin)

    def _transfers_among(self, fields: Fields, export: Export) -> Fields:
        """Without the rows that are no mined transfers of this chain, which are counted."""

        def leaving_out(what: str, rest: Fields) -> Fields:
            export.left_out[what] += fields.table.frame.height - rest.table.frame.height
            return rest

        if self._given and fields.column("chain"):
            ours = (chain_ids(fields) == self._given.id).fill_null(True)
            fields = leaving_out(_OTHER_CHAINS, fields.filter(ours))
        if fields.column("pending"):
            pending = fields.text("pending").str.contains("pending|dropped").fill_null(False)
            fields = leaving_out("pending or dropped transactions", fields.filter(~pending))
        if fields.layout.holds is Holds.LOGS:
            fields = leaving_out("logs that are no Transfer events", transfer_events(fields))
        return fields


def _tables(file: Opened, export: Export) -> Iterator[tuple[Table, Layout | None]]:
    replies = Unwrapped(export)
    for batch in read_batches(file, wanted=KNOWN_COLUMNS):
        if isinstance(batch, Documents):
            yield from replies.tables(batch)
        else:
            yield batch, recognise(batch.keys)
    replies.finish()


def _unknown(table: Table) -> NotAHistoryError:
    shown = ", ".join(name[:30] for name in table.frame.columns[:12]) or "none"
    return NotAHistoryError(
        f"{table.name}: not a history in any known layout, so the unit of its amounts is unknown. "
        f"Its columns: {shown}"
    )


def _lists_accounts(table: Table) -> bool:
    """Whether this is a file of labels or addresses, which often lies beside the histories."""
    parties = table.find("from", "from_address", "sender", "counterparty", "topics", "topic0")
    return bool(table.find("address") and not parties)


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
