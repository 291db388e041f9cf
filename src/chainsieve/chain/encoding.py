"""Hex quantities, hashes and one level of RLP at a time."""

from sha3 import keccak_256

from chainsieve.errors import InputError

_STRING, _LIST, _SHORT = 0x80, 0xC0, 55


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
    if not 0 <= number < 1 << 256:
        raise ValueError("a quantity does not fit 256 bits")
    return number


class RlpList:
    """The items of one RLP list, checked for canonical form.

    Nested lists stay encoded, so their depth costs nothing, and the bytes that a signature
    covers can be sliced out instead of encoded again.
    """

    __slots__ = ("_data", "_spans")

    def __init__(self, data: bytes) -> None:
        self._data = data
        position, end = _payload(data, 0)
        if data[0] < _LIST or end != len(data):
            raise InputError("it is not one RLP list")
        self._spans: list[tuple[int, int, int]] = []
        while position < end:
            start, stop = _payload(data, position)
            self._spans.append((position, start, stop))
            position = stop

    def __len__(self) -> int:
        return len(self._spans)

    def is_list(self, index: int) -> bool:
        return self._data[self._spans[index][0]] >= _LIST

    def encoded(self, index: int) -> bytes:
        head, _, stop = self._spans[index]
        return self._data[head:stop]

    def encoded_before(self, index: int) -> bytes:
        return self._data[self._spans[0][0] : self._spans[index][0]]

    def string(self, index: int) -> bytes:
        head, start, stop = self._spans[index]
        if self._data[head] >= _LIST:
            raise InputError("a field is a list where bytes belong")
        return self._data[start:stop]

    def number(self, index: int) -> int:
        digits = self.string(index)
        if digits[:1] == b"\0" or len(digits) > 32:
            raise InputError("a number is padded or too long")
        return int.from_bytes(digits)


def _payload(data: bytes, position: int) -> tuple[int, int]:
    if position >= len(data):
        raise InputError("it is cut short")
    first = data[position]
    if first < _STRING:
        return position, position + 1
    start, length = position + 1, first - (_LIST if first >= _LIST else _STRING)
    canonical = first != _STRING + 1 or data[start : start + 1] >= b"\x80"
    if length > _SHORT:
        digits = data[start : start + length - _SHORT]
        start, length = start + length - _SHORT, int.from_bytes(digits)
        canonical = length > _SHORT and digits[0] != 0
    if start + length > len(data):
        raise InputError("it is cut short")
    if not canonical:
        raise InputError("its RLP is not canonical")
    return start, start + length


def _shortest(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)


def _prefixed(base: int, payload: bytes) -> bytes:
    if len(payload) <= _SHORT:
        return bytes([base + len(payload)]) + payload
    digits = _shortest(len(payload))
    return bytes([base + _SHORT + len(digits)]) + digits + payload


def rlp_bytes(data: bytes) -> bytes:
    return data if len(data) == 1 and data[0] < _STRING else _prefixed(_STRING, data)


def rlp_number(number: int) -> bytes:
    return rlp_bytes(_shortest(number))


def rlp_list(encoded_items: bytes) -> bytes:
    return _prefixed(_LIST, encoded_items)
