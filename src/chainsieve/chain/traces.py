"""Ether sent and contracts made inside transactions, from `trace_block` or geth's `callTracer`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.encoding import quantity

Json = Mapping[str, Any]

_CREATIONS = ("create", "create2")
_MOVING_ETHER = ("call", "selfdestruct", *_CREATIONS)  # A delegate call only repeats the value.


class InnerCall(NamedTuple):
    sender: str
    recipient: str
    value: int
    position: str
    """The path through the call tree, such as `0_2`."""
    creates: bool
    failed: bool
    """Whether it, or a call around it, was reverted."""


class _Frame(NamedTuple):
    path: tuple[int, ...]
    kind: str
    sender: str | None
    recipient: str | None
    value: str | int | None
    failed: bool


def inner_calls(
    traces: Sequence[Json], hashes: Sequence[str | None]
) -> dict[str | None, tuple[bool, list[InnerCall]]]:
    """For each transaction, whether it failed, and its inner calls that move ether or create."""
    frames: dict[str | None, list[_Frame]] = {}
    for order, trace in enumerate(traces):
        if "action" not in trace:
            frames[trace.get("txHash") or hashes[order]] = list(_nested_frames(trace["result"]))
        elif trace.get("transactionHash"):  # Block rewards have none.
            frames.setdefault(trace["transactionHash"], []).append(_flat_frame(trace))
    return {hash_: _summarise(found) for hash_, found in frames.items()}


def _summarise(frames: list[_Frame]) -> tuple[bool, list[InnerCall]]:
    reverted: set[tuple[int, ...]] = set()
    calls = []
    for path, kind, sender, recipient, amount, failed in frames:
        if failed or path[:-1] in reverted:
            reverted.add(path)
        value, creates = quantity(amount or 0), kind in _CREATIONS
        if path and sender and recipient and kind in _MOVING_ETHER and (value or creates):
            parties = parse_address(sender), parse_address(recipient)
            position = "_".join(map(str, path))
            calls.append(InnerCall(*parties, value, position, creates, path in reverted))
    return () in reverted, calls


def _flat_frame(trace: Json) -> _Frame:
    action, path, failed = trace["action"], tuple(trace["traceAddress"]), bool(trace.get("error"))
    if "refundAddress" in action:
        parties = action["address"], action["refundAddress"]
        return _Frame(path, "selfdestruct", *parties, action["balance"], failed)
    recipient = action.get("to") or (trace.get("result") or {}).get("address")
    kind = action.get("callType") or trace["type"]
    return _Frame(path, kind, action["from"], recipient, action.get("value"), failed)


def _nested_frames(root: Json) -> Iterator[_Frame]:
    waiting: list[tuple[tuple[int, ...], Json]] = [((), root)]
    while waiting:
        path, call = waiting.pop()
        kind, failed = call["type"].lower(), bool(call.get("error"))
        yield _Frame(path, kind, call.get("from"), call.get("to"), call.get("value"), failed)
        children = list(enumerate(call.get("calls") or ()))
        waiting.extend(((*path, order), child) for order, child in reversed(children))
