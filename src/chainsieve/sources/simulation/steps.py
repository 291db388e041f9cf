"""What both ways of simulating take and give."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from chainsieve.chain.abi_encoding import selector_of
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.effects import Log
from chainsieve.chain.encoding import to_hex
from chainsieve.chain.traces import InnerCall
from chainsieve.chain.transactions import Transaction
from chainsieve.sources.rounds import Lookup

Json = dict[str, Any]

_ERROR, _PANIC = selector_of("Error(string)"), selector_of("Panic(uint256)")
_PANICS = {1: "an assertion fails", 0x11: "a number overflows", 0x12: "it divides by zero"}
_LONGEST_REASON = 120


class Stage(NamedTuple):
    """Calls that run in one block, with overrides of that block and of the state before it."""

    calls: Sequence[Json]
    block: Mapping[str, str] = {}
    state: Mapping[str, Mapping[str, Any]] = {}


class CallResult(NamedTuple):
    failure: str | None
    returned: bytes
    logs: Sequence[Log]
    inner: list[InnerCall]
    gas: int = 0
    last_selector: str = ""
    """Of the last call that a failing contract made, where the engine shows calls."""


Engine = Callable[[Sequence[Stage]], Lookup[list[CallResult]]]


def call_of(tx: Transaction, gas: int | None = None, price: int | None = None) -> Json:
    call = {"from": tx.sender, "value": hex(tx.value), "data": to_hex(tx.data)}
    if tx.to is not None:
        call["to"] = tx.to
    if gas is not None:
        call["gas"] = hex(gas)
    if price is not None:
        call["gasPrice"] = hex(price)
    return call


def delegations(calls: Sequence[Transaction]) -> dict[str, Json]:
    """EIP-7702 as overrides of code, which serves for authorisations that are not yet signed."""
    return {
        entry.authority or tx.sender: {
            "code": "0x" if entry.delegate == ZERO_ADDRESS else "0xef0100" + entry.delegate[2:]
        }
        for tx in calls
        for entry in tx.authorizations
        if (entry.authority or entry.signature is None) and entry.chain_id in (0, tx.chain_id)
    }


def failure_in_words(returned: bytes, error: object) -> str:
    """Why a call failed. The contract chose these words, so they are quoted."""
    selector, body = returned[:4], returned[4:]
    if selector == _ERROR:
        length = min(int.from_bytes(body[32:64]), _LONGEST_REASON)
        text = body[64 : 64 + length].decode(errors="replace")
        return '"' + "".join(c for c in text if c.isprintable() and c not in '";') + '"'
    if selector == _PANIC:
        code = int.from_bytes(body[:32])
        return _PANICS.get(code, f"it panics with code {code:#x}")
    if len(selector) == 4:
        return f"the contract's error {to_hex(selector)}"
    return "it runs out of gas" if "gas" in str(error).lower() else "no reason is given"
