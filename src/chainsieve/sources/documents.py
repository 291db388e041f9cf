"""Saved JSON replies and streams, unwrapped into tables of like records."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from chainsieve.chain.addresses import is_address
from chainsieve.errors import InputError
from chainsieve.sources.layouts import KNOWN_COLUMNS, Layout, recognise
from chainsieve.sources.nested_records import Record, flatten, take_apart, unread_transfers
from chainsieve.sources.ownership import Export
from chainsieve.sources.transfers import Cut, Kind
from chainsieve.tables.reading import Documents
from chainsieve.tables.table import Table, keys_of, records_table

_EMPTY_REPLIES = {
    "no internal transactions found": Kind.INTERNAL,
    "no token transfers found": Kind.TOKEN,
}
_LIST_NAMES = ("result", "items", "data", "rows", "transfers", "transactions", "receipts")
_CURSORS = ("next_page_params", "pageKey", "cursor", "next_offset", "next_uri")
_PAGING = ("pagination", "links", "link")
_MORE = ("has_more", "next", "prev")
_MAX_DEPTH = 8
# Records of no known layout end the reading of their file, and a few show what they are.
_ENOUGH_UNKNOWN = 100
_NESTED_TYPES = {dict, list}


class _Group(NamedTuple):
    """Records that can share a table: those that spell the main fields alike."""

    layout: Layout | None
    spellings: tuple[str | None, ...] = ()


_UNKNOWN = _Group(None)


@lru_cache(maxsize=1024)
def _group_of(names: tuple[str, ...], layout: Layout | None = None) -> _Group:
    keys = keys_of(names)
    if (layout := layout or recognise(keys)) is None:
        return _UNKNOWN
    main = "hash", "block", "time", "from", "value", "token", "decimals", "succeeded"
    return _Group(layout, tuple(layout.column(keys, name) for name in main))


class Unwrapped:
    """The records in one file. What the replies around them say goes to its `Export`."""

    def __init__(self, export: Export) -> None:
        self._export = export
        self._groups: dict[_Group, tuple[list[Record], list[int]]] = defaultdict(lambda: ([], []))
        self._last_pages = self._other_pages = 0

    def tables(self, documents: Documents) -> Iterator[tuple[Table, Layout | None]]:
        for row, value in zip(documents.rows, documents.values, strict=True):
            self._visit(value, row, 0)
            if _UNKNOWN in self._groups and len(self._groups[_UNKNOWN][0]) >= _ENOUGH_UNKNOWN:
                break
        known_first = sorted(self._groups.items(), key=lambda item: item[0] == _UNKNOWN)
        for (layout, _), (records, rows) in known_first:
            numbers = None if len(documents.values) == 1 else rows
            wanted = KNOWN_COLUMNS if layout else None
            table = records_table(records, documents.name, numbers, wanted)
            yield (with_recipient(table, layout) if layout else table), layout
        self._groups.clear()

    def finish(self) -> None:
        if self._other_pages and not self._last_pages:
            self._export.cut = Cut.ROW_LIMIT
            self._export.notes["the reply says that more pages follow"] = None

    def _add(self, record: Record, row: int, layout: Layout | None = None) -> None:
        records, rows = self._groups[_group_of(tuple(record), layout)]
        records.append(record)
        rows.append(row)

    def _error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self._export.name}, row {row}: {cause}")

    def _visit(self, value: Any, row: int, depth: int, *, more: bool = False) -> None:
        if isinstance(value, list) and depth < _MAX_DEPTH:
            for item in value:
                self._visit(item, row, depth + 1)
        elif not isinstance(value, dict) or depth >= _MAX_DEPTH:
            raise self._error(row, "expected a transaction, block, receipt or explorer reply")
        elif "from" in value or "from_address" in value or "action" in value:
            self._visit_record(value, row)
        elif "message" in value and "result" in value:
            self._visit_explorer_reply(value, row, depth)
        elif "jsonrpc" in value and value.get("result") is None:
            cause = str(value.get("error", "its result is null"))[:200]
            raise self._error(row, f"a node's reply that holds no data: {cause}")
        elif "number" in value and isinstance(value.get("transactions"), list):
            self._visit_block(value, row)
        elif _group_of(tuple(value)).layout or not _is_wrapper(value):
            if value.get("error") and "trace_type" not in value:
                cause = str(value.get("error_message") or value["error"])[:200]
                raise self._error(row, f"a service's error, not a history: {cause}")
            self._visit_record(value, row)
        else:
            self._visit_wrapper(value, row, depth, more=more)

    def _visit_record(self, record: Record, row: int) -> None:
        if "topics" in record or _NESTED_TYPES.isdisjoint(map(type, record.values())):
            self._add(record, row)
            return
        flat = flatten(record)
        for part, layout in take_apart(flat, _group_of(tuple(flat)).layout, self._export):
            if key := unread_transfers(part):
                raise self._error(row, f"{key[:40]} holds transfers in a form that is not read")
            self._add(part, row, layout)

    def _visit_wrapper(self, wrapper: Record, row: int, depth: int, *, more: bool) -> None:
        """Every list of objects in it is read, whatever it is called."""
        paging = [inner for key in _PAGING if isinstance(inner := wrapper.get(key), dict)]
        more |= any(map(wrapper.get, _CURSORS)) or any(p.get(k) for p in paging for k in _MORE)
        if "items" in wrapper:  # Covalent says whose they are, and from which chain.
            if is_address(owner := str(wrapper.get("address")).lower()):
                self._export.stated_owners.add(owner)
            if type(chain := wrapper.get("chain_id")) is int and chain > 0:
                self._export.chain.ids.add(chain)
        for key, inner in wrapper.items():
            if _holds_records(key, inner) and key not in (*_CURSORS, *_PAGING, "metadata"):
                self._visit(inner, row, depth + 1, more=more)
                if isinstance(inner, list):
                    self._other_pages += more
                    self._last_pages += not more

    def _visit_block(self, block: Record, row: int) -> None:
        header = {"timestamp": block.get("timestamp"), "number": block.get("number")}
        self._add(header | {"miner": block.get("miner")}, row)
        dated = {"timestamp": header["timestamp"], "blockNumber": header["number"]}
        for transaction in block["transactions"]:
            if not isinstance(transaction, dict):
                raise self._error(row, "the block lists only hashes; ask for full transactions")
            self._visit_record(transaction | dated, row)
        if isinstance(withdrawals := block.get("withdrawals"), list):
            self._export.left_out["validator withdrawals"] += len(withdrawals)
        self._visit(block.get("receipts") or [], row, 1)

    def _visit_explorer_reply(self, reply: Record, row: int, depth: int) -> None:
        result, message, status = reply["result"], str(reply["message"]), str(reply.get("status"))
        if status == "2":
            self._export.notes["the explorer had not indexed all of these rows"] = None
            self._export.cut = Cut.UNINDEXED if result else self._export.cut
        if isinstance(result, list) and (result or status in ("1", "2")):
            self._visit(result, row, depth + 1)
        elif result == [] and message.startswith("No "):
            # Etherscan's reply does not say which list it was.
            if kind := _EMPTY_REPLIES.get(message.lower()):
                self._export.kinds.add(kind)
        else:
            cause = str(result or message)[:200]
            raise InputError(f"{self._export.name}: an explorer's error, not a history: {cause}")


def _is_wrapper(value: Record) -> bool:
    pays = "value" in value or "amount" in value
    return not pays and any(_holds_records(key, inner) for key, inner in value.items())


def _holds_records(key: str, value: Any) -> bool:
    if isinstance(value, list):
        return isinstance(value[0], dict | list) if value else key in _LIST_NAMES
    return isinstance(value, dict) and (
        "from" in value or "from_address" in value or _is_wrapper(value)
    )


def with_recipient(table: Table, layout: Layout) -> Table:
    """JSON leaves out null fields, so a list of nothing but creations has no `to`."""
    if layout.column(table.keys, "to"):
        return table
    name = layout.columns.get("to", "to")
    return Table(table.frame.with_columns(**{name: None}), table.name, table.rows, False)
