"""What holding and releasing ask of the node, or of the bundler for a user operation."""

import re
from typing import Any

import msgspec
import sqlalchemy as sa

from chainsieve.chain.abi_encoding import encode_call
from chainsieve.chain.encoding import to_hex
from chainsieve.chain.transactions import Transaction
from chainsieve.service.guard.methods import SYNCHRONOUS, USER_OPERATION
from chainsieve.service.store.holds import MOST_PER_SENDER, Slot
from chainsieve.sources.node import (
    Call,
    Node,
    NodeError,
    RpcError,
    Unavailable,
    as_bytes,
    as_number,
)

_LEAST_GAS = 21_000
_SEQUENCE = (1 << 64) - 1
_INVALID_OPERATION = range(-32508, -32499)  # ERC-7769
_KNOWN = re.compile(
    "already ?(known|imported|in (the )?(mem)?pool)|^[^:]*: known transaction", re.I
)
_AT_FAULT = re.compile(
    r"nonce|insufficient (funds|balance)|underpriced|\bgas|\bfee|revert|oversized|signature"
    "|sender|chain.?id|condition|invalid (transaction|param|arg)|transaction type|replay",
    re.I,
)
_TRANSACTION_REJECTED = -32003  # EIP-1474
_LATEST_BLOCK: Call = "eth_getBlockByNumber", ["latest", False]


class Unsendable(Exception):
    """The node would refuse it. The text uses the node's words, which wallets recognise."""


def blames_transaction(refusal: RpcError) -> bool:
    """Proxies and hosted nodes report their own troubles with a node's codes, in any words."""
    code = refusal.code
    is_invalid = isinstance(code, int) and code in _INVALID_OPERATION
    words = str(refusal).partition(": ")[2]
    return is_invalid or code == _TRANSACTION_REJECTED or bool(_AT_FAULT.search(words))


def _base_fee(block: object) -> int:
    if isinstance(block, NodeError):
        raise block
    if not isinstance(block, dict):
        raise Unavailable("the node has no latest block")
    return as_number(block.get("baseFeePerGas") or 0)


class Outlet:
    """Every method blocks, and raises `NodeError` if it gets no answer."""

    def __init__(self, node: Node, bundler: Node | None = None) -> None:
        self._node, self._bundler = node, bundler or node

    def affordable_holds(self, tx: Transaction, deadline: float) -> int:
        """How many like this one the sender can pay the fees of. Raises `Unsendable` for none."""
        gas, fee, nonce = tx.gas or 0, tx.max_fee or 0, tx.nonce or 0
        if gas < _LEAST_GAS:
            raise Unsendable("intrinsic gas too low")
        if (tx.max_tip or 0) > fee:
            raise Unsendable("max priority fee per gas higher than max fee per gas")
        asked = [(m, [tx.sender, "latest"]) for m in ("eth_getBalance", "eth_getTransactionCount")]
        *numbers, block = self._node.batch([*asked, _LATEST_BLOCK], deadline=deadline)
        balance, used = map(as_number, numbers)
        if nonce < used:
            raise Unsendable(f"nonce too low: the next is {used}")
        if nonce >= used + 2 * MOST_PER_SENDER:
            raise Unsendable(f"nonce too high: the next is {used}")
        if fee < _base_fee(block):
            raise Unsendable("max fee per gas less than block base fee")
        if gas > as_number(block.get("gasLimit") or gas):
            raise Unsendable("exceeds block gas limit")
        if balance < max(tx.value + gas * fee, 1):
            raise Unsendable("insufficient funds for gas * price + value")
        return balance // max(gas * fee, 1)

    def check_operation(self, params: list[Any], deadline: float) -> None:
        """Raises `Unsendable` if the bundler finds the user operation invalid."""
        try:
            self._bundler.request("eth_estimateUserOperationGas", *params, deadline=deadline)
        except RpcError as refusal:
            if isinstance(refusal.code, int) and refusal.code in _INVALID_OPERATION:
                raise Unsendable(str(refusal)) from None

    def next_nonces(self, slots: list[Slot], block: str) -> list[int | None]:
        """`None` where the node knows no such entry point."""
        answers = self._node.batch([_nonce_call(slot, block) for slot in slots])
        return [
            _sequence(answer) if slot.key else as_number(answer)
            for slot, answer in zip(slots, answers, strict=True)
        ]

    def base_fee(self) -> int:
        return _base_fee(*self._node.batch([_LATEST_BLOCK]))

    def has(self, hold: sa.Row[Any]) -> bool:
        """Whether the transaction is pending or mined."""
        if hold.method == USER_OPERATION:
            return bool(self._bundler.request("eth_getUserOperationByHash", hold.hash))
        return bool(self._node.request("eth_getTransactionByHash", hold.hash))

    def send(self, hold: sa.Row[Any]) -> None:
        """By the method that the wallet used, so that a private transaction stays private."""
        method, params = hold.method, msgspec.json.decode(hold.params)
        if method == SYNCHRONOUS:  # Nobody is waiting for the receipt now.
            method, params = "eth_sendRawTransaction", params[:1]
        try:
            (self._bundler if method == USER_OPERATION else self._node).request(method, *params)
        except RpcError as refusal:
            if not _KNOWN.search(str(refusal)):
                raise


def _nonce_call(slot: Slot, block: str) -> Call:
    if not slot.key:
        return "eth_getTransactionCount", [slot.sender, block]
    entry_point, _, key = slot.key.partition(":")
    data = encode_call("getNonce(address,uint192)", slot.sender, key)
    return "eth_call", [{"to": entry_point, "data": to_hex(data)}, "latest"]


def _sequence(answer: object) -> int | None:
    if isinstance(answer, RpcError) or len(word := as_bytes(answer)) != 32:
        return None
    return int.from_bytes(word) & _SEQUENCE
