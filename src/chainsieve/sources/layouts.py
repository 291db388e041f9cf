"""The export layouts, as data. A file has the first layout whose marks it carries.

Column names are compared by `column_key`, and `a|b` means the first of them that is present.
A layout names only the columns that are particular to it; `COMMON` has the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from chainsieve.sources.transfers import Kind
from chainsieve.tables.table import Table, column_key


class Holds(Enum):
    """What a layout's rows are."""

    TRANSFERS = auto()
    LOGS = auto()
    """Events, of which `Transfer` events are transfers."""
    TRACES = auto()
    """Calls, of which each transaction's first is the transaction itself."""
    RECEIPTS = auto()
    """Outcomes of transactions that stand in another file."""
    BLOCKS = auto()
    """Times of transfers that stand in another file."""


COMMON = {
    "hash": "hash|transaction_hash|tx_hash",
    "block": "block_number|blockno|block",
    "time": "unix_timestamp|timestamp|block_timestamp|DateTime (UTC)|DateTime",
    "from": "from|from_address",
    "to": "to|to_address|tx_to",
    "value": "value|value_string|value_binary|value_f64",
    "created": "receipt_contract_address|contract_address",
    "token": "token_address|token_contract_address|erc20|contract_address",
    "decimals": "token_decimal|token_decimals",
    "symbol": "token_symbol",
    "position": "log_index|trace_id|index",
    "nonce": "nonce",
    "input": "input",
    "succeeded": "receipt_status|success",
    "errored": "is_error",
    "call_type": "call_type",
}
"""Other fields: `value_in` and `value_out`; `status` and `method`, in an explorer's words; `error`,
a message; `kind`; `unit`; `token_id`, of an NFT; `topics` or `topic0` to `topic3`; `trace`."""


@dataclass(frozen=True)
class Layout:
    name: str
    marks: tuple[str, ...]
    """Columns that identify it."""
    kind: Kind | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    holds: Holds = Holds.TRANSFERS
    whole_units: bool = False
    """Amounts are ether or whole tokens, not wei or base units."""
    account_list: bool = False
    """An explorer's list for one account, which stops at a fixed number of rows."""

    def column(self, table: Table, name: str) -> str | None:
        """The table's column for a field."""
        spellings = self.columns.get(name, COMMON.get(name))
        return table.find(*spellings.split("|")) if spellings else None


def _coins(prefix: str) -> str:
    return "|".join(f"{prefix}({coin})" for coin in ("ETH", "BNB", "POL", "MATIC", "AVAX", "xDAI"))


_ETHERSCAN_ETHER = {
    "value_in": _coins("Value_IN"),
    "value_out": _coins("Value_OUT"),
    "status": "status",
    "method": "method",
}
_BLOCKSCOUT = {"status": "status", "method": "method_name", "direction": "type"}


def _download(name: str, marks: tuple[str, ...], kind: Kind, columns: Mapping[str, str]) -> Layout:
    return Layout(name, marks, kind, columns, whole_units=True, account_list=True)


