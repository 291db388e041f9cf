"""Records that hold objects and lists of further transfers, taken apart into flat ones."""

from collections.abc import Iterator
from typing import Any

from chainsieve.sources.layouts import INNER_CALLS, Holds, Layout
from chainsieve.sources.ownership import Export
from chainsieve.sources.transfers import Kind
from chainsieve.tables.table import keys_of

Record = dict[str, Any]

_OBJECTS = (
    "token",
    "total",
    "created_contract",
    "rawContract",
    "metadata",
    "gas_metadata",
    "action",
    "result",
    "receipt",
)
_LISTS = {
    **dict.fromkeys(
        ("logs", "receipt.logs", "log_events", "transfers", "token_transfers"), Kind.TOKEN
    ),
    **dict.fromkeys(("erc20_transfers", "nft_transfers"), Kind.TOKEN),
    **dict.fromkeys(("internal_transactions", "internal_transfers"), Kind.INTERNAL),
    "native_transfers": Kind.INTERNAL,
}
_BATCHES = {
    "erc1155Metadata": {"value": "rawContract.value", "tokenId": "tokenId"},
    "total": {"value": "total.value", "token_id": "total.token_id"},
}
"""Lists of the items that one ERC-1155 transfer moves, and the columns that their fields fill."""
_ARBITRUM_FEES = "beforeEVMTransfers", "afterEVMTransfers"
_INHERITED = {
    "hash": "transaction_hash",
    "block": "block_number",
    "time": "block_timestamp",
    "from": "tx_from",
    "succeeded": "tx_success",
}

_SENDERS = {"from", "from_address", "fromAddress"}


def flatten(record: Record) -> Record:
    """With `{"token": {"symbol": ...}}` as `token.symbol`."""
    flat = dict(record)
    for key in ("from", "to", *_OBJECTS):
        if isinstance(flat.get(key), dict):
            flat |= {f"{key}.{name}": value for name, value in flat.pop(key).items()}
    return flat


def take_apart(
    record: Record, layout: Layout | None, export: Export
) -> Iterator[tuple[Record, Layout | None]]:
    """The flat record and each transfer in it, with its layout if its columns do not tell."""
    lists = {key: record.pop(key) for key in _LISTS if _is_objects(record.get(key))}
    for key in _ARBITRUM_FEES:
        if _is_objects(record.get(key)):
            export.left_out["fee and escrow entries of Arbitrum"] += len(record.pop(key))
    if record.get("token_transfers_overflow"):
        export.notes["some transactions have more token transfers than the reply lists"] = None
    export.kinds |= {_LISTS[key] for key in lists}
    for key, items in lists.items():
        _note_owner(items, export)
        if key == "native_transfers" and items:
            record["coin"] = items[0].get("token_symbol")
    yield from ((each, None) for each in _unbatched(record))
    # Moralis repeats here the transaction's own value, and the inner calls if they were asked for.
    native = lists.pop("native_transfers", [])
    if inner := [item for item in native if item.get("internal_transaction")]:
        lists["internal_transactions"] = lists.get("internal_transactions") or inner
    inherited = _inherited(record, layout)
    for key, items in lists.items():
        for item in items:
            part = flatten(_decoded_transfer(item) or item)
            part |= {name: value for name, value in inherited.items() if part.get(name) is None}
            calls = _LISTS[key] is Kind.INTERNAL and "from.hash" not in part
            if key == "log_events" and not {"raw_log_topics", "token_address"} & part.keys():
                export.left_out["logs that are no Transfer events"] += 1
                continue
            for each in _unbatched(part):
                yield each, INNER_CALLS if calls else None


def unread_transfers(record: Record) -> str | None:
    """The key of a list of transfers that is left in a record after it was taken apart."""
    lists = ((key, value) for key, value in record.items() if value and _is_objects(value))
    return next((key for key, items in lists if not _SENDERS.isdisjoint(items[0])), None)


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _inherited(record: Record, layout: Layout | None) -> Record:
    if layout is None or layout.holds is not Holds.TRANSFERS:
        return {}
    keys = keys_of(record)
    columns = {name: layout.column(keys, field) for field, name in _INHERITED.items()}
    return {name: record[column] for name, column in columns.items() if column}


def _unbatched(record: Record) -> list[Record]:
    for key, columns in _BATCHES.items():
        if _is_objects(record.get(key)) and (items := record.pop(key)):
            return [
                record | {column: item.get(name) for name, column in columns.items()}
                for item in items
            ]
    return [record]


def _note_owner(items: list[Record], export: Export) -> None:
    """A wallet's history has transactions between others, but says which side the wallet is."""
    for item in items:
        side = {"send": "from_address", "receive": "to_address"}.get(str(item.get("direction")))
        if side and isinstance(item.get(side), str):
            export.stated_owners.add(item[side].lower())


def _decoded_transfer(event: Record) -> Record | None:
    """A Covalent log event that was saved without its topics, as a token transfer."""
    decoded = event.get("decoded")
    if "raw_log_topics" in event or not isinstance(decoded, dict):
        return None
    parameters = decoded.get("params") or []
    if decoded.get("name") != "Transfer" or not _is_objects(parameters) or len(parameters) != 3:
        return None
    sender, recipient, amount = parameters
    return {
        "from_address": sender.get("value"),
        "to_address": recipient.get("value"),
        "token_id" if amount.get("name") == "tokenId" else "value": amount.get("value"),
        "token_address": event.get("sender_address"),
        "token_decimals": event.get("sender_contract_decimals"),
        "token_symbol": event.get("sender_contract_ticker_symbol"),
        "log_index": event.get("log_offset"),
    }
