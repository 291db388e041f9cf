"""Layouts of a node's replies, and of the tools that export them: ethereum-etl, BigQuery, cryo."""

from chainsieve.sources.layouts.layout import Holds, Layout
from chainsieve.sources.transfers import Kind

_TOPICS = {name: name for name in ("topics", "topic0", "topic1", "topic2", "topic3")}

NODES = (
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
        ("trace_type", "from_address|reward_type"),
        columns={"trace": "trace_address", "error": "error"},
        holds=Holds.TRACES,
    ),
    Layout(
        "parity or cryo traces",
        ("action.from|action.author|action.refundAddress",),
        columns={
            "from": "action.from",
            "to": "action.to",
            "value": "action.value",
            "input": "action.input",
            "created": "result.address",
            "call_type": "action.callType",
            "trace": "traceAddress",
            "error": "error",
        },
        holds=Holds.TRACES,
        # A self-destruction and a block reward name their parties in words of their own.
        otherwise={
            "from": "action.address",
            "to": "action.refundAddress|action.author",
            "value": "action.balance",
        },
    ),
    Layout(
        "cryo native transfers",
        ("transfer_index", "from_address"),
        columns={"position": "transfer_index"},
        holds=Holds.TRACES,
    ),
    Layout(
        "ethereum-etl or cryo token transfers",
        (
            "token_address|erc20",
            "value|value_string|value_binary|value_f64|token_id",
            "from|from_address",
        ),
        Kind.TOKEN,
        {"symbol": "token_symbol|symbol", "decimals": "token_decimals|decimals"},
    ),
    Layout(
        "logs",
        ("topics|topic0", "data"),
        Kind.TOKEN,
        {
            "token": "address|contract_address",
            "value": "data",
            "removed": "removed",
            "position": "log_index|index",
            **_TOPICS,
        },
        holds=Holds.LOGS,
        null="<nil>",
    ),
    Layout(
        "ethereum-etl, BigQuery or cryo transactions",
        (
            "from_address",
            "block_number|block_timestamp",
            "nonce|gas|gas_price|input|receipt_status",
        ),
        Kind.NORMAL,
        {"mint": "mint"},
    ),
    Layout(
        "JSON-RPC transactions",
        ("from", "value", "nonce|mint", "input", "gas"),
        Kind.NORMAL,
        {"mint": "mint"},
    ),
    Layout("receipts", ("transaction_hash", "cumulative_gas_used"), holds=Holds.RECEIPTS),
    Layout(
        "blocks",
        ("timestamp", "number|block_number", "gas_used|parent_hash|miner"),
        columns={"block": "number|block_number"},
        holds=Holds.BLOCKS,
    ),
)
