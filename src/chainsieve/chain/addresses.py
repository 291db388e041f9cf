"""Ethereum addresses. Inside chainsieve an address is always `0x` and 40 lower-case hex digits."""

import re

from chainsieve.errors import InputError

ADDRESS_PATTERN = r"^0x[0-9a-f]{40}$"
ZERO_ADDRESS = "0x" + "0" * 40

_ADDRESS = re.compile(ADDRESS_PATTERN)
_IN_TEXT = re.compile(r"0x[0-9a-f]{40}(?![0-9a-f])")


def is_address(text: str) -> bool:
    """Whether the text is an address, in any letter case."""
    return _ADDRESS.fullmatch(text.strip().lower()) is not None


def parse_address(text: str) -> str:
    """The address in its normal form. Raises `InputError` if the text is not one."""
    address = text.strip().lower()
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"{text[:80]!r} is not an address: expected 0x and 40 hex digits")
    return address


def addresses_in(text: str) -> list[str]:
    return _IN_TEXT.findall(text.lower())


def short_address(address: str) -> str:
    """An abbreviation for prose. Look-alikes share it, so show the whole address as evidence."""
    return f"{address[:6]}…{address[-4:]}"