LAYOUTS = (
    Layout(
        "chainsieve history",
        ("kind", "amount", "asset", "unit"),
        columns={
            "kind": "kind",
            "time": "time",
            "value": "amount",
            "token": "asset",
            "unit": "unit",
            "symbol": "symbol",
            "errored": "failed",
            "call": "call",
            "creates": "creates",
        },
        whole_units=True,
    ),
    _download(
        "Etherscan internal transactions",
        ("ParentTxFrom|TxTo", _coins("Value_IN")),
        Kind.INTERNAL,
        {**_ETHERSCAN_ETHER, "call_type": "type"},
    ),
    _download("Etherscan transactions", (_coins("Value_IN"),), Kind.NORMAL, _ETHERSCAN_ETHER),
    _download("Etherscan token transfers", ("TokenValue",), Kind.TOKEN, {"value": "TokenValue"}),
    _download(
        "Etherscan NFT transfers",
        ("blockno|unix_timestamp", "TokenId"),
        Kind.TOKEN,
        {"token_id": "TokenId", "value": "quantity", "token": "contract_address|contract"},
    ),
    _download(
        "Etherscan token transfers",
        ("blockno|unix_timestamp", "TokenName", "value"),
        Kind.TOKEN,
        {},
    ),
    _download("Etherscan token page", ("blockno", "quantity"), Kind.TOKEN, {"value": "quantity"}),
    _download(
        "Etherscan page of token transfers",
        ("amount", "token", "From_Nametag"),
        Kind.TOKEN,
        {"value": "amount", "status": "status", "symbol": "token"},
    ),
    _download(
        "Etherscan page of internal transactions",
        ("amount", "Parent Transaction Hash"),
        Kind.INTERNAL,
        {"hash": "Parent Transaction Hash", "value": "amount", "status": "status"},
    ),
    _download(
        "Etherscan page of transactions",
        ("amount", "Txn Fee"),
        Kind.NORMAL,
        {"value": "amount", "status": "status", "method": "method"},
    ),
    Layout(
        "Blockscout token transfers",
        ("TokenContractAddress", "TokensTransferred"),
        Kind.TOKEN,
        {**_BLOCKSCOUT, "value": "TokensTransferred"},
        account_list=True,
    ),
    Layout(
        "Blockscout internal transactions",
        ("TxHash", "FromAddress", "CallType", "ErrCode"),
        Kind.INTERNAL,
        {"error": "ErrCode"},
        account_list=True,
    ),
    Layout(
        "Blockscout transactions",
        ("TxHash", "FromAddress", "fee", "ErrCode"),
        Kind.NORMAL,
        _BLOCKSCOUT,
        account_list=True,
    ),
    Layout(
        "explorer API NFT transfers",
        ("tokenID", "timeStamp"),
        Kind.TOKEN,
        {"token_id": "tokenID", "value": "tokenValue"},
        account_list=True,
    ),
    Layout("explorer API token transfers", ("tokenDecimal", "from"), Kind.TOKEN, account_list=True),
    Layout(
        "explorer API internal transactions",
        ("isError", "type", "from", "errCode|traceId"),
        Kind.INTERNAL,
        {"call_type": "callType|type"},
        account_list=True,
    ),
    Layout("explorer API transactions", ("isError", "from"), Kind.NORMAL, account_list=True),
    Layout(
        "contract transactions",
        ("kind", "value_wei"),
        columns={
            "kind": "kind",
            "value": "value_wei",
            "created": "created_address",
            "input": "selector",
        },
    ),
    Layout(
        "ethereum-etl traces",
        ("trace_type", "from_address"),
        columns={"trace": "trace_address", "succeeded": "status", "error": "error"},
        holds=Holds.TRACES,
    ),
    Layout(
        "cryo traces",
        ("action_from",),
        columns={
            "from": "action_from",
            "to": "action_to",
            "value": "action_value",
            "input": "action_input",
            "created": "result_address",
            "call_type": "action_call_type",
            "trace": "trace_address",
            "error": "error",
        },
        holds=Holds.TRACES,
    ),
    Layout(
        "cryo native transfers",
        ("transfer_index", "from_address"),
        columns={"position": "transfer_index"},
        holds=Holds.TRACES,
    ),
    Layout("ethereum-etl or cryo token transfers", ("token_address|erc20",), Kind.TOKEN),
    Layout(
        "logs",
        ("topics|topic0", "data"),
        Kind.TOKEN,
        {"token": "address|contract_address", "value": "data", "removed": "removed"}
        | {name: name for name in ("topics", "topic0", "topic1", "topic2", "topic3")},
        holds=Holds.LOGS,
    ),
    Layout(
        "ethereum-etl, BigQuery or cryo transactions",
        (
            "from_address",
            "block_number|block_timestamp",
            "nonce|gas|gas_price|input|receipt_status",
        ),
        Kind.NORMAL,
    ),
    Layout("JSON-RPC transactions", ("from", "value", "nonce", "input", "gas"), Kind.NORMAL),
    Layout(
        "receipts",
        ("transaction_hash", "cumulative_gas_used"),
        columns={"succeeded": "status"},
        holds=Holds.RECEIPTS,
    ),
    Layout(
        "blocks",
        ("timestamp", "number|block_number", "gas_used|parent_hash|miner"),
        columns={"block": "number|block_number"},
        holds=Holds.BLOCKS,
    ),
)

API_LAYOUTS = {
    layout.kind: layout
    for layout in LAYOUTS
    if layout.name.startswith("explorer API") and "token_id" not in layout.columns
}

KNOWN_COLUMNS = frozenset(
    column_key(spelling)
    for layout in LAYOUTS
    for spellings in (*layout.marks, *layout.columns.values(), *COMMON.values(), "chain_id")
    for spelling in spellings.split("|")
)


def recognise(table: Table) -> Layout | None:
    """The table's layout, if it has one."""
    for layout in LAYOUTS:
        if all(table.find(*mark.split("|")) for mark in layout.marks):
            return layout
    return None
