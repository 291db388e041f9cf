"""What a layout is: the columns that identify an export, and the field that each column holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from chainsieve.sources.transfers import Kind
from chainsieve.tables.table import column_key

DOWNLOAD_LIMITS = (1_000, 5_000, 10_000)
"""Where explorers cut a download or a reply short."""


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
    "hash": "hash|transaction_hash|tx_hash|txn_hash|txid|evt_tx_hash",
    "block": "block_number|blockno|block|block_num|block_height|evt_block_number",
    "time": "unix_timestamp|timestamp|block_timestamp|block_time|block_signed_at|evt_block_time"
    "|block_datetime|utc_timestamp|DateTime (UTC)|DateTime|Date (UTC)|age",
    "from": "from.hash|from|from_address",
    "to": "to.hash|to|to_address|tx_to",
    "value": "value|value_string|value_binary|value_f64",
    "created": "receipt_contract_address|created_contract.hash|contract_address",
    "token": "token_address|token_contract_address|erc20|contract_address",
    "token_id": "token_id|token_ids",
    "decimals": "token_decimal|token_decimals",
    "symbol": "token_symbol",
    "position": "log_index|evt_index|trace_id",
    "nonce": "nonce",
    "input": "input",
    "succeeded": "receipt_status|success|successful|tx_status|status",
    "transaction_succeeded": "tx_success",
    "errored": "is_error|failed|reverted",
    "call_type": "call_type",
    "method": "method|method_name|method_label|function_name|method_id",
    "signer": "ParentTxFrom|tx_from|evt_tx_from",
    "from_name": "from_nametag|from_address_label|from.name",
    "to_name": "to_nametag|to_address_label|to.name",
    "chain": "chain_id|chain|blockchain|network",
}
"""The usual columns of each field. These fields have none:

- `value_in` and `value_out`; `whole`, the amount in whole tokens; `rounded`, the same as a float
- `worth`, in dollars; `unit`, whole or base
- `kind`, a word such as `internal` or `ERC-20`; `standard`, of a token; `coin`, the chain's
- `label`, such as `Tether USD (USDT)`; `direction`; `mint`, coin created for the sender
- `status` and `pending`, in an explorer's words; `error`, a message; `trace`, a call's path
- `topics` or `topic0` to `topic3`; `removed`; `call` and `creates`, as `history` prints them
"""


@dataclass(frozen=True, eq=False)
class Layout:
    """Names are compared by `column_key`. `a|b` is the first present; `a*` is a prefix."""

    name: str
    marks: tuple[str, ...]
    """Columns that identify it."""
    kind: Kind | None = None
    """Of every row. Otherwise the `kind` field says, or a call's place in its transaction."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The fields that it names otherwise than `COMMON`."""
    holds: Holds = Holds.TRANSFERS
    whole_units: bool = False
    """Amounts are whole coins or tokens, not wei or base units."""
    account_list: bool = False
    """A service's list for one account."""
    row_limits: tuple[int, ...] = DOWNLOAD_LIMITS
    """An account's list of just this many rows was cut short."""
    otherwise: Mapping[str, str] = field(default_factory=dict)
    """Columns that stand in for a field in the rows where it is empty."""
    null: str | None = None
    """Its word for an empty cell."""

    def matches(self, keys: Mapping[str, str]) -> bool:
        return all(present(keys, mark) for mark in self.marks)

    def columns_of(self, keys: Mapping[str, str], name: str) -> list[str]:
        """The columns, among those that `keys` names, that could hold a field; the best first."""
        return present(keys, self.columns.get(name, COMMON.get(name, "")))

    def column(self, keys: Mapping[str, str], name: str) -> str | None:
        return next(iter(self.columns_of(keys, name)), None)


def present(keys: Mapping[str, str], spellings: str) -> list[str]:
    """The columns that have one of these spellings, in the spellings' order."""
    found = []
    for spelling in filter(None, spellings.split("|")):
        key = column_key(spelling)
        if spelling.endswith("*"):
            found += [name for other, name in keys.items() if other.startswith(key)]
        elif key in keys:
            found.append(keys[key])
    return found
