"""Column types, and the forms in which values are stored."""

from typing import Any

import msgspec
import sqlalchemy as sa

from chainsieve.findings import Finding


def storable(text: str) -> str:
    """Without NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}").encode(errors="replace").decode()


def _storable_tree(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable_tree(key): _storable_tree(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_storable_tree, value))
    return storable(value) if isinstance(value, str) else value


def to_json(value: object) -> str:
    try:
        if b"\\u0000" not in (encoded := _ENCODER.encode(value)):
            return encoded.decode()
    except UnicodeEncodeError:
        pass
    return msgspec.json.encode(_storable_tree(msgspec.to_builtins(value, enc_hook=_plain))).decode()


def _plain(scalar: Any) -> Any:
    return scalar.item()  # A model's evidence has NumPy's scalars.


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def findings_from(stored: Any) -> tuple[Finding, ...]:
    """The findings in a JSON column, which takes `Finding` objects as they are."""
    if not stored:
        return ()
    if isinstance(stored, str):
        return msgspec.json.decode(stored, type=tuple[Finding, ...])
    return msgspec.convert(stored, tuple[Finding, ...])


def packed(text: str) -> bytes:
    """An address or hash as bytes."""
    return bytes.fromhex(text[2:])


def unpacked(content: bytes) -> str:
    return "0x" + content.hex()


class Text(sa.TypeDecorator[str]):
    """Any text at all, so that no stranger's words can make a write fail."""

    impl, cache_ok = sa.Text, True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return storable(value) if isinstance(value, str) else value


class Hex(sa.TypeDecorator[str]):
    """An address or hash, in half the room. Raw SQL needs `packed` and `unpacked`."""

    impl, cache_ok = sa.LargeBinary, True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else packed(value)

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else unpacked(value)
