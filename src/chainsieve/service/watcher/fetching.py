"""Whole blocks from a node, with whatever it offers of receipts and traces."""

from typing import Any

from chainsieve.chain.blocks import Block, parse_block
from chainsieve.errors import InputError, ServiceError
from chainsieve.progress import log
from chainsieve.sources.node import AnswerTooDeep, Node, RpcError, as_number

_CONFIRMATIONS = {"safe": 32, "finalized": 64}  # Where the node does not know the tags.
_RETRY_AFTER_BLOCKS = 100


class BlockFetcher:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._resting: dict[str, int] = {}
        """Optional methods that were refused, and for how many blocks they are left alone."""
        self._working: set[str] = set()

    def header(self, tag: str, *, whole: bool = False) -> dict[str, Any]:
        found = self._node.request("eth_getBlockByNumber", tag, whole)
        if not isinstance(found, dict) or not isinstance(found.get("hash"), str):
            raise ServiceError(f"the node did not return block {tag}")
        return found

    def settled(self, tag: str, head: int) -> int:
        """The number of the `safe` or the `finalized` block."""
        try:
            found = self._node.request("eth_getBlockByNumber", tag, False)
        except RpcError:
            found = None
        return (
            as_number(found.get("number"))
            if isinstance(found, dict)
            else head - _CONFIRMATIONS[tag]
        )

    def block(self, number: int) -> Block:
        """Raises `ServiceError` unless every part belongs to one and the same block."""
        found = self.header(hex(number), whole=True)
        try:
            hashes = [tx["hash"] for tx in found["transactions"]]
            receipts = self._receipts(found["hash"], hashes) if hashes else []
            if [(r["blockHash"], r["transactionHash"]) for r in receipts] != [
                (found["hash"], h) for h in hashes
            ]:
                raise InputError("its receipts are missing or belong to another block")
            block = parse_block(found, receipts, self._traces(found) if hashes else None)
            if block.number != number or block.time >= 1 << 63:
                raise InputError("its number or time is wrong")
        except (InputError, LookupError, TypeError) as error:
            raise ServiceError(f"the node's block {number} is unusable: {error}") from None
        return block

    def _optional(self, method: str, *params: object) -> list[Any] | None:
        if self._resting.get(method):
            self._resting[method] -= 1
            return None
        try:
            found = self._node.request(method, *params)
        except AnswerTooDeep as error:  # Anyone can send such a transaction: it must not stall us.
            log.warning("One block goes without traces: %s", error)
            return None
        except RpcError as refusal:
            if method not in self._resting:
                log.info("Going on without %s: %s", method, refusal)
            # One that has worked was refused for this block only, as when its state is pruned.
            self._resting[method] = _RETRY_AFTER_BLOCKS * (method not in self._working)
            return None
        self._working.add(method)
        return found if isinstance(found, list) else None

    def _receipts(self, block_hash: str, hashes: list[str]) -> list[Any]:
        receipts = self._optional("eth_getBlockReceipts", block_hash)
        return receipts or self._node.batch([("eth_getTransactionReceipt", [h]) for h in hashes])

    def _traces(self, block: dict[str, Any]) -> list[Any] | None:
        if traces := self._optional("trace_block", block["number"]):
            if any(trace["blockHash"] != block["hash"] for trace in traces):
                raise InputError("its traces belong to another block")
            return traces
        traces = self._optional("debug_traceBlockByHash", block["hash"], {"tracer": "callTracer"})
        return traces if traces and all(trace.get("result") for trace in traces) else None
