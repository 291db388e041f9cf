"""Blocks, receipts and traces, parsed once from a node's JSON."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from chainsieve.chain.effects import Effects, effects_of
from chainsieve.chain.encoding import quantity
from chainsieve.chain.traces import inner_calls
from chainsieve.chain.transactions import (
    Transaction,
    optional_quantity,
    parse_hash,
    transaction_from_json,
)
from chainsieve.errors import InputError

Json = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Block:
    number: int
    hash: str
    parent: str
    time: int
    base_fee: int | None
    transactions: list[Transaction]
    outcomes: dict[str | None, Effects]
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


def parse_receipt(receipt: Json) -> tuple[str, Effects]:
    """The transaction's hash and outcome. Raises `InputError`."""
    with reading("a receipt"):
        failed = optional_quantity(receipt, "status") == 0
        outcome = effects_of(receipt["logs"], failed=failed)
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
        outcomes: dict[str | None, Effects] = dict(map(parse_receipt, receipts or ()))
        if traces is not None:
            hashes = [transaction.hash for transaction in transactions]
            for hash_, (failed, calls) in inner_calls(traces, hashes).items():
                outcomes.setdefault(hash_, Effects(failed)).inner = calls
        return Block(
            number=quantity(block["number"]),
            hash=parse_hash(block["hash"]),
            parent=parse_hash(block["parentHash"]),
            time=quantity(block["timestamp"]),
            base_fee=optional_quantity(block, "baseFeePerGas"),
            transactions=transactions,
            outcomes=outcomes,
        )
