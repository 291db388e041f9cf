"""Saved JSON replies and streams, unwrapped into tables of like records."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chainsieve.errors import InputError
from chainsieve.sources.layouts import KNOWN_COLUMNS
from chainsieve.sources.transfers import Kind
from chainsieve.tables.reading import Documents
from chainsieve.tables.table import Table, records_table

Record = dict[str, Any]

_EMPTY_REPLIES = {
    "no internal transactions found": Kind.INTERNAL,
    "no token transfers found": Kind.TOKEN,
}
_WRAPPERS = ("result", "block", "receipts", "transaction", "tx", "receipt", "logs")
_MAX_DEPTH = 8


class Unwrapped:
    """The records inside some JSON values, and what the replies around them said."""

    def __init__(self, documents: Documents) -> None:
        self.notes: list[str] = []
        self.empty_lists: set[Kind] = set()
        """Lists that an explorer said are empty. Etherscan's reply does not say which it was."""
        self._name = documents.name
        self._groups: dict[str, tuple[list[Record], list[int]]] = defaultdict(lambda: ([], []))
        self._single = len(documents.values) == 1
        for row, value in zip(documents.rows, documents.values, strict=True):
            self._visit(value, row, 0)

    def tables(self) -> Iterator[Table]:
        for records, rows in self._groups.values():
            numbers = None if self._single else rows
            yield records_table(records, self._name, numbers, KNOWN_COLUMNS)

    def _add(self, group: str, record: Record, row: int) -> None:
        records, rows = self._groups[group]
        records.append(record)
        rows.append(row)

    def _visit(self, value: Any, row: int, depth: int) -> None:
        where = f"{self._name}, row {row}"
        if isinstance(value, list) and depth < _MAX_DEPTH:
            for item in value:
                self._visit(item, row, depth + 1)
        elif not isinstance(value, dict) or depth >= _MAX_DEPTH:
            raise InputError(f"{where}: expected a transaction, block, receipt or explorer reply")
        elif "from" in value or "from_address" in value:
            self._visit_record(value, row, depth)
        elif "message" in value and "result" in value:
            self._visit_explorer_reply(value, row, depth)
        elif "jsonrpc" in value and value.get("result") is None:
            cause = str(value.get("error", "its result is null"))[:200]
            raise InputError(f"{where}: a node's reply that holds no data: {cause}")
        elif isinstance(value.get("transactions"), list):
            self._visit_block(value, row)
        elif inner := [key for key in _WRAPPERS if isinstance(value.get(key), dict | list)]:
            for key in inner:
                self._visit(value[key], row, depth + 1)
        else:
            self._visit_record(value, row, depth)

    def _visit_record(self, record: Record, row: int, depth: int) -> None:
        if isinstance(record.get("logs"), list):
            self._add("receipt", record, row)
            self._visit(record["logs"], row, depth + 1)
        elif "item_id" in record:  # ethereum-etl streams every type into one file.
            self._add(f"stream {record.get('type')}", record, row)
        else:
            # Lists of several kinds may have been joined into one array.
            marks = ("topics", "tokenDecimal", "tokenID", "errCode", "token_address")
            self._add(next((mark for mark in marks if mark in record), "other"), record, row)

    def _visit_block(self, block: Record, row: int) -> None:
        header = {"timestamp": block.get("timestamp"), "number": block.get("number")}
        self._add("block", header | {"miner": block.get("miner")}, row)
        dated = {"timestamp": header["timestamp"], "blockNumber": header["number"]}
        for transaction in block["transactions"]:
            if not isinstance(transaction, dict):
                cause = "the block lists only hashes; ask the node for full transactions"
                raise InputError(f"{self._name}, row {row}: {cause}")
            self._add("transaction", {"to": None} | transaction | dated, row)
        self._visit(block.get("receipts") or [], row, 1)

    def _visit_explorer_reply(self, reply: Record, row: int, depth: int) -> None:
        result, message = reply["result"], str(reply["message"])
        partial = str(reply.get("status")) == "2"
        if partial:
            self.notes.append(f"{self._name}: the explorer had not indexed all of these rows")
        if isinstance(result, list) and (result or partial or str(reply.get("status")) == "1"):
            self._visit(result, row, depth + 1)
        elif result == [] and message.startswith("No "):
            if kind := _EMPTY_REPLIES.get(message.lower()):
                self.empty_lists.add(kind)
        else:
            cause = str(result or message)[:200]
            raise InputError(f"{self._name}: an explorer's error, not a history: {cause}")
