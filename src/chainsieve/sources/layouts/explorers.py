"""Layouts of Etherscan, its sister explorers, Routescan and Blockscout."""

from collections.abc import Mapping

from chainsieve.sources.layouts.layout import DOWNLOAD_LIMITS, Layout
from chainsieve.sources.transfers import Kind

_PAGE_SIZES = (25, 50, 100)
_STATUS = {"status": "status", "succeeded": "", "pending": "blockno|block"}
_IN_AND_OUT = {"value_in": "Value_IN*", "value_out": "Value_OUT*"}
_PAGE_AMOUNT = "amount|value|quantity"
# A bare `value` is whole units only beside Etherscan's own columns. Elsewhere it is wei.
_PAGE_MARKS = _PAGE_AMOUNT, "amount|From_Nametag|blockno"


def _download(name: str, marks: tuple[str, ...], kind: Kind, columns: Mapping[str, str]) -> Layout:
    columns = {**_STATUS, **columns}
    return Layout(f"Etherscan {name}", marks, kind, columns, whole_units=True, account_list=True)


def _page(
    name: str, marks: tuple[str, ...], kind: Kind | None, columns: Mapping[str, str]
) -> Layout:
    return Layout(
        f"Etherscan {name}",
        marks,
        kind,
        {**_STATUS, "value": _PAGE_AMOUNT, "worth": "Value (USD)", **columns},
        whole_units=True,
        account_list=True,
        row_limits=_PAGE_SIZES + DOWNLOAD_LIMITS,
    )


ETHERSCAN_CSV = (
    _download(
        "internal transactions",
        ("ParentTxFrom|TxTo", *_IN_AND_OUT.values()),
        Kind.INTERNAL,
        {**_IN_AND_OUT, "call_type": "type"},
    ),
    _download("transactions", tuple(_IN_AND_OUT.values()), Kind.NORMAL, _IN_AND_OUT),
    _page(
        "Advanced Filter",
        ("type", "amount", "asset", "From_NameTag|age|Txn Fee"),
        None,
        {"kind": "type", "standard": "type", "label": "asset", "coin": "asset"},
    ),
    _page(
        "page of NFT transfers",
        ("From_Nametag", "item|TokenId"),
        Kind.TOKEN,
        {"token_id": "TokenId|item", "value": "quantity|amount", "standard": "type"},
    ),
    _download(
        "NFT transfers",
        ("blockno|unix_timestamp", "TokenId", "from"),
        Kind.TOKEN,
        {"value": "quantity|TokenValue", "token": "contract_address|contract", "standard": "type"},
    ),
    _download(
        "token transfers",
        ("TokenValue", "blockno|unix_timestamp|DateTime*|block_datetime"),
        Kind.TOKEN,
        {"value": "TokenValue"},
    ),
    _download("token transfers", ("blockno|unix_timestamp", "TokenName", "value"), Kind.TOKEN, {}),
    _download("transfers of one token", ("blockno", "quantity"), Kind.TOKEN, {"value": "quantity"}),
    _page(
        "page of token transfers",
        (*_PAGE_MARKS, "token", "From_Nametag|blockno"),
        Kind.TOKEN,
        {"label": "token"},
    ),
    _page(
        "page of internal transactions",
        (*_PAGE_MARKS, "Parent Transaction Hash|Parent Txn Hash"),
        Kind.INTERNAL,
        {"hash": "Parent Transaction Hash|Parent Txn Hash", "call_type": "type"},
    ),
    _page("page of transactions", (*_PAGE_MARKS, "Txn Fee"), Kind.NORMAL, {}),
    _page("page of one token", ("amount", "From_Nametag", "method", "blockno"), Kind.TOKEN, {}),
)

_BLOCKSCOUT = {**_STATUS, "direction": "type"}

BLOCKSCOUT = (
    Layout(
        "Blockscout advanced filter",
        ("TokenContractAddressHash", "TokenValue", "type"),
        columns={
            "kind": "type",
            "standard": "type",
            "token": "TokenContractAddressHash",
            "created": "CreatedContractAddress",
            "whole": "TokenValue",
        },
        account_list=True,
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
        {"error": "ErrCode", "position": "index"},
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
        "Blockscout v2 token transfers",
        ("from.hash", "token.address_hash|token.address"),
        Kind.TOKEN,
        {
            "token": "token.address_hash|token.address",
            "value": "total.value",
            "decimals": "total.decimals|token.decimals",
            "token_id": "total.token_id",
            "standard": "token.type",
        },
        account_list=True,
    ),
    Layout(
        "Blockscout v2 internal transactions",
        ("from.hash", "transaction_hash|tx_hash", "success"),
        Kind.INTERNAL,
        {"call_type": "type", "position": "index", "error": "error"},
        account_list=True,
    ),
    Layout(
        "Blockscout v2 transactions",
        ("from.hash", "hash", "nonce|raw_input|gas_limit"),
        Kind.NORMAL,
        {**_STATUS, "input": "raw_input", "pending": "result"},
        account_list=True,
    ),
)

ROUTESCAN_API = (
    Layout(
        "Routescan token transfers",
        ("chainId", "txHash", "amount", "tokenDecimals", "tokenAddress"),
        Kind.TOKEN,
        {"value": "amount"},
        account_list=True,
    ),
    Layout(
        "Routescan transactions",
        ("chainId", "id|txHash", "from", "gasUsed", "burnedFees"),
        Kind.NORMAL,
        {"hash": "txHash|id"},
        account_list=True,
    ),
)

API = {
    Kind.TOKEN: Layout(
        "explorer API token transfers",
        ("tokenDecimal|tokenID", "from", "timeStamp|tokenDecimal"),
        Kind.TOKEN,
        otherwise={"value": "tokenValue"},
        account_list=True,
    ),
    Kind.INTERNAL: Layout(
        "explorer API internal transactions",
        ("isError", "type", "from", "errCode|traceId"),
        Kind.INTERNAL,
        {"call_type": "callType|type", "position": "traceId|index"},
        account_list=True,
    ),
    Kind.NORMAL: Layout(
        "explorer API transactions", ("isError", "from"), Kind.NORMAL, account_list=True
    ),
}
