"""Files of signed transactions, wallet requests, Foundry broadcasts and a node's replies."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from chainsieve.chain.blocks import Block, parse_block, parse_receipt, reading
from chainsieve.chain.effects import Effects
from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transaction_objects import read_number, read_transaction_object
from chainsieve.chain.transactions import (
    Transaction,
    decode_transaction,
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
_WRAPPERS = (
    *("result", "block", "transaction", "transactions", "tx", "txs"),
    *("receipt", "receipts", "deployments"),
)
_SIGNED_METHODS = "eth_sendRaw", "eth_sendPrivate", "eth_sendBundle"
_LATEST_SECONDS = 10**11  # Foundry writes seconds or milliseconds, by its version.
_MOST_DEPTH = 8
_HEADING_ROWS = 20


class Loose(NamedTuple):
    """A transaction that came without its block."""

    transaction: Transaction
    outcome: Effects | None = None
    time: int | None = None


class _Receipt(NamedTuple):
    stub: Transaction
    """As much of the transaction as the receipt tells."""
    outcome: Effects


_Item = Block | Loose | Request | _Receipt


def read_transactions(sources: Source | Iterable[Source]) -> list[Block | Loose | Request]:
    """Everything in the files, in their order. A receipt joins its transaction from any file."""
    items: list[_Item] = []
    for source in expand(sources):
        if not (found := list(_read(source))):
            raise InputError(f"{name_of(source)}: holds no transaction")
        items += found
    outcomes = {item.stub.hash: item.outcome for item in items if isinstance(item, _Receipt)}
    in_blocks = {tx.hash for item in items if isinstance(item, Block) for tx in item.transactions}
    whole = in_blocks | {item.transaction.hash for item in items if isinstance(item, Loose)}
    joined: list[Block | Loose | Request] = []
    for item in items:
        if isinstance(item, Block):
            hashes = (tx.hash for tx in item.transactions)
            item.outcomes.update({hash_: outcomes[hash_] for hash_ in hashes if hash_ in outcomes})
            joined.append(item)
        elif isinstance(item, Loose):
            joined.append(item._replace(outcome=outcomes.get(item.transaction.hash)))
        elif isinstance(item, Request):
            joined.append(item)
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
        raise InputError(
            "expected a signed transaction, a wallet's request, or a node's block, transaction "
            "or receipt"
        )
    inner: list[Any] = []
    if isinstance(value, list):
        inner = value
    elif "transactions" in value and "parentHash" in value:
        yield parse_block(value)
        inner = value.get("receipts") or []
    elif _is_broadcast(value):
        yield from _broadcast(value)
        inner = value.get("receipts") or []
    elif "logs" in value and "transactionHash" in value:
        yield _receipt(value)
    elif signed := [value[key] for key in _RAW_NAMES if isinstance(value.get(key), str)]:
        inner = signed[:1]
    elif value.keys() & {"from", "to", "account"}:
        yield _transaction(value)
    elif str(value.get("method")).startswith(_SIGNED_METHODS):
        inner = value["params"][:1] if isinstance(value.get("params"), list) else [None]
    elif "method" in value and "result" not in value:
        yield read_request(value)
    else:
        inner = [value[key] for key in _WRAPPERS if isinstance(value.get(key), dict | list | str)]
        inner = inner or [None]
    for item in inner:
        yield from _items(item, depth + 1)


def _receipt(receipt: dict[str, Any]) -> _Receipt:
    hash_, outcome = parse_receipt(receipt)
    to = receipt.get("to") or receipt.get("contractAddress")
    stub = transaction_from_json({"hash": hash_, "from": receipt.get("from"), "to": to})
    return _Receipt(stub, outcome)


def _transaction(fields: dict[str, Any]) -> Loose:
    """A node may add any key. In anyone else's object, a strange key may be a typing error."""
    is_from_node = "hash" in fields and "input" in fields and "typeHex" not in fields
    tx = transaction_from_json(fields) if is_from_node else read_transaction_object(fields)
    with reading("a transaction"):
        time = fields.get("blockTimestamp")
        return Loose(tx, time=None if time is None else read_number(time))


def _is_broadcast(value: dict[str, Any]) -> bool:
    entries = value.get("transactions")
    return isinstance(entries, list) and any(
        isinstance(entry, dict) and "transactionType" in entry for entry in entries
    )


def _broadcast(run: dict[str, Any]) -> list[Loose]:
    """What `forge script` sent, or would send."""
    with reading("a Foundry broadcast"):
        time = read_number(run["timestamp"]) if run.get("timestamp") else None
        if time and time > _LATEST_SECONDS:
            time //= 1000
        return [
            Loose(transaction_from_json(_broadcast_fields(entry, run.get("chain"))), time=time)
            for entry in run["transactions"]
        ]


def _broadcast_fields(entry: dict[str, Any], chain_id: int | None) -> dict[str, Any]:
    fields = entry.get("transaction") or entry["tx"]
    return {"chainId": chain_id, **fields, "hash": entry.get("hash")}
