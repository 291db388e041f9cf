"""Whole blocks from a node, with whatever it offers of receipts and traces."""

import time
from typing import Any

from chainsieve.chain.blocks import Block, parse_block, parse_receipt
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.errors import InputError, ServiceError
from chainsieve.progress import log
from chainsieve.sources.node import (
    AnswerTooDeep,
    Node,
    NodeError,
    RpcError,
    Unsupported,
    as_number,
)

_SETTLING_SECONDS = {"safe": 32 * 12, "finalized": 64 * 12}  # Where the node has no such tags.
_NO_SUCH_TAG = -39001, -32602  # Not merged yet; an invalid parameter.
_OPTIONAL_SECONDS = 10
_RESTING_SECONDS = 300


class UnusableBlock(ServiceError):
    """The node answered, but not with the whole block."""


class BlockFetcher:
    def __init__(self, node: Node, block_seconds: float) -> None:
        self._node, self._block_seconds = node, block_seconds
        self._resting: dict[str, float] = {}
        """Optional methods that failed, and until when they are left alone."""
        self._working: set[str] = set()

    def header(self, number: int, *, whole: bool = False) -> dict[str, Any]:
        try:
            found = self._node.request("eth_getBlockByNumber", hex(number), whole)
        except (RpcError, AnswerTooDeep) as refusal:
            raise UnusableBlock(f"block {number}: {refusal}") from None
        if not isinstance(found, dict) or not isinstance(found.get("hash"), str):
            raise UnusableBlock(f"the node did not return block {number}")
        return found

    def settled(self, tag: str, head: int) -> int:
        """The number of the `safe` or the `finalized` block, or -1 if that is not known now."""
        try:
            found = self._node.request("eth_getBlockByNumber", tag, False)
            if isinstance(found, dict):
                self._working.add(tag)
                return min(as_number(found.get("number")), head)
        except NodeError as error:
            if not isinstance(error, Unsupported) and error.code not in _NO_SUCH_TAG:
                return -1
        if tag in self._working:
            return -1
        return head - round(_SETTLING_SECONDS[tag] / self._block_seconds)

    def block(self, number: int, *, make_do: bool = False) -> Block:
        """Raises `ServiceError` unless every part is there and belongs to the same block.

        With `make_do`, it goes without the traces, receipts and transactions that cannot be had.
        """
        found = self.header(number, whole=True)
        try:
            hashes = [tx["hash"] for tx in found["transactions"]]
            receipts = self._receipts(found["hash"], hashes, make_do) if hashes else []
            traces = self._traces(found, make_do) if hashes else None
            block = (
                _parsed(found, receipts, traces)
                if make_do
                else parse_block(found, receipts, traces)
            )
            if block.number != number or block.time >= 1 << 63:
                raise InputError("its number or time is wrong")
        except (InputError, LookupError, TypeError, AttributeError) as error:
            raise UnusableBlock(f"the node's block {number} is unusable: {error}") from None
        return block

    def _optional(self, make_do: bool, method: str, *params: object) -> list[Any] | None:
        if time.monotonic() < self._resting.get(method, 0):
            return None
        try:
            found = self._node.request(
                method, *params, deadline=time.monotonic() + _OPTIONAL_SECONDS
            )
        except NodeError as error:
            if not (make_do or isinstance(error, RpcError | AnswerTooDeep)):
                raise UnusableBlock(str(error)) from None
            if method not in self._resting:
                log.info("Going on without %s: %s", method, error)
            # One that has worked may fail for this block only, as when its state is pruned.
            rests = method not in self._working and not isinstance(error, AnswerTooDeep)
            self._working.discard(method)
            self._resting[method] = time.monotonic() + _RESTING_SECONDS * rests
            return None
        self._working.add(method)
        return found if isinstance(found, list) else None

    def _receipts(self, block_hash: str, hashes: list[str], make_do: bool) -> list[Any]:
        """Polygon's state sync may have a receipt and no transaction, or be served only singly."""

        def own(receipts: list[Any]) -> dict[str, Any]:
            here = (r for r in receipts if isinstance(r, dict) and r["blockHash"] == block_hash)
            return {receipt["transactionHash"]: receipt for receipt in here}

        found = own(self._optional(make_do, "eth_getBlockReceipts", block_hash) or [])
        calls = [("eth_getTransactionReceipt", [h]) for h in hashes if h not in found]
        try:
            found |= own(self._node.batch(calls))
        except NodeError as error:
            raise UnusableBlock(str(error)) from None
        if missing := len(set(hashes) - found.keys()):
            if not make_do or not found:
                raise InputError(f"{missing} of its receipts are missing or from another block")
            log.warning("Block %s goes without %d of its receipts", block_hash, missing)
        return list(found.values())

    def _traces(self, block: dict[str, Any], make_do: bool) -> list[Any] | None:
        if traces := self._optional(make_do, "trace_block", block["number"]):
            if all(trace.get("blockHash") == block["hash"] for trace in traces):
                return traces
            if not make_do:
                raise InputError("its traces belong to another block")
        tracer = {"tracer": "callTracer"}
        traces = self._optional(make_do, "debug_traceBlockByHash", block["hash"], tracer)
        return traces if traces and all(trace.get("result") for trace in traces) else None


def _parsed(block: dict[str, Any], receipts: list[Any], traces: list[Any] | None) -> Block:
    try:
        return parse_block(block, receipts, traces)
    except InputError as error:
        log.warning("Block %s is read without its unreadable parts: %s", block["hash"], error)

    def readable(parse: Any, entry: object) -> bool:
        try:
            parse(entry)
        except InputError:
            return False
        return True

    transactions = [tx for tx in block["transactions"] if readable(transaction_from_json, tx)]
    receipts = [receipt for receipt in receipts if readable(parse_receipt, receipt)]
    return parse_block(block | {"transactions": transactions}, receipts)
