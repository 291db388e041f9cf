"""Calldata, read as the EVM reads it.

Missing bytes are zero and an address is the low 20 bytes of its word. A strict ABI decoder would
refuse calls that contracts carry out.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from chainsieve.chain.intents import Intent

# Twelve zero bytes, then a number too large for an amount. Any other word is stepped over.
_ADDRESS_WORD = re.compile(rb"\0{12}(?!\0{4})(.{20})|.{32}", re.DOTALL)
_MOST_REPEATS = 8  # More zero or 0xff bytes make a mask or packed numbers.


class Words:
    """ABI words from some point of the calldata on. Slices are views, so nesting copies nothing."""

    __slots__ = ("data",)

    def __init__(self, data: memoryview) -> None:
        self.data = data

    def number(self, index: int) -> int:
        word = self.data[32 * index : 32 * index + 32]
        return int.from_bytes(word) << 8 * (32 - len(word))

    def address(self, index: int) -> str:
        return "0x" + self.data[32 * index + 12 : 32 * index + 32].hex().ljust(40, "0")

    def at(self, index: int) -> "Words":
        """What the offset in this word points to."""
        return Words(self.data[self.number(index) :])

    def after(self, count: int) -> "Words":
        return Words(self.data[32 * count :])

    def bytes_at(self, index: int) -> memoryview:
        return self.at(index).as_bytes()

    def as_bytes(self) -> memoryview:
        return self.data[32 : 32 + self.number(0)]

    def array(self, index: int, width: int | None = None) -> Iterator["Words"]:
        """The items of an array: `width` words each, or of varying size if it is `None`."""
        head = self.at(index)
        items = head.after(1)
        for item in range(min(head.number(0), -(-len(items.data) // (32 * (width or 1))))):
            yield items.at(item) if width is None else items.after(width * item)


class Call(NamedTuple):
    caller: str
    to: str
    value: int
    data: memoryview
    is_delegated: bool = False
    """A delegatecall: the code at `to` runs as the caller."""
    payer: str | None = None
    """Whose coin `value` is, if the caller only passes it on."""


Steps = Iterator[Intent | Call]
Form = Callable[[Words, Call], Iterable[Intent | Call]]
"""Reads the arguments of one function into what it does, and the calls that it makes."""


def address_words(data: bytes | memoryview) -> list[str]:
    """The words of ABI-encoded data that are plausibly addresses."""
    return [
        "0x" + hit.hex()
        for hit in _ADDRESS_WORD.findall(data)
        if hit and hit.count(0) + hit.count(0xFF) <= _MOST_REPEATS
    ]
