"""Hex quantities, hashes and RLP."""

from typing import Any

from sha3 import keccak_256

from chainsieve.errors import InputError

_WORD_LIMIT = 1 << 256
_HARMLESS_BYTES = 2048
_MOST_DEPTH = 8
_MOST_COPIED = 1 << 29
_MOST_ITEMS = 40_000  # An access list's keys cost 1,900 gas each, so more fit in no block.


def keccak(data: bytes) -> bytes:
    digest: bytes = keccak_256(data).digest()
    return digest


def to_hex(data: bytes) -> str:
    return "0x" + data.hex()


def from_hex(text: str) -> bytes:
    """The bytes of a hex string. Raises `ValueError` if it is not one."""
    return bytes.fromhex(text[2:] if text[:2] in ("0x", "0X") else text)


def quantity(value: str | int) -> int:
    """A number as nodes write it, in hex, or as client libraries save it, in decimal."""
    number = value if isinstance(value, int) else int(value, 16 if value[:2] == "0x" else 10)
    if not 0 <= number < _WORD_LIMIT:
        raise ValueError("a quantity does not fit 256 bits")
    return number


def rlp_encode(item: object) -> bytes:
    """Bytes, and lists of them. `shortest` writes a number as bytes."""
    import rlp  # Takes 80 ms, which commands that decode nothing are spared.

    encoded: bytes = rlp.encode(item, infer_serializer=False)
    return encoded


def rlp_decode(data: bytes) -> list[Any]:
    """One canonical RLP list. Raises `InputError`."""
    import rlp

    try:
        if len(data) > _HARMLESS_BYTES:
            _check_shape(data)
        items = rlp.decode(data)
    except (rlp.DecodingError, IndexError, RecursionError) as error:
        raise InputError(f"it is not canonical RLP ({error})") from None
    if not isinstance(items, list):
        raise InputError("it is not one RLP list")
    return items


def _check_shape(data: bytes) -> None:
    """Refuse a shape that no transaction has, before the library recurses and copies through it."""
    from rlp.codec import consume_length_prefix

    at, copied, open_lists = 0, 0, [(0, len(data))]
    for _ in range(_MOST_ITEMS):
        copied += at - open_lists[-1][0]  # For each item, it copies all before it in the list.
        _, kind, length, at = consume_length_prefix(data, at)
        if kind is list:
            open_lists.append((at, at + length))
        else:
            at += length
        if len(open_lists) > _MOST_DEPTH:
            raise InputError("its lists nest too deep")
        if copied > _MOST_COPIED:
            break
        while at >= open_lists[-1][1]:
            open_lists.pop()
            if not open_lists:
                return
    raise InputError("it has too many fields")


def shortest(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)
