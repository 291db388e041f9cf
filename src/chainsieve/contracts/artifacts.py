"""Bytecode as tools write it: hex, solc's listing, and the JSON of compilers and frameworks."""

import re
from collections.abc import Iterator
from typing import Any

from chainsieve.tables.table import column_key

# In order of preference, as `column_key` spells them. They name JSON fields and table columns.
CODE_FIELDS = (
    "deployedbytecode",
    "runtimebytecode",
    "bytecoderuntime",
    "runtimecode",
    "binruntime",
    "bytecode",
    "creationbytecode",
    "deploymentbytecode",
    "creationcode",
    "initcode",
    "bin",
)
_MAX_DEPTH = 6

_UNLINKED_LIBRARY = re.compile(r"__.{36}__")
_FENCE = re.compile(r"\A\s*```[A-Za-z]*[ \t]*\r?\n|\n```\s*\Z")
_HEX = re.compile(r"[0-9a-fA-F]*")
_SOLC_LISTING = re.compile(
    r"^======= (.+) =======\n(?:(?!=======).*\n)*?Binary(?: of the runtime part)?: *\n(.*)", re.M
)


def unfenced(text: str) -> str:
    """Without the Markdown fence that came along when it was copied from a page or a chat."""
    return _FENCE.sub("", text) if "```" in text else text


def parse_hex(text: str) -> bytes:
    """The bytes of hex code, with or without `0x`. Raises `ValueError` with the cause."""
    digits = "".join(unfenced(text).split()).strip("\"'`")
    digits = digits[2:] if digits[:2] in ("0x", "0X") else digits
    if "__" in digits:
        digits = _UNLINKED_LIBRARY.sub("f" * 40, digits)
    try:
        return bytes.fromhex(digits)
    except ValueError:
        good = _HEX.match(digits).end()  # type: ignore[union-attr]
    if good == len(digits):
        raise ValueError(f"it has an odd number of hex digits ({good:,}), so it may be cut off")
    raise ValueError(f"{digits[good]!r} after {good:,} digits is not a hex digit")


def listed_contracts(text: str) -> list[tuple[str, str]]:
    """The names and hex code in what `solc --bin` or `solc --bin-runtime` prints."""
    return _SOLC_LISTING.findall(text + "\n")


def compiled_contracts(document: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """The name and hex code of each contract in a JSON document. A lone artifact has no name.

    This covers Hardhat, Foundry, Truffle, Vyper, and solc's combined and standard JSON.
    """
    if not isinstance(document, dict) or len(path) > _MAX_DEPTH:
        return
    fields = {column_key(key): value for key, value in document.items()}
    codes = [_hex_of(fields[name]) for name in CODE_FIELDS if name in fields]
    if found := [code for code in codes if code is not None]:
        name = ":".join(key for key in path if key not in ("output", "contracts", "evm", "data"))
        yield name, next((code for code in found if code not in ("", "0x")), "")
        return
    for key, value in document.items():
        yield from compiled_contracts(value, (*path, key))


def _hex_of(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("object", value.get("bytecode"))
    return value if isinstance(value, str) else None
