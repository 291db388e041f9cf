"""Layouts of indexers and data warehouses. `a.b` is the field `b` of a nested object."""

from chainsieve.sources.layouts.layout import Holds, Layout
from chainsieve.sources.transfers import Kind

_ALCHEMY = {
    "kind": "category",
    "standard": "category",
    "time": "metadata.blockTimestamp|blockTimestamp|timestamp",
    "token": "rawContract.address|contract_address",
    "token_id": "tokenId|erc721TokenId",
    "symbol": "asset",
    "coin": "asset",
    "position": "uniqueId",
}

ALCHEMY = (
    Layout(
        "Alchemy transfers",
        ("blockNum", "category", "rawContract.value"),
        columns={**_ALCHEMY, "value": "rawContract.value", "decimals": "rawContract.decimal*"},
        account_list=True,
        row_limits=(),
    ),
    Layout(
        "Alchemy transfers, in whole units",
        ("blockNum", "category", "asset", "value"),
        columns=_ALCHEMY,
        whole_units=True,
        account_list=True,
    ),
)

MORALIS = (
    Layout(
        "Moralis NFT transfers",
        ("token_id", "contract_type", "from_address"),
        Kind.TOKEN,
        # Its `value` is the ether that the transaction carried.
        {"value": "amount", "standard": "contract_type"},
        account_list=True,
        row_limits=(),
    ),
    Layout(
        "Moralis token transfers",
        ("token_decimals|log_index", "address", "from_address"),
        Kind.TOKEN,
        {"token": "token_address|address"},
        account_list=True,
        row_limits=(),
    ),
    Layout(
        "Moralis transactions",
        ("from_address", "transaction_fee|from_address_label", "receipt_status"),
        Kind.NORMAL,
        {"coin": "coin"},
        account_list=True,
        row_limits=(),
    ),
)

COVALENT = (
    Layout(
        "Covalent token transfers",
        ("delta", "contract_decimals"),
        Kind.TOKEN,
        {"value": "delta", "decimals": "contract_decimals", "symbol": "contract_ticker_symbol"},
        account_list=True,
        row_limits=(),
    ),
    Layout(
        "Covalent log events",
        ("raw_log_topics",),
        Kind.TOKEN,
        {
            "topics": "raw_log_topics",
            "value": "raw_log_data",
            "token": "sender_address",
            "decimals": "sender_contract_decimals",
            "symbol": "sender_contract_ticker_symbol",
            "position": "log_offset",
        },
        holds=Holds.LOGS,
    ),
    Layout(
        "Covalent transactions",
        ("block_signed_at", "from_address", "successful|fees_paid|gas_spent|gas_price"),
        Kind.NORMAL,
        {"coin": "gas_metadata.contract_ticker_symbol"},
        account_list=True,
        row_limits=(),
    ),
)

WAREHOUSES = (
    # Its `value` is in whole coins, under the very names that ethereum-etl counts wei in.
    Layout(
        "Flipside transactions",
        ("tx_fee", "from_address", "value_precise*|origin_function_signature"),
        Kind.NORMAL,
        {"value": "value_precise|value", "input": "input_data"}
        | {"succeeded": "tx_succeeded|status"},
        whole_units=True,
    ),
    Layout(
        "Google Blockchain Analytics token transfers",
        ("event_type", "quantity", "address", "from_address"),
        Kind.TOKEN,
        {
            "token": "address",
            "value": "quantity",
            "standard": "event_type",
            "position": "event_index",
        },
    ),
)

_DUNE_NULL = "<nil>"
_DUNE_TRANSFERS = {
    "kind": "token_standard",
    "standard": "token_standard",
    "symbol": "symbol",
    "coin": "symbol",
    "trace": "trace_address",
}

DUNE = (
    Layout(
        "Dune transfers",
        ("token_standard", "amount_raw"),
        columns={**_DUNE_TRANSFERS, "value": "amount_raw", "rounded": "amount"},
        null=_DUNE_NULL,
    ),
    Layout(
        "Dune transfers, in whole units",
        ("token_standard", "amount", "block_time", "amount_usd|symbol"),
        columns={**_DUNE_TRANSFERS, "value": "amount"},
        whole_units=True,
        null=_DUNE_NULL,
    ),
    Layout(
        "Dune Transfer events",
        ("evt_tx_hash", "contract_address", "from"),
        Kind.TOKEN,
        {"token_id": "tokenId|id"},
        null=_DUNE_NULL,
    ),
    Layout(
        "Dune traces",
        ("trace_address", "from", "tx_success|call_type|sub_traces"),
        columns={"trace": "trace_address", "error": "error", "created": "address"},
        holds=Holds.TRACES,
        otherwise={"from": "address", "to": "refund_address"},
        null=_DUNE_NULL,
    ),
    Layout(
        "Dune transactions",
        ("block_time", "from", "hash", "nonce|gas_limit|gas_price|gas_used"),
        Kind.NORMAL,
        {"input": "data"},
        null=_DUNE_NULL,
    ),
)
