"""The block and the fees of a simulation. Scams tell a node's defaults from the real chain."""

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS, parse_address
from chainsieve.chain.encoding import quantity
from chainsieve.chain.transactions import Transaction
from chainsieve.sources.simulation.steps import Stage, call_of, delegations

_GWEI = 10**9
_BUILDER = "0x4838b106fce9647bdf1e7877bf73ce8b0bad5f97"  # For a chain whose blocks name none.
_BARE = {"feeRecipient": ZERO_ADDRESS, "prevRandao": "0x" + "0" * 64, "baseFeePerGas": "0x0"}


class Head(NamedTuple):
    number: int
    time: int
    base_fee: int
    builder: str

    @classmethod
    def of(cls, block: Any) -> "Head":
        builder = parse_address(block.get("miner") or ZERO_ADDRESS)
        return cls(
            quantity(block["number"]),
            quantity(block["timestamp"]),
            quantity(block.get("baseFeePerGas") or 0) or _GWEI,
            _BUILDER if builder == ZERO_ADDRESS else builder,
        )

    def after(self, blocks: int, seconds: int) -> dict[str, str]:
        return {"number": hex(self.number + blocks), "time": hex(self.time + seconds)}


def lifelike(calls: Sequence[Transaction], head: Head, gas: int, when: dict[str, str]) -> Stage:
    """The calls with their own gas and fees, in a block that a real builder might make."""
    prices = [tx.gas_price(head.base_fee) or head.base_fee * 9 // 8 + 1 for tx in calls]
    block = {
        "feeRecipient": head.builder,
        "prevRandao": "0x" + secrets.token_hex(32),
        "baseFeePerGas": hex(min(head.base_fee, *prices)),
    }
    made = [call_of(tx, tx.gas or gas, price) for tx, price in zip(calls, prices, strict=True)]
    return Stage(made, block | when, delegations(calls))


def bare(calls: Sequence[Transaction], when: dict[str, str]) -> Stage:
    """The calls as a careless preview would run them."""
    return Stage([call_of(tx) for tx in calls], _BARE | when, delegations(calls))


def funded(stage: Stage) -> Stage:
    """The stage with each sender given what its calls cost."""
    costs: dict[str, int] = {}
    for call in stage.calls:
        fee = quantity(call.get("gas", 0)) * quantity(call.get("gasPrice", 0))
        costs[call["from"]] = costs.get(call["from"], 0) + quantity(call["value"]) + fee
    balances = {
        sender: {**stage.state.get(sender, {}), "balance": hex(min(cost + 10**18, 1 << 255))}
        for sender, cost in costs.items()
    }
    return stage._replace(state={**stage.state, **balances})
