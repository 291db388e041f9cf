"""Blocks, receipts and traces, parsed once from a node's JSON."""

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.encoding import quantity
from chainsieve.chain.tokens import ETHER, TRANSFER_TOPIC
from chainsieve.chain.traces import InnerCall, inner_calls
from chainsieve.chain.transactions import (
    Transaction,
    optional_quantity,
    parse_hash,
    transaction_from_json,
)
from chainsieve.errors import InputError

Json = Mapping[str, Any]

_WITHDRAWAL_TOPIC = "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65"
_ETHER_LOGGER = "0x" + "f" * 39 + "e"  # EIP-7708
_ONE_WORD = 66
_ADDRESS_WORD = re.compile(r"0{24}(?!0{6})([0-9a-f]{40})|.{64}")


class Movement(NamedTuple):
    """What an event says moved. Any contract can say anything about its own token."""

    asset: str
    sender: str
    recipient: str
    amount: int
    position: int


@dataclass(slots=True)
class Outcome:
    """What a mined transaction did."""

    failed: bool = False
    movements: list[Movement] = field(default_factory=list)
    """ERC-20 transfers, and ether where the chain logs it."""
    unwraps: list[Movement] = field(default_factory=list)
    """Wrapped ether turned back into ether, which emits no `Transfer`."""
    inner: list[InnerCall] | None = None
    """Ether sent and contracts made by contracts. `None` without traces."""
    mentioned: list[str] = field(default_factory=list)
    """Addresses that logged an event or are named in one other than a transfer."""


@dataclass(frozen=True, slots=True)
class Block:
    number: int
    hash: str
    parent: str
    time: int
    base_fee: int | None
    transactions: list[Transaction]
    outcomes: dict[str | None, Outcome]
    """By transaction hash. Empty without receipts and traces."""

    @property
    def usual_gas_price(self) -> int | None:
        prices = [transaction.gas_price(self.base_fee) for transaction in self.transactions]
        known = [price for price in prices if price is not None]
        return statistics.median_low(known) if known else None


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turn whatever malformed JSON causes into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"not {what} as nodes write it: {cause}") from None


def parse_receipt(receipt: Json) -> tuple[str, Outcome]:
    """The transaction's hash and outcome. Raises `InputError`."""
    with reading("a receipt"):
        outcome = Outcome(failed=optional_quantity(receipt, "status") == 0)
        for order, log in enumerate(receipt["logs"]):
            topics, data = log["topics"], log["data"]
            # ERC-721 shares the Transfer topic, with a fourth topic and no data.
            is_transfer = len(topics) == 3 and topics[0] == TRANSFER_TOPIC
            is_unwrap = len(topics) == 2 and topics[0] == _WITHDRAWAL_TOPIC
            token = parse_address(log["address"])
            outcome.mentioned.append(token)
            if len(data) != _ONE_WORD or not (is_transfer or is_unwrap):
                words = "".join(word[2:] for word in (*topics[1:], data[: _ONE_WORD * 8]))
                outcome.mentioned += ("0x" + hit for hit in _ADDRESS_WORD.findall(words) if hit)
                continue
            (outcome.movements if is_transfer else outcome.unwraps).append(
                Movement(
                    ETHER if token == _ETHER_LOGGER else token,
                    parse_address("0x" + topics[1][-40:]),
                    parse_address("0x" + topics[-1][-40:]),
                    int(data, 16),
                    quantity(log.get("logIndex", order)),
                )
            )
        return parse_hash(receipt["transactionHash"]), outcome


def parse_block(
    block: Json, receipts: Sequence[Json] | None = None, traces: Sequence[Json] | None = None
) -> Block:
    """A block with its whole transactions. Raises `InputError`."""
    with reading("a block"):
        if any(isinstance(entry, str) for entry in block["transactions"]):
            raise InputError(
                "the block holds only transaction hashes: ask eth_getBlockByNumber with true"
            )
        transactions = [transaction_from_json(entry) for entry in block["transactions"]]
        outcomes: dict[str | None, Outcome] = dict(map(parse_receipt, receipts or ()))
        if traces is not None:
            hashes = [transaction.hash for transaction in transactions]
            for hash_, (failed, calls) in inner_calls(traces, hashes).items():
                outcomes.setdefault(hash_, Outcome(failed)).inner = calls
        return Block(
            number=quantity(block["number"]),
            hash=parse_hash(block["hash"]),
            parent=parse_hash(block["parentHash"]),
            time=quantity(block["timestamp"]),
            base_fee=optional_quantity(block, "baseFeePerGas"),
            transactions=transactions,
            outcomes=outcomes,
        )
