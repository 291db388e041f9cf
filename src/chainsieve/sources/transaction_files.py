"""Files of signed transactions, and of a node's blocks, transactions and receipts."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from chainsieve.chain.blocks import Block, Outcome, parse_block, parse_receipt, reading
from chainsieve.chain.transactions import (
    Transaction,
    decode_transaction,
    optional_quantity,
    transaction_from_json,
)
from chainsieve.errors import InputError
from chainsieve.sources.address_files import to_hex
from chainsieve.tables.files import Opened, Source, expand, name_of
from chainsieve.tables.reading import Documents, read_batches
from chainsieve.tables.table import Table, column_key

_RAW_NAMES = (
    "raw",
    "rawTransaction",
    "raw_transaction",
    "raw_tx",
    "signed",
    "signed_transaction",
    "tx",
)
_WRAPPERS = "result", "block", "transaction", "receipt", "receipts", "tx"
_MOST_DEPTH = 8
_HEADING_ROWS = 20


class Loose(NamedTuple):
    """A transaction that came without its block."""

    transaction: Transaction
    outcome: Outcome | None = None
    time: int | None = None


class _Receipt(NamedTuple):
    stub: Transaction
    """As much of the transaction as the receipt tells."""
    outcome: Outcome


_Item = Block | Loose | _Receipt


def read_transactions(sources: Source | Iterable[Source]) -> list[Block | Loose]:
    """Everything in the files, in their order. A receipt joins its transaction from any file."""
    items: list[_Item] = []
    for source in expand(sources):
        if not (found := list(_read(source))):
            raise InputError(f"{name_of(source)}: holds no transaction")
        items += found
    outcomes = {item.stub.hash: item.outcome for item in items if isinstance(item, _Receipt)}
    in_blocks = {tx.hash for item in items if isinstance(item, Block) for tx in item.transactions}
    whole = in_blocks | {item.transaction.hash for item in items if isinstance(item, Loose)}
    joined: list[Block | Loose] = []
    for item in items:
        if isinstance(item, Block):
            hashes = (tx.hash for tx in item.transactions)
            item.outcomes.update({hash_: outcomes[hash_] for hash_ in hashes if hash_ in outcomes})
            joined.append(item)
        elif isinstance(item, Loose):
            joined.append(item._replace(outcome=outcomes.get(item.transaction.hash)))
        elif item.stub.hash not in whole:
            joined.append(Loose(*item))
    return joined


def _read(source: Opened) -> Iterator[_Item]:
    for name, row, value in _values(source):
        try:
            yield from _items(value, 0)
        except InputError as error:
            raise InputError(f"{name}, row {row}: {error}") from None


def _values(source: Opened) -> Iterator[tuple[str, int, Any]]:
    column = None
    for batch in read_batches(source, header=False):
        if isinstance(batch, Documents):
            yield from ((batch.name, *pair) for pair in zip(batch.rows, batch.values, strict=True))
            continue
        start = 0
        if column is None:
            column, start = _raw_column(batch)
        cells = zip(
            batch.rows[start:], to_hex(batch.frame[column][start:]).fill_null(""), strict=True
        )
        yield from ((batch.name, row, cell) for row, cell in cells if not cell.startswith("#"))


def _raw_column(table: Table) -> tuple[str, int]:
    """The column of signed transactions, and the index of its first one. It may have no heading."""
    if named := table.find(*_RAW_NAMES):
        return named, 0
    headings = set(map(column_key, _RAW_NAMES))
    for index, row in enumerate(table.frame.head(_HEADING_ROWS).iter_rows(named=True)):
        for name, cell in row.items():
            if isinstance(cell, str) and len(cell) < 40 and column_key(cell) in headings:
                return name, index + 1
    if table.frame.width != 1:
        raise InputError(f"{table.name}: expected one signed transaction a line, or a `raw` column")
    return table.frame.columns[0], 0


def _items(value: Any, depth: int) -> Iterator[_Item]:
    if isinstance(value, str):
        yield Loose(decode_transaction(value))
        return
    if not isinstance(value, list | dict) or depth > _MOST_DEPTH:
        raise InputError("expected a signed transaction, or a node's block, transaction or receipt")
    inner: list[Any]
    if isinstance(value, list):
        inner = value
    elif "transactions" in value and "parentHash" in value:
        yield parse_block(value)
        inner = value.get("receipts") or []
    elif "logs" in value and "transactionHash" in value:
        hash_, outcome = parse_receipt(value)
        parties = {
            "hash": hash_,
            "from": value.get("from"),
            "to": value.get("to") or value.get("contractAddress"),
        }
        yield _Receipt(transaction_from_json(parties), outcome)
        return
    elif "from" in value and not any(isinstance(value.get(name), str) for name in _RAW_NAMES):
        with reading("a transaction"):
            time = optional_quantity(value, "blockTimestamp")
        yield Loose(transaction_from_json(value), time=time)
        return
    elif str(value.get("method")).startswith("eth_send") and isinstance(value.get("params"), list):
        inner = value["params"][:1]
    else:
        signed = [value[key] for key in _RAW_NAMES if isinstance(value.get(key), str)][:1]
        wrapped = [value[key] for key in _WRAPPERS if isinstance(value.get(key), dict | list | str)]
        inner = signed or wrapped or [None]
    for item in inner:
        yield from _items(item, depth + 1)
