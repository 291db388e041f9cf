"""A bound on the depth of outside JSON, checked before any parser recurses into it.

Python's recursion limit is no guard: web3.py's dependencies lift it beyond what the C stack holds.
"""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

MOST_DEPTH = 500

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_BRACES = bytes.maketrans(b"{}", b"[]")
_PLAIN_BYTES = bytes(set(range(256)) - set(b'[]{}"'))


class TooDeep(msgspec.DecodeError):
    """JSON that nests beyond the limit."""


def check_depth(content: bytes | bytearray | str, most: int = MOST_DEPTH) -> None:
    """Raise `TooDeep` if more than `most` arrays and objects are ever open at once."""
    if len(content) <= most:
        return
    data = content.encode(errors="replace") if isinstance(content, str) else content
    marks = (_ESCAPE.sub(b"", data) if b"\\" in data else data).translate(_BRACES, _PLAIN_BYTES)
    if marks.count(b"[") <= most:
        return
    import numpy as np

    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    steps = np.where(np.frombuffer(outside_strings, np.uint8) == ord("["), np.int8(1), np.int8(-1))
    if steps.cumsum(dtype=np.int32).max(initial=0) > most:
        raise TooDeep(f"it is nested over {most} deep")


def decode_json(decoder: msgspec.json.Decoder[T], content: bytes | bytearray | str) -> T:
    """The decoded value. Raises `msgspec.DecodeError`, of which `TooDeep` is one kind."""
    check_depth(content)
    return decoder.decode(content)
